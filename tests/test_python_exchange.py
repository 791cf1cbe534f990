"""The CUDA array interface both ways, and what DLPack's standard asks beyond sharing memory."""

import array
import ctypes
import gc
import importlib.util
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from binding import BUILD, DTYPES, ROOT
from cases import NUMBA_PATH, assert_same, full_only, gridstride, run, sample
from test_python import HAS_GPU, PARTICLE, gs
from test_python_runtime import SOURCE, Foreign

DEVICE = "cuda:0" if HAS_GPU else "sim"
NUMBA_SCRIPT = ROOT / "tests" / "scripts" / "numba_library.py"


class Bare:
    """An array that has only the interface, and has it as an attribute of its own."""

    def __init__(self, owner, **changes):
        self.owner = owner
        self.__cuda_array_interface__ = {**owner.__cuda_array_interface__, **changes}


def there(values):
    return gs.asarray(np.asarray(values), device=DEVICE)


@pytest.mark.parametrize("dtype", [*DTYPES, PARTICLE], ids=str)
def test_the_interface_shares_every_type_and_view(rng, dtype):
    host = np.zeros((4, 6), dtype) if dtype.names else sample(rng, (4, 6), dtype)
    whole = there(host)
    assert whole.__cuda_array_interface__["strides"] is None
    for view in (whole, whole.T, whole[::-1, 1::2], whole[2, 3]):
        back = gs.asarray(Bare(view), copy=False)
        assert (back.address, back.shape, back.dtype) == (view.address, view.shape, view.dtype)
        assert (back.strides, back.device) == (view.strides, DEVICE)
    assert whole[:0].__cuda_array_interface__["data"] == (0, False)
    assert gs.asarray(Bare(whole[:0])).shape == (0, 6)


def test_writes_reach_an_array_that_has_only_the_interface():
    ours = there(np.arange(8, dtype="i4"))
    x = Bare(ours)
    gs.for_each("x += 1", x=x)
    gs.parallel_for(4, "x[i] *= 2", x=Bare(ours[::2]))
    assert ours.numpy().tolist() == [2, 2, 6, 4, 10, 6, 14, 8]
    assert gs.sort(x, out=x) is x and ours.numpy().tolist() == [2, 2, 4, 6, 6, 8, 10, 14]
    assert gs.unique(ours.copy(), out=x).numpy().tolist() == [2, 4, 6, 8, 10, 14]
    gs.copyto(x, np.arange(8))
    assert gs.sum(x).item() == 28
    gs.Module(SOURCE, device=DEVICE).kernel("slow_iota")(x, 5, grid=1, block=8)
    assert ours.numpy().tolist() == list(range(5, 13))


def test_the_interface_orders_streams():
    """On the simulator the checker would see a missing order; on a GPU the result may."""
    theirs = gs.Stream(DEVICE)
    with gs.check() as report:
        slow_iota = gs.Module(SOURCE, device=DEVICE).kernel("slow_iota")
        ours = gs.zeros(32, "i4", device=DEVICE)
        x = Bare(ours, stream=theirs.native)
        with gs.Plan(DEVICE) as plan:
            gs.for_each("x *= 2", x=x)
        gs.synchronize(DEVICE)
        for double in (lambda: gs.for_each("x *= 2", x=x), plan.run):
            with theirs:
                slow_iota(ours, 1, grid=1, block=32)
            double()
            with theirs:
                assert ours.numpy().tolist() == list(range(2, 66, 2))

        slow_iota(ours, 7, grid=1, block=32)
        with gs.Stream.wrap(ours.__cuda_array_interface__["stream"], DEVICE):
            assert ours.numpy().tolist() == list(range(7, 39))
    assert not report.findings, report.text


def test_a_view_keeps_the_producer_alive_and_no_longer():
    producer = Bare(there([1, 2, 3]))
    alive, view = weakref.ref(producer), gs.asarray(producer)
    del producer
    gc.collect()
    assert alive() is not None and view.numpy().tolist() == [1, 2, 3]
    del view
    assert alive() is None


