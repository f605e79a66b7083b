//! Python's statements: control flow, assignments and imports.

use kenning_index_format::{NodeFlags, NodeKind};

use super::annotations::{annotation, type_parameters};
use super::expressions::{assume, element, expression, is_path, optional, place, strings};
use super::{ALL, FIELDS, bind, definitions, docstring, last_word};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId};

pub fn module(w: &mut Walker, root: Node) {
    docstring(root).into_iter().for_each(|doc| w.document_file(doc));
    if root.source().starts_with("#!") {
        w.flag_file(NodeFlags::ENTRY);
    }
    block(w, root);
}

pub fn block(w: &mut Walker, node: Node) {
    node.children().for_each(|child| statement(w, child));
}

pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "expression_statement" | "block" | "finally_clause" | "with_statement" | "with_clause" => block(w, node),
        "assignment" => _ = assignment(w, node),
        "augmented_assignment" => {
            extend_all(w, node.field("left"), node.field("right"));
            node.children().for_each(|side| _ = expression(w, side));
        }
        "function_definition" | "class_definition" | "decorated_definition" => definitions::definition(w, node),
        "return_statement" => {
            let value = node.first().map_or(ExprId::NOTHING, |value| expression(w, value));
            w.returned(value);
            w.exit();
        }
        "raise_statement" => {
            block(w, node);
            w.exit();
        }
        "if_statement" => conditional(w, node),
        "for_statement" | "while_statement" => repetition(w, node),
        "try_statement" => attempt(w, node),
        "with_item" => with_item(w, node),
        "match_statement" => matching(w, node),
        "assert_statement" => {
            block(w, node);
            node.first().into_iter().for_each(|condition| assume(w, condition, true));
        }
        "import_statement" => node.children().for_each(|name| import(w, name)),
        "import_from_statement" => import_from(w, node),
        "global_statement" | "nonlocal_statement" => node.children().for_each(|name| outer_name(w, node, name)),
        "type_alias_statement" => type_alias(w, node),
        "future_import_statement" | "pass_statement" | "break_statement" | "continue_statement" => {}
        "call" if node.first().is_some_and(|function| function.text().starts_with("__all__.")) => {
            extend_all(w, node.first().and_then(Node::first), node.field("arguments"));
        }
        _ => _ = expression(w, node),
    }
}

// Control flow.

fn leaves(body: Option<Node>) -> bool {
    let last = body.and_then(Node::last).map_or("", Node::kind);
    matches!(last, "return_statement" | "raise_statement" | "continue_statement" | "break_statement")
}

fn conditional(w: &mut Walker, node: Node) {
    if node
        .field("condition")
        .is_some_and(|condition| condition.text().contains("__name__") && condition.text().contains("__main__"))
    {
        w.flag_file(NodeFlags::ENTRY);
    }
    // An `elif` is an `if` inside the `else` arm of the one before it.
    let mut outer = None;
    let mut failed_and_left = Vec::new();
    let mut all_left = true;
    for clause in std::iter::once(node).chain(node.fields("alternative")) {
        let Some(condition) = clause.field("condition") else {
            clause.field("body").into_iter().for_each(|body| block(w, body));
            break;
        };
        expression(w, condition);
        let (choice, body) = (w.choice(), clause.field("consequence"));
        let arm = w.enter_arm(choice);
        assume(w, condition, true);
        body.into_iter().for_each(|body| block(w, body));
        w.leave(arm);
        all_left &= leaves(body) || reassigns(body, condition);
        failed_and_left.extend(all_left.then_some(condition));
        let otherwise = w.enter_arm(choice);
        outer.get_or_insert(otherwise);
        assume(w, condition, false);
    }
    outer.into_iter().for_each(|outer| w.leave(outer));
    failed_and_left.into_iter().for_each(|condition| assume(w, condition, false));
}

