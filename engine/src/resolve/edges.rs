//! Turns one file's imports and uses into edges.

use std::cmp::Reverse;

use kenning_index_format::{Confidence, EdgeFlags, EdgeKind, NodeFlags, NodeKind};

use super::calls::{Invocation, Site};
use super::guess::MAX_CANDIDATES;
use super::{Def, Edge, Eval, Place, Typed, Unresolved, Value, ValueId};
use crate::facts::{Expr, ExprId, FileId, Import, Importing, Name, SymbolId, Use, UseKind};

/// How many uses after an argument its call is looked for.
const MAX_USES_IN_ARGUMENTS: usize = 16;

pub(super) fn confidence(inferred: bool) -> Confidence {
    if inferred { Confidence::Inferred } else { Confidence::Declared }
}

impl<'w> Eval<'w> {
    pub(super) fn resolve_file(&mut self) {
        let (file, facts, rules) = (self.file, self.own, self.rules(self.file));
        self.out.module = rules.module_name(self, file);
        self.out.flags = rules.exposure(self, file);
        self.out.flags.set(NodeFlags::TEST, self.is_test(file));
        for import in &facts.imports {
            let target = self.import(import);
            self.out.import_targets.push(target);
        }
        self.inheritance();
        for (index, &used) in facts.uses.iter().enumerate() {
            match used.kind {
                UseKind::Reference => self.reference(used, &facts.uses[index + 1..]),
                UseKind::Call => self.call(used),
            }
        }
        rules.finish(self);
        self.tidy();
    }

    /// Keeps the best edge of each kind between two places on a line. Any other kind makes a reference needless.
    fn tidy(&mut self) {
        let site = |edge: &Edge| (edge.src, edge.line, edge.dst);
        let is_reference = |edge: &Edge| edge.kind == EdgeKind::References;
        let out = &mut self.out;
        out.edges.sort_by_key(|edge| (site(edge), is_reference(edge), edge.kind, Reverse(edge.confidence), edge.flags));
        out.edges.dedup_by(|later, kept| site(later) == site(kept) && (later.kind == kept.kind || is_reference(later)));
        out.edges.shrink_to_fit();
        out.unresolved.sort_unstable();
        out.unresolved.dedup();
    }

    /// Adds an edge, unless it leads into the library stubs. `line` is in the file being resolved.
    pub fn edge(&mut self, src: Place, dst: Place, kind: EdgeKind, confidence: Confidence, line: u32) {
        self.flagged_edge(Edge { src, dst, kind, confidence, flags: EdgeFlags::empty(), line });
    }

    fn flagged_edge(&mut self, edge: Edge) {
        if !self.is_library(edge.src.file) && !self.is_library(edge.dst.file) {
            self.out.edges.push(edge);
        }
    }

    fn edge_from(&mut self, used: Use, dst: Def, kind: EdgeKind, confidence: Confidence, flags: EdgeFlags) {
        // The edge names the symbol by its key, so the result rests on that row.
        self.symbol(dst);
        let src = Place { file: self.file, symbol: used.within };
        self.flagged_edge(Edge { src, dst: dst.into(), kind, confidence, flags, line: used.line });
    }

    /// For a language of which nothing but names is known.
    pub fn doubt_every_call(&mut self) {
        self.out.edges.iter_mut().for_each(|edge| edge.confidence = Confidence::Name);
    }

    pub fn flag(&mut self, symbol: SymbolId, flags: NodeFlags) {
        self.out.symbol_flags.push((symbol, flags));
    }

    pub fn flag_file(&mut self, flags: NodeFlags) {
        self.out.flags |= flags;
    }

    fn import(&mut self, import: &Import) -> Option<FileId> {
        let file = self.file;
        let (module, item) = (self.eval(file, import.module), self.eval(file, import.item));
        if item.missed {
            self.unresolved(
                Use { expr: import.item, kind: UseKind::Reference, within: None, line: import.line },
                import.item,
                None,
            );
        }
        let mut targets = self.rules(file).imported_files(self, module.value, &item).unwrap_or_else(|| {
            let whole = self.module_file(item.value).filter(|_| item.via.is_empty());
            let holder = if let Value::Object { file, .. } = *self.get(module.value) { Some(file) } else { None };
            whole
                .or(holder)
                .or_else(|| item.via.iter().chain(&module.via).next().map(|def| def.file))
                .into_iter()
                .collect()
        });
        targets.retain(|&target| !self.is_library(target));
        let mut flags = EdgeFlags::empty();
        flags.set(EdgeFlags::TYPE_ONLY, import.flags.contains(Importing::TYPE_ONLY));
        flags.set(EdgeFlags::DEFERRED, import.flags.contains(Importing::DEFERRED));
        for &target in targets.iter().filter(|&&target| target != file) {
            let [src, dst] = [file, target].map(|file| Place { file, symbol: None });
            self.flagged_edge(Edge {
                src,
                dst,
                kind: EdgeKind::Imports,
                confidence: Confidence::Declared,
                flags,
                line: import.line,
            });
        }
        targets.first().copied()
    }

