"""What the PTX manual says that a tensor copy and a wgmma do, in NumPy."""

import itertools

import ml_dtypes
import numpy as np
from hopper import copies, products
from hopper.maps import FIRST_REAL, SIZES, TYPES
from hopper.products import A_START, B_START, BITS, ROW_BYTES

DTYPES = dict(
    u8="u1", s8="i1", u16="u2", u32="u4", s32="i4", u64="u8", s64="i8", f16="f2", f32="f4",
    tf32="f4", f64="f8", bf16=ml_dtypes.bfloat16, e4m3=ml_dtypes.float8_e4m3fn,
    e5m2=ml_dtypes.float8_e5m2,
)  # fmt: skip


def swizzled(addresses, span, base=0):
    return addresses ^ ((addresses // 128 - base) % (span // 16)) * 16


def rows_of(copy):
    """The coordinates of the box's rows, outermost first and without dimension 0."""
    m, at = copy.map, copy.at
    rank = len(at)
    if m.pixels is None:
        ranges = [range(at[d], at[d] + m.box[d], m.steps[d]) for d in range(1, rank)]
        return list(itertools.product(*ranges[::-1]))
    rows, pixel = [], list(at)
    for _ in range(m.pixels):
        rows.append([pixel[-1], *(pixel[d] + copy.shifts[d - 1] for d in range(rank - 2, 0, -1))])
        for d in range(1, rank):
            pixel[d] += m.steps[d]
            if d == rank - 1 or pixel[d] < m.extents[d] + m.upper[d - 1]:
                break
            pixel[d] = m.lower[d - 1]
    return rows


def reduced(action, old, new):
    if action in ("inc", "dec"):
        wraps = old >= new if action == "inc" else (old == 0) | (old > new)
        return np.where(wraps, *((0, old + 1) if action == "inc" else (new, old - 1)))
    names = {"min": "fmin", "max": "fmax", "add": "add"}
    return getattr(np, names.get(action, f"bitwise_{action}"))(old, new)


def is_documented(copy):
    """The manual does not say how tf32 is rounded, nor what a reduction makes of odd values."""
    m, name = copy.map, TYPES[copy.map.type]
    if copy.action in ("load", "store"):
        return not m.interleave and m.steps[0] == 1 and not name.startswith("tf32")
    return m.type < FIRST_REAL or (copy.data == "close" and not name.startswith("tf32"))


def copied(name, copy):
    """The bytes that copies.run should return."""
    m, size = copy.map, SIZES[copy.map.type]
    tensor, tile = (np.frombuffer(each, "u1").copy() for each in copies.inputs(name, copy))
    span, width = copies.SPANS[m.swizzle] or 16, m.box[0] * size
    along = copy.at[0] * size + np.arange(width)
    end = m.extents[0] * size
    end += -end % 16 * (copy.action != "load")  # against the manual, an H100 stores whole units
    for number, row in enumerate(rows_of(copy)):
        row = row[::-1]
        near = swizzled(copy.offset + number * max(width, span) + np.arange(width), span)
        inside = (along >= 0) & (along < end)
        inside &= all(0 <= x < extent for x, extent in zip(row, m.extents[1:], strict=True))
        far = (along + sum(x * stride for x, stride in zip(row, m.strides, strict=True)))[inside]
        if copy.action == "load":
            tile[near] = np.resize([0xF7, 0x7F], width) * m.fill
            tile[near[inside]] = tensor[far]
        elif copy.action == "store":
            tensor[far] = tile[near[inside]]
        else:
            kind = DTYPES[TYPES[m.type].removesuffix("ftz")]
            old, new = tensor[far].view(kind), tile[near[inside]].view(kind)
            tensor[far] = reduced(copy.action, old, new).astype(kind).view("u1")
    return tile.tobytes() + b"\1".ljust(16, b"\0") if copy.action == "load" else tensor.tobytes()


def lines_in(tile, origin, layout, count, size):
    """The bytes of `count` lines of `size` bytes, by the manual's table of canonical layouts."""
    span, (line, byte) = ROW_BYTES[layout.swizzle], np.indices((count, size))
    k, across = byte // 2, line * 2 + byte % 2
    if not layout.is_transposed:
        at = line % 8 * span + line // 8 * layout.stride
        at += byte % span + byte // span * layout.leading
    elif span == 16:
        at = across % 16 + across // 16 * layout.stride + k % 8 * 16 + k // 8 * layout.leading
    else:
        at = across % span + across // span * layout.leading + k % 8 * span + k // 8 * layout.stride
    return tile[swizzled(origin + layout.start + at, span, layout.base)]


def values_of(raw, name):
    raw = np.ascontiguousarray(raw)
    if name == "b1":
        return np.unpackbits(raw, axis=-1).astype("f8")
    if name == "tf32":
        raw = raw.view("u4") & np.uint32(0xFFFFE000)
    return raw.view(DTYPES[name]).astype("f8")


def spread_out(stored, metadata, p):
    """A sparse A with its zeros. `metadata` is by warp, row of 8, lane of 4 and digit."""
    if BITS[p.types[1]] == 8:
        digits = metadata.reshape(4, 8, 2, 2, 8).transpose(0, 3, 1, 2, 4).reshape(64, 16)
    else:
        digits = metadata.reshape(4, 8, 2, 2, 2, 4)[:, :, p.selector]
        digits = digits.transpose(0, 3, 1, 2, 4).reshape(64, 8)
    groups = np.arange(digits.shape[1])
    columns = np.stack([4 * groups + digits % 4, 4 * groups + digits // 4], -1).reshape(64, -1)
    if p.types[1] == "tf32":
        columns = 2 * groups + (digits == 14)
    whole = np.zeros((64, 2 * stored.shape[1]))
    np.put_along_axis(whole, columns, stored, 1)
    return whole


def sums_in(raw, p):
    """The matrix in the accumulators, which are by register and then by thread."""
    values = values_of(np.frombuffer(raw, "u1"), p.types[0])
    if p.types[0] == "f16":
        return values.reshape(-1, 2, 4, 8, 4, 2).transpose(2, 1, 3, 0, 4, 5).reshape(64, -1)
    return values.reshape(-1, 2, 2, 4, 8, 4).transpose(3, 1, 4, 0, 5, 2).reshape(64, -1)


def factors(name, p):
    """A, the transpose of B, and the old sums."""
    a_tile, b_tile, registers, metadata, sums = products.inputs(name, p)
    tile, is_sparse = np.frombuffer(a_tile + b_tile, "u1"), p.selector is not None
    a = np.frombuffer(registers, "u1").reshape(2, 2, 4, 8, 16).transpose(2, 1, 3, 0, 4)
    a = values_of(lines_in(tile, A_START, p.a, 64, 32) if p.a else a.reshape(64, 32), p.types[1])
    b = values_of(lines_in(tile, B_START, p.b, p.n, 32 << is_sparse), p.types[2])
    if is_sparse:
        pairs = np.frombuffer(metadata, "u1").astype(int)
        a = spread_out(a, np.stack([pairs % 16, pairs // 16], -1), p)
    if p.types[0] != "s32":
        a, b = a * p.scales[0], b * p.scales[1]
    return a, b, sums_in(sums, p) if p.adds else np.zeros((64, p.n))
