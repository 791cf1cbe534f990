"""The checker notices when any one barrier, wait or fence is taken out of our own kernels."""

import re
import sys

import pytest
from binding import BUILD, ROOT
from cases import full_only, full_only_if, run

BARRIER = b"__syncthreads();\n"

# For a file with barriers, the tests that run all of them.
USERS = {
    "reduce.cu": "test_fold.py -k edge",
    "scan.cu": "test_fold.py -k edge",
    "lookback.cuh": "test_select.py -k filter_that_keeps",
    "ticket.cuh": "test_select.py -k filter_that_keeps",
    "radix_count.cu": "test_sort.py -k leave_passes",
    "radix_pass.cu": "test_sort.py -k leave_passes",
    "merge_tiles.cu": "test_sort.py -k contradicts",
    "merge_runs.cu": "test_sort.py -k contradicts",
    "transpose.cu": "test_move.py -k transpose_in_place",
    "matmul.cu": "test_matmul.py -k same_bits",
    "matmul_pack.cu": "test_matmul_tensor.py -k tf32_rounds",
    "matmul_vector.cu": "test_matmul.py -k awkward",
    "window_tiled.cu": "test_window.py -k infinities",
}

# For the other files, whose tests take long to come to every barrier, calls that do.
SEGMENT_SORT = ["gs.segment_sort(floats(30000), offsets(0, 5, 900, 3000, 30000))"]
QUANTILES = ["gs.quantile(floats(40000), [0.3, 0.5])"]
CALLS = {
    "add_private.cu": ["gs.bincount(integers(50000, below=9))"],
    "add_windows.cu": ["gs.bincount(integers(3000, below=99), floats(3000))"],
    "histogram.cu": [
        "gs.histogram(floats(9000), 99, (0, 1))",
        "gs.histogram(floats(200000), 5000, (0, 1))",
    ],
    "join.cu": ["gs.concatenate([floats(9, n) for n in range(1, 40)], axis=1)"],
    "map_turned.cu": ["gs.map('x + y', x=floats(300, 300), y=floats(300, 300).T)"],
    "map_rows.cu": ["gs.map_rows('m = m + 1; x * m', x=floats(3, 4000), m=floats(3, 1))"],
    "row_team.cuh": ["gs.softmax(floats(3, 4000))", "gs.softmax(floats(40000, 8), axis=0)"],
    "reduce_rows.cu": ["gs.var(floats(2, 9000), axis=1)", "gs.var(floats(700, 37), axis=1)"],
    "reduce_columns.cu": ["gs.var(floats(3000, 12), axis=0)"],
    "scan_columns.cu": ["gs.cumsum(floats(2500, 33), axis=0)"],
    "segment_carry.cuh": [
        "gs.segment_reduce(floats(30000), offsets(0, 5, 900, 30000))",
        "gs.segment_scan(floats(30000), offsets(0, 5, 900, 30000))",
    ],
    "segment_scan.cu": ["gs.segment_scan(floats(3000, 12), offsets(0, 5, 900, 3000))"],
    "held.cuh": SEGMENT_SORT,
    "sort_classes.cu": SEGMENT_SORT,
    "sort_pass.cu": ["gs.segment_sort(floats(600000), offsets(0, 600000), before='a < b')"],
    "nth.cuh": [
        "gs.quantile(floats(2, 3000), [0.3, 0.5])",
        "gs.quantile(gs.ones(3000, device='sim'), [0.3, 0.5])",
    ],
    "quantile_block.cu": ["gs.quantile(floats(2, 3000), [0.3, 0.5])"],
    "quantile_choose.cu": QUANTILES,
    "quantile_count.cu": QUANTILES,
    "top_select.cu": ["gs.topk(floats(60000), 200)"],
}

SCRIPT = """
import sys
import gridstride as gs
import numpy as np

rng = np.random.default_rng(0)
floats = lambda *shape: gs.asarray(rng.random(shape, "f4"), device="sim")
integers = lambda count, below: gs.asarray(rng.integers(0, below, count), device="sim")
offsets = lambda *values: gs.asarray(np.array(values), device="sim")
for call in sys.argv[1:]:
    with gs.check(strict=True, show_headers=True) as report:
        try:
            result = eval(call)
            (result[0] if isinstance(result, tuple) else result).numpy()
        except gs.Error as error:
            print(error)
    if not report.passed:
        print(report.text)
        sys.exit(1)
"""

