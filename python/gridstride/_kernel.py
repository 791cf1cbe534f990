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

    `flags` are passed to NVRTC. `instances` lists template kernels to compile now, such as
    "scale<float>". `name` is the file name that the compiler's messages use.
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
        """The full name of the device that it was compiled for."""
        return self._device

    def kernel(self, name: str) -> Kernel:
        """Finds a kernel by its name in the source: "add", "ns::add" or "scale<float>"."""
        return Kernel(self, name)

    def variable(self, name: str, dtype: Any) -> Array:
        """A __device__ or __constant__ variable, as an array of one dimension."""
        s = current_stream(self._device)._handle
        return Array._of(_core.module_variable(s, self._handle, name, _types.parse(dtype)))


class Kernel:
    """A kernel of a Module, which `Module.kernel` gives. Call it to launch it."""

    def __init__(self, module: Module, name: str) -> None:
        self._module, self._name = module, name
        self._handle = _core.module_kernel(module._handle, name)

    def __call__(
        self, *args: Any, grid: ShapeLike, block: ShapeLike, shared_bytes: int = 0
    ) -> None:
        """Launches the kernel.

        An array, which must be contiguous, is passed as a pointer. A Python number takes its
        parameter's type. A NumPy scalar or `bytes` is passed as it is. On any device but the cpu, a
        NumPy array is copied to the device and back, and the call then waits.
        """
        device = self._module._device
        with Call([each for each in args if not isinstance(each, np.ndarray)], device) as call:
            values = tuple([_argument(call, k, each) for k, each in enumerate(args, start=1)])
            _core.launch(
                call.s, self._handle, as_shape(grid), as_shape(block), shared_bytes, values
            )

    def __repr__(self) -> str:
        return f"<gridstride.Kernel {self._name} on {self._module.device}>"


def _argument(call: Call, position: int, value: Any) -> Argument:
    """Converts one argument of a launch. `position` counts from 1, and is for messages."""
    if type(value) is bytes:
        return value
    if isinstance(value, list | tuple):
        raise DTypeError(f"argument {position} is a {type(value).__name__}; make it an array")
    if isinstance(value, np.ndarray) and call.stream._device != "cpu":
        return (NUMPY.view(value, thread.defaults["cpu"], True),)
    return call.argument(f"argument {position}", value)
