"""Scatter-add and bincount, against NumPy in extended precision."""

import ctypes as c
import sys

import numpy as np
import pytest
from algorithms import bincount, index
from binding import DTYPES, INTEGERS, REALS, ROOT, Error, P, Stream, bf16, call, lib
from cases import (
    LAYOUTS,
    TRIPLE,
    around,
    assert_identical,
    assert_same,
    assert_within,
    epsilon,
    few,
    full_only,
    is_floating,
    laid_out,
    on_sim,
    run,
    sample,
    some,
    wide,
)

SORTED = "add_windows=0,add_window_reads=0"


def whole_numbers(rng, shape, dtype):
    """So small that a few hundred add up exactly, in any type and any order."""
    values = rng.integers(-1, 2, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-1, 2, shape)
    return np.array(values).astype(dtype)


def added(x, values, k, axis):
    expected = np.array(x, order="C")
    if axis is None:
        np.add.at(expected.reshape(-1), k, values)
    else:
        np.add.at(expected, (slice(None),) * (axis % x.ndim) + (k,), values)
    return expected


def check(s, x, values, k, axis=None, **chosen):
    dst = s.copy(s.put(x, poison=True), s.put(x))
    got = index("scatter_add", s, dst, s.put(values), s.put(k), axis, **chosen).get()
    if not is_floating(x.dtype):
        assert_same(got, added(x, values, k, axis))
    elif chosen.get("unordered"):
        assert_within(got, added(wide(x), wide(values), k, axis), 0)
    else:
        sizes = added(abs(wide(x)), abs(wide(values)), k, axis)
        assert_within(got, added(wide(x), wide(values), k, axis), 4 * epsilon(x.dtype) * sizes)
    return got


def skewed(rng, places, count):
    """Runs of every length, from one that has a third of the indices down to single ones."""
    k = rng.permutation(places)[np.minimum(rng.zipf(1.4, count) - 1, places - 1)]
    return np.where(rng.random(count) < 0.5, k, k - places)


@pytest.fixture
def sorted_sums(monkeypatch):
    """Small jobs are otherwise summed in windows, and would not reach the kernels that sort."""
    monkeypatch.setenv("GRIDSTRIDE_TUNING", SORTED)


@pytest.mark.parametrize("dtype", some(REALS, "f4"))
@on_sim(1)
def test_sums_in_windows(s, rng, dtype):
    sizes = [(1, 1), (3, 1023), (513, 1025), (1024, 5000), (1025, 33), (5000, 2100), (40, 40000)]
    for places, count in few(sizes, (1025, 1100)):
        for k in skewed(rng, places, count), rng.integers(-places, places, count):
            x = laid_out(sample(rng, places, dtype), LAYOUTS[count % len(LAYOUTS)])
            check(s, x, sample(rng, count, dtype), k)


def test_runs_at_chunk_edges(s, rng, sorted_sums):
    for count in few([1, *around(4, 8, 32, 64, 544, 3584), 20000], 1, 33, 545):
        for k in (
            np.zeros(count, "i4"),
            np.arange(count, dtype="i4") // 32,
            skewed(rng, 700, count),
        ):
            x, values = whole_numbers(rng, 700, "f4"), whole_numbers(rng, count, "f4")
            assert_same(check(s, x, values, k.astype("i4")), added(x, values, k, None))


@pytest.mark.parametrize("places", few([1, 255, 256, 65535, 65536, 300000], 300000))
@on_sim(0)
def test_keys_of_all_sizes(s, rng, sorted_sums, places):
    k = np.append(skewed(rng, places, 5000), [places - 1, -places])
    check(s, sample(rng, places, "f4"), sample(rng, len(k), "f4"), k)


@pytest.mark.parametrize("dtype", some(DTYPES, bf16, "c16"))
@pytest.mark.parametrize("width", few([1, 3, 8, 1100], 8))
@on_sim(0)
def test_rows_of_each_type(s, rng, dtype, width):
    count = 90 if width > 100 else 1500
    for places in (7, 400):
        k = skewed(rng, places, count)
        check(s, sample(rng, (places, width), dtype), sample(rng, (count, width), dtype), k, 0)


