//! Imports and exports, in ES modules and in CommonJS, and TypeScript's namespaces.

use kenning_index_format::{NodeFlags, NodeKind};

use super::assignments::Holder;
use super::functions::Named;
use super::operators::Operator;
use super::walk::{
    Intro, Receiver, Walk, arguments, callee_text, is_capitalized, is_function, is_path, key_text, name_of,
    string_text, unwrapped,
};
use super::{DEFAULT, EXPORTS, NAMESPACE};
use crate::extract::{ImportRow, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space};

/// What compilers wrap a `require` in when they turn an ES module into CommonJS.
const INTEROP_HELPERS: &[&str] =
    &["__importDefault", "__importStar", "__toESM", "_interopRequireDefault", "_interopRequireWildcard"];

/// The module that a statement imports from.
#[derive(Clone, Copy)]
struct Source<'t> {
    row: ImportRow<'t>,
    module: ExprId,
}

impl Source<'_> {
    fn starred(self) -> Self {
        Self { row: ImportRow { name: "*", ..self.row }, ..self }
    }
}

impl Walk<'_> {
    fn source<'t>(&mut self, specifier: Node<'t>, type_only: bool) -> Option<Source<'t>> {
        let text = string_text(specifier)?;
        let row = ImportRow { module: text, name: "", alias: "", at: specifier, type_only };
        Some(Source { row, module: self.w.module(text) })
    }

    /// Notes the import of a whole module.
    fn take_whole(&mut self, source: Source, alias: &str) -> ExprId {
        self.modules.insert(Name::of(alias));
        self.w.import(ImportRow { alias, ..source.row }, source.module, ExprId::NOTHING);
        source.module
    }

    /// Notes the import of one name, written at `at`.
    fn take(&mut self, source: Source, name: &str, alias: &str, at: Node) -> ExprId {
        let item = self.w.member(source.module, Name::of(name), Space::ANY);
        let alias = if alias == name { "" } else { alias };
        let type_only = source.row.type_only || at.has("type");
        self.w.import(ImportRow { name, alias, at, type_only, ..source.row }, source.module, item);
        item
    }

    fn bind_import(&mut self, name: &str, value: ExprId) {
        self.w.bind(Name::of(name), value, Space::ANY, Bind::DEFINITION | Bind::UNEXPORTED | Bind::HOISTED);
    }

    pub fn import(&mut self, node: Node) {
        let required = node.child("import_require_clause");
        let specifier = required.unwrap_or(node).field("source");
        let Some(source) = specifier.and_then(|specifier| self.source(specifier, node.has("type"))) else { return };
        if let Some(name) = required.and_then(Node::first) {
            let module = self.take_whole(source, name.text());
            let value = self.operate(Operator::Require, &[module]);
            return self.bind_import(name.text(), value);
        }
        let mut takes_any = false;
        for part in node.child("import_clause").into_iter().flat_map(Node::children) {
            for item in if part.is("named_imports") { part.children().collect() } else { vec![part] } {
                let local = item.last().unwrap_or(item).text();
                let value = match item.kind() {
                    "namespace_import" => self.take_whole(source.starred(), local),
                    "identifier" => self.take(source, "default", local, item),
                    _ => self.take(source, item.field("name").map_or(local, key_text), local, item),
                };
                self.bind_import(local, value);
                takes_any = true;
            }
        }
        if !takes_any {
            self.take_whole(source, "");
        }
    }

    /// `import Short = Some.Long.Name`.
    pub fn import_alias(&mut self, node: Node, intro: Intro) {
        let (Some(name), Some(target)) = (node.first(), node.last()) else { return };
        let value = self.qualified(target, Space::ANY);
        self.declare(intro, name_of(name), value, Space::ANY, Bind::DEFINITION);
    }

    fn bind_export(&mut self, name: Name, value: ExprId) {
        let starred = if name == DEFAULT || name == EXPORTS { Bind::UNSTARRED } else { Bind::empty() };
        self.w.bind(name, value, Space::ANY, Bind::DEFINITION | Bind::EXPORT_ONLY | starred);
    }

    pub fn export(&mut self, node: Node) {
        if let Some(declaration) = node.field("declaration") {
            return self.export_declaration(node, declaration);
        }
        if let Some(value) = node.field("value") {
            let value = self.exported_value(value, node, false);
            return self.bind_export(DEFAULT, value);
        }
        if let Some(value) = node.first().filter(|_| node.has("=")) {
            let value = self.exported_value(value, node, false);
            return self.export_whole(value);
        }
        let source = node.field("source").and_then(|specifier| self.source(specifier, node.has("type")));
        match (node.child("export_clause"), node.child("namespace_export"), source) {
            (Some(clause), ..) => clause.children().for_each(|specifier| self.export_name(specifier, source)),
            (_, Some(namespace), Some(source)) => {
                let name = namespace.parts().last().map_or("", key_text);
                let module = self.take_whole(source.starred(), name);
                self.bind_export(Name::of(name), module);
            }
            (.., Some(source)) => {
                self.w.import(source.starred().row, source.module, ExprId::NOTHING);
                self.w.wildcard(source.module, Bind::EXPORT_ONLY, vec![DEFAULT, EXPORTS]);
            }
            _ => {}
        }
    }

    fn export_declaration(&mut self, node: Node, declaration: Node) {
        let Some(name) = declaration.field("name").filter(|_| node.has("default")) else {
            return self.declaration(declaration, Intro { start: node, is_exported: true });
        };
        self.declaration(declaration, Intro { start: node, is_exported: false });
        let value = self.exported_name(name);
        self.bind_export(DEFAULT, value);
    }

    fn exported_name(&mut self, name: Node) -> ExprId {
        self.exported.push(name_of(name));
        self.w.lookup(name_of(name), Space::ANY)
    }

    fn export_name(&mut self, specifier: Node, source: Option<Source>) {
        let Some(name) = specifier.field("name") else { return };
        let public = key_text(specifier.field("alias").unwrap_or(name));
        let value = match source {
            Some(source) => self.take(source, key_text(name), public, specifier),
            None => self.exported_name(name),
        };
        self.bind_export(Name::of(public), value);
    }

    /// The value of `export default` or `module.exports =`. An unnamed constant is `default`. With
    /// `is_spread`, the properties of an object literal are the module's own exports.
    pub fn exported_value(&mut self, value: Node, start: Node, is_spread: bool) -> ExprId {
        let inner = unwrapped(value);
        let name = inner.field("name");
        let named = Named {
            name: name.map_or("default", Node::text),
            at: name.unwrap_or(inner),
            node: start,
            start,
            flags: NodeFlags::EXPORTED,
        };
        match inner.kind() {
            "identifier" => self.exported_name(inner),
            "object" if is_spread => {
                let module = self.w.add(Expr::Object(ScopeId::ROOT));
                self.properties(inner, Holder::object(ScopeId::ROOT, None, module));
                module
            }
            _ if is_function(inner) || inner.is("class") => {
                let defined = self.definition(named, NodeKind::Function, value, Receiver::UNKNOWN);
                let unnamed = self.w.symbol_of(defined).filter(|_| name.is_none());
                unnamed.into_iter().for_each(|symbol| self.w.name_after_file(symbol));
                defined
            }
            _ if is_path(inner) || callee_text(inner) == "require" || self.w.in_function() => self.expression(value),
            _ => match wrapped_component(inner) {
                Some(component) => {
                    let (result, component) = (self.expression(value), self.exported_name(component));
                    let component = self.operate(Operator::IfCallable, &[component]);
                    let component = self.w.add(Expr::Inferred(component));
                    self.w.fallback(component, result)
                }
                None => self.default_constant(named, value),
            },
        }
    }

    fn default_constant(&mut self, named: Named, value: Node) -> ExprId {
        let symbol = self.w.define(named.definition(NodeKind::Constant, Some(value)));
        let outer = self.w.enter_initializer(symbol);
        let value = self.expression(value);
        let held = self.w.add(Expr::Inferred(value));
        self.w.hold(symbol, held);
        self.w.leave(outer);
        self.w.add(Expr::Symbol(symbol))
    }

    /// `module.exports = value`.
    pub fn export_whole(&mut self, value: ExprId) {
        if self.w.get(value) != Expr::Object(ScopeId::ROOT)
            && self.w.bound_in(ScopeId::ROOT, EXPORTS).all(|known| known.value != value)
        {
            let outer = self.w.reenter(ScopeId::ROOT);
            self.bind_export(EXPORTS, value);
            self.w.wildcard(value, Bind::EXPORT_ONLY, vec![DEFAULT, EXPORTS]);
            self.w.leave(outer);
            if let Some(symbol) = self.w.symbol_of(value) {
                self.w.shown(symbol).flags |= NodeFlags::EXPORTED;
            }
        }
    }

    /// Passes on all the members of an object, as `export *` does those of a module.
    pub fn export_members(&mut self, source: Node) {
        let source = self.expression(source);
        let outer = self.w.reenter(ScopeId::ROOT);
        self.w.wildcard(source, Bind::EXPORT_ONLY, vec![DEFAULT, EXPORTS]);
        self.w.leave(outer);
    }

    /// Notes that a name is exported, if it is put among a module's exports.
    pub fn note_export(&mut self, holder: Holder, value: Node) {
        if holder.scope == ScopeId::ROOT && value.kind().ends_with("identifier") {
            self.exported.push(name_of(value));
        }
    }

    pub fn is_exports(&self, node: Node) -> bool {
        match node.text() {
            "module.exports" => true,
            // A bundler's wrapper takes the real `exports` as a parameter.
            "exports" => self.w.visible(name_of(node)).is_none_or(|known| !known.flags.contains(Bind::DEFINITION)),
            _ => false,
        }
    }

    pub fn own_exports(&mut self) -> ExprId {
        let module = self.w.add(Expr::Object(ScopeId::ROOT));
        self.operate(Operator::Require, &[module])
    }

    /// The module that `import("...")` names.
    pub fn module_named(&mut self, call: Node) -> Option<ExprId> {
        let source = self.source(arguments(call).next()?, true)?;
        Some(self.take_whole(source, ""))
    }

    fn required_source<'t>(&mut self, call: Node<'t>) -> Option<Source<'t>> {
        let argument = arguments(call).next()?;
        match callee_text(call) {
            "require" => self.source(argument, false).or_else(|| {
                let at = beside_file(argument)?;
                let module = string_text(at)?;
                let row = ImportRow { module, name: "", alias: "", at, type_only: false };
                Some(Source { row, module: self.w.module(&format!("./{module}")) })
            }),
            helper if INTEROP_HELPERS.contains(&helper) => self.required_source(argument),
            _ => None,
        }
    }

    /// The value of `require("...")` or `import("...")`.
    pub fn loaded(&mut self, call: Node) -> Option<ExprId> {
        if callee_text(call) == "import" {
            let source = self.source(arguments(call).next()?, false)?;
            let module = self.take_whole(source, "");
            // A lazy loader takes the default export without naming it.
            let default = self.w.member(module, DEFAULT, Space::VALUE);
            let is_handed_over = call
                .parent()
                .is_some_and(|user| matches!(user.kind(), "arrow_function" | "return_statement" | "arguments"));
            if is_handed_over {
                self.w.reference(default, call);
            }
            return Some(self.w.literal("Promise", &[module]));
        }
        let source = self.required_source(call)?;
        let module = self.take_whole(source, "");
        let value = self.operate(Operator::Require, &[module]);
        if call.parent().is_some_and(|user| !user.is("expression_statement")) {
            self.note_passed(value, call);
        }
        Some(value)
    }

    /// Notes the use of a module that is written at `node`, unless only a named member of it is taken.
    pub fn note_passed(&mut self, module: ExprId, node: Node) {
        let is_taken_apart = |user: Node| {
            user.is("member_expression") || user.field("name").is_some_and(|name| name.is("object_pattern"))
        };
        if !node.parent().is_some_and(is_taken_apart) {
            let passed = self.operate(Operator::Pass, &[module]);
            self.w.reference(passed, node);
        }
    }

    /// Binds `const pattern = require("...")` or `require("...").name` as an import. False if it is none.
    pub fn required(&mut self, pattern: Node, value: Node, intro: Intro) -> bool {
        let member = value.field("property");
        let call = if member.is_some() { value.first() } else { Some(value) };
        let is_simple =
            |part: Node| part.first().is_none() || part.field("value").is_some_and(|to| to.is("identifier"));
        let is_plain = pattern.is("identifier")
            || (pattern.is("object_pattern") && member.is_none() && pattern.children().all(is_simple));
        let Some(source) = call.filter(|_| is_plain).and_then(|call| self.required_source(call)) else { return false };
        let locals: Vec<Node> = if pattern.is("identifier") { vec![pattern] } else { pattern.children().collect() };
        for part in locals {
            let local = part.last().unwrap_or(part).text();
            let value = match member {
                Some(member) => self.take(source, member.text(), local, member),
                None if part != pattern => self.take(source, key_text(part.first().unwrap_or(part)), local, part),
                None => {
                    let module = self.take_whole(source, local);
                    self.operate(Operator::Require, &[module])
                }
            };
            self.declare(intro, Name::of(local), value, Space::ANY, Bind::DEFINITION);
        }
        true
    }

    /// `if (require.main === module)` marks a file that is run as a program.
    pub fn note_entry_point(&mut self, condition: Node) {
        let test = condition.text();
        if !self.w.in_function() && (test.contains("require.main") || test.contains("import.meta.main")) {
            self.w.flag_file(NodeFlags::ENTRY);
        }
    }

    pub fn ambient(&mut self, node: Node, intro: Intro) {
        let Some(inner) = node.first() else { return };
        let was_ambient = self.is_ambient;
        if node.has("global") {
            let scope = self.global_scope();
            let outer = self.w.reenter(scope);
            self.is_ambient = true;
            self.statements(inner);
            self.w.leave(outer);
        } else {
            self.is_ambient |= matches!(inner.kind(), "module" | "internal_module");
            self.declaration(inner, intro);
        }
        self.is_ambient = was_ambient;
    }

    pub fn namespace(&mut self, node: Node, mut intro: Intro) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("body")) else { return };
        let (outer, augmented) = (self.w.save(), self.augmented);
        if let Some(specifier) = string_text(name) {
            self.augmented = self.survey.is_module.then(|| self.w.module(specifier));
            let _ = self.w.enter_object();
        } else {
            for segment in name.text().split('.').map(str::trim) {
                self.augmented = self.augmented.map(|module| self.w.member(module, Name::of(segment), NAMESPACE));
                self.enter_namespace(Name::of(segment), intro, has_values(body));
                intro.is_exported = true;
            }
            self.w.show_namespace(&enclosing_names(node));
        }
        self.statements(body);
        self.w.leave(outer);
        self.augmented = augmented;
    }

    /// A namespace lends its members to a function, a class or an enum of the same name.
    fn enter_namespace(&mut self, name: Name, intro: Intro, has_values: bool) {
        let key = (self.w.scope(), name);
        let known = self.reopened.get(&key).copied();
        let scope = known.unwrap_or_else(|| self.object_scope());
        self.reopened.insert(key, scope);
        let object = self.w.add(Expr::Object(scope));
        let is_taken = |space| self.w.bound_in(key.0, name).any(|binding| binding.space.contains(space));
        let mut space = if is_taken(NAMESPACE) { Space::empty() } else { NAMESPACE };
        if !is_taken(Space::VALUE) {
            space.set(Space::VALUE, has_values);
        } else if known.is_none() {
            self.attach(name, object);
        }
        self.declare(intro, name, object, space, Bind::DEFINITION);
        let _ = self.w.reenter(scope);
    }
}

