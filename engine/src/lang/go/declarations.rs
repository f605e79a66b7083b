//! Go's files, imports, functions, variables and constants.

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;

use super::expressions::{expression, unpack};
use super::statements::{statement, statements};
use super::types::{self, type_name, type_parameters};
use super::{PACKAGE, is_exported, modules, operator, platforms};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space, SymbolId, Takes};

/// The scope that holds a file's methods of each type.
type Receivers<'t> = FxHashMap<&'t str, ScopeId>;

pub fn file(w: &mut Walker, root: Node) {
    platforms::note_constraint(w, root);
    let outer = w.save();
    if let Some((clause, name)) = root.child("package_clause").and_then(|clause| Some((clause, clause.first()?))) {
        let package = w.add(Expr::Namespace(Name::path([name.text()])));
        w.bind(PACKAGE, package, Space::ANY, Bind::DEFINITION);
        w.document_file(&crate::extract::doc_above(clause));
        let _ = w.enter_namespace([name.text()]);
        w.show_namespace("");
    }
    top_level(w, root, &mut Receivers::default());
    w.leave(outer);
}

fn top_level<'t>(w: &mut Walker, parent: Node<'t>, receivers: &mut Receivers<'t>) {
    for node in parent.children() {
        match node.kind() {
            "package_clause" => {}
            "import_declaration" => {
                node.descendants().filter(|part| part.is("import_spec")).for_each(|spec| import(w, spec));
            }
            "function_declaration" => function(w, node),
            "method_declaration" => method(w, node, receivers),
            "ERROR" => top_level(w, node, receivers),
            _ => statement(w, node),
        }
    }
}

fn import(w: &mut Walker, spec: Node) {
    let Some(path) = spec.field("path").map(|path| path.text().trim_matches(['"', '`'])) else { return };
    let alias = spec.field("name").map_or("", Node::text);
    let module = w.module(path);
    w.import(ImportRow { module: path, name: "", alias, at: spec, type_only: false }, module, ExprId::NOTHING);
    let name = match alias {
        "_" => return,
        "." => return w.wildcard(module, Bind::UNEXPORTED, Vec::new()),
        "" => modules::usual_name(path),
        _ => alias,
    };
    w.bind(Name::of(name), module, Space::ANY, Bind::DEFINITION | Bind::UNEXPORTED);
}

/// Defines a symbol, exported if its name says so.
pub fn define(w: &mut Walker, mut definition: Definition) -> SymbolId {
    definition.flags.set(NodeFlags::EXPORTED, is_exported(definition.name) && !w.in_function());
    let symbol = w.define(definition);
    for directive in comments_above(definition.start).filter_map(|comment| comment.strip_prefix("//go:")) {
        let doc = &mut w.shown(symbol).doc;
        *doc = doc.replace(&format!("go:{}", directive.trim_end()), "").trim().to_owned();
    }
    symbol
}

fn comments_above(node: Node<'_>) -> impl Iterator<Item = &str> {
    std::iter::successors(node.previous(), |above| above.previous())
        .take_while(|above| above.is_comment())
        .map(Node::text)
}

pub fn bind_definition(w: &mut Walker, name: &str, value: ExprId) {
    if name != "_" {
        let reach = if is_exported(name) { Bind::empty() } else { Bind::UNSTARRED };
        w.bind(Name::of(name), value, Space::ANY, Bind::DEFINITION | reach);
    }
}

/// A spec that stands alone has its keyword and its doc comment on the declaration around it.
pub fn spec_definition<'t>(kind: NodeKind, name: Node<'t>, spec: Node<'t>) -> Definition<'t> {
    let whole =
        spec.parent().filter(|_| spec.previous().is_some_and(|word| matches!(word.kind(), "type" | "var" | "const")));
    Definition::new(kind, name, whole.unwrap_or(spec))
}

