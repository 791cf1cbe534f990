"""On compute capability 9.0, a launch of ours may start while the one before it is running."""

from binding import ROOT
from cases import full_only, python

WORK = """if 1:
    from test_python import gs, np
    host = np.random.default_rng(0).integers(0, 200, 70_000).astype("i4")
    x = gs.asarray(host, device="sim")
    offsets = gs.asarray(np.array([0, 5, 60_000, 70_000], "i4"), device="sim")
    with gs.check(strict=True, show_headers=True) as report:
        sums = gs.segment_reduce(x, offsets, dtype="i4").numpy()
        kept = gs.filter("x > 99", x).numpy()
    assert (sums == np.add.reduceat(host, [0, 5, 60_000])).all()
    assert (kept == host[host > 99]).all()
    print(*sorted({finding.kernel for finding in report.findings}), "done")
"""

EVERY_FAMILY = """if 1:
    from test_python import gs, np
    host = np.random.default_rng(0).integers(0, 200, 100_000).astype("f4")
    x = gs.asarray(host, device="sim")
    places = gs.asarray(host.astype("i4"), device="sim")
    with gs.check(strict=True, show_headers=True) as report:
        assert (gs.unique(x, return_counts=True)[1].numpy() == np.bincount(host.astype(int))).all()
        assert (gs.sort(x, before="a < b").numpy() == np.sort(host)).all()
        assert gs.median(x).numpy() == np.median(host)
        assert (gs.topk(x, 5)[0].numpy() == np.sort(host)[:-6:-1]).all()
        assert (gs.bincount(places, x).numpy() == np.bincount(host.astype(int), host)).all()
        assert np.isclose(gs.var(x).numpy(), host.var())
        assert np.isclose(gs.cumsum(x).numpy()[-1], host.sum())
    print(len(report.findings))
"""


def test_each_kernel_waits_for_the_one_before():
    for path in (ROOT / "kernels" / "device").iterdir():
        _, _, kernel = path.read_text().partition("__global__")
        assert kernel.count("gs_await_previous();") == 1, path.name


def test_the_checker_finds_the_launches_in_order():
    assert python(WORK, GRIDSTRIDE_SIM_ARCH=90) == "done\n"


@full_only
def test_so_it_does_for_each_family_of_kernels():
    assert python(EVERY_FAMILY, GRIDSTRIDE_SIM_ARCH=90) == "0\n"
