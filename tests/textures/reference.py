"""What each case should give, by the formulas of the CUDA programming guide and the PTX manual.

A fetch is worked out with exact weights. So it comes with a bound, which allows for weights that
have only 8 bits of fraction. The bound is infinite where the manuals promise nothing.
"""

import re
from itertools import product

import numpy as np
from textures.driver import AS_INTEGER, BORDER, CLAMP, MIRROR, NORMALIZED, SEAMLESS, SRGB, WRAP
from textures.samples import AXES, f4, i4

WEIGHT_STEP = 1 / 256
PACKED_FORMAT = 0x50

# For each face of a cubemap: the directions of its columns, of its rows, and of its centre.
FACES = np.array([
    [[0, 0, -1], [0, -1, 0], [1, 0, 0]], [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
    [[1, 0, 0], [0, 0, 1], [0, 1, 0]], [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
    [[1, 0, 0], [0, -1, 0], [0, 0, 1]], [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
])  # fmt: skip


def on_cube(directions):
    """The face that each direction points at, and the normalised coordinates on it."""
    faces = (directions @ FACES[:, 2].T).argmax(1)
    local = np.einsum("nij,nj->ni", FACES[faces], directions)
    return faces, (local[:, :2] / local[:, 2:] + 1) / 2


class Texture:
    def __init__(self, case):
        self.sampler = case.sampler
        self.flags = case.sampler["flags"]
        levels, view = case.levels, case.view or {}
        if "last_level" in view:
            layers = slice(view["first_layer"], view["last_layer"] + 1)
            levels = [each[layers] for each in levels[view["first_level"] : view["last_level"] + 1]]
        elif view:
            levels = [each.view(np.uint8) for each in levels]
        self.dtype = levels[0].dtype
        is_plain = self.dtype.itemsize == 4 or self.flags & AS_INTEGER
        self.returns_integers = self.dtype.kind != "f" and is_plain and not case.format
        self.levels = [self.values(each, case.format) for each in levels]
        self.channels = self.levels[0].shape[-1]
        self.border = np.array(case.sampler.get("border", [0] * 4), float)[: self.channels]
        if self.dtype != f4:  # the manuals do not say how the colour is converted
            self.border = np.where(self.border == 0, 0, np.nan)

    def values(self, texels, code):
        if code == PACKED_FORMAT:
            most = np.array([1023, 1023, 1023, 3])
            return (texels >> np.array([0, 10, 20, 30]) & most) / most
        if self.returns_integers or self.dtype.kind == "f":
            return texels.astype(float)
        values = np.maximum(texels / np.iinfo(self.dtype).max, -1)
        if self.flags & SRGB and self.dtype == np.uint8:
            x = values[..., :3]
            values[..., :3] = np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)
        return values

    def precision(self):
        """Of a result: relative to the largest texel, and absolute."""
        if self.returns_integers:
            return 0, 0
        return {"float32": (2**-22, 2**-126), "float16": (2**-10, 2**-24)}.get(
            self.dtype.name, (0, 2**-15)
        )


class Fetch:
    """One tex or tld4, for all the threads of a case."""

    def __init__(self, case):
        self.texture = Texture(case)
        self.words = case.body.split()[0].split(".")
        (geometry,) = set(self.words) & set(AXES)
        self.is_cube = "cube" in geometry
        self.is_normalized = self.is_cube or self.texture.flags & NORMALIZED
        inputs = np.pad(case.inputs, [(0, 0), (0, 16 - case.inputs.shape[1])])
        self.floats, self.integers = inputs.view(f4).astype(float), inputs.view(i4)
        first = int(geometry.startswith("a"))
        self.columns = slice(first, first + AXES[geometry])
        self.at = self.floats[:, self.columns]
        faces = 6 if self.is_cube else 1
        last_layer = len(self.texture.levels[0]) // faces - 1
        self.layer = np.minimum(inputs[:, 0], last_layer).astype(int) * faces * first
        self.face = np.zeros_like(self.layer)
        if self.is_cube:
            self.face, self.at = on_cube(self.at)
        self.axes = self.at.shape[1]
        self.offsets = self.integers[:, 5 : 5 + self.axes] * ("{%r5" in case.body)
        self.is_specified = np.full(
            len(inputs), case.geometry != "linear" or self.words[-1] == "s32"
        )
        reach = 32 if self.words[0] == "tld4" else 8
        self.is_specified &= ((self.offsets >= -reach) & (self.offsets < reach)).all(1)

    def sizes(self, level):
        return np.array(self.texture.levels[level].shape[2::-1][: self.axes])

    def across_edges(self, level, indices):
        """A corner's missing texel is NaN."""
        size = self.sizes(level)
        local = np.column_stack([(2 * indices + 1) / size - 1, np.ones(len(indices))])
        faces, at = on_cube(np.einsum("nij,ni->nj", FACES[self.face], local))
        x, y = np.clip(at * size, 0, size - 1).astype(int).T
        is_corner = ((indices < 0) | (indices >= size)).all(1, keepdims=True)
        return np.where(is_corner, np.nan, self.texture.levels[level][self.layer + faces, y, x])

    def texels(self, level, indices):
        if self.texture.flags & SEAMLESS:
            return self.across_edges(level, indices)
        is_border = np.zeros(len(indices), bool)
        at = [0, 0, self.layer + self.face]
        for axis, (index, size) in enumerate(zip(indices.T, self.sizes(level), strict=True)):
            mode = self.texture.sampler["modes"][axis]
            mode = mode if self.is_normalized or mode == BORDER else CLAMP
            folded = index % (2 * size)
            repeated = {WRAP: index % size, MIRROR: np.minimum(folded, 2 * size - 1 - folded)}
            at[axis] = repeated.get(mode, np.clip(index, 0, size - 1))
            is_border |= (mode == BORDER) & (at[axis] != index)
        found = self.texture.levels[level][at[2], at[1], at[0]]
        return np.where(is_border[:, None], self.texture.border, found)

    def in_texels(self, level):
        return self.at * (self.sizes(level) if self.is_normalized else 1) + self.offsets

    def taps(self, level):
        """The texels, and their weights."""
        at = self.in_texels(level)
        if not self.texture.sampler["linear"] or self.texture.returns_integers:
            return [self.texels(level, np.floor(at).astype(int))], [np.ones(len(at))]
        first, fraction = np.divmod(at - 0.5, 1)
        steps = list(product((0, 1), repeat=self.axes))
        texels = np.array([self.texels(level, first.astype(int) + step) for step in steps])
        if self.texture.flags & SEAMLESS:
            texels = np.where(np.isnan(texels), np.nanmean(texels, 0), texels)
        return list(texels), [np.where(step, fraction, 1 - fraction).prod(1) for step in steps]

    def by_gradients(self):
        lengths = []
        for first in (8, 11):
            rate = self.floats[:, first : first + (3 if self.is_cube else self.axes)]
            if self.is_cube:
                moved = np.einsum(
                    "nij,nj->ni", FACES[self.face], self.floats[:, self.columns] + rate * 1e-7
                )
                rate = ((moved[:, :2] / moved[:, 2:] + 1) / 2 - self.at) / 1e-7
            lengths.append(np.linalg.norm(rate * self.sizes(0), axis=1))
        return np.log2(np.maximum(*lengths))

    def level(self):
        how = self.texture.sampler
        level = self.by_gradients() if "grad" in self.words else self.floats[:, 4]
        self.is_specified &= ~np.isnan(level) & (how.get("least", 0) <= how.get("most", 0))
        level = np.clip(
            np.nan_to_num(level) + how.get("bias", 0), how.get("least", 0), how.get("most", 0)
        )
        level = np.clip(level, 0, len(self.texture.levels) - 1)
        if how.get("mip_linear"):
            return level
        self.is_specified &= abs(level % 1 - 0.5) > 2 * WEIGHT_STEP
        return np.round(level)

    def sampled(self):
        chosen = self.level()[:, None]
        total, least, most = 0, np.inf, -np.inf
        for level in range(len(self.texture.levels)):
            share = np.maximum(1 - abs(chosen - level), 0)
            is_near = abs(chosen - level) < (
                1 + 2 * WEIGHT_STEP if self.texture.sampler.get("mip_linear") else 1
            )
            for texels, weights in zip(*self.taps(level), strict=True):
                total = total + np.where(is_near, texels * weights[:, None] * share, 0)
                least = np.where(is_near, np.minimum(least, texels), least)
                most = np.where(is_near, np.maximum(most, texels), most)
        largest = np.maximum(abs(least), abs(most))
        relative, absolute = self.texture.precision()
        steps = self.axes + 2 * (len(self.texture.levels) > 1) + bool(self.texture.flags & SEAMLESS)
        return total, (most - least) * steps * WEIGHT_STEP + largest * relative + absolute

    def indexed(self):
        """Only linear memory is promised to read as zeros outside."""
        indices = self.integers[:, self.columns] + self.offsets
        values = np.full((len(indices), self.texture.channels), 0.0 if self.axes == 1 else np.nan)
        for level in range(len(self.texture.levels)):
            is_inside = ((indices >= 0) & (indices < self.sizes(level))).all(1)
            is_read = is_inside & (self.integers[:, 4] == level)
            values[is_read] = self.texels(level, indices)[is_read]
        return values, abs(values) * self.texture.precision()[0] + self.texture.precision()[1]

    def gathered(self):
        first, fraction = np.divmod(self.in_texels(0) - 0.5, 1)
        self.is_specified &= (fraction < 1 - WEIGHT_STEP).all(1)
        channel = "rgba".index(self.words[1])
        steps = (0, 1), (1, 1), (1, 0), (0, 0)
        values = np.stack(
            [self.texels(0, first.astype(int) + step)[:, channel] for step in steps], 1
        )
        return values, abs(values) * 2**-23

    def excess(self, results):
        """For each specified result, how far it is from the formula's, as a share of the bound."""
        if self.words[0] == "tld4":
            expected, bound = self.gathered()
        else:
            expected, bound = self.indexed() if self.words[-1] == "s32" else self.sampled()
        if self.words[-2].startswith("f16"):
            actual = results[:, :2].copy().view(np.float16)
            bound = bound + abs(expected) * 2**-10 + 2**-24
        elif self.texture.returns_integers:
            actual = results.view(i4 if self.texture.dtype.kind == "i" else np.uint32)
        else:
            actual = results.view(f4)
        error = abs(actual[:, : expected.shape[1]] - expected)
        is_checked = self.is_specified[:, None] & np.isfinite(expected) & np.isfinite(bound)
        return np.where(error == 0, 0, error / bound)[is_checked]


def excess(case, results):
    with np.errstate(all="ignore"):
        return Fetch(case).excess(results)


def answers(case):
    """Of queries. An answer that the manual leaves open is None."""
    rows = []
    for (level,) in case.inputs.view(i4):
        row = []
        for has_level, word in re.findall(r"q\.(level\.)?(\w+)", case.body):
            chosen = level if has_level else 0
            known = {"num_mipmap_levels": len(case.levels)}
            if 0 <= chosen < len(case.levels):
                depth, height, known["width"], _ = case.levels[chosen].shape
                known["height"] = None if "1d" in case.geometry else height
                known["depth"] = depth if case.geometry == "3d" else None
                known["array_size"] = depth if case.geometry in ("a1d", "a2d") else None
            row.append(known.get(word))
        rows.append(row)
    return rows


def formatted(values, dtype, is_normalized):
    """What a formatted store makes of 32-bit values."""
    if dtype.kind == "f":
        with np.errstate(all="ignore"):
            return values.view(f4).astype(dtype)
    limits = np.iinfo(dtype)
    if is_normalized:
        with np.errstate(all="ignore"):
            fractions = np.nan_to_num(values.view(f4).astype(float))
        return np.rint(np.clip(fractions, max(limits.min, -1), 1) * limits.max).astype(dtype)
    integers = values.view(i4 if dtype.kind == "i" else np.uint32).astype(np.int64)
    return np.clip(integers, limits.min, limits.max).astype(dtype)


def after_access(case):
    """What a surface's case gives: the loaded words, or the texels after the writes."""
    words = re.search(r"su(?:ld|st|red)\S+", case.body)[0].split(".")
    (geometry,) = set(words) & set(AXES)
    texels = case.levels[0].copy()
    rows = texels.view(np.uint8).reshape(*texels.shape[:2], -1)
    width = int(words[-2][1:]) // 8
    size = width * int(words[-3][1] if words[-3] in ("v2", "v4") else 1)
    if words[:2] == ["sust", "p"]:
        size = texels[0, 0, 0].nbytes
    loaded = np.zeros((len(case.inputs), 16), np.uint8)
    for inputs, into in zip(case.inputs, loaded, strict=True):
        given = inputs.view(i4).tolist()
        layer = given.pop(0) % 2**32 if geometry.startswith("a") else 0
        x, y, z = (given[: AXES[geometry]] + [0, 0])[:3]
        at = np.array([z + layer, y, x * (size if words[1] == "p" else 1)])
        inside = np.clip(at, 0, np.array(rows.shape) - [1, 1, size])
        if words[-1] == "zero" and (at != inside).any():
            continue
        cell = rows[inside[0], inside[1], inside[2] :][:size]
        if words[0] == "suld":
            into[:size] = cell
        elif words[0] == "sured":
            kind = texels.dtype.kind if words[1] == "p" else {"s": "i"}.get(words[-2][0], "u")
            combine = {
                "add": np.add,
                "min": np.minimum,
                "max": np.maximum,
                "and": np.bitwise_and,
                "or": np.bitwise_or,
            }
            word = cell.view(f"{kind}{size}")
            word[:] = combine[words[2]](word, inputs[4:6].view(word.dtype)[:1])
        elif words[1] == "p":
            channels = inputs[4 : 4 + texels.shape[-1]]
            cell.view(texels.dtype)[:] = formatted(channels, texels.dtype, case.format)
        else:
            stored = np.array([0x01020304 if width == 4 else 0x56781234, 0, 0, 0], np.uint32)
            cell[:] = stored.view(np.uint8)[:size]
    return loaded.view(np.uint32) if words[0] == "suld" else texels
