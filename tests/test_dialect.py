"""The expression dialect means the same on every device."""

import math
import re
from statistics import NormalDist

import numpy as np
import pytest
from binding import INTEGERS, ROOT, Error, bf16, struct_dtype
from cases import (
    FULL,
    assert_same,
    assert_within,
    epsilon,
    full_only_if,
    on_sim,
    sample,
    some,
    wide,
)

F4 = np.array([-2.5, 0.1, 3, 1e8], "f4")
I4 = np.array([-(2**31), -7, 0, 2**31 - 1], "i4")
U1 = np.array([0, 100, 200, 255], "u1")
F2 = np.array([0.1, 300, -2, 2048], "f2")


@pytest.mark.parametrize(
    "code, args, expected",
    [
        ("abs(-2.5f)", {}, np.float32(2.5)),
        ("abs(x)", dict(x=F4), abs(F4)),
        ("abs(x)", dict(x=I4), abs(I4)),
        # Scalars and literals take the arrays' type, unless they bring their own.
        ("a * x", dict(a=0.1, x=F4), 0.1 * F4),
        ("x * 0.1 + M_PI", dict(x=F4), F4 * 0.1 + math.pi),
        ("x * 0.1L", dict(x=F4), F4 * np.float64(0.1)),
        ("x == 0.1", dict(x=F4), F4 == 0.1),
        ("(a - b) * x", dict(a=1 + 1e-9, b=1, x=F4), ((1 + 1e-9) - 1) * F4),
        ("a * x", dict(a=np.float64(0.1), x=F4), np.float64(0.1) * F4),
        ("x > 0 ? a : 2", dict(a=0.1, x=F4), np.where(F4 > 0, 0.1, 2).astype("f4")),
        ("a * x", dict(a=0.5, x=I4), 0.5 * I4),
        ("x + a", dict(a=100, x=U1), U1 + 100),
        ("x < a", dict(a=2**40, x=I4), I4 < 2**40),
        ("x > -1", dict(x=U1.astype("u4")), U1 >= 0),
        ("x * 300", dict(x=U1), U1.astype("i4") * 300),
        ("(x + x) / 2", dict(x=U1), U1),
        ("(x > 0) + (x > 100)", dict(x=U1), np.array([0, 1, 2, 2], "i4")),
        ("~(x > 0) | (x > 200)", dict(x=U1), ~(U1 > 0) | (U1 > 200)),
        # Overflow wraps even where a compiler could assume that it does not happen.
        ("x + 1 > x", dict(x=I4), I4 + 1 > I4),
        ("x * 2 / 2", dict(x=I4), I4 * 2 // 2),
        ("int y = x; y++; y > x", dict(x=I4), I4 + 1 > I4),
        ("-x < 0", dict(x=I4), -I4 < 0),
        ("x / 0 + x % 0 + 1 / 0", dict(x=I4), I4 * 0),
        ("x / a", dict(x=I4, a=-1), -I4),
        ("(int)x", dict(x=F4 * 100), np.array([-250, 10, 300, 2**31 - 1], "i4")),
        ("(unsigned char)x + (long)NAN", dict(x=F4), np.array([0, 0, 3, 255])),
        ("x % 2", dict(x=F4), np.fmod(F4, 2)),
        # 16-bit floats compute in f32, and round when they are stored.
        ("x * x / x + 1 - x", dict(x=F2), np.ones(4, "f2")),
        ("half h = x + 1; h - x", dict(x=F2), (F2 + 1) - F2),
        ("x * 3", dict(x=F4.astype(bf16)), (F4.astype(bf16).astype("f4") * 3).astype(bf16)),
        ("min(x, NAN)", dict(x=F4), F4 * np.nan),
        ("fmax(x, NAN)", dict(x=F4), F4),
        ("max(x, 0)", dict(x=I4), np.maximum(I4, 0)),
        ("isnan(x / x) + 2 * signbit(x)", dict(x=F4 - 3), np.array([2, 2, 1, 0], "i4")),
        ("sinpif(x)", dict(x=F4[[0, 2, 3]]), np.array([-1, 0, 0], "f4")),
        ("rsqrtf(0.25f) + __popc(x) + __clz(x)", dict(x=I4), np.array([3, 32, 34, 34], "f4")),
        ("int e; frexp(x, &e); ldexp(1.0f, e)", dict(x=F4), np.ldexp(F4 * 0 + 1, np.frexp(F4)[1])),
        ("auto new = y1 * 2; /* C++ words */ new // free", dict(y1=F4), F4 * 2),
        ("const int n = 2; float t[n * 2] = {1, x}; t[1] + sizeof t", dict(x=F4), F4 + 16),
        ("\ufeff0x10 + 010 + 0b1 + 'a' +\r\n5000000000", {}, np.int64(5000000122)),
    ],
)  # fmt: skip
@on_sim(15)
def test_rules(s, code, args, expected):
    assert_same(s.evaluate(code, args), expected)


@pytest.mark.parametrize("dtype", some(INTEGERS, "i1", "i4", "u8"), ids=str)
def test_integer_operators(s, rng, dtype):
    info = np.iinfo(dtype)
    edges = [n for n in (info.min, -1, 0, 1, 7, 8, 31, 32, 63, 64, info.max) if n >= info.min]
    edges = np.concatenate([np.array(edges, dtype), sample(rng, 9, dtype)])
    x, y = edges[:, None], edges[None, :]
    expected = {
        "x * y + x - y": x * y + x - y,
        "x % y": np.fmod(x, y),
        "x / y": (x - np.fmod(x, y)) // y,
        "x << y": x << y,
        "x >> y": x >> y,
        "(x & y) | ~(x ^ y)": (x & y) | ~(x ^ y),
    }
    outputs = {f"r{k}": s.empty((edges.size,) * 2, dtype) for k in range(len(expected))}
    code = "".join(f"{name} = {each};" for name, each in zip(outputs, expected, strict=True))
    s.map(None, code, dict(x=s.put(x), y=s.put(y), **outputs))
    for output, values in zip(outputs.values(), expected.values(), strict=True):
        assert_same(output.get(), values)


def random_expression(rng, depth):
    """Text with only the brackets that C's precedence needs, its level, and NumPy's value."""
    if depth == 0:
        name = str(rng.choice(["x", "y", "3"]))
        return name, 9, lambda v: v.get(name, np.int32(3))
    levels = [
        ["||"],
        ["&&"],
        ["|"],
        ["^"],
        ["&"],
        ["==", "!="],
        ["<", ">="],
        ["+", "-"],
        ["*", "%"],
    ]
    level = int(rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 8, 8, 8]))
    op = str(rng.choice(levels[level]))
    (a, a_level, f), (b, b_level, g) = [random_expression(rng, rng.integers(depth)) for _ in "ab"]
    apply = {
        "||": np.logical_or, "&&": np.logical_and, "|": np.bitwise_or, "^": np.bitwise_xor,
        "&": np.bitwise_and, "==": np.equal, "!=": np.not_equal, "<": np.less,
        ">=": np.greater_equal, "+": np.add, "-": np.subtract, "*": np.multiply, "%": np.fmod,
    }[op]  # fmt: skip
    # Without brackets these would be refused, as Python's 0 < x < 3, x == y == z and x & 1 == 0.
    if a_level == level and (op in ("<", ">=") or (op in ("==", "!=") and b in ("x", "y"))):
        a_level = -1
    if op in ("&", "|", "^") and b in ("3 == 3", "3 != 3", "3 < 3", "3 >= 3"):
        b_level = -1
    text = f"{a if a_level >= level else f'({a})'} {op} {b if b_level > level else f'({b})'}"
    return text, level, lambda v: apply(f(v), g(v)).astype("i4")


