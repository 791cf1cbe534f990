"""Kernels that are right. pytest runs this under the command."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pytest
from pycuda import compiler, curandom, driver, gpuarray
from pycuda.scan import InclusiveScanKernel

x = np.random.default_rng(1).integers(0, 100, 3000).astype("i4")


def test_a_source_module():
    module = compiler.SourceModule("""
        __constant__ int step;
        __global__ void add(int *out, const int *x, short n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) out[i] = x[i] + step;
        }""")
    driver.memcpy_htod(module.get_global("step")[0], np.int32(5).tobytes())
    add, out = module.get_function("add"), np.zeros_like(x)
    add(driver.Out(out), driver.In(x), np.int16(x.size), block=(128, 1, 1), grid=(24, 1))
    assert np.array_equal(out, x + 5)


def test_generated_kernels():
    on_device = gpuarray.to_gpu(x)
    assert gpuarray.sum(on_device * 3 + 1).get() == (x * 3 + 1).sum()
    assert np.array_equal(InclusiveScanKernel(np.int32, "a+b")(on_device).get(), x.cumsum())
    assert abs(curandom.rand(4000).get().mean() - 0.5) < 0.1


def test_a_compile_error_cites_this_file():
    with pytest.raises(driver.CompileError, match=r"pycuda_right\.py\(34\).*nothing"):
        compiler.SourceModule("__global__ void k(int *x) { *x = nothing; }")
