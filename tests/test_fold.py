"""Reductions, scans and dot, against NumPy in higher precision."""

import itertools

import numpy as np
import pytest
from binding import DTYPES, OPS, REALS, Error, Stream, c, dtype_code, lib, make_op, struct_dtype
from cases import (
    EDGES,
    FULL,
    LAYOUTS,
    SHAPES,
    assert_same,
    assert_within,
    epsilon,
    few,
    full_only_if,
    is_floating,
    laid_out,
    on_sim,
    sample,
    shifted,
    some,
    stepped,
    wide,
)

# Maps t -> m t + c, composed in order: associative, and wrong under any other order.
AFFINE = struct_dtype("affine", [("m", "u4"), ("c", "u4")])
COMPOSE = ("(affine){a.m * b.m, a.c * b.m + b.c}", "(affine){1, 0}")


@pytest.fixture
def variant(request):
    """Which parameter `s` has, such as "sim-wide". Every kernel on sim takes a compilation, so
    `make test` gives sim a sample of the cases that the cpu gets."""
    return request.node.callspec.params["s"]


def result_dtype(op, dtype):
    return DTYPES[lib.gs_op_result(c.byref(make_op(op)), dtype_code(np.dtype(dtype))) - 1]


def data_for(rng, op, shape, dtype):
    """Values for which the operator's result depends on all of them."""
    values = sample(rng, shape, dtype)
    if op == "prod" and is_floating(values.dtype):
        return (1 + wide(values) / 64).astype(dtype)
    if op == "prod" and values.dtype.kind != "b":
        return values | 1
    if op in ("any", "all"):
        return np.where((rng.random(shape) < 0.02) == (op == "any"), values, 0).astype(dtype)
    return values


def running(op, values, axis):
    """NumPy's inclusive scan."""
    values = wide(values)
    if op.startswith("arg"):
        best = np.moveaxis(running(op[3:], values, axis), axis, -1)
        moved = np.diff(best.astype(object), prepend=best[..., :1].astype(object)) != 0
        places = np.maximum.accumulate(moved * np.arange(best.shape[-1]), -1)
        return np.moveaxis(places, -1, axis)
    if op in ("sum", "prod"):
        return getattr(np, "cum" + op)(values, axis)
    ufunc = dict(min=np.minimum, max=np.maximum, any=np.logical_or, all=np.logical_and)[op]
    return ufunc.accumulate(values != 0 if op in ("any", "all") else values, axis)


def check(actual, op, values, evaluate):
    """Exact, but for the documented bound on float sums and a rounding a step on products."""
    expected = evaluate(op, wide(values))
    if op not in ("sum", "prod") or not is_floating(values.dtype):
        return assert_same(actual, np.asarray(expected).astype(actual.dtype))
    step = epsilon("f4" if values.dtype in REALS[:2] else values.dtype)
    error = 40 * evaluate(op, abs(wide(values))) if op == "sum" else 2 * values.size * abs(expected)
    assert_within(actual, expected, step * error + epsilon(actual.dtype) * (abs(expected) + 1e-4))


def check_reduce(s, op, values, axis=None, layout=np.empty):
    dst = s.empty(
        np.zeros(values.shape, bool).any(axis).shape, result_dtype(op, values.dtype), layout
    )
    actual = s.reduce(dst, s.put(values), op, axis).get()
    check(actual, op, values, lambda name, x: getattr(np, name)(x, axis))


def check_scan(s, op, values, axis=None, layout=np.empty):
    dst = s.empty(values.shape, result_dtype(op, values.dtype), layout)
    actual = s.scan(dst, s.put(values), op, axis).get()
    if axis is None:
        actual, values, axis = actual.ravel(), values.ravel(), 0
    check(actual, op, values, lambda name, x: running(name, x, axis))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_result_types_are_numpys(dtype):
    for op in OPS[1:]:
        assert result_dtype(op, dtype) == getattr(np, op)(np.ones(2, dtype)).dtype


@on_sim(3)
@pytest.mark.parametrize("op", OPS[1:])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_operator_on_each_type(s, rng, op, dtype):
    """On sim, `make test` takes one type and one axis for each operator, in rotation."""
    number, axes = OPS[1:].index(op), [None, 0, 1]
    if s.device == "sim":
        full_only_if(dtype != DTYPES[2 * number % len(DTYPES)])
        axes = few(axes, axes[number % len(axes)])
    values = data_for(rng, op, (300, 48), dtype)
    for axis in axes:
        check_reduce(s, op, values, axis)
        check_scan(s, op, values, axis)


