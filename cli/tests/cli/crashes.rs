//! Real processes that are killed, run out of disk, run in a crowd, or lack permission.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::machine::{Machine, text};

const FILES: usize = 30;
const NOBODY: u32 = 65534;

/// Gives every file a function named for `version`.
fn write_version(machine: &Machine, version: usize) {
    for file in 0..FILES {
        machine.write(&format!("app/m{file}.py"), &format!("def v{version}():\n    pass\n"));
    }
}

fn answer(output: Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each function's name, and how many have it.
fn functions(command: &mut Command) -> Value {
    let query = "SELECT name, count(*) FROM node WHERE kind = 'Function' GROUP BY name";
    answer(command.args(["sql", "--json", query]).output().unwrap())["rows"].take()
}

fn whole(version: usize) -> Value {
    json!([[format!("v{version}"), FILES]])
}

fn names_in(machine: &Machine, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(machine.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Runs `start(0)` to its end, and then kills `start(1)` and on at points spread over that time.
fn kill_throughout(rounds: usize, start: impl Fn(usize) -> Command, check: impl Fn(usize)) {
    let mut first = start(0);
    let started = Instant::now();
    assert!(first.output().unwrap().status.success());
    let whole_run = started.elapsed();
    for round in 1..=rounds {
        let mut child = start(round).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole_run * round as u32 / rounds as u32);
        child.kill().unwrap();
        child.wait().unwrap();
        check(round);
    }
}

#[test]
fn a_killed_index_or_refresh_leaves_a_whole_graph_and_no_lock() {
    for arguments in ["index --full", "stats"] {
        let machine = Machine::new();
        let start = |round| {
            write_version(&machine, round);
            machine.command(arguments)
        };
        kill_throughout(12, start, |round| {
            let left = functions(&mut machine.command("--no-refresh"));
            assert!(left == whole(round - 1) || left == whole(round), "{left}");
            assert_eq!(functions(&mut machine.command("")), whole(round));
        });
        answer(machine.run("index --json"));
        assert_eq!(names_in(&machine, "app/.kenning").len(), 3, "the state, one snapshot and .gitignore");
    }
}

#[test]
fn a_killed_remember_leaves_whole_memories() {
    let machine = Machine::new();
    write_version(&machine, 0);
    answer(machine.run("index --json"));
    let note = |round| format!("note-{round}-{}-end", "x".repeat(5000));
    let remember = |round| machine.command(&format!("remember --json {}", note(round)));
    kill_throughout(20, remember, |_| {});
    answer(remember(21).output().unwrap());
    let recalled = answer(machine.run("recall --json -n 0"))["memories"].take();
    let recalled = recalled.as_array().unwrap();
    assert!(recalled.iter().all(|memory| memory["content"].as_str().unwrap().ends_with("-end")));
    assert_eq!(names_in(&machine, "app/.kenning-memories").len(), recalled.len());
}

/// A limit on the size of files fails a write midway, as a full disk does, and needs no mount.
fn with_full_disk(machine: &Machine, arguments: &str) -> Command {
    let mut command = machine.program("/bin/sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_kenning")]);
    command.args(arguments.split_whitespace());
    command
}

#[test]
fn a_full_disk_costs_neither_the_index_nor_the_answer() {
    let machine = Machine::new();
    write_version(&machine, 0);
    answer(machine.run("index --json -o ../graph.kng"));
    let exported = fs::read(machine.path("graph.kng")).unwrap();
    write_version(&machine, 1);

    let long_note = format!("remember {}", "x".repeat(5000));
    for arguments in ["index", "index -o ../graph.kng", &long_note] {
        let failed = with_full_disk(&machine, arguments).output().unwrap();
        assert_eq!(failed.status.code(), Some(2), "{failed:?}");
        assert!(text(&failed.stderr).starts_with("error: cannot "), "{failed:?}");
    }
    assert_eq!(functions(&mut with_full_disk(&machine, "")), whole(1));
    assert_eq!(functions(&mut machine.command("--no-refresh")), whole(0));
    assert_eq!(names_in(&machine, "app/.kenning").len(), 3);
    assert!(names_in(&machine, "app/.kenning-memories").is_empty());
    assert!(fs::read(machine.path("graph.kng")).unwrap() == exported);
}

#[test]
fn of_many_processes_one_parses() {
    let machine = Machine::new();
    write_version(&machine, 0);
    let spawn = |_| machine.command("index --json").stdout(Stdio::piped()).spawn().unwrap();
    let children: Vec<_> = (0..6).map(spawn).collect();
    let reports = children.into_iter().map(|child| answer(child.wait_with_output().unwrap()));
    assert_eq!(reports.map(|report| report["parsed"].as_u64().unwrap()).sum::<u64>(), FILES as u64);
}

/// Permissions do not bind root, so root runs kenning as another user, who then does not own the checkout.
fn unprivileged(machine: &Machine, arguments: &str) -> Command {
    if fs::metadata(machine.path("")).unwrap().uid() != 0 {
        return machine.command(arguments);
    }
    let (built, reachable) = (env!("CARGO_BIN_EXE_kenning"), machine.path("kenning"));
    if !reachable.exists() {
        set_mode(machine, "", 0o755);
        set_mode(machine, "home", 0o777);
        if fs::hard_link(built, &reachable).is_err() {
            // By another process, so that no child of this one can inherit the file open for writing.
            assert!(Command::new("cp").arg(built).arg(&reachable).status().unwrap().success());
        }
    }
    let mut command = machine.program(reachable);
    command.args(arguments.split_whitespace()).uid(NOBODY).gid(NOBODY);
    command
}

fn set_mode(machine: &Machine, path: &str, mode: u32) {
    fs::set_permissions(machine.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_read_only_checkout_gets_fresh_answers() {
    let machine = Machine::new();
    write_version(&machine, 0);
    answer(machine.run("index --json"));
    fs::remove_dir_all(machine.path("home/.kenning")).unwrap();
    for folder in ["app", "app/.kenning"] {
        set_mode(&machine, folder, 0o555);
    }
    for version in 1..3 {
        write_version(&machine, version);
        assert_eq!(functions(&mut unprivileged(&machine, "")), whole(version));
        assert_eq!(functions(&mut unprivileged(&machine, "--no-refresh")), whole(version));
    }
    for folder in ["app", "app/.kenning"] {
        set_mode(&machine, folder, 0o755);
    }
}

#[test]
fn what_cannot_be_read_is_reported_until_it_can() {
    let machine = Machine::new();
    for path in ["app/open.py", "app/locked.py", "app/vault/a.py"] {
        machine.write(path, "def f(): pass\n");
    }
    set_mode(&machine, "app/locked.py", 0);
    set_mode(&machine, "app/vault", 0);
    let report = answer(unprivileged(&machine, "index --json").output().unwrap());
    let expected = json!([
        {"path": "locked.py", "reason": "cannot be read: permission denied"},
        {"path": "vault", "reason": "a folder that cannot be read"},
    ]);
    assert_eq!((&report["files"], &report["skipped"]), (&json!(1), &expected));

    set_mode(&machine, "app/locked.py", 0o644);
    assert_eq!(functions(&mut unprivileged(&machine, "")), json!([["f", 2]]));
    set_mode(&machine, "app/vault", 0o755);
    assert_eq!(functions(&mut unprivileged(&machine, "")), json!([["f", 3]]));
}
