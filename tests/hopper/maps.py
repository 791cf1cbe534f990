"""Tensor maps: what the driver accepts, the bytes that it makes, and tensormap.replace."""

import ctypes as c
import random
from dataclasses import dataclass, replace

from hopper.driver import MAP_BYTES, Failure, move_tile

TYPES = "u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32ftz tf32 tf32ftz".split()
SIZES = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]
FIRST_REAL = TYPES.index("f16")
ADDRESS = 0x7F1234567800  # the driver never looks at what is there


@dataclass(frozen=True)
class Map:
    type: int
    extents: tuple
    strides: tuple
    box: tuple
    steps: tuple = (1, 1, 1, 1, 1)
    interleave: int = 0
    swizzle: int = 0
    promotion: int = 0
    fill: int = 0
    rank: int | None = None  # if it is not the count of the extents
    pixels: int | None = None  # of an im2col map, whose box[0] is its channels
    lower: tuple = ()
    upper: tuple = ()


PLAIN = Map(TYPES.index("f16"), (64, 20, 3), (128, 2560), (16, 4, 2))
COLUMNS = replace(PLAIN, pixels=8, lower=(0, 0, 0), upper=(0, 0, 0))


def changes():
    """Arguments at and beyond each limit."""
    for name, values in dict(
        type=range(-1, 18), rank=[0, 1, 2, 6], interleave=range(-1, 4), swizzle=range(-1, 8),
        promotion=range(-1, 5), fill=range(-1, 3),
        extents=[(0, 20, 3), (64, 20, 0), (2**32, 1, 1), (2**32 + 1, 1, 1), (64, 2**32, 2**32),
                 (1, 1, 1), (64, 1023, 1), (64, 1024, 1), (65535, 1, 1), (65536, 1, 1)],
        strides=[(0, 0), (16, 16), (8, 2560), (136, 2560), (128, 2568), (2560, 128),
                 (2**40 - 16, 2**36), (128, 2**40), (128, 2**17)],
        box=[(0, 4, 2), (16, 0, 2), (4, 4, 2), (12, 4, 2), (256, 4, 2), (264, 4, 2), (8, 256, 1),
             (8, 257, 1), (256, 256, 1), (256, 256, 2), (256, 227, 2), (256, 228, 2), (256, 229, 2),
             (256, 256, 256)],
        steps=[(0, 1, 1), (1, 0, 1), (2, 1, 1), (8, 8, 8), (9, 1, 1), (1, 1, 9), (1, 1, 1, 0, 9)],
    ).items():  # fmt: skip
        for value in values:
            yield {name: value}
    for kind in range(len(TYPES)):
        yield dict(type=kind, fill=1)
    for steps in [(2, 1, 1), (1, 2, 1), (1, 1, 2), (1, 3, 1)]:
        for box in [(256, 256, 2), (256, 256, 3), (256, 229, 4), (256, 229, 5)]:
            yield dict(steps=steps, box=box)
    for interleave in range(3):
        for swizzle in range(4):
            for inner in (1, 4, 16, 24, 32, 40, 64, 72):
                yield dict(interleave=interleave, swizzle=swizzle, box=(inner, 4, 2))
        yield dict(interleave=interleave, swizzle=1, rank=2)
        yield dict(interleave=interleave, swizzle=1, strides=(144, 2880))
        yield dict(interleave=interleave, swizzle=1, box=(64, 64, 16))


def column_changes():
    for pixels in (0, 1, 256, 1024, 1025):
        yield dict(pixels=pixels)
        yield dict(pixels=pixels, box=(256,))
    for rank, limit in [(3, 2**15), (4, 2**7), (5, 2**4)]:
        shape = dict(extents=(64, 9, 8, 7, 6)[:rank], strides=(128, 2048, 2**14, 2**17))
        for corner in (-limit - 1, -limit, -9, -8, -7, -6, -1, 6, 7, 8, 9, limit - 1, limit):
            for place in range(rank - 2):
                corners = tuple(corner * (k == place) for k in range(3))
                yield dict(shape, lower=corners)
                yield dict(shape, upper=corners)


