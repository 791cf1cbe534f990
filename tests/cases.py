"""Data, layouts and comparisons that the tests share."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from binding import BUILD, DTYPES, REALS, ROOT, struct_dtype

FULL = bool(os.environ.get("GRIDSTRIDE_TEST_FULL"))
full_only = pytest.mark.skipif(not FULL, reason="make test-cases runs it")


def full_only_if(condition):
    if condition and not FULL:
        pytest.skip("make test-cases runs it")


def some(everything, *usual):
    """All of the dtypes under `make test-cases`, else the few that are named."""
    return everything if FULL else [np.dtype(each) for each in usual]


def few(everything, *usual):
    """The same for other parameters."""
    return list(everything) if FULL else list(usual)


def on_sim(count):
    """Marks a test of which `make test` gives sim only that many cases, and sim-wide at most one.

    Each new kernel there takes a compilation. conftest.py spreads the cases over the list.
    """
    return pytest.mark.on_sim(count)


# Python, for the command to run. A sanitizer must be preloaded there again.
PYTHON = ["env", f"LD_PRELOAD={os.environ.get('LD_PRELOAD', '')}", sys.executable]

# For a check that counts no registers, `make test` does without nvcc's second compilation.
QUICKLY = [] if FULL else ["--one-ptx"]


def around(*sizes):
    return sorted({n + step for n in sizes for step in (-1, 0, 1)})


# The GPU's packs, warps, tiles, look-back nodes and single-block limit; the CPU's lanes and tiles.
EDGES = around(2, 4, 32, 128, 1024, 4096, 8192, 16384, 32768, 65536, 32 * 8192) + [33 * 8192 + 5]

SHAPES = [
    (1, 1), (5, 1), (1, 7), (3, 2), (70, 8), (8, 70), (33, 100), (100, 33), (65, 257), (257, 64),
    (2, 20001), (20000, 2), (9000, 3), (1100, 1028), (8500, 259),
    (3, 5, 7), (6, 300, 4), (2, 3) * 4,
]  # fmt: skip


# Structs that fit in a register, that have an odd size, and that are too large for shared memory.
PAIR = struct_dtype("pair", [("key", "i4"), ("tag", "u4")])
TRIPLE = struct_dtype("triple", [("key", "i4"), ("tag", "u4"), ("mass", "f4")])
LARGE = struct_dtype("large", [("key", "i4"), ("tag", "u4"), ("rest", "f8", (40,))])


def is_floating(dtype):
    return dtype in REALS or dtype.kind == "c"


def sample(rng, shape, dtype):
    """Integers over their whole range, and floats of ordinary size."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.array(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True))
    values = rng.standard_normal(shape)
    return np.array(
        values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values, dtype
    )


def packed(shape, dtype):
    return np.empty(shape, dtype)


def transposed(shape, dtype):
    return np.empty(shape[::-1], dtype).T


def shifted(shape, dtype):
    return np.empty(int(np.prod(shape)) + 1, dtype)[1:].reshape(shape)


def padded(shape, dtype):
    return np.empty([n + 4 for n in shape], dtype)[(*[slice(n) for n in shape], ...)]


def stepped(shape, dtype):
    steps = [slice(None, None, -1)] * len(shape)
    steps[-1:] = [slice(None, None, -2)] * len(shape[-1:])
    return np.empty([*shape[:-1], *[2 * n for n in shape[-1:]]], dtype)[(*steps, ...)]


LAYOUTS = [packed, transposed, shifted, padded, stepped]


def laid_out(values, layout):
    view = layout(values.shape, values.dtype)
    view[...] = values
    return view


def wide(values):
    """In more precision than the library ever uses."""
    values = np.asarray(values)
    if values.dtype in REALS:
        return values.astype("f8").astype(np.longdouble)
    return values.astype(np.clongdouble) if values.dtype.kind == "c" else values


def epsilon(dtype):
    dtype = np.dtype(dtype)
    return 2.0**-7 if dtype == DTYPES[10] else float(np.finfo(dtype).eps)


def assert_same(actual, expected):
    """Equal in type, shape and value, with NaN only where NaN is expected."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(wide(actual), wide(expected))


def assert_identical(actual, expected):
    """Equal in every bit."""
    assert (actual.dtype.itemsize, actual.shape) == (expected.dtype.itemsize, expected.shape)
    for name in expected.dtype.names or [...]:
        bits = [
            np.ascontiguousarray(each[name]).reshape(-1).view("u1") for each in (actual, expected)
        ]
        np.testing.assert_array_equal(*bits)


def with_specials(rng, values):
    """Floats get zeros and NaN of both signs, and infinities, in a fifth of their places."""
    if not is_floating(values.dtype):
        return values
    specials = np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf])
    parts = values.reshape(-1).view(values.real.dtype if values.dtype.kind == "c" else values.dtype)
    chosen = rng.random(parts.shape) < 0.2
    parts[chosen] = rng.choice(specials, chosen.sum())
    return values


def records(rng, shape, dtype):
    values = np.zeros(shape, dtype)
    for name in dtype.names:
        values[name] = sample(rng, values[name].shape, dtype[name].base)
    return values


def assert_within(actual, expected, bound):
    assert actual.shape == np.shape(expected)
    actual, expected = wide(actual), wide(expected)
    good = (abs(actual - expected) <= bound) | (actual == expected)
    good |= np.isnan(actual) & np.isnan(expected)
    assert good.all(), f"{actual[~good][:4]} should be {expected[~good][:4]}"


def public_functions():
    headers = "".join(path.read_text() for path in (ROOT / "include" / "gridstride").iterdir())
    return set(re.findall(r"^GS_API [^(]*?(\w+)\(", headers, re.M))


def without_preload(environment):
    """Python needs a sanitizer's library preloaded, which nvcc does not survive."""
    return {name: value for name, value in environment.items() if name != "LD_PRELOAD"}


def run(*command, cwd=None, **environment):
    """Runs a program with these variables set, or unset where they are None."""
    inherited = os.environ if command[0] == sys.executable else without_preload(os.environ)
    merged = {**inherited, **environment}
    merged = {name: str(value) for name, value in merged.items() if value is not None}
    return subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        cwd=cwd,
        env=merged,
        timeout=500,
    )


# For scripts that need Numba or PyCUDA.
NUMBA_PATH = f"{ROOT / '.venv' / 'cuda' / 'bin'}:{os.environ['PATH']}"


def gridstride(*words, **environment):
    return run(BUILD / "gridstride", *words, **environment)


def python(code, **environment):
    """Runs code that may import the tests' modules in a fresh process, and returns its output."""
    done = run(sys.executable, "-c", code, PYTHONPATH=ROOT / "tests", **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout
