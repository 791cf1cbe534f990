"""What the library does to its process: forks, stacks, signals, and faults of the simulator."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from binding import BUILD, Error
from cases import assert_same, full_only, gridstride, python, run

FORKS = """if 1:
    import ctypes, os, signal, threading
    from test_python import gs, np
    x = np.random.default_rng(0).integers(0, 99, 1 << 19).astype("f4")
    m = x[: 300 * 300].reshape(300, 300)

    def work():
        assert gs.sum(x, dtype="f8") == x.sum(dtype="f8")
        assert (gs.sort(x) == np.sort(x)).all() and (gs.map("x + 1", x=x) == x + 1).all()
        assert (gs.cumsum(x, dtype="f8") == np.cumsum(x, dtype="f8")).all()
        assert (gs.histogram(x, 99, (0, 99))[0] == np.bincount(x.astype(int))).all()
        assert gs.matmul(m, m)[7, 9] == (m[7] * m[:, 9]).sum()

    def in_child(function):
        if not (child := os.fork()):
            signal.alarm(60)
            try:
                function()
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0

    # The program's own use of OpenMP leaves a team behind too.
    region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
    in_child(lambda: gs.sum(x))

    work()
    out = np.empty_like(x)
    with gs.Plan("cpu") as plan:
        gs.sort(x, out=out)
    def child():
        work(), plan.run()
        assert (out == np.sort(x)).all()
        in_child(work)
    in_child(child)

    # Another thread is in and out of the library's locks.
    stop = threading.Event()
    def churn():
        while not stop.is_set():
            gs.map("x + 1", x=gs.empty(4, "f4", device="cpu"))
    thread = threading.Thread(target=churn, daemon=True)
    thread.start()
    for _ in range(20):
        in_child(lambda: gs.map("x + 1", x=x[:4]))
    stop.set(), thread.join(), work()
    print("done")
