"""The cases, by family. Each family is a function that yields them."""

from itertools import product

import numpy as np
from textures.driver import (
    AS_INTEGER,
    BORDER,
    CLAMP,
    EXACT_TRILINEAR,
    GATHER,
    MIRROR,
    NORMALIZED,
    SEAMLESS,
    SRGB,
    SURFACE,
    WRAP,
)
from textures.samples import (
    EDGES,
    SHAPES,
    Case,
    coordinates,
    f4,
    i4,
    level_marks,
    mipmap,
    nudged,
    place,
    positions,
    random_texels,
    sampler,
    seeded,
    tex,
    vector,
    words,
)

BOTH = 0, 1
FOUR_BYTES, FOUR_FLOATS = 0x03, 0x18  # formats of views
COLOUR = 50, 60, 70, 80
INTEGERS = "uint8", "int8", "uint16", "int16", "uint32", "int32"
MIPMAPS = {
    "1d": (1, 1, 100), "2d": (1, 50, 100), "3d": (20, 12, 30), "a1d": (3, 1, 40),
    "a2d": (3, 20, 33), "cube": (6, 32, 32), "acube": (12, 16, 16),
}  # fmt: skip


def geometries():
    modes = WRAP, CLAMP, MIRROR, BORDER, (BORDER, WRAP, MIRROR)
    for kind, mode, linear, normalized in product(SHAPES, modes, BOTH, BOTH):
        name = f"geom/{kind}/{mode}/{linear}/{normalized}"
        rng = seeded(name)
        texture = (
            kind,
            [positions(*SHAPES[kind])],
            sampler(mode, linear, NORMALIZED * normalized, border=COLOUR),
        )
        inputs = words(*coordinates(rng, kind, 64, normalized))
        if kind != "linear":
            yield Case(name, *texture, tex(kind), inputs)
        if "cube" in kind:
            continue
        indices = [np.floor(x).astype(int) for x in coordinates(rng, kind, 32, 0, beyond=0.6)]
        if kind != "1d":
            yield Case(f"{name}/int", *texture, tex(kind, coordinate="s32"), words(*indices))
        offsets = rng.randint(-8, 8, (3, 48))
        offsets[:, 40:] = rng.randint(-40, 40, (3, 8))
        inputs = words(*coordinates(rng, kind, 48, normalized), 0, *offsets)
        # On a GPU, a negative offset in 1D also moves the row, which only a border shows.
        if kind != "linear" and (kind, mode) != ("1d", BORDER):
            yield Case(f"{name}/off", *texture, tex(kind, offsets=True), inputs)
        if not linear and kind != "1d":
            body = tex(kind, coordinate="s32", offsets=True)
            yield Case(f"{name}/intoff", *texture, body, words(*indices, 0, *offsets[:, 16:]))


