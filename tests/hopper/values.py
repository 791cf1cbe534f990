"""Seeded bits of numbers, which are the same with every version of NumPy."""

import numpy as np

# The bits of exponent and of fraction.
FORMATS = dict(
    f16=(5, 10), bf16=(8, 7), f32=(8, 23), tf32=(8, 23), f64=(11, 52), e4m3=(4, 3), e5m2=(5, 2)
)


def random_bits(rng, count, width):
    raw = np.frombuffer(rng.randbytes(8 * count), "<u8")
    return raw >> np.uint64(64 - width)


def numbers(rng, kind, name, count):
    """`count` numbers of a floating-point type, as unsigned integers of its size."""
    exponent_bits, fraction_bits = FORMATS[name]
    top, bias = 2**exponent_bits - 1, 2 ** (exponent_bits - 1) - 1

    def among(values):
        return np.array(list(values), "u8")[random_bits(rng, count, 16) % np.uint64(len(values))]

    sign, fraction = random_bits(rng, count, 1), random_bits(rng, count, fraction_bits)
    reach = min(bias - 1, 7)
    exponent = among({
        "bits": range(top + 1),
        "close": range(bias - 1, bias + 2),
        "positive": range(bias - 1, bias + 2),
        "spread": range(bias - reach, bias + reach + 1),
        "tiny": [0, 0, 1, 2, bias // 2, bias // 2 - 3],
        "edge": [0] * 20 + [1, 1, top - 1, top] + [bias] * 40,
        "zeros": [0] * 15 + [bias],
    }[kind])  # fmt: skip
    if kind == "positive":
        sign = sign * np.uint64(0)
    if kind == "edge":
        fraction = among([0, 0, 0, 1, 2**fraction_bits - 1, 2 ** (fraction_bits - 1)])
    if kind == "zeros":
        fraction = fraction * (exponent != 0)
    bits = (sign << np.uint64(exponent_bits) | exponent) << np.uint64(fraction_bits) | fraction
    return bits.astype(f"<u{(1 + exponent_bits + fraction_bits) // 8}")
