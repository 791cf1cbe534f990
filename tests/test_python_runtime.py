"""The Python module's DLPack, streams, threads, kernels and plans."""

import gc
import importlib.util
import itertools
import re
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from binding import BUILD, ROOT
from cases import LAYOUTS, assert_same, laid_out, run, sample
from test_python import HAS_GPU, NUMPY_TYPES, PARTICLE, gs

SOURCE = """
__constant__ int offsets[2];
__global__ void slow_iota(int *x, int start) {
    for (volatile int k = 0; k < 2000; k = k + 1) {}
    x[threadIdx.x] = start + threadIdx.x;
}
__global__ void add(float *z, const float *x, float a, short b) {
    int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    z[i] = a * x[i] + b + offsets[1];
}
__global__ void shift(int *x) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = tile[(threadIdx.x + 32) % 64]; // races
}
"""


class Foreign:
    """An array of a library that Gridstride does not know."""

    def __init__(self, array):
        self.array, self.asked = array, []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        self.asked.append(options)
        return self.array.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


# ---- DLPack


def test_dlpack_shares_memory_both_ways(rng):
    for dtype in NUMPY_TYPES:
        for layout in LAYOUTS:
            x = laid_out(sample(rng, (3, 4), dtype), layout)
            for producer in (Foreign, OldForeign):
                back = np.from_dlpack(producer(gs.from_dlpack(producer(x))))
                assert (back.ctypes.data, back.strides) == (x.ctypes.data, x.strides)
                assert_same(back, x)
    assert isinstance(gs.sum(Foreign(x)), gs.Array)
    assert gs.unique([2, 2, 1], out=Foreign(np.zeros(3, "i8"))).numpy().tolist() == [1, 2]


