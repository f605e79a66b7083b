//! `install` and `uninstall`, against configs as people really keep them.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::{Value, json};

use crate::machine::{Machine, text};

const AGENTS: &str = "claude codex cursor vscode gemini zed";
const GEMINI: &str = "home/.gemini/settings.json";
const CODEX: &str = "home/.codex/config.toml";

fn succeed(machine: &Machine, arguments: &str) -> String {
    let output = machine.run(arguments);
    assert!(output.status.success(), "{arguments}: {output:?}");
    text(&output.stdout)
}

/// Every file and folder under `folder` but kenning's own, with the files' text.
fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut found = BTreeMap::new();
    for path in paths.filter(|path| !path.ends_with(".kenning")) {
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), fs::read_to_string(path).unwrap_or_default());
    }
    found
}

fn parsed(machine: &Machine, path: &str) -> Value {
    let text = machine.read(path);
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).unwrap()
}

#[test]
fn a_project_gets_each_agents_own_form_with_no_path_of_this_machine() {
    let machine = Machine::new();
    let before = contents(&machine.path(""));
    succeed(&machine, &format!("install {AGENTS} --project"));
    let plain = json!({"command": "kenning", "args": ["mcp"]});
    let typed = json!({"type": "stdio", "command": "kenning", "args": ["mcp"]});
    let in_workspace = json!({"type": "stdio", "command": "kenning", "args": ["mcp", "-p", "${workspaceFolder}"]});
    for (path, table, entry) in [
        ("app/.mcp.json", "mcpServers", &typed),
        ("app/.cursor/mcp.json", "mcpServers", &in_workspace),
        ("app/.vscode/mcp.json", "servers", &typed),
        ("app/.gemini/settings.json", "mcpServers", &plain),
        ("app/.zed/settings.json", "context_servers", &plain),
    ] {
        assert_eq!(parsed(&machine, path), json!({table: {"kenning": entry}}), "{path}");
    }
    let codex = "[mcp_servers.kenning]\ncommand = \"kenning\"\nargs = [\"mcp\"]\n";
    assert_eq!(machine.read("app/.codex/config.toml"), codex);

    succeed(&machine, "uninstall --project");
    assert_eq!(contents(&machine.path("")), before);
}

