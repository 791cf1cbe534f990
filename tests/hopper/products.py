"""wgmma: one product each, in every type, layout and form of its operands."""

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np
from hopper.driver import move_tile
from hopper.values import FORMATS, numbers

BITS = dict(f16=16, bf16=16, tf32=32, e4m3=8, e5m2=8, s8=8, u8=8, b1=1, f32=32, s32=32)
A_START, B_START, TILE_BYTES = 0, 2**14, 7 * 2**13
FP8, BYTES = ("e4m3", "e5m2"), ("s8", "u8")
TYPES = [
    ("f16", "f16", "f16"), ("f32", "f16", "f16"), ("f32", "bf16", "bf16"), ("f32", "tf32", "tf32"),
    *itertools.product(("f16", "f32"), FP8, FP8), *itertools.product(["s32"], BYTES, BYTES),
    ("s32", "b1", "b1"),
]  # fmt: skip
ROW_BYTES = [16, 128, 64, 32]  # by the descriptor's swizzle mode


@dataclass(frozen=True)
class Layout:
    """The fields of a matrix descriptor, and whether the matrix is transposed."""

    swizzle: int = 0
    leading: int = 128
    stride: int = 512
    start: int = 0
    base: int = 0
    is_transposed: int = 0

    def descriptor(self, origin):
        offsets = (origin + self.start) // 16 | self.leading // 16 << 16 | self.stride // 16 << 32
        return offsets | self.base << 49 | self.swizzle << 62


@dataclass(frozen=True)
class Product:
    types: tuple  # of D, A and B
    n: int = 16
    data: str = "close"
    a: Layout | None = Layout()  # None if it is in registers
    b: Layout = Layout()
    selector: int | None = None  # None if A is dense
    adds: bool = True
    scales: tuple = (1, 1)
    saturates: bool = False

    @property
    def sum_registers(self):
        return self.n * BITS[self.types[0]] // 64


