//! The command line as people and scripts meet it: statuses, streams, locations and safe text.

use std::process::Stdio;

use serde_json::Value;

use crate::machine::{Machine, text};

pub fn app() -> Machine {
    let machine = Machine::new();
    machine.write("app/lib/tax.py", "def rate():\n    return 2\n\ndef run():\n    pass\n");
    machine.write(
        "app/shop/cart.py",
        "from lib.tax import rate\n\ndef total():\n    return rate()\n\ndef run():\n    pass\n",
    );
    machine
}

#[test]
fn the_exit_status_says_what_kind_of_answer_it_is() {
    let machine = app();
    for (arguments, status) in [
        ("impact rate", 0),
        ("trace total rate", 0),
        ("trace rate total", 1),
        ("context run", 1),
        ("read raet", 1),
        ("sql SELEKT", 2),
        ("impact rate -c 7", 2),
        ("stats -p nowhere", 2),
    ] {
        assert_eq!(machine.run(arguments).status.code(), Some(status), "{arguments}");
        for arguments in [format!("--json {arguments}"), format!("{arguments} --json")] {
            let output = machine.run(&arguments);
            assert_eq!(output.status.code(), Some(status), "{arguments}");
            assert!(serde_json::from_slice::<Value>(&output.stdout).unwrap().is_object(), "{arguments}");
        }
    }
}

#[test]
fn a_mistake_gets_one_line_that_says_what_to_do() {
    let machine = app();
    for arguments in
        ["impact", "impact rate --dept 2", "impact rate -d x", "imapct rate", "sql SELEKT", "stats -p nowhere"]
    {
        let output = machine.run(arguments);
        let error = text(&output.stderr);
        assert!(output.stdout.is_empty() && error.lines().count() == 1 && error.contains("; "), "{arguments}: {error}");
    }
}

#[test]
fn locations_open_from_the_working_folder_and_can_be_given_back() {
    let machine = app();
    let run =
        |arguments| text(&machine.command(arguments).current_dir(machine.path("app/shop")).output().unwrap().stdout);
    let expected = "Function rate  ../lib/tax.py:1\nAffects 1 symbol in 1 file.\n\nDepth 1 (1)\n  total  cart.py:4\n";
    assert_eq!(run("impact rate"), expected);
    assert_eq!(run("impact ../lib/tax.py:1"), expected);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let machine = app();
    let hostile = "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\u{7f}";
    machine.write("app/evil.py", &format!("def evil(x='{hostile}'):\n    \"\"\"{hostile}\"\"\"\n"));
    machine.write("app/.kenning-memories/a.md", hostile);
    let sql = "sql SELECT(doc)FROM(node)";
    for arguments in
        ["read evil", "context evil", "search evil", "explore evil", "recall", sql, &format!("read {hostile}")]
    {
        for flag in ["", "--json"] {
            let output = machine.command(&format!("{arguments} {flag}")).env("CLICOLOR_FORCE", "1").output().unwrap();
            let printed = text(&[output.stdout, output.stderr].concat());
            assert!(printed.contains("title"), "{arguments}: {printed}");
            assert!(!printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\u{7f}']), "{arguments}: {printed:?}");
        }
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let machine = app();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = machine.command("overview").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), ""));
}

#[test]
fn a_memory_can_be_saved_before_there_is_an_index() {
    let machine = app();
    std::fs::remove_dir(machine.path("app/.git")).unwrap();
    for arguments in ["remember `rate`", "index", "memory relink"] {
        assert!(machine.run(arguments).status.success(), "{arguments}");
    }
    assert!(text(&machine.run("context rate").stdout).contains("Memories (1)"));
}

/// The words that start the lines under a heading of some help.
fn listed(help: &str, heading: &str) -> Vec<String> {
    let lines = help.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.is_empty());
    lines.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn the_manual_has_every_command_and_flag_and_no_others() {
    let machine = Machine::new();
    let manual = include_str!("../../../docs/commands.md");
    let help = |command: &str| text(&machine.run(&format!("{command} --help")).stdout);
    let mut commands = listed(&help(""), "Commands:");
    commands.extend(listed(&help("memory"), "Commands:").iter().map(|name| format!("memory {name}")));
    commands.retain(|command| command != "memory");
    let usages: Vec<&str> =
        manual.lines().filter_map(|line| line.strip_prefix("| `kenning ")?.split('`').next()).collect();
    assert_eq!(usages.len(), commands.len(), "{commands:?}");

    let flags = |text: &str| {
        let words = text.split(|character: char| !(character.is_ascii_alphabetic() || character == '-'));
        let mut flags: Vec<String> = words.filter(|word| word.starts_with("--")).map(str::to_owned).collect();
        flags.retain(|flag| !["--help", "--json", "--no-refresh", "--project"].contains(&flag.as_str()));
        flags.sort();
        flags.dedup();
        flags
    };
    for command in commands {
        let is_it = |usage: &&&str| format!("{usage} ").starts_with(&format!("{command} "));
        let usage = usages.iter().find(is_it).unwrap_or_else(|| panic!("docs/commands.md lacks {command}"));
        let help = help(&command);
        assert!(help.contains(&format!("kenning {command}")) && help.contains("\nExample"), "{command} has no example");
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let options: Vec<&str> = options.filter_map(|line| line.trim_start().split("  ").next()).collect();
        assert_eq!(flags(usage), flags(&options.join(" ")), "{command}");
    }
    assert!(text(&machine.run("completions bash").stdout).contains("--per-depth"));
}
