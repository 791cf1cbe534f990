"""Runs the matrix instructions on a device. A recording keeps only digests of their results."""

import hashlib
import json
import lzma
import re
from pathlib import Path

import numpy as np
from binding import Module
from isa.matrix_operands import STYLES, registers
from isa.operands import noise

RECORDING = Path(__file__).with_name("h100_matrix.xz")
CASES = 2 * len(STYLES)
TILE = 4096  # bytes
ROW = 256  # the bytes for a register: 8 for each lane
INPUT_ROWS, OUTPUT_ROWS = 24, TILE // ROW


def tile_copy(load, store):
    """The lanes copy a tile, 16 bytes at a time."""
    words = "{t0, t1, t2, t3}"
    pairs = [(load.format(at), store.format(at)) for at in range(0, TILE, 512)]
    return [f"ld.{x.replace('T', words)}; st.{y.replace('T', words)};" for x, y in pairs]


def kernel(name, form):
    """A kernel in which each block is a warp that runs the form once, all on one line."""
    text, before, after = form.text, [], []
    at_row = 0
    for letter, held in [*zip("abce", form.sources, strict=False), ("d", form.result)]:
        if not held:
            continue
        kind = held.kind if held.kind in ("f32", "f64") else "b32"
        before.append(f".reg .{kind} {letter}<{held.registers}>;")
        names = [f"{letter}{k}" for k in range(held.registers)]
        text = re.sub(rf"\b{letter.upper()}\b", "{" + ", ".join(names) + "}", text)
        for k, each in enumerate(names):
            if letter == "d":
                after.append(f"st.global.{kind} [%out+{k * ROW}], {each};")
            else:
                before.append(f"ld.global.{kind} {each}, [%in+{(at_row + k) * ROW}];")
        at_row += held.registers
    is_shared = re.search(r"\[(s|g|row)\b", text)
    if is_shared:  # a store's tile starts as the output does, with zeros
        before += tile_copy("global.v4.b32 T, [%piece+{}]", "shared.v4.b32 [%own+{}], T")
        before.append("bar.sync 0;")
    if is_shared and not form.result:
        after.append("bar.sync 0;")
        after += tile_copy("shared.v4.b32 T, [%own+{}]", "global.v4.b32 [%piece+{}], T")
    lines = [
        f".entry {name}(.param .u64 in, .param .u64 out) {{",
        f".shared .align 128 .b8 tile[{TILE}]; .reg .b32 %i, %lane, %own, t<4>, s, row;",
        ".reg .b64 %in, %out, %piece, m, g; mov.u32 %lane, %tid.x; mov.u32 %i, %ctaid.x;",
        f"ld.param.u64 %in, [in]; mad.wide.u32 %in, %i, {INPUT_ROWS * ROW}, %in;",
        f"ld.param.u64 %out, [out]; mad.wide.u32 %out, %i, {TILE}, %out;",
        f"mov.u64 m, {'%in' if form.result else '%out'}; mad.wide.u32 %piece, %lane, 16, m;",
        "mad.wide.u32 %in, %lane, 8, %in; mad.wide.u32 %out, %lane, 8, %out;",
        "mov.u32 s, tile; cvta.shared.u64 g, tile; mad.lo.u32 %own, %lane, 16, s;",
        "xor.b32 row, %lane, 21; mad.lo.u32 row, row, 48, s;",
    ]
    return " ".join([*lines, *before, text, *after, "ret; }"])


def module_text(forms):
    """Form k is on line k + 2."""
    kernels = [kernel(f"form{k}", form) for k, form in enumerate(forms)]
    return "\n".join([".version 9.0 .target sm_90 .address_size 64", *kernels, ""])


def inputs(form, cases):
    """An array of cases by rows by lanes. It has the sources' registers, or else a load's tile."""
    if not form.sources:
        return noise(cases * INPUT_ROWS * 32, 1).reshape(cases, INPUT_ROWS, 32)
    given = np.zeros((cases, INPUT_ROWS, 32), np.uint64)
    rows = np.concatenate([registers(f, slot, cases) for slot, f in enumerate(form.sources)], 1)
    given[:, : rows.shape[1]] = rows
    return given


def run(stream, forms, cases=CASES):
    """Yields each form with its results' registers, or with the tile that it stores to."""
    module = Module(stream, module_text(forms))
    for k, form in enumerate(forms):
        given = stream.put(inputs(form, cases))
        out = stream.put(np.zeros((cases, OUTPUT_ROWS, 32), np.uint64))
        module.launch(f"form{k}", given, out, grid=(cases,), block=(32,))
        yield form, out.get()[:, : form.result.registers if form.result else OUTPUT_ROWS]


def digest(results):
    return hashlib.sha256(results.astype("<u8").tobytes()).hexdigest()[:16]


def save(path, digests):
    Path(path).write_bytes(lzma.compress(json.dumps(digests, indent=0).encode()))


def load(path=RECORDING):
    """The digest of each form's results, by its text."""
    return json.loads(lzma.decompress(Path(path).read_bytes()))
