"""Algorithms that slide a window of one to three dimensions over the last axes of an array.

`mode` is "valid", "same" or "full", as in NumPy. For "same" and "full", `boundary` says what lies
beyond the ends of the array; the default is "zero". With "same" the window is centred, unless
`origin` is given. `origin` and `stride` are each one number, or one for each of the window's axes.
"""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _core, _types
from ._call import Call
from ._code import OPERATORS, Code, bind, describe, fold_type, without_comments
from ._errors import InvalidError, ShapeError
from ._shapes import Shape, ShapeLike, as_shape, choose
from ._streams import thread

if TYPE_CHECKING:
    from ._core import Window

Mode: TypeAlias = Literal["valid", "same", "full"]
Boundary: TypeAlias = Literal["zero", "clamp", "reflect", "symmetric", "wrap"]

_BOUNDARIES = {"zero": 1, "clamp": 2, "reflect": 3, "symmetric": 4, "wrap": 5}  # gs_boundary
_NO_BOUNDARY = 0  # GS_BOUNDARY_VALID
_POOLS = {"sum": 1, "mean": 2, "min": 3, "max": 4}  # gs_pool_kind
_CENTER = -(2**63)  # GS_CENTER
_MAX_AXES = 3

# For a window of k elements, the result has this many times k - 1 more elements than the source.
_GROWTH = {"valid": -1, "same": 0, "full": 1}


