"""Graphs and stream capture. tests/modern has the labelled cases."""

import os

import pytest
from binding import ROOT
from cases import FULL, QUICKLY, full_only_if, gridstride
from conftest import GPUS
from reports import check

PROGRAMS = ROOT / "tests" / "programs"
DRIVER = PROGRAMS / "graphs_driver.cpp"
DEVICES = ["sim", *GPUS[:1]]
SEEDS = range(8 if FULL else 1)


def run(device, source, *arguments, options=()):
    words = "run", "--timeout=200", "--device", device, *options, source, "--", *arguments
    return gridstride(*words)


@pytest.mark.parametrize("device", DEVICES)
def test_what_the_runtimes_calls_give(device):
    done = run(device, PROGRAMS / "graphs.cu", options=["--arch=90"] if device == "sim" else [])
    assert done.stdout.splitlines() == (PROGRAMS / "graphs.txt").read_text().splitlines()


@pytest.mark.parametrize("device", DEVICES)
def test_the_drivers_spelling(device):
    done = run(device, DRIVER, options=["--nvcc-flags=-lcuda -lnvrtc"] if device == "cuda" else [])
    assert done.stdout == "ok\n", done.stderr


@pytest.mark.parametrize("seed", SEEDS)
def test_nodes_run_in_the_order_of_their_edges(seed):
    assert run("sim", DRIVER, "ordered", seed).stdout.endswith(" ok\n")
    done = check(*QUICKLY, DRIVER, "--", "ordered", seed)
    assert done.stdout.endswith(" ok\n") and not done.findings, done.stderr


@pytest.mark.parametrize("seed", SEEDS)
def test_every_pair_of_nodes_that_no_path_joins_races(seed):
    done = check(*QUICKLY, DRIVER, "--", "unordered", seed)
    pairs, launches = int(done.stdout.split()[0]), 2
    assert set(done.kinds) == {"race"} and pairs > 1000
    assert sum(finding["count"] for finding in done.findings) == pairs * launches
    assert "cudaGraphAddDependencies" in done.stderr


def test_stale_handles_and_freed_memory_are_errors(tmp_path):
    done = run("sim", DRIVER, "misuse", tmp_path / "graph.dot")
    assert done.stdout == "ok\n", done.stderr
    assert "cudaGraphInstantiateFlagDeviceLaunch is not supported" in done.stderr
    assert "node 0 of a graph, a fill, uses memory that is not allocated" in done.stderr
    dot = (tmp_path / "graph.dot").read_text()
    assert '"graph_1_node_1" -> "graph_1_node_2";' in dot and "KERNEL\\nadd" in dot


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer holds freed memory back")
@pytest.mark.parametrize("verb", ["run", "check"])
def test_memory_does_not_grow_with_launches(verb):
    full_only_if(verb == "check")
    options = ["--device=sim"] if verb == "run" else QUICKLY
    peaks = []
    for count in (25_000, 100_000) if FULL else (400, 6000):
        done = gridstride(verb, "--timeout=600", *options, DRIVER, "--", "repeat", count)
        assert done.stdout.endswith(" ok\n") and done.returncode == 0, done.stderr
        peaks.append(int(done.stdout.split()[0]))
    assert peaks[1] <= peaks[0] + (32 if FULL else 4)
