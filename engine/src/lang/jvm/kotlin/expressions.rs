//! Kotlin's statements and expressions, which are one kind of thing.

use super::calls::Call;
use super::types::is_type;
use super::{Statements, Walk, name_of, word};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name};
use crate::lang::jvm::{operator, shapes};

/// The function that an arithmetic operator calls, alone or before `=`.
fn arithmetic_function(operator: &str) -> Option<&'static str> {
    match operator.trim_end_matches('=') {
        "+" => Some("plus"),
        "-" => Some("minus"),
        "*" => Some("times"),
        "/" => Some("div"),
        "%" => Some("rem"),
        _ => None,
    }
}

impl<'t> Statements<'t> for Walk<'_, 't> {
    fn walker(&mut self) -> &mut Walker {
        self.w
    }

    fn expression(&mut self, node: Node<'t>) -> ExprId {
        if let Some(call) = Call::of(node) {
            return self.call(call);
        }
        match node.kind() {
            "identifier" => self.identifier(node),
            "navigation_expression" => self.navigation(node),
            "infix_expression" => self.infix_call(node),
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "lambda_literal" => self.lambda(node, ""),
            "anonymous_function" => self.anonymous_function(node),
            "object_literal" => self.object_literal(node),
            "this_expression" => self.this(node),
            "super_expression" => self.superclass(node),
            "if_expression" => self.conditional(node),
            "when_expression" => self.when(node),
            "try_expression" => self.attempt(node),
            "is_expression" => self.type_test(node),
            "as_expression" => self.cast(node),
            "index_expression" => self.index(node, "get", None),
            "return_expression" | "throw_expression" => self.jump(node),
            "block" => self.block(node),
            "string_literal" | "multiline_string_literal" => self.string(node),
            "character_literal" => self.w.literal("char", &[]),
            "number_literal" | "float_literal" => shapes::number(self.w, node.text(), node.is("number_literal")),
            "callable_reference" => {
                let object = node.first().filter(|&first| is_type(first)).map(|written| self.ty(written));
                node.parts().last().map_or(ExprId::UNKNOWN, |name| self.callable_reference(object, name))
            }
            "in_expression" => {
                let [item, collection] = ["left", "right"].map(|side| self.optional(node.field(side)));
                self.operator_call(collection, "contains", &[item], node);
                self.w.literal("boolean", &[])
            }
            "range_expression" => {
                let [from, to] = [node.first(), node.last()].map(|end| self.optional(end));
                self.operator_call(from, "rangeTo", &[to], node)
            }
            _ if is_type(node) => self.ty(node),
            _ => self.statement(node),
        }
    }
}