fn is_test_name(name: &str) -> bool {
    let rest = ["Test", "Benchmark", "Fuzz", "Example"].iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn function_flags(w: &Walker, node: Node, name: &str) -> NodeFlags {
    let is_free = node.is("function_declaration");
    let is_linked = comments_above(node).any(|comment| {
        ["//export ", "//go:linkname ", "//go:wasmexport "].iter().any(|mark| comment.starts_with(mark))
    });
    let mut flags = NodeFlags::empty();
    flags.set(NodeFlags::ENTRY, is_free && name == "main" && w.namespace() == Name::path(["main"]));
    // Any library may reach an exported method, through an interface of its own or by reflection.
    flags.set(NodeFlags::IMPLICIT, name == "_" || if is_free { name == "init" } else { is_exported(name) });
    flags.set(NodeFlags::TEST_CASE, is_test_name(name) && node.field("result").is_none());
    flags.set(NodeFlags::DECORATED, is_linked);
    flags
}

fn function(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return statements(w, node) };
    let flags = function_flags(w, node, name.text());
    let symbol = define(w, Definition { flags, ..Definition::new(NodeKind::Function, name, node) });
    let function = callable(w, node, Some(symbol));
    if name.text() != "init" {
        bind_definition(w, name.text(), function);
    }
}

fn method<'t>(w: &mut Walker, node: Node<'t>, receivers: &mut Receivers<'t>) {
    let owner = receiver(node).and_then(|receiver| type_name(receiver.field("type")?));
    let (Some(name), Some(owner)) = (node.field("name"), owner) else { return statements(w, node) };
    let outer = match receivers.get(owner.text()) {
        Some(&scope) => w.reenter(scope),
        None => {
            let target = w.name(owner, Space::ANY);
            w.enter_extension(target, Name::of(owner.text()))
        }
    };
    receivers.insert(owner.text(), w.scope());
    w.set_this_scope(Some(w.scope()));
    w.qualify(owner.text());
    let flags = function_flags(w, node, name.text());
    let symbol = define(w, Definition { flags, ..Definition::new(NodeKind::Method, name, node) });
    let function = callable(w, node, Some(symbol));
    bind_definition(w, name.text(), function);
    w.leave(outer);
}

fn receiver(method: Node<'_>) -> Option<Node<'_>> {
    method.field("receiver")?.first()
}

/// A function, a method, a function literal, an interface's method or a value of a function type.
pub fn callable(w: &mut Walker, node: Node, symbol: Option<SymbolId>) -> ExprId {
    let (signature, outer) = w.enter_function(symbol);
    let generics = type_parameters(w, node.field("type_parameters"));
    w.set_function_generics(&generics);
    // No name of a signature is in scope in it, so a parameter may be called as its type's package is.
    let mut names = Vec::new();
    if let Some(receiver) = receiver(node) {
        let this = receive(w, receiver);
        names.extend(receiver.field("name").map(|name| (name, this)));
    }
    for (name, declaration, ty) in declared(w, node.field("parameters")) {
        let is_variadic = declaration.is("variadic_parameter_declaration");
        let value = w.parameter(Name::NONE, Some(ty), if is_variadic { Takes::VARIADIC } else { Takes::empty() }, "");
        let value = if is_variadic { w.literal("_slice", &[value]) } else { value };
        names.extend(name.map(|name| (name, value)));
    }
    let result = result(w, node.field("result"), &mut names);
    w.returns(result);
    if let Some(body) = node.field("body") {
        names.into_iter().for_each(|(name, value)| w.bind(Name::of(name.text()), value, Space::ANY, Bind::DECLARED));
        statements(w, body);
    }
    w.leave(outer);
    w.add(Expr::Function(signature))
}

/// Declares the receiver. The type parameters that it names are those of its type, by position.
fn receive(w: &mut Walker, receiver: Node) -> ExprId {
    let this = w.this();
    let ty = w.type_of(this);
    if let Some(written) = receiver.descendants().find(|part| part.is("type_arguments")) {
        let tuple = w.operator(operator::GENERICS, &[this]);
        for (index, name) in (0..).zip(written.children()) {
            let parameter = w.add(Expr::Item { tuple, index, otherwise: ExprId::UNKNOWN });
            let parameter = w.type_of(parameter);
            w.bind(Name::of(name.text()), parameter, Space::ANY, Bind::DEFINITION);
        }
    }
    w.parameter(Name::NONE, Some(ty), Takes::RECEIVER, "")
}

/// Each entry of a parameter list: its name, its declaration and its type.
fn declared<'t>(w: &mut Walker, list: Option<Node<'t>>) -> Vec<(Option<Node<'t>>, Node<'t>, ExprId)> {
    let mut entries = Vec::new();
    for declaration in list.into_iter().flat_map(Node::children) {
        let ty = types::optional(w, declaration.field("type"));
        let mut names = declaration.fields("name");
        entries.push((names.next(), declaration, ty));
        entries.extend(names.map(|name| (Some(name), declaration, ty)));
    }
    entries
}

