//! The server's entry in a TOML config, edited in place so that comments and layout survive.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, TomlError, Value, value};

use super::agents::{NAME, Server, is_ours};
use super::edit::{Config, Entry};

pub struct Toml<'a> {
    document: DocumentMut,
    /// The library writes every line ending as a line feed.
    has_crlf: bool,
    server: &'a Server,
}

impl<'a> Toml<'a> {
    pub fn parse(text: &str, server: &'a Server) -> Result<Self, String> {
        let document: DocumentMut = text.parse().map_err(|cause| locate(text, &cause))?;
        if (document.get(server.table)).is_some_and(|table| !table.is_table_like()) {
            return Err(format!("\"{}\" is not a table", server.table));
        }
        Ok(Self { document, has_crlf: text.contains("\r\n"), server })
    }

    fn table(&mut self) -> Option<&mut dyn TableLike> {
        // `Item::get_mut` would make the key that it does not find; a table's does not.
        let table = self.document.as_table_mut().get_mut(self.server.table);
        table?.as_table_like_mut()
    }

    fn command(&mut self) -> Option<&mut Value> {
        let entry = self.table()?.get_mut(NAME)?.as_table_like_mut()?;
        entry.get_mut("command")?.as_value_mut()
    }
}

impl Config for Toml<'_> {
    fn entry(&self) -> Entry {
        let Some(entry) = (self.document.get(self.server.table)).and_then(|it| it.get(NAME)) else {
            return Entry::Absent;
        };
        let first_argument = || entry.get("args")?.get(0)?.as_str();
        match entry.get("command").and_then(Item::as_str) {
            Some(command) if command == self.server.command => Entry::Current,
            Some(command) if is_ours(command, first_argument()) => Entry::Outdated,
            _ => Entry::Foreign,
        }
    }

    fn has_table(&self) -> bool {
        self.document.contains_key(self.server.table)
    }

    fn add(&mut self) {
        let server = self.server;
        if let Some(command) = self.command() {
            let decor = command.decor().clone();
            *command = server.command.as_str().into();
            *command.decor_mut() = decor;
            return;
        }
        let mut entry = Table::new();
        entry["command"] = value(&server.command);
        entry["args"] = value(Array::from_iter(server.args.iter().copied()));
        if let Some(home) = &server.kenning_home {
            entry["env"] = value(InlineTable::from_iter([("KENNING_HOME", home)]));
        }
        self.document.entry(server.table).or_insert_with(|| {
            let mut table = Table::new();
            table.set_implicit(true);
            table.into()
        });
        if let Some(table) = self.table() {
            table.insert(NAME, entry.into());
        }
    }

    /// A table that only its entries imply goes with the last of them, and any other is the user's.
    fn remove(&mut self, _keep_table: bool) {
        let removed = self.table().and_then(|table| table.remove(NAME));
        // Comments above the entry's header belong to it in the syntax tree, but are the user's.
        let above = (removed.as_ref()).and_then(|it| it.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|above| above.contains('#')) {
            let trailing = self.document.trailing().as_str().unwrap_or_default();
            let trailing = format!("{comments}{trailing}");
            self.document.set_trailing(trailing);
        }
    }

    fn is_empty(&self) -> bool {
        self.text().trim().is_empty()
    }

    fn text(&self) -> String {
        let text = self.document.to_string();
        match self.has_crlf {
            true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => text,
        }
    }
}

fn locate(text: &str, cause: &TomlError) -> String {
    let before = cause.span().and_then(|span| text.get(..span.start));
    let lines: Vec<_> = before.unwrap_or_default().split('\n').collect();
    let column = lines.last().map_or(0, |line| line.chars().count()) + 1;
    format!("line {}, column {column}: {}", lines.len(), cause.message())
}
