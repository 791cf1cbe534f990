"""Finds where the user wrote each line of some CUDA source, and says so with #line directives.

A script gives its CUDA source to a library as a string, so the compiler knows only the lines of
that string. To cite the script instead, this collects the *passages* of the user's Python files:
their string literals, and the source files that those name. It then matches the source against
them, much as diff does.

The source may have been formatted, joined or dedented on its way from a literal. So lines are
compared by their *keys*, which leave out spaces, quotes and the like, and a near match is enough.
A line that matches nothing is cited by its number in the source.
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
MAX_FILES = 200
CLOSE_ENOUGH = 0.7  # the similarity, from 0 to 1, at which two lines match

# What a literal's line and the source's need not agree on: space, quotes and doubled escapes.
NOISE = re.compile(r"""\\n|[\s"'\\{}%]""")
# The start of a literal, such as f".
OPENING = re.compile(r"""^[A-Za-z]{0,2}["']""")

# A directive cannot go inside one of these: a raw string, a string, a comment or a continued line.
UNBROKEN = re.compile(
    r'R"([^\s(]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|//(?:\\\n|[^\n])*|/\*.*?\*/|\\\n[^\n]', re.DOTALL
)


class Location(NamedTuple):
    file: str
    line: int


class Passage(NamedTuple):
    """A string literal, or a file that one names."""

    start: Location
    keys: list[str]

    def location(self, offset: int) -> Location:
        return Location(self.start.file, self.start.line + offset)

    def length(self) -> int:
        return sum(map(len, self.keys))


def key_of(line: str) -> str:
    return NOISE.sub("", line)


def is_users(path: str) -> bool:
    """Whether a file is the user's own. source_is_users_file in the library has a like list."""
    theirs = ("/lib/python3", "/site-packages/", "/gridstride-files/", "<frozen ")
    return not any(part in path for part in theirs)


def named_file(script: str, name: str) -> Iterator[Passage]:
    """The file that a script names, looked for from the working directory and beside the script."""
    candidates = [os.path.abspath(name), os.path.abspath(os.path.join(script, "..", name))]
    for path in dict.fromkeys(candidates):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                yield Passage(Location(path, 1), [key_of(line) for line in file])


