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

uint64_t chk_median(uint64_t *times, int count) {
    for (int k = 1, j; k < count; k++) {
        uint64_t time = times[k];
        for (j = k; j && times[j - 1] > time; j--)
            times[j] = times[j - 1];
        times[j] = time;
    }
    return times[count / 2];
}

/* Drops about half of the entries, the oldest, and returns the horizon that stands for them. */
static uint64_t drop_oldest(chk_entry *entries, uint32_t *count) {
    uint64_t times[SAMPLES];
    uint32_t kept = 0;
    for (int k = 0; k < SAMPLES; k++)
        times[k] = entries[(uint64_t)*count * (2 * k + 1) / (2 * SAMPLES)].time;
    uint64_t horizon = chk_median(times, SAMPLES);
    for (uint32_t k = 0; k < *count; k++)
        if (entries[k].time > horizon)
            entries[kept++] = entries[k];
    *count = kept;
    return horizon;
}

typedef struct side {
    const chk_entry *next, *end;
    uint64_t horizon;
} side;

/* The entries of one group, which both sides have next. It leaves out what another covers. */
static chk_entry *merge_group(side *a, side *b, uint64_t floor, chk_entry *out) {
    uint32_t group = a->next->group, part = UINT32_MAX, covered = 0;
    for (;;) {
        const chk_entry *x = a->next < a->end && a->next->group == group ? a->next : NULL;
        const chk_entry *y = b->next < b->end && b->next->group == group ? b->next : NULL;
        if (!x && !y)
            return out;
        bool takes_a = !y || (x && (x->part != y->part ? x->part < y->part : x->time >= y->time));
        const chk_entry *e = takes_a ? a->next++ : b->next++;
        covered = e->part == part ? covered : 0, part = e->part;
        uint32_t lanes = e->lanes & ~covered;
        if (e->time <= floor || !lanes)
            continue;
        if (covered && out[-1].time == e->time)
            out[-1].lanes |= lanes;
        else
            *out = *e, out++->lanes = lanes;
        covered |= lanes;
        floor = part ? floor : e->time;
    }
}

static chk_entry *copy_until(side *from, uint64_t group, uint64_t horizon, chk_entry *out) {
    const chk_entry *e = from->next;
    for (; e < from->end && e->group < group; e++)
        *out = *e, out += e->time > horizon;
    from->next = e;
    return out;
}

/* Two clocks mostly share a long past, so whole groups that are the same are passed over. */
static chk_entry *copy_common(side *a, side *b, uint64_t horizon, chk_entry *out) {
    const chk_entry *x = a->next, *y = b->next;
    while (x < a->end && y < b->end && memcmp(x, y, sizeof *x) == 0)
        x++, y++;
    const chk_entry *first = a->next;
    uint64_t in_a = x < a->end ? x->group : UINT64_MAX, in_b = y < b->end ? y->group : UINT64_MAX;
    out = copy_until(a, in_a < in_b ? in_a : in_b, horizon, out);
    b->next += a->next - first;
    return out;
}

static uint32_t merge(side a, side b, uint64_t horizon, chk_entry *entries) {
    chk_entry *out = entries;
    while (a.next != a.end && b.next != b.end) {
        const chk_entry *before = a.next;
        if (a.next->group < b.next->group)
            out = copy_until(&a, b.next->group, horizon, out);
        else if (b.next->group < a.next->group)
            out = copy_until(&b, a.next->group, horizon, out);
        else if (out = copy_common(&a, &b, horizon, out), a.next == before)
            out = merge_group(&a, &b, horizon, out);
    }
    return (uint32_t)(copy_until(a.next != a.end ? &a : &b, UINT64_MAX, horizon, out) - entries);
}

static side side_of(const chk_clock *clock) {
    static const chk_clock empty;
    clock = clock ? clock : &empty;
    return (side){clock->entries, clock->entries + clock->count, clock->horizon};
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
        combine(clock, side_of(&(chk_clock){.horizon = horizon}), NULL);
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
