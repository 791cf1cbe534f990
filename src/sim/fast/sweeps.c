/* Lockstep's vector code, apart from arithmetic: writing formulas out, loads and stores at
 * formulas, and shuffles. */
#include "sim/fast/elements.h"
#include "sim/fast/handlers.h"
#include "sim/isa/collective.h"

/* ---- Formulas ---- */

/* For a formula that has one step from each thread to the next. It needs no product but the first
 * warp's. */
SIM_INLINE void write_linear(sim_formula f, sim_rows rows, uint32_t width, uint32_t warp_count) {
    sim_values first;
    SIM_ALL(lane) {
        if (width == 8)
            first.wide[lane] = f.x * (uint32_t)lane;
        else
            first.narrow[lane] = (uint32_t)f.x * lane;
    }
    for (uint32_t warp = 0; warp < warp_count; warp++) {
        sim_values *restrict row = sim_row_of_warp(rows, warp);
        SIM_ALL(lane) {
            if (width == 8)
                row->wide[lane] = first.wide[lane] + f.base;
            else
                row->narrow[lane] = first.narrow[lane] + (uint32_t)f.base;
        }
        f.base += f.x * SIM_LANES;
    }
}

static void write_formula(const sim_layout *layout, const sim_formula *formula, sim_rows rows,
                          uint32_t width, uint32_t warp_count) {
    const sim_formula f = *formula;
    if (f.x && (f.y == f.x * layout->width || layout->width == layout->thread_count)) {
        if (width == 8)
            write_linear(f, rows, 8, warp_count);
        else
            write_linear(f, rows, 4, warp_count);
        return;
    }
    for (uint32_t warp = 0; warp < warp_count; warp++) {
        const uint32_t *restrict xs = &layout->xs[warp * SIM_LANES];
        const uint32_t *restrict ys = &layout->ys[warp * SIM_LANES];
        sim_values *restrict row = sim_row_of_warp(rows, warp);
        if (!(f.x | f.y) && width == 8)
            sim_broadcast(row, (const char *)&f.base, 8);
        else if (!(f.x | f.y))
            sim_broadcast(row, (const char *)&f.base, 4);
        else if (width == 8)
            SIM_ALL(lane)
                row->wide[lane] = f.base + f.x * xs[lane] + f.y * ys[lane];
        else
            SIM_ALL(lane)
                row->narrow[lane] =
                    (uint32_t)f.base + (uint32_t)f.x * xs[lane] + (uint32_t)f.y * ys[lane];
    }
}

/* ---- Loads and stores. `size`, `run` and `spacing` are constants in the inner functions. ---- */

enum { BLOCKS_AHEAD = 2 };

/* How far apart the addresses of neighbouring lanes are. */
typedef enum spacing { SAME, ADJACENT, APART } spacing;

/* Where the element of each thread is, on the host. */
typedef struct places {
    sim_formula address;
    const uint32_t *xs, *ys;
} places;

SIM_INLINE places places_of(const sim_block_access *a, uint32_t offset) {
    const uintptr_t to_host = (uintptr_t)a->region.bytes - a->region.start + offset;
    return (places){.address = {a->address.base + to_host, a->address.x, a->address.y},
                    .xs = a->layout->xs,
                    .ys = a->layout->ys};
}

SIM_INLINE char *place_of(const places *p, uint32_t thread) {
    return (char *)(p->address.base + p->address.x * p->xs[thread] + p->address.y * p->ys[thread]);
}

SIM_INLINE int64_t step_for(const places *p, spacing apart, int size) {
    if (apart == APART)
        return (int64_t)p->address.x;
    return apart == SAME ? 0 : size;
}

/* Gives a run of lanes the one element. */
SIM_INLINE void fill_run(void *restrict to, const char *restrict from, int size, int run) {
    typedef uint32_t narrow __attribute__((vector_size(SIM_VECTOR_BYTES), may_alias));
    typedef uint64_t wide __attribute__((vector_size(SIM_VECTOR_BYTES), may_alias));
    for (int k = 0; k < run * size / SIM_VECTOR_BYTES; k++) {
        if (size == 8)
            ((wide *)to)[k] = (wide){0} + *(const uint64_t *)from;
        else
            ((narrow *)to)[k] = (narrow){0} + *(const uint32_t *)from;
    }
}

SIM_INLINE void read_warp(const places *p, uint32_t warp, sim_values *restrict values, int size,
                          int run, spacing apart) {
    const int64_t step = step_for(p, apart, size);
    for (int first = 0; first < SIM_LANES; first += run) {
        const char *from = place_of(p, warp * SIM_LANES + first);
        char *to = (char *)values + first * size;
        if (size >= 4 && apart == ADJACENT)
            sim_copy_row(to, from, run * size);
        else if (size >= 4 && apart == SAME)
            fill_run(to, from, size, run);
        else
            for (int k = 0; k < run; k++)
                sim_read_element(values, first + k, from + k * step, size);
    }
}

