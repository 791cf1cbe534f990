"""The C API through ctypes, shaped for tests: a NumPy view goes to a device with its strides."""

import ctypes as c
import os
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRIDSTRIDE_BUILD", ROOT / "build")).resolve()
lib = c.CDLL(str(BUILD / "libgridstride.so"))

bf16 = ml_dtypes.bfloat16
INTEGERS = [np.dtype(t) for t in "i1 i2 i4 i8 u1 u2 u4 u8".split()]
REALS = [np.dtype(t) for t in ("f2", bf16, "f4", "f8")]
DTYPES = [np.dtype(bool), *INTEGERS, *REALS, np.dtype("c8"), np.dtype("c16")]
STRUCT = 16
OPS = ["custom", "sum", "prod", "min", "max", "argmin", "argmax", "any", "all"]
NONE = -(2**63)
POISON = 0xA5
GUARD = 256

P, I32, U32, I64, U64, TEXT = c.c_void_p, c.c_int32, c.c_uint32, c.c_int64, c.c_uint64, c.c_char_p


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


Arg = structure(
    name=TEXT, kind=I32, dtype=I32, pointer=P, type=P, bytes=U64, integer=I64,
    real=c.c_double, imag=c.c_double,
)  # fmt: skip
Field = structure(name=TEXT, dtype=I32, count=U32, offset=U64)
Op = structure(size=U32, kind=I32, combine=TEXT, identity=TEXT, commutative=U64)
StreamOptions = structure(size=U32, cpu_threads=I32)
ArrayOptions = structure(size=U32, memory=I32, type=P)
WrapOptions = structure(size=U32, memory=I32, type=P, strides=P, release=P, owner=P)
CodeOptions = structure(size=U32, fast_math=U32, header=TEXT, include_dirs=P)
ReduceOptions = structure(size=U32, axes=U32, code=P)
ScanOptions = structure(size=U32, axes=U32, code=P, exclusive=U64)
RandomOptions = structure(size=U64, offset=U64)
ModuleOptions = structure(size=U64, name=TEXT, flags=P, include_dirs=P, instances=P)
LaunchConfig = structure(size=U32, shared_bytes=U32, grid=U32 * 3, block=U32 * 3)

for name, restype in dict(
    last_error=TEXT, status_name=TEXT, device_name=TEXT, array_data=P, array_struct=P,
    array_shape=c.POINTER(I64), array_strides=c.POINTER(I64), array_itemsize=U64,
    struct_field=c.POINTER(Field), stream_native=P,
).items():  # fmt: skip
    getattr(lib, "gs_" + name).restype = restype


class Error(Exception):
    """Reads "GS_ERROR_SHAPE gs_map: ...", so that one pattern can match both parts."""


def call(function, *args):
    status = getattr(lib, "gs_" + function)(*args)
    if status:
        message = lib.gs_last_error().decode(errors="replace")
        raise Error(f"{lib.gs_status_name(status).decode()} {message}")


def devices():
    names = []
    while name := lib.gs_device_name(len(names)):
        names.append(name.decode())
    return names


def options(kind, /, **fields):
    """Buffers and lists of strings become pointers that live as long as the struct."""
    made = kind(size=c.sizeof(kind))
    made.kept = []
    for name, value in fields.items():
        if isinstance(value, list):
            value = (TEXT * (len(value) + 1))(*[os.fsencode(each) for each in value])
        if dict(kind._fields_)[name] is P and isinstance(value, c.Array | c.Structure):
            made.kept.append(value)
            value = c.addressof(value)
        setattr(made, name, value.encode() if isinstance(value, str) else value)
    return made


def longs(values):
    return (I64 * len(values))(*values)


def address(array):
    return P(array.ctypes.data)


def dtype_code(dtype):
    return STRUCT if dtype.names else DTYPES.index(dtype) + 1


def struct_dtype(name, fields):
    return np.dtype(fields, align=True, metadata={"name": name})


def struct_type(dtype):
    if not dtype.names:
        return None
    fields = [
        Field(name.encode(), dtype_code(kind.base), kind.shape[0] if kind.shape else 0, offset)
        for name, (kind, offset) in dtype.fields.items()
    ]
    made = P()
    call(
        "struct_create", c.byref(made), dtype.metadata["name"].encode(), U64(dtype.itemsize),
        U64(dtype.alignment), (Field * len(fields))(*fields), U64(len(fields)),
    )  # fmt: skip
    return made


def make_arg(name, value):
    name = name.encode() if name else None
    if isinstance(value, Arg):
        return value
    if isinstance(value, Array):
        return Arg(name, 1, pointer=value.handle)
    if isinstance(value, np.generic | np.ndarray):
        held = np.array(value)
        kind = 6 if held.dtype.names else 5
        arg = Arg(name, kind, dtype_code(held.dtype), address(held), struct_type(held.dtype))
        arg.kept = held
        return arg
    if isinstance(value, int):
        return Arg(name, 2, integer=value)
    return Arg(name, 4 if isinstance(value, complex) else 3, real=value.real, imag=value.imag)