impl<'t> Walk<'_, 't> {
    fn statement(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "class_declaration" | "object_declaration" | "companion_object" => self.class(node),
            "function_declaration" => _ = self.function(node),
            "property_declaration" => self.property(node),
            "secondary_constructor" => self.secondary_constructor(node),
            "type_alias" => self.type_alias(node),
            "import" => self.import(node),
            "assignment" => self.assignment(node),
            "for_statement" => self.for_each(node),
            "while_statement" | "do_while_statement" => self.repeat(node),
            "annotation" | "file_annotation" => self.annotation(node),
            "package_header" | "lambda_parameters" | "variable_declaration" | "parameter" => {}
            // Parentheses, labels and whatever did not parse.
            _ => return self.statements(node),
        }
        ExprId::EXTERNAL
    }

    fn identifier(&mut self, node: Node<'t>) -> ExprId {
        match node.text() {
            "null" | "break" | "continue" => ExprId::NOTHING,
            "true" | "false" => self.w.literal("boolean", &[]),
            text => {
                let value = self.read_name(name_of(node), node);
                self.w.narrowed(text).unwrap_or(value)
            }
        }
    }

    fn this(&mut self, node: Node<'t>) -> ExprId {
        let receivers = self.receivers.iter().rev();
        if let Some(label) = node.first().map(word) {
            return receivers
                .clone()
                .find(|receiver| receiver.label == label)
                .map_or(ExprId::UNKNOWN, |found| found.value);
        }
        // Only the context of a lambda tells whether it has a receiver.
        let is_of_lambda = |value: ExprId| matches!(self.w.get(value), Expr::Parameter { .. });
        let lambdas = receivers.clone().take_while(|receiver| is_of_lambda(receiver.value)).count();
        let values: Vec<ExprId> = receivers.take(lambdas + 1).map(|receiver| receiver.value).collect();
        let this = values.into_iter().rev().reduce(|outer, inner| self.w.fallback(inner, outer));
        self.w.narrowed("this").or(this).unwrap_or(ExprId::UNKNOWN)
    }

    fn superclass(&mut self, node: Node<'t>) -> ExprId {
        if let Some(written) = node.first().filter(|&first| is_type(first)) {
            let ty = self.ty(written);
            return self.w.instance(ty);
        }
        match node.first().map(|_| self.this(node)).map(|labelled| self.w.get(labelled)) {
            Some(Expr::This(scope)) => self.w.add(Expr::Super(scope)),
            _ => self.w.superclass(),
        }
    }

    fn unary(&mut self, node: Node<'t>) -> ExprId {
        let operand = self.statements(node);
        let function = match node.field("operator").map_or("", Node::kind) {
            "-" => "unaryMinus",
            "+" => "unaryPlus",
            "++" => "inc",
            "--" => "dec",
            _ => return operand,
        };
        let result = self.operator_call(operand, function, &[], node);
        self.w.fallback(result, operand)
    }

    fn binary(&mut self, node: Node<'t>) -> ExprId {
        let Some(operator) = node.field("operator") else { return self.statements(node) };
        if matches!(operator.kind(), "&&" | "||") {
            return self.short_circuit(node, operator.is("&&"));
        }
        let [left, right] = ["left", "right"].map(|side| self.optional(node.field(side)));
        match (operator.kind(), arithmetic_function(operator.kind())) {
            ("?:", _) => self.w.union(&[left, right]),
            (_, Some(function)) => {
                let overloaded = self.operator_call(left, function, &[right], operator);
                let built_in = self.w.operator(operator::ARITHMETIC, &[left, right]);
                self.w.fallback(overloaded, built_in)
            }
            (comparison, None) => {
                if comparison.starts_with(['<', '>']) {
                    self.operator_call(left, "compareTo", &[right], operator);
                }
                self.w.literal("boolean", &[])
            }
        }
    }

    fn index(&mut self, node: Node<'t>, function: &str, assigned: Option<ExprId>) -> ExprId {
        let mut parts: Vec<ExprId> = node.children().map(|part| self.expression(part)).collect();
        parts.extend(assigned);
        let Some((&object, args)) = parts.split_first() else { return ExprId::UNKNOWN };
        self.operator_call(object, function, args, node.child("[").unwrap_or(node))
    }

    fn assignment(&mut self, node: Node<'t>) {
        let (Some(left), Some(operator)) = (node.field("left"), node.field("operator")) else { return };
        let value = self.optional(node.field("right"));
        if left.is("index_expression") && operator.is("=") {
            self.index(left, "set", Some(value));
            return;
        }
        self.w.widen(Name::of(left.text()));
        let is_set = left.is("navigation_expression") && operator.is("=");
        let target = if is_set { self.assigned_property(left) } else { self.expression(left) };
        match arithmetic_function(operator.kind()) {
            Some(function) => {
                self.operator_call(target, &format!("{function}Assign"), &[value], operator);
                self.operator_call(target, function, &[value], operator);
            }
            None => self.w.expect(value, target),
        }
    }

    /// The grammar leaves `$name` as text after a `$`.
    fn string(&mut self, node: Node<'t>) -> ExprId {
        for part in node.children() {
            if part.is("interpolation") {
                self.statements(part);
            } else if part.previous().is_some_and(|before| before.text() == "$") {
                let name = part.text().split(|c: char| !c.is_alphanumeric() && c != '_').next();
                name.filter(|name| !name.is_empty() && *name != "this")
                    .map(|name| self.read_name(Name::of(name), part));
            }
        }
        shapes::string(self.w, node)
    }
}
