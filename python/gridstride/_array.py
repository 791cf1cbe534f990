"""Gridstride's own array class, with its views, copies and exchange with other libraries."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core, _cuda_interface, _dlpack, _types
from ._errors import DTypeError, ShapeError, exchanging
from ._shapes import Shape, ShapeLike, as_shape, normalized_axes
from ._streams import current_stream, device_name

if TYPE_CHECKING:
    from ._core import Type, View

MEMORIES = {"device": 0, "pinned": 1, "managed": 2}  # the values of gs_memory
_NO_BOUND = -(2**63)  # GS_NONE: a bound of a slice that is left out


class Array:
    """An element type, a shape and strides over memory on one device.

    An Array has views and conversions, but no arithmetic operators: use `gridstride.map`.
    """

    __slots__ = ("_view", "__weakref__")
    _view: View

    def __init__(self) -> None:
        raise TypeError("make an Array with a function such as gridstride.asarray, empty or zeros")

    @staticmethod
    def _of(view: View) -> Array:
        made = object.__new__(Array)
        made._view = view
        return made

    @property
    def shape(self) -> Shape:
        """The extent of each axis."""
        return self._view.shape

    @property
    def strides(self) -> Shape:
        """The stride of each axis, in bytes."""
        return self._view.strides

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._view.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._view.size

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, as NumPy names it."""
        return _types.to_numpy(self._view.type)

    @property
    def device(self) -> str:
        """The full name of the device, such as "cpu" or "cuda:0"."""
        return self._view.device

    @property
    def address(self) -> int:
        """The address of the first element."""
        return self._view.address

    # ---- Views

    def reshape(self, *shape: Any) -> Array:
        """A view with another shape. It never copies, and raises ShapeError if the strides cannot
        express the shape."""
        return Array._of(_core.array_reshape(self._view, _extents(shape)))

    def transpose(self, *axes: Any) -> Array:
        """A view with the axes in the given order, or by default reversed."""
        is_default = not axes or axes[0] is None
        return Array._of(transposed(self._view, None if is_default else _extents(axes)))

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return self.transpose()

    def __getitem__(self, key: Any) -> Array:
        """A view by NumPy's basic indexing, or of a struct's field by its name. Complex arrays have
        the fields "re" and "im"."""
        if isinstance(key, str):
            return Array._of(_core.array_field(self._view, key))
        return Array._of(_indexed(self._view, key if isinstance(key, tuple) else (key,)))

    def __setitem__(self, key: Any, value: Any) -> None:
        from ._create import copyto  # imported here, because _create imports this module

        copyto(self[key], value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[k] for k in range(len(self)))

    # ---- Copies

    def copy(self) -> Array:
        """A copy in C order, on the same device."""
        return Array._of(copied(self._view, self._view.type, self.device))

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def astype(self, dtype: Any) -> Array:
        """A copy that is converted to another type."""
        return Array._of(copied(self._view, _types.parse(dtype), self.device))

    def to(self, device: str) -> Array:
        """The array itself if it is on that device, and otherwise a copy there."""
        device = device_name(device)
        if device == self.device:
            return self
        return Array._of(copied(self._view, self._view.type, device))

    def numpy(self) -> np.ndarray[Any, Any]:
        """Waits for the current stream, and returns a NumPy array. It shares memory with an array
        that is on the cpu, pinned or managed. Any other array is copied."""
        if not self._host_reaches():
            return self.to("cpu").numpy()
        current_stream(self.device).synchronize()
        return _numpy_view(self._view)

    def _host_reaches(self) -> bool:
        return self.device == "cpu" or self._view.memory != MEMORIES["device"]

    def item(self) -> Any:
        """The array's only element, as a Python number. Waits for the current stream."""
        if self.size != 1:
            raise ShapeError(
                f"an array of the shape {self.shape} does not have exactly one element"
            )
        return self._readable().item()

    def _readable(self) -> np.ndarray[Any, Any]:
        """As numpy(), but with bfloat16 widened, since NumPy alone has no such type."""
        return (self.astype("float32") if self._view.type == _types.BF16 else self).numpy()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError('an Array has no ==; use gridstride.map("x == y", x=..., y=...)')

    def __repr__(self) -> str:
        kind = _types.name_of(self._view.type)
        return f"<gridstride.Array {self.shape} of {kind} on {self.device}>"

    def __str__(self) -> str:
        return str(self._readable())

    # ---- For other libraries

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False and not self._host_reaches():
            raise ValueError(f"NumPy cannot reach an array on {self.device} without a copy")
        return np.array(self.numpy(), dtype, copy=copy if self._host_reaches() else None)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _cuda_interface.describe(self._view)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_pair(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        view = self._view
        device = _dlpack.device_name(*dl_device) if dl_device else view.device
        if copy is False and device != view.device:
            raise BufferError(f"an array on {view.device} cannot go to {device} without a copy")
        if copy or device != view.device:
            with exchanging():
                view = copied(view, view.type, device)
        if device != "cpu":
            _dlpack.hand_over(view, current_stream(device), stream)
        versioned = max_version is not None and max_version[0] >= 1
        return _core.to_dlpack(view, _dlpack.device_pair(device), versioned, view is not self._view)


def copied(view: View, type: Type, device: str, memory: int = 0) -> View:
    """A packed copy of this type on this device, made on the current streams. A copy between two
    devices of which neither is the cpu goes by way of the cpu."""
    if view.device not in ("cpu", device) and device != "cpu":
        view = copied(view, view.type, "cpu")
    made = _core.array_create(current_stream(device)._handle, type, view.shape, memory)
    copier = view.device if device == "cpu" else device  # the cpu cannot reach a GPU's memory
    _core.copy(current_stream(copier)._handle, made, view)
    return made


def transposed(view: View, axes: ShapeLike | None) -> View:
    """A view with the axes in the given order, or reversed if that is None."""
    shape = view.shape
    order = tuple(reversed(range(len(shape)))) if axes is None else normalized_axes(shape, axes)
    if len(order) != len(shape):
        raise ShapeError(f"{axes} does not name each axis of the shape {shape}")
    return _core.array_transpose(view, order)


def _extents(given: tuple[Any, ...]) -> Shape:
    """The numbers that a method was given, either as f(2, 3) or as f((2, 3))."""
    return as_shape(given[0] if len(given) == 1 else given)


def _indexed(view: View, keys: tuple[Any, ...]) -> View:
    """Applies the keys of a[k0, k1, ...], one axis at a time."""
    # The number of axes that `...` stands for.
    skipped = len(view.shape) - sum(key is not None and key is not ... for key in keys)
    if skipped < 0 or sum(key is ... for key in keys) > 1:
        raise IndexError(f"there are too many indices for the shape {view.shape}")
    axis = 0
    for key in keys:
        shape = view.shape
        if key is ...:
            axis += skipped
        elif key is None:
            view = _core.array_reshape(view, (*shape[:axis], 1, *shape[axis:]))
            axis += 1
        elif isinstance(key, slice):
            view = _sliced(view, axis, range(shape[axis])[key])
            axis += 1
        elif isinstance(key, bool) or not isinstance(key, int | np.integer):
            raise DTypeError("an index is an integer, a slice, None or ...; see take and filter")
        elif -shape[axis] <= key < shape[axis]:
            view = _core.array_index(view, axis, operator.index(key))
        else:
            raise IndexError(f"the index {key} is outside an axis of {shape[axis]} elements")
    return view


def _sliced(view: View, axis: int, chosen: range) -> View:
    if len(chosen) < 2:
        return _core.array_slice(view, axis, chosen.start, chosen.start + len(chosen), 1)
    # A backward range may stop at -1, which as a bound would mean the last element.
    stop = chosen.stop if chosen.stop >= 0 else _NO_BOUND
    return _core.array_slice(view, axis, chosen.start, stop, chosen.step)


def _numpy_view(view: View) -> np.ndarray[Any, Any]:
    """A NumPy array over memory that the host can reach. It keeps the view alive."""
    dtype = _types.to_numpy(view.type)
    if view.size == 0:
        return np.empty(view.shape, dtype)
    interface = {
        "version": 3,
        "typestr": f"|V{dtype.itemsize}",
        "shape": view.shape,
        "strides": view.strides,
        "data": (view.address, view.read_only),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=view)).view(dtype)
