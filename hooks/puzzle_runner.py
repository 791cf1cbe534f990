"""Loads a student's Numba kernel and launches it, as src/cli/puzzle/plan.c describes."""

from __future__ import annotations

import inspect
import json
import os
import re
import sys
import traceback
import warnings
from linecache import getline
from pathlib import Path
from typing import Any

INSTALL = "pip install 'numba-cuda[cu13]' 'numpy<2.5'"

# The lines of Numba's errors that tell of its own workings.
NOISE = re.compile(
    r"\s*($|Failed in cuda mode|During: Pass|There are \d+ candidate|- Of which|Overload (of|in) "
    r"|With argument|No match|Rejected as|raised from)"
)


class Problem(Exception):
    """Its text is for the student."""


def print_to(path: Path) -> None:
    """Sends all further output to the file, including that of the kernel's print calls."""
    sys.stdout.flush()
    sys.stderr.flush()
    with open(path, "ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)


def load(source: str) -> dict[str, Any]:
    """Runs the student's file, and returns its globals. As in a notebook, `numba` is among them."""
    try:
        import numba
        import numba.cuda
    except Exception as error:
        raise Problem(
            f"Python puzzles need Numba, which {sys.executable} cannot import: {error}\n"
            f"To install it: {INSTALL}"
        ) from None
    warnings.filterwarnings("ignore", "Grid size")
    sys.path[0] = os.path.dirname(source)
    names = {"__name__": "solution", "__file__": source, "numba": numba}
    try:
        exec(compile(Path(source).read_bytes(), source, "exec", dont_inherit=True), names)
    except (Exception, SystemExit) as error:
        raise Problem(f"It does not load yet:\n\n{explain(error)}") from None
    return names


def explain(error: BaseException) -> str:
    """The error's traceback as text, without its first frame, which is this runner's."""
    frames = error.__traceback__
    return "".join(traceback.format_exception(type(error), error, frames and frames.tb_next))


def is_kernel(value: Any) -> bool:
    return hasattr(value, "py_func") and not getattr(value, "targetoptions", {}).get("device")


def is_kernel_factory(value: Any) -> bool:
    """Whether it is a function that takes `cuda` and returns a kernel, as in GPU-Puzzles."""
    return inspect.isfunction(value) and [*inspect.signature(value).parameters] == ["cuda"]


def find_kernel(names: dict[str, Any], wanted: str, signature: str) -> Any:
    """The kernel that a notebook chose, the one with the puzzle's name, or else the only one."""
    from numba import cuda

    found = {
        name: value for name, value in names.items() if is_kernel(value) or is_kernel_factory(value)
    }
    if chosen := names.get("__kernel__"):
        found = {chosen.__name__: chosen}
    if wanted not in found and len(found) != 1:
        has = f"has {', '.join(found)}, and none is" if found else "has no kernel"
        raise Problem(
            f"The file {has} named {wanted}. The puzzle launches\n    @cuda.jit\n    {signature}"
        )
    name = wanted if wanted in found else next(iter(found))
    try:
        kernel = found[name](cuda) if is_kernel_factory(found[name]) else found[name]
    except Exception as error:
        raise Problem(f"{name}(cuda) failed:\n\n{explain(error)}") from None
    if not is_kernel(kernel) and not inspect.isfunction(kernel):
        raise Problem(f"{name}(cuda) must return the kernel, not {kernel!r}.")
    return kernel if is_kernel(kernel) else cuda.jit(kernel)


def explain_compiling(error: Exception) -> str:
    """Numba's error without its colours and its noise, and with the student's line.

    Numba gives no line for some errors, such as an unknown name. But the variables in its frames
    know the line, as their `loc`.
    """
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    lines = [*dict.fromkeys(line for line in text.splitlines() if not NOISE.match(line))]
    cited = ""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        for value in frame.f_locals.values():
            at = getattr(value, "__dict__", {}).get("loc")
            if at and at.line > 0 and "/site-packages/" not in at.filename:
                cited = f"{at.filename}:{at.line}: {getline(at.filename, at.line).strip()}"
    has_line = any(line.startswith('File "') for line in lines)
    return "\n".join(lines if has_line or not cited else [cited, *lines])


def compile_for(kernel: Any, arguments: list[Any], signature: str) -> None:
    """Compiles the kernel for these arguments, unless it has been compiled."""
    try:
        inspect.signature(kernel.py_func).bind(*arguments)
    except TypeError as error:
        raise Problem(
            f"The kernel does not fit the puzzle: {error}. The puzzle launches\n    {signature}"
        ) from None
    try:
        if not kernel.overloads:
            kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))
    except Exception as error:
        raise Problem(f"It does not compile yet:\n\n{explain_compiling(error)}") from None


def run_case(folder: Path, number: int, case: dict[str, Any], kernel: Any, signature: str) -> None:
    """Reads one case's arguments from the folder, launches, and writes the arrays back."""
    import numpy as np
    from numba import cuda

    arguments: list[Any] = []
    for k, argument in enumerate(case["arguments"]):
        cells = np.fromfile(folder / f"{number}-{k}.before", "i4" if argument["is_int"] else "f4")
        if argument["shape"]:
            arguments.append(cuda.to_device(cells.reshape(argument["shape"])))
        else:
            arguments.append(int(cells[0]) if argument["is_int"] else cells[0])
    compile_for(kernel, arguments, signature)
    print_to(folder / f"{number}.printed")
    try:
        kernel[tuple(case["grid"]), tuple(case["block"])](*arguments)
        cuda.synchronize()
    except Exception as error:
        raise Problem(f"The kernel was stopped: {error}") from None
    for k, argument in enumerate(case["arguments"]):
        if argument["shape"]:
            arguments[k].copy_to_host().tofile(folder / f"{number}-{k}.after")


def main(folder: Path) -> None:
    plan = json.loads((folder / "plan.json").read_text())
    source = os.path.abspath(os.fsdecode((folder / "source").read_bytes()))
    print_to(folder / "loading")
    try:
        kernel = find_kernel(load(source), plan["kernel"], plan["signature"])
        for number, case in enumerate(plan["cases"]):
            run_case(folder, number, case, kernel, plan["signature"])
    except Problem as problem:
        (folder / "problem").write_bytes(str(problem).encode(errors="replace"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
