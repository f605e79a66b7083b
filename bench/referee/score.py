#!/usr/bin/env python3
"""Grade a tool's call edges against a type checker's. README.md has the rules."""

from __future__ import annotations

import argparse
import gc
import gzip
import json
import random
import re
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from corpus import HOME, Corpus, obtain
from layout import Layout

TRUTH_HEADER = "path line name verdict target_path target_line target_name shape".split()
EDGE_HEADER = (
    "src_path src_line src_end_line site_line dst_path dst_line dst_end_line dst_name confidence"
).split()
CONSTRUCTORS = {"__init__", "__new__", "constructor", "<init>"}
CHAIN_LINES = 12  # how far below a reported site_line the called name may sit
KENNING_QUERY = (
    "SELECT s.path, s.line, s.end_line, e.line, d.path, d.line, d.end_line, d.name, e.confidence, "
    "d.kind FROM edge e JOIN node s ON s.id = e.src JOIN node d ON d.id = e.dst "
    "WHERE e.kind = 'CALLS'"
)


class Span(NamedTuple):
    """A definition. `end` is 0 when unknown; callers have no name."""

    path: str
    line: int
    end: int = 0
    name: str = ""


@dataclass(eq=False, slots=True)
class Site:
    path: str
    line: int
    name: str
    shape: str = ""
    unknown: bool = False
    targets: list[Span] = field(default_factory=list)


Pairs = dict[tuple[Span, Span], list[int]]  # (caller, callee) -> site lines


def table(text: str, header: list[str]) -> Iterator[list[str]]:
    first, *lines = text.replace("\r\n", "\n").split("\n")
    if first.split("\t") != header:
        sys.exit(f"expected the header: {' '.join(header)}")
    return (line.split("\t") for line in lines if line)


def read_truth(name: str, home: Path) -> list[Site]:
    text = gzip.decompress((home / "truth" / f"{name}.tsv.gz").read_bytes()).decode()
    sites: dict[tuple[str, str, str], Site] = {}
    for path, line, called, verdict, to_path, to_line, to_name, shape in table(text, TRUTH_HEADER):
        site = sites.get((path, line, called))
        if site is None:
            site = sites[path, line, called] = Site(path, int(line), called)
        if verdict == "in":
            site.shape = site.shape or shape
            site.targets.append(Span(to_path, int(to_line), 0, to_name))
        site.unknown |= verdict == "unknown"
    return list(sites.values())


@cache
def last_name(qualified: str) -> str:
    return re.split(r"::|\.", qualified.split("(")[0])[-1].lstrip("#")


def to_pairs(rows: Iterable[Sequence[Any]], corpus: Corpus, minimum: float) -> tuple[Pairs, int]:
    """Distinct (caller, callee) pairs, and how many rows fell below `minimum`."""
    pairs: Pairs = defaultdict(list)
    grades, below = cache(corpus.grades), 0
    for row in rows:
        try:
            src, src_line, src_end, site, dst, dst_line, dst_end, name, confidence = row
            caller = Span(src or "", int(src_line or 0), int(src_end or 0))
            callee = Span(dst or "", int(dst_line or 0), int(dst_end or 0), last_name(name or ""))
            if not grades(caller.path):
                continue
            if confidence not in ("", None) and float(confidence) < minimum:
                below += 1
            else:
                pairs[caller, callee].append(int(site or 0))
        except ValueError as error:
            sys.exit(f"bad edge {row}: {error}")
    return pairs, below


def gradable(rows: list[list[Any]]) -> list[list[Any]]:
    """Drop the edges to a class that the truth has no row for, and the kind column.

    Go and Rust struct literals are not sites; in Java and C++ the site names the constructor.
    """
    calls = {(row[0], row[3], row[7]) for row in rows if row[9] != "Class"}
    return [
        row[:9]
        for row in rows
        if row[9] != "Class"
        or not (row[4].endswith((".go", ".rs")) or (row[0], row[3], row[7]) in calls)
    ]


