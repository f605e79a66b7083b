#!/usr/bin/env python3
"""Call-site truth for C and C++, from libclang (PyPI: libclang 16).

Usage: clang_truth.py CORPUS_DIR UNIT... -- COMPILER_FLAG... | gzip -n > truth/NAME.tsv.gz

Units are the files to compile; they and the flags are relative to CORPUS_DIR. The PyPI library
has no builtin headers: pass Debian's libclang-common-16-dev with -resource-dir.

A call written in a macro's argument counts; one in a macro's body does not, and the use of a
function-like macro is "unknown". So is a call whose function several units define, unless the
caller's unit is one of them, and a call that depends on a template parameter. A pure virtual
method's target is its declaration, and also its body if it has one. `T(x)`, `new T`, `T v(x)` and
base initializers have the shape "new"; operators and implicit conversions have no rows. Compile
errors go to stderr. Code that #if turns off has only "unknown" rows.
"""

import ctypes
import os
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from clang.cindex import (
    Cursor,
    Diagnostic,
    Index,
    SourceLocation,
    SourceRange,
    TranslationUnit,
    conf,
)
from clang.cindex import CursorKind as K

Verdict = tuple[str, str, int | str, str]  # the columns from `verdict` to `target_name`

FUNCTIONS = {K.FUNCTION_DECL, K.CXX_METHOD, K.CONSTRUCTOR, K.FUNCTION_TEMPLATE}
IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
CALLED = re.compile(rb"[A-Za-z_]\w*(<[^;{}]*>)?[\s)]*\(")
CONSTRUCTED = re.compile(rb"\w+(\s*<[^;(){}]*>)?\s*\w*\s*[({]")
OUT, UNKNOWN = ("out", "", "", ""), ("unknown", "", "", "")


class RangeList(ctypes.Structure):
    _fields_ = [("count", ctypes.c_uint), ("ranges", ctypes.POINTER(SourceRange))]


skipped_ranges = conf.lib.clang_getAllSkippedRanges
skipped_ranges.argtypes, skipped_ranges.restype = [TranslationUnit], ctypes.POINTER(RangeList)
file_location = conf.lib.clang_getFileLocation  # unlike Cursor.location, looks into macro arguments
file_location.argtypes = [SourceLocation] + [ctypes.c_void_p] * 4
# (path, offset) -> (line, name, shape, a verdict or the USR to look up)
sites: dict[tuple[str, int], tuple[int, str, str, Verdict | str]] = {}
definitions: dict[str, set[Verdict]] = defaultdict(set)  # by USR
pure_virtuals: dict[str, Verdict] = {}  # USR -> the declaration's verdict
declared: set[str] = set()  # USRs with a prototype in the corpus


@cache
def corpus_path(name: str) -> str | None:
    path = os.path.relpath(name)
    return None if path.startswith("..") else path


@cache
def source(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def written(cursor: Cursor, last_word: bool = False) -> tuple[str, int, int, str] | None:
    """(path, line, offset, identifier there), or None outside the corpus."""
    location = cursor.extent.end if last_word else cursor.location
    if not (path := location.file and corpus_path(location.file.name)):
        return None
    line, offset = ctypes.c_uint(), ctypes.c_uint()
    file_location(location, None, ctypes.byref(line), None, ctypes.byref(offset))
    start = offset.value
    if last_word and (tail := re.search(rb"\w*\Z", source(path)[max(0, start - 200) : start])):
        start -= len(tail[0])
    word = IDENTIFIER.match(source(path), start)
    return path, line.value, start, word[0].decode() if word else ""


def plain_name(cursor: Cursor) -> str:
    return str(cursor.spelling).split("<")[0]


def verdict(declaration: Cursor) -> Verdict:
    if not (place := written(declaration)):
        return OUT
    path, line, _, word = place
    return ("in", path, line, word) if word == plain_name(declaration) else UNKNOWN


def resolve(function: Cursor) -> Verdict | str:
    """A verdict, or the USR whose definition is to be found once all units are read."""
    usr: str = function.get_usr()
    if not written(function):
        return usr if function.kind == K.FUNCTION_DECL else OUT
    if function.is_pure_virtual_method():
        pure_virtuals[usr] = verdict(function.canonical)
        return usr
    template = conf.lib.clang_getSpecializedCursorTemplate(function)
    if definition := function.get_definition() or (template and template.get_definition()):
        return verdict(definition)
    if function.is_default_method():
        return verdict(function)
    declared.add(usr)
    return usr


def verdicts(target: Verdict | str) -> list[Verdict]:
    if not isinstance(target, str):
        return [target]
    found = sorted(definitions[target])
    if target in pure_virtuals:
        return [pure_virtuals[target], *found]
    return found if len(found) == 1 else [UNKNOWN if found or target in declared else OUT]


def add_call(call: Cursor) -> None:
    callee = next(call.get_children(), None)
    while callee and callee.kind in (K.UNEXPOSED_EXPR, K.PAREN_EXPR):
        callee = next(callee.get_children(), None)
    if not callee or callee.kind not in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR):
        return
    # A callee with no spelling depends on a template parameter.
    place = written(callee, last_word=not callee.spelling)
    if not place or call.spelling.startswith(("operator", "~")):
        return
    path, line, offset, word = place
    if callee.spelling not in (word, "") or not CALLED.match(source(path), offset):
        return
    before = source(path)[max(0, offset - 200) : offset].rstrip()
    member = callee.kind == K.MEMBER_REF_EXPR
    if before.endswith(b"::"):
        shape = "super" if member else "static"
    elif member and any(child.kind.is_expression() for child in callee.get_children()):
        shape = "self" if re.search(rb"\bthis->$", before) else "member"
    else:
        shape = "bare"
    function = callee.referenced
    resolved = function and function.kind in FUNCTIONS
    sites[path, offset] = line, word, shape, resolve(function) if resolved else UNKNOWN