@pytest.mark.parametrize("dtype", some([*DTYPES[9:], np.dtype("i4"), np.dtype("u8")], "f4"))
@pytest.mark.parametrize("width", few([1, 2, 4, 24], 24))
@pytest.mark.parametrize("places, count", few([(900, 300), (13, 9000)], (900, 300), (13, 400)))
def test_unordered(s, rng, dtype, width, places, count):
    x, values = (
        whole_numbers(rng, (places, width), dtype),
        whole_numbers(rng, (count, width), dtype),
    )
    check(s, x, values, rng.integers(-places, places, count), 0, unordered=True)


@pytest.mark.parametrize("dtype", some(DTYPES, "f2"))
@pytest.mark.parametrize("width", few([1, 16], 16))
@on_sim(0)
def test_distinct(s, rng, dtype, width):
    x, values = sample(rng, (900, width), dtype), sample(rng, (700, width), dtype)
    check(s, x, values, rng.permutation(900)[:700], 0, distinct=True)


@pytest.mark.parametrize("unordered", [False, True])
@pytest.mark.parametrize("seed", few(range(12), 0))
@on_sim(0)
def test_random_views_axes_and_broadcasts(s, seed, unordered):
    rng = np.random.default_rng(seed)
    for _ in range(40 if s.device == "cpu" else 1):
        dtype = np.dtype(rng.choice(["f4", "f8", "c8", "i4"]))
        layouts = [LAYOUTS[n] for n in rng.integers(0, len(LAYOUTS), 3)]
        shape = tuple(rng.choice([1, 2, 4, 9], rng.integers(1, 4)))
        axis = rng.choice([None, *range(-len(shape), len(shape))])
        x = laid_out(whole_numbers(rng, shape, dtype), layouts[0])
        places = x.size if axis is None else shape[axis]
        k = rng.integers(-places, places, [(), (3,), (5, 14), (4200,)][rng.integers(4)])
        k = laid_out(np.array(k, rng.choice(["i2", "i4", "i8"])), layouts[1])
        full = np.take(x, k, axis).shape
        values = whole_numbers(rng, [n if rng.random() < 0.8 else 1 for n in full], dtype)
        check(s, x, laid_out(values, layouts[2]), k, axis, unordered=unordered)


@pytest.mark.parametrize("dtype", some(REALS, "f4", "f8"))
@pytest.mark.parametrize("places", [1, 1 << 23])
@on_sim(0)
def test_the_error_does_not_grow_with_the_terms_of_one_element(s, dtype, places):
    count = 100_000 if s.device == "sim" else 1 << 21
    values = np.full(count, 0.01, dtype)
    k = s.put(np.zeros(count, "u1"))
    got = index("scatter_add", s, s.put(np.zeros(places, dtype)), s.put(values), k).get()
    exact = count * wide(values[:1])
    assert_within(got[:1], exact, 8 * epsilon(dtype) * exact)
    assert not got[1:].any()


@pytest.mark.parametrize("shape", [(5,), (40000,), (400000,), (3000, 40), (3, 1100)])
@pytest.mark.parametrize("dtype", some(REALS, "f4"))
def test_the_bits_do_not_depend_on_the_threads(rng, shape, dtype):
    count = 150_000 // int(np.prod(shape[1:]))
    scales = 2.0 ** rng.integers(-12, 4, (count, *shape[1:]))
    values = (sample(rng, scales.shape, "f8") * scales).astype(dtype)
    x, k = sample(rng, shape, dtype), skewed(rng, shape[0], count)
    first = check(Stream("cpu", 1), x, values, k, 0)
    for s in (Stream("cpu", 2), Stream("cpu", 5)):
        assert_identical(index("scatter_add", s, s.put(x), s.put(values), s.put(k), 0).get(), first)


