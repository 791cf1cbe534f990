"""Making arrays, and filling them."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

from . import _core, _types
from ._array import MEMORIES, Array, copied
from ._call import Call, from_list
from ._errors import InvalidError, exchanging
from ._libraries import library_of
from ._shapes import ShapeLike, as_shape, choose
from ._streams import current_stream, device_name

Memory: TypeAlias = Literal["device", "pinned", "managed"]


def asarray(
    x: Any, dtype: Any = None, *, device: str | None = None, copy: bool | None = None
) -> Array:
    """Returns an Array that shares the memory of `x`, if it can.

    It is a copy if `copy` is true, or if `dtype` or `device` differs from that of `x`. With
    `copy=False`, needing a copy raises InvalidError. A list goes to the current device.
    """
    if library_of(x) is None:
        if copy is False:
            raise InvalidError(f"a {type(x).__name__} cannot become an array without a copy")
        x = from_list(x)
        device = device_name(device)
    with Call((x,), keep=True) as call:
        view = call.source(x)
        wanted = (
            view.type if dtype is None else _types.parse(dtype),
            view.device if device is None else device_name(device),
        )
        if not copy and wanted == (view.type, view.device):
            return x if isinstance(x, Array) else Array._of(view)
        if copy is False:
            raise InvalidError("another dtype or device needs a copy")
        return Array._of(copied(view, *wanted))


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """`asarray`, under the array API's name. An error for an array that cannot be taken is also a
    BufferError."""
    with exchanging():
        return asarray(x, device=device, copy=copy)


def empty(
    shape: ShapeLike,
    dtype: Any = "float64",
    *,
    device: str | None = None,
    memory: Memory = "device",
) -> Array:
    """An array that is not initialised. With `memory` "pinned" or "managed", the host can reach it
    too."""
    layout = _types.parse(dtype), as_shape(shape), choose("memory", memory, MEMORIES)
    return Array._of(_core.array_create(current_stream(device)._handle, *layout))


def full(
    shape: ShapeLike,
    value: Any,
    dtype: Any = None,
    *,
    device: str | None = None,
    memory: Memory = "device",
) -> Array:
    """An array with one number, or one NumPy record, in every element."""
    number = _types.need_scalar("value", value)
    made = empty(
        shape, from_list(value).dtype if dtype is None else dtype, device=device, memory=memory
    )
    _core.fill(current_stream(device)._handle, made._view, number)
    return made


def zeros(
    shape: ShapeLike,
    dtype: Any = "float64",
    *,
    device: str | None = None,
    memory: Memory = "device",
) -> Array:
    """An array of zeros. For a struct, every byte is zero."""
    made = empty(shape, dtype, device=device, memory=memory)
    type = made._view.type
    zero = 0 if isinstance(type, int) else (type, bytes(made.dtype.itemsize))
    _core.fill(current_stream(device)._handle, made._view, zero)
    return made


def ones(
    shape: ShapeLike,
    dtype: Any = "float64",
    *,
    device: str | None = None,
    memory: Memory = "device",
) -> Array:
    """An array of ones."""
    return full(shape, 1, dtype, device=device, memory=memory)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: Any = None,
    *,
    device: str | None = None,
) -> Array:
    """Evenly spaced numbers, as in NumPy's `arange`. Element i is start + i * step."""
    if stop is None:
        start, stop = 0, start
    if step == 0 or not all(math.isfinite(each) for each in (start, stop, step)):
        raise InvalidError(f"there is no range from {start} to {stop} in steps of {step}")
    if all(hasattr(each, "__index__") for each in (start, stop, step)):
        count = -((int(start) - int(stop)) // int(step))  # the exact quotient, rounded up
        default_dtype = "int64"
    else:
        count = math.ceil((stop - start) / step)
        default_dtype = "float64"
    made = empty(max(count, 0), default_dtype if dtype is None else dtype, device=device)
    iota(made, start, step)
    return made


def iota(dst: Any, start: float = 0, step: float = 1) -> None:
    """Sets element i of `dst`, counted in C order, to start + i * step."""
    numbers = _types.need_scalar("start", start), _types.need_scalar("step", step)
    with Call((dst,)) as call:
        _core.iota(call.s, call.destination(dst), *numbers)


def copyto(dst: Any, src: Any) -> None:
    """Fills `dst` with a number, or copies an array to it, converting and broadcasting. One of the
    two may be on the cpu while the other is not; the call then waits."""
    number = _types.scalar(src)
    if number is not None:
        with Call((dst,)) as call:
            _core.fill(call.s, call.destination(dst), number)
        return
    if library_of(src) is None:
        src = from_list(src)
    if _is_on_host(dst) == _is_on_host(src):
        with Call((dst, src)) as call:
            _core.copy(call.s, call.destination(dst), call.source(src))
        return
    # The copy runs on the stream of the side that is not on the cpu.
    with Call((dst,)) as dst_call, Call((src,)) as src_call:
        copier = src_call if _is_on_host(dst) else dst_call
        _core.copy(copier.s, dst_call.destination(dst), src_call.source(src))


def _is_on_host(operand: Any) -> bool:
    library = library_of(operand)
    return library is not None and library.device(operand) == "cpu"
