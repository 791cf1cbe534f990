"""Concatenate and take_along_axis, against NumPy."""

import numpy as np
import pytest
from algorithms import concatenate, index
from binding import DTYPES, INTEGERS, POISON, Error, Stream
from cases import (
    LARGE,
    LAYOUTS,
    TRIPLE,
    around,
    assert_identical,
    assert_same,
    few,
    full_only,
    laid_out,
    on_sim,
    packed,
    records,
    sample,
    some,
)


def check(s, arrays, axis, dtype=None, layout=packed):
    expected = np.concatenate([each.astype(dtype or each.dtype) for each in arrays], axis)
    dst = s.empty(expected.shape, dtype or arrays[0].dtype, layout)
    assert_identical(concatenate(s, dst, [s.put(each) for each in arrays], axis).get(), expected)


def test_numbers_of_arrays_at_launch_edges(s, rng):
    for count in few([1, 2, *around(120, 240), 1000], 1, 121):
        check(s, [sample(rng, (3, n), "f4") for n in rng.choice([0, 1, 3, 9, 41], count)], 1)


@pytest.mark.parametrize("dtype", few([*DTYPES, TRIPLE, LARGE], TRIPLE))
@pytest.mark.parametrize("axis", few([None, 0, 1, -1], 1))
@on_sim(0)
def test_each_type_and_axis(s, rng, dtype, axis):
    shapes = np.tile([4, 6, 8], (3, 1))
    shapes[:, axis or 0] = [16, 0, 48]
    check(s, [(records if dtype.names else sample)(rng, shape, dtype) for shape in shapes], axis)


@pytest.mark.parametrize("seed", few(range(8), 0))
@on_sim(0)
def test_random_views_and_conversions(s, seed):
    rng = np.random.default_rng(seed)
    for _ in range(100 if s.device == "cpu" else 1):
        shape = rng.choice([0, 1, 2, 5, 16], rng.integers(1, 4), p=[0.04, 0.24, 0.24, 0.24, 0.24])
        axis = rng.choice([None, *range(-len(shape), len(shape))])
        types = rng.choice(["i2", "f4"], 2)
        arrays = []
        for _ in range(rng.integers(1, 8)):
            shape[axis or 0] = rng.choice([0, 1, 3, 8])
            values = sample(rng, tuple(shape), rng.choice(types, p=[0.85, 0.15]))
            arrays.append(laid_out(values, rng.choice(LAYOUTS)))
        check(s, arrays, axis, rng.choice(["f4", "c8"]), rng.choice(LAYOUTS))


@on_sim(0)
def test_columns_scalars_and_broadcast_arrays(s, rng):
    x = sample(rng, (300, 5), "f4")
    check(s, [x[:, n : n + 1] for n in (4, 0, 2)], 1)
    check(s, [x[::-1, 3], np.array(7, "f4"), np.broadcast_to(x[0, :1], (9,)), x], None)


@pytest.mark.parametrize("widths", [(300001, 7, 200000), (1, 2, 1), (3,) * 900])
def test_large_arrays_on_several_threads(rng, widths):
    rows = 1_000_000 // sum(widths)
    check(Stream("cpu", 3), [sample(rng, (rows, n), "i2") for n in widths], 1)


@on_sim(1)
def test_flat_arrays_of_every_length_and_alignment(s, rng):
    lengths = [*range(70), *around(8192, 16384), 20001]
    check(s, [sample(rng, n + n % 17, "u1")[n % 17 :] for n in rng.permutation(lengths)], 0)
    whole = sample(rng, 9000, "u1")
    array = s.put(whole)
    for start in range(17):
        dst = s.empty((1 + 8990 - start,), "u1")
        got = concatenate(s, dst, [array.slice(0, 0, 1), array.slice(0, start, 8990)], 0).get()
        assert_identical(got, np.concatenate([whole[:1], whole[start:8990]]))


@full_only
def test_a_block_that_takes_many_tiles(gpu, rng, monkeypatch):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", "join_blocks=1,join_threads=32")
    check(gpu, [sample(rng, (3, n), "u1") for n in (5, 3, 2001, 1024, *[1000] * 30)], 1)


@on_sim(0)
def test_arrays_may_overlap_the_destination(s, rng):
    x = sample(rng, (7, 30), "f4")
    both = s.put(x)
    concatenate(s, both, [both.slice(1, 11), both.slice(1, 0, 11)], 1)
    assert_same(both.get(), np.roll(x, -11, 1))


