"""The C extension, whose source is in ../core. It has the C API's calls, with their arguments in
the same order. `s` is always the capsule of a stream."""

from collections.abc import Callable, Iterable
from typing import Any, Final, TypeAlias, TypeVar, final

from numpy import dtype

from ._libraries import Library
from ._streams import Stream

Handle: TypeAlias = object  # a capsule
Shape: TypeAlias = tuple[int, ...]
# The number of a gs_dtype, or a gs_struct with the matching NumPy dtype.
Type: TypeAlias = int | tuple[Handle, dtype[Any]]
# An array, a number with no type of its own, raw bytes, a typed value, or a kernel's host buffer.
Argument: TypeAlias = View | int | float | complex | bytes | tuple[Type, bytes] | tuple[View]
Named: TypeAlias = dict[str, Argument]
# (header, include_dirs, fast_math)
CodeOptions: TypeAlias = tuple[str | None, tuple[bytes, ...], bool] | None
# The number of a gs_op_kind, or (combine, identity, commutative).
Op: TypeAlias = int | tuple[str, str, bool]
# A comparison's text, options and arguments, or None for the order of numbers.
Order: TypeAlias = tuple[str, CodeOptions, Named] | None
# (boundary, origins, strides, full, constant)
Window: TypeAlias = tuple[int, Shape, Shape, bool, Argument | None]
_Call = TypeVar("_Call")

VERSION: Final[str]

@final
class View:
    type: Final[Type]
    shape: Final[Shape]
    strides: Final[Shape]
    size: Final[int]
    device: Final[str]
    memory: Final[int]
    address: Final[int]
    read_only: Final[bool]
    is_contiguous: Final[bool]

class CallBase:
    s: Handle
    stream: Stream
    library: Library
    _others: list[Stream]
    _borrow: bool
    def __init__(self, operands: Iterable[Any], device: str | None = None, keep: bool = False):
        """Set `keep` if the views will outlive the call."""
    def __enter__(self: _Call) -> _Call: ...
    def __exit__(self, *exception: object) -> None: ...
    def source(self, operand: Any, number_type: Type | None = None, /) -> View:
        """A view of an input. A list or a number is copied to the device, and a number gets
        `number_type` if that is given."""
    def destination(self, out: Any, /) -> View:
        """A view of an output, which must be an array."""
    def argument(self, name: str, value: Any, /) -> Argument:
        """An argument of an expression or a kernel. `name` is for messages."""
    def named(self, text: str, args: dict[str, Any], /) -> Named:
        """The arguments of the code `text`, which may not write to a read-only array or a copy."""
    def result(
        self, shape: Shape, type: Type, out: Any = None, dtype: Any = None, /
    ) -> tuple[Any, View]:
        """Returns the result and a view of it. The result is `out`, or else a new array from the
        first operand's library, with the type `dtype` if that is given."""

def call_setup(
    libraries: dict[type, Library | None],
    interface: Library,
    device_name: Callable[[int, int], str],
    thread: object,
    /,
) -> None: ...
def library_path() -> str: ...
def device_name(index: int, /) -> str | None: ...
def pointer_device(address: int, /) -> str: ...
def device_query(device: str | None, /) -> tuple[Any, ...]: ...

# Views
def array_create(s: Handle, type: Type, shape: Shape, memory: int = 0, /) -> View: ...
def array_wrap(
    s: Handle,
    address: int,
    type: Type,
    shape: Shape,
    strides: Shape,
    owner: object,
    read_only: bool,
    borrowed: bool,
    /,
) -> View: ...
def array_slice(x: View, axis: int, start: int, stop: int, step: int, /) -> View: ...
def array_index(x: View, axis: int, index: int, /) -> View: ...
def array_reshape(x: View, shape: Shape, /) -> View: ...
def array_transpose(x: View, axes: Shape, /) -> View: ...
def array_field(x: View, name: str, /) -> View: ...
def struct_create(
    name: str, size: int, alignment: int, fields: tuple[tuple[str, int, int, int], ...], /
) -> Handle: ...
def from_dlpack(s: Handle, capsule: object, borrowed: bool, /) -> View: ...
def to_dlpack(x: View, device: tuple[int, int], versioned: bool, copied: bool, /) -> Any: ...

