"""A kenning MCP server for one folder, with a home of its own."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)

    def request(self, method: str, **params: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def text(self, tool: str, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        if result["isError"]:
            raise RuntimeError(text)
        return text

    def call(self, tool: str, **arguments: Any) -> Any:
        return json.loads(self.text(tool, **arguments))


@contextmanager
def serve(binary: Path, folder: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"KENNING_HOME": home}
        subprocess.run([binary, "index", folder], env=env, stdout=subprocess.DEVNULL, check=True)
        command = [str(binary), "mcp", "-p", str(folder)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
            yield Server(process)
