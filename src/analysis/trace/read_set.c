/* The pool of sets of reads. See read_set.h. */
#include "analysis/trace/read_set.h"

#include <stdlib.h>

enum { MAX_MEMBERS = 512, MAX_POOL_WORDS = 1 << 24 };

/* Returns room for the members of a new set, or NULL if the pool is full. */
static uint32_t *reserve(trace_read_pool *pool, uint32_t member_count) {
    if (!pool->used)
        pool->used = 1; /* Index 0 stands for the empty set. */
    const uint32_t needed = pool->used + 1 + member_count;
    if (needed > pool->capacity && pool->capacity < MAX_POOL_WORDS) {
        uint32_t *larger = realloc(pool->words, 2 * (size_t)needed * sizeof *larger);
        if (!larger)
            ana_fail(pool->heap);
        pool->words = larger;
        pool->capacity = 2 * needed;
    }
    return needed <= pool->capacity ? &pool->words[pool->used + 1] : NULL;
}

/* Makes a set of the members that have been written to the reserved room. */
static trace_reads commit(trace_read_pool *pool, uint32_t member_count) {
    const trace_reads set = pool->used;
    pool->words[set] = member_count;
    pool->used += 1 + member_count;
    return set;
}

trace_reads trace_one_read(trace_read_pool *pool, uint32_t access) {
    uint32_t *members = reserve(pool, 1);
    if (!members)
        return TRACE_PARTIAL;
    members[0] = access;
    return commit(pool, 1);
}

const uint32_t *trace_members(const trace_read_pool *pool, trace_reads set, uint32_t *count) {
    const uint32_t index = set & ~TRACE_PARTIAL;
    *count = index ? pool->words[index] : 0;
    return index ? &pool->words[index + 1] : NULL;
}

/* The union of two sets that are neither empty nor partial. If one holds the other, the result is
 * that one, so a loop soon stops making new sets. */
static trace_reads merge(trace_read_pool *pool, trace_reads a, trace_reads b) {
    const uint32_t a_count = pool->words[a];
    const uint32_t b_count = pool->words[b];
    uint32_t *members = reserve(pool, a_count + b_count);
    if (!members)
        return a | TRACE_PARTIAL;

    const uint32_t *x = &pool->words[a + 1];
    const uint32_t *y = &pool->words[b + 1];
    const uint32_t *x_end = x + a_count;
    const uint32_t *y_end = y + b_count;
    uint32_t count = 0;
    while (x < x_end || y < y_end) {
        const bool x_is_least = y == y_end || (x < x_end && *x < *y);
        const uint32_t least = x_is_least ? *x : *y;
        members[count++] = least;
        if (x < x_end && *x == least)
            x++;
        if (y < y_end && *y == least)
            y++;
    }

    if (count == a_count)
        return a;
    if (count == b_count)
        return b;
    if (count > MAX_MEMBERS)
        return (a_count > b_count ? a : b) | TRACE_PARTIAL;
    return commit(pool, count);
}

trace_reads trace_union(trace_read_pool *pool, trace_reads a, trace_reads b) {
    const trace_reads first = a & ~TRACE_PARTIAL;
    const trace_reads second = b & ~TRACE_PARTIAL;
    if (!first || !second || first == second)
        return a | b;
    const uint64_t hash = sim_mix(first, (uint64_t)second << 32);
    trace_cached_union *cached = &pool->unions[hash % TRACE_CACHED_UNIONS];
    if (cached->first != first || cached->second != second)
        *cached = (trace_cached_union){
            .first = first, .second = second, .result = merge(pool, first, second)};
    return cached->result | ((a | b) & TRACE_PARTIAL);
}
