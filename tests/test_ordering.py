"""What CUDA's calls wait for: NVIDIA's promises, beside a GPU, the simulator and the checker."""

import pytest
from binding import ROOT
from cases import FULL, gridstride
from reports import check

PROBE = ROOT / "tests" / "programs" / "ordering.cu"
HOST = {"pageable", "pinned", "registered"}

# Of the probes that are no copies or fills, those whose order NVIDIA's documentation promises.
PROMISED = {
    "cudaMemcpyToSymbol", "cudaMemcpyFromSymbol", "copy-waits-for-blocking-streams",
    "upload-waits-for-blocking-streams", "cudaDeviceSyncMemops:copy", "cudaDeviceSyncMemops:fill",
    "cudaDeviceSyncMemops:copy/done", "cudaDeviceSyncMemops:fill/done", "legacy-after-blocking",
    "blocking-after-legacy", "legacy-after-per-thread", "legacy:launch", "legacy:cudaEventRecord",
    "legacy:cudaStreamWaitEvent", "legacy:cuStreamWaitEvent", "legacy:cudaLaunchHostFunc",
    "legacy:cudaFreeAsync", "legacy:cudaMemPrefetchAsync", "legacy:cudaStreamAttachMemAsync",
    "legacy-after-a-waiting-stream", "cudaDeviceSynchronize", "cuCtxSynchronize",
    "cudaStreamSynchronize", "cudaStreamSynchronize:legacy", "cudaStreamSynchronize:after-event",
    "cudaEventSynchronize", "cudaStreamWaitEvent", "cudaStreamQuery:loop", "cuEventQuery:loop",
    "cudaStreamQuery:legacy-loop", "cudaEventElapsedTime:loop", "cudaLaunchHostFunc:signal",
    "cudaStreamDestroy:then-legacy", "cudaStreamDestroy:then-cudaDeviceSynchronize",
}  # fmt: skip


def is_promised(name):
    if ">" not in name:
        return name in PROMISED
    call, sides = name.removesuffix("/done").split(":")
    source, target = sides.split(">")
    if "Async" in call:
        return source in HOST and target in HOST
    if target != "device":
        return True
    if source == "pageable":
        return not name.endswith("/done")
    return source not in ("", "device")


def orders(text):
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {name: result == "ordered" for name, result in rows}


H100 = orders((ROOT / "tests" / "ordering_h100.txt").read_text())


def assert_keeps_promises(found):
    assert found.keys() == H100.keys() >= PROMISED
    assert [name for name in found if is_promised(name) and not found[name]] == []


def test_an_h100_kept_the_promises():
    assert_keeps_promises(H100)


def test_a_gpu_keeps_the_promises(real_gpu):
    done = gridstride("run", "--device", "cuda", "--nvcc-flags", "-lcuda", PROBE, "--", 30)
    assert_keeps_promises(orders(done.stdout))


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    made = tmp_path_factory.mktemp("ordering") / "ordering"
    done = gridstride("nvcc", "--one-ptx", PROBE, "-lcuda", "-o", made)
    assert made.exists(), done.stderr
    return made


def sample():
    """Every pair of memories, by one call and its Async form; every fill; and all other probes."""
    calls = "cudaMemcpy:", "cuMemcpyAsync:"
    return [
        name
        for name in H100
        if FULL
        or ">" not in name
        or (name.startswith(calls) and "registered" not in name)
        or name.startswith("cudaMemset:")
    ]


def test_the_simulator_keeps_the_promises_and_the_checker_counts_on_no_more(probe):
    assert_keeps_promises(orders(gridstride("run", probe, "--", 2).stdout))
    wrong = {}
    for name in sample():
        done = check(probe, "--", 0, name)
        assert done.stdout.startswith(name + " "), done.stderr
        if done.kinds != ([] if is_promised(name) else ["race"]):
            wrong[name] = done.kinds
    assert wrong == {}