def test_random_expressions(s, rng):
    values = dict(x=sample(rng, 64, "i4"), y=rng.integers(-3, 4, 64).astype("i4"))
    for _ in range(10 if FULL else 2):
        trees = [random_expression(rng, 7) for _ in range(25)]
        outputs = {f"r{k}": s.empty((64,), "i4") for k in range(len(trees))}
        code = "".join(f"r{k} = {tree[0]};\n" for k, tree in enumerate(trees))
        s.map(None, code, {**{k: s.put(v) for k, v in values.items()}, **outputs})
        for (text, _, evaluate), output in zip(trees, outputs.values(), strict=True):
            assert (output.get() == evaluate(values)).all(), text


quantile = NormalDist().inv_cdf
FUNCTIONS = {
    **{
        name: getattr(math, name)
        for name in "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log log2 log10"
        " log1p sqrt erf erfc ceil floor trunc fabs".split()
    },
    "exp2": lambda x: 2**x,
    "exp10": lambda x: 10**x,
    "cbrt": lambda x: x ** (1 / 3),
    "rcbrt": lambda x: x ** (-1 / 3),
    "rsqrt": lambda x: x**-0.5,
    "tgamma": math.gamma,
    "sinpi": lambda x: math.sin(math.pi * min(x, 1 - x)),
    "cospi": lambda x: math.sin(math.pi * (0.5 - x)),
    "erfcx": lambda x: math.exp(x * x) * math.erfc(x),
    "erfinv": lambda x: quantile((x + 1) / 2) / math.sqrt(2),
    "erfcinv": lambda x: -quantile(x / 2) / math.sqrt(2),
    "normcdf": NormalDist().cdf,
    "normcdfinv": quantile,
}


