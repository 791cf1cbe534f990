"""Numba, with its built-in CUDA target or with numba-cuda: PTX with lines and names, unlinked."""

from __future__ import annotations

import inspect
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


def element(context: Any, dtype: Any) -> tuple[str, int]:
    kind = re.match(r"([fiuc])(?:loat|nt|int|omplex)\d+$", str(dtype))
    return kind[1] if kind else "?", context.get_abi_sizeof(context.get_data_type(dtype))


def describe_parameters(kernel: Any, names: list[str]) -> str:
    context, found, position = kernel.target_context, "", 0
    for name, kind in zip(names, kernel.argtypes, strict=False):
        count = len(context.get_arg_packer([kind]).argument_types)
        rank = getattr(kind, "ndim", None)
        if rank is not None and count == len(ARRAY_FIELDS) + 2 * rank:
            symbol = f"{kernel.entry_name}_param_{position + ARRAY_FIELDS.index('data')}"
            found += notes.declaration(symbol, name, *element(context, kind.dtype), rank)
        position += count
    return found


def annotate(ptx: str, parameters: str) -> str:
    used = sorted(set(re.findall(r"\b_cudapy_smem\w*", ptx)))
    return ptx + parameters + "".join(shared_arrays.get(symbol, "") for symbol in used)


def adapt_empty_tuples(debuginfo: Any) -> None:
    """Asked for lines, Numba describes each type, and divides by the size of a tuple's items."""
    library = library_of(debuginfo)
    ir = library.get(debuginfo, "ir")

    @library.wrap(debuginfo, "DIBuilder._var_type", "lltype size datamodel")
    def _(call: Arguments, go_on: Callable[[], Any]) -> Any:
        if call["size"] == 0 and isinstance(call["lltype"], ir.ArrayType):
            call["lltype"], call["datamodel"] = ir.LiteralStructType([]), None
        return go_on()


def adapt_line_finder(finder: Any) -> None:
    """Asked for lines, Numba parses a function's source to see where it starts. That fails or warns
    on much that Python runs: a byte order mark, a coding line, a nested function with a string at
    the margin, a body that is only a docstring, or no file at all."""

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
    library = library_of(dispatcher)

    def ask_for_lines(call: Arguments) -> None:
        call["lineinfo"] = call["lineinfo"] or not call["debug"]
        if "lto" in call:
            call["lto"] = False

    @library.wrap(dispatcher, "compile_cuda", "debug lineinfo nvvm_options")
    def _function(call: Arguments, go_on: Callable[[], Any]) -> Any:
        ask_for_lines(call)
        return go_on()

    @library.wrap(dispatcher, "_Kernel.__init__", "self py_func debug lineinfo opt")
    def _kernel(call: Arguments, go_on: Callable[[], None]) -> None:
        ask_for_lines(call)
        call["opt"] = call["opt"] and not wants_debug_code()
        go_on()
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
    """The built-in target calls a kernel from a wrapper, which it places at the decorator."""
    library = library_of(target)
    if library.distribution == "numba":

        @library.wrap(target, "CUDATargetContext.prepare_cuda_kernel", "filename")
        def _(call: Arguments, go_on: Callable[[], Any]) -> Any:
            call["filename"] = "<numba>"
            return go_on()


def name_being_assigned() -> str | None:
    """Of the statement that Numba is lowering. A temporary's is not an identifier."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "lower_assign":
        frame = frame.f_back
    target = getattr(frame and frame.f_locals.get("inst"), "target", None)
    name = str(getattr(target, "name", "")).split(".")[0]
    return name if name.isidentifier() else None


def leave_unset(builder: Any) -> None:
    """Numba promises nothing of a new local array, but fills it with zeros, which hides that."""
    entry = builder.function.entry_basic_block.instructions
    arrays = [i for i in entry if i.opname == "alloca" and i.name.startswith("_cudapy_lmem")]
    for store in [i for i in entry if i.opname == "store" and i.operands[1] in arrays]:
        entry.remove(store)
    builder.position_at_end(builder.block)


def adapt_arrays(cudaimpl: Any) -> None:
    @library_of(cudaimpl).wrap(
        cudaimpl, "_generic_array", "context builder shape dtype symbol_name"
    )
    def _(call: Arguments, go_on: Callable[[], Any]) -> Any:
        array, symbol, shape = go_on(), call["symbol_name"], call["shape"]
        if symbol.startswith("_cudapy_lmem") and wants_debug_code():
            leave_unset(call["builder"])
        shared_arrays[symbol] = notes.declaration(
            symbol,
            name_being_assigned() or "shared",
            *element(call["context"], call["dtype"]),
            len(shape),
            shape,
        )
        return array


def adapt_cache(codegen: Any) -> None:
    """The command moves the cache, but a script may move it back."""

    @library_of(codegen).wrap(codegen, "JITCUDACodegen.magic_tuple")
    def _(_: Arguments, go_on: Callable[[], Any]) -> Any:
        return (*go_on(), "gridstride", wants_debug_code())


def adapt_linker(driver: Any) -> None:
    """The built-in target links through the driver, which is ours. numba-cuda has nvJitLink."""
    library = library_of(driver)
    if library.distribution == "numba":
        return
    object_code = library.get(driver, "ObjectCode")

    @library.wrap(driver, "_Linker.__init__", "lto")
    def _start(call: Arguments, go_on: Callable[[], Any]) -> None:
        call["lto"] = False
        go_on()

    @library.wrap(driver, "_Linker.complete", "self")
    def _complete(call: Arguments, _: Callable[[], Any]) -> Any:
        linker, modules = call["self"], []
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
    """For CUDA C++ that is linked with a kernel."""
    library = library_of(nvrtc)
    if library.distribution == "numba":
        return
    warnings.filterwarnings("ignore", "The CUDA driver version is older than the backend version")

    @library.wrap(nvrtc, "compile", "src name ltoir lineinfo debug")
    def _(call: Arguments, go_on: Callable[[], Any]) -> Any:
        if call["ltoir"]:
            return go_on()
        source = call["src"]
        text = source.decode(errors="replace") if isinstance(source, bytes) else source
        call["src"], note = lines.mark(text, call["name"])
        call["debug"] = call["debug"] or wants_debug_code()
        call["lineinfo"] = not call["debug"]
        code, log = go_on()
        return type(code).from_ptx(code.code.rstrip(b"\0") + note, name=code.name), log