@on_sim(1)
@pytest.mark.parametrize(
    "op, dtype", [("sum", "f4"), ("sum", "i4"), ("sum", "u1"), ("argmax", "i2")]
)
def test_tile_edges(s, variant, rng, op, dtype):
    usual = {"sim": ["f4"], "sim-wide": ["u1"]}
    full_only_if(variant in usual and dtype not in usual[variant])
    for n in EDGES:
        values = sample(rng, n, dtype)
        check_reduce(s, op, values)
        check_scan(s, op, values)


@on_sim(3)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(
    "dtype", some([np.dtype(t) for t in ("i4", "u1", "f4", "f8")], "i4"), ids=str
)
def test_each_axis_of_each_shape(s, variant, rng, shape, dtype):
    usual = {
        "sim": [(1, 1), (70, 8), (65, 257), (2, 20001), (9000, 3), (8500, 259), (6, 300, 4)],
        "sim-wide": [(33, 100)],
    }
    full_only_if(variant in usual and shape not in usual[variant])
    values = sample(rng, shape, dtype)
    for axis in {0, 1, len(shape) - 1}:
        check_reduce(s, "sum", values, axis)
        check_scan(s, "sum", values, axis - len(shape))


@on_sim(0)
def test_random_views(s, rng):
    usual = 10 if s.device == "sim" else 30
    for _ in range(120 if FULL else usual):
        shape = tuple(int(n) for n in rng.choice([1, 2, 3, 8, 12, 70], rng.integers(0, 4)))
        op = str(rng.choice(["sum", "max", "argmin"]))
        values = laid_out(np.array(rng.integers(-9, 9, shape), "i4"), rng.choice(LAYOUTS))
        axis = int(rng.integers(len(shape))) if shape and rng.random() < 0.7 else None
        check_reduce(s, op, values, axis, rng.choice(LAYOUTS))
        check_scan(s, op, values, axis, rng.choice(LAYOUTS))


def test_several_axes_and_kept_ones(s, rng):
    values = sample(rng, (5, 40, 6, 8), "i4")
    for axes in [(0, 2), (1, 3), (0, 1), (1, 2, -1)]:
        check_reduce(s, "sum", values, axes)
    expected = values.max(1, keepdims=True)
    assert_same(s.reduce(s.empty(expected.shape, "i4"), s.put(values), "max", 1).get(), expected)


def compose(maps, axis):
    """The inclusive scan, by doubling."""
    m, c = [np.moveaxis(maps[name], axis, 0).copy() for name in "mc"]
    for step in 2 ** np.arange(int(np.ceil(np.log2(len(m))))):
        c[step:], m[step:] = c[:-step] * m[step:] + c[step:], m[:-step] * m[step:]
    return np.moveaxis(c, 0, axis)


@on_sim(1)
@pytest.mark.parametrize("shape", [(1,), (33,), (4097,), (300_001,), *SHAPES[4:14]], ids=str)
def test_an_operator_that_does_not_commute(s, rng, shape):
    full_only_if(s.device == "sim" and shape not in [(300_001,), (65, 257)])
    maps = np.empty(shape, AFFINE)
    maps["m"], maps["c"] = sample(rng, shape, "u4") | 1, sample(rng, shape, "u4")
    for axis in range(len(shape)):
        expected = compose(maps, axis)
        last = np.take(expected, -1, axis)
        assert_same(
            s.reduce(s.empty(last.shape, AFFINE), s.put(maps), COMPOSE, axis).get()["c"], last
        )
        assert_same(s.scan(s.empty(shape, AFFINE), s.put(maps), COMPOSE, axis).get()["c"], expected)
        shifted = np.delete(np.insert(expected, 0, 0, axis), -1, axis)
        assert_same(
            s.scan(s.empty(shape, AFFINE), s.put(maps), COMPOSE, axis, True).get()["c"], shifted
        )
    flipped = s.reduce(s.empty((), AFFINE), s.put(maps.T), COMPOSE).get()
    assert flipped["c"] == compose(maps.T.ravel(), 0)[-1]


