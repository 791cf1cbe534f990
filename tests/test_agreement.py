"""Seeded programs over mixed types and large odd shapes, where chosen cases run out."""

import numpy as np
import pytest
from binding import DTYPES, Stream
from cases import FULL, LAYOUTS, assert_same, full_only_if, laid_out, on_sim, sample
from test_array import hard_values
from test_fold import check_reduce, check_scan

CASTS = "bool int8_t int16_t int long uint8_t uint16_t unsigned uint64_t half bfloat16 float double"
ARRAYS = {f"x{k}": dtype for k, dtype in enumerate(DTYPES[:13])}


def program(rng, depth, integer=False):
    def pick(choices):
        return str(rng.choice(choices))

    def part(integer=integer):
        return program(rng, int(rng.integers(depth)), integer)

    if depth == 0:
        return pick(
            list(ARRAYS)[:9] + ["k", "3", "-1", "i"] + [*ARRAYS, "a", "0.1"] * (not integer)
        )
    casts = CASTS.split()[: 9 if integer else None]
    return [
        lambda: f"({part()} {pick([*'+-*/%'])} {part()})",
        lambda: f"({part(True)} {pick(['&', '|', '^', '<<', '>>'])} {part(True)})",
        lambda: f"({part(False)} {pick(['<', '==', '>=', '&&'])} {part(False)})",
        lambda: f"({part(False)} ? {part()} : {part()})",
        lambda: f"({pick(casts)})({part(False)})",
        lambda: f"{pick(['abs', '-', '!', 'same'])}({part()})",
        lambda: f"{pick(['min', 'max'])}({part()}, {part()})",
    ][rng.choice([0, 0, 1, 2, 3, 4, 5, 6])]()


@pytest.mark.parametrize("batch", range(12 if FULL else 2))
def test_expressions_agree_between_compilers_and_devices(s, rng, batch):
    """Anything that C leaves undefined would come out differently somewhere."""
    values = {name: rng.choice(hard_values(rng, dtype), 300) for name, dtype in ARRAYS.items()}
    programs = [program(rng, 5) for _ in range(30)]

    def results(stream, header):
        outputs = {f"r{k}": stream.empty((300,), "f8") for k in range(len(programs))}
        code = "".join(f"r{k} = {text};\n" for k, text in enumerate(programs))
        args = {name: stream.put(each) for name, each in values.items()}
        stream.map(None, code, {**args, **outputs, "a": 2.7, "k": 5}, header=header)
        return [output.get() for output in outputs.values()]

    optimised = results(s, "#define same(x) (+(x))")
    unoptimised = '#pragma GCC optimize("O0", "wrapv")\n#define same(x) (+(x))'
    for text, a, b in zip(programs, optimised, results(Stream("cpu"), unoptimised), strict=True):
        assert ((a == b) | (np.isnan(a) & np.isnan(b))).all(), text


@on_sim(0)
@pytest.mark.parametrize("batch", range(12 if FULL else 2))
def test_folds_of_large_odd_shapes(s, rng, batch):
    full_only_if(s.device == "sim" and batch > 0)
    for _ in range(5 if FULL else 2):
        shares = rng.dirichlet(np.ones(rng.integers(1, 4)))
        shape = tuple(int(n) * int(rng.choice([1, 1, 4])) for n in 400_000**shares)
        dtype, op = rng.choice(["u1", "i2", "i4", "i8", "f4"]), str(rng.choice(["sum", "min"]))
        values = laid_out(sample(rng, shape, dtype), rng.choice(LAYOUTS + LAYOUTS[:1] * 3))
        axis = int(rng.integers(len(shape))) if rng.random() < 0.8 else None
        check_reduce(s, rng.choice([op, "argmax"]), values, axis, rng.choice(LAYOUTS))
        check_scan(s, op, values, axis, rng.choice(LAYOUTS + LAYOUTS[:1] * 3))
        assert_same(s.copy(s.empty(shape, dtype), s.put(values)).get(), values)
