//! Timing another tool on the same tasks, with the commands that `bench/peers/peer.py` gives.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::Result;
use crate::mcp::Client;
use crate::measure::{Meter, Sample, output, process};
use crate::report::{self, Report, Section};
use crate::subjects::Subjects;
use crate::workspace::{Edits, Workspace, bytes_under, remove, script};

/// Its MCP tools take the arguments that kenning's do.
const HAS_OUR_TOOLS: &str = "heimdall";
/// It indexes by answering a query, and ends with this status if the query finds nothing.
const INDEXES_BY_QUERY: (&str, i32) = ("astbro", 2);

struct Peer<'a> {
    name: &'a str,
    root: PathBuf,
    symbol: &'a str,
}

pub fn run(name: &str, workspace: &Workspace, subjects: &Subjects, meter: Meter, report: &mut Report) -> Result<()> {
    let peer = Peer { name, root: workspace.copy(name)?, symbol: &subjects.name };
    let store = output(script("peers/peer.py").args(["store", name]).arg(&peer.root))?;
    let store = Path::new(&store);
    let indexed = meter.repeat(|| {
        remove(store);
        peer.index("index")
    });
    let is_indexed = indexed.is_ok() && store.exists();
    report.add(Section::Indexing, report::FULL_INDEX, name, indexed);
    if is_indexed {
        report.add_index_size(name, bytes_under(store)?);
        peer.queries(meter, report);
        let mut edits = Edits::new(&peer.root, subjects)?;
        let edited = meter.repeat(|| {
            edits.add_function()?;
            let (update, answer) = (peer.index("update")?, process(&mut peer.command("impact")?, &[0])?);
            Ok(Sample { time: update.time + answer.time, memory: update.memory.max(answer.memory) })
        });
        report.add(Section::Indexing, report::EDIT, name, edited);
    }
    remove(&peer.root);
    Ok(())
}

impl Peer<'_> {
    fn index(&self, action: &str) -> Result<Sample> {
        let also = if self.name == INDEXES_BY_QUERY.0 { INDEXES_BY_QUERY.1 } else { 0 };
        process(&mut self.command(action)?, &[0, also])
    }

    fn queries(&self, meter: Meter, report: &mut Report) {
        for (task, action) in [(report::IMPACT, "impact"), (report::SEARCH, "search")] {
            // Not every peer has every command.
            if let Ok(mut command) = self.command(action) {
                report.add(Section::Commands, task, self.name, meter.repeat(|| process(&mut command, &[0])));
            }
        }
        if self.name == HAS_OUR_TOOLS {
            let measured = self.command("mcp").and_then(|mut command| {
                let mut client = Client::start(&mut command)?;
                meter.repeat(|| client.call("impact", &json!({"symbol": self.symbol, "depth": 2})))
            });
            report.add(Section::Tools, report::IMPACT, self.name, measured);
        }
    }

    /// The script gives `env -i -C FOLDER NAME=VALUE... PROGRAM...`. The `env` is taken off, so
    /// that a peer is not charged for starting it.
    fn command(&self, action: &str) -> Result<Command> {
        let line = output(script("peers/peer.py").args(["cmd", self.name, action]).arg(&self.root).arg(self.symbol))?;
        let words = shlex::split(&line).ok_or("peer.py gave no command")?;
        let words = words.get(4..).unwrap_or_default();
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let (program, arguments) = words[variables.len()..].split_first().ok_or("peer.py gave no program")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear().envs(variables);
        Ok(command)
    }
}
