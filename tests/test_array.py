"""Views, copies, casts, fill and iota."""

import ctypes as c

import numpy as np
import pytest
from binding import (
    DTYPES,
    I64,
    INTEGERS,
    REALS,
    U64,
    Error,
    Stream,
    address,
    call,
    longs,
    make_arg,
    struct_dtype,
)
from cases import (
    EDGES,
    LAYOUTS,
    assert_same,
    full_only_if,
    is_floating,
    laid_out,
    on_sim,
    sample,
    some,
    stepped,
    wide,
)

PARTICLE = struct_dtype("particle", [("id", "i2"), ("pos", "f4", (3,)), ("mass", "f8")])


def test_chains_of_views_match_numpy(s, rng):
    for _ in range(60):
        host = sample(rng, tuple(rng.integers(1, 7, rng.integers(1, 5))), "i4")
        view = s.put(host)
        for _ in range(3):
            if host.ndim == 0:
                break
            axis, choice = int(rng.integers(-host.ndim, host.ndim)), rng.integers(4)
            before = (slice(None),) * (axis % host.ndim)
            if choice == 0:
                bounds = [None if rng.random() < 0.3 else int(rng.integers(-8, 8)) for _ in "ab"]
                step = int(rng.choice([-9, -2, -1, 1, 2, 3]))
                host, view = host[(*before, slice(*bounds, step))], view.slice(axis, *bounds, step)
            elif choice == 1 and host.shape[axis]:
                index = int(rng.integers(-host.shape[axis], host.shape[axis]))
                host, view = host[(*before, index, ...)], view.view("index", axis, I64(index))
            elif choice == 2:
                order = rng.permutation(host.ndim)
                host = host.transpose(order)
                view = view.view("transpose", (c.c_int * host.ndim)(*order))
            elif host.size:
                first = int(rng.choice([n for n in range(1, 7) if host.size % n == 0]))
                shape = [(first, -1), (-1, 1, first), (-1,)][rng.integers(3)]
                if not np.shares_memory(host.reshape(shape), host):
                    with pytest.raises(Error, match="strides cannot express"):
                        view.view("reshape", len(shape), longs(shape))
                    continue
                host, view = host.reshape(shape), view.view("reshape", len(shape), longs(shape))
        assert_same(view.get(), host)


@pytest.mark.parametrize(
    "view, message",
    [
        (("slice", 2, I64(0), I64(1), I64(1)), r"SHAPE gs_array_slice: .*\(2, 3\) has no axis 2"),
        (("slice", 0, I64(0), I64(1), I64(0)), "the step is 0"),
        (("index", 1, I64(3)), "index 3 is outside axis 1"),
        (("reshape", 2, longs([4, -1])), r"6 elements of \(2, 3\) cannot take the shape \(4, -1\)"),
        (("reshape", 9, longs([1] * 9)), "0 to 8 dimensions, not 9"),
        (("transpose", (c.c_int * 2)(1, -1)), "axis 1 is given twice"),
        (("field", b"x"), "f32 has no field 'x'"),
    ],
)  # fmt: skip
def test_bad_views(s, view, message):
    with pytest.raises(Error, match=message):
        s.create((2, 3), "f4").view(*view)


def test_no_memory_leaves_the_device_usable(s):
    with pytest.raises(Error, match="MEMORY gs_array_create: out of memory on " + s.device):
        s.create((2**50,), "f4")
    with pytest.raises(Error, match=r"limit of 2\^60 bytes"):
        s.create((2**40, 0, 2**40), "f4")
    assert s.to_host(s.put(np.arange(5)), "sum", "i8") == 10


def test_fields_of_structs_and_complex_numbers(s, rng):
    host = np.zeros((4, 5), PARTICLE)
    for name in PARTICLE.names:
        host[name] = sample(rng, host[name].shape, host[name].dtype)
    array = s.put(host)
    for name in PARTICLE.names:
        assert_same(array.view("field", name.encode()).get(), host[name])
    call("fill", s, array.view("field", b"mass"), make_arg(None, 2.5))
    host["mass"] = 2.5
    assert (array.get() == host).all()
    assert (s.copy(s.empty((4, 5), PARTICLE, stepped), array).get() == host).all()
    call("fill", s, array, make_arg(None, host[1, 2, ...]))
    assert (array.get() == host[1, 2]).all()
    with pytest.raises(Error, match="TYPE gs_copy: src is particle and dst is f32"):
        s.copy(s.create((4, 5), "f4"), array)
    z = sample(rng, 9, "c16")
    assert_same(s.put(z).view("field", b"im").get(), z.imag)


@on_sim(1)
@pytest.mark.parametrize("dtype", some(DTYPES, "u1", "f2", "f4", "c8", "c16"), ids=str)
def test_copies_between_layouts(s, rng, dtype):
    host = sample(rng, (37, 40), dtype)
    for source, target in zip(LAYOUTS, LAYOUTS[1:] + LAYOUTS[:1], strict=True):
        dst = s.empty(host.shape, dtype, target)
        assert_same(s.copy(dst, s.put(laid_out(host, source))).get(), host)
        dst = s.empty(host.shape, dtype, target)
        call("array_write", s, dst, address(host), U64(host.nbytes))
        assert_same(dst.get(), host)
    assert_same(s.copy(s.empty((3, 40), dtype), s.put(host[0])).get(), host[[0, 0, 0]])


def test_overlapping_copy_reads_before_it_writes(s):
    host = np.arange(100_000, dtype="i4")
    array = s.put(host)
    s.copy(array.slice(0, 1), array.slice(0, None, -1))
    host[1:] = host[:-1].copy()
    assert_same(s.copy(array, array.slice(0, step=-1)).get(), host[::-1])


