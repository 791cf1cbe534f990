"""Unique and reduce by key on long inputs, whose runs end anywhere within the tiles of a GPU."""

import numpy as np
import pytest
from algorithms import reduce_by_key, unique
from binding import bf16
from cases import FULL, assert_same, few, laid_out, on_sim, packed, shifted, stepped

KEY_TYPES = ["i4", "f8", "u1", "c8", bf16, "i8", "c16", "f2"]


def draw_runs(rng, dtype, length):
    """Returns keys, and the position of each head. Runs of all lengths are mixed."""
    lengths = np.exp(rng.uniform(0, np.log(rng.choice([2, 40, 20_000])), length)).astype(int)
    heads = np.append(0, lengths.cumsum())
    heads = heads[heads < length]
    numbers = np.repeat(np.arange(len(heads)), np.diff(heads, append=length))
    return (numbers % 100).astype("f4").astype(dtype), heads


def draw_length(rng):
    """A length at or beside the end of a lane's keys, a warp's or a block's."""
    return max(int(2 ** rng.integers(3, 14) * rng.integers(1, 5) + rng.integers(-1, 2)), 1)


@on_sim(1)
@pytest.mark.parametrize("dtype", few(KEY_TYPES, "i4", "c8"), ids=str)
def test_every_output_of_unique(s, rng, dtype):
    for _ in range(12 if FULL else 3):
        length = draw_length(rng)
        keys, heads = draw_runs(rng, dtype, length)
        layout = rng.choice([packed, shifted, stepped]) if FULL else shifted
        dst = s.empty(heads.shape, dtype)
        outputs = {name: s.empty(heads.shape, "i4", layout) for name in ("indices", "repeats")}
        inverse = s.empty((length,), "i8")
        source = s.put(laid_out(keys, layout))
        assert unique(s, dst, source, True, inverse=inverse, **outputs) == len(heads)
        lengths = np.diff(heads, append=length)
        assert_same(dst.get(), keys[heads])
        assert_same(outputs["indices"].get(), heads.astype("i4"))
        assert_same(outputs["repeats"].get(), lengths.astype("i4"))
        assert_same(inverse.get(), np.repeat(np.arange(len(heads)), lengths))


@on_sim(1)
@pytest.mark.parametrize(
    "keys_type, dtype",
    few([("i4", "f4"), ("u1", "i8"), ("f8", "c16"), ("i2", "i4")], ("i4", "f4")),
)
def test_sums_of_runs(s, rng, keys_type, dtype):
    for _ in range(12 if FULL else 3):
        length = draw_length(rng)
        keys, heads = draw_runs(rng, keys_type, length)
        values = rng.integers(0, 100, length).astype(dtype)
        firsts, sums = s.empty(heads.shape, "f8"), s.empty(heads.shape, dtype)
        assert reduce_by_key(s, firsts, sums, s.put(keys), s.put(values), "sum") == len(heads)
        assert_same(firsts.get(), keys[heads].astype("f8"))
        assert_same(sums.get(), np.add.reduceat(values, heads, dtype=dtype))


@pytest.mark.parametrize(
    "source, result", few([("u4", "u4"), ("i1", "i8"), ("f2", "f4"), ("?", "i4")], ("i1", "i8"))
)
def test_values_are_converted_without_a_copy(gpu, rng, source, result):
    count = 60_000
    values = rng.integers(0, 100, count).astype(source)
    keys, on_device = gpu.put(np.arange(count, dtype="i4") // 100), gpu.put(values)
    sums = gpu.empty((count // 100,), result)
    gpu.peak_bytes()
    reduce_by_key(gpu, None, sums, keys, on_device, "sum")
    assert gpu.peak_bytes() < count
    assert_same(sums.get(), values.astype(result).reshape(-1, 100).sum(1, result))
