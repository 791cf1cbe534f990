"""Stencils of several arrays, with constants, and in each form that a GPU gives them."""

import itertools

import numpy as np
import pytest
from binding import DTYPES, Error, Stream
from cases import (
    FULL,
    LAYOUTS,
    TRIPLE,
    assert_identical,
    assert_same,
    few,
    laid_out,
    on_sim,
    packed,
    padded,
    records,
    sample,
    some,
    stepped,
)
from sliding import BOUNDARIES, recorded, stencil, stencil_result, windows


def star(rank, radius):
    arms = itertools.product(range(rank), range(-radius, radius + 1))
    return sorted({tuple(step * (k == axis) for k in range(rank)) for axis, step in arms})


def box(rank):
    return list(itertools.product((-1, 0, 1), repeat=rank))


def neighbours(arrays, taps, boundary, constant):
    """What each tap, which is an array's name and offsets, reads for every result."""
    offsets = np.array([each for _, each in taps])
    least, most = np.minimum(offsets.min(0), 0), np.maximum(offsets.max(0), 0)
    origin = () if boundary == "valid" else list(-least)
    window, shape = tuple(most - least + 1), arrays["x"].shape
    around = {
        name: windows(np.broadcast_to(x, shape), window, boundary, origin, constant=constant)
        for name, x in arrays.items()
    }
    return [around[name][(..., *(each - least))] for name, each in taps]


def check_taps(s, arrays, taps, boundary, layout=packed, dtype="i4"):
    """A sum of small whole numbers, in which every tap has its own weight."""
    constant = 7 if boundary == "constant" else None
    read = neighbours(arrays, taps, boundary, constant)
    expected = sum((k + 1) * each.astype("f8") for k, each in enumerate(read)).astype(dtype)
    terms = [
        f"{k + 1} * {name}({str(list(map(int, at)))[1:-1]})" for k, (name, at) in enumerate(taps)
    ]
    args = {name: s.put(x) for name, x in arrays.items()}
    dst = s.empty(expected.shape, dtype, layout)
    stencil(s, dst, args.pop("x"), " + ".join(terms), args, boundary, constant)
    assert_same(dst.get(), expected)


def small(rng, shape, dtype, layout=packed):
    return laid_out(rng.integers(0, 100, shape).astype(dtype), layout)


SHAPES = [
    ((70, 264), "f4", box(2), packed),
    ((37, 10, 70), "f8", star(3, 1), packed),
    ((2, 35, 131), "f4", star(2, 2), packed),
    ((1031,), "f4", star(1, 5), packed),
    ((9, 11, 37), "f4", box(3), packed),
    ((13, 12, 300), "f4", star(3, 4), packed),
    ((3, 20, 522), "i2", star(2, 3), padded),
    ((40, 3, 48), "u1", star(1, 1), packed),
    ((9, 40, 3), "f4", [(-2, 0, 0), (0, 1, 0), (1, -1, 0)], packed),
    ((9, 5, 8), "f4", [(2, 0, 0), (0, 0, 3)], packed),
    ((3, 3, 8), "f4", box(3), packed),
    ((2, 3, 2, 2, 3, 2, 5, 4), "f4", box(2), padded),
    ((900, 4), "f4", box(2), packed),
    ((301, 3, 5), "i2", star(3, 1), packed),
]


@pytest.mark.parametrize(
    "case, boundary",
    few(
        itertools.product(range(len(SHAPES)), BOUNDARIES),
        (0, "constant"),
        (3, "reflect"),
        (1, "valid"),
    ),
)
@on_sim(2)
def test_common_stencils(s, rng, case, boundary):
    shape, dtype, offsets, layout = SHAPES[case]
    x = small(rng, shape, dtype, layout)
    result = dtype if x.dtype.kind == "f" else "i4"
    check_taps(s, dict(x=x), [("x", each) for each in offsets], boundary, layout, result)


