/* Puts each access in a panel. */
#include "cli/view/scene.h"

#include "base/integer.h"

#include <string.h>

enum { MOST_PANELS = 48, MOST_STEPS = 12 };

/* What has happened to a cell so far. */
typedef struct history {
    bool is_written, is_read_since;
    int panel;
} history;

static bool comes_before(const view_panel *a, const view_panel *b) {
    return a->phase != b->phase ? a->phase < b->phase : a->step < b->step;
}

/* Of the array's panels that hold writes, the latest or the earliest; or NOWHERE. */
static int written_panel(const view_scene *s, int array, bool latest) {
    int found = NOWHERE;
    for (int k = 0; k < s->panel_count; k++)
        if (s->panels[k].array == array && s->panels[k].step != NOWHERE &&
            (found == NOWHERE || comes_before(&s->panels[found], &s->panels[k]) == latest))
            found = k;
    return found;
}

/* Once the picture is full, an array's latest panel takes all that follows. */
static int panel_at(view_scene *s, int array, uint64_t phase, int step) {
    int cells = s->frames[array].count;
    for (int k = 0; k < s->panel_count; k++) {
        const view_panel *p = &s->panels[k];
        if (p->array == array && p->phase == phase && p->step == step)
            return k;
        cells += s->frames[p->array].count;
    }
    if ((s->panel_count >= MOST_PANELS || cells > VIEW_MOST_CELLS) && step != NOWHERE &&
        written_panel(s, array, true) != NOWHERE) {
        s->is_merged = true;
        return written_panel(s, array, true);
    }
    view_cell *made = gs_arena_alloc(s->arena, (size_t)(s->frames[array].count + 1) * sizeof *made);
    for (int k = 0; made && k < s->frames[array].count; k++)
        made[k].writer = NOWHERE;
    s->panels[s->panel_count] = (view_panel){array, step, 0, phase, made};
    return s->panel_count++;
}

static bool is_same_cell(const report_access *a, const report_access *b) {
    return a->array == b->array && a->index == b->index;
}

static int step_of(const view_scene *s, const report_access *a, const history *h) {
    const report_step *own = &s->block->steps[a->step];
    int step = 0;
    for (uint32_t k = 0; k < a->source_count; k++) {
        const view_panel *from = &s->panels[s->spots[a->sources[k]].panel];
        if (from->phase == own->phase &&
            !(own->kind == STEP_ATOMIC && is_same_cell(a, &s->block->accesses[a->sources[k]])))
            step = (int)gs_larger(step, from->step + 1);
    }
    if (h->is_written && s->panels[h->panel].phase == own->phase)
        step = (int)gs_larger(step, s->panels[h->panel].step +
                                        (h->is_read_since && own->kind == STEP_WRITE));
    return (int)gs_smaller(step, MOST_STEPS - 1);
}

/* Shared memory has nothing before the first write, so a read that comes too early is drawn where
 * that write would be. */
static int panel_read(view_scene *s, const report_access *a, const history *h) {
    const int array = (int)a->array;
    if (h->is_written)
        return h->panel;
    if (s->frames[array].array->space != SPACE_SHARED)
        return panel_at(s, array, 0, NOWHERE);
    const int first = written_panel(s, array, false);
    return first != NOWHERE ? first : panel_at(s, array, s->block->steps[a->step].phase, 0);
}

static unsigned marks_borne_out(const view_scene *s, const report_access *a) {
    const report_traced_line *at = &s->block->lines[s->block->steps[a->step].place];
    unsigned marks = MARK_STRAY | MARK_PARTIAL;
    for (const gs_finding *f = a->marks & ~marks ? s->findings->judged.findings : NULL; f;
         f = f->next)
        for (const gs_location *l = f->locations; l; l = l->next)
            if ((uint64_t)l->line == at->line && strcmp(l->file, at->file) == 0)
                marks |= !strcmp(f->kind, "race")            ? MARK_RACED
                         : !strcmp(f->kind, "uninitialized") ? MARK_UNDEFINED
                                                             : 0;
    return marks & a->marks;
}

