"""Forms whose results are also worked out here, with Python's numbers and from the PTX manual.

Each item is a form, as in forms.py, and a function from its sources to its results. record.py
records these forms too, so the simulator must agree with both the function and the GPU. A form that
needs device functions has them after a `#`.
"""

import math
from functools import partial
from itertools import product

import ml_dtypes
import numpy as np

M32 = 2**32 - 1
FP8 = {"e4m3x2": ml_dtypes.float8_e4m3fn, "e5m2x2": ml_dtypes.float8_e5m2}


def signed(x, bits=32):
    return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def packs():
    def reference(kind, bits):
        least = -(2 ** (bits - 1)) if kind == "s" else 0

        def field(x):
            return min(max(signed(x), least), least + 2**bits - 1) % 2**bits

        return lambda a, b, c=0: (c * 2**bits + field(a)) * 2**bits + field(b)

    for kind in "su":
        yield f"u32 = s32 s32: cvt.pack.sat.{kind}16.s32 d, a, b;", reference(kind, 16)
        for bits in (8, 4, 2):
            pack, each = f"cvt.pack.sat.{kind}{bits}.s32.b32 d, a, b, c;", reference(kind, bits)
            yield f"u32 = s32 s32 u32: {pack}", each
            # Small values of both signs, which lie on either side of the limits.
            shift = 30 - bits
            yield (
                f"u32 = s32 s32 u32: mul.lo.s32 a, a, 0x9E3779B1; shr.s32 a, a, {shift};"
                f" mul.lo.s32 b, b, 0x9E3779B1; shr.s32 b, b, {shift}; {pack}",
                lambda a, b, c, each=each, shift=shift: each(
                    signed(a * 0x9E3779B1) >> shift, signed(b * 0x9E3779B1) >> shift, c
                ),
            )
    yield (
        "u64 = u64 u64: cvt.pack.sat.s16.s32 d, a, b;",
        lambda a, b: M32 & reference("s", 16)(a, b),
    )


def sums():
    """`register + constant`, as a source of several kinds of instruction."""
    yield "u32 = u32 u32: xor.b32 d, a+4, b+-9;", lambda a, b: (a + 4) ^ (b - 9)
    yield "u32 = u32: mov.u32 d, a+(1<<20)+3*5;", lambda a: a + 2**20 + 15
    yield "u32 = u32: mov.u32 d, a+0x100000001;", lambda a: a + 1
    yield "u64 = u64: mov.u64 d, a+0x100000001;", lambda a: a + 2**32 + 1
    yield "u16 = u16 u16: max.u16 d, a+1, b;", lambda a, b: max((a + 1) % 2**16, b)
    yield "u64 = u32: cvt.u64.u32 d, a+1;", lambda a: (a + 1) & M32
    yield "u64 = s32: cvt.s64.s32 d, a+1;", lambda a: signed(a + 1)
    yield "u32 = u32: cvt.u32.u8 d, a+1;", lambda a: (a + 1) % 256
    yield "u64 = u32 u32: mul.wide.u32 d, a+1, b;", lambda a, b: ((a + 1) & M32) * b
    yield "u64 = u64 n: shl.b64 d, a+1, b+1;", lambda a, b: (a + 1) << min((b + 1) & M32, 64)
    yield "pred = s32 s32: setp.lt.s32 d, a+1, b;", lambda a, b: signed(a + 1) < signed(b)
    yield "u32 = u32 u32 pred: selp.u32 d, a+1, b+2, c;", lambda a, b, c: a + 1 if c else b + 2
    yield "u32 = u32 pred: mov.u32 d, 7; @b mov.u32 d, a+3;", lambda a, b: a + 3 if b else 7
    yield "u32 u32 = u32: mov.u32 d, a+1; mov.u32 q, a;", lambda a: (a + 1, a)
    yield "u32 = u32: st.global.u32 [m], a+5; ld.volatile.global.u32 d, [m];", lambda a: a + 5


