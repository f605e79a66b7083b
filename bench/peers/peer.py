#!/usr/bin/env python3
"""Drive the peer tools that setup.sh installs under $PEERS.

  peer.py index PEER REPO_DIR                     clean full index
  peer.py cmd PEER impact|search REPO_DIR SYMBOL  print the command (fit for hyperfine -N)
  peer.py cmd PEER index|update|mcp REPO_DIR      the same; `index` here does not clean first
  peer.py store PEER REPO_DIR                     print the folder that holds its index
  peer.py edges PEER REPO_DIR > edges.tsv         call and instantiation edges

Peers write into REPO_DIR, so give each its own copy. They run with an empty environment,
a scratch HOME, and telemetry, update checks and downloads off. `cbm` is not on any
registry: it works only if you put its binary at $PEERS/cbm/bin/codebase-memory-mcp.

Edges: a call made at module level has src_line 1 and src_end_line 0. For a decorated
definition some peers give the decorator's line and others the `def` line.
"""

import hashlib
import io
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Rows = Iterable[Sequence[Any]]

PEERS = Path(os.environ.get("PEERS") or Path.home() / ".cache/kenning-peers").resolve()
HEADER = (
    "src_path src_line src_end_line site_line dst_path dst_line dst_end_line dst_name confidence"
)
GLIBC = "{peers}/glibc/x86_64-conda-linux-gnu/sysroot/lib64"

# exe, env and the actions are shell words; store is the index folder, relative to the repo.
TOOLS = {
    "heimdall": dict(
        exe="{peers}/heimdall/bin/heimdall",
        store=".heimdall",
        env="",
        index="index .",
        update="index .",
        mcp="mcp",
        impact="impact {symbol} -d 2",
        search="search {symbol}",
    ),
    "cbm": dict(
        exe="{peers}/cbm/bin/codebase-memory-mcp",
        store="{home}/cbm",
        env="CBM_CACHE_DIR={home}/cbm CBM_RUNTIME_DIR={home}",
        index="cli index_repository --repo-path {repo} --name repo",
        update="cli index_repository --repo-path {repo} --name repo",
        mcp="",
        impact="cli trace_path --project repo --function-name {symbol} --direction inbound"
        " --depth 2 --include-tests true",
        search="cli search_graph --project repo --query {symbol}",
    ),
    "codegraph": dict(
        exe="{peers}/codegraph/node_modules/@colbymchenry/codegraph-linux-x64/bin/codegraph",
        store=".codegraph",
        env="CODEGRAPH_TELEMETRY=0 CODEGRAPH_NO_UPDATE_CHECK=1 CODEGRAPH_NO_DAEMON=1",
        index="init -y .",
        update="sync .",
        mcp="serve --mcp",
        impact="impact {symbol} --depth 2",
        search="query {symbol}",
    ),
    "gitnexus": dict(
        exe="{peers}/gitnexus/node_modules/.bin/gitnexus",
        store=".gitnexus",
        env="GITNEXUS_NO_UPDATE_NOTIFIER=1 GITNEXUS_LBUG_EXTENSION_INSTALL=load-only",
        index="analyze --index-only .",
        update="analyze --index-only .",
        mcp="mcp",
        impact="impact {symbol} --depth 2 --include-tests",
        search="query {symbol}",
    ),
    "graphify": dict(
        exe="{peers}/graphify/bin/graphify",
        store="graphify-out",
        env="GRAPHIFY_NO_AUTO_REFRESH=1",
        index="extract . --code-only --no-cluster",
        update="extract . --code-only --no-cluster",
        impact="affected {symbol} --depth 2",
        search="query {symbol}",
    ),
    "sdsrs": dict(
        exe=f"{GLIBC}/ld-linux-x86-64.so.2 --library-path {GLIBC}"
        " {peers}/sdsrs/node_modules/@sdsrs/code-graph-linux-x64/code-graph-mcp",
        store=".code-graph",
        env="CODE_GRAPH_NO_AUTO_UPDATE=1 CODE_GRAPH_DISABLE_MODEL_DOWNLOAD=1"
        " CODE_GRAPH_NO_GITIGNORE=1 CODE_GRAPH_NO_AUTO_ADOPT=1",
        index="incremental-index",
        update="incremental-index",
        mcp="serve",
        impact="impact {symbol} --depth 2",
        search="search {symbol}",
    ),
    "optave": dict(
        exe="{peers}/optave/node_modules/.bin/codegraph",
        store=".codegraph",
        env="NO_UPDATE_CHECK=1",
        index="build .",
        update="build .",
        mcp="mcp",
        impact="fn-impact {symbol} --depth 2",
        search="where {symbol}",
    ),
    "astbro": dict(  # the first query builds the graph; its search would download a model
        exe="{peers}/astbro/bin/ast-bro",
        store=".ast-bro",
        env="",
        index="callers main",
        update="callers main",
        mcp="mcp",
        impact="impact {symbol} --depth 2",
    ),
    "crg": dict(  # its impact takes files, so the nearest thing is callers_of (depth 1)
        exe="{peers}/crg/bin/code-review-graph",
        store=".code-review-graph",
        env="FASTMCP_CHECK_FOR_UPDATES=off",
        index="build",
        update="update --base HEAD",
        mcp="serve",
        impact="query callers_of {symbol}",
        search="search {symbol}",
    ),
}