@on_sim(0)
def test_a_large_struct_with_its_operator_in_a_header(s, rng):
    header = """typedef struct { unsigned at[9]; } matrix;
        matrix unit(void) { return (matrix){{1, 0, 0, 0, 1, 0, 0, 0, 1}}; }
        matrix times(matrix a, matrix b) {
            matrix c = {{0}};
            for (int k = 0; k < 27; k++)
                c.at[k / 3] += a.at[k / 9 * 3 + k % 3] * b.at[k % 3 * 3 + k / 3 % 3];
            return c;
        }"""
    matrix = struct_dtype("matrix", [("at", "u4", (9,))])
    values = np.triu(sample(rng, (5000, 3, 3), "u4")) | np.eye(3, dtype="u4")
    expected = values.copy()
    for k in range(1, len(values)):
        expected[k] = expected[k - 1] @ values[k]
    src, op = s.put(values.reshape(-1).view(matrix)), ("times(a, b)", "unit()")
    scanned = s.scan(s.empty((5000,), matrix), src, op, header=header).get()
    assert_same(scanned["at"], expected.reshape(-1, 9))
    assert_same(
        s.reduce(s.empty((), matrix), src, op, header=header).get()["at"], expected[-1].ravel()
    )


def test_operators_on_numbers(s, rng):
    values = sample(rng, 70_001, "u2")
    assert s.to_host(s.put(values), ("a ^ b", "0", True), "u2") == np.bitwise_xor.reduce(values)
    sparse = np.where(rng.random(70_001) < 0.001, values, 0).astype("f4")
    latest = sparse[np.maximum.accumulate((sparse != 0) * np.arange(sparse.size))]
    assert_same(
        s.scan(s.empty(sparse.shape, "f4"), s.put(sparse), ("b ? b : a", "0")).get(), latest
    )


def test_fused_maps(s, rng):
    x, y = sample(rng, (200, 1), "u1"), sample(rng, (300,), "u1")
    source = "int d = x - y; d * d * k + i1", dict(x=s.put(x), y=s.put(y), k=3)
    values = (x.astype("i8") - y) ** 2 * 3 + np.arange(300)
    for axis in few([None, 0, 1], 0) if s.device == "sim" else [None, 0, 1]:
        for op in ("sum", "argmin"):
            expected = np.asarray(getattr(np, op)(values, axis))
            assert_same(s.reduce(s.empty(expected.shape, "i8"), source, op, axis).get(), expected)
        expected = np.cumsum(values, axis)
        assert_same(s.scan(s.empty(expected.shape, "i8"), source, "sum", axis).get(), expected)
    count = s.reduce(s.empty((), "i8"), ("x > y", source[1]), "sum")
    assert count.get() == (x > y).sum()


@on_sim(1)
@pytest.mark.parametrize("dtype", some(DTYPES, "?", "i1", "u8", "f2", "f4", "c8"), ids=str)
def test_dot(s, rng, dtype):
    full_only_if(s.device == "sim" and dtype.name not in ("int8", "float16"))
    for shape, axis in [
        ((0,), None),
        ((1,), None),
        ((70_001,), None),
        ((40, 52), 0),
        ((40, 52), 1),
    ]:
        x, y = sample(rng, shape, dtype), laid_out(sample(rng, shape, dtype), stepped)
        total = DTYPES[lib.gs_dot_result(dtype_code(dtype), dtype_code(dtype)) - 1]
        products = wide(x) * wide(y) if is_floating(dtype) else x.astype(total) * y.astype(total)
        expected = np.asarray(products.sum(axis))
        for other in (y, y.copy()):
            actual = s.dot(s.empty(expected.shape, total), s.put(x), s.put(other), axis).get()
            if is_floating(dtype):
                bound = 40 * min(epsilon(dtype), epsilon("f4")) * abs(products).sum(axis)
                assert_within(actual, expected, bound + epsilon(dtype) * (abs(expected) + 1e-4))
            else:
                assert_same(actual, expected)


@on_sim(0)
def test_one_reduction_to_the_host_after_another(s):
    """The stream keeps the latest one prepared, and must notice every kind of difference."""
    values = np.arange(-50, 150, dtype="i4")
    whole = s.put(values)
    views = {
        "whole": (whole, values),
        "front": (whole.slice(0, 0, 100), values[:100]),
        "back": (whole.slice(0, 100), values[100:]),
        "even": (whole.slice(0, step=2), values[::2]),
        "unsigned": (s.wrap(whole, 0, values.view("u4")), values.view("u4")),
    }
    steps = [(name, "sum", "i8") for name in "whole whole unsigned front back front even".split()]
    for name, op, dtype in [*steps, ("even", "max", "i8"), ("even", "max", "f4")]:
        assert s.to_host(views[name][0], op, dtype) == getattr(views[name][1], op)()
    for op, expected in [(("a | b", "0"), -2), (("a & b", "-1"), 0)]:
        assert s.to_host(views["even"][0], op, "i4") == expected
    for k in range(3):
        assert s.to_host(s.map(whole, "k", dict(k=k)), "sum", "i8") == 200 * k


