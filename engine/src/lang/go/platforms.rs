//! Which files are compiled together, by their names and their `//go:build` lines.

use std::iter::Peekable;

use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, FileId, Name, ScopeId, Space};
use crate::resolve::{Eval, file_name};

/// Joined to a platform, bound in a file whose `//go:build` line rules that platform out.
const EXCLUDED: Name = Name::fixed("<excluded>");
/// A longer constraint is ignored, which bounds the recursion over it.
const MAX_CONSTRAINT_BYTES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Platform {
    system: &'static str,
    processor: &'static str,
}

const fn on(system: &'static str, processor: &'static str) -> Platform {
    Platform { system, processor }
}

/// A file is read as the first of these that compiles it would. Every system and processor is here once at least.
const PLATFORMS: &[Platform] = &[
    on("linux", "amd64"),
    on("linux", "arm64"),
    on("darwin", "arm64"),
    on("darwin", "amd64"),
    on("windows", "amd64"),
    on("freebsd", "amd64"),
    on("netbsd", "amd64"),
    on("openbsd", "amd64"),
    on("dragonfly", "amd64"),
    on("solaris", "amd64"),
    on("illumos", "amd64"),
    on("plan9", "amd64"),
    on("android", "arm64"),
    on("ios", "arm64"),
    on("aix", "ppc64"),
    on("zos", "s390x"),
    on("js", "wasm"),
    on("wasip1", "wasm"),
    on("linux", "386"),
    on("linux", "arm"),
    on("linux", "loong64"),
    on("linux", "mips"),
    on("linux", "mipsle"),
    on("linux", "mips64"),
    on("linux", "mips64le"),
    on("linux", "ppc64"),
    on("linux", "ppc64le"),
    on("linux", "riscv64"),
    on("linux", "s390x"),
];

impl Platform {
    pub const USUAL: Self = PLATFORMS[0];

    /// The platform of the file being resolved. None if it takes a build tag of the project's own.
    pub fn current(eval: &mut Eval) -> Option<Self> {
        struct Known(Option<Platform>);
        if let Some(Known(platform)) = eval.scratch::<Option<Known>>() {
            return *platform;
        }
        let file = eval.file();
        let platform = PLATFORMS.iter().copied().find(|platform| platform.compiles(eval, file));
        *eval.scratch() = Some(Known(platform));
        platform
    }

    pub fn compiles(self, eval: &mut Eval, file: FileId) -> bool {
        self.allows_name(file_name(eval.path(file))) && eval.bindings_in(file, ScopeId::ROOT, self.mark()).is_empty()
    }

    fn mark(self) -> Name {
        EXCLUDED.join(Name::path([self.system, self.processor]))
    }

    fn has_tag(self, tag: &str) -> bool {
        match (tag, self.system) {
            ("unix", system) => !matches!(system, "windows" | "plan9" | "js" | "wasip1" | "zos"),
            ("gc", _) | ("linux", "android") | ("darwin", "ios") | ("solaris", "illumos") => true,
            _ => tag == self.system || tag == self.processor || tag.starts_with("go1."),
        }
    }

    /// A name may end in a system, a processor, or both.
    fn allows_name(self, name: &str) -> bool {
        let stem = name.split('.').next().unwrap_or(name);
        let Some((_, suffixes)) = stem.strip_suffix("_test").unwrap_or(stem).split_once('_') else { return true };
        let mut words = suffixes.rsplit('_').peekable();
        let processor = words.next_if(|&word| PLATFORMS.iter().any(|known| known.processor == word));
        let system = words.next_if(|&word| PLATFORMS.iter().any(|known| known.system == word));
        processor.into_iter().chain(system).all(|tag| self.has_tag(tag))
    }

    /// The older `// +build` line: spaces are "or", commas "and".
    fn meets_old(self, line: &str) -> bool {
        let holds = |term: &str| self.has_tag(term.trim_start_matches('!')) != term.starts_with('!');
        line.split_ascii_whitespace().any(|option| option.split(',').all(holds))
    }

    fn any_of<'a>(self, tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> bool {
        let (mut any, mut all) = (false, self.term(tokens));
        while let Some(joint) = tokens.next_if(|&token| token != ")") {
            let term = self.term(tokens);
            (any, all) = if joint == "&&" { (any, all && term) } else { (any || all, term) };
        }
        any || all
    }

    fn term<'a>(self, tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> bool {
        match tokens.next() {
            Some("!") => !self.term(tokens),
            Some("(") => {
                let holds = self.any_of(tokens);
                tokens.next();
                holds
            }
            tag => tag.is_some_and(|tag| self.has_tag(tag)),
        }
    }
}

/// Marks the platforms that the comments at the top of a file rule out.
pub fn note_constraint(w: &mut Walker, root: Node) {
    let header = root.parts().take_while(|part| part.is_comment()).map(Node::text);
    let lines = |prefix: &'static str| {
        header
            .clone()
            .filter_map(move |line| line.strip_prefix(prefix))
            .filter(|line| line.len() <= MAX_CONSTRAINT_BYTES)
    };
    let spaced = lines("//go:build ").next().map(|line| {
        ["(", ")", "!", "&&", "||"].iter().fold(line.to_owned(), |line, sign| line.replace(sign, &format!(" {sign} ")))
    });
    let old: Vec<&str> = lines("// +build ").collect();
    for platform in PLATFORMS {
        let is_met = match &spaced {
            Some(line) => platform.any_of(&mut line.split_ascii_whitespace().peekable()),
            None => old.iter().all(|line| platform.meets_old(line)),
        };
        if !is_met {
            w.bind(platform.mark(), ExprId::NOTHING, Space::ANY, Bind::UNEXPORTED);
        }
    }
}
