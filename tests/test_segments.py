"""Reductions and scans of segments, against NumPy on each segment."""

import numpy as np
import pytest
from binding import DTYPES, INTEGERS, OPS, Error, P, Stream, c, call, lib, struct_dtype
from cases import (
    LAYOUTS,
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
    packed,
    records,
    sample,
    transposed,
    wide,
    with_specials,
)
from segments import SPREADS, offsets_for, pieces, scan_by_key, segment_reduce, segment_scan
from test_fold import AFFINE, COMPOSE, check, data_for, result_dtype, running


def identity(op, dtype):
    if op in ("min", "max") and dtype.kind != "b":
        if is_floating(dtype):
            highest = complex(np.inf, np.inf) if dtype.kind == "c" else np.inf
            return highest if op == "min" else -highest
        return getattr(np.iinfo(dtype), "max" if op == "min" else "min")
    return dict(sum=0, prod=1, min=1, max=0, argmin=-1, argmax=-1, any=0, all=1)[op]


def reduced(op, values, offsets, dtype):
    """`values` may have been widened from `dtype`."""
    kind = np.asarray(getattr(np, op)(np.ones(1, values.dtype))).dtype
    results = np.full((len(offsets) - 1, *values.shape[1:]), identity(op, dtype), kind)
    for k in np.flatnonzero(np.diff(offsets)):
        first = int(offsets[k])
        results[k] = getattr(np, op)(values[first : offsets[k + 1]], 0)
        if op.startswith("arg"):
            results[k] += first
    return results


def scanned(op, values, bounds, dtype, exclusive):
    results = running(op, values[:1], 0)
    results = np.empty(values.shape, results.dtype)
    for first, end in bounds:
        piece = running(op, values[first:end], 0)
        piece = piece + first if op.startswith("arg") else piece
        results[first] = identity(op, dtype)
        results[first + exclusive : end] = piece[: len(piece) - exclusive]
    return results


def check_reduce(s, op, values, offsets, layout=packed):
    dst = s.empty((len(offsets) - 1, *values.shape[1:]), result_dtype(op, values.dtype), layout)
    actual = segment_reduce(s, dst, s.put(values), s.put(offsets), op).get()
    check(actual, op, values, lambda name, x: reduced(name, x, offsets, values.dtype))


def check_scan(s, op, values, offsets, exclusive=False, layout=packed):
    dst = s.empty(values.shape, result_dtype(op, values.dtype), layout)
    actual = segment_scan(s, dst, s.put(values), s.put(offsets), op, exclusive).get()
    bounds = pieces(offsets, len(values))
    check(actual, op, values, lambda name, x: scanned(name, x, bounds, values.dtype, exclusive))


def check_sums(s, values, offsets, exclusive=False, layout=packed):
    """For i32, whose sums wrap and so can be taken from one running sum, however long."""
    sums = np.concatenate([np.zeros_like(values, shape=(1, *values.shape[1:])), values])
    sums = sums.cumsum(0, "i4")
    src, on_device, offsets = s.put(values), s.put(offsets), offsets.astype(int)
    dst = s.empty((len(offsets) - 1, *values.shape[1:]), "i4", layout)
    assert_same(segment_reduce(s, dst, src, on_device, "sum").get(), np.diff(sums[offsets], axis=0))
    rows = np.arange(len(values))
    inside = (rows >= offsets[0]) & (rows < offsets[-1])
    firsts = np.where(inside, offsets[np.searchsorted(offsets, rows, "right") - 1], rows)
    dst = segment_scan(s, s.empty(values.shape, "i4", layout), src, on_device, "sum", exclusive)
    assert_same(dst.get(), sums[rows + 1 - exclusive] - sums[firsts])


@pytest.mark.parametrize("spread", SPREADS)
def test_each_spread_of_lengths(s, rng, spread):
    lengths = few([0, 1, 5, *around(32, 992, 1024, 4096, 8192), 70_001], 0, 1, 1025, 9001)
    for length in lengths + [300_003] * (s.device == "cpu"):
        check_sums(s, sample(rng, length, "i4"), offsets_for(rng, spread, length))


