"""Spellings of PTX instructions to try on a GPU. record.py keeps those that ptxas accepts.

A form is one line: the types of its results d and q, those of its sources a, b, c and e, and the
PTX. `n` is the type of a small count. `m` and `s` address a word of global and of shared memory.
references.py has more forms, with what they must give.
"""

from itertools import product

from isa.references import REFERENCES

INTS = "s16 u16 s32 u32 s64 u64".split()
BITS = "b16 b32 b64".split()
HALVES = "f16 f16x2 bf16 bf16x2".split()
REALS = ["f32", "f64", *HALVES]
ROUNDING = [".rn", ".rz", ".rm", ".rp"]
FTZ, SAT = ["", ".ftz"], ["", ".sat"]
ORDERED = "eq ne lt le gt ge".split()
UNORDERED = "equ neu ltu leu gtu geu num nan".split()


def form(opcode, results, sources):
    """One instruction, whose results and sources have those types."""
    names = ["|".join("dq"[: len(results.split())]), *"abce"[: len(sources.split())]]
    return f"{results} = {sources}: {opcode} {', '.join(names)};"


def same(opcodes, types, count):
    """Each opcode with each type, for its result and its `count` sources."""
    return [form(f"{o}.{t}", t, " ".join([t] * count)) for o in opcodes for t in types]


def spell(*parts):
    """Every way to join a word from each part."""
    return ["".join(p) for p in product(*(p.split() if isinstance(p, str) else p for p in parts))]


def integers():
    yield from same(spell("add sub min max", ["", ".relu", ".sat"]), [*INTS, "s16x2", "u16x2"], 2)
    yield from same(spell("mul mul24", ".lo .hi") + ["div", "rem"], INTS, 2)
    yield from same(spell("mad mad24", ".lo .hi", SAT) + ["sad"], INTS, 3)
    yield from same(["abs", "neg"], INTS, 1)
    for t in INTS[:4]:
        wide = f"{t[0]}{int(t[1:]) * 2}"
        yield form(f"mul.wide.{t}", wide, f"{t} {t}")
        yield form(f"mad.wide.{t}", wide, f"{t} {t} {wide}")
    for op, a, b in product(["dp4a", "dp2a.lo", "dp2a.hi"], ["s32", "u32"], ["s32", "u32"]):
        yield form(f"{op}.{a}.{b}", "u32", "u32 u32 u32")
    for t in INTS[2:]:
        out = f"addc.{t} q, 0, 0;"
        for op in ("add", "sub"):
            head, last = f"{t} {t} = {t} {t} {t} {t}:", f"{op}c.{t} q, 0, 0;"
            yield f"{head} {op}.cc.{t} d, a, b; {op}c.{t} q, c, e;"
            yield f"{head} {op}.cc.{t} d, c, e; {op}c.cc.{t} d, a, b; {last}"
        yield f"{t} {t} = {t} {t}: sub.cc.{t} d, a, b; {out}"
        yield f"{t} {t} = {t} {t} {t} {t}: add.cc.{t} d, a, b; subc.{t} q, c, e;"
        for half in ("lo", "hi"):
            yield f"{t} {t} = {t} {t} {t}: mad.{half}.cc.{t} d, a, b, c; {out}"
            yield f"{head} add.cc.{t} d, e, a; madc.{half}.cc.{t} d, a, b, c; {out}"
            yield f"{t} = {t} {t} {t} {t}: add.cc.{t} d, e, a; madc.{half}.{t} d, a, b, c;"


def bits():
    yield from same(["and", "or", "xor"], [*BITS, "pred"], 2)
    yield from same(["not", "cnot", "brev", "mov"], [*BITS, "pred"], 1)
    for t in INTS + BITS:
        yield from (form(f"{op}.{t}", t, f"{t} n") for op in ("shl", "shr"))
        yield from (form(f"{op}.{t}", "u32", t) for op in "popc clz bfind bfind.shiftamt".split())
        yield form(f"bfe.{t}", t, f"{t} n n")
        yield form(f"bfi.{t}", t, f"{t} {t} n n")
    for mode in (".clamp", ".wrap"):
        yield from (form(f"shf.{way}{mode}.b32", "u32", "u32 u32 n") for way in "lr")
        yield form(f"bmsk{mode}.b32", "u32", "n n")
        yield from (form(f"szext{mode}.{t}", t, f"{t} n") for t in ("s32", "u32"))
    for mode in ["", *".f4e .b4e .rc8 .ecl .ecr .rc16".split()]:
        yield form(f"prmt.b32{mode}", "u32", "u32 u32 u32")
    for table in (0x1A, 0x96, 0xE8):
        yield f"u32 = u32 u32 u32: lop3.b32 d, a, b, c, {table};"
    yield "u32 = u32 n n: and.b32 b, b, 31; and.b32 c, c, 15; sub.s32 c, c, 8; fns.b32 d, a, b, c;"
    yield "u32 = u16 u16: mov.b32 d, {a, b};"
    yield "u64 = u16 u16 u16 u16: mov.b64 d, {a, b, c, e};"
    yield "u32 u32 = u64: mov.b64 {d, q}, a;"
    yield "u16 = u32: mov.b32 {_, d}, a;"


