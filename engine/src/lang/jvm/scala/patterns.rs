//! Scala's patterns, and the matches and comprehensions that hold them.

use super::types::last_name;
use super::{Statements, Walk, name_of, named, word};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes};
use crate::lang::jvm::operator;

impl<'t> Walk<'_, 't> {
    /// Binds the variables of a pattern that `subject` is matched against.
    pub(super) fn pattern(&mut self, node: Node<'t>, subject: ExprId) {
        match node.kind() {
            "identifier" if !node.text().starts_with(|first: char| first.is_uppercase() || first == '`') => {
                self.w.bind(name_of(node), subject, Space::VALUE, Bind::DECLARED);
            }
            "identifier" | "stable_identifier" => _ = self.qualifier(node),
            "typed_pattern" => {
                let ty = self.optional_type(node.field("type"));
                let value = self.w.instance(ty);
                node.field("pattern").into_iter().for_each(|inner| self.pattern(inner, value));
            }
            "capture_pattern" => {
                let Some(inner) = node.field("pattern") else { return };
                let whole = match inner.kind() {
                    "case_class_pattern" => self.extraction(inner, subject),
                    _ => {
                        self.pattern(inner, subject);
                        subject
                    }
                };
                node.field("name").into_iter().for_each(|name| self.pattern(name, whole));
            }
            "case_class_pattern" => _ = self.extraction(node, subject),
            "tuple_pattern" if node.first() != node.last() => {
                for (index, inner) in (0..).zip(node.children()) {
                    let otherwise = self.nth_parameter(subject, index);
                    let item = self.w.add(Expr::Item { tuple: subject, index, otherwise });
                    self.pattern(inner, item);
                }
            }
            "infix_pattern" => {
                let is_list = node.field("operator").is_some_and(|operator| matches!(operator.text(), "::" | "+:"));
                let parts = if is_list { [self.w.invoke(subject, "head", &[]), subject] } else { [ExprId::UNKNOWN; 2] };
                for (side, part) in ["left", "right"].into_iter().zip(parts) {
                    node.field(side).into_iter().for_each(|inner| self.pattern(inner, part));
                }
            }
            _ => node.children().for_each(|inner| self.pattern(inner, subject)),
        }
    }

    /// In `{ case (a, b) => .. }`, the tuple may be the parameters of a function that takes several.
    fn nth_parameter(&mut self, subject: ExprId, index: u32) -> ExprId {
        match self.w.get(subject) {
            Expr::Parameter { signature, .. } => self.w.add(Expr::Parameter { signature, index }),
            _ => ExprId::UNKNOWN,
        }
    }

    /// `Name(parts)`, as an instance of `Name`. A case class has its parts as `_1`, `_2`; the library's
    /// types say what their own cases hold as `Some_1`, `Right_1`.
    fn extraction(&mut self, node: Node<'t>, subject: ExprId) -> ExprId {
        let Some(written) = node.field("type") else { return subject };
        let (class, extractor) = self.class_and_term(written);
        let unapply = self.w.member(extractor, Name::of("unapply"), Space::FUNCTION);
        let unapply = self.w.operator(operator::UNSPOKEN, &[unapply]);
        let extracted = self.w.call(unapply, &[subject], last_name(written));
        let extracted = self.w.invoke(extracted, "get", &[]);
        let either = self.w.candidates(&[class, extractor], None);
        self.w.reference(either, last_name(written));
        let to = self.w.instance(class);
        let instance = self.w.add(Expr::Narrow { value: subject, to, keep: true });
        for (index, inner) in (0..).zip(named(node, "pattern")) {
            let of_library = Name::of(&format!("{}_{}", word(last_name(written)), index + 1));
            let of_library = self.w.member(subject, of_library, Space::VALUE);
            let of_class = self.w.member(instance, Name::of(&format!("_{}", index + 1)), Space::VALUE);
            let of_extractor = self.w.add(Expr::Item { tuple: extracted, index, otherwise: extracted });
            let part =
                [of_class, of_library].into_iter().fold(of_extractor, |later, first| self.w.fallback(first, later));
            self.pattern(inner, part);
        }
        instance
    }

    fn class_and_term(&mut self, name: Node<'t>) -> (ExprId, ExprId) {
        let simple = name_of(last_name(name));
        match name.first().map(|outer| self.qualifier(outer)) {
            Some(outer) => (self.w.member(outer, simple, Space::TYPE), self.w.member(outer, simple, Space::VALUE)),
            None => (self.w.lookup(simple, Space::TYPE), self.w.lookup(simple, Space::VALUE)),
        }
    }

    /// The value of whichever of the cases runs.
    pub(super) fn cases(&mut self, cases: Node<'t>, subject: ExprId) -> ExprId {
        let values: Vec<ExprId> = cases.children().map(|case| self.case(case, subject)).collect();
        self.w.union(&values)
    }

    pub(super) fn case(&mut self, node: Node<'t>, subject: ExprId) -> ExprId {
        let outer = self.w.enter_block();
        node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, subject));
        let rest = node.children().filter(|part| part.field_name() != "pattern");
        let value = rest.fold(ExprId::EXTERNAL, |_, statement| self.expression(statement));
        self.w.leave(outer);
        value
    }

    /// `{ case .. }` as a function.
    pub(super) fn partial_function(&mut self, node: Node<'t>) -> ExprId {
        self.closure(|walk| {
            let subject = walk.w.parameter(Name::NONE, None, Takes::empty(), "");
            walk.cases(node, subject)
        })
    }

    /// Each generator's variable is the parameter of a function that is passed to its source.
    pub(super) fn comprehension(&mut self, node: Node<'t>) -> ExprId {
        let outer = self.w.enter_block();
        let mut generators = Vec::new();
        for enumerator in named(node, "enumerators").flat_map(Node::children) {
            let mut parts = enumerator.children().filter(|part| !part.is("guard"));
            if let (Some(pattern), Some(source)) = (parts.next(), parts.next()) {
                let mut value = self.expression(source);
                if !enumerator.has("=") {
                    let (signature, around) = self.w.enter_function(None);
                    generators.push((value, signature, around));
                    value = self.w.parameter(Name::NONE, None, Takes::empty(), "");
                }
                self.pattern(pattern, value);
            }
            enumerator.children().filter(|part| part.is("guard")).for_each(|guard| _ = self.expression(guard));
        }
        let (body, mut value) = (self.optional(node.field("body")), ExprId::UNKNOWN);
        for (source, signature, around) in generators.into_iter().rev() {
            self.w.returned(body);
            self.w.leave(around);
            let function = self.w.add(Expr::Function(signature));
            let method = self.select(source, Name::of("map"));
            let each = self.select(source, Name::of("foreach"));
            let method = self.w.candidates(&[method, each], None);
            value = self.w.result_of(method, &[function]);
        }
        self.w.leave(outer);
        value
    }
}
