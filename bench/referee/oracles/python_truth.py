#!/usr/bin/env python3
"""Write truth/NAME.tsv.gz for a Python corpus.

CPython's ast lists the call sites and go-to-definition resolves them. ty answers first.
pyrefly, which also infers what unannotated functions return, fills its gaps, and a site
where the two disagree is unknown. Needs Python 3.12; the checkers go into a temporary folder.
"""

from __future__ import annotations

import argparse
import ast
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from corpus import HOME, Corpus, obtain, run
from score import TRUTH_HEADER

Named = ast.Name | ast.Attribute
Place = tuple[Path, int, int]  # file, 1-based line, column
BATCH = 64  # requests in flight; small enough that neither pipe fills
IMPLICIT = {"__init__", "__new__", "__call__"}
PLAIN_BASES = {"object", "ABC", "Generic", "Protocol"}


class Checker:
    """A language server, with one file open at a time."""

    def __init__(self, folder: Path, venv: Path, tool: str, *arguments: str) -> None:
        self.process = subprocess.Popen(
            [venv / "bin" / tool, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | {"VIRTUAL_ENV": str(venv)},
        )
        self.open: dict[str, str] = {}
        start: dict[str, Any] = {
            "processId": None,
            "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name}],
            "capabilities": {"textDocument": {"diagnostic": {}}},  # only on request, so never
        }
        self.ask("initialize", [start])
        self.send(method="initialized", params={})

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split(b":")[1])
        self.process.stdout.readline()
        message: dict[str, Any] = json.loads(self.process.stdout.read(length))
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def ask(self, method: str, requests: list[dict[str, Any]]) -> list[Any]:
        for number, params in enumerate(requests):
            self.send(id=number, method=method, params=params)
        answers: dict[int, Any] = {}
        while len(answers) < len(requests):
            if "method" not in (message := self.receive()):
                if "error" in message:
                    print(requests[message["id"]], message["error"], file=sys.stderr)
                answers[message["id"]] = message.get("result")
        return [answers[number] for number in range(len(requests))]

    def definitions(self, file: Path, names: list[Named]) -> list[list[Place]]:
        document = {"uri": file.as_uri()}
        if names and document != self.open:
            if self.open:
                self.send(method="textDocument/didClose", params={"textDocument": self.open})
            text = b"\n".join(lines(file)).decode(errors="replace")
            item = {**document, "languageId": "python", "version": 1, "text": text}
            self.send(method="textDocument/didOpen", params={"textDocument": item})
            self.open = document
        requests = [{"textDocument": document, "position": position(file, n)} for n in names]
        places = []
        for first in range(0, len(requests), BATCH):
            for answer in self.ask("textDocument/definition", requests[first : first + BATCH]):
                found = [answer] if isinstance(answer, dict) else answer or []
                starts = ((to_path(a["uri"]), a["range"]["start"]) for a in found)
                places.append([(path, at["line"] + 1, at["character"]) for path, at in starts])
        return places


@cache
def to_path(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


@cache
def lines(file: Path) -> list[bytes]:
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]


