"""The Python module's algorithms against NumPy, on each kind of array that works here."""

import copy
import importlib.util
import itertools
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from binding import BUILD, DTYPES, bf16
from cases import FULL, LAYOUTS, assert_same, laid_out, sample

sys.path.insert(0, str(BUILD / "python"))
import gridstride as gs  # noqa: E402

HAS_GPU = "cuda:0" in gs.devices()
NUMPY_TYPES = [each for each in DTYPES if each != bf16]
PARTICLE = gs.struct("particle", [("id", "i2"), ("mass", "f8"), ("pos", "f4", (3,))])
KINDS = ["numpy", "array-cpu", *["array-sim"] * FULL, *["array-cuda"] * HAS_GPU]
if importlib.util.find_spec("torch"):
    KINDS += ["torch-cpu", *["torch-cuda"] * HAS_GPU]
if importlib.util.find_spec("cupy") and HAS_GPU:
    KINDS += ["cupy"]


@pytest.fixture(params=KINDS)
def k(request):
    """`put` makes an array of this kind, and `get` checks that a result is one too."""
    name, _, device = request.param.partition("-")
    if name == "numpy":
        kind, put, get = np.ndarray | np.generic, np.array, np.asarray
    elif name == "array":
        kind, put, get = gs.Array, lambda x: gs.asarray(x, device=device, copy=True), np.asarray
    elif name == "torch":
        torch = importlib.import_module("torch")
        kind, get = torch.Tensor, lambda x: x.cpu().numpy()

        def put(x):
            return torch.from_numpy(np.array(x)).to(device)
    else:
        cupy = importlib.import_module("cupy")
        kind, put, get = cupy.ndarray, cupy.asarray, cupy.asnumpy

    def checked_get(result):
        assert isinstance(result, kind)
        return get(result)

    def same(result, expected):
        if isinstance(expected, tuple):
            for pair in zip(result, expected, strict=True):
                same(*pair)
        else:
            assert_same(checked_get(result), expected)

    return SimpleNamespace(put=put, get=checked_get, same=same)


