//! Swift's statements, conditions and patterns.

use super::expressions::{expression, expression_as, optional};
use super::types::{is_type, ty, value_in};
use super::{PAYLOAD, declarations, functions, item_name, name_of, operands};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, Name, Space};
use crate::lang::records::item;

pub fn within(w: &mut Walker, node: Node) {
    node.children().for_each(|child| statement(w, child));
}

pub fn statement(w: &mut Walker, node: Node) {
    expression(w, node);
}

/// Reads whatever is no expression. Declarations come this way too, so that those in an `ERROR` are read.
pub fn construct(w: &mut Walker, node: Node) {
    match node.kind() {
        "property_declaration" | "protocol_property_declaration" => declarations::variables(w, node),
        "function_declaration"
        | "protocol_function_declaration"
        | "init_declaration"
        | "deinit_declaration"
        | "subscript_declaration" => {
            functions::function(w, node);
        }
        "class_declaration" if node.has("extension") => declarations::extension(w, node),
        "class_declaration" | "protocol_declaration" => declarations::type_declaration(w, node),
        "typealias_declaration" => declarations::type_alias(w, node),
        "enum_entry" => declarations::enum_cases(w, node),
        "import_declaration" => declarations::import(w, node),
        "control_transfer_statement" if node.has("return") => functions::returned(w, node.field("result")),
        "control_transfer_statement" if node.has("break") || node.has("continue") => {}
        "statements" => scoped(w, |w| within(w, node)),
        "guard_statement" | "if_statement" | "while_statement" | "repeat_while_statement" => conditional(w, node),
        "for_statement" => scoped(w, |w| for_in(w, node)),
        "switch_statement" => {
            let subject = optional(w, node.field("expr"));
            node.children()
                .filter(|child| child.is("switch_entry"))
                .for_each(|entry| scoped(w, |w| matching(w, entry, subject)));
        }
        "catch_block" => scoped(w, |w| {
            w.bind(Name::of("error"), ExprId::EXTERNAL, Space::VALUE, Bind::DECLARED);
            matching(w, node, ExprId::UNKNOWN);
        }),
        "directive"
        | "associatedtype_declaration"
        | "availability_condition"
        | "operator_declaration"
        | "precedence_group_declaration"
        | "macro_declaration"
        | "modifiers"
        | "attribute" => {}
        _ if is_type(node) => _ = ty(w, node),
        _ => within(w, node),
    }
}

fn scoped(w: &mut Walker, read: impl FnOnce(&mut Walker)) {
    let outer = w.enter_block();
    read(w);
    w.leave(outer);
}

/// What a `guard` binds lasts to the end of its block; what an `if` binds, to its `else`.
fn conditional(w: &mut Walker, node: Node) {
    let mut inside = (!node.is("guard_statement")).then(|| w.enter_block());
    let mut clause = Vec::new();
    let mut depth = 0_usize;
    for part in node.parts().skip(1).filter(|part| !part.is_comment()) {
        depth = (depth + usize::from(part.is("("))).saturating_sub(usize::from(part.is(")")));
        match part.kind() {
            "," if depth > 0 => clause.push(part),
            "," | "{" | "else" => condition(w, &std::mem::take(&mut clause)),
            "}" => inside.take().into_iter().for_each(|outer| w.leave(outer)),
            "statements" | "if_statement" => statement(w, part),
            "while" => {}
            _ => clause.push(part),
        }
    }
    condition(w, &clause);
    inside.into_iter().for_each(|outer| w.leave(outer));
}

/// One clause of a condition, which the grammar leaves as a run of the statement's own children.
fn condition(w: &mut Walker, clause: &[Node]) {
    if !clause.first().is_some_and(|first| first.is("case") || first.is("value_binding_pattern")) {
        return clause.iter().for_each(|&part| statement(w, part));
    }
    let (pattern, value) = clause.split_at(clause.iter().position(|part| part.is("=")).unwrap_or(clause.len()));
    // `if let name` unwraps the variable of that name.
    let written = value.iter().chain(pattern).find(|part| part.is_named() && !part.is("value_binding_pattern"));
    let subject = optional(w, written.copied());
    if written.is_none_or(|written| written.text() != "self")
        || pattern.last().is_some_and(|name| name.text() != "self")
    {
        Pattern { parts: pattern.to_vec(), binds: false }.read(w, subject);
    }
}

fn for_in(w: &mut Walker, node: Node) {
    let sequence = optional(w, node.field("collection"));
    let iterator = w.invoke(sequence, "makeIterator", &[]);
    let element = w.invoke(iterator, "next", &[]);
    let element = node.child("type_annotation").map_or(element, |annotation| value_in(w, annotation));
    if let Some(written) = node.field("item") {
        Pattern { binds: !written.text().starts_with("case"), ..Pattern::binding(written) }.read(w, element);
    }
    node.children().filter(|part| part.is("where_clause") || part.is("statements")).for_each(|part| statement(w, part));
}

/// A `case` or a `catch`.
fn matching(w: &mut Walker, node: Node, subject: ExprId) {
    for part in operands(node) {
        match part.kind() {
            "switch_pattern" | "pattern" => Pattern { binds: false, ..Pattern::binding(part) }.read(w, subject),
            _ => statement(w, part),
        }
    }
}

pub struct Pattern<'t> {
    parts: Vec<Node<'t>>,
    /// It is under a `let`, so its names are new variables.
    binds: bool,
}

impl<'t> Pattern<'t> {
    pub fn binding(node: Node<'t>) -> Self {
        Self { parts: node.parts().collect(), binds: true }
    }

    pub fn read(self, w: &mut Walker, mut subject: ExprId) {
        let Self { parts, mut binds } = self;
        binds |= parts.iter().any(|part| part.is("value_binding_pattern"));
        let (head, inner) = parts.split_at(parts.iter().position(|part| part.is("(")).unwrap_or(parts.len()));
        let mut flags = Bind::empty();
        for &written in parts.iter().filter(|&&part| is_type(part) || part.is("type_annotation")) {
            let ty = if is_type(written) { ty(w, written) } else { super::types::first_type(w, written) };
            (subject, flags) = (w.instance(ty), Bind::DECLARED);
        }
        let case = head.iter().rposition(|part| part.is(".")).and_then(|dot| head.get(dot + 1));
        match case {
            Some(case) if case.text() == "some" => subject = w.tuple(&[subject]),
            Some(&case) if inner.is_empty() => {
                let class = w.type_of(subject);
                w.read_member(class, case, Space::VALUE);
            }
            Some(&case) => subject = w.member(subject, PAYLOAD.join(name_of(case)), Space::VALUE),
            None => {
                for &part in
                    head.iter().filter(|&&part| part.is_named() && !is_type(part) && !part.is("type_annotation"))
                {
                    match part.kind() {
                        "pattern" => Self { binds, ..Self::binding(part) }.read(w, subject),
                        "simple_identifier" if binds => w.bind(name_of(part), subject, Space::VALUE, flags),
                        _ => _ = expression_as(w, part, subject),
                    }
                }
            }
        }
        for (index, &part) in inner.iter().filter(|part| part.is("pattern")).enumerate() {
            let value = item(w, subject, index, item_name);
            Self { binds, ..Self::binding(part) }.read(w, value);
        }
    }
}
