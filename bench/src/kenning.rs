//! What is timed of kenning: indexing, every command, and every MCP tool.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use crate::Result;
use crate::mcp::Client;
use crate::measure::{Meter, Sample, output, process};
use crate::report::{self, Report, Section};
use crate::subjects::Subjects;
use crate::workspace::{Edits, Workspace, bytes_under, evict, remove};

const AGGREGATE: &str = "SELECT kind, count(*) FROM edge GROUP BY kind";
/// Status 1 is an answer too: "no path".
const ANSWERED: &[i32] = &[0, 1];

pub struct Suite<'a> {
    runner: Runner<'a>,
    meter: Meter,
    /// Exported once, before anything is timed.
    snapshot: String,
    scratch_file: String,
    pub subjects: Subjects,
}

struct Runner<'a> {
    binary: &'a Path,
    root: PathBuf,
    home: PathBuf,
}

impl Runner<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        command.args(arguments).current_dir(&self.root).env("KENNING_HOME", &self.home);
        command
    }

    fn time(&self, arguments: &[&str]) -> Result<Sample> {
        process(&mut self.command(arguments), if arguments[0] == "trace" { ANSWERED } else { &[0] })
    }

    fn index_folder(&self) -> PathBuf {
        self.root.join(".kenning")
    }
}

impl<'a> Suite<'a> {
    pub fn prepare(binary: &'a Path, workspace: &Workspace, meter: Meter, symbol: Option<&str>) -> Result<Self> {
        let runner = Runner { binary, root: workspace.copy("kenning")?, home: workspace.path("home") };
        let [snapshot, scratch_file] = ["graph.kng", "output"].map(|name| workspace.path(name).display().to_string());
        output(&mut runner.command(&["index", "-o", &snapshot]))?;
        let subjects = output(Command::new(env::current_exe()?).args(["step-choose", &snapshot]).args(symbol))?;
        Ok(Self { runner, meter, snapshot, scratch_file, subjects: serde_json::from_str(&subjects)? })
    }

    pub fn run(&self, report: &mut Report, cold: bool) -> Result<()> {
        self.indexing(report)?;
        self.commands(report);
        if cold {
            self.cold(report);
        }
        self.tools(report)?;
        // Last, since answers then come with memories.
        self.memories(report)
    }

    fn measure(&self, report: &mut Report, section: Section, task: &str, run: impl FnMut() -> Result<Sample>) {
        report.add(section, task, report::KENNING, self.meter.repeat(run));
    }

    fn indexing(&self, report: &mut Report) -> Result<()> {
        let runner = &self.runner;
        let afresh = |arguments| {
            remove(&runner.index_folder());
            runner.time(arguments)
        };
        self.measure(report, Section::Indexing, report::FULL_INDEX, || afresh(&["index"]));
        report.add_index_size(report::KENNING, bytes_under(&runner.index_folder())?);

        let mut parse = Command::new(env::current_exe()?);
        parse.args(["step-parse", &self.snapshot]).current_dir(&runner.root);
        let floor = self.meter.repeat(|| process(&mut parse, &[0]));
        report.add(Section::Indexing, report::FULL_INDEX, "bare parse", floor);

        let from = ["index", "--from", &self.snapshot];
        self.measure(report, Section::Indexing, "index --from, in a fresh clone", || afresh(&from));
        self.measure(report, Section::Indexing, "index, nothing changed", || runner.time(&["index"]));
        let mut edits = Edits::new(&runner.root, &self.subjects)?;
        self.measure(report, Section::Indexing, report::EDIT, || {
            edits.add_function()?;
            runner.time(&["impact", &self.subjects.qname, "-d", "2"])
        });
        self.measure(report, Section::Indexing, "changes, after that edit", || runner.time(&["changes"]));
        drop(edits);
        runner.time(&["index"]).map(drop)
    }