def _per_axis(what: str, given: ShapeLike, window: Shape) -> Shape:
    """Expands one number to one for each of the window's axes."""
    each = as_shape(given)
    if len(each) not in (1, len(window)):
        raise ShapeError(
            f"{what} is {given}, but the window is {window}; give one number, or one for each axis"
        )
    return each * (len(window) // len(each))


def _slide(
    shape: Shape,
    window: Shape,
    mode: Mode,
    boundary: Boundary | None,
    origin: ShapeLike | None,
    stride: ShapeLike,
) -> tuple[Shape, Window]:
    """Checks the options of a window. Returns the result's shape, and the options as the library
    takes them."""
    growth = choose("mode", mode, _GROWTH)
    if not 1 <= len(window) <= min(_MAX_AXES, len(shape)):
        raise ShapeError(f"the window is {window}, but must cover 1 to 3 of the axes of {shape}")
    if (boundary is not None and mode == "valid") or (origin is not None and mode != "same"):
        raise InvalidError(f"mode {mode!r} takes no {'boundary' if origin is None else 'origin'}")
    steps = _per_axis("stride", stride, window)
    if min(steps) < 1 or min(window) < 1:
        raise InvalidError(f"the window {window} and the stride {stride} must be at least 1")
    if origin is None:
        origin = _CENTER if mode == "same" else 0
    origins = _per_axis("origin", origin, window)

    batch = len(shape) - len(window)
    result = list(shape[:batch])
    for n, k, step in zip(shape[batch:], window, steps, strict=True):
        positions = max(n + growth * (k - 1), 0) if n else 0
        result.append((positions + step - 1) // step)

    beyond = (
        _NO_BOUNDARY if mode == "valid" else choose("boundary", boundary or "zero", _BOUNDARIES)
    )
    padding = (0,) * (_MAX_AXES - len(window))
    return tuple(result), (beyond, origins + padding, steps + padding, mode == "full")


def _filter(
    convolves: bool, x: Any, weights: Any, how: tuple[Any, ...], dtype: Any, out: Any
) -> Any:
    with Call((x, weights, out)) as call:
        src, window = call.source(x), call.source(weights)
        shape, options = _slide(src.shape, window.shape, *how)
        made, dst = call.result(shape, _types.promote(src.type, window.type), out, dtype)
        _core.correlate(convolves, call.s, dst, src, window, options)
    return made


def correlate(
    x: Any,
    weights: Any,
    mode: Mode = "valid",
    *,
    boundary: Boundary | None = None,
    origin: ShapeLike | None = None,
    stride: ShapeLike = 1,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The correlation of `x` with `weights`: the sum over each window of its elements times the
    conjugated weights."""
    return _filter(False, x, weights, (mode, boundary, origin, stride), dtype, out)


def convolve(
    x: Any,
    weights: Any,
    mode: Mode = "full",
    *,
    boundary: Boundary | None = None,
    origin: ShapeLike | None = None,
    stride: ShapeLike = 1,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The convolution of `x` with `weights`: the sum over each window of its elements times the
    reversed weights."""
    return _filter(True, x, weights, (mode, boundary, origin, stride), dtype, out)


def pool(
    x: Any,
    window: ShapeLike,
    op: Literal["sum", "mean", "min", "max"],
    mode: Mode = "valid",
    *,
    boundary: Boundary | None = None,
    origin: ShapeLike | None = None,
    stride: ShapeLike = 1,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Reduces each window of `x` to one value: `pool(images, (2, 2), "max", stride=2)`."""
    kind, extents = choose("op", op, _POOLS), as_shape(window)
    with Call((x, out)) as call:
        src = call.source(x)
        shape, options = _slide(src.shape, extents, mode, boundary, origin, stride)
        if op == "mean":
            type = _types.F64 if _types.code_of(src.type) <= _types.U64 else src.type
        else:
            type = fold_type(OPERATORS[op], src.type)
        made, dst = call.result(shape, type, out, dtype)
        _core.pool(call.s, dst, src, kind, extents, options)
    return made


def stencil(
    code: str | Code,
    x: Any,
    /,
    *,
    boundary: Boundary | None = None,
    dtype: Any = None,
    out: Any = None,
    **args: Any,
) -> Any:
    """A map whose code can read neighbours: `stencil("x(-1) - 2 * x(0) + x(1)", x)`.

    `x(-1)` or `x(0, 1)` is the neighbour at those offsets along the last axes. With no `boundary`,
    only the elements that have all their neighbours get a result.
    """
    beyond = _NO_BOUNDARY if boundary is None else choose("boundary", boundary, _BOUNDARIES)
    with Call((x, *args.values(), out)) as call:
        src = call.source(x)
        text, options, named = bind(call, code, args)
        type, shape = src.type, src.shape
        if out is None:
            # The result has the type of a map of the same code over one element like those of `x`.
            as_map, reach = _neighbours(text)
            like = _core.array_create(thread.defaults["cpu"]._handle, type, (1,) * len(shape))
            type, _ = describe(as_map, options, {"x": like, **named}, dtype)
            if boundary is None:
                reach = ((0,) * len(shape) + reach)[len(reach) :]  # one number for each axis
                shape = tuple(max(n - lost, 0) for n, lost in zip(shape, reach, strict=True))
        made, dst = call.result(shape, type, out, dtype)
        _core.stencil(call.s, dst, src, text, options, named, beyond)
    return made


@functools.lru_cache(maxsize=256)
def _neighbours(text: str) -> tuple[str, Shape]:
    """Returns the code with each neighbour replaced by a plain `x`, and the span of the literal
    offsets along each of the last three axes.

    This is only an estimate for allocating the result: the library checks both the code and the
    shape.
    """
    offsets: list[list[int]] = [[0], [0], [0]]
    text = without_comments(text)
    while found := re.search(r"(?<![\w.])x\s*(\()", text):
        # Find the closing parenthesis.
        depth, end = 1, found.end()
        while depth and end < len(text):
            depth += {"(": 1, ")": -1}.get(text[end], 0)
            end += 1
        given = re.sub(r"[\s()]", "", text[found.end() : end]).split(",")
        for seen, offset in zip(reversed(offsets), reversed(given), strict=False):
            if re.fullmatch(r"[-+]?\d+", offset):
                seen.append(int(offset))
        # Blank out the offsets, so that messages keep their lines and columns.
        blank = re.sub(r"[^\n]", " ", text[found.start(1) : end])
        text = text[: found.start(1)] + blank + text[end:]
    return text, tuple(max(seen) - min(seen) for seen in offsets)
