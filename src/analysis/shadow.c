#include "analysis/shadow.h"

#include <stdlib.h>

enum { WIDEST_ACCESS = 16 };

uint64_t chk_cell_count;
static chk_memory *with_history;

uint64_t chk_chunk_count(const chk_memory *m) {
    return (m->start + m->size - m->base + CHK_CHUNK - 1) >> CHK_CHUNK_BITS;
}

void chk_memory_open(chk_memory *m, uint64_t start, uint64_t size, bool is_defined) {
    m->start = start;
    m->size = size;
    m->base = start & -(uint64_t)WIDEST_ACCESS;
    m->chunks = chk_allocate(chk_chunk_count(m), sizeof *m->chunks);
    m->starts_defined = is_defined;
    m->undefined_chunks = is_defined ? 0 : chk_chunk_count(m);
}

static void drop_history(chk_memory *m) {
    while (m->first_with_history) {
        chk_chunk *c = &m->chunks[m->first_with_history - 1];
        for (int k = 0; k < CHK_PLANES; k++) {
            chk_cell_count -= c->planes[k] ? CHK_CHUNK >> c->shift : 0;
            free(c->planes[k]);
            c->planes[k] = NULL;
        }
        c->has_history = false;
        m->first_with_history = c->next_with_history;
    }
    if (m->link_with_history && (*m->link_with_history = m->next_with_history))
        m->next_with_history->link_with_history = m->link_with_history;
    m->link_with_history = NULL;
}

void chk_memory_close(chk_memory *m) {
    drop_history(m);
    for (uint64_t k = 0; m->undefined_chunks && k < chk_chunk_count(m); k++)
        if (m->chunks[k].words)
            free(m->chunks[k].words);
    free(m->chunks);
    m->chunks = NULL;
    m->undefined_chunks = 0;
}

void chk_forget_history(void) {
    while (with_history)
        drop_history(with_history);
}

static void begin_history(chk_memory *m, chk_chunk *c) {
    c->has_history = true;
    c->next_with_history = m->first_with_history;
    m->first_with_history = (uint32_t)(c - m->chunks) + 1;
    if (m->link_with_history)
        return;
    if ((m->next_with_history = with_history))
        with_history->link_with_history = &m->next_with_history;
    with_history = m;
    m->link_with_history = &with_history;
}

uint32_t *chk_make_plane(chk_chunk *c, int plane) {
    chk_cell_count += CHK_CHUNK >> c->shift;
    return c->planes[plane] = chk_allocate(CHK_CHUNK >> c->shift, sizeof(uint32_t));
}

void chk_refine(chk_memory *m, chk_chunk *c, unsigned shift) {
    if (!c->has_history) {
        begin_history(m, c);
        c->shift = (uint8_t)shift;
    }
    if (c->shift <= shift)
        return;
    unsigned coarse = c->shift;
    c->shift = (uint8_t)shift;
    for (int plane = 0; plane < CHK_PLANES; plane++) {
        uint32_t *old = c->planes[plane];
        uint32_t *cells = old ? chk_make_plane(c, plane) : NULL;
        for (uint32_t k = 0; cells && k < (uint32_t)CHK_CHUNK >> shift; k++)
            cells[k] = old[k >> (coarse - shift)];
        chk_cell_count -= old ? CHK_CHUNK >> coarse : 0;
        free(old);
    }
}

void chk_each_plane(void (*visit)(uint32_t *cells, uint32_t count, void *data), void *data) {
    for (const chk_memory *m = with_history; m; m = m->next_with_history) {
        for (uint32_t next = m->first_with_history; next;
             next = m->chunks[next - 1].next_with_history) {
            const chk_chunk *c = &m->chunks[next - 1];
            for (int k = 0; k < CHK_PLANES; k++)
                if (c->planes[k])
                    visit(c->planes[k], CHK_CHUNK >> c->shift, data);
        }
    }
}