@on_sim(0)
@pytest.mark.parametrize("op", OPS[1:])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_operator_on_each_type(s, rng, op, dtype):
    offsets = np.sort([3, 3, *rng.integers(3, 200, 20), 1400, 1400, 1498])
    shapes = [(1500,), (1500, 3), (1500, 20)]
    if s.device != "cpu":  # in rotation, since each is a kernel of its own
        shapes = [shapes[(OPS.index(op) + DTYPES.index(dtype)) % 3]]
    for shape in shapes:
        values = data_for(rng, op, shape, dtype)
        check_reduce(s, op, values, offsets)
        check_scan(s, op, values, offsets, exclusive=bool(rng.integers(2)))


@on_sim(1)
@pytest.mark.parametrize(
    "row", [(2,), (3,), (8,), (9,), (12,), (33,), (2, 5, 4), (260,), (1101,)], ids=str
)
def test_rows_of_each_shape(s, rng, row):
    most = (400_000 if s.device == "cpu" else 50_000) // int(np.prod(row))
    for spread in few(SPREADS, "power law", "inner"):
        for length in (3, most):
            offsets = offsets_for(rng, spread, length, "i8")[:: 1 + (spread == "clumps") * row[0]]
            check_sums(s, sample(rng, (length, *row), "i4"), offsets, exclusive=row[0] % 2)


