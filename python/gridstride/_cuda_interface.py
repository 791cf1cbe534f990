"""Exports and imports arrays through version 3 of the CUDA array interface, which is the dictionary
that `__cuda_array_interface__` gives."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _dlpack, _types
from ._errors import DTypeError, InvalidError, UnsupportedError
from ._shapes import as_shape
from ._streams import Stream, current_stream, device_name, devices, foreign_stream, wrap_stream

if TYPE_CHECKING:
    from ._core import Type, View

VERSION = 3
BFLOAT16 = "<V2"  # as ml_dtypes and PyTorch spell it


@functools.cache
def _has_gpu() -> bool:
    return any(name.startswith("cuda") for name in devices())


# ---- Exporting


def describe(view: View) -> dict[str, Any]:
    """The interface of one of our arrays.

    It names CUDA's default stream, and makes that stream wait for the array's work. That stream is
    never destroyed, and it is the one used by consumers that ignore the name, as PyTorch does.
    """
    device = view.device
    # On a machine with a real GPU, a consumer would hand the simulator's address to NVIDIA's
    # driver.
    if device == "cpu" or (device == "sim" and _has_gpu()):
        raise AttributeError(f"an array on {device} has no __cuda_array_interface__")
    _dlpack.hand_over(view, current_stream(device), None)
    interface = {
        "version": VERSION,
        "shape": view.shape,
        "typestr": BFLOAT16 if view.type == _types.BF16 else _types.to_numpy(view.type).str,
        "data": (view.address if view.size else 0, view.read_only),
        "strides": None if view.is_contiguous else view.strides,
        "stream": _dlpack.LEGACY_STREAM,
    }
    if not isinstance(view.type, int):
        interface["descr"] = _types.to_numpy(view.type).descr
    return interface


# ---- Importing


def read(array: Any) -> Mapping[str, Any]:
    """Gets an array's interface, and checks that Gridstride can use it."""
    interface: Mapping[str, Any] = array.__cuda_array_interface__
    for key in ("shape", "typestr", "data"):
        if not isinstance(interface, Mapping) or key not in interface:
            raise InvalidError(f"the array's __cuda_array_interface__ has no '{key}'")
    if interface.get("version", 0) > VERSION:
        raise UnsupportedError(
            f"the array's __cuda_array_interface__ is of version {interface['version']}, "
            f"but the latest that Gridstride knows is {VERSION}"
        )
    if interface.get("mask") is not None:
        raise DTypeError("Gridstride would not see the array's mask; fill the masked elements")
    return interface


def device_of(interface: Mapping[str, Any]) -> str:
    """The array's device. The interface does not say, so the driver is asked about the address. An
    empty array has no address, and is taken to be on the current GPU or the simulator."""
    if 0 not in interface["shape"]:
        return _core.pointer_device(interface["data"][0] or 0)
    current = device_name(None)
    if current != "cpu":
        return current
    return device_name("cuda" if _has_gpu() else "sim")


def stream_of(interface: Mapping[str, Any], device: str, owner: Any) -> Stream:
    """The stream that has the array's pending work. If the interface names none, it is taken to be
    CUDA's default stream, because Numba names none even while a kernel runs there."""
    native = interface.get("stream")
    if native is None or native == _dlpack.LEGACY_STREAM:
        return foreign_stream(device, _dlpack.LEGACY_STREAM, None)
    if operator.index(native) < _dlpack.LEGACY_STREAM:
        raise InvalidError(
            f"the array's __cuda_array_interface__ has the stream {native}, which is not allowed; "
            "CUDA's default stream is 1"
        )
    return wrap_stream(operator.index(native), device, owner)


def _type_of(interface: Mapping[str, Any], array: Any) -> Type:
    """The element type. The kind "V", raw bytes, stands for a struct or for bfloat16."""
    typestr = interface["typestr"]
    if np.dtype(typestr).kind != "V":
        return _types.parse(typestr)
    if any(field[0] for field in interface.get("descr") or ()):
        return _types.parse(np.lib.format.descr_to_dtype(interface["descr"]))
    # Numba leaves out a record's fields, but its array has them.
    own = getattr(array, "dtype", None)
    if isinstance(own, np.dtype) and own.names and own.itemsize == np.dtype(typestr).itemsize:
        return _types.parse(own)
    return _types.BF16 if typestr == BFLOAT16 else _types.parse(typestr)


def wrap(interface: Mapping[str, Any], array: Any, stream: Stream) -> View:
    """A view that keeps the array alive. Releasing the view waits for our work on it."""
    address, is_read_only = interface["data"]
    shape = as_shape(interface["shape"])
    strides = interface.get("strides")
    if strides is not None and len(strides) != len(shape):
        raise InvalidError(
            f"the array's __cuda_array_interface__ has the shape {shape}, but the strides {strides}"
        )
    layout = _type_of(interface, array), shape, () if strides is None else as_shape(strides)
    return _core.array_wrap(stream._handle, address or 0, *layout, array, bool(is_read_only), False)
