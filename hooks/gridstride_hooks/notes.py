"""The comments that tell the simulator what PTX cannot; src/ptx/notes.h defines them."""

from __future__ import annotations

from collections.abc import Sequence

NEXT_MODULE = b"\n//gridstride:module\n"


def source(name: str, text: str) -> bytes:
    lines = "".join(f"\n//gridstride:line {line}" for line in text.replace("\0", "").split("\n"))
    return f"\n//gridstride:source {name}{lines}\n".encode(errors="replace")


def max_registers(count: int | None) -> bytes:
    return f"\n//gridstride:max-registers {count}\n".encode() if count else b""


def declaration(
    symbol: str, name: str, kind: str, size: int, rank: int, extents: Sequence[int] = ()
) -> str:
    words = (symbol, name, kind, size, rank, *extents)
    return f"\n//gridstride:declare {' '.join(map(str, words))}\n"
