/* Loads and stores. */
#include "sim/fast/rows.h"
#include "sim/isa/form.h"
#include "sim/run/gateway.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Values of up to 4 bytes are zero-extended in `narrow`. */
typedef union row {
    uint32_t narrow[SIM_LANES];
    uint64_t wide[SIM_LANES];
} row;

/* Any access at all, a lane at a time. */
static void transfer_slowly(sim_warp *w, const sim_instruction *i, const sim_access *a) {
    bool is_write = i->access == SIM_WRITES;
    int count = is_write ? i->source_count - 1 : i->result_count;
    int size = i->size / count;
    uint64_t values[SIM_MAX_RESULTS][SIM_LANES] = {{0}};
    for (int k = 0; is_write && k < count; k++)
        sim_get(w, i->sources[k + 1], values[k]);
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        SIM_EACH_LANE(lane, piece->mask) {
            char bytes[32] = {0};
            for (int k = 0; is_write && k < count; k++)
                memcpy(bytes + k * size, &values[k][lane], sizeof(uint64_t));
            sim_move(w, &piece->region, lane, a->addresses[lane], bytes, i->size, is_write);
            for (int k = 0; !is_write && k < count; k++) {
                memcpy(&values[k][lane], bytes + k * size, sizeof(uint64_t));
                if (i->order)
                    sim_note_poll(w, &piece->region, a->addresses[lane] + values[k][lane]);
            }
        }
    }
    for (int k = 0; !is_write && k < count; k++)
        sim_put(w, i->results[k], values[k], a->mask);
}

/* A strong vector must move as one, for programs keep a flag beside its value. */
SIM_INLINE bool is_simple(const sim_instruction *i, const sim_access *a, int size) {
    return a->piece_count == 1 && !a->stray && !(i->order && i->size != size) &&
           (a->pieces[0].region.space != PTX_LOCAL || a->shape == SIM_UNIFORM);
}

SIM_INLINE void read_lane(row *to, int lane, const char *from, int size) {
    uint64_t value = 0;
    memcpy(&value, from, (size_t)size);
    if (size == 8)
        to->wide[lane] = value;
    else
        to->narrow[lane] = (uint32_t)value;
}

SIM_INLINE void write_lane(char *to, const row *from, int lane, int size) {
    memcpy(to, size == 8 ? (const void *)&from->wide[lane] : &from->narrow[lane], (size_t)size);
}

SIM_INLINE void broadcast(row *to, const char *from, int size) {
    uint64_t value = 0;
    memcpy(&value, from, (size_t)size);
    if (size == 8)
        SIM_ALL(lane)
            to->wide[lane] = value;
    else
        SIM_ALL(lane)
            to->narrow[lane] = (uint32_t)value;
}

/* The warps that follow will most likely read on from here. */
SIM_INLINE void read_consecutive(row *to, const char *from, int size) {
    enum { WARPS_AHEAD = 3, LINE = 64 };
    for (int at = 0; at < SIM_LANES * size; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)from + WARPS_AHEAD * SIM_LANES * size + at));
    if (size >= 4)
        sim_copy_row(to, from, SIM_LANES * size);
    else
        SIM_ALL(lane)
            read_lane(to, lane, from + lane * size, size);
}

SIM_INLINE void gather(row *to, uintptr_t base, const uint64_t *addresses, int size) {
    SIM_ALL(lane)
        read_lane(to, lane, (const char *)(base + addresses[lane]), size);
}

SIM_INLINE void read_local(const sim_warp *w, uint32_t address, row *to, int size) {
    const uint32_t *words = (const uint32_t *)sim_local(w, address & ~3U, 0);
    if (size == 8)
        SIM_ALL(lane)
            to->wide[lane] = words[lane] | (uint64_t)words[lane + SIM_LANES] << 32;
    else
        SIM_ALL(lane)
            to->narrow[lane] = words[lane] >> address % 4 * 8 & UINT32_MAX >> (32 - 8 * size);
}

