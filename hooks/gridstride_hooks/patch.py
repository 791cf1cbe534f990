"""Replacing private functions of a library, and saying so clearly if they have changed."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from importlib import metadata
from typing import Any

TESTED = {"numba": "0.68", "numba-cuda": "0.30", "pycuda": "2026.1"}

Arguments = dict[str, Any]
Wrapper = Callable[[Arguments, Callable[[], Any]], Any]


def wants_debug_code() -> bool:
    return os.environ.get("GRIDSTRIDE_SIM_PTX") == "debug"


class Library:
    def __init__(self, distribution: str) -> None:
        self.distribution = distribution

    def defeat(self, what: str) -> RuntimeError:
        name = self.distribution
        try:
            version = metadata.version(name)
        except metadata.PackageNotFoundError:
            version = "of an unknown version"
        return RuntimeError(
            f"gridstride cannot simulate with {name} {version}, which has no {what}. "
            f"It was tested with {TESTED[name]}: pip install '{name}=={TESTED[name]}.*'"
        )

    def get(self, owner: Any, path: str) -> Any:
        for name in path.split("."):
            if not hasattr(owner, name):
                raise self.defeat(path)
            owner = getattr(owner, name)
        return owner

    def wrap(self, module: Any, path: str, needs: str = "") -> Callable[[Wrapper], None]:
        """Decorates a function that takes the place of `path`, which must have the parameters that
        `needs` lists. It is given a call's arguments, which it may change, and a function that goes
        on with the call."""
        original = self.get(module, path)
        holder, _, name = path.rpartition(".")
        signature = inspect.signature(original)
        for parameter in needs.split():
            if parameter not in signature.parameters:
                raise self.defeat(f"parameter '{parameter}' of {path}")

        def install(wrapper: Wrapper) -> None:
            @functools.wraps(original)
            def replacement(*args: Any, **kwargs: Any) -> Any:
                call = signature.bind(*args, **kwargs)
                call.apply_defaults()
                return wrapper(call.arguments, lambda: original(*call.args, **call.kwargs))

            setattr(self.get(module, holder) if holder else module, name, replacement)

        return install
