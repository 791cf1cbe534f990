"""Sorts of segments, against NumPy's stable sort of each."""

import os
from itertools import pairwise

import numpy as np
import pytest
from binding import DTYPES, Error, P, Stream, c, call, lib
from cases import (
    LARGE,
    PAIR,
    TRIPLE,
    around,
    assert_identical,
    assert_same,
    few,
    full_only,
    full_only_if,
    laid_out,
    on_sim,
    records,
    sample,
    some,
    stepped,
    with_specials,
)
from orders import order_of, ordered


def offsets_of(lengths, start=0):
    return np.concatenate([[start], start + np.cumsum(lengths)]).astype("i8")


def segment_order(keys, offsets, descending=False):
    order = np.arange(len(keys))
    for first, end in pairwise(offsets):
        if end > first:
            order[first:end] = first + order_of(keys[first:end], descending)
    return order


def mixed_lengths(rng, longest):
    """Every class of length on a GPU, several passes, and empty segments."""
    lengths = [0, 0, 1, 1, 2, *np.geomspace(2, longest, 14).astype(int), *rng.integers(0, 40, 60)]
    return rng.permutation(lengths)


def check_pairs(s, keys, values, offsets, by=None, **chosen):
    order = segment_order(keys if by is None else by, offsets, chosen.get("descending"))
    both = s.put(keys), s.put(values)
    ordered("segment_sort_pairs", s, *both, *both, s.put(offsets), **chosen)
    assert_identical(both[0].get(), keys[order])
    assert_identical(both[1].get(), values[order])


LENGTHS = {
    "edges": lambda rng: around(17, 34, 68, 256, 544, 1088, *few([128, 2176, 4352, 8704, 17408])),
    "equal": lambda rng: [33] * 300,
    "tiny": lambda rng: rng.integers(0, 4, 3000),
    "tiny but for a few": lambda rng: rng.choice(
        [1, 5, 6, 7, 17], 3000, p=[0.2, 0.3, 0.48, 0.01, 0.01]
    ),
    "power law": lambda rng: np.minimum(rng.pareto(0.7, 300), 9000).astype(int),
    "mostly empty": lambda rng: rng.integers(0, 200, 5000) * (rng.random(5000) < 0.01),
    "long": lambda rng: [9000, 3, 36000, 0, *few([20000, 80000])],
}


@pytest.mark.parametrize("kind", LENGTHS)
@on_sim(3)
def test_each_kind_of_lengths(s, rng, kind):
    offsets = offsets_of(LENGTHS[kind](rng))
    keys = with_specials(rng, sample(rng, offsets[-1], "f4").round(2))
    check_pairs(s, keys, np.arange(len(keys), dtype="u4"), offsets)


@pytest.mark.parametrize("descending", few([False, True], True))
@pytest.mark.parametrize("dtype", some(DTYPES, "f2", "f8", "i1"))
@on_sim(1)
def test_types(s, rng, dtype, descending):
    offsets = offsets_of(mixed_lengths(rng, few([10000], 1000)[0]))
    x = with_specials(rng, sample(rng, offsets[-1], dtype))
    order = segment_order(x, offsets, descending)
    arrays = s.put(x), s.put(offsets.astype("i4"))
    dst = ordered("segment_sort", s, s.empty(x.shape, dtype), *arrays, descending=descending)
    assert_identical(dst.get(), x[order])
    if s.device == "cpu" or few([True]):
        dst = ordered("segment_argsort", s, s.empty(x.shape, "i8"), *arrays, descending=descending)
        assert_same(dst.get(), order)


@pytest.mark.parametrize("dtype", few([*map(np.dtype, ["u1", "i2", "f8", "c16"]), TRIPLE], TRIPLE))
def test_values_of_any_type(s, rng, dtype):
    offsets = offsets_of(mixed_lengths(rng, few([10000], 300)[0]), start=5)
    values = (records if dtype.names else sample)(rng, offsets[-1] + 3, dtype)
    check_pairs(s, sample(rng, len(values), "f4").round(1), values, offsets)


@pytest.mark.parametrize("dtype", [PAIR, TRIPLE, LARGE])
def test_a_comparison(s, rng, dtype):
    full_only_if(s.device != "cpu" or dtype != PAIR)
    offsets = offsets_of(mixed_lengths(rng, 10000))
    x = records(rng, offsets[-1], dtype)
    x["key"] %= 50
    positions = np.arange(len(x), dtype="u4")
    check_pairs(s, x, positions, offsets, x["key"], before="a.key < b.key", descending=True)


@full_only
def test_a_contradiction_loses_nothing_and_spoils_no_other_segment(s, rng):
    offsets = offsets_of([*np.repeat([40, 300, 2000, 20000], 2)])
    x = rng.permutation(offsets[-1]).astype("f4")
    for first, end in offsets[:-1].reshape(-1, 2):
        x[first:end][rng.random(end - first) < 0.3] = np.nan
    dst = ordered(
        "segment_sort", s, s.empty(x.shape, "f4"), s.put(x), s.put(offsets), before="a < b"
    )
    got = dst.get()
    for first, end in offsets[:-1].reshape(-1, 2):
        got[first:end].sort()
    assert_same(got, x[segment_order(x, offsets)])


