"""Products on tensor cores, at sizes too small to get there unless the tuning forces it.

The simulator has them at compute capability 9.0, which a process chooses as it starts. So the last
test here runs the others again in such a process."""

import ctypes as c
import inspect
import itertools
import os
import sys

import numpy as np
import pytest
from algorithms import matmul
from binding import ROOT, P, Stream, bf16, call, lib, make_arg
from cases import FULL, LAYOUTS, assert_identical, assert_same, few, laid_out, on_sim, run, sample
from conftest import GPUS, checked
from hopper import library, record
from test_matmul import KINDS, assert_product, exact, multiply

TYPES = [np.dtype(each) for each in ("f4", "f2", bf16)]
IS_SIM_HOPPER = os.environ.get("GRIDSTRIDE_SIM_ARCH") == "90"


@pytest.fixture(params=["sim", *GPUS[:1]])
def t(request, tune):
    if request.param == "sim" and not IS_SIM_HOPPER:
        pytest.skip("test_on_a_simulated_hopper runs it")
    tune(matmul_tensor=1)
    yield from checked(Stream(request.param), request.param)


@pytest.fixture
def tune(monkeypatch):
    settings = {}

    def change(**more):
        settings.update(more)
        monkeypatch.setenv("GRIDSTRIDE_TUNING", ",".join(f"{k}={v}" for k, v in settings.items()))

    return change


def operands(rng, m, n, k, dtype="f4"):
    return sample(rng, (m, k), dtype), sample(rng, (k, n), dtype)


def scratch_of(s, *arrays, **options):
    s.peak_bytes()
    matmul(s, *arrays, **options)
    return s.peak_bytes()


@pytest.mark.parametrize("number", few(range(len(library.PRODUCTS)), 0, 1))
def test_the_bits_are_an_h100s(t, number):
    expected = record.load()["library"][str(library.PRODUCTS[number])]
    assert record.digest(library.product(t, number)) == expected


@on_sim(0)
@pytest.mark.parametrize("dtype", few(TYPES, *TYPES[:2]), ids=str)
@pytest.mark.parametrize("width", few([64, 128, 256], 256))
def test_tiles_at_their_edges(t, rng, tune, dtype, width):
    tune(tensor_widest=width, tensor_narrowest=width)
    sizes = [(128, 256, 64), (136, 264, 72), (257, 65, 161), (5, 7, 65), (24, 40, 4104)]
    usual = [(129, 40, 65), (8, 8, 4104)] if dtype == "f4" else [(8, 264, 72)]
    for m, n, k in few(sizes, *usual):
        a, b = operands(rng, m, n, k, dtype)
        for result in {dtype, TYPES[0]}:
            assert_product(multiply(t, a, b, result), a, b)


@on_sim(1)
@pytest.mark.parametrize("dtype", few(TYPES, TYPES[0], TYPES[2]), ids=str)
def test_views_of_any_layout(t, rng, dtype):
    a, b = operands(rng, 24, 16, 72, dtype)
    rotated = zip(LAYOUTS, LAYOUTS[1:] + LAYOUTS[:1], LAYOUTS[3:] + LAYOUTS[:3], strict=True)
    pairs = [(x, y, LAYOUTS[0]) for x, y in itertools.product(LAYOUTS, repeat=2)]
    for x, y, z in [*rotated, *pairs] if FULL else list(rotated)[::2]:
        assert_product(multiply(t, laid_out(a, x), laid_out(b, y), layout=z), a, b)


@on_sim(1)
@pytest.mark.parametrize("dtype", TYPES[:2], ids=str)
def test_what_lies_beside_a_view_is_not_read(t, rng, dtype):
    a, b = operands(rng, 21, 13, 67, dtype)
    rooms = [np.full((80, 80), np.nan, dtype) for _ in "ab"]
    rooms[0][:21, :67], rooms[1][:67, :13] = a, b
    assert_product(multiply(t, rooms[0][:21, :67], rooms[1][:67, :13]), a, b)


@on_sim(1)
@pytest.mark.parametrize("dtype", TYPES[:2], ids=str)
def test_batches(t, rng, dtype):
    """Broadcast, reversed, interleaved as attention's heads are, split along k, and so many that a
    block takes several."""
    heads = sample(rng, (2, 8, 3, 64), dtype).transpose(0, 2, 1, 3)
    for a, b in [
        (sample(rng, (2, 1, 6, 64), dtype), sample(rng, (3, 64, 8), dtype)[::-1]),
        (heads, heads.transpose(0, 1, 3, 2)),
        *few([(sample(rng, (2, 6, 4096), dtype), sample(rng, (2, 4096, 8), dtype))]),
        *few([(sample(rng, (300, 5, 64), dtype), sample(rng, (300, 64, 8), dtype))]),
    ]:
        assert_product(multiply(t, a, b), a, b)


