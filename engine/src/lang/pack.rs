//! The long tail: any grammar of tree-sitter-language-pack, read through its tags query. That gives
//! symbols, and calls by name alone.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;
use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator};
use tree_sitter_language_pack::{LanguageRegistry, detect_language_from_path, get_tags_query, registry};

use super::{Lang, Language, is_under};
use crate::extract::{Definition, Grammar, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::resolve::{Eval, Rules, Semantics};

/// Names the folder of grammar libraries. They are native code, so no repository gets to choose it.
const FOLDER_VARIABLE: &str = "KENNING_GRAMMARS";

pub struct Packed {
    pub language: Language,
    tags: Query,
    /// Changes with the library or the query.
    pub fingerprint: Name,
}

/// The grammars in the folder that load, have a tags query and are not built in, by name.
pub static PACKED: LazyLock<Vec<Packed>> = LazyLock::new(|| {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else { return Vec::new() };
    // The registry owns the loaded libraries, so it must outlive every grammar.
    let registry = Box::leak(Box::new(LanguageRegistry::new()));
    registry.add_extra_libs_dir(folder.clone());
    let mut names = registry.available_languages();

    names.retain(|name| Lang::ALL.iter().all(|lang| lang.name() != name));
    names.into_iter().filter_map(|name| load(registry, &folder, name)).collect()
});

fn load(registry: &LanguageRegistry, folder: &Path, name: String) -> Option<Packed> {
    let size = folder.join(registry::library_file_name(&name)).metadata().ok()?.len();
    let own_query = std::fs::read_to_string(folder.join(format!("{name}.tags.scm"))).ok();
    let query = own_query.as_deref().or_else(|| get_tags_query(&name))?;
    let grammar = registry.get_language(&name).ok()?;
    let tags = Query::new(&grammar, query).ok()?;
    let family = Name::of(&name);
    let language = Language {
        name: name.leak(),
        family,
        extensions: &[],
        file_names: &[],
        interpreters: &[],
        is_project_file: |_, _| false,
        is_test_path: |path| is_under(path, &["test", "tests", "spec"]),
        grammar: Box::leak(Box::new(Grammar::loaded(grammar))),
        dialect: |_| None,
        prepare: |_| None,
        extract,
        semantics: Semantics::DYNAMIC,
        library: "",
        rules: |_| Box::new(ByName),
    };
    Some(Packed { language, tags, fingerprint: family.join(Name::of(query)).join(Name(size)) })
}

pub fn named(name: &str) -> Option<Lang> {
    PACKED.iter().position(|packed| packed.language.name == name).map(|index| Lang::Packed(index as u16))
}

pub fn of_path(path: &str) -> Option<Lang> {
    named(detect_language_from_path(path)?)
}

struct ByName;

impl Rules for ByName {
    fn finish(&self, eval: &mut Eval) {
        eval.doubt_every_call();
    }
}

/// One match of the query: a definition of some kind, or else a call.
struct Tag<'t> {
    kind: Option<NodeKind>,
    name: Node<'t>,
    node: Node<'t>,
}

fn kind_of(capture: &str) -> Option<Option<NodeKind>> {
    Some(match capture.split_once('.')? {
        ("reference", "call" | "send") => None,
        ("definition", "function" | "macro") => Some(NodeKind::Function),
        ("definition", "method") => Some(NodeKind::Method),
        ("definition", "interface") => Some(NodeKind::Interface),
        ("definition", "class" | "module" | "type" | "struct" | "enum") => Some(NodeKind::Class),
        ("definition", "constant") => Some(NodeKind::Constant),
        _ => return None,
    })
}

/// In source order, the outermost first. A query runs on the parser's own tree, so the file is parsed again.
fn tags<'t>(packed: &Packed, root: Node<'t>) -> Option<Vec<Tag<'t>>> {
    let mut parser = Parser::new();
    parser.set_language(packed.language.grammar.language()).ok()?;
    let tree = parser.parse(root.source(), None)?;
    let nodes: FxHashMap<_, Node> = root.descendants().map(|node| (node.range(), node)).collect();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(&packed.tags, tree.root_node(), root.source().as_bytes());
    let mut tags = Vec::new();
    while let Some(found) = matches.next() {
        let captures = found.captures().iter().filter_map(|capture| {
            Some((packed.tags.capture_names()[capture.index as usize], *nodes.get(&capture.node.byte_range())?))
        });
        let name = captures.clone().find(|&(capture, _)| capture == "name");
        let tagged = captures.clone().find_map(|(capture, node)| Some((kind_of(capture)?, node)));
        tags.extend(name.zip(tagged).map(|((_, name), (kind, node))| Tag { kind, name, node }));
    }
    // In some languages a definition looks like a call of its own name.
    tags.sort_by_key(|tag| (tag.name.range().start, tag.kind.is_none()));
    tags.dedup_by_key(|tag| tag.name);
    tags.sort_by_key(|tag| (tag.node.range().start, std::cmp::Reverse(tag.node.range().end)));
    Some(tags)
}

/// Every definition is a member of one object, and every call is on something unknown.
fn extract(w: &mut Walker, root: Node) {
    let Lang::Packed(index) = w.lang() else { return };
    let _ = w.enter_object();
    let members = w.scope();
    let mut open = Vec::new();
    for Tag { kind, name, node } in tags(&PACKED[usize::from(index)], root).unwrap_or_default() {
        while let Some((_, outer)) = open.pop_if(|(end, _)| *end <= node.range().start) {
            w.leave(outer);
        }
        let Some(kind) = kind else {
            let callee = w.member(ExprId::UNKNOWN, Name::of(name.text()), Space::ANY);
            w.call(callee, &[], name);
            continue;
        };
        let symbol = w.define(Definition { flags: NodeFlags::EXPORTED, ..Definition::new(kind, name, node) });
        let value = w.add(Expr::Symbol(symbol));
        w.bind_in(members, Name::of(name.text()), value, Space::ANY, Bind::DEFINITION | Bind::EXPORT_ONLY);
        open.push((node.range().end, w.enter_symbol(symbol)));
    }
}
