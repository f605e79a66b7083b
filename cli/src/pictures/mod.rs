//! Answers as pictures: Mermaid and Graphviz diagrams, and a page to explore the whole graph in.

mod diagram;
mod draw;
mod page;

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use kenning_engine::Result;
use kenning_engine::project::View;
use kenning_engine::query::{Outcome, Query};
use serde::Serialize;

pub use page::write_page;

use crate::render::Render;
use crate::screen::{PLAIN, Screen};
use crate::session::Session;
use diagram::Diagram;
use draw::Draw;

#[derive(Args)]
pub struct FormatArgs {
    /// Print the answer as text or as a diagram
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Dot,
}

impl FormatArgs {
    /// Asks the project a question, and prints the answer in this format.
    pub fn answer<Q: Query<Answer: Render + Draw>>(&self, session: &Session, query: &Q) -> Result<ExitCode> {
        match self.format {
            Format::Text => session.answer(query),
            Format::Mermaid => session.answer(&Drawn { query, write: Diagram::to_mermaid }),
            Format::Dot => session.answer(&Drawn { query, write: Diagram::to_dot }),
        }
    }
}

struct Drawn<'a, Q> {
    query: &'a Q,
    write: fn(&Diagram) -> String,
}

#[derive(Serialize)]
struct Picture {
    diagram: String,
    #[serde(skip)]
    is_found: bool,
}

impl<Q: Query<Answer: Render + Draw>> Query for Drawn<'_, Q> {
    type Answer = Picture;

    fn run(&self, view: &View) -> Outcome<Picture> {
        let answer = self.query.run(view)?;
        let mut diagram = Diagram::default();
        answer.draw(view.snapshot(), &mut diagram);
        Ok(Picture { diagram: (self.write)(&diagram), is_found: answer.is_found() })
    }
}

impl Render for Picture {
    fn render(&self, screen: &mut Screen) {
        screen.paragraph("", PLAIN, &self.diagram);
    }

    fn is_found(&self) -> bool {
        self.is_found
    }

    fn is_data(&self) -> bool {
        true
    }
}
