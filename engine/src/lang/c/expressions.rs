//! Expressions. In C only the names in them matter; in C++ their types choose methods and overloads.

use smallvec::SmallVec;

use super::tokens::is_capitals;
use super::types::last_word;
use super::walk::Walk;
use super::{TYPE, TYPE_OR_VALUE, VALUE, operator};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, ScopeKind, Space};

const CASTS: &[&str] = &["static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"];
/// They pass their arguments on to a constructor of their first template argument.
const FACTORIES: &[&str] = &["make_unique", "make_shared"];

pub type Exprs = SmallVec<[ExprId; 8]>;

impl<'t> Walk<'_, 't> {
    pub fn optional(&mut self, node: Option<Node<'t>>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.expression(node))
    }

    pub fn expression(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "identifier" => self.identifier(node),
            "call_expression" => self.call(node),
            "string_literal" => {
                self.w.mention(node.text().trim_matches('"'));
                self.string()
            }
            "type_descriptor" | "type_identifier" => {
                self.ty(node);
                ExprId::UNKNOWN
            }
            "compound_statement" | "declaration" | "function_definition" | "ERROR" => {
                self.statement(node);
                ExprId::UNKNOWN
            }
            _ if self.is_cpp => self.typed_expression(node),
            _ => {
                node.children().for_each(|child| _ = self.expression(child));
                ExprId::EXTERNAL
            }
        }
    }

    /// A lone name among a macro's arguments, or in `sizeof`, may be a type.
    fn identifier(&mut self, node: Node<'t>) -> ExprId {
        let may_be_type =
            node.parent().is_some_and(|parent| matches!(parent.kind(), "argument_list" | "parenthesized_expression"));
        match follows_tag(node) {
            true => self.w.read(node, Space::TYPE),
            false => self.w.read(node, if may_be_type { TYPE_OR_VALUE } else { VALUE }),
        }
    }

    fn primitive(&mut self, name: &str) -> ExprId {
        self.w.literal(name, &[])
    }

    fn string(&mut self) -> ExprId {
        if !self.is_cpp {
            return ExprId::EXTERNAL;
        }
        let character = self.primitive("char");
        self.w.tuple(&[character])
    }

    fn typed_expression(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "qualified_identifier" | "template_function" => self.read_path(node, TYPE_OR_VALUE),
            "field_expression" => {
                let member = self.member(node);
                node.field("field").map_or(member, |field| self.refer(member, last_word(field)))
            }
            "this" => {
                let this = self.w.this();
                self.w.tuple(&[this])
            }
            "number_literal" => self.primitive(number_type(node.text())),
            "char_literal" => self.primitive("char"),
            "true" | "false" => self.primitive("bool"),
            "null" => self.primitive("nullptr_t"),
            "parenthesized_expression" | "comma_expression" => {
                self.operands(node).last().copied().unwrap_or(ExprId::UNKNOWN)
            }
            "assignment_expression" | "update_expression" => {
                self.operands(node).first().copied().unwrap_or(ExprId::UNKNOWN)
            }
            "binary_expression" | "unary_expression" => self.operation(node),
            "conditional_expression" => {
                let operands = self.operands(node);
                match operands[..] {
                    [_, first, second] if node.field("consequence").is_some_and(|it| !it.is("null")) => {
                        self.w.fallback(first, second)
                    }
                    _ => operands.last().copied().unwrap_or(ExprId::UNKNOWN),
                }
            }
            "pointer_expression" => {
                let operand = self.optional(node.field("argument"));
                if node.has("&") {
                    self.w.tuple(&[operand])
                } else {
                    self.w.operator(operator::DEREFERENCE, &[operand])
                }
            }
            "subscript_expression" => {
                let object = self.optional(node.field("argument"));
                let indices = self.arguments(node.field("indices"));
                let overloaded = self.w.invoke(object, "operator[]", &indices);
                self.w.operator(operator::ITEM, &[object, overloaded])
            }
            "cast_expression" => {
                let ty = self.optional_type(node.field("type"));
                self.optional(node.field("value"));
                self.w.instance(ty)
            }
            "new_expression" => {
                self.optional(node.field("placement"));
                self.optional(node.field("declarator"));
                let made =
                    self.construct(node.field("type"), node.field("arguments"), node.field("declarator").is_none());
                // The parser did not see the stars of `new Type*[count]`.
                let end = node.field("type").map_or(0, |ty| ty.range().end);
                let stars = node
                    .source()
                    .get(end..node.range().end)
                    .unwrap_or_default()
                    .bytes()
                    .take_while(|byte| b"* ".contains(byte));
                stars.filter(|&byte| byte == b'*').fold(self.w.tuple(&[made]), |pointee, _| self.w.tuple(&[pointee]))
            }
            "compound_literal_expression" => self.construct(node.field("type"), node.field("value"), true),
            "lambda_expression" => self.lambda(node),
            "parameter_pack_expansion" => {
                let pattern = self.optional(node.first());
                self.w.add(Expr::Spread(pattern))
            }
            kind => {
                self.operands(node);
                match kind {
                    "concatenated_string" | "raw_string_literal" => self.string(),
                    "sizeof_expression" => self.primitive("size_t"),
                    _ => ExprId::UNKNOWN,
                }
            }
        }
    }

    fn operands(&mut self, node: Node<'t>) -> Exprs {
        node.children().map(|child| self.expression(child)).collect()
    }

    /// Arithmetic gives what its first operand is, and so by custom does an operator that is no member.
    fn operation(&mut self, node: Node<'t>) -> ExprId {
        let operands = self.operands(node);
        let Some((&first, rest)) = operands.split_first() else { return ExprId::UNKNOWN };
        let method = match node.field("operator").map_or("", Node::kind) {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" | "!" | "and" | "or" | "not" => {
                return self.primitive("bool");
            }
            "+" => "operator+",
            "-" => "operator-",
            "*" => "operator*",
            "/" => "operator/",
            _ => return self.w.add(Expr::Inferred(first)),
        };
        let (result, same) = (self.w.invoke(first, method, rest), self.w.add(Expr::Inferred(first)));
        self.w.operator(operator::ARITHMETIC, &[same, result])
    }

    fn construct(&mut self, ty: Option<Node<'t>>, arguments: Option<Node<'t>>, is_call: bool) -> ExprId {
        let arguments = self.arguments(arguments);
        match ty {
            Some(name)
                if is_call && matches!(name.kind(), "type_identifier" | "qualified_identifier" | "template_type") =>
            {
                let class = self.path(name, TYPE);
                self.w.construct(class, &arguments, last_word(name))
            }
            _ => {
                let ty = self.optional_type(ty);
                self.w.instance(ty)
            }
        }
    }

    /// `object.field` or `pointer->field`, with no edge for the field.
    fn member(&mut self, node: Node<'t>) -> ExprId {
        let mut object = self.optional(node.field("argument"));
        if node.has("->") {
            object = self.w.operator(operator::ARROW, &[object]);
        }
        match node.field("field") {
            Some(qualified) if qualified.is("qualified_identifier") => self.path(qualified, Space::VALUE),
            Some(field) => self.segment(Some(object), field, Space::VALUE),
            None => ExprId::UNKNOWN,
        }
    }

    pub fn arguments(&mut self, list: Option<Node<'t>>) -> Exprs {
        let mut arguments = Exprs::new();
        let mut follows_type = false;
        for argument in list.into_iter().flat_map(Node::children) {
            // After a struct, a macro takes the name of one of its fields.
            let is_name = argument.is("identifier");
            if !(is_name && follows_type && !is_capitals(argument.text())) {
                arguments.push(self.expression(argument));
            }
            follows_type = is_name && follows_tag(argument);
        }
        if !self.is_cpp {
            arguments.clear();
        }
        arguments
    }

    fn call(&mut self, node: Node<'t>) -> ExprId {
        let Some(function) = node.field("function") else { return ExprId::UNKNOWN };
        let function = unparenthesized(function);
        let word = last_word(function.field("field").unwrap_or(function));
        let (callee, is_named) = match function.kind() {
            "identifier" => (self.w.name(function, if self.is_cpp { TYPE_OR_VALUE } else { VALUE }), true),
            "qualified_identifier" | "template_function" => (self.path(function, TYPE_OR_VALUE), true),
            "field_expression" if self.is_cpp => (self.member(function), true),
            "primitive_type" => (self.ty(function), false),
            _ => (self.expression(function), false),
        };
        let arguments = self.arguments(node.field("arguments"));
        if !self.w.in_function() && is_capitals(word.text()) {
            self.pasted.extend(node.field("arguments").into_iter().flat_map(Node::children).map(Node::text));
        }
        if !is_named {
            return if self.is_cpp { self.w.result_of(callee, &arguments) } else { ExprId::EXTERNAL };
        }
        if let (Some(index), &[whole]) = (tuple_index(function), &arguments[..]) {
            return self.field_at(whole, index);
        }
        let first_type = match self.w.get(callee) {
            Expr::Apply { args, .. } => self.w.items(args).first().copied(),
            _ => None,
        };
        match first_type {
            Some(ty) if CASTS.contains(&word.text()) => return self.w.instance(ty),
            Some(ty) if FACTORIES.contains(&word.text()) => {
                let constructors = self.w.operator(operator::CONSTRUCTORS, &[&[ty], &arguments[..]].concat());
                self.w.reference(constructors, word);
            }
            _ => {}
        }
        let callee = if function.is("identifier") && !arguments.is_empty() {
            let name = self.w.add(Expr::Builtin(Name::of(word.text())));
            let beside = self.w.operator(operator::ARGUMENT_DEPENDENT, &[&[name], &arguments[..]].concat());
            // After `using std::swap;`, the library's is meant only where the arguments have none of their own.
            let is_default = self.w.visible(Name::of(word.text())).is_some_and(|known| {
                known.flags.contains(Bind::OVERLOAD) && self.w.scope_kind(known.scope) == ScopeKind::Local
            });
            if is_default { self.w.fallback(beside, callee) } else { self.w.fallback(callee, beside) }
        } else {
            callee
        };
        self.w.call(callee, &arguments, word)
    }
}