def random_map(rng):
    kind, rank = rng.randrange(len(TYPES)), rng.randint(1, 5)
    return Map(
        kind, tuple(rng.randint(1, 2 ** rng.choice([2, 5, 9, 32])) for _ in range(rank)),
        tuple(16 * rng.getrandbits(rng.choice([4, 12, 36])) for _ in range(rank - 1)),
        (rng.choice([16, 32, 64, 128]) // SIZES[kind], *(rng.randint(1, 9) for _ in range(4))),
        tuple(rng.randint(1, 8) for _ in range(5)), rng.choice([0, 0, 0, 1, 2]), rng.randrange(4),
        rng.randrange(4), rng.randrange(2) * (kind >= FIRST_REAL),
    )  # fmt: skip


def encodings():
    """Yields a name, a map and an address."""
    for change in changes():
        yield f"tiled {change}", replace(PLAIN, **change), ADDRESS
    for change in [*changes(), *column_changes()]:
        yield f"im2col {change}", replace(COLUMNS, **change), ADDRESS
    for address in (0, 8, 16, ADDRESS + 16, 2**48, 2**56, 2**57 - 32, 2**57, 2**63):
        for interleave in (0, 2):
            m = replace(PLAIN, interleave=interleave, swizzle=1)
            yield f"address {address:#x} {interleave}", m, address
    rng = random.Random("maps")
    for k in range(200):
        yield f"random {k}", random_map(rng), ADDRESS


def outcome(function, *args, **more):
    try:
        return function(*args, **more)
    except Failure as failure:
        return f"error {failure}".encode()


def replacements():
    yield "global_address", "b64", f"{ADDRESS + 0x1230}"
    for rank in range(5):
        yield "rank", "b32", f"{rank}"
    for d in range(5):
        for field, values in dict(
            box_dim=[1, 24, 256], global_dim=[1, 70000, 2**32 - 1], element_stride=[1, 3, 8]
        ).items():
            for value in values:
                yield field, "b32", f"{d}, {value}"
    for d in range(4):
        for value in (16, 0x12340, 0xABCDEF1230):
            yield "global_stride", "b64", f"{d}, {value}"
    for field, count in dict(elemtype=13, interleave_layout=3, swizzle_mode=4, fill_mode=2).items():
        for value in range(count):
            yield field, "b32", f"{value}"


def replacing_kernel(space):
    """Makes each replacement in a map of its own."""
    base = "%image" if space == "global" else "tile"
    lines = [
        f"@%first tensormap.replace.tile.{field}.{space}.b1024.{kind} "
        f"[{base}+{MAP_BYTES * k}], {operands};"
        for k, (field, kind, operands) in enumerate(replacements())
    ]
    body = "\n".join(lines)
    if space != "global":
        body = f"{move_tile(2**14, True)} bar.sync 0; {body} bar.sync 0; {move_tile(2**14, False)}"
    return f""".entry k(.param .u64 image) {{ .reg .b64 %image; .reg .b32 %t; .reg .pred %first;
        ld.param.u64 %image, [image]; mov.u32 %t, %tid.x; setp.eq.u32 %first, %t, 0; {body} }}"""


def results(gpu, step=1):
    for name, m, address in list(encodings())[::step]:
        yield name, outcome(gpu.encode, m, address)
    for misalignment in (8, 32):
        yield f"misaligned {misalignment}", outcome(gpu.encode, PLAIN, ADDRESS, misalignment)
    plain = gpu.encode(PLAIN, ADDRESS)
    wide = gpu.encode(replace(PLAIN, interleave=2, swizzle=1), ADDRESS)
    starts = dict(plain=plain, wide=wide, zeros=bytes(MAP_BYTES))
    for start, given in starts.items():
        for address in (0, 8, ADDRESS + 16, ADDRESS + 4096, 2**57):
            moved = outcome(gpu.on_map, "cuTensorMapReplaceAddress", given, c.c_uint64(address))
            yield f"moved {start} {address:#x}", moved
    image = gpu.allocate(2**14)
    for start, space in [("plain", "global"), ("plain", "shared::cta"), ("zeros", "shared::cta")]:
        gpu.write(image, starts[start] * (2**14 // MAP_BYTES))
        gpu.launch(replacing_kernel(space), image, shared=2**14)
        for k, (field, _, operands) in enumerate(replacements()):
            made = gpu.read(image + MAP_BYTES * k, MAP_BYTES)
            yield f"replace {start} {space} {field} {operands}", made
