//! Types, declarators and qualified names.

use smallvec::SmallVec;

use super::walk::Walk;
use super::{TYPE, TYPE_OR_VALUE, operator};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes, mix};

const MAX_SPECIALIZATION_BYTES: usize = 400;

/// What a declarator says of the name in it.
#[derive(Clone, Copy, Default)]
pub struct Declarator<'t> {
    /// A name, qualified or not, or a list of structured bindings.
    pub name: Option<Node<'t>>,
    /// How many pointers and arrays lie between the type and the name, or the function's result.
    pub indirections: u32,
    /// The part with the parameters, if the name is a function's.
    pub function: Option<Node<'t>>,
    /// The same, if the name is of a pointer to one.
    pub pointee: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    pub fn of(outermost: Option<Node<'t>>) -> Self {
        let (mut declarator, mut next) = (Self::default(), outermost);
        while let Some(node) = next {
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => declarator.value = node.field("value"),
                "function_declarator" => declarator.function = Some(node),
                "pointer_declarator" | "array_declarator" => {
                    declarator.indirections += 1;
                    declarator.pointee = declarator.function.take().or(declarator.pointee);
                }
                "reference_declarator"
                | "parenthesized_declarator"
                | "attributed_declarator"
                | "variadic_declarator" => {
                    next = node.children().find(|inner| !inner.is("ms_call_modifier"));
                    continue;
                }
                _ => {
                    declarator.name = Some(node);
                    let last = segments(node).last().copied().filter(|last| last.is("operator_cast"));
                    declarator.function =
                        declarator.function.or(last.and_then(|cast| Self::of(cast.field("declarator")).function));
                    break;
                }
            }
            next = node.field("declarator");
        }
        declarator
    }
}

/// The parts of `a::b<T>::c`, or a plain name alone.
pub fn segments(name: Node<'_>) -> SmallVec<[Node<'_>; 4]> {
    let (mut segments, mut next) = (SmallVec::new(), Some(name));
    while let Some(node) = next {
        next = None;
        match node.kind() {
            "qualified_identifier" => {
                segments.extend(node.field("scope"));
                next = node.fields("name").last();
            }
            "nested_namespace_specifier" => {
                segments.extend(node.children().filter(|inner| inner.is("namespace_identifier")));
                next = node.child("nested_namespace_specifier");
            }
            _ => segments.push(node),
        }
    }
    segments
}

