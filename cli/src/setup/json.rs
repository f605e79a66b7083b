//! The server's entry in a JSON config, edited in place so that comments and layout survive.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::agents::{NAME, Server, is_ours};
use super::edit::{Config, Entry};

pub struct Json<'a> {
    root: CstRootNode,
    server: &'a Server,
}

impl<'a> Json<'a> {
    pub fn parse(text: &str, server: &'a Server) -> Result<Self, String> {
        // No agent reads more than comments and trailing commas; the rest would hide a mistake.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text, &options).map_err(|cause| {
            let (line, column) = (cause.line_display(), cause.column_display());
            format!("line {line}, column {column}: {}", cause.kind())
        })?;
        if root.value().is_some() && root.object_value().is_none() {
            return Err("it is not a JSON object".to_owned());
        }
        let json = Self { root, server };
        match json.table() {
            Some(table) if table.object_value().is_none() => Err(format!("\"{}\" is not an object", server.table)),
            _ => Ok(json),
        }
    }

    fn table(&self) -> Option<CstObjectProp> {
        property(&self.root.object_value()?, self.server.table)
    }

    fn ours(&self) -> Option<CstObjectProp> {
        property(&self.table()?.object_value()?, NAME)
    }

    fn field(&self, name: &str) -> Option<CstObjectProp> {
        property(&self.ours()?.object_value()?, name)
    }
}

impl Config for Json<'_> {
    fn entry(&self) -> Entry {
        let value = |name| self.field(name)?.value();
        let first_argument = || string(value("args")?.as_array()?.elements().into_iter().next()?);
        match value("command").and_then(string) {
            Some(command) if command == self.server.command => Entry::Current,
            Some(command) if is_ours(&command, first_argument().as_deref()) => Entry::Outdated,
            _ if self.ours().is_some() => Entry::Foreign,
            _ => Entry::Absent,
        }
    }

    fn has_table(&self) -> bool {
        self.table().is_some()
    }

    fn add(&mut self) {
        let server = self.server;
        if let Some(command) = self.field("command") {
            return command.set_value(server.command.as_str().into());
        }
        let mut fields: Vec<(String, CstInputValue)> = Vec::new();
        fields.extend(server.says_stdio.then(|| ("type".into(), "stdio".into())));
        fields.push(("command".into(), server.command.as_str().into()));
        let args = server.args.iter().map(|&argument| argument.into());
        fields.push(("args".into(), CstInputValue::Array(args.collect())));
        if let Some(home) = &server.kenning_home {
            let variables = vec![("KENNING_HOME".into(), home.as_str().into())];
            fields.push(("env".into(), CstInputValue::Object(variables)));
        }
        let table = self.table().and_then(|table| table.object_value());
        let new_table = || self.root.object_value_or_set().object_value_or_set(server.table);
        (table.unwrap_or_else(new_table)).append(NAME, CstInputValue::Object(fields));
    }

    fn remove(&mut self, keep_table: bool) {
        if let Some(entry) = self.ours() {
            entry.remove();
        }
        let is_bare = |table: &CstObjectProp| table.value().is_some_and(|it| is_blank(&it.to_string()));
        if let Some(table) = self.table().filter(|table| !keep_table && is_bare(table)) {
            table.remove();
        }
    }

    fn is_empty(&self) -> bool {
        is_blank(&self.text())
    }

    fn text(&self) -> String {
        self.root.to_string()
    }
}

/// Of two properties with one name, agents read the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn string(node: CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

/// Whether an object holds nothing, not even a comment.
fn is_blank(object: &str) -> bool {
    object.split_whitespace().collect::<String>() == "{}"
}
