"""What every algorithm does around its call: pick the stream, view the arrays, make the result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _types
from ._array import Array
from ._errors import DTypeError, InvalidError
from ._libraries import LIBRARIES, NUMPY, OWN, Library
from ._streams import Stream, device_name, thread

if TYPE_CHECKING:
    from ._core import Argument, Shape, Type, View


class Call:
    """One call on some operands, of which those that are no arrays are passed over.

    It runs on the stream of an enclosing `with`; else on the current stream of the arrays' library,
    if they have one library and that has streams; else on our default stream. Every other stream
    that the arrays belong to is ordered before the call, and after it when the `with` ends.
    """

    __slots__ = ("s", "stream", "library", "_others", "_borrow")

    def __init__(self, operands: Iterable[Any], device: str | None = None, keep: bool = False):
        """`keep` is for views that will outlive the call."""
        libraries: list[Library] = []
        for operand in operands:
            library = LIBRARIES[type(operand)]
            if library is None:
                continue
            where = library.device(operand)
            if device is None:
                device = where
            elif where != device:
                raise InvalidError(
                    f"an array is on {where}, but the call is on {device}; "
                    "move one with gridstride.asarray(x, device=...)"
                )
            if library not in libraries:
                libraries.append(library)
        device = device or device_name(None)
        stream = thread.entered.get(device)
        others = [] if device == "cpu" else streams_of(libraries, device)
        if stream is None:
            is_theirs = others and len(libraries) == 1 and not keep
            stream = others.pop() if is_theirs else thread.defaults[device]
        elif stream._recording is not None:
            stream._recording.update(libraries)
            others, keep = [], True
        for other in others:
            _core.stream_follow(stream._handle, other._handle)
        self.s, self.stream, self._others, self._borrow = stream._handle, stream, others, not keep
        self.library = libraries[0] if libraries else OWN

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *exception: object) -> None:
        for other in self._others:
            _core.stream_follow(other._handle, self.s)

    def source(self, operand: Any, number_type: Type | None = None) -> View:
        """A list or a number is copied to the device; a number becomes `number_type` if given."""
        library = LIBRARIES[type(operand)]
        if library is not None:
            return library.view(operand, self.stream, self._borrow)
        number = _types.scalar(operand)
        if number is not None:
            made = _core.array_create(self.s, number_type or _types.type_of(operand), ())
            _core.fill(self.s, made, number)
            return made
        host = NUMPY.view(from_list(operand), thread.defaults["cpu"], False)
        if self.stream._device == "cpu":
            return host
        made = _core.array_create(self.s, host.type, host.shape)
        _core.copy(self.s, made, host)
        return made

    def destination(self, out: Any) -> View:
        library = LIBRARIES[type(out)]
        if library is None:
            raise DTypeError(f"a destination must be an array, not {type(out).__name__}")
        return library.view(out, self.stream, self._borrow)

    def argument(self, name: str, value: Any) -> Argument:
        if LIBRARIES[type(value)] is None and (number := _types.scalar(value)) is not None:
            return number
        try:
            return self.source(value)
        except DTypeError as error:
            raise DTypeError(f"{name}: {error}") from None

    def result(
        self, shape: Shape, type: Type, out: Any = None, dtype: Any = None
    ) -> tuple[Any, View]:
        """`out`, or else a new array of the first operand's kind, and a view of it."""
        if out is not None:
            view = self.destination(out)
            if dtype is not None and _types.parse(dtype) != view.type:
                raise DTypeError(f"dtype is {dtype}, but out holds {_types.name_of(view.type)}")
            return out, view
        made = self.library.empty(
            shape, type if dtype is None else _types.parse(dtype), self.stream
        )
        return made, (OWN if made.__class__ is Array else self.library).view(
            made, self.stream, self._borrow
        )

    def folded(self, made: Any, out: Any) -> Any:
        """Where NumPy would give a scalar, so do we, unless a plan has yet to compute it."""
        if self.library is NUMPY and out is None and self._borrow and not made.ndim:
            return made[()]
        return made


def streams_of(libraries: Iterable[Library], device: str) -> list[Stream]:
    return [stream for each in libraries if (stream := each.stream(device)) is not None]


def from_list(given: Any) -> np.ndarray[Any, Any]:
    array = np.asarray(given)
    if array.dtype.kind in "OSU":
        raise DTypeError(f"expected an array, a number or a list of numbers, not {given!r:.60}")
    return array


def pair(out: tuple[Any, Any]) -> tuple[Any, Any]:
    if not isinstance(out, tuple) or len(out) != 2:
        raise DTypeError("there are two results, so out must be a tuple of two arrays or None")
    return out
