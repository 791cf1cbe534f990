"""The order in which the simulator takes blocks and warps, and the memory that they take."""

import os

import pytest
from binding import ROOT
from cases import FULL, QUICKLY, full_only, full_only_if
from reports import check, cited, marked

SCHEDULE = ROOT / "tests" / "programs" / "schedule.cu"


def reversed_check(mode, blocks, *options):
    return check(*QUICKLY, "--reverse", *options, SCHEDULE, "--", mode, blocks)


def order(mode, *options):
    done = check(*QUICKLY, *options, SCHEDULE, "--", mode, 0)
    assert done.returncode == 0, done.stderr
    return [int(word) for word in done.stdout.split()]


@pytest.mark.parametrize("mode", ["sign", "child"])
def test_reverse_takes_blocks_and_warps_from_the_last(mode):
    assert order(mode, "--seed", 0) == list(range(80))
    assert order(mode, "--reverse") == list(reversed(range(80)))


def test_reverse_holds_with_a_seed():
    shuffled = order("sign", "--reverse", "--seed", 5)
    assert shuffled == order("sign", "--reverse", "--seed", 5) != order("sign", "--reverse")
    assert sorted(shuffled) == list(range(80))
    assert min(shuffled[:10]) >= 60 and min(shuffled[-10:]) < 10


def test_reverse_shows_a_race_that_the_first_holder_of_a_lock_hides():
    assert not check(*QUICKLY, SCHEDULE, "--", "lock", 2).findings
    (finding,) = reversed_check("lock", 2).findings
    assert finding["kind"] == "race" and marked(SCHEDULE, "// unfenced") <= cited(finding, SCHEDULE)


@pytest.mark.parametrize("options", [[], ["--seed", 3], ["--optimize"]][: 2 + FULL], ids=str)
@pytest.mark.parametrize("blocks", [17, 100])
def test_a_kernel_that_needs_its_blocks_in_order_finishes_with_a_warning(blocks, options):
    done = reversed_check("chain", blocks, *options)
    assert (done.stdout, done.returncode) == ("ok\n", 0), done.stderr
    (finding,) = done.findings
    assert (finding["kind"], finding["severity"]) == ("deadlock", "warning")
    assert "relies on the order in which blocks start" in finding["message"]
    assert cited(finding, SCHEDULE) == marked(SCHEDULE, "// looks back")


@pytest.mark.parametrize(
    "mode, blocks", [("tickets", 100), ("chain", 16), ("meet", 16), ("grid", 16), ("streams", 40)]
)
def test_other_waits_are_clean_in_reverse(mode, blocks):
    full_only_if(mode == "grid")
    done = reversed_check(mode, blocks, *["-DGRID_SYNC"] * (mode == "grid"))
    assert (done.stdout, done.findings, done.returncode) == ("ok\n", [], 0), done.stderr


def test_a_spin_that_counts_finishes_in_reverse():
    assert reversed_check("counting", 40).stdout == "ok\n"


def test_a_grid_too_large_for_its_barrier_is_still_a_deadlock():
    done = reversed_check("meet", 17)
    assert done.kinds == ["deadlock"] and done.returncode == 1
    assert "holds only 16 of the 17 blocks" in done.findings[0]["message"]


@full_only
def test_thrust_is_clean_in_reverse():
    done = check("--reverse", "--optimize", SCHEDULE.with_name("thrust.cu"))
    assert not done.findings and done.stdout.endswith("ok\n"), done.stderr


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer has memory of its own")
@pytest.mark.parametrize("options", [[], ["--seed", 3]][: 1 + FULL], ids=str)
def test_deep_stacks_count_towards_the_memory_of_blocks_in_progress(options):
    def mebibytes(blocks):
        return int(check(*QUICKLY, *options, SCHEDULE, "--", "recurse", blocks).stdout)

    assert mebibytes(8) <= mebibytes(1) + 150
