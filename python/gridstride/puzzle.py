"""`gridstride puzzle` for a notebook. What these functions return displays itself in the cell."""

import html
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._errors import InvalidError
from ._script import script_of

__all__ = ["Score", "Text", "check", "hint", "lesson", "list", "solution"]

_PAGE_HEIGHT = 720


class Text(str):
    """What the command printed. It is shown as it is, with no quotes."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Score:
    """How a solution did. As a condition, it is true if the solution passed."""

    passed: bool
    text: str
    """The score as the terminal shows it."""
    page: str | None
    """The picture of the run, as a whole HTML page; None if no kernel ran."""
    details: dict[str, Any]
    """What `--json` writes."""

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        colour = "#0072b2" if self.passed else "#d55e00"
        score = (
            f'<pre style="border-left: 4px solid {colour}; padding-left: 1em">'
            f"{html.escape(self.text)}</pre>"
        )
        if self.page is None:
            return score
        return (
            f'{score}<iframe title="The kernel, step by step" '
            f'style="width: 100%; height: {_PAGE_HEIGHT}px; border: 0" '
            f'srcdoc="{html.escape(self.page)}"></iframe>'
        )


def _run(*words: object, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    """Runs `gridstride puzzle`. The command finds Numba through the python3 on the PATH, so this
    interpreter's folder is put first."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    environment = {**os.environ, "PATH": path}
    if environment.get("GRIDSTRIDE_PUZZLES"):
        environment["GRIDSTRIDE_PUZZLES"] = os.path.abspath(environment["GRIDSTRIDE_PUZZLES"])
    return subprocess.run(
        [str(_native.command()), "puzzle", *map(str, words)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=cwd,
        env=environment,
    )


def _failure(done: subprocess.CompletedProcess[str]) -> InvalidError:
    """The command's error as an exception, without the prefix and the advice about usage."""
    return InvalidError(done.stderr.removeprefix("gridstride: ").partition("\nTry '")[0].strip())


def _text(*words: object, python: bool = False) -> Text:
    done = _run(*words, "--python") if python else _run(*words)
    if done.returncode:
        raise _failure(done)
    return Text(done.stdout.rstrip())


def list() -> Text:
    """The puzzles, by number and name."""
    return _text("list")


def lesson(puzzle: int | str, *, python: bool = False) -> Text:
    """A puzzle's lesson and its task: for CUDA C or, with `python`, for Numba."""
    return _text("lesson", puzzle, python=python)


def hint(puzzle: int | str, number: int = 1, *, python: bool = False) -> Text:
    """One of a puzzle's hints, which are numbered from 1."""
    return _text("hint", puzzle, number, python=python)


def solution(puzzle: int | str, *, python: bool = False) -> Text:
    """The source of a solution: in CUDA C or, with `python`, for Numba."""
    return _text("solution", puzzle, python=python)


def check(
    puzzle: int | str,
    solution: str | os.PathLike[str] | Callable[..., Any],
    *,
    seed: int | None = None,
) -> Score:
    """Checks a solution to a puzzle.

    The solution is the path of a .cu or .py file, a string of CUDA source, a Numba kernel, or a
    function that takes `cuda` and returns the kernel. A solution that fails gives a Score that is
    false. An exception means that the check could not be made.
    """
    with tempfile.TemporaryDirectory() as folder:
        page, details = Path(folder, "page.html"), Path(folder, "score.json")
        options: tuple[object, ...] = ("-o", page, "--json", details)
        if seed is not None:
            options += ("--seed", seed)
        # A string is CUDA source if it has a brace, and otherwise a path.
        if isinstance(solution, os.PathLike) or (isinstance(solution, str) and "{" not in solution):
            done = _run("check", *options, "--", puzzle, os.fspath(solution))
        else:
            name = "cell.cu" if isinstance(solution, str) else "cell.py"
            source = solution if isinstance(solution, str) else script_of(solution)
            Path(folder, name).write_text(source, "utf-8")
            done = _run("check", *options, "--", puzzle, name, cwd=folder)
        if not details.exists():
            raise _failure(done)
        # The temporary folder is about to go, so the score does not mention it or the page in it.
        lines = done.stdout.replace(f"{folder}/cell.", "cell.").splitlines()
        found: dict[str, Any] = {**json.loads(details.read_text("utf-8")), "page": None}
        return Score(
            found["passed"],
            "\n".join(line for line in lines if not line.endswith(str(page))),
            page.read_text("utf-8") if page.exists() else None,
            found,
        )
