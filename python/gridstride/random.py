"""Seeded random numbers, with the same bits on every device and in every release.

Element i, counted in C order, is draw number `offset + i` of the sequence that `seed` picks. Each
function makes a gridstride.Array of the shape `size`, or fills `out`. In a Plan, each run continues
in the sequence where the previous one ended.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from . import _core, _types
from ._call import Call
from ._errors import InvalidError
from ._shapes import ShapeLike, as_shape
from ._streams import device_name

__all__ = ["integers", "normal", "uniform"]


def _call(size: ShapeLike | None, out: Any, device: str | None, seed: int, offset: int) -> Call:
    """Checks the arguments that all the functions share, and starts the call."""
    if (size is None) == (out is None):
        raise InvalidError("give either size or out")
    for name, value in (("seed", seed), ("offset", offset)):
        if not 0 <= operator.index(value) < 2**64:
            raise InvalidError(f"{name} is {value}, but must be from 0 to 2^64 - 1")
    return Call((out,), device and device_name(device))


def _shape(size: ShapeLike | None) -> tuple[int, ...]:
    return () if size is None else as_shape(size)


def uniform(
    low: float = 0.0,
    high: float = 1.0,
    size: ShapeLike | None = None,
    *,
    seed: int,
    offset: int = 0,
    dtype: Any = None,
    device: str | None = None,
    out: Any = None,
) -> Any:
    """Uniformly distributed floats in [low, high)."""
    with _call(size, out, device, seed, offset) as call:
        made, dst = call.result(_shape(size), _types.F64, out, dtype)
        _core.random_reals(False, call.s, dst, seed, low, high, offset)
    return made


def normal(
    loc: float = 0.0,
    scale: float = 1.0,
    size: ShapeLike | None = None,
    *,
    seed: int,
    offset: int = 0,
    dtype: Any = None,
    device: str | None = None,
    out: Any = None,
) -> Any:
    """Normally distributed floats, with the mean `loc` and the standard deviation `scale`."""
    with _call(size, out, device, seed, offset) as call:
        made, dst = call.result(_shape(size), _types.F64, out, dtype)
        _core.random_reals(True, call.s, dst, seed, loc, scale, offset)
    return made


def integers(
    low: int,
    high: int | None = None,
    size: ShapeLike | None = None,
    *,
    seed: int,
    offset: int = 0,
    endpoint: bool = False,
    dtype: Any = None,
    device: str | None = None,
    out: Any = None,
) -> Any:
    """Uniformly distributed integers in [low, high), or in [0, low) if `high` is None. With
    `endpoint`, the upper bound is included."""
    first, last = (0, low) if high is None else (low, high)
    first, last = operator.index(first), operator.index(last)
    if not endpoint:
        last -= 1
    with _call(size, out, device, seed, offset) as call:
        made, dst = call.result(_shape(size), _types.I64, out, dtype)
        limits = np.iinfo("uint64" if dst.type == _types.U64 else "int64")
        if not limits.min <= first <= last <= limits.max:
            kind = _types.name_of(dst.type)
            raise InvalidError(f"the range from {first} to {last} is empty, or too wide for {kind}")
        _core.random_integers(call.s, dst, seed, first, last, offset)
    return made
