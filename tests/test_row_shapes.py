"""The ways in which the back ends divide rows, random row programs, and softmax."""

import numpy as np
import pytest
import scipy.special
from binding import REALS, Error, Stream
from cases import (
    LAYOUTS,
    assert_identical,
    assert_same,
    assert_within,
    epsilon,
    few,
    full_only,
    laid_out,
    on_sim,
    packed,
    padded,
    python,
    sample,
    shifted,
    some,
    stepped,
    transposed,
)
from rows import SMALL, SPLIT, STREAMED, evaluate, map_rows, put_all, softmax

# It has three passes, outputs of both kinds, and inputs of each. It is exact in integers.
PROGRAM = "int d = x - min(x * w) + b; top = max(d ^ (int)i); d * (int)sum(d) + top"


def check_program(s, rng, shape, axis, layout=packed, dtype="i4", dst_layout=None):
    axes = tuple(range(len(shape))) if axis is None else tuple(np.atleast_1d(axis) % len(shape))
    kept = tuple(1 if d in axes else n for d, n in enumerate(shape))
    along = tuple(n if d in axes else 1 for d, n in enumerate(shape))
    x, w, b = (rng.integers(-100, 100, each).astype(dtype) for each in (shape, along, kept))
    args = put_all(s, dict(x=laid_out(x, layout), w=w, b=b))
    args["top"] = s.empty(kept, "i4")
    dst = map_rows(s, s.empty(shape, dtype, dst_layout or layout), PROGRAM, args, axis)
    x = x.astype("i4")
    d = x - (x * w).min(axes, keepdims=True) + b
    top = (d ^ np.arange(x.size, dtype="i4").reshape(shape)).max(axes, keepdims=True)
    assert_same(args["top"].get(), top)
    assert_same(dst.get(), (d * d.sum(axes, "i4", keepdims=True) + top).astype(dtype))


# Teams of a thread, a few lanes, a warp and a block; packs that are ragged or skewed; the cpu's
# short loops, chunks, spans and strips; and several dimensions on either side.
SHAPES = [
    ((300, 3), -1), ((70, 8), -1), ((41, 32), -1), ((9, 33), -1), ((5, 768), -1), ((3, 1025), -1),
    ((2, 5122), -1), ((2, 16384), -1), ((2, 32769), -1), ((70001,), 0), ((1, 140000), -1),
    ((3, 300), 0), ((33, 100), 0), ((600, 40), 0), ((9000, 3), 0), ((140, 1030), 0),
    ((6, 300, 4), 1), ((300, 5, 3), 1), ((7, 5, 64), (0, 2)), ((40, 3, 50, 6), (0, 2)),
    ((30, 5, 2), (0, 2)), ((50, 70), None), ((2, 3) * 4, (1, 2, 6)),
]  # fmt: skip


@on_sim(1)
@pytest.mark.parametrize("shape, axis", few(SHAPES, SHAPES[5], SHAPES[16]), ids=str)
def test_shapes(s, rng, shape, axis):
    check_program(s, rng, shape, axis)


@full_only
@pytest.mark.parametrize("layout", [transposed, shifted, padded, stepped])
@pytest.mark.parametrize("shape, axis", [((7, 1030), 1), ((5, 6, 40), (0, 2))], ids=str)
def test_views(s, rng, shape, axis, layout):
    check_program(s, rng, shape, axis, layout)
    check_program(s, rng, shape, axis, layout, "i2", packed)


LONG = [((3, 1500), 1), ((3, 1501), 1), ((40003,), 0), ((700, 35), 0), ((9, 2, 200), (0, 2))]


@on_sim(1)
@pytest.mark.parametrize("tuning", few([STREAMED, SPLIT], STREAMED))
@pytest.mark.parametrize("shape, axis", few(LONG, LONG[1]), ids=str)
def test_rows_that_do_not_fit_in_registers(gpu, rng, monkeypatch, shape, axis, tuning):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", tuning)
    check_program(gpu, rng, shape, axis)