@on_sim(1)
@pytest.mark.parametrize("shape", few([(40, 70), (1031,), (9, 10, 33)], (40, 70)), ids=str)
@pytest.mark.parametrize("boundary", few(BOUNDARIES, "reflect"))
def test_a_source_with_gaps_between_its_elements(s, rng, shape, boundary):
    taps = [("x", each) for each in star(len(shape), 1)]
    check_taps(s, dict(x=small(rng, shape, "f4", stepped)), taps, boundary, packed, "f4")


def test_random_stencils_of_any_shape(s, rng):
    for _ in range(30 if FULL else 1):
        rank = int(rng.integers(1, 4))
        shape = (
            *rng.integers(1, 4, rng.integers(2)),
            *rng.integers(1, [900, 50, 18][rank - 1], rank),
        )
        shape = (*shape[:-1], shape[-1] * rng.choice([1, 4]))
        arrays = {}
        for name in "xuv"[: rng.integers(1, 4)]:
            own = shape if name == "x" else [n if rng.random() < 0.7 else 1 for n in shape]
            layout = LAYOUTS[rng.integers(len(LAYOUTS))] if rng.random() < 0.3 else packed
            arrays[name] = small(rng, own, rng.choice(["f4", "f8", "i2", "i4", "u1"]), layout)
        taps = [(name, rng.integers(-3, 5, rank)) for name in arrays for _ in range(3)]
        boundary = BOUNDARIES[rng.integers(min(shape[-rank:]) < 8, 7)]
        check_taps(s, arrays, taps, boundary, padded if rng.random() < 0.3 else packed)


@pytest.mark.parametrize("boundary", few(BOUNDARIES, "constant"))
def test_the_interior_of_a_large_map(rng, boundary):
    """Only a large map is split, and on a GPU few stencils are maps."""
    arrays = dict(x=small(rng, (300, 270), "f4", padded), u=small(rng, (300, 1), "i2"))
    check_taps(Stream("cpu"), arrays, [("x", (0, 2)), ("u", (-1, 1)), ("x", (1, 0))], boundary)


@pytest.mark.parametrize(
    "tuning",
    few(
        [
            "stencil_marches=0",
            "stencil_least_blocks=0,stencil_chunk=4,stencil_bytes=24",
            "stencil_least_blocks=0,stencil_bytes=1,stencil_threads=32",
            "stencil_least_blocks=0,stencil_registers=176,stencil_bytes=256,stencil_row_threads=4",
        ],
        "stencil_least_blocks=0,stencil_chunk=4,stencil_bytes=24",
    ),
)
@pytest.mark.parametrize("boundary", few(BOUNDARIES, "wrap"))
def test_long_marches(gpu, rng, monkeypatch, tuning, boundary):
    """A small array would otherwise get chunks of a single step."""
    monkeypatch.setenv("GRIDSTRIDE_TUNING", tuning)
    arrays = dict(x=small(rng, (43, 9, 24), "f4"), u=small(rng, (43, 1, 24), "i2"))
    taps = [("x", each) for each in star(3, 1)] + [("u", (-2, 1, 2)), ("u", (1, 0, 0))]
    check_taps(gpu, arrays, taps, boundary)


@pytest.mark.parametrize("boundary", few(["valid", "clamp"], "valid"))
def test_other_arrays_and_indices_beside_neighbours(s, rng, boundary):
    x, u, table = (small(rng, shape, "i4") for shape in [(21, 42), (21, 42), 50])
    taps = [("x", (0, 1)), ("u", (-1, -1)), ("u", (0, 0))]
    right, corner, own = neighbours(dict(x=x, u=u), taps, boundary, None)
    rows, cols = np.indices(own.shape, "i4")
    before, scale = small(rng, own.shape, "i4"), small(rng, (len(own), 1), "i4")
    expected = before + scale * right - corner * own + table[rows] + cols + rows * own.shape[1]
    both = s.put(before)
    args = dict(u=s.put(u), y=both, w=s.put(scale), t=s.put(table))
    code = "y + w * x(0, 1) - u(-1, -1) * u + t[i0] + i"
    assert stencil_result(s.put(x), code, args, boundary) == (own.shape, np.dtype("i8"))
    assert_same(stencil(s, both, s.put(x), code, args, boundary).get(), expected)


