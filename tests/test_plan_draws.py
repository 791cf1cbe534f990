"""Random draws in a plan, against the same draws made outside one."""

import ctypes as c
from contextlib import contextmanager

import numpy as np
import pytest
from binding import Error, P, Stream, call, lib, make_arg
from cases import assert_identical, on_sim
from test_python import HAS_GPU, gs


@contextmanager
def recording(s):
    plan = P()
    call("plan_begin", s)
    yield plan
    call("plan_end", s, c.byref(plan))


def drawn(kind, count, dtype, seed, offset):
    cpu = Stream("cpu")
    return cpu.random(kind, cpu.empty((count,), dtype), seed, 0, 9, offset).get()


@pytest.mark.parametrize("kind, dtype", [("uniform", "f4"), ("normal", "c8"), ("integers", "i2")])
@on_sim(1)
def test_each_run_goes_on_in_the_sequence(s, kind, dtype):
    """An odd count starts the runs at every place within a block of draws."""
    dst, count = s.empty((1001,), dtype), 1001
    with recording(s) as plan:
        s.random(kind, dst, 5, 0, 9, 8)
    for setting, seed, offset in [
        (None, 5, 8), (("seed", np.uint64(2**64 - 1)), 2**64 - 1, 8), (("offset", 3), 2**64 - 1, 3),
        (("random.seed", np.int8(5)), 5, 3),
    ]:  # fmt: skip
        if setting:
            call("plan_set", plan, make_arg(*setting))
        for expected in drawn(kind, 4 * count, dtype, seed, offset).reshape(4, count):
            call("plan_run", s, plan)
            assert_identical(dst.get(), expected)
    lib.gs_plan_release(plan)


def test_several_draws_stay_apart(s):
    a, b, other = (s.empty((count,), "f4") for count in (10, 6, 10))
    with recording(s) as plan:
        s.random("uniform", a, 1, 0, 9, 106)
        s.random("uniform", b, 1, 0, 9, 100)
        s.random("uniform", other, 3, 0, 9, 100)
    for seed, offset in [(1, 100), (50, 0)]:
        for run in range(3):
            call("plan_run", s, plan)
            both = np.concatenate([b.get(), a.get()])
            assert_identical(both, drawn("uniform", 16, "f4", seed, offset + 16 * run))
            assert_identical(other.get(), drawn("uniform", 10, "f4", seed + 2, offset + 10 * run))
        call("plan_set", plan, make_arg("offset", 0))
        call("plan_set", plan, make_arg("seed", 50))
    lib.gs_plan_release(plan)


def test_bad_seeds_and_offsets():
    s = Stream("cpu")
    dst = s.empty((4,), "f4")
    with recording(s) as plan:
        s.random("uniform", dst, 1, 0, 9, 2**62)
    for name, value, message in [
        ("seed", -1, "negative"), ("seed", np.int16(-1), "negative"), ("seed", 0.5, "an integer"),
        ("offset", 2**62 + 1, "limit of 2\\^62"), ("sead", 1, "no scalar 'sead'"),
    ]:  # fmt: skip
        with pytest.raises(Error, match=message):
            call("plan_set", plan, make_arg(name, value))
    call("plan_run", s, plan)
    with pytest.raises(Error, match="another seed or offset"):
        call("plan_run", s, plan)
    assert_identical(dst.get(), drawn("uniform", 4, "f4", 1, 2**62))
    lib.gs_plan_release(plan)


@pytest.mark.parametrize("device", ["cpu", "sim", *["cuda"] * HAS_GPU])
def test_from_python_beside_a_scalar_named_offset(device):
    def expected(seed, offset):
        return gs.random.normal(size=7, seed=seed, offset=offset, device="cpu").numpy()

    with gs.Plan(device) as plan:
        noise = gs.random.normal(size=7, seed=1)
        moved = gs.map("x + offset", x=noise, offset=0.0)
        gs.random.normal(size=0, seed=1)
    plan.run()
    plan.run(offset=0.5)
    assert_identical(moved.numpy(), expected(1, 7) + 0.5)
    plan.run(seed=2**63 + 1, **{"random.offset": 2})
    assert_identical(noise.numpy(), expected(2**63 + 1, 2))