def test_dlpack_says_what_is_read_only_or_copied():
    x = np.frombuffer(bytes(8), "u1")
    ours = gs.asarray(Foreign(x))
    assert not np.from_dlpack(ours[::2]).flags.writeable and not ours.numpy().flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        ours[0] = 1
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__()
    assert not np.shares_memory(np.from_dlpack(ours, copy=True), x)
    there = gs.asarray(np.arange(3), device="sim")
    assert np.from_dlpack(there, device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(there, device="cpu", copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(there, copy=False)


def test_what_dlpack_cannot_carry():
    with pytest.raises(BufferError, match="no structs"):
        gs.empty(2, PARTICLE).__dlpack__()
    with pytest.raises(BufferError, match="multiples"):
        gs.asarray(np.zeros(2, "c8,f4")["f0"]).__dlpack__()
    with pytest.raises(gs.UnsupportedError, match="kind of device 10"):
        gs.sum(Foreign(SimpleNamespace(__dlpack_device__=lambda: (10, 0))))
    wrong = SimpleNamespace(__dlpack_device__=lambda: (1, 0), __dlpack__=lambda **_: 3)
    with pytest.raises(TypeError, match="not an unused DLPack capsule"):
        gs.sum(Foreign(wrong))


def test_memory_lives_as_long_as_any_view_and_no_longer():
    x = np.arange(6)
    alive = weakref.ref(x)
    last = np.from_dlpack(gs.asarray(x)[1::2])
    del x
    assert alive() is not None and last.tolist() == [1, 3, 5]
    del last
    assert alive() is None

    gc.collect()
    before, _ = gs.memory_held("cpu")
    holders = [
        gs.ones(100, device="cpu").__dlpack__(),
        gs.ones(100, device="cpu").__dlpack__(max_version=(1, 0)),
        gs.ones(100, device="cpu").numpy()[1:],
    ]
    assert gs.memory_held("cpu")[0] == before + 800 * len(holders)
    del holders
    assert gs.memory_held("cpu")[0] == before


def test_calls_leak_no_references():
    x, p = np.ones(4), np.zeros(2, PARTICLE)
    counts = [sys.getrefcount(x), sys.getrefcount(p), sys.getrefcount(None)]
    for _ in range(200):
        gs.sum(x), gs.flip(p), gs.sort(x, out=x), gs.asarray(x)[1:].numpy()
        with pytest.raises(gs.ShapeError):
            gs.sum(x, out=x)
    gc.collect()
    assert [sys.getrefcount(x), sys.getrefcount(p)] == counts[:2]
    assert abs(sys.getrefcount(None) - counts[2]) < 100


def test_copies_between_devices(rng):
    x = sample(rng, (3, 4), "f4")
    there, back = gs.empty((3, 4), "f4", device="sim"), np.zeros((4, 3), "f4").T
    there[...] = x
    gs.copyto(back, there)
    assert_same(back, x)
    assert there.to("sim") is there and there.to("cpu").device == "cpu"
    pinned = gs.empty((3, 4), "f4", device="sim", memory="pinned")
    pinned.numpy()[...] = x
    gs.copyto(there[::1], pinned)
    assert pinned.numpy().ctypes.data == pinned.address
    assert_same(there.numpy(), x)


# ---- Streams. The checker finds work on two streams that nothing orders.


@contextmanager
def races():
    found = []
    with gs.check(optimize=True) as report:
        yield found
    assert report.kernels_checked
    found += [each for each in report.findings if each.kind in ("race", "use-after-free")]


@pytest.fixture(scope="module")
def slow_iota():
    kernel = gs.Module(SOURCE, device="sim").kernel("slow_iota")
    return lambda x, start: kernel(x, start, grid=1, block=32)


def numbers():
    return gs.empty(32, "i4", device="sim")


@pytest.mark.parametrize("ordered", [True, False])
def test_events_order_streams(slow_iota, ordered):
    first, second = gs.Stream("sim"), gs.Stream("sim")
    with races() as found:
        x = numbers()
        with second:
            slow_iota(x, 0)  # so that it has met the array
            assert gs.current_stream() is second and gs.empty(1).device == "sim"
        second.synchronize()
        with first:
            start = first.record()
            slow_iota(x, 1)
        written = first.record()
        if ordered:
            second.wait_event(written)
        with second:
            slow_iota(x, 2)
        written.synchronize()
        second.synchronize()
    assert written.query() and written.seconds_since(start) > 0
    assert bool(found) != ordered


@pytest.fixture(params=["torch", "cupy"])
def theirs(request, monkeypatch):
    """As much of PyTorch or CuPy as Gridstride uses, with the simulator in a GPU's place."""
    stream, name_of = gs.Stream("sim"), gs._dlpack.device_name

    class Tensor:
        is_cuda, requires_grad, device = True, False, SimpleNamespace(id=0)

        def is_conj(self):
            return False

        get_device = is_neg = is_conj

        def __init__(self, size=32, dtype="i4", device="sim"):
            with stream:
                self.array = gs.empty(size, dtype)
            self.data = SimpleNamespace(ptr=self.array.address)

        def data_ptr(self):
            return self.data.ptr

        def __dlpack__(self, stream=-1):
            assert stream == -1
            return self.array.__dlpack__(stream=stream)

    space = SimpleNamespace
    torch = space(
        Tensor=Tensor, empty=Tensor, device=str, int32="i4", int64="i8",
        utils=space(dlpack=space(to_dlpack=Tensor.__dlpack__)),
        _C=space(_cuda_getCurrentRawStream=lambda index: stream.native),
    )  # fmt: skip
    current = space(ptr=stream.native, owner=stream)
    cuda = space(get_current_stream=lambda index: current, runtime=space(getDevice=lambda: 0))
    modules = {"torch": torch, "cupy": space(ndarray=Tensor, cuda=cuda)}
    monkeypatch.setitem(sys.modules, request.param, modules[request.param])
    monkeypatch.setattr(
        gs._dlpack, "device_name", lambda kind, k: name_of({2: 12}.get(kind, kind), k)
    )
    yield space(stream=stream, Tensor=Tensor)
    gs._streams.thread.foreign.clear()


@pytest.mark.parametrize("how", ["alone", "mixed", "on a stream", "in a plan", "kept"])
def test_work_is_ordered_with_their_current_stream(theirs, slow_iota, how):
    with races() as found:
        x, expected = theirs.Tensor(), np.arange(5, 37, dtype="i4")[::-1]
        if how == "in a plan":
            with gs.Plan("sim") as plan:
                result = gs.flip(x)
        with theirs.stream:
            slow_iota(x.array, 5)
        with gs.Stream("sim") if how == "on a stream" else nullcontext():
            if how == "in a plan":
                plan.run()
            elif how == "kept":
                result = gs.flip(gs.asarray(x), out=theirs.Tensor())
            else:
                result = gs.flip(x, out=numbers() if how == "mixed" else None)
        if how == "mixed":
            assert_same(result.numpy(), expected)
        with theirs.stream:
            slow_iota(x.array, 0)
            if how != "mixed":
                assert_same(result.array.numpy(), expected)
        theirs.stream.synchronize()
    assert not found, found


def test_their_own_work_needs_no_other_stream_and_no_wait(theirs, monkeypatch):
    x = theirs.Tensor()
    monkeypatch.delattr(gs._core, "stream_follow")
    assert isinstance(gs.flip(x), theirs.Tensor)
    with gs._call.Call((x,)) as call:
        assert call.stream.native == theirs.stream.native and call._borrow


def test_a_remembered_result_is_of_the_same_types_and_shapes():
    for _ in range(2):
        for dtype, shape, a in itertools.product(["i2", "f4"], [(), (3,), (3, 1)], [2, 2.0, True]):
            x = np.ones(shape, dtype)
            assert_same(gs.map("a * x", a=a, x=x), np.asarray(a * x))
            assert_same(gs.map("a * x", x=a, a=x), np.asarray(a * x))


def test_calls_keep_no_references(theirs):
    x, out, host = theirs.Tensor(), theirs.Tensor(), np.arange(32, dtype="i4")
    watched = [x, out, host, gs._libraries.LIBRARIES[theirs.Tensor]]
    gs.copyto(x, host)
    before = [sys.getrefcount(each) for each in watched]
    for _ in range(3):
        gs.flip(x, out=out), gs.sum(host, dtype="i8")
        gs.map("a + j", **dict.fromkeys("abcdefghij", host))
        with pytest.raises(gs.InvalidError, match="an array is on cpu, but the call is on sim"):
            gs.flip(x, out=host)
    gc.collect()
    assert [sys.getrefcount(each) for each in watched] == before


@pytest.mark.parametrize("consumer", ["own", "default"])
def test_dlpack_orders_the_consumers_stream(slow_iota, consumer):
    stream = gs.Stream("sim") if consumer == "own" else gs.Stream.wrap(1, "sim")
    with races() as found:
        x = numbers()
        slow_iota(x, 3)
        given = Foreign(x)
        capsule = x.__dlpack__(stream=stream.native)
        given.__dlpack__ = lambda **options: given.asked.append(options["stream"]) or capsule
        with stream:
            assert_same(gs.flip(given).numpy(), np.arange(3, 35, dtype="i4")[::-1])
    assert not found and given.asked == [stream.native]


def test_memory_given_to_the_default_stream_outlasts_its_work(slow_iota):
    with races() as found:
        x = numbers()
        capsule, address = x.__dlpack__(), np.uint64(x.address)
        with gs.Stream.wrap(0, "sim") as default:
            slow_iota(address, 0)
        del x, capsule
        default.synchronize()
    assert not found, found


def test_a_failure_on_the_device_is_raised_by_the_next_wait():
    x = gs.asarray([1, 2], device="sim")
    gs.take(x, gs.asarray([7], device="sim"))
    with pytest.raises(gs.InvalidError, match="7"):
        gs.synchronize("sim")
    gs.memory_trim("sim")


# ---- Threads


def test_the_gil_is_released():
    """The loop ends only if Python runs while it does."""
    flags = np.zeros(2, "i4")
    body = """atomicExch(&flags[0], 1);
              for (long k = 0; k < 2000000000 && !atomicAdd(&flags[1], 0); k++) {}
              flags[0] += flags[1];"""
    worker = threading.Thread(target=gs.parallel_for, args=(1, body), kwargs={"flags": flags})
    worker.start()
    while worker.is_alive() and not flags[0]:
        worker.join(0.001)
    flags[1] = 1
    worker.join()
    assert flags[0] == 2


def test_threads_share_a_devices_default_queue(slow_iota):
    with races() as found, ThreadPoolExecutor(1) as other:
        x = numbers()
        for start in range(4):
            other.submit(slow_iota, x, 100).result()
            slow_iota(x, start)
        assert_same(other.submit(x.numpy).result(), np.arange(3, 35, dtype="i4"))
    assert not found


def test_many_threads_at_once(rng):
    data, shared = [sample(rng, 3000, "i4") for _ in range(40)], gs.Stream("cpu", cpu_threads=1)

    def work(k):
        with shared if k % 2 else nullcontext():
            return gs.sort(data[k])

    with ThreadPoolExecutor(4) as threads:
        for x, result in zip(data, threads.map(work, range(40)), strict=True):
            assert_same(result, np.sort(x))


# ---- Kernels, checks and plans


@pytest.mark.parametrize("device", ["cpu", "sim", *["cuda"] * HAS_GPU])
def test_kernels(rng, device):
    module, x = gs.Module(SOURCE, device=device), rng.integers(0, 9, 48).astype("f4")
    add, z = module.kernel("add"), np.zeros(48, "f4")
    module.variable("offsets", "i4")[:] = np.array([0, 10], "i4")
    x.flags.writeable = False
    add(z, x, 2, np.int16(3), grid=(2, 3), block=8)
    assert_same(z, 2 * x + 13)
    there = gs.asarray(x, device=device, copy=True)
    add(there, there, np.float32(0.5).tobytes(), -1, grid=1, block=48)
    assert_same(there.numpy(), 0.5 * x + 9)
    for args, options, error, message in [
        ((z, z, 1), {}, gs.InvalidError, "takes 4 arguments"),
        ((z, z, 1, 1 << 20), {}, gs.Error, "argument 4"),
        ((z[::2], z, 1, 1), {}, ValueError, "contiguous"),
        (([1], z, 1, 1), {}, gs.DTypeError, "argument 1 is a list"),
        ((z, z, 1, 1), {"grid": (1, 0)}, ValueError, "each from 1"),
        ((z, z, 1, 1), {"shared_bytes": -1}, ValueError, "shared_bytes is -1"),
    ]:
        with pytest.raises(error, match=message):
            add(*args, **{"grid": 1, "block": 1, **options})
    with pytest.raises(gs.Error, match="subtract"):
        module.kernel("subtract")


def test_a_modules_options(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE (2 * HALF)")
    source = '#include "value.h"\ntemplate <class T> __global__ void set(T *x) { *x = VALUE; }'
    module = gs.Module(
        source, device="cpu", flags=["-DHALF=4"], include_dirs=[tmp_path], instances=["set<int>"]
    )
    x = np.zeros(1, "i4")
    module.kernel("set<int>")(x, grid=1, block=1)
    assert x[0] == 8
    with pytest.raises(gs.CompileError, match=r"mine\.cu\(1\)"):
        gs.Module("nonsense", device="cpu", name="mine.cu")


def test_a_check_names_the_line():
    with gs.check() as report:
        shift = gs.Module(SOURCE, device="cpu", name="mine.cu").kernel("shift")
        shift(np.zeros(64, "i4"), grid=1, block=64, shared_bytes=256)
    race = next(each for each in report.findings if each.kind == "race")
    assert not report.passed and race.message in report.text and "shift" in race.kernel
    line = 1 + next(k for k, text in enumerate(SOURCE.splitlines()) if "// races" in text)
    assert ("mine.cu", line) in {(at.file.split("/")[-1], at.line) for at in race.locations}


def test_plans(rng):
    x, y = sample(rng, (3, 1), "f4"), sample(rng, 4, "f4")
    with gs.Plan("cpu") as plan:
        z = gs.map("a * x + y", a=0.0, x=x.copy(), y=y.copy())  # which only the plan keeps alive
        top = gs.max(z)
        with pytest.raises(gs.InvalidError, match="plan"):
            gs.unique(z)
    for a in (2.5, -1):
        noise = [np.ones(4, "f4") for _ in range(20)]
        plan.run(a=a)
        assert top == (a * x + y).max() and len(noise) == 20
    with pytest.raises(gs.InvalidError, match="no scalar 'b'"):
        plan.run(b=1)
    with pytest.raises(ZeroDivisionError), gs.Plan("cpu") as broken:
        raise ZeroDivisionError
    with pytest.raises(gs.InvalidError, match="not been recorded"):
        broken.run()
    assert gs.sum(np.ones(3)) == 3


# ---- The real libraries, where they are installed


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
def test_torch_on_the_cpu():
    import torch

    x = torch.arange(12, dtype=torch.bfloat16).reshape(3, 4).T
    assert gs.asarray(x).address == x.data_ptr() == torch.from_dlpack(gs.asarray(x)).data_ptr()
    assert torch.equal(gs.sum(x, 0, dtype=torch.float32), x.float().sum(0))
    assert torch.equal(gs.flip(torch.nn.Parameter(x, requires_grad=False), 0), x.flip(0))
    for refused, message in [
        (torch.ones(2, requires_grad=True), "detach"),
        (torch.tensor([1j]).conj(), "resolve_conj"),
        (torch.ones(2, device="meta"), "meta"),
        (torch.ones(2, dtype=torch.float8_e5m2), "no type like"),
    ]:
        with pytest.raises((gs.Error, TypeError), match=message):
            gs.sum(refused)


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_their_streams_on_a_gpu(name):
    xp = pytest.importorskip(name)
    options = {"device": "cuda"} if name == "torch" else {}
    with xp.cuda.stream(xp.cuda.Stream()) if name == "torch" else xp.cuda.Stream(non_blocking=True):
        x = xp.zeros(1 << 26, dtype=xp.int32, **options)
        assert gs.asarray(x).address == x.__cuda_array_interface__["data"][0]
        for step in range(1, 20):
            x += 1
            with gs.Stream("cuda") if step % 2 else nullcontext():
                gs.map("x + 1", x=x, out=x)
            assert int(xp.from_dlpack(gs.min(gs.asarray(x)))) == int(x.max()) == 2 * step


# ---- The package


def test_it_has_every_algorithm_of_the_c_api():
    listing = subprocess.check_output(["nm", "-Du", gs._core.__file__], text=True)
    headers = (
        "algorithm kernel matmul merge moments move plan rank rows segment select sort".split()
    )
    headers.append("window")
    text = "".join((ROOT / f"include/gridstride/{name}.h").read_text() for name in headers)
    missing = set(re.findall(r"GS_API gs_status (\w+)", text)) - set(listing.split())
    assert missing == {"gs_transpose"}  # which a copy stands in for


def test_the_manual_names_everything_and_its_examples_run(tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in gs.__all__ if not re.search(rf"[`.]{name}\b", page)] == []
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S))
    done = run(sys.executable, "-c", script, PYTHONPATH=BUILD / "python", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_python_m_becomes_the_command():
    done = run(sys.executable, "-m", "gridstride", "nonsense", PYTHONPATH=BUILD / "python")
    assert done.returncode == 2 and "there is no command 'nonsense'" in done.stderr
    native = importlib.import_module("gridstride._native")
    assert native.command() == BUILD / "gridstride" and native.files().is_dir()
    assert gs.device_info("sim").warp_size == 32
