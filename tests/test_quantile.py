"""Medians and quantiles, which must equal NumPy's exactly."""

import numpy as np
import pytest
from binding import DTYPES, Error, P, Stream, c, call, dtype_code, lib
from cases import (
    LAYOUTS,
    PAIR,
    around,
    assert_same,
    few,
    full_only,
    full_only_if,
    laid_out,
    on_sim,
    packed,
    sample,
    shifted,
    some,
)
from ranks import METHODS, PATTERNS, SMALL_BLOCKS, median, patterned, quantile, tune

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BF16 = DTYPES[10]
ORDERED = [dtype for dtype in DTYPES if dtype.kind != "c"]


def data(rng, shape, dtype):
    """NumPy's difference of two signed integers can overflow, so those keep to half their range."""
    x = sample(rng, shape, dtype)
    return x // 2 if x.dtype.kind == "i" else x


def check_median(s, x, axis=None, layout=packed, keepdims=False):
    if x.dtype == BF16:
        want = np.asarray(np.median(x.astype("f4"), axis, keepdims=keepdims)).astype(BF16)
    else:
        want = np.asarray(np.median(x, axis, keepdims=keepdims))
    assert lib.gs_quantile_result(dtype_code(x.dtype), 0) == dtype_code(want.dtype)
    assert_same(median(s, s.empty(want.shape, want.dtype, layout), s.put(x), axis).get(), want)


def check_quantile(s, x, q, axis=None, method="linear", layout=packed, keepdims=False):
    blends = method in ("linear", "midpoint")
    reference = x.astype("u1") if x.dtype.kind == "b" and blends else x
    want = np.asarray(np.quantile(reference, q, axis, method=method, keepdims=keepdims))
    if np.ndim(q) == 0:
        code = lib.gs_quantile_result(dtype_code(x.dtype), METHODS.index(method))
        assert code == dtype_code(want.dtype)
    elif blends:
        want = want.astype("f8")
    dst = s.empty(want.shape, want.dtype, layout)
    assert_same(quantile(s, dst, s.put(x), q, axis, method).get(), want)


@on_sim(1)
def test_lengths_at_tile_edges(s, rng):
    """Networks, teams, blocks, and long lines. Odd lengths start rows anywhere in a pack."""
    edges = [*range(1, 10), *around(16, 32, 64, 128, 256, 512, 16384, 65536)]
    for length in edges if s.device == "cpu" else few(edges, 63, 514):
        rows = 35 if length < 300 else 3
        check_median(s, laid_out(sample(rng, (rows, length), "f4"), shifted), 1)


@pytest.mark.parametrize("dtype", some(ORDERED, "?", "i8", "f2", "f8"))
@on_sim(1)
def test_types(s, rng, dtype, monkeypatch):
    tune(monkeypatch, SMALL_BLOCKS)
    for shape in [(19, 12), *few([(3, 300)]), (2, 70000 if s.device == "cpu" else 3000)]:
        x = data(rng, shape, dtype)
        check_median(s, x, 1)
        if dtype != BF16 and (s.device == "cpu" or few([True])):
            check_quantile(s, x, 0.37, 1)
            check_quantile(s, x, [0.9, 0.123], 1)
            check_quantile(s, x, 0.37, 1, "higher")


@pytest.mark.parametrize("method", METHODS[:-1])
@on_sim(0)
def test_methods(s, rng, method):
    """Positions that are whole, half way, and neither, with infinities beside them."""
    for length in [1, 2, 9, 11]:
        x = sample(rng, (40, length), "f4")
        x[rng.random(x.shape) < 0.15] = np.inf
        x[rng.random(x.shape) < 0.1] = -np.inf
        x[rng.random(x.shape) < 0.1] = 3e38
        every = [*np.linspace(0, 1, 81), *rng.random(5)]
        check_quantile(s, x, every, 1, method)
        for q in every[::5]:
            check_quantile(s, x, float(q), 1, method)
        check_median(s, x, 1)


@pytest.mark.parametrize("pattern", PATTERNS)
@on_sim(2)
def test_patterns(s, rng, pattern, monkeypatch):
    check_median(s, patterned(rng, (3, 514), pattern), 1)
    tune(monkeypatch, SMALL_BLOCKS)
    x = patterned(rng, (2, 70001 if s.device == "cpu" else 5001), pattern)
    check_quantile(s, x, [0, 0.2501, 0.75, 1], 1)


@on_sim(0)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_nan_spoils_only_its_line(s, rng, dtype):
    for length in [7, 600, 66000]:
        x = sample(rng, (4, length), dtype)
        x[0, 0], x[2, -1], x[3, 1] = np.nan, -np.nan, np.inf
        check_median(s, x, 1)
        check_quantile(s, x, 0.0, 1, "lower")
        check_quantile(s, x, np.linspace(0, 1, 20), 1)


def test_many_quantiles(s, rng):
    """Several batches of selections, and then a sort."""
    full_only_if(s.device == "sim")
    for length in [600, 66000]:
        x = sample(rng, (2, length), "f4")
        for count in [5, 16, 17, 130]:
            check_quantile(s, x, rng.random(count), 1)


