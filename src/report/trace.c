/* The records of a trace. Each function that sends one is followed by the one that reads it. */
#include "report/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define UNTRACED_RECORD "traced none"
#define LAUNCH_RECORD "traced launch"
#define BLOCK_RECORD "traced block"
#define LINE_RECORD "traced place"
#define ARRAY_RECORD "traced array"
#define STEP_RECORD "traced step"
#define TOTALS_RECORD "traced totals"

/* Reads a number, and moves `*text` past it. */
static uint64_t next_number(const char **text) {
    char *end;
    const uint64_t number = strtoull(*text, &end, 10);
    *text = end;
    return number;
}

/* ---- Requests: "LAUNCH FROM COUNT", that many blocks as "X Y Z", and then the kernel. ---- */

const char *report_format_trace_request(gs_arena *arena, const report_trace_request *request) {
    gs_text text = {.arena = arena};
    gs_text_format(&text, "%" PRIu64 " %" PRIu64 " %zu ", request->launch, request->from,
                   request->block_count);
    for (size_t k = 0; k < request->block_count; k++)
        for (int d = 0; d < 3; d++)
            gs_text_format(&text, "%" PRIu64 " ", request->blocks[k][d]);
    gs_text_add(&text, request->kernel);
    return gs_text_string(&text);
}

void report_parse_trace_request(const char *text, report_trace_request *request) {
    request->launch = next_number(&text);
    request->from = next_number(&text);
    const uint64_t block_count = next_number(&text);
    request->block_count = block_count < REPORT_MOST_CHOSEN ? block_count : REPORT_MOST_CHOSEN;
    for (size_t k = 0; k < request->block_count; k++)
        for (int d = 0; d < 3; d++)
            request->blocks[k][d] = next_number(&text);
    request->kernel = *text == ' ' ? text + 1 : text;
}

/* ---- Records. The second field of each is the key of its launch or block. ---- */

static void begin(report_draft *draft, const char *type, uint64_t key) {
    report_begin(draft, type);
    report_put_number(draft, key);
}

/* Takes a key, and makes it unique among all processes. */
static uint64_t take_key(report_record *record) {
    return record->process << 32 | report_take_number(record);
}

static void put_each(report_draft *draft, const uint64_t *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        report_put_number(draft, numbers[k]);
}

static void take_each(report_record *record, uint64_t *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        numbers[k] = report_take_number(record);
}

void report_send_untraced_launch(const report_sink *sink) {
    report_draft draft;
    begin(&draft, UNTRACED_RECORD, 0);
    report_send(&draft, sink);
}

void report_send_launch(const report_sink *sink, uint64_t key, const report_launch *launch) {
    report_draft draft;
    begin(&draft, LAUNCH_RECORD, key);
    report_put(&draft, launch->kernel);
    report_put_number(&draft, launch->number);
    put_each(&draft, launch->grid_dim, 3);
    put_each(&draft, launch->block_dim, 3);
    report_put_number(&draft, launch->from);
    report_put_number(&draft, launch->window);
    report_send(&draft, sink);
}

static void read_launch(report_trace *t, uint64_t key, report_record *record) {
    report_launch *launch = gs_arena_alloc(&t->arena, sizeof *launch);
    if (!launch || !REPORT_APPEND(&t->arena, t->launches, t->launch_count, &launch))
        return;
    launch->kernel = report_take(record);
    launch->number = report_take_number(record);
    take_each(record, launch->grid_dim, 3);
    take_each(record, launch->block_dim, 3);
    launch->from = report_take_number(record);
    launch->window = report_take_number(record);
    gs_dict_set(&t->by_key, "", 0, key, launch);
}

void report_send_block(const report_sink *sink, uint64_t key, uint64_t launch_key,
                       uint64_t number) {
    report_draft draft;
    begin(&draft, BLOCK_RECORD, key);
    report_put_number(&draft, launch_key);
    report_put_number(&draft, number);
    report_send(&draft, sink);
}

static void read_block(report_trace *t, uint64_t key, report_record *record) {
    report_launch *launch = gs_dict_find(&t->by_key, "", 0, take_key(record));
    report_block *block = gs_arena_alloc(&t->arena, sizeof *block);
    if (!launch || !block || !REPORT_APPEND(&t->arena, launch->blocks, launch->block_count, &block))
        return;
    block->number = report_take_number(record);
    gs_dict_set(&t->by_key, "", 0, key, block);
}

void report_send_traced_line(const report_sink *sink, uint64_t block_key,
                             const report_traced_line *line) {
    report_draft draft;
    begin(&draft, LINE_RECORD, block_key);
    report_put(&draft, line->file);
    report_put(&draft, line->text);
    report_put_number(&draft, line->line);
    report_send(&draft, sink);
}

static void read_line(gs_arena *arena, report_block *block, report_record *record) {
    report_traced_line line = {0};
    line.file = report_take(record);
    line.text = report_take(record);
    line.line = report_take_number(record);
    REPORT_APPEND(arena, block->lines, block->line_count, &line);
}

void report_send_array(const report_sink *sink, uint64_t block_key, const report_array *array) {
    report_draft draft;
    begin(&draft, ARRAY_RECORD, block_key);
    report_put(&draft, array->name);
    report_put(&draft, array->values);
    report_put_number(&draft, array->space);
    report_put_number(&draft, array->element_size);
    report_put_number(&draft, array->count);
    report_put_number(&draft, array->bank_offset);
    report_put_number(&draft, array->rank);
    put_each(&draft, array->extents, REPORT_MOST_RANK);
    report_send(&draft, sink);
}