SIM_INLINE void write_warp(const places *p, uint32_t warp, const sim_values *restrict values,
                           int size, int run, spacing apart) {
    const int64_t step = step_for(p, apart, size);
    for (int first = 0; first < SIM_LANES; first += run) {
        char *to = place_of(p, warp * SIM_LANES + first);
        if (size >= 4 && apart == ADJACENT)
            sim_copy_row(to, (const char *)values + first * size, run * size);
        else
            for (int k = 0; k < run; k++)
                sim_write_element(to + k * step, values, first + k, size);
    }
}

/* The blocks that follow will most likely read on from here, each as far as this one's rows reach.
 */
SIM_INLINE void prefetch(const places *p, uint32_t warp, int size, int run, size_t ahead) {
    for (int first = 0; first < SIM_LANES; first += run)
        for (int at = 0; at < run * size; at += SIM_CACHE_LINE)
            __builtin_prefetch(place_of(p, warp * SIM_LANES + first) + ahead + at);
}

/* The commonest accesses: whole warps, and elements that fill their rows. */
SIM_INLINE void move_plainly(const sim_block_access *a, sim_rows rows, uint32_t offset,
                             bool is_store, int size, int run, spacing apart) {
    const places p = places_of(a, offset);
    const size_t row = a->is_linear ? a->layout->thread_count : a->layout->width;
    const size_t ahead = a->region.space == PTX_GLOBAL ? BLOCKS_AHEAD * row * size : 0;
    SIM_EACH_LANE(warp, a->warps) {
        if (apart == ADJACENT && ahead)
            prefetch(&p, warp, size, run, ahead);
        if (is_store)
            write_warp(&p, warp, sim_row_of_warp(rows, warp), size, run, apart);
        else
            read_warp(&p, warp, sim_row_of_warp(rows, warp), size, run, apart);
    }
}

/* False if the access is not one of those. */
SIM_INLINE bool try_plainly(const sim_block_access *a, sim_operand operand, sim_rows rows,
                            uint32_t offset, bool is_store, int size) {
    enum { HALF = SIM_LANES / 2 };
    const bool is_adjacent = a->address.x == (uint64_t)size;
    if (a->masks || size < 4 || operand.width != size || a->run < HALF)
        return false;
    if (is_adjacent && a->run == SIM_LANES)
        move_plainly(a, rows, offset, is_store, size, SIM_LANES, ADJACENT);
    else if (is_adjacent)
        move_plainly(a, rows, offset, is_store, size, HALF, ADJACENT);
    else if (!a->address.x && !is_store)
        move_plainly(a, rows, offset, is_store, size, HALF, SAME);
    else
        move_plainly(a, rows, offset, is_store, size, HALF, APART);
    return true;
}

SIM_INLINE void load(const sim_block_access *a, sim_operand to, sim_rows rows, uint32_t offset,
                     int size) {
    if (try_plainly(a, to, rows, offset, false, size))
        return;
    const places p = places_of(a, offset);
    const bool is_adjacent = a->address.x == (uint64_t)size;
    sim_values values = {0};
    SIM_EACH_LANE(warp, a->warps) {
        const uint32_t mask = sim_mask_in_access(a, warp);
        if (mask == SIM_ALL_LANES && is_adjacent && a->run >= SIM_LANES / 2)
            read_warp(&p, warp, &values, size, SIM_LANES / 2, ADJACENT);
        else if (mask == SIM_ALL_LANES)
            read_warp(&p, warp, &values, size, SIM_LEAST_RUN, APART);
        else
            SIM_EACH_LANE(lane, mask)
                sim_read_element(&values, (int)lane, place_of(&p, warp * SIM_LANES + lane), size);
        sim_put_elements(sim_row_of_warp(rows, warp), to, &values, size, mask);
    }
}

SIM_INLINE void store(const sim_block_access *a, sim_operand from, sim_rows rows, uint32_t offset,
                      int size) {
    if (try_plainly(a, from, rows, offset, true, size))
        return;
    const places p = places_of(a, offset);
    const bool is_adjacent = a->address.x == (uint64_t)size;
    sim_values spare;
    SIM_EACH_LANE(warp, a->warps) {
        const uint32_t mask = sim_mask_in_access(a, warp);
        const sim_values *values =
            sim_get_elements(sim_row_of_warp(rows, warp), from, &spare, size);
        if (mask == SIM_ALL_LANES && is_adjacent && a->run >= SIM_LANES / 2)
            write_warp(&p, warp, values, size, SIM_LANES / 2, ADJACENT);
        else if (mask == SIM_ALL_LANES)
            write_warp(&p, warp, values, size, SIM_LEAST_RUN, APART);
        else
            SIM_EACH_LANE(lane, mask)
                sim_write_element(place_of(&p, warp * SIM_LANES + lane), values, (int)lane, size);
    }
}

