//! The walk: functions, variables, and the commands that use them.

use kenning_index_format::{NodeFlags, NodeKind};

use super::paths::{Paths, UNKNOWN_PART};
use super::{EXPORTED, LIBRARY, LOADER, PROGRAMS, SOURCES, TEST_KEYWORD};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space};
use crate::resolve::file_name;

/// Functions that a shell or a test runner calls by their names.
const HOOKS: &[&str] = &[
    "command_not_found_handle",
    "setup",
    "teardown",
    "setup_file",
    "teardown_file",
    "setup_suite",
    "teardown_suite",
    "setUp",
    "tearDown",
    "oneTimeSetUp",
    "oneTimeTearDown",
];

struct Walk<'w, 't> {
    w: &'w mut Walker,
    global: ScopeId,
    paths: Paths<'t>,
    /// The file holds tests of Bats, whose `load` sources a file.
    is_bats: bool,
    /// Some command's name is computed, so any function may be called by it.
    has_computed_command: bool,
    has_functions: bool,
    /// Outside its functions it calls one of them, or ends the shell.
    runs_itself: bool,
}

pub fn file(w: &mut Walker, root: Node) {
    let outer = w.enter_namespace([]);
    let mut walk = Walk {
        global: w.scope(),
        w,
        paths: Paths::default(),
        is_bats: root.source().contains(TEST_KEYWORD),
        has_computed_command: false,
        has_functions: false,
        runs_itself: false,
    };
    walk.children(root);
    let is_script = (walk.runs_itself || !walk.has_functions) && root.source().starts_with("#!");
    let is_closed = is_script && !walk.has_computed_command;
    if !is_script {
        walk.mark(LIBRARY);
    }
    w.leave(outer);
    if is_script {
        w.flag_file(NodeFlags::ENTRY);
    }
    for symbol in w.symbols().filter(|_| !is_closed) {
        w.shown(symbol).flags |= NodeFlags::EXPORTED;
    }
}

/// The text of a word, or of a quoted string that expands nothing.
fn literal(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        "word" => Some(node.text()),
        "raw_string" => Some(node.text().trim_matches('\'')),
        "string" if node.children().all(|part| part.is("string_content")) => Some(node.text().trim_matches('"')),
        _ => None,
    }
}