static void read_array(gs_arena *arena, report_block *block, report_record *record) {
    report_array array = {0};
    array.name = report_take(record);
    array.values = report_take(record);
    array.space = report_take_number(record);
    array.element_size = report_take_number(record);
    array.count = report_take_number(record);
    array.bank_offset = report_take_number(record);
    array.rank = report_take_number(record);
    take_each(record, array.extents, REPORT_MOST_RANK);
    REPORT_APPEND(arena, block->arrays, block->array_count, &array);
}

/* A step's accesses share one field. Each is "THREAD ARRAY INDEX MARKS COUNT SOURCE... VALUE;". */
static void add_access(gs_text *text, const report_access *a) {
    gs_text_format(text, "%u %u %" PRId64 " %u %u", a->thread, a->array, a->index, a->marks,
                   a->source_count);
    for (uint32_t k = 0; k < a->source_count; k++)
        gs_text_format(text, " %u", a->sources[k]);
    gs_text_format(text, " %s;", a->value);
}

static void read_accesses(gs_arena *arena, report_block *block, const char *text) {
    while (*text) {
        report_access a = {.step = (uint32_t)block->step_count - 1};
        a.thread = (uint32_t)next_number(&text);
        a.array = (uint32_t)next_number(&text);
        a.index = (int64_t)next_number(&text);
        a.marks = (uint32_t)next_number(&text);
        a.source_count = (uint32_t)next_number(&text);
        if (a.source_count) {
            a.sources = gs_arena_alloc(arena, a.source_count * sizeof *a.sources);
            if (!a.sources)
                return;
        }
        for (uint32_t k = 0; k < a.source_count; k++)
            a.sources[k] = (uint32_t)next_number(&text);
        const char *value = text + 1;
        const size_t length = strcspn(value, ";");
        a.value = gs_substring(arena, value, length);
        text = value + length + 1;
        REPORT_APPEND(arena, block->accesses, block->access_count, &a);
    }
}

void report_send_step(const report_sink *sink, uint64_t block_key, const report_step *step,
                      const report_access *accesses, size_t access_count) {
    report_draft draft;
    begin(&draft, STEP_RECORD, block_key);
    report_put_number(&draft, step->kind);
    report_put_number(&draft, step->line);
    report_put_number(&draft, step->warp);
    report_put_number(&draft, step->phase);
    report_put_number(&draft, step->mask);
    report_put_number(&draft, step->taken);
    report_put_number(&draft, step->size);
    report_put_number(&draft, step->cost);
    report_put_number(&draft, step->maker);
    gs_text text = {.arena = &draft.arena};
    for (size_t k = 0; k < access_count; k++)
        add_access(&text, &accesses[k]);
    report_put(&draft, gs_text_string(&text));
    report_send(&draft, sink);
}

static void read_step(gs_arena *arena, report_block *block, report_record *record) {
    report_step step;
    step.kind = report_take_number(record);
    step.line = report_take_number(record);
    step.warp = report_take_number(record);
    step.phase = report_take_number(record);
    step.mask = report_take_number(record);
    step.taken = report_take_number(record);
    step.size = report_take_number(record);
    step.cost = report_take_number(record);
    step.maker = report_take_number(record);
    if (REPORT_APPEND(arena, block->steps, block->step_count, &step))
        read_accesses(arena, block, report_take(record));
}

void report_send_totals(const report_sink *sink, uint64_t block_key, const report_block *block) {
    report_draft draft;
    begin(&draft, TOTALS_RECORD, block_key);
    report_put_number(&draft, block->has_ended);
    report_put_number(&draft, block->total_accesses);
    report_put(&draft, block->busy);
    gs_text counts = {.arena = &draft.arena};
    for (size_t k = 0; k < block->line_count; k++)
        for (int c = 0; c < LINE_COUNTS; c++)
            gs_text_format(&counts, "%" PRIu64 " ", block->lines[k].counts[c]);
    report_put(&draft, gs_text_string(&counts));
    report_send(&draft, sink);
}

static void read_totals(report_block *block, report_record *record) {
    block->has_ended = report_take_number(record) != 0;
    block->total_accesses = report_take_number(record);
    block->busy = report_take(record);
    const char *counts = report_take(record);
    for (size_t k = 0; k < block->line_count; k++)
        for (int c = 0; c < LINE_COUNTS; c++)
            block->lines[k].counts[c] = next_number(&counts);
}

static void read_into_block(report_trace *t, const char *type, uint64_t key,
                            report_record *record) {
    report_block *block = gs_dict_find(&t->by_key, "", 0, key);
    if (!block)
        return;
    if (strcmp(type, LINE_RECORD) == 0)
        read_line(&t->arena, block, record);
    else if (strcmp(type, ARRAY_RECORD) == 0)
        read_array(&t->arena, block, record);
    else if (strcmp(type, STEP_RECORD) == 0)
        read_step(&t->arena, block, record);
    else if (strcmp(type, TOTALS_RECORD) == 0)
        read_totals(block, record);
}

void report_read_trace(void *trace, report_record *record) {
    report_trace *t = trace;
    t->by_key.arena = &t->arena;
    const char *type = report_take(record);
    const uint64_t key = take_key(record);
    if (strcmp(type, UNTRACED_RECORD) == 0)
        t->untraced++;
    else if (strcmp(type, LAUNCH_RECORD) == 0)
        read_launch(t, key, record);
    else if (strcmp(type, BLOCK_RECORD) == 0)
        read_block(t, key, record);
    else
        read_into_block(t, type, key, record);
}