def small(rng, shape, dtype="i4"):
    """Whole numbers, so that no order of additions can round."""
    values = rng.integers(0, 5, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(0, 5, shape)
    return np.asarray(values).astype(dtype)


def shapes(rng, count=4):
    return [tuple(rng.integers(1, 6, rng.integers(1, 4)).tolist()) for _ in range(count)]


def axes_of(shape):
    return [None, 0, -1, *[(0, -1)] * (len(shape) > 1)]


@pytest.mark.parametrize("name", "sum prod min max argmin argmax any all".split())
def test_reductions(k, rng, name):
    for shape, dtype in zip(shapes(rng), ["u1", "i4", "f8", "?"], strict=True):
        x = np.minimum(small(rng, shape), 2).astype(dtype)
        for axis, keepdims in itertools.product(axes_of(shape), [False, True]):
            if not (name.startswith("arg") and isinstance(axis, tuple)):
                expected = getattr(np, name)(x, axis, keepdims=keepdims)
                k.same(getattr(gs, name)(k.put(x), axis, keepdims=keepdims), expected)


def test_every_type_and_layout_of_numpy_is_taken(rng):
    for dtype, layout in itertools.product(DTYPES, LAYOUTS):
        x = laid_out(sample(rng, (4, 5), dtype), layout)
        assert_same(gs.flip(x, 1), x[:, ::-1])
        assert gs.asarray(x).address == x.ctypes.data
    for dtype in NUMPY_TYPES:
        x = small(rng, 7, dtype)
        assert type(gs.sum(x)) is type(x.sum()) and gs.sum(x) == x.sum()


def test_scans(k, rng):
    for shape in shapes(rng):
        x = small(rng, shape)
        for axis in (None, 0, -1):
            k.same(gs.cumsum(k.put(x), axis), x.cumsum(axis))
            k.same(gs.cumprod(k.put(x), axis), x.cumprod(axis))
        k.same(gs.scan(k.put(x), "sum", 0, exclusive=True), x.cumsum(0) - x)
        k.same(gs.scan(k.put(x), "max", -1), np.maximum.accumulate(x, -1))


def test_out_and_dtype(k, rng):
    x = small(rng, (3, 4))
    out = k.put(np.zeros(4, "f4"))
    assert gs.sum(k.put(x), 0, out=out) is out
    k.same(out, x.sum(0, dtype="f4"))
    k.same(gs.sum(k.put(x), 0, dtype="float32"), x.sum(0, dtype="f4"))
    with pytest.raises(gs.DTypeError, match="dtype is f8, but out holds float32"):
        gs.sum(k.put(x), 0, out=out, dtype="f8")
    in_place = k.put(x)
    gs.sort(in_place, out=in_place)
    k.same(in_place, np.sort(x))


def test_maps(k, rng):
    x, y = sample(rng, (3, 1), "f4"), sample(rng, 4, "f4")
    k.same(gs.map("a * x + y", a=2.5, x=k.put(x), y=k.put(y)), 2.5 * x + y)
    low, high = k.put(np.zeros(4, "f4")), k.put(np.zeros(4, "f4"))
    gs.for_each("low = y - 1; high = y + 1", y=k.put(y), low=low, high=high)
    k.same((low, high), (y - 1, y + 1))
    places, counts = small(rng, 100), k.put(np.zeros(5, "i4"))
    gs.parallel_for(100, "atomicAdd(&counts[at[i]], 1)", at=k.put(places), counts=counts)
    k.same(counts, np.bincount(places, minlength=5).astype("i4"))


def test_scalars_have_the_types_that_numpy_gives_them(rng):
    x = sample(rng, 5, "f4")
    for a in (2, 0.1, np.float64(0.1), 1j):
        assert_same(gs.map("a * x", a=a, x=x), a * x)
    assert gs.full(1, 2**64 - 1).item() == 2**64 - 1 and gs.full(1, True).item() is True
    with pytest.raises(gs.InvalidError, match="does not fit in 64 bits"):
        gs.map("a * x", a=2**64, x=x)


def test_own_operators_and_fused_folds(k, rng, tmp_path):
    x = small(rng, (5, 6))
    xor = gs.Operator("a ^ b", "0", commutative=True)
    k.same(gs.reduce(k.put(x), xor, 1), np.bitwise_xor.reduce(x, 1))
    k.same(gs.map_reduce("x * x", x=k.put(x), axis=0), (x * x).sum(0))
    (tmp_path / "twice.h").write_text("static int twice(int v) { return 2 * v; }")
    code = gs.Code("(int)twice(x)", header='#include "twice.h"', include_dirs=[tmp_path])
    larger = gs.Code("larger(a, b)", header="#define larger(a, b) ((a) > (b) ? (a) : (b))")
    running = gs.map_scan(code, gs.Operator(larger, "0"), x=k.put(x))
    k.same(running, np.maximum.accumulate(2 * x.ravel()))


def test_products(k, rng):
    for left, right in [((3, 4), (4, 5)), ((2, 1, 3, 4), (5, 4, 2)), ((4,), (4, 2)), ((4,), (4,))]:
        for types in [("f4", "f4"), ("i4", "f4"), ("i2", "i2"), ("c8", "f8")]:
            a, b = small(rng, left, types[0]), small(rng, right, types[1])
            k.same(gs.matmul(k.put(a), k.put(b)), a @ b)
    a, b, c = (small(rng, (4, 4), "f4") for _ in range(3))
    whole = small(rng, (3, 3))
    k.same(gs.matmul(k.put(whole), k.put(whole), alpha=1.0, beta=0.0), whole @ whole)
    for mode in ("plain", "tf32"):
        k.same(gs.matmul(k.put(a), k.put(b), mode=mode), a @ b)
    k.same(gs.matmul(k.put(a), k.put(b), alpha=0.5, beta=2, out=k.put(c)), 0.5 * a @ b + 2 * c)
    k.same(gs.dot(k.put(a[0]), k.put(b[0])), np.dot(a[0], b[0]))
    k.same(gs.dot(k.put(a), k.put(b), axis=0), (a * b).sum(0))


@pytest.mark.parametrize("limit", [-1, 0, 3, 9])
def test_filters(k, rng, limit):
    x = small(rng, (6, 7))
    passes, given, test = x > limit, k.put(x), "x > limit"
    k.same(gs.filter(test, given, limit=limit), x[passes])
    k.same(gs.filter(test, given, limit=limit, out=k.put(np.zeros(50, "i4"))), x[passes])
    k.same(gs.filter_indices(test, given, limit=limit), np.flatnonzero(passes))
    both, count = gs.stable_partition(test, given, limit=limit)
    k.same(both, np.concatenate([x[passes], x[~passes]]))
    assert count == gs.count(test, given, limit=limit) == passes.sum()
    assert gs.find(test, given, limit=limit) == (passes.argmax() if passes.any() else -1)
    length = k.put(np.zeros(1, "i8"))
    whole = gs.filter(test, given, limit=limit, length=length)
    assert_same(k.get(whole)[: k.get(length)[0]], x[passes])
    k.same(gs.count(test, given, limit=limit, out=k.put(np.zeros(1, "i8"))), [passes.sum()])


def test_runs(k, rng):
    for size in (1, 6, 60):
        x, values = small(rng, size), small(rng, size, "f4")
        k.same(gs.unique(k.put(x)), np.unique(x))
        for flags in ({"return_counts": True}, {"return_index": True, "return_counts": True}):
            k.same(gs.unique(k.put(x), **flags), np.unique(x, **flags))
        starts = np.flatnonzero(np.diff(x, prepend=-1))
        k.same(gs.unique_consecutive(k.put(x), return_index=True), (x[starts], starts))
        sums = np.add.reduceat(values, starts)
        k.same(gs.reduce_by_key(k.put(x), k.put(values)), (x[starts], sums))


def test_sorts_and_searches(k, rng):
    for shape in shapes(rng):
        x, values = small(rng, shape), sample(rng, shape, "f4")
        for axis in (None, 0, -1):
            order = np.argsort(x, axis, kind="stable")
            k.same(gs.sort(k.put(x), axis), np.sort(x, axis))
            k.same(gs.sort(k.put(x), axis, descending=True), -np.sort(-x, axis))
            k.same(gs.argsort(k.put(x), axis), order)
            moved = np.take_along_axis(values.ravel() if axis is None else values, order, axis or 0)
            k.same(gs.sort_pairs(k.put(x), k.put(values), axis), (np.sort(x, axis), moved))
        ordered = np.sort(small(rng, 20))
        for side in ("left", "right"):
            k.same(gs.searchsorted(k.put(ordered), k.put(x), side), ordered.searchsorted(x, side))
        k.same(gs.searchsorted(k.put(ordered), 2.5), ordered.searchsorted(2.5))
    x = small(rng, 30)
    nearest = gs.sort(k.put(x), before="abs(a - to) < abs(b - to)", to=2)
    k.same(nearest, x[np.argsort(abs(x - 2), kind="stable")])


def test_histograms(k, rng):
    x = sample(rng, (20, 30), "f8")
    for data, args in [
        (x, ()), (x, (7, (-1, 2))), (x, ([-3.0, 0, 0.5, 4],)), (small(rng, 50), (4,)),
        (np.ones(3), (3,)), (np.ones(0), ()), (x.astype("f4"), (8, (-2, 2))),
    ]:  # fmt: skip
        k.same(gs.histogram(k.put(data), *args), np.histogram(data, *args))


def test_moves(k, rng):
    for shape in shapes(rng):
        x = small(rng, shape)
        order = rng.permutation(len(shape))
        k.same(gs.transpose(k.put(x)), x.T)
        k.same(gs.transpose(k.put(x), order), x.transpose(order))
        for axis in axes_of(shape):
            k.same(gs.flip(k.put(x), axis), np.flip(x, axis))
        for axis in (None, 0, -1):
            n = x.size if axis is None else shape[axis]
            at = rng.integers(-n, n, (2, 3))
            k.same(gs.take(k.put(x), k.put(at), axis), x.take(at, axis))
            for plain in (at.tolist(), -1, []):
                k.same(gs.take(k.put(x), plain, axis), x.take(plain, axis))
        at, values = rng.integers(0, x.size, 9), small(rng, 9)
        ours, theirs = k.put(x), x.copy()
        gs.put(ours, k.put(at), k.put(values))
        theirs.put(at, values)
        gs.add_at(ours, [0, 0, -1], 3, axis=0)
        np.add.at(theirs, [0, 0, -1], 3)
        k.same(ours, theirs)


def test_windows(k, rng):
    for n, taps, dtype in [(9, 3, "f4"), (9, 4, "i4"), (5, 5, "c8"), (6, 1, "f4")]:
        x, w = small(rng, n, dtype), small(rng, taps, dtype)
        for name in ("correlate", "convolve"):
            ours, theirs = getattr(gs, name), getattr(np, name)
            k.same(ours(k.put(x), k.put(w)), theirs(x, w))
            for mode, stride in itertools.product(["valid", "same", "full"], [1, 2]):
                k.same(ours(k.put(x), k.put(w), mode, stride=stride), theirs(x, w, mode)[::stride])
    x = small(rng, (2, 6, 7))
    for boundary in ("zero", "clamp", "reflect", "symmetric", "wrap"):
        how = {"zero": "constant", "clamp": "edge"}.get(boundary, boundary)
        padded = np.pad(x, [(0, 0), (0, 1), (2, 1)], how)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 4), (1, 2))[:, ::2, ::3]
        for op in ("sum", "mean", "min", "max"):
            options = {"boundary": boundary, "origin": (0, 2), "stride": (2, 3)}
            pooled = gs.pool(k.put(x), (2, 4), op, "same", **options)
            k.same(pooled, getattr(windows, op)((-2, -1)))