@pytest.mark.parametrize("dtype", some(REALS, "f4"))
@pytest.mark.parametrize("spare", [0, 300])
@pytest.mark.parametrize("tuning", ["", SORTED])
@on_sim(1)
def test_special_values_and_untouched_elements(s, monkeypatch, dtype, spare, tuning):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", tuning)
    inf, nan, unsigned = np.inf, np.nan, f"u{dtype.itemsize}"
    x = np.array([1, 1, 1, -0.0, -0.0, 256, 0] + [0] * spare, dtype)
    x.view(unsigned)[6] = np.array(inf, dtype).view(unsigned) + 1  # a signalling NaN
    k = np.array([0, 0, 1, 1, 2, 2, 3, 3, 5, 5], "i4")
    values = np.array([inf, 1, inf, -inf, nan, 1, -0.0, -0.0, 1, 1], dtype)
    got = index("scatter_add", s, s.put(x), s.put(values), s.put(k)).get()
    assert_same(got[:3], np.array([inf, nan, nan], dtype))
    x[5] = 258
    assert_identical(got[3:], x[3:])


@on_sim(0)
def test_terms_are_converted_first_and_may_overlap_the_sums(s, rng):
    k = rng.integers(0, 50, 50)
    for sums, terms in [("i4", "f4"), ("f8", "f4"), ("c16", "c8"), ("f4", "i2")]:
        x, values = (
            whole_numbers(rng, 50, sums),
            (whole_numbers(rng, 50, terms) * 1.5).astype(terms),
        )
        got = index("scatter_add", s, s.put(x), s.put(values), s.put(k)).get()
        assert_same(got, added(x, values.astype(sums), k, None))
    both = s.put(k)
    assert_same(index("scatter_add", s, both, both, both).get(), added(k, k, k, None))


@pytest.mark.parametrize("dtype", some([np.dtype(bool), *INTEGERS], "u1"))
def test_bincount_of_each_type(s, rng, dtype):
    for shape, bins in few([((0,), 3), ((9,), 120), ((70, 300), 2), ((5001,), 90)], ((5001,), 90)):
        x = laid_out(rng.integers(0, bins, shape).astype(dtype), LAYOUTS[len(shape) - 1])
        got = bincount(s, s.empty((bins,), "i8"), s.put(x)).get()
        assert_same(got, np.bincount(x.ravel().astype("i8"), minlength=bins))


@pytest.mark.parametrize("dtype", some(DTYPES, "f4", "i4"))
@pytest.mark.parametrize("layout", few(LAYOUTS[::4], LAYOUTS[4]))
@on_sim(0)
def test_bincount_converts_its_counts(s, rng, dtype, layout):
    x = rng.integers(0, 40, 90000 if s.device == "cpu" else 4500)
    got = bincount(s, s.empty((41,), dtype, layout), s.put(x)).get()
    assert_same(got, np.bincount(x, minlength=41).astype(dtype))


@pytest.mark.parametrize("unordered", [False, True])
@pytest.mark.parametrize("dtype", few(["f2", "f4", "f8", "i2"], "f4"))
@pytest.mark.parametrize("shape", few([(60, 90), (90,), ()], (60, 90)))
@on_sim(0)
def test_bincount_with_weights(s, rng, unordered, dtype, shape):
    x, weights = rng.integers(0, 30, (60, 90)), sample(rng, shape, dtype)
    flat = np.broadcast_to(weights, x.shape).ravel().astype("f8")
    got = bincount(s, s.empty((33,), "f8"), s.put(x), s.put(weights), unordered).get()
    bound = 200 * epsilon("f8") * np.bincount(x.ravel(), abs(flat), 33)
    assert_within(got, np.bincount(x.ravel(), flat, 33), bound)


@on_sim(0)
def test_bincount_over_its_own_input_and_of_unusual_bools(s):
    both = s.put(np.array([3, 1, 3, 0]))
    assert list(bincount(s, both, both, both).get()) == [0, 1, 0, 6]
    bools = s.put(np.array([0, 1, 2, 255], "u1").view(bool))
    assert list(bincount(s, s.empty((2,), "i8"), bools).get()) == [1, 3]