/// The path in `__dirname + path` or `join(__dirname, path)`.
fn beside_file(node: Node<'_>) -> Option<Node<'_>> {
    let mut operands = node.field("arguments").unwrap_or(node).children();
    let (folder, path) = (operands.next()?, operands.next()?);
    (folder.text() == "__dirname" && operands.next().is_none()).then_some(path)
}

/// Whether a namespace holds more than types.
fn has_values(body: Node) -> bool {
    body.children().any(|statement| {
        let declared = statement.field("declaration").unwrap_or(statement);
        match declared.field("body").filter(|_| declared.is("internal_module")) {
            Some(inner) => has_values(inner),
            None => !matches!(declared.kind(), "interface_declaration" | "type_alias_declaration"),
        }
    })
}

/// The dotted names of a namespace and those around it.
fn enclosing_names(namespace: Node) -> String {
    let around = std::iter::successors(Some(namespace), |node| node.parent());
    let names =
        around.filter(|node| matches!(node.kind(), "internal_module" | "module")).filter_map(|node| node.first());
    let mut names: Vec<&str> = names.filter(|name| !name.is("string")).map(Node::text).collect();
    names.reverse();
    names.join(".")
}

/// `Card` in `memo(Card)` or `connect(...)(withRouter(Card))`.
fn wrapped_component(node: Node<'_>) -> Option<Node<'_>> {
    let first = unwrapped(arguments(node).next().filter(|_| node.is("call_expression"))?);
    if first.is("identifier") && is_capitalized(first.text()) { Some(first) } else { wrapped_component(first) }
}