KERNELS = {path.name: path.read_bytes() for path in sorted((ROOT / "kernels").rglob("*.*"))}
BARRIERS = [(name, k) for name, text in KERNELS.items() for k in range(text.count(BARRIER))]


def blank(folder, name, start, end):
    """Blanks those bytes of one of our kernels' files. The kernels are text in the library, so a
    copy of that can be edited."""
    library = bytearray((BUILD / "libgridstride.so").read_bytes())
    text = KERNELS[name]
    statement = text[start:end]
    at = library.index(text.split(b"#")[0])
    for _ in range(text.count(statement, 0, end)):
        at = library.index(statement, at + 1)
    library[at : at + len(statement)] = b" " * len(statement)
    (folder / "libgridstride.so").write_bytes(library)
    if (BUILD / "wheels").exists():
        (folder / "wheels").symlink_to(BUILD / "wheels")


def run_calls(calls, **environment):
    environment |= {"PYTHONPATH": BUILD / "python", "GRIDSTRIDE_TUNING": "sort_segment_grid=1"}
    # Without a barrier, a kernel may never end.
    return run(sys.executable, "-c", SCRIPT, *calls, GRIDSTRIDE_SIM_WORK=20_000_000, **environment)


def run_tests(folder, tests):
    file, _, chosen = tests.split(maxsplit=2)
    words = "-m", "pytest", "-x", "-q", "-p", "no:cacheprovider", f"tests/{file}"
    return run(
        sys.executable, *words, "-k", f"{chosen} and sim and not wide", cwd=ROOT,
        GRIDSTRIDE_BUILD=folder, GRIDSTRIDE_CACHE="off",
        GRIDSTRIDE_SIM_ARCH="90" if "tensor" in file else None,
    )  # fmt: skip


def test_every_file_with_barriers_is_listed():
    assert {name for name, _ in BARRIERS} == {*USERS, *CALLS}


@full_only
@pytest.mark.parametrize("name", CALLS)
def test_the_calls_pass_with_all_barriers(name):
    done = run_calls(CALLS[name])
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr


@pytest.mark.parametrize("name, number", BARRIERS)
def test_the_case_list_fails_without_any_one_barrier_of_ours(tmp_path, name, number):
    full_only_if(number > 0 or name not in ("transpose.cu", "histogram.cu"))
    barrier = list(re.finditer(re.escape(BARRIER), KERNELS[name]))[number]
    blank(tmp_path, name, barrier.start(), barrier.end() - len(";\n"))
    if name in USERS:
        done = run_tests(tmp_path, USERS[name])
    else:
        (tmp_path / "libgridstride.so.0").symlink_to("libgridstride.so")
        done = run_calls(CALLS[name], LD_LIBRARY_PATH=tmp_path, GRIDSTRIDE_CACHE="off")
    assert done.returncode == 1 and "[race]" in done.stdout, done.stdout[-2000:]


# A call that waits or is a fence, or such an instruction within inline assembly.
HOPPER_WAIT = re.compile(
    rb"ring\.\w+\(ring\.stage\)\.wait\(.*\)|gs_(wgmma|bulk)_(fence|wait|commit).*\(\)|__syncwarp\(\)"
    rb"|fence\.\w+\.[\w.]+;|barrier\.cluster\.arrive.*wait;|gs_await_previous\(\)"
)
HOPPER_WAITS = list(HOPPER_WAIT.finditer(KERNELS["matmul_hopper.cu"]))


@pytest.mark.parametrize("wait", HOPPER_WAITS, ids=lambda wait: wait[0].decode())
def test_the_hopper_kernel_fails_without_any_one_wait_or_fence(tmp_path, wait):
    full_only_if(wait[0] != b"gs_bulk_fence()")
    if wait.string[wait.end() :].startswith(b"; /* orders nothing"):
        pytest.skip("it is redundant")
    tests = "test_matmul_tensor.py -k bits_are_an_h100s and sim-0"
    blank(tmp_path, "matmul_hopper.cu", *wait.span())
    done = run_tests(tmp_path, tests)
    found = re.search(r"\[(race|deadlock|use-after-free|uninitialized|barrier)\]", done.stdout)
    assert done.returncode == 1 and found, done.stdout[-2000:]
