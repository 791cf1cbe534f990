"""DLPack's names for devices, and its rules for streams."""

from __future__ import annotations

import ctypes
import functools
import os

from . import _core
from ._errors import ExchangeDeviceError
from ._streams import Stream, foreign_stream, index_of, wrap_stream

# DLPack's device types. The simulator has the one that is set aside for extensions.
CPU = 1
CUDA = 2
PINNED = 3
SIM = 12
MANAGED = 13

# The special values of `stream` in `__dlpack__`.
NO_ORDER = -1  # the consumer orders the streams itself
LEGACY_STREAM = 1  # CUDA's legacy default stream


def _simulator_stands_in() -> bool:
    """Whether this process's CUDA driver is the simulator, as it is for a script that the
    `gridstride` command runs. Other libraries then take the simulator's memory for CUDA's."""
    try:
        return hasattr(ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD), "gridstride_stands_in")
    except OSError:
        return False


@functools.cache
def device_name(kind: int, index: int) -> str:
    """Our name for a DLPack device."""
    if kind == CUDA or kind == MANAGED:
        return "sim" if _simulator_stands_in() else f"cuda:{index}"
    if kind == CPU or kind == PINNED:
        return "cpu"
    if kind == SIM:
        return "sim"
    raise ExchangeDeviceError(f"Gridstride cannot reach an array on DLPack's kind of device {kind}")


def device_pair(device: str) -> tuple[int, int]:
    """DLPack's type and number for one of our devices."""
    if device == "sim" and not _simulator_stands_in():
        return SIM, 0
    return CPU if device == "cpu" else CUDA, index_of(device)


def hand_over(view: _core.View, ours: Stream, consumer: int | None) -> None:
    """Makes the consumer's stream wait for ours. None stands for CUDA's default stream."""
    if consumer in (NO_ORDER, ours.native):
        return
    if consumer is not None and consumer > LEGACY_STREAM:
        theirs = wrap_stream(consumer, ours.device, None)
    else:
        theirs = foreign_stream(ours.device, LEGACY_STREAM, None)
        _mark_used(view, theirs)
    _core.stream_follow(theirs._handle, ours._handle)


def _mark_used(view: _core.View, lasting: Stream) -> None:
    """Tells the library that a stream uses the array, so that it will not free the array's memory
    before that stream's work is done. It does so with a copy of zero elements on that stream, which
    must be one that is never destroyed."""
    nothing = _core.array_slice(view if view.shape else _core.array_reshape(view, (1,)), 0, 0, 0, 1)
    nowhere = _core.array_create(lasting._handle, view.type, nothing.shape)
    _core.copy(lasting._handle, nowhere, nothing)
