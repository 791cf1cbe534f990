"""NVIDIA's toolkit as pip installs it, beside other packages that want parts of it."""

import re
import sys
from pathlib import Path

import pytest
from binding import ROOT
from cases import NUMBA_PATH, full_only, gridstride, run

EXTRA = re.findall(
    r'^    "(.*)",',
    re.search(r"nvidia = \[.*?\n\]", (ROOT / "pyproject.toml").read_text(), re.S)[0],
    re.M,
)
NUMBA = ["numba-cuda[cu13]", "numpy<2.5"]
REMEDY = re.compile(r"mix of releases \((.*)\).* run: pip install '(.*)'")
PARTS = "cuda_nvcc", "cuda_crt", "cuda_runtime", "nvvm"


def parts_and_versions(requirement):
    parts, versions = re.fullmatch(r"cuda-toolkit\[(.*)\]==(.*)\*", requirement).groups()
    return set(parts.split(",")), versions


def test_the_extra_pins_the_package_that_numba_cuda_asks_for():
    """pip then has no reason to replace any part."""
    code = "import importlib.metadata as m; print(*m.requires('numba-cuda'), sep='\\n')"
    needs = run("python3", "-c", code, PATH=NUMBA_PATH).stdout
    wanted = re.search(r'^(cuda-toolkit\S*); extra == "cu13"', needs, re.M)[1]
    (ours,) = EXTRA
    our_parts, our_versions = parts_and_versions(ours)
    their_parts, their_versions = parts_and_versions(wanted)
    assert our_parts >= their_parts | {"nvcc"} and our_versions.startswith(their_versions)


def toolkit_with(folder, versions):
    """An nvcc that always fails, laid out as by pip."""
    root = folder / "nvidia" / "cu13"
    for name in ("bin/nvcc", "bin/nvcc.profile", "include/cccl/a", "lib/libcudart.so.13"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("#!/bin/sh\nexit 3\n")
        (root / name).chmod(0o755)
    for part, version in zip(PARTS, versions, strict=True):
        (folder / f"nvidia_{part}-{version}.dist-info").mkdir()
    return {"GRIDSTRIDE_NVCC": root / "bin/nvcc", "GRIDSTRIDE_CACHE": folder / "cache"}


@pytest.mark.parametrize("newest", ["13.0.96", "13.5.76"])
def test_a_mixed_toolkit_is_named_with_the_fix(tmp_path, newest):
    variables = toolkit_with(tmp_path, ["13.0.88", "13.0.88", newest, "13.0.88"])
    source = ROOT / "examples" / "reduce.cu"
    for words in (["devices"], ["check", source], ["nvcc", source]):
        done = gridstride(*words, **variables)
        said = REMEDY.search(done.stdout + done.stderr)
        assert done.returncode == (0 if words == ["devices"] else 3)
        assert bool(said) == (newest == "13.5.76")
        if said:
            assert "nvidia-cuda-nvcc 13.0" in said[1] and "nvidia-cuda-runtime 13.5" in said[1]
            assert parts_and_versions(said[2])[1] == parts_and_versions(*EXTRA)[1]


@full_only
@pytest.mark.parametrize("steps", [(EXTRA, NUMBA), (NUMBA, EXTRA)], ids=["before", "after"])
def test_the_extra_and_numba_cuda_in_either_order(tmp_path, steps):
    """It needs pip to reach its index."""
    assert run(sys.executable, "-m", "venv", tmp_path / "venv", LD_PRELOAD=None).returncode == 0
    programs = tmp_path / "venv" / "bin"
    for requirements in steps:
        done = run(programs / "pip", "install", "--no-compile", *requirements)
        assert done.returncode == 0, done.stderr
    assert run(programs / "pip", "check").returncode == 0
    (nvcc,) = Path(tmp_path, "venv").glob("lib/python*/site-packages/nvidia/cu13/bin/nvcc")
    variables = {"GRIDSTRIDE_NVCC": nvcc, "PATH": f"{programs}:/usr/bin:/bin", "CUDA_HOME": None}
    assert not REMEDY.search(gridstride("devices", **variables).stdout)
    for target in ("examples/transpose.cu", "tests/scripts/numba_wrong.py"):
        done = gridstride("check", ROOT / target, **variables)
        assert done.returncode == 1 and "[race]" in done.stderr, done.stderr
