"""`gridstride check` passes only if every process of the command was checked to its end."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from binding import BUILD
from cases import NUMBA_PATH, full_only, gridstride, run
from endings import agreed, checked, is_running, program, report_options, script

pytestmark = pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer takes the signals")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@pytest.mark.parametrize(
    "text, codes",
    [
        ("$m sound abort", ["crashed"]),
        ("$m abort", ["crashed"]),
        ("$m racy kill", ["errors", "crashed"]),
        ("timeout 0.3 $m sound pause", ["crashed"]),
        ("$m sound fork sound abort", ["crashed"]),
        ("$m sound exec abort", ["crashed"]),
        ("$m sound bad-exec abort", ["crashed"]),
        ("$m sound vfork abort", ["crashed"]),
        ("$m daemon nap abort", ["crashed"]),
        ("env -i $m sound abort", ["crashed"]),
        ("printf 'a b:\\n\\t-$m abort\\n' | make -k -f - a b", ["crashed"] * 2),
        ("$m busy _exit", ["unfinished-work"]),
        ("$m busy exec sound", ["unfinished-work"]),
        ("$m no-descriptors racy", ["findings-lost"]),
        ("$m no-file-size racy", ["findings-lost"]),
        ("(ulimit -f 0; $m racy)", ["findings-lost"]),
        ("$m racy; rm $GRIDSTRIDE_JOURNAL/*.journal; $m sound", ["findings-lost"]),
        ("rm -r $GRIDSTRIDE_JOURNAL; $m racy", ["no-kernel", *["findings-lost"] * 3]),
        pytest.param("$m nobody racy", ["findings-lost"], marks=as_root),
        ("$m racy _exit", ["errors"]),
        ("$m racy exec sound", ["errors"]),
        ("$m close racy", ["errors"]),
        ("env -i $m racy", ["errors"]),
        ("env -u GRIDSTRIDE_JOURNAL_MODE $m racy", ["errors"]),
        ("(sleep 0.3; env -i setsid $m racy) &", ["errors"]),
    ],
)
def test_a_process_that_the_command_hides(tmp_path, text, codes):
    done = script(tmp_path, text)
    assert (done.returncode, done.codes) == (1, codes), done.stderr
    assert done.stderr.endswith("the run did not pass\n") == (codes != ["errors"])


def test_correct_commands_pass(tmp_path):
    commands = """
        $m sound _exit; $m sound _Exit; $m sound quick_exit; $m sound fail
        $m sound execlp; $m sound execle; $m sound exec sound; $m sound bad-exec vfork sound
        $m sound fork sound _exit; $m sound fork abort; $m sound daemon sound
        $m sound system true sound; $m close sound; env -i $m sound
        yes | head -n 1; $m sound chatter | head -n 1
        sh -c 'kill -KILL $$'; nvcc --version | true
        $m nap sound &
    """
    done = script(tmp_path, commands)
    assert (done.returncode, done.stdout) == (0, "one two\ngiven\ny\nmore\n"), done.stderr
    assert re.search(r"note: process \d+ \(\S+ sound chatter\) .* SIGPIPE", done.stderr)


@pytest.mark.parametrize(
    "options, steps, status, code",
    [
        ([], "abort", 128 + signal.SIGABRT, "crashed"),
        ([], "fail", 9, "exit-status"),
        (["--timeout=0.5"], "fork pause", 124, "timed-out"),
    ],
)
def test_the_first_process(tmp_path, options, steps, status, code):
    done = checked(tmp_path, *options, program(), "--", "sound", *steps.split())
    assert (done.returncode, done.codes) == (status, [code]), done.stderr


def test_what_is_left_running(tmp_path):
    commands = """
        exec >/dev/null 2>&1
        $m sound pause & echo $! >> stopped
        setsid $m pause & echo $! >> stopped
        $m sound daemon pause
        (sleep 60; $m racy) & echo $! >> stopped
        sleep 61 & echo $! > spared
    """
    done = script(tmp_path, commands)
    spared = int((tmp_path / "spared").read_text())
    assert is_running(spared) and f"note: process {spared} (sleep 61)" in done.stderr
    os.kill(spared, signal.SIGKILL)
    assert (done.returncode, done.codes) == (1, ["still-running"] * 4), done.stderr
    assert not any(map(is_running, (tmp_path / "stopped").read_text().split()))


def test_a_child_that_was_there_before_is_not_the_commands(tmp_path):
    line = '"$0" check "$1" -- sound 2> >(sh -c "cat > log; echo whole")'
    done = run("bash", "-c", line, BUILD / "gridstride", program(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "whole\n")


@as_root
@pytest.mark.parametrize("start", ["", "env -i"])
def test_a_program_that_starts_as_another_user(tmp_path, start):
    become = "setpriv --reuid=65534 --regid=65534 --clear-groups"
    if not shutil.which("setpriv") or run(*become.split(), program()).returncode:
        pytest.skip("another user cannot read the build")
    done = script(tmp_path, f"{become} {start} $m racy")
    assert done.codes == ["findings-lost"] and "Permission denied" in done.stderr


@pytest.mark.parametrize(
    "size, filling, codes",
    [
        ("nr_inodes=16", "seq 16 | (cd $TMPDIR; xargs touch)", ["findings-lost"]),
        ("size=1m", "yes > $TMPDIR/filler", ["findings-lost"]),
        ("size=4k", "true", ["no-kernel", "not-run"]),
    ],
)
def test_a_full_disk(tmp_path, size, filling, codes):
    (tmp_path / "small").mkdir()
    mounted = "unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {size} none small && exec "$@"', "-"
    if not shutil.which("unshare") or run(*mounted, "true", cwd=tmp_path).returncode:
        pytest.skip("there is no way to mount a small disk")
    check = BUILD / "gridstride", "check", *report_options(tmp_path)
    text = f"$m sound; {filling}; $m racy"
    done = run(*mounted, *check, "--", "sh", "-c", text, cwd=tmp_path, m=program(), TMPDIR="small")
    assert agreed(tmp_path, done.returncode, done.stderr) == codes
    assert "No space left on device" in done.stderr


def test_an_earlier_report_does_not_outlive_a_run_that_never_began(tmp_path):
    assert checked(tmp_path, program(), "--", "sound").returncode == 0
    assert checked(tmp_path, "absent.cu").codes == ["no-kernel", "not-run"]
    assert "cannot open absent.cu" in (tmp_path / "found.json").read_text()


def test_a_report_that_cannot_be_written_fails_the_other(tmp_path):
    (tmp_path / "out").mkdir()
    words = "--json", "a.json", "--sarif", "out/a.sarif", program(), "--", "sound", "system"
    assert gridstride("check", *words, "rmdir out", cwd=tmp_path).returncode == 1
    assert '"report-not-written"' in (tmp_path / "a.json").read_text()


def test_a_check_with_its_own_streams_closed(tmp_path):
    line = '"$0" check -- sh -c "$m sound; $m $1; true" <&- 2>&-'
    for step, status in (("sound", 0), ("abort", 1)):
        assert run("sh", "-c", line, BUILD / "gridstride", step, m=program()).returncode == status


def test_a_profile_fails_too(tmp_path):
    done = gridstride("profile", "--", "sh", "-c", "$m sound; $m abort; true", m=program())
    assert done.returncode == 1 and "abort) crashed or was killed" in done.stderr


def test_a_program_on_the_library_alone_with_a_cleared_environment(tmp_path):
    kept = [f"{name}={os.environ[name]}" for name in ("PATH", "GRIDSTRIDE_CACHE")]
    done = checked(tmp_path, "--", "env", "-i", *kept, BUILD / "examples" / "kernel")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("runtime", ["libcudart_static.a", "libcudart.so.13"])
def test_nvidias_own_runtime(tmp_path, runtime):
    nvcc = gridstride("run", "--device=sim", "--", "printenv", "GRIDSTRIDE_NVCC").stdout
    library = next(Path(nvcc.strip()).parents[1].glob(f"lib*/{runtime}"))
    (tmp_path / "real.c").write_text("int cudaFree(void *);\nint main(void) { cudaFree(0); }\n")
    flags = f"-Wl,--disable-new-dtags,-rpath,{library.parent}", "-ldl", "-lrt", "-lpthread"
    assert run("c++", "-xc", "real.c", "-xnone", library, *flags, cwd=tmp_path).returncode == 0
    assert script(tmp_path, "./a.out").codes == ["nvidia-runtime"]
    done = gridstride("run", "--", "sh", "-c", "./a.out", cwd=tmp_path)
    assert done.returncode == 0 and "./a.out uses NVIDIA's own CUDA runtime" in done.stderr


@full_only
def test_our_object_with_nvidias_runtime(tmp_path):
    nvcc = gridstride("run", "--device=sim", "--", "printenv", "GRIDSTRIDE_NVCC").stdout
    library = next(Path(nvcc.strip()).parents[1].glob("lib*/libcudart_static.a"))
    (tmp_path / "k.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
    assert gridstride("nvcc", "-c", "k.cu", cwd=tmp_path).returncode == 0
    assert run("c++", "k.o", library, "-ldl", "-lrt", "-lpthread", cwd=tmp_path).returncode == 0
    assert script(tmp_path, "./a.out").codes == ["nvidia-runtime"]


def test_a_prebuilt_python_library(tmp_path):
    (tmp_path / "cupy.py").write_text("")
    assert script(tmp_path, f"{sys.executable} -c 'import cupy'").codes == ["nvidia-runtime"]


# It uses the driver directly, which is much quicker than starting Numba in each worker.
WORKERS = """
import ctypes, multiprocessing, os, sys, time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.shared_memory import SharedMemory