def position(file: Path, node: Named) -> dict[str, int]:
    """The last character of the identifier, in UTF-16 units."""
    assert node.end_lineno
    before = lines(file)[node.end_lineno - 1][: node.end_col_offset].decode(errors="replace")
    return {"line": node.end_lineno - 1, "character": len(before.encode("utf-16-le")) // 2 - 1}


def written(node: Named) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr


def named(node: ast.expr) -> Named | None:
    """The identifier in `f`, `a.f` or `F[T]`."""
    node = node.value if isinstance(node, ast.Subscript) else node
    return node if isinstance(node, Named) else None


@dataclass
class Module:
    callees: list[Named] = field(default_factory=list)
    definitions: dict[int, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef] = field(
        default_factory=dict
    )
    static_names: set[str] = field(default_factory=set)


@cache
def parse(file: Path) -> Module:
    module = Module()
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        print(f"skipped, not valid Python: {file}", file=sys.stderr)
        return module
    for node in ast.walk(tree):
        called: list[ast.expr] = [node.func] if isinstance(node, ast.Call) else []
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            called = node.decorator_list
            marks = [written(name) for name in map(named, called) if name]
            if not any(mark.lower().endswith(("property", "setter", "deleter")) for mark in marks):
                module.definitions[node.lineno] = node
        if isinstance(node, ast.ClassDef):
            module.static_names.add(node.name)
        if isinstance(node, ast.alias):
            module.static_names.add(node.asname or node.name.split(".")[0])
        module.callees += filter(None, map(named, called))
    module.callees.sort(key=lambda name: (name.end_lineno, name.end_col_offset))
    return module


def declared_by(place: Place, keyword: bytes) -> bool:
    file, line, column = place
    return lines(file)[line - 1][:column].split()[-1:] == [keyword]


def word_at(place: Place) -> str:
    file, line, column = place
    return re.split(r"\W", lines(file)[line - 1].decode(errors="replace")[column:])[0]


class Oracle:
    def __init__(self, first: Checker, second: Checker, folder: Path) -> None:
        self.first, self.second, self.folder = first, second, folder

    def resolve(self, file: Path, names: list[Named]) -> Iterator[list[Place]]:
        """Where each name is declared. Checkers add what it holds or runs; that is left out."""
        answers = self.first.definitions(file, names), self.second.definitions(file, names)
        for name, first, second in zip(map(written, names), *answers, strict=True):
            aliased = [place for place in first if word_at(place) not in IMPLICIT]
            first = [place for place in first if word_at(place) == name] or aliased
            second = [place for place in second if word_at(place) == name]
            ours = [{p for p in found if self.definition(p)} for found in (first, second)]
            if name == "__class__" or (first and second and any(ours) and not ours[0] & ours[1]):
                yield []
            else:
                yield list(dict.fromkeys(first + second))

    def definition(self, place: Place) -> Any:
        """The corpus's def or class named at `place`; None for a variable or a property."""
        if place[0].is_relative_to(self.folder):
            if declared_by(place, b"def") or declared_by(place, b"class"):
                return parse(place[0]).definitions.get(place[1])
        return None

    @cache
    def lineage(self, place: Place) -> list[Place | None]:
        """A class and its ancestors in lookup order; None stands for one outside the corpus."""
        node = self.definition(place)
        if not isinstance(node, ast.ClassDef):
            return [None]
        order: list[Place | None] = [place]
        for base in map(named, node.bases):
            if base and written(base) in PLAIN_BASES:
                continue
            found = self.first.definitions(place[0], [base])[0] if base else []
            found = [other for other in found if other != place]
            order += self.lineage(found[0]) if len(found) == 1 else [None]
        return [c for n, c in enumerate(order) if c is None or c not in order[n + 1 :]]

    def inherited_constructor(self, place: Place) -> list[tuple[Path, int, str]]:
        for ancestor in self.lineage(place):
            if ancestor is None:
                break
            for node in self.definition(ancestor).body:
                if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                    return [] if ancestor == place else [(ancestor[0], node.lineno, node.name)]
        return []

    def shape(self, file: Path, callee: Named, places: list[Place]) -> str:
        if places and all(declared_by(place, b"class") for place in places):
            return "new"
        if isinstance(callee, ast.Name):
            return "bare"
        root = receiver = callee.value
        if isinstance(receiver, ast.Name) and receiver.id in ("self", "cls"):
            return "self"
        if isinstance(receiver, ast.Call) and ast.unparse(receiver.func) == "super":
            return "super"
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and root.id in parse(file).static_names:
            assert isinstance(receiver, Named)
            found = self.first.definitions(file, [receiver])[0]
            if any(place[1:] == (1, 0) or declared_by(place, b"class") for place in found):
                return "static"
        return "member"

    def rows(self, path: str) -> Iterator[tuple[object, ...]]:
        file = self.folder / path
        callees = parse(file).callees
        for callee, places in zip(callees, self.resolve(file, callees), strict=True):
            site, shape = (
                (path, callee.end_lineno, written(callee)),
                self.shape(file, callee, places),
            )
            inside = [place for place in places if place[0].is_relative_to(self.folder)]
            if not places or not all(map(self.definition, inside)):
                yield *site, "unknown", "", "", "", shape
                continue
            if not inside:
                yield *site, "out", "", "", "", shape
            for place in inside:
                targets = [(place[0], place[1], self.definition(place).name)]
                if declared_by(place, b"class"):
                    targets += self.inherited_constructor(place)
                for home, line, name in targets:
                    yield *site, "in", home.relative_to(self.folder).as_posix(), line, name, shape


def install(corpus: Corpus, venv: Path) -> None:
    checkers = ["==".join(tool.split()) for tool in corpus.oracle.split(",")]
    run(venv, sys.executable, "-m", "venv", "--without-pip", ".")
    pip = [sys.executable, "-m", "pip", "--python", "bin/python"]
    run(venv, *pip, "install", "--no-deps", "--no-compile", *checkers, *corpus.oracle_needs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--home", type=Path, default=HOME)
    args = parser.parse_args()
    warnings.simplefilter("ignore", SyntaxWarning)
    corpus = Corpus.load(args.name, args.home)
    folder = obtain(corpus)
    with tempfile.TemporaryDirectory() as work:
        install(corpus, venv := Path(work))
        first = Checker(folder, venv, "ty", "server")
        second = Checker(folder, venv, "pyrefly", "lsp", "--indexing-mode", "none")
        try:
            oracle = Oracle(first, second, folder)
            rows = [row for path in corpus.graded_files(folder) for row in oracle.rows(path)]
        finally:
            first.process.kill()
            second.process.kill()
    text = "".join("\t".join(map(str, row)) + "\n" for row in [TRUTH_HEADER, *dict.fromkeys(rows)])
    (args.home / "truth" / f"{args.name}.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
