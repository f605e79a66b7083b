#!/usr/bin/env python3
"""Puts a memory on every function of one release of a Python package, and swaps in another.

A link that moved is judged without kenning: by how alike the two functions' texts are. Those that
are less than 60% alike, or have another name, are printed to be read.
"""

from __future__ import annotations

import argparse
import difflib
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from server import serve

FUNCTIONS = "SELECT uid FROM node WHERE kind IN ('Function', 'Method')"
ALIKE = 0.6


def install(release: str, folder: Path) -> None:
    options = [
        "--quiet",
        "--no-deps",
        "--no-compile",
        "--only-binary",
        ":all:",
        "--target",
        str(folder),
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, release], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kenning", type=Path)
    parser.add_argument("old", help="such as flask==2.2.5")
    parser.add_argument("new")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        install(args.old, old)
        install(args.new, new)
        sources: dict[str, str] = {}
        with serve(args.kenning.resolve(), old) as server:
            for (uid,) in server.call("sql", query=FUNCTIONS, limit=0, budget=0)["rows"]:
                saved = server.call("remember", content="a note", about=[uid])
                sources[saved["id"]] = server.call("read_symbol", symbol=uid, budget=0)["source"]
        shutil.copytree(old / ".kenning-memories", new / ".kenning-memories")

        states: Counter[str] = Counter()
        with serve(args.kenning.resolve(), new) as server:
            for memory in server.call("recall", limit=0, budget=0)["memories"]:
                (link,) = memory["code_refs"]
                states[link["state"]] += 1
                if link["state"] != "moved":
                    continue
                source = server.call("read_symbol", symbol=link["uid"], budget=0)["source"]
                texts = (sources[memory["id"]].split(), source.split())
                likeness = difflib.SequenceMatcher(None, *texts, autojunk=False).ratio()
                renamed = link["was"].split(":")[1] != link["qname"].split(":")[1]
                if likeness < ALIKE or renamed:
                    states["of the moved, to read"] += 1
                    print(f"{likeness:4.0%} alike: {link['was']} -> {link['qname']}")
        print(f"{args.old} to {args.new}: {len(sources)} links, {dict(states)}")


if __name__ == "__main__":
    main()
