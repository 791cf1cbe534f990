"""Random asynchronous programs for a cluster, and a model of them that forgets nothing.

One kernel follows a script with a row for each step. The model keeps, for each thread, the set of
all the events that it knows of, and the set of those that a proxy fence has followed. It has no
clocks, times or timelines. A script is grown step by step, keeping only the accesses that the model
finds ordered. Some scripts then get one that it does not."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

BLOCKS, THREADS, CELLS, MBARRIERS, STEPS = 2, 70, 5, 3, 150
GLOBAL = BLOCKS  # a place is the shared memory of a rank, or this
READ, WRITE, COPY, COMMIT, WAIT, STORE, BULK_COMMIT, BULK_WAIT, READ_WAIT = range(1, 10)
LOAD, ARRIVE, COPY_ARRIVE, AWAIT, FENCE, BARRIER, MEET, CLUSTER_BARRIER = range(10, 18)

SOURCE = """
extern "C" __global__ void __cluster_dims__(2, 1, 1)
follow(const uint4 *script, int steps, int4 *memory, int *out) {
    __shared__ int4 own[5];
    __shared__ mbarrier bars[3];
    int t = threadIdx.x, id = blockIdx.x * blockDim.x + t, seen = 0;
    if (t < 5) own[t] = {};
    if (t < 3) MBARRIER_INIT(&bars[t], 2);
    FENCE_PROXY_ASYNC();
    CLUSTER_SYNC();
    for (int k = 0; k < steps; k++) {
        uint4 s = script[k * gridDim.x * blockDim.x + id];
        if (!s.x) continue;
        if (s.x == 1 || s.x == 2) {
            int4 *cells = s.y == 2 ? memory : (int4 *)__cluster_map_shared_rank(own, s.y);
            if (s.x == 1) seen += cells[s.z].x;
            else cells[s.z].x = k << 8 | id;
        }
        if (s.x == 3) CP_ASYNC(&own[s.y], &memory[s.z], 16);
        if (s.x == 4) CP_ASYNC_COMMIT();
        if (s.x == 5 && s.y == 0) CP_ASYNC_WAIT(0);
        if (s.x == 5 && s.y == 1) CP_ASYNC_WAIT(1);
        if (s.x == 6) BULK_STORE(&memory[s.y], &own[s.z], 16);
        if (s.x == 7) BULK_COMMIT();
        if (s.x == 8 && s.y == 0) BULK_WAIT(0);
        if (s.x == 8 && s.y == 1) BULK_WAIT(1);
        if (s.x == 9 && s.y == 0) BULK_WAIT_READ(0);
        if (s.x == 9 && s.y == 1) BULK_WAIT_READ(1);
        if (s.x == 10) {
            MBARRIER_ARRIVE_EXPECT_TX(&bars[s.w], 16);
            BULK_LOAD(&own[s.y], &memory[s.z], 16, &bars[s.w]);
        }
        if (s.x == 11) MBARRIER_ARRIVE_REMOTE(&bars[s.w], s.y);
        if (s.x == 12) CP_ASYNC_ARRIVE_NOINC(&bars[s.w]);
        if (s.x == 13) MBARRIER_WAIT_CLUSTER(&bars[s.w], s.y);
        if (s.x == 14) FENCE_PROXY_ASYNC();
        if (s.x == 15) asm volatile("barrier.sync 0;" ::: "memory");
        if (s.x == 16) __syncwarp(s.y);
        if (s.x == 17) CLUSTER_SYNC();
    }
    out[id] = seen;
}
"""


@dataclass(eq=False)
class Access:
    thread: int
    cell: tuple
    writes: bool
    is_bulk: bool = False


@dataclass
class Knowledge:
    known: set = field(default_factory=set)
    fenced: set = field(default_factory=set)

    def learn(self, other):
        self.known |= other.known
        self.fenced |= other.fenced


@dataclass(eq=False)
class Phase:
    """Whoever knows of the phase itself knows that it is over."""

    released: Knowledge
    arrivals: list = field(default_factory=list)
    waits: list = field(default_factory=list)
    is_awaited: bool = False


class Queue:
    def __init__(self):
        self.groups, self.open = [], []

    def commit(self):
        self.groups.append(self.open)
        self.open = []

    def all_but(self, kept):
        return [each for group in self.groups[: max(len(self.groups) - kept, 0)] for each in group]


class Script:
    def __init__(self, rng):
        self.rng, self.rows, self.accesses, self.races = rng, [], [], set()
        self.may_race = False
        # A few threads do everything, so that they often meet. Some share a warp.
        self.cast = [b * THREADS + t for b in range(BLOCKS) for t in (0, 1, 33, 69)]
        self.views = {thread: Knowledge() for thread in self.cast}
        self.copies, self.stores = defaultdict(Queue), defaultdict(Queue)
        self.phases = defaultdict(list)  # by rank and number
        self.duties = []  # threads that owe a wait, with the mbarrier

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def add(self, threads, *words):
        self.rows.append(np.zeros((BLOCKS * THREADS, 4), "u4"))
        self.rows[-1][threads, : len(words)] = words

    def rivals(self, new):
        view = self.views[new.thread]
        for old in self.accesses:
            if old.cell != new.cell or not (old.writes or new.writes):
                continue
            needs_fence = new.is_bulk and old.writes and not old.is_bulk
            if old not in (view.fenced if needs_fence else view.known):
                yield frozenset((old.thread, new.thread))

    def admit(self, *accesses):
        races = {race for each in accesses for race in self.rivals(each)}
        if races and (self.races or not self.may_race):
            return False
        self.races |= races
        self.accesses += accesses
        return True

    def access(self, thread):
        what = self.pick([READ, READ, WRITE])
        place, cell = self.pick([thread // THREADS, 0, 1, GLOBAL]), self.rng.integers(CELLS)
        new = Access(thread, (place, cell), what == WRITE)
        if self.admit(new):
            self.views[thread].known.add(new)
            self.add(thread, what, place, cell)

    def transfer(self, thread, what, number=0):
        """Returns the copy's two accesses, or none if it is left out."""
        to, source = self.rng.integers(CELLS, size=2)
        places = [GLOBAL, thread // THREADS][:: -1 if what == STORE else 1]
        read = Access(thread, (places[0], source), False, what != COPY)
        write = Access(thread, (places[1], to), True, what != COPY)
        if not self.admit(read, write):
            return []
        self.add(thread, what, to, source, number)
        return [read, write]

    def copy(self, thread):
        what, queues = self.pick([(COPY, self.copies), (STORE, self.stores)])
        queues[thread].open += self.transfer(thread, what)
        if self.rng.random() < 0.7:
            queues[thread].commit()
            self.add(thread, COMMIT if what == COPY else BULK_COMMIT)

    def wait(self, thread):
        what, kept = self.pick([WAIT, WAIT, BULK_WAIT, READ_WAIT]), self.pick([0, 0, 1])
        queue = (self.copies if what == WAIT else self.stores)[thread]
        if self.rng.random() < 0.3:
            queue.commit()
            self.add(thread, COMMIT if what == WAIT else BULK_COMMIT)
        covered = [each for each in queue.all_but(kept) if what != READ_WAIT or not each.writes]
        self.views[thread].known.update(covered)
        self.add(thread, what, kept)

    def fence(self, thread):
        self.views[thread].fenced |= self.views[thread].known
        self.add(thread, FENCE)

    def join(self, threads, *words):
        together = Knowledge()
        views = [self.views[thread] for thread in threads if thread in self.views]
        for view in views:
            together.learn(view)
        for view in views:
            view.learn(together)
        self.add(threads, *words)

    def meet(self, thread):
        first = thread // THREADS * THREADS
        choice = self.rng.random()
        if choice < 0.5:
            self.join(list(range(first, first + THREADS)), BARRIER)
        elif choice < 0.75:
            self.join([first, first + 1], MEET, 3)
        else:
            self.join(list(range(BLOCKS * THREADS)), CLUSTER_BARRIER)

    def mark(self, thread):
        event = object()
        self.views[thread].known.add(event)
        return event

    def arrive(self, thread, rank, number, phase):
        what = self.pick([ARRIVE, LOAD, LOAD, COPY_ARRIVE]) if thread // THREADS == rank else ARRIVE
        phase.arrivals.append(self.mark(thread))
        if what == COPY_ARRIVE:
            copies = self.copies[thread]
            phase.released.known.update(copies.all_but(0), copies.open)
            self.add(thread, COPY_ARRIVE, 0, 0, number)
            return
        phase.released.learn(self.views[thread])
        loaded = self.transfer(thread, LOAD, number) if what == LOAD else []
        phase.released.known.update(loaded)
        if not loaded:
            self.add(thread, ARRIVE, rank, 0, number)

    def signal(self, thread):
        """Makes a phase, if both its arrivals follow all the waits for the phase before."""
        rank, number = thread // THREADS, self.rng.integers(MBARRIERS)
        phases, givers = self.phases[rank, number], [thread, self.pick(self.cast)]
        phase = Phase(Knowledge())
        if phases:
            last = phases[-1]
            if not last.is_awaited or any(
                {last, *last.waits} - self.views[g].known for g in givers
            ):
                return
            phase.released.learn(last.released)
        for giver in givers:
            self.arrive(giver, rank, number, phase)
        phase.released.known.add(phase)
        phases.append(phase)
        self.duties.append((thread, number))

    def take(self, thread, number):
        """Waits for the latest phase. A thread that missed the one before may meet an older one."""
        phases, view = self.phases[thread // THREADS, number], self.views[thread]
        count = len(phases)
        while count >= 2 and phases[count - 2] not in view.known:
            if view.known.issuperset(phases[count - 2].arrivals):
                return  # whether it knows that phase to be over depends on the kinds of arrival
            count -= 2
        if not phases:
            return
        if count:
            view.learn(phases[count - 1].released)
        phases[-1].is_awaited |= count == len(phases)
        phases[-1].waits.append(self.mark(thread))
        self.add(thread, AWAIT, (len(phases) - 1) % 2, 0, number)

    def receive(self, thread):
        if self.duties and self.rng.random() < 0.6:
            self.take(*self.duties.pop(0))
        else:
            self.take(thread, self.rng.integers(MBARRIERS))

    def finish(self):
        for duty in self.duties:
            self.take(*duty)
        self.add(self.cast, BULK_COMMIT)
        self.add(self.cast, READ_WAIT, 0)
        self.add(slice(None), CLUSTER_BARRIER)


def grow(rng, has_race):
    made = Script(rng)
    moves = [made.access] * 5 + [made.copy, made.wait, made.receive] * 3
    moves += [made.fence, made.meet, made.signal] * 2
    first_racy_step = rng.integers(STEPS // 4, STEPS - 20) if has_race else STEPS
    for k in range(STEPS):
        made.may_race = k >= first_racy_step
        made.pick(moves)(made.pick(made.cast))
    made.finish()
    return made