fn result<'t>(w: &mut Walker, written: Option<Node<'t>>, names: &mut Vec<(Node<'t>, ExprId)>) -> ExprId {
    let Some(written) = written else { return ExprId::NOTHING };
    if !written.is("parameter_list") {
        return types::instance(w, written);
    }
    let mut values = Vec::new();
    for (name, _, ty) in declared(w, Some(written)) {
        let value = w.instance(ty);
        names.extend(name.map(|name| (name, value)));
        values.push(value);
    }
    match values[..] {
        [] => ExprId::NOTHING,
        [only] => only,
        _ => w.tuple(&values),
    }
}

/// A `var` or `const` declaration, or the list of specs in one.
pub fn variables(w: &mut Walker, node: Node) {
    // A constant with no value repeats the one before it.
    let mut repeated = ExprId::UNKNOWN;
    for spec in node.children() {
        match spec.kind() {
            "var_spec_list" | "ERROR" => variables(w, spec),
            "var_spec" | "const_spec" => repeated = variable_spec(w, spec, repeated),
            _ => statement(w, spec),
        }
    }
}

/// Returns the value of the spec's first name.
fn variable_spec(w: &mut Walker, spec: Node, repeated: ExprId) -> ExprId {
    let names: Vec<Node> = spec.fields("name").filter(|name| name.is_named()).collect();
    let written: Vec<Node> = spec.field("value").into_iter().flat_map(Node::children).collect();
    let (mut symbols, mut values, mut typed) = (Vec::new(), Vec::new(), None);
    for (index, &name) in names.iter().enumerate() {
        let symbol = (!w.in_function() && name.text() != "_")
            .then(|| define(w, spec_definition(NodeKind::Constant, name, spec)));
        let outer = symbol.map_or(w.save(), |symbol| w.enter_initializer(symbol));
        if index == 0 {
            typed = spec.field("type").map(|ty| types::instance(w, ty));
        }
        values.extend(written.get(index).map(|&value| expression(w, value)));
        w.leave(outer);
        symbols.push(symbol);
    }
    let values = match (typed, written.first()) {
        (None, Some(&first)) => unpack(w, first, &values, names.len()),
        _ => vec![typed.unwrap_or(repeated); names.len()],
    };
    for ((name, symbol), &value) in names.iter().zip(symbols).zip(&values) {
        if let Some(symbol) = symbol {
            let held = if typed.is_some() { value } else { w.add(Expr::Inferred(value)) };
            w.hold(symbol, held);
            let constant = w.add(Expr::Symbol(symbol));
            bind_definition(w, name.text(), constant);
        } else if w.in_function() {
            let flags = if typed.is_some() { Bind::DECLARED } else { Bind::empty() };
            w.bind(Name::of(name.text()), value, Space::ANY, flags);
        }
    }
    values.first().copied().unwrap_or(repeated)
}
