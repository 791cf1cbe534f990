"""Adapts Python's GPU libraries to the simulator, each module just after it is imported.

This loads into every Python process under the command, so it imports nothing until it must.
"""

from __future__ import annotations

import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The module to adapt, and the module and function of ours that does it.
ADAPTERS = {
    "multiprocessing.pool": ("lifetime", "adapt_pool"),
    "numba.core.debuginfo": ("for_numba", "adapt_empty_tuples"),
    "numba.cuda.codegen": ("for_numba", "adapt_cache"),
    "numba.cuda.cudadrv.driver": ("for_numba", "adapt_linker"),
    "numba.cuda.cudadrv.nvrtc": ("for_numba", "adapt_nvrtc"),
    "numba.cuda.cudaimpl": ("for_numba", "adapt_arrays"),
    "numba.cuda.debuginfo": ("for_numba", "adapt_empty_tuples"),
    "numba.cuda.dispatcher": ("for_numba", "adapt_kernels"),
    "numba.cuda.misc.firstlinefinder": ("for_numba", "adapt_line_finder"),
    "numba.cuda.target": ("for_numba", "adapt_wrapper"),
    "numba.misc.firstlinefinder": ("for_numba", "adapt_line_finder"),
    "pycuda.compiler": ("for_pycuda", "adapt_compiler"),
    "torch.cuda": ("prebuilt", "adapt_torch"),
}
REFUSED = {"cupy": ("prebuilt", "refuse_cupy")}


def _call(table: dict[str, tuple[str, str]], module: ModuleType) -> None:
    if module.__name__ in table:
        name, function = table[module.__name__]
        getattr(importlib.import_module(f"{__name__}.{name}"), function)(module)


class Finder:
    """Lets the other finders find a module, and then wraps its loader."""

    def __init__(self) -> None:
        self.asking: set[str] = set()  # numba-cuda's finder asks all the others too

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (name not in ADAPTERS and name not in REFUSED) or name in self.asking:
            return None
        self.asking.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self.asking.discard(name)
        loader: Any = spec and spec.loader
        if hasattr(loader, "exec_module") and "exec_module" not in vars(loader):
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                _call(REFUSED, module)
                execute(module)
                _call(ADAPTERS, module)

            loader.exec_module = exec_module
        return spec


def install() -> None:
    sys.meta_path.insert(0, Finder())
    if os.environ.get("GRIDSTRIDE_JOURNAL"):
        importlib.import_module(f"{__name__}.lifetime").adapt_exits()