    fn reference(&mut self, used: Use, later: &[Use]) {
        let expr = used.expr;
        let mut typed = self.eval(self.file, expr);
        if typed.via.len() > 1
            && let Some(meant) = self.passed_function(typed.value, expr, later)
        {
            typed.via = [meant].into_iter().collect();
        }
        let flags = self.dispatch(expr);
        for &def in &typed.via {
            self.edge_from(used, def, EdgeKind::References, confidence(typed.via_inferred), flags);
        }
        if typed.missed {
            self.unresolved(used, expr, None);
        }
    }

    /// The one overload of `function` that is meant, if `expr` is an argument of a call among the `later` uses.
    fn passed_function(&mut self, function: ValueId, expr: ExprId, later: &[Use]) -> Option<Def> {
        let Value::Function(overloads) = self.get(function).clone() else { return None };
        let (call, index) = later.iter().take(MAX_USES_IN_ARGUMENTS).find_map(|used| {
            let (Expr::Call { args, .. } | Expr::New { args, .. }) = self.expr(self.file, used.expr) else {
                return None;
            };
            Some((used.expr, self.list(self.file, args).iter().position(|&argument| argument == expr)?))
        })?;
        let expected = self.expected(self.file, call, index, ExprId::UNKNOWN);
        let wanted = self.callable(expected)?;
        self.passed_overload(&overloads, &wanted)
    }

    fn call(&mut self, used: Use) {
        let call = self.expr(self.file, used.expr);
        let Some(Invocation { site, callee_expr, callee, targets, .. }) = self.invocation(self.file, call) else {
            return;
        };
        if callee.missed {
            return self.unresolved(used, callee_expr, Some(site));
        }
        let dispatch = self.dispatch(callee_expr);
        let sure = self.certainty(&callee, callee_expr, targets.len());
        if sure == Confidence::Name {
            self.unresolved(used, callee_expr, Some(site));
        }
        let mut called: Vec<Def> = Vec::new();
        for target in &targets {
            if sure == Confidence::Unique && !target.callees.iter().any(|callee| self.accepts(callee, site)) {
                return self.unresolved(used, callee_expr, Some(site));
            }
            let made = target.made.and_then(|made| self.class_of(made));
            // A library's type has no symbol, yet an extension may give it a constructor.
            let makes_foreign = target.made.is_some() && made.is_none();
            let is_named = makes_foreign
                || (!target.is_operator && self.is_named(&callee, callee_expr, made.or(target.defs.first().copied())));
            let kind = if is_named { EdgeKind::Calls } else { EdgeKind::References };
            let flags = if made.is_some() { EdgeFlags::DIRECT } else { dispatch };
            made.into_iter().for_each(|class| self.edge_from(used, class, kind, sure, flags));
            match target.defs[..] {
                [def] => self.edge_from(used, def, kind, sure, flags),
                _ => self.tied(used, &target.defs, kind, flags),
            }
            if is_named {
                called.extend(made.iter().chain(&target.defs));
            }
        }
        self.holders(used, &callee, &called, matches!(call, Expr::Force(_)), dispatch);
    }

    fn certainty(&mut self, callee: &Typed, expr: ExprId, targets: usize) -> Confidence {
        match self.expr(self.file, expr) {
            Expr::Fallback { first: inner, .. } | Expr::Apply { generic: inner, .. } if targets == 1 => {
                self.certainty(callee, inner, targets)
            }
            // One build has one of these definitions, and which is not known.
            Expr::Name { .. } if targets > 2 && self.semantics(self.file).has_macros => Confidence::Name,
            // The object may well have a member of that name, which would win.
            Expr::Extended { member, .. }
                if let Expr::Member { object, .. } = self.expr(self.file, member)
                    && let object = self.value(self.file, object)
                    && (!object.is_known() || (callee.inferred && matches!(self.get(object), Value::Foreign(..)))) =>
            {
                Confidence::Unique
            }
            _ => confidence(callee.inferred),
        }
    }

