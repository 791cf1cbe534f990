"""Adapts Numba, with its built-in CUDA target or with numba-cuda.

The simulator needs PTX, so nothing may be linked into machine code. Reports need source lines and
the names and shapes of arrays, so Numba is asked for lines, and notes are added to its PTX. Each
adapt_ function is given one of Numba's modules just after it is imported: see __init__.py.
"""

from __future__ import annotations

import inspect
import os
import re
import tokenize
import warnings
from collections.abc import Callable
from typing import Any

from . import lines, notes
from .patch import Arguments, Library, wants_debug_code

# An array is passed as these, and then its extents and its strides.
ARRAY_FIELDS = ("meminfo", "parent", "size", "itemsize", "data")

shared_arrays: dict[str, str] = {}  # their notes, by symbol


def library_of(module: Any) -> Library:
    return Library("numba-cuda" if "numba_cuda" in module.__file__ else "numba")


def kind_and_size(context: Any, dtype: Any) -> tuple[str, int]:
    """An element's kind, as NumPy's letter for it or "?", and its size in bytes."""
    kind = re.match(r"([fiuc])(?:loat|nt|int|omplex)\d+$", str(dtype))
    return kind[1] if kind else "?", context.get_abi_sizeof(context.get_data_type(dtype))


def describe_parameters(kernel: Any, names: list[str]) -> str:
    """The notes that declare a kernel's arrays. Each argument becomes several PTX parameters."""
    context = kernel.target_context
    found = ""
    position = 0
    for name, kind in zip(names, kernel.argtypes, strict=False):
        count = len(context.get_arg_packer([kind]).argument_types)
        rank = getattr(kind, "ndim", None)
        if rank is not None and count == len(ARRAY_FIELDS) + 2 * rank:
            symbol = f"{kernel.entry_name}_param_{position + ARRAY_FIELDS.index('data')}"
            found += notes.declaration(symbol, name, *kind_and_size(context, kind.dtype), rank)
        position += count
    return found


def annotate(ptx: str, parameters: str) -> str:
    """Adds the notes for the parameters, and those for the shared arrays that the PTX uses."""
    used = sorted(set(re.findall(r"\b_cudapy_smem\w*", ptx)))
    return ptx + parameters + "".join(shared_arrays.get(symbol, "") for symbol in used)


def adapt_empty_tuples(debuginfo: Any) -> None:
    """Keeps Numba from dividing by zero when it describes an empty tuple.

    It describes each type once it is asked for lines, and divides by the size of a tuple's items.
    """
    library = library_of(debuginfo)
    ir = library.get(debuginfo, "ir")

    @library.wrap(debuginfo, "DIBuilder._var_type", "lltype size datamodel")
    def _(call: Arguments, proceed: Callable[[], Any]) -> Any:
        if call["size"] == 0 and isinstance(call["lltype"], ir.ArrayType):
            call["lltype"] = ir.LiteralStructType([])
            call["datamodel"] = None
        return proceed()


def adapt_line_finder(finder: Any) -> None:
    """Falls back on a function's code object when Numba cannot find where the function starts.

    Once it is asked for lines, Numba parses the function's source to find that. This fails or warns
    on much that Python runs: a byte order mark, a coding line, a nested function with a string at
    the margin, a body that is only a docstring, or no file at all.
    """

    def forgiving(original: Callable[[Any], int | None], below: int) -> Callable[[Any], int]:
        def find(function: Any) -> int:
            try:
                line = original(function)
            except (SyntaxError, ValueError, IndexError, tokenize.TokenError):
                line = None
            # The first line is the decorator's. Each statement has its own line in any case.
            return line or int(function.__code__.co_firstlineno) + below

        return find

    for name, below in (("get_func_def_lineno", 1), ("get_func_body_first_lineno", 2)):
        if hasattr(finder, name):
            setattr(finder, name, forgiving(getattr(finder, name), below))


def adapt_kernels(dispatcher: Any) -> None:
    """Compiles with lines and without link-time optimisation, and adds notes to the PTX."""
    library = library_of(dispatcher)

    def ask_for_lines(call: Arguments) -> None:
        call["lineinfo"] = call["lineinfo"] or not call["debug"]
        if "lto" in call:
            call["lto"] = False

    @library.wrap(dispatcher, "compile_cuda", "debug lineinfo nvvm_options")
    def _function(call: Arguments, proceed: Callable[[], Any]) -> Any:
        ask_for_lines(call)
        return proceed()

    @library.wrap(dispatcher, "_Kernel.__init__", "self py_func debug lineinfo opt")
    def _kernel(call: Arguments, proceed: Callable[[], None]) -> None:
        ask_for_lines(call)
        call["opt"] = call["opt"] and not wants_debug_code()
        proceed()
        kernel = call["self"]
        parameters = describe_parameters(kernel, [*inspect.signature(call["py_func"]).parameters])
        compiled = library.get(kernel, "_codelibrary._ptx_cache")
        for key, ptx in compiled.items():
            compiled[key] = (
                annotate(ptx, parameters)
                if isinstance(ptx, str)
                else [annotate(module, parameters) for module in ptx]
            )