/// `if not isinstance(x, T): x = T(x)` leaves a `T` either way.
fn reassigns(body: Option<Node>, condition: Node) -> bool {
    let subject = condition.field("argument").and_then(|test| test.field("arguments")).and_then(Node::first);
    let target = body.and_then(Node::last).and_then(Node::first).and_then(|last| last.field("left"));
    subject.zip(target).is_some_and(|(subject, target)| subject.text() == target.text())
}

fn repetition(w: &mut Walker, node: Node) {
    let source = optional(w, node.field("right").or(node.field("condition")));
    let outer = w.enter_branch();
    if let Some(target) = node.field("left") {
        let item = if node.has("async") {
            let iterator = w.invoke(source, "__aiter__", &[]);
            let next = w.invoke(iterator, "__anext__", &[]);
            w.invoke(next, "_result", &[])
        } else {
            element(w, source)
        };
        assign(w, target, item);
    }
    node.field("condition").into_iter().for_each(|condition| assume(w, condition, true));
    node.field("body").into_iter().for_each(|body| block(w, body));
    w.leave(outer);
    if let Some(otherwise) = node.field("alternative") {
        let outer = w.enter_branch();
        block(w, otherwise);
        w.leave(outer);
    }
}

fn attempt(w: &mut Walker, node: Node) {
    for clause in node.children() {
        let outer = if clause.is("finally_clause") { w.save() } else { w.enter_branch() };
        match clause.kind() {
            "except_clause" | "except_group_clause" => clause.children().for_each(|part| handler(w, part)),
            // A `return` here may have raised first, so it ends the statement and not the branch.
            "block" => clause.children().for_each(|inner| {
                let shield = if inner.is("return_statement") || inner.is("raise_statement") {
                    w.enter_branch()
                } else {
                    w.save()
                };
                statement(w, inner);
                w.leave(shield);
            }),
            _ => block(w, clause),
        }
        w.leave(outer);
    }
}

fn handler(w: &mut Walker, part: Node) {
    let (Some(classes), Some(target)) = (part.first(), part.field("alias")) else { return statement(w, part) };
    let classes: Vec<ExprId> = match classes.kind() {
        "tuple" => classes.children().map(|class| expression(w, class)).collect(),
        _ => vec![expression(w, classes)],
    };
    let class = w.union(&classes);
    let error = w.instance(class);
    assign(w, target, error);
}

fn with_item(w: &mut Walker, node: Node) {
    let Some(value) = node.first() else { return };
    let value = value.child("as_pattern").filter(|_| value.is("parenthesized_expression")).unwrap_or(value);
    let Some(target) = value.field("alias") else { return statement(w, value) };
    let manager = optional(w, value.first());
    let entered = if node.parent().and_then(Node::parent).is_some_and(|with| with.has("async")) {
        let entering = w.invoke(manager, "__aenter__", &[]);
        w.invoke(entering, "_result", &[])
    } else {
        w.invoke(manager, "__enter__", &[])
    };
    assign(w, target, entered);
}

fn matching(w: &mut Walker, node: Node) {
    let subject = node.field("subject");
    let value = optional(w, subject);
    let choice = w.choice();
    for case in node.field("body").into_iter().flat_map(Node::children) {
        let outer = w.enter_arm(choice);
        for part in case.children() {
            if !part.is("case_pattern") {
                statement(w, part);
                continue;
            }
            let matched = pattern(w, part, value);
            subject
                .filter(|&subject| is_path(subject))
                .into_iter()
                .for_each(|subject| w.narrow(Name::of(subject.text()), matched));
        }
        w.leave(outer);
    }
}