    fn commands(&self, report: &mut Report) {
        let Subjects { name, qname, caller, hub, common_word, .. } = &self.subjects;
        let lookup = lookup(name);
        let rows: [(&str, &[&str]); _] = [
            ("start-up (--version)", &["--version"]),
            (report::IMPACT, &["impact", qname, "-d", "2"]),
            ("impact -d 2 --no-refresh", &["impact", qname, "-d", "2", "--no-refresh"]),
            ("impact -d 2, from a snapshot", &["impact", qname, "-d", "2", "-p", &self.snapshot]),
            ("impact -d 10, hub", &["impact", hub, "-d", "10"]),
            (report::SEARCH, &["search", name]),
            ("search, from a snapshot", &["search", name, "-p", &self.snapshot]),
            ("search, common word", &["search", common_word]),
            ("context", &["context", qname]),
            ("context, hub", &["context", hub]),
            ("trace", &["trace", caller, qname]),
            ("trace, backwards", &["trace", qname, caller]),
            ("read", &["read", qname]),
            ("explore", &["explore", name]),
            ("overview", &["overview"]),
            ("stats", &["stats"]),
            ("projects", &["projects"]),
            ("sql, look-up", &["sql", &lookup]),
            ("sql, aggregate", &["sql", AGGREGATE]),
            ("dead", &["dead"]),
            ("cycles", &["cycles"]),
            ("clusters", &["clusters"]),
            ("view", &["view", "-o", &self.scratch_file]),
            ("verify", &["verify", &self.snapshot]),
            ("diff", &["diff", &self.snapshot, &self.snapshot]),
        ];
        for (task, arguments) in rows {
            self.measure(report, Section::Commands, task, || self.runner.time(arguments));
        }
    }

    fn cold(&self, report: &mut Report) {
        let Subjects { name, qname, .. } = &self.subjects;
        for (task, arguments) in
            [(report::IMPACT, &["impact", qname, "-d", "2"][..]), (report::SEARCH, &["search", name])]
        {
            self.measure(report, Section::Cold, task, || {
                let index = fs::read_dir(self.runner.index_folder())?.flatten().map(|entry| entry.path());
                evict(index.chain([self.runner.binary.to_owned()]))?;
                self.runner.time(arguments)
            });
        }
    }

    fn tools(&self, report: &mut Report) -> Result<()> {
        let Subjects { name, qname, caller, hub, .. } = &self.subjects;
        let impact = json!({"symbol": qname, "depth": 2});
        let rows = [
            (report::IMPACT, "impact", impact.clone()),
            ("impact -d 10, hub", "impact", json!({"symbol": hub, "depth": 10})),
            (report::SEARCH, "search", json!({"query": name})),
            ("context", "context", json!({"symbol": qname})),
            ("trace", "trace", json!({"source": caller, "target": qname})),
            ("read_symbol", "read_symbol", json!({"symbol": qname})),
            ("explore", "explore", json!({"query": name})),
            ("overview", "overview", json!({})),
            ("sql, look-up", "sql", json!({"query": lookup(name)})),
            ("changes", "changes", json!({})),
            ("projects", "projects", json!({})),
        ];
        let mut client = Client::start(&mut self.runner.command(&["mcp"]))?;
        client.call("impact", &impact)?;
        for (task, tool, arguments) in rows {
            self.measure(report, Section::Tools, task, || client.call(tool, &arguments));
        }
        let mut edits = Edits::new(&self.runner.root, &self.subjects)?;
        self.measure(report, Section::Tools, report::EDIT, || {
            edits.add_function()?;
            client.call("impact", &impact)
        });
        Ok(())
    }

    fn memories(&self, report: &mut Report) -> Result<()> {
        let name = &self.subjects.name;
        let mut notes = (0..).map(|number| format!("Note {number}: keep `{name}` quick"));
        let mut note = || notes.next().unwrap_or_default();
        self.runner.time(&["index"])?;
        self.measure(report, Section::Commands, "remember", || self.runner.time(&["remember", &note()]));
        self.measure(report, Section::Commands, "recall, of those", || self.runner.time(&["recall", "quick"]));

        let mut client = Client::start(&mut self.runner.command(&["mcp"]))?;
        self.measure(report, Section::Tools, "remember", || client.call("remember", &json!({"content": note()})));
        self.measure(report, Section::Tools, "recall, of those", || client.call("recall", &json!({"query": "quick"})));
        Ok(())
    }
}

fn lookup(name: &str) -> String {
    let name = name.replace('\'', "''");
    format!("SELECT count(*) FROM node JOIN edge ON edge.dst = node.id WHERE node.name = '{name}'")
}
