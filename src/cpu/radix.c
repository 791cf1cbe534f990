/* The radix sort: a pass for each byte in which the keys differ, from the lowest. Each thread of a
 * team counts the digits in its share of the row, and then deals its keys out. */
#include "base/integer.h"
#include "cpu/sort.h"

#include <omp.h>

#define GS_PARTS 1
#define GS_BITS uint64_t
#define GS_NAME(name) wide_##name
#include "common/order.h"

/* Keys wait in buffers of BATCH for each digit. Writing them straight out would keep 256 lines
 * open, which evict each other when they are a power of two apart. */
enum { DIGITS = 256, BATCH = 32, THREAD_KEYS = 1 << 15, LEAST_BATCHED = 1 << 15 };

typedef struct tally {
    _Alignas(64) int64_t counts[DIGITS];
    uint64_t varying;
} tally;

typedef struct radix_task {
    gs_task task;
    const gs_sorting *sorting;
    gs_items spare;
    int threads;
    char *scratch; /* a tally for each thread, and then buffers for each */
    int64_t buffer_bytes;
} radix_task;

/* One thread's part in one pass. */
typedef struct share {
    gs_items from, to;
    int64_t first, end;
    gs_order_rule rule;
    int shift;
    tally *tally;
    int64_t places[DIGITS];
    char *buffers;
} share;

GS_FN uint64_t rank_at(const gs_order_rule *rule, const char *keys, int64_t k, int size) {
    uint64_t bits = 0;
    memcpy(&bits, keys + k * size, (size_t)size);
    return wide_rank(rule, bits);
}

/* Two sets of counters halve the wait when neighbours share a digit. */
GS_FN void count_digits(share *s, int size) {
    const gs_order_rule rule = s->rule;
    const char *keys = s->from.keys;
    const uint64_t reference = rank_at(&rule, keys, 0, size);
    const int shift = s->shift;
    int64_t counts[2][DIGITS] = {{0}};
    uint64_t varying = 0;
    for (int64_t k = s->first, end = s->end; k < end; k++) {
        uint64_t rank = rank_at(&rule, keys, k, size);
        counts[k % 2][rank >> shift & (DIGITS - 1)]++;
        varying |= rank ^ reference;
    }
    for (int digit = 0; digit < DIGITS; digit++)
        s->tally->counts[digit] = counts[0][digit] + counts[1][digit];
    s->tally->varying = varying;
}

GS_FN void put(gs_items to, int64_t place, gs_items from, int64_t k, int64_t count, int size,
               int value_size) {
    memcpy(to.keys + place * size, from.keys + k * size, (size_t)(count * size));
    if (value_size)
        memcpy(to.values + place * value_size, from.values + k * value_size,
               (size_t)(count * value_size));
}

GS_FN void deal(share *s, int size, int value_size) {
    const gs_order_rule rule = s->rule;
    const gs_items from = s->from;
    const gs_items to = s->to;
    const gs_items waiting = {s->buffers, s->buffers + DIGITS * BATCH * size};
    const int64_t end = s->end;
    const int shift = s->shift;
    uint32_t filled[DIGITS] = {0};
    if (end - s->first < LEAST_BATCHED) {
        for (int64_t k = s->first; k < end; k++)
            put(to, s->places[rank_at(&rule, from.keys, k, size) >> shift & (DIGITS - 1)]++, from,
                k, 1, size, value_size);
        return;
    }
    for (int64_t k = s->first; k < end; k++) {
        int64_t digit = rank_at(&rule, from.keys, k, size) >> shift & (DIGITS - 1);
        uint32_t before = filled[digit];
        filled[digit] = (before + 1) % BATCH;
        put(waiting, digit * BATCH + before, from, k, 1, size, value_size);
        if (before == BATCH - 1) {
            put(to, s->places[digit], waiting, digit * BATCH, BATCH, size, value_size);
            s->places[digit] += BATCH;
        }
    }
    for (int64_t digit = 0; digit < DIGITS; digit++)
        put(to, s->places[digit], waiting, digit * BATCH, filled[digit], size, value_size);
}

enum { ONLY_COUNT = -1 };

GS_FN void step_sized(share *s, int size, int value_size) {
    switch (value_size) {
    case ONLY_COUNT: count_digits(s, size); break;
    case 0: deal(s, size, 0); break;
    case 4: deal(s, size, 4); break;
    case 8: deal(s, size, 8); break;
    default: deal(s, size, value_size);
    }
}