/// Binds a `case` pattern's names, and returns what `value` is once it has matched.
fn pattern(w: &mut Walker, node: Node, value: ExprId) -> ExprId {
    let mut parts = node.children();
    match (node.kind(), parts.next()) {
        ("case_pattern", Some(inner)) => pattern(w, inner, value),
        ("as_pattern", Some(inner)) => {
            let matched = pattern(w, inner, value);
            parts.for_each(|name| assign(w, name, matched));
            matched
        }
        ("class_pattern", Some(class)) => {
            let class = dotted_value(w, class);
            let to = w.instance(class);
            let matched = w.add(Expr::Narrow { value, to, keep: true });
            for inner in parts {
                let field = inner.child("keyword_pattern").and_then(Node::first);
                let field = field.map_or(ExprId::UNKNOWN, |name| w.read_member(matched, name, Space::ANY));
                pattern(w, inner, field);
            }
            matched
        }
        ("keyword_pattern", _) => parts.next().map_or(value, |inner| pattern(w, inner, value)),
        ("dotted_name" | "splat_pattern", Some(name)) if parts.next().is_none() => {
            assign(w, name, value);
            value
        }
        ("dotted_name", _) => {
            dotted_value(w, node);
            value
        }
        ("union_pattern", _) => {
            let options: Vec<ExprId> = node.children().map(|option| pattern(w, option, value)).collect();
            w.union(&options)
        }
        _ => {
            node.children().for_each(|inner| _ = pattern(w, inner, ExprId::UNKNOWN));
            value
        }
    }
}

fn dotted_value(w: &mut Walker, dotted: Node) -> ExprId {
    let mut names = dotted.children();
    let first = optional(w, names.next());
    names.fold(first, |object, name| w.read_member(object, name, Space::ANY))
}

// Assignments.

fn assignment(w: &mut Walker, node: Node) -> ExprId {
    let (Some(target), written) = (node.field("left"), node.field("right")) else { return ExprId::UNKNOWN };
    extend_all(w, Some(target), written);
    let constant = constant(w, target, node);
    let outer = constant.map_or(w.save(), |constant| w.enter_initializer(constant));
    let declared =
        node.field("type").map(|ty| annotation(w, ty)).filter(|&ty| ty != ExprId::UNKNOWN).map(|ty| w.instance(ty));
    let is_alias = node.field("type").is_some_and(|ty| last_word(ty) == "TypeAlias");
    let value = match written {
        Some(chained) if chained.is("assignment") => {
            w.leave(outer);
            let value = assignment(w, chained);
            assign(w, target, value);
            return value;
        }
        Some(alias) if is_alias => annotation(w, alias),
        Some(value) => expression(w, value),
        None => ExprId::NOTHING,
    };
    w.leave(outer);
    match (constant, declared) {
        (Some(constant), Some(declared)) => w.hold(constant, declared),
        (Some(constant), None) if is_alias || !written.is_some_and(|value| value.is("call")) => {
            w.hold(constant, value);
            w.set_generics(constant, &[value][..usize::from(written.is_some_and(|value| value.is("subscript")))]);
        }
        (None, Some(declared)) => {
            w.expect(value, declared);
            store(w, target, declared, Bind::DECLARED);
        }
        _ => assign(w, target, value),
    }
    value
}

/// The module-level constant that a target names, defined here if it is new. A name that is a
/// function, a class or an import already stays that.
fn constant(w: &mut Walker, target: Node, statement: Node) -> Option<SymbolId> {
    if !target.is("identifier") {
        return None;
    }
    let name = Name::of(target.text());
    let is_global = w.bound_in(w.scope(), name).next_back().is_some_and(|first| is_global_marker(w, first.value));
    if w.scope() != ScopeId::ROOT && !is_global {
        return None;
    }
    if let Some(known) = w.bound_in(ScopeId::ROOT, name).next_back() {
        return w.symbol_of(known.value).filter(|&symbol| w.kind(symbol) == NodeKind::Constant);
    }
    if is_global || !statement.is("assignment") {
        return None;
    }
    let flags = definitions::visibility(target.text());
    let symbol = w.define(Definition { flags, ..Definition::new(NodeKind::Constant, target, statement) });
    let next = statement.parent().and_then(Node::next).and_then(Node::first);
    next.and_then(super::string_text).into_iter().for_each(|doc| w.document(symbol, doc));
    let value = w.add(Expr::Symbol(symbol));
    definitions::bind_definition(w, target.text(), value, Bind::empty());
    Some(symbol)
}

