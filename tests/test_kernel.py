"""The user's own CUDA kernels, on every device."""

import ctypes as c

import numpy as np
import pytest
from binding import (
    Arg,
    Array,
    Error,
    Module,
    P,
    Stream,
    address,
    call,
    lib,
    make_arg,
    struct_dtype,
)
from cases import assert_same, python, sample
from conftest import GPUS

SOURCE = """
#include <stdint.h>
#include <cstdio>
#include <cuda_fp16.h>
struct line { float slope; double offset; };
extern "C" __global__ void mixed(double *out, int8_t a, uint32_t b, int64_t c, float d, line e) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e.slope + e.offset;
}
__global__ void number(int *out) {
    unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block * 1000 + thread;
}
namespace demo {
__global__ void reverse(const float *in, float *out, float *both, int n) {
    extern __shared__ float tile[];
    for (int k = threadIdx.x; k < n; k += blockDim.x) tile[k] = in[k];
    __syncthreads();
    for (int k = threadIdx.x; k < n; k += blockDim.x) out[k] = tile[n - 1 - k], both[k] += 1;
}
}
template <class T, int N> __global__ void scale(T *x) { x[threadIdx.x] *= T(N * FACTOR); }
static __global__ void nothing() {}
"""
LINE = np.array((1.5, 2.25), struct_dtype("line", [("slope", "f4"), ("offset", "f8")]))


@pytest.fixture(params=["cpu", "sim", *GPUS[:1]])
def gpu(request):
    return Stream(request.param)


def compiled(s, source=SOURCE, **chosen):
    return Module(s, source, **{"flags": ["-DFACTOR=2"], **chosen})


def host_buffer(kind, values):
    return Arg(
        kind={"in": 8, "out": 9, "inout": 10}[kind], pointer=address(values), bytes=values.nbytes
    )


def test_scalars_and_structs(gpu):
    out, module = gpu.empty((5,), "f8"), compiled(gpu)
    module.launch("mixed", out, -5, 2**32 - 1, -(2**40), 3, LINE)
    assert out.get().tolist() == [-5, 2**32 - 1, -(2**40), 3, 3.75]
    raw = Arg(kind=7, pointer=address(LINE), bytes=LINE.nbytes)
    module.launch("mixed", out, np.int8(1), np.uint32(2), np.int64(3), np.float32(0.5), raw)
    assert out.get().tolist() == [1, 2, 3, 0.5, 3.75]


def test_three_dimensions(gpu):
    out = gpu.empty((24, 60), "i4")
    compiled(gpu).launch("number", out, grid=(2, 3, 4), block=(5, 4, 3))
    assert (out.get() == np.arange(24)[:, None] * 1000 + np.arange(60)).all()


def test_host_buffers_and_large_shared_memory(gpu, rng):
    x, out, both = sample(rng, 15_000, "f4"), np.zeros(15_000, "f4"), np.ones(15_000, "f4")
    buffers = host_buffer("in", x), host_buffer("out", out), host_buffer("inout", both)
    compiled(gpu).launch("demo::reverse", *buffers, x.size, block=(256,), shared=x.nbytes)
    assert_same(out, x[::-1])
    assert (both == 2).all()


def test_templates(gpu):
    module = compiled(gpu, instances=["scale<int, 3>"])
    for name, dtype, factor in [("int, 3", "i4", 6), ("__half, 5", "f2", 10), ("int, 3", "i4", 6)]:
        x = gpu.put(np.arange(8).astype(dtype))
        module.launch(f"scale<{name}>", x, block=(8,))
        assert_same(x.get(), np.arange(8).astype(dtype) * factor)


def test_variables(gpu):
    source = """__constant__ float taps[2]; __device__ float total;
                template <int N> __global__ void add() { total = N * (taps[0] + taps[1]); }"""
    module, found = compiled(gpu, source, instances=["add<2>"]), {}
    for name in ("taps", "total"):
        found[name] = Array(gpu, P())
        call("module_variable", gpu, module.handle, c.byref(found[name].handle), name.encode(), 12)
    gpu.copy(found["taps"], gpu.put(np.array([1, 2], "f4")))
    module.launch("add<2>")
    with pytest.raises(Error, match="list it among the options' instances"):
        module.launch("add<3>")
    del module
    assert found["total"].get().tolist() == [6]


def test_a_launch_in_a_plan(gpu):
    out, plan, module = gpu.empty((5,), "f8"), P(), compiled(gpu)
    call("plan_begin", gpu)
    module.launch("mixed", out, 1, 2, 3, make_arg("d", 4.0), LINE)
    call("plan_end", gpu, c.byref(plan))
    del module
    call("plan_set", plan, make_arg("d", 9))
    call("plan_run", gpu, plan)
    lib.gs_plan_release(plan)
    assert out.get().tolist() == [1, 2, 3, 9, 3.75]


