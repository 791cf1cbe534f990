"""Writes docs/supported.md from the simulator's tables: make docs"""

import ctypes as c
import re
import subprocess
import textwrap
from itertools import count, takewhile

from binding import BUILD, ROOT, lib


def instructions():
    describe, row = lib.gsim_describe_instruction, c.create_string_buffer(1000)
    describe.restype = c.c_char_p
    rows = takewhile(bool, (describe(k, row, c.c_size_t(len(row))) for k in count()))
    return "\n".join(each.decode() for each in rows)


def found(path, pattern, prefix=""):
    return [prefix + name for name in re.findall(pattern, (ROOT / "src" / path).read_text())]


def listed(names):
    return textwrap.fill(", ".join(f"`{name}`" for name in names) + ".", 100)


def page():
    library = BUILD / "libgridstride-cudart.so"
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    calls = set(re.findall(r" T (cuda[A-Za-z0-9]+)@", symbols))
    refused = set(found("standin/unsupported.c", r"\b[XZD]\(([A-Z]\w+)\)", "cuda"))
    from_kernels = found("sim/run/builtin.c", r'\{"(\w+)", ') + found(
        "sim/run/nested.c", r'\{"(\w+)", ', "cuda"
    )
    return f"""# What the simulator supports

`make docs` writes this page from the tables in the source. Anything that is not here is refused by
name. [The simulator](simulator.md) says how it behaves.

## Instructions

An instruction has one type from each list between commas, one modifier from each `(...)`, and at
most one from each `[...]`.

| Instructions | Types | Modifiers |
|---|---|---|
{instructions()}

## Special registers

{listed(found("sim/isa/special.c", r'"(%[a-z_0-9.]+)"'))}

## Calls from kernels

{listed(from_kernels)}

## Calls from the host

{listed(sorted(calls - refused))}

The runtime's other {len(refused)} calls print their name and return `cudaErrorNotSupported`.
"""


if __name__ == "__main__":
    print(page(), end="")
