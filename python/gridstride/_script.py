"""Writes a function of a notebook out as a script, with what it refers to."""

import ast
import inspect
import symtable
import sys
import textwrap
from typing import Any

from ._errors import InvalidError


def _globals_in(table: symtable.SymbolTable) -> set[str]:
    own = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return own.union(*map(_globals_in, table.get_children()))


def _is_literal(value: object) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def _importing(name: str, value: Any) -> str | None:
    """For a module, or for what Numba, NumPy or math has under some name."""
    if inspect.ismodule(value):
        return f"import {value.__name__} as {name}"
    for module in ("numba", "numba.cuda", "numpy", "math"):
        for own, each in getattr(sys.modules.get(module), "__dict__", {}).items():
            if each is value:
                return f"from {module} import {own} as {name}"
    return None


class _Script:
    def __init__(self) -> None:
        self.known: set[str] = set()
        self.values: list[str] = []
        self.functions: list[str] = []

    def add(self, name: str, value: Any) -> None:
        function = getattr(value, "py_func", value)  # of what Numba has compiled
        if name in self.known:
            return
        self.known.add(name)
        if _is_literal(value):
            self.values.append(f"{name} = {value!r}")
        elif statement := _importing(name, value):
            self.values.append(statement)
        elif inspect.isfunction(function):
            self.add_function(function)
            if name != function.__name__:
                self.functions.append(f"{name} = {function.__name__}\n")
        else:
            raise InvalidError(
                f"the solution uses '{name}', of type {type(value).__name__}; it can use modules, "
                "plain constants and other functions"
            )

    def add_function(self, function: Any) -> None:
        try:
            source = textwrap.dedent(inspect.getsource(function))
        except OSError as error:
            raise InvalidError(
                f"the source of {function.__name__} cannot be found; put it in a file"
            ) from error
        visible = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
        used = _globals_in(symtable.symtable(source, "solution", "exec")) - {function.__name__}
        for name in sorted(used & visible.keys()):
            self.add(name, visible[name])
        self.functions.append(source)


def script_of(solution: Any) -> str:
    """`solution` is a function that takes `cuda`, or a kernel that Numba has been given."""
    function = getattr(solution, "py_func", solution)
    if not inspect.isfunction(function) or not function.__name__.isidentifier():
        raise InvalidError("a solution is a file, CUDA source, or a function made by def")
    script = _Script()
    script.known.add(function.__name__)
    script.add_function(function)
    choice = f"__kernel__ = {function.__name__}\n"
    return "; ".join(script.values) + "\n" + "\n".join([*script.functions, choice])
