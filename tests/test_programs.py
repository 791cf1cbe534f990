"""Whole CUDA programs, on the simulator, and on a GPU where there is one."""

import os
import pty
import re
import signal
import subprocess
import time

import pytest
from binding import BUILD, ROOT
from cases import FULL, QUICKLY, full_only, full_only_if, gridstride, without_preload
from conftest import GPUS
from reports import check, marked

PROGRAMS = ROOT / "tests" / "programs"
SIM = ["--device", "sim"]
WAYS = {"sim": SIM, "debug": [*SIM, "-G"], **{name: ["--device", name] for name in GPUS[:1]}}


def program(name, options, *arguments, **environment):
    words = "run", "--timeout=200", *options, PROGRAMS / f"{name}.cu", "--", *arguments
    return gridstride(*words, **environment)


def assert_ok(done):
    assert (done.stdout, done.returncode) == ("ok\n", 0), done.stderr


def line_of(mark):
    lines = (PROGRAMS / "faults.cu").read_text().splitlines()
    (number,) = (k for k, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
    return f"faults.cu:{number}: "


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["language", "together", "nested", "runtime", "thrust"])
def test_programs_that_check_themselves(name, way):
    full_only_if(way == "debug" and name != "language")
    sample = ["-DSAMPLE"] if name == "thrust" and not FULL else []
    assert_ok(program(name, WAYS[way] + sample))


@pytest.mark.parametrize("way", WAYS)
def test_clusters(way):
    full_only_if(way == "debug")
    options = [*WAYS[way], "--nvcc-flags=-arch=sm_90"]
    assert_ok(program("clusters", options))
    for schedule in [["--seed", 1], ["--reverse"]] * (way == "sim"):
        assert_ok(program("clusters", options + schedule))


@pytest.mark.parametrize(
    "how, error, message",
    [
        ("rank", "IllegalAddress", "a rank that the cluster does not have"),
        ("bounds", "IllegalAddress", "just past the end of .*cells"),
        ("space", "IllegalAddress", "another block's shared memory, which 'st.shared.u32' cannot"),
        ("arrive", "IllegalInstruction", "barrier twice"),
        ("wait", "IllegalInstruction", "had not arrived"),
        ("deadlock", "LaunchFailure", r"every thread of a cluster waits.*block \(1,0,0\)"),
    ],
)
def test_a_misused_cluster_is_a_fault(how, error, message):
    done = program("clusters", [*SIM, "--nvcc-flags=-arch=sm_90"], how)
    assert done.stdout == f"cudaError{error}\n" and re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize("seed", range(6 if FULL else 2))
def test_every_schedule_makes_progress(seed):
    assert_ok(program("together", ["--seed", seed]))


@full_only
@pytest.mark.parametrize("flags", ["--default-stream per-thread", "-rdc=true -O2 --use_fast_math"])
def test_other_ways_to_compile(flags):
    assert_ok(program("runtime", [*SIM, "--nvcc-flags", flags]))


@pytest.mark.parametrize("way", ["sim", *GPUS[:1]])
def test_printf_is_the_hosts_and_waits_for_it(way):
    host, device = program("prints", WAYS[way]).stdout.split("before the wait\n")
    assert host == device and host.startswith("-42    42|ff   |00042")


def test_a_seed_repeats_its_schedule():
    orders = [program("prints", ["--seed", seed], "race").stdout for seed in (0, 1, 2, 1, 0, 2)]
    assert all(each.startswith("7680 ") for each in orders) and len(set(orders)) == 3
    assert (orders[0], orders[1], orders[2]) == (orders[4], orders[3], orders[5])


@full_only
def test_the_architecture():
    if FULL:
        assert_ok(program("together", ["--arch", 80, "-G"]))
    assert program("prints", SIM, "race").stdout.endswith(" 750 7.5\n")
    assert program("prints", ["--arch", "8.6"], "race").stdout.endswith(" 860 8.6\n")


FAULTS = [
    ("past", 700, r"thread \(37,0,0\) .* wrote 4 bytes at .* just past the end of a 400-byte"),
    ("header", 700, "atomically updated 4 bytes .* 396 bytes before a 400-byte allocation"),
    ("other-null", 700, "a null pointer"),
    ("other-freed", 700, "4-byte allocation that was freed"),
    ("other-host", 700, "host memory"),
    ("misaligned", 716, "not a multiple of 4"),
    ("tile", 700, r"268 bytes past the end of tile \(128 bytes\)"),
    ("local", 700, r"364 bytes past the end of the local variable( \w+)? \(32 bytes\)"),
    ("constant", 700, "wrote 4 bytes of constant memory"),
    ("function", 718, "no device function"),
    ("stack", 714, "overflowed its stack"),
    ("assert", 710, r"thread: \[33,0,0\] Assertion `threadIdx.x != 33` failed"),
    ("rap", 719, "trap"),
    ("ee", 719, "freed 0x"),
    ("Barrier", 719, r"deadlock(?s:.*)lanes of the warp: thread \(3,0,0\)"),
    ("Spin", 719, "deadlock(?s:.*)spinning"),
    ("With", 719, "deadlock"),
    ("Grid", 719, "holds only 256 of the 1000 blocks"),
]


@pytest.mark.parametrize("options", [SIM, ["-G", "--seed", 3]], ids=["plain", "debug"])
def test_faults_cite_their_lines_and_stick(options):
    full_only_if(options != SIM)
    for how, code, message in FAULTS:
        done = program("faults", options, how)
        assert (done.stdout, done.returncode) == (f"0 {code} {code} 0\n", 3), how
        assert line_of(how.split("-")[0]) in done.stderr and re.search(message, done.stderr), how
        assert done.stderr.count("gridstride: ") == 1