@pytest.mark.parametrize(
    "case", few(["(3, 1501), 1", "(2, 512), 1", "(100, 35), 0", "(2, 131072), 1"], "(3, 1501), 1")
)
def test_rows_in_a_cluster(case):
    python(
        f"""if True:
        import numpy as np
        from binding import Stream, checking
        from test_row_shapes import check_program
        s = Stream("sim")
        with checking(strict=1, show_headers=1) as report:
            check_program(s, np.random.default_rng(1), {case})
        assert not report.findings, report.text
        assert report.kernels_checked == 1
        """,
        GRIDSTRIDE_SIM_ARCH=90,
        GRIDSTRIDE_TUNING="" if "131072" in case else SMALL.replace("bytes=16", "bytes=32"),
    )


@full_only
@pytest.mark.parametrize("shape, axis", [((2, 1 << 21), 1), ((1 << 17, 32), 0)], ids=str)
def test_long_sums_are_accurate_and_take_little_scratch(s, shape, axis):
    x = s.put(np.full(shape, 0.1, "f4"))
    s.peak_bytes()
    map_rows(s, x, "float e = exp(x - max(x)) * x; e * mean(e)", {"x": x}, axis)
    assert s.peak_bytes() < 0.05 * 4 * np.prod(shape)
    assert_within(x.get(), np.full(shape, 0.01), 0.01 * 40 * epsilon("f4"))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", few([8, 1024, 4096, 32768, 131072], 1024))
