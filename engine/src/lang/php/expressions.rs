//! PHP's expressions, and what a condition says about types.

use smallvec::SmallVec;

use super::{ARRAY, CLASS_CONSTANT, ITEM, Walk, is_name, last_name, string_text};
use crate::extract::{ImportRow, Node};
use crate::facts::{Expr, ExprId, Name, Space};

pub type Exprs = SmallVec<[ExprId; 8]>;

/// The type of an array's items is read off the first so many.
const SAMPLED_ITEMS: usize = 8;
/// How far into a condition's `&&`, `||` and `!` a test is looked for.
const MAX_CONDITION_DEPTH: u32 = 8;
/// What service containers and mocking tools call the method that makes an instance of a named class.
const FACTORIES: &[&str] = &["app", "resolve", "make", "get", "createMock", "createStub", "mock"];

/// Functions that take a callable, which may be a string, and its place among their arguments.
const CALLBACK_TAKERS: &[(&str, usize)] = &[
    ("call_user_func", 0),
    ("call_user_func_array", 0),
    ("array_map", 0),
    ("array_filter", 1),
    ("array_walk", 1),
    ("array_reduce", 1),
    ("usort", 1),
    ("uasort", 1),
    ("uksort", 1),
    ("preg_replace_callback", 1),
    ("spl_autoload_register", 0),
    ("register_shutdown_function", 0),
    ("set_error_handler", 0),
    ("set_exception_handler", 0),
    ("add_action", 1),
    ("add_filter", 1),
];

