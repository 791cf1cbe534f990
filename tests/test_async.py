"""Whole programs with asynchronous copies. test_async.c has what only the simulator can show."""

import pytest
from cases import QUICKLY, full_only, full_only_if
from conftest import GPUS
from reports import check
from test_programs import PROGRAMS, WAYS, assert_ok, program

NAMES = ["async", "async_libraries"]
HOPPER = ["--arch", "90"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", NAMES)
def test_programs_that_check_themselves(name, way):
    full_only_if(way not in GPUS and (name, way) != ("async", "sim"))
    assert_ok(program(name, WAYS[way] + ([] if way in GPUS else HOPPER)))


@pytest.mark.parametrize("seed", [1, 2])
def test_other_schedules(seed):
    assert_ok(program("async", [*WAYS["sim"], *HOPPER, "--seed", seed]))


@full_only
@pytest.mark.parametrize("way", ["sim", "debug"])
@pytest.mark.parametrize("name, arch", [("async_libraries", 80), ("thrust", 90)])
def test_libraries_choose_instructions_by_architecture(name, arch, way):
    assert_ok(program(name, [*WAYS[way], "--arch", arch]))


@full_only
@pytest.mark.parametrize("name", NAMES)
def test_the_programs_are_clean(name):
    done = check(*HOPPER, *QUICKLY, PROGRAMS / f"{name}.cu")
    assert (done.stdout, set(done.kinds) - {"leak"}) == ("ok\n", set()), done.stderr


@full_only
def test_a_barrier_that_lacks_a_thread_is_a_deadlock():
    done = program("async_libraries", [*WAYS["sim"], *HOPPER], "hang")
    assert done.returncode and "64 of 65 arrivals have come" in done.stderr