def kenning_rows(binary: str, folder: Path) -> list[list[Any]]:
    binary = str(Path(binary).resolve()) if "/" in binary else binary
    query = [binary, "sql", "--json", "--limit", "0", KENNING_QUERY]
    try:
        subprocess.run([binary, "index", str(folder)], stdout=sys.stderr, check=True)
        return gradable(json.loads(subprocess.check_output(query, cwd=folder))["rows"])
    except (OSError, subprocess.CalledProcessError, ValueError, KeyError) as error:
        sys.exit(f"could not read edges from {binary}: {error}")


class Judge:
    def __init__(self, folder: Path, sites: list[Site], pairs: Pairs) -> None:
        self.layout = cache(lambda path: Layout(folder / path))
        self.named: dict[tuple[str, str], list[Site]] = defaultdict(list)
        self.definitions: dict[str, set[Span]] = defaultdict(set)
        for site in sites:
            names = {last_name(site.name)}
            for target in site.targets:
                names.add(last_name(target.name))
                self.definitions[target.path].add(target)
            for name in names:
                self.named[site.path, name].append(site)
        for pair in pairs:
            for span in pair:
                self.definitions[span.path].add(span)

    def is_file(self, span: Span) -> bool:
        layout = self.layout(span.path)
        whole = span.end <= 1 or span.end >= layout.last
        function = layout.text[1] and layout.is_function(1)
        return span.line == 0 or (span.line == 1 and whole and not function)

    @cache
    def extent(self, span: Span) -> tuple[range, bool]:
        """A definition's lines, and whether it is a file or class rather than a function."""
        layout = self.layout(span.path)
        if self.is_file(span):
            return range(layout.last + 1), True
        end = span.end or layout.end(span.line)
        return range(layout.start(span.line), end + 1), bool(layout.class_name(span.line))

    @cache
    def function_bodies(self, path: str) -> dict[int, int]:
        """For each line in a function, the first line of the innermost one."""
        layout = self.layout(path)
        known = self.definitions[path] if not layout.python else set()
        bodies = {range(n, layout.end(n) + 1) for n in layout.functions()}
        bodies |= {lines for lines, holder in map(self.extent, known) if not holder}
        return {n: body.start for body in sorted(bodies, key=len, reverse=True) for n in body}

    def covered(self, caller: Span, site_lines: list[int], sites: list[Site]) -> list[Site]:
        lines, holder = self.extent(caller)
        inside = [site for site in sites if site.line in lines]
        if inside and holder:
            bodies = self.function_bodies(caller.path)
            found = [site for site in inside if bodies.get(site.line, -1) < lines.start]
        elif caller.end:
            return inside
        else:
            found, inside = inside, sites
        for line in filter(None, site_lines):
            near = [site for site in inside if 0 <= site.line - line <= CHAIN_LINES]
            found += [min(near, key=lambda site: site.line)] if near else []
        return found

    @cache
    def names(self, callee: Span) -> tuple[str, ...]:
        """What a call of `callee` may be written as."""
        if callee.name not in CONSTRUCTORS:
            return (callee.name,)
        layout = self.layout(callee.path)
        return callee.name, layout.class_name(layout.parent(layout.header(callee.line)))

    @cache
    def matches(self, callee: Span, target: Span, constructs: bool) -> bool:
        if callee.path != target.path or not callee.line:
            return False
        layout, name = self.layout(callee.path), last_name(target.name)
        header = layout.header(callee.line)
        if callee.name == name:
            if callee.line <= target.line <= header:
                return True
            if layout.scope(header, name) == layout.scope(target.line, name):
                return True
            nested = layout.python and layout.parent(target.line) >= header
            if not nested and target.line in self.extent(callee)[0]:
                return True
        constructor = constructs and callee.name in (*CONSTRUCTORS, name)
        return constructor and layout.parent(header) == layout.header(target.line)

    def judge(self, caller: Span, callee: Span, site_lines: list[int]) -> tuple[str, list[Site]]:
        """An edge's verdict, and the sites it rests on."""
        named = [s for name in self.names(callee) for s in self.named.get((caller.path, name), ())]
        sites = self.covered(caller, site_lines, named) if named else []
        hits = [
            s for s in sites if any(self.matches(callee, t, s.shape == "new") for t in s.targets)
        ]
        if hits:
            return "right", hits
        if callee.name in CONSTRUCTORS:  # building some other class says nothing about this edge
            sites = [s for s in sites if s.shape != "new" or s.name in self.names(callee)]
        if not sites:
            return "no_site", []
        return "unknown" if any(site.unknown for site in sites) else "wrong", sites