def use(then=None):
    cuda, context, data = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert not cuda.cuInit(0) and not cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0)
    assert not cuda.cuMemAlloc_v2(ctypes.byref(data), ctypes.c_size_t(4))
    assert not cuda.cuMemFree_v2(data)
    exec(then or "")

def in_a_process(way, then=None):
    process = multiprocessing.get_context(way).Process(target=use, args=[then])
    process.start()
    process.join()

def correct():
    use()
    SharedMemory(create=True, size=8).unlink()
    for way in ("fork", "spawn", "forkserver"):
        in_a_process(way)
        with multiprocessing.get_context(way).Pool(2, use) as pool:
            pool.map(use, [None] * 4)
    with ProcessPoolExecutor(1) as executor:
        executor.submit(use).result()
    os.execvp("echo", ["echo", "done"])

def wrong():
    in_a_process("fork", "os.kill(os.getpid(), 9)")
    in_a_process("fork", "try: os.execv('/none', ['x'])\\nexcept OSError: os.kill(os.getpid(), 9)")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(use)
        pool.apply_async(time.sleep, [60])
        time.sleep(0.2)

if __name__ == "__main__":
    globals()[sys.argv[1]]()
"""


@pytest.mark.parametrize("name, codes", [("correct", []), ("wrong", ["crashed"] * 3)])
def test_pythons_workers(tmp_path, name, codes):
    (tmp_path / "workers.py").write_text(WORKERS)
    done = script(tmp_path, f"{sys.executable} workers.py {name}")
    assert done.codes == codes and "Traceback" not in done.stderr, done.stderr
    assert done.stdout == ("" if codes else "done\n")


NUMBA_POOL = """
import multiprocessing
from numba import cuda

@cuda.jit
def fill(x):
    x[cuda.grid(1)] = 7

def work(n):
    x = cuda.device_array(n)
    fill[1, n](x)
    return int(x.copy_to_host().sum())

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print(pool.map(work, [1, 2, 3]))
"""


@full_only
def test_numba_in_a_pool(tmp_path):
    (tmp_path / "pool.py").write_text(NUMBA_POOL)
    done = checked(tmp_path, "pool.py", PATH=NUMBA_PATH)
    assert (done.returncode, done.stdout) == (0, "[7, 14, 21]\n"), done.stderr
