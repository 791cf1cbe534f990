"""The user's own CUDA kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _types
from ._array import Array
from ._call import Call
from ._code import Paths, encoded
from ._errors import DTypeError
from ._libraries import NUMPY
from ._shapes import ShapeLike, as_shape
from ._streams import current_stream, device_name, thread

if TYPE_CHECKING:
    from ._core import Argument


class Module:
    """CUDA C++, or PTX, compiled for one device. On "sim" and "cpu" its kernels are simulated.

    `flags` are NVRTC's, `instances` are template kernels to compile now, and `name` is the file's
    in messages.
    """

    def __init__(
        self,
        source: str,
        *,
        device: str | None = None,
        flags: Sequence[str] = (),
        include_dirs: Paths = (),
        instances: Sequence[str] = (),
        name: str | None = None,
    ) -> None:
        self._device = device_name(device)
        self._handle = _core.module_compile(
            current_stream(self._device)._handle,
            source,
            name,
            encoded("flags", flags),
            encoded("include_dirs", include_dirs),
            encoded("instances", instances),
        )

    @property
    def device(self) -> str:
        return self._device

    def kernel(self, name: str) -> Kernel:
        """By its name in the source: "add", "ns::add" or "scale<float>"."""
        return Kernel(self, name)

    def variable(self, name: str, dtype: Any) -> Array:
        """A __device__ or __constant__ variable, as an array of one dimension."""
        s = current_stream(self._device)._handle
        return Array._of(_core.module_variable(s, self._handle, name, _types.parse(dtype)))


class Kernel:
    """From `Module.kernel`."""

    def __init__(self, module: Module, name: str) -> None:
        self._module, self._name = module, name
        self._handle = _core.module_kernel(module._handle, name)

    def __call__(
        self, *args: Any, grid: ShapeLike, block: ShapeLike, shared_bytes: int = 0
    ) -> None:
        """Launches it. A contiguous array is a pointer, a Python number takes its parameter's type,
        and a NumPy scalar or `bytes` is passed as it is. Away from the cpu a NumPy array is copied
        there and back, and the call waits."""
        device = self._module._device
        with Call([each for each in args if not isinstance(each, np.ndarray)], device) as call:
            values = tuple([_argument(call, k, each) for k, each in enumerate(args, start=1)])
            _core.launch(
                call.s, self._handle, as_shape(grid), as_shape(block), shared_bytes, values
            )

    def __repr__(self) -> str:
        return f"<gridstride.Kernel {self._name} on {self._module.device}>"


def _argument(call: Call, position: int, value: Any) -> Argument:
    if type(value) is bytes:
        return value
    if isinstance(value, list | tuple):
        raise DTypeError(f"argument {position} is a {type(value).__name__}; make it an array")
    if isinstance(value, np.ndarray) and call.stream._device != "cpu":
        return (NUMPY.view(value, thread.defaults["cpu"], True),)
    return call.argument(f"argument {position}", value)
