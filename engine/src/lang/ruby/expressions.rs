//! Ruby's expressions, variables and control flow.

use kenning_index_format::NodeFlags;

use super::constants::constant;
use super::{calls, definitions, is_constant, is_local, self_value};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::NOTHING, |node| expression(w, node))
}

pub fn children(w: &mut Walker, node: Node) -> Vec<ExprId> {
    node.children().map(|child| expression(w, child)).collect()
}

/// Statements, which give the value of the last one that is not a handler.
pub fn sequence(w: &mut Walker, node: Node) -> ExprId {
    let mut last = ExprId::NOTHING;
    for child in node.children() {
        let value = expression(w, child);
        if !matches!(child.kind(), "rescue" | "ensure" | "heredoc_body") {
            last = value;
        }
    }
    last
}

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "identifier" => bare_name(w, node),
        "yield" => {
            let values = node.first().map_or(Vec::new(), |list| children(w, list));
            values.first().map_or(ExprId::UNKNOWN, |&first| calls::give_to_block(w, first))
        }
        "constant" | "scope_resolution" => {
            let constant = constant(w, node, true);
            w.reference(constant, node.field("name").unwrap_or(node))
        }
        "self" => self_value(w),
        "instance_variable" | "class_variable" => w.member(self_value(w), Name::of(node.text()), Space::VALUE),
        "call" => calls::call(w, node),
        "super" => calls::parent(w, node, &[]),
        "element_reference" => calls::index(w, node, None),
        "assignment" | "operator_assignment" => assignment(w, node),
        "class" | "module" => definitions::class(w, node),
        "singleton_class" => definitions::singleton_class(w, node),
        "method" | "singleton_method" => definitions::method(w, node),
        "alias" => definitions::alias(w, node.field("name"), node.field("alias")),
        "lambda" => calls::block(w, node, &[]).function,
        "string" | "heredoc_body" | "heredoc_beginning" | "chained_string" | "simple_symbol" | "delimited_symbol" => {
            w.mention(node.text());
            sequence(w, node);
            w.literal("String", &[])
        }
        "hash" => {
            sequence(w, node);
            w.literal("Hash", &[])
        }
        "array" => {
            let items = children(w, node);
            let item = w.union(&items);
            w.tuple(&[if items.is_empty() { ExprId::UNKNOWN } else { item }])
        }
        "right_assignment_list" | "argument_list" => match children(w, node)[..] {
            [only] => only,
            ref items => w.tuple(items),
        },
        "pair" => {
            // `name:` with no value is short for `name: name`, which may be a call.
            match (node.field("key"), node.field("value")) {
                (Some(key), None) => _ = bare_name(w, key),
                (key, value) => {
                    optional(w, key.filter(|key| !key.is("hash_key_symbol")));
                    optional(w, value);
                }
            }
            w.add(Expr::Spread(ExprId::UNKNOWN))
        }
        "splat_argument" | "hash_splat_argument" | "forward_argument" => {
            sequence(w, node);
            w.add(Expr::Spread(ExprId::UNKNOWN))
        }
        "nil" => ExprId::NOTHING,
        "integer" | "float" | "true" | "false" | "regex" | "range" | "string_array" | "symbol_array" => {
            sequence(w, node);
            ExprId::EXTERNAL
        }
        "return" => {
            let value = optional(w, node.first());
            w.returned(value);
            w.exit();
            ExprId::NOTHING
        }
        "binary" => binary(w, node),
        "if" | "elsif" | "unless" | "conditional" | "if_modifier" | "unless_modifier" => conditional(w, node),
        "case" | "case_match" => case(w, node),
        "rescue" => rescue(w, node),
        "while" | "until" | "while_modifier" | "until_modifier" | "for" | "rescue_modifier" => {
            let outer = w.enter_branch();
            node.field("pattern").into_iter().for_each(|variable| assign(w, variable, ExprId::UNKNOWN));
            sequence(w, node);
            w.leave(outer);
            ExprId::UNKNOWN
        }
        "body_statement" | "block_body" | "begin" | "then" | "else" | "parenthesized_statements" => sequence(w, node),
        _ => {
            sequence(w, node);
            ExprId::UNKNOWN
        }
    }
}

fn bare_name(w: &mut Walker, node: Node) -> ExprId {
    if is_local(w, Name::of(node.text())) {
        w.name(node, Space::VALUE)
    } else if definitions::mode(w, node) {
        ExprId::NOTHING
    } else {
        calls::send(w, None, node, &[])
    }
}

fn binary(w: &mut Walker, node: Node) -> ExprId {
    let operator = node.field("operator").map_or("", Node::text);
    let left = optional(w, node.field("left"));
    let outer = w.enter_branch();
    if matches!(operator, "&&" | "and") {
        node.field("left").into_iter().for_each(|condition| assume(w, condition));
    }
    let right = optional(w, node.field("right"));
    w.leave(outer);
    match operator {
        "&&" | "and" => right,
        "||" | "or" => w.union(&[left, right]),
        "==" if node.text().contains("__FILE__") => {
            w.flag_file(NodeFlags::ENTRY);
            ExprId::EXTERNAL
        }
        _ => {
            let appended = node.field("left").filter(|list| operator == "<<" && list.is("instance_variable"));
            if let Some(list) = appended.filter(|&list| holds_array(w, list)) {
                let items = w.tuple(&[right]);
                assign(w, list, items);
            }
            calls::operate(w, left, operator, &[right], node.field("operator").unwrap_or(node))
        }
    }
}