# database file inside the store, and the query that yields HEADER's columns
SQL = {
    "heimdall": (
        "graph.db",
        """
        SELECT s.path, s.line, s.end_line * (s.kind != 'File'), e.line,
               d.path, d.line, d.end_line, d.name, e.confidence
        FROM edge e JOIN node s ON s.id = e.src JOIN node d ON d.id = e.dst
        WHERE e.kind = 'CALLS' AND d.kind != 'Constant'""",
    ),
    "cbm": (
        "repo.db",
        """
        SELECT s.file_path, s.start_line, s.end_line * (s.label NOT IN ('File', 'Module')),
               e.properties ->> 'line', d.file_path, d.start_line, d.end_line, d.name,
               e.properties ->> 'confidence'
        FROM edges e JOIN nodes s ON s.id = e.source_id JOIN nodes d ON d.id = e.target_id
        WHERE e.type = 'CALLS'""",
    ),
    "codegraph": (
        "codegraph.db",
        """
        SELECT s.file_path, s.start_line, s.end_line * (s.kind != 'file'), e.line,
               d.file_path, d.start_line, d.end_line, d.name, e.metadata ->> 'confidence'
        FROM edges e JOIN nodes s ON s.id = e.source JOIN nodes d ON d.id = e.target
        WHERE e.kind IN ('calls', 'instantiates')""",
    ),
    "sdsrs": (
        "index.db",
        """
        SELECT sf.path, s.start_line, s.end_line * (s.type != 'module'), 0,
               df.path, d.start_line, d.end_line, d.name,
               -- its three tiers, as numbers of ours; its own queries hide 'ambiguous'
               CASE e.confidence WHEN 'extracted' THEN 1.0 WHEN 'inferred' THEN 0.7 ELSE 0.3 END
        FROM edges e JOIN nodes s ON s.id = e.source_id JOIN nodes d ON d.id = e.target_id
        JOIN files sf ON sf.id = s.file_id JOIN files df ON df.id = d.file_id
        WHERE e.relation = 'calls'""",
    ),
    "optave": (
        "graph.db",
        """
        SELECT s.file, s.line, s.end_line * (s.kind != 'file'), 0,
               d.file, d.line, d.end_line, d.name, e.confidence
        FROM edges e JOIN nodes s ON s.id = e.source_id JOIN nodes d ON d.id = e.target_id
        WHERE e.kind = 'calls'""",
    ),
    "crg": (
        "graph.db",
        """
        SELECT s.file_path, s.line_start, s.line_end * (s.kind != 'File'), e.line,
               d.file_path, d.line_start, d.line_end, d.name, e.confidence
        FROM edges e JOIN nodes s ON s.qualified_name = e.source_qualified
        JOIN nodes d ON d.qualified_name = e.target_qualified WHERE e.kind = 'CALLS'""",
    ),
}


def home(peer: str, repo: Path) -> Path:
    path = PEERS / "home" / f"{peer}-{hashlib.sha1(bytes(repo)).hexdigest()[:8]}"
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def store(peer: str, repo: Path) -> Path:
    return repo / TOOLS[peer]["store"].format(home=home(peer, repo))


def command(peer: str, action: str, repo: Path, symbol: str = "") -> list[str]:
    tool = TOOLS[peer]
    words = (
        "env -i -C {repo} HOME={home} PATH={peers}/node/bin:/usr/local/bin:/usr/bin:/bin"
        f" LANG=C.UTF-8 NO_COLOR=1 DO_NOT_TRACK=1 {tool['env']}"
        f" {tool['exe']} {tool.get(action, '')}"
    )
    return [
        w.format(peers=PEERS, home=home(peer, repo), repo=repo, symbol=symbol)
        for w in words.split()
    ]


def gitnexus_edges(repo: Path) -> Rows:
    query = """MATCH (s)-[e:CodeRelation {type: 'CALLS'}]->(d) RETURN s.filePath, s.startLine + 1,
        s.endLine + 1, 0 AS site,
        d.filePath, d.startLine + 1, d.endLine + 1, d.name, e.confidence"""
    script = """const lbug = require(process.argv[1]);
        const db = new lbug.Database(process.argv[2], 0, true, true);
        new lbug.Connection(db).query(process.argv[3]).then(r => r.getAll())
            .then(rows => console.log(JSON.stringify(rows.map(Object.values))))"""
    yield from json.loads(
        subprocess.check_output(
            [
                PEERS / "node/bin/node",
                "-e",
                script,
                PEERS / "gitnexus/node_modules/@ladybugdb/core",
                store("gitnexus", repo) / "lbug",
                query,
            ]
        )
    )