def check_bad_launches(s):
    module, out = compiled(s), s.create((5,), "f8")
    good = [out, 1, 2, 3, 4.0, LINE]
    for place, value, message in [
        (0, out.slice(0, step=2), "argument 1 of mixed is not contiguous"),
        (1, 300, "argument 2 of mixed is 300, which does not fit"),
        (2, 1.5, "argument 3 of mixed takes an integer, but was given a real number"),
        (2, np.int64(1), "argument 3 of mixed takes 4 bytes, but 8 were given"),
        (2, out, "argument 3 of mixed is a number of 4 bytes, not a pointer"),
        (4, np.float64(1), "argument 5 of mixed takes 4 bytes, but 8 were given"),
        (4, np.int32(1), "argument 5 of mixed takes a real number, but was given i32"),
        (5, 1, "argument 6 of mixed takes a struct, but was given an integer"),
    ]:
        with pytest.raises(Error, match=message):
            module.launch("mixed", *good[:place], value, *good[place + 1 :])
    for name, shape, message in [
        ("mixed", {}, "mixed takes 6 arguments, but was given 0"),
        ("nothing", dict(grid=(0,)), "the grid is 0x1x1"),
        ("nothing", dict(block=(32, 33)), "nothing can have 1 to 1024 threads"),
        ("nothing", dict(shared=2**20), "bytes of dynamic shared memory, not 1048576"),
        ("reverse", {}, "no kernel 'reverse'; it has mixed, .*demo::reverse"),
        ("scale<int>", {}, "COMPILE gs_module_kernel"),
    ]:
        with pytest.raises(Error, match=message):
            module.launch(name, **shape)
    with pytest.raises(Error, match=r"mine.cu\(2\): error.*oops.*\n.*void k\(\) { oops; }"):
        compiled(s, "\n__global__ void k() { oops; }", name="mine.cu")
    with pytest.raises(Error, match="INVALID.*--no-such-flag"):
        compiled(s, flags=["--no-such-flag"])
    module.launch("mixed", *good)
    module.launch("scale<float, 1>", out)
    call("stream_wait", s)


def test_bad_launches(gpu):
    check_bad_launches(gpu)


@pytest.mark.parametrize("device", ["sim", *GPUS[:1]])
def test_a_fault_is_returned_by_the_next_wait(device):
    code = f"""if 1:
        from test_kernel import *
        s = Stream({device!r})
        module = compiled(s)
        module.launch("number", 8)
        with pytest.raises(Error, match="DEVICE gs_stream_wait: .*illegal memory access"):
            call("stream_wait", s)
        Stream("cpu").put(np.arange(3)).get()
        print("reported")"""
    assert python(code) == "reported\n"


def test_a_fault_on_the_cpu_names_its_line_and_stops_nothing_else():
    s = Stream("cpu")
    module, out, other = compiled(s), s.create((10,), "i4"), np.zeros(4, "i4")
    with pytest.raises(
        Error, match=r"kernel.cu:12: in kernel number, thread \(10,0,0\) .* wrote 4 bytes"
    ):
        module.launch("number", out, block=(11,))
    with pytest.raises(Error, match="not within any array"):
        module.launch("number", other.ctypes.data, block=(4,))
    module.launch("number", out, block=(10,))
    assert out.get().tolist() == list(range(10)) and not other.any()


def test_an_unsupported_instruction_stops_only_its_own_kernel():
    source = """__global__ void fine(int *x) { *x = 7; }
        __global__ void refused(float *x) {
            asm volatile("multimem.st.f32 [%0], 1.0;" :: "l"(x)); }"""
    s = Stream("sim")
    module, x = compiled(s, source, flags=["-arch=sm_90"]), s.create((256,), "i4")
    with pytest.raises(Error, match=r"UNSUPPORTED.*kernel.cu:3: .*'multimem.st.*is not supported"):
        module.launch("refused", x)
    module.launch("fine", x)
    assert x.get()[0] == 7


def test_pytorchs_memory_and_stream(real_gpu):
    torch = pytest.importorskip("torch")
    theirs, s = torch.cuda.Stream(), Stream("cuda")
    lib.gs_stream_release(s.handle)
    call("stream_wrap", c.byref(s.handle), b"cuda", P(theirs.cuda_stream))
    with torch.cuda.stream(theirs):
        x = torch.arange(2**24, device="cuda") * 2
        ours = Array(s, P())
        call(
            "array_wrap",
            s,
            c.byref(ours.handle),
            P(x.data_ptr()),
            5,
            1,
            c.byref(c.c_int64(2**24)),
            None,
        )
        s.map(ours, "x - i", dict(x=ours))
        assert bool((x == torch.arange(2**24, device="cuda")).all())