def test_computed_offsets_into_the_destination(s, rng):
    x, u = rng.integers(-30, 30, (5, 20), "i4"), small(rng, (5, 20), "f4")
    at = np.arange(20) + x
    expected = np.where((at >= 0) & (at < 20), np.take_along_axis(u, at % 20, 1), -1)
    both = s.put(u)
    stencil(s, both, s.put(x), "u(x)", dict(u=both), "constant", -1)
    assert_same(both.get(), expected)


def test_an_array_with_a_functions_name_has_no_neighbours(rng):
    s, x, y = Stream("cpu"), small(rng, 9, "i4"), small(rng, 8, "i4")
    args = dict(max=s.put(y), twice=s.put(y))
    header = "static inline int twice(int a) { return 2 * a; }"
    got = stencil(
        s, s.empty((8,), "i4"), s.put(x), "max(x(1), max) + twice(twice)", args, header=header
    )
    assert_same(got.get(), np.maximum(x[1:], y) + 2 * y)


@pytest.mark.parametrize("dtype", [*some(DTYPES, "f2"), *few([TRIPLE])])
def test_a_plan_changes_a_stencils_constant(s, rng, dtype):
    x = records(rng, (8, 32), dtype) if dtype.names else sample(rng, (8, 32), dtype)
    src, dst = s.put(x), s.empty(x.shape, dtype)
    code, first = "i0 % 2 ? x(1, 1) : x(-1, -2)", np.array(x[0, 0])
    with recorded(s, lambda: stencil(s, dst, src, code, {}, "constant", first)) as run:
        for constant in x[1, :2]:
            run(np.array(constant))
            taps = [("x", (1, 1)), ("x", (-1, -2))]
            odd, even = neighbours(dict(x=x), taps, "constant", constant)
            assert_identical(dst.get(), np.where(np.arange(8)[:, None] % 2, odd, even))


def test_the_result_of_a_stencil():
    s = Stream("cpu")
    x, u = s.empty((4, 6, 9), "u1"), s.empty((9,), "f4")
    assert stencil_result(x, "x(-1, 0) + u(2)", dict(u=u)) == ((4, 5, 7), "f4")
    assert stencil_result(x, "x(i2) * u", dict(u=u), "wrap") == ((4, 6, 9), "f4")
    assert stencil_result(s.empty((), "i2"), "x") == ((), "i2")


def test_bad_stencils():
    s = Stream("cpu")
    x, dst = s.put(np.zeros((4, 9), "f4")), s.empty((4, 9), "f4")
    whole, short = s.put(np.zeros((4, 9), "u1")), s.put(np.zeros(8, "f4"))
    for message, code, args, boundary, constant in [
        (
            "u is \\(8,\\), which does not broadcast to \\(4, 9\\)",
            "u(1)",
            dict(u=short),
            "zero",
            None,
        ),
        ("GS_ERROR_SHAPE", "x(1) + u", dict(u=short), "zero", None),
        ("GS_ERROR_COMPILE", "u(1) = 2", dict(u=x), "zero", None),
        ("no function 'u'", "u(1)", dict(u=2), "zero", None),
        ("needs the option `constant`", "x(1)", {}, "constant", None),
        ("needs GS_BOUNDARY_CONSTANT", "x(1)", {}, "zero", 1),
    ]:
        with pytest.raises(Error, match=message):
            stencil(s, dst, x, code, args, boundary, constant)
        with pytest.raises(Error, match=message):
            stencil_result(x, code, args, boundary, constant)
    for message, constant in [
        ("beyond u takes an integer, but was given a real number", 0.5),
        ("beyond u is 256, which does not fit the u8", 256),
        ("a number or a struct is needed", x),
    ]:
        with pytest.raises(Error, match=message):
            stencil(s, dst, x, "x(1) + u(1)", dict(u=whole), "constant", constant)
