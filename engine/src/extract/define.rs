//! The part of the walker that defines things: symbols, classes, signatures and imports.

use kenning_index_format::{NodeFlags, NodeKind};

use super::walker::{Body, dotted};
use super::{Node, Outer, Walker, text};
use crate::facts::{
    Anchor, Base, BaseKind, Expr, ExprId, Import, Importing, List, Name, OutlineImport, OutlineSymbol, Parameter,
    ScopeKind, Signature, SignatureId, Symbol, SymbolId, Takes, Variable, VariableId, mix,
};

/// A node of the graph, as the source has it.
#[derive(Clone, Copy)]
pub struct Definition<'t> {
    pub kind: NodeKind,
    pub name: &'t str,
    /// Where the name is written.
    pub at: Node<'t>,
    /// The definition, whose text up to `body` is the signature.
    pub node: Node<'t>,
    pub body: Option<Node<'t>>,
    /// Where it starts, if decorators or an `export` come before `node`. The doc comment is above this.
    pub start: Node<'t>,
    pub flags: NodeFlags,
}

impl<'t> Definition<'t> {
    pub fn new(kind: NodeKind, name: Node<'t>, node: Node<'t>) -> Self {
        Self {
            kind,
            name: name.text(),
            at: name,
            node,
            body: node.field("body"),
            start: node,
            flags: NodeFlags::empty(),
        }
    }
}

/// One row of the `imports` table. An empty string stands for a part that the import does not have.
#[derive(Clone, Copy)]
pub struct ImportRow<'t> {
    pub module: &'t str,
    pub name: &'t str,
    pub alias: &'t str,
    pub at: Node<'t>,
    pub type_only: bool,
}

impl Walker {
    /// Adds a node. Nothing finds it until [`Expr::Symbol`] or [`Expr::Function`] of it is bound.
    pub fn define(&mut self, definition: Definition) -> SymbolId {
        let Definition { kind, name, at, node, body, start, flags } = definition;
        let parent = self.symbol();
        let inherited = parent.map_or(NodeFlags::empty(), |parent| self.flags(parent) & NodeFlags::TEST);
        self.outline.symbols.push(OutlineSymbol {
            name: name.to_owned(),
            scoped: dotted(&self.labels[self.here.prefix], name),
            namespace: self.labels[self.here.namespace].clone(),
            kind,
            flags: flags | inherited,
            parent,
            key: 0,
            line: at.line(),
            start_line: start.line().min(at.line()),
            end_line: node.end_line().max(at.line()),
            signature: text::signature(node, node.range().start, body),
            doc: text::doc_above(start),
            body_hash: text::body_hash(start, node, at),
        });
        self.facts.symbols.push(Symbol {
            anchor: Anchor { key: Name::NONE, tag: Name::of(name) },
            kind,
            parent,
            line: at.line(),
            body: None,
            value: ExprId::NOTHING,
            generics: List::default(),
        });
        self.parameter_types.push(0);
        SymbolId::at(self.facts.symbols.len() - 1)
    }

    /// Makes one node of a symbol and a later definition that continues it: the next overload
    /// signature, the implementation, a property's setter. With `takes_over`, the node's line and
    /// signature become those of the later one.
    pub fn continue_definition(&mut self, symbol: SymbolId, definition: Definition, takes_over: bool) {
        let Definition { at, node, body, start, flags, .. } = definition;
        let shown = &mut self.outline.symbols[symbol.index()];
        shown.end_line = node.end_line().max(shown.end_line);
        shown.body_hash = mix(shown.body_hash, text::body_hash(start, node, at));
        shown.flags |= flags;
        if shown.doc.is_empty() {
            shown.doc = text::doc_above(start);
        }
        if takes_over {
            shown.line = at.line();
            shown.signature = text::signature(node, node.range().start, body);
            self.facts.symbols[symbol.index()].line = at.line();
        }
    }

    /// Starts a symbol's signature after `annotation`, where the grammar puts annotations inside a definition.
    pub fn start_signature_after(&mut self, symbol: SymbolId, definition: Definition, annotation: Node) {
        self.shown(symbol).signature = text::signature(definition.node, annotation.range().end, definition.body);
    }

    /// Has the graph call a top-level symbol after its file.
    pub fn name_after_file(&mut self, symbol: SymbolId) {
        self.outline.unnamed = Some(symbol);
    }

    /// The node as it stands, for what a [`Definition`] cannot say.
    pub fn shown(&mut self, symbol: SymbolId) -> &mut OutlineSymbol {
        &mut self.outline.symbols[symbol.index()]
    }

    pub fn flags(&self, symbol: SymbolId) -> NodeFlags {
        self.outline.symbols[symbol.index()].flags
    }