@on_sim(1)
@pytest.mark.parametrize("dtype", TYPES[:2], ids=str)
@pytest.mark.parametrize("k", few([64, 4096], 64))
def test_factors(t, rng, dtype, k):
    (a, b), old = operands(rng, 20, 8, k, dtype), sample(rng, (20, 8), dtype)

    def scaled(a, old, **factors):
        return matmul(t, t.put(old), t.put(a), t.put(b), **factors).get()

    assert_product(scaled(a, old * dtype.type(np.nan), beta=0.0), a, b)
    assert_same(scaled(a * dtype.type(np.nan), old, alpha=0, beta=2), old + old)
    a[17, 3] = np.inf  # of two strips, one is rejected, and beta must be applied once to each
    assert_product(scaled(a, old, alpha=3, beta=-2), a, b, 3, -2, old)


def test_a_plan_measures_its_inputs_on_each_run(t, rng):
    a, b = operands(rng, 20, 8, 64)
    arrays, plan = [t.empty((20, 8), "f4"), t.put(a * np.float32(np.inf)), t.put(b)], P()
    call("plan_begin", t)
    matmul(t, *arrays, alpha=make_arg("alpha", 1))
    call("plan_end", t, c.byref(plan))
    call("plan_run", t, plan)
    t.copy(arrays[1], t.put(a))
    call("plan_set", plan, make_arg("alpha", 2))
    call("plan_run", t, plan)
    assert_identical(arrays[0].get(), 2 * multiply(t, a, b))
    lib.gs_plan_release(plan)


def powers(rng, shape, low, high):
    return rng.standard_normal(shape) * 2.0 ** rng.integers(low, high, shape)


def picked_out(rng, m, n, k):
    """Each result is one element of `a`, however far below its neighbours."""
    return powers(rng, (m, k), -30, 30), np.eye(k, n)


def large_ones_that_never_meet(rng, m, n, k):
    """Nothing is tiny, but each result is 2^-54 of what the scales allow."""
    a, b = ((1 + rng.random(shape)) * 2.0**-27 for shape in [(m, k), (k, n)])
    a[:, ::8], a[:, 1::8], b[::8], b[1::8] = 1, 0, 0, 1
    return a, b


def worst_rounding(rng, m, n, k):
    """The first term is so large that tensor cores truncate nearly an ulp from each of the rest."""
    a, b = np.full((m, k), 2.0**-12 - 2.0**-23), np.full((k, n), 2.0**-13)
    a[:, 0] = b[0] = 1 + 2.0**-11 - 2.0**-23
    return a, b


def scaled_lines(rng, m, n, k):
    a, b = operands(rng, m, n, k)
    return a * 2.0 ** rng.integers(-145, 90, (m, 1)), b * 2.0 ** rng.integers(-145, 20, n)


def far_ends(rng, m, n, k):
    return rng.random((m, k)) * 2.0**127.9, rng.random((k, n)) * 2.0**-140


def of_kind(kind):
    return lambda rng, m, n, k: (KINDS[kind](rng, (m, k)), KINDS[kind](rng, (k, n)))


AWKWARD = {kind: of_kind(kind) for kind in KINDS} | {
    each.__name__: each
    for each in (picked_out, large_ones_that_never_meet, worst_rounding, scaled_lines, far_ends)
}


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("k", few([64, 130, 4100], 64))
def test_halves_keep_the_bound(t, rng, kind, k):
    a, b = (each.astype("f4") for each in AWKWARD[kind](rng, 33, 12, k))
    result = multiply(t, a, b)
    assert_product(result, a, b)
    assert result.any()


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("side", [1000, 4097])
def test_halves_keep_the_bound_on_large_matrices(real_gpu, rng, kind, side):
    a, b = (each.astype("f4") for each in AWKWARD[kind](rng, side, 1000, side))
    a = a * np.float32(2.0**-135 if kind == "subnormal" else 1)
    assert_product(multiply(real_gpu, a, b), a, b)


