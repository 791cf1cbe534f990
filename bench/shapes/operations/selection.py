"""Filters, runs of equal keys, distinct values and histograms."""

from __future__ import annotations

from typing import Any

import numpy

import gridstride as gs

from ..draw import INTEGERS, NUMBERS, WIDE_FLOATS, Case, Draw, Peer, operation
from .segments import draw_keys

# For each percentage, the limit that so many of the floats exceed. Integers are from 0 to 99.
_FLOAT_LIMITS = {1: 2.8125, 10: 1.78125, 50: 0.5, 90: -0.78125}


def _tested(d: Draw) -> tuple[Any, float]:
    """An array, and a limit that some of its elements exceed."""
    dtype = d.dtype(NUMBERS)
    x = d.array(d.shape(d.count(dtype, 1.5, more_bytes=1), ranks=(1, 1, 2)), dtype, below=100)
    percent = d.choice(list(_FLOAT_LIMITS))
    d.note(f"{percent}% pass")
    return x, 99 - percent if dtype in INTEGERS else _FLOAT_LIMITS[percent]


@operation(slowness=2)
def filter_(d: Draw) -> Case:
    array, limit = _tested(d)
    return Case(
        (array,),
        lambda x: gs.filter("x > limit", x, limit=limit),
        [Peer("torch", lambda x: x[x > limit]), Peer("numpy", lambda x: x[x > limit])],
    )


@operation(slowness=2)
def filter_indices(d: Draw) -> Case:
    array, limit = _tested(d)
    return Case(
        (array,),
        lambda x: gs.filter_indices("x > limit", x, limit=limit),
        [
            Peer("torch", lambda x: (x > limit).ravel().nonzero().ravel()),
            Peer("numpy", lambda x: d.np.flatnonzero(x > limit)),
        ],
    )


@operation(slowness=4)
def partition(d: Draw) -> Case:
    array, limit = _tested(d)

    def parts(x: Any) -> tuple[Any, Any]:
        passes = x > limit
        return x[passes], x[~passes]

    return Case(
        (array,),
        lambda x: gs.stable_partition("x > limit", x, limit=limit)[0],
        [
            Peer("torch", lambda x: d.torch.cat(parts(x))),
            Peer("numpy", lambda x: d.np.concatenate(parts(x))),
        ],
    )


@operation()
def count(d: Draw) -> Case:
    array, limit = _tested(d)
    return Case(
        (array,),
        lambda x: gs.count("x > limit", x, limit=limit),
        [
            Peer("torch", lambda x: int(d.torch.count_nonzero(x > limit))),
            Peer("numpy", lambda x: int(d.np.count_nonzero(x > limit))),
        ],
    )


@operation(slowness=16)
def unique(d: Draw) -> Case:
    dtype = d.dtype(("int32", "int64", "int64", "float32", "int16"))
    extra = d.noted("values", "counts", "inverse")
    shape = d.shape(d.count(dtype, 1.5, more_bytes=8 * (extra == "inverse")), ranks=(1,))
    distinct = d.between(16, min(shape[0], 2**15 if dtype == "int16" else 2**24))
    d.note(f"from {distinct}")
    options: dict[str, Any] = {} if extra == "values" else {f"return_{extra}": True}
    return Case(
        (d.machine.cast(d.packed(shape, "int32", below=distinct), dtype),),
        lambda x: gs.unique(x, **options),
        [
            Peer("torch", lambda x: d.torch.unique(x, **options)),
            Peer("numpy", lambda x: d.np.unique(x, **options)),
        ],
    )


def heads_of(library: Any, keys: Any) -> Any:
    """Whether each key starts a run, by NumPy, CuPy or PyTorch."""
    heads = library.ones_like(keys, dtype=bool)
    heads[1:] = keys[1:] != keys[:-1]
    return heads


@operation(slowness=2)
def unique_consecutive(d: Draw) -> Case:
    keys = draw_keys(d, d.count("int32", 1.5))
    return Case(
        (keys,),
        gs.unique_consecutive,
        [
            Peer("torch", lambda x: d.torch.unique_consecutive(x)),
            Peer("numpy", lambda x: x[heads_of(d.np, x)]),
        ],
    )


@operation(slowness=2)
def reduce_by_key(d: Draw) -> Case:
    dtype = d.dtype(WIDE_FLOATS)
    keys = draw_keys(d, d.count(dtype, more_bytes=4))

    def like_torch(k: Any, x: Any) -> tuple[Any, Any]:
        firsts, lengths = d.torch.unique_consecutive(k, return_counts=True)
        return firsts, d.torch.segment_reduce(x, "sum", lengths=lengths, unsafe=True)

    def like_numpy(k: Any, x: Any) -> tuple[Any, Any]:
        starts = d.np.flatnonzero(heads_of(d.np, k))
        return k[starts], d.np.add.reduceat(x, starts)

    return Case(
        (keys, d.packed((len(keys),), dtype)),
        gs.reduce_by_key,
        [Peer("torch", like_torch), Peer("numpy", like_numpy)],
        rounds=True,
    )


@operation(slowness=4)
def histogram(d: Draw) -> Case:
    """The expected counts come from NumPy's edges, since CuPy rounds some of its own differently.

    PyTorch rounds its way to a bin, and counts in floats.
    """
    dtype = d.dtype(WIDE_FLOATS)
    shape = d.shape(d.count(dtype), ranks=(1, 1, 2))
    bins = d.between(4, min(2**16, d.count(dtype) // 16))
    d.note(f"into {bins}")
    edges = numpy.linspace(-3, 4, bins + 1).astype(dtype)
    return Case(
        (d.array(shape, dtype),),
        lambda x: gs.histogram(x, bins, (-3, 4))[0],
        [
            Peer("numpy", lambda x: d.np.histogram(x, d.np.asarray(edges))[0], "expected only"),
            Peer("numpy", lambda x: d.np.histogram(x, bins, (-3, 4))[0], "timed only"),
            Peer("torch", lambda x: d.torch.histc(x, bins, -3, 4), "timed only"),
        ],
    )