@pytest.mark.parametrize("how", ["other-null", "misaligned", "assert", "rap"])
def test_a_gpu_gives_the_same_codes(real_gpu, how):
    assert program("faults", WAYS["cuda"], how).stdout == program("faults", SIM, how).stdout


def test_what_is_not_simulated_is_refused_by_name():
    texture, call = program("faults", SIM, "Texture"), program("faults", SIM, "Call")
    assert texture.stdout == call.stdout == "fine\n801 0 0 0\n"
    assert re.search(line_of("Texture") + ".*'tex.2dms.*no multisample textures", texture.stderr)
    assert "cudaIpcGetMemHandle is not supported" in call.stderr


def test_a_fault_that_nobody_waits_for_is_still_told():
    done = program("faults", SIM, "past", "leave")
    assert done.returncode == 0 and line_of("past") in done.stderr


def test_a_reset_clears_faults_memory_and_variables():
    for how in ("past", "Call"):
        assert program("faults", SIM, how, "reset").stdout == "0 0 1\n"


def test_a_timeout_says_where_the_threads_were():
    done = program("faults", [*SIM, "--timeout", 0.5], "Endless")
    assert done.returncode == 124 and line_of("Endless") + "running" in done.stderr


@pytest.mark.parametrize("options", [[], ["--timeout=100"]])
def test_progress_on_a_terminal_and_ctrl_c(options):
    full_only_if(options)
    ours, theirs = pty.openpty()
    words = BUILD / "gridstride", "run", *SIM, *options, PROGRAMS / "faults.cu", "--", "Endless"
    child, shown = subprocess.Popen(words, stderr=theirs, env=without_preload(os.environ)), b""
    os.close(theirs)
    try:
        while b"stuck: 0 of 2 blocks" not in shown:
            shown += os.read(ours, 1000)
        began = time.monotonic()
        child.send_signal(signal.SIGINT)
        assert child.wait(20) == -signal.SIGINT and time.monotonic() - began < 5
    finally:
        child.kill()
        os.close(ours)


@full_only
def test_memory_does_not_grow_with_the_grid(tmp_path):
    (tmp_path / "wide.cu").write_text("""
        #include <cstdio>
        #include <sys/resource.h>
        __managed__ unsigned blocks;
        __global__ void count(int n) {
            __shared__ volatile int tile[2048];
            volatile int own[1500];
            tile[threadIdx.x] = own[n] = n;
            __syncthreads();
            if (threadIdx.x == 0) atomicAdd(&blocks, tile[1] * own[n]);
        }
        int main() {
            count<<<dim3(3, 40, 3), 1024>>>(1);
            count<<<100000, 2>>>(1);
            cudaDeviceSynchronize();
            rusage usage;
            getrusage(RUSAGE_SELF, &usage);
            printf("%u %ld", blocks, usage.ru_maxrss >> 10);
        }""")
    words = "run", *SIM, "--timeout=200", tmp_path / "wide.cu"
    blocks, megabytes = gridstride(*words).stdout.split()
    assert int(blocks) == 100360 and (int(megabytes) < 256 or "ASAN_OPTIONS" in os.environ)


def test_the_driver_api_and_nvrtc():
    source = PROGRAMS / "driver.cpp"
    done = gridstride("run", *SIM, source)
    assert_ok(done)
    assert "is machine code" in done.stderr and "cuIpcGetMemHandle is not supported" in done.stderr
    assert "look up cuMemAlloc_v2" in done.stderr and "some.a is machine code" in done.stderr
    (finding,) = check(source, "--", "overrun").findings
    (where,) = finding["locations"]
    assert (finding["kind"], finding["variable"], where["line"]) == ("out-of-bounds", "out", 4)
    assert where["file"].endswith("fill.cu") and "out[threadIdx.x] = " in where["text"]
    assert {note["line"] for note in finding["notes"]} == marked(source, "// allocated")


def test_nvjitlink():
    done = gridstride("run", *SIM, "--nvcc-flags", "-lnvJitLink", PROGRAMS / "jitlink.cpp")
    if "nvJitLink.h: No such file" in done.stderr:
        pytest.skip("the toolkit has no nvJitLink")
    assert_ok(done)


@full_only
def test_the_drivers_linker_takes_our_objects_and_archives(tmp_path):
    (tmp_path / "twice.cu").write_text("__device__ int twice(int x) { return 2 * x; }")
    (tmp_path / "next.cu").write_text("__device__ int next(int x) { return x + 1; }")
    (tmp_path / "user.cu").write_text("""__device__ int twice(int), next(int);
        extern "C" __global__ void user() { printf("%d\\n", next(twice(20))); }""")
    (tmp_path / "main.cpp").write_text("""#include <cuda.h>
        int main() {
            CUcontext context; CUlinkState link; CUmodule module; CUfunction user; void *image;
            return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                cuLinkCreate(0, 0, 0, &link) ||
                cuLinkAddFile(link, CU_JIT_INPUT_OBJECT, "user.o", 0, 0, 0) ||
                cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, "both.a", 0, 0, 0) ||
                cuLinkComplete(link, &image, 0) || cuModuleLoadData(&module, image) ||
                cuModuleGetFunction(&user, module, "user") ||
                cuLaunchKernel(user, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) || cuCtxSynchronize();
        }""")
    build = "nvcc -dc -include stdio.h twice.cu next.cu user.cu && ar rc both.a twice.o next.o"
    built = gridstride("run", *SIM, *QUICKLY, "--", "sh", "-c", build, cwd=tmp_path)
    assert (tmp_path / "both.a").exists(), built.stderr
    done = gridstride("run", *SIM, "main.cpp", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "41\n"), done.stderr
