"""Runs forms on a device, and stores their results."""

import json
import lzma
from pathlib import Path

import numpy as np
from binding import Module
from isa.operands import operands

RECORDING = Path(__file__).with_name("h100.xz")
BLOCK = 128


def parts(form):
    """The types of its results, those of its sources, and its PTX."""
    head, text = form.split(": ", 1)
    results, sources = head.split(" = ")
    return results.split(), sources.split(), text


def register_bits(kind):
    return 16 if kind.endswith("16") else 64 if kind.endswith("64") else 32


def kernel(name, form):
    """A kernel that loads the form's sources, runs it and stores its results, all on one line."""
    results, sources, text = parts(form)
    text, _, functions = text.replace("NAME", f"{name}_function").partition(" # ")
    registers = [*zip("dq", results, strict=False), *zip("abce", sources, strict=False)]
    lines = [
        functions,
        f".entry {name}(.param .u64 in, .param .u64 out) {{",
        f".reg .b32 %i, %t, s; .reg .b64 %in, %out, m; .shared .b64 tile[{BLOCK}];",
        *(f".reg .{t if t == 'pred' else f'b{register_bits(t)}'} {r};" for r, t in registers),
        f"mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x; mad.lo.u32 %i, %i, {BLOCK}, %t;",
        "ld.param.u64 %in, [in]; mad.wide.u32 %in, %i, 32, %in;",
        "ld.param.u64 %out, [out]; mad.wide.u32 %out, %i, 24, %out; add.u64 m, %out, 16;",
        "mov.u32 s, tile; mad.lo.u32 s, %t, 8, s;",
    ]
    for k, (r, t) in enumerate(registers[len(results) :]):
        load = f"ld.global.b{register_bits(t)} {'%t' if t == 'pred' else r}, [%in+{8 * k}];"
        lines.append(load + (f" setp.ne.u32 {r}, %t, 0;" if t == "pred" else ""))
    lines.append(text)
    for k, (r, t) in enumerate(registers[: len(results)]):
        store = f"st.global.b{register_bits(t)} [%out+{8 * k}], {'%t' if t == 'pred' else r};"
        lines.append((f"selp.u32 %t, 1, 0, {r}; " if t == "pred" else "") + store)
    return " ".join([*lines, "ret; }"])


def module_text(forms):
    """Form k is on line k + 2."""
    kernels = [kernel(f"form{k}", form) for k, form in enumerate(forms)]
    return "\n".join([".version 9.0 .target sm_90 .address_size 64", *kernels, ""])


def inputs(form, count):
    """The bits of the sources, as an array of cases by sources."""
    sources, values = parts(form)[1], np.zeros((count, 4), np.uint64)
    for slot, kind in enumerate(sources):
        values[:, slot] = operands(kind, slot, count, len(sources) == 1)
    return values


def run(stream, forms, count):
    """Yields each form with its results, as an array of results by cases."""
    module = Module(stream, module_text(forms))
    for k, form in enumerate(forms):
        given, out = stream.put(inputs(form, count)), stream.put(np.zeros((count, 3), np.uint64))
        module.launch(f"form{k}", given, out, grid=(count // BLOCK,), block=(BLOCK,))
        yield form, out.get().T[: len(parts(form)[0])]


def stored_type(kind):
    return np.dtype("u1" if kind == "pred" else f"<u{register_bits(kind) // 8}")


def save(path, results, count):
    """A recording is a line of JSON that lists the forms, and then their results' bytes."""
    pieces = [json.dumps({"cases": count, "forms": list(results)}).encode() + b"\n"]
    for form, rows in results.items():
        for kind, row in zip(parts(form)[0], rows, strict=True):
            pieces.append(row[:count].astype(stored_type(kind)).tobytes())
    Path(path).write_bytes(lzma.compress(b"".join(pieces)))


def load(path=RECORDING):
    head, data = lzma.decompress(Path(path).read_bytes()).split(b"\n", 1)
    head, results, at = json.loads(head), {}, 0
    for form in head["forms"]:
        rows = []
        for kind in parts(form)[0]:
            rows.append(np.frombuffer(data, stored_type(kind), head["cases"], at))
            at += rows[-1].nbytes
        results[form] = np.array(rows, np.uint64)
    return results