SIM_INLINE void write_local(const sim_warp *w, uint32_t address, const row *from, int size,
                            uint32_t mask) {
    uint32_t *words = (uint32_t *)sim_local(w, address & ~3U, 0);
    uint32_t merged[SIM_LANES];
    if (size == 8) {
        SIM_ALL(lane)
            merged[lane] = (uint32_t)(from->wide[lane] >> 32);
        sim_write_32(words + SIM_LANES, merged, mask);
        SIM_ALL(lane)
            merged[lane] = (uint32_t)from->wide[lane];
    } else {
        uint32_t shift = address % 4 * 8;
        uint32_t field = UINT32_MAX >> (32 - 8 * size) << shift;
        SIM_ALL(lane)
            merged[lane] = (words[lane] & ~field) | (from->narrow[lane] << shift & field);
    }
    sim_write_32(words, merged, mask);
}

SIM_INLINE void put(const sim_warp *w, sim_operand to, row *values, int size, uint32_t mask) {
    if (size == 8) {
        sim_write_64(sim_row(w, to), values->wide, mask);
        return;
    }
    if (size == 4 && to.width == 4) {
        sim_write_32(sim_row(w, to), values->narrow, mask);
        return;
    }
    uint32_t sign = sim_is_signed(to.type) ? 1U << (8 * size - 1) : 0;
    if (to.width == 8) {
        uint64_t wide[SIM_LANES];
        SIM_ALL(lane)
            wide[lane] = (uint64_t)(values->narrow[lane] ^ sign) - sign;
        sim_write_64(sim_row(w, to), wide, mask);
        return;
    }
    SIM_ALL(lane)
        values->narrow[lane] = (values->narrow[lane] ^ sign) - sign;
    sim_write_32(sim_row(w, to), values->narrow, mask);
}

SIM_INLINE const row *get(const sim_warp *w, sim_operand from, row *spare, int size) {
    const row *whole = sim_row(w, from);
    if (size == 8 || from.width == 4)
        return whole;
    SIM_ALL(lane)
        spare->narrow[lane] = (uint32_t)whole->wide[lane];
    return spare;
}

SIM_INLINE void note_poll(sim_warp *w, const sim_access *a, const row *values, int size) {
    uint64_t seen = 0;
    SIM_ALL(lane)
        seen += a->addresses[lane] + (size == 8 ? values->wide[lane] : values->narrow[lane]);
    sim_note_poll(w, &a->pieces[0].region, seen);
}

SIM_INLINE void load(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    sim_access a;
    row values;
    sim_locate(w, i, mask, &a);
    const sim_region *region = &a.pieces[0].region;
    bool simple = is_simple(i, &a, size);
    if (!simple)
        transfer_slowly(w, i, &a);
    for (int k = 0; simple && k < i->result_count; k++) {
        uintptr_t base = (uintptr_t)region->bytes - region->start + k * size;
        const char *first = (const char *)(base + a.addresses[0]);
        if (region->space == PTX_LOCAL)
            read_local(w, (uint32_t)a.addresses[0] + k * size, &values, size);
        else if (a.shape == SIM_UNIFORM)
            broadcast(&values, first, size);
        else if (a.shape == SIM_CONSECUTIVE && i->result_count == 1)
            read_consecutive(&values, first, size);
        else
            gather(&values, base, a.addresses, size);
        if (i->order && region->space != PTX_LOCAL)
            note_poll(w, &a, &values, size);
        put(w, i->results[k], &values, size, mask);
    }
    if (i->order)
        atomic_thread_fence(memory_order_acquire);
}