/* With constant sizes, each memcpy becomes a move. */
static void step(share *s, int size, int value_size) {
    switch (size) {
    case 1: step_sized(s, 1, value_size); break;
    case 2: step_sized(s, 2, value_size); break;
    case 4: step_sized(s, 4, value_size); break;
    default: step_sized(s, 8, value_size);
    }
}

static void meet(int members) {
    if (members > 1) {
#pragma omp barrier
    }
}

static void find_places(share *s, const tally *team, int members) {
    int64_t next = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        for (const tally *each = team; each < team + members; each++) {
            if (each == s->tally)
                s->places[digit] = next;
            next += each->counts[digit];
        }
    }
}

/* A bit for each pass that has something to do. */
static unsigned find_passes(const tally *team, int members, int size) {
    unsigned passes = 0;
    for (int m = 0; m < members; m++)
        for (int pass = 0; pass < size; pass++)
            passes |= (unsigned)((team[m].varying >> 8 * pass & (DIGITS - 1)) != 0) << pass;
    return passes;
}

/* Called by all `members` of a team, which are all the threads or just this one. */
static void sort_row(const radix_task *task, int64_t row, int thread, int members) {
    const gs_sorting *sorting = task->sorting;
    const int size = sorting->order.size;
    const int member = members > 1 ? thread : 0;
    const int64_t length = sorting->rows.length;
    const int64_t each = gs_ceil_div(length, members);
    tally *own = (tally *)task->scratch + thread;
    tally *team = own - member;
    share s = {.first = gs_smaller(member * each, length),
               .end = gs_smaller((member + 1) * each, length),
               .rule = sorting->order.rule,
               .tally = own,
               .buffers =
                   (char *)((tally *)task->scratch + task->threads) + thread * task->buffer_bytes};
    s.rule.flip >>= 64 - 8 * size;
    s.from = gs_unsorted_row(sorting, row, s.first, s.end);
    step(&s, size, ONLY_COUNT);
    meet(members);
    const unsigned passes = find_passes(team, members, size);
    const gs_items dst = gs_sorted_row(sorting, row);
    const gs_items spare = gs_items_at(sorting, task->spare, row * length);
    bool in_place = s.from.keys == dst.keys || (dst.values && s.from.values == dst.values);
    bool to_spare = in_place || __builtin_popcount(passes) % 2 == 0;
    for (int pass = 0; pass < size; pass++) {
        if (!(passes >> pass & 1))
            continue;
        s.shift = 8 * pass;
        if (pass > 0) {
            meet(members);
            step(&s, size, ONLY_COUNT);
            meet(members);
        }
        find_places(&s, team, members);
        s.to = to_spare ? spare : dst;
        step(&s, size, sorting->value_size);
        s.from = s.to;
        to_spare = !to_spare;
    }
    meet(members);
    gs_items_copy(sorting, gs_items_at(sorting, dst, s.first),
                  gs_items_at(sorting, s.from, s.first), s.end - s.first);
}

static gs_status run_radix(const gs_task *base, gs_stream *stream) {
    const radix_task *task = (const radix_task *)base;
    const gs_rows *rows = &task->sorting->rows;
#pragma omp parallel num_threads(gs_cpu_threads(stream, task->threads))
    {
        int thread = omp_get_thread_num();
        int threads = omp_get_num_threads();
        bool together =
            rows->count < 4 * (int64_t)threads && rows->length >= threads * (int64_t)THREAD_KEYS;
        for (int64_t row = together ? 0 : thread; row < rows->count; row += together ? 1 : threads)
            sort_row(task, row, thread, together ? threads : 1);
    }
    return GS_OK;
}

gs_status gs_cpu_radix_sort(gs_call *call, const gs_sorting *sorting, gs_items spare) {
    radix_task *task = gs_call_task(call, sizeof *task, run_radix);
    if (!task)
        return GS_ERROR_MEMORY;
    task->sorting = sorting;
    task->spare = spare;
    task->threads =
        gs_cpu_threads(call->stream, sorting->rows.count * sorting->rows.length / THREAD_KEYS);
    if (sorting->rows.length >= LEAST_BATCHED)
        task->buffer_bytes = DIGITS * BATCH * (sorting->order.size + sorting->value_size);
    return gs_call_scratch(call, task->threads * ((int64_t)sizeof(tally) + task->buffer_bytes),
                           &task->scratch);
}
