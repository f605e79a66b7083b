//! Assignments, which in JavaScript also define things: exports, prototypes, fields and globals.

use kenning_index_format::{NodeFlags, NodeKind};

use super::ATTACHED;
use super::functions::Named;
use super::variables::Target;
use super::walk::{
    Receiver, Walk, arguments, callee_text, is_function, is_path, last_name, name_of, string_text, unwrapped,
};
use crate::extract::{Node, Outer, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, Space, SymbolId};

/// Something whose members this file may add to.
#[derive(Clone, Copy)]
pub struct Holder {
    pub scope: ScopeId,
    /// The symbol that its functions are named after.
    pub symbol: Option<SymbolId>,
    /// Who sees its members.
    pub side: Bind,
    pub this: ExprId,
}

impl Holder {
    pub fn object(scope: ScopeId, symbol: Option<SymbolId>, this: ExprId) -> Self {
        Self { scope, symbol, side: Bind::EXPORT_ONLY, this }
    }

    pub fn receiver(self) -> Receiver {
        Receiver { value: self.this, holder: Some(self) }
    }

    pub fn bind(self, w: &mut Walker, name: Name, value: ExprId, flags: Bind) {
        w.bind_in(self.scope, name, value, Space::ANY, flags | self.side);
    }

    /// Whether its members are named with no owner: a module's exports, or globals.
    fn is_nameless(self) -> bool {
        self.scope == ScopeId::ROOT || self.side.is_empty()
    }

    pub fn function_kind(self) -> NodeKind {
        if self.is_nameless() { NodeKind::Function } else { NodeKind::Method }
    }
}

/// The targets and the value of `a = b = value`.
pub fn chain(mut node: Node<'_>) -> (Vec<Node<'_>>, Node<'_>) {
    let mut targets = Vec::new();
    loop {
        let inner = if node.is("parenthesized_expression") { node.first().unwrap_or(node) } else { node };
        let (true, Some(left), Some(right)) = (inner.is("assignment_expression"), inner.first(), inner.field("right"))
        else {
            return (targets, node);
        };
        targets.push(left);
        node = right;
    }
}