static void place(view_scene *s, const report_access *a, history *cells, view_spot *spot) {
    const report_step *step = &s->block->steps[a->step];
    view_frame *f = &s->frames[a->array];
    const int slot = view_slot_of(f, a->index);
    history *h = slot == NOWHERE ? &(history){0} : &cells[slot];
    const int panel = step->kind == STEP_READ
                          ? panel_read(s, a, h)
                          : panel_at(s, (int)a->array, step->phase, step_of(s, a, h));
    *spot = (view_spot){panel, slot, marks_borne_out(s, a)};
    s->has_finding |= (spot->marks & ~MARK_PARTIAL) != 0;
    if (slot == NOWHERE || !s->panels[panel].cells)
        return;
    view_cell *cell = &s->panels[panel].cells[slot];
    cell->has_finding |= (spot->marks & ~MARK_PARTIAL) != 0;
    if (step->kind != STEP_READ) {
        cell->value = a->value;
        cell->writer = (int)a->thread;
        *h = (history){true, false, panel};
        return;
    }
    if (!h->is_written && !h->is_read_since)
        f->first[slot] = a->value;
    cell->is_read = h->is_read_since = true;
}

/* A cell that a panel does not write keeps the value that it had. */
static void carry_values(view_scene *s, const view_panel *p) {
    const view_frame *f = &s->frames[p->array];
    for (int slot = 0; slot < f->count; slot++) {
        const view_panel *latest = NULL;
        for (const view_panel *q = s->panels; q < s->panels + s->panel_count; q++)
            if (q->array == p->array && !comes_before(p, q) && q->cells[slot].writer != NOWHERE &&
                (!latest || comes_before(latest, q)))
                latest = q;
        p->cells[slot].value = latest ? latest->cells[slot].value : f->first[slot];
    }
}

bool view_has_arrow(const view_scene *s, size_t from, size_t to) {
    const view_spot *a = &s->spots[from];
    const view_spot *b = &s->spots[to];
    return a->slot != NOWHERE && b->slot != NOWHERE && (a->panel != b->panel || a->slot != b->slot);
}

/* Only a flow from an earlier panel counts, so there is no cycle. */
static bool deepen(view_scene *s) {
    bool has_changed = false;
    for (size_t k = 0; k < s->block->access_count; k++) {
        const report_access *a = &s->block->accesses[k];
        view_panel *to = &s->panels[s->spots[k].panel];
        for (uint32_t j = 0; j < a->source_count; j++) {
            const view_panel *from = &s->panels[s->spots[a->sources[j]].panel];
            if (comes_before(from, to) && to->depth <= from->depth) {
                to->depth = from->depth + 1;
                has_changed = true;
            }
        }
    }
    return has_changed;
}

gs_status view_make_scene(view_scene *s, const char *const *shapes) {
    const report_block *b = s->block;
    history **histories = gs_arena_alloc(s->arena, (b->array_count + 1) * sizeof *histories);
    s->threads = (int)(s->launch->block_dim[0] * s->launch->block_dim[1] * s->launch->block_dim[2]);
    s->frames = gs_arena_alloc(s->arena, (b->array_count + 1) * sizeof *s->frames);
    s->panels = gs_arena_alloc(s->arena, (MOST_PANELS + 2 * b->array_count) * sizeof *s->panels);
    s->spots = gs_arena_alloc(s->arena, (b->access_count + 1) * sizeof *s->spots);
    GS_TRY(gs_arena_status(s->arena));
    for (uint32_t k = 0; k < b->array_count; k++) {
        GS_TRY(view_make_frame(s, k, shapes));
        histories[k] = gs_arena_alloc(s->arena, (size_t)(s->frames[k].count + 1) * sizeof(history));
    }
    for (size_t k = 0; k < b->access_count && !s->arena->failed; k++)
        place(s, &b->accesses[k], histories[b->accesses[k].array], &s->spots[k]);
    GS_TRY(gs_arena_status(s->arena));
    for (int k = 0; k < s->panel_count; k++) {
        carry_values(s, &s->panels[k]);
        s->panels[k].depth = s->panels[k].step != NOWHERE;
    }
    while (deepen(s))
        continue;
    view_lay_out(s);
    return GS_OK;
}
