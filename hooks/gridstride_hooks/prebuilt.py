"""Libraries whose kernels are machine code, and which therefore cannot be simulated."""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any, NoReturn

from . import lifetime

REASON = (
    "{} cannot use Gridstride's simulated GPU: it is prebuilt on NVIDIA's runtime, which needs the "
    "real driver. Kernels in Numba, PyCUDA and CUDA C++ can be simulated"
)


def refuse_cupy(_: ModuleType) -> NoReturn:
    lifetime.note_nvidia_runtime()
    raise ImportError(REASON.format("CuPy"), name="cupy")


def adapt_torch(cuda: Any) -> None:
    """Makes PyTorch see no GPU, and say why. Its tensors on the CPU still work."""

    @functools.cache
    def is_available() -> bool:
        print(f"gridstride: note: {REASON.format('PyTorch')}", file=sys.stderr)
        return False

    def refuse() -> NoReturn:
        lifetime.note_nvidia_runtime()
        raise RuntimeError(REASON.format("PyTorch"))

    cuda.is_available = is_available
    cuda.device_count = lambda: int(is_available())
    cuda._lazy_init = refuse