@on_sim(1)
@pytest.mark.parametrize("dtype, suffix", [("f4", ""), ("f4", "f"), ("f8", "")])
@pytest.mark.parametrize("through_header", [False, True])
def test_math_library(s, rng, dtype, suffix, through_header):
    full_only_if(s.device.startswith("sim") and through_header != (dtype == "f4" and not suffix))
    x = (rng.integers(1, 1024, 203) / 1024).astype(dtype)
    kind = "float" if dtype == "f4" else "double"
    header = "".join(f"{kind} my_{f}({kind} x) {{ return {f}{suffix}(x); }}\n" for f in FUNCTIONS)
    code = "".join(
        f"out_{f} = my_{f}(x);" if through_header else f"out_{f} = {f}{suffix}(x);"
        for f in FUNCTIONS
    )
    outputs = {"out_" + name: s.empty(x.shape, "f8") for name in FUNCTIONS}
    s.map(None, code, dict(x=s.put(x), **outputs), header=header * through_header)
    for name, function in FUNCTIONS.items():
        actual, expected = outputs["out_" + name].get(), np.array([function(float(v)) for v in x])
        assert_within(actual, expected, 8 * epsilon(dtype) * abs(expected))
        assert_same(actual.astype(dtype).astype("f8"), actual)


def test_far_tails_of_cudas_functions(s):
    p = np.array([1e-300, 1e-20, 1 - 2.0**-40])
    expected = np.array([quantile(each) for each in p])
    assert_within(s.evaluate("normcdfinv(p)", dict(p=p)), expected, 1e-14 * abs(expected))
    ends = s.evaluate("erfinv(p)", dict(p=np.array([-1, 0, 1, 2.0])))
    assert_same(ends, np.array([-np.inf, 0, np.inf, np.nan]))


def test_fast_math_is_close(s, rng):
    x = sample(rng, 1000, "f4")
    actual = s.evaluate("sinf(x) / (2 + x * x) + __expf(x)", dict(x=x), fast_math=1)
    expected = np.sin(wide(x)) / (2 + wide(x) ** 2) + np.exp(wide(x))
    assert_within(actual, expected, 1e-5 * (1 + abs(expected)))
    assert np.float32(1e-45) * np.float32(2) > 0, "subnormals are now flushed in this process"


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_numbers(s, rng, dtype):
    z, w = sample(rng, 100, dtype), sample(rng, 100, dtype)
    x, y = wide(z), wide(w)
    for code, expected in {
        "z * w - z / w + 2 * I": x * y - x / y + 2j,
        "exp(z) + log(w) + csqrt(z) + pow(z, a)": np.exp(x) + np.log(y) + x**0.5 + x ** (1 + 2j),
        "complex(abs(z), carg(w)) + conj(sin(z)) * cos(w).re": (
            abs(x) + 1j * np.angle(y) + np.sin(x).conj() * np.cos(y).real
        ),
        "z == w || !z ? w : -z": -x,
    }.items():
        actual = s.evaluate(code, dict(z=z, w=w, a=1 + 2j))
        assert actual.dtype == dtype
        assert_within(actual, expected, 64 * epsilon(dtype) * (abs(expected) + 1))


