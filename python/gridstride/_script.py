"""Turns a function from a notebook into a script that `gridstride puzzle` can run in another
process. The script has the function's source, and the modules, constants and functions that it
uses."""

import ast
import inspect
import symtable
import sys
import textwrap
from typing import Any

from ._errors import InvalidError


def _globals_in(table: symtable.SymbolTable) -> set[str]:
    """The global names that a scope, or any scope inside it, refers to."""
    own = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return own.union(*map(_globals_in, table.get_children()))


def _is_literal(value: object) -> bool:
    """Whether the value's repr is a literal that gives the value back."""
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def _importing(name: str, value: Any) -> str | None:
    """The import statement that binds `name` to the value. It is None unless the value is a module,
    or belongs to Numba, NumPy or math."""
    if inspect.ismodule(value):
        return f"import {value.__name__} as {name}"
    for module in ("numba", "numba.cuda", "numpy", "math"):
        for own, each in getattr(sys.modules.get(module), "__dict__", {}).items():
            if each is value:
                return f"from {module} import {own} as {name}"
    return None


class _Script:
    """The pieces of a script, in an order in which each comes after what it uses."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self.values: list[str] = []
        self.functions: list[str] = []

    def add(self, name: str, value: Any) -> None:
        """Defines a global name that a function uses, unless it is already defined."""
        function = getattr(value, "py_func", value)  # the original of a function that Numba wraps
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
        """Adds a function's source, after everything that it uses."""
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
    """The text of the script. `solution` is a function that takes `cuda`, or a Numba kernel."""
    function = getattr(solution, "py_func", solution)
    if not inspect.isfunction(function) or not function.__name__.isidentifier():
        raise InvalidError("a solution is a file, CUDA source, or a function made by def")
    script = _Script()
    script.known.add(function.__name__)
    script.add_function(function)
    choice = f"__kernel__ = {function.__name__}\n"
    return "; ".join(script.values) + "\n" + "\n".join([*script.functions, choice])
