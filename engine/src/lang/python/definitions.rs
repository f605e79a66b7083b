//! Python's functions and classes.

use kenning_index_format::{NodeFlags, NodeKind};

use super::annotations::{annotation, type_parameters};
use super::expressions::{class_of, element, expression, optional, place};
use super::statements::block;
use super::{FIELDS, FIXTURE, METACLASS, bind, docstring, last_name, last_word, operator};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeKind, SignatureId, Space, SymbolId, Takes};

/// Decorators that change how a function is called, and register it nowhere.
const PLAIN_DECORATORS: &[&str] = &[
    "staticmethod",
    "classmethod",
    "property",
    "cached_property",
    "abstractmethod",
    "overload",
    "override",
    "final",
    "setter",
    "deleter",
    "wraps",
    "cache",
    "lru_cache",
    "contextmanager",
    "asynccontextmanager",
    "dataclass",
];

/// Bases that bring no members worth knowing.
const PLAIN_BASES: &[&str] = &["object", "ABC", "Generic", "Protocol"];

/// A `def` or a `class`, with its decorators.
#[derive(Clone, Copy)]
struct Written<'t> {
    node: Node<'t>,
    name: Node<'t>,
    start: Node<'t>,
}

impl<'t> Written<'t> {
    fn of(start: Node<'t>) -> Option<Self> {
        let node = start.field("definition").unwrap_or(start);
        Some(Self { node, name: node.field("name")?, start })
    }

    fn decorators(self) -> impl Iterator<Item = Node<'t>> {
        self.start.children().filter(|child| child.is("decorator")).filter_map(Node::first)
    }

    fn has_decorator(self, matches: impl Fn(&str) -> bool) -> bool {
        self.decorators().any(|decorator| matches(last_word(decorator)))
    }

    fn definition(self, kind: NodeKind, mut flags: NodeFlags) -> Definition<'t> {
        flags.set(NodeFlags::DECORATED, self.has_decorator(|name| !PLAIN_DECORATORS.contains(&name)));
        Definition { start: self.start, flags, ..Definition::new(kind, self.name, self.node) }
    }

    fn previous(self) -> Option<Self> {
        Self::of(std::iter::successors(self.start.previous(), |node| node.previous()).find(|node| node.is_named())?)
    }
}

pub fn visibility(name: &str) -> NodeFlags {
    match name {
        _ if name.starts_with("__") && name.ends_with("__") => NodeFlags::IMPLICIT,
        _ if name.starts_with("pytest_") => NodeFlags::IMPLICIT,
        _ if name.starts_with('_') => NodeFlags::empty(),
        _ => NodeFlags::EXPORTED,
    }
}

pub fn bind_definition(w: &mut Walker, name: &str, value: ExprId, mut flags: Bind) {
    let is_listed = || w.bound_in(w.scope(), super::ALL.join(Name::of(name))).next().is_some();
    flags.set(Bind::UNSTARRED, name.starts_with('_') && !is_listed());
    bind(w, name, value, flags | Bind::DEFINITION);
}

pub fn definition(w: &mut Walker, start: Node) {
    match Written::of(start) {
        Some(written) if written.node.is("class_definition") => class(w, written),
        Some(written) => function(w, written),
        None => block(w, start),
    }
}

fn decorate(w: &mut Walker, written: Written, symbol: SymbolId) {
    for decorator in written.decorators() {
        match last_name(decorator) {
            Some(name) if matches!(name.text(), "setter" | "getter" | "deleter") => {}
            Some(name) if !decorator.is("call") => {
                let callee = place(w, decorator);
                w.call(callee, &[ExprId::UNKNOWN], name);
            }
            _ => _ = expression(w, decorator),
        }
    }
    written.node.field("body").and_then(docstring).into_iter().for_each(|doc| w.document(symbol, doc));
}

