"""Devices, streams and events, and each thread's record of which streams are current."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import threading
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from ._libraries import Library


@dataclasses.dataclass(frozen=True)
class DeviceInfo:
    """A device's properties. One that does not apply to the device is 0."""

    name: str
    model: str
    instructions: str
    memory_bytes: int
    cache_bytes: int
    max_shared_bytes: int
    processors: int
    max_block_threads: int
    warp_size: int
    capability: int
    driver_version: int


def devices() -> list[str]:
    """The names of the devices that work here."""
    names = (_core.device_name(k) for k in itertools.count())
    return [str(name) for name in itertools.takewhile(bool, names)]


@functools.cache
def index_of(device: str) -> int:
    """The N of "cuda:N", or 0 for a name without one."""
    return int(device.partition(":")[2] or 0)


def device_info(device: str | None = None) -> DeviceInfo:
    """Describes a device, or raises UnavailableError with what is missing."""
    return DeviceInfo(*_core.device_query(device_name(device)))


class Event:
    """A point in a stream's queue, from `Stream.record`."""

    __slots__ = ("_handle",)

    def __init__(self, handle: object) -> None:
        self._handle = handle

    def synchronize(self) -> None:
        """Blocks until the stream has reached the event."""
        _core.event_wait(self._handle)

    def query(self) -> bool:
        """Whether the stream has reached the event. It does not block."""
        return _core.event_query(self._handle)

    def seconds_since(self, start: Event) -> float:
        """Blocks until both events are reached, and returns the time from `start` to this one."""
        return _core.event_elapsed(start._handle, self._handle)


class Stream:
    """A queue of work on a device.

    Inside `with stream:`, this thread's work on that device goes to the stream, and new arrays are
    made on that device. Another thread that uses the stream waits until the block ends.
    """

    __slots__ = ("_handle", "_device", "_index", "_native", "_lock", "_owner", "_recording")

    def __init__(self, device: str | None = None, *, cpu_threads: int = 0) -> None:
        self._adopt(_core.stream_create(device_name(device), cpu_threads), None)

    @classmethod
    def wrap(cls, native: int, device: str | None = None) -> Stream:
        """Makes a Stream that queues its work on an existing cudaStream_t. That must outlive the
        arrays that are used on it."""
        return wrap_stream(native, device_name(device), None)

    def _adopt(self, made: tuple[object, str, int], owner: object) -> None:
        self._handle, self._device, self._native = made
        self._index = index_of(self._device)
        self._lock = threading.RLock()
        self._owner = owner  # keeps a wrapped stream alive
        # While a plan is being recorded, the libraries whose arrays it has used.
        self._recording: set[Library] | None = None

    @property
    def device(self) -> str:
        """The full name of its device."""
        return self._device

    @property
    def native(self) -> int:
        """Its cudaStream_t, or 0 on the cpu."""
        return self._native

    def synchronize(self) -> None:
        """Blocks until the queued work is done, and raises its failure if it had one."""
        with self._lock:
            _core.stream_wait(self._handle)

    def record(self) -> Event:
        """Marks the present end of the queue."""
        with self._lock:
            return Event(_core.event_record(self._handle))

    def wait_event(self, event: Event) -> None:
        """Makes later work on this stream wait for the event."""
        with self._lock:
            _core.stream_wait_event(self._handle, event._handle)

    def __enter__(self) -> Stream:
        self._lock.acquire()
        thread.outer.append((thread.entered, thread.device))
        thread.entered = {**thread.entered, self._device: self}
        thread.device = self._device
        return self

    def __exit__(self, *exception: object) -> None:
        thread.entered, thread.device = thread.outer.pop()
        self._lock.release()

    def __repr__(self) -> str:
        return f"<gridstride.Stream on {self._device}>"


def wrap_stream(native: int, device: str, owner: object) -> Stream:
    """A Stream over a cudaStream_t, which `owner` keeps alive."""
    stream = Stream.__new__(Stream)
    stream._adopt(_core.stream_wrap(device, native), owner)
    return stream


_shared: dict[str, Stream] = {}  # each GPU's default queue, which all threads share


class _Defaults(dict[str, Stream]):
    """One thread's default stream for each device. The C library lets only one thread use a handle,
    so each thread wraps a GPU's shared default queue in a handle of its own."""

    def __missing__(self, device: str) -> Stream:
        if device == "cpu":
            self[device] = Stream(device)
        else:
            queue = _shared.get(device) or _shared.setdefault(device, Stream(device))
            self[device] = wrap_stream(queue.native, device, queue)
        return self[device]


class _Thread(threading.local):
    """The streams that one thread is using."""

    def __init__(self) -> None:
        self.defaults = _Defaults()
        self.entered: dict[str, Stream] = {}  # for each device, that of the innermost `with`
        self.device: str | None = None  # of the innermost `with`
        # The `entered` and `device` to restore when each `with` ends.
        self.outer: list[tuple[dict[str, Stream], str | None]] = []
        # Handles for other libraries' streams, by device and cudaStream_t, oldest first.
        self.foreign: dict[tuple[str, int], Stream] = {}


thread = _Thread()
_MAX_FOREIGN = 64


def foreign_stream(device: str, native: int, owner: Any) -> Stream:
    """A handle for another library's stream. The latest handles are cached, and `owner` keeps the
    stream alive while its handle is."""
    known = thread.foreign
    stream = known.get((device, native))
    if stream is None:
        if len(known) == _MAX_FOREIGN:
            del known[next(iter(known))]
        stream = wrap_stream(native, device, owner)
        known[device, native] = stream
    return stream


@functools.cache
def _full_name(device: str | None) -> str:
    return str(_core.device_query(device)[0])


def device_name(device: str | None) -> str:
    """A device's full name. None stands for the device of the innermost `with stream:`, or else for
    the library's default."""
    return _full_name(thread.device if device is None else device)


def current_stream(device: str | None = None) -> Stream:
    """The stream that this thread's work on Gridstride's own arrays goes to."""
    device = device_name(device)
    return thread.entered.get(device) or thread.defaults[device]


def synchronize(device: str | None = None) -> None:
    """Waits for the current stream, and for other libraries' streams that this thread has queued
    work on. Raises any failure of that work, such as an index out of range."""
    current = current_stream(device)
    for stream in [current, *thread.foreign.values()]:
        if stream.device == current.device:
            stream.synchronize()


def memory_held(device: str | None = None) -> tuple[int, int]:
    """The bytes that the library holds on a device: at present, and the most since the previous
    call."""
    return _core.memory_query(current_stream(device)._handle)


def memory_trim(device: str | None = None) -> None:
    """Waits for the current stream. Then returns to the device the released memory that the library
    had kept for reuse."""
    _core.memory_trim(current_stream(device)._handle)
