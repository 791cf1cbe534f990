"""The user's expressions and operators."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _core, _types
from ._errors import DTypeError
from ._shapes import choose

if TYPE_CHECKING:
    from ._call import Call
    from ._core import CodeOptions, Named, Op, Shape, Type

Paths = Sequence[str | os.PathLike[str]]


@dataclasses.dataclass(frozen=True)
class Code:
    """An expression with options for its compiler. It may stand wherever the plain text may."""

    text: str
    _: dataclasses.KW_ONLY
    header: str | None = None
    include_dirs: Paths = ()
    fast_math: bool = False


@dataclasses.dataclass(frozen=True)
class Operator:
    """An associative expression of `a` and the later `b`, and one that changes nothing on either
    side. It works in the result's type."""

    combine: str | Code
    identity: str
    _: dataclasses.KW_ONLY
    commutative: bool = False


OPERATORS = {
    name: kind
    for kind, name in enumerate("sum prod min max argmin argmax any all".split(), start=1)
}


def encoded(what: str, strings: Iterable[str | os.PathLike[str]]) -> tuple[bytes, ...]:
    if isinstance(strings, str | os.PathLike):
        raise DTypeError(f"{what} must be a list, even of one entry")
    return tuple(os.fsencode(each) for each in strings)


def unpack(code: str | Code) -> tuple[str, CodeOptions]:
    if isinstance(code, str):
        return code, None
    if not isinstance(code, Code):
        raise DTypeError(f"expected an expression's text, not {type(code).__name__}")
    return code.text, (code.header, encoded("include_dirs", code.include_dirs), code.fast_math)


def unpack_operator(op: str | Operator, others: CodeOptions = None) -> tuple[Op, CodeOptions]:
    """It is compiled with the expression that it folds, so it shares that one's options."""
    if not isinstance(op, Operator):
        return OPERATORS.get(op) or choose("op", op, OPERATORS), others
    combine, own = unpack(op.combine)
    if own and others:
        headers = dict.fromkeys(each for each in (others[0], own[0]) if each)
        own = "\n".join(headers), others[1] + own[1], others[2] or own[2]
    return (combine, op.identity, bool(op.commutative)), own or others


def fold_type(op: Op, source: Type) -> Type:
    result = _core.op_result(op, _types.code_of(source))
    return result if result and result != _types.STRUCT else source


def bind(call: Call, code: str | Code, args: dict[str, Any]) -> tuple[str, CodeOptions, Named]:
    """An expression's text, options and arguments, as the extension takes them."""
    text, options = (code, None) if type(code) is str else unpack(code)
    return text, options, call.named(text, args)


def describe(
    text: str, options: CodeOptions, named: Named, dtype: Any, op: Op | None = None
) -> tuple[Type, Shape]:
    """The type and shape of an expression's value; with `op`, the type is that of their fold. A
    struct is taken to be the result's `dtype`, or else the first argument's."""
    if dtype is not None and not isinstance(wanted := _types.parse(dtype), int):
        named = {"a_result_": (wanted, bytes(wanted[1].itemsize)), **named}  # so that it is known
    if op is None:
        code, shape = _core.map_result(text, options, named)
    else:
        code, shape = _core.map_result(text, options, named, op)
    if code == _types.STRUCT:
        for each in named.values():
            kind = each[0] if isinstance(each, tuple) else getattr(each, "type", None)
            if isinstance(kind, tuple):
                return kind, shape
    return code, shape


def without_comments(text: str) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", " ", text, flags=re.S)


@functools.lru_cache(maxsize=256)
def assigns(text: str, name: str) -> bool:
    """Whether the code writes to an array by its name. Writes through a pointer are not seen."""
    text, subscripts, subscripted = without_comments(text), 1, f"{name}["
    parts = [text]
    while subscripts:  # from the inside out, each becomes a piece of code of its own
        parts += re.findall(r"\[([^][]*)]", text)
        text, subscripts = re.subn(r"\[[^][]*]", ".element", text)
    target = rf"(?<![\w.])(?<!->){re.escape(name)}\b(\s*\.\s*\w+)*"
    before = r"\+\+|--|\batomic\w+\s*\(\s*&?" + ("" if subscripted in parts[0] else r"|[(,]\s*&")
    after = r"\+\+|--|([-+*/%&|^]|<<|>>)?=(?!=)"
    return bool(
        re.search(rf"({before})\s*{target}|{target}\s*({after})", ";".join([text, *parts[1:]]))
    )