@on_sim(0)
@pytest.mark.parametrize("shape", [(5000,), (5000, 3), (2100, 11), (40, 36), (90, 2, 6)], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_any_view(s, rng, layout, shape):
    values = sample(rng, shape, "i4")
    offsets = offsets_for(rng, "uniform", shape[0])
    check_sums(s, laid_out(values, layout), laid_out(offsets, layout), layout=layout)
    check_sums(s, laid_out(values, layout), offsets)
    check_sums(s, np.broadcast_to(values[:1], shape), offsets, layout=layout)


@on_sim(0)
@pytest.mark.parametrize("shape", [(70_000,), (9000, 40), (70_000, 2)], ids=str)
@pytest.mark.parametrize("dtype", ["u1", "f2"])
def test_long_segments_of_converted_values(s, rng, shape, dtype):
    values = laid_out(sample(rng, shape, dtype), transposed if shape[-1] == 2 else packed)
    offsets = np.array([1, 2, shape[0] // 9, shape[0] - 5])
    for op in ("sum", "argmax"):
        check_reduce(s, op, values, offsets)
        check_scan(s, op, values, offsets, exclusive=op == "sum")


def test_chunks_of_many_tiles(gpu, rng, monkeypatch):
    """A GPU's warps take several tiles each only in a large job, or if there are few warps."""
    monkeypatch.setenv("GRIDSTRIDE_TUNING", "segment_threads=32,segment_blocks=1,segment_bytes=8")
    for spread in few(SPREADS, "power law", "mostly empty", "inner"):
        check_sums(gpu, sample(rng, 40_001, "i4"), offsets_for(rng, spread, 40_001))


@pytest.mark.parametrize("shape", few([(300_000,), (20_000, 12)], (300_000,)), ids=str)
def test_segments_that_cross_hundreds_of_blocks(gpu, rng, monkeypatch, shape):
    small_blocks = "segment_threads=32,segment_bytes=4,segment_wide_threads=64"
    monkeypatch.setenv("GRIDSTRIDE_TUNING", f"{small_blocks},segment_waves=1024")
    offsets = (np.array([0.001, 0.002, 0.7, 0.7, 0.701, 0.999]) * shape[0]).astype("i4")
    check_sums(gpu, sample(rng, shape, "i4"), offsets)


@on_sim(0)
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_offsets_of_each_type(s, rng, dtype):
    check_sums(s, sample(rng, 127, "i4"), offsets_for(rng, "uniform", 127, dtype))


def test_no_segments_or_no_columns(s, rng):
    check_sums(s, sample(rng, 50, "i4"), np.array([20], "i4"))
    check_sums(s, sample(rng, (50, 0), "i4"), np.array([0, 9, 50], "i4"))
    nothing = s.put(np.zeros(0, "i4"))
    assert scan_by_key(s, s.empty((0,), "i4"), nothing, nothing, "sum").get().size == 0


@on_sim(0)
@pytest.mark.parametrize("op", ["min", "max", "argmin", "argmax"])
def test_nan_and_infinities(s, rng, op):
    values = with_specials(rng, sample(rng, 3000, "f4"))
    values[:40] = identity(op[-3:], values.dtype)
    check_reduce(s, op, values, offsets_for(rng, "uniform", 3000))


def compose(maps):
    """The running compositions of affine maps, along the first axis."""
    results = maps.copy()
    step = 1
    while step < len(results):
        a, b = results[:-step].copy(), results[step:].copy()
        results["m"][step:], results["c"][step:] = a["m"] * b["m"], a["c"] * b["m"] + b["c"]
        step *= 2
    return results


@on_sim(1)
@pytest.mark.parametrize("shape", [(9000, 3), (70_000,), (6000, 9)], ids=str)
def test_an_operator_that_does_not_commute(s, rng, shape):
    maps = records(rng, shape, AFFINE)
    maps["m"] |= 1
    offsets = np.sort([0, 0, *rng.integers(0, 900, 200), shape[0] - 70, shape[0]])
    expected = np.concatenate([compose(maps[a:b]) for a, b in pieces(offsets, shape[0])])
    src, on_device = s.put(maps), s.put(offsets)
    assert_identical(
        segment_scan(s, s.empty(shape, AFFINE), src, on_device, COMPOSE).get(), expected
    )
    totals = expected[offsets[1:] - 1]
    totals[np.diff(offsets) == 0] = (1, 0)
    dst = segment_reduce(s, s.empty(totals.shape, AFFINE), src, on_device, COMPOSE)
    assert_identical(dst.get(), totals)


@full_only
@pytest.mark.parametrize("shape", [(700,), (300, 3)], ids=str)
@pytest.mark.parametrize("words, word", [(3, "u1"), (3, "u4"), (32, "u8")])
def test_structs_of_odd_and_large_sizes(s, rng, shape, words, word):
    dtype = struct_dtype("many", [("at", word, (words,))])
    header = f"""typedef struct {{ uint{8 * int(word[1])}_t at[{words}]; }} many;
        many none(void) {{ return (many){{{{0}}}}; }}
        many plus(many a, many b) {{
            for (int k = 0; k < {words}; k++)
                a.at[k] += b.at[k];
            return a;
        }}"""
    values, op = records(rng, shape, dtype), ("plus(a, b)", "none()")
    offsets = offsets_for(rng, "power law", shape[0])
    src, on_device = s.put(values), s.put(offsets)
    dst = s.empty((len(offsets) - 1, *shape[1:]), dtype)
    expected = reduced("sum", values["at"], offsets, dtype).astype(word)
    assert_same(segment_reduce(s, dst, src, on_device, op, header=header).get()["at"], expected)
    dst = segment_scan(s, s.empty(shape, dtype), src, on_device, op, True, header=header)
    expected = scanned("sum", values["at"], pieces(offsets, shape[0]), dtype, True).astype(word)
    assert_same(dst.get()["at"], expected)


@full_only
@pytest.mark.parametrize("shape", [(3000,), (300, 5)], ids=str)
def test_a_struct_with_padding(s, rng, shape):
    dtype = struct_dtype("tally", [("sum", "i8"), ("count", "i2")])
    op = "(tally){a.sum + b.sum, a.count + b.count}", "(tally){0, 0}"
    values, offsets = records(rng, shape, dtype), offsets_for(rng, "uniform", shape[0])
    src, on_device = s.put(values), s.put(offsets)
    sums = segment_reduce(s, s.empty((len(offsets) - 1, *shape[1:]), dtype), src, on_device, op)
    scans = segment_scan(s, s.empty(shape, dtype), src, on_device, op)
    for name in dtype.names:
        own, field = values[name], name.encode()
        expected = reduced("sum", own, offsets, own.dtype)
        assert_same(sums.view("field", field).get(), expected.astype(own.dtype))
        expected = scanned("sum", own, pieces(offsets, shape[0]), own.dtype, False)
        assert_same(scans.view("field", field).get(), expected.astype(own.dtype))


@on_sim(1)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_scan_by_keys_of_each_type(s, rng, dtype):
    for lengths, layout in [
        ([1], packed),
        (rng.zipf(1.6, 400).clip(1, 300), packed),
        (rng.integers(1, 9, 400), LAYOUTS[-1]),
        ([5, 70_000 if s.device == "cpu" else 9000, 4], packed),
    ]:
        keys = np.repeat(with_specials(rng, sample(rng, len(lengths), dtype)), lengths)
        length = len(keys)
        values = sample(rng, length, "i4")
        heads = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        sums = np.concatenate([[0], values]).cumsum(dtype="i4")
        firsts = heads[np.searchsorted(heads, np.arange(length), "right") - 1]
        dst = scan_by_key(
            s, s.empty((length,), "i4"), s.put(laid_out(keys, layout)), s.put(values), "sum"
        )
        assert_same(dst.get(), sums[1:] - sums[firsts])


def test_keys_are_equal_as_numbers(s):
    ones = s.put(np.ones(6, "i4"))
    for keys, expected in [
        (np.array([0.0, -0.0, np.nan, np.nan, np.inf, np.inf], "f4"), [1, 2, 1, 1, 1, 2]),
        (np.array([1, 2, 255, 0, 0, 4], "u1").view(bool), [1, 2, 3, 1, 2, 1]),
    ]:
        dst = scan_by_key(s, s.empty((6,), "i4"), s.put(keys), ones, "sum")
        assert dst.get().tolist() == expected


@on_sim(0)
@pytest.mark.parametrize("has_keys", [False, True])
def test_bytes_are_scanned_in_slabs(s, rng, monkeypatch, has_keys):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", "segment_heads_kib=0")
    values, offsets = sample(rng, 50_000, "u1"), np.array([0, 7, 100, 33_000, 33_001, 50_000])
    dst = s.empty(values.shape, "u1")
    if has_keys:
        keys = np.repeat(np.arange(5, dtype="u1"), np.diff(offsets))
        scan_by_key(s, dst, s.put(keys), s.put(values), "sum")
    else:
        segment_scan(s, dst, s.put(values), s.put(offsets), "sum")
    expected = scanned("sum", values, pieces(offsets, 50_000), values.dtype, False)
    assert_same(dst.get(), expected.astype("u1"))


def test_outputs_may_overlap_inputs(s, rng):
    values, offsets = sample(rng, 9000, "i4"), offsets_for(rng, "uniform", 9000)
    count, on_device = len(offsets) - 1, s.put(offsets)
    sums = reduced("sum", values, offsets, values.dtype).astype("i4")
    running_sums = scanned("sum", values, pieces(offsets, 9000), values.dtype, False).astype("i4")
    both = s.put(values)
    assert_same(segment_scan(s, both, both, on_device, "sum").get(), running_sums)
    both = s.put(np.append(values, values[:4]))
    dst = segment_scan(s, both.slice(0, 4), both.slice(0, 0, 9000), on_device, "sum")
    assert_same(dst.get(), running_sums)
    both = s.put(values)
    assert_same(segment_reduce(s, both.slice(0, 8, 8 + count), both, on_device, "sum").get(), sums)
    dst = segment_reduce(s, on_device.slice(0, 1), s.put(values), on_device, "sum")
    assert_same(dst.get(), sums)
    keys = s.put(np.repeat(np.arange(count, dtype="i4"), np.diff(offsets)))
    assert_same(scan_by_key(s, keys, keys, s.put(values), "sum").get(), running_sums)


def test_a_plan_reads_the_offsets_of_each_run(s, rng):
    values = sample(rng, 9000, "i4")
    src, offsets = s.put(values), s.put(np.zeros(300, "i4"))
    sums, scans, plan = s.empty((299,), "i4"), s.empty((9000,), "i4"), P()
    call("plan_begin", s)
    segment_reduce(s, sums, src, offsets, "sum")
    segment_scan(s, scans, src, offsets, "sum")
    call("plan_end", s, c.byref(plan))
    for _ in range(2):
        cuts = np.sort(rng.integers(0, 9001, 300, "i4"))
        s.copy(offsets, s.put(cuts))
        call("plan_run", s, plan)
        assert_same(sums.get(), reduced("sum", values, cuts, values.dtype).astype("i4"))
        expected = scanned("sum", values, pieces(cuts, 9000), values.dtype, False)
        assert_same(scans.get(), expected.astype("i4"))
    s.copy(offsets, s.put(cuts[::-1]))
    with pytest.raises(Error, match="before it"):
        call("plan_run", s, plan)
        s.wait()
    lib.gs_plan_release(plan)


def both_folds(s, src, offsets):
    """Functions that run a reduction and a scan, and then check the guards of their results."""
    for fold, rows in [(segment_reduce, len(offsets) - 1), (segment_scan, src.shape[0])]:
        dst = s.empty((rows, *src.shape[1:]), "i4")

        def attempt(fold=fold, dst=dst):
            fold(s, dst, src, s.put(offsets), "sum")
            s.wait()

        yield attempt
        dst.get()


@on_sim(1)
@pytest.mark.parametrize(
    "row, dtype", [((), "i8"), ((), "u4"), ((), "i4"), ((), "u8"), ((40,), "i8"), ((0,), "i2")]
)
def test_a_bad_offset_is_named(s, rng, row, dtype):
    src, limits = s.put(sample(rng, (3000, *row), "i4")), np.iinfo(dtype)
    good = np.arange(1, 1501, dtype=dtype) * 2
    for entry in few([0, 1, 127, 128, 700, 1498, 1499], 0, 700, 1499):
        values = [3001, limits.max] + [-1, limits.min] * (limits.min < 0)
        cases = [
            (value, "but offsets must be from 0 to the length, which is 3000") for value in values
        ]
        cases += [(2 * entry - 1, f"which is less than the {2 * entry} before it")] * (entry > 0)
        for value, rest in cases:
            offsets = good.copy()
            offsets[entry] = value
            for attempt in both_folds(s, src, offsets):
                with pytest.raises(Error, match=rf"INVALID.*offsets\[{entry}\] is {value}, {rest}"):
                    attempt()
    for attempt in both_folds(s, src, np.array([3001], dtype)):
        with pytest.raises(Error, match=r"offsets\[0\] is 3001"):
            attempt()


@on_sim(1)
@pytest.mark.parametrize("shape", [(5000, 40), (100_000,), (20_000, 3)], ids=str)
def test_offsets_in_disorder_stay_in_bounds(s, rng, shape):
    src, length = s.put(sample(rng, shape, "i4")), shape[0]
    ordered = np.sort(rng.integers(0, length, 4000, "i4"))
    for offsets in [
        rng.permutation(ordered),
        np.array([0, *rng.permutation(ordered), length], "i4"),
        ordered[::-1].copy(),
        np.roll(ordered, 1500),
        np.tile(ordered[::8], 8),
        np.array([0, *sample(rng, 3000, "i4"), length], "i4"),
    ]:
        for attempt in both_folds(s, src, offsets):
            with pytest.raises(Error, match=r"offsets\[\d+\] is"):
                attempt()


def test_wrong_arguments_are_refused():
    s = Stream("cpu")
    src, offsets = s.put(np.ones((6, 2), "f4")), s.put(np.array([0, 2, 6]))
    sums, scans = s.empty((2, 2), "f4"), s.empty((6, 2), "f4")
    maps = s.put(np.zeros(6, AFFINE))
    for attempt, message in [
        (lambda: segment_reduce(s, scans, src, offsets, "sum"), r"SHAPE.*result is \(2, 2\)"),
        (lambda: segment_scan(s, sums, src, offsets, "sum"), r"SHAPE.*result is \(6, 2\)"),
        (lambda: segment_scan(s, scans, src, src, "sum"), "TYPE.*offsets is f32"),
        (lambda: segment_scan(s, scans, src, None, "sum"), "offsets is NULL"),
        (lambda: segment_scan(s, scans, src, s.put(np.ones((2, 2), int)), "sum"), "one dimension"),
        (lambda: segment_scan(s, scans, src, s.put(np.ones(0, int)), "sum"), "offsets is empty"),
        (lambda: segment_scan(s, scans, s.put(np.float32(1)), offsets, "sum"), "src has no axis"),
        (lambda: segment_reduce(s, sums, src, offsets, "argmin"), "cannot hold positions"),
        (lambda: segment_reduce(s, s.empty((2, 2), "u4"), src, offsets, "argmin"), "the -1"),
        (lambda: segment_reduce(s, s.empty((2,), AFFINE), maps, offsets, "sum"), "needs numbers"),
        (lambda: segment_reduce(s, sums, src, offsets, ("a + c", "0")), "'c' is not defined"),
        (lambda: scan_by_key(s, scans, offsets, src, "sum"), "each row needs one key"),
        (lambda: scan_by_key(s, scans, maps, src, "sum"), "no equality"),
        (lambda: scan_by_key(s, scans, None, src, "sum"), "keys is NULL"),
    ]:
        with pytest.raises(Error, match=message):
            attempt()


@pytest.mark.parametrize("shape", [(1 << 21,), (1 << 17, 12)], ids=str)
def test_long_sums_keep_the_bound_and_their_bits_with_any_threads(rng, shape):
    values = (0.1 + sample(rng, shape, "f4") / 1e6).astype("f4")
    offsets = np.array([0, 5, 70_000, shape[0]])
    results = []
    for s in [Stream("cpu", threads) for threads in (1, 2, 5)]:
        src, on_device = s.put(values), s.put(offsets)
        sums = segment_reduce(s, s.empty((3, *shape[1:]), "f4"), src, on_device, "sum").get()
        scans = segment_scan(s, s.empty(shape, "f4"), src, on_device, "sum").get()
        results.append(np.concatenate([sums, scans]))
        assert_identical(results[-1], results[0])
    exact = [np.cumsum(values[a:b], 0, "f8") for a, b in pieces(offsets, shape[0])]
    exact = np.concatenate([[each[-1] for each in exact], *exact])
    assert_within(results[0], exact, 40 * epsilon("f4") * wide(exact))


@on_sim(0)
@pytest.mark.parametrize(
    "shape, dtype",
    [((1 << 20,), "u1"), ((1 << 18,), "f4"), ((4000, 64), "f4"), ((8, 1 << 15), "f4")],
)
def test_scratch_is_a_small_share_of_the_input(s, rng, shape, dtype):
    values = sample(rng, shape, dtype)
    src, offsets = s.put(values), s.put(np.array([0, 3, shape[0]]))
    sums, scans = s.empty((2, *shape[1:]), dtype), s.empty(shape, dtype)
    s.peak_bytes()
    segment_reduce(s, sums, src, offsets, "sum")
    segment_scan(s, scans, src, offsets, "sum")
    s.wait()
    assert s.peak_bytes() < 0.05 * values.nbytes