/// A segment without its template arguments.
pub fn bare(segment: Node<'_>) -> Node<'_> {
    match segment.kind() {
        "dependent_name" => segment.first().map_or(segment, bare),
        "template_type" | "template_function" | "template_method" => segment.field("name").unwrap_or(segment),
        _ => segment,
    }
}

/// The identifier that a name ends with.
pub fn last_word(name: Node<'_>) -> Node<'_> {
    bare(segments(name).last().copied().unwrap_or(name))
}

/// A specialization of a class is found by whoever writes its arguments as it does.
pub fn specialization_name(applied: Node) -> Name {
    let written = applied.text().bytes().take(MAX_SPECIALIZATION_BYTES).filter(|byte| !byte.is_ascii_whitespace());
    Name(written.fold(0, |hash, byte| mix(hash, byte.into())))
}

/// An operator may be written with spaces.
pub fn spelled(word: Node<'_>) -> std::borrow::Cow<'_, str> {
    match word.kind() {
        "operator_cast" => {
            word.text().split('(').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ").into()
        }
        "operator_name" | "destructor_name" => word.text().split_whitespace().collect::<String>().into(),
        _ => word.text().into(),
    }
}

impl<'t> Walk<'_, 't> {
    /// A name, with edges for its qualifiers and template arguments but none for itself.
    pub fn path(&mut self, name: Node<'t>, space: Space) -> ExprId {
        let segments = segments(name);
        let root = name.text().starts_with("::").then(|| self.w.add(Expr::Namespace(Name::NONE)));
        let Some((&last, qualifiers)) = segments.split_last() else { return ExprId::UNKNOWN };
        let owner = qualifiers.iter().fold(root, |owner, &qualifier| {
            let inner = self.segment(owner, qualifier, Space::TYPE);
            Some(self.refer(inner, bare(qualifier)))
        });
        self.segment(owner, last, space)
    }

    pub fn segment(&mut self, owner: Option<ExprId>, segment: Node<'t>, space: Space) -> ExprId {
        if segment.is("decltype") {
            return self.ty(segment);
        }
        let word = bare(segment);
        let name = Name::of(&spelled(word));
        let mut find = |name| match owner {
            Some(owner) => self.w.member(owner, name, space),
            None => self.w.lookup(name, space),
        };
        let (generic, specialized) =
            (find(name), segment.is("template_type").then(|| find(specialization_name(segment))));
        let arguments = word.parent().filter(|_| word != segment).and_then(|applied| applied.field("arguments"));
        let arguments: SmallVec<[ExprId; 4]> =
            arguments.into_iter().flat_map(Node::children).map(|argument| self.template_argument(argument)).collect();
        let applied = self.w.apply(generic, &arguments);
        specialized.map_or(applied, |specialized| self.w.operator(operator::SPECIALIZED, &[applied, specialized]))
    }

    /// Refers to what a name stands for, whatever its template arguments.
    pub fn refer(&mut self, expr: ExprId, at: Node) -> ExprId {
        let named = if let Expr::Apply { generic, .. } = self.w.get(expr) { generic } else { expr };
        self.w.reference(named, at);
        expr
    }

    pub fn read_path(&mut self, name: Node<'t>, space: Space) -> ExprId {
        let path = self.path(name, space);
        self.refer(path, last_word(name))
    }

    /// The parser takes a lone name for a type, though it may be a constant.
    fn template_argument(&mut self, argument: Node<'t>) -> ExprId {
        match argument.field("type").filter(|ty| ty.range() == argument.range()) {
            Some(name) if matches!(name.kind(), "type_identifier" | "qualified_identifier") => {
                self.read_path(name, TYPE_OR_VALUE)
            }
            _ if argument.is("type_descriptor") => self.ty(argument),
            _ => {
                self.expression(argument);
                ExprId::UNKNOWN
            }
        }
    }

    pub fn optional_type(&mut self, node: Option<Node<'t>>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.ty(node))
    }

    pub fn ty(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "primitive_type" | "sized_type_specifier" if !self.is_cpp => ExprId::EXTERNAL,
            "primitive_type" => self.w.builtin(node.text()),
            "sized_type_specifier" => {
                let words = node.text().split_whitespace().filter(|&word| word != "int" && word != "const");
                self.w.builtin(&words.collect::<Vec<_>>().join(" "))
            }
            "type_identifier" | "qualified_identifier" | "template_type" => self.read_path(node, TYPE),
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => self.tagged_type(node),
            "type_descriptor" => {
                let ty = self.optional_type(node.field("type"));
                self.declared_type(ty, node.field("declarator"))
            }
            "dependent_type" | "trailing_return_type" => self.optional_type(node.first()),
            "decltype" => {
                let value = self.optional(node.first());
                self.w.type_of(value)
            }
            "placeholder_type_specifier" | "auto" => ExprId::UNKNOWN,
            _ => {
                self.expression(node);
                ExprId::UNKNOWN
            }
        }
    }

    /// The type that a declarator makes of `ty`, with edges for the names within the declarator.
    pub fn declared_type(&mut self, ty: ExprId, node: Option<Node<'t>>) -> ExprId {
        let declarator = Declarator::of(node);
        self.array_sizes(node);
        let Some(function) = declarator.function.or(declarator.pointee) else {
            return self.pointer_to(ty, declarator.indirections);
        };
        let parameters = function.field("parameters").into_iter().flat_map(Node::children);
        let parameters: SmallVec<[ExprId; 4]> = parameters
            .filter(|it| it.text() != "void")
            .map(|parameter| {
                let ty = self.optional_type(parameter.field("type"));
                self.declared_type(ty, parameter.field("declarator"))
            })
            .collect();
        if !self.is_cpp {
            return ExprId::EXTERNAL;
        }
        let result = self.pointer_to(ty, declarator.indirections - u32::from(declarator.pointee.is_some()));
        let result = self.w.instance(result);
        let (signature, outer) = self.w.enter_function(None);
        parameters.into_iter().for_each(|ty| _ = self.w.parameter(Name::NONE, Some(ty), Takes::empty(), ""));
        self.w.returns(result);
        self.w.leave(outer);
        let function = self.w.add(Expr::Function(signature));
        self.w.type_of(function)
    }

    fn array_sizes(&mut self, declarator: Option<Node<'t>>) {
        for part in std::iter::successors(declarator, |part| part.field("declarator")) {
            self.optional(part.field("size"));
        }
    }

    pub fn pointer_to(&mut self, ty: ExprId, indirections: u32) -> ExprId {
        if indirections == 0 {
            return ty;
        }
        let pointee = self.w.instance(ty);
        let pointer = (0..indirections).fold(pointee, |pointee, _| self.w.tuple(&[pointee]));
        self.w.type_of(pointer)
    }

    /// Whether a declaration's type is worth keeping. A header that is valid C may still hold a class
    /// of a C++ project, which it would name as C hardly ever names its structs.
    pub fn keeps_type(&self, declaration: Node) -> bool {
        let is_class = |ty: Node| ty.is("type_identifier") && !ty.text().contains(|c: char| c == '_' || c.is_numeric());
        self.is_cpp || (!self.w.in_function() && declaration.field("type").is_some_and(is_class))
    }

    /// Binds the parameters of a `template` heading in the current scope, and returns them as types.
    pub fn template_parameters(&mut self, list: Node<'t>) -> Vec<ExprId> {
        let declare = |parameter: Node<'t>| {
            let inner = if parameter.is("template_template_parameter_declaration") { parameter.last() } else { None };
            let parameter = inner.unwrap_or(parameter);
            let is_type = parameter.kind().contains("type_parameter");
            let name = if is_type {
                parameter.child("type_identifier")
            } else {
                Declarator::of(parameter.field("declarator")).name
            };
            let name = Name::of(name.map_or("", Node::text));
            let variable = self.w.type_variable(name);
            let ty = self.w.add(Expr::Variable(variable));
            if let Some(default) = parameter.field("default_type") {
                let default = self.ty(default);
                self.w.default_to(variable, default);
            }
            self.optional_type(parameter.field("type"));
            self.optional(parameter.field("default_value"));
            self.w.bind(name, if is_type { ty } else { ExprId::EXTERNAL }, TYPE_OR_VALUE, Bind::DECLARED);
            ty
        };
        list.children().map(declare).collect()
    }
}