    /// Overloads that the arguments cannot tell apart: the nearest stands for the function, and the
    /// others are guesses.
    fn tied(&mut self, used: Use, overloads: &[Def], kind: EdgeKind, flags: EdgeFlags) {
        let Some((&first, others)) = overloads.split_first() else { return };
        self.edge_from(used, first, kind, Confidence::Unique, flags);
        for &def in others.iter().take(MAX_CANDIDATES) {
            self.edge_from(used, def, kind, Confidence::Name, flags);
        }
        if !self.is_library(first.file) {
            let name = self.symbol(first).anchor.tag;
            self.out.unresolved.push(Unresolved { name, within: used.within, line: used.line, is_call: true });
        }
    }

    /// Whether a callee names its target. A variable, a field or a result merely holds it, and may
    /// hold another when the program runs, so a call through one is a use of the target and no more.
    fn is_named(&mut self, callee: &Typed, expr: ExprId, target: Option<Def>) -> bool {
        let name = target.map(|target| self.symbol(target).anchor.tag);
        let is_alias = !callee.inferred && !callee.via.is_empty();
        match self.named(expr) {
            Expr::TypeOf(_) | Expr::Member { name: Name::CONSTRUCTOR, .. } => true,
            Expr::Name { name: written, .. } | Expr::Member { name: written, .. } if Some(written) == name => true,
            _ => is_alias || target.is_some_and(|target| callee.via.contains(&target)),
        }
    }

    /// The constant, alias or property through which a call got its callee. A constant that holds no
    /// named function is the nearest thing to one.
    fn holders(&mut self, used: Use, callee: &Typed, called: &[Def], is_read: bool, flags: EdgeFlags) {
        let names_functions = matches!(self.get(callee.value), Value::Function(_)) && !called.is_empty();
        for &def in callee.via.iter().filter(|def| !called.contains(def)) {
            let kind = match self.symbol(def).kind {
                NodeKind::Function | NodeKind::Method if names_functions => continue,
                NodeKind::Constant | NodeKind::Class if called.is_empty() && !is_read => EdgeKind::Calls,
                _ => EdgeKind::References,
            };
            self.edge_from(used, def, kind, confidence(callee.via_inferred), flags);
        }
    }

    /// The name or member at the heart of a callee.
    fn named(&self, expr: ExprId) -> Expr {
        match self.expr(self.file, expr) {
            Expr::Extended { member: inner, .. }
            | Expr::Apply { generic: inner, .. }
            | Expr::Fallback { first: inner, .. } => self.named(inner),
            Expr::Candidates { options, .. } => {
                self.list(self.file, options).first().map_or(Expr::Unknown, |&first| self.named(first))
            }
            other => other,
        }
    }

    fn dispatch(&mut self, expr: ExprId) -> EdgeFlags {
        let Expr::Member { object, .. } = self.named(expr) else { return EdgeFlags::empty() };
        let object = self.value(self.file, object);
        let is_direct = match *self.get(object) {
            Value::Super(_) => true,
            Value::Type(instance) => {
                matches!(self.get(instance), Value::Instance(..))
                    && self.class_of(instance).is_some_and(|class| self.symbol(class).kind == NodeKind::Class)
            }
            _ => false,
        };
        if is_direct { EdgeFlags::DIRECT } else { EdgeFlags::empty() }
    }

    fn unresolved(&mut self, used: Use, expr: ExprId, site: Option<Site<'w>>) {
        let named = self.named(expr);
        let (Expr::Name { name, .. } | Expr::Member { name, .. }) = named else { return };
        if name == Name::CONSTRUCTOR {
            return;
        }
        self.out.unresolved.push(Unresolved { name, within: used.within, line: used.line, is_call: site.is_some() });
        let Expr::Member { object, space, .. } = named else { return };
        let (candidates, confidence) = match self.value(self.file, expr) {
            ValueId::UNKNOWN => self.guess(object, name, site),
            ValueId::OPAQUE if self.semantics(self.file).extends_library_types => {
                let object = self.value(self.file, object);
                let found = self.library_extension(object, name, space);
                (found.map_or(Vec::new(), |found| found.via.to_vec()), Confidence::Unique)
            }
            _ => return,
        };
        let kind = if site.is_some() { EdgeKind::Calls } else { EdgeKind::References };
        candidates.into_iter().for_each(|def| self.edge_from(used, def, kind, confidence, EdgeFlags::empty()));
    }
}