#[test]
fn with_no_name_only_the_agents_that_are_present_are_set_up() {
    let machine = Machine::new();
    assert_eq!(machine.run("install").status.code(), Some(2));
    fs::create_dir(machine.path("home/.gemini")).unwrap();
    assert_eq!(succeed(&machine, "install").matches("added to").count(), 1);
    let command = parsed(&machine, GEMINI)["mcpServers"]["kenning"]["command"].clone();
    assert_eq!(command, env!("CARGO_BIN_EXE_kenning"));
    assert_eq!(fs::metadata(machine.path(GEMINI)).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_variables_that_move_a_config_are_followed() {
    let machine = Machine::new();
    let mut command = machine.command("install claude codex gemini");
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "KENNING_HOME"] {
        command.env(variable, machine.path("moved"));
    }
    assert!(command.output().unwrap().status.success());
    assert!(machine.read("moved/config.toml").contains("env = { KENNING_HOME = "));
    for path in ["moved/.claude.json", "moved/.gemini/settings.json"] {
        let entry = &parsed(&machine, path)["mcpServers"]["kenning"];
        assert_eq!(entry["env"], json!({"KENNING_HOME": machine.path("moved")}));
    }
    assert!(contents(&machine.path("home")).is_empty());
}

#[test]
fn install_is_idempotent_and_uninstall_restores_every_byte() {
    let json = [
        "",
        "{}",
        "// only a comment\n",
        "{\"theme\":\"dark\",\"mcpServers\":{}}",
        "\u{feff}{\r\n\t\"theme\": \"é\", // mine\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"x\"},\r\n\t},\r\n}",
        "/* top */ {\n    \"big\": 12345678901234567890.0\n    // last\n}\n\n",
        "{\"mcpServers\": {\"kenning\": {\"command\": \"/old/kenning\", \"env\": {\"A\": \"mine\"}}}}\n",
    ];
    let toml = [
        "",
        "model = 'x' # mine",
        "\u{feff}# top\r\n[mcp_servers.other]\r\ncommand = \"x\"\r\n\r\n[tui]\r\nbell = true\r\n# end\r\n",
        "mcp_servers = { other = { command = \"x\" } }\n",
        "[mcp_servers]\n",
        "[mcp_servers.kenning]\ncommand = '/old/kenning' # mine\n",
    ];
    let cases = json.map(|text| ("gemini", GEMINI, text)).into_iter().chain(toml.map(|text| ("codex", CODEX, text)));
    for (agent, path, original) in cases {
        let machine = Machine::new();
        machine.write(path, original);
        succeed(&machine, &format!("install {agent}"));
        let installed = machine.read(path);
        assert!(installed.contains(env!("CARGO_BIN_EXE_kenning")), "{installed}");
        for kept in ["mine", "top", "last", "end", "other", "\u{feff}", "\r\n", "567890.0"] {
            assert!(installed.contains(kept) || !original.contains(kept), "{kept:?} in {installed:?}");
        }
        if original.contains('\r') {
            assert!(!installed.replace("\r\n", "").contains('\n'), "{installed:?}");
        }
        assert!(succeed(&machine, &format!("install {agent}")).contains("already in"), "{installed}");
        assert_eq!(machine.read(path), installed);
        succeed(&machine, &format!("uninstall {agent}"));
        assert_eq!(machine.read(path), original);
    }
}

#[test]
fn uninstall_keeps_what_was_added_since() {
    let machine = Machine::new();
    machine.write(GEMINI, "{\n  // mine\n  \"theme\": \"dark\"\n}\n");
    machine.write(CODEX, "model = 'a'\n");
    succeed(&machine, "install gemini codex");
    machine.write(GEMINI, &machine.read(GEMINI).replace("dark", "light"));
    machine.write(CODEX, &(machine.read(CODEX) + "\n[tui]\nbell = true\n"));
    succeed(&machine, "uninstall");
    assert_eq!(machine.read(GEMINI), "{\n  // mine\n  \"theme\": \"light\"\n}\n");
    assert_eq!(machine.read(CODEX), "model = 'a'\n\n[tui]\nbell = true\n");
}

#[test]
fn a_config_that_does_not_parse_is_reported_and_left_alone() {
    for (agent, path, original, said) in [
        ("gemini", GEMINI, "{\n  \"a\": 1\n  \"b\": 2\n}", "line 2, column 9"),
        ("gemini", GEMINI, "[]", "not a JSON object"),
        ("gemini", GEMINI, "{\"mcpServers\": []}", "\"mcpServers\" is not an object"),
        ("codex", CODEX, "a = 1\nb = = 2\n", "line 2, column 5"),
        ("codex", CODEX, "mcp_servers = 3\n", "\"mcp_servers\" is not a table"),
    ] {
        let machine = Machine::new();
        machine.write(path, original);
        for verb in ["uninstall", "install"] {
            let Output { status, stderr, .. } = machine.run(&format!("{verb} {agent} cursor"));
            assert_eq!(status.code(), Some(2));
            assert!(text(&stderr).contains(said), "{}", text(&stderr));
            assert_eq!(machine.read(path), original);
        }
        assert!(machine.path("home/.cursor/mcp.json").exists(), "the other agent is still set up");
    }
}

#[test]
fn a_link_and_its_files_mode_survive() {
    let machine = Machine::new();
    machine.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(machine.path("dotfiles/claude.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", machine.path("home/.claude.json")).unwrap();
    succeed(&machine, "install claude");
    assert!(machine.path("home/.claude.json").is_symlink());
    assert!(machine.read("dotfiles/claude.json").contains("kenning"));
    assert_eq!(fs::metadata(machine.path("dotfiles/claude.json")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_projects_link_is_not_followed_out_of_it() {
    let machine = Machine::new();
    symlink("../home/new.json", machine.path("app/.mcp.json")).unwrap();
    symlink("../home", machine.path("app/.cursor")).unwrap();
    for agent in ["claude", "cursor"] {
        assert_eq!(machine.run(&format!("install {agent} --project")).status.code(), Some(2));
    }
    assert!(contents(&machine.path("home")).is_empty());
}

#[test]
fn an_entry_or_a_skill_of_the_users_own_is_left_alone() {
    let machine = Machine::new();
    machine.write(GEMINI, r#"{"mcpServers": {"kenning": {"command": "uvx", "args": ["kenning", "mcp"]}}}"#);
    machine.write("home/.agents/skills/kenning/SKILL.md", "mine");
    let before = contents(&machine.path(""));
    for arguments in ["install gemini", "install gemini --cli", "uninstall"] {
        assert!(succeed(&machine, arguments).contains("left your own version"));
        assert_eq!(contents(&machine.path("")), before);
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let machine = Machine::new();
    machine.write(CODEX, "token = 'secret'\n");
    let said = succeed(&machine, "install codex --dry-run");
    assert!(said.contains("\n+[mcp_servers.kenning]\n") && !said.contains("secret"), "{said}");
    assert_eq!(machine.read(CODEX), "token = 'secret'\n");
    assert!(!machine.path("home/.kenning").exists());
}

#[test]
fn the_skill_is_the_plugins_and_names_only_real_commands() {
    let machine = Machine::new();
    succeed(&machine, &format!("install {AGENTS} --cli"));
    let skill = include_str!("../../plugin/skills/kenning/SKILL.md");
    assert_eq!(machine.read("home/.claude/skills/kenning/SKILL.md"), skill);
    assert_eq!(machine.read("home/.agents/skills/kenning/SKILL.md"), skill);
    for example in skill.split("`kenning ").skip(1) {
        succeed(&machine, &format!("{} --help", example.split([' ', '`']).next().unwrap()));
    }
    let plugin: Value = serde_json::from_str(include_str!("../../plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));

    succeed(&machine, "uninstall");
    assert!(contents(&machine.path("home")).is_empty());
}