# Streams, events and plans. A stream comes with its device's name and its cudaStream_t.
def stream_create(device: str | None, cpu_threads: int, /) -> tuple[Handle, str, int]: ...
def stream_wrap(device: str | None, native: int, /) -> tuple[Handle, str, int]: ...
def stream_wait(s: Handle, /) -> None: ...
def stream_follow(later: Handle, earlier: Handle, /) -> None: ...
def stream_wait_event(s: Handle, event: Handle, /) -> None: ...
def memory_query(s: Handle, /) -> tuple[int, int]: ...
def memory_trim(s: Handle, /) -> None: ...
def event_record(s: Handle, /) -> Handle: ...
def event_wait(event: Handle, /) -> None: ...
def event_query(event: Handle, /) -> bool: ...
def event_elapsed(start: Handle, end: Handle, /) -> float: ...
def plan_begin(s: Handle, /) -> None: ...
def plan_end(s: Handle, /) -> Handle: ...
def plan_run(s: Handle, plan: Handle, scalars: Named, /) -> None: ...

# Kernels and checks
def module_compile(
    s: Handle,
    source: str,
    name: str | None,
    flags: tuple[bytes, ...],
    include_dirs: tuple[bytes, ...],
    instances: tuple[bytes, ...],
    /,
) -> Handle: ...
def module_kernel(module: Handle, name: str, /) -> Handle: ...
def module_variable(s: Handle, module: Handle, name: str, type: Type, /) -> View: ...
def launch(
    s: Handle,
    kernel: Handle,
    grid: Shape,
    block: Shape,
    shared_bytes: int,
    args: tuple[Argument, ...],
    /,
) -> None: ...
def check_begin(
    suppressions: str | None, strict: bool, show_headers: bool, optimize: bool, leaks: bool, /
) -> None: ...
def check_end() -> tuple[list[Any], dict[str, Any]]: ...

# Algorithms
def fill(s: Handle, dst: View, value: Argument, /) -> None: ...
def iota(s: Handle, dst: View, start: Argument, step: Argument, /) -> None: ...
def copy(s: Handle, dst: View, src: View, /) -> None: ...
def random_reals(
    normal: bool, s: Handle, dst: View, seed: int, a: float, b: float, offset: int, /
) -> None: ...
def random_integers(
    s: Handle, dst: View, seed: int, low: int, high: int, offset: int, /
) -> None: ...
def map(s: Handle, dst: View | None, text: str, code: CodeOptions, args: Named, /) -> None: ...
def map_result(text: str, code: CodeOptions, args: Named, op: Op = ..., /) -> tuple[int, Shape]: ...
def parallel_for(s: Handle, count: int, text: str, code: CodeOptions, args: Named, /) -> None: ...
def op_result(op: Op, dtype: int, /) -> int: ...
def reduce(s: Handle, dst: View, src: View, op: Op, axes: int, code: CodeOptions, /) -> None: ...
def largest(s: Handle, src: View, /) -> int:
    """Waits for the maximum of unsigned integers or bools."""

