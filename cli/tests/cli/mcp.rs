//! The MCP server, through a real client.

use std::process::Stdio;

use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::commands::app;
use crate::machine::Machine;

struct Client(RunningService<RoleClient, ()>);

impl Client {
    async fn new(machine: &Machine) -> Self {
        Self::start(machine.command("mcp"), ClientLifecycleMode::Initialize).await
    }

    async fn start(command: std::process::Command, lifecycle: ClientLifecycleMode) -> Self {
        let transport = TokioChildProcess::new(tokio::process::Command::from(command)).unwrap();
        Self(().serve_with_lifecycle(transport, lifecycle).await.unwrap())
    }

    /// The one block of text, and whether it is an error.
    async fn text(&self, tool: &'static str, arguments: Value) -> (String, bool) {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.0.call_tool(request).await.unwrap();
        assert!(result.structured_content.is_none() && result.content.len() == 1);
        (result.content[0].as_text().unwrap().text.clone(), result.is_error == Some(true))
    }

    async fn call(&self, tool: &'static str, arguments: Value) -> Value {
        let (text, is_error) = self.text(tool, arguments).await;
        assert!(!is_error, "{text}");
        serde_json::from_str(&text).unwrap()
    }
}

#[tokio::test]
async fn both_protocol_revisions_get_the_commands_json() {
    let machine = app();
    let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for lifecycle in [ClientLifecycleMode::Initialize, newest] {
        let client = Client::start(machine.command("mcp"), lifecycle).await;
        for (tool, arguments, command) in [
            ("impact", json!({"symbol": "rate", "depth": "2", "project": "", "per_depth": null}), "impact rate -d 2"),
            ("context", json!({"symbol": "run"}), "context run"),
            ("read_symbol", json!({"symbol": "raet"}), "read raet"),
            ("trace", json!({"source": "rate", "target": "total"}), "trace rate total"),
            ("search", json!({"query": "total"}), "search total"),
            ("overview", json!({}), "overview"),
            ("projects", json!({}), "projects"),
        ] {
            let answer = client.call(tool, arguments).await;
            assert_eq!(
                answer,
                serde_json::from_slice::<Value>(&machine.run(&format!("{command} --json")).stdout).unwrap()
            );
        }
        assert!(client.text("explore", json!({"query": "rate"})).await.0.starts_with("## lib/tax.py:rate"));
    }
}

#[tokio::test]
async fn the_tools_are_few_bytes_flat_and_documented() {
    let machine = app();
    let tools = Client::new(&machine).await.0.list_all_tools().await.unwrap();
    let listing = serde_json::to_string(&tools).unwrap();
    assert!(listing.len() < 7900, "{} bytes", listing.len());
    assert!(["$ref", "anyOf", "oneOf", "\"type\":[", "null"].iter().all(|part| !listing.contains(part)), "{listing}");

    let manual = include_str!("../../../docs/mcp.md");
    let documented: Vec<&str> = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let signature = |tool: &rmcp::model::Tool| {
        let names = tool.input_schema["properties"].as_object().unwrap().keys().map(String::as_str);
        let own: Vec<&str> = names.filter(|name| !["project", "budget"].contains(name)).collect();
        format!("{}({})", tool.name, own.join(", "))
    };
    assert_eq!(documented, tools.iter().map(signature).collect::<Vec<_>>());
    for tool in tools {
        assert_eq!(tool.annotations.unwrap().read_only_hint, Some(tool.name != "remember"));
    }
}

#[tokio::test]
async fn answers_keep_to_the_budget_and_say_how_to_get_the_rest() {
    let machine = app();
    let callers = (0..400).map(|n| format!("def caller_with_a_rather_long_name_{n}():\n    return rate()\n"));
    let source = format!("from lib.tax import rate\n{}", callers.collect::<String>());
    let path = "some/deeply/nested/folder/of/the/project/".repeat(5) + "callers.py";
    machine.write(&format!("app/{path}"), &source);
    let client = Client::new(&machine).await;
    for (tool, arguments) in [
        ("impact", json!({"symbol": "rate"})),
        ("context", json!({"symbol": "callers.py"})),
        ("sql", json!({"query": "SELECT * FROM node"})),
        ("read_symbol", json!({"symbol": "callers.py"})),
    ] {
        let (text, _) = client.text(tool, arguments).await;
        assert!((8000..10_000).contains(&text.len()) && text.contains("\"hint\""), "{tool}: {} bytes", text.len());
    }
    let impact = client.call("impact", json!({"symbol": "rate"})).await;
    let shown = impact["by_depth"]["1"].as_array().unwrap().len();
    assert_eq!((&impact["total"], &impact["truncated"]["by_depth.1"]), (&json!(401), &json!(401 - shown)));
    assert_eq!(
        client.call("impact", json!({"symbol": "rate", "per_depth": 0, "budget": 0})).await["truncated"],
        json!({})
    );

    let head = client.call("read_symbol", json!({"symbol": "callers.py"})).await;
    let from_line = head["lines"][1].as_u64().unwrap() + 1 - head["truncated"]["source"].as_u64().unwrap();
    let tail = client.call("read_symbol", json!({"symbol": "callers.py", "from_line": from_line, "budget": 0})).await;
    assert_eq!([&head, &tail].map(|part| part["source"].as_str().unwrap()).concat(), source.trim_end());
}

#[tokio::test]
async fn bad_arguments_fail_one_call_and_other_folders_are_out_of_reach() {
    let machine = app();
    machine.write("secret/.git/HEAD", "");
    machine.write("secret/key.py", "def key():\n    pass\n");
    let client = Client::new(&machine).await;
    for arguments in [
        json!({}),
        json!({"symbol": 7}),
        json!({"symbol": "rate", "depth": -1}),
        json!({"symbol": "rate", "max_depth": 2}),
        json!({"symbol": "key", "project": "../secret"}),
        json!({"symbol": "key", "project": machine.path("secret")}),
    ] {
        assert!(client.text("impact", arguments.clone()).await.1, "{arguments}");
    }
    assert!(!machine.path("secret/.kenning").exists());
    assert!(client.call("read_symbol", json!({"symbol": "../secret/key.py"})).await["error"].is_string());

    machine.command("index").arg(machine.path("secret")).output().unwrap();
    assert_eq!(client.call("context", json!({"symbol": "key", "project": "secret"})).await["symbol"]["path"], "key.py");
}

#[tokio::test]
async fn edits_and_memories_show_in_the_very_next_call() {
    let machine = app();
    let mut command = machine.command("mcp");
    command.current_dir(machine.path("home")).env("CLAUDE_PROJECT_DIR", machine.path("app"));
    let client = Client::start(command, ClientLifecycleMode::Initialize).await;
    for round in 1..=3 {
        machine.write(&format!("app/user{round}.py"), "from lib.tax import rate\nrate()\n");
        client
            .call("remember", json!({"content": "`rate` is a percentage", "tags": "tax", "category": "warning"}))
            .await;
        let impact = client.call("impact", json!({"symbol": "rate"})).await;
        assert_eq!((&impact["total"], impact["memories"].as_array().unwrap().len()), (&json!(round + 1), round));
    }
}

#[test]
fn the_server_exits_when_its_input_closes() {
    let output = app().command("mcp").stdin(Stdio::null()).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(0), 0));
}