def test_stencils(k, rng):
    x, w = small(rng, (5, 7)), small(rng, 5, "f4")
    inner = gs.stencil("w * (x(-1, 0) + x (0, +2) /* x(9) */ - x)", k.put(x), w=k.put(w))
    k.same(inner, w * (x[:-1, :-2] + x[1:, 2:] - x[1:, :-2]).astype("f4"))
    k.same(gs.stencil("x(-(by))", k.put(x), boundary="wrap", by=2), np.roll(x, 2, 1))


def test_structs(rng):
    x = np.zeros(20, PARTICLE)
    x["id"], x["mass"], x["pos"] = np.arange(20), rng.random(20), rng.random((20, 3))
    assert (gs.sort(x, before="a.mass < b.mass") == x[x["mass"].argsort()]).all()
    assert (gs.map("particle q = p; q.id = r.id; q", p=x, r=x[3])["id"] == 3).all()
    assert_same(gs.max(x["pos"], 0), x["pos"].max(0))
    there = gs.asarray(x, device="sim")
    assert there.dtype == PARTICLE and (there.numpy() == x).all()
    assert_same(gs.asarray(x)["pos"].numpy(), x["pos"])
    assert gs.zeros(2, PARTICLE).numpy().tobytes() == bytes(2 * PARTICLE.itemsize)
    pair = gs.struct("pair", [("total", "f8"), ("count", "i8")])
    both = gs.Operator("(pair){a.total + b.total, a.count + b.count}", "(pair){0, 0}")
    for how in ({"dtype": pair}, {"out": np.empty((), pair)}):
        assert gs.map_reduce("(pair){x, 1}", both, x=x["id"], **how).item() == (x["id"].sum(), 20)
    nameless = np.array([(1, 2.0), (3, 4.0)], "i4,f4")
    assert gs.flip(nameless).tolist() == nameless[::-1].tolist()


