"""Devices, streams and events."""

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
    """A device's properties. What does not apply is 0."""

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
        """Blocks until it is reached."""
        _core.event_wait(self._handle)

    def query(self) -> bool:
        """Whether it has been reached."""
        return _core.event_query(self._handle)

    def seconds_since(self, start: Event) -> float:
        """Blocks until both are reached, and gives the time between them."""
        return _core.event_elapsed(start._handle, self._handle)


class Stream:
    """A queue of work on a device. Inside `with stream:`, this thread's work on that device goes to
    it, and new arrays are made there. Another thread that uses it waits until the block ends."""

    __slots__ = ("_handle", "_device", "_index", "_native", "_lock", "_owner", "_recording")

    def __init__(self, device: str | None = None, *, cpu_threads: int = 0) -> None:
        self._adopt(_core.stream_create(device_name(device), cpu_threads), None)

    @classmethod
    def wrap(cls, native: int, device: str | None = None) -> Stream:
        """Queues on someone else's cudaStream_t, which must outlive the arrays used on it."""
        return wrap_stream(native, device_name(device), None)

    def _adopt(self, made: tuple[object, str, int], owner: object) -> None:
        self._handle, self._device, self._native = made
        self._index = index_of(self._device)
        self._lock, self._owner = threading.RLock(), owner
        self._recording: set[Library] | None = None  # the libraries whose arrays a plan has met

    @property
    def device(self) -> str:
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
        thread.entered, thread.device = {**thread.entered, self._device: self}, self._device
        return self

    def __exit__(self, *exception: object) -> None:
        thread.entered, thread.device = thread.outer.pop()
        self._lock.release()

    def __repr__(self) -> str:
        return f"<gridstride.Stream on {self._device}>"


def wrap_stream(native: int, device: str, owner: object) -> Stream:
    stream = Stream.__new__(Stream)
    stream._adopt(_core.stream_wrap(device, native), owner)
    return stream


_shared: dict[str, Stream] = {}


class _Defaults(dict[str, Stream]):
    """A handle serves one thread, so each thread has its own for a GPU's one default queue."""

    def __missing__(self, device: str) -> Stream:
        if device == "cpu":
            self[device] = Stream(device)
        else:
            queue = _shared.get(device) or _shared.setdefault(device, Stream(device))
            self[device] = wrap_stream(queue.native, device, queue)
        return self[device]


class _Thread(threading.local):
    def __init__(self) -> None:
        self.defaults = _Defaults()
        self.entered: dict[str, Stream] = {}
        self.device: str | None = None  # of the stream that was entered last
        self.outer: list[tuple[dict[str, Stream], str | None]] = []
        self.foreign: dict[tuple[str, int], Stream] = {}


thread = _Thread()
_MAX_FOREIGN = 64


def foreign_stream(device: str, native: int, owner: Any) -> Stream:
    """A handle for another library's stream, which `owner` keeps alive while it is remembered."""
    known = thread.foreign
    stream = known.get((device, native))
    if stream is None:
        if len(known) == _MAX_FOREIGN:
            del known[next(iter(known))]
        stream = known[device, native] = wrap_stream(native, device, owner)
    return stream


@functools.cache
def _full_name(device: str | None) -> str:
    return str(_core.device_query(device)[0])


def device_name(device: str | None) -> str:
    """The full name. None is the device of the innermost `with`, or else the library's default."""
    return _full_name(thread.device if device is None else device)


def current_stream(device: str | None = None) -> Stream:
    """The stream that this thread's work on Gridstride's own arrays goes to."""
    device = device_name(device)
    return thread.entered.get(device) or thread.defaults[device]


def synchronize(device: str | None = None) -> None:
    """Waits for the current stream, and for other libraries' streams that this thread has queued
    on. Raises what their work found, such as an index out of range."""
    current = current_stream(device)
    for stream in [current, *thread.foreign.values()]:
        if stream.device == current.device:
            stream.synchronize()


def memory_held(device: str | None = None) -> tuple[int, int]:
    """Bytes that the library holds on a device: now, and at most since the previous call."""
    return _core.memory_query(current_stream(device)._handle)


def memory_trim(device: str | None = None) -> None:
    """Waits, and gives the device back the released memory that was kept for reuse."""
    _core.memory_trim(current_stream(device)._handle)