fn is_global_marker(w: &Walker, value: ExprId) -> bool {
    matches!(w.get(value), Expr::Member { object, .. } if w.get(object) == Expr::Object(ScopeId::ROOT))
}

/// `global name` and `nonlocal name` start the local off as the outer variable.
fn outer_name(w: &mut Walker, statement: Node, name: Node) {
    let Some(around) = w.scopes_outwards().nth(1) else { return };
    let value = if statement.is("global_statement") {
        let module = w.add(Expr::Object(ScopeId::ROOT));
        w.member(module, Name::of(name.text()), Space::ANY)
    } else {
        let inner = w.reenter(around);
        let value = w.name(name, Space::ANY);
        w.leave(inner);
        value
    };
    bind(w, name.text(), value, Bind::DEFINITION);
}

pub fn assign(w: &mut Walker, target: Node, value: ExprId) {
    unpack(w, target, value, &mut |w, target, value| {
        let statement =
            std::iter::successors(Some(target), |node| node.parent()).take(4).find(|node| node.is("assignment"));
        match constant(w, target, statement.unwrap_or(target)) {
            Some(constant) => {
                let is_type = matches!(w.get(value), Expr::Variable(_));
                let value = if is_type { value } else { w.add(Expr::Inferred(value)) };
                w.hold(constant, value);
                if w.in_function() {
                    w.read(target, Space::ANY);
                }
            }
            None => store(w, target, value, Bind::empty()),
        }
    });
}

/// Binds a comprehension's variables, which are never the module's.
pub fn declare(w: &mut Walker, target: Node, value: ExprId) {
    unpack(w, target, value, &mut |w, target, value| store(w, target, value, Bind::empty()));
}

fn unpack(w: &mut Walker, target: Node, value: ExprId, each: &mut dyn FnMut(&mut Walker, Node, ExprId)) {
    match target.kind() {
        "as_pattern_target" | "parenthesized_expression" => {
            target.children().for_each(|inner| unpack(w, inner, value, each))
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            let otherwise = element(w, value);
            let fields = w.member(value, FIELDS, Space::ANY);
            let tuple = w.fallback(fields, value);
            let mut is_after_splat = false;
            for (index, inner) in (0..).zip(target.children()) {
                let item = if is_after_splat { otherwise } else { w.add(Expr::Item { tuple, index, otherwise }) };
                is_after_splat |= inner.is("list_splat_pattern");
                unpack(w, inner, if is_after_splat { otherwise } else { item }, each);
            }
        }
        "list_splat_pattern" | "list_splat" => {
            let rest = w.literal("list", &[value]);
            target.children().for_each(|inner| unpack(w, inner, rest, each));
        }
        _ => each(w, target, value),
    }
}

fn store(w: &mut Walker, target: Node, value: ExprId, flags: Bind) {
    match target.kind() {
        "identifier" if w.scope_kind(w.scope()) == ScopeKind::Local && !flags.contains(Bind::DECLARED) => {
            // A declared variable is narrowed by what it is given, where that says anything.
            let declared = w
                .bound_in(w.scope(), Name::of(target.text()))
                .take(8)
                .find(|known| known.flags.contains(Bind::DECLARED));
            let value =
                declared.map_or(value, |declared| w.add(Expr::Narrow { value: declared.value, to: value, keep: true }));
            bind(w, target.text(), value, flags);
        }
        "identifier" => {
            let value = definitions::enum_member(w, target).unwrap_or(value);
            bind(w, target.text(), value, flags);
        }
        "attribute" => store_attribute(w, target, value, flags),
        _ => _ = expression(w, target),
    }
}

