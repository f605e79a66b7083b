//! Rust's expressions.

use super::attributes::Item;
use super::{Exprs, VALUES, Walk, last_name, last_word, name_of, operator};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Of the arms of a `match`, so many are asked for its type.
const SAMPLED_ARMS: usize = 6;

fn operands(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children().filter(|child| !child.is("attribute_item"))
}

/// Whether it is a call of a trait's function that only the expected type finds the `impl` of.
fn is_typed_by_context(node: Node) -> bool {
    let node = node.last().filter(|_| node.is("reference_expression")).unwrap_or(node);
    node.is("call_expression")
        && node.first().is_some_and(|function| matches!(function.text(), "Default::default" | "From::from"))
}

/// What libraries' functions of this name wrap their type argument in.
fn wrapper_of(function: &str) -> Option<&'static str> {
    match function {
        "downcast_ref" | "downcast_mut" => Some("Option"),
        "downcast" | "from_str" | "from_slice" | "from_value" | "from_reader" => Some("Result"),
        _ => None,
    }
}

impl Walk<'_> {
    pub(super) fn optional(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.expression(node))
    }

    pub(super) fn each(&mut self, node: Node) -> Exprs {
        operands(node).map(|child| self.expression(child)).collect()
    }

    pub(super) fn expression(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "self" => self.w.lookup(Name::fixed("self"), Space::VALUE),
            "identifier" | "scoped_identifier" => self.read_path(node),
            "call_expression" => self.call(node),
            "field_expression" => {
                let object = self.optional(node.first());
                node.field("field").map_or(ExprId::UNKNOWN, |field| self.field(object, field))
            }
            "generic_function" => {
                let (function, arguments) = (self.optional(node.first()), self.type_arguments(node));
                self.w.apply(function, &arguments)
            }
            "macro_invocation" => self.invocation(node),
            "string_literal" | "raw_string_literal" | "integer_literal" | "float_literal" | "boolean_literal"
            | "char_literal" => self.literal(node),
            "block" => self.block(node, None),
            "unary_expression" if node.has("*") => self.unary(node, operator::DEREF),
            "unary_expression" => {
                let operand = self.optional(node.last());
                let result = self.w.invoke(operand, if node.has("-") { "neg" } else { "not" }, &[]);
                if operand == ExprId::EXTERNAL { operand } else { self.w.operator(operator::SAME, &[result, operand]) }
            }
            "loop_expression" => {
                let around = std::mem::take(&mut self.broken);
                self.optional(node.field("body"));
                let values = std::mem::replace(&mut self.broken, around);
                self.one_of(values.into_iter())
            }
            "break_expression" => {
                let values = self.each(node);
                self.broken.extend(values);
                ExprId::NOTHING
            }
            "await_expression" => self.unary(node, operator::AWAIT),
            "reference_expression" | "parenthesized_expression" | "unsafe_block" | "const_block" | "else_clause" => {
                self.optional(node.last())
            }
            "try_expression" => {
                let tried = self.optional(node.first());
                self.tried(tried)
            }
            "index_expression" => {
                let (object, index) = (self.optional(node.first()), self.optional(node.last()));
                self.indexed(object, index, node.last().is_some_and(|index| index.is("range_expression")))
            }
            "binary_expression" => self.binary(node),
            "type_cast_expression" => {
                self.optional(node.field("value"));
                self.instance(node.field("type"))
            }
            "assignment_expression" => self.assignment(node),
            "struct_expression" => self.struct_literal(node),
            "closure_expression" => self.closure(node),
            "tuple_expression" => {
                let items = self.each(node);
                self.w.tuple(&items)
            }
            "array_expression" => self.holding("_slice", node),
            "range_expression" => self.holding("_Range", node),
            "async_block" => self.holding("_Future", node),
            "unit_expression" => self.w.literal("_unit", &[]),
            "return_expression" => {
                let value = node.first().map_or(ExprId::NOTHING, |value| self.expression(value));
                self.w.returned(value);
                ExprId::NOTHING
            }
            "continue_expression" | "compound_assignment_expr" => {
                self.each(node);
                ExprId::NOTHING
            }
            "let_condition" => {
                let value = self.optional(node.field("value"));
                node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, value, Bind::empty()));
                ExprId::NOTHING
            }
            "if_expression" | "while_expression" => self.conditional(node),
            "for_expression" => self.for_loop(node),
            "match_expression" => self.match_arms(node),
            "label" | "lifetime" | "visibility_modifier" => ExprId::NOTHING,
            _ => {
                self.items(node);
                ExprId::UNKNOWN
            }
        }
    }

    /// An expression whose type is that of the value `expected`.
    pub(super) fn expecting(&mut self, node: Node, expected: ExprId) -> ExprId {
        if let Some(name) = node.field("function").and_then(last_name).filter(|_| is_typed_by_context(node)) {
            let ty = self.w.type_of(expected);
            let args = node.field("arguments").map(|arguments| self.each(arguments)).unwrap_or_default();
            let callee = self.step(ty, name, VALUES);
            let callee = self.by_argument(callee, &args, true);
            return self.w.call(callee, &args, name);
        }
        if node.is("reference_expression") {
            return node.last().map_or(ExprId::UNKNOWN, |inner| self.expecting(inner, expected));
        }
        let value = if node.is("block") { self.block(node, Some(expected)) } else { self.expression(node) };
        self.w.expect(value, expected);
        value
    }

    fn block(&mut self, node: Node, expected: Option<ExprId>) -> ExprId {
        let outer = self.w.enter_block();
        let mut value = ExprId::NOTHING;
        for item in Item::each_in(node) {
            value = match expected.filter(|_| is_typed_by_context(item.node)) {
                Some(expected) => self.expecting(item.node, expected),
                None => self.item(item),
            };
        }
        self.w.leave(outer);
        value
    }

    pub(super) fn literal(&mut self, node: Node) -> ExprId {
        let text = node.text();
        if node.kind().ends_with("string_literal") {
            node.child("string_content").into_iter().for_each(|content| self.w.mention(content.text()));
            return if text.starts_with('b') {
                self.w.literal("_slice", &[ExprId::EXTERNAL])
            } else {
                self.w.literal("str", &[])
            };
        }
        let marks: &[char] = if text.starts_with("0x") { &['u', 'i'] } else { &['u', 'i', 'f'] };
        match node.kind() {
            "boolean_literal" => self.w.literal("bool", &[]),
            "char_literal" => self.w.literal(if text.starts_with('b') { "u8" } else { "char" }, &[]),
            _ => text.find(marks).map_or(ExprId::EXTERNAL, |suffix| self.w.literal(&text[suffix..], &[])),
        }
    }

    fn unary(&mut self, node: Node, code: u8) -> ExprId {
        let operand = self.optional(node.first());
        self.w.operator(code, &[operand])
    }

    /// An instance of a class of the stubs, of the type of the node's first operand.
    fn holding(&mut self, class: &str, node: Node) -> ExprId {
        let held = self.each(node).into_iter().find(|&item| item != ExprId::EXTERNAL);
        self.w.literal(class, &[held.unwrap_or(ExprId::EXTERNAL)])
    }

    pub(super) fn field(&mut self, object: ExprId, field: Node) -> ExprId {
        match field.text().parse() {
            Ok(index) => self.tuple_item(object, index),
            Err(_) => self.w.member(object, name_of(field), Space::VALUE),
        }
    }

    pub(super) fn tried(&mut self, value: ExprId) -> ExprId {
        self.w.invoke(value, "unwrap", &[])
    }

    pub(super) fn indexed(&mut self, object: ExprId, index: ExprId, is_range: bool) -> ExprId {
        if is_range { self.w.invoke(object, "_part", &[]) } else { self.w.invoke(object, "index", &[index]) }
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let (left, right) = (self.optional(node.field("left")), self.optional(node.field("right")));
        let method = match node.field("operator").map_or("", Node::kind) {
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => return self.w.literal("bool", &[]),
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" if left == ExprId::EXTERNAL => return right,
            "+" => "add",
            "-" => "sub",
            "*" => "mul",
            "/" => "div",
            "%" => "rem",
            "&" => "bitand",
            "|" => "bitor",
            "^" => "bitxor",
            _ => return left,
        };
        let result = self.w.invoke(left, method, &[right]);
        self.w.operator(operator::SAME, &[result, left])
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let (Some(left), Some(right)) = (node.field("left"), node.field("right")) else { return ExprId::NOTHING };
        let target = if left.text() == "_" { ExprId::UNKNOWN } else { self.expression(left) };
        let value = self.expecting(right, target);
        self.refine(left, |_, _| value);
        ExprId::NOTHING
    }

    /// A closure that waits in a variable is typed by the call that it is passed to.
    fn argument(&mut self, node: Node) -> ExprId {
        let held =
            node.is("identifier").then(|| self.w.visible(name_of(node))).flatten().filter(|held| held.flags.is_empty());
        match held.map(|held| (held.value, self.w.get(held.value))) {
            Some((closure, Expr::Function(_))) if self.w.symbol_of(closure).is_none() => closure,
            _ if is_typed_by_context(node) => ExprId::UNKNOWN,
            _ => self.expression(node),
        }
    }

    /// A callee whose first argument may pick the `impl`, as that of a path can.
    pub(super) fn by_argument(&mut self, callee: ExprId, args: &[ExprId], is_path: bool) -> ExprId {
        let Some(&first) = args.first().filter(|_| is_path) else { return callee };
        let chosen = self.w.operator(operator::BY_ARGUMENT, &[callee, first]);
        self.w.fallback(chosen, callee)
    }

    fn call(&mut self, node: Node) -> ExprId {
        let (Some(written), Some(arguments)) = (node.first(), node.field("arguments")) else { return ExprId::UNKNOWN };
        let function = written.first().filter(|_| written.is("generic_function")).unwrap_or(written);
        let name = last_name(function).filter(|name| !name.is("integer_literal"));
        let receiver = function.first().filter(|_| function.is("field_expression") && name.is_some());
        let callee = match (name, receiver) {
            (Some(name), Some(receiver)) => {
                let object = self.expression(receiver);
                let method = self.w.member(object, name_of(name), Space::FUNCTION);
                // Every formatting trait has a `fmt`, and that of the `impl` around the call is the one in scope.
                match self.contract.filter(|_| name.text() == "fmt" && arguments.first().is_some()) {
                    Some(contract) => {
                        let ty = self.w.type_of(object);
                        self.implemented(ty, contract, name, method)
                    }
                    None => method,
                }
            }
            (Some(_), None) => self.path(function, VALUES),
            (None, _) => self.expression(function),
        };
        let types = self.type_arguments(written);
        let args: Exprs = operands(arguments).map(|argument| self.argument(argument)).collect();
        let callee = self.by_argument(callee, &args, function.has("::"));
        let callee = self.w.apply(callee, &types);
        let result = self.w.call(callee, &args, name.unwrap_or(arguments));
        for (index, argument) in (0..).zip(operands(arguments)).filter(|&(_, argument)| is_typed_by_context(argument)) {
            let expected = self.w.add(Expr::Expected { call: result, index, result: ExprId::UNKNOWN });
            self.expecting(argument, expected);
        }
        match (last_word(function), receiver, &types[..]) {
            ("collect", Some(_), &[collection]) => {
                let collection = self.w.instance(collection);
                return self.w.operator(operator::FILLED, &[collection, result]);
            }
            (word, _, &[ty]) if let Some(wrapper) = wrapper_of(word) => {
                let held = self.w.instance(ty);
                let wrapped = self.w.literal(wrapper, &[held]);
                return self.w.fallback(result, wrapped);
            }
            ("push" | "push_back" | "push_front" | "insert", Some(receiver), []) => {
                self.refine(receiver, |walk, old| {
                    let types: Exprs = args.iter().map(|&item| walk.w.type_of(item)).collect();
                    let collection = walk.w.type_of(old);
                    let collection = walk.w.apply(collection, &types);
                    walk.w.instance(collection)
                })
            }
            _ => {}
        }
        result
    }

    fn struct_literal(&mut self, node: Node) -> ExprId {
        let (Some(written), Some(body)) = (node.field("name"), node.field("body")) else { return ExprId::UNKNOWN };
        let class = self.type_place(written);
        let whole = self.w.instance(class);
        let mut args = Exprs::new();
        for entry in body.children() {
            let Some(value) = entry.last() else { continue };
            let name = name_of(entry.field("field").unwrap_or(value));
            let value = match entry.kind() {
                "base_field_initializer" => {
                    self.expecting(value, whole);
                    continue;
                }
                _ if value.is("call_expression") => {
                    let field = self.w.member(whole, name, Space::VALUE);
                    self.expecting(value, field)
                }
                _ => self.expression(value),
            };
            args.push(self.w.add(Expr::Named { name, value }));
        }
        self.w.construct(class, &args, last_name(written).unwrap_or(written))
    }

    fn conditional(&mut self, node: Node) -> ExprId {
        let outer = self.w.enter_block();
        self.optional(node.field("condition"));
        let first = self.optional(node.field("consequence").or(node.field("body")));
        self.w.leave(outer);
        let Some(otherwise) = node.field("alternative") else { return ExprId::NOTHING };
        let second = self.expression(otherwise);
        self.one_of([first, second].into_iter())
    }

    fn one_of(&mut self, values: impl Iterator<Item = ExprId>) -> ExprId {
        let values: Exprs = values.filter(|&value| value != ExprId::NOTHING).take(SAMPLED_ARMS).collect();
        match values[..] {
            [] => ExprId::NOTHING,
            [only] => only,
            _ => self.w.operator(operator::SAME, &values),
        }
    }

    fn for_loop(&mut self, node: Node) -> ExprId {
        let iterable = self.optional(node.field("value"));
        let outer = self.w.enter_block();
        let item = self.item_of(iterable);
        node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, item, Bind::empty()));
        self.optional(node.field("body"));
        self.w.leave(outer);
        ExprId::NOTHING
    }

    fn match_arms(&mut self, node: Node) -> ExprId {
        let subject = self.optional(node.field("value"));
        let mut values = Vec::new();
        for arm in node.field("body").into_iter().flat_map(operands) {
            let outer = self.w.enter_block();
            for part in arm.field("pattern").into_iter().flat_map(Node::children) {
                match part.field_name() {
                    "condition" => _ = self.expression(part),
                    _ => self.pattern(part, subject, Bind::empty()),
                }
            }
            values.push(self.expression(arm.field("value").unwrap_or(arm)));
            self.w.leave(outer);
        }
        self.one_of(values.into_iter())
    }
}
