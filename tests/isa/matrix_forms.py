"""Spellings of the warp-level matrix instructions: mma, wmma, ldmatrix, stmatrix and movmatrix.

In a form's text, D stands for its results and A, B, C and E for its sources, each in braces. `m` is
the address of a tile in global memory, `s` that of one in shared memory, and `g` the generic
address of the latter. `row` is the shared address of a row for each lane.
"""

from itertools import product
from typing import NamedTuple

BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16}
BITS |= {"tf32": 32, "f32": 32, "s32": 32, "b32": 32, "f64": 64}
LAYOUTS = ["row", "col"]
BYTES, NIBBLES, FP8 = ["s8", "u8"], ["s4", "u4"], ["e4m3", "e5m2"]
WMMA_SHAPES = [(16, 16, 16), (8, 32, 16), (32, 8, 16)]


class Fragment(NamedTuple):
    kind: str  # the type of its elements, or which metadata it is
    registers: int


class Form(NamedTuple):
    text: str
    result: Fragment | None  # None for a store
    sources: tuple[Fragment, ...] = ()


def fragment(kind, elements):
    return Fragment(kind, elements * BITS[kind] // (32 * max(BITS[kind], 32)))


def name(shape):
    return "m{}n{}k{}".format(*shape)


def product_types():
    """The types of D, A, B and C, with the modifiers that come before and after them."""
    for d, c in product(["f16", "f32"], repeat=2):
        yield (d, "f16", "f16", c), "", ""
    for t in ("bf16", "tf32"):
        yield ("f32", t, t, "f32"), "", ""
    for d, a, b in product(["f16", "f32"], FP8, FP8):
        yield (d, a, b, d), "", ""
    for rounding in ("", ".rn", ".rz", ".rm", ".rp"):
        yield ("f64",) * 4, rounding, ""
    for pair, limit in product([BYTES, NIBBLES], ["", ".satfinite"]):
        yield from ((("s32", a, b, "s32"), limit, "") for a, b in product(pair, pair))
    for op in ("and", "xor"):
        yield ("s32", "b1", "b1", "s32"), "", f".{op}.popc"


def dense():
    for (d, a, b, c), before, after in product_types():
        k = 4 if a == "f64" else 128 // BITS[a]
        shapes = [(16, 8, k), (16, 8, 2 * k)] if d == c else []
        shapes += [(8, 8, k)] if d in ("s32", "f64") else []
        shapes += [(16, 8, 16)] if d == "f64" else []
        for m, n, k in shapes:
            opcode = f"mma.sync.aligned.{name((m, n, k))}.row.col{before}.{d}.{a}.{b}.{c}{after}"
            sources = fragment(a, m * k), fragment(b, k * n), fragment(c, m * n)
            yield Form(f"{opcode} D, A, B, C;", fragment(d, m * n), sources)
    for x, y, (d, c) in product(LAYOUTS, LAYOUTS, [("f16", "f16"), ("f32", "f16"), ("f32", "f32")]):
        opcode = f"mma.sync.aligned.m8n8k4.{x}.{y}.{d}.f16.f16.{c}"
        sources = fragment("f16", 128), fragment("f16", 128), fragment(c, 256)
        yield Form(f"{opcode} D, A, B, C;", fragment(d, 256), sources)


def sparse():
    for ((d, a, b, c), before, _), factor in product(product_types(), (1, 2)):
        if d != c or a in ("f64", "b1") or (a in FP8 and (factor == 1 or d == "f16")):
            continue
        k = factor * 256 // BITS[a]
        selectors = (4 if BITS[a] >= 16 else 2) // factor
        for variant, selector in [("sp", 0), *product(["sp::ordered_metadata"], range(selectors))]:
            opcode = f"mma.{variant}.sync.aligned.m16n8k{k}.row.col{before}.{d}.{a}.{b}.{c}"
            metadata = "halves" if a == "tf32" else "unordered" if variant == "sp" else "ordered"
            sources = (
                fragment(a, 8 * k),
                fragment(b, k * 8),
                fragment(c, 128),
                Fragment(metadata, 1),
            )
            yield Form(f"{opcode} D, A, B, C, e0, {selector};", fragment(d, 128), sources)


def wmma_shapes(kind):
    """For A and B of that type."""
    alone = {"tf32": (16, 16, 8), "f64": (8, 8, 4), "b1": (8, 8, 128)}
    alone |= dict.fromkeys(NIBBLES, (8, 8, 32))
    return [] if kind in FP8 else [alone[kind]] if kind in alone else WMMA_SHAPES


def wmma_factor(kind, elements):
    """A fragment of f16 always has eight registers."""
    return Fragment(kind, 8) if kind == "f16" else fragment(kind, elements)


def wmma_products():
    for (d, a, b, c), before, after in product_types():
        layouts = [("row", "col")] if BITS[a] < 8 else product(LAYOUTS, LAYOUTS)
        for (m, n, k), (x, y) in product(wmma_shapes(a) if a == b else [], layouts):
            rounding, limit = ("", before) if d == "s32" else (before, "")
            types = f"{d}.{c}" if a == "f16" else f"{d}.{a}.{b}.{c}"
            opcode = f"wmma.mma{after}.sync.aligned.{x}.{y}.{name((m, n, k))}{rounding}.{types}"
            sources = wmma_factor(a, m * k), wmma_factor(b, k * n), fragment(c, m * n)
            yield Form(f"{opcode}{limit} D, A, B, C;", fragment(d, m * n), sources)


def wmma_matrices():
    """Each matrix that wmma can load: its letter, shape, type, rows and columns."""
    for (_, a, _, c), _, _ in product_types():
        for m, n, k in wmma_shapes(a):
            yield "a", (m, n, k), a, m, k
            yield "b", (m, n, k), a, k, n
            yield "c", (m, n, k), c, m, n


def wmma_moves():
    places = [(".global", "m"), (".shared", "s"), ("", "g"), (".shared::cta", "s+32")]
    matrices = product(dict.fromkeys(wmma_matrices()), LAYOUTS)
    for count, ((letter, shape, kind, rows, columns), layout) in enumerate(matrices):
        if BITS[kind] < 8 and layout != {"a": "row", "b": "col"}[letter]:
            continue
        held = (fragment if letter == "c" else wmma_factor)(kind, rows * columns)
        padded = (columns if layout == "row" else rows) + 256 // BITS[kind]
        for turn, stride in enumerate(["", f", {padded}"]):
            space, address = places[(count // 2 + turn) % len(places)]
            rest = f"sync.aligned.{layout}.{name(shape)}{space}.{kind}"
            yield Form(f"wmma.load.{letter}.{rest} D, [{address}]{stride};", held)
            if letter == "c":
                yield Form(f"wmma.store.d.{rest} [{address}], A{stride};", None, (held,))


def matrix_moves():
    for count, trans in product((1, 2, 4), ("", ".trans")):
        rest, held = f"sync.aligned.m8n8.x{count}{trans}.shared.b16", Fragment("b32", count)
        yield Form(f"ldmatrix.{rest} D, [row];", held)
        yield Form(f"stmatrix.{rest} [row], A;", None, (held,))
    one = Fragment("b32", 1)
    yield Form("ldmatrix.sync.aligned.m8n8.x1.b16 D, [g+16];", one)
    yield Form("movmatrix.sync.aligned.m8n8.trans.b16 d0, a0;", one, (one,))


FORMS = [*dense(), *sparse(), *wmma_products(), *wmma_moves(), *matrix_moves()]