/// The number in `std::get<1>`.
fn tuple_index(function: Node) -> Option<u32> {
    function.text().strip_prefix("std::get<")?.strip_suffix('>')?.parse().ok()
}

/// `(name)(...)` calls the function even where a macro has its name.
fn unparenthesized(function: Node<'_>) -> Node<'_> {
    function
        .first()
        .filter(|inner| function.is("parenthesized_expression") && inner.kind().ends_with("identifier"))
        .unwrap_or(function)
}

/// Whether a `struct` that the parser did not see stands before the name.
fn follows_tag(name: Node) -> bool {
    let Some(before) = name.source().get(..name.range().start).and_then(|before| before.strip_suffix(' ')) else {
        return false;
    };
    let rest = ["struct", "union", "enum"].iter().find_map(|tag| before.strip_suffix(tag));
    rest.is_some_and(|rest| rest.ends_with([' ', '\t', '(', ',']))
}

fn number_type(number: &str) -> &'static str {
    let is_hexadecimal = number.contains(['x', 'X']);
    match number.as_bytes().last().map(u8::to_ascii_lowercase) {
        Some(b'f') if !is_hexadecimal => "float",
        _ if !is_hexadecimal && number.contains(['.', 'e', 'E']) => "double",
        Some(b'l') => "long",
        Some(b'u') => "unsigned",
        _ => "int",
    }
}
