"""DLPack's names for devices, and its rules for streams."""

from __future__ import annotations

import ctypes
import functools
import os

from . import _core
from ._errors import ExchangeDeviceError
from ._streams import Stream, foreign_stream, index_of, wrap_stream

# The simulator has the kind of device that is set aside for extensions.
CPU, CUDA, PINNED, SIM, MANAGED = 1, 2, 3, 12, 13
NO_ORDER, LEGACY_STREAM = -1, 1


def _simulator_stands_in() -> bool:
    """Whether this process's CUDA driver is the simulator, as it is for a script under the command.
    Other libraries then know the simulator's memory as CUDA's."""
    try:
        return hasattr(ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD), "gridstride_stands_in")
    except OSError:
        return False


@functools.cache
def device_name(kind: int, index: int) -> str:
    if kind == CUDA or kind == MANAGED:
        return "sim" if _simulator_stands_in() else f"cuda:{index}"
    if kind == CPU or kind == PINNED:
        return "cpu"
    if kind == SIM:
        return "sim"
    raise ExchangeDeviceError(f"Gridstride cannot reach an array on DLPack's kind of device {kind}")


def device_pair(device: str) -> tuple[int, int]:
    if device == "sim" and not _simulator_stands_in():
        return SIM, 0
    return CPU if device == "cpu" else CUDA, index_of(device)


def hand_over(view: _core.View, ours: Stream, consumer: int | None) -> None:
    """Makes the consumer's stream wait for ours."""
    if consumer in (NO_ORDER, ours.native):
        return
    if consumer is not None and consumer > LEGACY_STREAM:
        theirs = wrap_stream(consumer, ours.device, None)
    else:
        theirs = foreign_stream(ours.device, LEGACY_STREAM, None)
        _introduce(view, theirs)
    _core.stream_follow(theirs._handle, ours._handle)


def _introduce(view: _core.View, lasting: Stream) -> None:
    """Uses none of the array on a stream that is never destroyed, so that the library will not free
    its memory ahead of that stream's work."""
    nothing = _core.array_slice(view if view.shape else _core.array_reshape(view, (1,)), 0, 0, 0, 1)
    nowhere = _core.array_create(lasting._handle, view.type, nothing.shape)
    _core.copy(lasting._handle, nowhere, nothing)
