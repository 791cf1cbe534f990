"""What the matrix instructions must give, worked out with NumPy.

The layouts of mma are the PTX manual's. The arithmetic is what Khattak and Mikaitis ("Accurate
models of NVIDIA tensor cores") and Xie and others ("MMA-Sim") report for Hopper. Where ptxas makes
several instructions of one, as it does for wmma and FP8, this follows its code for sm_90.
"""

import math
import re
from fractions import Fraction

import ml_dtypes
import numpy as np
from isa.matrix_forms import BITS, FP8
from isa.matrix_harness import TILE

U = np.uint64
LANE = np.arange(32)[:, None]
GROUP, THREAD = LANE // 4, LANE % 4
REALS = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "f16": np.float16}
REALS |= {"bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32, "f64": np.float64}

# ---- Layouts. Each gives the rows and the columns of a fragment, as arrays of lanes by elements.


def mma_places(letter, m, k, bits):
    run = max(32 // bits, 1)
    if letter == "c":
        i = np.arange(m // 4)
        return np.broadcast_arrays(GROUP + 8 * (i // 2), 2 * THREAD + i % 2)
    down = m // 8 if letter == "a" else 1
    i = np.arange(down * k // 4)
    line = GROUP + 8 * (i // run % down)
    depth = run * THREAD + i % run + 4 * run * (i // run // down)
    return np.broadcast_arrays(*((line, depth) if letter == "a" else (depth, line)))


def wmma_places(letter, m, n, k, bits):
    if n > m:
        return wmma_places({"a": "b", "b": "a", "c": "c"}[letter], n, m, k, bits)[::-1]
    rows, columns = mma_places(letter, min(m, 16), k, bits)
    if m == 32 and letter != "b":
        return np.hstack([rows, rows + 16]), np.hstack([columns, columns])
    if n == 16 and letter != "a":
        return np.hstack([rows, rows]), np.hstack([columns, columns + 8])
    return rows, columns


def quad_pair_places(letter, variant):
    """The matrices of the four products are stacked."""
    pair, high, i = GROUP % 4, LANE // 16 * 4, np.arange(8 if letter == "c" else 4)
    row, column = {
        "a row": (THREAD + high, i),
        "a col": (i + high, THREAD),
        "b row": (THREAD, i + high),
        "b col": (i, THREAD + high),
        "c f16": (THREAD + high, i),
        "c f32": ((LANE & 1) + (i & 2) + high, (i & 4) + (LANE & 2) + (i & 1)),
    }[f"{letter} {variant}"]
    return np.broadcast_arrays(row + pair * (4 if letter == "b" else 8), column)


def split(registers, bits):
    """From cases by registers by lanes, to cases by lanes by elements."""
    shifts = np.arange(0, max(bits, 32), bits, dtype=U)
    elements = registers.transpose(0, 2, 1)[..., None] >> shifts & U(2**bits - 1)
    return elements.reshape(len(registers), 32, -1)


def join(elements, bits):
    shifts = np.arange(0, max(bits, 32), bits, dtype=U)
    words = elements.astype(U).reshape(len(elements), 32, -1, len(shifts)) << shifts
    return words.sum(axis=3, dtype=U).transpose(0, 2, 1)


def gather(registers, bits, places):
    rows, columns = places
    matrix = np.zeros((len(registers), rows.max() + 1, columns.max() + 1), U)
    matrix[:, rows, columns] = split(registers, bits)[..., : rows.shape[1]]
    return matrix


def sparse_columns(metadata, kind, k, selector):
    """The column of the whole A that each stored element is in: cases by rows by k / 2."""
    chunk = {"tf32": 2, "s4": 8, "u4": 8}.get(kind, 4)
    row, group = np.arange(16)[:, None], np.arange(k // chunk)
    if BITS[kind] >= 16:
        thread, nibble = group // 4, group % 4 + row // 8 * 4
    else:
        thread, nibble = group // 8 * 2 + row // 8, group % 8
    lane = row % 8 * 4 + selector * (k // chunk // 4) + thread
    indices = split(metadata, 4)[:, lane, nibble].astype(int)
    first, second = indices % 4, indices // 4
    kept = {2: [first // 2], 4: [first, second]}
    kept[8] = [2 * first, 2 * first + 1, 2 * second, 2 * second + 1]
    return (np.stack(kept[chunk], -1) + chunk * group[:, None]).reshape(len(metadata), 16, -1)


# ---- Arithmetic. The factors a and b are arrays of cases by rows by columns by terms.


def values(bits, kind):
    if kind in REALS:
        bits = bits & ~U(0x1FFF) if kind == "tf32" else bits
        return bits.astype(f"u{BITS[kind] // 8}").view(REALS[kind]).astype("f8")
    sign = 1 << BITS[kind] - 1 if kind[0] == "s" else 0
    return (bits.astype("i8") ^ sign) - sign


def bits_of(x, kind):
    if kind == "s32":
        return x % 2**32
    bits = x.astype(REALS[kind]).view(f"u{BITS[kind] // 8}")
    return np.where(np.isnan(x), U(2 ** (BITS[kind] - 1) - 1), bits)


def exponents(x, kind):
    return np.maximum(np.frexp(x)[1] - 1, -14 if kind == "f16" else -126)


def add_block(a, b, c, kind, sum_kind):
    terms = np.concatenate([a * b, c[..., None]], -1)
    powers = [exponents(a, kind) + exponents(b, kind), exponents(c, sum_kind)[..., None]]
    largest = np.where(terms == 0, -133, np.concatenate(powers, -1)).max(-1).clip(-133)
    total = np.ldexp(np.trunc(np.ldexp(terms, 25 - largest[..., None])).sum(-1), largest - 25) + 0.0
    if sum_kind == "f32":
        last_place = exponents(total, "f32") - 23
        total = np.ldexp(np.trunc(np.ldexp(total, -last_place)), last_place)
    return total.astype(REALS[sum_kind]).astype("f8") + 0.0


def add_doubles(a, b, c, rounding):
    for x, y in zip(a, b, strict=True):
        exact = Fraction(x) * Fraction(y) + Fraction(c)
        c = float(exact)
        toward = {"rz": 0, "rm": -math.inf, "rp": math.inf}.get(rounding)
        if toward is not None and c != exact and (c < exact) == (c < toward):
            c = math.nextafter(c, toward)
    return c


def add_products(a, b, c, kind, sum_kind, words):
    if sum_kind == "s32":
        total = c + (a ^ b if "xor" in words else a * b).sum(-1)
        return total.clip(-(2**31), 2**31 - 1) if "satfinite" in words else total
    if kind == "f64":
        rounding = next((w for w in words if w in ("rz", "rm", "rp")), "rn")
        return np.vectorize(lambda *x: add_doubles(*x, rounding), signature="(k),(k),()->()")(
            a, b, c
        )
    if "m8n8k4" in words:
        x, c = np.moveaxis((a * b).astype("f4"), -1, 0), c.astype("f4")
        return c + (x[0] + x[1]) + (x[2] + x[3]) if sum_kind == "f16" else c + sum(x)
    k = np.arange(a.shape[-1])
    if kind in FP8:
        total = np.zeros_like(c)
        for half in (k % 4 < 2, k % 4 >= 2):
            total = add_block(a[..., half], b[..., half], total, "f16", sum_kind)
        return total + c
    for block in (k < 4, k >= 4) if "wmma" in words and kind == "tf32" else [k]:
        c = add_block(a[..., block], b[..., block], c, kind, sum_kind)
    return c


# ---- Instructions


def product(form, words, shape, sources):
    (m, n, k), d = shape, form.result.kind
    kinds = [each.kind for each in form.sources[:3]]
    is_sparse, is_quad_pairs = len(sources) == 4, shape == (8, 8, 4) and d != "f64"

    def places(letter, kind):
        if is_quad_pairs:
            return quad_pair_places(letter, {"a": words[4], "b": words[5], "c": kind}[letter])
        depth = k // 2 if is_sparse and letter == "a" else k
        return wmma_places(letter, m, n, depth, BITS[kind])

    a, b, c = (
        values(gather(registers, BITS[kind], places(letter, kind)), kind)
        for letter, kind, registers in zip("abc", kinds, sources, strict=False)
    )
    b_rows = np.broadcast_to(np.arange(a.shape[2]), a.shape)
    if is_sparse:
        b_rows = sparse_columns(sources[3], kinds[0], k, int(form.text[-2]))
    elif is_quad_pairs:
        b_rows = b_rows + np.arange(32)[:, None] // 8 * 4
    b = b[np.arange(len(b))[:, None, None], b_rows].swapaxes(2, 3)
    total = add_products(a[:, :, None], b, c, kinds[0], d if d == kinds[2] else "f32", words)
    rows, columns = places("c", d)
    return join(bits_of(total, d)[:, rows, columns], BITS[d])


def element_indices(form, words, shape):
    """Where in memory each element of the fragment is, in elements from the tile's start."""
    if words[0] != "wmma":
        i = np.arange(2 * (form.result or form.sources[0]).registers)
        row, column = np.broadcast_arrays(GROUP, 2 * THREAD + i % 2)
        row, column = (column, row) if "trans" in words else (row, column)
        return (((row + i // 2 * 8) ^ 21) * 24 if "[row]" in form.text else 8) + column
    bits = BITS[words[-1]]
    lines, along = wmma_places(words[2].replace("d", "c"), *shape, bits)
    lines, along = (along, lines) if "col" in words else (lines, along)
    stride = re.search(r", (\d+);", form.text)
    start = 256 // bits if "+32]" in form.text else 0
    return start + lines * (int(stride[1]) if stride else along.max() + 1) + along


def move(form, words, shape, given):
    bits = BITS.get(words[-1], 16)
    held = form.result or form.sources[0]
    if words[0] == "movmatrix":
        rows, columns = mma_places("c", 8, 8, bits)
        return join(gather(given[:, :1], bits, (rows, columns))[:, columns, rows], bits)
    indices = element_indices(form, words, shape)
    if form.result:
        words_of_tile = given.reshape(len(given), -1)
        elements = words_of_tile[:, indices * bits // 64] >> (indices * bits % 64).astype(U)
        loaded = join(elements & U(2**bits - 1), bits)
        return np.tile(loaded, (1, held.registers // loaded.shape[1], 1))
    tile = np.zeros((len(given), TILE * 8 // bits), f"u{bits // 8}")
    tile[:, indices] = split(given[:, : held.registers], bits)
    return tile.view(U).reshape(len(given), -1, 32)


@np.errstate(all="ignore")
def worked_out(form, given):
    """The form's results for those inputs, laid out as matrix_harness.run gives them."""
    words = form.text.split()[0].split(".")
    shape = tuple(map(int, re.findall(r"\d+", re.search(r"\.m\d+n\w+", form.text)[0])))
    if "mma" not in words:
        return move(form, words, shape, given)
    ends = np.cumsum([each.registers for each in form.sources])
    return product(form, words, shape, np.split(given, ends, axis=1)[:-1])