fn class(w: &mut Walker, written: Written) {
    let name = written.name.text();
    let arguments = || written.node.field("superclasses").into_iter().flat_map(Node::children);
    let is_protocol = arguments().any(|base| last_word(base) == "Protocol");
    let flags = if w.in_function() { NodeFlags::empty() } else { visibility(name) };
    let symbol = w.define(written.definition(if is_protocol { NodeKind::Interface } else { NodeKind::Class }, flags));
    let outer = w.enter_symbol(symbol);
    decorate(w, written, symbol);
    let _ = w.enter_block();
    let mut generics = type_parameters(w, written.node.field("type_parameters"));
    let mut bases = Vec::new();
    let mut metaclass = None;
    for argument in arguments() {
        if argument.is("keyword_argument") {
            let value = optional(w, argument.field("value"));
            metaclass = metaclass.or(argument.text().starts_with("metaclass").then(|| w.instance(value)));
        } else if !PLAIN_BASES.contains(&last_word(argument)) {
            bases.push((annotation(w, argument), argument));
        } else {
            generics.extend(argument.fields("subscript").map(|parameter| annotation(w, parameter)));
        }
    }
    generics.extend(bases.iter().filter(|(_, at)| at.is("subscript")).map(|&(base, _)| base));
    w.set_generics(symbol, &generics);
    let _ = w.enter_class(symbol, Name::NONE);
    bases.into_iter().for_each(|(base, at)| w.base(base, BaseKind::Inherits, last_name(at).unwrap_or(at)));
    if is_enum(written.node) {
        let member = w.this();
        metaclass = Some(w.literal("Iterable", &[member]));
    }
    metaclass.into_iter().for_each(|class| w.bind(METACLASS, class, Space::ANY, Bind::DECLARED | Bind::STATIC_ONLY));
    written.node.field("body").into_iter().for_each(|body| block(w, body));
    if arguments().any(|base| last_word(base) == "NamedTuple") {
        tuple_fields(w, written.node);
    }
    w.leave(outer);
    let class = w.add(Expr::Symbol(symbol));
    bind_definition(w, name, class, Bind::empty());
}

fn tuple_fields(w: &mut Walker, class: Node) {
    let statements = class.field("body").into_iter().flat_map(Node::children).filter_map(Node::first);
    let names = statements.filter(|statement| statement.field("type").is_some()).filter_map(Node::first);
    let fields: Vec<ExprId> = names.map(|name| w.name(name, Space::ANY)).collect();
    let tuple = w.tuple(&fields);
    w.bind(FIELDS, tuple, Space::ANY, Bind::DECLARED);
}

fn is_enum(class: Node) -> bool {
    let mut bases = class.field("superclasses").into_iter().flat_map(Node::children).map(last_word);
    bases.any(|base| base.ends_with("Enum") || base.ends_with("Flag"))
}

/// What a name that is assigned in the body of an enum holds.
pub fn enum_member(w: &mut Walker, target: Node) -> Option<ExprId> {
    let ScopeKind::Class { symbol, .. } = w.scope_kind(w.scope()) else { return None };
    let class =
        std::iter::successors(target.parent(), |node| node.parent()).find(|node| node.is("class_definition"))?;
    (is_enum(class) && !target.text().starts_with('_')).then(|| {
        let class = w.add(Expr::Symbol(symbol));
        w.instance(class)
    })
}

fn function(w: &mut Walker, written: Written) {
    let name = written.name.text();
    let is_method = matches!(w.scope_kind(w.scope()), ScopeKind::Class { .. });
    let is_overload = written.has_decorator(|name| name == "overload");
    let is_accessor = written.has_decorator(|name| matches!(name, "setter" | "deleter"));
    let follows_overload = written
        .previous()
        .is_some_and(|other| other.name.text() == name && other.has_decorator(|name| name == "overload"));
    let symbol = function_symbol(w, written, is_method, follows_overload);

    let outer = w.enter_symbol(symbol);
    decorate(w, written, symbol);
    let _ = w.enter_block();
    let generics = type_parameters(w, written.node.field("type_parameters"));
    let is_fixture = written.has_decorator(|name| name == "fixture");
    let mut parameters = parameters(w, written.node, is_fixture || w.flags(symbol).contains(NodeFlags::TEST_CASE));
    let returns = result_type(w, written.node, is_method);
    let (signature, _) = w.enter_function(Some(symbol));
    w.set_function_generics(&generics);
    if let Some(first) = parameters.first_mut().filter(|first| is_method && first.takes.is_empty()) {
        receive(w, written, first);
    }
    parameters.into_iter().for_each(|parameter| parameter.declare(w));
    returns.into_iter().for_each(|ty| {
        let value = w.instance(ty);
        w.returns(value);
    });
    written.node.field("body").into_iter().for_each(|body| block(w, body));
    wrap_result(w, written, is_fixture);
    w.leave(outer);

    // Callers see the overloads and not their implementation, and a property by its getter.
    if !is_accessor && (is_overload || !follows_overload) {
        publish(w, written, signature, if is_overload { Bind::OVERLOAD } else { Bind::empty() });
    }
}

