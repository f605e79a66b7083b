//! Python's type annotations, quoted ones included.

use super::expressions::expression;
use super::{GRAMMAR, bind, last_word, string_text};
use crate::extract::{Node, Tree, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes};

/// The names of `typing` that take arguments and are not classes.
pub fn is_special_form(name: &str) -> bool {
    matches!(name, "Optional" | "Union" | "Callable" | "Literal" | "Annotated" | "Tuple" | "Type" | "tuple" | "type")
}

pub fn annotation(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "type" | "parenthesized_expression" | "expression_statement" => {
            node.first().map_or(ExprId::UNKNOWN, |inner| annotation(w, inner))
        }
        "none" => ExprId::NOTHING,
        "string" => string_text(node).map_or(ExprId::UNKNOWN, |text| quoted(w, text, node.line())),
        "union_type" | "binary_operator" => {
            let options = annotations(w, node.children());
            w.union(&options)
        }
        "subscript" => generic(w, node, node.fields("subscript").collect()),
        "generic_type" => {
            generic(w, node, node.child("type_parameter").iter().flat_map(|list| list.children()).collect())
        }
        "member_type" => {
            let object = node.first().map_or(ExprId::UNKNOWN, |object| annotation(w, object));
            node.last().map_or(object, |name| w.read_member(object, name, Space::ANY))
        }
        _ => match last_word(node) {
            "Any" | "object" | "Final" | "ClassVar" | "TypeAlias" => ExprId::UNKNOWN,
            "NoReturn" | "Never" => ExprId::NOTHING,
            "Self" => w.this_type(),
            _ => expression(w, node),
        },
    }
}

fn annotations<'t>(w: &mut Walker, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<ExprId> {
    nodes.into_iter().map(|node| annotation(w, node)).collect()
}

/// The type that a `# type:` comment gives the statement before it.
pub fn type_comment(w: &mut Walker, statement: Node) -> Option<ExprId> {
    let rest = statement.source().get(statement.range().end..)?.trim_start_matches(' ').strip_prefix("# type:")?;
    let text = rest.split(['\n', '#']).next().filter(|text| !text.trim_start().starts_with("ignore"))?;
    Some(quoted(w, text, statement.end_line()))
}

fn quoted(w: &mut Walker, text: &str, line: u32) -> ExprId {
    let tree = Tree::embedded(text.trim(), line, &GRAMMAR);
    let parsed = tree.as_ref().filter(|tree| !tree.has_errors()).and_then(|tree| tree.root().first());
    parsed.filter(|parsed| parsed.is("expression_statement")).map_or(ExprId::UNKNOWN, |parsed| annotation(w, parsed))
}

fn generic(w: &mut Walker, node: Node, arguments: Vec<Node>) -> ExprId {
    let (Some(head), Some(&first)) = (node.first(), arguments.first()) else { return ExprId::UNKNOWN };
    match last_word(head) {
        "Optional" | "Union" => {
            let options = annotations(w, arguments);
            w.union(&options)
        }
        "Annotated" | "Final" | "ClassVar" | "Required" | "NotRequired" | "ReadOnly" | "InitVar" => {
            for metadata in &arguments[1..] {
                expression(w, *metadata);
            }
            annotation(w, first)
        }
        "Literal" => ExprId::EXTERNAL,
        "Type" | "type" => {
            let class = annotation(w, first);
            w.type_of(class)
        }
        "Callable" => callable(w, first, arguments.last().copied()),
        "Tuple" | "tuple" if arguments.iter().all(|argument| argument.text() != "...") => {
            let items: Vec<ExprId> = annotations(w, arguments).into_iter().map(|item| w.instance(item)).collect();
            let tuple = w.tuple(&items);
            w.type_of(tuple)
        }
        _ => {
            let class = expression(w, head);
            let types = annotations(w, arguments);
            w.apply(class, &types)
        }
    }
}

fn callable(w: &mut Walker, parameters: Node, result: Option<Node>) -> ExprId {
    let list = if parameters.is("type") { parameters.first() } else { Some(parameters) };
    let types = list.filter(|list| list.is("list")).map(|list| annotations(w, list.children()));
    let result = result.map_or(ExprId::UNKNOWN, |result| annotation(w, result));
    let (signature, outer) = w.enter_function(None);
    let takes = if types.is_some() { Takes::empty() } else { Takes::VARIADIC };
    for ty in types.unwrap_or_else(|| vec![ExprId::UNKNOWN]) {
        w.parameter(Name::NONE, Some(ty), takes, "");
    }
    let result = w.instance(result);
    w.returns(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    w.type_of(function)
}

/// Binds the `[T, U: Bound]` of a definition in the current scope.
pub fn type_parameters(w: &mut Walker, list: Option<Node>) -> Vec<ExprId> {
    let mut parameters = Vec::new();
    for written in list.iter().flat_map(|list| list.children()) {
        let Some(name) = written.descendants().find(|part| part.is("identifier")) else { continue };
        let variable = w.type_variable(Name::of(name.text()));
        let parameter = w.add(Expr::Variable(variable));
        bind(w, name.text(), parameter, Bind::DEFINITION);
        if let Some(bound) = written.child("constrained_type").and_then(Node::last) {
            let bound = annotation(w, bound);
            w.constrain(variable, bound);
        }
        parameters.push(parameter);
    }
    parameters
}

/// `TypeVar("T", bound=Base)`.
pub fn type_variable(w: &mut Walker, arguments: Node) -> ExprId {
    let variable = w.type_variable(Name::of(arguments.first().and_then(string_text).unwrap_or_default()));
    for argument in arguments.children() {
        match (argument.field("name").map(Node::text), argument.field("value")) {
            (Some("bound"), Some(bound)) => {
                let bound = annotation(w, bound);
                w.constrain(variable, bound);
            }
            (Some("default"), Some(default)) => {
                let default = annotation(w, default);
                w.default_to(variable, default);
            }
            _ => _ = expression(w, argument),
        }
    }
    w.add(Expr::Variable(variable))
}
