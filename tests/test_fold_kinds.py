"""Reductions and scans of the shapes that have paths of their own: odd rows, short rows, narrow
and odd columns, and 8- and 16-bit types."""

import numpy as np
import pytest
from binding import Stream, bf16
from cases import (
    FULL,
    assert_same,
    full_only,
    full_only_if,
    laid_out,
    on_sim,
    packed,
    padded,
    python,
    sample,
    shifted,
    stepped,
    transposed,
)
from test_fold import check_reduce, check_scan, data_for
from test_moments import check as check_statistic

REDUCTIONS = [
    ("argmax", "f4", (5, 5027), 1),
    ("max", "f4", (3, 70, 113), 1),
    ("sum", "u1", (700, 37), 1),
    ("argmin", bf16, (9001, 3), 0),
    ("argmax", "i1", (300_007,), None),
    ("min", "f2", (3, 99_999), 1),
    ("argmin", "f8", (1000, 63), 1),
    ("argmax", "i2", (3000, 264), 0),
    ("sum", "f4", (999, 1001), 0),
    ("any", "?", (77, 1301), 1),
    ("all", "?", (5001, 7), 0),
    ("argmax", "c8", (40, 301), 1),
    ("prod", "i4", (90, 5, 131), (0, 2)),
    ("max", "u2", (2000, 9), 1),
    ("argmax", "f4", (2000, 3), 1),
    ("sum", "i2", (20, 300, 5), 1),
]

SCANS = [
    ("sum", "i4", (2500, 33), 0),
    ("max", "f4", (2, 700, 131), 1),
    ("sum", "f8", (1500, 21), 0),
    ("sum", "u1", (3, 3001, 3), 1),
    ("argmax", "f4", (700, 9), 0),
    ("sum", "f4", (300, 1031), 0),
    ("min", "i2", (5000, 37), 0),
    ("sum", "f4", (70, 100, 36), (0, 1)),
    ("sum", "i4", (75_000, 63), 0),
    ("sum", "f4", (9000, 7), 0),
    ("max", "i4", (20_001, 5), 0),
]


@on_sim(4)
@pytest.mark.parametrize(("op", "dtype", "shape", "axis"), REDUCTIONS, ids=str)
def test_reductions(s, rng, op, dtype, shape, axis):
    values = data_for(rng, op, shape, dtype)
    for layout in [shifted, packed, padded, transposed, stepped] if FULL else [shifted]:
        check_reduce(s, op, laid_out(values, layout), axis)


@on_sim(2)
@pytest.mark.parametrize(("op", "dtype", "shape", "axis"), SCANS, ids=str)
def test_scans(s, rng, op, dtype, shape, axis):
    full_only_if(np.prod(shape) > 200_000)
    values = data_for(rng, op, shape, dtype)
    if isinstance(axis, tuple):
        actual = s.scan(s.empty(shape, dtype), s.put(laid_out(values, padded)), op, axis).get()
        expected = values.reshape(-1, shape[-1]).cumsum(0, "f8").reshape(shape)
        np.testing.assert_allclose(actual, expected, atol=1e-3)
    else:
        check_scan(s, op, laid_out(values, shifted), axis)


def stored_as(values, order):
    """The same values, with their axes in this order in memory."""
    return values.transpose(order).copy().transpose(np.argsort(order))


@full_only
@pytest.mark.parametrize("order", [(2, 1, 0), (0, 2, 1), (1, 2, 0)], ids=str)
def test_many_results_in_another_order_than_their_source(s, rng, order):
    values = stored_as(rng.integers(0, 9, (2500, 2, 55)).astype("f4"), order)
    check_reduce(s, "sum", values, 1)
    check_reduce(s, "argmax", values, 1, padded)
    check_statistic(s, "mean_var", values, 1)
    check_scan(s, "sum", values, 2)
    check_scan(s, "sum", values.astype("i2"), 0)
    check_scan(s, "argmin", values, 1)


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 0, 1)], ids=str)
def test_few_results_in_another_order_than_their_source(rng, order):
    s = Stream("cpu")
    values = stored_as(rng.integers(0, 9, (700, 6, 25)).astype("f4"), order)
    check_reduce(s, "sum", values, 0)
    check_reduce(s, "argmax", values, 0, padded)
    check_statistic(s, "mean_var", values, 0)


@full_only
def test_an_exclusive_scan_down_odd_columns_keeps_its_order_in_place(s, rng):
    values = sample(rng, (2500, 33), "i4") * (rng.random((2500, 33)) < 0.002)
    array = s.put(values)
    s.scan(array, array, ("b ? b : a", "0"), 0, exclusive=True)
    latest = np.maximum.accumulate((values != 0) * np.arange(2500)[:, None])
    expected = np.take_along_axis(values, latest, 0)
    assert_same(array.get(), np.r_[np.zeros((1, 33), "i4"), expected[:-1]])


