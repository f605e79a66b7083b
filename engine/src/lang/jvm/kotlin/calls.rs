//! What a Kotlin name may mean where it is read or called, nearest meaning first.

use super::{PROPERTY, Statements, Walk, name_of, word};
use crate::extract::Node;
use crate::facts::{Expr, ExprId, Name, Space, Takes};
use crate::lang::jvm::{operator, shapes};

/// A bare name is sought in this many receivers, from the innermost.
const MAX_RECEIVERS: usize = 8;

/// Java binds a getter under its property's name as an extension.
const PROPERTY_SPACE: Space = Space::VALUE.union(Space::EXTENSION);

const INVOKE: Name = Name::fixed("invoke");

fn is_capitalized(name: Node) -> bool {
    word(name).starts_with(char::is_uppercase)
}

/// The grammar binds `!` and `-` to the start of a chain, where they mean nothing.
fn without_prefix(node: Node<'_>) -> Node<'_> {
    let is_prefixed = node.is("unary_expression") && node.parts().next().is_some_and(|first| !first.is_named());
    node.field("argument").filter(|_| is_prefixed).map_or(node, without_prefix)
}

/// The parts of a call, however the grammar has arranged them.
pub struct Call<'t> {
    callee: Node<'t>,
    type_arguments: Vec<Node<'t>>,
    arguments: Option<Node<'t>>,
    lambda: Option<Node<'t>>,
}

impl<'t> Call<'t> {
    pub fn of(node: Node<'t>) -> Option<Self> {
        match node.kind() {
            "call_expression" => Self::plain(node),
            "binary_expression" => Self::misread(node),
            _ => None,
        }
    }

    /// `f(x) { .. }` parses as a call of `f(x)`.
    fn plain(node: Node<'t>) -> Option<Self> {
        let is_split = |inner: &Node| inner.is("call_expression") && !inner.has("annotated_lambda");
        let call = node.first().filter(|inner| !node.has("value_arguments") && is_split(inner)).unwrap_or(node);
        Some(Self {
            callee: call.first()?,
            type_arguments: call.child("type_arguments").into_iter().flat_map(Node::children).collect(),
            arguments: call.child("value_arguments"),
            lambda: node.child("annotated_lambda").and_then(|lambda| lambda.child("lambda_literal")),
        })
    }

    /// `f<T>(x)` and `f<T> { .. }` parse as two comparisons.
    fn misread(node: Node<'t>) -> Option<Self> {
        let left = node.field("left").filter(|left| node.has(">") && left.is("binary_expression") && left.has("<"))?;
        let right = node.field("right")?;
        let (arguments, lambda) = match right.kind() {
            "parenthesized_expression" => (Some(right), None),
            "lambda_literal" => (None, Some(right)),
            "call_expression" => {
                let inner = Self::plain(right).filter(|inner| inner.callee.is("parenthesized_expression"))?;
                (Some(inner.callee), inner.lambda)
            }
            _ => return None,
        };
        Some(Self { callee: left.field("left")?, type_arguments: vec![left.field("right")?], arguments, lambda })
    }
}