def test_scratch_on_two_cpu_threads(length, axis):
    s = Stream("cpu", 2)
    x = s.put(np.moveaxis(np.ones((2**20 // length, length), "f4"), 1, axis).copy())
    s.peak_bytes()
    map_rows(s, x, "float e = exp(x - max(x)); e / sum(e)", {"x": x}, axis)
    assert s.peak_bytes() < 0.05 * 4 * 2**20
    assert (x.get() == 1 / length).all()


@pytest.mark.parametrize(
    "shape, axis", few([((2, 300001), 1), ((5000, 100), 0), ((900, 77), 1)], ((2, 300001), 1))
)
def test_the_number_of_threads_changes_no_bit(rng, shape, axis):
    x = sample(rng, shape, "f4")
    code = "float e = exp(x - max(x)); e / sum(e)"
    results = [evaluate(Stream("cpu", threads), code, {"x": x}, axis) for threads in (1, 2, 7)]
    for other in results[1:]:
        assert_identical(other, results[0])


class RandomProgram:
    """Makes code of 64-bit integers, and runs it in NumPy as it goes."""

    def __init__(self, rng, values, axes, varying):
        self.rng, self.values, self.axes, self.varying = rng, values, axes, set(varying)
        self.shape = values["x"].shape

    def name(self, by_row):
        return self.rng.choice([n for n in self.values if not by_row or n not in self.varying])

    def expression(self, depth, by_row=False, folds=True):
        """The code, and a function that gives its value."""
        kind = self.rng.integers(1, 7) if depth else 0
        if kind == 0:
            name = self.name(by_row)
            return name, lambda: self.values[name]
        if kind <= 2 and folds:
            fold = self.rng.choice(["sum", "min", "max"])
            code, f = self.expression(depth - 1)
            return f"{fold}({code})", lambda: getattr(np, fold)(
                np.broadcast_to(f(), self.shape), self.axes, keepdims=True
            )
        (a, f), (b, g) = (self.expression(depth - 1, by_row, folds) for _ in range(2))
        if kind == 3:
            return f"({a} & 2 ? {b} : {a})", lambda: np.where(f() & 2, g(), f())
        op = self.rng.choice(["+", "-", "*", "^"])
        function = {"+": np.add, "-": np.subtract, "*": np.multiply, "^": np.bitwise_xor}[op]
        return f"({a} {op} {b})", lambda: function(f(), g())

    def statement(self, depth, diverges=False):
        """The code, and a function that runs it where a mask is set."""
        kind = self.rng.integers(5) if depth else 0
        if kind <= 2:
            targets = ["x", "y", "u", "v"] + ([] if diverges else ["m", "p"])
            name = self.rng.choice(targets)
            code, f = self.expression(2, name not in self.varying, not diverges)

            def assign(mask):
                self.values[name] = np.where(mask, f() + 1, self.values[name])

            return f"{name} = {code} + 1;", assign
        by_row = self.rng.random() < 0.6
        test, f = self.expression(1, by_row, not diverges)
        (a, g), (b, h) = (self.statement(depth - 1, diverges or not by_row) for _ in range(2))

        def branch(mask):
            chosen = f() & 1 == 1
            g(mask & chosen)
            h(mask & ~chosen)

        def loop(mask):
            turns = f() & 3
            for turn in range(3):
                g(mask & (turn < turns))
                h(mask & (turn < turns))

        if kind == 3:
            return f"if ({test} & 1) {{ {a} }} else {{ {b} }}", branch
        # A loop with no fold is one statement, which cannot set values both by element and by row.
        end = "0" if diverges or not by_row else "sum(0)"
        return f"for (long n = {test} & 3; n > {end}; n--) {{ {a} {b} }}", loop


@on_sim(1)
@pytest.mark.parametrize("seed", few(range(40), 0))
def test_random_programs(s, rng, monkeypatch, seed):
    monkeypatch.setenv("GRIDSTRIDE_TUNING", ["", STREAMED, SPLIT][seed % 3])
    extents = [1, 2, 5, 33] if seed % 3 == 0 else [2, 3]
    shape = [int(n) for n in rng.choice(extents, rng.integers(1, 4))]
    axes = tuple(d for d in range(len(shape)) if rng.random() < 0.5) or (len(shape) - 1,)
    if seed % 3:
        shape[axes[0]] = int(
            rng.integers(20000, 70000) if s.device == "cpu" else rng.integers(300, 900)
        )
    kept = [1 if d in axes else n for d, n in enumerate(shape)]
    layout = LAYOUTS[rng.integers(len(LAYOUTS))]
    shapes = dict(x=shape, y=shape, w=shape[-1:], b=kept, m=kept)
    values = {name: sample(rng, each, "i8") for name, each in shapes.items()}
    args = put_all(s, {name: laid_out(each, layout) for name, each in values.items()})
    values.update(
        u=values["w"], v=values["x"], p=values["b"], i=np.arange(np.prod(shape)).reshape(shape)
    )
    program = RandomProgram(rng, values, axes, "x y w u v i".split())
    code = "long u = w, v = x, p = b;"
    for _ in range(4):
        text, run = program.statement(2)
        code += text
        run(True)
    text, value = program.expression(2)
    dst = map_rows(s, s.empty(shape, "i8", layout), code + text, args, axes)
    assert_same(dst.get(), np.broadcast_to(value(), shape))
    for name in "x", "y", "m":
        assert_same(args[name].get(), np.broadcast_to(values[name], shapes[name]))


def check_softmax(s, x, dtype, axis, log, layout=packed):
    got = softmax(s, s.empty(x.shape, dtype, layout), s.put(laid_out(x, layout)), axis, log).get()
    x = x.astype("f8").astype(np.longdouble)
    with np.errstate(all="ignore"):
        logs = scipy.special.log_softmax(x, axis)
        logs = np.where(np.isfinite(x.max(axis, keepdims=True)), logs, np.nan)
        expected = logs if log else np.exp(logs)
        # Rounding x - max costs a result as many units as that difference is large.
        working = epsilon("f8" if dtype == "f8" else "f4") * (
            8 + np.nan_to_num(abs(logs), posinf=0)
        )
        tiny = 2.0**-24 if dtype == "f2" else 2.0**-133 if dtype != "f8" else 2.0**-1073
        rounding = epsilon(dtype) * np.nan_to_num(abs(expected), posinf=0) + tiny
        assert_within(got, expected, working * (1 if log else np.nan_to_num(expected)) + rounding)


@on_sim(1)
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("dtype", some(REALS, "f4", "f8"))
def test_softmax_of_special_values(s, rng, dtype, log):
    x = rng.standard_normal((8, 200)) * 3 + 1000
    x[0, ::2] = -np.inf
    x[1] = -np.inf
    x[2, 7] = np.nan
    x[3, 9] = np.inf
    x[4] = np.linspace(-110, 0, 200)
    x[5] = np.linspace(-760, 0, 200)
    check_softmax(s, x.astype(dtype), dtype, -1, log)


SOFTMAXES = [
    ((300, 3), -1, packed), ((3, 40001), -1, shifted), ((70, 1100), 0, packed),
    ((6, 30, 40), (0, 2), padded), ((50, 60), None, transposed), ((30, 100), 1, stepped),
]  # fmt: skip


@on_sim(0)
@pytest.mark.parametrize(
    "shape, axis, layout", SOFTMAXES, ids=lambda v: getattr(v, "__name__", str(v))
)
@pytest.mark.parametrize("source, dtype", [("f4", "f4"), ("i1", "f8"), ("f2", "f4")])
def test_softmax_of_views(s, rng, shape, axis, layout, source, dtype):
    x = (rng.standard_normal(shape) * 4).astype(source)
    check_softmax(s, x, np.dtype(dtype), axis, source == "f2", layout)


@on_sim(0)
@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_of_a_large_transposed_source(s, rng, axis):
    x = rng.standard_normal((370, 370)).astype("f4")
    expected = scipy.special.softmax(x.astype("f8"), axis)
    bound = 20 * epsilon("f4") * expected
    got = softmax(s, s.empty(x.shape, "f4"), s.put(laid_out(x, transposed)), axis).get()
    assert_within(got, expected, bound)
    both = s.put(x.T.copy())
    assert_within(softmax(s, both, both.view("transpose", None), axis).get(), expected, bound)


@on_sim(1)
@pytest.mark.parametrize(
    "shape, axis", few([((370, 370), 0), ((5, 27000), 1), ((370, 370), 1)], ((370, 370), 1))
)
def test_a_large_transposed_input_beside_others(s, rng, shape, axis):
    x, y = (rng.integers(-9, 9, shape).astype("f4") for _ in range(2))
    expected = x - x.max(axis, keepdims=True) + y
    turned, dst = s.put(laid_out(x, transposed)), s.empty(shape, "f4")
    code = "x - max(x) + y"
    map_rows(s, dst, code, {"x": turned, "y": s.put(laid_out(y, transposed))}, axis)
    assert_same(dst.get(), expected)
    s.copy(dst, s.put(y))
    map_rows(s, dst, code, {"x": turned, "y": dst}, axis)
    assert_same(dst.get(), expected)
    assert_same(turned.get(), x)


def test_softmax_on_the_cpu_needs_no_compiler():
    python(
        """if True:
        import numpy as np
        from binding import Stream
        from rows import softmax
        s = Stream("cpu")
        x = s.put(np.zeros((3, 4), "f2"))
        assert (softmax(s, x, x).get() == 0.25).all()
        """,
        GRIDSTRIDE_CC="no-such-compiler",
    )


def test_softmax_checks_its_arguments(s):
    x = s.create((3, 4), "f4")
    for shape in (3, 0), (0, 3):
        assert softmax(s, s.create(shape, "f4"), s.create(shape, "f4")).get().shape == shape
    for dst, src, axis, log, message in [
        (s.create((3,), "f4"), x, -1, 0, "SHAPE"),
        (x, x, 2, 0, "SHAPE.*no axis 2"),
        (s.create((3, 4), "i4"), x, -1, 0, "TYPE"),
        (x, s.create((3, 4), "c8"), -1, 0, "TYPE"),
        (x, x, -1, 2, "INVALID.*log"),
        (None, x, -1, 0, "INVALID.*dst"),
    ]:
        with pytest.raises(Error, match=message):
            softmax(s, dst, src, axis, log)
