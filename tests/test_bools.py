"""A bool is true if its byte is not 0, whatever else the byte holds."""

import numpy as np
import pytest
from cases import FULL, assert_same
from test_python import HAS_GPU, gs

OPS = ["sum", "prod", "min", "max", "argmin", "argmax", "any", "all"]


def places(x):
    return gs.asarray(np.arange(x.size) % 7, device=x.device)


def scatter_add(x, dtype):
    dst = x[:7].astype(dtype)
    gs.add_at(dst, places(x), x)
    return dst


COMPARING = {
    "sort": lambda x: gs.sort(x),
    "argsort": lambda x: (gs.argsort(x), gs.argsort(x[::-2], descending=True)),
    "sort rows": lambda x: gs.argsort(x.reshape(-1, 10), 1),
    "sort pairs": lambda x: gs.sort_pairs(x, places(x)),
    "sort by a comparison": lambda x: gs.argsort(x, before="a < b"),
    "search": lambda x: [gs.searchsorted(x[:20], x, side) for side in ("left", "right")],
    "unique": lambda x: gs.unique(x, return_index=True, return_counts=True),
    "runs": lambda x: gs.unique_consecutive(x, return_counts=True),
    "reduce by key": lambda x: gs.reduce_by_key(x, x, "sum"),
}
OTHERS = {
    "reduce": lambda x: [gs.reduce(part, op) for op in OPS for part in (x, x[10:20])],
    "reduce rows": lambda x: [gs.reduce(x.reshape(-1, 2), op, k) for op in OPS for k in (0, 1)],
    "scan": lambda x: [gs.scan(x[10:], op) for op in OPS],
    "own operator": lambda x: gs.scan(x, gs.Operator("a ^ b", "0")),
    "fold of runs": lambda x: [gs.reduce_by_key(x[::-1], x, op)[1] for op in OPS],
    "convert": lambda x: [x.astype(dtype) for dtype in ("u1", "i1", "i8", "f2", "f4", "c8")],
    "map": lambda x: gs.map(
        "x + (x == y) + 2 * (x & y) + 4 * (x ^ y) + ~x + t[x]", x=x, y=x[::-1], t=x[10:]
    ),
    "filter": lambda x: gs.filter_indices("x == true", x),
    "dot": lambda x: [gs.dot(x, x[::-1], dtype=dtype) for dtype in ("?", "i4", "f4")],
    "matmul": lambda x: [
        gs.matmul(x[:400].reshape(20, 20), x[:400].reshape(20, 20), dtype=dtype)
        for dtype in ("?", "i4", "f4")
    ],
    "histogram": lambda x: gs.histogram(x, 4, (0, 4))[0],
    "pool": lambda x: [gs.pool(x, 3, op) for op in ("sum", "mean", "min", "max")],
    "correlate": lambda x: gs.correlate(x, x[8:14], dtype="i4"),
    "stencil": lambda x: gs.stencil("x(-1) + x(1)", x),
    "scatter-add": lambda x: [scatter_add(x, dtype) for dtype in ("?", "u1", "i4", "f4")],
}


def results(made):
    """As NumPy arrays, whose bools are 0 or 1."""
    arrays = [np.asarray(each) for each in (made if isinstance(made, list | tuple) else [made])]
    return [each.view("u1") != 0 if each.dtype == bool else each for each in arrays]


# Each of these takes several compilations on sim.
USUAL_ON_SIM = ["sort", "sort by a comparison", "search", "runs"]


@pytest.mark.parametrize(
    "device, name",
    [
        (device, name)
        for device in ["cpu", "sim", *["cuda"] * HAS_GPU]
        for name in (USUAL_ON_SIM if device == "sim" and not FULL else {**COMPARING, **OTHERS})
    ],
)
def test_any_byte_but_zero_is_true(rng, device, name):
    truth = rng.random(4000) < 0.6
    truth[:20] = np.arange(20) >= 10  # sorted, for the search
    noisy = (truth * rng.choice(np.array([1, 2, 4, 128, 255], "u1"), truth.size)).view(bool)
    function = {**COMPARING, **OTHERS}[name]
    actual, expected = (results(function(gs.asarray(x, device=device))) for x in (noisy, truth))
    for pair in zip(actual, expected, strict=True):
        assert_same(*pair)
