#!/usr/bin/env python3
"""Print the accuracy table of docs/benchmarks.md: table.py KENNING [CORPUS...]"""

from __future__ import annotations

import gc
import sys

from corpus import HOME, Corpus, obtain
from score import kenning_rows, read_truth, score, to_pairs

TIERS = (0.99, 0.9, 0.7)


def row(binary: str, name: str) -> str:
    corpus = Corpus.load(name)
    folder = obtain(corpus)
    edges, sites = kenning_rows(binary, folder), read_truth(name, HOME)
    whole = score(folder, sites, to_pairs(edges, corpus, min(TIERS))[0])
    cells = [
        name,
        corpus.language,
        *(f"{whole[key]:.1f}" for key in ("precision", "recall", "strict_precision")),
    ]
    for tier in TIERS:
        alone = score(
            folder, sites, to_pairs([edge for edge in edges if edge[8] == tier], corpus, tier)[0]
        )
        judged = alone["right"] + alone["wrong"]
        cells.append(f"{alone['precision']:.1f} of {judged:,}" if judged else "none")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    gc.disable()
    binary, *names = sys.argv[1:]
    print("| Corpus | Language | Precision | Recall | Strict | Right at 0.99 | at 0.9 | at 0.7 |")
    print("|---" * 8 + "|")
    for name in names or sorted(
        path.name.removesuffix(".tsv.gz") for path in (HOME / "truth").iterdir()
    ):
        print(row(binary, name), flush=True)


if __name__ == "__main__":
    main()