def adapt_wrapper(target: Any) -> None:
    """Keeps reports from citing a kernel's decorator as a caller.

    The built-in target calls each kernel from a wrapper, and gives that the decorator's line.
    """
    library = library_of(target)
    if library.distribution == "numba":

        @library.wrap(target, "CUDATargetContext.prepare_cuda_kernel", "filename")
        def _(call: Arguments, proceed: Callable[[], Any]) -> Any:
            call["filename"] = "<numba>"
            return proceed()


def name_being_assigned() -> str | None:
    """The variable that the statement which Numba is lowering assigns to; None for a temporary."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "lower_assign":
        frame = frame.f_back
    target = getattr(frame and frame.f_locals.get("inst"), "target", None)
    name = str(getattr(target, "name", "")).split(".")[0]
    return name if name.isidentifier() else None


def leave_unset(builder: Any) -> None:
    """Removes the stores that fill new local arrays with zeros.

    Numba does not promise those zeros, and they would hide a read of an element that was not set.
    """
    entry = builder.function.entry_basic_block.instructions
    arrays = [i for i in entry if i.opname == "alloca" and i.name.startswith("_cudapy_lmem")]
    for store in [i for i in entry if i.opname == "store" and i.operands[1] in arrays]:
        entry.remove(store)
    builder.position_at_end(builder.block)


def adapt_arrays(cudaimpl: Any) -> None:
    """Notes each shared array's name and shape, and leaves local arrays unset for the checker."""

    @library_of(cudaimpl).wrap(
        cudaimpl, "_generic_array", "context builder shape dtype symbol_name"
    )
    def _(call: Arguments, proceed: Callable[[], Any]) -> Any:
        array = proceed()
        symbol = call["symbol_name"]
        shape = call["shape"]
        if symbol.startswith("_cudapy_lmem") and wants_debug_code():
            leave_unset(call["builder"])
        shared_arrays[symbol] = notes.declaration(
            symbol,
            name_being_assigned() or "shared",
            *kind_and_size(call["context"], call["dtype"]),
            len(shape),
            shape,
        )
        return array


def adapt_cache(codegen: Any) -> None:
    """Keeps simulated kernels apart from a GPU's in Numba's cache, by adding to its key.

    The command gives Numba another folder for its cache, but a script may set that back.
    """

    @library_of(codegen).wrap(codegen, "JITCUDACodegen.magic_tuple")
    def _(_: Arguments, proceed: Callable[[], Any]) -> Any:
        return (*proceed(), "gridstride", wants_debug_code(), os.environ.get("GRIDSTRIDE_SIM_ARCH"))


def adapt_linker(driver: Any) -> None:
    """Makes numba-cuda's linker join the modules' PTX, where nvJitLink would make machine code.

    The built-in target needs no change, since it links through the driver, which is ours.
    """
    library = library_of(driver)
    if library.distribution == "numba":
        return
    object_code = library.get(driver, "ObjectCode")

    @library.wrap(driver, "_Linker.__init__", "lto")
    def _start(call: Arguments, proceed: Callable[[], Any]) -> None:
        call["lto"] = False
        proceed()

    @library.wrap(driver, "_Linker.complete", "self")
    def _complete(call: Arguments, _: Callable[[], Any]) -> Any:
        linker = call["self"]
        modules = []
        for code in library.get(linker, "_object_codes"):
            if "cudadevrt" in code.name:  # built into the simulator
                continue
            if not re.match(rb"(\s|//.*\n)*\.version", code.code):
                raise driver.LinkerError(
                    f"gridstride: {code.name} is compiled code, and the simulator runs only PTX; "
                    "link its .cu or .ptx file instead"
                )
            limit = notes.max_registers(library.get(linker, "max_registers"))
            modules.append(code.code.rstrip(b"\0") + limit)
        linker.linker = linker._complete = True
        linker._info_log = linker._error_log = ""
        return object_code.from_cubin(notes.NEXT_MODULE.join(modules) + b"\0")


def adapt_nvrtc(nvrtc: Any) -> None:
    """Gives lines to the CUDA C++ that numba-cuda compiles to link with a kernel."""
    library = library_of(nvrtc)
    if library.distribution == "numba":
        return
    warnings.filterwarnings("ignore", "The CUDA driver version is older than the backend version")

    @library.wrap(nvrtc, "compile", "src name ltoir lineinfo debug")
    def _(call: Arguments, proceed: Callable[[], Any]) -> Any:
        if call["ltoir"]:
            return proceed()
        source = call["src"]
        text = source.decode(errors="replace") if isinstance(source, bytes) else source
        call["src"], note = lines.mark(text, call["name"])
        call["debug"] = call["debug"] or wants_debug_code()
        call["lineinfo"] = not call["debug"]
        code, log = proceed()
        return type(code).from_ptx(code.code.rstrip(b"\0") + note, name=code.name), log