@full_only
def test_small_tiles_make_blocks_loop_through_many_passes(s, rng, monkeypatch):
    tuning = "sort_bytes=12,sort_long_bytes=12,sort_segment_grid=1"
    tuning += ",sort_tile_threads=128,sort_pass_threads=64"
    given = os.environ.get("GRIDSTRIDE_TUNING")
    monkeypatch.setenv("GRIDSTRIDE_TUNING", f"{given},{tuning}" if given else tuning)
    offsets = offsets_of([*mixed_lengths(rng, 13000), *rng.integers(0, 400, 200), *[1] * 1500])
    keys = sample(rng, offsets[-1], "i4") % 1000
    check_pairs(s, keys, np.arange(len(keys), dtype="u4"), offsets)
    check_pairs(s, keys, np.arange(len(keys), dtype="u4"), offsets, before="a < b")


def test_views_overlap_and_elements_outside(s, rng):
    offsets = offsets_of([5, 0, 70, 9], start=4)
    x = laid_out(sample(rng, 100, "f4"), stepped)
    dst = s.empty((100,), "u2", stepped)
    ordered("segment_argsort", s, dst, s.put(x), s.put(laid_out(offsets.astype("u1"), stepped)))
    assert_same(dst.get(), segment_order(x, offsets).astype("u2"))
    both = s.put(np.concatenate([offsets, np.zeros(95)]).astype("i4"))
    ordered("segment_argsort", s, both, s.put(x), both.slice(0, None, len(offsets)))
    assert_same(both.get(), segment_order(x, offsets).astype("i4"))
    ordered("segment_argsort", s, both, s.put(x), s.put(offsets[:1]))
    assert_same(both.get(), np.arange(100, dtype="i4"))
    nothing = s.empty((0,), "f4")
    ordered("segment_sort", s, nothing, nothing, s.put(np.zeros(3, "i4")))
    call("stream_wait", s)


def test_a_plan_follows_the_offsets(s, rng):
    x = sample(rng, 10000, "f4")
    dst, offsets, plan = s.empty(x.shape, "i4"), s.put(np.zeros(4, "i8")), P()
    src = s.put(x)
    call("plan_begin", s)
    ordered("segment_argsort", s, dst, src, offsets)
    call("plan_end", s, c.byref(plan))
    for given in [np.array([0, 9900, 9990, 10000]), np.array([7, 7, 50, 300])]:
        call("copy", s, offsets, s.put(given))
        call("plan_run", s, plan)
        assert_same(dst.get(), segment_order(x, given).astype("i4"))
    lib.gs_plan_release(plan)


@pytest.mark.parametrize(
    "length, offsets, message",
    [
        (100, [-1, 5], r"offsets\[0\] is -1"),
        (100, [0, 101], r"offsets\[1\] is 101"),
        (100, [101], r"offsets\[0\] is 101"),
        (0, [0, 1], r"offsets\[1\] is 1"),
        (100, [0, 90, 2, 100], r"offsets\[2\] is 2"),
        (9000, [0, 9000, 0, 40] * 300, "less than the"),
    ],
)
def test_bad_offsets_fail_and_stay_in_bounds(s, rng, length, offsets, message):
    keys, values = s.put(sample(rng, length, "f4")), s.put(records(rng, length, TRIPLE))
    with pytest.raises(Error, match=message):
        ordered("segment_sort_pairs", s, keys, values, keys, values, s.put(np.array(offsets)))
        call("stream_wait", s)


def test_any_number_of_threads(rng):
    offsets = offsets_of([3, 200001, 0, 70000, *rng.integers(0, 9, 5000)])
    x = sample(rng, offsets[-1], "f8").round(3)
    for threads in [1, 3]:
        check_pairs(Stream("cpu", threads), x, np.arange(len(x), dtype="i4"), offsets)


def test_bad_calls():
    s = Stream("cpu")
    x, offsets = s.put(np.zeros(300, "f4")), s.put(np.array([0, 300]))
    matrix, pairs = s.put(np.zeros((2, 3), "f4")), s.empty((300,), PAIR)
    for message, function, arrays in [
        ("src is .* must have one dimension", "sort", (matrix, matrix, offsets)),
        ("but the result is", "sort", (s.empty((7,), "f4"), x, offsets)),
        ("offsets is NULL", "sort", (x, x, None)),
        ("dst is NULL", "argsort", (None, x, offsets)),
        ("must hold integers", "sort", (x, x, x)),
        ("offsets is empty", "sort", (x, x, s.empty((0,), "i4"))),
        ("pair has no order", "sort", (pairs, pairs, offsets)),
        ("cannot hold positions among 300", "argsort", (s.empty((300,), "u1"), x, offsets)),
        ("values is NULL", "sort_pairs", (None, x, x, None, offsets)),
        ("dst_keys and dst_values overlap", "sort_pairs", (x, x, x, x, offsets)),
    ]:
        with pytest.raises(Error, match=message):
            ordered(f"segment_{function}", s, *arrays)