    pub fn kind(&self, symbol: SymbolId) -> NodeKind {
        self.facts.symbols[symbol.index()].kind
    }

    /// Every symbol so far.
    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = SymbolId> + use<> {
        (0..self.facts.symbols.len()).map(SymbolId::at)
    }

    /// The symbol that an expression defines, if any.
    pub fn symbol_of(&self, expr: ExprId) -> Option<SymbolId> {
        self.facts.symbol_of(expr)
    }

    /// Sets the doc, for languages that do not put it in a comment above.
    pub fn document(&mut self, symbol: SymbolId, doc: &str) {
        self.shown(symbol).doc = text::doc(doc);
    }

    /// Makes the symbol the owner of the uses and definitions that follow, without a scope: for its
    /// decorators, supertypes and default values.
    pub fn enter_symbol(&mut self, symbol: SymbolId) -> Outer {
        let outer = self.enter_initializer(symbol);
        (self.here.symbol, self.here.holder) = (Some(symbol), None);
        outer
    }

    /// For a constant's initializer: its references and lambdas belong to the constant, and its calls,
    /// which run at once, to the file.
    pub fn enter_initializer(&mut self, constant: SymbolId) -> Outer {
        let outer = self.save();
        self.here.holder = Some(constant);
        self.here.prefix = self.label(self.outline.symbols[constant.index()].scoped.clone());
        outer
    }

    /// Adds to what a constant holds, or sets the type that an alias stands for.
    pub fn hold(&mut self, symbol: SymbolId, value: ExprId) {
        let held = self.facts.symbols[symbol.index()].value;
        self.facts.symbols[symbol.index()].value =
            if held == ExprId::NOTHING { value } else { self.union(&[held, value]) };
    }

    /// Gives a class or an alias its type parameters: those in `types`, in order of appearance.
    pub fn set_generics(&mut self, symbol: SymbolId, types: &[ExprId]) {
        self.facts.symbols[symbol.index()].generics = self.list(types);
    }

    // Classes.

    /// Enters a class's body, or goes back into it. All classes with the same `shared` name, in any
    /// file, are one class; [`Name::NONE`] keeps it closed.
    pub fn enter_class(&mut self, symbol: SymbolId, shared: Name) -> Outer {
        let outer = self.enter_symbol(symbol);
        let _ = match self.facts.symbols[symbol.index()].body {
            Some(body) => self.reenter(body),
            None => self.enter_scope(ScopeKind::Class { symbol, shared }),
        };
        self.facts.symbols[symbol.index()].body = Some(self.here.scope);
        self.here.this = Some(self.here.scope);
        outer
    }

    /// Enters a block of members for the type `target`, which may be defined anywhere. `name` is that
    /// type's own name, or [`crate::resolve::ANY_TYPE`] if the target is a type parameter.
    pub fn enter_extension(&mut self, target: ExprId, name: Name) -> Outer {
        let outer = self.enter_scope(ScopeKind::Extension { target, name });
        self.here.this = Some(self.here.scope);
        outer
    }

    /// Lets the type called `aliased` find the extensions that are written for an alias of it.
    pub fn publish_alias(&mut self, alias: SymbolId, aliased: Name) {
        let target = self.add(Expr::Symbol(alias));
        let outer = self.enter_extension(target, crate::resolve::Part::ALIASES.join(aliased));
        self.leave(outer);
    }

    /// Adds a supertype to the class or extension that the walk is in. Add them in look-up order.
    pub fn base(&mut self, ty: ExprId, kind: BaseKind, at: Node) {
        if let Some(scope) = self.here.this {
            self.facts.scopes[scope.index()].bases.push(Base { ty, kind, line: at.line() });
        }
    }

    /// A new type parameter. Bind [`Expr::Variable`] of it in a block around the generic definition.
    pub fn type_variable(&mut self, name: Name) -> VariableId {
        self.facts.variables.push(Variable {
            anchor: Anchor::UNSET,
            name,
            bound: ExprId::UNKNOWN,
            default: ExprId::UNKNOWN,
        });
        self.variable_owners.push(self.symbol());
        VariableId::at(self.facts.variables.len() - 1)
    }

    /// Adds a type that the parameter is known to extend.
    pub fn constrain(&mut self, variable: VariableId, ty: ExprId) {
        let (known, bound) = (self.facts.variables[variable.index()].bound, self.instance(ty));
        self.facts.variables[variable.index()].bound =
            if known == ExprId::UNKNOWN { bound } else { self.intersection(&[known, bound]) };
    }

    pub fn default_to(&mut self, variable: VariableId, ty: ExprId) {
        self.facts.variables[variable.index()].default = self.instance(ty);
    }

    // Functions.

