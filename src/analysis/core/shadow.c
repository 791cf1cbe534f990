/* Making, refining and freeing shadow memory. The chunks that have a history are linked, so that
 * forgetting it costs no more than making it did, however large the memory is. */
#include "analysis/core/state.h"

#include <stdlib.h>

enum { WIDEST_ACCESS = 16 };

uint64_t chk_chunk_count(const chk_memory *m) {
    return (m->start + m->size - m->base + CHK_CHUNK_BYTES - 1) >> CHK_CHUNK_BITS;
}

void chk_memory_open(chk_checker *c, chk_memory *m, uint64_t start, uint64_t size,
                     bool is_defined) {
    m->start = start;
    m->size = size;
    m->base = start - start % WIDEST_ACCESS;
    m->chunks = ana_allocate(&c->heap, chk_chunk_count(m), sizeof *m->chunks);
    m->starts_defined = is_defined;
    m->undefined_chunks = is_defined ? 0 : chk_chunk_count(m);
}

static void drop_plane(chk_checker *c, const chk_chunk *chunk, chk_cell **plane) {
    if (!*plane)
        return;
    c->history.cell_count -= chk_granule_count(chunk);
    chk_drop_plane(&c->history.planes, *plane, chk_granule_count(chunk) * sizeof(chk_cell));
    *plane = NULL;
}