def vectors():
    v2, v4 = ".reg .v2 .b32 v, w;", ".reg .v4 .b16 v, w;"
    halves, bytes_ = "u64 = u16 u16 u16 u16:", ".reg .v4 .b8 v, w;"

    def join(*parts, bits=16):
        return sum(part << bits * k for k, part in enumerate(parts))

    yield (
        f"u64 = u32 u32: {v2} mov.b32 v.x, a; mov.b32 v.y, b; mov.b64 d, v;",
        lambda a, b: a | b << 32,
    )
    yield (
        f"u32 u32 = u64: {v2} mov.b64 v, a; mov.b32 d, v.g; mov.b32 q, v.r;",
        lambda a: (
            a >> 32,
            a,
        ),
    )
    yield (
        f"u32 u32 = u32 u32: {v2} mov.v2.b32 v, {{a, b}}; mov.v2.u32 w, v;"
        " sub.u32 w.x, w.x, v.y; mov.v2.b32 {d, q}, w;",
        lambda a, b: (a - b, b),
    )
    yield (
        "u32 u32 = u32 u32: mov.v2.b32 {a, b}, {b, a}; mov.v2.s32 {d, q}, {a, b};",
        lambda a, b: (b, a),
    )
    yield "u32 = u32 u32: mov.v2.b32 {_, d}, {a, b};", lambda a, b: b
    yield (
        f"{halves} {v4} mov.v4.s16 v, {{a, b, c, e}}; mov.v4.b16 v, {{v.w, v.x, v.z, v.y}};"
        " mov.b64 d, v;",
        lambda a, b, c, e: join(e, a, c, b),
    )
    yield (
        f"u64 = u64: {v4} mov.b64 v, a; mov.b64 d, {{v.a, v.b, v.g, v.r}};",
        lambda a: join(*(a >> 16 * k & 0xFFFF for k in (3, 2, 1, 0))),
    )
    yield (
        f"u32 = u32: {bytes_} mov.b32 v, a; mov.b32 d, {{v.y, v.z, v.w, v.x}};",
        lambda a: a >> 8 | a << 24,
    )
    yield (
        "u32 u32 = f32: .reg .v4 .f32 v; mov.v4.f32 v, {1.5, a, 0f40000000, a};"
        " xor.b32 d, v.x, v.y; xor.b32 q, v.z, v.w;",
        lambda a: (0x3FC00000 ^ a, 0x40000000 ^ a),
    )
    yield (
        "u64 u64 = u64 u64: .reg .v2 .b64 v; .reg .v4 .b32 w; .reg .b128 o; mov.v2.b64 v, {a, b};"
        " mov.b128 o, v; mov.b128 w, o; mov.b64 d, {w.y, w.z}; mov.b64 q, {w.w, w.x};",
        lambda a, b: (a >> 32 | b << 32, b >> 32 | a << 32),
    )
    yield (
        "u32 = u32 u32: .reg .v2 .b32 v<12>; mov.v2.b32 v11, {a, b}; mov.v2.b32 v1, {b, 5};"
        " mad.lo.u32 d, v11.x, v1.y, v11 .y;",
        lambda a, b: 5 * a + b,
    )
    yield (
        f"u32 u32 = u32 u32 pred: {v2} mov.v2.b32 v, {{1, 2}}; @c mov.v2.b32 v, {{a, b}};"
        " mov.v2.b32 {d, q}, v;",
        lambda a, b, c: (a, b) if c else (1, 2),
    )
    for space, at in (("global", "m"), ("shared", "s")):
        yield (
            f"u64 = u32 u32: {v2} mov.v2.b32 v, {{a, b}}; st.{space}.v2.b32 [{at}], v;"
            f" ld.volatile.{space}.b64 d, [{at}];",
            lambda a, b: a | b << 32,
        )
        yield (
            f"u32 u32 = u64: .reg .v4 .b32 v; st.{space}.b64 [{at}], a;"
            f" ld.volatile.{space}.v4.s16 v, [{at}]; mov.b32 d, v.y; mov.b32 q, v.w;",
            lambda a: (signed(a >> 16, 16), signed(a >> 48, 16)),
        )
    yield (
        "u32 u32 = u32: .reg .v4 .u32 v; mov.v4.u32 v, %ntid; mad.lo.u32 d, v.x, a, v.z;"
        " mov.u32 q, %ntid.g; mov.u32 a, %tid.w; add.u32 q, q, a;",
        lambda a: (128 * a + 1, 1),
    )