def graphify_edges(repo: Path) -> Rows:
    graph = json.loads((store("graphify", repo) / "graph.json").read_text())
    nodes = {n["id"]: n for n in graph["nodes"]}

    def line(item: dict[str, Any]) -> int:
        return int((item.get("source_location") or "L0")[1:].split("-")[0])

    for e in graph.get("edges") or graph["links"]:
        s, d = nodes.get(e["source"]), nodes.get(e["target"])
        if s and d and e["relation"] in ("calls", "instantiates"):
            yield (
                s["source_file"],
                line(s),
                0,
                line(e),
                d["source_file"],
                line(d),
                0,
                d["label"].removesuffix("()"),
                e.get("confidence_score"),
            )


def astbro_edges(repo: Path) -> Rows:
    """It has no export, so read the CallGraph struct (src/calls/graph.rs) out of its bincode."""
    data = (store("astbro", repo) / "deps/graph.bin").read_bytes()
    marker = b"ast-bro.graph-index.v1"
    read = io.BytesIO(data[data.rindex(marker) + len(marker) :]).read

    def num() -> int:
        n = read(1)[0]
        return n if n < 251 else int.from_bytes(read(2 << n - 251), "little")

    def text() -> str:
        return read(num()).decode()

    def many(item: Callable[[], T]) -> list[T]:
        return [item() for _ in range(num())]

    def edge() -> tuple[Any, ...]:
        """Source, target tag, target, kind, line, file, tier, receiver, candidates."""
        return text(), num(), text(), num(), num(), text(), num(), num() and text(), many(text)

    forward, _reverse = (many(lambda: (text(), many(edge))) for _ in range(2))
    many(lambda: (text(), many(text)))
    line = {q: n for q, _, n, _ in many(lambda: (text(), text(), num(), text()))}
    line |= {q: n for q, _, _, n, _ in many(lambda: (text(), text(), text(), num(), many(text)))}
    for _, calls in forward:
        for src, unresolved, dst, _, site, path, tier, _, _ in calls:
            if not unresolved:
                yield (
                    path,
                    line.get(src),
                    0,
                    site,
                    dst.split("::")[0],
                    line.get(dst),
                    0,
                    dst.split("::")[-1],
                    (1.0, 0.7, 0.3)[tier],
                )


def edges(peer: str, repo: Path) -> None:
    if peer in SQL:
        name, query = SQL[peer]
        rows: Rows = sqlite3.connect(
            f"{(store(peer, repo) / name).as_uri()}?mode=ro", uri=True
        ).execute(query)
    else:
        rows = {"gitnexus": gitnexus_edges, "graphify": graphify_edges, "astbro": astbro_edges}[
            peer
        ](repo)
    out = set()
    for src, line, end, site, dst, dst_line, dst_end, name, confidence in rows:
        src, dst = ((p or "").removeprefix(f"{repo}/") for p in (src, dst))
        if src and dst and not dst.startswith("<"):  # drop builtins and other externals
            out.add(
                (
                    src,
                    line or 1,
                    end or 0,
                    site or 0,
                    dst,
                    dst_line or 1,
                    dst_end or 0,
                    " ".join(name.split()).rsplit(".", 1)[-1],
                    1.0 if confidence is None else round(float(confidence), 3),
                )
            )
    for row in (HEADER.split(), *sorted(out)):
        print(*row, sep="\t")


def main() -> None:
    match sys.argv[1:]:
        case ["index", peer, folder] if peer in TOOLS:
            repo = Path(folder).resolve(strict=True)
            shutil.rmtree(store(peer, repo), ignore_errors=True)
            status = subprocess.call(command(peer, "index", repo))
            built = peer == "astbro" and status == 2 and store(peer, repo).exists()  # no `main`
            sys.exit(0 if built else status)
        case ["cmd", peer, action, folder, *symbol] if action in TOOLS.get(peer, ()):
            print(
                shlex.join(
                    command(peer, action, Path(folder).resolve(strict=True), " ".join(symbol))
                )
            )
        case ["store", peer, folder] if peer in TOOLS:
            print(store(peer, Path(folder).resolve(strict=True)))
        case ["edges", peer, folder] if peer in TOOLS:
            edges(peer, Path(folder).resolve(strict=True))
        case _:
            sys.exit(f"{__doc__}\nPEER: {' '.join(TOOLS)}")


if __name__ == "__main__":
    main()
