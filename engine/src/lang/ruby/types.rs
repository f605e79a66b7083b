//! The types that Sorbet's signatures and YARD's tags give to Ruby's parameters and results.

use super::{arguments, constants, is_constant, method_name, operator};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

/// An array in a tag that is nested deeper than this holds anything.
const MAX_DEPTH: u32 = 4;

/// Values of the types that are written above a method.
#[derive(Default)]
pub struct Declared<'t> {
    parameters: Vec<(&'t str, ExprId)>,
    result: Option<ExprId>,
}

/// A definition, or the `private` that it is passed to.
pub fn statement_of(node: Node<'_>) -> Node<'_> {
    node.parent().filter(|list| list.is("argument_list")).and_then(Node::parent).unwrap_or(node)
}

/// The `sig { ... }` before a definition.
pub fn signature_above(node: Node<'_>) -> Option<Node<'_>> {
    statement_of(node).previous().filter(|&call| call.is("call") && method_name(call) == "sig")
}

impl<'t> Declared<'t> {
    pub fn above(w: &mut Walker, node: Node<'t>) -> Self {
        let mut declared = Self::default();
        match signature_above(node) {
            Some(signature) => declared.read_signature(w, signature),
            None => statement_of(node)
                .comments_above()
                .into_iter()
                .for_each(|comment| _ = declared.read_tag(w, comment.text())),
        }
        declared
    }

    fn read_signature(&mut self, w: &mut Walker, signature: Node<'t>) {
        let last = signature.field("block").and_then(|block| block.field("body")?.first());
        for call in std::iter::successors(last, |call| call.field("receiver")) {
            match method_name(call) {
                "returns" => self.result = arguments(call).next().map(|ty| value_of(w, ty)),
                "params" => {
                    let pairs = arguments(call).filter_map(|pair| pair.field("key").zip(pair.field("value")));
                    self.parameters.extend(pairs.map(|(name, ty)| (name.text(), value_of(w, ty))));
                }
                _ => {}
            }
        }
    }

    /// `@param name [Type]`, `@param [Type] name` or `@return [Type]`.
    fn read_tag(&mut self, w: &mut Walker, comment: &'t str) -> Option<()> {
        let (head, rest) = comment.trim_start_matches(['#', ' ']).strip_prefix('@')?.split_once('[')?;
        let (types, tail) = rest.split_once(']')?;
        let mut words = head.split_whitespace().chain(tail.split_whitespace());
        match words.next()? {
            "param" => self.parameters.push((words.next()?.trim_matches(['*', ':']), tagged(w, types, MAX_DEPTH))),
            "return" => self.result = Some(tagged(w, types, MAX_DEPTH)),
            _ => {}
        }
        Some(())
    }

    pub fn parameter(&self, name: &str) -> Option<ExprId> {
        self.parameters.iter().find(|(other, _)| *other == name).map(|&(_, value)| value)
    }

    /// What the method gives, if its body gives `inferred`.
    pub fn result(&self, w: &mut Walker, inferred: ExprId) -> ExprId {
        self.result.map_or(inferred, |result| w.operator(operator::IF_KNOWN, &[result, inferred]))
    }
}

/// A value of one of Sorbet's types.
pub fn value_of(w: &mut Walker, ty: Node) -> ExprId {
    match (ty.kind(), method_name(ty)) {
        _ if ty.text().starts_with("T::Hash") => w.literal("Hash", &[]),
        _ if is_constant(ty) => {
            let class = constants::constant(w, ty, true);
            w.instance(class)
        }
        ("element_reference", _) if ty.text().starts_with("T::") => {
            let item = ty.last().map_or(ExprId::UNKNOWN, |item| value_of(w, item));
            w.tuple(&[item])
        }
        ("call", "nilable" | "any" | "all") => {
            let options: Vec<ExprId> = arguments(ty).map(|option| value_of(w, option)).collect();
            w.union(&options)
        }
        ("call", "class_of") => {
            arguments(ty).next().map_or(ExprId::UNKNOWN, |class| constants::constant(w, class, true))
        }
        ("call", "self_type" | "attached_class") => w.this(),
        _ => ExprId::UNKNOWN,
    }
}

/// A value of one of the types in a tag.
fn tagged(w: &mut Walker, types: &str, depth: u32) -> ExprId {
    if let Some((head, rest)) = types.split_once(['<', '{', '(']) {
        let items = rest.rsplit_once('>').filter(|_| matches!(head, "Array" | "Set" | "Enumerable") && depth > 0);
        return items.map_or(ExprId::UNKNOWN, |(items, _)| {
            let item = tagged(w, items, depth - 1);
            w.tuple(&[item])
        });
    }
    let options: Vec<ExprId> = types.split(',').map(|path| tagged_class(w, path.trim())).collect();
    w.union(&options)
}

fn tagged_class(w: &mut Walker, path: &str) -> ExprId {
    let mut segments = path.split("::");
    let first = match segments.next().unwrap_or_default() {
        "nil" | "false" | "void" => return ExprId::NOTHING,
        "self" => return w.this(),
        "Object" | "Class" | "Module" | "Array" => return ExprId::UNKNOWN,
        "" => w.add(Expr::Namespace(Name::NONE)),
        name => constants::named(w, Name::of(name), true),
    };
    let class = segments.fold(first, |owner, name| w.member(owner, Name::of(name), Space::TYPE));
    // Nothing checks a tag, so a name that is not found says nothing.
    let class = w.operator(operator::IF_KNOWN, &[class, ExprId::UNKNOWN]);
    w.instance(class)
}
