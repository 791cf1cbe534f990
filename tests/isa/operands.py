"""Edge and random operands as bit patterns. Case k is the same for any count and any NumPy."""

from functools import cache

import numpy as np

U = np.uint64
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
CORE = 16  # the first CORE * CORE cases pair each of the first CORE edges with each


def noise(count, salt):
    """SplitMix64."""
    x = (np.arange(count, dtype=U) + U(salt << 32)) * U(0x9E3779B97F4A7C15)
    x = (x ^ x >> U(30)) * U(0xBF58476D1CE4E5B9)
    x = (x ^ x >> U(27)) * U(0x94D049BB133111EB)
    return x ^ x >> U(31)


def integer_edges(bits):
    top = 1 << bits - 1
    edges = [0, 1, 2, 4, 5, -1, -2, top, top - 1, top + 1, 0x7F, 0x80, 0xFF, 0x8000, 16777219, -77]
    edges += [(1 << k) + d for k in (8, 11, 15, 16, 23, 24, 31, 32, 53, 62) for d in (-1, 0, 1, 3)]
    return [x % (1 << bits) for x in [*edges, 65519, 65520, -129, -32769, 0x7F80FF01]]


def real_edges(bits, fraction):
    sign, unit = 1 << bits - 1, 1 << fraction
    infinity = sign - unit
    one = infinity >> fraction + 1 << fraction
    edges = [0, sign, one, one | sign, infinity, infinity | sign, infinity + unit // 2 + 5]
    edges += [sign + infinity + 3, 1, sign + unit - 1, unit, infinity - 1, one + 1, one - 1]
    edges += [one - unit, one + unit + unit // 2]
    powers = (-150, -149, -127, -126, -25, -24, -15, -14, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128)
    near = [one + k * unit + d for k in powers for d in (-1, 0, unit // 4)]
    return edges + [x | s for x in near if 0 < x < infinity for s in (0, sign)]


def random_reals(count, salt, bits, fraction):
    """Mostly near 1, where sums cancel, and often with few bits, so that roundings tie."""
    x, choice = noise(count, salt) >> U(64 - bits), noise(count, salt + 1)
    field = U((1 << bits - 1) - (1 << fraction))
    spread = np.where(choice & U(4), U(4), U(min(70, (1 << bits - fraction - 1) - 4)))
    exponent = (field >> U(fraction + 1)) + (choice >> U(32)) % spread - spread // U(2)
    x = np.where(choice & U(3), x & ~field | exponent << U(fraction), x)
    cut = np.where(choice & U(8), (choice >> U(16)) % U(fraction), U(0))
    return x >> cut << cut


@cache
def operands(kind, slot, count, is_alone=False):
    """Source number `slot` of an instruction, which may have no other."""
    salt = 8 * slot + 1
    if kind.endswith("x2"):
        low, high = (operands(kind[:-2], slot + k, count, is_alone) for k in (0, 4))
        return low | high << U(16)
    if kind == "pred":  # some warps agree
        return noise(count, salt) >> U(63) | (np.arange(count) % 384 < 160).astype(U)
    if kind == "n":
        edges = [0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 257, 0xFFFFFFFF]
        values = noise(count, salt) % U(40)
    elif kind in FRACTION_BITS:
        shape = int(kind[-2:]), FRACTION_BITS[kind]
        edges, values = real_edges(*shape), random_reals(count, salt, *shape)
    else:
        bits = max(int(kind[1:]), 16)
        choice, values = noise(count, salt + 1), noise(count, salt) >> U(64 - bits)
        shift = np.where(choice & U(1), (choice >> U(8)) % U(bits), U(0))
        edges, values = integer_edges(bits), values >> shift
    edges, k, pick = np.array(edges, U), np.arange(count), noise(count, salt + 2)
    if is_alone:
        return np.where(k < len(edges), edges[k % len(edges)], values)
    values = np.where(pick & U(7), values, edges[(pick >> U(8)) % U(len(edges))])
    core = [k // CORE, k, (pick >> U(40)).astype(int)][min(slot, 2)] % CORE
    return np.where(k < CORE * CORE, edges[core], values)
