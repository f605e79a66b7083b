//! Text for people. Everything printed passes through here, where control characters are defused.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write as _};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use kenning_engine::Result;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const PLACE: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// One very long cell does not push the next column of every other row off the screen.
const MAX_PADDED_WIDTH: usize = 56;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Answers,
    Errors,
}

/// A run of text in one style.
pub struct Span(pub Style, pub String);

pub fn span(style: Style, text: impl ToString) -> Span {
    Span(style, text.to_string())
}

pub struct Screen {
    stream: Stream,
    has_colour: bool,
    text: String,
    /// Remarks for standard error, where they stay out of an answer that is piped on.
    asides: Vec<String>,
    /// The working folder within the project, to which locations are relative.
    here: Vec<String>,
    /// The project's root, when the working folder is outside it.
    elsewhere: Option<PathBuf>,
}

impl Screen {
    pub fn new(stream: Stream) -> Self {
        let (is_terminal, choice) = match stream {
            Stream::Answers => (io::stdout().is_terminal(), AutoStream::choice(&io::stdout())),
            Stream::Errors => (io::stderr().is_terminal(), AutoStream::choice(&io::stderr())),
        };
        Self {
            stream,
            has_colour: is_terminal && choice != ColorChoice::Never,
            text: String::new(),
            asides: Vec::new(),
            here: Vec::new(),
            elsewhere: None,
        }
    }

    /// Makes the project's paths open from `cwd` when they are clicked.
    pub fn within(mut self, root: Option<&Path>, cwd: &Path) -> Self {
        match root.map(|root| cwd.strip_prefix(root)) {
            Some(Ok(inside)) => self.here = inside.iter().map(|part| part.to_string_lossy().into_owned()).collect(),
            Some(Err(_)) if io::stdout().is_terminal() => self.elsewhere = root.map(Path::to_owned),
            _ => {}
        }
        self
    }

    pub fn path(&self, path: &str) -> String {
        if let Some(root) = &self.elsewhere {
            return root.join(path).display().to_string();
        }
        let shared = path.split('/').zip(&self.here).take_while(|(part, here)| part == here).count();
        let up = std::iter::repeat_n("..", self.here.len() - shared);
        let parts: Vec<&str> = up.chain(path.split('/').skip(shared)).collect();
        if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
    }

    /// `path:line`, or the path alone for line 0.
    pub fn location(&self, path: &str, line: u32) -> Span {
        match line {
            0 => Span(PLACE, self.path(path)),
            _ => Span(PLACE, format!("{}:{line}", self.path(path))),
        }
    }

    fn put(&mut self, Span(style, text): &Span) {
        let style = if self.has_colour { *style } else { PLAIN };
        let _ = write!(self.text, "{style}");
        for character in text.chars() {
            match is_unsafe(character) && character != '\t' {
                true => self.text.extend(character.escape_default()),
                false => self.text.push(character),
            }
        }
        let _ = write!(self.text, "{style:#}");
    }

    fn end_line(&mut self) {
        self.text.push('\n');
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span>) {
        spans.into_iter().for_each(|span| self.put(&span));
        self.end_line();
    }

    /// Text of several lines, each after `indent`.
    pub fn paragraph(&mut self, indent: &str, style: Style, text: &str) {
        for line in text.lines() {
            self.line([Span(style, if line.is_empty() { String::new() } else { format!("{indent}{line}") })]);
        }
    }

    pub fn heading(&mut self, title: &str, count: usize) {
        if !self.text.is_empty() {
            self.end_line();
        }
        self.line([span(BOLD, title), span(DIM, format!(" ({count})"))]);
    }

    /// Rows with their columns aligned.
    pub fn table(&mut self, indent: &str, mut rows: Vec<Vec<Span>>) {
        let width = |span: &Span| span.1.chars().count();
        let mut widths: Vec<usize> = Vec::new();
        for row in &mut rows {
            while row.pop_if(|span| span.1.is_empty()).is_some() {}
            widths.resize(widths.len().max(row.len()), 0);
            for (widest, span) in widths.iter_mut().zip(row) {
                *widest = width(span).min(MAX_PADDED_WIDTH).max(*widest);
            }
        }
        for row in &rows {
            self.text.push_str(indent);
            let mut padding = 0;
            for (span, &widest) in row.iter().zip(&widths).filter(|(_, widest)| **widest > 0) {
                self.text.extend(std::iter::repeat_n(' ', padding));
                self.put(span);
                padding = widest.saturating_sub(width(span)) + 2;
            }
            self.end_line();
        }
    }

    /// A titled table that says how many rows it leaves out. An empty one is not shown.
    pub fn section(&mut self, title: &str, rows: Vec<Vec<Span>>, left_out: usize) {
        if rows.len() + left_out > 0 {
            self.heading(title, rows.len() + left_out);
            self.table("  ", rows);
            self.more(left_out);
        }
    }

    pub fn more(&mut self, left_out: usize) {
        if left_out > 0 {
            self.line([span(DIM, format!("  … and {left_out} more"))]);
        }
    }

    /// A remark below the answer.
    pub fn note(&mut self, text: impl ToString) {
        if !self.text.is_empty() {
            self.end_line();
        }
        self.line([span(DIM, text)]);
    }

    pub fn aside(&mut self, text: impl ToString) {
        self.asides.push(text.to_string());
    }

    /// Writes one line to standard error at once.
    pub fn error(message: &str) {
        let mut screen = Self::new(Stream::Errors);
        screen.line([span(ERROR, "error: "), span(PLAIN, message)]);
        // Only standard output can fail.
        let _ = screen.finish();
    }

    pub fn finish(self) -> Result<()> {
        match self.stream {
            Stream::Answers => crate::session::print(self.text.as_bytes())?,
            // There is nowhere to report that standard error is closed.
            Stream::Errors => drop(io::stderr().write_all(self.text.as_bytes())),
        }
        if self.asides.is_empty() {
            return Ok(());
        }
        let mut errors = Self::new(Stream::Errors);
        self.asides.into_iter().for_each(|aside| errors.line([Span(DIM, aside)]));
        errors.finish()
    }
}

/// Whether a terminal would act on a character, or reorder text around it, rather than show it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// JSON must escape only the controls below a space. The rest are escaped here, which changes no value.
pub fn safe_json(json: String) -> String {
    let needs_escape = |character: char| character > '~' && is_unsafe(character);
    if !json.contains(needs_escape) {
        return json;
    }
    json.chars().fold(String::new(), |mut safe, character| {
        match needs_escape(character) {
            true => safe.push_str(&format!("\\u{:04x}", u32::from(character))),
            false => safe.push(character),
        }
        safe
    })
}
