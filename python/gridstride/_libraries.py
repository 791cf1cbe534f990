"""Adapters for the libraries whose arrays Gridstride takes and returns.

This module imports no such library but NumPy. An adapter for PyTorch or CuPy is made only when one
of its arrays is first seen.
"""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _cuda_interface, _dlpack, _types
from ._array import Array
from ._errors import DTypeError, InvalidError, UnsupportedError, exchanging
from ._streams import Stream, foreign_stream, index_of

if TYPE_CHECKING:
    from ._core import Shape, Type, View


class Library:
    """What a call must know about one kind of array.

    `export` is the fast way to get an array's DLPack capsule or view; it orders no streams. The
    methods `device` and `view` are used instead if `export` is None or fails, or if one of the
    `slow_tests` is true of the array. `address` is faster still, and serves only for an array that
    `empty` has just made.
    """

    export: Callable[[Any], object] | None = None
    slow_tests: tuple[Callable[[Any], bool], ...] = ()
    address: Callable[[Any], int] | None = None

    def device(self, array: Any) -> str:
        """The full name of the array's device."""
        raise NotImplementedError

    def stream(self, device: str) -> Stream | None:
        """The library's current stream on a GPU, or None if it has no streams of its own."""
        return None

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        """A view of the array's memory. With `borrow`, the view lasts for one call, and the
        library's own stream will wait for that call."""
        raise NotImplementedError

    def empty(self, shape: Shape, type: Type, stream: Stream) -> Any:
        """A new array for a result."""
        return Array._of(_core.array_create(stream._handle, type, shape))


class Own(Library):
    """Gridstride's own Array."""

    export = operator.attrgetter("_view")

    def device(self, array: Array) -> str:
        return array._view.device


class NumPy(Library):
    export = operator.methodcaller("__dlpack__")

    def device(self, array: Any) -> str:
        return "cpu"

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        """For the arrays that DLPack cannot describe, such as those of structs."""
        layout = array.ctypes.data, _types.parse(array.dtype), array.shape, array.strides
        return _core.array_wrap(stream._handle, *layout, array, not array.flags.writeable, borrow)

    def empty(self, shape: Shape, type: Type, stream: Stream) -> Any:
        return np.empty(shape, _types.to_numpy(type))


@functools.lru_cache(maxsize=256)
def _packed_strides(shape: Shape) -> Shape:
    """The strides of an array in C order, counted in elements as PyTorch counts them."""
    return tuple(math.prod(max(n, 1) for n in shape[d + 1 :]) for d in range(len(shape)))


class Torch(Library):
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.export = torch.utils.dlpack.to_dlpack
        tensor = torch.Tensor
        self.slow_tests = operator.attrgetter("requires_grad"), tensor.is_conj, tensor.is_neg
        self.address = tensor.data_ptr
        self._devices = functools.cache(torch.device)  # an object is faster to pass than a name
        # The public function for the current stream makes an object, which takes several
        # microseconds.
        self._current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda index: torch.cuda.current_stream(index).cuda_stream
        )
        # The allocator that code from torch.compile uses. It is fast because it parses no options,
        # and it allocates on the current GPU.
        guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
        self._allocate = getattr(guards, "_empty_strided_cuda", None)
        self._current_gpu = getattr(torch._C, "_cuda_getDevice", lambda: None)
        self._dtypes = {code: getattr(torch, name, None) for code, name in _types.NAMES.items()}

    def device(self, array: Any) -> str:
        if array.is_cuda:
            return _dlpack.device_name(_dlpack.CUDA, array.get_device())
        if array.is_cpu:
            return "cpu"
        raise UnsupportedError(f"Gridstride cannot reach a tensor on {array.device}")

    def stream(self, device: str) -> Stream:
        return foreign_stream(device, self._current_stream(index_of(device)), None)

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        if array.requires_grad:
            raise InvalidError("Gridstride computes no gradients; pass tensor.detach()")
        if array.is_conj() or array.is_neg():
            raise InvalidError(
                "the tensor is lazy, with a pending conjugation or negation; "
                "pass tensor.resolve_conj().resolve_neg()"
            )
        return _core.from_dlpack(stream._handle, self._torch.utils.dlpack.to_dlpack(array), borrow)

    def empty(self, shape: Shape, type: Type, stream: Stream) -> Any:
        dtype = self._dtypes.get(type) if isinstance(type, int) else None
        if dtype is None:
            raise DTypeError(f"PyTorch has no type like {_types.name_of(type)}")
        if self._allocate and stream._device != "cpu" and stream._index == self._current_gpu():
            return self._allocate(shape, _packed_strides(shape), dtype)
        return self._torch.empty(size=shape, dtype=dtype, device=self._devices(stream._device))


