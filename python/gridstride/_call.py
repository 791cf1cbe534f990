"""What every algorithm does around its call: pick the stream, view the arrays, make the result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core, _dlpack, _types
from ._code import assigns
from ._errors import DTypeError, InvalidError
from ._libraries import INTERFACE, LIBRARIES, NUMPY, OWN, Library, library_of
from ._streams import Stream, device_name, thread

if TYPE_CHECKING:
    from ._core import Argument, Shape, Type, View


_core.call_setup(LIBRARIES, INTERFACE, _dlpack.device_name, thread)


class Call(_core.CallBase):
    """One call on some operands, of which those that are no arrays are passed over.

    It runs on the stream of an enclosing `with`; else on the current stream of the arrays' library,
    if they have one library and that has streams; else on our default stream. Every other stream
    that the arrays belong to is ordered before the call, and after it when the `with` ends.
    """

    __slots__ = ()

    def _arrange(self, libraries: list[Library], device: str | None, keep: bool) -> None:
        device = device or device_name(None)
        stream = thread.entered.get(device)
        if stream is not None and stream._recording is not None:
            stream._recording.update(libraries)
            keep = True
        else:
            others = [] if device == "cpu" else streams_of(libraries, device)
            if stream is None:
                is_theirs = others and len(libraries) == 1 and not keep
                stream = others.pop() if is_theirs else thread.defaults[device]
            if others:
                self._others = others
                for other in others:
                    _core.stream_follow(stream._handle, other._handle)
        self.s, self.stream, self._borrow = stream._handle, stream, not keep
        self.library = libraries[0] if libraries else OWN

    def _follow(self, others: list[Stream]) -> None:
        for other in others:
            _core.stream_follow(self.s, other._handle)

    def _rejoin(self, others: list[Stream]) -> None:
        for other in others:
            _core.stream_follow(other._handle, self.s)

    def _refuse_device(self, where: str, device: str) -> NoReturn:
        raise InvalidError(
            f"an array is on {where}, but the call is on {device}; "
            "move one with gridstride.asarray(x, device=...)"
        )

    def _refuse_destination(self, out: Any) -> NoReturn:
        raise DTypeError(f"a destination must be an array, not {type(out).__name__}")

    def _convert(self, operand: Any, number_type: Type | None) -> View:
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

    def _other_argument(self, name: str, value: Any) -> Argument:
        if library_of(value) is None and (number := _types.scalar(value)) is not None:
            return number
        try:
            return self.source(value)
        except DTypeError as error:
            raise DTypeError(f"{name}: {error}") from None

    def _check_unwritten(self, text: str, name: str) -> None:
        if assigns(text, name):
            raise InvalidError(f"{name} is read-only, but the code writes to it")

    def _check_shared(self, text: str, name: str, operand: Any) -> None:
        """For what became an array through NumPy, which may share its memory or copy it."""
        if not assigns(text, name):
            return
        first, second = np.asarray(operand), np.asarray(operand)
        is_shared = first.size == 0 or np.may_share_memory(first, second)
        if self.stream._device != "cpu" or not is_shared:
            kind = type(operand).__name__
            raise InvalidError(
                f"the code writes to {name}, but a {kind} is copied and would not change; "
                f"pass an array that is on {self.stream._device}"
            )

    def _typed_result(self, shape: Shape, out: Any, dtype: Any) -> tuple[Any, View]:
        wanted = _types.parse(dtype)
        made, view = self.result(shape, wanted, out)
        if out is not None and wanted != view.type:
            raise DTypeError(f"dtype is {dtype}, but out holds {_types.name_of(view.type)}")
        return made, view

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
