"""Correlation, pooling and stencils, against NumPy's padding and windows, and against SciPy.

The calls here pass the shorter option structs that have no constant."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from algorithms import BOUNDARIES, CENTER, correlate, pool, stencil
from binding import DTYPES, Error, Stream, bf16
from cases import (
    FULL,
    LAYOUTS,
    PAIR,
    around,
    assert_identical,
    assert_same,
    assert_within,
    epsilon,
    few,
    is_floating,
    laid_out,
    on_sim,
    packed,
    records,
    sample,
    shifted,
    some,
    stepped,
    transposed,
    wide,
)
from scipy import ndimage, signal
from sliding import windows


def check_correlation(s, x, weights, layout=packed, **chosen):
    each, precise = windows(wide(x), weights.shape, **chosen), wide(weights)
    axes = tuple(range(-weights.ndim, 0))
    expected = (each * precise.conj()).sum(axes)
    dtype = x.dtype if is_floating(x.dtype) else expected.dtype
    got = correlate(
        s, s.empty(expected.shape, dtype, layout), s.put(x), s.put(weights), **chosen
    ).get()
    if not is_floating(x.dtype):
        return assert_same(got, expected)
    bound = (weights.size + 2) * epsilon("f8" if dtype in ("f8", "c16") else "f4")
    rounding = epsilon(dtype) * (abs(expected) + 2**-14) if dtype.itemsize == 2 else 0
    return assert_within(got, expected, bound * (abs(each) * abs(precise)).sum(axes) + rounding)


def test_lines_at_tile_edges(s, rng):
    weights = sample(rng, 7, "f4")
    for size in [1, 2, 7, *around(2048, 2304, 2816, 3840), 3 * 3840 + 6]:
        x = laid_out(sample(rng, size, "f4"), shifted)
        check_correlation(s, x, weights, boundary="zero", origin=[CENTER])
        if size >= 7:
            check_correlation(s, x, weights)


def test_planes_at_tile_edges(s, rng):
    weights = sample(rng, (5, 5), "f4")
    for shape in [(1, 1), (15, 127), (16, 128), (17, 129), (33, 255), (70, 400)]:
        check_correlation(
            s, sample(rng, shape, "f4"), weights, boundary="zero", origin=[CENTER] * 2
        )


@pytest.mark.parametrize("boundary", BOUNDARIES[1:])
@on_sim(2)
def test_boundaries_and_origins(s, rng, boundary):
    weights = sample(rng, 7, "f4")
    for size in [1, 2, 3, 1500]:
        for origin in [0, 2, 6, -9, 40]:
            check_correlation(
                s, sample(rng, size, "f4"), weights, boundary=boundary, origin=[origin]
            )
        check_correlation(s, sample(rng, size, "f4"), weights, boundary=boundary, full=True)


@pytest.mark.parametrize("boundary", few(BOUNDARIES, "reflect"))
@pytest.mark.parametrize(
    "shape, window, stride",
    [
        ((3, 700), (150,), ()),
        ((2, 30, 70), (11, 12), ()),
        ((6, 20, 60), (3, 2, 3), (2, 1, 2)),
        ((500, 4, 5), (2, 3), ()),
    ]
    + few(
        [
            ((3000,), (1,), ()),
            ((3000,), (1100,), ()),
            ((90, 70), (40, 1), ()),
            ((2, 3, 200), (4,), (3,)),
            ((64, 300), (3, 3), (5, 7)),
            ((300, 3), (2,), ()),
            ((40, 200), (2, 33), (4, 4)),
            ((9, 9), (9, 9), ()),
        ]
    ),
)
@on_sim(3)
def test_windows_of_each_shape(s, rng, shape, window, stride, boundary):
    origin = [] if boundary == "valid" else [CENTER] * len(window)
    x, weights = sample(rng, shape, "f4"), sample(rng, window, "f4")
    check_correlation(s, x, weights, boundary=boundary, origin=origin, stride=stride)


@pytest.mark.parametrize("dtype", some(DTYPES[1:], "i2", "c8"))
@on_sim(1)
def test_types(s, rng, dtype):
    for shape, window in few(
        [((40, 90), (3, 4)), ((2000,), (20,)), ((3, 3), (2, 2))], ((40, 90), (3, 4))
    ):
        x, weights = sample(rng, shape, dtype), sample(rng, window, dtype)
        if not is_floating(dtype):
            weights = weights.astype("u8" if dtype.kind == "u" else "i8")
        check_correlation(s, x, weights, boundary="clamp")


@pytest.mark.parametrize("layout", few(LAYOUTS, transposed, stepped))
@on_sim(1)
def test_views(s, rng, layout):
    x, weights = (laid_out(sample(rng, shape, "f4"), layout) for shape in [(2, 40, 300), (5, 5)])
    check_correlation(s, x, weights, layout, boundary="zero", origin=[1, 4])


@pytest.mark.parametrize("function", ["correlate", "convolve"])
@on_sim(1)
def test_numpy_and_scipy_agree(s, rng, function):
    x = sample(rng, 60, "c16")
    for taps in [4, 5]:
        weights = sample(rng, taps, "c16")
        for mode, chosen in dict(
            valid={}, same=dict(boundary="zero", origin=[CENTER]), full=dict(full=True)
        ).items():
            expected = getattr(np, function)(x, weights, mode)
            got = correlate(
                s, s.empty(expected.shape, "c16"), s.put(x), s.put(weights), function, **chosen
            )
            assert_within(got.get(), expected, 1e-13)
    dst = correlate(s, s.empty((60,), "c16"), s.put(x), s.put(weights), "convolve", boundary="zero")
    assert_within(dst.get(), signal.lfilter(weights, 1, x), 1e-13)
    image, weights = sample(rng, (9, 8), "f4"), sample(rng, (5, 3), "f4")
    for ours, theirs in few(
        [("reflect", "mirror"), ("symmetric", "reflect"), ("wrap", "wrap")], ("reflect", "mirror")
    ):
        both = s.put(image)
        correlate(s, both, both, s.put(weights), function, boundary=ours, origin=[CENTER] * 2)
        assert_within(both.get(), getattr(ndimage, function)(image, weights, mode=theirs), 1e-5)


def test_random_windows(s, rng):
    for _ in range(150 if s.device == "cpu" else 25 if FULL else 3):
        rank = int(rng.integers(1, 4))
        window = tuple(rng.integers(1, [70, 12, 5][rank - 1], rank))
        shape = (
            *rng.integers(1, 4, rng.integers(3)),
            *rng.integers(1, [3000, 90, 20][rank - 1], rank),
        )
        chosen = dict(
            boundary=BOUNDARIES[rng.integers(1, 6)],
            stride=list(rng.choice([1, 1, 1, 2, 3, 9], rank)),
        )
        chosen.update(
            [dict(origin=list(rng.integers(-5, 15, rank))), dict(full=True)][rng.integers(2)]
        )
        layout = LAYOUTS[rng.integers(len(LAYOUTS))]
        x = laid_out(sample(rng, shape, "i4"), layout)
        check_correlation(s, x, sample(rng, window, "i8"), layout, **chosen)
        check_pool(s, x, "max", window, **chosen)


def test_results_too_large_for_the_cache(rng):
    """The CPU streams these past it."""
    s, x = Stream("cpu"), sample(rng, 2**23 + 1003, "f4")
    got = pool(s, s.empty((len(x) - 1,), "f4", shifted), s.put(x), "max", (2,))
    assert_identical(got.get(), np.maximum(x[:-1], x[1:]))


def test_infinities_reach_only_their_own_windows(s):
    x = np.ones((3, 700), "f4")
    x[1, 300] = np.inf
    check_correlation(s, x, np.ones(151, "f4"), boundary="reflect")


def test_two_threads_with_different_filters(s, rng):
    x, filters = sample(rng, 5000, "f4"), [sample(rng, 7, "f4") for _ in range(2)]

    def repeat(weights):
        own = Stream(s.device)
        for _ in range(5 if s.device == "sim" else 200):
            check_correlation(own, x, weights)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(repeat, filters))


def check_pool(s, x, kind, window, **chosen):
    each, axes = windows(wide(x), window, **chosen), tuple(range(-len(window), 0))
    expected = getattr(np, kind)(
        each.astype("f8") if kind == "mean" and not is_floating(x.dtype) else each, axes
    )
    dtype = x.dtype if is_floating(x.dtype) else expected.dtype
    got = pool(s, s.empty(expected.shape, dtype), s.put(x), kind, window, **chosen).get()
    exact = kind in ("min", "max") or not is_floating(np.dtype(dtype))
    if exact:
        return assert_same(got, expected.astype(dtype))
    size = getattr(np, kind)(abs(each.astype(np.clongdouble)), axes)
    return assert_within(got, expected, (np.prod(window) + 1) * epsilon(dtype) * size)


@pytest.mark.parametrize("kind", ["sum", "mean", "min", "max"])
@on_sim(2)
def test_pooling_of_each_shape(s, rng, kind):
    x = sample(rng, (2, 41, 300), "f4")
    x[0, 7, 9] = np.nan
    cases = [
        ((3,), dict(boundary="zero", origin=[2])),
        ((3,), dict(stride=[3])),
        ((2, 2), dict(stride=[2, 2])),
        ((41, 50), dict(stride=[41, 50], boundary="clamp")),
    ]
    for window, chosen in few(cases, cases[["sum", "mean", "max", "min"].index(kind)]):
        check_pool(s, x, kind, window, **chosen)


SIDE_BY_SIDE = [
    (bf16, (3, 8, 64), (2, 2)),
    ("f4", (2, 9, 36), (3, 3)),
    ("u1", (5, 8, 48), (4, 4)),
    ("f8", (17, 26), (8, 8)),
    ("f4", (4, 6, 22), (2, 3, 2)),
]


@on_sim(1)
@pytest.mark.parametrize("kind", few(["mean", "max"], "max"))
@pytest.mark.parametrize("dtype, shape, window", few(SIDE_BY_SIDE, SIDE_BY_SIDE[0]), ids=str)
def test_windows_that_lie_side_by_side(s, rng, kind, dtype, shape, window):
    for layout in few(LAYOUTS, packed):
        x = laid_out(sample(rng, shape, dtype), layout)
        check_pool(s, x, kind, window, stride=list(window))


@on_sim(1)
@pytest.mark.parametrize("boundary", few(BOUNDARIES, "symmetric"))
def test_a_stack_of_small_planes(s, rng, boundary):
    for shape in few([(30, 6, 9), (2, 7, 16, 27), (9, 8, 42)], (30, 6, 9)):
        x, weights = sample(rng, shape, "f4"), sample(rng, (3, 3, 3), "f4")
        check_correlation(s, x, weights, boundary=boundary)


@pytest.mark.parametrize("kind", few(["sum", "mean", "max"], "mean"))
@pytest.mark.parametrize("dtype", some(DTYPES, "u1"))
def test_pooling_types(s, rng, dtype, kind):
    check_pool(s, sample(rng, (30, 100), dtype), kind, (2, 3), boundary="wrap")


def test_nothing_to_slide_over(s):
    for shape in [(0,), (0, 9)]:
        pool(s, s.empty(shape, "f4"), s.empty(shape, "f4"), "max", (3,), boundary="wrap").get()
        stencil(s, s.empty(shape, "f4"), s.empty(shape, "f4"), "x(1)", boundary="wrap").get()


@pytest.mark.parametrize("boundary", few(BOUNDARIES, "valid", "zero", "wrap"))
@on_sim(2)
def test_stencils_of_each_shape(s, rng, boundary):
    code = "x(-2, 0, 0) + 3 * x(0, 1, -1) - k * x(1) + x + i2"
    shapes = [(3, 2, 3), (2, 5, 6, 7), (20, 60, 70)]
    for shape in few(shapes, shapes[1 + (boundary == "zero")]):
        x = laid_out(sample(rng, shape, "i4") >> 8, stepped)
        origin = () if boundary == "valid" else (2, 0, 1)
        each = windows(x, (3, 2, 3), boundary, origin)
        expected = (
            each[..., 0, 0, 1]
            + 3 * each[..., 2, 1, 0]
            - 5 * each[..., 2, 0, 2]
            + each[..., 2, 0, 1]
        )
        expected += np.indices(expected.shape, "i4")[2]
        assert_same(
            stencil(s, s.empty(expected.shape, "i4"), s.put(x), code, dict(k=5), boundary).get(),
            expected,
        )


def test_a_stencil_with_loops_in_place(s, rng):
    """One step of Conway's life."""
    board = (rng.random((50, 60)) < 0.4).astype("u1")
    code = """int n = 0;
              for (int a = -1; a <= 1; a++) for (int b = -1; b <= 1; b++) n += x(a, b);
              n == 3 || (n == 4 && x(0, 0))"""
    around_each, both = ndimage.correlate(board, np.ones((3, 3), "u1"), mode="wrap"), s.put(board)
    expected = (around_each == 3) | (around_each == 4) & (board == 1)
    assert_same(stencil(s, both, both, code, boundary="wrap").get(), expected.astype("u1"))