/// `Kite`, given `Kite.prototype`.
pub fn prototype_owner(node: Node<'_>) -> Option<Node<'_>> {
    node.first().filter(|_| node.is("member_expression") && last_name(node).text() == "prototype")
}

impl Walk<'_> {
    pub fn assignment(&mut self, node: Node) -> ExprId {
        let (targets, value) = chain(node);
        let Some(&first) = targets.iter().find(|target| !self.is_exports(**target)).or(targets.first()) else {
            return ExprId::UNKNOWN;
        };
        let start = node.parent().filter(|parent| parent.is("expression_statement")).unwrap_or(node);
        if let Some(class) = prototype_owner(first).filter(|_| self.is_untyped) {
            return self.replace_prototype(class, value);
        }
        let (result, flags) = if self.is_exports(first) {
            (self.exported_value(value, start, targets.len() == 1), Bind::DEFINITION)
        } else if let Some(defined) = self.assigned_definition(first, value, start) {
            (defined, Bind::DEFINITION)
        } else {
            self.assigned_value(first, value, start)
        };
        // `this.save = this.save.bind(this)` changes nothing that matters here.
        let is_rebound = callee_text(value).strip_suffix(".bind") == Some(first.text());
        for target in targets.into_iter().filter(|_| !is_rebound) {
            if let Some(holder) = target.first().filter(|_| is_path(value)).and_then(|object| self.holder(object)) {
                self.note_export(holder, value);
            }
            self.store(target, result, flags);
        }
        result
    }

    fn assigned_value(&mut self, target: Node, value: Node, start: Node) -> (ExprId, Bind) {
        if let Some(declared) = self.declared_value(start, start) {
            return (self.initialize(Some(value), Some(declared)), Bind::DECLARED);
        }
        let has_lambdas = is_function(value) || value.is("object");
        let expected = (has_lambdas && !self.is_untyped && is_path(target)).then(|| self.path(target));
        let is_export = target.first().is_some_and(|object| self.is_exports(object));
        let owner = if is_export { last_name(target).text() } else { target.text().trim_start_matches("this.") };
        let named = Some(value).filter(|_| is_path(target));
        let result = self.owned_by(owner, named, |walk| walk.expression_for(value, expected));
        let is_alias = (is_path(value) || is_export) && !target.text().starts_with("this.");
        (result, if is_alias && target.is("member_expression") { Bind::DEFINITION } else { Bind::empty() })
    }

    /// `owner.name = function () {}`, unless it merely sets a callback on some object.
    fn assigned_definition(&mut self, target: Node, value: Node, start: Node) -> Option<ExprId> {
        if !(is_function(unwrapped(value)) || value.is("class")) || !target.is("member_expression") {
            return None;
        }
        let (object, name) = (target.first()?, target.last()?);
        let holder = match self.holder(object) {
            Some(_) if object.is("this") && !self.is_untyped => return None,
            Some(holder) => holder,
            None if self.w.in_function() || !is_path(object) => return None,
            None => {
                let (scope, this) = (self.object_scope(), self.path(object));
                Holder::object(scope, None, this)
            }
        };
        let outer = self.enter_holder(holder, object);
        let is_callback = holder.symbol.is_none() && holder.scope != ScopeId::ROOT;
        let flags = self.holder_flags(holder) | if is_callback { NodeFlags::EXPORTED } else { NodeFlags::empty() };
        let named = Named { name: name.text(), at: name, node: start, start, flags };
        let defined = self.definition(named, holder.function_kind(), value, holder.receiver());
        self.w.leave(outer);
        holder.bind(self.w, name_of(name), defined, Bind::DEFINITION);
        Some(defined)
    }

    /// Names the next definitions after a holder, which is written as `object`.
    fn enter_holder(&mut self, holder: Holder, object: Node) -> Outer {
        let outer = holder.symbol.map_or(self.w.save(), |symbol| self.w.enter_symbol(symbol));
        if holder.symbol.is_none() && !holder.is_nameless() && !object.is("this") {
            let owner = prototype_owner(object).unwrap_or(object).text();
            self.w.qualify(owner.trim_start_matches("module.").trim_start_matches("exports."));
        }
        outer
    }

    /// The flags of the functions in a holder. An export that is yet to come is as good as any.
    pub fn holder_flags(&self, holder: Holder) -> NodeFlags {
        match holder.symbol.or(self.w.symbol()) {
            _ if holder.is_nameless() => NodeFlags::EXPORTED,
            Some(owner) => self.w.flags(owner) & NodeFlags::EXPORTED,
            None => NodeFlags::empty(),
        }
    }

    /// Gives a value to a variable, a member or a pattern that is declared elsewhere.
    pub fn store(&mut self, target: Node, value: ExprId, flags: Bind) {
        let target = unwrapped(target);
        match (target.kind(), target.first(), target.last()) {
            _ if self.is_exports(target) => self.export_whole(value),
            ("identifier" | "shorthand_property_identifier_pattern", ..) => {
                self.w.assign(name_of(target), value);
                self.w.read(target, Space::VALUE);
            }
            ("object_pattern" | "array_pattern", ..) => self.pattern(target, value, Target::Existing),
            ("member_expression", Some(object), Some(name)) => {
                self.w.widen(name_of(target));
                let holder = self.holder(object).filter(|&holder| self.takes_member(holder, name_of(name)));
                let is_defined_here = self.w.symbol_of(value).is_some() && flags.contains(Bind::DEFINITION);
                if !is_defined_here && holder.is_none_or(|holder| !holder.is_nameless()) {
                    self.expression(target);
                }
                holder.into_iter().for_each(|holder| holder.bind(self.w, name_of(name), value, flags));
            }
            _ => _ = self.expression(target),
        }
    }

    /// In TypeScript an assignment declares no field, and only gives a type to one that has none.
    fn takes_member(&self, holder: Holder, name: Name) -> bool {
        let known = self.w.bound_in(holder.scope, name).next();
        match known {
            _ if holder.is_nameless() => true,
            Some(known) => !known.flags.intersects(Bind::DECLARED | Bind::DEFINITION),
            None => self.is_untyped || holder.side != Bind::INSTANCE_ONLY,
        }
    }

    /// Where assignments to the members of an expression go, if this file can say.
    pub fn holder(&mut self, node: Node) -> Option<Holder> {
        if self.is_exports(node) {
            let module = self.w.add(Expr::Object(ScopeId::ROOT));
            return Some(Holder::object(ScopeId::ROOT, None, module));
        }
        if self.is_global_object(node) {
            return Some(Holder {
                scope: self.global_scope(),
                symbol: None,
                side: Bind::empty(),
                this: ExprId::UNKNOWN,
            });
        }
        if let Some(class) = prototype_owner(node) {
            return self.prototype(class);
        }
        let binding = match node.kind() {
            "this" => return self.this.holder,
            "identifier" => self.w.visible(name_of(node))?,
            "member_expression" => {
                let outer = self.holder(node.first()?)?;
                self.w.bound_in(outer.scope, name_of(node.last()?)).next()?
            }
            _ => return None,
        };
        if let Some(&known) = self.holders.get(&binding.value) {
            return Some(known);
        }
        let Expr::Function(signature) = self.w.get(binding.value) else { return None };
        let symbol = self.w.signature(signature).symbol?;
        let (scope, name) = (self.object_scope(), Name::of(&self.w.shown(symbol).name));
        let members = self.w.add(Expr::Object(scope));
        self.attach(name, members);
        let holder = Holder::object(scope, Some(symbol), binding.value);
        self.holders.insert(binding.value, holder);
        Some(holder)
    }

    /// Gives the members of an object to the function or class of this name.
    pub fn attach(&mut self, name: Name, object: ExprId) {
        self.w.bind_in(ScopeId::ROOT, ATTACHED.join(name), object, Space::ANY, Bind::DECLARED);
    }

    pub fn is_global_object(&self, node: Node) -> bool {
        matches!(node.text(), "window" | "globalThis" | "global") && self.w.visible(name_of(node)).is_none()
    }

    /// The instance side of a class: its own body if that has been seen, or else an extension.
    fn prototype(&mut self, class: Node) -> Option<Holder> {
        if let Some(statics) = self.holder(class).filter(|holder| holder.side == Bind::STATIC_ONLY) {
            let this = self.w.add(Expr::This(statics.scope));
            return Some(Holder { side: Bind::INSTANCE_ONLY, this, ..statics });
        }
        if !is_path(class) {
            return None;
        }
        let key = (self.w.scope(), name_of(class).join(Name::CONSTRUCTOR));
        let scope = self.reopened.get(&key).copied().unwrap_or_else(|| {
            let value = self.path(class);
            let target = self.instance_type(value);
            let outer = self.w.enter_extension(target, name_of(last_name(class)));
            let scope = self.w.scope();
            self.w.leave(outer);
            self.reopened.insert(key, scope);
            scope
        });
        Some(Holder { scope, symbol: None, side: Bind::INSTANCE_ONLY, this: self.w.add(Expr::This(scope)) })
    }

    /// `Kite.prototype = ...`: an object of methods, or an object that inherits.
    fn replace_prototype(&mut self, class: Node, value: Node) -> ExprId {
        let Some(holder) = self.prototype(class) else { return self.expression(value) };
        let parent = match callee_text(value) {
            "Object.create" => arguments(value).next().and_then(prototype_owner),
            _ => value.field("constructor"),
        };
        if value.is("object") {
            self.fill(holder, class, value);
        } else {
            self.expression(value);
            parent.into_iter().for_each(|parent| self.inherit(holder, parent));
        }
        holder.this
    }

    fn fill(&mut self, holder: Holder, written: Node, object: Node) {
        let outer = self.enter_holder(holder, written);
        self.properties(object, holder);
        self.w.leave(outer);
    }

    fn inherit(&mut self, holder: Holder, parent: Node) {
        if is_path(parent) {
            let (ty, outer) = (self.path(parent), self.w.save());
            self.w.set_this_scope(Some(holder.scope));
            self.w.base(ty, BaseKind::Inherits, parent);
            self.w.leave(outer);
        }
    }

    /// A property whose descriptor has a path for its value, or a getter that only returns one.
    fn define_property(&mut self, object: Node, key: Node, descriptor: Node) {
        let given = descriptor.children().find_map(|part| {
            let value = part.field("value").unwrap_or(part);
            match part.first()?.text() {
                "value" => Some(value),
                "get" => match value.field("body")? {
                    body if body.is("statement_block") => {
                        body.first().filter(|first| first.is("return_statement"))?.first()
                    }
                    body => Some(body),
                },
                _ => None,
            }
        });
        let given = given.filter(|&given| is_path(given) && !given.text().starts_with("this"));
        if let (Some(name), Some(given)) = (string_text(key), given)
            && let Some(holder) = self.holder(object)
        {
            let value = self.path(given);
            holder.bind(self.w, Name::of(name), value, Bind::DEFINITION);
        }
    }

    /// Handles the library calls that build classes and objects. True if the call needs no more walking.
    pub fn builds_object(&mut self, call: Node) -> bool {
        let mut given = arguments(call);
        let (true, Some(first), Some(second)) = (self.is_untyped, given.next(), given.next()) else { return false };
        let classes = match callee_text(call) {
            "Object.defineProperty" => {
                given.next().into_iter().for_each(|descriptor| self.define_property(first, second, descriptor));
                None
            }
            "Object.assign" if self.is_exports(first) && !second.is("object") => {
                arguments(call).skip(1).for_each(|source| self.export_members(source));
                return true;
            }
            callee if callee.ends_with("__exportStar") && self.is_exports(second) => {
                self.export_members(first);
                return true;
            }
            "inherits" | "util.inherits" => Some((first, second)),
            "Object.setPrototypeOf" => prototype_owner(first).zip(prototype_owner(second)),
            "Object.assign" if second.is("object") && given.next().is_none() && !first.is("this") => {
                let Some(holder) = self.holder(first) else { return false };
                self.fill(holder, first, second);
                return true;
            }
            _ => None,
        };
        if let Some((child, parent)) = classes
            && let Some(holder) = self.prototype(child)
        {
            self.inherit(holder, parent);
        }
        false
    }
}