/* Runs the next statement with `plane` as a pointer to each of the chunk's spill planes. */
#define EACH_SPILL_PLANE(plane, m, chunk)                                                          \
    SIM_EACH_LANE(plane##_index, (m)->spills ? (m)->spills[(chunk) - (m)->chunks].made : 0)        \
        for (chk_cell **plane = &(m)->spills[(chunk) - (m)->chunks].planes[plane##_index]; plane;  \
             plane = NULL)

static void clear_chunk(chk_memory *m, chk_chunk *chunk) {
    memset((void *)chunk->planes, 0, sizeof chunk->planes);
    chunk->read_words = NULL;
    if (m->spills)
        m->spills[chunk - m->chunks] = (chk_spills){0};
    chunk->has_history = false;
}

/* Leaves the memory with no history, and does not drop its planes. Each step along the list misses
 * the host's caches, so if the list proves long, the rest are found by a pass over all chunks. */
static void unlink_history(chk_memory *m) {
    enum { CHUNKS_FOR_A_STEP = 32 };
    const uint64_t count = chk_chunk_count(m);
    for (uint64_t steps = 0; m->first_with_history && steps <= count / CHUNKS_FOR_A_STEP; steps++) {
        chk_chunk *chunk = chk_linked_chunk(m, m->first_with_history);
        clear_chunk(m, chunk);
        m->first_with_history = chunk->next_with_history;
    }
    for (uint64_t k = 0; m->first_with_history && k < count; k++)
        if (m->chunks[k].has_history)
            clear_chunk(m, &m->chunks[k]);
    m->first_with_history = 0;
    LIST_REMOVE(m, among_with_history);
}

static void drop_history(chk_checker *c, chk_memory *m) {
    if (!m->first_with_history)
        return;
    for (chk_chunk *chunk = chk_linked_chunk(m, m->first_with_history); chunk;
         chunk = chk_linked_chunk(m, chunk->next_with_history)) {
        for (int plane = 0; plane < CHK_PLANE_COUNT; plane++)
            drop_plane(c, chunk, &chunk->planes[plane]);
        EACH_SPILL_PLANE(plane, m, chunk)
        drop_plane(c, chunk, plane);
        if (chunk->read_words)
            chk_drop_plane(&c->history.planes, chunk->read_words, CHK_READ_WORDS_BYTES);
    }
    unlink_history(m);
}

void chk_memory_close(chk_checker *c, chk_memory *m) {
    drop_history(c, m);
    for (uint64_t k = 0; m->undefined_chunks && k < chk_chunk_count(m); k++)
        if (m->chunks[k].words)
            free(m->chunks[k].words);
    free(m->chunks);
    free(m->spills);
    m->chunks = NULL;
    m->spills = NULL;
    m->undefined_chunks = 0;
}

void chk_forget_history(chk_checker *c) {
    while (!LIST_EMPTY(&c->history.memories))
        unlink_history(LIST_FIRST(&c->history.memories));
    chk_drop_all_planes(&c->history.planes);
    c->history.cell_count = 0;
}

void chk_link_history(chk_checker *c, chk_memory *m, uint32_t first, chk_chunk *last) {
    if (!m->first_with_history)
        LIST_INSERT_HEAD(&c->history.memories, m, among_with_history);
    last->next_with_history = m->first_with_history;
    m->first_with_history = first;
}

static chk_cell *make_cells(chk_checker *c, const chk_chunk *chunk) {
    chk_cell *cells = ana_need(
        &c->heap, chk_take_plane(&c->history.planes, chk_granule_count(chunk) * sizeof(chk_cell)));
    c->history.cell_count += chk_granule_count(chunk);
    return cells;
}

chk_cell *chk_make_plane(chk_checker *c, chk_chunk *chunk, int plane) {
    chunk->planes[plane] = make_cells(c, chunk);
    return chunk->planes[plane];
}

chk_cell *chk_spill_plane(chk_checker *c, chk_memory *m, chk_chunk *chunk, uint32_t plane) {
    chk_spills *spills = &m->spills[chunk - m->chunks];
    if (!spills->planes[plane]) {
        spills->planes[plane] = make_cells(c, chunk);
        spills->made |= 1U << plane;
    }
    return spills->planes[plane];
}

/* Replaces a plane that has `coarse_count` cells by one for the chunk's present granules. */
static void refine_plane(chk_checker *c, const chk_chunk *chunk, chk_cell **plane,
                         uint32_t coarse_count) {
    chk_cell *coarse = *plane;
    const uint32_t pieces = chk_granule_count(chunk) / coarse_count;
    chk_cell *fine = make_cells(c, chunk);
    *plane = fine;
    for (uint32_t k = 0; k < coarse_count; k++) {
        const chk_cell cell = coarse[k];
        for (uint32_t piece = 0; piece < pieces; piece++)
            *fine++ = cell;
    }
    c->history.cell_count -= coarse_count;
    chk_drop_plane(&c->history.planes, coarse, coarse_count * sizeof(chk_cell));
}

void chk_refine(chk_checker *c, chk_memory *m, chk_chunk *chunk, unsigned granule_bits) {
    if (!chunk->has_history) {
        chk_link_history(c, m, (uint32_t)(chunk - m->chunks) + 1, chunk);
        chunk->has_history = true;
        chunk->granule_bits = (uint8_t)granule_bits;
    }
    if (chunk->granule_bits <= granule_bits)
        return;
    const uint32_t coarse_count = chk_granule_count(chunk);
    chunk->granule_bits = (uint8_t)granule_bits;
    for (int plane = 0; plane < CHK_PLANE_COUNT; plane++)
        if (chunk->planes[plane])
            refine_plane(c, chunk, &chunk->planes[plane], coarse_count);
    EACH_SPILL_PLANE(plane, m, chunk)
    refine_plane(c, chunk, plane, coarse_count);
}

void chk_each_plane(const chk_checker *c,
                    void (*visit)(chk_cell *cells, uint32_t count, void *data), void *data) {
    for (const chk_memory *m = LIST_FIRST(&c->history.memories); m;
         m = LIST_NEXT(m, among_with_history)) {
        for (const chk_chunk *chunk = chk_linked_chunk(m, m->first_with_history); chunk;
             chunk = chk_linked_chunk(m, chunk->next_with_history)) {
            for (int plane = 0; plane < CHK_PLANE_COUNT; plane++)
                if (chunk->planes[plane])
                    visit(chunk->planes[plane], chk_granule_count(chunk), data);
            EACH_SPILL_PLANE(plane, m, chunk)
            visit(*plane, chk_granule_count(chunk), data);
        }
    }
}
