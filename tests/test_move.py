"""Transpose, reverse, gather and scatter, against NumPy."""

import itertools

import numpy as np
import pytest
from algorithms import index, reverse, transpose
from binding import DTYPES, INTEGERS, POISON, Error, Stream
from cases import (
    LARGE,
    LAYOUTS,
    TRIPLE,
    around,
    assert_identical,
    assert_same,
    assert_within,
    epsilon,
    few,
    is_floating,
    laid_out,
    on_sim,
    records,
    sample,
    some,
    stepped,
    wide,
)


def anything(rng, shape, dtype):
    return (records if dtype.names else sample)(rng, shape, dtype)


def test_transpose_at_tile_edges(s, rng):
    for shape in [(0, 3), (1, 1), *itertools.product(around(64), [64, 129]), (3, 2050), (2050, 2)]:
        x = sample(rng, shape, "f4")
        assert_same(transpose(s, s.empty(shape[::-1], "f4"), s.put(x)).get(), x.T)


@pytest.mark.parametrize("dtype", few([*DTYPES, TRIPLE, LARGE], np.dtype("u1"), TRIPLE))
def test_transpose_types(s, rng, dtype):
    x = anything(rng, (70, 133), dtype)
    assert_identical(transpose(s, s.empty((133, 70), dtype), s.put(x)).get(), x.T)


@pytest.mark.parametrize(
    "shape", few([(3, 70, 2, 35), (2, 2, 300, 3), (33, 5, 7, 34)], (3, 70, 2, 35))
)
def test_permutations_of_each_shape(s, rng, shape):
    x = sample(rng, shape, "i4")
    for axes in few(itertools.permutations(range(4)), (3, 2, 1, 0), (0, 3, 1, 2), (2, 0, 1, 3)):
        dst = transpose(s, s.empty(x.transpose(axes).shape, "i4"), s.put(x), axes)
        assert_same(dst.get(), x.transpose(axes))


def test_transpose_in_place_and_within_a_map(s, rng):
    x = sample(rng, (100, 100), "f4")
    both = s.put(x)
    assert_same(transpose(s, both, both).get(), x.T)
    y = laid_out(sample(rng, (90, 200), "i2"), stepped).T
    assert_same(s.map(s.empty(y.shape, "f8"), "y * k", dict(y=s.put(y), k=0.5)).get(), y * 0.5)


def test_reverse(s, rng):
    for shape, axis in [
        ((0,), None),
        ((1,), 0),
        ((5000,), None),
        ((9, 8, 7), (0, -1)),
        ((9, 8), None),
    ]:
        x = sample(rng, shape, "f4")
        both = s.put(x)
        assert_same(reverse(s, s.empty(shape, "f4"), both, axis).get(), np.flip(x, axis))
        assert_same(reverse(s, both, both, axis).get(), np.flip(x, axis))


def test_gather_and_scatter_at_tile_edges(s, rng):
    x = sample(rng, 700, "f4")
    for size in [0, 1, *around(256, 1024), 40000]:
        k, values = rng.integers(-700, 700, size), sample(rng, size, "f4")
        assert_same(index("gather", s, s.empty((size,), "f4"), s.put(x), s.put(k)).get(), x[k])
        expected = x.copy()
        for place, value in zip(k, values, strict=True):
            expected[place] = value
        assert_same(index("scatter", s, s.put(x), s.put(values), s.put(k)).get(), expected)


@pytest.mark.parametrize("dtype", few([*DTYPES, TRIPLE, LARGE], np.dtype("u1"), TRIPLE))
def test_a_scatter_undoes_a_gather(s, rng, dtype):
    x, k = anything(rng, 2000, dtype), rng.permutation(2000).astype("i4")
    gathered = index("gather", s, s.empty(x.shape, dtype), s.put(x), s.put(k))
    assert_identical(gathered.get(), x[k])
    assert_identical(
        index("scatter", s, s.empty(x.shape, dtype), gathered, s.put(k), distinct=True).get(), x
    )


@pytest.mark.parametrize("dtype", some(INTEGERS, "u1"))
def test_index_types_conversion_and_overlap(s, rng, dtype):
    x, k = sample(rng, 100, "f4"), rng.integers(0, 100, 100).astype(dtype)
    assert_same(
        index("gather", s, s.empty((100,), "f8"), s.put(x), s.put(k)).get(), x[k].astype("f8")
    )
    both = s.put(k)
    assert_same(index("gather", s, both, both, both).get(), k[k])