def calls():
    """NAME stands for a name that is the form's own."""
    subtract = ".func (.reg .b32 y) NAME(.reg .b32 x, .reg .b32 z) { sub.u32 y, x, z; ret; }"
    other = ".func (.reg .b32 y) NAME_2(.reg .b32 x, .reg .b32 z) { xor.b32 y, x, z; }"
    choose = "mov.u64 m, NAME; @c mov.u64 m, NAME_2;"
    head = "u32 = u32 u32"

    def either(a, b, c):
        return a ^ b if c else a - b

    yield f"{head}: call (d), NAME, (a, b); # {subtract}", lambda a, b: a - b
    yield f"{head}: call (a), NAME, (7, a); add.u32 d, a, b; # {subtract}", lambda a, b: 7 - a + b
    yield (
        f"{head} pred: mov.u32 d, 3; @c call (d), NAME, (a, b); call (_), NAME, (b, a);"
        f" # {subtract}",
        lambda a, b, c: a - b if c else 3,
    )
    yield (
        f"{head}: {{ .param .b32 x, y; st.param.b32 [x], a; call (y), NAME, (x, b);"
        f" ld.param.b32 d, [y]; }} # {subtract}",
        lambda a, b: a - b,
    )
    yield (
        "u64 = u64: call (d), NAME, (a, -2); # .func (.param .b64 y) NAME(.param .b64 x,"
        " .reg .s64 z) { .reg .b64 t; ld.param.b64 t, [x]; mul.lo.u64 t, t, z;"
        " st.param.b64 [y], t; ret; }",
        lambda a: -2 * a,
    )
    yield (
        "u32 u32 = u32: call (d), NAME, (5); mov.b32 q, a;"
        " # .func (.reg .b32 y) NAME(.reg .b32 x) { shl.b32 y, x, 1; ret; }",
        lambda a: (10, a),
    )
    yield (
        "u32 = u32: call (d), NAME, (1.5, a);"
        " # .func (.reg .b32 y) NAME(.reg .f32 x, .reg .b32 z) { xor.b32 y, x, z; ret; }",
        lambda a: 0x3FC00000 ^ a,
    )
    yield (
        "u16 = u16 u16: call (d), NAME, (a, b);"
        " # .func (.reg .b16 y) NAME(.reg .b16 x, .reg .b16 z) { min.s16 y, x, z; ret; }",
        lambda a, b: min(signed(a, 16), signed(b, 16)),
    )
    yield (
        "u32 u32 = u32 u32 u32 u32: .reg .v4 .b32 v; .reg .v2 .b32 w; mov.v4.b32 v, {a, b, c, e};"
        " call (w), NAME, (v); mov.v2.b32 {d, q}, w; # .func (.reg .v2 .b32 y)"
        " NAME(.reg .v4 .b32 x) { sub.u32 y.x, x.x, x.w; sub.u32 y.y, x.z, x.y; ret; }",
        lambda a, b, c, e: (a - e, c - b),
    )
    yield (
        "u64 = u64 u64: .reg .b128 o; mov.b128 o, {a, b}; call (d), NAME, (o);"
        " # .func (.reg .b64 y) NAME(.param .b128 x) { .reg .b64 l, h;"
        " ld.param.v2.b64 {l, h}, [x]; sub.u64 y, l, h; ret; }",
        lambda a, b: a - b,
    )
    yield (
        "u32 = u32: .reg .b8 n; cvt.u8.u32 n, a; call (n), NAME, (n); cvt.u32.u8 d, n;"
        " # .func (.reg .b8 y) NAME(.reg .b8 x) { .reg .b32 t; cvt.s32.s8 t, x; shr.s32 t, t, 1;"
        " cvt.u8.u32 y, t; ret; }",
        lambda a: (signed(a, 8) >> 1) % 256,
    )
    # The callee changes its parameter in a loop that starts at its first instruction.
    yield (
        "u32 u32 = u32: call (d), NAME, (a); mov.b32 q, a; # .func (.reg .b32 y) NAME(.reg .b32 x)"
        " { .reg .pred p; L: mov.b32 y, x; setp.lt.u32 p, x, 8; @p ret; shr.u32 x, x, 3; bra L; }",
        lambda a: (int(f"{a:o}"[0]), a),
    )
    yield (
        "u32 = u32: and.b32 a, a, 7; call (d), NAME, (a); # .func (.reg .b32 y) NAME(.reg .b32 x) {"
        " .reg .pred p; .reg .b32 t; mov.b32 y, x; setp.lt.u32 p, x, 2; @p ret; sub.u32 t, x, 1;"
        " call (y), NAME, (t); sub.u32 t, x, 2; call (t), NAME, (t); add.u32 y, y, t; ret; }",
        lambda a: [0, 1, 1, 2, 3, 5, 8, 13][a & 7],
    )
    for declaration in (
        "P: .callprototype (.reg .b32 _) _ (.reg .b32 _, .reg .b32 _);",
        "P: .calltargets NAME, NAME_2;",
    ):
        text = f"{declaration} {choose} call (d), m, (a, b), P;"
        yield f"{head} pred: {text} # {subtract} {other}", either
    yield (
        f"{head} pred: {choose} call (d), m, (a, b), NAME_table;"
        f" # {subtract} {other} .global .u64 NAME_table[2] = {{NAME, NAME_2}};",
        either,
    )


