"""The cuda device up to the launch, on fake_driver.c: no kernel runs, so no result is checked."""

import pytest
from binding import BUILD, devices
from cases import full_only_if, gridstride, python

FAKE = dict(LD_LIBRARY_PATH=BUILD / "tests" / "fake")


@pytest.mark.parametrize(
    "setting, message",
    [
        (dict(FAKE_VERSION=12040), "too old: it supports CUDA 12.4, and 13.0 is needed"),
        (dict(FAKE_INIT=100), "the NVIDIA driver finds no GPU"),
        (dict(FAKE_INIT=803), "starting the NVIDIA driver failed"),
        (dict(FAKE_MAJOR=6), "Fake GPU has compute capability 6.0; CUDA 13 needs 7.5"),
        (dict(GRIDSTRIDE_NVRTC="/no/such.so"), "no NVRTC: GRIDSTRIDE_NVRTC cannot be loaded"),
    ],
)
def test_a_gpu_that_does_not_work(setting, message):
    listed = gridstride("devices", **FAKE, **setting)
    assert message in listed.stdout and listed.stdout.endswith("default: cpu\n")
    words = "apply", "map", "1", "--device", "cuda"
    forced = gridstride(*words, GRIDSTRIDE_CACHE="off", **FAKE, **setting)
    assert forced.returncode == 1 and message in forced.stderr


@pytest.mark.skipif("cuda:0" in devices(), reason="there is a GPU")
def test_no_gpu():
    done = gridstride("apply", "map", "1", GRIDSTRIDE_DEVICE="cuda")
    assert done.returncode == 1 and "NVIDIA driver" in done.stderr


def test_a_gpu_that_works_is_the_default():
    assert gridstride("devices", **FAKE).stdout.endswith("default: cuda:0\n")
    assert gridstride("devices", GRIDSTRIDE_DEVICE="cpu", **FAKE).stdout.endswith("default: cpu\n")


def test_cached_kernels_need_no_nvrtc_and_damaged_ones_do(tmp_path):
    def attempt(**more):
        words = "apply", "map", "2", "--device", "cuda"
        return gridstride(*words, GRIDSTRIDE_CACHE=tmp_path, **FAKE, **more).returncode

    without = dict(GRIDSTRIDE_NVRTC="/no/such.so")
    assert [attempt(**without), attempt(), attempt(**without)] == [1, 0, 0]
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-40])
    assert [attempt(**without), attempt(), attempt(**without)] == [1, 0, 0]


def test_a_module_can_use_cub_beside_cs_headers():
    source = (
        "#include <cmath>\n#include <cub/block/block_reduce.cuh>\n__global__ void k(int64_t) {}"
    )
    code = f"from test_kernel import *; compiled(Stream('sim'), {source!r}).launch('k', 1)"
    assert python(code + "; print(1)") == "1\n"


EVERY_KERNEL = """if 1:
    from test_fold import *
    from test_dialect import CLASHING, HEADER, TYPES
    from algorithms import matmul
    from cases import few
    import os, pathlib
    s = Stream("cuda")
    for shape in few([(3,), (300_001,), (3000, 100), (70, 8)], (3000, 100)):
        x, maps = s.create(shape, "f2"), s.create(shape, AFFINE)
        s.random("normal", x, 1, 0, 1)
        s.map(x, "x * i0 + abs(sqrt(x * I))", dict(x=x))
        s.reduce(s.create(shape[1:], "i8"), x, "argmax", 0)
        s.reduce(s.create(shape[:-1], AFFINE), maps, COMPOSE, -1)
        s.scan(x, x, "sum", 0, True)
        s.scan(maps, maps, COMPOSE, -1)
    s.reduce(s.create((), "f4"), ("min(x, N)", dict(x=x)), "sum", header=CLASHING)
    s.scan(x, x, "max", header=CLASHING)
    products = [("f2", 64, 64, 4096), ("c8", 8, 8, 33), ("f4", 9, 1, 9), ("f4", 800, 800, 800)]
    for dtype, m, n, k in few(products, products[0]):
        matmul(s, *[s.create(shape, dtype) for shape in [(m, n), (m, k), (k, n)]])
    folder = pathlib.Path(os.environ["FOLDER"])
    (folder / "types.h").write_text(TYPES)
    body = "atomicMax(x, soft(y[i]) / 2); atomicAdd(&n, same(i) % 3 << 1); y[i]++;"
    args = dict(x=s.create((1,), "f8"), y=x, n=s.create((), "i8"))
    s.parallel_for(9, body, args, header=HEADER, include_dirs=[folder], fast_math=1)
"""


@pytest.mark.parametrize("major, minor, bits", [(7, 5, 64), (9, 0, 32), (99, 0, 32)])
def test_nvrtc_compiles_every_kernel(tmp_path, major, minor, bits):
    """For the oldest GPU, for an H100, and as PTX for one that NVRTC has never heard of."""
    full_only_if(major != 9)
    python(
        EVERY_KERNEL, FOLDER=tmp_path, GRIDSTRIDE_CACHE=tmp_path / "cache", FAKE_MAJOR=major,
        FAKE_MINOR=minor, GRIDSTRIDE_TUNING=f"index_bits={bits}", **FAKE,
    )  # fmt: skip
    entries = [path.read_bytes() for path in (tmp_path / "cache").iterdir()]
    for kernel in (b"gs_map", b"gs_reduce", b"gs_scan", b"gs_random", b"gs_matmul"):
        assert any(kernel in entry for entry in entries)
    assert any(b"gs_matmul_hopper" in entry for entry in entries) == (major == 9)
    assert all((b"\x7fELF" in entry) == (major != 99) for entry in entries)


def test_a_product_that_lacks_scratch_names_the_plain_mode():
    code = """if 1:
        import os, pytest
        from algorithms import matmul
        from binding import Error, Stream
        s = Stream("cuda")
        arrays = [s.create((1024, 1024), "f4") for _ in "cab"]
        os.environ["FAKE_LARGEST"] = "1000000"
        with pytest.raises(Error, match="MEMORY .*out of memory.* need 9 MB .*GS_MATMUL_PLAIN"):
            matmul(s, *arrays)
        matmul(s, *arrays, "plain")
        print(1)"""
    assert python(code, **FAKE) == "1\n"
