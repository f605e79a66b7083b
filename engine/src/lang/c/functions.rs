//! Functions, methods, prototypes, lambdas, and the macros that stand for a function's head.

use kenning_index_format::{NodeFlags, NodeKind};

use super::tokens::{Kind, Token, Tokens, is_capitals, is_word_byte};
use super::types::{Declarator, bare, last_word, segments, spelled};
use super::walk::{Walk, Written};
use super::{MACRO, VALUE};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, SignatureId, Space, SymbolId, Takes};

const ENTRY_POINTS: &[&str] = &["main", "wmain", "WinMain", "wWinMain", "DllMain", "LLVMFuzzerTestOneInput"];
/// Attributes that have a function run or kept although nothing calls it.
const REGISTERING_ATTRIBUTES: &[&str] = &["constructor", "destructor", "used", "section", "interrupt"];

impl<'t> Walk<'_, 't> {
    pub fn function_definition(&mut self, written: Written<'t>) {
        let node = written.node;
        let declarator = Declarator::of(node.field("declarator"));
        let (Some(name), Some(function)) = (declarator.name, declarator.function) else {
            return node.field("body").into_iter().for_each(|body| self.declaration(Written::plain(body)));
        };
        if is_split_macro(node, name) {
            return self.macro_function(node, function);
        }
        self.function(written, declarator, name, self.w.scope());
    }

    /// In C it says nothing that a call needs, but for `static`.
    pub fn prototype(&mut self, written: Written<'t>, declarator: Declarator<'t>, name: Node<'t>) {
        let scope = self.w.scope();
        if written.says("static") && self.is_namespace(scope) {
            self.statics.insert(name.text());
        }
        if self.is_cpp && (self.is_class(scope) || self.is_namespace(scope)) && !name.is("qualified_identifier") {
            self.function(written, declarator, name, scope);
        }
    }

    /// Defines or declares a function in `home`, or in the class that qualifies its name.
    pub fn function(&mut self, written: Written<'t>, declarator: Declarator<'t>, name: Node<'t>, mut home: ScopeId) {
        let segments = segments(name);
        let Some((&last, qualifiers)) = segments.split_last() else { return };
        let (word, node) = (spelled(bare(last)), written.node);
        let outer = self.w.save();
        let mut class = self.class_name(home);
        if let Some(&owner) = qualifiers.last() {
            self.enter_owner(qualifiers, written.templates(), false);
            home = self.w.scope();
            class = self.names_class(owner).then(|| Name::of(bare(owner).text()));
        }
        let is_constructor = class == Some(Name::of(&word));
        let is_linked = self.is_linked(written, &word);
        // A pure virtual method is what a call of it names, and a defaulted one is defined here.
        let is_pure = declarator.value.is_some_and(|value| value.text() == "0") || node.has("pure_virtual_clause");
        let is_defined = is_pure || (node.is("function_definition") && !node.has("delete_method_clause"));
        let symbol = is_defined.then(|| {
            let mut flags = if is_linked || class.is_some() || !qualifiers.is_empty() {
                self.visibility()
            } else {
                NodeFlags::empty()
            };
            flags.set(NodeFlags::CONSTRUCTOR, is_constructor);
            flags.set(
                NodeFlags::IMPLICIT,
                word.starts_with('~') || word.starts_with("operator") && !bare(last).kind().ends_with("identifier"),
            );
            flags.set(NodeFlags::ENTRY, class.is_none() && ENTRY_POINTS.contains(&&*word));
            flags.set(NodeFlags::DECORATED, is_registered(written));
            let kind = if class.is_some() { NodeKind::Method } else { NodeKind::Function };
            let body = node.child("field_initializer_list").or(node.field("body"));
            self.w.define(Definition {
                name: &word,
                start: written.start,
                body,
                flags,
                ..Definition::new(kind, bare(last), node)
            })
        });
        let applied = qualifiers.iter().filter(|&&qualifier| bare(qualifier) != qualifier).count();
        let signature = self.signature_and_body(written, declarator, symbol, applied);
        self.w.leave(outer);

        let value = self.w.add(Expr::Function(signature));
        let mut flags = if self.is_cpp { Bind::OVERLOAD } else { Bind::empty() };
        flags.set(Bind::FINAL, word.starts_with('~') || self.is_never_virtual(written, home));
        if let Some(role) = is_constructor.then_some(Name::CONSTRUCTOR).or((word == "operator()").then_some(Name::CALL))
        {
            self.w.bind_in(home, role, value, Space::VALUE, flags | Bind::DEFINITION);
        }
        if !is_constructor {
            self.publish_in(home, &word, value, Space::VALUE, flags);
        }
        if is_linked && is_defined {
            self.link(&word);
        }
    }

    fn class_name(&mut self, scope: ScopeId) -> Option<Name> {
        let ScopeKind::Class { symbol, .. } = self.w.scope_kind(scope) else { return None };
        Some(Name::of(&self.w.shown(symbol).name))
    }

    /// A method that does not say `virtual` may still be so by a base class.
    fn is_never_virtual(&self, written: Written, home: ScopeId) -> bool {
        let class = written.start.parent().and_then(Node::parent);
        matches!(self.w.scope_kind(home), ScopeKind::Class { .. })
            && (written.says("static")
                || written.start != written.node
                || (!written.says("virtual") && class.is_some_and(|class| !class.has("base_class_clause"))))
    }

    /// `class_templates` of the headings belong to the class that qualifies the name.
    fn signature_and_body(
        &mut self,
        written: Written<'t>,
        declarator: Declarator<'t>,
        symbol: Option<SymbolId>,
        class_templates: usize,
    ) -> SignatureId {
        let node = written.node;
        let (signature, outer) = self.w.enter_function(symbol);
        if let Some(list) = written.templates().skip(class_templates).last() {
            let generics = self.template_parameters(list);
            self.w.set_function_generics(&generics);
        }
        let cast = declarator.name.map(last_word).filter(|name| name.is("operator_cast"));
        let written_type = cast.unwrap_or(node).field("type");
        let mut result = self.optional_type(written_type);
        result = self.pointer_to(result, declarator.indirections);
        self.parameters(declarator.function);
        match declarator.function.and_then(|function| function.child("trailing_return_type")) {
            Some(trailing) => self.returns(trailing),
            None if written_type.is_some_and(|ty| ty.is("placeholder_type_specifier")) => {}
            None => {
                let value = if self.is_cpp { self.w.instance(result) } else { ExprId::EXTERNAL };
                self.w.returns(value);
            }
        }
        if node.is("function_definition") {
            // An old-style definition declares its parameters before its body.
            for part in node.children().filter(|part| {
                part.field_name() == "body"
                    || matches!(part.kind(), "declaration" | "field_initializer_list" | "try_statement" | "ERROR")
            }) {
                self.statement(part);
            }
        }
        self.w.leave(outer);
        signature
    }

    fn returns(&mut self, ty: Node<'t>) {
        let ty = self.ty(ty);
        let value = self.w.instance(ty);
        self.w.returns(value);
    }

    fn parameters(&mut self, function: Option<Node<'t>>) {
        let list = function.and_then(|function| function.field("parameters"));
        for parameter in list.into_iter().flat_map(Node::parts).filter(|part| part.is_named() || part.is("...")) {
            if parameter.text() == "void" {
                continue;
            }
            let name = Declarator::of(parameter.field("declarator")).name;
            let base = self.optional_type(parameter.field("type"));
            let ty = self.declared_type(base, parameter.field("declarator"));
            self.optional(parameter.field("default_value"));
            let mut value = ExprId::EXTERNAL;
            if self.is_cpp {
                let takes = match parameter.kind() {
                    "optional_parameter_declaration" => Takes::OPTIONAL,
                    "variadic_parameter_declaration" | "..." => Takes::VARIADIC,
                    _ => Takes::empty(),
                };
                let type_end = name.or(parameter.child("=")).map_or(parameter.range().end, |end| end.range().start);
                let written = parameter.source().get(parameter.range().start..type_end).unwrap_or_default();
                value = self.w.parameter(Name::NONE, Some(ty).filter(|_| base != ExprId::UNKNOWN), takes, written);
            }
            name.or(Some(parameter).filter(|it| it.is("identifier")))
                .into_iter()
                .for_each(|name| self.bind_local(name, value));
        }
    }

    pub fn lambda(&mut self, node: Node<'t>) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        for capture in node.field("captures").into_iter().flat_map(Node::children) {
            if let Some(name) = capture.field("left") {
                let value = self.optional(capture.field("right"));
                self.w.bind(Name::of(name.text()), value, Space::VALUE, Bind::empty());
            }
        }
        node.field("template_parameters").into_iter().for_each(|list| _ = self.template_parameters(list));
        let declarator = node.field("declarator");
        self.parameters(declarator);
        declarator.and_then(|it| it.child("trailing_return_type")).into_iter().for_each(|ty| self.returns(ty));
        node.field("body").into_iter().for_each(|body| self.statement(body));
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }

    /// `MACRO(arguments);` or `MACRO(arguments) = value;` outside any function: it registers or defines
    /// what it is given.
    pub fn top_level_macro(&mut self, node: Node<'t>, value: Option<Node<'t>>) {
        let range = node.range().start..value.map_or(node.range().end, |value| value.range().start);
        let tokens: Vec<Token> =
            Tokens::within(node.source().get(range).unwrap_or_default(), node.range().start).collect();
        self.unparsed(node, &tokens, |_| true);
        self.pasted.extend(tokens.iter().skip(2).filter(|token| token.is_word()).map(|token| token.text));
        self.optional(value);
    }

    /// `TEST(Suite, Name) { ... }`, `TEST_CASE("name") { ... }` or `HANDLER(name, ...) { ... }`: a function that
    /// the macro registers, named by the macro's first arguments.
    fn macro_function(&mut self, node: Node<'t>, function: Node<'t>) {
        let start = node.range().start;
        let tokens: Vec<Token> =
            Tokens::within(node.source().get(start..function.range().end).unwrap_or_default(), start).collect();
        let [used, _, arguments @ ..] = &tokens[..] else { return };
        let upper = used.text.to_ascii_uppercase();
        let is_test = upper.split('_').any(|word| matches!(word, "TEST" | "SCENARIO" | "BENCHMARK"));
        let is_implicit_int =
            !is_test && !is_capitals(used.text) && !arguments.iter().any(|token| is_capitals(token.text));
        let (suite, name) = match arguments {
            _ if is_implicit_int => (None, used),
            [suite, _, name, ..] if is_test && suite.is_word() && (name.is_word() || name.kind == Kind::Literal) => {
                // Boost names the case first, and its fixture second.
                if upper.starts_with("BOOST_") { (Some(name), suite) } else { (Some(suite), name) }
            }
            [name, ..] if name.is_word() || name.kind == Kind::Literal => (None, name),
            _ => (None, used),
        };
        let outer = self.w.save();
        let has_fixture = self.is_cpp && upper != "TEST";
        if let Some(suite) = suite {
            self.w.qualify(suite.text);
            if has_fixture {
                let fixture = self.w.lookup(Name::of(suite.text), Space::TYPE);
                let _ = self.w.enter_extension(fixture, Name::NONE);
            }
        }
        let flags = match () {
            () if is_test => NodeFlags::TEST | NodeFlags::TEST_CASE,
            () if name.text == "main" => NodeFlags::ENTRY,
            () => NodeFlags::DECORATED,
        };
        let kind = if suite.is_some() && has_fixture { NodeKind::Method } else { NodeKind::Function };
        let symbol = self.w.define(Definition {
            name: name.text.trim_matches('"'),
            flags,
            ..Definition::new(kind, function, node)
        });
        let (signature, _) = self.w.enter_function(Some(symbol));
        self.w.returns(ExprId::EXTERNAL);
        if !is_implicit_int {
            let used = self.w.lookup(Name::of(used.text), MACRO);
            self.w.reference(used, node);
        }
        self.unparsed(node, arguments, |word| has_fixture && suite.is_some_and(|suite| suite.text == word));
        for parameter in arguments.iter().filter(|token| token.is_word() && !is_test) {
            self.w.bind(Name::of(parameter.text), ExprId::UNKNOWN, VALUE, Bind::DECLARED);
        }
        node.field("body").into_iter().for_each(|body| self.statement(body));
        self.w.leave(outer);
        if is_implicit_int {
            let value = self.w.add(Expr::Function(signature));
            self.publish(name.text, value, Space::VALUE, Bind::empty());
            self.link(name.text);
        }
    }
}

/// Whether a declaration's type and name are two halves of the name of a macro that heads it.
pub fn is_split_macro(declaration: Node, name: Node) -> bool {
    let start = declaration.range().start;
    name.range().start == start + 2 && name.source().as_bytes().get(start + 1).is_some_and(|&byte| is_word_byte(byte))
}

/// The parser did not see the attributes, which may stand before the definition as well as in it.
fn is_registered(written: Written) -> bool {
    let source = written.node.source();
    let start = written.start.previous().map_or(0, |previous| previous.range().end);
    let end = written.node.field("body").map_or(start, |body| body.range().start);
    let head = source.get(start..end).unwrap_or_default();
    head.contains("__attribute")
        && Tokens::of(head).any(|token| REGISTERING_ATTRIBUTES.contains(&token.text.trim_matches('_')))
}
