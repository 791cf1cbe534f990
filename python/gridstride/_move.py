"""Algorithms that rearrange elements. Unlike NumPy's, they never return a view.

An index into n elements lies in [-n, n). One outside that range moves nothing, and raises
InvalidError: at once on the cpu, and elsewhere from the next call that waits.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from . import _core, _types
from ._array import transposed
from ._call import Call
from ._errors import DTypeError, InvalidError, ShapeError
from ._shapes import Axes, ShapeLike, along, as_shape, axis_bits, normalized_axis, with_extent

GATHER, SCATTER, SCATTER_ADD, TAKE_ALONG_AXIS = range(4)  # as in core/moves.c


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


def concatenate(
    arrays: Iterable[Any], axis: int | None = 0, *, dtype: Any = None, out: Any = None
) -> Any:
    """Joins arrays along an axis or, with `axis=None`, joins their elements into one line."""
    parts = tuple(arrays)
    if not parts:
        raise InvalidError("there are no arrays to concatenate")
    with Call((*parts, out)) as call:
        views = tuple([call.source(each) for each in parts])
        if axis is None:
            axes, shape = 0, as_shape(sum([each.size for each in views]))
        else:
            shape = views[0].shape
            k = normalized_axis(shape, axis)
            # An array that lacks the axis adds nothing here, and the library then refuses it.
            extent = sum([own[k] for each in views if len(own := each.shape) > k])
            axes, shape = axis_bits(k), with_extent(shape, k, extent)
        made, dst = call.result(shape, _types.promote(*[each.type for each in views]), out, dtype)
        _core.concatenate(call.s, dst, views, axes)
    return made


def take(x: Any, indices: Any, axis: int | None = None, *, out: Any = None) -> Any:
    """The elements of `x` at flat indices or, with `axis`, its slices at indices along that
    axis."""
    with Call((x, indices, out)) as call:
        src, positions = call.source(x), call.indices(indices)
        shape, axes = positions.shape, 0
        if axis is not None:
            k = normalized_axis(src.shape, axis)
            shape = (*src.shape[:k], *shape, *src.shape[k + 1 :])
            axes = along(src.shape, k)[0]
        made, dst = call.result(shape, src.type, out)
        _core.index(GATHER, call.s, dst, src, positions, axes, False, False)
    return call.folded(made, out)


def take_along_axis(x: Any, indices: Any, axis: int | None = -1, *, out: Any = None) -> Any:
    """The elements of each line along the axis, at that line's own indices, such as those from
    `argsort` or `topk`. Along the other axes, `x` and `indices` broadcast."""
    with Call((x, indices, out)) as call:
        src, positions = call.source(x), call.indices(indices)
        shape, axes = positions.shape, 0
        if axis is not None:
            k = normalized_axis(src.shape, axis)
            axes = axis_bits(k)
            if len(shape) == len(src.shape):  # otherwise the library refuses them
                broadcast = [m if n == 1 else n for m, n in zip(src.shape, shape, strict=True)]
                shape = with_extent(tuple(broadcast), k, shape[k])
        made, dst = call.result(shape, src.type, out)
        _core.index(TAKE_ALONG_AXIS, call.s, dst, src, positions, axes, False, False)
    return made


def _scatter(
    which: int, x: Any, indices: Any, values: Any, axis: int | None, distinct: bool, unordered: bool
) -> None:
    with Call((x, indices, values)) as call:
        dst = call.destination(x)
        axes = 0 if axis is None else along(dst.shape, axis)[0]
        src, positions = call.source(values, dst.type), call.indices(indices)
        _core.index(which, call.s, dst, src, positions, axes, bool(distinct), bool(unordered))


def put(
    x: Any, indices: Any, values: Any, axis: int | None = None, *, distinct: bool = False
) -> None:
    """Stores `values`, which broadcast, in the elements of `x` that `take` would read.

    If several indices name the same element, the last one wins. `distinct` promises that none do,
    which is faster.
    """
    _scatter(SCATTER, x, indices, values, axis, distinct, False)


def add_at(
    x: Any,
    indices: Any,
    values: Any,
    axis: int | None = None,
    *,
    distinct: bool = False,
    unordered: bool = False,
) -> None:
    """Adds `values` to the elements of `x` that `put` would write, as NumPy's `add.at` does.

    Every run gives the same bits, unless `unordered` lets a GPU add floats with atomics, which is
    faster.
    """
    _scatter(SCATTER_ADD, x, indices, values, axis, distinct, unordered)


def bincount(
    x: Any,
    weights: Any = None,
    minlength: int = 0,
    *,
    unordered: bool = False,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """How often each number from 0 up occurs in the vector `x`, or the sum of its `weights`.

    The call waits to find the largest element. Given `out`, it does not wait, and an element with
    no bin there is an index out of range. `unordered` is as in `add_at`.
    """
    if operator.index(minlength) < 0:
        raise InvalidError(f"minlength is {minlength}, but must not be negative")
    with Call((x, weights, out)) as call:
        src = call.indices(x)
        each = None if weights is None else call.source(weights)
        if len(src.shape) != 1:
            raise ShapeError(f"x is {src.shape}, but must have one dimension")
        if each is not None and each.shape != src.shape:
            raise ShapeError(f"x is {src.shape} and weights is {each.shape}; they must match")
        if _types.code_of(src.type) > _types.U64:
            raise DTypeError(f"x holds {_types.name_of(src.type)}, but must hold integers")
        bins = 0 if out is not None else max(_bins_for(call, src), operator.index(minlength))
        type = _types.I64 if each is None else _types.promote(_types.F64, each.type)
        made, dst = call.result((bins,), type, out, dtype)
        if dst.size < minlength:
            raise ShapeError(f"out has {dst.size} elements, but minlength is {minlength}")
        _core.bincount(call.s, dst, src, each, bool(unordered))
    return made


def _bins_for(call: Call, src: _core.View) -> int:
    if src.size == 0:
        return 0
    if call.stream._recording is not None:
        raise InvalidError("a plan cannot wait for the largest element; give out, to set the bins")
    # Read as unsigned, a negative element is larger than any other, so one pass finds both.
    name = _types.name_of(src.type)
    is_signed = name.startswith("int")
    unsigned = _types.CODES["u" + name] if is_signed else src.type
    layout = src.address, unsigned, src.shape, src.strides
    high = _core.largest(call.s, _core.array_wrap(call.s, *layout, src, True, True))
    if is_signed and high >> (8 * _types.to_numpy(src.type).itemsize - 1):
        low, _ = call.extremes(src, src.type)
        raise InvalidError(f"x has the element {low}, but none may be negative")
    return high + 1
