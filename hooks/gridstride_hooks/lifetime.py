"""Tells `gridstride check` which of Python's abrupt endings are meant.

A process that has used CUDA and then vanishes fails the check. But multiprocessing ends its workers
with os._exit or SIGTERM, and a script may exec. Python loads our libraries too late for them to see
that, so these hooks say it, through the functions of src/analysis/lifetime.h.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would slow the start of every process.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LIBRARY = "libgridstride.so.0"


def is_observed() -> bool:
    return bool(os.environ.get("GRIDSTRIDE_JOURNAL"))


def tell_library(name: str, *arguments: int, may_load: bool = True) -> bool:
    """Calls gs_private_process_NAME, and returns its result or False.

    If the call cannot be made, the check is not told, and so does not pass.
    """
    try:
        import ctypes

        if may_load:
            path = os.path.join(os.path.dirname(__file__), "..", "..", "..", LIBRARY)
            library = ctypes.CDLL(path)
        else:
            library = ctypes.CDLL(LIBRARY, os.RTLD_NOLOAD)
        function = getattr(library, f"gs_private_process_{name}")
    except (AttributeError, ImportError, OSError):
        return False
    function.restype = ctypes.c_bool if name == "leave" else None
    return bool(function(*arguments))


def is_library_loaded() -> bool:
    """Most processes have no CUDA, and this is much quicker than importing ctypes."""
    try:
        with open("/proc/self/maps", "rb") as maps:
            return b"/libgridstride" in maps.read()
    except OSError:
        return True


def announcing_exit(original: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function that ends or replaces the process, so that it says so first."""

    def replacement(*args: Any, **kwargs: Any) -> Any:
        has_left = is_library_loaded() and tell_library("leave", may_load=False)
        try:
            return original(*args, **kwargs)
        finally:
            if has_left:  # the call has failed, and the process is still here
                tell_library("join", may_load=False)

    # With these, pickle finds it under the original's name.
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(replacement, attribute, getattr(original, attribute))
    return replacement


def adapt_exits() -> None:
    """Wraps os._exit, and the two forms of exec that all the others call."""
    for name in ("_exit", "execv", "execve"):
        original = getattr(os, name)
        replacement = announcing_exit(original)
        setattr(os, name, replacement)
        setattr(sys.modules["posix"], name, replacement)
        if original in os.supports_fd:
            os.supports_fd.add(replacement)


def adapt_pool(pool: Any) -> None:
    """A pool ends its workers with SIGTERM. Nothing is lost if all its jobs were done by then."""
    import inspect
    import signal

    terminate = getattr(getattr(pool.Pool, "_terminate_pool", None), "__func__", None)
    if not is_observed() or terminate is None:
        return
    signature = inspect.signature(terminate)

    def terminate_and_dismiss(*args: Any) -> None:
        named = signature.bind(*args).arguments
        jobs = list(named.get("cache", {}).values())
        is_done = "cache" in named and all(hasattr(job, "ready") and job.ready() for job in jobs)
        terminate(*args)
        if not is_done:
            return
        for worker in named.get("pool", ()):
            if getattr(worker, "exitcode", None) == -signal.SIGTERM:
                tell_library("dismiss", worker.pid)

    pool.Pool._terminate_pool = classmethod(terminate_and_dismiss)


def note_nvidia_runtime() -> None:
    """Fails the check, because this process has tried to use NVIDIA's own runtime."""
    if is_observed():
        tell_library("note_runtime")