def make_args(pairs):
    args = [make_arg(name, value) for name, value in pairs]
    packed = (Arg * len(args))(*args)
    packed.kept = args
    return packed, U64(len(args))


def make_op(op):
    """A built-in's name, or (combine, identity), or (combine, identity, commutative)."""
    if isinstance(op, str):
        return options(Op, kind=OPS.index(op))
    return options(Op, combine=op[0], identity=op[1], commutative=len(op) > 2)


def axis_bits(axis):
    axes = () if axis is None else np.atleast_1d(axis)
    return sum(1 << (int(k) + 16) for k in axes)


class Array:
    def __init__(self, stream, handle, base=None):
        self.stream, self.handle, self.base = stream, handle, base
        self.guarded = None

    def __del__(self):
        lib.gs_array_release(self.handle)

    @property
    def _as_parameter_(self):
        return self.handle

    @property
    def shape(self):
        return tuple(lib.gs_array_shape(self)[: lib.gs_array_ndim(self)])

    @property
    def strides(self):
        return tuple(lib.gs_array_strides(self)[: lib.gs_array_ndim(self)])

    @property
    def dtype(self):
        if lib.gs_array_dtype(self) != STRUCT:
            return DTYPES[lib.gs_array_dtype(self) - 1]
        fields = []
        while field := lib.gs_struct_field(P(lib.gs_array_struct(self)), U64(len(fields))):
            fields.append(field[0])
        return np.dtype({
            "names": [f.name.decode() for f in fields],
            "formats": [(DTYPES[f.dtype - 1], (f.count,) if f.count else ()) for f in fields],
            "offsets": [f.offset for f in fields],
            "itemsize": lib.gs_array_itemsize(self),
        })  # fmt: skip

    def view(self, function, *args):
        made = P()
        call("array_" + function, c.byref(made), self, *args)
        return Array(self.stream, made, self)

    def slice(self, axis, start=None, stop=None, step=1):
        bounds = [I64(NONE if each is None else each) for each in (start, stop, step)]
        return self.view("slice", axis, *bounds)

    def get(self):
        """The elements. For an array from Stream.empty, nothing around them may have changed."""
        host = np.empty(self.shape, self.dtype)
        call("array_read", self.stream, address(host), U64(host.nbytes), self)
        if self.guarded is not None:
            raw = self.base.get()
            inside = np.ndarray(
                (*self.shape, host.itemsize), "u1", raw, self.guarded, (*self.strides, 1)
            )
            inside[...] = POISON
            assert (raw == POISON).all(), "bytes outside the destination were written"
        return host


