"""Operands for the matrix instructions. Each warp has one case, which is the same for any count.

What a tensor core does shows only in how the elements of a case relate, so each case takes all its
elements in one *style*, such as tiny factors with a tiny accumulator.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from isa.matrix_forms import BITS
from isa.operands import U, noise

FRACTION_BITS = {"e4m3": 3, "e5m2": 2, "f16": 10, "bf16": 7, "tf32": 23, "f32": 23, "f64": 52}
METADATA = {"halves": [4, 14], "ordered": [4, 8, 9, 12, 13, 14]}
METADATA["unordered"] = [*METADATA["ordered"], 1, 2, 3, 6, 7, 11]


class Style(NamedTuple):
    centers: tuple[float, float, float] = (0, 0, 0)  # of A, B and C: -1 is tiny and 1 is huge
    spread: int = 2  # of the exponents
    zeros: float = 0  # the share of the elements
    edges: float = 0  # the share that are infinite, NaN, the largest or the least
    fraction: str = "random"
    signs: tuple[int, int, int] | None = None  # of A, B and C, if they are not random


STYLES = [
    Style(),
    Style(spread=12),
    Style(spread=30, zeros=0.3),
    Style(spread=4096),
    Style(spread=10, zeros=0.8),
    Style(spread=14, fraction="short", zeros=0.5),
    Style(spread=1, fraction="none", zeros=0.6),
    Style(spread=1, fraction="full", signs=(0, 0, 0)),
    Style(edges=0.03, zeros=0.2),
    Style(edges=0.3, zeros=0.65),
    Style(centers=(-1, 0.9, -0.2), spread=4, zeros=0.4),
    Style(centers=(-1, -1, -1), spread=6, zeros=0.5),
    Style(centers=(-0.55, -0.55, -1), spread=12, zeros=0.5),
    Style(centers=(-0.6, -0.6, -1), spread=8, zeros=0.8, fraction="short"),
    Style(centers=(0.5, 0.5, 1), spread=4, zeros=0.5),
    Style(centers=(0, 0, 0.15), spread=6),
    Style(centers=(0.9, -1, -1), spread=6, zeros=0.85),
    Style(zeros=0.98, signs=(1, 0, 1)),
    Style(zeros=1),
    Style(centers=(-1, 0, -1), spread=6, zeros=0.3),
]


def chance(count, salt):
    return (noise(count, salt) >> U(40)).astype(float) / 2**24


def reals(kind, slot, style, count, salt):
    bits, fraction = BITS[kind], FRACTION_BITS[kind]
    sign, unit = 1 << bits - 1, 1 << fraction
    bias = (sign >> fraction + 1) - 1
    spread = min(style.spread, 2 * bias + 1)
    exponent = bias + int(style.centers[slot] * bias) + (chance(count, salt) - 0.5) * spread + 0.5
    digits = noise(count, salt + 1) % U(unit)
    if style.fraction == "short":
        cut = noise(count, salt + 2) % U(fraction + 1)
        digits = digits >> cut << cut
    elif style.fraction != "random":
        digits[:] = unit - 1 if style.fraction == "full" else 0
    x = np.clip(exponent, 0, 2 * bias).astype(U) << U(fraction) | digits
    edges = np.array([sign - unit, sign - unit, sign - unit - 1, sign - unit + 1, sign - 1, 1], U)
    luck = chance(count, salt + 3)
    x = np.where(luck < style.edges, edges[noise(count, salt + 4) % U(len(edges))], x)
    x = np.where(1 - luck <= style.zeros, U(0), x)
    is_negative = U(style.signs[slot]) if style.signs else noise(count, salt + 5) >> U(63)
    return x | is_negative << U(bits - 1)


def elements(kind, slot, case, count):
    salt = 32 * case + 8 * slot + 1
    if kind in FRACTION_BITS:
        return reals(kind, slot, STYLES[case % len(STYLES)], count, salt)
    if kind in METADATA:
        return np.array(METADATA[kind], U)[noise(count, salt) % U(len(METADATA[kind]))]
    values = noise(count, salt) >> U(64 - BITS[kind])
    if kind == "s32" and case % 4:  # on either side of overflow
        reach = 1 << [8, 12, 17][case % 4 - 1]
        return values % U(2 * reach) + U(2**31 - reach)
    return values


@cache
def registers(fragment, slot, cases):
    """The bits of source number `slot`, as an array of cases by registers by lanes."""
    bits = BITS.get(fragment.kind, 4)
    shape = fragment.registers, 32, max(32 // bits, 1)
    drawn = [elements(fragment.kind, slot, case, int(np.prod(shape))) for case in range(cases)]
    shifts = np.arange(shape[2], dtype=U) * U(bits)
    return (np.reshape(drawn, (cases, *shape)) << shifts).sum(axis=3, dtype=U)