def test_neighbours_on_two_sides_of_a_gap(s, rng):
    full_only_if(s.device == "sim")
    for length in [600, 66000]:
        for spread in [0, 1]:
            x = rng.permutation(np.repeat([-5, 7], length // 2) + spread * rng.random(length))
            check_median(s, x)
            check_quantile(s, x, [0.49, 0.5, 0.51])


@pytest.mark.parametrize("layout", LAYOUTS)
@on_sim(0)
def test_axes_and_views(s, rng, layout):
    for shape in [(5, 6, 20), (3, 300, 2)]:
        x = laid_out(sample(rng, shape, "f4"), layout)
        for axis in [0, 1, -1, (0, 2), (1, 2), None]:
            check_median(s, x, axis, layout, keepdims=axis == 1)
            check_quantile(s, x, [0.3, 0.6], axis, layout=layout, keepdims=axis == (0, 2))
    check_median(s, np.broadcast_to(sample(rng, (4, 1), "f4"), (4, 2000)), 1)
    check_median(s, np.array(3, "f4"))
    check_quantile(s, sample(rng, (2,) * 8, "f4"), [0.1, 0.2], 3)


def test_overlap_another_type_and_a_plan(s, rng, monkeypatch):
    full_only_if(s.device == "sim")
    tune(monkeypatch, SMALL_BLOCKS)
    x = sample(rng, (3, 5001), "f4") * 100
    src, whole, plan = s.put(x), s.empty((3,), "i4"), P()
    call("plan_begin", s)
    median(s, whole, src, 1)
    quantile(s, src.slice(1, 0, 1), src, 0.25, 1)
    call("plan_end", s, c.byref(plan))
    for _ in range(2):
        call("plan_run", s, plan)
        assert_same(whole.get(), np.median(x, 1).astype("i4"))
        x[:, 0] = np.quantile(x, 0.25, 1)
        assert_same(src.get(), x)
    lib.gs_plan_release(plan)


def test_where_numpy_overflows():
    s = Stream("cpu")
    for x, q, want in [
        (np.array([-128, 127], "i1"), 0.25, np.float64(-64.25)),
        (np.array([-(2**63), 2**63 - 1]), 0.5, np.float64(0)),
        (np.ones(70000, "f2"), 1, np.float16(1)),
    ]:
        assert_same(quantile(s, s.empty((), want.dtype), s.put(x), q).get(), want)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_sample_that_misleads(rng, threads):
    """The data differs exactly where src/cpu/quantile.c samples it."""
    n = np.arange(2048, dtype="u8")
    sampled = 64 * n + (n * n * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(58))
    for planted in [9, -9, np.resize([-9, 9], 2048)]:
        x = sample(rng, 64 * 2048, "f4")
        x[sampled] = planted
        check_median(Stream("cpu", threads), x)


@full_only
def test_random_cases(s, rng, monkeypatch):
    tune(monkeypatch, SMALL_BLOCKS)
    types = [dtype for dtype in ORDERED if dtype != BF16]
    for _ in range(400 if s.device == "cpu" else 25):
        shape = [int(2 ** rng.uniform(0, 3)) for _ in range(rng.integers(1, 4))]
        axis = int(rng.integers(len(shape)))
        shape[axis] = int(2 ** rng.uniform(0, 15.9 if s.device == "cpu" else 12))
        layout = LAYOUTS[rng.integers(len(LAYOUTS))]
        x = laid_out(data(rng, shape, types[rng.integers(len(types))]), layout)
        q = rng.random(rng.integers(1, 7)) if rng.integers(2) else rng.random()
        check_quantile(s, x, q, axis, METHODS[rng.integers(5)], layout)


def test_empty_input_and_errors(s):
    src, dst, empty = s.empty((2, 5), "f4"), s.empty((2,), "f4"), s.empty((2, 0), "f4")
    assert np.isnan(median(s, dst, empty, 1).get()).all()
    median(s, s.empty((0,), "f4"), empty, 0)
    quantile(s, s.empty((0, 2), "f4"), src, [], 1)
    for message, arguments in {
        r"INVALID.*q\[0\] is 1.5": (dst, src, 1.5, 1),
        r"INVALID.*q\[1\] is -?nan": (s.empty((2, 2), "f4"), src, [0, np.nan], 1),
        "INVALID.*5 is not a gs_quantile_method": (dst, src, 0.5, 1, "unknown"),
        "INVALID.*dst is NULL": (None, src, 0.5, 1),
        "SHAPE.*empty line": (dst, empty, 0.5, 1),
        "SHAPE.*no axis 2": (dst, src, 0.5, 2),
        r"SHAPE.*dst is \(2,?\).*\(3, 2\)": (dst, src, [0, 0.5, 1], 1),
        r"SHAPE.*dst is \(2,?\).*\(5,?\)": (dst, src, 0.5, 0),
        "TYPE.*src is c64": (dst, s.empty((2, 5), "c8"), 0.5, 1),
        "TYPE.*struct": (s.empty((2,), PAIR), src, 0.5, 1),
    }.items():
        with pytest.raises(Error, match=message):
            quantile(s, *arguments)
    with pytest.raises(Error, match="SHAPE"):
        median(s, s.empty((1, 2), "f4"), src, 1)
    assert lib.gs_quantile_result(dtype_code(np.dtype("c8")), 0) == 0
    assert lib.gs_quantile_result(dtype_code(np.dtype("f4")), 5) == 0


@on_sim(1)
@pytest.mark.parametrize("dtype", few(["f4", "f8", "i4", "i2"], "f4"))
def test_long_lines_in_which_few_values_repeat(s, rng, dtype):
    """The values that repeat differ only in their last digits, and others lie between them."""
    start = np.array(1000, dtype)
    step = np.spacing(start) if start.dtype.kind == "f" else 1
    for share in few([0.5, 0.95, 1], 0.95):
        x = start + (step * rng.integers(0, 4000, 40_001)).astype(dtype)
        repeated = start + (step * rng.choice([1500, 1501, 2600], x.shape)).astype(dtype)
        x = np.where(rng.random(x.shape) < share, repeated, x)
        check_quantile(s, x, [0.01, 0.3, 0.5, 0.9], method="lower")
