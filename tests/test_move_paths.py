"""The GPU's paths for particular sizes in histograms, scatters, transposes and unique."""

import json

import numpy as np
import pytest
from algorithms import histogram, index, unique
from binding import DTYPES, ROOT, Error, bf16
from cases import (
    LAYOUTS,
    PYTHON,
    assert_identical,
    assert_same,
    few,
    full_only,
    gridstride,
    laid_out,
    on_sim,
    packed,
    padded,
    sample,
    shifted,
    with_specials,
)


@full_only
@pytest.mark.parametrize("dtype, bins", [("f4", 4097), ("f8", 2049), ("f4", 12000)])
def test_a_histogram_with_counters_but_no_thresholds_in_shared_memory(gpu, rng, dtype, bins):
    x = with_specials(rng, sample(rng, 34 * bins, dtype))
    edges = np.linspace(-2, 3, bins + 1).astype(dtype)
    x[: bins + 1] = edges
    expected = np.histogram(x[np.isfinite(x)], edges)[0]
    for given in [(-2, 3), gpu.put(edges)]:
        assert_same(histogram(gpu, gpu.empty((bins,), "i8"), gpu.put(x), given).get(), expected)


def test_a_scatter_of_few_indices_clears_only_their_claims(gpu):
    x, k = np.zeros(9000, "f4"), np.array([5, 8999, -1, 9000, 5, 0, 5])
    dst = gpu.put(x)
    with pytest.raises(Error, match="the index 9000"):
        index("scatter", gpu, dst, gpu.put(np.arange(1, 8, dtype="f4")), gpu.put(k))
        gpu.wait()
    x[[0, 5, 8999]] = 6, 7, 3
    assert_same(dst.get(), x)


@full_only
def test_a_long_gather_of_narrow_words(gpu, rng):
    x, k = sample(rng, (9, 1001), "u1"), rng.integers(-9, 9, 2200)
    dst = index("gather", gpu, gpu.empty((2200, 1001), "u1"), gpu.put(x), gpu.put(k), 0)
    assert np.array_equal(dst.get(), x[k])


@full_only
@pytest.mark.parametrize("dtype", ["f2", bf16])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_atomic_on_a_pair_of_halves_stays_within_the_destination(gpu, dtype, layout):
    for shape in [(6,), (7,), (5, 3)]:
        x = laid_out(np.full(shape, -0.0, dtype), layout)
        dst = gpu.copy(gpu.put(x, poison=True), gpu.put(x))
        k = gpu.put(np.array([0, -1, 2, 0]))
        index("scatter_add", gpu, dst, gpu.put(np.ones((), dtype)), k, 0, unordered=True)
        x[0], x[-1], x[2] = 2, 1, 1
        assert_identical(dst.get(), x)


@full_only
@pytest.mark.parametrize("dtype", DTYPES)
def test_unique_with_no_other_outputs(gpu, rng, dtype):
    x = np.repeat(with_specials(rng, sample(rng, 4000, dtype)), rng.integers(1, 5, 4000))
    expected = x[np.append(True, x[1:] != x[:-1])]
    dst = gpu.empty(expected.shape, dtype)
    assert unique(gpu, dst, gpu.put(x), consecutive=True) == len(expected)
    assert_identical(dst.get(), expected)


@full_only
def test_many_arrays_share_their_launches(tmp_path):
    code = """if True:
        import numpy as np
        from algorithms import concatenate
        from binding import Stream
        s = Stream("sim")
        for dtype in ("f4", "f8"):
            concatenate(s, s.empty((1000,), dtype), [s.put(np.ones(5, "f4"))] * 200).get()
    """
    report = tmp_path / "profile.json"
    command = "profile", "--json", report, "--", *PYTHON, "-c", code
    done = gridstride(*command, PYTHONPATH=ROOT / "tests")
    assert done.returncode == 0, done.stderr
    launches = {
        each["name"]: each["launches"] for each in json.loads(report.read_text())["kernels"]
    }
    assert launches == {"gs_join_flat": 4, "gs_map": 1}


NARROW_PAIRS = [("u1", "u1"), ("i2", "i2"), ("f4", "f2"), ("u1", "f8"), ("i2", "f4"), ("f8", "u1")]


@on_sim(1)
@pytest.mark.parametrize(
    "tiles", few([0, 1000], 0), ids=lambda tiles: "small" if tiles else "large"
)
@pytest.mark.parametrize("source, result", few(NARROW_PAIRS, NARROW_PAIRS[0]))
def test_transposes_of_narrow_types(s, rng, monkeypatch, tiles, source, result):
    """These move several elements in an access, where the extents and the addresses allow."""
    monkeypatch.setenv("GRIDSTRIDE_TUNING", f"transpose_least_tiles={tiles}", prepend=",")
    for shape in few([(9000, 4), (132, 260), (2, 20_002), (301, 66), (3, 68, 130)], (132, 260)):
        x = rng.integers(0, 100, shape).astype(source)
        for layout in few([packed, shifted, padded], packed):
            turned = laid_out(x.swapaxes(-1, -2), layout).swapaxes(-1, -2)
            dst = s.empty(shape, result, layout)
            assert_same(s.map(dst, "x + 1", dict(x=s.put(turned))).get(), (x + 1).astype(result))