def add_construction(
    call: Cursor, constructor: Cursor, earlier: Sequence[Cursor], allocates: bool
) -> None:
    """The type's name is among the call's children or the siblings before it."""
    made = call.type.get_canonical().get_declaration()
    for ref in reversed([*earlier, *call.get_children()]):
        if ref.kind == K.TYPE_REF:
            names_it = ref.type.get_canonical().get_declaration() == made
        else:
            names_it = ref.kind == K.TEMPLATE_REF and ref.spelling == plain_name(constructor)
        if names_it and (place := written(ref)):
            path, line, offset, word = place
            if word == ref.referenced.spelling and (
                allocates or CONSTRUCTED.match(source(path), offset)
            ):
                sites[path, offset] = line, word, "new", resolve(constructor)
            return


def visit(cursor: Cursor, earlier: Sequence[Cursor] = (), allocates: bool = False) -> None:
    kind = cursor.kind
    if kind == K.CALL_EXPR:
        function = cursor.referenced
        if function and function.kind == K.CONSTRUCTOR:
            add_construction(cursor, function, earlier, allocates)
        else:
            add_call(cursor)
    elif kind in FUNCTIONS and cursor.is_definition():
        definitions[cursor.get_usr()].add(verdict(cursor))
    elif kind == K.MACRO_INSTANTIATION and (place := written(cursor)):
        path, line, offset, word = place
        if CALLED.match(source(path), offset):
            sites.setdefault((path, offset), (line, word, "bare", UNKNOWN))
    if kind != K.UNEXPOSED_EXPR:
        earlier, allocates = [], kind == K.CXX_NEW_EXPR
    for child in cursor.get_children():
        visit(child, earlier, allocates)
        if child.kind in (K.TYPE_REF, K.TEMPLATE_REF):
            earlier = [*earlier, child]


def add_skipped(ranges: set[tuple[str, int, int]]) -> None:
    """In code that #if turns off, whatever looks like a call of a corpus function is "unknown"."""
    names = {name for found in definitions.values() for _, _, _, name in found}
    for path, start, end in ranges:
        for word in IDENTIFIER.finditer(text := source(path), start, end):
            if (name := word[0].decode()) in names and CALLED.match(text, offset := word.start()):
                if text[text.rfind(b"\n", 0, offset) + 1] in b" \t":  # a definition is not indented
                    line = text.count(b"\n", 0, offset) + 1
                    sites.setdefault((path, offset), (line, name, "bare", UNKNOWN))


def main() -> None:
    sys.setrecursionlimit(20_000)
    os.chdir(sys.argv[1])
    split, seen, skipped = sys.argv.index("--"), set(), set()
    for name in sys.argv[2:split]:
        options = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        unit = Index.create().parse(name, ["-w", *sys.argv[split + 1 :]], options=options)
        for problem in unit.diagnostics:
            if problem.severity >= Diagnostic.Error:
                print(problem.format(), file=sys.stderr)
        for cursor in unit.cursor.get_children():
            if place := written(cursor):
                key = place, cursor.kind, cursor.spelling, cursor.is_definition()
                if key not in seen:  # a header is read once
                    seen.add(key)
                    visit(cursor)
        off = skipped_ranges(unit).contents
        for span in off.ranges[: off.count]:
            if span.start.file and (path := corpus_path(span.start.file.name)):
                skipped.add((path, span.start.offset, span.end.offset))
    add_skipped(skipped)
    print("path\tline\tname\tverdict\ttarget_path\ttarget_line\ttarget_name\tshape")
    for (path, _), (line, name, shape, target) in sorted(sites.items()):
        for columns in verdicts(target):
            print(path, line, name, *columns, shape, sep="\t")


if __name__ == "__main__":
    main()
