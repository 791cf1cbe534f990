"""Map and parallel_for: shapes, layouts, outputs and aliasing."""

import numpy as np
import pytest
from binding import DTYPES, Error, struct_dtype
from cases import (
    EDGES,
    FULL,
    LAYOUTS,
    SHAPES,
    assert_same,
    laid_out,
    on_sim,
    padded,
    sample,
    some,
    stepped,
)


def test_saxpy_at_tile_edges(s, rng):
    for n in [0, *EDGES]:
        x, y = sample(rng, n, "f4"), sample(rng, n, "f4")
        dst = s.map(s.empty((n,), "f4"), "a * x + y", dict(a=2.1, x=s.put(x), y=s.put(y)))
        assert_same(dst.get(), 2.1 * x + y)


@pytest.mark.parametrize("dtype", some(DTYPES[1:], "i1", "u2", "f2", "f8", "c8"), ids=str)
@on_sim(2)
def test_each_type_in_each_layout(s, rng, dtype):
    x, y = sample(rng, (21, 48), dtype), sample(rng, (21, 48), dtype)
    for k, layout in enumerate(LAYOUTS):
        args = dict(x=s.put(laid_out(x, layout)), y=s.put(laid_out(y, LAYOUTS[k // 2 * 2])))
        assert_same(s.map(s.empty(x.shape, dtype, layout), "x - y", args).get(), x - y)


def test_random_broadcasts(s, rng):
    usual = 8 if s.device == "sim" else 25
    for _ in range(150 if FULL else usual):
        shape = tuple(int(n) for n in rng.choice([1, 2, 3, 4, 8, 13], rng.integers(0, 5)))
        hosts = {}
        for name in "xy":
            own = [n if rng.random() < 0.6 else 1 for n in shape][rng.integers(len(shape) + 1) :]
            hosts[name] = laid_out(sample(rng, tuple(own), "i4"), rng.choice(LAYOUTS))
        dst = s.empty(shape, "i4", rng.choice(LAYOUTS))
        s.map(dst, "x * 3 + y", {name: s.put(host) for name, host in hosts.items()})
        assert_same(dst.get(), np.broadcast_to(hosts["x"] * 3 + hosts["y"], shape))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@on_sim(4)
def test_indices(s, shape):
    last = len(shape) - 1
    flat, axes = np.arange(np.prod(shape)).reshape(shape), np.indices(shape)
    for layout in LAYOUTS[:2]:
        dst = s.map(s.empty(shape, "i8", layout), f"i * 1000 + i0 * 7 - i{last}", {})
        assert_same(dst.get(), flat * 1000 + axes[0] * 7 - axes[last])


def test_several_outputs(s, rng):
    x, y = sample(rng, 1001, "f4"), sample(rng, 1001, "f4")
    u, v, w = s.empty(x.shape, "f4"), s.empty(x.shape, "f8"), s.put(y)
    code = "u = x + y, v = u * 2; if (x > 0) w = x; x < y"
    flags = s.map(s.empty(x.shape, bool), code, dict(x=s.put(x), y=s.put(y), u=u, v=v, w=w))
    assert_same(u.get(), x + y)
    assert_same(v.get(), ((x + y) * 2).astype("f8"))
    assert_same(w.get(), np.where(x > 0, x, y))
    assert_same(flags.get(), x < y)


def test_an_early_return_keeps_the_old_value(s, rng):
    x, y = sample(rng, 500, "f4"), sample(rng, 500, "f4")
    out = s.put(y)
    s.map(None, "if (x < 0) return; y = x;", dict(x=s.put(x), y=out))
    assert_same(out.get(), np.where(x < 0, y, x))


@on_sim(0)
def test_the_most_arguments(s, rng):
    hosts = {f"x{k}": sample(rng, 70, "i4") for k in range(128)}
    assert_same(s.evaluate(" ^ ".join(hosts), hosts), np.bitwise_xor.reduce(list(hosts.values())))
    with pytest.raises(Error, match="129 arguments are past the limit of 128"):
        s.evaluate("x0", {**hosts, "more": 1})


def test_outputs_that_overlap_inputs(s, rng):
    host = sample(rng, (300, 300), "i4")
    a = s.put(host)
    s.map(a, "x + t", dict(x=a, t=a.view("transpose", None)))
    host = host + host.T
    s.map(a.slice(0, 1), "up - row", dict(up=a.slice(0, None, -1), row=a.slice(0, 5, 6)))
    host[1:] = host[:-1] - host[5:6]
    s.map(a, "x[n - 1 - i]", dict(x=a, n=host.size))
    assert_same(a.get(), host[::-1, ::-1])


def test_interleaved_outputs_do_not_overlap(s, rng):
    host = sample(rng, (50, 10), "i4")
    a = s.put(host)
    for left, right in [((0, None, 2), (1, None, 2)), ((0, 5, 1), (5, 10, 1))]:
        s.peak_bytes()
        s.map(None, "int t = p; p = q; q = t;", dict(p=a.slice(1, *left), q=a.slice(1, *right)))
        assert s.peak_bytes() == 0
        p, q = host[:, slice(*left)], host[:, slice(*right)]
        p[...], q[...] = q.copy(), p.copy()
    assert_same(a.get(), host)


def test_a_subscript_takes_the_whole_array(s, rng):
    table, picks = sample(rng, (5, 8), "f2"), rng.integers(0, 40, (7, 100))
    assert_same(s.evaluate("t[k]", dict(t=laid_out(table, stepped), k=picks)), table.flat[picks])


def test_structs(s, rng):
    body = struct_dtype("body", [("on", "?"), ("v", "f4", (3,)), ("class", "f2"), ("m", "f8")])
    host, shift = np.zeros(777, body), np.zeros((), body)
    for name in body.names:
        host[name] = sample(rng, host[name].shape, host[name].dtype)
    shift["m"] = 4
    array = s.put(host)
    s.map(None, "if (p.on) p.v[1] += p.v[0]; p.class *= 2; p.m -= d.m;", dict(p=array, d=shift))
    host["v"][:, 1] += host["v"][:, 0] * host["on"]
    host["class"] *= 2
    host["m"] -= 4
    assert (array.get() == host).all()
    made = s.map(s.empty((3,), body), "(body){i, {1, 2, i}, .m = 0.5}", {}).get()
    assert made["on"].tolist() == [False, True, True]
    assert made["v"][2].tolist() == [1, 2, 2] and made["m"][0] == 0.5 and made["class"][1] == 0


def test_bad_maps_change_nothing(s):
    host = np.arange(12, dtype="f4").reshape(3, 4)
    a, row, other = s.put(host), s.put(host[0]), s.put(host[:, 0])
    for dst, code, args, message in [
        (a, "x + y", dict(x=row, y=other), r"SHAPE gs_map: x is \(4,\) and y is \(3,\); these"),
        (a, "y", dict(y=other), r"dst is \(3, 4\) and y is \(3,\)"),
        (row, "x", dict(x=a), r"dst is \(4,\), but an output must have the full shape \(3, 4\)"),
        (None, "r = x", dict(r=row, x=a), r"r is \(4,\), but an output must have the full"),
        (None, "u = 1; v = 2", dict(u=a, v=a.slice(0, step=-1)), "the outputs u and v overlap"),
        (s.put(np.broadcast_to(host[0], (3, 4))), "1", {}, "dst overlaps itself"),
        (None, "x + 1", dict(x=a), "the code writes no array"),
        (a, "1", {"2x": 1}, "'2x', is not a C identifier"),
        (a, "1+" * 40000 + "1", {}, "past the limit of 64 KiB"),
    ]:
        with pytest.raises(Error, match=message):
            s.map(dst, code, args)
    assert_same(a.get(), host)


def test_parallel_for(s, rng):
    for n in [0, 1, 255, 257, 100_003]:
        x, y = sample(rng, n + 1, "f4"), s.empty((n,), "f4", stepped)
        s.parallel_for(n, "y[i] = a * (x[i + 1] - x[i]);", dict(a=0.3, x=s.put(x), y=y))
        assert_same(y.get(), 0.3 * np.diff(x))
    with pytest.raises(Error, match="the count is -1"):
        s.parallel_for(-1, "y[i] = 0;", dict(y=y))


def test_parallel_for_with_loops_and_locals(s):
    body = """
        long n = i + 1;
        int steps = 0, seen[2] = {0, 0};
        for (; n != 1; steps++) {
            switch (n % 2) {
            case 0: n /= 2; seen[0]++; break;
            default: n = 3 * n + 1; ++seen[1];
            }
        }
        do { out[i] = steps * 1000; } while (0);
        while (seen[1]--) out[i]++;
    """
    expected = []
    for n in range(1, 600):
        expected.append(0)
        while n != 1:
            expected[-1] += 1000 + n % 2
            n = 3 * n + 1 if n % 2 else n // 2
    out = s.empty((599,), "i8")
    s.parallel_for(599, body, dict(out=out))
    assert_same(out.get(), np.array(expected))


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8", "f4", "f8"])
@on_sim(3)
def test_atomics(s, rng, dtype):
    x, k = rng.integers(0, 9, 300_000).astype(dtype), rng.integers(0, 7, 300_000)
    x -= np.array(0 if dtype[0] == "u" else 4, dtype)
    out = dict(sums=np.zeros(7), down=np.array(2**22), ends=np.array([5, 1]), last=np.array(99))
    out = {name: s.put(value.astype(dtype)) for name, value in out.items()}
    body = """atomicAdd(&sums[k[i]], x[i]); atomicSub(&down, 2);
              atomicMin(ends, x[i]); atomicMax(ends + 1, x[i]); atomicExch(last, 3);"""
    s.parallel_for(x.size, body, dict(x=s.put(x), k=s.put(k), **out))
    assert_same(out["sums"].get(), np.bincount(k, x.astype("f8")).astype(dtype))
    assert out["ends"].get().tolist() == [x.min(), x.max()]
    assert (out["down"].get(), out["last"].get()) == (2**22 - 2 * x.size, 3)


def test_atomics_on_bits_and_their_old_values(s, rng):
    x = sample(rng, 200_000, "i4")
    bits, count, kept = s.put(np.array([0, -1, 0, 0], "i4")), s.put(np.array(0)), s.put(x * 0)
    body = """atomicOr(bits, x & 0xf0); atomicAnd(bits + 1, x | 0xf0); atomicXor(bits + 2, x);
              for (int old = 0, seen; i < 999 && (seen = atomicCAS(bits + 3, old, old + 2)) != old;)
                  old = seen;
              if (x > 0) kept[atomicAdd(&count, 1)] = x;"""
    s.map(None, body, dict(x=s.put(x), bits=bits, count=count, kept=kept))
    assert bits.get().tolist() == [0xF0, 0xF0, np.bitwise_xor.reduce(x), 1998]
    assert_same(np.sort(kept.get()[: count.get()]), np.sort(x[x > 0]))


def test_a_long_row_that_every_row_reads(s, rng):
    column, row = sample(rng, (3, 1), "i4"), sample(rng, 2_000_003, "i4")
    assert_same(s.evaluate("c + r", dict(c=column, r=row)), column + row)


@on_sim(0)
def test_an_output_larger_than_the_cache(s, rng):
    x = sample(rng, (5, 2_500_001), "i4")
    dst = s.map(s.empty(x.shape, "i8", padded), "x + i1", dict(x=s.put(x)))
    assert (dst.get() == x + np.arange(x.shape[1])).all()
