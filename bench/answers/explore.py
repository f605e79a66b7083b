#!/usr/bin/env python3
"""Counts the questions for which one `explore` call shows the source of every definition needed."""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from server import Server, serve

HERE = Path(__file__).resolve().parent
BUDGET = 10_000


def share_shown(server: Server, answer: str, qname: str) -> float:
    """The share of a definition's lines that the answer holds, under any heading of its file."""
    symbol = server.call("read_symbol", symbol=qname, budget=0)
    if overloads := symbol.get("candidates"):
        implementation = max(overloads, key=lambda row: row["line"])
        symbol = server.call("read_symbol", symbol=implementation["uid"], budget=0)
    sections = [
        part for part in answer.split("\n## ") if part.lstrip("# ").startswith(symbol["path"])
    ]
    shown = {int(number) for part in sections for number in re.findall(r"^(\d+)\t", part, re.M)}
    needed = set(range(symbol["line"], symbol["end_line"] + 1))
    return len(needed & shown) / len(needed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kenning", type=Path)
    parser.add_argument("--questions", type=Path, default=HERE / "questions.json")
    args = parser.parse_args()
    questions = json.loads(args.questions.read_text())
    shares: list[float] = []
    for corpus in dict.fromkeys(question["corpus"] for question in questions):
        fetch = [sys.executable, str(HERE.parent / "referee/corpus.py"), corpus]
        folder = Path(subprocess.check_output(fetch, text=True).strip())
        with serve(args.kenning.resolve(), folder) as server:
            for question in (question for question in questions if question["corpus"] == corpus):
                answer = server.text("explore", query=question["ask"])
                size = len(answer.encode())
                least = min(share_shown(server, answer, qname) for qname in question["needs"])
                shares.append(least if size < BUDGET else 0)
                print(f"{least:4.0%} {size:5} B  {corpus}: {question['ask']}")
    whole, most = (sum(share >= floor for share in shares) for floor in (1, 0.5))
    print(f"of {len(shares)}: {whole} show each needed definition whole, {most} at least half")


if __name__ == "__main__":
    main()
