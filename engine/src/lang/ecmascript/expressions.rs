//! Expressions.

use super::ITERATED;
use super::operators::Operator;
use super::walk::{Exprs, Walk, arguments, callee_text, is_path, last_name, name_of, string_text, unwrapped};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

impl Walk<'_> {
    pub fn optional(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.expression(node))
    }

    /// An expression whose lambdas, and whose callee's type parameters, are typed by what is expected of it.
    pub fn expression_for(&mut self, node: Node, expected: Option<ExprId>) -> ExprId {
        let value = match node.kind() {
            "array" => self.array(node, expected),
            "object" => self.object(node, expected),
            _ => self.expression(node),
        };
        expected.into_iter().for_each(|expected| self.w.expect(value, expected));
        value
    }

    pub fn expression(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" => self.identifier(node),
            "member_expression" => {
                let member = self.place(node);
                self.w.reference(member, last_name(node))
            }
            "call_expression" => self.call(node),
            "new_expression" => self.instantiation(node),
            "this" => self.w.narrowed("this").unwrap_or(self.this.value),
            "super" => self.w.superclass(),
            "string" | "template_string" => self.text(node),
            "null" | "undefined" => ExprId::NOTHING,
            "number" | "true" | "false" | "regex" | "meta_property" | "jsx_text" | "jsx_closing_element" => {
                self.primitive
            }
            "arrow_function" | "function_expression" | "generator_function" | "method_definition" => self.lambda(node),
            "class" => self.class_expression(node),
            "object" => self.object(node, None),
            "array" => self.array(node, None),
            "assignment_expression" => self.assignment(node),
            "augmented_assignment_expression" => self.update(node),
            "binary_expression" => self.binary(node),
            "ternary_expression" => self.ternary(node),
            "subscript_expression" => self.subscript(node),
            "parenthesized_expression" if self.is_untyped => {
                let declared = self.declared_value(node, node);
                self.initialize(node.first(), declared)
            }
            "parenthesized_expression" | "non_null_expression" | "sequence_expression" | "jsx_expression" => {
                node.children().fold(ExprId::UNKNOWN, |_, inner| self.expression(inner))
            }
            "as_expression" | "satisfies_expression" | "type_assertion" => {
                let value = self.optional(if node.is("type_assertion") { node.last() } else { node.first() });
                self.asserted(node, value)
            }
            "instantiation_expression" => {
                let generic = self.optional(node.first());
                self.with_type_arguments(generic, node)
            }
            "await_expression" => {
                let promise = self.optional(node.first());
                self.awaited(promise)
            }
            "yield_expression" => self.yielded(node),
            "spread_element" => {
                let all = self.optional(node.first());
                self.w.add(Expr::Spread(all))
            }
            "jsx_opening_element" | "jsx_self_closing_element" => self.tag(node),
            "unary_expression" | "update_expression" | "jsx_element" => {
                node.children().for_each(|inner| _ = self.expression(inner));
                if node.has("void") { ExprId::NOTHING } else { self.primitive }
            }
            "type_annotation" | "type_arguments" => self.ty(node),
            _ => {
                self.statements(node);
                ExprId::UNKNOWN
            }
        }
    }

    pub fn identifier(&mut self, node: Node) -> ExprId {
        let value = self.w.read(node, Space::VALUE);
        if self.modules.contains(&name_of(node)) {
            self.note_passed(value, node);
        }
        value
    }

    /// A name or a member, with no edge for its last part.
    fn place(&mut self, node: Node) -> ExprId {
        self.place_in(node, Self::expression)
    }

    /// A name or members of one, with no edges at all.
    pub fn path(&mut self, node: Node) -> ExprId {
        self.place_in(node, Self::path)
    }

    fn place_in(&mut self, node: Node, evaluate: fn(&mut Self, Node) -> ExprId) -> ExprId {
        let (object, name) = match (node.kind(), node.first(), node.last()) {
            ("identifier", ..) if self.is_exports(node) => return self.own_exports(),
            ("identifier", ..) => return self.w.name(node, Space::VALUE),
            ("member_expression", Some(object), Some(name)) => (object, name),
            _ => return self.expression(node),
        };
        let owner = match object {
            _ if self.is_exports(node) => return self.own_exports(),
            _ if self.is_exports(object) => self.own_exports(),
            _ if self.is_global_object(object) => self.w.add(Expr::Namespace(Name::NONE)),
            _ => evaluate(self, object),
        };
        match (self.w.narrowed(node.text()), name.text()) {
            (Some(narrowed), _) => narrowed,
            (None, "constructor") => self.w.type_of(owner),
            (None, "prototype") => {
                let ty = self.instance_type(owner);
                self.w.instance(ty)
            }
            (None, _) => self.w.member(owner, name_of(name), Space::VALUE),
        }
    }

    /// The type of the instances of a class, or of any value that can be instantiated.
    pub fn instance_type(&mut self, class: ExprId) -> ExprId {
        let args = self.w.list(&[]);
        let made = self.w.add(Expr::New { class, args });
        self.operate(Operator::AsClass, &[class, made])
    }

    /// What is called, and where its name is written.
    pub fn callee<'t>(&mut self, node: Node<'t>) -> (ExprId, Node<'t>) {
        let inner = unwrapped(node);
        let wrappers = std::iter::successors(Some(inner), |&inner| inner.parent().filter(|_| inner != node));
        wrappers.skip(1).for_each(|wrapper| _ = self.asserted(wrapper, ExprId::UNKNOWN));
        if inner.is("super") {
            let parent = self.w.superclass();
            let constructor = self.w.member(parent, Name::CONSTRUCTOR, Space::VALUE);
            // A class that declares no constructor stands for its own.
            let class = self.w.this_scope().and_then(|body| self.parents.get(&body).copied());
            return (self.w.fallback(constructor, class.unwrap_or(ExprId::UNKNOWN)), inner);
        }
        (self.place(inner), last_name(inner))
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.first() else { return ExprId::UNKNOWN };
        if let Some(module) = self.loaded(node) {
            return module;
        }
        if self.builds_object(node) {
            return ExprId::UNKNOWN;
        }
        let (callee, at) = self.callee(function);
        let args = self.argument_values(node);
        if let (Expr::Member { object, .. }, "call" | "apply" | "bind") = (self.w.get(callee), at.text()) {
            return self.indirect_call(callee, object, &args, at);
        }
        if let ("push" | "add", [_]) | ("set", [_, _]) = (at.text(), &args[..]) {
            function.field("object").into_iter().for_each(|container| self.put(container, &args));
        }
        let callee = self.with_type_arguments(callee, node);
        let at = if matches!(function.kind(), "call_expression") { node.last().unwrap_or(at) } else { at };
        self.w.call(callee, &args, at)
    }

    /// Notes what is put into a container that is a local variable or a field of `this`.
    fn put(&mut self, container: Node, held: &[ExprId]) {
        let name = name_of(last_name(container));
        let scope = match container.field("object") {
            Some(object) => self.this.holder.filter(|_| object.is("this")).map(|holder| holder.scope),
            None => self.w.visible(name).filter(|_| self.w.is_local(name)).map(|known| known.scope),
        };
        scope.into_iter().for_each(|scope| self.w.fill(scope, name, held));
    }

    /// `f.call(...)` and `f.apply(...)` call `f`, and `f.bind(...)` gives it, unless `f` has such a method.
    fn indirect_call(&mut self, member: ExprId, object: ExprId, args: &[ExprId], at: Node) -> ExprId {
        let function = self.operate(Operator::IfCallable, &[object]);
        if at.text() == "bind" {
            let result = self.w.call(member, args, at);
            let bound = self.w.add(Expr::Inferred(function));
            return self.w.fallback(result, bound);
        }
        let callee = self.w.fallback(member, function);
        self.w.call(callee, args, at)
    }

    fn instantiation(&mut self, node: Node) -> ExprId {
        let Some(constructor) = node.field("constructor") else { return ExprId::UNKNOWN };
        if let Some(class) = node.text().strip_prefix("new ").and_then(|rest| rest.strip_suffix("()"))
            && matches!(class, "Map" | "Set")
            && self.w.visible(Name::of(class)).is_none()
        {
            return self.w.literal(class, &[ExprId::UNKNOWN; 2][..1 + usize::from(class == "Map")]);
        }
        let (class, at) = self.callee(constructor);
        let class = self.with_type_arguments(class, node);
        let args = self.argument_values(node);
        self.w.construct(class, &args, at)
    }

    fn argument_values(&mut self, call: Node) -> Exprs {
        match call.field("arguments") {
            Some(template) if template.is("template_string") => {
                self.text(template);
                [ExprId::UNKNOWN, self.w.add(Expr::Spread(ExprId::UNKNOWN))][..].into()
            }
            _ => arguments(call).map(|argument| self.argument(argument, call)).collect(),
        }
    }

    fn argument(&mut self, node: Node, call: Node) -> ExprId {
        let value = self.expression(node);
        if matches!(callee_text(call), "Object.values" | "Object.entries") {
            let item = self.operate(Operator::Index, &[value]);
            return self.w.literal("Record", &[self.string, item]);
        }
        // The text of a string may choose the overload.
        string_text(node)
            .filter(|text| !self.is_untyped && !text.contains(' '))
            .map_or(value, |text| self.literal_value(text))
    }

    /// The value of `node`, which may assert a type of the `value` inside it.
    pub fn asserted(&mut self, node: Node, value: ExprId) -> ExprId {
        let written = match node.kind() {
            "as_expression" | "satisfies_expression" => node.children().nth(1),
            "type_assertion" => node.first(),
            _ => None,
        };
        let Some(written) = written.filter(|written| written.text().trim_matches(['<', '>']) != "const") else {
            return value;
        };
        let ty = self.ty(written);
        let asserted = self.w.instance(ty);
        self.w.expect(value, asserted);
        if node.is("satisfies_expression") { value } else { asserted }
    }

    fn text(&mut self, node: Node) -> ExprId {
        match string_text(node) {
            Some(text) => self.w.mention(text),
            None => node.children().for_each(|part| self.statements(part)),
        }
        self.string
    }

    fn subscript(&mut self, node: Node) -> ExprId {
        let object = self.optional(node.field("object"));
        let Some(index) = node.field("index") else { return ExprId::UNKNOWN };
        self.expression(index);
        if let Some(name) = string_text(index) {
            let member = self.w.member(object, Name::of(name), Space::VALUE);
            return self.w.reference(member, index);
        }
        let any = self.indexed(object, index);
        if !is_path(index) || self.is_variable(index) {
            return any;
        }
        // A constant key names the member that was declared with it.
        let member = self.w.member(object, Name::of(&format!("[{}]", index.text())), Space::VALUE);
        self.operate(Operator::IfKnown, &[member, member, any])
    }

    /// What a number or an unknown key takes out of an object.
    pub fn indexed(&mut self, object: ExprId, index: Node) -> ExprId {
        let otherwise = self.operate(Operator::Index, &[object]);
        match index.text().parse() {
            Ok(index) => self.w.add(Expr::Item { tuple: object, index, otherwise }),
            Err(_) => otherwise,
        }
    }

    /// What iterating over a value gives.
    pub fn element(&mut self, iterable: ExprId) -> ExprId {
        self.w.member(iterable, ITERATED, Space::VALUE)
    }

    pub fn awaited(&mut self, value: ExprId) -> ExprId {
        self.operate(Operator::Await, &[value])
    }

    pub fn promise(&mut self, value: ExprId) -> ExprId {
        let settled = self.awaited(value);
        self.w.literal("Promise", &[settled])
    }

    fn update(&mut self, node: Node) -> ExprId {
        let value = self.optional(node.field("right"));
        let Some(target) = node.field("left") else { return value };
        let old = self.expression(target);
        if !(node.has("??=") || node.has("||=") || node.has("&&=")) {
            return old;
        }
        let outer = self.w.enter_branch();
        if target.is("identifier") || target.first().is_some_and(|object| object.is("this")) {
            self.store(target, value, Bind::empty());
        }
        self.w.leave(outer);
        self.either(&[old, value])
    }

    fn either(&mut self, values: &[ExprId]) -> ExprId {
        let union = self.w.union(values);
        self.w.add(Expr::Inferred(union))
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let operator = node.field("operator").map_or("", Node::kind);
        let (left, right) = (node.field("left"), node.field("right"));
        let first = self.optional(left);
        if !matches!(operator, "&&" | "||" | "??") {
            self.optional(right);
            return if operator == "+" { self.string } else { self.primitive };
        }
        let outer = self.w.enter_branch();
        left.filter(|_| operator != "??").into_iter().for_each(|left| self.assume(left, operator == "&&"));
        let second = self.optional(right);
        self.w.leave(outer);
        if operator == "&&" { self.either(&[second]) } else { self.either(&[first, second]) }
    }

    fn ternary(&mut self, node: Node) -> ExprId {
        let condition = node.field("condition");
        self.optional(condition);
        let choice = self.w.choice();
        let values = [("consequence", true), ("alternative", false)].map(|(field, holds)| {
            let outer = self.w.enter_arm(choice);
            condition.into_iter().for_each(|condition| self.assume(condition, holds));
            let value = self.optional(node.field(field));
            self.w.leave(outer);
            value
        });
        self.either(&values)
    }

    fn yielded(&mut self, node: Node) -> ExprId {
        let value = node.first().map_or(ExprId::NOTHING, |value| self.expression(value));
        let item = if node.has("*") { self.element(value) } else { value };
        let generator = self.w.literal("Generator", &[item]);
        self.w.returned(generator);
        ExprId::UNKNOWN
    }
}