def hard_values(rng, dtype):
    if not is_floating(dtype):
        return np.concatenate([sample(rng, 200, dtype), np.array([0, 1, 127]).astype(dtype)])
    limits = [2.0**k + d for k in (7, 8, 15, 16, 31, 32, 63, 64) for d in (-1, -0.5, 0, 1)]
    ties = [1 + 2.0**-11, 1 + 2.0**-11 + 2.0**-40, 1 + 2.0**-8 + 2.0**-40, 65519.9, 65520, 2.0**-25]
    values = np.array([0, 0.5, 0.99, 1.5, 1e-7, 1e-42, 1e30, 1e300, np.inf, np.nan, *limits, *ties])
    spread = rng.standard_normal(300) * 2.0 ** rng.integers(-30, 40, 300)
    values = np.concatenate([values, -values, spread]).astype(dtype)
    if dtype.kind == "c":
        values.imag = rng.integers(0, 2, values.size)
    return values


def round_to_bfloat16(values):
    """Once, where ml_dtypes would round a double twice."""
    quantum = 2.0 ** (np.maximum(np.frexp(values)[1], -125) - 8)
    return (np.rint(values / quantum) * quantum).astype(REALS[1])


def cast(values, dtype):
    """NumPy's astype, with a saturating result where NumPy leaves it open."""
    if dtype.kind == "b":
        return wide(values) != 0
    if values.dtype.kind == "c" and dtype.kind != "c":
        values = values.real
    if dtype in INTEGERS and values.dtype in REALS:
        exact = np.trunc(np.nan_to_num(wide(values)))
        return np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    if dtype == REALS[1]:
        return round_to_bfloat16(values.astype("f8"))
    return (values.astype("f4") if values.dtype == REALS[1] else values).astype(dtype)


@on_sim(1)
@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(s, rng, source):
    full_only_if(s.device.startswith("sim") and source not in ("i1", "u8", "f2", "f8", "c8"))
    values = hard_values(rng, source)
    for target in DTYPES:
        assert_same(
            s.copy(s.empty(values.shape, target), s.put(values)).get(), cast(values, target)
        )


@pytest.mark.parametrize("dtype", REALS[:2], ids=str)
def test_every_16_bit_float_survives_widening(s, dtype):
    values = np.arange(2**16, dtype="u2").view(dtype)
    widened = s.copy(s.empty(values.shape, "f4"), s.put(values))
    assert_same(widened.get(), values.astype("f4"))
    assert_same(s.copy(s.empty(values.shape, dtype), widened).get(), values)
    assert (
        s.copy(s.empty(values.shape, dtype, stepped), s.put(values)).get().tobytes()
        == values.tobytes()
    )


@on_sim(1)
@pytest.mark.parametrize("dtype", some(DTYPES, "u1", "i8", "f2", "f4", "c8"), ids=str)
def test_fill_and_iota(s, dtype):
    full_only_if(s.device.startswith("sim") and dtype not in ("u1", "f2", "c8"))
    for shape, layout in [((), LAYOUTS[0]), ((0, 3), LAYOUTS[0])] + [((9, 12), x) for x in LAYOUTS]:
        dst = s.empty(shape, dtype, layout)
        call("fill", s, dst, make_arg(None, 7))
        assert_same(dst.get(), np.full(shape, 7).astype(dtype))
        index = np.arange(int(np.prod(shape))).reshape(shape)
        for start, step in [(-3, 5), (0.5, 0.25), (1, 0.1)]:
            call("iota", s, dst, make_arg(None, start), make_arg(None, step))
            assert_same(dst.get(), cast(np.array(start + index * step), dtype))


def test_iota_at_tile_edges(s):
    for n in EDGES:
        dst = s.empty((n,), "i4")
        call("iota", s, dst, make_arg(None, 2**31 - 9), make_arg(None, 1))
        assert_same(dst.get(), (2**31 - 9 + np.arange(n)).astype("i4"))


def test_fill_refuses_an_integer_that_does_not_fit(s):
    with pytest.raises(Error, match="TYPE gs_fill: 'value' is 300, which does not fit the u8"):
        call("fill", s, s.create((3,), "u1"), make_arg(None, 300))


def test_host_buffer_of_the_wrong_size(s):
    with pytest.raises(Error, match=r"host buffer has 8 bytes, but an array \(3,\) of f32 has 12"):
        call("array_read", s, address(np.empty(3, "f4")), U64(8), s.create((3,), "f4"))


@pytest.mark.parametrize("memory", [1, 2], ids=["pinned", "managed"])
def test_both_devices_reach_pinned_and_managed_memory(s, memory):
    shared, own = s.create((1000,), "f4", memory), s.create((1000,), "f4")
    call("iota", s, shared, make_arg(None, 0), make_arg(None, 1))
    s.copy(own, shared)
    call("stream_wait", s)
    assert Stream("cpu").to_host(shared, "sum", "f4") == s.to_host(own, "sum", "f4") == 499500


def test_copies_between_devices(gpu, rng):
    cpu, host = Stream("cpu"), sample(rng, (30, 50), "f4")
    for layout in LAYOUTS:
        far = gpu.copy(gpu.empty(host.shape, "f8", layout), cpu.put(laid_out(host, layout)))
        assert_same(far.get(), host.astype("f8"))
        assert_same(gpu.copy(cpu.empty(host.shape, "f4", layout), far).get(), host)
    with pytest.raises(Error, match="src is on (cuda:0|sim) and the stream is on cpu; move it"):
        cpu.to_host(far, "sum", "f8")