def precision():
    """Coordinates within a few floats of where a texel or a weight changes."""
    for mode, linear, width in product((WRAP, CLAMP), BOTH, (7, 1000, 16383, 100003)):
        name = f"coord/{mode}/{linear}/1/{width}"
        rng = seeded(name)
        texel = rng.randint(-2 * width, 3 * width, 400)
        texel[:250] = rng.randint(0, width, 250)
        texel[:60] = rng.randint(-2, 3, 60)
        ties = texel + (rng.randint(0, 256, 400) + 0.5) / 256 * linear
        nearest = nudged(rng, ties / width, 4)
        near = ties[:200] + rng.uniform(-1, 1, 200) * 2.0 ** rng.randint(-18, -7, 200)
        x = np.arange(width)
        texels = np.stack([x // 2 * 2 + 2, x % 2, 1 - x % 2, x % 4 // 2], -1).astype(f4)[None, None]
        inputs = words(np.concatenate([EDGES, nearest, near / width]))
        yield Case(name, "1d", [texels], sampler(mode, linear, NORMALIZED), tex("1d"), inputs)


def long_axes():
    shapes = (
        (1, 7, 8192),
        (1, 9001, 7),
        (1, 3, 65536),
        (1, 3, 70001),
        (2048, 7, 7),
        (2049, 7, 7),
        (7, 3, 9001),
    )
    for shape in shapes:
        geometry = "3d" if shape[0] > 1 else "2d"
        name = f"long/{shape}"
        rng = seeded(name)
        at = [nudged(rng, rng.randint(1, max(size, 2), 64) / size, 6) for size in shape[::-1]]
        how = sampler(CLAMP, 0, NORMALIZED)
        yield Case(name, geometry, [positions(*shape)], how, tex(geometry), words(*at))


def trilinear_optimization():
    texels = mipmap("2d", (1, 8, 8), level_marks, 3)
    inputs = words(0.5, 0.5, 0, 0, np.arange(300) / 256)
    for anisotropy in 2, 4, 8, 16:
        how = sampler(CLAMP, 1, NORMALIZED, mip_linear=1, most=9, anisotropy=anisotropy)
        yield Case(f"ramp/{anisotropy}", "2d", texels, how, tex("2d", level="level"), inputs)


def sizes():
    for kind, opcode in product(MIPMAPS, ("txq", "suq")):
        asked = enumerate(["width", "height", "depth"])
        body = "".join(f"{opcode}.{word}.b32 %o{k}, [%t];" for k, word in asked)
        how = sampler() if opcode == "txq" else None
        yield Case(
            f"size/{opcode}/{kind}", kind, [positions(*SHAPES[kind])], how, body, words(0), SURFACE
        )


def level_arithmetic():
    shapes = {"1d": (1, 1, 8), "2d": (1, 8, 8), "3d": (8, 8, 8)}
    for geometry, kind, linear in product(shapes, ("normal", "half", "uint8", "int16"), BOTH):
        name = f"mipmath/{geometry}/{kind}/{linear}"
        rng = seeded(name)
        extents = [each.shape for each in mipmap(geometry, shapes[geometry], positions, 3)]
        texels = [random_texels(rng, kind, size) for size in extents]
        how = sampler(WRAP, linear, NORMALIZED | EXACT_TRILINEAR, mip_linear=1, most=9)
        at = coordinates(rng, geometry, 128, 1, shapes[geometry], 0)
        inputs = words(*at, rng.randint(0, 512, 128) / 256)
        yield Case(name, geometry, texels, how, tex(geometry, level="level"), inputs)


def arithmetic():
    kinds = (
        "near",
        "normal",
        "wide",
        "special",
        "half",
        "halfbits",
        "halfspecial",
        *INTEGERS[:4],
        "srgb",
    )
    shapes = {"1d": (1, 1, 512), "2d": (1, 32, 32), "3d": (8, 8, 8)}
    for kind, (geometry, shape) in product(kinds, shapes.items()):
        name = f"math/{kind}/{geometry}"
        rng = seeded(name)
        texels = random_texels(rng, kind.replace("srgb", "uint8"), (*shape, 4))
        at = coordinates(rng, geometry, 600, 0, shape, 0)
        at[0][:60] = np.floor(at[0][:60]) + 0.5
        how = sampler(CLAMP, 1, SRGB * (kind == "srgb"))
        yield Case(name, geometry, [texels], how, tex(geometry), words(*at))


def formats():
    kinds = *INTEGERS, "halfbits", "halfspecial", "special", "normal"
    for kind, channels, flags, linear in product(kinds, (1, 2, 4), (0, AS_INTEGER, SRGB), BOTH):
        name = f"format/{kind}/{channels}/{flags}/{linear}"
        rng = seeded(name)
        texels = random_texels(rng, kind, (1, 7, 13, channels))
        how = sampler(BORDER, linear, flags, border=(0.3, -0.7, 1.7, 200.6))
        inputs = words(*coordinates(rng, "2d", 32, 0, beyond=0.15))
        returns_integers = kind in INTEGERS and (flags == AS_INTEGER or "32" in kind)
        if not (linear and returns_integers):
            yield Case(name, "2d", [texels], how, tex("2d"), inputs)
        if channels != 2 and flags != SRGB and not linear:
            row = texels.reshape(1, 1, -1, channels)
            inputs = words(rng.randint(-10, 100, 16))
            yield Case(f"{name}/lin", "linear", [row], how, tex("1d", "u32", "s32"), inputs)


def normalized_formats():
    kinds = (
        (0xC0, "uint8", 1),
        (0xC2, "uint8", 4),
        (0xC4, "uint16", 2),
        (0xC8, "int8", 4),
        (0xC9, "int16", 1),
        (0x50, "uint32", 1),
    )
    for (code, kind, channels), flags, linear in product(kinds, BOTH, BOTH):
        name = f"norm/{code}/{flags}/{linear}"
        rng = seeded(name)
        texels = random_texels(rng, kind, (1, 7, 13, channels))
        inputs = words(*coordinates(rng, "2d", 96, 0))
        how = sampler(CLAMP, linear, flags)
        yield Case(
            name, "2d", [texels], how, tex("2d"), inputs, format=code, channels=4 * (code == 0x50)
        )


def half_results():
    for kind, result, linear in product(("normal", "halfbits", "uint8"), ("f16", "f16x2"), BOTH):
        name = f"dest/{kind}/{result}/{linear}"
        rng = seeded(name)
        texels = random_texels(rng, kind, (1, 7, 13, 4))
        inputs = words(*coordinates(rng, "2d", 64, 0))
        yield Case(name, "2d", [texels], sampler(CLAMP, linear), tex("2d", result), inputs)


def gathers():
    ways = (
        (WRAP, "r", "ids"),
        (CLAMP, "g", "ids"),
        (MIRROR, "r", "ids"),
        (BORDER, "g", "ids"),
        (CLAMP, "b", "uint8"),
        (BORDER, "a", "halfbits"),
    )
    for geometry, (mode, channel, kind), normalized in product(
        ("2d", "a2d", "cube", "acube", "pitched"), ways, BOTH
    ):
        name = f"gather/{geometry}/{mode}/{channel}/{kind}/{normalized}"
        rng = seeded(name)
        shape = SHAPES[geometry]
        texels = positions(*shape) if kind == "ids" else random_texels(rng, kind, (*shape, 4))
        at = coordinates(rng, geometry, 48, normalized)
        if geometry == "2d" and not normalized:
            at[0][:24] = np.floor(at[0][:24]) + 0.5 - rng.uniform(0, 1 / 200, 24)
        how = sampler(mode, 0, NORMALIZED * normalized, border=COLOUR)
        body = tex(
            geometry, opcode=f"tld4.{channel}", offsets=normalized and "cube" not in geometry
        )
        inputs = words(*at, 0, *rng.randint(-40, 40, (2, 48)))
        yield Case(
            name, geometry, [texels], how, body, inputs, GATHER * (geometry == "2d" and normalized)
        )


def cubemaps():
    rng = seeded("cube")
    inputs = words(*rng.uniform(-1, 1, (3, 3000)))
    yield Case(
        "cube/fine",
        "cube",
        [positions(6, 500, 500)],
        sampler(CLAMP, 1, NORMALIZED),
        tex("cube"),
        inputs,
    )
    near_edges = rng.choice([-1, 1], (3, 800)) * rng.uniform(0.55, 1, (3, 800))
    how = sampler(WRAP, 1, NORMALIZED | SEAMLESS)
    for kind in ("normal", "uint8"):
        texels = random_texels(rng, kind, (6, 4, 4, 4))
        yield Case(
            f"cube/seammath/{kind}", "cube", [texels], how, tex("cube"), words(*near_edges[:, :300])
        )


def levels():
    for (kind, shape), linear, between in product(MIPMAPS.items(), BOTH, BOTH):
        name = f"mip/{kind}/{linear}/{between}/1"
        rng = seeded(name)
        how = sampler(WRAP, linear, NORMALIZED | EXACT_TRILINEAR, mip_linear=between, most=9)
        texture = kind, mipmap(kind, shape, positions, 5), how
        at = coordinates(rng, kind, 64, 1, shape)
        inputs = words(*at, rng.uniform(-0.5, 5, 64), *rng.randint(-2, 2, (3, 64)))
        yield Case(name, *texture, tex(kind, level="level", offsets="cube" not in kind), inputs)
        if "cube" not in kind and kind != "1d" and not linear:
            inputs = words(*rng.randint(-1, 6, (4, 32)), rng.randint(-1, 7, 32))
            yield Case(f"{name}/int", *texture, tex(kind, coordinate="s32", level="level"), inputs)


def level_limits():
    asked = np.concatenate([EDGES, np.arange(-64, 2100) / 1024, np.arange(0, 8, 1 / 16)])
    filters = (0, 0), (1, 0), (1, EXACT_TRILINEAR)
    limits = (0.3, 0, 9), (-0.777, 1.3, 3.61), (0, 0, 0), (0, 3, 2), (20, -1, 99)
    ways = [*product(filters, [(0, 0, 9)]), *product(filters, limits)]
    for number, ((between, flags), (bias, least, most)) in enumerate(ways):
        how = sampler(
            CLAMP, 1, NORMALIZED | flags, mip_linear=between, bias=bias, least=least, most=most
        )
        texture = "2d", mipmap("2d", (1, 64, 64), level_marks, 7), how
        yield Case(
            f"lod/{number}", *texture, tex("2d", level="level"), words(0.5, 0.5, 0, 0, asked)
        )
        yield Case(f"lod/{number}/base", *texture, tex("2d"), words(np.arange(8) / 8, 0.5))


def gradients():
    for kind, shape in MIPMAPS.items():
        name = f"grad/{kind}/0"
        rng = seeded(name)
        rates = rng.standard_normal((6, 1500)) * 2 ** rng.uniform(0, 3, 1500) / shape[2]
        rates[3:, :400] = rates[2, :200] = rates[1, 400:500] = rates[3, 400:500] = 0
        how = sampler(WRAP, 1, NORMALIZED | EXACT_TRILINEAR, mip_linear=1, most=9)
        inputs = words(*coordinates(rng, kind, 1500, 1, shape), 0, 0, 0, 0, *rates)
        yield Case(
            name, kind, mipmap(kind, shape, level_marks, 5), how, tex(kind, level="grad"), inputs
        )


def views():
    rng = seeded("aniso")
    how = sampler(WRAP, 1, NORMALIZED, mip_linear=1, most=9, anisotropy=8)
    inputs = words(*coordinates(rng, "2d", 64, 1), rng.uniform(0, 2, 64))
    texels = mipmap("2d", (1, 16, 16), positions, 3)
    yield Case("aniso/level", "2d", texels, how, tex("2d", level="level"), inputs)

    levels = {"first_level": 1, "last_level": 3, "first_layer": 1, "last_layer": 3}
    part = {"format": FOUR_FLOATS, "width": 16, "height": 16, "depth": 5, **levels}
    texture = "a2d", mipmap("a2d", (5, 16, 16), positions, 5), sampler(CLAMP, 0, NORMALIZED, most=9)
    inputs = words(*coordinates(rng, "a2d", 64, 1), rng.uniform(0, 4, 64))
    yield Case("view/levels", *texture, tex("a2d", level="level"), inputs, view=part)

    as_bytes = {"format": FOUR_BYTES, "width": 13, "height": 7}
    texture = "2d", [random_texels(rng, "uint32", (1, 7, 13, 1))], sampler()
    inputs = words(*coordinates(rng, "2d", 16, 0))
    yield Case("view/format", *texture, tex("2d"), inputs, view=as_bytes)


def queries():
    asked = "width", "height", "depth"
    body = "".join(f"txq.level.{word}.b32 %o{k}, [%t], %r0;" for k, word in enumerate(asked))
    for kind, count in product(MIPMAPS, (1, 3)):
        how = sampler(MIRROR, 0, NORMALIZED * (count > 1), most=9)
        texels = mipmap(kind, SHAPES[kind], positions, count)
        yield Case(f"txq/{kind}/{count}/2", kind, texels, how, body, words(np.arange(-1, 5)))


SURFACES = "1d", "2d", "3d", "a1d", "a2d", "cube"
ELEMENTS = (
    ("b8", 1, "{%h0}"),
    ("b32", 4, "{%o0}"),
    ("v2.b16", 4, "{%h0,%h1}"),
    ("v4.b32", 16, "{%o0,%o1,%o2,%o3}"),
)


def surface_transfers():
    for kind, mode, dtype, channels, element in product(
        SURFACES, ("clamp", "zero"), ("uint8", "uint32"), (1, 4), ELEMENTS
    ):
        spelling, size, registers = element
        name = f"{kind}/{mode}/{dtype}/{channels}/{spelling}"
        rng = seeded(f"suld/{name}")
        depth, height, width = SHAPES[kind]
        texels = random_texels(rng, dtype, (depth, height, width, channels))
        row = texels[0, 0].nbytes
        if row % size:
            continue
        at = [
            rng.randint(-2, row // size + 3, 24) * size,
            rng.randint(-1, height + 1, 24),
            rng.randint(-1, depth + 1, 24),
        ]
        geometry = kind.replace("cube", "a2d")
        inputs = words(*(at[2:] + at[:2] if geometry.startswith("a") else at))
        suffix = f"b.{geometry}.{spelling}.{mode}"
        if "2" in kind or channels == 1:
            packing = "mov.b32 %o0,{%h0,%h1};" * ("%h" in registers)
            body = f"mov.b16 %h1, 0; suld.{suffix} {registers}, {place(geometry)};{packing}"
            yield Case(f"suld/{name}", kind, [texels], None, body, inputs, SURFACE)
        if (dtype, channels) == ("uint8", 1) or kind == "1d":
            values = "mov.b16 %h0, 0x1234; mov.b16 %h1, 0x5678; mov.b32 %o0, 0x01020304;"
            body = f"{values} sust.{suffix} {place(geometry)}, {registers};"
            yield Case(f"sust/{name}", kind, [texels * 0], None, body, inputs[:8], SURFACE)


def formatted_stores():
    normalized = {"uint8": 0xC0, "uint16": 0xC3, "int8": 0xC6, "int16": 0xC9}
    for kind, channels in product((*INTEGERS, "half", "normal"), (1, 4)):
        name = f"sustp/{kind}/{channels}/4"
        rng = seeded(name)
        integers = [rng.randint(-reach, reach, (8, 4)).astype(i4) for reach in (300, 70000)]
        floats = rng.standard_normal((8, 4)).astype(f4), EDGES.reshape(-1, 4)
        values = np.concatenate([*integers, *(each.view(i4) for each in floats)])
        store = (
            None,
            f"sust.p.1d.v4.b32.zero [%t, {{%r0}}], {vector(4, 4)};",
            words(np.arange(36), 0, 0, 0, *values.T),
            SURFACE,
        )
        yield Case(name, "1d", [random_texels(rng, kind, (1, 1, 40, channels))], *store)
        if kind in normalized:
            texels = random_texels(rng, kind, (1, 1, 40, channels))
            yield Case(f"{name}/norm", "1d", [texels], *store, normalized[kind] + channels // 2)


def reductions():
    forms = [
        *product("b", ("add", "min", "max"), ("u32", "s32")),
        *product("b", ("and", "or"), ["b32"]),
        *product("p", ("add", "min", "max"), ["b32"]),
        ("b", "add", "u64"), ("b", "min", "s64"), ("p", "max", "b64"),
    ]  # fmt: skip
    for kind, (unit, operation, spelling), mode in product(
        ("uint32", "int32"), forms, ("zero", "clamp")
    ):
        name = f"sured/{kind}/{unit}/{operation}/{spelling}/{mode}"
        rng = seeded(name)
        size = int(spelling[1:]) // 8
        texels = random_texels(rng, kind, (1, 3, 4, size // 4))
        opcode = f"sured.{unit}.{operation}.2d.{spelling}.{mode}"
        value = "%r4" if size == 4 else "%d0"
        body = f"mov.b64 %d0, {{%r4,%r5}}; {opcode} [%t, {{%r0,%r1}}], {value};"
        x = rng.randint(-1, 5, 32) * (size if unit == "b" else 1)
        inputs = words(x, rng.randint(-1, 4, 32), 0, 0, *random_texels(rng, "int32", (2, 32)))
        yield Case(name, "2d", [texels], None, body, inputs, SURFACE)


FAMILIES = [
    geometries, precision, arithmetic, formats, normalized_formats, half_results, gathers, cubemaps,
    levels, level_arithmetic, level_limits, gradients, views, queries, surface_transfers,
    formatted_stores, reductions, long_axes, trilinear_optimization, sizes,
]  # fmt: skip
