//! The least of an MCP client, so that a round trip times the server and not a library.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::Result;
use crate::measure::Sample;

pub struct Client {
    server: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Client {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (requests, replies) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
        let mut client = Self { server, requests, replies: BufReader::new(replies), sent: 0 };
        let about = json!({"name": "kenning-bench", "version": "0"});
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}))?;
        writeln!(client.requests, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<Sample> {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Sample> {
        self.sent += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params});
        let request = request.to_string() + "\n";
        let started = Instant::now();
        self.requests.write_all(request.as_bytes())?;
        loop {
            let mut line = String::new();
            if self.replies.read_line(&mut line)? == 0 {
                return Err("the server has ended".into());
            }
            let time = started.elapsed();
            let reply: Value = serde_json::from_str(&line)?;
            if reply.get("error").is_some() || reply["result"]["isError"] == true {
                return Err(line.trim_end().chars().take(200).collect::<String>().into());
            }
            if reply["id"] == self.sent {
                return Ok(Sample { time, memory: None });
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
