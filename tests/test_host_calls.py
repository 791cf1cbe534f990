"""Bugs in the host's calls: waits that are none, pools, resets, and launches that fail."""

import os
import re
import sys

import pytest
from binding import BUILD, ROOT
from cases import gridstride
from reports import check, cited, marked

SOURCE = ROOT / "tests" / "programs" / "host_calls.cu"

# The kind of each bug's one finding, and what its help must say.
BUGS = {
    "upload": ("race", "from pageable memory may return before"),
    "constant": ("race", "cudaStreamWaitEvent"),
    "free_as_wait": ("race", "frees something may wait"),
    "ignored_query": ("race", "a query waits for nothing"),
    "callback_as_wait": ("race", "cudaStreamSynchronize"),
    "work_behind_callback": ("race", "cudaStreamSynchronize"),
    "callback_reads": ("race", "in the stream that uses the memory"),
    "late_source": ("race", "reads pageable memory during the call"),
    "elapsed": ("api", "cudaEventSynchronize"),
    "pool_used_early": ("use-after-free", "until its stream reaches cudaMallocAsync"),
    "pool_filled_early": ("use-after-free", "until its stream reaches cudaMallocAsync"),
    "pool_freed_early": ("use-after-free", "freeing stream wait"),
    "pool_freed_by_host": ("use-after-free", "cudaFree waits for nothing"),
    "pool_kept_by_reset": ("leak", "cudaDeviceReset does not free"),
    "stream_after_reset": ("api", "did not run; .*cudaDeviceReset destroys every stream"),
    "event_after_reset": ("api", "cudaDeviceReset destroys every event"),
    "download": ("uninitialized", "write every element"),
    "many_managed": ("race", "cudaStreamSynchronize"),
    "no_blocks": ("api", "did not run; round the number of blocks up"),
    "tall_grid": ("api", "did not run; put the long side of the grid in x"),
    "large_block": ("api", "did not run; use smaller blocks, and more"),
    "past_bounds": ("api", "did not run; .*__launch_bounds__"),
    "shared_opt_in": ("api", "did not run; .*48 KiB.*cudaFuncSetAttribute"),
    "shared_past_device": ("api", "did not run; .*--arch"),
    "cooperative": ("api", "did not run; .*multiProcessorCount"),
    "unsupported": ("api", "a limit of the simulator"),
}


def strictly(name):
    return ["--strict"] if name in ("download", "unsupported") else []


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_one_finding_with_help_for_its_cause(name):
    kind, words = BUGS[name]
    done = check(*strictly(name), SOURCE, "--", name)
    assert done.kinds == [kind], done.stderr
    assert re.search(words, done.findings[0]["hint"]), done.stderr
    assert marked(SOURCE, f"// {name}") <= cited(done.findings[0], SOURCE), done.stderr
    mended = check("--strict", SOURCE, "--", name, "fixed")
    assert (mended.kinds, mended.stdout, mended.returncode) == ([], "ok\n", 0), mended.stderr


@pytest.mark.parametrize(
    "name", ["returns_at_once", "polls_while_adding_work", "poison", "many_streams"]
)
def test_programs_with_no_bug(name):
    done = check(SOURCE, "--", name)
    assert (done.kinds, done.stdout, done.returncode) == ([], "ok\n", 0), done.stderr


def test_a_kernel_behind_a_callback_is_checked_even_at_exit():
    done = check(SOURCE, "--", "kernel_behind_callback_at_exit")
    assert done.report["summary"]["kernels_checked"] == 1, done.stderr


def test_the_mended_programs_are_right_on_a_gpu(real_gpu):
    for name in [*BUGS, "returns_at_once"]:
        done = gridstride("run", "--device", "cuda", SOURCE, "--", name, "fixed")
        assert done.stdout == "ok\n", name


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="the command is not given the sanitizer")
def test_the_end_of_a_context_spares_the_librarys_streams():
    code = """if 1:
        import ctypes
        from binding import *
        s, driver, context = Stream("sim"), ctypes.CDLL("libcuda.so.1"), P()
        x = s.create((3,), "i4")
        assert not driver.cuInit(0) and not driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0)
        assert not driver.cuCtxDestroy_v2(context)
        call("fill", s, x, make_arg(None, 2))
        print(x.get())"""
    done = gridstride(
        "run",
        "--device=sim",
        "--",
        sys.executable,
        "-c",
        code,
        cwd=ROOT / "tests",
        GRIDSTRIDE_BUILD=BUILD,
    )
    assert done.stdout == "[2 2 2]\n", done.stderr
