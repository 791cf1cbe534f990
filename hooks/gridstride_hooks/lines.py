"""Finds where the user wrote each line of some CUDA source, and says so with #line directives.

The source may have been formatted, joined or dedented on its way from a literal, so lines are
matched by their text. One that matches nothing is cited by its number in the source.
"""

from __future__ import annotations

import ast
import difflib
import functools
import inspect
import linecache
import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from . import notes

SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".h", ".cpp", ".hpp")
MOST_FILES = 200
CLOSE_ENOUGH = 0.7

# What a literal's line and the source's need not agree on: space, quotes and doubled escapes.
NOISE = re.compile(r"""\\n|[\s"'\\{}%]""")
OPENING = re.compile(r"""^[A-Za-z]{0,2}["']""")

# A directive cannot go inside one of these.
UNBROKEN = re.compile(
    r'R"([^\s(]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|//(?:\\\n|[^\n])*|/\*.*?\*/|\\\n[^\n]', re.DOTALL
)


class Place(NamedTuple):
    file: str
    line: int


class Passage(NamedTuple):
    """A string literal, or a file that one names."""

    start: Place
    keys: list[str]

    def place(self, offset: int) -> Place:
        return Place(self.start.file, self.start.line + offset)


def key_of(line: str) -> str:
    return NOISE.sub("", line)


def is_users(path: str) -> bool:
    """As sim_is_users_file has it."""
    theirs = ("/lib/python3", "/site-packages/", "/gridstride-files/", "<frozen ")
    return not any(part in path for part in theirs)


def named_file(script: str, name: str) -> Iterator[Passage]:
    for path in dict.fromkeys(os.path.abspath(os.path.join(f, name)) for f in ("", script + "/..")):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                yield Passage(Place(path, 1), [key_of(line) for line in file])


@functools.lru_cache(MOST_FILES)
def passages_in(path: str, text: str) -> list[Passage]:
    try:
        pending: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError):
        return []
    rows = text.encode().split(b"\n")
    found: list[Passage] = []
    while pending:
        node = pending.pop()
        value = node.value if isinstance(node, ast.Constant) else None
        if not isinstance(node, ast.JoinedStr) and not isinstance(value, (str, bytes)):
            pending += ast.iter_child_nodes(node)
        elif isinstance(value, str) and value.endswith(SOURCE_SUFFIXES) and "\0" not in value:
            found += named_file(path, value)
        elif isinstance(node, ast.expr):
            own = rows[node.lineno - 1 : node.end_lineno]
            own[-1] = own[-1][: node.end_col_offset]
            own[0] = own[0][node.col_offset :]
            keys = [key_of(OPENING.sub("", row.decode().lstrip())) for row in own]
            found.append(Passage(Place(path, node.lineno), keys))
    return found


def users_passages(callers: list[Place]) -> list[Passage]:
    """Those of the calling files come first, and of them the nearest before the call."""
    modules = [getattr(m, "__dict__", {}).get("__file__") for m in list(sys.modules.values())]
    files = [place.file for place in callers] + [f for f in modules if str(f).endswith(".py")]
    called_at = dict(reversed(callers))
    found = []
    for path in [*filter(is_users, dict.fromkeys(map(str, files)))][:MOST_FILES]:
        line = called_at.get(path, 0)
        found += sorted(
            passages_in(path, "".join(linecache.getlines(path))),
            key=lambda p, line=line: (p.start.line > line, abs(p.start.line - line)),  # type: ignore[misc]
        )
    return found


