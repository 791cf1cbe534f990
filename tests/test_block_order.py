"""Kernels whose tiles wait for earlier ones, where blocks start in the least helpful order."""

import pytest
from cases import full_only, full_only_if, python

WORK = """if 1:
    from test_python import gs, np
    host = np.random.default_rng(0).integers(0, 200, {count}).astype("i4")
    x = gs.asarray(host, device="{device}")
    rows = len(host) // 3
    assert (gs.cumsum(x, dtype="i4").numpy() == host.cumsum()).all()
    columns = gs.cumsum(x[: 3 * rows].reshape(-1, 3), 0, dtype="i4").numpy()
    assert (columns == host[: 3 * rows].reshape(-1, 3).cumsum(0)).all()
    assert (gs.filter("x > 99", x).numpy() == host[host > 99]).all()
    assert (gs.unique(x, return_counts=True)[1].numpy() == np.bincount(host)).all()
    order = gs.argsort(x.reshape(2, -1), 1).numpy()
    assert (order == host.reshape(2, -1).argsort(1, "stable")).all()
    assert gs.find("x == 7", x) == np.argmax(host == 7)
    print("done")
"""

KERNELS = ["scan", "narrow", "select", "runs", "radix", "radix_pair"]

# Tiles of a few elements, so that a short array has more blocks than the device holds at once.
SMALL_TILES = (
    "scan_threads=64,scan_bytes=16,narrow_threads=32,narrow_bytes=24,select_threads=32,"
    "select_bytes=16,runs_threads=32,runs_bytes=16,"
    "radix_warps=8,radix_small_items=1,radix_bytes=4,radix_pair_bytes=8"
)


def in_reverse(tuning):
    """The kernels that the checker finds to rely on the order of their blocks."""
    work = WORK.format(count=1 << 19, device="sim")
    code = f"""if 1:
        from test_python import gs
        with gs.check(show_headers=True) as report:
            exec({work!r})
        print(*sorted({{finding.kernel for finding in report.findings}}))"""
    done, *kernels = python(code, GRIDSTRIDE_SIM_REVERSE=1, GRIDSTRIDE_TUNING=tuning).split()
    assert done == "done"
    return kernels


@full_only
def test_blocks_that_start_from_the_last():
    assert in_reverse(SMALL_TILES) == []


@full_only
@pytest.mark.parametrize(
    "setting, kernel",
    [
        ("scan", "scan"),
        ("narrow", "scan_narrow"),
        ("select", "select"),
        ("runs", "find_runs"),
        ("radix", "radix_pass"),
    ],
)
def test_each_kernel_needs_its_tickets_for_that(setting, kernel):
    assert in_reverse(f"{SMALL_TILES},{setting}_tickets=0") == [f"gs_{kernel}"]


@pytest.mark.parametrize("where", [0, 2], ids=["by number", "by ticket"])
def test_both_ways_to_pick_a_tile(gpu, where):
    """The simulator otherwise runs only tickets, and a GPU only one way for each kernel."""
    full_only_if(gpu.device == "sim")
    tuning = ",".join(f"{kernel}_tickets={where}" for kernel in KERNELS)
    work = WORK.format(count=1 << (16 if gpu.device == "sim" else 24), device=gpu.device)
    assert python(work, GRIDSTRIDE_TUNING=tuning) == "done\n"