def test_making_arrays(rng):
    assert_same(gs.zeros((2, 3)).numpy(), np.zeros((2, 3)))
    assert_same(gs.ones(3, "i1").numpy(), np.ones(3, "i1"))
    assert_same(gs.full((), np.float32(2)).numpy(), np.full((), np.float32(2)))
    assert_same(gs.asarray([[1, 2]], "bfloat16").numpy(), np.array([[1, 2]], bf16))
    for args in [(5,), (0,), (2, -7, -3), (3, 1), (0.5, 3), (1, 2, 0.25), (2**62, 2**62 + 3)]:
        assert_same(gs.arange(*args).numpy(), np.arange(*args))
    x = np.zeros((2, 3), "f4")
    gs.iota(x.T, 1, 2)
    assert_same(x, np.arange(1, 13, 2, "f4").reshape(3, 2).T)


def test_draws():
    draws = gs.random.uniform(2, 3, 4000, seed=1).numpy()
    assert 2 <= draws.min() and draws.max() < 3 and abs(draws.mean() - 2.5) < 0.03
    assert_same(gs.random.uniform(2, 3, seed=1, offset=10, out=np.empty(5)), draws[10:15])
    assert (gs.random.uniform(2, 3, 4000, seed=2).numpy() != draws).all()
    normal = gs.random.normal(5, 2, (40, 100), seed=1, dtype="f4").numpy()
    assert normal.dtype == "f4" and abs(normal.mean() - 5) < 0.2 and abs(normal.std() - 2) < 0.2
    assert set(gs.random.integers(3, size=99, seed=1).numpy()) == {0, 1, 2}
    top = gs.random.integers(2**64 - 2, 2**64 - 1, 99, seed=1, endpoint=True, dtype="u8")
    assert set(top.numpy().tolist()) == {2**64 - 2, 2**64 - 1}