impl<'t> Walk<'_, 't> {
    fn children(&mut self, node: Node<'t>) {
        node.children().for_each(|child| self.walk(child));
    }

    fn walk(&mut self, node: Node<'t>) {
        match node.kind() {
            "command" => self.command(node),
            "function_definition" => self.function(node),
            "declaration_command" => self.declaration(node),
            "variable_assignment" => self.assignment(node, NodeFlags::empty()),
            "variable_name" => _ = self.w.read(node, Space::VALUE),
            "for_statement" => {
                let outer = self.w.enter_block();
                node.field("variable").into_iter().for_each(|name| self.local(name));
                self.children(node);
                self.w.leave(outer);
            }
            // A function that is defined in here may not replace an earlier one.
            "if_statement" | "elif_clause" | "else_clause" | "case_item" | "list" | "subshell" => {
                let outer = self.w.enter_branch();
                self.children(node);
                self.w.leave(outer);
            }
            "string_content" | "raw_string" | "word" if node.parent().is_none_or(|it| !it.is("command_name")) => {
                self.w.mention(node.text())
            }
            _ => self.children(node),
        }
    }

    /// Wherever it is written, a function is global once its definition has run.
    fn function(&mut self, node: Node<'t>) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("body")) else { return self.children(node) };
        let heading = node.source().get(node.range().start..body.range().start).unwrap_or_default();
        let title = heading.strip_prefix(TEST_KEYWORD).map(|title| title.trim().trim_matches(['"', '\'']));
        let mut flags = if title.is_some() { NodeFlags::TEST | NodeFlags::TEST_CASE } else { NodeFlags::empty() };
        flags |= if name.text().starts_with("test") { NodeFlags::TEST_CASE } else { NodeFlags::empty() };
        flags.set(NodeFlags::IMPLICIT, HOOKS.contains(&name.text()));
        let definition = Definition::new(NodeKind::Function, name, node);
        let symbol = self.w.define(Definition { name: title.unwrap_or(name.text()), flags, ..definition });
        let (signature, outer) = self.w.enter_function(Some(symbol));
        self.walk(body);
        self.w.leave(outer);
        self.has_functions = true;
        if title.is_none() {
            let function = self.w.add(Expr::Function(signature));
            self.w.bind_in(self.global, Name::of(name.text()), function, Space::FUNCTION, Bind::DEFINITION);
        }
    }

    fn local(&mut self, name: Node) {
        self.w.bind(Name::of(name.text()), ExprId::EXTERNAL, Space::VALUE, Bind::DECLARED);
    }

    /// `local`, `declare`, `export` or `readonly`.
    fn declaration(&mut self, node: Node<'t>) {
        let has_option = |letter| {
            node.children().any(|it| it.is("word") && it.text().starts_with('-') && it.text().contains(letter))
        };
        let (is_exported, is_of_functions) = (node.has("export") || has_option('x'), has_option('f'));
        let is_local = self.w.in_function() && !node.has("export") && !node.has("readonly") && !has_option('g');
        for part in node.children() {
            match part.kind() {
                "variable_name" | "word" if is_of_functions => {
                    self.maybe_function(part.text(), part);
                    if is_exported {
                        self.mark(EXPORTED.join(Name::of(part.text())));
                    }
                }
                "variable_name" if is_local => self.local(part),
                "variable_assignment" if is_local => {
                    part.field("value").into_iter().for_each(|value| self.walk(value));
                    self.paths.assign(part);
                    part.field("name").into_iter().for_each(|name| self.local(name));
                }
                "variable_assignment" if is_exported => self.assignment(part, NodeFlags::IMPLICIT),
                _ => self.walk(part),
            }
        }
    }

    /// The first assignment outside any function is the variable's node.
    fn assignment(&mut self, node: Node<'t>, flags: NodeFlags) {
        self.paths.assign(node);
        let name = node.field("name").filter(|name| name.is("variable_name"));
        let is_known =
            |name: &Node| self.w.bound_in(self.global, Name::of(name.text())).any(|it| it.space == Space::VALUE);
        let is_for_one_command = node.parent().is_some_and(|parent| parent.is("command"));
        let Some(name) = name.filter(|name| self.w.scope() == self.global && !is_for_one_command && !is_known(name))
        else {
            return self.children(node);
        };
        let start = node.parent().filter(|parent| parent.is("declaration_command")).unwrap_or(node);
        let symbol = self.w.define(Definition { start, flags, ..Definition::new(NodeKind::Constant, name, node) });
        let outer = self.w.enter_initializer(symbol);
        node.field("value").into_iter().for_each(|value| self.walk(value));
        self.w.leave(outer);
        self.w.hold(symbol, ExprId::EXTERNAL);
        let constant = self.w.add(Expr::Symbol(symbol));
        self.w.bind(Name::of(name.text()), constant, Space::VALUE, Bind::DEFINITION);
    }

    fn mark(&mut self, name: Name) {
        self.w.bind_in(self.global, name, ExprId::NOTHING, Space::TYPE, Bind::empty());
    }

    fn command(&mut self, node: Node<'t>) {
        self.children(node);
        let name = node.field("name").and_then(Node::first);
        let mut words = name
            .into_iter()
            .chain(node.fields("argument"))
            .skip_while(|word| matches!(word.text(), "time" | "eval" | "coproc"));
        let Some(first) = words.next() else { return };
        let Some(name) = literal(first).map(|name| name.trim_start_matches('\\')).filter(|name| !name.contains(' '))
        else {
            self.has_computed_command = true;
            return self.code_in_string(first);
        };
        let is_program = PROGRAMS.contains(&Name::of(name));
        let is_own = || self.w.bound_in(self.global, Name::of(name)).any(|binding| binding.space == Space::FUNCTION);
        self.runs_itself |= !self.w.in_function() && (matches!(name, "exit" | "exec") || is_own());
        match name {
            "source" | "." => words.next().into_iter().for_each(|path| self.source(node, path, "")),
            "load" if self.is_bats => words.next().into_iter().for_each(|path| self.source(node, path, ".bash")),
            "trap" | "alias" => words.for_each(|code| self.code_in_string(code)),
            "complete" | "compgen" => words.for_each(|word| self.maybe_function(word.text(), word)),
            // A wrapper takes its command first. Further on, a plain word is more likely mere text.
            _ if !is_program => {
                let plain = words.filter(|word| word.is("word") && !word.text().starts_with('-'));
                for (index, word) in plain.enumerate() {
                    if index == 0 || word.text().contains(['_', ':']) {
                        self.maybe_function(word.text(), word);
                    }
                }
            }
            _ => {}
        }
        if !name.contains('/') {
            let callee = self.w.lookup(Name::of(name), Space::FUNCTION);
            self.w.call(callee, &[], first);
        }
    }

    /// Refers to the function of that name, if there is one.
    fn maybe_function(&mut self, word: &str, at: Node) {
        if word.starts_with(|c: char| c.is_alphabetic() || c == '_') && !word.contains([' ', '/', '=']) {
            let function = self.w.lookup(Name::of(word), Space::FUNCTION);
            let function = self.w.fallback(function, ExprId::EXTERNAL);
            self.w.reference(function, at);
        }
    }

    /// Commands that are run later, as those of a `trap` are.
    fn code_in_string(&mut self, code: Node<'t>) {
        let commands = code.text().split([';', '&', '|', '\n', '=', '"', '\'']);
        for name in commands.filter_map(|command| command.split_whitespace().next()) {
            self.maybe_function(name, code);
        }
    }

    fn source(&mut self, command: Node<'t>, path: Node<'t>, extension: &str) {
        let mut specifier = hinted_path(command).map_or_else(|| self.paths.pattern(path), str::to_owned);
        if !specifier.ends_with(extension) {
            specifier.push_str(extension);
        }
        let name = file_name(&specifier);
        let module = if name.contains(UNKNOWN_PART) {
            self.mark(LOADER);
            ExprId::UNKNOWN
        } else {
            self.mark(SOURCES.join(Name::of(name)));
            self.w.module(&specifier)
        };
        let written = path.text().replace(['"', '\''], "");
        self.w.import(
            ImportRow { module: &written, name: "", alias: "", at: path, type_only: false },
            module,
            ExprId::NOTHING,
        );
    }
}

/// The path that a `# shellcheck source=path` above the command gives.
fn hinted_path(command: Node<'_>) -> Option<&str> {
    let comment = command.previous().filter(|it| it.is_comment() && it.text().contains("shellcheck"))?;
    comment.text().split_whitespace().find_map(|word| word.strip_prefix("source=")).filter(|&path| path != "/dev/null")
}