fn store_attribute(w: &mut Walker, target: Node, value: ExprId, flags: Bind) {
    let (Some(object), Some(name)) = (target.first(), target.last()) else { return };
    w.widen(Name::of(target.text()));
    let member = place(w, target);
    w.reference(member, name);
    let receiver = w.visible(Name::of(object.text())).filter(|known| known.flags.contains(Bind::DECLARED));
    let mut side = Bind::INSTANCE_ONLY;
    let mut owner = receiver.map(|known| w.get(known.value));
    while let Some(Expr::Instance(inner) | Expr::TypeOf(inner)) = owner {
        (owner, side) = (Some(w.get(inner)), Bind::empty());
    }
    if let Some(Expr::This(class)) = owner {
        w.bind_in(class, Name::of(name.text()), value, Space::ANY, flags | side);
    }
    if is_path(target) && matches!(w.get(value), Expr::Call { .. }) {
        let assigned = w.add(Expr::Inferred(value));
        let narrowed = w.fallback(assigned, member);
        w.narrow(Name::of(target.text()), narrowed);
    }
}

fn type_alias(w: &mut Walker, node: Node) {
    let Some(name) = node.field("left").and_then(super::last_name) else { return };
    let flags = definitions::visibility(name.text());
    let symbol = w.define(Definition { flags, ..Definition::new(NodeKind::Class, name, node) });
    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let parameters = type_parameters(w, name.next());
    w.set_generics(symbol, &parameters);
    let value = node.field("right").map_or(ExprId::UNKNOWN, |value| annotation(w, value));
    w.hold(symbol, value);
    w.leave(outer);
    let alias = w.add(Expr::Symbol(symbol));
    definitions::bind_definition(w, name.text(), alias, Bind::empty());
}

// Imports.

/// Notes the names that are added to `__all__`. Whatever is not a literal may add any.
fn extend_all(w: &mut Walker, target: Option<Node>, added: Option<Node>) {
    let Some(added) = added.filter(|_| target.is_some_and(|target| target.text() == "__all__")) else { return };
    let is_literal = !added.descendants().any(|part| part.is("identifier"));
    w.bind(ALL, if is_literal { ExprId::NOTHING } else { ExprId::UNKNOWN }, Space::ANY, Bind::empty());
    for name in strings(added) {
        w.mention(name);
        w.bind(ALL.join(Name::of(name)), ExprId::NOTHING, Space::ANY, Bind::empty());
    }
}

fn is_type_only(node: Node) -> bool {
    let blocks =
        std::iter::successors(node.parent(), |node| node.parent()).filter(|node| node.field_name() == "consequence");
    blocks
        .filter_map(|block| block.parent()?.field("condition"))
        .any(|condition| last_word(condition) == "TYPE_CHECKING")
}

/// The name and the alias of `name` or `name as alias`.
fn aliased(node: Node<'_>) -> (&str, &str) {
    (node.field("name").unwrap_or(node).text(), node.field("alias").map_or("", Node::text))
}

fn import(w: &mut Walker, node: Node) {
    let (path, alias) = aliased(node);
    let module = w.module(path);
    w.import(
        ImportRow { module: path, name: "", alias, at: node, type_only: is_type_only(node) },
        module,
        ExprId::NOTHING,
    );
    match path.split_once('.') {
        _ if !alias.is_empty() => definitions::bind_definition(w, alias, module, Bind::empty()),
        Some((top, _)) => {
            let package = w.module(top);
            definitions::bind_definition(w, top, package, Bind::empty());
        }
        None => definitions::bind_definition(w, path, module, Bind::empty()),
    }
}

fn import_from(w: &mut Walker, node: Node) {
    let Some(path) = node.field("module_name").map(Node::text) else { return };
    let module = w.module(path);
    let row = ImportRow { module: path, name: "*", alias: "", at: node, type_only: is_type_only(node) };
    if node.has("wildcard_import") {
        w.import(row, module, ExprId::NOTHING);
        w.wildcard(module, Bind::empty(), Vec::new());
    }
    for at in node.fields("name") {
        let (name, alias) = aliased(at);
        let item = w.member(module, Name::of(name), Space::ANY);
        w.import(ImportRow { name, alias, at, ..row }, module, item);
        definitions::bind_definition(w, if alias.is_empty() { name } else { alias }, item, Bind::empty());
    }
}