    /// Enters a function: a named one with its symbol; a lambda, a function type or a prototype
    /// without. Its parameters and its body share the new scope.
    pub fn enter_function(&mut self, symbol: Option<SymbolId>) -> (SignatureId, Outer) {
        let outer = symbol.map_or(self.save(), |symbol| self.enter_symbol(symbol));
        (self.here.symbol, self.here.holder) = (self.symbol(), None);
        self.here.region = self.regions.open(self.here.region, None);
        let _ = self.enter_block();
        self.scopes[self.here.scope.index()].is_function = true;
        let signature = SignatureId::at(self.bodies.len());
        self.here.function = Some(signature);
        self.bodies.push(Body { owner: self.here.symbol, returned: Vec::new(), is_declared: false });
        self.facts.signatures.push(Signature {
            anchor: Anchor::UNSET,
            symbol,
            generics: List::default(),
            parameters: Vec::new(),
            returns: ExprId::NOTHING,
            context: ExprId::UNKNOWN,
        });
        (signature, outer)
    }

    /// The function that the walk is in.
    pub fn function(&self) -> Option<SignatureId> {
        self.here.function
    }

    /// Makes `return`s belong to another function, for blocks that return from the one around them.
    pub fn return_to(&mut self, function: Option<SignatureId>) {
        self.here.function = function.or(self.here.function);
    }

    pub fn signature(&mut self, signature: SignatureId) -> &mut Signature {
        &mut self.facts.signatures[signature.index()]
    }

    /// The type parameters of the current function, in the order that a call may give them.
    pub fn set_function_generics(&mut self, types: &[ExprId]) {
        if let Some(function) = self.here.function {
            self.signature(function).generics = self.list(types);
        }
    }

    /// Adds a parameter to the current function, and returns what to bind its name to: a value of its
    /// type `ty`, or else whatever the function's context expects. `name` is what a named argument
    /// calls it; `written` is its type as written, with any label, which tells overloads apart.
    pub fn parameter(&mut self, name: Name, ty: Option<ExprId>, takes: Takes, written: &str) -> ExprId {
        let Some(signature) = self.here.function else { return ExprId::UNKNOWN };
        let declared = ty.map(|ty| self.instance(ty));
        let row = self.signature(signature);
        let index = row.parameters.iter().filter(|other| !other.takes.contains(Takes::RECEIVER)).count() as u32;
        row.parameters.push(Parameter { name, value: declared.unwrap_or(ExprId::UNKNOWN), takes });
        if let Some(symbol) = row.symbol {
            let types = &mut self.parameter_types[symbol.index()];
            *types = written
                .bytes()
                .filter(|byte| !byte.is_ascii_whitespace())
                .fold(mix(*types, 0), |hash, byte| mix(hash, byte.into()));
        }
        declared.unwrap_or_else(|| self.add(Expr::Parameter { signature, index }))
    }

    /// Declares the value that the current function gives, whatever its `return`s say.
    pub fn returns(&mut self, value: ExprId) {
        if let Some(function) = self.here.function {
            self.signature(function).returns = value;
            self.bodies[function.index()].is_declared = true;
        }
    }

    /// Notes the value of a `return`, or of a body's last expression.
    pub fn returned(&mut self, value: ExprId) {
        let Some(function) = self.here.function else { return };
        if self.bodies[function.index()].is_declared {
            self.expect(value, self.facts.signatures[function.index()].returns);
        } else {
            self.bodies[function.index()].returned.push(value);
        }
    }

    /// What the current function gives: its declared value, or else what its `return`s have given so
    /// far. Wrap it and pass it to [`Walker::returns`] for an `async` function.
    pub fn result(&mut self) -> ExprId {
        self.here.function.map_or(ExprId::UNKNOWN, |function| self.result_of_body(function))
    }

    pub(super) fn result_of_body(&mut self, function: SignatureId) -> ExprId {
        if self.bodies[function.index()].is_declared {
            return self.signature(function).returns;
        }
        let returned = std::mem::take(&mut self.bodies[function.index()].returned);
        let union = self.union(&returned);
        self.bodies[function.index()].returned = returned;
        self.add(Expr::Inferred(union))
    }

    // Imports.

    /// Notes an import of `item` from `module`, or of the module itself if `item` is
    /// [`ExprId::NOTHING`]. It binds nothing.
    pub fn import(&mut self, row: ImportRow, module: ExprId, item: ExprId) {
        let line = row.at.line();
        let mut flags = Importing::empty();
        flags.set(Importing::TYPE_ONLY, row.type_only);
        flags.set(Importing::DEFERRED, self.in_function());
        self.facts.imports.push(Import { module, item, flags, line });
        let [module, name, alias] = [row.module, row.name, row.alias].map(str::to_owned);
        self.outline.imports.push(OutlineImport { module, name, alias, line });
    }
}