"""


def test_a_forked_child_works_on_the_cpu():
    assert python(FORKS, OMP_NUM_THREADS=2) == "done\n"


def filled(count):
    return f"float a[{count}]; for (int k = 0; k < {count}; k++) a[k] = k * x; a[(int)x * 7]"


def test_variables_too_large_for_the_stack_are_refused(s):
    x = dict(x=np.array([1, 2], "f4"))
    header = f"float f(float x) {{ {filled(10**8).replace('; a[(', '; return a[(')}; }}"
    for code, options in [(filled(10**7), {}), ("f(x)", dict(header=header))]:
        with pytest.raises(Error, match="local variables|local memory|a launch failed"):
            s.evaluate(code, x, **options)
    assert_same(s.evaluate(filled(100), x), np.array([7, 28], "f4"))


@full_only
def test_the_limit_follows_the_stack_of_the_calling_thread():
    code = f"""if 1:
        import threading
        from test_python import gs, np
        def attempt():
            try:
                print(gs.map({filled(250_000)!r}, x=np.ones(2000, "f4")[:3]).sum())
            except gs.CompileError as error:
                print(error)
        attempt()
        threading.stack_size(512 << 10)
        threading.Thread(target=attempt).start()"""
    fits, refused = python(code).splitlines()
    assert fits == "21.0" and "past the limit of 256 KiB" in refused
    assert "past the limit of 128 KiB" in python(code, OMP_STACKSIZE="256k").splitlines()[0]


def interrupt(words, number, is_under_way, **environment):
    process = subprocess.Popen([BUILD / "gridstride", *words], env={**os.environ, **environment})
    while process.poll() is None and not is_under_way(process.pid):
        time.sleep(0.001)
    process.send_signal(number)
    assert process.wait() == -number


# For a file system that has no unnamed files. Writing an output stops before it is complete.
PRELOAD = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
int open(const char *path, int flags, ...) {
    if ((flags & O_TMPFILE) == O_TMPFILE && *getenv("NEEDS_NAME")) return errno = EOPNOTSUPP, -1;
    return syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}
int fsync(int file) { close(creat(getenv("MARK"), 0666)); return sleep(60); }
"""


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="the build has sanitizers")
def test_a_signal_leaves_no_partial_output(tmp_path):
    (tmp_path / "preload.c").write_text(PRELOAD)
    built = run("cc", "-shared", "-fPIC", "preload.c", "-o", "preload.so", cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    folder, mark = tmp_path / "data", tmp_path / "mark"
    folder.mkdir()
    np.save(folder / "x.npy", np.arange(9))
    words = "apply", "reverse", folder / "x.npy", "-o", folder / "x.npy", "--device", "cpu"
    endings = [signal.SIGINT, signal.SIGTERM]
    for needs_name, numbers in [("", [*endings, signal.SIGKILL]), ("1", endings)]:
        for number in numbers:
            mark.unlink(missing_ok=True)
            preload = dict(LD_PRELOAD=tmp_path / "preload.so", MARK=mark, NEEDS_NAME=needs_name)
            interrupt(words, number, lambda _: mark.exists(), **preload)
            assert os.listdir(folder) == ["x.npy"]
            assert_same(np.load(folder / "x.npy"), np.arange(9))
    (folder / "x.npy").chmod(0o640)
    assert gridstride(*words).returncode == 0 and os.listdir(folder) == ["x.npy"]
    assert np.load(folder / "x.npy")[0] == 8 and (folder / "x.npy").stat().st_mode & 0o777 == 0o640


def test_a_signal_leaves_nothing_of_a_compilation(tmp_path):
    compiler, mark, scratch = tmp_path / "cc", tmp_path / "mark", tmp_path / "tmp"
    compiler.write_text(f"#!/bin/sh\ntouch {mark}\nsleep 2\n")
    compiler.chmod(0o755)
    scratch.mkdir()
    words = "apply", "map", "1", "--device", "cpu"
    environment = dict(GRIDSTRIDE_CC=compiler, TMPDIR=scratch, GRIDSTRIDE_CACHE="off")
    interrupt(words, signal.SIGTERM, lambda _: mark.exists(), **environment)
    assert not os.listdir(scratch)


def test_a_fault_of_the_simulator_stays_out_of_other_errors():
    code = """if 1:
        import ctypes, pytest
        from binding import *
        s, other = Stream("sim"), Stream("sim")
        x, pinned = s.create((9,), "f4"), s.create((9,), "f4", memory=1)
        other.copy(pinned, x)
        event = P()
        call("event_record", s, ctypes.byref(event))
        module = Module(s, "__global__ void stray(float *p) { p[1 << 24] = 1; }")
        module.launch("stray", x)
        with pytest.raises(Error, match="in kernel stray"):
            s.wait()
        with pytest.raises(Error, match="COMPILE gs_map: .*expected an expression"):
            s.map(x, "x >", dict(x=x))
        message = lib.gs_last_error()
        lib.gs_event_release(event)
        del x, pinned, module, other, s
        print(lib.gs_last_error() == message)"""
    assert python(code) == "True\n"


MIXED = """if 1:
    import numpy as np, pytest
    from binding import Error, Stream
    values = np.arange(12, dtype="f4")
    for home, away in [("cuda", "sim"), ("sim", "cuda")]:
        ours, theirs = Stream(home), Stream(away)
        there = theirs.create((12,), "f4")
        for memory in (1, 2):
            shared = ours.create((12,), "f4", memory, host=values)
            with pytest.raises(Error, match=f"INVALID .* on {home}.* gs_copy on this stream"):
                theirs.map(there, "x", dict(x=shared))
            with pytest.raises(Error, match="INVALID .* gs_copy on this stream"):
                theirs.reduce(shared.slice(0, 0, 1), there, "sum")
            assert (theirs.copy(there, shared.slice(0, step=-1)).get() == values[::-1]).all()
            assert (theirs.copy(shared, there).get() == values[::-1]).all()
        with pytest.raises(Error, match="INVALID .* by way of the cpu"):
            theirs.copy(there, ours.create((12,), "f4"))
    print("done")
"""


def test_pinned_memory_between_a_gpu_and_the_simulator():
    assert python(MIXED, LD_LIBRARY_PATH=BUILD / "tests" / "fake") == "done\n"


def test_pinned_memory_between_a_real_gpu_and_the_simulator(real_gpu):
    assert python(MIXED) == "done\n"
