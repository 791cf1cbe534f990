#include "analysis/clock.h"

#include <stdlib.h>

enum { MAX_ENTRIES = 256, FEW_ENTRIES = 4, MAX_BYTES = 48 << 20, SAMPLES = 5, REMEMBERED = 8 };

uint64_t chk_now;
static size_t bytes_in_use;

static size_t size_for(uint32_t count) {
    return sizeof(chk_clock) + count * sizeof(chk_entry);
}

void chk_clock_set(chk_clock **clock, chk_clock *other) {
    chk_clock *old = *clock;
    if (other)
        other->references++;
    *clock = other;
    if (old && --old->references == 0) {
        bytes_in_use -= size_for(old->count);
        free(old);
    }
}

static uint64_t key_of(const chk_entry *e) {
    return (uint64_t)e->group << 6 | e->part;
}

/* Drops about half of the entries, the oldest, and returns the horizon that stands for them. */
static uint64_t drop_oldest(chk_entry *entries, uint32_t *count) {
    uint64_t times[SAMPLES];
    uint32_t kept = 0;
    for (int k = 0, j; k < SAMPLES; k++) {
        uint64_t time = entries[(uint64_t)*count * (2 * k + 1) / (2 * SAMPLES)].time;
        for (j = k; j && times[j - 1] > time; j--)
            times[j] = times[j - 1];
        times[j] = time;
    }
    for (uint32_t k = 0; k < *count; k++)
        if (entries[k].time > times[SAMPLES / 2])
            entries[kept++] = entries[k];
    *count = kept;
    return times[SAMPLES / 2];
}

typedef struct side {
    const chk_entry *next, *end;
    uint64_t horizon;
} side;

/* Leaves out what another entry or the horizon covers. */
static uint32_t merge(side a, side b, uint64_t horizon, chk_entry *out) {
    uint64_t key = UINT64_MAX, floor = 0;
    uint32_t count = 0, covered = 0;
    while (a.next < a.end || b.next < b.end) {
        bool takes_a = b.next == b.end || (a.next < a.end && (key_of(a.next) != key_of(b.next)
                                                                  ? key_of(a.next) < key_of(b.next)
                                                                  : a.next->time >= b.next->time));
        chk_entry e = takes_a ? *a.next++ : *b.next++;
        if (key >> 6 != e.group)
            floor = horizon;
        bool continues = key_of(&e) == key;
        key = key_of(&e), covered = continues ? covered : 0;
        if (e.time <= floor || !(e.lanes &= ~covered))
            continue;
        if (covered && out[count - 1].time == e.time)
            out[count - 1].lanes |= e.lanes;
        else
            out[count++] = e;
        covered |= e.lanes;
        floor = e.part ? floor : e.time;
    }
    return count;
}

static side side_of(const chk_clock *clock) {
    return clock ? (side){clock->entries, clock->entries + clock->count, clock->horizon}
                 : (side){0};
}

static bool is_same(const chk_clock *clock, const chk_entry *entries, uint32_t count,
                    uint64_t horizon) {
    return clock && clock->count == count && clock->horizon == horizon &&
           memcmp(clock->entries, entries, count * sizeof *entries) == 0;
}

/* `other`, if it is not NULL, is the clock that `added` comes from. */
static void combine(chk_clock **clock, side added, chk_clock *other) {
    chk_entry entries[2 * MAX_ENTRIES];
    side own = side_of(*clock);
    uint64_t horizon = own.horizon > added.horizon ? own.horizon : added.horizon;
    uint32_t count = merge(own, added, horizon, entries);
    if (is_same(*clock, entries, count, horizon))
        return;
    if (is_same(other, entries, count, horizon)) {
        chk_clock_set(clock, other);
        return;
    }
    while (count > (bytes_in_use < MAX_BYTES ? MAX_ENTRIES : FEW_ENTRIES))
        horizon = drop_oldest(entries, &count);
    chk_clock *made = chk_need(malloc(size_for(count)));
    *made = (chk_clock){0, count, horizon};
    memcpy(made->entries, entries, count * sizeof *entries);
    bytes_in_use += size_for(count);
    chk_clock_set(clock, made);
}

/* The lanes of a warp mostly join the same two clocks. */
void chk_clock_join(chk_clock **clock, chk_clock *other) {
    static struct { chk_clock *first, *second, *result; } latest[REMEMBERED], *oldest = latest;
    if (!*clock || !other || *clock == other) {
        chk_clock_set(clock, other ? other : *clock);
        return;
    }
    for (int k = 0; k < REMEMBERED; k++) {
        if (latest[k].second == other &&
            (latest[k].first == *clock || latest[k].result == *clock)) {
            chk_clock_set(clock, latest[k].result);
            return;
        }
    }
    chk_clock_set(&oldest->first, *clock);
    chk_clock_set(&oldest->second, other);
    combine(clock, side_of(other), other);
    chk_clock_set(&oldest->result, *clock);
    oldest = latest + (oldest - latest + 1) % REMEMBERED;
}

void chk_clock_add(chk_clock **clock, chk_entry entry) {
    combine(clock, (side){&entry, &entry + 1}, NULL);
}

void chk_clock_widen(chk_clock **clock, uint64_t horizon) {
    if (horizon > (*clock ? (*clock)->horizon : 0))
        combine(clock, (side){.horizon = horizon}, NULL);
}

uint32_t chk_clock_lanes(const chk_clock *clock, uint32_t group, uint32_t part, uint64_t time) {
    uint32_t lanes = 0, low = 0;
    if (!clock || time < clock->horizon)
        return clock ? SIM_ALL_LANES : 0;
    for (uint32_t high = clock->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (clock->entries[middle].group < group)
            low = middle + 1;
        else
            high = middle;
    }
    for (const chk_entry *e = clock->entries + low;
         e < clock->entries + clock->count && e->group == group && e->part <= part; e++)
        lanes |= (!e->part || e->part == part) && time < e->time ? e->lanes : 0;
    return lanes;
}
