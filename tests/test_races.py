"""Random programs, against vector clocks that forget nothing.

One kernel follows a script with a row for each step. A script is grown access by access, keeping
only those that the reference finds ordered; some scripts then get a few that it does not."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pytest
from binding import Module, Stream, checking
from cases import FULL

BLOCKS, THREADS, BYTES, STEPS = 3, 70, 48, 40
IDLE, READ, WRITE, ATOMIC, BLOCK_ATOMIC = range(5)
BARRIER, MEET, FENCE, BLOCK_FENCE, SIGNAL, AWAIT = range(5, 11)
WIDE_ATOMIC, VOLATILE_STORE, READ_ONLY = range(11, 14)
SIZES = {ATOMIC: 4, BLOCK_ATOMIC: 4, WIDE_ATOMIC: 8, VOLATILE_STORE: 4, READ_ONLY: 4}
STRONG = {ATOMIC, BLOCK_ATOMIC, WIDE_ATOMIC, VOLATILE_STORE}

SOURCE = """
template <class T> __device__ unsigned move(int what, char *at, unsigned value) {
    if (what == 2) *(T *)at = T(value);
    return what == 2 ? 0 : *(T *)at;
}
extern "C" __global__ void follow(const uint4 *script, int steps, char *memory,
                                  int *flags, unsigned *out) {
    __shared__ __align__(16) char own[48];
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x, seen = 0;
    if (threadIdx.x < 48) own[threadIdx.x] = 0;
    __syncthreads();
    for (int k = 0; k < steps; k++) {
        uint4 s = script[k * gridDim.x * blockDim.x + id];
        char *at = (s.w ? own : memory) + s.y;
        if (s.x == 1 || s.x == 2)
            seen += s.z == 1 ? move<char>(s.x, at, id) : s.z == 2 ? move<short>(s.x, at, id)
                  : s.z == 4 ? move<int>(s.x, at, id) : move<long long>(s.x, at, id);
        if (s.x == 3) atomicAdd((int *)at, 1);
        if (s.x == 4) atomicAdd_block((int *)at, 1);
        if (s.x == 5) __syncthreads();
        if (s.x == 6) __syncwarp(s.y);
        if (s.x == 7) __threadfence();
        if (s.x == 8) __threadfence_block();
        if (s.x == 9) atomicExch(flags + s.y, 1);
        while (s.x == 10 && !atomicAdd(flags + s.y, 0)) {}
        if (s.x == 11) atomicAdd((unsigned long long *)at, 1);
        if (s.x == 12) *(volatile int *)at = (k + 1) << 20 | id << 12;  // unlike any other value
        if (s.x == 13) seen += __ldg((int *)at);
    }
    out[id] = seen;
}
"""


@dataclass
class Access:
    thread: int
    time: int
    what: int
    bytes: set


class Reference:
    def __init__(self, rng):
        count = BLOCKS * THREADS
        self.rng, self.rows, self.accesses, self.races = rng, [], [], set()
        self.clocks = np.eye(count, dtype=int)
        # A few threads do everything, so that they often meet. Some share a warp.
        self.cast = [b * THREADS + t for b in range(BLOCKS) for t in (0, 1, 2, 3, 33, 34, 69)]

    def row(self):
        self.rows.append(np.zeros((BLOCKS * THREADS, 4), "u4"))
        return self.rows[-1]

    def join(self, threads):
        self.clocks[threads] = self.clocks[threads].max(axis=0)
        self.clocks[threads, threads] += 1

    def rivals(self, new):
        for old in self.accesses:
            kinds = {old.what, new.what}
            same_block = old.thread // THREADS == new.thread // THREADS
            if not old.bytes & new.bytes or kinds <= {READ, READ_ONLY}:
                continue
            is_atomic = (
                kinds <= STRONG
                and kinds != {VOLATILE_STORE}
                and old.bytes == new.bytes
                and (same_block or BLOCK_ATOMIC not in kinds)
            )
            is_ordered = self.clocks[new.thread, old.thread] >= old.time and new.what != READ_ONLY
            if not is_atomic and not is_ordered:
                yield old.thread

    def access(self, row, thread, what, size, at, is_shared, may_race):
        place = thread // THREADS if is_shared else "global"
        touched = {(place, k) for k in range(at, at + size)}
        new = Access(thread, self.clocks[thread, thread], what, touched)
        rivals = set(self.rivals(new))
        if may_race or not rivals:
            self.races |= {frozenset((thread, other)) for other in rivals}
            self.accesses.append(new)
            row[thread] = what, at, size, is_shared

    def step(self, may_race, choices):
        """Scattered accesses, or one by some lanes in a row."""
        rng, row = self.rng, self.row()
        is_row = rng.random() < 0.25
        first = rng.choice(self.cast[::7])
        for k, thread in enumerate(
            range(first, first + 5) if is_row else rng.permutation(self.cast)
        ):
            if not (is_row and k):
                what = rng.choice(choices)
                size = SIZES.get(what) or int(rng.choice([1, 2, 4, 4, 8]))
                at = size * rng.integers(BYTES // size)
                is_shared = what not in (VOLATILE_STORE, READ_ONLY) and rng.integers(2)
            place = (at + k * size * is_row) % BYTES
            self.access(row, thread, what, size, place, is_shared, may_race and not self.races)

    def barrier(self):
        threads = np.arange(THREADS) + THREADS * self.rng.integers(BLOCKS)
        self.row()[threads, 0] = BARRIER
        self.join(threads)

    def meet(self):
        lanes = self.rng.permutation(5)[: self.rng.integers(2, 6)]
        threads = lanes + THREADS * self.rng.integers(BLOCKS)
        self.row()[threads, :2] = MEET, sum(1 << lanes)
        self.join(threads)

    def hand_over(self):
        """It orders the two only if each has a fence that reaches the other."""
        giver, taker = self.rng.permutation(self.cast)[:2]
        fences = self.rng.choice([FENCE, BLOCK_FENCE], 2, p=[0.92, 0.08])
        same_block = giver // THREADS == taker // THREADS
        is_whole = same_block or BLOCK_FENCE not in fences
        flag = len(self.rows)
        for thread, what in (giver, fences[0]), (giver, SIGNAL), (taker, AWAIT), (taker, fences[1]):
            self.row()[thread, :2] = what, flag
        if is_whole:
            self.clocks[taker] = np.maximum(self.clocks[taker], self.clocks[giver])
        self.clocks[giver, giver] += 1
        return is_whole


MIXES = {
    "simple": [READ, READ, WRITE, ATOMIC],
    "scopes": [READ, READ, WRITE, ATOMIC, BLOCK_ATOMIC],
    "sizes": [ATOMIC, WIDE_ATOMIC, VOLATILE_STORE],
    "read-only": [READ, READ_ONLY, READ_ONLY, WRITE, ATOMIC],
}


def grow(rng, has_race, mix):
    """Also says whether the reference is exact: half a handover may be completed by later steps."""
    made, is_exact = Reference(rng), True
    for k in range(STEPS):
        choice = rng.random()
        if choice < 0.55:
            made.step(has_race and k > STEPS // 2, MIXES[mix])
        elif choice < 0.7 or mix == "simple":
            made.barrier()
        # After a fence, any atomic can be the flag that excuses two volatile stores.
        elif choice < 0.82 or (has_race and mix == "sizes"):
            made.meet()
        else:
            is_exact &= made.hand_over()
    return made, is_exact


@pytest.fixture(scope="module")
def follower():
    return Module(Stream("sim"), SOURCE, flags=["-G"])


def raced(module, made):
    s, script = module.s, np.array(made.rows)
    memory, flags = s.put(np.zeros(BYTES, "i1")), s.put(np.zeros(len(script), "i4"))
    out = s.put(np.zeros(BLOCKS * THREADS, "u4"))
    arguments = s.put(script), np.int32(len(script)), memory, flags, out
    with checking() as report:
        module.launch("follow", *arguments, grid=(BLOCKS,), block=(THREADS,))
    assert report.kernels_checked == 1
    assert all(finding.kind == "race" for finding in report.findings), report.text
    return report


def sides(finding):
    messages = [at.message for at in finding.locations if at.role == "side"][:2]
    found = (re.match(r"thread (\d+) of block (\d+)", each).groups() for each in messages)
    return frozenset(int(block) * THREADS + int(thread) for thread, block in found)


@pytest.mark.parametrize("has_race, mix", list(itertools.product([False, True], MIXES)))
def test_races_are_those_of_the_reference(follower, rng, has_race, mix):
    racy = missed = 0
    for _ in range(400 if FULL else 24):
        made, is_exact = grow(rng, has_race, mix)
        report = raced(follower, made)
        assert all(sides(finding) in made.races for finding in report.findings), report.text
        racy += bool(made.races) and is_exact
        missed += bool(made.races) and is_exact and not report.findings
    assert (racy > 5) == has_race
    assert missed <= (0 if mix == "simple" else racy // 10)