HEADER = """#include <math.h>
#include <stdint.h>
#include "types.h"
#define TWICE(x) (2 * (x))
static const float weights[] = {1, 2, 4};
static inline int same(int x) { return x; }
real soft(real x) { return max(abs(x), 1) + sqrt(4) * weights[1]; }
float dot(const struct pair *restrict p) { return p->a * p->b; }
void order(float *a, float *b) { if (*a > *b) { float t = *a; *a = *b; *b = t; } }
struct pair flip(struct pair p) { return (struct pair){p.b, 1.0 * p.a}; }
"""
TYPES = "#pragma once\r\ntypedef float real;\r\nstruct pair { float a, b; }; // \xe9\r\n"


def test_the_users_header(s, rng, tmp_path):
    folder = tmp_path / 'my "own" $(files)'
    folder.mkdir()
    (folder / "types.h").write_bytes(b"\xef\xbb\xbf" + TYPES.encode("latin1"))
    code = dict(header=HEADER, include_dirs=[folder])
    assert_same(
        s.evaluate("real r = (real)-x; TWICE(soft(r))", dict(x=F4), **code),
        2 * (np.maximum(abs(F4), 1) + 4),
    )
    assert_same(
        s.evaluate("same(x) / same(0) + (same(x) + 1 > x)", dict(x=I4), **code),
        (I4 + 1 > I4).astype("i4"),
    )
    assert_same(
        s.evaluate("(short)soft(x) << same(1)", dict(x=F4.astype("f8")), **code),
        np.array([12.0, 10, 14, 65534]),
    )

    pairs = sample(rng, 200, "f4").view(struct_dtype("pair", [("a", "f4"), ("b", "f4")]))
    array = s.put(pairs)
    products = s.map(s.empty((100,), "f4"), "p = flip(p); dot(&p)", dict(p=array), **code)
    assert_same(products.get(), pairs["a"] * pairs["b"])
    assert_same(array.get()["a"], pairs["b"])
    low, high = array.view("field", b"a"), array.view("field", b"b")
    s.map(None, "order(&low, &high)", dict(low=low, high=high), **code)
    assert_same(low.get(), np.minimum(pairs["a"], pairs["b"]))

    wrong = s.create((3,), struct_dtype("pair", [("a", "f8"), ("b", "f8")]))
    with pytest.raises(Error, match="does not have the size and alignment"):
        s.map(wrong, "flip(p)", dict(p=wrong), **code)


CLASHING = "".join(
    f"#define {name} 2\n"
    for name in "N T I TILE COUNT SIZE ACC a n count value place first".split()
)
CLASHING += """#ifndef __CUDACC__
#define __device__
#endif
#define max(p, q) ((p) + (q))
static float min(float p, float q) { if (p) { return p * q; } else if (q) { return 7; } return 0; }
float rsqrtf(float p) { return p + 1; }
int gamma(int p) { return p; }
"""


@on_sim(0)
def test_a_headers_names_clash_with_none_of_ours(s):
    values = np.arange(1, 70_001, dtype="f4") % 5
    source = "min(x, N) + max(x, I) + rsqrtf(x) / gamma(1)", dict(x=s.put(values))
    expected = np.where(values, 2 * values, 7) + (values + 2) + (values + 1)
    assert_same(s.map(s.empty(values.shape, "f4"), *source, header=CLASHING).get(), expected)
    for op in ("sum", ("max(a, b)", "0")):
        assert s.reduce(s.empty((), "f4"), source, op, header=CLASHING).get() == expected.sum()
        scanned = s.scan(s.empty(values.shape, "f4"), source, op, header=CLASHING)
        assert_same(scanned.get(), expected.cumsum())
    assert s.reduce(s.empty((), "i8"), source, "argmax", header=CLASHING).get() == 3