SIM_INLINE void store(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    sim_access a;
    row spare;
    sim_locate(w, i, mask, &a);
    const sim_region *region = &a.pieces[0].region;
    if (i->order)
        atomic_thread_fence(memory_order_release);
    if (!is_simple(i, &a, size)) {
        transfer_slowly(w, i, &a);
        return;
    }
    w->block->has_acted |= region->space == PTX_GLOBAL;
    for (int k = 0; k < i->source_count - 1; k++) {
        const row *values = get(w, i->sources[k + 1], &spare, size);
        uintptr_t base = (uintptr_t)region->bytes - region->start + k * size;
        char *restrict first = (char *)(base + a.addresses[0]);
        if (region->space == PTX_LOCAL)
            write_local(w, (uint32_t)a.addresses[0] + k * size, values, size, mask);
        else if (a.shape == SIM_CONSECUTIVE && i->source_count == 2 && size >= 4)
            sim_copy_row(first, values, SIM_LANES * size);
        else if (mask == SIM_ALL_LANES)
            SIM_ALL(lane)
                write_lane((char *)(base + a.addresses[lane]), values, lane, size);
        else
            SIM_EACH_LANE(lane, mask)
                write_lane((char *)(base + a.addresses[lane]), values, lane, size);
    }
}

/* The commonest accesses take short cuts past the gateway. */

SIM_INLINE void load_direct(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    row values;
    for (int k = 0; k < i->result_count; k++) {
        uint32_t offset = (uint32_t)i->offset + k * size;
        if (i->space == PTX_LOCAL)
            read_local(w, w->frame->local_base + offset, &values, size);
        else
            broadcast(&values, w->block->launch->parameters + offset, size);
        put(w, i->results[k], &values, size, mask);
    }
}

SIM_INLINE void store_direct(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    row spare;
    for (int k = 0; k < i->source_count - 1; k++)
        write_local(w, w->frame->local_base + (uint32_t)i->offset + k * size,
                    get(w, i->sources[k + 1], &spare, size), size, mask);
}

SIM_INLINE void show_shared(sim_warp *w, const sim_instruction *i, uint32_t mask,
                            const sim_variable *v, const uint32_t *offsets, uint32_t size) {
    sim_access a;
    uint64_t start = SIM_SHARED_WINDOW + v->address;
    uint32_t differs = 0;
    uint32_t skips = 0;
    SIM_ALL(lane) {
        a.addresses[lane] = start + offsets[lane];
        differs |= offsets[lane] ^ offsets[0];
        skips |= offsets[lane] - offsets[0] - lane * size;
    }
    w->current = a.instruction = i;
    a.mask = a.pieces[0].mask = mask;
    a.stray = 0;
    a.piece_count = 1;
    a.shape = !differs                          ? SIM_UNIFORM
              : !skips && mask == SIM_ALL_LANES ? SIM_CONSECUTIVE
                                                : SIM_SCATTERED;
    sim_shared_region(w->block, v, &a.pieces[0].region);
    sim_admit(w, &a);
}

/* The bytes of the shared variable that all lanes are within, with their offsets, or NULL. */
SIM_INLINE char *find_shared(sim_warp *w, const sim_instruction *i, uint32_t mask,
                             uint32_t *restrict offsets, uint32_t size) {
    const sim_block *block = w->block;
    const uint32_t *addresses = sim_row(w, i->sources[0]);
    uint32_t slot = (addresses[__builtin_ctz(mask)] + (uint32_t)i->offset) >> SIM_SLOT_BITS;
    if (slot >= block->slot_count)
        return NULL;
    const sim_variable *v = &block->slots[slot];
    uint32_t shift = (uint32_t)i->offset - v->address;
    uint32_t last = (v->size & -size) - size;
    uint32_t wrong = 0;
    if (mask == SIM_ALL_LANES)
        SIM_ALL(lane)
            offsets[lane] = addresses[lane] + shift;
    else
        SIM_ALL(lane)
            offsets[lane] = (addresses[lane] + shift) & sim_lane_in(mask, lane);
    SIM_ALL(lane)
        wrong |= offsets[lane] | (last - offsets[lane]);
    if ((wrong | v->address) & (1U << 31 | (size - 1)))
        return NULL;
    if (w->observer)
        show_shared(w, i, mask, v, offsets, size);
    return block->shared + v->storage;
}

/* Eight lanes mostly read the same word or neighbouring ones, which one load and a shuffle give.
 * That may read past the variable, but not past the block's storage. */