@on_sim(0)
def test_values_that_peers_get_wrong(s):
    inf, nan, most = np.inf, np.nan, 2**63 - 1
    assert s.to_host(s.put(np.full(10, inf, "f4")), "min", "f4") == inf
    assert s.to_host(s.put(np.array([-inf], "f4")), "argmax", "i8") == 0
    assert s.to_host(s.put(np.full(70_000, inf)), "argmin", "i8") == 0
    scanned = s.scan(s.empty((3,), "i8"), s.put(np.array([most - 1, 1, 0])), "sum", exclusive=True)
    assert scanned.get().tolist() == [0, most - 1, most]
    after_inf = s.scan(
        s.empty((3,), "f4"), s.put(np.array([1, inf, 1], "f4")), "sum", exclusive=True
    )
    assert after_inf.get().tolist() == [0, 1, inf]
    assert s.to_host(s.put(np.full(1000, 2**31 - 1, "i4")), "sum", "i8") == 1000 * (2**31 - 1)
    assert s.to_host(s.put(np.ones(5000, "f2")), "sum", "f2") == 5000
    for n in (5, 70_000):
        values = np.arange(n, dtype="f4")
        values[[n // 2, n - 1]] = nan
        for op in OPS[1:]:
            check_reduce(s, op, values + 1)
        for op in ("sum", "min", "max"):
            check_scan(s, op, values)


@on_sim(0)
@pytest.mark.parametrize("dtype, first", [("i1", 127), ("u2", 65535), ("f2", np.inf), ("?", True)])
def test_an_exclusive_scan_starts_with_the_identity(s, rng, dtype, first):
    values = sample(rng, 20_000, dtype)
    expected = np.minimum.accumulate(np.insert(values, 0, first))[:-1]
    assert_same(
        s.scan(s.empty(values.shape, dtype), s.put(values), "min", None, True).get(), expected
    )
    places = s.scan(s.empty(values.shape, "i8"), s.put(values), "argmin", None, True).get()
    assert places[0] == -1 and places[-1] == values[:-1].argmin()


def test_empty_arrays(s):
    empty = np.zeros((3, 0), "f4")
    for op in ("sum", "prod", "any", "all"):
        for axis in (None, 0, 1):
            check_reduce(s, op, empty, axis)
            check_scan(s, op, empty, axis)
    check_reduce(s, "max", empty, 0)
    assert (
        s.reduce(s.empty((3,), "i4"), s.put(empty), ("a & b", "-1"), 1).get().tolist() == [-1] * 3
    )
    with pytest.raises(Error, match="there is no argmin of no elements"):
        s.to_host(s.put(empty), "argmin", "i8")


def test_destinations_that_overlap_the_source(s, rng):
    values = sample(rng, (300, 400), "i8")
    array = s.put(values)
    for axis in (None, 0, 1):
        values = np.cumsum(values, axis).reshape(values.shape)
        s.scan(array, array, "sum", axis)
    s.scan(array, array.slice(0, step=-1), "sum", 0)
    values = np.cumsum(values[::-1], 0)
    s.reduce(array.slice(0, 0, 1), array, "sum", 0)
    values[0] = values.sum(0)
    assert_same(array.get(), values)


@on_sim(0)
@pytest.mark.parametrize("shape, axis", [((2**24 + 5,), None), ((2**22, 4), 0), ((3, 2**22), 1)])
def test_float_sums_keep_a_pairwise_bound(s, shape, axis):
    """Adding 0.1 one at a time in f32 would be wrong in the second digit."""
    full_only_if(s.device.startswith("sim") and axis is not None)
    tenth, along = np.float32(0.1), axis or 0
    src = s.put(np.full(shape, tenth))
    total = s.reduce(s.empty(shape[:along] + shape[along + 1 :], "f4"), src, "sum", axis).get()
    scanned = s.scan(s.empty(shape, "f4"), src, "sum", axis).get()
    exact = np.arange(1, shape[along] + 1) * float(tenth)
    for actual, expected in [(total, exact[-1]), (np.moveaxis(scanned, along, -1), exact)]:
        assert (abs(actual - expected) <= 41 * epsilon("f4") * expected).all()


@on_sim(0)
@pytest.mark.parametrize("shape, axis", [((3_000_001,), None), ((5000, 600), 0), ((4, 700_000), 1)])
def test_the_same_bits_on_every_run_and_thread_count(s, rng, shape, axis):
    full_only_if(s.device == "sim" and axis == 1)
    values = sample(rng, shape, "f4") * 2 ** rng.integers(0, 20, shape).astype("f4")
    src, results = s.put(values), set()
    total, scanned = s.create(values.sum(axis).shape, "f4"), s.create(shape, "f4")
    for threads in (1, 2, 3, 7, 16) if s.device == "cpu" else (1,) * (20 if FULL else 3):
        other = Stream(s.device, threads)
        other.scan(scanned, src, "sum", axis)
        other.reduce(total, ("sinf(x)", dict(x=src)), "sum", axis)
        lib.gs_stream_wait(other)
        results.add(total.get().tobytes() + scanned.get().tobytes())
    assert len(results) == 1


def test_scratch_is_under_one_percent(s):
    full_only_if(s.device.startswith("sim"))
    s = Stream(s.device, threads=2)
    for shape in [(4096, 4096), (2**21, 8), (8, 2**21), (167772, 100)]:
        src = s.map(s.create(shape, "f4"), "1", {})
        thread_buffers = 2 * 2**20 if s.device == "cpu" else 0
        allowed = 0.01 * 4 * np.prod(shape) + thread_buffers
        for axis in (None, 0, 1):
            dst = s.create(np.empty(shape, bool).any(axis).shape, "f4")
            s.peak_bytes()
            s.reduce(dst, src, "sum", axis)
            assert s.peak_bytes() < allowed
            s.scan(src, src, "sum", axis)
            assert s.peak_bytes() < allowed


def test_bad_folds(s):
    src, maps = s.put(np.ones((300, 4), "f4")), s.create((3,), AFFINE)
    one = s.put(np.array(7, "f4"))
    for attempt, message in [
        (
            lambda: s.reduce(one, src, "sum", 2),
            r"SHAPE gs_reduce: the shape \(300, 4\) has no axis 2",
        ),
        (
            lambda: s.reduce(one, src, "sum", 0),
            r"dst is \(\), but the result for \(300, 4\) is \(4,\)",
        ),
        (
            lambda: s.scan(one, src, "sum"),
            r"dst is \(\), but the result for \(300, 4\) is \(300, 4\)",
        ),
        (lambda: s.reduce(one, src, "sum", -16), "make `axes` with GS_AXIS"),
        (lambda: s.to_host(src, "argmax", "u1"), "u8, which cannot hold positions among 1200"),
        (
            lambda: s.reduce(one, maps, "sum"),
            "TYPE gs_reduce: sum needs numbers, not struct affine",
        ),
        (lambda: s.reduce(one, maps, COMPOSE), "the values are affine, but the operator works in"),
        (lambda: s.reduce(one, src, ("a + c", "0")), "operator:1:5: error: 'c' is not defined"),
        (lambda: s.reduce(one, ("x = 1", dict(x=src)), "sum"), "cannot write 'x'"),
        (lambda: s.dot(one, src, one), r"x is \(300, 4\) and y is \(\); the shapes must match"),
    ]:
        with pytest.raises(Error, match=message):
            attempt()
    assert one.get() == 7


@on_sim(1)
@pytest.mark.parametrize("columns", few([2, 3, 5, 8, 33, 40], 2, 3))
def test_narrow_matrices_at_tile_edges(s, rng, columns):
    """Unaligned rows of a few elements have a scan of their own on the GPU."""
    tile = 256 * max(32 // columns, 1)
    for rows, axis in itertools.product([tile - 1, tile, tile + 1, 5 * tile + 3], [0, 1]):
        x = laid_out(sample(rng, (rows, columns), "f4"), shifted)
        dst = s.scan(s.empty(x.shape, "f4", shifted), s.put(x), "sum", axis)
        check(dst.get(), "sum", x, lambda op, values, axis=axis: running(op, values, axis))


@on_sim(0)
@pytest.mark.parametrize("axis", [0, 1])
def test_narrow_matrices_keep_their_order(s, rng, axis):
    x = laid_out(sample(rng, (9001, 3), "u1") * (rng.random((9001, 3)) < 0.3), shifted)
    both = s.put(x)
    s.scan(both, both, ("b ? b : a", "0"), axis, exclusive=True)
    latest = np.maximum.accumulate((x != 0) * np.indices(x.shape)[axis], axis)
    expected = np.insert(np.delete(np.take_along_axis(x, latest, axis), -1, axis), 0, 0, axis)
    assert_same(both.get(), expected)