def kernel(p):
    """After the tile's image, each thread has 4 words of A, its metadata and its sums."""
    is_sparse, bits = p.selector is not None, BITS[p.types[1]]
    sums = [f"%d{k}" for k in range(p.sum_registers)]
    operands = ["{" + ", ".join(sums) + "}", "%a" if p.a else "{%r0, %r1, %r2, %r3}", "%b"]
    operands += ["%r4", p.selector] * is_sparse + ["%adds"]
    operands += p.scales * (p.types[0] != "s32")
    operands += [each.is_transposed for each in (p.a, p.b) if each and bits == 16]
    opcode = (
        f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.m64n{p.n}k{256 // bits << is_sparse}"
        f"{'.satfinite' * p.saturates}.{'.'.join(p.types)}{'.and.popc' * (bits == 1)}"
    )
    places = [
        (each, TILE_BYTES + 512 * k) for k, each in enumerate([f"%r{j}" for j in range(5)] + sums)
    ]
    return f""".entry k(.param .u64 image, .param .u64 a, .param .u64 b, .param .u64 adds) {{
        .reg .b64 %image, %own, %a, %b, %x; .reg .b32 %t, %r<5>, %d<{len(sums)}>; .reg .pred %adds;
        ld.param.u64 %image, [image]; ld.param.u64 %a, [a]; ld.param.u64 %b, [b];
        ld.param.u64 %x, [adds]; setp.ne.u64 %adds, %x, 0;
        mov.u32 %t, tile; bfe.u32 %t, %t, 4, 14; cvt.u64.u32 %x, %t;
        add.u64 %a, %a, %x; add.u64 %b, %b, %x;
        {move_tile(TILE_BYTES, True)} fence.proxy.async; bar.sync 0;
        mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %image;
        {" ".join(f"ld.global.b32 {each}, [%own+{at}];" for each, at in places)}
        wgmma.fence.sync.aligned;
        {opcode} {", ".join(map(str, operands))};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        {" ".join(f"st.global.b32 [%own+{at}], {each};" for each, at in places[5:])} }}"""


def filled(rng, data, name, size):
    """`size` bytes of elements of that type."""
    if name in FORMATS:
        return numbers(rng, data, name, size * 8 // BITS[name]).tobytes()
    if name == "s32" and data == "edge":
        near = np.frombuffer(rng.randbytes(size), "<u4") % 2**18 + (2**31 - 2**17)
        return near.astype("<u4").tobytes()
    return rng.randbytes(size)


def metadata(rng, name):
    pairs = [4, 14] if name == "tf32" else [4, 8, 9, 12, 13, 14]
    return bytes(rng.choice(pairs) | rng.choice(pairs) << 4 for _ in range(512))


def inputs(name, p):
    """The bytes of A's part of the tile, B's part, A's registers, the metadata and the sums.

    With the data "which a" or "which b", that operand's elements count up and the other is an
    identity matrix, so the result says which elements were read."""
    rng, (d, a, b) = random.Random(name), p.types
    sizes = B_START, TILE_BYTES - B_START, 2048, 512 * p.sum_registers
    if not p.data.startswith("which"):
        kinds = p.data.split(" by ")
        parts = [
            filled(rng, kind, each, size)
            for kind, each, size in zip(
                [kinds[0], kinds[-1], kinds[0], kinds[0]], (a, b, a, d), sizes, strict=True
            )
        ]
        return *parts[:3], metadata(rng, a), parts[3]
    tile = (np.arange(TILE_BYTES // 2) + 0x400).astype("<u2")
    registers, one = np.zeros((4, 128, 2), "<u2"), 0x3C00
    for thread in range(128):
        row, column = thread % 32 // 4, thread % 4 * 2
        registers[[0, 3], thread] = [one * (row == column), one * (row == column + 1)]
    if p.data == "which a":
        tile[B_START // 2 :] = 0
        for k in range(p.n):
            tile[(B_START + k // 8 * (512 + 128) + k % 8 * 18) // 2] = one
    tile = tile.tobytes()
    return tile[:B_START], tile[B_START:], registers.tobytes(), metadata(rng, a), bytes(sizes[3])


def layouts(can_transpose):
    """Each mode, and then starts and base offsets that are out of step with the swizzle."""
    for swizzle, is_transposed in itertools.product(range(4), range(1 + can_transpose)):
        plain = Layout(swizzle, 2048, 1024, is_transposed=is_transposed)
        yield plain
        yield replace(plain, leading=1024 + 16, stride=256 + 32)
        for start, base in [(32, 0), (112, 0), (128, 0), (128, 1), (384 + 32, 3), (0, 5), (896, 7)]:
            yield replace(plain, start=start, base=base)


def cases():
    for types, selector in itertools.product(TYPES, (None, 0)):
        if types[1] == "b1" and selector is not None:
            continue
        plain, title = Product(types, selector=selector), f"{'.'.join(types)} selector {selector}"
        if types[0] == "s32":
            for data, saturates in itertools.product(("bits", "edge"), (False, types[1] != "b1")):
                yield f"{title} {data} {saturates}", replace(plain, data=data, saturates=saturates)
        else:
            for data in "bits close positive spread tiny edge zeros".split() + ["tiny by spread"]:
                yield f"{title} {data}", replace(plain, data=data)
            for data in ("spread", "zeros"):
                yield f"{title} {data} fresh", replace(plain, data=data, adds=False)
        yield f"{title} registers", replace(plain, a=None, n=8, scales=(-1, 1))
        if selector is not None and BITS[types[1]] > 8:
            yield f"{title} second pair", replace(plain, n=8, selector=1)
    halves = Product(TYPES[1], n=8)
    for scales in [(1, -1), (-1, 1), (-1, -1)]:
        for data in ("close", "zeros", "edge"):
            yield f"scales {scales} {data}", replace(halves, scales=scales, data=data)
    for selector in (None, 0):
        for k, layout in enumerate(layouts(True)):
            plain = replace(halves, selector=selector, n=16)
            yield f"a {k} selector {selector}", replace(plain, data="which a", a=layout)
            yield (
                f"b {k} selector {selector}",
                replace(plain, data="which b", a=None, b=layout, n=80),
            )
    for types, swizzle in itertools.product([TYPES[3], TYPES[8], TYPES[12]], (1, 2, 3)):
        for selector in (None, 0):
            layout = Layout(swizzle, 2048, 8 * ROW_BYTES[swizzle])
            p = Product(types, 8, a=layout, b=layout, selector=selector)
            yield f"{types[1]} swizzle {swizzle} selector {selector}", p
    for n, types in [(24, TYPES[12]), (136, TYPES[0]), (256, TYPES[2]), (256, TYPES[12])]:
        layout = Layout(1, 16, 1024)
        yield f"{types[1]} width {n}", Product(types, n, a=layout, b=layout)


def run(gpu, name, p, image):
    given = b"".join(inputs(name, p))
    gpu.write(image, given)
    descriptors = (p.a or p.b).descriptor(A_START), p.b.descriptor(B_START)
    gpu.launch(kernel(p), image, *descriptors, int(p.adds), shared=TILE_BYTES)
    size = 512 * p.sum_registers
    return gpu.read(image + len(given) - size, size)


def results(gpu, step=1):
    image = gpu.allocate(2**17)
    for name, p in list(cases())[::step]:
        yield name, run(gpu, name, p, image)
