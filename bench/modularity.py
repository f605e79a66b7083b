#!/usr/bin/env python3
"""Compare the modularity of `kenning clusters` with that of igraph's Leiden on the same graph.

Usage: modularity.py KENNING REPOSITORY...     Needs `pip install igraph`.
"""

import importlib
import json
import random
import subprocess
import sys
from typing import Any

WEIGHTS = """
SELECT s.path, d.path, count(*)
FROM (SELECT DISTINCT src, dst FROM edge
      WHERE kind IN ('CALLS', 'REFERENCES', 'EXTENDS', 'IMPORTS') AND confidence >= 0.7) e
JOIN node s ON s.id = e.src JOIN node d ON d.id = e.dst
WHERE s.path <> d.path GROUP BY 1, 2
"""
TEST_FILES = "SELECT path FROM node WHERE kind = 'File' AND is_test"
RUNS = 5


def ask(binary: str, repository: str, *command: str) -> Any:
    return json.loads(
        subprocess.check_output([binary, "-p", repository, "--json", *command, "-n", "0"])
    )


def leiden(edges: list[list[Any]]) -> float:
    """The best of a few seeded runs, each iterated until it stops improving."""
    graph = importlib.import_module("igraph").Graph.TupleList(edges, weights=True)
    graph.simplify(combine_edges="sum")
    random.seed(0)
    runs = (
        graph.community_leiden("modularity", weights="weight", n_iterations=-1) for _ in range(RUNS)
    )
    return max(float(graph.modularity(run.membership, weights="weight")) for run in runs)


def main() -> None:
    binary, *repositories = sys.argv[1:]
    print("repository\tkenning\tLeiden\tfolders")
    for repository in repositories:
        ours = ask(binary, repository, "clusters")
        tests = {path for (path,) in ask(binary, repository, "sql", TEST_FILES)["rows"]}
        edges = [
            row
            for row in ask(binary, repository, "sql", WEIGHTS)["rows"]
            if not tests & set(row[:2])
        ]
        print(
            f"{repository}\t{ours['modularity']:.3f}\t{leiden(edges):.3f}\t{ours['folder_modularity']:.3f}"
        )


if __name__ == "__main__":
    main()
