"""Each line that a finding must cite ends with its kind."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import compiler, driver, gpuarray
from pycuda.elementwise import ElementwiseKernel

size = 64
module = compiler.SourceModule(f"""
#include <stdio.h>
__global__ void mirror(float *x) {{
    __shared__ float copy[{size}];
    copy[threadIdx.x] = x[threadIdx.x];  // race
    x[threadIdx.x] = copy[{size} - 1 - threadIdx.x];  // race
}}
""")
x = np.ones(size, "f4")
module.get_function("mirror")(driver.InOut(x), block=(size, 1, 1))

difference = ElementwiseKernel(
    "float *out, float *x",
    "out[i] = x[i + 1] - x[i]",  # out-of-bounds
)
difference(gpuarray.empty(size, "f4"), gpuarray.to_gpu(x))