def test_a_stencil_on_structs_and_halves(s, rng):
    x = records(rng, 100, PAIR)
    expected = x.copy()
    expected["key"] = np.append(x["key"][1:], 0)
    got = stencil(
        s,
        s.empty(x.shape, PAIR),
        s.put(x),
        "(pair){x(1).key, x.tag}",
        boundary="zero",
        header="#define at 1",
    )
    assert_identical(got.get(), expected)
    h = sample(rng, 100, "f2")
    got = stencil(
        s, s.empty((99,), "f4"), s.put(h), "(x(1) - x(0)) * w", dict(w=s.put(np.full(99, 2, "f4")))
    )
    assert_same(got.get(), np.diff(h.astype("f4")) * 2)


def test_bad_windows():
    s = Stream("cpu")
    x, dst = s.put(np.zeros((4, 9), "f4")), s.empty((4, 9), "f4")
    for message, window, chosen in [
        ("each extent must be from 1", (0,), {}),
        ("each extent must be from 1", (2, -1), {}),
        ("does not fit in src", (10,), {}),
        ("more dimensions than src", (1, 1, 1), {}),
        ("1 to 3 dimensions, not 0", (), {}),
        ("but the result is \\(4, 7\\)", (3,), {}),
        ("a stride of -1", (3,), dict(stride=[-1])),
        ("no axis 1 for an origin or a stride", (3,), dict(stride=[1, 2])),
        ("no choice of origin", (3,), dict(origin=[1])),
        ("an origin of", (3,), dict(boundary="zero", origin=[2**41])),
        ("limit of 2\\^40 elements", (2**30, 2**30), dict(boundary="zero")),
        ("9 is not a gs_boundary", (3,), dict(boundary=9)),
    ]:
        with pytest.raises(Error, match=message):
            pool(s, dst, x, "sum", window, **chosen)
    with pytest.raises(Error, match="each extent must be from 1"):
        correlate(s, dst, x, s.empty((0,), "f4"))
    for message, code, boundary in [
        ("must be written as a number", "x(i)", "valid"),
        ("does not fit in src", "x(9)", "valid"),
        ("has 3 offsets", "x(0, 0, 0)", "zero"),
        ("at most 3 offsets", "x(0, 0, 0, 0)", "zero"),
        ("must be an integer", "x(0.5)", "zero"),
        ("GS_ERROR_COMPILE", "x(0) = 1", "zero"),
        ("past the limit of 2\\^40", "x(9999999999999)", "zero"),
    ]:
        with pytest.raises(Error, match=message):
            stencil(s, dst, x, code, boundary=boundary)