/// After `cls: type[T]`, `T` is another name for `Self`.
fn result_type(w: &mut Walker, function: Node, is_method: bool) -> Option<ExprId> {
    let written = function.field("return_type")?;
    let first =
        function.field("parameters").and_then(Node::first).filter(|first| is_method && first.text().starts_with("cls"));
    let class = first.and_then(|first| first.field("type")).filter(|&ty| matches!(last_word(ty), "type" | "Type"));
    let outer = w.save();
    if let Some((_, name)) = class.and_then(|ty| ty.text().strip_suffix(']')?.split_once('[')) {
        let _ = w.enter_block();
        let this = w.this_type();
        bind(w, name, this, Bind::DEFINITION);
    }
    let ty = annotation(w, written);
    w.leave(outer);
    Some(ty)
}

/// Overloads and their implementation are one symbol, and so are a property's accessors.
fn function_symbol(w: &mut Walker, written: Written, is_method: bool, follows_overload: bool) -> SymbolId {
    let name = written.name.text();
    let mut flags = if w.in_function() && !is_method { NodeFlags::empty() } else { visibility(name) };
    flags.set(NodeFlags::CONSTRUCTOR, is_method && matches!(name, "__init__" | "__new__"));
    flags.set(NodeFlags::TEST_CASE, name.starts_with("test") && !w.in_function());
    let definition = written.definition(if is_method { NodeKind::Method } else { NodeKind::Function }, flags);
    let is_accessor = written.has_decorator(|name| matches!(name, "setter" | "deleter"));
    let continues =
        follows_overload || (is_accessor && written.previous().is_some_and(|other| other.name.text() == name));
    let known = w.bound_in(w.scope(), Name::of(name)).next();
    match known.and_then(|known| w.symbol_of(known.value)) {
        Some(symbol) if continues => {
            w.continue_definition(symbol, definition, follows_overload);
            symbol
        }
        _ => w.define(definition),
    }
}

fn publish(w: &mut Walker, written: Written, signature: SignatureId, mut flags: Bind) {
    let name = written.name.text();
    let is_property = written.has_decorator(|name| name.to_ascii_lowercase().ends_with("property"));
    let value = w.add(if is_property { Expr::Getter(signature) } else { Expr::Function(signature) });
    let is_method = matches!(w.scope_kind(w.scope()), ScopeKind::Class { .. });
    let has_initializer = w.bound_in(w.scope(), Name::of("__init__")).next().is_some();
    let role = match name {
        "__init__" => Some(Name::CONSTRUCTOR),
        "__new__" if !has_initializer => Some(Name::CONSTRUCTOR),
        "__call__" => Some(Name::CALL),
        _ => None,
    };
    if let Some(role) = role.filter(|_| is_method) {
        w.bind(role, value, Space::ANY, flags | Bind::DEFINITION);
    }
    if written.has_decorator(|name| name == "fixture") {
        let given = w.add(Expr::Getter(signature));
        w.bind(FIXTURE.join(Name::of(name)), given, Space::ANY, Bind::DEFINITION);
    }
    let is_mangled = name.starts_with("__") && !name.ends_with("__");
    flags.set(Bind::FINAL, is_mangled || matches!(name, "__init__" | "__new__"));
    bind_definition(w, name, value, flags);
}

/// What calling the function gives is not always what its body does.
fn wrap_result(w: &mut Walker, written: Written, is_fixture: bool) {
    let yields = || written.node.descendants().any(|part| part.is("yield"));
    let result = if written.has_decorator(|name| name.ends_with("contextmanager")) {
        let generator = w.result();
        let item = element(w, generator);
        w.literal("ContextManager", &[item])
    } else if is_fixture && yields() {
        let generator = w.result();
        element(w, generator)
    } else if written.node.has("async") && !is_fixture && !yields() {
        let result = w.result();
        w.literal("Awaitable", &[result])
    } else {
        return;
    };
    w.returns(result);
}