/// Whether the class has, so far, given an array to an instance variable.
fn holds_array(w: &Walker, variable: Node) -> bool {
    let first = w.this_scope().and_then(|class| w.bound_in(class, Name::of(variable.text())).next_back());
    first.is_some_and(|binding| matches!(w.get(binding.value), Expr::Tuple(_)))
}

/// Narrows the variable of `x.is_a?(Class)`.
fn assume(w: &mut Walker, condition: Node) {
    let is_check =
        condition.field("method").is_some_and(|method| matches!(method.text(), "is_a?" | "kind_of?" | "instance_of?"));
    if let (true, Some(class)) = (is_check, condition.field("arguments").and_then(Node::first)) {
        narrow(w, condition.field("receiver"), &[class]);
    }
}

fn narrow(w: &mut Walker, subject: Option<Node>, classes: &[Node]) {
    let Some(subject) =
        subject.filter(|subject| is_local(w, Name::of(subject.text())) && classes.iter().copied().all(is_constant))
    else {
        return;
    };
    let classes: Vec<ExprId> = classes.iter().map(|&class| constant(w, class, true)).collect();
    let class = w.union(&classes);
    let (value, to) = (w.name(subject, Space::VALUE), w.instance(class));
    let narrowed = w.add(Expr::Narrow { value, to, keep: true });
    w.narrow(Name::of(subject.text()), narrowed);
}

fn conditional(w: &mut Walker, node: Node) -> ExprId {
    let condition = node.field("condition");
    optional(w, condition);
    let is_negated = node.kind().starts_with("unless");
    let choice = w.choice();
    let body = node.field("consequence").or(node.field("body"));
    let values = [(body, !is_negated), (node.field("alternative"), is_negated)].map(|(arm, holds)| {
        let outer = w.enter_arm(choice);
        condition.filter(|_| holds).into_iter().for_each(|condition| assume(w, condition));
        let value = optional(w, arm);
        w.leave(outer);
        value
    });
    if is_negated
        && body.is_some_and(|body| matches!(body.kind(), "return" | "next") || body.text().starts_with("raise"))
    {
        condition.into_iter().for_each(|condition| assume(w, condition));
    }
    w.union(&values)
}

fn case(w: &mut Walker, node: Node) -> ExprId {
    let subject = node.field("value");
    optional(w, subject);
    let choice = w.choice();
    let mut values = Vec::new();
    for arm in node.children().filter(|&arm| Some(arm) != subject) {
        let outer = w.enter_arm(choice);
        if let Some(pattern) = arm.field("pattern").filter(|_| arm.is("in_clause")) {
            let is_variable = |part: &Node| part.is("identifier") || part.is("hash_key_symbol");
            pattern.descendants().filter(is_variable).for_each(|name| set_local(w, name, ExprId::UNKNOWN));
            if let (Some(class), Some(name)) =
                (pattern.field("value").filter(|&class| is_constant(class)), pattern.field("name"))
            {
                let class = constant(w, class, true);
                let instance = w.instance(class);
                set_local(w, name, instance);
            }
        } else if arm.is("when") {
            narrow(w, subject, &arm.fields("pattern").filter_map(Node::first).collect::<Vec<_>>());
        }
        values.push(sequence(w, arm));
        w.leave(outer);
    }
    w.union(&values)
}

fn rescue(w: &mut Walker, node: Node) -> ExprId {
    let outer = w.enter_branch();
    let classes = node.field("exceptions").map_or(vec![ExprId::EXTERNAL], |classes| children(w, classes));
    let class = w.union(&classes);
    let error = w.instance(class);
    node.field("variable").and_then(Node::first).into_iter().for_each(|variable| assign(w, variable, error));
    let value = optional(w, node.field("body"));
    w.leave(outer);
    value
}

fn assignment(w: &mut Walker, node: Node) -> ExprId {
    let Some(target) = node.field("left") else { return ExprId::UNKNOWN };
    if is_constant(target) {
        return definitions::constant(w, node, target);
    }
    let value = optional(w, node.field("right"));
    match node.field("operator").map(Node::text) {
        None => assign(w, target, value),
        Some("||=") => {
            let outer = w.enter_branch();
            assign(w, target, value);
            w.leave(outer);
        }
        Some(_) => {
            let old = expression(w, target);
            if target.is("call") {
                calls::set(w, target, old);
            }
            return old;
        }
    }
    value
}

fn set_local(w: &mut Walker, target: Node, value: ExprId) {
    let name = Name::of(target.text());
    if !(is_local(w, name) && w.assign(name, value)) {
        w.bind(name, value, Space::VALUE, Bind::empty());
    }
}

fn assign(w: &mut Walker, target: Node, value: ExprId) {
    match target.kind() {
        "identifier" => set_local(w, target, value),
        "instance_variable" | "class_variable" => {
            let side = match w.get(self_value(w)) {
                _ if target.is("class_variable") => Bind::empty(),
                Expr::TypeOf(_) => Bind::STATIC_ONLY,
                _ => Bind::INSTANCE_ONLY,
            };
            w.this_scope()
                .into_iter()
                .for_each(|class| w.bind_in(class, Name::of(target.text()), value, Space::VALUE, side));
        }
        "left_assignment_list" | "destructured_left_assignment" | "rest_assignment" => {
            for (index, inner) in (0..).zip(target.children()) {
                let item = w.add(Expr::Item { tuple: value, index, otherwise: ExprId::UNKNOWN });
                assign(w, inner, item);
            }
        }
        "call" => calls::set(w, target, value),
        "element_reference" => _ = calls::index(w, target, Some(value)),
        _ => _ = expression(w, target),
    }
}