def map_reduce(
    s: Handle, dst: View, text: str, code: CodeOptions, args: Named, op: Op, axes: int, /
) -> None: ...
def scan(
    s: Handle, dst: View, src: View, op: Op, axes: int, code: CodeOptions, exclusive: bool, /
) -> None: ...
def map_scan(
    s: Handle,
    dst: View,
    text: str,
    code: CodeOptions,
    args: Named,
    op: Op,
    axes: int,
    exclusive: bool,
    /,
) -> None: ...
def dot(s: Handle, dst: View, x: View, y: View, axes: int, /) -> None: ...
def matmul(
    s: Handle,
    dst: View,
    a: View,
    b: View,
    mode: int,
    alpha: Argument = ...,
    beta: Argument = ...,
    /,
) -> None: ...
def matmul_result(a: View, b: View, /) -> tuple[int, Shape]: ...
def select(
    which: int,
    s: Handle,
    dst: View,
    length: View | None,
    src: View,
    text: str,
    code: CodeOptions,
    args: Named,
    /,
) -> int: ...
def count(
    finds: bool,
    s: Handle,
    dst: View | None,
    src: View,
    text: str,
    code: CodeOptions,
    args: Named,
    /,
) -> int: ...
def unique(
    consecutive: bool,
    s: Handle,
    dst: View,
    length: View | None,
    src: View,
    indices: View | None,
    inverse: View | None,
    repeats: View | None,
    /,
) -> int: ...
def reduce_by_key(
    s: Handle,
    dst_keys: View,
    dst_values: View,
    length: View | None,
    keys: View,
    values: View,
    op: Op,
    code: CodeOptions,
    /,
) -> int: ...
def sort(
    gives_positions: bool,
    s: Handle,
    dst: View,
    src: View,
    axes: int,
    descending: bool,
    order: Order,
    /,
) -> None: ...
def sort_pairs(
    s: Handle,
    dst_keys: View,
    dst_values: View,
    keys: View,
    values: View,
    axes: int,
    descending: bool,
    order: Order,
    /,
) -> None: ...
def search_sorted(
    s: Handle, dst: View, sorted: View, values: View, right: bool, descending: bool, order: Order, /
) -> None: ...
def histogram(s: Handle, counts: View, src: View, low: float, high: float, /) -> None: ...
def histogram_edges(s: Handle, counts: View, src: View, edges: View, /) -> None: ...
def reverse(s: Handle, dst: View, src: View, axes: int, /) -> None: ...
def index(
    which: int,
    s: Handle,
    dst: View,
    src: View,
    indices: View,
    axes: int,
    distinct: bool,
    unordered: bool,
    /,
) -> None: ...
def correlate(
    convolves: bool, s: Handle, dst: View, src: View, filter: View, options: Window, /
) -> None: ...
def pool(s: Handle, dst: View, src: View, kind: int, window: Shape, options: Window, /) -> None: ...
def stencil(
    s: Handle,
    dst: View,
    src: View,
    text: str,
    code: CodeOptions,
    args: Named,
    boundary: int,
    constant: Argument | None,
    /,
) -> None: ...
def stencil_result(
    src: View,
    text: str,
    code: CodeOptions,
    args: Named,
    boundary: int,
    constant: Argument | None,
    /,
) -> tuple[int, Shape]: ...
def map_rows(
    s: Handle, dst: View | None, text: str, code: CodeOptions, args: Named, axes: int, /
) -> None: ...
def map_rows_result(
    text: str, code: CodeOptions, args: Named, axes: int, /
) -> tuple[int, Shape]: ...
def softmax(s: Handle, dst: View, src: View, axes: int, log: bool, /) -> None: ...
def moments_result(dtype: int, /) -> tuple[int, int]: ...
def moment(which: int, s: Handle, dst: View, src: View, axes: int, ddof: float, /) -> None: ...
def mean_var(s: Handle, mean: View, var: View, src: View, axes: int, ddof: float, /) -> None: ...
def merge(s: Handle, dst: View, a: View, b: View, descending: bool, order: Order, /) -> None: ...
def merge_pairs(
    s: Handle,
    dst_keys: View,
    dst_values: View,
    a_keys: View,
    a_values: View,
    b_keys: View,
    b_values: View,
    descending: bool,
    order: Order,
    /,
) -> None: ...
def set_operation(
    which: int,
    s: Handle,
    dst: View,
    length: View | None,
    a: View,
    b: View,
    descending: bool,
    order: Order,
    distinct: bool,
    /,
) -> int: ...
def concatenate(s: Handle, dst: View, arrays: tuple[View, ...], axes: int, /) -> None: ...
def bincount(s: Handle, dst: View, src: View, weights: View | None, unordered: bool, /) -> None: ...
def topk(
    s: Handle, values: View, indices: View, src: View, k: int, axes: int, smallest: bool, /
) -> None: ...
def median(s: Handle, dst: View, src: View, axes: int, /) -> None: ...
def quantile(s: Handle, dst: View, src: View, q: View, axes: int, method: int, /) -> None: ...
def quantile_result(dtype: int, method: int, /) -> int: ...
def segment_reduce(
    s: Handle, dst: View, src: View, offsets: View, op: Op, code: CodeOptions, /
) -> None: ...
def segment_scan(
    by_key: bool,
    s: Handle,
    dst: View,
    src: View,
    offsets_or_keys: View,
    op: Op,
    code: CodeOptions,
    exclusive: bool,
    /,
) -> None: ...
def segment_sort(
    gives_positions: bool,
    s: Handle,
    dst: View,
    src: View,
    offsets: View,
    descending: bool,
    order: Order,
    /,
) -> None: ...
def segment_sort_pairs(
    s: Handle,
    dst_keys: View,
    dst_values: View,
    keys: View,
    values: View,
    offsets: View,
    descending: bool,
    order: Order,
    /,
) -> None: ...
def csr_matmul(
    s: Handle, dst: View, offsets: View, columns: View, values: View, x: View, /
) -> None: ...