@pytest.mark.parametrize("dtype", few(TYPES[1:], "f2"), ids=str)
@pytest.mark.parametrize("kind", ["positive", "spread", "subnormal", "special"])
def test_16_bit_types_keep_the_bound(t, rng, dtype, kind):
    a, b = (KINDS[kind](rng, shape) for shape in [(33, 136), (136, 16)])
    if dtype == "f2" and kind == "spread":
        a, b = powers(rng, a.shape, -26, 13), powers(rng, b.shape, -26, 13)
    elif kind == "subnormal":
        a = a * 2.0 ** (115 if dtype == "f2" else 4)
    a, b = a.astype(dtype), b.astype(dtype)
    least = 2.0**-14 if dtype == "f2" else 2.0**-126  # what a subnormal counts as
    result = multiply(t, a, b, "f4")
    assert_product(result, a, b, magnitudes=lambda x: np.where(x, np.maximum(abs(x), least), 0))
    assert result.any()


def test_only_the_strips_that_need_it_fall_back(t, rng):
    a, b = operands(rng, 48, 12, 64)
    a[5, 5] = 1e-30  # tiny, but of no weight in any result
    a[20, 7] = np.nan
    halves, plain = (
        matmul(t, t.empty((48, 12), "f4"), t.put(a), t.put(b), mode).get().view("u4")
        for mode in ("auto", "plain")
    )
    assert (halves == plain).reshape(3, -1).all(1).tolist() == [False, True, False]


def test_tf32_rounds_the_inputs_to_11_bits(t, rng):
    a, b = operands(rng, 20, 24, 37)
    a[0, 0], a[1] = np.array(0x7F800001, "u4").view("f4"), np.eye(37)[0] * np.finfo("f4").max
    b[0] *= 2.0**-20

    def rounded(x):
        fraction, exponent = np.frexp(exact(x))
        return np.minimum(np.ldexp(np.rint(fraction * 2048), exponent - 11), 2047 * 2.0**117)

    result = matmul(t, t.empty((20, 24), "f4"), t.put(a), t.put(b), "tf32").get()
    assert_product(result, rounded(a), rounded(b))


@on_sim(0)
@pytest.mark.parametrize("dtype", TYPES[:2], ids=str)
def test_every_run_gives_the_same_bits(t, rng, dtype):
    a, b = operands(rng, 9, 9, 1100, dtype)
    assert_identical(multiply(t, a, b, "f4"), multiply(t, a, b, "f4"))


def test_the_default_beats_plain_arithmetic_in_rms_error(real_gpu, rng):
    for a, b in (operands(rng, 1024, 1024, 2048), of_kind("positive")(rng, 1024, 1024, 2048)):
        a, b, s = a.astype("f4"), b.astype("f4"), real_gpu
        halves, plain = (
            matmul(s, s.empty((1024, 1024), "f4"), s.put(a), s.put(b), mode).get()
            - exact(a) @ exact(b)
            for mode in ("auto", "plain")
        )
        assert np.linalg.norm(halves) <= np.linalg.norm(plain)


def test_offsets_past_4_gib(real_gpu):
    """Each way of multiplying, with `a` and the result that large."""
    s, m, k = real_gpu, 2**22 + 8, 512
    for dtype, n, mode in [
        ("f2", 512, "auto"),
        ("f4", 256, "auto"),
        ("f4", 256, "plain"),
        ("f4", 1, "auto"),
    ]:
        a, b = s.create((m, k), dtype), np.arange(k * n).reshape(k, n) % 3 - 1
        s.map(a, "(i0 + i1) % 5", {})
        last = (np.arange(m - 20, m)[:, None] + np.arange(k)) % 5
        result = matmul(s, s.create((m, n), dtype), a, s.put(b.astype(dtype)), mode)
        assert_same(result.slice(0, -20).get(), (last @ b).astype(dtype))


def test_scratch_keeps_to_its_limit(real_gpu):
    s = real_gpu
    for dtype, m, n, k in [
        ("f4", 4097, 4097, 4097),
        ("f4", 2**19, 512, 65),
        ("f2", 2**21, 512, 33),
    ]:
        a, b = (s.create(shape, dtype) for shape in [(m, k), (k, n)])
        limit = 1.1 * (m + n) * k * np.dtype(dtype).itemsize + 32e6
        arrays = s.create((m, n), dtype), a, b
        assert scratch_of(s, *arrays) <= limit and scratch_of(s, *arrays, mode="plain") == 0


WITH_T = [
    name
    for name, test in list(globals().items())
    if name.startswith("test_") and "t" in inspect.signature(test).parameters
]


@pytest.mark.skipif(IS_SIM_HOPPER, reason="the others run in this process")
@pytest.mark.parametrize("names", [[name] for name in WITH_T] if FULL else [WITH_T])
def test_on_a_simulated_hopper(names):
    tests = [f"{__file__}::{name}" for name in names]
    words = "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, "-k", "sim"
    done = run(sys.executable, *words, cwd=ROOT, GRIDSTRIDE_SIM_ARCH="90")
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-8000:]