@pytest.mark.parametrize("bad", few([-1, 4, -(2**63), 2**64 - 1], -1))
@pytest.mark.parametrize("count", few([3, 5000], 3))
@pytest.mark.parametrize("weighted", [False, True])
@on_sim(1)
def test_a_value_that_has_no_bin_fails_the_stream_and_is_left_out(s, bad, count, weighted):
    x = s.put(np.array([3] * count + [bad, 0], "u8" if bad >= 2**63 else "i8"))
    dst = s.empty((4,), "f4" if weighted else "i8")
    with pytest.raises(Error, match=f"INVALID .*the value {bad} of a bincount .* for 4 bins"):
        bincount(s, dst, x, s.put(np.ones(count + 2, "f4")) if weighted else None)
        s.wait()
    assert list(dst.get()) == [1, 0, 0, count]


@pytest.mark.parametrize("unordered", [False, True])
@on_sim(0)
def test_a_plan_reads_its_indices_anew(s, rng, unordered):
    k, values = s.put(np.zeros(600, "i4")), whole_numbers(rng, 600, "f4")
    dst, plan = s.empty((700,), "f4"), P()
    weights = s.put(values)
    call("plan_begin", s)
    bincount(s, dst, k, weights, unordered)
    call("plan_end", s, c.byref(plan))
    for places in (700, 1, 40):
        drawn = rng.integers(0, places, 600).astype("i4")
        s.copy(k, s.put(drawn))
        call("plan_run", s, plan)
        assert_same(dst.get(), np.bincount(drawn, values, 700).astype("f4"))
    lib.gs_plan_release(plan)


@on_sim(0)
def test_scratch_memory_follows_the_indices_and_not_the_rows(s, rng):
    s = Stream(s.device, 2)
    dst, values = s.put(np.zeros((4000, 256), "f4")), s.put(np.ones((1000, 256), "f4"))
    k = s.put(rng.integers(0, 4000, 1000))
    s.peak_bytes()
    index("scatter_add", s, dst, values, k, 0)
    assert s.peak_bytes() < 600_000


@full_only
@pytest.mark.parametrize(
    "tuning",
    [
        "add_sorted_entries=8,add_sorted_bytes=1,add_carried_size=0,add_private_kib=0",
        "add_sorted_entries=128,add_sorted_bytes=256,add_atomic_size=4,add_private_threads=32",
    ],
)
def test_other_tunings(gpu, rng, monkeypatch, tuning):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", f"{SORTED},{tuning}")
    for shape, unordered in [((9,), False), ((9, 8), False), ((9,), True), ((900, 8), True)]:
        x, values = whole_numbers(rng, shape, "f4"), whole_numbers(rng, (4500, *shape[1:]), "f4")
        check(gpu, x, values, skewed(rng, shape[0], 4500), 0, unordered=unordered)


@full_only
def test_the_vector_atomics_of_hopper():
    here = ROOT / "tests"
    files = here / "test_accumulate.py", here / "test_move_paths.py"
    chosen = "(test_unordered and sim and 900 and not wide) or pair_of_halves"
    done = run(sys.executable, "-m", "pytest", "-q", *files, "-k", chosen, GRIDSTRIDE_SIM_ARCH=90)
    assert done.returncode == 0, done.stdout


def test_bad_sums():
    s = Stream("cpu")
    x, k, triples = s.put(np.zeros(4, "f4")), s.put(np.zeros(2, "i8")), s.empty((2,), TRIPLE)
    for message, work in [
        ("TYPE .*src is f32, but must be integers", lambda: bincount(s, x, x)),
        ("TYPE .*not a number", lambda: bincount(s, triples, k)),
        ("TYPE .*weights is triple", lambda: bincount(s, x, k, triples)),
        ("SHAPE .*one row of bins", lambda: bincount(s, s.empty((2, 2), "i8"), k)),
        ("SHAPE .*weights is \\(4,\\)", lambda: bincount(s, x, k, x)),
        ("the value 0 of a bincount .* 0 bins", lambda: bincount(s, s.empty((0,), "i8"), k)),
        ("src is NULL", lambda: bincount(s, x, None)),
        ("only for gs_scatter_add", lambda: index("scatter", s, x, k, k, unordered=True)),
    ]:
        with pytest.raises(Error, match=message):
            work()
