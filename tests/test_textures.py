"""Textures and surfaces: their instructions against the manuals' formulas, and their calls."""

import sys

import numpy as np
import pytest
from binding import ROOT
from cases import FULL, full_only_if, gridstride
from conftest import GPUS
from textures import reference
from textures.cases import FETCHES, WRITES
from textures.record import cases_of

TESTS = ROOT / "tests"
DEVICES = ["sim", *GPUS[:1]]

# It is a prime, so that a sample does not keep to one value of any parameter.
STRIDE = 1 if FULL else 7


def for_each(families):
    return pytest.mark.parametrize("family", [family.__name__ for family in families])


@pytest.fixture(scope="module", params=DEVICES)
def results(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("textures") / "results.npz"
    command = sys.executable, "-m", "textures.record", path, STRIDE
    done = gridstride("run", "--device", request.param, "--", *command, cwd=TESTS)
    assert done.returncode == 0, done.stderr
    return np.load(path)


@for_each(FETCHES)
def test_fetches_are_within_the_bound(results, family):
    shares = {
        case.name: reference.excess(case, results[case.name]) for case in cases_of(family, STRIDE)
    }
    assert {name: each.max() for name, each in shares.items() if not (each <= 1).all()} == {}
    assert sum(map(len, shares.values())) >= 64


@for_each(WRITES)
def test_surfaces(results, family):
    for case in cases_of(family, STRIDE):
        np.testing.assert_array_equal(results[case.name], reference.after_access(case), case.name)


def test_queries(results):
    for case in cases_of("queries", STRIDE):
        for actual, expected in zip(results[case.name], reference.answers(case), strict=True):
            assert all(
                known in (None, each) for each, known in zip(actual, expected, strict=False)
            ), case.name


def program(device, *arguments):
    flags = "--nvcc-flags=-lcuda -Wno-deprecated-declarations"
    source = TESTS / "programs" / "textures.cu"
    return gridstride("run", "--device", device, flags, source, "--", *arguments)


@pytest.mark.parametrize("device", DEVICES)
def test_the_calls(device):
    done = program(device)
    assert (done.stdout, done.returncode) == ("ok\n", 0), done.stderr


@pytest.mark.parametrize(
    ("how", "code", "message"),
    [
        ("null", 700, "used 0 as a texture object, but it is not one"),
        ("surface", 700, "used a surface as a texture"),
        ("destroyed", 700, "that has been destroyed"),
        ("freed", 700, "64-byte allocation that was freed"),
        ("unbound", 700, "reference in, which is bound to nothing"),
        ("twice", 400, ""),
        ("reset", 400, ""),
        ("compressed", 801, "block-compressed"),
        ("planar", 801, "NV12"),
        ("sparse", 801, "sparse"),
    ],
)
def test_a_misuse_is_named(how, code, message):
    done = program("sim", how)
    assert done.stdout == f"{code}\n" and message in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("tex.2dms.v4.f32.s32 {%o0,%o1,%o2,%o3}, [%t, {%r0,%r1,%r2,%r3}];", "multisample"),
        ("tex.2d.v4.f32.f32 {%o0,%o1,%o2,%o3}, [%t, {%r0,%r1}], %r2;", "depth textures"),
        ("tex.2d.v4.f32.f32 {%o0,%o1,%o2,%o3}, [%t, %d0, {%r0,%r1}];", "samplers"),
        ("tex.3d.v4.f32.f32 {%o0,%o1,%o2,%o3}, [%t, {%r0,%r1}];", "a vector of 4"),
        ("tex.grad.1d.v4.f32.f32 {%o0,%o1,%o2,%o3}, [%t, {%r0}];", "too few operands"),
        ("suld.b.1d.b32.trap {%o0}, [%t];", "coordinates"),
        ("txq.channel_order.b32 %o0, [%t];", "OpenCL"),
    ],
)
def test_an_instruction_is_refused_by_name(instruction, message):
    script = (
        "import ctypes, sys, numpy; from textures.driver import Driver;"
        "Driver().launch(sys.argv[1], ctypes.c_void_p(), numpy.zeros((1, 1), 'u4'))"
    )
    full_only_if(message != "multisample")
    done = gridstride(
        "run", "--device", "sim", "--", sys.executable, "-c", script, instruction, cwd=TESTS
    )
    assert done.returncode and message in done.stderr, done.stderr
