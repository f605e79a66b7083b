//! Scala's terms, selections and applications. Any of them may be a call.

use super::{Statements, TERM, Walk, name_of, word};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::jvm::operator;

const APPLY: Name = Name::fixed("apply");

/// A name or a selection, before it is known whether it is applied.
struct Term<'t> {
    /// What it may mean, nearest first.
    options: Vec<ExprId>,
    at: Node<'t>,
}

impl<'t> Walk<'_, 't> {
    /// `object.name`, or else an extension.
    pub(super) fn select(&mut self, object: ExprId, name: Name) -> ExprId {
        let options = self.selections(object, name);
        self.w.candidates(&options, None)
    }

    fn selections(&mut self, object: ExprId, name: Name) -> [ExprId; 2] {
        let member = self.w.member(object, name, TERM);
        [member, self.w.extended(member, name)]
    }

    /// A bare name as a method of the same `extension`, if it is one.
    fn sibling(&mut self, name: Node) -> Option<ExprId> {
        let (subject, _) = self.siblings.as_ref().filter(|(_, names)| names.contains(&name_of(name)))?;
        (!self.is_variable(name)).then_some(*subject).map(|subject| self.select(subject, name_of(name)))
    }

    /// Reads a term: a method with no arguments to wait for runs.
    fn force(&mut self, term: ExprId, at: Node) -> ExprId {
        let value = self.w.add(Expr::Force(term));
        self.w.called(value, at)
    }

    fn is_variable(&self, name: Node) -> bool {
        self.w.visible(name_of(name)).is_some_and(|known| !known.flags.contains(Bind::DEFINITION))
            && self.w.is_local(name_of(name))
    }

    pub(super) fn identifier(&mut self, node: Node<'t>) -> ExprId {
        match node.text() {
            "this" => self.this,
            "super" => self.w.superclass(),
            _ => {
                let term = self.sibling(node).unwrap_or_else(|| self.w.lookup(name_of(node), TERM));
                if self.is_variable(node) { term } else { self.force(term, node) }
            }
        }
    }

    /// What stands before a dot, which may be a package.
    pub(super) fn qualifier(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "identifier" if !matches!(node.text(), "this" | "super") && !self.is_variable(node) => {
                let head = self.sibling(node).unwrap_or_else(|| self.path_head(node, TERM));
                self.force(head, node)
            }
            // `super[Trait]`
            "generic_function" if node.first().is_some_and(|first| first.text() == "super") => {
                let ty = self.optional_type(node.last().and_then(Node::first));
                self.w.instance(ty)
            }
            _ => self.operand(node),
        }
    }

    pub(super) fn selection(&mut self, node: Node<'t>) -> ExprId {
        let (Some(first), Some(name)) = (node.first(), node.last()) else { return ExprId::UNKNOWN };
        if name.text() == "this" {
            let class = self.w.lookup(name_of(first), Space::TYPE);
            return self.w.instance(class);
        }
        let object = self.qualifier(first);
        if name.text() == "_" {
            return object;
        }
        let term = self.select(object, name_of(name));
        match name.text().strip_prefix('_').and_then(|digits| digits.parse::<u32>().ok()?.checked_sub(1)) {
            Some(index) => self.w.add(Expr::Item { tuple: object, index, otherwise: term }),
            None => self.force(term, name),
        }
    }

    /// A name or a selection, with the class of that name, which a call may mean too.
    fn term(&mut self, node: Node<'t>) -> Option<(Term<'t>, Option<ExprId>)> {
        let (options, at, object) = match (node.kind(), node.first(), node.last()) {
            ("identifier", ..) if node.text() == "this" => {
                (vec![self.w.member(self.this, Name::CONSTRUCTOR, Space::FUNCTION)], node, None)
            }
            ("identifier" | "operator_identifier", ..) => {
                (self.sibling(node).into_iter().chain([self.w.lookup(name_of(node), TERM)]).collect(), node, None)
            }
            ("field_expression", Some(object), Some(name)) => {
                let object = self.qualifier(object);
                (self.selections(object, name_of(name)).to_vec(), name, Some(object))
            }
            _ => return None,
        };
        let class = word(at).starts_with(char::is_uppercase).then(|| match object {
            Some(object) => self.w.member(object, name_of(at), Space::TYPE),
            None => self.w.lookup(name_of(at), Space::TYPE),
        });
        Some((Term { options, at }, class))
    }

    /// `term[Types]`, with no arguments after it.
    pub(super) fn type_application(&mut self, node: Node<'t>) -> ExprId {
        let Some(function) = node.first() else { return ExprId::UNKNOWN };
        let Some((Term { options, at }, _)) = self.term(function) else { return self.operand(function) };
        if at.text() == "asInstanceOf" {
            let ty = self.optional_type(node.last().and_then(Node::first));
            return self.w.instance(ty);
        }
        let mut term = self.w.candidates(&options, None);
        // `Show[Cart]` applies the object, to implicit arguments alone.
        if word(at).starts_with(char::is_uppercase) {
            let object = self.force(term, at);
            let apply = self.w.member(object, APPLY, Space::FUNCTION);
            term = self.w.fallback(apply, object);
        }
        let term = self.with_arguments(term, node.field("type_arguments"));
        self.force(term, at)
    }

    pub(super) fn application(&mut self, node: Node<'t>) -> ExprId {
        let (Some(written), Some(list)) = (node.field("function"), node.field("arguments")) else {
            return self.statements(node);
        };
        // Givens and the further lists of a constructor change nothing that is known here.
        if list.has("using") || written.is("instance_expression") {
            let value = self.operand(written);
            self.arguments(list);
            return value;
        }
        let function = if written.is("generic_function") { written.first().unwrap_or(written) } else { written };
        let (Term { mut options, at }, class) =
            self.term(function).unwrap_or_else(|| (Term { options: vec![self.operand(function)], at: list }, None));
        let args = self.arguments(list);
        let term = self.w.candidates(&options, None);
        let value = self.w.add(Expr::Force(term));
        options.extend([self.w.member(value, APPLY, Space::FUNCTION)].into_iter().chain(class).chain([term]));
        let callee = self.w.candidates(&options, Some(&args));
        if at != list && !(function == at && self.is_variable(at)) {
            let applied = self.w.operator(operator::APPLIED, &[term, callee]);
            self.force(applied, at);
        }
        let callee = self.with_arguments(callee, written.field("type_arguments"));
        let result = if class.is_some() { self.w.construct(callee, &args, at) } else { self.w.call(callee, &args, at) };
        // A further list that the result does not take is that of the implicit parameters.
        if function.is("call_expression") && list.is("arguments") { self.w.fallback(result, term) } else { result }
    }

    /// Parentheses, a block, or what follows a colon.
    pub(super) fn arguments(&mut self, list: Node<'t>) -> Vec<ExprId> {
        match list.kind() {
            "arguments" | "tuple_expression" | "unit" => list.children().map(|one| self.argument(one)).collect(),
            "colon_argument" if list.field("lambda_start").is_some() => vec![self.lambda(list, "lambda_start")],
            _ => vec![self.operand(list)],
        }
    }

    fn argument(&mut self, node: Node<'t>) -> ExprId {
        match (node.kind(), node.field("left")) {
            ("assignment_expression", Some(label)) if label.is("identifier") => {
                let value = self.optional(node.field("right"));
                self.w.add(Expr::Named { name: name_of(label), value })
            }
            ("vararg", _) => {
                let items = self.optional(node.first());
                self.w.add(Expr::Spread(items))
            }
            _ => self.expression(node),
        }
    }

    /// `!operand` and its kin.
    pub(super) fn prefixed(&mut self, node: Node<'t>) -> ExprId {
        let operand = node.first().map_or(ExprId::UNKNOWN, |inner| self.operand(inner));
        let name = format!("unary_{}", node.parts().next().map_or("", Node::text));
        let method = self.w.member(operand, Name::of(&name), Space::FUNCTION);
        let result = self.w.call_operator(method, &[], node);
        self.w.fallback(result, operand)
    }

    /// `object(key) = value` calls `update`, and `object.name = value` calls `name_=` where that is a method.
    pub(super) fn assignment(&mut self, node: Node<'t>) {
        let (Some(left), right) = (node.field("left"), node.field("right")) else { return };
        match (left.kind(), left.first(), left.last()) {
            ("call_expression", Some(object), Some(keys)) => {
                let (object, mut args) = (self.operand(object), self.arguments(keys));
                args.push(self.optional(right));
                let update = self.w.member(object, Name::of("update"), Space::FUNCTION);
                self.w.call_operator(update, &args, keys);
            }
            ("field_expression", Some(object), Some(name)) => {
                let object = self.qualifier(object);
                let variable = self.w.member(object, name_of(name), Space::VALUE);
                self.w.reference(variable, name);
                let value = self.optional_of_type(right, variable);
                let setter = self.w.member(object, Name::of(&format!("{}_=", word(name))), Space::FUNCTION);
                self.w.call_operator(setter, &[value], name);
            }
            _ => {
                let target = self.expression(left);
                self.optional_of_type(right, target);
            }
        }
    }

    pub(super) fn infix(&mut self, node: Node<'t>) -> ExprId {
        let (Some(left), Some(name), Some(right)) = (node.field("left"), node.field("operator"), node.field("right"))
        else {
            return self.statements(node);
        };
        let (object, args) = match name.text() {
            "->" => {
                let pair = [self.operand(left), self.operand(right)];
                return self.w.tuple(&pair);
            }
            operator if operator.ends_with(':') => {
                let args = vec![self.operand(left)];
                (self.operand(right), args)
            }
            _ => (self.operand(left), self.arguments(right)),
        };
        let options = self.selections(object, name_of(name));
        let mut callee = self.w.candidates(&options, Some(&args));
        if !name.is("identifier") {
            callee = self.w.operator(operator::UNSPOKEN, &[callee]);
        }
        let result = self.w.call(callee, &args, name);
        let built_in = match name.text() {
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" => {
                self.w.operator(operator::ARITHMETIC, &[&[object], &args[..]].concat())
            }
            "<<" | ">>" | ">>>" => self.w.operator(operator::ARITHMETIC, &[object]),
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => self.w.literal("boolean", &[]),
            _ => return result,
        };
        self.w.fallback(result, built_in)
    }
}
