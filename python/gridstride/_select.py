"""Algorithms whose result has a length that depends on the data. All read their input in C order.

Each waits for that length and returns a result of that length, unless it is given `length`, an
int64 array of one element. The length is then stored there on the device, without waiting. The
results keep their full size, and only their first `length` elements are meaningful.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core, _types
from ._array import Array
from ._call import Call, pair
from ._code import Code, Operator, bind, fold_type, unpack_operator
from ._errors import InvalidError, ShapeError
from ._libraries import Producer, library_of

if TYPE_CHECKING:
    from ._core import Type, View

FILTER, FILTER_INDICES, PARTITION = range(3)  # as in core/selections.c

# A short result stays a view of its long array if that array is at most this many times as large,
# or has at most this many bytes. Copying the result out takes a good part of the call's time.
_MOST_WASTE = 8
_SMALL_BYTES = 2 << 20


class Row:
    """A result with room for `size` elements, of which the data decides how many are used."""

    def __init__(self, call: Call, size: int, type: Type, out: Any = None, dtype: Any = None):
        self._call = call
        self._is_given = out is not None
        self.whole, self.view = call.result((size,), type, out, dtype)
        if len(self.view.shape) != 1:
            raise ShapeError(f"out is {self.view.shape}, but must have one dimension")

    def first(self, count: int | None) -> Any:
        """The first `count` elements, or the whole result if the count is not known."""
        if count is None:
            return self.whole
        used = _core.array_slice(self.view, 0, 0, count, 1)
        if isinstance(library_of(self.whole), Producer):
            return Array._of(used)
        is_small = self.view.size * self.view.strides[0] <= _SMALL_BYTES
        if self._is_given or is_small or _MOST_WASTE * count >= self.view.size:
            return self.whole[:count]
        # Little of it is used, so copy that part and let the rest be freed.
        made, dst = self._call.result((count,), used.type)
        _core.concatenate(self._call.s, dst, (used,), 0)  # the driver is slow to copy odd sizes
        return made


def counter_of(call: Call, given: Any, option: str = "length") -> View | None:
    """A view of the array that receives a count, or None if the call is to wait for the count."""
    if given is not None:
        return call.destination(given)
    if call.stream._recording is not None:
        raise InvalidError(
            f"a plan cannot wait for a count; give {option}, an int64 array of one element"
        )
    return None


def _select(
    which: int, test: str | Code, x: Any, out: Any, length: Any, args: dict[str, Any]
) -> Any:
    with Call((x, *args.values(), out, length)) as call:
        src = call.source(x)
        row = Row(call, src.size, _types.I64 if which == FILTER_INDICES else src.type, out)
        counter = counter_of(call, length)
        count = _core.select(which, call.s, row.view, counter, src, *bind(call, test, args))
        if which == PARTITION:
            return row.whole, count if length is None else length
        return row.first(count if length is None else None)


def filter(test: str | Code, x: Any, /, *, out: Any = None, length: Any = None, **args: Any) -> Any:
    """The elements that pass a test, as a flat array. In the test, `x` is the element: `filter("x >
    low", a, low=3)`."""
    return _select(FILTER, test, x, out, length, args)


def filter_indices(
    test: str | Code, x: Any, /, *, out: Any = None, length: Any = None, **args: Any
) -> Any:
    """The flat positions of the elements that pass a test, in which `x` is the element."""
    return _select(FILTER_INDICES, test, x, out, length, args)


def stable_partition(
    test: str | Code, x: Any, /, *, out: Any = None, length: Any = None, **args: Any
) -> tuple[Any, Any]:
    """Returns the elements that pass a test followed by the others, and the number that pass. In
    the test, `x` is the element."""
    whole, passing = _select(PARTITION, test, x, out, length, args)
    return whole, passing


def _count(finds: bool, test: str | Code, x: Any, out: Any, args: dict[str, Any]) -> Any:
    with Call((x, *args.values(), out)) as call:
        dst, src = counter_of(call, out, "out"), call.source(x)
        number = _core.count(finds, call.s, dst, src, *bind(call, test, args))
    return number if out is None else out


def count(test: str | Code, x: Any, /, *, out: Any = None, **args: Any) -> Any:
    """The number of elements that pass a test, in which `x` is the element. With `out`, an int64
    array of one element, the number is stored there without waiting."""
    return _count(False, test, x, out, args)


def find(test: str | Code, x: Any, /, *, out: Any = None, **args: Any) -> Any:
    """The flat position of the first element that passes a test, or -1. In the test, `x` is the
    element. With `out`, an int64 array of one element, the position is stored there without
    waiting."""
    return _count(True, test, x, out, args)


def _unique(
    consecutive: bool, x: Any, index: bool, inverse: bool, counts: bool, out: Any, length: Any
) -> Any:
    with Call((x, out, length)) as call:
        src = call.source(x)
        values = Row(call, src.size, src.type, out)
        firsts = Row(call, src.size, _types.I64) if index else None
        repeats = Row(call, src.size, _types.I64) if counts else None
        places, places_view = call.result(src.shape, _types.I64) if inverse else (None, None)
        extras = firsts.view if firsts else None, places_view, repeats.view if repeats else None
        counter = counter_of(call, length)
        count = _core.unique(consecutive, call.s, values.view, counter, src, *extras)
        known = count if length is None else None
        results = [row.first(known) for row in (values, firsts) if row]
        if inverse:
            results.append(places)
        if repeats:
            results.append(repeats.first(known))
    return tuple(results) if len(results) > 1 else results[0]


def unique(
    x: Any,
    *,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    out: Any = None,
    length: Any = None,
) -> Any:
    """The distinct values, in ascending order. `return_index` adds the position where each first
    occurs, `return_inverse` the position among them of each element of `x`, and `return_counts` how
    often each occurs. They follow the values in that order."""
    return _unique(False, x, return_index, return_inverse, return_counts, out, length)


def unique_consecutive(
    x: Any,
    *,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    out: Any = None,
    length: Any = None,
) -> Any:
    """The first element of each run of equal elements. `return_index` adds the position where each
    run starts, `return_inverse` the run of each element of `x`, and `return_counts` its length."""
    return _unique(True, x, return_index, return_inverse, return_counts, out, length)


def reduce_by_key(
    keys: Any,
    values: Any,
    op: str | Operator = "sum",
    *,
    dtype: Any = None,
    out: tuple[Any, Any] = (None, None),
    length: Any = None,
) -> tuple[Any, Any]:
    """For each run of equal neighbouring keys, returns the key and the reduction of the values at
    the same positions."""
    kind, options = unpack_operator(op)
    with Call((keys, values, *pair(out), length)) as call:
        by, src = call.source(keys), call.source(values)
        heads = Row(call, by.size, by.type, out[0])
        folds = Row(call, by.size, fold_type(kind, src.type), out[1], dtype)
        counter = counter_of(call, length)
        count = _core.reduce_by_key(call.s, heads.view, folds.view, counter, by, src, kind, options)
        known = count if length is None else None
        return heads.first(known), folds.first(known)