def video():
    for types in spell(*[".s32 .u32"] * 3):
        for op in spell("vadd vsub vabsdiff vmin vmax vavrg", ["2", "4"], [types], [*SAT, ".add"]):
            yield form(op, "u32", "u32 u32 u32")
        for op in spell("vadd vsub vabsdiff vmin vmax", [types]):
            yield form(op, "u32", "u32 u32")
            yield form(op + ".add", "u32", "u32 u32 u32")
        for op in spell("vshl vshr", [types], ".clamp .wrap", ".add"):
            yield form(op, "u32", "u32 n u32")
    for op in spell("vset2 vset4", ".s32.s32. .u32.u32.", ORDERED, ["", ".add"]):
        yield form(op, "u32", "u32 u32 u32")


def reals():
    yield from same(spell("add sub mul", ["", *ROUNDING], FTZ, SAT), REALS, 2)
    yield from same(spell("fma.rn", FTZ, [*SAT, ".relu"]) + ["mad.rn"], REALS, 3)
    yield from same(spell("fma.rn.oob", [*SAT, ".relu"]), HALVES, 3)
    yield from same(spell("fma", ROUNDING, FTZ, SAT), ["f32", "f64"], 3)
    yield from same(spell("div", [".approx", ".full", *ROUNDING], FTZ) + ["copysign"], REALS, 2)
    yield from same(spell("min max", FTZ, ["", ".NaN"], ["", ".xorsign.abs"]), REALS, 2)
    yield from same(spell("abs neg", FTZ) + spell("rcp sqrt", ROUNDING, FTZ), REALS, 1)
    yield from same(spell("rcp sqrt rsqrt sin cos lg2 ex2 tanh", ".approx", FTZ), REALS, 1)
    for test, t in product("finite infinite number notanumber normal subnormal".split(), REALS[:2]):
        yield form(f"testp.{test}.{t}", "pred", t)


def fusions():
    """With no rounding named, ptxas may fuse a product into a sum."""
    for t in ("f32", "f64", "f16", "f16x2", "bf16", "f32.ftz"):
        o, t = ".".join(reversed(t.split("."))), t.split(".")[0]
        head, product_ = f"{t} {t} = {t} {t} {t} {t}:", f"mul.{o} q, a, b;"
        for rest in (
            f"add.{o} d, q, c;",
            f"add.{o} d, c, q;",
            f"sub.{o} d, q, c;",
            f"sub.{o} d, c, q;",
            f"add.rn.{o} d, q, c;",
            f"neg.{o} q, q; add.{o} d, q, c;",
            f"mul.{o} d, c, e; add.{o} d, q, d;",
            f"mul.{o} d, c, e; add.{o} d, d, q;",
            f"mul.{o} d, c, e; sub.{o} d, q, d;",
            f"mul.{o} d, c, e; sub.{o} d, d, q;",
            f"add.{o} d, q, q;",
        ):
            yield f"{head} {product_} {rest} mov.b{size(t)} q, e;"
        yield f"{head} {product_} add.{o} d, q, c;"
        yield f"{head} {product_} add.{o} d, q, c; sub.{o} q, q, e;"
        yield f"{head} mul.rn.{o} d, a, b; add.{o} d, d, c; mov.b{size(t)} q, e;"


def size(t):
    return 32 if t.endswith("x2") else int(t[-2:])