@pytest.mark.parametrize("layout", few(LAYOUTS, LAYOUTS[0], stepped))
@pytest.mark.parametrize("axis", few([None, 0, 1, -1], 1))
@on_sim(1)
def test_along_an_axis_of_each_shape(s, rng, axis, layout):
    x = laid_out(sample(rng, (6, 7, 8), "i4"), layout)
    k = laid_out(rng.integers(-6, 6, (3, 5)), layout)
    taken = np.take(x, k, axis)
    assert_same(
        index("gather", s, s.empty(taken.shape, "i4", layout), s.put(x), s.put(k), axis).get(),
        taken,
    )
    values = sample(rng, taken.shape, "i4")
    places = np.take(np.arange(x.size).reshape(x.shape), k, axis).ravel()
    scattered, added = x.ravel().copy(), x.ravel().copy()
    for place, value in zip(places, values.ravel(), strict=True):
        scattered[place] = value
    np.add.at(added, places, values.ravel())
    for function, expected in [("scatter", scattered), ("scatter_add", added)]:
        assert_same(
            index(function, s, s.put(x), s.put(values), s.put(k), axis).get().ravel(), expected
        )


@pytest.mark.parametrize("dtype", some(DTYPES, "f4"))
def test_scatter_add(s, rng, dtype):
    x, values = laid_out(sample(rng, (50, 3), dtype), stepped), sample(rng, (3000, 3), dtype)
    k = np.minimum(rng.integers(-50, 200, 3000), 40)
    expected, sizes = wide(x).copy(), abs(wide(x)) if is_floating(dtype) else 0
    np.add.at(expected, k, wide(values))
    results = [
        index("scatter_add", s, s.put(x), s.put(values), s.put(k), 0).get() for _ in range(2)
    ]
    assert_identical(*results)
    if is_floating(dtype):
        np.add.at(sizes, k, abs(wide(values)))
        assert_within(results[0], expected, 40 * epsilon(dtype) * sizes)
    else:
        assert_same(results[0], expected)


def test_scatter_add_of_one_value_at_distinct_places(s):
    dst, k = s.put(np.arange(5, dtype="f4")), s.put(np.array([4, -4], "i4"))
    index("scatter_add", s, dst, s.put(np.array(0.5, "f4")), k, distinct=True)
    assert list(dst.get()) == [0, 1.5, 2, 3, 4.5]


@pytest.mark.parametrize("function", ["gather", "scatter", "scatter_add"])
@pytest.mark.parametrize("bad", few([5, -6, 2**32 + 1, -(2**63), 2**64 - 1], 5, -6))
def test_an_index_out_of_range_fails_the_stream_once_and_moves_nothing(s, function, bad):
    k = s.put(np.array([0, 1, bad, 3, 4], "u8" if bad >= 2**63 else "i8"))
    dst, src = s.empty((5,), "f4"), s.put(np.ones(5, "f4"))
    with pytest.raises(Error, match=f"GS_ERROR_INVALID .*the index {bad} of .* for 5"):
        index(function, s, dst, src, k)
        s.wait()
    got = dst.get()
    assert (got[2:3].view("u1") == POISON).all() and list(got[[0, 1, 3, 4]]) == [1] * 4


def test_any_index_into_nothing_is_out_of_range(s):
    one, none = s.put(np.zeros(1, "f4")), s.empty((0,), "f4")
    for function, dst, src in [
        ("gather", one, none),
        ("scatter", none, one),
        ("scatter_add", none, one),
    ]:
        with pytest.raises(Error, match="the index 0 of .* for 0"):
            index(function, s, dst, src, s.put(np.zeros(1, "i8")))
            s.wait()


def test_bad_moves():
    s = Stream("cpu")
    x, k = s.put(np.zeros((3, 4), "f4")), s.put(np.zeros(2, "i8"))
    for message, work in [
        ("dst is \\(3, 4\\), but the result is \\(4, 3\\)", lambda: transpose(s, x, x)),
        ("axis 0 is given twice", lambda: transpose(s, x, x, (0, 0))),
        ("has no axis 2", lambda: reverse(s, x, x, 2)),
        ("but the result is \\(3, 2\\)", lambda: index("gather", s, x, x, k, 1)),
        ("indices is f32", lambda: index("gather", s, x, x, x)),
        ("one axis", lambda: index("gather", s, x, x, k, (0, 1))),
        ("does not broadcast to \\(2,\\)", lambda: index("scatter", s, x, x, k)),
        ("not a number", lambda: index("scatter_add", s, *[s.empty((2,), TRIPLE)] * 2, k)),
        ("dimensions", lambda: index("gather", s, x, x, s.put(np.zeros((1,) * 8, "i8")), 0)),
    ]:
        with pytest.raises(Error, match=message):
            work()
