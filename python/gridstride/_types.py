"""Element types and scalars, between NumPy's terms and the library's."""

from __future__ import annotations

import functools
import importlib
import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import DTypeError, InvalidError, UnavailableError

if TYPE_CHECKING:
    from ._core import Argument, Type

_IN_ORDER = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
    "float16 bfloat16 float32 float64 complex64 complex128"
)
NAMES = dict(enumerate(_IN_ORDER.split(), start=1))
CODES = {name: code for code, name in NAMES.items()}
BOOL, I64, U64, F16, BF16, F32, F64, STRUCT = 1, 5, 9, 10, 11, 12, 13, 16

_NUMPY = {code: np.dtype(name) for code, name in NAMES.items() if code != BF16}
_FROM_NUMPY = {dtype: code for code, dtype in _NUMPY.items()}


def struct(name: str, fields: Sequence[tuple[Any, ...]]) -> np.dtype[Any]:
    """A NumPy dtype that is laid out as a C struct, and that expressions know by `name`."""
    return np.dtype(list(fields), align=True, metadata={"name": name})


def _struct_name(dtype: np.dtype[Any]) -> str | None:
    return dtype.metadata.get("name") if dtype.metadata else None


def to_numpy(type: Type) -> np.dtype[Any]:
    if not isinstance(type, int):
        return type[1]
    if type != BF16:
        return _NUMPY[type]
    try:
        bfloat16: np.dtype[Any] = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise UnavailableError("NumPy has no bfloat16 without the package ml_dtypes") from None
    return bfloat16


def name_of(type: Type) -> str:
    if isinstance(type, int):
        return NAMES[type]
    return f"struct {_struct_name(type[1]) or type[1]}"


def code_of(type: Type) -> int:
    return type if isinstance(type, int) else STRUCT


def parse(given: Any) -> Type:
    """Takes what NumPy takes for a dtype, PyTorch's dtypes, and "bfloat16"."""
    if isinstance(given, str) or type(given).__module__ == "torch":
        if code := CODES.get(str(given).removeprefix("torch.")):
            return code
    dtype = np.dtype(given)
    if dtype.names:
        return _struct_type(dtype, _struct_name(dtype))
    return _number_type(dtype)


def _number_type(dtype: np.dtype[Any]) -> int:
    if code := _FROM_NUMPY.get(dtype) or (dtype.name == "bfloat16" and BF16):
        return code
    advice = "" if dtype.isnative else "; convert it to this machine's byte order"
    raise DTypeError(f"Gridstride has no type like {dtype}{advice}")


@functools.cache
def _struct_type(dtype: np.dtype[Any], name: str | None) -> Type:
    fields, alignment = [], 1
    by_name: Mapping[str, Any] = dtype.fields or {}  # and by title too
    for field_name in dtype.names or ():
        kind, offset = by_name[field_name][:2]
        count = kind.itemsize // kind.base.itemsize if kind.shape else 0
        if len(kind.shape) > 1 or kind.base.names or kind.itemsize == 0:
            raise DTypeError(f"the field '{field_name}' is neither a number nor a row of them")
        fields.append((field_name, _number_type(kind.base), count, offset))
        alignment = max(alignment, kind.base.alignment)
    name = name or f"record_{zlib.crc32(repr((fields, dtype.itemsize)).encode()):08x}"
    return _core.struct_create(name, dtype.itemsize, alignment, tuple(fields)), dtype


def promote(a: Type, b: Type) -> Type:
    """NumPy's common type, where bfloat16 with another type counts as float32."""
    if a == b or not isinstance(a, int) or not isinstance(b, int):
        return a
    x, y = (_NUMPY[F32 if each == BF16 else each] for each in (a, b))
    return _FROM_NUMPY[np.promote_types(x, y)]


def scalar(value: Any) -> Argument | None:
    """Python's numbers have no type of their own, and NumPy's keep theirs. Else it gives None."""
    kind = type(value)
    if kind is float or kind is complex or (kind is int and -(2**63) <= value < 2**63):
        return value  # type: ignore[no-any-return]
    if isinstance(value, np.generic):
        return parse(value.dtype), value.tobytes()
    if kind is bool:
        return BOOL, bytes([value])
    if kind is int:
        if not 0 <= value < 2**64:
            raise InvalidError(f"{value} does not fit in 64 bits")
        return scalar(np.uint64(value))
    bases = [base for base in (int, float, complex) if issubclass(kind, base)]
    return scalar(bases[0](value)) if bases else None


def need_scalar(name: str, value: Any) -> Argument:
    argument = scalar(value)
    if argument is None:
        raise DTypeError(f"{name} must be a number, not {type(value).__name__}")
    return argument


def type_of(number: Any) -> Type:
    """The type that NumPy would store it in."""
    return parse(np.asarray(number).dtype)