def ratio(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def describe(site: Site) -> str:
    targets = ", ".join(f"{t.path}:{t.line}" for t in site.targets[:3]) or "outside the corpus"
    return f"{site.path}:{site.line} {site.name} -> {targets}"


def score(folder: Path, sites: list[Site], pairs: Pairs, misses: int = 0) -> dict[str, Any]:
    judge = Judge(folder, sites, pairs)
    verdicts: Counter[str] = Counter()
    found: set[Site] = set()
    wrong: list[str] = []
    for (caller, callee), site_lines in pairs.items():
        verdict, evidence = judge.judge(caller, callee, site_lines)
        verdicts[verdict] += 1
        if verdict == "right":
            found.update(evidence)
        elif verdict == "wrong":
            wrong.append(f"{describe(evidence[0])}, not {callee.path}:{callee.line}")
    wanted = [site for site in sites if site.targets]
    shapes, hits = Counter(s.shape for s in wanted), Counter(s.shape for s in found)
    judged = verdicts["right"] + verdicts["wrong"]
    precision = ratio(verdicts["right"], judged)
    recall = ratio(len(found), len(wanted))
    result: dict[str, Any] = {
        "precision": precision,
        "recall": recall,
        "f1": ratio(2 * precision * recall / 100, precision + recall),
        "strict_precision": ratio(verdicts["right"], judged + verdicts["no_site"]),
        "right": verdicts["right"],
        "wrong": verdicts["wrong"],
        "unjudged": verdicts["unknown"] + verdicts["no_site"],
        "no_site": verdicts["no_site"],
        "sites": len(wanted),
        "found": len(found),
        "shapes": {s: {"sites": n, "recall": ratio(hits[s], n)} for s, n in shapes.most_common()},
    }
    if misses:
        missed = [f"{describe(site)} ({site.shape})" for site in wanted if site not in found]
        for key, lines in ("false_negatives", missed), ("false_positives", wrong):
            result[key] = sorted(random.Random(0).sample(lines, min(misses, len(lines))))
    return result


def report(result: dict[str, Any]) -> None:
    print(
        "{corpus}: precision {precision:.1f}  recall {recall:.1f}  F1 {f1:.1f}  "
        "(strict precision {strict_precision:.1f})\n"
        "  edges: {right} right, {wrong} wrong, {unjudged} unjudged ({no_site} with no such call "
        "in the caller); {below_confidence} rows below the confidence cut\n"
        "  sites: {found} of {sites} found".format(**result)
    )
    for shape, row in result["shapes"].items():
        print(f"    {shape:<7}{row['recall']:6.1f} of {row['sites']}")
    for key in "false_negatives", "false_positives":
        if key in result:
            print("\n  ".join([key.replace("_", " ") + ":", *result[key]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("edges", nargs="?", type=Path, help="the edge list, as TSV")
    parser.add_argument("--kenning", metavar="BIN", help="index the corpus with BIN and grade that")
    parser.add_argument(
        "--home", type=Path, default=HOME, help="folder holding corpora/ and truth/"
    )
    parser.add_argument("--min-confidence", type=float, default=0.7, help="default: %(default)s")
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="show N of each kind")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_intermixed_args()
    if bool(args.edges) == bool(args.kenning):
        parser.error("give either an edge list or --kenning BIN")
    if args.edges and not args.edges.exists():
        parser.error(f"no such file: {args.edges}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.disable()  # millions of small objects, no cycles worth collecting
    corpus = Corpus.load(args.name, args.home)
    folder = obtain(corpus)
    rows: Iterable[Sequence[Any]]
    if args.kenning:
        rows = kenning_rows(args.kenning, folder)
    else:
        rows = table(args.edges.read_text(encoding="utf-8"), EDGE_HEADER)
    pairs, below = to_pairs(rows, corpus, args.min_confidence)
    result = {"corpus": args.name, "below_confidence": below}
    result |= score(folder, read_truth(args.name, args.home), pairs, args.misses)
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        report(result)


if __name__ == "__main__":
    main()
