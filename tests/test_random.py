"""Random numbers, against Philox in Python integers and the distributions themselves."""

import hashlib
import math

import numpy as np
import pytest
from binding import DTYPES, INTEGERS, Error, Stream
from cases import LAYOUTS, assert_same, assert_within, epsilon, is_floating, on_sim, wide

SEED = 0xA4093822_299F31D0


def philox(counter, key):
    (a, b, c, d), (k0, k1), mask = counter, key, 2**32 - 1
    for _ in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (q >> 32) ^ b ^ k0, q & mask, (p >> 32) ^ d ^ k1, p & mask
        k0, k1 = (k0 + 0x9E3779B9) & mask, (k1 + 0xBB67AE85) & mask
    return [a, b, c, d]


def words(count, bits, first_block=0):
    blocks = range(first_block, first_block + count)
    key = (SEED % 2**32, SEED >> 32)
    raw = np.array([philox((n % 2**32, n >> 32, 0, 0), key) for n in blocks], "u4").tobytes()
    size = bits // 8
    return [int.from_bytes(raw[k * size :][:size], "little") for k in range(count)]


def test_the_reference_gives_random123s_known_answers():
    assert philox((0, 0, 0, 0), (0, 0)) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    ones = 2**32 - 1
    assert philox((ones,) * 4, (ones,) * 2) == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


@pytest.mark.parametrize("dtype, bits, digits", [("f4", 32, 24), ("f8", 64, 53)])
def test_floats_follow_philox(s, dtype, bits, digits):
    block = 2**32 - 20
    raw, offset = words(400, bits, block), block * 128 // bits
    unit = np.array([(word >> (bits - digits)) / 2**digits for word in raw])
    assert_same(
        s.random("uniform", s.empty((400,), dtype), SEED, 0, 1, offset).get(), unit.astype(dtype)
    )
    radius = np.sqrt(-2 * np.log(1 - wide(unit[::2])))
    angle = (wide(unit[1::2]) - 0.5 + [word % 4 for word in raw[1::2]]) * np.arccos(wide(0.0))
    expected = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()
    actual = s.random("normal", s.empty((400,), dtype), SEED, 0, 1, offset).get()
    assert_within(actual, expected, 4 * epsilon(dtype) * np.repeat(radius, 2))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@on_sim(2)
def test_integers_follow_philox(s, dtype):
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    for low, high in [(least, most), (least + 3, most // 3), (5, 11), (9, 9)]:
        bits = 64 if high - low < 2**32 else 128
        expected = [low + (word * (high - low + 1) >> bits) for word in words(99, bits)]
        assert (
            s.random("integers", s.empty((99,), dtype), SEED, low, high).get().tolist() == expected
        )


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@on_sim(3)
def test_the_same_on_each_device_and_in_any_piece_or_layout(s, dtype):
    cpu = Stream("cpu", threads=1)
    for kind in ["uniform", "normal"] if is_floating(dtype) else ["integers"]:
        whole = cpu.random(kind, cpu.create((40_000,), dtype), 7, 0, 1).get()
        for offset, layout in zip((0, 1, 4, 3, 6), LAYOUTS, strict=True):
            piece = s.random(kind, s.empty((199, 201), dtype, layout), 7, 0, 1, offset % 2).get()
            assert piece.tobytes() == whole[offset % 2 :][: piece.size].tobytes()


def test_normal_draws_never_change(s):
    """Their last bits come from our own series, so no other implementation can pin them."""
    drawn = [s.random("normal", s.create((10_000,), t), 1, 2, 3).get() for t in ("f4", "f8")]
    digest = hashlib.sha256(b"".join(each.tobytes() for each in drawn)).hexdigest()
    assert digest[:16] == "504d2e4c0266d453"


def test_normal_draws_are_normal(s):
    x = np.sort(s.random("normal", s.create((200_000,), "f4"), 3, 10, 2).get())
    cdf = np.array([math.erfc((10 - float(v)) / 2 / math.sqrt(2)) / 2 for v in x])
    assert abs(cdf - np.arange(x.size) / x.size).max() < 1.95 / math.sqrt(x.size)


@pytest.mark.parametrize("dtype", DTYPES[9:13], ids=str)
@on_sim(2)
def test_uniform_draws_stay_inside_the_range(s, dtype):
    for low, high in [(0, 1), (-1.001, -0.999), (1, 1 + 3 * epsilon(dtype))]:
        x = wide(s.random("uniform", s.create((100_000,), dtype), 5, low, high).get())
        assert low <= x.min() and x.max() < high


def test_bad_requests(s):
    for kind, dtype, a, b, message in [
        ("uniform", "i4", 0, 1, "dst is i32, not a floating type"),
        ("uniform", "f4", 1, 0, r"\[1, 0\) is not a finite range of f32"),
        ("uniform", "f2", 0, 1e6, "not a finite range of f16"),
        ("uniform", "f2", 1.0001, 1.0002, "no f16 lies in"),
        ("normal", "f4", 0, -1, "the deviation .*negative"),
        ("integers", "f4", 0, 1, "not an integer type"),
        ("integers", "u1", 0, 256, r"\[0, 256\] is not a range of u8"),
    ]:
        with pytest.raises(Error, match=message):
            s.random(kind, s.create((3,), dtype), 1, a, b)
