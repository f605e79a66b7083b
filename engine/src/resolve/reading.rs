//! The only way to another file's facts. Each read notes the key that an edit of that row would change.

use rustc_hash::FxHashMap;

use super::library::{self, STUBS};
use super::{Callee, Def, Eval, Rules, Semantics};
use crate::facts::{
    Binding, Expr, ExprId, Facts, FileId, Import, Key, List, Name, Scope, ScopeId, Signature, SignatureId, Symbol,
    Variable, VariableId, run,
};
use crate::lang::Lang;

impl<'w> Eval<'w> {
    pub(super) fn depend(&mut self, key: Key) {
        self.depends.insert(key);
    }

    fn depend_on(&mut self, file: FileId, tag: Name) {
        if file != self.file && !self.is_library(file) {
            self.depend(Key::in_file(self.world.layout.path_names[file.index()], tag));
        }
    }

    /// Stubs are numbered after the project's files.
    fn stub_index(&self, file: FileId) -> Option<usize> {
        file.index().checked_sub(self.world.files.len())
    }

    pub fn is_library(&self, file: FileId) -> bool {
        self.stub_index(file).is_some()
    }

    /// A language's stub by its name; the empty name is its builtins.
    pub fn library(&self, lang: Lang, name: &str) -> Option<FileId> {
        library::named(lang, name).map(|stub| self.stub_file(stub))
    }

    fn stub_file(&self, stub: usize) -> FileId {
        FileId::at(self.world.files.len() + stub)
    }

    pub(super) fn facts(&self, file: FileId) -> &'w Facts {
        match self.stub_index(file) {
            None if file == self.file => self.own,
            None => self.world.source.facts(file),
            Some(stub) => STUBS[stub].facts(),
        }
    }

    /// The file being resolved.
    pub fn file(&self) -> FileId {
        self.file
    }

    pub fn own_facts(&self) -> &'w Facts {
        self.own
    }

    /// A file's path, or a stub's name.
    pub fn path(&self, file: FileId) -> &'w str {
        self.stub_index(file).map_or_else(|| self.world.files[file.index()].path, |stub| STUBS[stub].name)
    }

    pub fn lang(&self, file: FileId) -> Lang {
        self.facts(file).lang
    }

    pub fn semantics(&self, file: FileId) -> &'static Semantics {
        &self.lang(file).language().semantics
    }

    pub fn rules(&self, file: FileId) -> &'w dyn Rules {
        self.world.rules(self.lang(file))
    }

    /// The languages that see each other's names.
    pub fn family(&self, file: FileId) -> Name {
        self.lang(file).language().family
    }

    /// The project's files that publish a key, then the family's stubs that do.
    pub fn publishers(&mut self, family: Name, key: Key) -> Vec<FileId> {
        self.depend(key);
        self.peek_publishers(family, key)
    }

    fn peek_publishers(&self, family: Name, key: Key) -> Vec<FileId> {
        let mut files = self.world.source.publishers(key);
        files.extend(library::publishing(family, key).map(|stub| self.stub_file(stub)));
        files
    }

    /// Whether the stubs open a namespace, so that what it lacks is the standard library's.
    pub(super) fn is_standard_namespace(&self, family: Name, path: Name) -> bool {
        let key = Key::namespace(family, path);
        library::publishing(family, key).next().is_some()
    }

    /// Whether any file opens the namespace. That rests on one such file, not on all of them.
    pub fn has_namespace(&mut self, family: Name, path: Name) -> bool {
        let key = Key::namespace(family, path);
        let opens = |facts: &Facts| facts.namespaces.binary_search(&path).is_ok();
        let witness = match path {
            Name::NONE => return true,
            _ if opens(self.own) && self.family(self.file) == family => return true,
            _ => self.peek_publishers(family, key).into_iter().find(|&file| opens(self.facts(file))),
        };
        match witness {
            Some(file) => self.depend_on(file, path),
            None => self.depend(key),
        }
        witness.is_some()
    }

    // An expression is covered by the row that leads to it.

    pub fn expr(&self, file: FileId, id: ExprId) -> Expr {
        self.facts(file).expr(id)
    }

    pub fn list(&self, file: FileId, list: List) -> &'w [ExprId] {
        self.facts(file).list(list)
    }

    pub fn symbol(&mut self, def: Def) -> &'w Symbol {
        let row = &self.facts(def.file).symbols[def.symbol.index()];
        self.depend_on(def.file, row.anchor.tag);
        row
    }

    pub fn scope(&mut self, file: FileId, id: ScopeId) -> &'w Scope {
        let row = &self.facts(file).scopes[id.index()];
        self.depend_on(file, row.anchor.tag);
        row
    }

    pub fn signature(&mut self, file: FileId, id: SignatureId) -> &'w Signature {
        let row = &self.facts(file).signatures[id.index()];
        self.depend_on(file, row.anchor.tag);
        row
    }

    /// The symbol that a signature belongs to, if it has one.
    pub fn function_def(&mut self, callee: &Callee) -> Option<Def> {
        Some(Def { file: callee.file, symbol: self.signature(callee.file, callee.signature).symbol? })
    }

    pub fn variable(&mut self, file: FileId, id: VariableId) -> &'w Variable {
        let row = &self.facts(file).variables[id.index()];
        self.depend_on(file, row.anchor.tag);
        row
    }

    pub fn imports(&mut self, file: FileId) -> &'w [Import] {
        self.depend_on(file, Facts::IMPORTS);
        &self.facts(file).imports
    }

    /// The bindings of a name in all of a file's scopes.
    pub fn bindings_named(&mut self, file: FileId, name: Name) -> &'w [Binding] {
        let bindings = self.facts(file).bindings_named(name);
        if !bindings.is_empty() {
            self.depend_on(file, name);
        } else if file != self.file && !self.is_library(file) {
            self.depend(Key::anywhere(name));
        }
        bindings
    }

    pub fn bindings_in(&mut self, file: FileId, scope: ScopeId, name: Name) -> &'w [Binding] {
        run(self.bindings_named(file, name), |binding| binding.scope.cmp(&scope))
    }

    /// The distinct names that a scope binds, in no meaningful order.
    pub fn names_in(&mut self, file: FileId, scope: ScopeId) -> &'w [Name] {
        self.depend_on(file, self.facts(file).scopes[scope.index()].anchor.key);
        self.directory(file).names.get(&scope).map_or(&[], |names| names)
    }

    /// The scopes of a file that add to a type of this name.
    pub fn scopes_adding_to(&mut self, file: FileId, name: Name) -> &'w [ScopeId] {
        self.depend_on(file, name);
        self.directory(file).additions.get(&name).map_or(&[], |scopes| scopes)
    }

    fn directory(&self, file: FileId) -> &'w Directory {
        self.world.directories[file.index()].get_or_init(|| Box::new(Directory::of(self.facts(file))))
    }
}

/// A file's facts, by what their tables are not sorted on.
#[derive(Default)]
pub(super) struct Directory {
    names: FxHashMap<ScopeId, Vec<Name>>,
    additions: FxHashMap<Name, Vec<ScopeId>>,
}

impl Directory {
    fn of(facts: &Facts) -> Self {
        let mut directory = Self::default();
        for same in facts.bindings.chunk_by(|a, b| (a.name, a.scope) == (b.name, b.scope)) {
            directory.names.entry(same[0].scope).or_default().push(same[0].name);
        }
        for (index, scope) in facts.scopes.iter().enumerate() {
            if let Some(name) = scope.kind.adds_to() {
                directory.additions.entry(name).or_default().push(ScopeId::at(index));
            }
        }
        directory
    }
}