impl Walk<'_> {
    pub fn optional(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.expression(node))
    }

    pub fn expression(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "variable_name" => self.variable(node.text()),
            "name" | "qualified_name" | "relative_name" => {
                let constant = self.global_named(node.text(), Space::VALUE);
                self.w.reference(constant, last_name(node))
            }
            "member_access_expression" | "nullsafe_member_access_expression" | "scoped_property_access_expression" => {
                self.property(node)
            }
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
                self.method_call(node)
            }
            "function_call_expression" => self.function_call(node),
            "object_creation_expression" => self.instantiation(node),
            "class_constant_access_expression" => self.class_constant(node),
            "null" => ExprId::NOTHING,
            "integer" | "float" | "boolean" | "nowdoc" | "string_content" | "cast_type" => ExprId::EXTERNAL,
            "string" | "encapsed_string" => {
                match string_text(node) {
                    Some(text) => self.w.mention(text),
                    None => self.statements(node),
                }
                ExprId::EXTERNAL
            }
            "array_creation_expression" => self.array(node),
            "subscript_expression" => self.subscript(node),
            "anonymous_function" | "arrow_function" => self.function(node, None),
            "assignment_expression" | "reference_assignment_expression" => {
                let value = self.optional(node.field("right"));
                node.fields("left").for_each(|target| self.assign(target, value));
                value
            }
            "augmented_assignment_expression" if node.has("??=") => self.default_assignment(node),
            "binary_expression" => self.binary(node),
            "conditional_expression" => self.ternary(node),
            "match_expression" => self.matching(node),
            "yield_expression" => self.yielded(node),
            "parenthesized_expression"
            | "clone_expression"
            | "error_suppression_expression"
            | "by_ref"
            | "array_element_initializer" => node.children().fold(ExprId::UNKNOWN, |_, inner| self.expression(inner)),
            "variadic_unpacking" => {
                let all = self.optional(node.first());
                self.w.add(Expr::Spread(all))
            }
            "include_expression" | "include_once_expression" | "require_expression" | "require_once_expression" => {
                self.include(node)
            }
            kind => {
                self.statements(node);
                if kind == "throw_expression" { ExprId::NOTHING } else { ExprId::UNKNOWN }
            }
        }
    }

    /// What stands before `::`, after `new` or after `instanceof`, with no edge if it is a name.
    fn class_of(&mut self, node: Node) -> ExprId {
        if is_name(node) || node.is("relative_scope") { self.class_named(node.text()) } else { self.expression(node) }
    }

    /// What stands before `->` or `::`.
    fn owner(&mut self, node: Node) -> ExprId {
        match node.first() {
            Some(class) if is_name(class) && node.has("::") => self.read_class(class),
            Some(scope) if scope.is("relative_scope") => self.class_named(scope.text()),
            object => self.optional(object),
        }
    }

    fn property(&mut self, node: Node) -> ExprId {
        let object = self.owner(node);
        match (self.w.narrowed(node.text()), node.field("name")) {
            (Some(narrowed), _) => narrowed,
            (None, Some(name)) if name.is("name") || node.has("::") => {
                self.w.member(object, Name::of(name.text().trim_start_matches('$')), Space::VALUE)
            }
            (None, computed) => {
                self.optional(computed);
                ExprId::UNKNOWN
            }
        }
    }

    /// `Name::class` is the class itself, as `new $class` and `class-string<T>` have it.
    fn class_constant(&mut self, node: Node) -> ExprId {
        let class = self.owner(node);
        match node.last().map_or("", Node::text) {
            "class" if node.first().is_some_and(|owner| owner.is("variable_name")) => self.w.type_of(class),
            "class" => self.w.add(Expr::Inferred(class)),
            name => self.w.member(class, Name::of(name), CLASS_CONSTANT),
        }
    }

    fn method_call(&mut self, node: Node) -> ExprId {
        let object = self.owner(node);
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let method = if name.is("name") {
            self.member_any_case(object, name.text(), Space::FUNCTION)
        } else {
            self.expression(name);
            ExprId::UNKNOWN
        };
        self.call(method, node, name)
    }

    fn function_call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.first() else { return ExprId::UNKNOWN };
        let mut given = node.field("arguments").into_iter().flat_map(Node::children).filter_map(Node::last);
        match (function.text().trim_start_matches('\\'), given.next()) {
            ("define", Some(at)) if let Some(name) = string_text(at) => {
                self.constant(at, name, given.next(), node);
                return ExprId::EXTERNAL;
            }
            ("assert", Some(condition)) => {
                self.argument_values(node.field("arguments"));
                self.assume(condition, true);
                return ExprId::EXTERNAL;
            }
            _ if is_name(function) => {}
            _ => {
                let callee = self.expression(function);
                return self.call(callee, node, function);
            }
        }
        if let Some(&(_, index)) = CALLBACK_TAKERS.iter().find(|(name, _)| *name == last_name(function).text()) {
            let given = node.field("arguments").and_then(|list| list.children().nth(index)?.last());
            given.into_iter().for_each(|given| self.callback(given));
        }
        let callee = self.global_named(function.text(), Space::FUNCTION);
        self.call(callee, node, last_name(function))
    }

    /// Refers to what a string such as `'App\helper'` or `'Cart::make'` names, if anything.
    fn callback(&mut self, string: Node) {
        let Some(text) = string_text(string) else { return };
        let full = format!("\\{}", text.replace("\\\\", "\\").trim_start_matches('\\'));
        let function = match full.split_once("::") {
            Some((class, method)) => {
                let class = self.class_named(class);
                self.member_any_case(class, method, Space::FUNCTION)
            }
            None => self.global_named(&full, Space::FUNCTION),
        };
        let function = self.w.fallback(function, ExprId::NOTHING);
        self.w.reference(function, string);
    }

    /// `callee(...)` with a literal ellipsis makes a closure of it and calls nothing.
    fn call(&mut self, callee: ExprId, node: Node, at: Node) -> ExprId {
        let arguments = node.field("arguments");
        if arguments.is_some_and(|list| list.has("variadic_placeholder")) {
            return self.w.reference(callee, at);
        }
        let args = self.argument_values(arguments);
        let result = self.w.call(callee, &args, at);
        let names_class = arguments.and_then(Node::first).is_some_and(|first| first.text().ends_with("::class"));
        match args.first().filter(|_| names_class && FACTORIES.contains(&at.text())) {
            Some(&class) => {
                let made = self.w.instance(class);
                self.w.fallback(result, made)
            }
            None => result,
        }
    }

    pub fn argument_values(&mut self, list: Option<Node>) -> Exprs {
        let argument = |argument: Node| {
            let value = self.optional(argument.last());
            argument.field("name").map_or(value, |name| self.w.add(Expr::Named { name: Name::of(name.text()), value }))
        };
        list.into_iter().flat_map(Node::children).map(argument).collect()
    }

    fn instantiation(&mut self, node: Node) -> ExprId {
        let Some(written) = node.first() else { return ExprId::UNKNOWN };
        let args = self.argument_values(node.child("arguments").or(written.child("arguments")));
        let class = if written.is("anonymous_class") { self.anonymous_class(written) } else { self.class_of(written) };
        self.w.construct(class, &args, last_name(written))
    }

    fn array(&mut self, node: Node) -> ExprId {
        let items: Exprs = node.children().map(|item| self.expression(item)).collect();
        if let ([object, _], Some(owner), Some(method)) = (&items[..], node.first(), node.last())
            && (owner.text() == "$this" || owner.text().ends_with("::class"))
            && let Some(name) = method.first().filter(|&text| Some(text) == method.last()).and_then(string_text)
        {
            let callable = self.member_any_case(*object, name, Space::FUNCTION);
            return self.w.reference(callable, method);
        }
        let mut sampled = Exprs::new();
        for &item in items.iter().take(SAMPLED_ITEMS) {
            sampled.push(if let Expr::Spread(all) = self.w.get(item) { self.element(all) } else { item });
        }
        if (2..=SAMPLED_ITEMS).contains(&items.len()) && sampled == items && node.children().all(|item| !item.has("=>"))
        {
            return self.w.tuple(&items);
        }
        let item = self.w.union(&sampled);
        self.w.literal(ARRAY, &[item])
    }

    /// What iterating over a value, or indexing it, gives.
    pub fn element(&mut self, collection: ExprId) -> ExprId {
        self.w.member(collection, ITEM, Space::VALUE)
    }

    fn subscript(&mut self, node: Node) -> ExprId {
        let mut parts = node.children();
        let (tuple, key) = (self.optional(parts.next()), parts.next());
        self.optional(key);
        let otherwise = self.element(tuple);
        match (key.and_then(string_text), key.and_then(|key| key.text().parse().ok())) {
            (Some(name), _) => {
                let entry = self.w.member(tuple, ITEM.join(Name::of(name)), Space::VALUE);
                self.w.fallback(entry, otherwise)
            }
            (_, Some(index)) => self.w.add(Expr::Item { tuple, index, otherwise }),
            _ => otherwise,
        }
    }

    fn either(&mut self, values: &[ExprId]) -> ExprId {
        let union = self.w.union(values);
        self.w.add(Expr::Inferred(union))
    }

    fn default_assignment(&mut self, node: Node) -> ExprId {
        let old = self.optional(node.field("left"));
        let outer = self.w.enter_branch();
        let value = self.optional(node.field("right"));
        node.fields("left").filter(|&left| is_path(left)).for_each(|target| self.assign(target, value));
        self.w.leave(outer);
        self.either(&[old, value])
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let (left, right) = (node.field("left"), node.field("right"));
        let first = self.optional(left);
        match node.field("operator").map_or("", Node::kind) {
            "instanceof" if let Some(class) = right.filter(|&class| is_name(class)) => _ = self.read_class(class),
            operator @ ("&&" | "and" | "||" | "or") => {
                let outer = self.w.enter_branch();
                left.into_iter().for_each(|left| self.assume(left, matches!(operator, "&&" | "and")));
                self.optional(right);
                self.w.leave(outer);
            }
            "??" | "+" => {
                let second = self.optional(right);
                return self.either(&[first, second]);
            }
            _ => _ = self.optional(right),
        }
        ExprId::EXTERNAL
    }

    fn ternary(&mut self, node: Node) -> ExprId {
        let condition = node.field("condition");
        let tested = self.optional(condition);
        let choice = self.w.choice();
        let values = [("body", true), ("alternative", false)].map(|(field, holds)| {
            let outer = self.w.enter_arm(choice);
            condition.into_iter().for_each(|condition| self.assume(condition, holds));
            let value = node.field(field).map_or(tested, |value| self.expression(value));
            self.w.leave(outer);
            value
        });
        self.either(&values)
    }

    fn matching(&mut self, node: Node) -> ExprId {
        self.optional(node.field("condition"));
        let choice = self.w.choice();
        let mut values = Exprs::new();
        for arm in node.field("body").into_iter().flat_map(Node::children) {
            let outer = self.w.enter_arm(choice);
            if let Some(conditions) = arm.field("conditional_expressions") {
                self.statements(conditions);
                let only = conditions.first().filter(|&first| Some(first) == conditions.last());
                only.into_iter().for_each(|condition| self.assume(condition, true));
            }
            values.push(self.optional(arm.field("return_expression")));
            self.w.leave(outer);
        }
        self.either(&values)
    }

    fn yielded(&mut self, node: Node) -> ExprId {
        let value = self.optional(node.first());
        let is_item = node.first().is_some_and(|inner| inner.is("array_element_initializer"));
        let item = if is_item { value } else { self.element(value) };
        let generator = self.w.literal("Generator", &[item]);
        self.w.returned(generator);
        ExprId::UNKNOWN
    }

    /// `require` of a string, perhaps after `__DIR__`, `dirname(__DIR__)` or some constant.
    fn include(&mut self, node: Node) -> ExprId {
        self.statements(node);
        let mut path = node.first();
        while let Some(inner) = path.filter(|path| path.is("parenthesized_expression")) {
            path = inner.first();
        }
        let (base, last) =
            (path.and_then(|path| path.field("left")), path.map(|path| path.field("right").unwrap_or(path)));
        if let Some(module) = last.and_then(string_text) {
            let start = match base.map(|base| base.text().trim_start_matches('\\')) {
                None => "",
                Some("__DIR__" | "dirname(__FILE__)") => "./",
                Some("dirname(__DIR__)") => "../",
                Some(_) => "*/",
            };
            let file = self.w.module(&[start, module].concat());
            self.w.import(ImportRow { module, name: "", alias: "", at: node, type_only: false }, file, ExprId::NOTHING);
        }
        ExprId::UNKNOWN
    }

    /// Narrows whatever a condition tests, given that it holds or that it does not.
    pub fn assume(&mut self, condition: Node, holds: bool) {
        self.assume_within(condition, holds, MAX_CONDITION_DEPTH);
    }

    fn assume_within(&mut self, condition: Node, holds: bool, depth: u32) {
        let (Some(first), Some(last), Some(depth)) = (condition.first(), condition.last(), depth.checked_sub(1)) else {
            return;
        };
        match (condition.field("operator").map_or(condition.kind(), Node::kind), holds) {
            ("parenthesized_expression", _) => self.assume_within(first, holds, depth),
            ("!", _) => self.assume_within(first, !holds, depth),
            ("&&" | "and", true) | ("||" | "or", false) => {
                [first, last].into_iter().for_each(|side| self.assume_within(side, holds, depth));
            }
            ("instanceof", _) if is_path(first) && is_name(last) => {
                let (value, class) = (self.expression(first), self.class_of(last));
                let to = self.w.instance(class);
                let narrowed = self.w.add(Expr::Narrow { value, to, keep: holds });
                self.w.narrow(Name::of(first.text()), narrowed);
            }
            _ => {}
        }
    }
}

/// A variable, or plainly named properties of one.
fn is_path(node: Node) -> bool {
    match node.kind() {
        "member_access_expression" => {
            node.last().is_some_and(|name| name.is("name")) && node.first().is_some_and(is_path)
        }
        kind => kind == "variable_name" || (kind == "scoped_property_access_expression" && node.has("relative_scope")),
    }
}