@on_sim(1)
@pytest.mark.parametrize("length", [3, 37, 131, 3001])
@pytest.mark.parametrize("axis", [0, 1])
def test_ties_infinities_and_nan_give_the_first_place(s, rng, length, axis):
    values = rng.integers(0, 2, (60, length)).astype("f4")
    values[:10] = -np.inf
    for row in values[10:40]:
        row[rng.integers(0, length, 2)] = rng.choice([np.nan, np.inf], 2)
    values = values if axis else values.T.copy()
    for op in ("argmax", "argmin", "max") if FULL else ("argmax",):
        check_reduce(s, op, values, axis)


@on_sim(1)
@pytest.mark.parametrize("layout", [shifted, packed])
def test_an_expression_of_odd_rows(s, rng, layout):
    """With `shifted`, peeling aligns both arrays. With `packed` it cannot."""
    x = laid_out(sample(rng, (7, 2001), "i2"), shifted)
    y = laid_out(sample(rng, (7, 2001), "u1"), layout)
    z = sample(rng, (7, 1), "i1")
    args = dict(x=s.put(x), y=s.put(y), z=s.put(z))
    actual = s.reduce(s.empty((7,), "i8"), ("x * y + z * i1", args), "sum", 1).get()
    assert_same(actual, (x.astype("i8") * y + z * np.arange(2001)).sum(1))


@pytest.mark.parametrize("case", range(300 if FULL else 60))
def test_random_folds_on_the_cpu(rng, case):
    """The cpu reads narrow tiles as wide ones, and turns short rows and small matrices."""
    s = Stream("cpu", 1 + case % 3)
    extents = [2, 3, 5, 12, 31, 32, 33, 64, 129, 700, 5000]
    while np.prod(shape := tuple(rng.choice(extents, rng.integers(1, 4)))) > 300_000:
        pass
    op = ["argmax", "min", "sum", "argmin", "any", "max", "all"][case % 7]
    values = data_for(rng, op, shape, rng.choice(["?", "u1", "i2", "i8", "f4", "f8", "c8"]))
    if op not in ("sum", "any", "all") and values.dtype.kind == "f" and case % 2:
        values = np.where(rng.random(shape) < 0.001, np.nan, values.round())
    values = laid_out(values, rng.choice([packed, packed, packed, transposed, padded, stepped]))
    axis = int(rng.integers(len(shape)))
    check_reduce(s, op, values, axis)
    if not op.startswith("arg"):
        check_scan(s, op, values, axis)


@pytest.mark.parametrize(
    "shape", [(3000, 2, 30), (23, 4, 2050), (40, 5, 40), (7, 3, 9001)], ids=str
)
def test_folds_whose_arrays_disagree_on_the_order_of_results(rng, shape):
    s = Stream("cpu", 2)
    x = laid_out(rng.integers(-9, 9, shape).astype("f4"), transposed)
    y = rng.integers(-9, 9, shape).astype("f4")
    check_reduce(s, "argmax", x, 1)
    check_scan(s, "sum", x, 1)
    assert_same(s.dot(s.empty(shape[::2], "f4"), s.put(x), s.put(y), 1).get(), (x * y).sum(1))


@pytest.mark.parametrize("place", [0, 2047, 2048, 5000, 8191, 9000, 70_000])
def test_any_and_all_see_one_value_anywhere(place):
    values = np.zeros(70_001, bool)
    values[place] = True
    check_reduce(Stream("cpu"), "any", values)
    check_reduce(Stream("cpu"), "all", ~values)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(70_001,), (131, 17), (3, 40, 300), (3001, 20), (5, 9001)])
def test_dot_products_on_the_cpu(rng, shape, dtype):
    s = Stream("cpu")
    x, y = (laid_out(rng.integers(-9, 9, shape).astype(dtype), each) for each in (padded, packed))
    for axis in range(len(shape)):
        expected = np.asarray((x * y).sum(axis))
        assert_same(s.dot(s.empty(expected.shape, dtype), s.put(x), s.put(y), axis).get(), expected)


@full_only
@pytest.mark.parametrize(
    "tuning",
    [
        "batch_blocks=1",
        "batch_kinds=2,batch_threads=64,batch_staged=0,batch_repeat=0,columns_fan_bits=2",
        "batch_threads=512,batch_bytes=256,columns_scan=2,columns_threads=64,columns_width=8",
        "batch_kinds=0,columns_scan=0",
    ],
)
def test_other_tunings(tuning):
    """With a small grid to aim for, small arrays take the paths of large ones."""
    python(
        """
import numpy as np
from binding import Stream, checking, devices
from cases import sample
from test_fold import check_reduce, check_scan
from test_moments import check
rng = np.random.default_rng(1)
for s in [Stream(name) for name in devices() if name != "cpu"]:
    with checking(strict=1) as report:
        for shape, axis in [((3, 4099), 0), ((4099, 3), 1), ((2001, 20), 1), ((9001, 33), 0)]:
            check(s, "mean_var", sample(rng, shape, "f4"), axis)
            check_reduce(s, "argmax", sample(rng, shape, "i2"), axis)
        check_reduce(s, "sum", sample(rng, (1500, 23), "f2")[:, 1:], 1)
        check_scan(s, "sum", sample(rng, (9001, 33), "i4"), 0)
    assert not report.findings, report.text
""",
        GRIDSTRIDE_TUNING=tuning,
    )