def test_bad_concatenations():
    s = Stream("cpu")
    x, y, row = s.empty((3, 4), "f4"), s.empty((2, 4), "f4"), s.empty((4,), "f4")
    for message, arrays, axis in [
        ("INVALID .*at least one array", [], 0),
        ("arrays\\[1\\] is NULL", [x, None], 0),
        ("arrays\\[0\\] is NULL", [None], 0),
        ("SHAPE .*has no axis 2", [x], 2),
        ("one axis, but `axes` names 2", [x], (0, 1)),
        ("SHAPE .*arrays\\[1\\] is \\(2, 4\\) and arrays\\[0\\] is \\(3, 4\\)", [x, y], 1),
        ("SHAPE .*arrays\\[1\\] is \\(4,\\)", [y, row], 0),
        ("SHAPE .*dst is \\(3, 4\\), but the result is \\(5, 4\\)", [x, y], 0),
        ("SHAPE .*but the result is \\(12,\\)", [x], None),
        ("TYPE .*arrays\\[0\\] is triple", [s.empty((3, 4), TRIPLE)], 0),
    ]:
        with pytest.raises(Error, match=message):
            concatenate(s, x, arrays, axis)


def take(s, x, k, axis, dtype=None, layout=packed):
    expected = np.take_along_axis(x, k.astype("i8"), axis).astype(dtype or x.dtype)
    dst = s.empty(expected.shape, dtype or x.dtype, layout)
    assert_identical(index("take_along_axis", s, dst, s.put(x), s.put(k), axis).get(), expected)


@pytest.mark.parametrize("dtype", some(INTEGERS, "i1"))
def test_take_along_axis_with_each_type_of_index(s, rng, dtype):
    k = rng.integers(-100 if dtype.kind == "i" else 0, 100, (13, 77)).astype(dtype)
    take(s, records(rng, (13, 100), TRIPLE), k, -1)


@pytest.mark.parametrize("seed", few(range(8), 0))
@on_sim(0)
def test_take_along_random_axes_of_views_that_broadcast(s, seed):
    rng = np.random.default_rng(seed)
    for _ in range(100 if s.device == "cpu" else 1):
        shape = rng.choice([1, 2, 7, 16], rng.integers(1, 5))
        axis = rng.choice([None, *range(-len(shape), len(shape))])
        own, others = (np.where(rng.random(len(shape)) < 0.25, 1, shape) for _ in range(2))
        x = laid_out(sample(rng, own, rng.choice(["u1", "i2", "f4"])), rng.choice(LAYOUTS))
        places = x.size if axis is None else own[axis]
        others[axis or 0] = rng.choice([0, 1, 5, 40])
        k = rng.integers(-places, places, others[:1] if axis is None else others)
        k = laid_out(k, rng.choice(LAYOUTS))
        take(s, x, k, axis, rng.choice([None, None, "f8"]), rng.choice(LAYOUTS))


@on_sim(0)
def test_take_along_axis_in_place_and_out_of_range(s):
    both = s.put(np.array([[2, 0, 1], [1, 1, 0]]))
    assert index("take_along_axis", s, both, both, both, 1).get().tolist() == [[1, 2, 0], [1, 1, 1]]
    dst = s.empty((2, 1), "i8")
    with pytest.raises(Error, match="INVALID .*the index -4 of .* for 3"):
        index("take_along_axis", s, dst, both, s.put(np.array([[1], [-4]])), 1)
        s.wait()
    assert dst.get()[0] == 2 and (dst.get()[1].view("u1") == POISON).all()


def test_bad_takes():
    s = Stream("cpu")
    x, k = s.put(np.zeros((3, 4), "f4")), s.put(np.zeros((2, 4), "i8"))
    for message, indices, axis in [
        ("SHAPE .*as many dimensions as src", s.put(np.zeros(4, "i8")), 0),
        ("SHAPE .*one dimension if no axis", k, None),
        ("SHAPE .*do not broadcast apart from axis 1", k, 1),
        ("SHAPE .*but the result is \\(2, 4\\)", k, 0),
        ("TYPE .*indices is f32", x, 0),
    ]:
        with pytest.raises(Error, match=message):
            index("take_along_axis", s, x, x, indices, axis)