def real(bits, dtype):
    size = np.dtype(dtype).itemsize
    return float(np.array(bits % 256**size, f"u{size}").view(dtype))


def bits_of(x, dtype, relu):
    size = np.dtype(dtype).itemsize
    if math.isnan(x):
        return 256**size // 2 - 1
    return 0 if relu and x <= 0 else int(np.array(x, dtype).view(f"u{size}"))


def fp8_conversions():
    def narrow(source, dtype, relu, *sources):
        pair = sources if len(sources) == 2 else (sources[0] >> 16, sources[0])
        most = float(ml_dtypes.finfo(dtype).max)
        high, low = (bits_of(np.clip(real(x, source), -most, most), dtype, relu) for x in pair)
        return high << 8 | low

    def widen(dtype, relu, a):
        high, low = (bits_of(real(x, dtype), "f2", relu) for x in (a >> 8, a))
        return high << 16 | low

    for (pair, dtype), relu in product(FP8.items(), ["", ".relu"]):
        opcode = f"cvt.rn.satfinite{relu}.{pair}"
        yield f"u16 = f32 f32: {opcode}.f32 d, a, b;", partial(narrow, "f4", dtype, relu)
        yield f"u16 = f16x2: {opcode}.f16x2 d, a;", partial(narrow, "f2", dtype, relu)
        yield f"f16x2 = u16: cvt.rn{relu}.f16x2.{pair} d, a;", partial(widen, dtype, relu)


def tf32_conversions():
    def reference(to_whole, relu, a):
        x = real(a, "f4")
        if math.isfinite(x):
            unit = 2.0 ** (max(math.frexp(x)[1], -125) - 11)
            rounded = abs(to_whole(x / unit)) * unit
            x = math.copysign(rounded if rounded < 2.0**128 else math.inf, x)
        return bits_of(x, "f4", relu) & ~0x1FFF

    for (rounding, to_whole), relu in product([("rn", round), ("rz", int)], ["", ".relu"]):
        yield f"u32 = f32: cvt.{rounding}{relu}.tf32.f32 d, a;", partial(reference, to_whole, relu)


FAMILIES = packs, sums, vectors, calls, fp8_conversions, tf32_conversions
REFERENCES = dict(item for family in FAMILIES for item in family())
