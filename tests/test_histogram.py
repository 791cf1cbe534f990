"""Histograms, against NumPy's."""

import numpy as np
import pytest
from algorithms import histogram
from binding import DTYPES, Error, Stream
from cases import (
    LAYOUTS,
    around,
    assert_same,
    few,
    laid_out,
    on_sim,
    packed,
    sample,
    shifted,
    some,
    stepped,
    wide,
    with_specials,
)


def expected(x, edges):
    return np.histogram(wide(x).astype("f8"), np.asarray(edges, "f8"))[0]


def even_edges(dtype, low, high, bins):
    edges = np.linspace(low, high, bins + 1)
    return edges.astype("f4") if np.dtype(dtype).kind not in "biu" and dtype != "f8" else edges


@on_sim(1)
@pytest.mark.parametrize("layout", [packed, shifted])
def test_at_tile_edges(s, rng, layout):
    for size in [0, *around(2, 4, 512, 1024, 8192, 32768), 100003]:
        x = laid_out(with_specials(rng, sample(rng, size, "f4")), layout)
        counts = histogram(s, s.empty((256,), "i8"), s.put(x), (-2.0, 2.5))
        assert_same(counts.get(), np.histogram(x, 256, (-2.0, 2.5))[0])


@pytest.mark.parametrize("dtype", some([np.dtype("f4"), np.dtype("f8")], "f4"))
@pytest.mark.parametrize(
    "low, high, bins",
    [(0, 1, 1), (0.1, 0.7, 10), (-3.3, 1e5, 255), (1e6, 1e6 + 9, 100), (0, 1, 30000)]
    + few([(0, 1, 1000), (0, 1, 4096), (-1e37, 1e37, 9), (0, 1e-40, 7), (-1e300, 1e300, 4)]),
)
@on_sim(5)
def test_values_on_and_beside_each_edge(s, dtype, low, high, bins):
    with np.errstate(over="ignore"):
        edges = even_edges(dtype, low, high, bins).astype(dtype)
    x = np.concatenate(
        [edges, *(np.nextafter(edges, dtype.type(way)) for way in (-np.inf, np.inf))]
    )
    assert_same(
        histogram(s, s.empty((bins,), "i8"), s.put(x), (low, high)).get(), expected(x, edges)
    )


@pytest.mark.parametrize("dtype", some(DTYPES[:13], "u1", "i4"))
def test_types(s, rng, dtype):
    x = sample(rng, 9000, dtype)
    x[::2] = rng.integers(0, 120, 4500)
    counts = histogram(s, s.empty((33,), "u4"), s.put(x), (0.5, 100.0))
    assert_same(counts.get(), expected(x, even_edges(dtype, 0.5, 100, 33)).astype("u4"))


def test_all_in_one_bin(s):
    counts = histogram(s, s.empty((256,), "i8"), s.put(np.full(70000, 2.5, "f4")), (-2.0, 2.5))
    assert list(counts.get()) == [0] * 255 + [70000]


@pytest.mark.parametrize("layout", few(LAYOUTS, stepped))
def test_given_edges_of_each_shape(s, rng, layout):
    x = laid_out(with_specials(rng, sample(rng, (90, 110), "f4")).round(1), layout)
    for edges in [
        [0, 0],
        [-np.inf, -1, 0.1, 0.1, 0.3, np.inf],
        np.sort(sample(rng, 200, "f8").round(1)),
    ]:
        edges = laid_out(np.array(edges, "f8"), layout)
        counts = histogram(s, s.empty((len(edges) - 1,), "f8", layout), s.put(x), s.put(edges))
        assert_same(counts.get(), expected(x, edges).astype("f8"))


@pytest.mark.parametrize("edges, bad", [([0, 2, 1, 3], 2), ([0, 1, 2, np.nan], 3)])
def test_edges_out_of_order(s, rng, edges, bad):
    counts = s.empty((3,), "i8")
    with pytest.raises(Error, match=f"GS_ERROR_INVALID .*edge {bad} of a histogram"):
        histogram(s, counts, s.put(sample(rng, 999, "f4")), s.put(np.array(edges, "f8")))
        s.wait()
    counts.get()


def test_bad_histograms():
    s = Stream("cpu")
    x, counts = s.put(np.zeros(9, "f4")), s.empty((4,), "i8")
    for message, *rest in [
        ("must be finite", counts, x, (1.0, 1.0)),
        ("must be finite", counts, x, (0.0, np.inf)),
        ("must be finite", counts, x, (np.nan, 1.0)),
        ("1 to 2\\^30 bins", s.empty((0,), "i8"), x, (0.0, 1.0)),
        ("there must be one more edge", counts, x, x),
        ("src is c64", counts, s.empty((2,), "c8"), (0.0, 1.0)),
    ]:
        with pytest.raises(Error, match=message):
            histogram(s, *rest)
