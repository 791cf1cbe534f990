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
    """An Array that shares the memory of `x`, unless `dtype`, `device` or `copy=True` calls for a
    copy; `copy=False` makes that an error. A list goes to the current device."""
    if library_of(x) is None:
        if copy is False:
            raise InvalidError(f"a {type(x).__name__} cannot become an array without a copy")
        x, device = from_list(x), device_name(device)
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
    """`asarray`, under the array API's name. What it cannot take is also a BufferError."""
    with exchanging():
        return asarray(x, device=device, copy=copy)


def empty(
    shape: ShapeLike,
    dtype: Any = "float64",
    *,
    device: str | None = None,
    memory: Memory = "device",
) -> Array:
    """An array that is not initialised. The host can reach pinned and managed memory too."""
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
    """An array of zeros, which for a struct are in every byte."""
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
    """As NumPy's. Element i is start + i * step."""
    if stop is None:
        start, stop = 0, start
    if step == 0 or not all(math.isfinite(each) for each in (start, stop, step)):
        raise InvalidError(f"there is no range from {start} to {stop} in steps of {step}")
    if all(hasattr(each, "__index__") for each in (start, stop, step)):
        count, natural = -((int(start) - int(stop)) // int(step)), "int64"
    else:
        count, natural = math.ceil((stop - start) / step), "float64"
    made = empty(max(count, 0), natural if dtype is None else dtype, device=device)
    iota(made, start, step)
    return made


def iota(dst: Any, start: float = 0, step: float = 1) -> None:
    """Element i of `dst`, in C order, becomes start + i * step."""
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
    with Call((dst,)) as to, Call((src,)) as source:
        _core.copy((source if _is_on_host(dst) else to).s, to.destination(dst), source.source(src))


def _is_on_host(operand: Any) -> bool:
    library = library_of(operand)
    return library is not None and library.device(operand) == "cpu"