class CuPy(Library):
    export = operator.methodcaller("__dlpack__", stream=_dlpack.NO_ORDER)
    address = operator.attrgetter("data.ptr")

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy
        self._current_gpu = cupy.cuda.runtime.getDevice
        self._current_stream = cupy.cuda.get_current_stream

    def device(self, array: Any) -> str:
        return _dlpack.device_name(_dlpack.CUDA, array.device.id)

    def stream(self, device: str) -> Stream:
        current = self._current_stream(index_of(device))
        return foreign_stream(device, current.ptr, current)

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        return _core.from_dlpack(stream._handle, array.__dlpack__(stream=_dlpack.NO_ORDER), borrow)

    def empty(self, shape: Shape, type: Type, stream: Stream) -> Any:
        dtype = _types.to_numpy(type)
        if self._current_gpu() == stream._index:
            return self._cupy.ndarray(shape, dtype)
        with self._cupy.cuda.Device(stream._index):
            return self._cupy.ndarray(shape, dtype)


class Producer(Library):
    """Any other array that supports DLPack. Its stream is not known, so its memory is never
    borrowed, and releasing a view of it waits for our work."""

    def device(self, array: Any) -> str:
        return _dlpack.device_name(*array.__dlpack_device__())

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        order = (
            {} if stream._device == "cpu" else {"stream": stream._native or _dlpack.LEGACY_STREAM}
        )
        try:
            capsule = array.__dlpack__(**order, max_version=(1, 0))
        except TypeError:  # from before DLPack 1.0
            capsule = array.__dlpack__(**order)
        with exchanging():
            return _core.from_dlpack(stream._handle, capsule, False)


class Interface(Producer):
    """An array that has only the CUDA array interface, as Numba's does. Each array names its own
    stream, which ours is made to wait for. As with any Producer, releasing a view of it waits for
    our work."""

    def device(self, array: Any) -> str:
        return _cuda_interface.device_of(_cuda_interface.read(array))

    def view(self, array: Any, stream: Stream, borrow: bool) -> View:
        interface = _cuda_interface.read(array)
        view = _cuda_interface.wrap(interface, array, stream)
        theirs = _cuda_interface.stream_of(interface, stream._device, array)
        if stream._recording is None:
            _core.stream_follow(stream._handle, theirs._handle)
        else:
            stream._recording.add(_OneStream(theirs))
        return view


class _OneStream(Library):
    """Represents a fixed stream in a plan's set of libraries, so that each run of the plan is
    ordered with that stream."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __hash__(self) -> int:
        return hash(self._stream.native)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _OneStream) and other._stream.native == self._stream.native

    def stream(self, device: str) -> Stream:
        return self._stream


class _Libraries(dict[type, "Library | None"]):
    """The Library of each type that has been seen, or None if the type is not an array."""

    def __missing__(self, kind: type) -> Library | None:
        if kind.__module__.startswith("numpy.ma") and issubclass(kind, np.ndarray):
            raise DTypeError("Gridstride would not see the array's mask; pass array.filled(...)")
        library: Library | None = None
        for base in kind.__mro__[1:]:
            library = library or self.get(base)
        for module, name, adapter in (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)):
            root = getattr(sys.modules.get(module), name, None)
            if root is not None and issubclass(kind, root):
                library = adapter(sys.modules[module]) if kind is root else self[root]
        if library is None and hasattr(kind, "__dlpack__") and not issubclass(kind, np.generic):
            library = Producer()
        self[kind] = library
        return library


OWN, NUMPY, INTERFACE = Own(), NumPy(), Interface()
LIBRARIES = _Libraries({Array: OWN, np.ndarray: NUMPY})


def library_of(operand: Any) -> Library | None:
    """The operand's Library, or None if it is not an array. The CUDA array interface may be an
    attribute of the object instead of its type, so the table alone cannot tell."""
    library = LIBRARIES[type(operand)]
    if library is None and hasattr(operand, "__cuda_array_interface__"):
        return INTERFACE
    return library
