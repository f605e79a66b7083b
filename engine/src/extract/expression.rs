//! The part of the walker that builds expressions and notes where they are used.

use smallvec::SmallVec;

use super::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, List, Name, ScopeId, ScopeKind, Space, SpecifierId, Use, UseKind};

/// A union of more alternatives than this keeps the first ones and is unknown for the rest.
const MAX_ALTERNATIVES: usize = 16;
/// How far into nested object literals an expected type is carried.
const MAX_EXPECTATION_DEPTH: u32 = 3;
/// The type of a container's items is read off the first so many that are put into it.
const MAX_FILLINGS: usize = 8;

impl Walker {
    pub fn add(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr);
        ExprId::at(self.facts.exprs.len() - 1)
    }

    pub fn get(&self, expr: ExprId) -> Expr {
        self.facts.expr(expr)
    }

    pub fn list(&mut self, items: &[ExprId]) -> List {
        let start = self.facts.lists.len() as u32;
        self.facts.lists.extend(items);
        List { start, len: items.len() as u32 }
    }

    pub fn items(&self, list: List) -> &[ExprId] {
        self.facts.list(list)
    }

    // Uses. `at` is the name in the source, whose line the edge gets.

    /// Notes a REFERENCES edge to whatever symbol `expr` stands for.
    pub fn reference(&mut self, expr: ExprId, at: Node) -> ExprId {
        self.reference_on(expr, at.line())
    }

    /// The same for a name that is no node of the tree.
    pub fn reference_on(&mut self, expr: ExprId, line: u32) -> ExprId {
        self.facts.uses.push(Use { expr, kind: UseKind::Reference, within: self.symbol(), line });
        expr
    }

    /// Notes the edges of an [`Expr::Call`], `New` or `Force`.
    pub fn called(&mut self, expr: ExprId, at: Node) -> ExprId {
        self.facts.uses.push(Use { expr, kind: UseKind::Call, within: self.here.symbol, line: at.line() });
        expr
    }

    /// An identifier as an expression, without an edge: a callee or a base class.
    pub fn name(&mut self, identifier: Node, space: Space) -> ExprId {
        let narrowed = space.contains(Space::VALUE).then(|| self.narrowed(identifier.text())).flatten();
        narrowed.unwrap_or_else(|| self.lookup(Name::of(identifier.text()), space))
    }

    /// An identifier used as a value or a type.
    pub fn read(&mut self, identifier: Node, space: Space) -> ExprId {
        let name = self.name(identifier, space);
        self.reference(name, identifier)
    }

    /// A member as an expression, without an edge.
    pub fn member(&mut self, object: ExprId, name: Name, space: Space) -> ExprId {
        self.add(Expr::Member { object, name, space })
    }

    /// A member used as a value or a type.
    pub fn read_member(&mut self, object: ExprId, identifier: Node, space: Space) -> ExprId {
        let member = self.member(object, Name::of(identifier.text()), space);
        self.reference(member, identifier)
    }

    /// `member`, or else an extension function of that name that is in scope here.
    pub fn extended(&mut self, member: ExprId, name: Name) -> ExprId {
        let candidates = self.lookup(name, Space::EXTENSION);
        self.add(Expr::Extended { member, candidates })
    }

    /// The first of a name's meanings that is found and, if it is called, takes the arguments.
    pub fn candidates(&mut self, options: &[ExprId], called_with: Option<&[ExprId]>) -> ExprId {
        if let [only] = options {
            return *only;
        }
        let (options, args) = (self.list(options), self.list(called_with.unwrap_or_default()));
        self.add(Expr::Candidates { options, args, is_called: called_with.is_some() })
    }

    /// A call that the source spells out.
    pub fn call(&mut self, callee: ExprId, args: &[ExprId], at: Node) -> ExprId {
        let call = self.result_of(callee, args);
        self.called(call, at)
    }

    /// An instantiation that the source spells out.
    pub fn construct(&mut self, class: ExprId, args: &[ExprId], at: Node) -> ExprId {
        let list = self.list(args);
        let call = self.add(Expr::New { class, args: list });
        self.expect_arguments(call, args);
        self.called(call, at)
    }

    /// The result of a call, without an edge.
    pub fn result_of(&mut self, callee: ExprId, args: &[ExprId]) -> ExprId {
        let list = self.list(args);
        let call = self.add(Expr::Call { callee, args: list });
        self.expect_arguments(call, args);
        call
    }

    /// The result of a method that the language calls unseen: to index, iterate or await.
    pub fn invoke(&mut self, object: ExprId, method: &str, args: &[ExprId]) -> ExprId {
        let callee = self.member(object, Name::of(method), Space::ANY);
        self.result_of(callee, args)
    }

    fn expect_arguments(&mut self, call: ExprId, args: &[ExprId]) {
        let mut waiting = Vec::new();
        for (index, &arg) in args.iter().enumerate() {
            let arg = if let Expr::Named { value, .. } = self.get(arg) { value } else { arg };
            if self.is_expectant(arg) || self.expectations(arg).next().is_some() {
                waiting.push((arg, self.add(Expr::Expected { call, index: index as u32, result: ExprId::UNKNOWN })));
            }
        }
        waiting.into_iter().for_each(|(arg, expected)| self.expect(arg, expected));
    }

    /// What a call expects of its arguments. These follow it directly.
    fn expectations(&self, of: ExprId) -> impl Iterator<Item = usize> {
        let is_its = move |&at: &usize| matches!(self.facts.exprs[at], Expr::Expected { call, .. } if call == of);
        (of.index() + 1..self.facts.exprs.len()).take_while(is_its)
    }

    /// Whether a value gains from knowing the type that is expected of it.
    fn is_expectant(&self, value: ExprId) -> bool {
        let is_literal = |&one: &ExprId| matches!(self.get(one), Expr::Function(_) | Expr::Object(_));
        self.alternatives(value).iter().any(is_literal)
    }

    /// The arms of a conditional expression, or else the value alone.
    fn alternatives(&self, value: ExprId) -> SmallVec<[ExprId; 2]> {
        match self.get(value) {
            Expr::Inferred(inner) if let Expr::Union(arms) = self.get(inner) => self.items(arms).into(),
            _ => SmallVec::from_slice(&[value]),
        }
    }

    /// Types the parameters of a lambda, or of the lambdas in an object literal, by a value of the
    /// type that is expected of it. Calls do this for their arguments.
    pub fn expect(&mut self, value: ExprId, expected: ExprId) {
        self.alternatives(value).into_iter().for_each(|one| self.expect_within(one, expected, MAX_EXPECTATION_DEPTH));
    }

    fn expect_within(&mut self, value: ExprId, expected: ExprId, depth: u32) {
        match self.get(value) {
            Expr::Function(signature) => self.facts.signatures[signature.index()].context = expected,
            Expr::Call { .. } => {
                for at in self.expectations(value).collect::<Vec<_>>() {
                    if let Expr::Expected { result, .. } = &mut self.facts.exprs[at] {
                        *result = expected;
                    }
                }
            }
            Expr::Object(scope) if depth > 0 => {
                for (name, value) in self.expectant_members(scope) {
                    let member = self.member(expected, name, Space::ANY);
                    self.expect_within(value, member, depth - 1);
                }
            }
            _ => {}
        }
    }

    fn expectant_members(&self, scope: ScopeId) -> Vec<(Name, ExprId)> {
        self.bindings[self.scopes[scope.index()].first_binding..]
            .iter()
            .map(|draft| draft.binding)
            .filter(|binding| binding.scope == scope)
            .filter(|binding| matches!(self.get(binding.value), Expr::Function(_) | Expr::Object(_)))
            .map(|binding| (binding.name, binding.value))
            .collect()
    }

    // Values and types.

    pub fn this(&mut self) -> ExprId {
        self.here.this.map_or(ExprId::UNKNOWN, |scope| self.add(Expr::This(scope)))
    }

    pub fn this_type(&mut self) -> ExprId {
        let this = self.this();
        self.type_of(this)
    }

    pub fn superclass(&mut self) -> ExprId {
        self.here.this.map_or(ExprId::UNKNOWN, |scope| self.add(Expr::Super(scope)))
    }

    pub fn instance(&mut self, ty: ExprId) -> ExprId {
        match self.get(ty) {
            Expr::TypeOf(value) => value,
            Expr::Unknown | Expr::Nothing | Expr::External => ty,
            _ => self.add(Expr::Instance(ty)),
        }
    }

    pub fn type_of(&mut self, value: ExprId) -> ExprId {
        self.add(Expr::TypeOf(value))
    }

    pub fn apply(&mut self, generic: ExprId, types: &[ExprId]) -> ExprId {
        if types.is_empty() {
            return generic;
        }
        let args = self.list(types);
        self.add(Expr::Apply { generic, args })
    }

    pub fn builtin(&mut self, name: &str) -> ExprId {
        self.add(Expr::Builtin(Name::of(name)))
    }

    /// An instance of a class of the library stubs, with the types of `held` as its type arguments.
    pub fn literal(&mut self, class: &str, held: &[ExprId]) -> ExprId {
        let class = self.builtin(class);
        self.holding(class, held)
    }

    fn holding(&mut self, class: ExprId, held: &[ExprId]) -> ExprId {
        let types: Vec<ExprId> = held.iter().map(|&value| self.type_of(value)).collect();
        let ty = self.apply(class, &types);
        self.instance(ty)
    }

    /// Notes that `held` is put into a variable or a field of `scope`, which tells the type arguments of a
    /// container that began as an empty [`Walker::literal`].
    pub fn fill(&mut self, scope: ScopeId, name: Name, held: &[ExprId]) {
        let mut earlier = self.bound_in(scope, name).take(MAX_FILLINGS);
        let empty = earlier.find_map(|known| Some((self.empty_container(known.value, held.len())?, known)));
        drop(earlier);
        let Some((class, known)) = empty.filter(|(_, known)| !known.flags.contains(Bind::DECLARED)) else { return };
        let filled = self.holding(class, held);
        if self.scope_kind(scope) == ScopeKind::Local {
            let old = self.lookup(name, known.space);
            let both = self.union(&[old, filled]);
            self.assign(name, both);
        } else {
            self.bind_in(scope, name, filled, known.space, known.flags);
        }
    }

    /// The class of a literal that has so many type arguments, and knows nothing of them.
    fn empty_container(&self, value: ExprId, arguments: usize) -> Option<ExprId> {
        let Expr::Instance(ty) = self.get(value) else { return None };
        let Expr::Apply { generic, args } = self.get(ty) else { return None };
        let is_blank = |&ty: &ExprId| matches!(self.get(ty), Expr::TypeOf(ExprId::NOTHING | ExprId::UNKNOWN));
        (args.len as usize == arguments && self.items(args).iter().all(is_blank)).then_some(generic)
    }

    pub fn union(&mut self, alternatives: &[ExprId]) -> ExprId {
        let args = match alternatives {
            [] => return ExprId::NOTHING,
            [only] => return *only,
            _ if alternatives.len() <= MAX_ALTERNATIVES => self.list(alternatives),
            _ => self.list(&[&alternatives[..MAX_ALTERNATIVES], &[ExprId::UNKNOWN]].concat()),
        };
        self.add(Expr::Union(args))
    }

    pub fn intersection(&mut self, parts: &[ExprId]) -> ExprId {
        if let [only] = parts {
            return *only;
        }
        let args = self.list(parts);
        self.add(Expr::Intersection(args))
    }

    /// A tuple of values. A tuple type is the [`Walker::type_of`] a tuple of instances.
    pub fn tuple(&mut self, items: &[ExprId]) -> ExprId {
        let args = self.list(items);
        self.add(Expr::Tuple(args))
    }

    pub fn fallback(&mut self, first: ExprId, second: ExprId) -> ExprId {
        self.add(Expr::Fallback { first, second })
    }

    /// An expression for [`crate::resolve::Rules::operator`].
    pub fn operator(&mut self, code: u8, operands: &[ExprId]) -> ExprId {
        let args = self.list(operands);
        self.add(Expr::Operator { code, args })
    }

    /// Whatever [`crate::resolve::Rules::find_module`] makes of the specifier.
    pub fn module(&mut self, specifier: &str) -> ExprId {
        let specifiers = &mut self.facts.specifiers;
        if specifiers.last().is_none_or(|last| last != specifier) {
            specifiers.push(specifier.to_owned());
        }
        let specifier = SpecifierId::at(specifiers.len() - 1);
        self.add(Expr::Module(specifier))
    }
}