#define DEFINE_MOVER(way, size)                                                                    \
    static void way##_##size(const sim_block_access *a, sim_operand operand, sim_rows rows,        \
                             uint32_t offset) {                                                    \
        way(a, operand, rows, offset, size);                                                       \
    }
#define MOVER_ROW(way, size) [size] = way##_##size,
#define EACH_SIZE(X, way) X(way, 1) X(way, 2) X(way, 4) X(way, 8)
EACH_SIZE(DEFINE_MOVER, load)
EACH_SIZE(DEFINE_MOVER, store)

/* ---- Shuffles ---- */

SIM_INLINE void permute(uint32_t *to, const uint32_t *from, const uint32_t *sources) {
#ifdef __AVX512F__
    const __m512i low = _mm512_loadu_si512(from);
    const __m512i high = _mm512_loadu_si512(from + 16);
    for (int lane = 0; lane < SIM_LANES; lane += 16)
        _mm512_storeu_si512(
            to + lane, _mm512_permutex2var_epi32(low, _mm512_loadu_si512(sources + lane), high));
#else
    uint32_t values[SIM_LANES];
    SIM_ALL(lane)
        values[lane] = from[sources[lane]];
    sim_copy_row(to, values, sizeof values);
#endif
}

#if defined __AVX2__ && !defined __AVX512F__
enum { VECTOR_LANES = 8, ROW_VECTORS = SIM_LANES / VECTOR_LANES };

/* In most shuffles, each vector of the result draws only on the vectors that its first and last
 * lanes do. It returns false for any other. */
SIM_INLINE bool permute_pairs(sim_rows to, sim_rows from, uint32_t warps, const uint32_t *sources) {
    __m256i lanes[ROW_VECTORS];
    __m256i is_from_last[ROW_VECTORS];
    uint32_t first[ROW_VECTORS];
    uint32_t last[ROW_VECTORS];
    for (int k = 0; k < ROW_VECTORS; k++) {
        first[k] = sources[k * VECTOR_LANES] / VECTOR_LANES;
        last[k] = sources[(k + 1) * VECTOR_LANES - 1] / VECTOR_LANES;
        lanes[k] = _mm256_loadu_si256((const __m256i *)sources + k);
        const __m256i vectors = _mm256_srli_epi32(lanes[k], __builtin_ctz(VECTOR_LANES));
        const __m256i is_from_first = _mm256_cmpeq_epi32(vectors, _mm256_set1_epi32((int)first[k]));
        is_from_last[k] = _mm256_cmpeq_epi32(vectors, _mm256_set1_epi32((int)last[k]));
        if (~_mm256_movemask_epi8(_mm256_or_si256(is_from_first, is_from_last[k])))
            return false;
    }
    SIM_EACH_LANE(warp, warps) {
        const __m256i *row = sim_row_of_warp(from, warp);
        __m256i values[ROW_VECTORS];
        for (int k = 0; k < ROW_VECTORS; k++)
            values[k] = _mm256_blendv_epi8(
                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(row + first[k]), lanes[k]),
                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(row + last[k]), lanes[k]),
                is_from_last[k]);
        sim_copy_row(sim_row_of_warp(to, warp), values, sizeof values);
    }
    return true;
}
#endif

static uint32_t shuffle(const sim_instruction *i, const sim_swept *rows, uint32_t warps, uint32_t b,
                        uint32_t c) {
    const sim_modifier mode = sim_shuffle_mode(i);
    uint32_t sources[SIM_LANES];
    uint32_t is_in_range[SIM_LANES];
    SIM_ALL(lane) {
        const int from = sim_shuffle_source(mode, lane, b, c);
        sources[lane] = (uint32_t)(from < 0 ? lane : from);
        is_in_range[lane] = from >= 0;
    }
    const sim_rows to = *rows->result;
    const sim_rows from = *rows->sources[0];
#if defined __AVX2__ && !defined __AVX512F__
    if (permute_pairs(to, from, warps, sources))
        return sim_true_lanes(is_in_range);
#endif
    SIM_EACH_LANE(warp, warps)
        permute(sim_row_of_warp(to, warp), sim_row_of_warp(from, warp), sources);
    return sim_true_lanes(is_in_range);
}

const sim_sweeps *SIM_FOR_ISA(sim_fast_sweeps, GS_ISA)(void) {
    static const sim_sweeps sweeps = {.write_formula = write_formula,
                                      .shuffle = shuffle,
                                      .divide = SIM_FOR_ISA(sim_fast_divide, GS_ISA),
                                      .loads = {EACH_SIZE(MOVER_ROW, load)},
                                      .stores = {EACH_SIZE(MOVER_ROW, store)}};
    return &sweeps;
}