def random_key(rng, shape):
    def bound():
        return [None, int(rng.integers(-8, 8))][rng.integers(2)]

    key = [
        int(rng.integers(-n, n)) if rng.random() < 0.3
        else slice(bound(), bound(), [None, 2, -1, -3][rng.integers(4)])
        for n in shape
    ]  # fmt: skip
    start = rng.integers(len(key))
    key[start : start + rng.integers(2)] = [...]
    key.insert(rng.integers(len(key)), None)
    return tuple(key)


def test_views_are_numpys(rng):
    for shape in shapes(rng, 300):
        x, key = small(rng, shape), random_key(rng, shape)
        ours = copy.copy(gs.asarray(x))
        assert_same(ours[key].numpy(), x[key])
        ours[key] = x[key] = 9
        assert_same(ours.T.numpy(), x.T)
        assert_same(ours.reshape(-1, 1).numpy(), x.reshape(-1, 1))
    assert [row.shape for row in gs.zeros((2, 3))] == [(3,), (3,)]
    assert (int(gs.full((), 2.5)), float(gs.full(1, 2.5)), bool(gs.zeros(1))) == (2, 2.5, False)
    assert str(gs.arange(3)) == "[0 1 2]"
    assert repr(gs.empty(3, "f4", device="sim")) == "<gridstride.Array (3,) of float32 on sim>"