def comparisons():
    for t in INTS + BITS + REALS:
        results = "pred" if t in ("f16", "bf16") else "pred pred"
        for op in [*ORDERED, *UNORDERED, "lo", "ls", "hi", "hs"]:
            yield from (form(f"setp.{op}{z}.{t}", results, f"{t} {t}") for z in FTZ)
            yield form(f"setp.{op}.{t}", "pred", f"{t} {t}")
        for logic in ("and", "or", "xor"):
            yield form(f"setp.ne.{logic}.{t}", results, f"{t} {t} pred")
            yield form(f"set.eq.{logic}.u32.{t}", "u32", f"{t} {t} pred")
        for op, to in product(("lt", "geu"), ["u32", "s32", "u16", "f32", *HALVES]):
            yield form(f"set.{op}.{to}.{t}", to, f"{t} {t}")
        yield form(f"selp.{t}", t, f"{t} {t} pred")
    yield "pred = s32 s32 pred: setp.lt.and.s32 d, a, b, !c;"
    for t, z, by in product(("u16", "f32", "b64"), FTZ, ("s32", "f32")):
        yield form(f"slct{z}.{t}.{by}", t, f"{t} {t} {by}")


def conversions():
    types = ["s8", "u8", *INTS, "f16", "bf16", "f32", "f64"]
    roundings = ["", *ROUNDING, *(r + "i" for r in ROUNDING)]
    for to, source, r in product(types, types, roundings):
        for flags in spell(FTZ, SAT) if r in ("", ".rn", ".rzi", ".rpi", ".rm") else [""]:
            yield form(f"cvt{r}{flags}.{to}.{source}", to, source)
    for flags in spell(".rn .rz", ["", ".relu"], ["", ".satfinite"]):
        yield from (form(f"cvt{flags}.{to}.f32", to, "f32") for to in ("f16", "bf16"))
        yield from (form(f"cvt{flags}.{to}.f32", to, "f32 f32") for to in ("f16x2", "bf16x2"))
    yield from (form(f"cvt.rna{limit}.tf32.f32", "u32", "f32") for limit in ("", ".satfinite"))
    yield form("cvt.s64.s16", "s64", "s32")
    yield form("cvt.s16.s32", "s64", "s32")
    yield form("cvt.u16.s32", "s32", "s64")


def atomics():
    for op, t in product("add min max inc dec and or xor exch cas".split(), INTS + BITS + REALS):
        b, opcode = f"b{size(t)}", f"{op}{'.noftz' if t in HALVES else ''}.{t}"
        for space, at in (("global", "m"), ("shared", "s")):
            head, tail = f"st.{space}.{b} [{at}], a;", f"ld.volatile.{space}.{b} q, [{at}];"
            rest = "b, c" if op == "cas" else "b"
            yield f"{t} {t} = {t} {t} {t}: {head} atom.{space}.{opcode} d, [{at}], {rest}; {tail}"
        yield f"{t} = {t} {t}: st.{b} [m], a; red.{opcode} [m], b; ld.volatile.{b} d, [m];"
    for t, to in product(("s8", "u8", "s16", "u16", "s32", "u32"), ("u32", "u64")):
        yield f"{to} = u64: st.global.u64 [m], a; ld.volatile.global.{t} d, [m+4];"
        yield f"u64 = u64 {to}: st.shared.u64 [s], a; st.shared.{t} [s], b; ld.shared.u64 d, [s];"


def warps():
    for mode in ("up", "down", "bfly", "idx"):
        yield f"u32 pred = u32 n u32: shfl.sync.{mode}.b32 d|q, a, b, c, -1;"
    for mode in ("all", "any", "uni"):
        yield f"pred = pred: vote.sync.{mode}.pred d, a, -1;"
    yield "u32 = pred: vote.sync.ballot.b32 d, !a, -1;"
    for t in ("b32", "b64"):
        yield f"u32 = {t}: match.any.sync.{t} d, a, -1;"
        yield f"u32 pred = {t}: match.all.sync.{t} d|q, a, -1;"
    for op, t in product("add min max and or xor".split(), ("s32", "u32", "b32")):
        yield f"u32 = u32: redux.sync.{op}.{t} d, a, -1;"
    yield "u32 = pred: bar.red.popc.u32 d, 0, a;"
    yield from (f"pred = pred: barrier.red.{op}.pred d, 1, !a;" for op in ("and", "or"))


def candidates():
    families = integers, bits, video, reals, fusions, comparisons, conversions, atomics, warps
    spelled = [each for family in families for each in family()]
    return list(dict.fromkeys([*spelled, *REFERENCES]))
