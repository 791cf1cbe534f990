"""Arrays, textures and surfaces through the driver API, on a GPU or on the stand-in."""

import ctypes as C

import numpy as np

size, pointer, uint = C.c_size_t, C.c_void_p, C.c_uint
FORMATS = {
    "uint8": 1,
    "uint16": 2,
    "uint32": 3,
    "int8": 8,
    "int16": 9,
    "int32": 10,
    "float16": 16,
    "float32": 32,
}
WRAP, CLAMP, MIRROR, BORDER = range(4)
AS_INTEGER, NORMALIZED, SRGB, EXACT_TRILINEAR, SEAMLESS = 1, 2, 0x10, 0x20, 0x40
LAYERED, SURFACE, CUBEMAP, GATHER = 1, 2, 4, 8
HOST, DEVICE, ARRAY = 1, 2, 3
WORDS = 16


class Shape(C.Structure):
    _fields_ = [
        ("width", size),
        ("height", size),
        ("depth", size),
        ("format", uint),
        ("channels", uint),
        ("flags", uint),
    ]


class Side(C.Structure):
    _fields_ = [
        ("x", size),
        ("y", size),
        ("z", size),
        ("level", size),
        ("type", uint),
        ("host", pointer),
        ("device", pointer),
        ("array", pointer),
        ("reserved", pointer),
        ("pitch", size),
        ("height", size),
    ]


class Copy(C.Structure):
    _fields_ = [
        ("source", Side),
        ("target", Side),
        ("width", size),
        ("height", size),
        ("depth", size),
    ]


class Resource(C.Structure):
    _fields_ = [
        ("type", uint),
        ("handle", pointer),
        ("format", uint),
        ("channels", uint),
        ("width", size),
        ("height", size),
        ("pitch", size),
        ("reserved", uint * 22),
        ("flags", uint),
    ]


class Sampler(C.Structure):
    _fields_ = [
        ("modes", uint * 3),
        ("linear", uint),
        ("flags", uint),
        ("anisotropy", uint),
        ("mip_linear", uint),
        ("bias", C.c_float),
        ("least", C.c_float),
        ("most", C.c_float),
        ("border", C.c_float * 4),
        ("reserved", uint * 12),
    ]


class View(C.Structure):
    _fields_ = [
        ("format", uint),
        ("width", size),
        ("height", size),
        ("depth", size),
        ("first_level", uint),
        ("last_level", uint),
        ("first_layer", uint),
        ("last_layer", uint),
        ("reserved", uint * 16),
    ]


def kernel_text(body, head=""):
    loads = "".join(
        f"ld.global.b32 %r{k}, [%in+{4 * k}];\n" for k in range(WORDS) if f"%r{k}" in body
    )
    return f""".version 8.1
.target sm_75
.address_size 64
{head}
.entry k(.param .u64 handle, .param .u64 input, .param .u64 output) {{
.reg .b32 %r<{WORDS}>, %o<4>, %i; .reg .b64 %t, %in, %out, %d<2>; .reg .b16 %h<4>; .reg .pred %p;
ld.param.u64 %t, [handle]; ld.param.u64 %in, [input]; ld.param.u64 %out, [output];
mov.u32 %i, %ctaid.x; mov.u32 %o0, %tid.x; mad.lo.u32 %i, %i, 32, %o0;
mad.wide.u32 %in, %i, {4 * WORDS}, %in; mad.wide.u32 %out, %i, 16, %out;
mov.b32 %o0, 0; mov.b32 %o1, 0; mov.b32 %o2, 0; mov.b32 %o3, 0;
{loads}{body}
st.global.v4.b32 [%out], {{%o0, %o1, %o2, %o3}};
ret;
}}
"""


class Failure(Exception):
    pass