pub fn lambda(w: &mut Walker, node: Node) -> ExprId {
    let parameters = parameters(w, node, false);
    let (signature, outer) = w.enter_function(None);
    parameters.into_iter().for_each(|parameter| parameter.declare(w));
    let value = optional(w, node.field("body"));
    w.returned(value);
    w.leave(outer);
    w.add(Expr::Function(signature))
}

/// A parameter whose annotation and default are evaluated already, in the scope around its function.
struct Parameter<'t> {
    name: &'t str,
    ty: Option<ExprId>,
    /// What it holds if it has no annotation, where anything says so.
    holds: Option<ExprId>,
    takes: Takes,
}

fn parameters<'t>(w: &mut Walker, function: Node<'t>, takes_fixtures: bool) -> Vec<Parameter<'t>> {
    let mut parameters = Vec::new();
    let mut is_by_name = false;
    for node in function.field("parameters").into_iter().flat_map(Node::children) {
        let pattern =
            if node.is("identifier") || node.kind().ends_with("splat_pattern") { Some(node) } else { node.first() };
        let mut takes = match pattern.map_or("", Node::kind) {
            "list_splat_pattern" => Takes::VARIADIC,
            "dictionary_splat_pattern" => Takes::KEYWORDS,
            _ if is_by_name => Takes::BY_NAME,
            _ => Takes::empty(),
        };
        is_by_name |= takes == Takes::VARIADIC || node.is("keyword_separator");
        let Some(name) = pattern.and_then(|pattern| pattern.descendants().find(|part| part.is("identifier"))) else {
            continue;
        };
        let ty = node.field("type").map(|ty| annotation(w, ty));
        let default = node.field("value").map(|value| expression(w, value));
        takes.set(Takes::OPTIONAL, default.is_some());
        let holds = match default {
            Some(ExprId::NOTHING) => None,
            Some(default) => Some(w.union(&[default, ExprId::UNKNOWN])),
            None => (takes_fixtures && !matches!(name.text(), "self" | "cls")).then(|| fixture(w, name)),
        };
        parameters.push(Parameter { name: name.text(), ty, holds, takes });
    }
    parameters
}

fn fixture(w: &mut Walker, name: Node) -> ExprId {
    let wanted = w.lookup(FIXTURE.join(Name::of(name.text())), Space::ANY);
    let given = w.operator(operator::FIXTURE, &[wanted]);
    w.reference(given, name)
}

/// Makes a method's first parameter its instance or its class.
fn receive(w: &mut Walker, written: Written, first: &mut Parameter) {
    if written.has_decorator(|name| name == "staticmethod") && written.name.text() != "__new__" {
        return;
    }
    let is_on_class = written.has_decorator(|name| name == "classmethod" || name == "classproperty")
        || matches!(written.name.text(), "__new__" | "__init_subclass__" | "__class_getitem__");
    let this = w.this();
    first.holds = Some(if is_on_class { class_of(w, this) } else { this });
    first.takes = Takes::RECEIVER;
    if is_on_class {
        first.takes |= Takes::BY_NAME | Takes::OPTIONAL;
    }
}

impl Parameter<'_> {
    fn declare(self, w: &mut Walker) {
        let declared = w.parameter(Name::of(self.name), self.ty, self.takes, "");
        let (value, flags) = match self.holds {
            Some(receiver) if self.takes.contains(Takes::RECEIVER) => (receiver, Bind::DECLARED),
            _ if self.takes.contains(Takes::VARIADIC) => (w.literal("tuple", &[declared]), Bind::empty()),
            _ if self.takes.contains(Takes::KEYWORDS) => {
                (w.literal("dict", &[ExprId::EXTERNAL, declared]), Bind::empty())
            }
            _ if self.ty.is_some() => (declared, Bind::DECLARED),
            holds => (holds.unwrap_or(declared), Bind::empty()),
        };
        bind(w, self.name, value, flags);
    }
}