def test_stray_files_do_not_replace_standard_headers(s, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRIDSTRIDE_CACHE", "off")
    for name in ("math.h", "stdint.h", "types.h", "gs_types.h"):
        (tmp_path / name).write_text("#error this is not for the library")
    assert s.evaluate("sqrt(a) + 0.0625", dict(a=4)) == 2.0625


def test_an_edited_header_is_compiled_again(s, tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    for value in (1, 2):
        (tmp_path / "inner.h").write_text(f"#define VALUE {value}")
        assert s.evaluate("VALUE", {}, header=f'#include "{tmp_path}/outer.h"') == value


@pytest.mark.parametrize(
    "code, message",
    [
        ("x +", ":1:4: error: expected an expression, but the text ends\n    x +\n       ^"),
        ("x +\n  zz * 2",
         "expression:2:3: error: 'zz' is not defined; the known names are x, a, i, i0"),
        ("float t[a]; 1", "a constant is needed here, and 'a' is not one"),
        ("foo(x)", "there is no function 'foo'"),
        ("sin(x, x)", "sin takes 1 argument, not 2"),
        ("x ^ 2", "'^' cannot take f32 and i32; for a power, use pow"),
        ("x ** 2", "C has no '**'"),
        ("a = 1", "'a' is not an array, so it cannot be assigned"),
        ("x.y", "f32 has no member 'y'"),
        ("x[0.5]", "an index must be an integer"),
        ("(x", "expected ')'"),
        ("1.2.3", "'1.2.3' is not a number"),
        ("x /* no end", "this comment is not closed"),
        ("x \u00d7 2", "a character outside ASCII"),
        ("", "expected an expression for the result"),
        ("atomicAdd(&x, 1)", "needs memory that threads share"),
        ("1; } int main() { 1", "expected an expression before '}'"),
        ("(" * 5000 + "x" + ")" * 5000, "nested past the limit of 100 levels"),
        ("x" + " + x" * 5000, "past the limit of 500"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_errors_point_into_the_text(s, code, message):
    with pytest.raises(Error, match="(?s)COMPILE gs_map: .*" + re.escape(message)):
        s.map(s.create((4,), "f4"), code, dict(x=s.put(F4), a=1))


def test_the_compilers_errors_point_into_the_text(s):
    dst, args = s.create((4,), "f4"), dict(x=s.put(F4))
    with pytest.raises(
        Error, match=r"COMPILE(?s:.*)\nheader:2: error.*\n    float g.* return oops"
    ):
        s.map(dst, "g(x)", args, header="\nfloat g(float x) { return oops; }")
    with pytest.raises(Error, match=r"\nexpression:2: error.*\n    g\(x, x\) / 2"):
        s.map(dst, "float t = x;\ng(x, x) / 2", args, header="float g(float x) { return x; }")
    assert_same(s.map(dst, "x", args).get(), F4)


def test_a_scalar_that_does_not_fit(s):
    with pytest.raises(Error, match="TYPE gs_map: 'a' is 300, which does not fit the u8"):
        s.evaluate("x + a", dict(x=U1, a=300))


def test_every_documented_function_compiles(s):
    page = (ROOT / "docs" / "expressions.md").read_text()
    rows = re.findall(r"^\| (?:C's math|CUDA's math|Tests|Intrinsics) \| `(.*?)`", page, re.M)
    two = "atan2 pow hypot fmod remainder fmin fmax fdim copysign nextafter ldexp scalbn rhypot"
    two += " __powf fdividef __fdividef __mulhi __umulhi __umul64hi"
    arguments = dict.fromkeys(two.split(), "x, 2") | dict(frexp="x, &e", modf="x, &t")
    arguments |= dict.fromkeys(["fma", "norm3d", "rnorm3d"], "x, x, x")
    names = [name for name in " ".join(rows).split() if not name.startswith("sincos")]
    names += [f"__{name}{ll}" for name in ("popc", "clz", "ffs", "brev") for ll in ("", "ll")]
    calls = "".join(f"sum += {name}({arguments.get(name, 'x')});\n" for name in names)
    assert len(names) > 90
    for dtype in ("f4", "f8"):
        code = f"auto t = x, u = x; int e; double sum = 0; {calls} sincos(x, &t, &u);"
        code += "sincospi(x, &t, &u); t + 0 * isnan(sum)"
        assert s.evaluate(code, dict(x=np.array([0.5], dtype))) == 1