class Driver:
    def __init__(self, library="libcuda.so.1"):
        self.library = C.CDLL(library)
        self.kernels = {}
        context = pointer()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", C.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        code = getattr(self.library, name)(*arguments)
        if code:
            raise Failure(name, code)

    def make(self, name, *arguments):
        made = pointer()
        self.call(name, C.byref(made), *arguments)
        return made

    def upload(self, values):
        values = np.ascontiguousarray(values)
        memory = self.make("cuMemAlloc_v2", size(values.nbytes))
        self.call("cuMemcpyHtoD_v2", memory, pointer(values.ctypes.data), size(values.nbytes))
        return memory

    def copy(self, array, texels, down=False):
        depth, height, width, _ = texels.shape
        row = texels[0, 0].nbytes
        sides = [
            Side(type=HOST, host=texels.ctypes.data, pitch=row, height=height),
            Side(type=ARRAY, array=array),
        ]
        self.call(
            "cuMemcpy3D_v2", C.byref(Copy(*(sides[::-1] if down else sides), row, height, depth))
        )

    def resource(self, case):
        texels = case.levels[0]
        depth, height, width, channels = texels.shape
        code = case.format or FORMATS[texels.dtype.name]
        channels = case.channels or channels
        if case.geometry == "linear":
            return Resource(2, self.upload(texels), code, channels, texels.nbytes)
        if case.geometry == "pitched":
            rows = np.full((height, -(-texels[0, 0].nbytes // 32) * 32 + 32), 0x55, np.uint8)
            rows[:, : texels[0, 0].nbytes] = texels.reshape(height, -1).view(np.uint8)
            return Resource(3, self.upload(rows), code, channels, width, height, rows.shape[1])
        flags = (
            case.array_flags
            | LAYERED * case.geometry.startswith("a")
            | CUBEMAP * ("cube" in case.geometry)
        )
        shape = Shape(
            width,
            0 if "1d" in case.geometry else height,
            0 if case.geometry in ("1d", "2d") else depth,
            code,
            channels,
            flags,
        )
        if len(case.levels) == 1:
            array = self.make("cuArray3DCreate_v2", C.byref(shape))
            self.copy(array, texels)
            return Resource(0, array)
        mipmap = self.make("cuMipmappedArrayCreate", C.byref(shape), len(case.levels))
        for level, texels in enumerate(case.levels):
            self.copy(self.make("cuMipmappedArrayGetLevel", mipmap, level), texels)
        return Resource(1, mipmap)

    def launch(self, body, handle, inputs):
        if body not in self.kernels:
            module = self.make("cuModuleLoadData", kernel_text(body).encode())
            self.kernels[body] = self.make("cuModuleGetFunction", module, b"k")
        return self.launch_function(self.kernels[body], handle, inputs)

    def launch_function(self, function, handle, inputs):
        warps = -(-len(inputs) // 32)
        words = np.zeros((warps * 32, WORDS), np.uint32)
        words[:, : inputs.shape[1]] = inputs[np.minimum(np.arange(warps * 32), len(inputs) - 1)]
        results = np.zeros((warps * 32, 4), np.uint32)
        values = [handle, self.upload(words), self.upload(results)]
        parameters = (pointer * 3)(*map(C.addressof, values))
        self.call("cuLaunchKernel", function, warps, 1, 1, 32, 1, 1, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", pointer(results.ctypes.data), values[2], size(results.nbytes))
        self.call("cuMemFree_v2", values[1])
        self.call("cuMemFree_v2", values[2])
        return results[: len(inputs)]

    def run(self, case):
        resource = self.resource(case)
        if case.sampler is None:
            handle = self.make("cuSurfObjectCreate", C.byref(resource))
        else:
            view = C.byref(View(**case.view)) if case.view else None
            handle = self.make(
                "cuTexObjectCreate", C.byref(resource), C.byref(Sampler(**case.sampler)), view
            )
        results = self.launch(case.body, handle, case.inputs)
        if "sust" in case.body or "sured" in case.body:
            results = np.zeros_like(case.levels[0])
            self.copy(resource.handle, results, down=True)
        self.call("cuSurfObjectDestroy" if case.sampler is None else "cuTexObjectDestroy", handle)
        self.call(
            ["cuArrayDestroy", "cuMipmappedArrayDestroy", "cuMemFree_v2", "cuMemFree_v2"][
                resource.type
            ],
            pointer(resource.handle),
        )
        return results