X = np.ones((2, 3), "f4")
FIXED = np.broadcast_to(np.float32(1), (2, 3))
REFUSALS = [
    (lambda: gs.matmul(X, X), gs.ShapeError, r"\(2, 3\).*\(2, 3\)"),
    (lambda: gs.map("x +", x=X), gs.CompileError, "x \\+"),
    (lambda: gs.map("x", x="text"), gs.DTypeError, "x: expected an array.*'text'"),
    (lambda: gs.map(abs, x=X), gs.DTypeError, "expression's text"),
    (lambda: gs.map("x\0", x=X), ValueError, "null"),
    (lambda: gs.map("1", **{f"a{k}": k for k in range(129)}), ValueError, "at most 128"),
    (lambda: gs.map(gs.Code("x", include_dirs="a"), x=X), gs.DTypeError, "must be a list"),
    (lambda: gs.sum(None), gs.DTypeError, "expected an array"),
    (lambda: gs.sum(X, 2), gs.ShapeError, "no axis 2"),
    (lambda: gs.sum(X, (0, -2)), gs.ShapeError, "twice"),
    (lambda: gs.sum(X, ()), gs.ShapeError, "no axis"),
    (lambda: gs.sum(X, 0.0), TypeError, "integer"),
    (lambda: gs.sum(X, 0, out=np.ones(2)), gs.ShapeError, r"gs_reduce: dst is \(2,\)"),
    (lambda: gs.sum(X, out=[0]), gs.DTypeError, "must be an array, not list"),
    (lambda: gs.sum(X.astype(">f4")), gs.DTypeError, "byte order"),
    (lambda: gs.sum(X.astype("M8[s]")), gs.DTypeError, "no type like datetime64"),
    (lambda: gs.sum(np.ones((1,) * 9)), ValueError, "at most 8 dimensions"),
    (lambda: gs.sum(np.zeros(9, "u1")[1:].view("f4")), gs.InvalidError, "not aligned"),
    (lambda: gs.sum(np.ma.masked_array(X)), gs.DTypeError, "mask"),
    (lambda: gs.min(X[:0]), gs.ShapeError, "no min of no elements"),
    (lambda: gs.reduce(X, "mean"), gs.InvalidError, "one of sum, prod"),
    (lambda: gs.dot(X, X), gs.ShapeError, "use matmul"),
    (lambda: gs.matmul(X, X.T, mode="fast"), gs.InvalidError, "one of auto, plain, tf32"),
    (lambda: gs.matmul(X, X.T, beta=1), gs.InvalidError, "needs out"),
    (lambda: gs.sort(X, kind="stable"), gs.DTypeError, "'kind' is not an option"),
    (lambda: gs.sort_pairs(X, X, out=X), gs.DTypeError, "tuple of two"),
    (lambda: gs.take(X, [6]), gs.InvalidError, "6"),
    (lambda: gs.transpose(X, [0]), gs.ShapeError, "each axis"),
    (lambda: gs.transpose(X[:1], out=np.ones((3, 2))), gs.ShapeError, r"result is \(3, 1\)"),
    (lambda: gs.unique(X, out=X.copy()), gs.ShapeError, "one dimension"),
    (lambda: gs.unique(np.arange(3), out=np.arange(2)), gs.ShapeError, "3"),
    (lambda: gs.histogram(X * np.nan), gs.InvalidError, "give a finite range"),
    (lambda: gs.histogram(X, 0), gs.InvalidError, "bins is 0"),
    (lambda: gs.correlate(X, [1] * 4), gs.ShapeError, "does not fit"),
    (lambda: gs.correlate(X, [1], boundary="wrap"), gs.InvalidError, "takes no boundary"),
    (lambda: gs.pool(X, 2, "max", stride=0), gs.InvalidError, "at least 1"),
    (lambda: gs.pool(X, 2, "max", stride=(1, 1)), gs.ShapeError, "stride is"),
    (lambda: gs.flip(X, out=FIXED), ValueError, "read-only"),
    (lambda: gs.for_each("x = 2", x=FIXED), gs.InvalidError, "x is read-only"),
    (lambda: gs.parallel_for(1, "x[y[0]]++", x=FIXED, y=[0]), gs.InvalidError, "read-only"),
    (lambda: gs.parallel_for(1, "atomicAdd(&x[0], 1)", x=FIXED), gs.InvalidError, "read-only"),
    (lambda: gs.for_each("sincos(1, &x, &y)", x=FIXED, y=X), gs.InvalidError, "x is read-only"),
    (lambda: gs.dot(X[0], gs.empty(3, device="sim")), gs.InvalidError, "on sim, but.* on cpu"),
    (lambda: gs.empty(2**59, "u1"), MemoryError, "memory"),
    (lambda: gs.empty(-1), gs.ShapeError, "negative"),
    (lambda: gs.empty(1, device="tpu"), gs.InvalidError, "'tpu' is not a device"),
    (lambda: gs.empty(1, device="cuda:63"), gs.UnavailableError, "cuda|driver"),
    (lambda: gs.full(1, 300, "u1"), gs.Error, "300"),
    (lambda: gs.arange(0, 1, 0), gs.InvalidError, "steps of 0"),
    (lambda: gs.asarray(X, "f8", copy=False), gs.InvalidError, "needs a copy"),
    (lambda: gs.asarray(X).T.reshape(6), gs.Error, "strides|copy"),
    (lambda: gs.asarray(X) == 1, TypeError, "has no =="),
    (lambda: gs.asarray(X)[2], IndexError, "outside"),
    (lambda: gs.asarray(X)[0, 0, 0], IndexError, "too many"),
    (lambda: gs.asarray(X)[[0]], TypeError, "see take"),
    (lambda: gs.random.uniform(seed=1), gs.InvalidError, "size or out"),
    (lambda: gs.random.normal(size=1, seed=-1), gs.InvalidError, "seed is -1"),
    (lambda: gs.random.integers(3, 3, 1, seed=1), gs.InvalidError, "empty"),
]


@pytest.mark.parametrize("call, error, message", REFUSALS, ids=[each[2] for each in REFUSALS])
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_code_may_read_what_is_read_only():
    code = "float y = x; y += x == 1 && x <= 1 && x != 0; y++; y + (float)(1 & (int)x) /* x = 1 */"
    assert_same(gs.map(code, x=FIXED), X + 3)
