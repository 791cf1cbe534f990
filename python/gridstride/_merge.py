"""Merges and set operations.

`merge` and the functions that start with `set_` are Thrust's. They take vectors that are already
sorted, in the order that `descending` and `before` describe, and count equal elements: a value
occurs m times in `a` and n times in `b`. The functions that end with `1d` are NumPy's. They take
any arrays, and give each value once.

A set operation waits for its result's length unless it is given `length`, as `filter` does.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core, _types
from ._call import Call, pair
from ._code import Code, bind_order
from ._move import GATHER
from ._select import FILTER, Row, counter_of
from ._shapes import along

if TYPE_CHECKING:
    from ._core import Named, Order, Type, View

_UNION, _INTERSECTION, _DIFFERENCE, _SYMMETRIC_DIFFERENCE = range(4)  # as in core/selections.c


def merge(
    a: Any,
    b: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: Any = None,
    **args: Any,
) -> Any:
    """Merges two sorted vectors. Among equal elements, those of `a` come first."""
    with Call((a, b, *args.values(), out)) as call:
        left, right = call.source(a), call.source(b)
        made, dst = call.result((left.size + right.size,), _common_type(left, right), out)
        _core.merge(call.s, dst, left, right, bool(descending), bind_order(call, before, args))
    return made


def merge_pairs(
    a_keys: Any,
    a_values: Any,
    b_keys: Any,
    b_values: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: tuple[Any, Any] = (None, None),
    **args: Any,
) -> tuple[Any, Any]:
    """The merged keys, and the values that moved with them."""
    with Call((a_keys, a_values, b_keys, b_values, *args.values(), *pair(out))) as call:
        a, of_a = call.source(a_keys), call.source(a_values)
        b, of_b = call.source(b_keys), call.source(b_values)
        keys, dst_keys = call.result((a.size + b.size,), _common_type(a, b), out[0])
        values, dst_values = call.result((a.size + b.size,), _common_type(of_a, of_b), out[1])
        order = bind_order(call, before, args)
        _core.merge_pairs(call.s, dst_keys, dst_values, a, of_a, b, of_b, bool(descending), order)
    return keys, values


def _common_type(a: View, b: View) -> Type:
    return _types.promote(a.type, b.type)


def _combine(
    which: int,
    call: Call,
    a: View,
    b: View,
    how: tuple[bool, Order, bool],
    out: Any,
    length: Any,
    is_cleared: bool = False,
) -> tuple[Row, int | None]:
    """Runs a set operation, whose options are `how`: descending, the order, and whether the inputs
    count as sets. Returns the result, and its length unless that went to `length`. With
    `is_cleared`, the unused part of a new result is zeros, so that it may be read."""
    room = {_INTERSECTION: min(a.size, b.size), _DIFFERENCE: a.size}.get(which, a.size + b.size)
    row = Row(call, room, a.type if which == _DIFFERENCE else _common_type(a, b), out)
    if is_cleared and out is None:
        _core.fill(call.s, row.view, 0)
    count = _core.set_operation(which, call.s, row.view, counter_of(call, length), a, b, *how)
    return row, count if length is None else None


# ---- Thrust's


def _of_sorted(
    which: int,
    a: Any,
    b: Any,
    descending: bool,
    before: str | Code | None,
    out: Any,
    length: Any,
    args: dict[str, Any],
) -> Any:
    with Call((a, b, *args.values(), out, length)) as call:
        how = bool(descending), bind_order(call, before, args), False
        row, count = _combine(which, call, call.source(a), call.source(b), how, out, length)
        return row.first(count)


def set_union(
    a: Any,
    b: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: Any = None,
    length: Any = None,
    **args: Any,
) -> Any:
    """The elements of either sorted vector, each max(m, n) times."""
    return _of_sorted(_UNION, a, b, descending, before, out, length, args)


def set_intersection(
    a: Any,
    b: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: Any = None,
    length: Any = None,
    **args: Any,
) -> Any:
    """The elements of both sorted vectors, each min(m, n) times."""
    return _of_sorted(_INTERSECTION, a, b, descending, before, out, length, args)


def set_difference(
    a: Any,
    b: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: Any = None,
    length: Any = None,
    **args: Any,
) -> Any:
    """The elements of the sorted vector `a` that `b` does not match, each m - n times."""
    return _of_sorted(_DIFFERENCE, a, b, descending, before, out, length, args)


def set_symmetric_difference(
    a: Any,
    b: Any,
    /,
    *,
    descending: bool = False,
    before: str | Code | None = None,
    out: Any = None,
    length: Any = None,
    **args: Any,
) -> Any:
    """The elements of each sorted vector that the other does not match, each |m - n| times."""
    return _of_sorted(_SYMMETRIC_DIFFERENCE, a, b, descending, before, out, length, args)


# ---- NumPy's

_AS_SETS = False, None, True


def _sorted(call: Call, src: View, gives_positions: bool = False) -> View:
    dst = call.scratch((src.size,), _types.I64 if gives_positions else src.type)
    _core.sort(gives_positions, call.s, dst, src, along(src.shape, None)[0], False, None)
    return dst


def _of_any(which: int, ar1: Any, ar2: Any, out: Any, length: Any) -> Any:
    with Call((ar1, ar2, out, length)) as call:
        a, b = _sorted(call, call.source(ar1)), _sorted(call, call.source(ar2))
        row, count = _combine(which, call, a, b, _AS_SETS, out, length)
        return row.first(count)


def _search(call: Call, ordered: View, sought: View, right: bool = False) -> View:
    places = call.scratch(sought.shape, _types.I64)
    _core.search_sorted(call.s, places, ordered, sought, right, False, None)
    return places


def _first_positions(call: Call, src: View, ordered: View, values: View) -> Any:
    """Where each of the values first occurs in `src`, of which `ordered` is the sort. The last
    element is left out of the search, so that even a value that does not occur gets a position."""
    made, dst = call.result(values.shape, _types.I64)
    if src.size:
        places = _search(call, _core.array_slice(ordered, 0, 0, src.size - 1, 1), values)
        order = _sorted(call, src, gives_positions=True)
        _core.index(GATHER, call.s, dst, order, places, 0, False, False)
    return made


def union1d(ar1: Any, ar2: Any, *, out: Any = None, length: Any = None) -> Any:
    """The distinct values that are in either array, in ascending order."""
    with Call((ar1, ar2, out, length)) as call:
        a, b = call.source(ar1), call.source(ar2)
        both = call.scratch((a.size + b.size,), _common_type(a, b))
        _core.concatenate(call.s, both, (a, b), 0)
        row = Row(call, both.size, both.type, out)
        counter = counter_of(call, length)
        count = _core.unique(False, call.s, row.view, counter, both, None, None, None)
        return row.first(count if length is None else None)


def intersect1d(
    ar1: Any,
    ar2: Any,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    out: Any = None,
    length: Any = None,
) -> Any:
    """The distinct values that are in both arrays, in ascending order. `return_indices` adds the
    flat position where each first occurs in `ar1`, and that in `ar2`. `assume_unique` promises that
    neither array repeats a value, which the result does not depend on."""
    if not return_indices:
        return _of_any(_INTERSECTION, ar1, ar2, out, length)
    with Call((ar1, ar2, out, length)) as call:
        sources = call.source(ar1), call.source(ar2)
        a, b = _sorted(call, sources[0]), _sorted(call, sources[1])
        row, count = _combine(_INTERSECTION, call, a, b, _AS_SETS, out, length, is_cleared=True)
        values = row.view if count is None else _core.array_slice(row.view, 0, 0, count, 1)
        in_first = _first_positions(call, sources[0], a, values)
        return row.first(count), in_first, _first_positions(call, sources[1], b, values)


def setdiff1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, *, out: Any = None, length: Any = None
) -> Any:
    """The distinct values of `ar1` that are not in `ar2`, in ascending order. With `assume_unique`,
    they are the elements of `ar1` that are not in `ar2`, in their own order."""
    if not assume_unique:
        return _of_any(_DIFFERENCE, ar1, ar2, out, length)
    with Call((ar1, ar2, out, length)) as call:
        a, b = call.source(ar1), _sorted(call, call.source(ar2))
        bounds: Named = {"first": _search(call, b, a), "end": _search(call, b, a, right=True)}
        row = Row(call, a.size, a.type, out)
        counter = counter_of(call, length)
        is_absent = "first == end || x != x"
        count = _core.select(FILTER, call.s, row.view, counter, a, is_absent, None, bounds)
        return row.first(count if length is None else None)


def setxor1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, *, out: Any = None, length: Any = None
) -> Any:
    """The distinct values that are in only one of the arrays, in ascending order. `assume_unique`
    is as in `intersect1d`."""
    return _of_any(_SYMMETRIC_DIFFERENCE, ar1, ar2, out, length)