def test_what_the_interface_cannot_give():
    ours, host = there([1.0, 2.0]), np.ones(2)
    fixed = Bare(ours, data=(ours.address, True))
    assert gs.sum(fixed).item() == 3 and gs.asarray(fixed).__cuda_array_interface__["data"][1]
    for write in (lambda: gs.copyto(fixed, 0), lambda: gs.for_each("x = 0", x=fixed)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    for changes, message in [
        (dict(mask=ours), "mask"),
        (dict(stream=0), "stream 0, which is not allowed"),
        (dict(version=4), "version 4"),
        (dict(typestr=">f8"), "byte order"),
        (dict(strides=(8, 8)), "but the strides"),
        (dict(data=(host.ctypes.data, False)), "not memory of a GPU"),
    ]:
        with pytest.raises(gs.Error, match=message):
            gs.sum(Bare(ours, **changes))
    with pytest.raises(gs.InvalidError, match="has no 'shape'"):
        gs.sum(SimpleNamespace(__cuda_array_interface__={}))
    with pytest.raises(gs.InvalidError, match="move one"):
        gs.map("x + y", x=Bare(ours), y=host)
    assert not hasattr(gs.asarray(host), "__cuda_array_interface__")
    assert hasattr(gs.empty(1, device="sim"), "__cuda_array_interface__") != HAS_GPU


def test_writes_to_what_is_copied_are_refused():
    shared = array.array("d", [0, 0])
    gs.for_each("y = x", x=np.ones(2), y=shared)
    assert list(shared) == [1, 1]
    for x, y in [(np.ones(2), [0.0, 0.0]), (there([1.0, 1.0]), shared)]:
        with pytest.raises(gs.InvalidError, match="is copied and would not change"):
            gs.for_each("y = x", x=x, y=y)


@full_only
def test_the_real_numba_under_the_checker():
    done = gridstride("check", NUMBA_SCRIPT, PATH=NUMBA_PATH, PYTHONPATH=BUILD / "python")
    assert (done.stdout, done.returncode) == ("done on sim\n", 0), done.stderr


@pytest.mark.skipif(not importlib.util.find_spec("numba"), reason="Numba is not installed")
def test_the_real_numba_on_a_gpu(real_gpu):
    done = run(sys.executable, NUMBA_SCRIPT, PYTHONPATH=BUILD / "python")
    assert done.stdout == "done on cuda:0\n", done.stderr


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_the_interface_with_a_real_library(real_gpu, name):
    xp = pytest.importorskip(name)
    ours = gs.zeros((1 << 12, 1 << 12), "f4", device="cuda")
    for _ in range(20):
        gs.for_each("x += 1", x=ours)
    part = Bare(ours[:, ::2])
    theirs = xp.asarray(part) if name == "cupy" else xp.as_tensor(part, device="cuda")
    for _ in range(20):
        theirs += 1
    gs.for_each("x *= 2", x=Bare(theirs))
    assert float(theirs.min()) == float(theirs.max()) == 80
    assert gs.sum(ours, dtype="f8").item() == 50 * ours.size


# ---- DLPack


class Keeping(Foreign):
    """Keeps the capsule that it gave, and gives it again."""

    def __init__(self, array, **options):
        super().__init__(array)
        self.capsule = array.__dlpack__(**options)

    def __dlpack__(self, **options):
        return self.capsule


@pytest.mark.parametrize("version, name", [(None, "dltensor"), ((1, 0), "dltensor_versioned")])
def test_a_consumed_capsule_is_renamed_and_deleted_once(version, name):
    x = np.arange(4)
    references = sys.getrefcount(x)
    producer = Keeping(x, max_version=version)
    ours = gs.from_dlpack(producer)
    assert f'"used_{name}"' in repr(producer.capsule)
    with pytest.raises(BufferError, match="not an unused DLPack capsule"):
        gs.from_dlpack(producer)
    assert_same(ours.numpy(), x)
    del ours
    assert sys.getrefcount(x) == references + 1
    del producer
    assert sys.getrefcount(x) == references


def test_what_cannot_be_exchanged_is_a_buffer_error():
    unaligned = np.zeros(9, "u1")[1:].view("f8")
    wide = Keeping(np.zeros(2))
    pointer = ctypes.pythonapi["PyCapsule_GetPointer"]
    pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    bits_offset = 21
    ctypes.c_uint8.from_address(pointer(wide.capsule, b"dltensor") + bits_offset).value = 128
    for producer, also in [
        (wide, TypeError),
        (Keeping(np.zeros((1,) * 9)), ValueError),
        (Keeping(unaligned), gs.InvalidError),
        (Foreign(SimpleNamespace(__dlpack_device__=lambda: (10, 0))), gs.UnsupportedError),
    ]:
        for function in (gs.from_dlpack, gs.sum):
            with pytest.raises(BufferError) as raised:
                function(producer)
            assert isinstance(raised.value, also)
    assert '"dltensor"' in repr(wide.capsule)
    ours = gs.zeros(2, device="cpu")
    for device in [(10, 0), (2, 63)]:
        with pytest.raises(BufferError):
            ours.__dlpack__(dl_device=device)
    with pytest.raises(BufferError, match="needs a copy"):
        gs.from_dlpack(ours, device="sim", copy=False)
