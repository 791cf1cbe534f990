"""Algorithms that rearrange elements. Unlike NumPy's, they never return a view.

An index into n elements lies in [-n, n). One outside that range moves nothing, and raises
InvalidError: at once on the cpu, and elsewhere from the next call that waits.
"""

from __future__ import annotations

from typing import Any

from . import _core, _types
from ._array import transposed
from ._call import Call
from ._errors import ShapeError
from ._shapes import Axes, ShapeLike, along, normalized_axis

_GATHER, _SCATTER, _SCATTER_ADD = range(3)  # as in core/algorithms.c


def transpose(x: Any, axes: ShapeLike | None = None, *, out: Any = None) -> Any:
    """A packed copy whose axis k is axis `axes[k]` of `x`; the default reverses them."""
    with Call((x, out)) as call:
        src = transposed(call.source(x), axes)
        made, dst = call.result(src.shape, src.type, out)
        if dst.shape != src.shape:
            raise ShapeError(f"out is {dst.shape}, but the result is {src.shape}")
        _core.copy(call.s, dst, src)
    return made


def flip(x: Any, axis: Axes = None, *, out: Any = None) -> Any:
    """A copy that is reversed along the axes, or along all of them."""
    with Call((x, out)) as call:
        src = call.source(x)
        made, dst = call.result(src.shape, src.type, out)
        _core.reverse(call.s, dst, src, along(src.shape, axis)[0])
    return made


def _indices(call: Call, given: Any) -> _core.View:
    if isinstance(given, list | tuple) and not given:  # NumPy would make floats of it
        return _core.array_create(call.s, _types.I64, (0,))
    return call.source(given)


def take(x: Any, indices: Any, axis: int | None = None, *, out: Any = None) -> Any:
    """The elements of `x` at flat indices or, with `axis`, its slices at indices along that
    axis."""
    with Call((x, indices, out)) as call:
        src, positions = call.source(x), _indices(call, indices)
        shape, axes = positions.shape, 0
        if axis is not None:
            k = normalized_axis(src.shape, axis)
            shape = (*src.shape[:k], *shape, *src.shape[k + 1 :])
            axes = along(src.shape, k)[0]
        made, dst = call.result(shape, src.type, out)
        _core.index(_GATHER, call.s, dst, src, positions, axes, False)
    return call.folded(made, out)


def _scatter(
    which: int, x: Any, indices: Any, values: Any, axis: int | None, distinct: bool
) -> None:
    with Call((x, indices, values)) as call:
        dst = call.destination(x)
        axes = 0 if axis is None else along(dst.shape, axis)[0]
        src, positions = call.source(values, dst.type), _indices(call, indices)
        _core.index(which, call.s, dst, src, positions, axes, bool(distinct))


def put(
    x: Any, indices: Any, values: Any, axis: int | None = None, *, distinct: bool = False
) -> None:
    """Stores `values`, which broadcast, in the elements of `x` that `take` would read.

    If several indices name the same element, the last one wins. `distinct` promises that none do,
    which is faster.
    """
    _scatter(_SCATTER, x, indices, values, axis, distinct)


def add_at(
    x: Any, indices: Any, values: Any, axis: int | None = None, *, distinct: bool = False
) -> None:
    """Adds `values` to the elements of `x` that `put` would write, as NumPy's `add.at` does. Every
    run gives the same bits."""
    _scatter(_SCATTER_ADD, x, indices, values, axis, distinct)