class Stream:
    def __init__(self, device, threads=0):
        self.handle, self.device = P(), device
        chosen = options(StreamOptions, cpu_threads=threads)
        call("stream_create", c.byref(self.handle), device and device.encode(), c.byref(chosen))

    def __del__(self):
        lib.gs_stream_release(self.handle)

    @property
    def _as_parameter_(self):
        return self.handle

    def create(self, shape, dtype, memory=0, host=None):
        dtype, made = np.dtype(dtype), P()
        chosen = options(ArrayOptions, memory=memory, type=struct_type(dtype))
        rest = dtype_code(dtype), len(shape), longs(shape), c.byref(chosen)
        if host is None:
            call("array_create", self, c.byref(made), *rest)
        else:
            call("array_from_host", self, c.byref(made), address(host), *rest)
        return Array(self, made)

    def wrap(self, base, offset, like):
        made = P()
        chosen = options(WrapOptions, strides=longs(like.strides), type=struct_type(like.dtype))
        call(
            "array_wrap", self, c.byref(made), P(lib.gs_array_data(base) + offset),
            dtype_code(like.dtype), like.ndim, longs(like.shape), c.byref(chosen),
        )  # fmt: skip
        return Array(self, made, base)

    def put(self, host, poison=False):
        """A copy with the same strides, at the same offset into its allocation."""
        host = owner = np.asarray(host)
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        raw = np.full(owner.nbytes + 2 * GUARD, POISON, "u1")
        if not poison:
            c.memmove(raw.ctypes.data + GUARD, owner.ctypes.data, owner.nbytes)
        offset = GUARD + (host.ctypes.data - owner.ctypes.data if host.size else 0)
        made = self.wrap(self.create(raw.shape, "u1", host=raw), offset, host)
        made.guarded = offset if poison else None
        return made

    def empty(self, shape, dtype, layout=np.empty):
        return self.put(layout(shape, dtype), poison=True)

    def load(self, path):
        made = P()
        call("array_load", self, c.byref(made), os.fsencode(path))
        return Array(self, made)

    def copy(self, dst, src):
        call("copy", self, dst, src)
        return dst

    def map(self, dst, code, args, **code_options):
        chosen = options(CodeOptions, **code_options)
        call("map", self, dst, code.encode(), *make_args(args.items()), c.byref(chosen))
        return dst

    def evaluate(self, code, args, **code_options):
        """Maps NumPy values to an array of the type and shape that the library suggests."""
        args = {k: self.put(v) if isinstance(v, np.ndarray) else v for k, v in args.items()}
        dtype, ndim, shape = I32(), I32(), longs([0] * 8)
        call(
            "map_result", c.byref(dtype), c.byref(ndim), shape, code.encode(),
            *make_args(args.items()), c.byref(options(CodeOptions, **code_options)),
        )  # fmt: skip
        dst = self.empty(shape[: ndim.value], DTYPES[dtype.value - 1])
        return self.map(dst, code, args, **code_options).get()

    def parallel_for(self, count, body, args, **code_options):
        chosen = c.byref(options(CodeOptions, **code_options))
        call("parallel_for", self, I64(count), body.encode(), *make_args(args.items()), chosen)

    def fold(self, function, chosen, dst, src, op):
        """`src` is an array, or (code, args) for a fused map."""
        rest = c.byref(make_op(op)), c.byref(chosen)
        if isinstance(src, tuple):
            call("map_" + function, self, dst, src[0].encode(), *make_args(src[1].items()), *rest)
        else:
            call(function, self, dst, src, *rest)
        return dst

    def reduce(self, dst, src, op, axis=None, **code_options):
        code = options(CodeOptions, **code_options)
        chosen = options(ReduceOptions, axes=axis_bits(axis), code=code)
        return self.fold("reduce", chosen, dst, src, op)

    def scan(self, dst, src, op, axis=None, exclusive=False, **code_options):
        code = options(CodeOptions, **code_options)
        chosen = options(ScanOptions, axes=axis_bits(axis), code=code, exclusive=exclusive)
        return self.fold("scan", chosen, dst, src, op)

    def dot(self, dst, x, y, axis=None):
        call("dot", self, dst, x, y, c.byref(options(ReduceOptions, axes=axis_bits(axis))))
        return dst

    def to_host(self, src, op, dtype):
        result = np.empty((), dtype)
        rest = dtype_code(result.dtype), src, c.byref(make_op(op)), None
        call("reduce_to_host", self, address(result), *rest)
        return result[()]

    def random(self, kind, dst, seed, a, b, offset=0):
        number = I64 if kind == "integers" else c.c_double
        chosen = c.byref(options(RandomOptions, offset=offset))
        call("random_" + kind, self, dst, U64(seed), number(a), number(b), chosen)
        return dst

    def wait(self):
        call("stream_wait", self)

    def peak_bytes(self):
        """The most that was held beyond what is held now, since the last call."""
        now, peak = U64(), U64()
        call("memory_query", self, c.byref(now), c.byref(peak))
        return peak.value - now.value


class Module:
    def __init__(self, s, source, **chosen):
        self.s, self.handle = s, P()
        chosen = options(ModuleOptions, **chosen)
        call("module_compile", s, c.byref(self.handle), source.encode(), c.byref(chosen))

    def __del__(self):
        lib.gs_module_release(self.handle)

    def launch(self, name, *args, grid=(1,), block=(1,), shared=0):
        kernel = P()
        call("module_kernel", self.handle, c.byref(kernel), name.encode())
        config = options(LaunchConfig, grid=grid, block=block, shared_bytes=shared)
        call("launch", self.s, kernel, c.byref(config), *make_args((None, each) for each in args))


CheckOptions = structure(
    size=U64, suppressions=TEXT, strict=I32, show_headers=I32, optimize=I32, leaks=I32
)
Location = structure(file=TEXT, line=I32, column=I32, message=TEXT, text=TEXT, role=TEXT, next=P)
Finding = structure(
    kind=TEXT, severity=TEXT, message=TEXT, hint=TEXT, kernel=TEXT, variable=TEXT, count=U64,
    locations=P, next=P,
)  # fmt: skip
Report = structure(
    findings=P, errors=U64, warnings=U64, hidden=U64, suppressed=U64, kernels_checked=U64,
    kernels_refused=U64, text=TEXT,
)  # fmt: skip


def unpack(kind, pointer):
    """A linked list of structs, as objects with their fields."""
    items = []
    while pointer:
        fields = {name: getattr(kind.from_address(pointer), name) for name, _ in kind._fields_}
        fields = {name: v.decode() if isinstance(v, bytes) else v for name, v in fields.items()}
        items.append(SimpleNamespace(**fields))
        pointer = fields.get("next")
    return items


@contextmanager
def checking(**chosen):
    """Yields an object that has the report's fields afterwards."""
    result, made = SimpleNamespace(), P()
    call("check_begin", c.byref(options(CheckOptions, **chosen)))
    try:
        yield result
    finally:
        call("check_end", c.byref(made))
        vars(result).update(vars(unpack(Report, made.value)[0]))
        result.findings = unpack(Finding, result.findings)
        for finding in result.findings:
            finding.locations = unpack(Location, finding.locations)
        lib.gs_report_release(made)
