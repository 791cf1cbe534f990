"""The numbers in src/base/cuda_*constants.h, against NVIDIA's own headers."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from binding import ROOT, lib
from cases import gridstride

# These count NVIDIA's constants, and a later toolkit may have more.
COUNTS = {"CUDA_LAST_ATTRIBUTE": "CU_DEVICE_ATTRIBUTE_MAX - 1", "CUDA_LIMIT_COUNT": "CU_LIMIT_MAX"}

# The stand-in runtime hands these to the driver core as they are, so the two must agree.
RUNTIME_NAMES = {
    "CUDA_DEVICE_INVALID": "cudaInvalidDeviceId",
    "CUDA_CTX_SCHED_MASK": "cudaDeviceScheduleMask",
    "CUDA_CTX_MAP_HOST": "cudaDeviceMapHost",
    "CUDA_CTX_LMEM_RESIZE_TO_MAX": "cudaDeviceLmemResizeToMax",
    "CUDA_CTX_SYNC_MEMOPS": "cudaDeviceSyncMemops",
    "CUDA_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE": "cudaSharedMemBankSizeFourByte",
    "CUDA_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE": "cudaSharedMemBankSizeEightByte",
    "CUDA_MEMHOSTALLOC_PORTABLE": "cudaHostAllocPortable",
    "CUDA_MEMHOSTALLOC_DEVICEMAP": "cudaHostAllocMapped",
    "CUDA_MEMHOSTALLOC_WRITECOMBINED": "cudaHostAllocWriteCombined",
    "CUDA_MEMHOSTREGISTER_PORTABLE": "cudaHostRegisterPortable",
    "CUDA_MEMHOSTREGISTER_DEVICEMAP": "cudaHostRegisterMapped",
    "CUDA_MEMHOSTREGISTER_IOMEMORY": "cudaHostRegisterIoMemory",
    "CUDA_MEMHOSTREGISTER_READ_ONLY": "cudaHostRegisterReadOnly",
    "CUDA_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": (
        "cudaFuncAttributeMaxDynamicSharedMemorySize"
    ),
}


@pytest.fixture(scope="module")
def include():
    nvcc = gridstride("run", "--device=sim", "--", "printenv", "GRIDSTRIDE_NVCC").stdout.strip()
    return Path(nvcc).parent.parent / "include"


def without_comments(path):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(errors="replace"), flags=re.S)


def folded(name):
    return name.replace("_", "").lower()


def assert_all_hold(claims, preamble, include, folder):
    """Compiles and runs a program that prints each claim that is false."""
    checks = "".join(f'if (!({claim})) puts("{claim}");\n' for claim in claims)
    (folder / "claims.cpp").write_text(f"#include <stdio.h>\n{preamble}\nint main() {{{checks}}}")
    command = "c++", "-w", f"-I{include}", "claims.cpp", "-o", "claims"
    subprocess.run(command, cwd=folder, check=True)
    assert subprocess.check_output(folder / "claims", text=True) == ""


def test_every_constant_has_nvidias_value(include, tmp_path):
    ours = "".join(map(without_comments, sorted(ROOT.glob("src/base/cuda_*constants.h"))))
    names = set(re.findall(r"\b(?:CUDA|NVRTC|NVJITLINK)_\w+", ours))
    headers = ["cuda.h", "driver_types.h", "nvrtc.h", "nvJitLink.h"]
    if not (include / "nvJitLink.h").exists():
        headers.remove("nvJitLink.h")
        names = {name for name in names if not name.startswith("NVJITLINK")}

    # The streams that only kernels have are in a header that needs nvcc.
    in_kernels = without_comments(include / "cuda_device_runtime_api.h")
    tail_launch = re.search(r"#define cudaStreamTailLaunch .*", in_kernels)[0]
    text = "".join(without_comments(include / header) for header in headers) + tail_launch
    theirs = {}
    for name in set(re.findall(r"\b(?:CU|cuda|NV)\w+", text)):
        theirs.setdefault(folded(name), []).append(name)

    claims = [f"our_{name} <= {count}" for name, count in COUNTS.items()]
    claims += [f"our_{name} == (long){other}" for name, other in RUNTIME_NAMES.items()]
    for name in names - set(COUNTS):
        stem = name.removeprefix("CUDA_")
        spellings = name, f"CU_{stem}", f"CU_DEVICE_ATTRIBUTE_{stem}", f"cudaDevAttr{stem}"
        matches = [other for each in spellings for other in theirs.get(folded(each), [])]
        assert matches, f"NVIDIA's headers have no name like {name}"
        claims += [f"our_{name} == (long){other}" for other in matches]

    preamble = "".join(f"#include <{header}>\n" for header in headers) + tail_launch + "\n"
    preamble += re.sub(r"\b(?=CUDA_|NVRTC_|NVJITLINK_)", "our_", ours)
    assert len(names) > 150
    assert_all_hold(claims, preamble, include, tmp_path)


def test_every_error_has_the_runtimes_name(include, tmp_path):
    name_of = lib.gs_private_error_name
    name_of.restype = ctypes.c_char_p
    names = {code: name_of(code).decode() for code in range(1000)}
    claims = [f"{name} == {code}" for code, name in names.items() if name.startswith("cuda")]
    assert len(claims) > 30
    assert_all_hold(claims, "#include <driver_types.h>", include, tmp_path)
