"""Textures and surfaces: their instructions against an H100's results, and their calls."""

import pytest
from binding import ROOT
from cases import FULL, PYTHON, full_only_if, gridstride
from conftest import GPUS
from textures.record import RECORDING, load

TESTS = ROOT / "tests"
DEVICES = ["sim", *GPUS[:1]]

# It is a prime, so that a sample does not keep to one value of any parameter.
STRIDE = 1 if FULL else 7

# The cases that do not have the card's bits, by the start of their names, and by how much their
# floats may differ. docs/textures.md lists the same. All the others must be identical.
BOUNDS = {
    "grad/": 2 / 256,
    "math/srgb": 2**-9,
    "format/uint8/2/16/1": 2**-9,
    "cube/fine": 1 / 256,
}


@pytest.mark.parametrize("device", DEVICES)
def test_fetches_and_surfaces_give_what_an_h100_does(device, tmp_path):
    path = tmp_path / "results.xz"
    command = *PYTHON, "-m", "textures.record", path, STRIDE
    done = gridstride("run", "--device", device, "--", *command, cwd=TESTS)
    assert done.returncode == 0, done.stderr
    results, recording = load(path), load(RECORDING)
    assert len(results) >= len(recording) // STRIDE > 100
    wrong = []
    for name, actual in results.items():
        bound = next((bound for start, bound in BOUNDS.items() if name.startswith(start)), None)
        if bound is None:
            is_right = actual.tobytes() == recording[name].tobytes()
        else:
            is_near = (abs(actual.view("f4") - recording[name].view("f4")) <= bound).all(1)
            # There is no bound for a gradient that leaves its face, and some of these do.
            is_right = is_near.mean() >= (6 / 7 if "cube/0" in name else 1)
        wrong += [] if is_right else [name]
    assert wrong == []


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
    done = gridstride("run", "--device", "sim", "--", *PYTHON, "-c", script, instruction, cwd=TESTS)
    assert done.returncode and message in done.stderr, done.stderr