def align(keys: list[str], passage: Passage) -> tuple[float, dict[int, int]]:
    """The share of the passage that is in the source, and its offset for each of those lines."""
    pairs: dict[int, int] = {}
    agreeing = 0.0
    matcher = difflib.SequenceMatcher(None, keys, passage.keys, autojunk=False)
    for tag, first, last, start, end in matcher.get_opcodes():
        offsets = range(start, end)
        for k in range(first, last) if offsets else ():
            near = [start + k - first] if tag == "equal" else offsets
            ratio, offset = max((likeness(keys[k], passage.keys[j]), -j) for j in near)
            if ratio >= CLOSE_ENOUGH:
                pairs[k] = -offset
                agreeing += ratio * len(passage.keys[-offset])
            elif end - start == last - first:
                pairs[k] = start + k - first
    return agreeing / max(sum(map(len, passage.keys)), 1), pairs


def likeness(one: str, other: str) -> float:
    if one == other:
        return 1
    matcher = difflib.SequenceMatcher(None, one, other)
    is_near = matcher.real_quick_ratio() >= CLOSE_ENOUGH and matcher.quick_ratio() >= CLOSE_ENOUGH
    return matcher.ratio() if is_near else 0


def place_written(keys: list[str], passages: list[Passage]) -> dict[int, Place]:
    """For source that the user put together: the passages that explain the most of it go first."""
    words = set(re.findall(r"\w+", " ".join(keys)))
    ranked = []
    for passage in passages:
        own = set(re.findall(r"\w+", " ".join(passage.keys)))
        if ";" in "".join(passage.keys) and 3 * len(own & words) >= len(own):
            share, pairs = align(keys, passage)
            if share >= 0.5:
                ranked.append(((1 - 2 * share) * sum(map(len, passage.keys)), passage, pairs))
    places: dict[int, Place] = {}
    for _, passage, pairs in sorted(ranked, key=lambda each: each[0]):
        for k, offset in pairs.items():
            places.setdefault(k, passage.place(offset))
    return places


def place_generated(rows: list[str], passages: list[Passage]) -> dict[int, Place]:
    """For a library's template: the lines with a subscript of the user's, if only by a macro."""
    snippets = [
        (key, passage.place(offset))
        for passage in passages
        for offset, key in enumerate(passage.keys)
        if re.search(r"\w\[.+\]", key)
    ]
    snippets.sort(key=lambda snippet: -len(snippet[0]))
    places: dict[int, Place] = {}
    for k, row in enumerate(rows):
        own = key_of(row)
        place = next((place for key, place in snippets if key in own), None)
        if place:
            places[k] = place
            if macro := re.match(r"\s*#\s*define\s+(\w+)", row):
                snippets.append((macro[1] + "(", place))
    return places


def with_directives(rows: list[str], places: list[Place]) -> str:
    source = "\n".join(rows)
    inside = {
        match.start() + k + 1
        for match in UNBROKEN.finditer(source)
        for k, character in enumerate(match[0])
        if character == "\n"
    }
    marked, position, current = [], 0, Place("", 0)
    for row, place in zip(rows, places, strict=True):
        if place != current and position not in inside:
            name = re.sub(r'["\\]', r"\\\g<0>", place.file).replace("\n", r"\n")
            marked.append(f'#line {place.line} "{name}"')
            current = place
        marked.append(row)
        position, current = position + len(row) + 1, Place(current.file, current.line + 1)
    return "\n".join(marked) + "\n"


def mark(source: str, name: str, compiler: str | None = None) -> tuple[str, bytes]:
    """Returns the source with directives, and a note for its PTX. If the function that called the
    file `compiler` is a library's, the source is taken to be generated."""
    # A byte order mark is legal only at the very start, where a directive is about to go.
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    callers, frame = [], inspect.currentframe()
    while frame:
        callers.append(Place(frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    direct = next(
        (p.file for p in callers if p.file != compiler and "gridstride_hooks" not in p.file), ""
    )
    rows, passages = source.split("\n"), users_passages(callers)
    if compiler and not is_users(direct):
        name, known = f"<{os.path.basename(direct)}>", place_generated(rows, passages)
    else:
        known = place_written([key_of(row) for row in rows], passages)
    places = [known.get(k, Place(name, k + 1)) for k in range(len(rows))]
    return with_directives(rows, places), notes.source(name, source)
