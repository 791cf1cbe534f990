/* Reads what analysis/tracer.c writes. Places, arrays, steps and accesses are numbered as they
 * come. */
#include "report/trace.h"

#include <stdlib.h>
#include <string.h>

static bool append(gs_arena *arena, void *list, size_t *count, const void *item, size_t size) {
    char *items;
    memcpy(&items, list, sizeof items);
    if (!(items = gs_grow(arena, items, *count, size)))
        return false;
    memcpy(items + (*count)++ * size, item, size);
    memcpy(list, &items, sizeof items);
    return true;
}

static void take_numbers(report_record *record, uint64_t *numbers, size_t count) {
    while (count--)
        *numbers++ = report_take_number(record);
}

static void *add_launch(report_trace *t, report_record *record) {
    report_launch *l = gs_arena_alloc(&t->arena, sizeof *l);
    if (!l || !append(&t->arena, &t->launches, &t->launch_count, &l, sizeof l))
        return NULL;
    l->kernel = report_take(record);
    l->number = report_take_number(record);
    take_numbers(record, l->grid, 3);
    take_numbers(record, l->sides, 3);
    l->from = report_take_number(record);
    l->window = report_take_number(record);
    return l;
}

static void *add_block(report_trace *t, report_record *record) {
    report_launch *l =
        gs_dict_find(&t->known, "", 0, record->process << 32 | report_take_number(record));
    report_block *b = gs_arena_alloc(&t->arena, sizeof *b);
    if (!l || !b || !append(&t->arena, &l->blocks, &l->block_count, &b, sizeof b))
        return NULL;
    b->number = report_take_number(record);
    return b;
}

static void add_array(gs_arena *arena, report_block *b, report_record *record) {
    report_array a = {report_take(record)};
    a.values = report_take(record);
    a.space = report_take_number(record);
    a.unit = report_take_number(record);
    a.count = report_take_number(record);
    a.phase = report_take_number(record);
    a.rank = report_take_number(record);
    take_numbers(record, a.extents, REPORT_MOST_RANK);
    append(arena, &b->arrays, &b->array_count, &a, sizeof a);
}

/* Each is "THREAD ARRAY INDEX MARKS COUNT SOURCE... VALUE;". */
static void add_accesses(gs_arena *arena, report_block *b, const char *text) {
    for (char *c = (char *)text; *c; c += strcspn(c, ";") + 1) {
        report_access a = {(uint32_t)b->step_count - 1, (uint32_t)strtoul(c, &c, 10)};
        a.array = (uint32_t)strtoul(c, &c, 10);
        a.index = strtoll(c, &c, 10);
        a.marks = (uint32_t)strtoul(c, &c, 10);
        a.source_count = (uint32_t)strtoul(c, &c, 10);
        if (a.source_count &&
            !(a.sources = gs_arena_alloc(arena, a.source_count * sizeof(uint32_t))))
            return;
        for (uint32_t k = 0; k < a.source_count; k++)
            a.sources[k] = (uint32_t)strtoul(c, &c, 10);
        a.value = gs_substring(arena, c + 1, strcspn(c + 1, ";"));
        append(arena, &b->accesses, &b->access_count, &a, sizeof a);
    }
}

static void add_step(gs_arena *arena, report_block *b, report_record *record) {
    report_step s;
    uint64_t *fields[] = {&s.kind, &s.place, &s.warp, &s.phase,
                          &s.mask, &s.taken, &s.size, &s.cost};
    for (size_t k = 0; k < GS_LENGTH(fields); k++)
        *fields[k] = report_take_number(record);
    if (append(arena, &b->steps, &b->step_count, &s, sizeof s))
        add_accesses(arena, b, report_take(record));
}

static void read_totals(report_block *b, report_record *record) {
    b->has_ended = report_take_number(record);
    b->made = report_take_number(record);
    b->busy = report_take(record);
    char *c = (char *)report_take(record);
    for (size_t k = 0; k < b->place_count * LINE_COUNTS; k++)
        b->places[k / LINE_COUNTS].counts[k % LINE_COUNTS] = strtoull(c, &c, 10);
}

void report_read_trace(void *trace, report_record *record) {
    report_trace *t = trace;
    const char *type = report_take(record);
    if (strncmp(type, "traced ", 7) != 0)
        return;
    type += 7;
    t->known.arena = &t->arena;
    const uint64_t key = record->process << 32 | report_take_number(record);
    report_block *b = gs_dict_find(&t->known, "", 0, key);
    if (strcmp(type, "none") == 0) {
        t->untraced++;
    } else if (strcmp(type, "launch") == 0 || strcmp(type, "block") == 0) {
        gs_dict_set(&t->known, "", 0, key, (*type == 'l' ? add_launch : add_block)(t, record));
    } else if (b && strcmp(type, "place") == 0) {
        report_place place = {report_take(record)};
        place.text = report_take(record);
        place.line = report_take_number(record);
        append(&t->arena, &b->places, &b->place_count, &place, sizeof place);
    } else if (b && strcmp(type, "array") == 0) {
        add_array(&t->arena, b, record);
    } else if (b && strcmp(type, "step") == 0) {
        add_step(&t->arena, b, record);
    } else if (b) {
        read_totals(b, record);
    }
}
