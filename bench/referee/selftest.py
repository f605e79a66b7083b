#!/usr/bin/env python3
"""Show that the scorer can fail: grade one perfect edge list and three bad ones."""

from __future__ import annotations

import argparse
import gc
import random
import sys
from collections import defaultdict
from pathlib import Path

from corpus import HOME, Corpus, obtain
from score import Site, Span, read_truth, score, to_pairs

Edges = list[tuple[Site, Span]]


def edge_lists(sites: list[Site]) -> dict[str, Edges]:
    chance = random.Random(0)
    perfect = [(site, target) for site in sites for target in site.targets]
    targets = [target for _, target in perfect]
    by_name: dict[str, list[Span]] = defaultdict(list)
    for target in sorted(set(targets)):
        by_name[target.name].append(target)
    chance.shuffle(targets)
    return {
        "perfect": perfect,
        "any namesake": [(s, chance.choice(by_name[s.name])) for s in sites if by_name[s.name]],
        "all namesakes": [(s, target) for s in sites for target in by_name[s.name][:10]],
        "shuffled": [(site, target) for (site, _), target in zip(perfect, targets, strict=True)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--home", type=Path, default=HOME)
    args = parser.parse_args()
    gc.disable()
    corpus = Corpus.load(args.name, args.home)
    folder, sites = obtain(corpus), read_truth(args.name, args.home)
    f1 = {}
    for label, edges in edge_lists(sites).items():
        rows = ((s.path, s.line, s.line, s.line, *target, 1) for s, target in edges)
        result = score(folder, sites, to_pairs(rows, corpus, 0)[0])
        shown = ("precision", "strict_precision", "recall", "f1")
        print(f"{label:<14}", *(f"{key} {result[key]:6.2f}" for key in shown))
        f1[label] = result["f1"]
    if f1.pop("perfect") != 100 or f1["shuffled"] > 30 or max(f1.values()) == 100:
        sys.exit("the scorer does not tell good edges from bad")


if __name__ == "__main__":
    main()
