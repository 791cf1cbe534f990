"""Tensor copies: loads, stores and reductions of one box each."""

import math
import random
import struct
from dataclasses import dataclass, replace

import numpy as np
from hopper.driver import move_tile
from hopper.maps import FIRST_REAL, SIZES, TYPES, Map
from hopper.values import numbers

TILE_BYTES, TENSOR_BYTES = 2**14, 2**17
SPANS = [0, 32, 64, 128]  # of the swizzles


@dataclass(frozen=True)
class Copy:
    action: str  # load, store, or a reduction's operation
    map: Map
    at: tuple
    offset: int = 0  # in the tile
    data: str = "counting"
    shifts: tuple = (0, 0, 0)  # of an im2col load


def kernel(action, rank, is_im2col):
    """The wait for a load gives up after a while, so a wrong count of bytes cannot hang a GPU. The
    word after the image says whether it ended."""
    box = "[%map, {" + ", ".join(f"%c{d}" for d in range(rank)) + "}]"
    if action == "load":
        shifts = ", {" + ", ".join(f"%s{d}" for d in range(rank - 2)) + "}"
        copy = f"""mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], %bytes;
            cp.async.bulk.tensor.{rank}d.shared::cluster.global{".im2col" * is_im2col}\
.mbarrier::complete_tx::bytes [%to], {box}, [%barrier]{shifts * is_im2col};
            mov.u32 %t, 0;
            again: mbarrier.test_wait.parity.shared.b64 %p, [%barrier], 0; @%p bra ended;
            add.u32 %t, %t, 1; setp.lt.u32 %q, %t, 20000; @%q bra again;
            ended: selp.u32 %t, 1, 0, %p; st.global.u32 [%image+{TILE_BYTES}], %t;
            //PROBE"""
    else:
        name = "cp.async" if action == "store" else "cp.reduce.async"
        operation = "" if action == "store" else f".{action}"
        copy = f"""{name}.bulk.tensor.{rank}d.global.shared::cta{operation}\
{".im2col_no_offs" * is_im2col}.bulk_group {box}, [%to];
            cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    return f""".entry k(.param .align 64 .b8 map[128], .param .u64 image,
        .param .align 4 .b8 n[40]) {{
        .reg .b64 %image, %map; .reg .b32 %t, %to, %bytes, %barrier, %c<5>; .reg .b16 %s<3>;
        .reg .pred %p, %q;
        ld.param.u64 %image, [image]; mov.u64 %map, map; cvta.param.u64 %map, %map;
        ld.param.u32 %to, [n]; mov.u32 %t, tile; add.u32 %to, %to, %t;
        add.u32 %barrier, %t, {TILE_BYTES}; ld.param.u32 %bytes, [n+4];
        {" ".join(f"ld.param.u32 %c{d}, [n+{8 + 4 * d}];" for d in range(5))}
        {" ".join(f"ld.param.u16 %s{d}, [n+{28 + 4 * d}];" for d in range(3))}
        mov.u32 %t, %tid.x; setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [%barrier], 1;
        {move_tile(TILE_BYTES, True)}
        fence.proxy.async; bar.sync 0; @!%p bra done;
        {copy}
        done: bar.sync 0; {move_tile(TILE_BYTES, False)} }}"""


def box_bytes(m):
    if m.pixels is not None:
        return m.box[0] * m.pixels * SIZES[m.type]
    counts = [-(-m.box[d] // m.steps[d]) for d in range(len(m.extents))]
    if m.interleave:
        return math.prod(counts) // counts[-2] * 16 * m.interleave
    return math.prod(counts[1:]) * m.box[0] * SIZES[m.type]


def strides_of(rng, extents, size, alignment=16):
    strides, stride = [], size
    for extent in extents[:-1]:
        stride = -(-stride * extent // alignment) * alignment + alignment * rng.randrange(2)
        strides.append(stride)
    return tuple(strides)


def random_copy(rng, action, rank, swizzle, is_stepped=False):
    """Its box often hangs over an edge. Only a load may start before the tensor."""
    kind = rng.choice([0, 1, 2, 4, 6, 7, 8, 9])
    size, most = SIZES[kind], [0, 0, 12, 5, 3, 3][rank]
    inner = rng.choice([SPANS[swizzle], 16 * rng.randint(1, SPANS[swizzle] // 16 or 9)]) or 48
    box = (inner // size, *(rng.randint(1, most) for _ in range(rank - 1)))
    extents = tuple(rng.randint(max(each - 1, 1), each + each // 2 + 1) for each in box)
    steps = (1, *(rng.randint(1, 3) if is_stepped else 1 for _ in range(4)))
    fill = rng.randrange(2) * (kind >= FIRST_REAL)
    m = Map(kind, extents, strides_of(rng, extents, size), box, steps, 0, swizzle, 0, fill)
    choices = [0, 0, 0, 1, 1, 2] + [-1, -1] * (action == "load")
    at = [rng.choice(choices) for _ in range(rank)]
    return Copy(action, m, (at[0] * 16 // size, *at[1:]), 128 * rng.choice([0, 0, 1, 2, 3, 5, 12]))


def interleaved_copy(rng, action, rank, interleave, is_stepped):
    kind = rng.choice([4, 6, 7, 8])
    inner = 16 // SIZES[kind] * rng.randint(1, 3)
    box = (inner, *(rng.randint(1, 3 if rank < 5 else 2) for _ in range(4)))
    extents = tuple(rng.randint(each, each + 2) for each in box[:rank])
    steps = tuple(rng.randint(1, 2) if is_stepped else 1 for _ in range(5))
    swizzle = 1 if interleave == 2 else rng.choice([0, 0, 1, 2, 3])
    strides = strides_of(rng, extents, 16 * interleave, 32)
    at = tuple(rng.choice([0, 0, 0, 1, -(action == "load")]) for _ in range(rank))
    return Copy(action, Map(kind, extents, strides, box, steps, interleave, swizzle), at)


def column_copy(rng, action, rank):
    kind, swizzle, is_load = rng.choice([1, 6, 7]), rng.randrange(4), action == "load"
    channels = (SPANS[swizzle] or 48) // SIZES[kind]
    extents = (channels + rng.choice([-4, 0, 8]), *(rng.randint(3, 5) for _ in range(rank - 2)), 2)
    lower = tuple(rng.randint(-2 * is_load, 1) for _ in range(3))
    upper = tuple(rng.randint(-1, is_load) for _ in range(3))
    steps = (1, *(rng.choice([1, 1, 2]) for _ in range(4)))
    m = Map(
        kind, extents, strides_of(rng, extents, SIZES[kind]), (channels,), steps, 0, swizzle,
        pixels=rng.randint(1, 40), lower=lower, upper=upper,
    )  # fmt: skip
    at = [rng.randint(lower[d], extents[d + 1] - 1 + upper[d]) for d in range(rank - 2)]
    shifts = tuple(rng.randint(0, 2) * is_load for _ in range(3))
    return Copy(action, m, (rng.choice([0, 16 // SIZES[kind]]), *at, rng.randrange(2)), 0,
                shifts=shifts)  # fmt: skip


REDUCTIONS = dict(
    add="u32 s32 u64 f16 bf16 f32 f64 f32ftz tf32 tf32ftz", min="u32 s32 u64 s64 f16 bf16",
    max="u32 s32 u64 s64 f16 bf16", inc="u32", dec="u32", xor="u32 s32 u64",
    **{"and": "u32 s32 u64", "or": "u32 s32 u64"},
)  # fmt: skip


def typed_copy(action, name, data, fill=0):
    kind = TYPES.index(name)
    inner = 256 // SIZES[kind]
    return Copy(action, Map(kind, (inner, 7), (256,), (inner, 8), fill=fill), (0, 0), data=data)


def cases():
    rng = random.Random("copies")
    for action in ("load", "store"):
        for rank in range(1, 6):
            for swizzle in range(4):
                for k in range(6):
                    name = f"{action} {rank}d swizzle {swizzle} {k}"
                    yield name, random_copy(rng, action, rank, swizzle, k >= 4)
    for name in TYPES:
        for data in ("bits", "edge", "tiny"):
            yield f"load {name} {data}", typed_copy("load", name, data, TYPES.index(name) >= 6)
            yield f"store {name} {data}", typed_copy("store", name, data)
    plain = typed_copy("load", "u16", "counting")
    for at in [(-128, 0), (128, 0), (0, 7), (0, -8), (-(2**31), 0), (0, 2**31 - 1)]:
        yield f"load far {at}", replace(plain, at=at)
    for action in ("load", "store"):
        for rank in (3, 4, 5):
            for k in range(10):
                yield f"{action} {rank}d im2col {k}", column_copy(rng, action, rank)
    for action, names in REDUCTIONS.items():
        for name in names.split():
            for data in ("bits", "close", "edge", "tiny"):
                yield f"{action} {name} {data}", typed_copy(action, name, data)
    for action in ("load", "store"):
        for step in (2, 3, 8):
            for swizzle in (0, 3):
                m = Map(1, (100, 7), (256,), (64, 4), (step, 1), swizzle=swizzle)
                yield f"{action} inner step {step} swizzle {swizzle}", Copy(action, m, (8, 1))
    for action in ("load", "store"):
        for rank in (3, 4, 5):
            for interleave in (1, 2):
                for k in range(6):
                    name = f"{action} {rank}d interleave {interleave} {k}"
                    yield name, interleaved_copy(rng, action, rank, interleave, k >= 4)


def contents(rng, copy, size):
    if copy.data == "counting":
        return np.arange(size // 2, dtype="<u2").tobytes()
    name = TYPES[copy.map.type].removesuffix("ftz")
    if copy.map.type >= FIRST_REAL:
        return numbers(rng, copy.data, name, size // SIZES[copy.map.type]).tobytes()
    if copy.data == "tiny":
        return (np.frombuffer(rng.randbytes(size), "<u4") % 4).astype("<u4").tobytes()
    return rng.randbytes(size)


def inputs(name, copy):
    """The bytes of the tensor and of the tile."""
    rng = random.Random(name)
    if copy.data != "counting":
        tensor, tile = contents(rng, copy, 2048), contents(rng, copy, 2048)
        return tensor.ljust(TENSOR_BYTES, b"\xee"), tile.ljust(TILE_BYTES, b"\xee")
    if copy.action == "load":
        return contents(rng, copy, TENSOR_BYTES), b"\xee" * TILE_BYTES
    return b"\xee" * TENSOR_BYTES, contents(rng, copy, TILE_BYTES)


def run(gpu, name, copy, tensor, image):
    """Returns the bytes of the destination."""
    m, given = copy.map, inputs(name, copy)
    gpu.write(tensor, given[0])
    gpu.write(image, given[1] + bytes(16))
    at = (*copy.at, 0, 0, 0, 0)[:5]
    values = struct.pack("10i", copy.offset, box_bytes(m), *at, *copy.shifts)
    text = kernel(copy.action, len(m.extents), m.pixels is not None)
    gpu.launch(text, gpu.encode(m, tensor), image, values, shared=TILE_BYTES + 16)
    if copy.action == "load":
        return gpu.read(image, TILE_BYTES + 16)
    return gpu.read(tensor, TENSOR_BYTES)


def results(gpu, step=1):
    tensor, image = gpu.allocate(TENSOR_BYTES), gpu.allocate(TILE_BYTES + 16)
    for name, copy in list(cases())[::step]:
        yield name, run(gpu, name, copy, tensor, image)
