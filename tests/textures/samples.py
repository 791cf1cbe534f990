"""The pieces that cases are made of: texels, coordinates, samplers and instructions.

Texels are indexed by slice, row, column and channel. A case's inputs have a row for each thread:
coordinates in words 0 to 3 (any layer first), a level in word 4, offsets in words 5 to 7, and two
gradients from word 8 on.
"""

import dataclasses
import zlib

import numpy as np
from textures.driver import CLAMP

f4, i4 = np.float32, np.int32

AXES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2, "cube": 3, "acube": 3}
READ_AS = {"linear": "1d", "pitched": "2d"}
SHAPES = {
    "1d": (1, 1, 13), "2d": (1, 7, 13), "3d": (5, 7, 13), "a1d": (3, 1, 13), "a2d": (3, 7, 13),
    "cube": (6, 8, 8), "acube": (12, 8, 8), "pitched": (1, 7, 13), "linear": (1, 1, 13),
}  # fmt: skip

EDGES = np.array([
    0, -0.0, 1e-45, -1e-45, 1e-38, -1e-38, 1e-10, -1e-10, -1e-7, -1e-6, -1e-5, -1e-4, -1e-3, 0.5,
    -0.5, 1, -1, 2, -2, 3, 1 - 2**-24, 1 + 2**-23, -1 + 2**-24, -1 - 2**-23, 2 - 2**-23, 7, 7.5,
    6.9999995, 100.3, -100.3, 32767.7, 65536.3, 131072.3, -65536.3, 1e6 + 0.3, -1e6 - 0.3,
    2**23 + 1, 2**24, 2**31, -(2**31), 2**32, 1e20, -1e20, 3e38, np.inf, -np.inf, np.nan, -np.nan,
], f4)  # fmt: skip

SPECIAL_FLOATS = np.array([
    0, 1 << 31, 1, 0x7FFFFF, 0x800000, 0x80800001, 0x1000000, 0x7F7FFFFF, 0xFF7FFFFF, 0x7F800000,
    0xFF800000, 0x7FC00001, 0xFF800001, 0x3F800000, 0xBF800000, 0, 1 << 31, 0x80400000,
], np.uint32)  # fmt: skip

SPECIAL_HALVES = np.array([
    0, 0x8000, 1, 0x3FF, 0x400, 0x8003, 0x8155, 0x7BFF, 0xFBFF, 0x7C00, 0xFC00, 0x7E01, 0xFC01,
    0x3C00, 0xBC00, 0, 0x8000,
], np.uint16)  # fmt: skip


@dataclasses.dataclass
class Case:
    """A texture, or with no sampler a surface, and the PTX that each thread runs on it."""

    name: str
    geometry: str
    levels: list
    sampler: dict | None
    body: str
    inputs: np.ndarray
    array_flags: int = 0
    format: int = 0  # if it is not that of the texels' dtype
    channels: int = 0
    view: dict | None = None


def seeded(name):
    """NumPy promises that this generator will always give the same numbers."""
    return np.random.RandomState(zlib.crc32(name.encode()))


def words(*columns):
    """Inputs from columns of integers or floats. A scalar stands for a whole column."""
    columns = [np.asarray(column) for column in columns]
    typed = [column.astype(i4 if column.dtype.kind in "iu" else f4) for column in columns]
    return np.stack(np.broadcast_arrays(*[np.atleast_1d(c).view(np.uint32) for c in typed]), 1)


def sampler(mode=CLAMP, linear=0, flags=0, **others):
    modes = (mode,) * 3 if isinstance(mode, int) else mode
    return {"modes": modes, "linear": linear, "flags": flags, **others}


def vector(first, count):
    """PTX pads a vector of three."""
    names = [f"%r{first + k}" for k in range(count)]
    return "{" + ", ".join(names + names[-1:] * (count == 3)) + "}"


def place(geometry):
    return f"[%t, {vector(0, AXES[geometry] + geometry.startswith('a'))}]"


def tex(geometry, result="f32", coordinate="f32", level="", offsets=False, opcode="tex"):
    geometry = READ_AS.get(geometry, geometry)
    axes = AXES[geometry]
    results = {"f16": "{%h0,%h1,%h2,%h3}", "f16x2": "{%o0,%o1}"}.get(result, "{%o0,%o1,%o2,%o3}")
    length = "v2" if result == "f16x2" else "v4"
    operands = [results, place(geometry)]
    operands += {"": [], "level": ["%r4"], "grad": [vector(8, axes), vector(11, axes)]}[level]
    operands += [vector(5, axes)] * bool(offsets)
    spelling = ".".join(filter(None, [opcode, level, geometry, length, result, coordinate]))
    packing = "mov.b32 %o0,{%h0,%h1}; mov.b32 %o1,{%h2,%h3};" * (result == "f16")
    return f"{spelling} {', '.join(operands)};{packing}"


def coordinates(rng, geometry, count, normalized, shape=None, beyond=0.3):
    """Four columns. They reach `beyond` times the texture's size past each of its ends."""
    sizes = (shape or SHAPES[geometry])[::-1][: AXES[READ_AS.get(geometry, geometry)]]
    if "cube" in geometry:
        columns = [rng.uniform(-1, 1, count) for _ in sizes]
    else:
        columns = [rng.uniform(-beyond, 1 + beyond, count) * (normalized or n) for n in sizes]
    if geometry.startswith("a"):
        columns.insert(0, rng.randint(-1, 5, count))
    return columns + [0] * (4 - len(columns))


def nudged(rng, values, steps):
    """Each value moves by up to that many floats."""
    values = np.asarray(values, f4)
    moved = values.view(i4) + rng.randint(-steps, steps + 1, values.shape).astype(i4)
    return np.where(values == 0, values, moved.view(f4))


def positions(depth, height, width, level=0):
    """Texels that hold their own column, row, slice and level, each plus one."""
    z, y, x = np.indices((depth, height, width))
    return np.stack([x + 1, y + 1, z + 1, np.full_like(x, level + 1)], -1).astype(f4)


def level_marks(depth, height, width, level):
    """Texels from which a fetch gives the level that it chose, with its fraction."""
    return np.broadcast_to(
        f4([level, level % 2, 1 - level % 2, 1]), (depth, height, width, 4)
    ).copy()


def mipmap(geometry, shape, make, count):
    depth, height, width = shape
    return [
        make(
            max(depth >> k, 1) if geometry == "3d" else depth,
            max(height >> k, 1),
            max(width >> k, 1),
            k,
        )
        for k in range(count)
    ]


def random_texels(rng, kind, shape):
    """`kind` is an integer dtype, or one of several spreads of floats."""
    spreads = {
        "near": lambda: rng.uniform(1, 2, shape).astype(f4),
        "normal": lambda: rng.standard_normal(shape).astype(f4),
        "wide": lambda: (rng.standard_normal(shape) * 2.0 ** rng.randint(-20, 20, shape)).astype(
            f4
        ),
        "special": lambda: rng.choice(SPECIAL_FLOATS, shape).view(f4),
        "half": lambda: rng.standard_normal(shape).astype(np.float16),
        "halfbits": lambda: rng.randint(0, 1 << 16, shape).astype(np.uint16).view(np.float16),
        "halfspecial": lambda: rng.choice(SPECIAL_HALVES, shape).view(np.float16),
    }
    if kind in spreads:
        return spreads[kind]()
    in_bytes = (*shape[:-1], shape[-1] * np.dtype(kind).itemsize)
    return rng.randint(0, 256, in_bytes).astype(np.uint8).view(kind)