SIM_INLINE void gather_shared(row *to, const char *bytes, const uint32_t *offsets, int size) {
#ifdef __AVX2__
    for (int lane = 0; size == 4 && lane < SIM_LANES; lane += 8) {
        __m256i each = _mm256_loadu_si256((const __m256i *)&offsets[lane]);
        __m256i steps = _mm256_sub_epi32(each, _mm256_set1_epi32((int)offsets[lane]));
        __m256i words = _mm256_testz_si256(steps, _mm256_set1_epi32(~31))
                            ? _mm256_permutevar8x32_epi32(
                                  _mm256_loadu_si256((const __m256i *)(bytes + offsets[lane])),
                                  _mm256_srli_epi32(steps, 2))
                            : _mm256_i32gather_epi32((const int *)bytes, each, 1);
        _mm256_storeu_si256((__m256i *)&to->narrow[lane], words);
    }
    if (size == 4)
        return;
#endif
    SIM_ALL(lane)
        read_lane(to, lane, bytes + offsets[lane], size);
}

SIM_INLINE bool load_shared(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    uint32_t offsets[SIM_LANES];
    const char *bytes = find_shared(w, i, mask, offsets, size);
    row values;
    if (!bytes)
        return false;
    gather_shared(&values, bytes, offsets, size);
    if (i->order) {
        uint32_t seen = 0;
        SIM_ALL(lane)
            seen += offsets[lane] + (size == 8 ? (uint32_t)values.wide[lane] : values.narrow[lane]);
        sim_poll(w, seen);
    }
    put(w, i->results[0], &values, size, mask);
    return true;
}

SIM_INLINE bool store_shared(sim_warp *w, const sim_instruction *i, uint32_t mask, int size) {
    uint32_t offsets[SIM_LANES];
    char *bytes = find_shared(w, i, mask, offsets, size);
    row spare;
    if (!bytes)
        return false;
    const row *values = get(w, i->sources[1], &spare, size);
    uint32_t skips = size < 4 || mask != SIM_ALL_LANES;
    SIM_ALL(lane)
        skips |= offsets[lane] - offsets[0] - lane * size;
    if (!skips)
        sim_copy_row(bytes + offsets[0], values, SIM_LANES * size);
    else if (mask == SIM_ALL_LANES)
        SIM_ALL(lane)
            write_lane(bytes + offsets[lane], values, lane, size);
    else
        SIM_EACH_LANE(lane, mask)
            write_lane(bytes + offsets[lane], values, lane, size);
    return true;
}

/* X(which way, bytes in an element) */
#define KINDS(X)                                                                                   \
    X(load, 1) X(load, 2) X(load, 4) X(load, 8) X(store, 1) X(store, 2) X(store, 4) X(store, 8)

#define HANDLERS(way, size)                                                                        \
    __attribute__((noinline)) static void way##_##size(sim_warp *w, const sim_instruction *i,      \
                                                       uint32_t mask) {                            \
        way(w, i, mask, size);                                                                     \
    }                                                                                              \
    static void way##_direct_##size(sim_warp *w, const sim_instruction *i, uint32_t mask) {        \
        w->traced_by ? way##_##size(w, i, mask) : way##_direct(w, i, mask, size);                  \
    }                                                                                              \
    static void way##_shared_##size(sim_warp *w, const sim_instruction *i, uint32_t mask) {        \
        if (!way##_shared(w, i, mask, size))                                                       \
            way##_##size(w, i, mask);                                                              \
    }
KINDS(HANDLERS)

sim_handler *SIM_FOR_ISA(sim_fast_transfer, GS_ISA)(const sim_instruction *i) {
#define ROW(way, size) {way##_##size, way##_direct_##size, way##_shared_##size},
    static sim_handler *const handlers[][3] = {KINDS(ROW)};
    bool is_store = i->access == SIM_WRITES;
    int size = ptx_types[is_store ? i->sources[1].type : i->results[0].type].size;
    bool is_shared = i->space == PTX_SHARED && i->sources[0].width == 4 && i->size == size;
    return handlers[4 * is_store + __builtin_ctz(size)][!i->sources[0].width ? 1 : 2 * is_shared];
}
