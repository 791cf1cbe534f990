"""Kernels from nvcc give the same output with the fast paths on and off, on any number of threads.

tests/test_fast_paths.c does the same for random programs, which are small."""

import json

import pytest
from binding import ROOT
from cases import full_only, gridstride

pytestmark = full_only

SOURCE = ROOT / "tests" / "programs" / "waves.cu"
NAMES = ["mixed", "scatter", "far_race", "many_addresses", "prints", "polls"]
SLOW = {"GRIDSTRIDE_SIM_WITHOUT": "waves,lockstep,tallies,inlining", "GRIDSTRIDE_SIM_THREADS": 1}


@pytest.mark.parametrize("way", ["run --device=sim", "check", "check --optimize", "profile"])
@pytest.mark.parametrize("name", NAMES)
def test_fast_paths_change_nothing(tmp_path, name, way):
    def outcome(**environment):
        path = tmp_path / "report.json"
        flags = [] if way.startswith("run") else [f"--json={path}"]
        done = gridstride(*way.split(), *flags, SOURCE, "--", name, **environment)
        return done.returncode, done.stdout, json.loads(path.read_text()) if flags else None

    slow = outcome(**SLOW)
    assert slow[0] == (name == "far_race" and way.startswith("check")), slow
    for threads in (2, 5):
        assert outcome(GRIDSTRIDE_SIM_THREADS=threads) == slow