impl<'t> Walk<'_, 't> {
    fn implicit_receivers(&self) -> Vec<ExprId> {
        let mut receivers: Vec<ExprId> = self.w.narrowed("this").into_iter().collect();
        receivers.extend(self.receivers.iter().rev().take(MAX_RECEIVERS).map(|receiver| receiver.value));
        receivers
    }

    fn property_of(&mut self, object: ExprId, name: Name) -> ExprId {
        let member = self.w.member(object, name, PROPERTY_SPACE);
        self.w.extended(member, PROPERTY.join(name))
    }

    fn methods_of(&mut self, object: ExprId, name: Name) -> [ExprId; 2] {
        let member = self.w.member(object, name, Space::FUNCTION);
        [member, self.w.extended(member, name)]
    }

    /// Notes the read, and gives the value: an extension property is a function until then.
    fn read(&mut self, property: ExprId, at: Node) -> ExprId {
        self.w.reference(property, at);
        self.w.add(Expr::Force(property))
    }

    pub(super) fn read_name(&mut self, name: Name, at: Node<'t>) -> ExprId {
        let in_scope = self.w.lookup(name, Space::VALUE);
        if self.w.is_local(name) {
            return self.w.reference(in_scope, at);
        }
        let mut options: Vec<ExprId> =
            self.implicit_receivers().into_iter().map(|one| self.property_of(one, name)).collect();
        options.insert(if is_capitalized(at) { 0 } else { options.len() }, in_scope);
        let property = self.w.candidates(&options, None);
        self.read(property, at)
    }

    pub(super) fn navigation(&mut self, node: Node<'t>) -> ExprId {
        let (object, Some(name)) = (self.optional(node.first()), node.parts().last()) else { return ExprId::UNKNOWN };
        if node.has("::") {
            return self.callable_reference(Some(object), name);
        }
        let property = self.property_of(object, name_of(name));
        let value = self.read(property, name);
        self.w.narrowed(node.text()).unwrap_or(value)
    }

    /// `object.name` before a `=`, which runs the setter of a Java class.
    pub(super) fn assigned_property(&mut self, node: Node<'t>) -> ExprId {
        let (object, Some(name)) = (self.optional(node.first()), node.last()) else { return ExprId::UNKNOWN };
        let property = self.property_of(object, name_of(name));
        let setter = self.w.member(object, Name::of(&shapes::setter_name(word(name))), Space::FUNCTION);
        let options = [self.w.member(object, name_of(name), Space::VALUE), setter, property];
        let target = self.w.candidates(&options, None);
        self.w.reference(target, name);
        self.w.add(Expr::Force(property))
    }

    /// `object::name`, `::name` or `Type::class`.
    pub(super) fn callable_reference(&mut self, object: Option<ExprId>, name: Node<'t>) -> ExprId {
        let Some(object) = object else {
            let options = self.meanings(name);
            let function = self.w.candidates(&options, None);
            return self.w.reference(function, name);
        };
        let instance = self.w.instance(object);
        let object = self.w.fallback(instance, object);
        if name.text() == "class" {
            return self.w.literal("KClass", &[object]);
        }
        let ([_, method], property) = (self.methods_of(object, name_of(name)), self.property_of(object, name_of(name)));
        let member = self.w.candidates(&[method, property], None);
        self.w.reference(member, name);
        let value = self.w.add(Expr::Force(property));
        let getter = shapes::synthetic_function(self.w, &[ExprId::UNKNOWN], Takes::OPTIONAL, value);
        self.w.fallback(method, getter)
    }

    /// What calling a bare name may run.
    fn meanings(&mut self, at: Node<'t>) -> Vec<ExprId> {
        let (name, receivers) = (name_of(at), self.implicit_receivers());
        let mut options = Vec::new();
        if self.w.is_local(name) {
            options.push(self.w.lookup(name, Space::VALUE | Space::FUNCTION));
        }
        if !is_capitalized(at) {
            options.extend(receivers.iter().flat_map(|&receiver| self.methods_of(receiver, name)));
        }
        options.push(self.w.lookup(name, Space::FUNCTION));
        let outer = self.w.reenter(self.package);
        options.push(self.w.lookup(name, Space::FUNCTION));
        self.w.leave(outer);
        options.extend(receivers.iter().map(|&receiver| self.w.member(receiver, name, Space::VALUE)));
        let value = self.w.lookup(name, Space::VALUE);
        options.extend([value, self.w.member(value, INVOKE, Space::FUNCTION), value]);
        options
    }

    /// What calling `object.name` may run.
    fn member_meanings(&mut self, object: ExprId, name: Name) -> Vec<ExprId> {
        let mut options = self.methods_of(object, name).to_vec();
        // The receiver of a lambda or of an extension brings its class's own extensions into scope.
        for receiver in self.implicit_receivers() {
            if !matches!(self.w.get(receiver), Expr::This(_)) {
                let candidates = self.w.member(receiver, name, Space::EXTENSION);
                options.push(self.w.add(Expr::Extended { member: options[0], candidates }));
            }
        }
        let value = self.w.member(object, name, Space::VALUE);
        options.extend([value, self.w.member(value, INVOKE, Space::FUNCTION)]);
        // A parameter may be a function with a receiver.
        options.extend(self.w.is_local(name).then(|| self.w.lookup(name, Space::VALUE)));
        options.push(options[1]);
        options
    }

    pub(super) fn call(&mut self, mut call: Call<'t>) -> ExprId {
        // The grammar reads `a + f<T>()` as a call of `a + f`.
        while let (true, Some(operand)) = (call.callee.is("binary_expression"), call.callee.field("right")) {
            self.optional(call.callee.field("left"));
            call.callee = operand;
        }
        let callee = without_prefix(call.callee);
        let (options, at) = match (callee.kind(), callee.last()) {
            ("identifier", _) => (self.meanings(callee), callee),
            ("navigation_expression", Some(name)) if !callee.has("::") => {
                let object = self.optional(callee.first());
                (self.member_meanings(object, name_of(name)), name)
            }
            _ => {
                let function = self.expression(callee);
                (
                    vec![function, self.w.member(function, INVOKE, Space::FUNCTION)],
                    call.arguments.or(call.lambda).unwrap_or(callee),
                )
            }
        };
        let mut args = self.arguments(call.arguments);
        if matches!(callee.text(), "require" | "check" | "assertTrue") {
            self.assume(call.arguments.and_then(|list| list.first()?.last()), true, 0);
        }
        let lambda = call.lambda.map(|lambda| self.lambda(lambda, word(at)));
        args.extend(lambda.map(|value| self.w.add(Expr::Named { name: Name::TRAILING, value })));
        let callee = self.w.candidates(&options, Some(&args));
        let types: Vec<ExprId> = call.type_arguments.iter().map(|&written| self.ty(written)).collect();
        let callee = self.w.apply(callee, &types);
        if at.is("identifier") && is_capitalized(at) {
            self.instantiate(callee, &args, lambda, at)
        } else {
            self.w.call(callee, &args, at)
        }
    }

    /// `Listener { .. }` makes an instance of a functional interface out of the lambda.
    fn instantiate(&mut self, class: ExprId, args: &[ExprId], lambda: Option<ExprId>, at: Node) -> ExprId {
        let made = self.w.construct(class, args, at);
        if let ([_], Some(lambda)) = (args, lambda)
            && let Expr::Function(signature) = self.w.get(lambda)
        {
            let (argument, interface) = (self.w.signature(signature).context, self.w.instance(class));
            let expected = self.w.fallback(argument, interface);
            self.w.expect(lambda, expected);
        }
        made
    }

    pub(super) fn arguments(&mut self, list: Option<Node<'t>>) -> Vec<ExprId> {
        let mut args = Vec::new();
        for argument in list.into_iter().flat_map(Node::children) {
            let value = self.optional(if argument.is("value_argument") { argument.last() } else { Some(argument) });
            args.push(match argument.first() {
                _ if argument.text().starts_with('*') => self.w.add(Expr::Spread(value)),
                Some(label) if argument.is("value_argument") && argument.has("=") => {
                    self.w.add(Expr::Named { name: name_of(label), value })
                }
                _ => value,
            });
        }
        args
    }

    /// `left name right`.
    pub(super) fn infix_call(&mut self, node: Node<'t>) -> ExprId {
        let mut parts = node.children();
        let (left, Some(name)) = (self.optional(parts.next()), parts.next()) else { return ExprId::UNKNOWN };
        let args = [self.optional(parts.next())];
        let callee = self.method(left, name_of(name), &args);
        self.w.call(callee, &args, name)
    }

    fn method(&mut self, object: ExprId, name: Name, args: &[ExprId]) -> ExprId {
        let options = self.methods_of(object, name);
        self.w.candidates(&options, Some(args))
    }

    /// The call that an operator or a piece of syntax stands for.
    pub(super) fn operator_call(&mut self, object: ExprId, name: &str, args: &[ExprId], at: Node) -> ExprId {
        let method = self.method(object, Name::of(name), args);
        let callee = self.w.operator(operator::UNSPOKEN, &[method]);
        self.w.call(callee, args, at)
    }
}
