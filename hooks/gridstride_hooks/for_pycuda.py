"""PyCUDA runs `nvcc --cubin`, which is ours and gives PTX. Only its lines need help."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from typing import Any

from . import lines
from .patch import Arguments, Library, wants_debug_code


def adapt_compiler(compiler: Any) -> None:
    @Library("pycuda").wrap(compiler, "compile_plain", "source options cache_dir")
    def _(call: Arguments, go_on: Callable[[], bytes]) -> bytes:
        call["source"], note = lines.mark(call["source"], "kernel.cu", compiler.__file__)

        # The cache's key has the options, but not the #line directives of a source that includes.
        key = hashlib.sha256(f"{wants_debug_code()} {call['source']}".encode(errors="replace"))
        call["options"] = [*call["options"], f"-DGRIDSTRIDE_KEY={key.hexdigest()[:16]}"]
        if call["cache_dir"] and call["cache_dir"] == os.environ.get("PYCUDA_CACHE_DIR"):
            os.makedirs(call["cache_dir"], exist_ok=True)
        return go_on().rstrip(b"\0") + note
