"""A kernel whose parameters are not those that its planner passes must fail, and not run.

The kernels are text in the library, so each case edits one of them in a copy of it."""

import os
import subprocess
import sys

import pytest
from binding import BUILD, ROOT

# The second call finds the kernel already loaded, and must be refused as well.
PROGRAM = """
from binding import Error, Stream
s = Stream("sim")
for _ in range(2):
    try:
        s.map(s.create((8,), "i4"), "i", {})
    except Error as error:
        print(error)
"""

CASES = {
    "size": (
        b"uint64_t count;        /* points",
        b"uint64_t count, extra; /* points",
        "parameter 3 of the kernel gs_map has a size of 32, but its planner passes one of 24",
    ),
    "count": (
        b"const gs_map_tiling tiling)",
        b"gs_map_tiling tiling, int )",
        "the kernel gs_map has 4 parameters, but its planner passes 3",
    ),
    "geometry": (
        b"    int64_t strides[GS_NDIM];",
        b" int64_t x, strides[GS_NDIM];",
        "static assertion failed",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_kernel_that_disagrees_with_its_planner_is_refused(tmp_path, case):
    right, wrong, message = CASES[case]
    library = (BUILD / "libgridstride.so").read_bytes()
    assert library.count(right) == 1 and len(wrong) == len(right)
    (tmp_path / "libgridstride.so").write_bytes(library.replace(right, wrong))
    if (BUILD / "wheels").exists():
        (tmp_path / "wheels").symlink_to(BUILD / "wheels")
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=ROOT / "tests",
        env={**os.environ, "GRIDSTRIDE_BUILD": str(tmp_path), "GRIDSTRIDE_CACHE": "off"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.count(message) == 2, done.stdout
