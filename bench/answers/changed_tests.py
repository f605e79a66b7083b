#!/usr/bin/env python3
"""Measures `changes --tests` against the tests that really run each function.

FOLDER is a git checkout of a Python project with no uncommitted change, in which
`pytest --cov=PACKAGE --cov-branch --cov-context=test` has been run.
Each sampled function is edited in turn.
"""

from __future__ import annotations

import argparse
import ast
import random
import sqlite3
import statistics
from collections import defaultdict
from pathlib import Path

from server import serve

COVERAGE = """SELECT path, context, tono FROM arc
    JOIN file ON file.id = file_id JOIN context ON context.id = context_id WHERE context != ''"""


def tests_by_line(folder: Path) -> dict[Path, dict[int, set[str]]]:
    covered: dict[Path, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, context, line in sqlite3.connect(folder / ".coverage").execute(COVERAGE):
        if "tests" not in Path(path).parts:
            covered[Path(path)][line].add(context.rpartition("|")[0].partition("[")[0])
    return covered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kenning", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=100)
    args = parser.parse_args()
    covered = tests_by_line(args.folder)
    all_tests = {test for lines in covered.values() for tests in lines.values() for test in tests}
    functions = []
    for path, lines in sorted(covered.items()):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.FunctionDef) and node.body[0].lineno > node.lineno:
                body = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
                if truth := {test for line in body for test in lines.get(line, ())}:
                    functions.append((path, node, truth))

    found = needed = 0
    recalls, selected = [], []
    with serve(args.kenning.resolve(), args.folder.resolve()) as server:
        for path, node, truth in random.Random(1).sample(
            functions, min(args.sample, len(functions))
        ):
            original = path.read_text()
            text = original.splitlines(keepends=True)
            text.insert(node.end_lineno or 0, " " * node.body[0].col_offset + "pass\n")
            try:
                path.write_text("".join(text))
                names = {
                    test["name"] for test in server.call("changes", per_depth=0, budget=0)["tests"]
                }
            finally:
                path.write_text(original)
            chosen = {
                test for test in all_tests if test in names or test.partition("::")[0] in names
            }
            found, needed = found + len(chosen & truth), needed + len(truth)
            recalls.append(len(chosen & truth) / len(truth))
            selected.append(len(chosen) / len(all_tests))
    print(f"{len(recalls)} functions, {len(all_tests)} tests")
    print(f"recall: {found / needed:.1%} of pairs, {statistics.mean(recalls):.1%} mean by function")
    print(f"every test found for {recalls.count(1)}, none for {recalls.count(0)}")
    print(f"tests selected: {statistics.mean(selected):.1%} of the suite on average")


if __name__ == "__main__":
    main()
