#!/usr/bin/env python3
"""Call-site truth for a Rust crate, from rust-analyzer's go-to-definition.

Usage: rust_truth.py CORPUS_DIR | gzip -n > truth/NAME.tsv.gz

Needs rust-analyzer, cargo and rust-src of one version (conda-forge: rust, rust-src) and, to list
the sites, tree-sitter and tree-sitter-rust from PyPI. It builds in a temporary copy, with the
default features and cfg(test). A trait method resolves to its impl when the type is known, else to
the trait.

Calls in a macro's arguments count; those in macro_rules! bodies, attributes and comments do not.
Calls of derived or macro-generated functions, and calls in code that cfg turns off, are "unknown".
"""

import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))
OUT, UNKNOWN = ("out", "", "", ""), ("unknown", "", "", "")
NAME_TOKENS = {"identifier", "primitive_type", "default", "union"}
SKIPPED = {"macro_definition", "attribute_item", "inner_attribute_item"}
# The editor jumps through the standard library's blanket impls of these; the compiler does not.
BLANKET = {"into": "from", "try_into": "try_from", "parse": "from_str", "to_string": "fmt"}


class Server:
    def __init__(self, root: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(["rust-analyzer"], cwd=root, stdin=pipe, stdout=pipe)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.ids = itertools.count()
        self.ask(
            "initialize",
            rootUri=root.as_uri(),
            capabilities={
                "general": {"positionEncodings": ["utf-8"]},
                "experimental": {"serverStatusNotification": True},
            },
            initializationOptions={
                "checkOnSave": False,
                "cachePriming": {"enable": False},
                "cargo": {"cfgs": ["debug_assertions"]},  # the default adds `miri`
            },
        )
        self.send(method="initialized", params={})
        while not (status := self.receive().get("params") or {}).get("quiescent"):
            pass
        print(status, file=sys.stderr)

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def receive(self) -> Any:
        length = int(self.output.readline().split(b":")[1])
        self.output.readline()
        return json.loads(self.output.read(length))

    def ask(self, method: str, **params: Any) -> Any:
        self.send(id=(number := next(self.ids)), method=method, params=params)
        while "method" in (reply := self.receive()) or reply["id"] != number:
            pass
        if "error" in reply:
            sys.exit(f"{method} {params}: {reply['error']}")
        return reply["result"]


@cache
def parsed(path: Path) -> Node:
    return PARSER.parse(path.read_bytes()).root_node


def called_names(node: Node) -> Iterator[Node]:
    """The identifier of every call, and of every `name(` among a macro's arguments."""
    if node.type == "call_expression":
        callee = node.child_by_field_name("function")
        for field in "function", "field", "name":
            callee = callee.child_by_field_name(field) or callee
        if callee.type in ("identifier", "field_identifier"):
            yield callee
    elif node.type == "token_tree":
        text = node.text
        for before, token in itertools.pairwise(node.children):
            if token.type in NAME_TOKENS and before.type not in ("fn", "struct"):
                if re.match(rb"(::<[^;{}]*?>)?\(", text[token.end_byte - node.start_byte :]):
                    yield token
    for child in node.named_children:
        if child.type not in SKIPPED:
            yield from called_names(child)


def shape(token: Node) -> str:
    before = token.prev_sibling
    if before and before.type == ".":
        receiver = before.prev_sibling
        return "self" if receiver and receiver.type == "self" else "member"
    return "static" if before and before.type == "::" else "bare"


def verdict(root: Path, name: str, locations: list[Any]) -> tuple[object, ...]:
    paths = [Path(unquote(location["uri"].removeprefix("file://"))) for location in locations]
    if paths and not any(path.is_relative_to(root) for path in paths):
        return UNKNOWN if name[0].isupper() else OUT
    if len(paths) != 1 or paths[0].is_relative_to(root / "target"):  # unresolved or generated
        return UNKNOWN
    path, start = paths[0], locations[0]["range"]["start"]
    point = start["line"], start["character"]
    node = token = parsed(path).descendant_for_point_range(point, (point[0], point[1] + 1))
    if not token.prev_sibling or token.prev_sibling.type != "fn":
        return UNKNOWN
    while node := node.parent:
        if node.type == "macro_definition":
            return UNKNOWN
    if BLANKET.get(name) == token.text.decode():
        return OUT
    return "in", path.relative_to(root), start["line"] + 1, token.text.decode()


def inactive_lines(server: Server, document: dict[str, str]) -> set[int] | None:
    """Lines that cfg turns off, or None for a file that belongs to no crate."""
    top = {"line": 0, "character": 0}
    if not server.ask("experimental/parentModule", textDocument=document, position=top):
        return None
    found = server.ask("textDocument/diagnostic", textDocument=document)["items"]
    if any(item.get("code") == "unlinked-file" for item in found):
        return None
    ranges = [item["range"] for item in found if item.get("code") == "inactive-code"]
    return {n for r in ranges for n in range(r["start"]["line"], r["end"]["line"] + 1)}


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(shutil.copytree(sys.argv[1], Path(temporary).resolve() / "crate"))
        files = sorted(root.rglob("*.rs"))
        server = Server(root)
        print("path\tline\tname\tverdict\ttarget_path\ttarget_line\ttarget_name\tshape")
        for path in files:
            document = {"uri": path.as_uri()}
            if (inactive := inactive_lines(server, document)) is None:
                print("not compiled:", path.relative_to(root), file=sys.stderr)
                continue
            for token in sorted(called_names(parsed(path)), key=lambda token: token.start_byte):
                (line, column), name = token.start_point, token.text.decode()
                place = {"textDocument": document, "position": {"line": line, "character": column}}
                found = None if line in inactive else server.ask("textDocument/definition", **place)
                target = verdict(root, name, found or [])
                print(path.relative_to(root), line + 1, name, *target, shape(token), sep="\t")
        server.process.terminate()
        server.process.wait()


if __name__ == "__main__":
    main()
