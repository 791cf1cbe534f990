"""The compile cache, and machines that lack a compiler. Each step is a process of its own."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from binding import BUILD
from cases import gridstride, public_functions, python


@pytest.fixture
def apply(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(4))
    (tmp_path / "tmp").mkdir()

    def run(*words, **environment):
        settings = dict(GRIDSTRIDE_CACHE=tmp_path / "cache", TMPDIR=tmp_path / "tmp") | environment
        return gridstride("apply", *words, tmp_path / "x.npy", "--device", "cpu", **settings)

    yield run
    assert not os.listdir(tmp_path / "tmp")


def test_only_a_new_expression_needs_the_compiler(apply):
    assert apply("map", "x * 3").stdout == "[0 3 6 9]\n"
    assert apply("map", "x * 3", PATH="/nowhere").stdout == "[0 3 6 9]\n"
    assert apply("scan", PATH="/nowhere").stdout == "[0 1 3 6]\n"
    assert "there is no cc, gcc or clang on the PATH" in apply("map", "x * 4", PATH="/no").stderr
    assert "GRIDSTRIDE_CC is 'tcc9'" in apply("map", "x * 3", GRIDSTRIDE_CC="tcc9").stderr


def test_a_header_that_was_only_looked_for_may_appear(apply, tmp_path):
    header = tmp_path / "f.h"
    header.write_text(
        f'#if __has_include("{tmp_path}/more.h")\n#define STEP 2\n#else\n#define STEP 1\n#endif\n'
        "static inline long f(long x) { return x + STEP; }\n"
    )
    assert apply("map", "f(x)", "--header", header).stdout == "[1 2 3 4]\n"
    (tmp_path / "more.h").touch()
    assert apply("map", "f(x)", "--header", header).stdout == "[2 3 4 5]\n"


def test_built_in_operations_need_no_compiler():
    code = """if 1:
        from binding import *
        s = Stream("cpu")
        x, y = s.random("normal", s.create((99,), "f2"), 1, 0, 1), s.create((99,), "i4")
        call("iota", s, y, make_arg(None, 0), make_arg(None, 1))
        call("fill", s, x, make_arg(None, 2))
        print(s.dot(s.create((), "f8"), x, s.copy(s.create((99,), "u1"), y)).get())"""
    assert python(code, PATH="/nowhere", GRIDSTRIDE_CACHE="off") == "9702.0\n"


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped"])
def test_a_damaged_entry_is_rebuilt(apply, tmp_path, damage):
    apply("map", "x + 1")
    (entry,) = (tmp_path / "cache").iterdir()
    apply("map", "x + 2")
    (other,) = set((tmp_path / "cache").iterdir()) - {entry}
    whole = entry.read_bytes()
    flipped = whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]
    kinds = dict(empty=b"", cut=whole[:2000], flipped=flipped, swapped=other.read_bytes())
    entry.write_bytes(kinds[damage])
    assert apply("map", "x + 1").stdout == "[1 2 3 4]\n"
    assert apply("map", "x + 1", PATH="/nowhere").stdout == "[1 2 3 4]\n"


def test_processes_share_the_cache_at_once(apply, tmp_path):
    with ThreadPoolExecutor(12) as pool:
        outputs = list(pool.map(lambda k: apply("map", f"x + {k % 2}").stdout, range(12)))
    assert outputs == ["[0 1 2 3]\n", "[1 2 3 4]\n"] * 6
    assert len(os.listdir(tmp_path / "cache")) == 2


def test_work_goes_on_with_no_safe_place_for_the_cache(apply, tmp_path):
    public = tmp_path / "public"
    public.mkdir()
    public.chmod(0o777)
    for place in ("off", tmp_path / "x.npy" / "cache", public):
        assert apply("map", "-x", GRIDSTRIDE_CACHE=place).stdout == "[0 -1 -2 -3]\n"
    assert not os.listdir(public)


def test_every_instruction_set_gives_the_same_bits():
    code = """if 1:
        from binding import *
        import hashlib
        s = Stream("cpu")
        x = s.random("normal", s.create((700, 501), "f4"), 1, 0, 1)
        results = [s.scan(s.create(x.shape, "f4"), x, "sum", axis) for axis in (None, 0)]
        results += [s.reduce(s.create((x.shape[1 - k],), "f4"), x, "sum", k) for k in (0, 1)]
        results += [s.map(s.create(x.shape, "f2"), "x * x + x / 3", dict(x=x))]
        print(hashlib.sha256(b"".join(each.get().tobytes() for each in results)).hexdigest())"""
    names = ["x86-64", "x86-64-v3", "x86-64-v4"]
    usable = [
        n
        for n in names
        if gridstride("devices", GRIDSTRIDE_CPU_ISA=n, GRIDSTRIDE_DEVICE="cpu").returncode == 0
    ]
    if len(usable) < 2:
        pytest.skip("this CPU has one instruction set")
    assert len({python(code, GRIDSTRIDE_CPU_ISA=name) for name in usable}) == 1


def test_exports_and_dependencies():
    library = BUILD / "libgridstride.so"
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in listing.splitlines() if " T " in line}
    assert {name for name in exported if not name.startswith("gs_private_")} == public_functions()
    assert not re.search(
        "cuda|nvrtc", subprocess.check_output(["readelf", "-d", library], text=True)
    )
