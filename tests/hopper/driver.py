"""Just enough of CUDA's driver API, through ctypes. It is NVIDIA's, or our stand-in."""

import ctypes as c
import struct

HEAD = ".version 8.7 .target sm_90a .address_size 64\n.extern .shared .align 1024 .b8 tile[];\n"
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
MAP_BYTES, MAP_ALIGNMENT = 128, 64


class Failure(Exception):
    """Its argument is the driver's code."""


def array(kind, values):
    return (kind * 5)(*values)


class Driver:
    def __init__(self):
        self.lib = c.CDLL("libcuda.so.1")
        self.kernels = {}
        context = c.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", c.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *args):
        if code := getattr(self.lib, name)(*args):
            raise Failure(code)

    def allocate(self, size):
        address = c.c_uint64()
        self.call("cuMemAlloc_v2", c.byref(address), c.c_size_t(size))
        return address.value

    def write(self, address, data):
        self.call("cuMemcpyHtoD_v2", c.c_uint64(address), bytes(data), c.c_size_t(len(data)))

    def read(self, address, size):
        data = c.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, c.c_uint64(address), c.c_size_t(size))
        return data.raw

    def launch(self, text, *args, shared=0, blocks=1):
        """Runs the kernel `k` of the text in blocks of 128 threads. An argument is bytes, or an
        integer of 64 bits."""
        if text not in self.kernels:
            module, kernel = c.c_void_p(), c.c_void_p()
            self.call("cuModuleLoadData", c.byref(module), (HEAD + text).encode())
            self.call("cuModuleGetFunction", c.byref(kernel), module, b"k")
            self.kernels[text] = kernel
        kernel = self.kernels[text]
        self.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
        values = [each if isinstance(each, bytes) else struct.pack("Q", each) for each in args]
        pointers = (c.c_char_p * len(values))(*values)
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, 128, 1, 1, shared, None, pointers, None)
        self.call("cuCtxSynchronize")

    def on_map(self, name, given, *args, misalignment=0):
        """Calls a function whose first argument is a tensor map, and returns the map's bytes."""
        room = c.create_string_buffer(2 * MAP_BYTES)
        at = c.addressof(room) + -c.addressof(room) % MAP_ALIGNMENT + misalignment
        c.memmove(at, given, MAP_BYTES)
        self.call(name, c.c_void_p(at), *args)
        return c.string_at(at, MAP_BYTES)

    def encode(self, m, address, misalignment=0):
        """The bytes of a maps.Map."""
        if m.pixels is None:
            name, box = "cuTensorMapEncodeTiled", [array(c.c_uint32, m.box)]
        else:
            corners = [array(c.c_int32, each) for each in (m.lower, m.upper)]
            name, box = "cuTensorMapEncodeIm2col", [*corners, m.box[0], m.pixels]
        return self.on_map(
            name, b"\xa5" * MAP_BYTES, m.type, len(m.extents) if m.rank is None else m.rank,
            c.c_uint64(address), array(c.c_uint64, m.extents), array(c.c_uint64, m.strides), *box,
            array(c.c_uint32, m.steps), m.interleave, m.swizzle, m.promotion, m.fill,
            misalignment=misalignment,
        )  # fmt: skip


def move_tile(size, inward):
    """PTX with which a block copies `size` bytes between %image and the shared tile."""
    label = "inward" if inward else "outward"
    words = "{%w0, %w1, %w2, %w3}"
    move = f"ld.shared.v4.u32 {words}, [%near]; st.global.v4.u32 [%far], {words};"
    if inward:
        move = f"ld.global.v4.u32 {words}, [%far]; st.shared.v4.u32 [%near], {words};"
    return f"""{{ .reg .b32 %w<4>, %at, %near; .reg .b64 %far; .reg .pred %more;
        mov.u32 %at, %tid.x; shl.b32 %at, %at, 4;
        {label}: mov.u32 %near, tile; add.u32 %near, %near, %at;
        cvt.u64.u32 %far, %at; add.u64 %far, %far, %image; {move}
        add.u32 %at, %at, 2048; setp.lt.u32 %more, %at, {size}; @%more bra {label}; }}
        """
