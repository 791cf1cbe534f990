"""Shapes and axes, as NumPy takes them."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from ._errors import InvalidError, ShapeError

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | tuple[int, ...] | None
T = TypeVar("T")


def as_shape(given: ShapeLike) -> Shape:
    if type(given) is int or not isinstance(given, Iterable):
        return (operator.index(given),)
    return tuple([operator.index(each) for each in given])


def place(shape: Shape, axis: int) -> int:
    """The axis, counted from the front."""
    if not -len(shape) <= operator.index(axis) < len(shape):
        raise ShapeError(f"the shape {shape} has no axis {axis}")
    return operator.index(axis) % len(shape)


def places(shape: Shape, axes: ShapeLike) -> Shape:
    found = tuple(place(shape, axis) for axis in as_shape(axes))
    if len(set(found)) < len(found):
        raise ShapeError(f"{axes} names an axis twice")
    return found


@functools.lru_cache(maxsize=1024, typed=True)
def along(shape: Shape, axes: Axes, keepdims: bool = False) -> tuple[int, Shape]:
    """The axes as the library's set of them, and the shape that a reduction leaves."""
    if axes == ():
        raise ShapeError("axis=() names no axis")
    chosen = range(len(shape)) if axes is None else places(shape, axes)
    left = [1 if k in chosen else n for k, n in enumerate(shape) if keepdims or k not in chosen]
    return sum(1 << (16 + k) for k in chosen), tuple(left)


def choose(what: str, given: str, choices: Mapping[str, T]) -> T:
    if given not in choices:
        raise InvalidError(f"{what} is {given!r}, but must be one of {', '.join(choices)}")
    return choices[given]