def literal_passage(path: str, rows: list[bytes], node: ast.expr) -> Passage:
    """A literal as the file spells it. The rows are bytes, since a node's columns count those."""
    own = rows[node.lineno - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    keys = [key_of(OPENING.sub("", row.decode().lstrip())) for row in own]
    return Passage(Location(path, node.lineno), keys)


@functools.lru_cache(MAX_FILES)
def passages_in(path: str, text: str) -> list[Passage]:
    """The passages of one Python file."""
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
            found.append(literal_passage(path, rows, node))
    return found


def nearest_first(passages: list[Passage], line: int) -> list[Passage]:
    """Those before the line come first, and within each group, those nearest to it."""
    return sorted(passages, key=lambda p: (p.start.line > line, abs(p.start.line - line)))


def users_passages(callers: list[Location]) -> list[Passage]:
    """The passages of the user's files, with the likeliest first.

    The files of `callers`, a call stack with its innermost frame first, come before other modules.
    """
    modules = [getattr(m, "__dict__", {}).get("__file__") for m in list(sys.modules.values())]
    files = [caller.file for caller in callers]
    files += [str(file) for file in modules if str(file).endswith(".py")]
    users_files = [file for file in dict.fromkeys(files) if is_users(file)]
    called_at = dict(reversed(callers))  # the innermost line in each file
    found = []
    for path in users_files[:MAX_FILES]:
        passages = passages_in(path, "".join(linecache.getlines(path)))
        found += nearest_first(passages, called_at.get(path, 0))
    return found


def align(keys: list[str], passage: Passage) -> tuple[float, dict[int, int]]:
    """Matches the source's lines, given by their keys, with a passage's.

    Returns the share of the passage's text that is in the source, and for each line of the source
    that has a match, that match's offset in the passage.
    """
    matches: dict[int, int] = {}
    matched_length = 0.0
    matcher = difflib.SequenceMatcher(None, keys, passage.keys, autojunk=False)
    for tag, source_start, source_end, passage_start, passage_end in matcher.get_opcodes():
        if tag in ("insert", "delete"):
            continue
        has_equal_counts = source_end - source_start == passage_end - passage_start
        for k in range(source_start, source_end):
            opposite = passage_start + k - source_start
            candidates = [opposite] if tag == "equal" else range(passage_start, passage_end)
            scores = {offset: similarity(keys[k], passage.keys[offset]) for offset in candidates}
            best = max(scores, key=scores.__getitem__)
            if scores[best] >= CLOSE_ENOUGH:
                matches[k] = best
                matched_length += scores[best] * len(passage.keys[best])
            elif has_equal_counts:  # Formatting has changed the line, but not moved it.
                matches[k] = opposite
    return matched_length / max(passage.length(), 1), matches


def similarity(one: str, other: str) -> float:
    """From 0 to 1. It is 0 where a quick estimate shows that it cannot be CLOSE_ENOUGH."""
    if one == other:
        return 1
    matcher = difflib.SequenceMatcher(None, one, other)
    is_near = matcher.real_quick_ratio() >= CLOSE_ENOUGH and matcher.quick_ratio() >= CLOSE_ENOUGH
    return matcher.ratio() if is_near else 0


def words_in(keys: list[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(keys)))


def locate_written(keys: list[str], passages: list[Passage]) -> dict[int, Location]:
    """Locates the lines, by their indices, of source that the user has put together.

    A passage counts if at least half of it is in the source. Where several match a line, the one
    with the most text that matches, less its text that does not, is taken.
    """
    source_words = words_in(keys)
    ranked = []
    for passage in passages:
        # Aligning is slow, so first rule out what is no C, or shares under a third of its words.
        words = words_in(passage.keys)
        if ";" not in "".join(passage.keys) or 3 * len(words & source_words) < len(words):
            continue
        share, matches = align(keys, passage)
        if share >= 0.5:
            merit = (2 * share - 1) * passage.length()
            ranked.append((merit, passage, matches))
    ranked.sort(key=lambda each: each[0], reverse=True)

    locations: dict[int, Location] = {}
    for _, passage, matches in ranked:
        for k, offset in matches.items():
            locations.setdefault(k, passage.location(offset))
    return locations


def locate_generated(rows: list[str], passages: list[Passage]) -> dict[int, Location]:
    """Locates the lines, by their indices, of source that a library has made from a template.

    The user has written only snippets of it, such as "z[i] = x[i] + y[i]". A line is theirs if it
    holds a snippet with a subscript, or uses a macro that does.
    """
    snippets = [
        (key, passage.location(offset))
        for passage in passages
        for offset, key in enumerate(passage.keys)
        if re.search(r"\w\[.+\]", key)
    ]
    snippets.sort(key=lambda snippet: len(snippet[0]), reverse=True)
    locations: dict[int, Location] = {}
    for k, row in enumerate(rows):
        row_key = key_of(row)
        location = next((location for key, location in snippets if key in row_key), None)
        if location:
            locations[k] = location
            if macro := re.match(r"\s*#\s*define\s+(\w+)", row):
                snippets.append((macro[1] + "(", location))
    return locations


def with_directives(rows: list[str], locations: list[Location]) -> str:
    """Joins the rows, with a directive before each one that does not follow on from the last."""
    source = "\n".join(rows)
    unbreakable = {  # the positions of the rows that start inside something UNBROKEN
        match.start() + k + 1
        for match in UNBROKEN.finditer(source)
        for k, character in enumerate(match[0])
        if character == "\n"
    }
    marked = []
    position = 0
    current = Location("", 0)  # where the compiler takes the row to be
    for row, location in zip(rows, locations, strict=True):
        if location != current and position not in unbreakable:
            name = re.sub(r'["\\]', r"\\\g<0>", location.file).replace("\n", r"\n")
            marked.append(f'#line {location.line} "{name}"')
            current = location
        marked.append(row)
        position += len(row) + 1
        current = Location(current.file, current.line + 1)
    return "\n".join(marked) + "\n"


def call_stack() -> list[Location]:
    """The calling thread's, with its innermost frame first."""
    callers = []
    frame = inspect.currentframe()
    while frame:
        callers.append(Location(frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return callers


def mark(source: str, name: str, compiler: str | None = None) -> tuple[str, bytes]:
    """Returns the source with #line directives, and a note to add to its PTX.

    Lines that are not located are cited in a file called `name`. `compiler` is the path of the
    module that compiles the source. If a library called that module, and not the user, then the
    source is taken to be generated.
    """
    # A byte order mark is legal only at the very start, where a directive is about to go.
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    rows = source.split("\n")
    callers = call_stack()
    passages = users_passages(callers)
    requester = next(
        (c.file for c in callers if c.file != compiler and "gridstride_hooks" not in c.file), ""
    )
    if compiler and not is_users(requester):
        name = f"<{os.path.basename(requester)}>"
        known = locate_generated(rows, passages)
    else:
        known = locate_written([key_of(row) for row in rows], passages)
    locations = [known.get(k, Location(name, k + 1)) for k in range(len(rows))]
    return with_directives(rows, locations), notes.source(name, source)
