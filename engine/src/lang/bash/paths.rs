//! Works out as much of a sourced file's path as the script's own text gives.

use rustc_hash::FxHashMap;

use crate::extract::Node;

/// Stands in a pattern for what is not known until the script runs.
pub const UNKNOWN_PART: &str = "*";

/// A longer value is no path, and variables that double each other would grow without end.
const MAX_PATTERN_BYTES: usize = 400;

/// The latest value of each variable so far.
#[derive(Default)]
pub struct Paths<'t>(FxHashMap<&'t str, String>);

impl<'t> Paths<'t> {
    pub fn assign(&mut self, assignment: Node<'t>) {
        if let (Some(name), Some(value)) = (assignment.field("name"), assignment.field("value")) {
            let pattern = self.pattern(value);
            self.0.insert(name.text(), pattern);
        }
    }

    pub fn pattern(&self, node: Node) -> String {
        let known = match node.kind() {
            _ if node.range().len() > MAX_PATTERN_BYTES => None,
            "word" | "string_content" | "number" => Some(node.text().replace('~', UNKNOWN_PART)),
            "raw_string" => Some(node.text().trim_matches('\'').to_owned()),
            "string" | "concatenation" => Some(node.children().map(|part| self.pattern(part)).collect()),
            "simple_expansion" | "expansion" => self.expansion(node),
            "command_substitution" => self.output(node),
            _ => None,
        };
        known.filter(|pattern| pattern.len() <= MAX_PATTERN_BYTES).unwrap_or_else(|| UNKNOWN_PART.to_owned())
    }

    /// `$NAME`, or the default of `${NAME:-default}`.
    fn expansion(&self, node: Node) -> Option<String> {
        match node.field("operator").map(Node::text) {
            None => self.0.get(node.first()?.text()).cloned(),
            Some(":-" | "-" | ":=" | "=") => node.children().nth(1).map(|default| self.pattern(default)),
            Some(_) => None,
        }
    }

    /// What `$(cd folder && pwd)`, `$(realpath file)` or `$(dirname file)` prints.
    fn output(&self, substitution: Node) -> Option<String> {
        let command = substitution.descendants().find(|part| part.is("command"))?;
        let path = self.pattern(command.fields("argument").last()?);
        match command.field("name")?.text() {
            "cd" | "realpath" | "readlink" => Some(path),
            "dirname" => path.rsplit_once('/').map(|(folder, _)| folder.to_owned()),
            _ => None,
        }
    }
}
