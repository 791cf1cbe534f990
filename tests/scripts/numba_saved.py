"""Valid Python that Numba's own search for a function's first line cannot read. Ça va."""

import warnings

import numpy as np
from numba import cuda
from numba.core.errors import NumbaDebugInfoWarning

warnings.simplefilter("error", NumbaDebugInfoWarning)


@cuda.jit(device=True)
def nothing():
    """Only a docstring."""


def make_kernel():
    @cuda.jit
    def last(x):
        """A string with a line
at the margin."""  # fmt: skip
        nothing()
        x[0] = twice(cuda.threadIdx.x)  # race

    return last


names = {}
exec("def twice(n): return 2 * n", names)
twice = cuda.jit(device=True)(names["twice"])
make_kernel()[1, 2](cuda.to_device(np.zeros(1)))
print("ran")
