/* The page: viewer/'s files, and the trace as JSON. viewer/model.js describes that. */
#include "cli/build/build.h"
#include "cli/view/scene.h"
#include "report/json.h"
#include "report/source.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 9000000, LONGEST_ASSET = 1 << 20, CONTEXT_LINES = 3 };

typedef struct page {
    report_trace *trace;
    report *findings;
    const cli_view_options *options;
    gs_dict files;
    json_t *source; /* by file, and then by line */
    gs_text blocks;
    int block_count;
} page;

gs_status view_read_asset(gs_arena *arena, const char *name, char **text) {
    const char *self, *beside;
    GS_TRY(cli_own_paths(arena, &self, &beside));
    return gs_file_read(arena, gs_format(arena, "%s/" CLI_FILES "/viewer/%s", beside, name),
                        LONGEST_ASSET, text, &(size_t){0});
}

/* Nothing in it may end the element, or begin a comment or another script. */
static gs_status add_json(gs_text *text, const char *id, json_t *value) {
    char *dumped = value ? json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(7)) : NULL;
    json_decref(value);
    if (!dumped)
        return gs_fail_memory();
    gs_text_format(text, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *c = dumped; *c;) {
        const size_t length = strcspn(c, "<");
        gs_text_bytes(text, c, length);
        if (*(c += length)) {
            c++;
            gs_text_add(text, *c == '/' ? "<\\" : strchr("gprt", *c) ? "<" : "\\u003c");
        }
    }
    gs_text_add(text, "</script>\n");
    free(dumped);
    return GS_OK;
}

static json_t *numbers(const uint64_t *items, size_t count) {
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(list, json_integer((json_int_t)items[k]));
    return list;
}

#define NUMBERS(...)                                                                               \
    numbers((const uint64_t[]){__VA_ARGS__}, GS_LENGTH(((const uint64_t[]){__VA_ARGS__})))

static void add_source(page *p, const char *path, const char *text, int64_t line) {
    gs_arena *arena = &p->trace->arena;
    const char *name = report_valid_text(arena, path);
    if (!json_object_get(p->source, name))
        json_object_set_new(p->source, name, json_object());
    json_t *lines = json_object_get(p->source, name);
    for (int64_t k = line - CONTEXT_LINES; k <= line + CONTEXT_LINES; k++) {
        const char *key = gs_format(arena, "%" PRId64, k);
        if (k > 0 && (k == line || !*text) && !json_object_get(lines, key))
            json_object_set_new(
                lines, key,
                report_json_string(*text ? text : report_source_line(&p->files, path, k)));
    }
}

static json_t *places_of(page *p, const report_block *b) {
    json_t *list = json_array();
    for (const report_traced_line *at = b->lines; at < b->lines + b->line_count; at++) {
        add_source(p, at->file, at->text, (int64_t)at->line);
        json_array_append_new(list, json_pack("{so sI so}", "file", report_json_string(at->file),
                                              "line", (json_int_t)at->line, "counts",
                                              numbers(at->counts, LINE_COUNTS)));
    }
    return list;
}

static json_t *arrays_of(const view_scene *s) {
    json_t *list = json_array();
    for (const view_frame *f = s->frames; f < s->frames + s->block->array_count; f++) {
        json_t *first = json_array();
        for (int k = 0; k < f->count; k++)
            json_array_append_new(first, json_string(f->first[k] ? f->first[k] : "?"));
        json_array_append_new(
            list,
            json_pack("{so si si si so si so so}", "name", report_json_string(f->array->name),
                      "space", (int)f->array->space, "unit", (int)f->array->element_size, "phase",
                      (int)f->array->bank_offset, "shape", numbers(f->shape.extents, f->shape.rank),
                      "columns", f->columns, "cells",
                      numbers((const uint64_t *)f->cells, (size_t)f->count), "first", first));
    }
    return list;
}

static json_t *accesses_of(const view_scene *s) {
    json_t *list = json_array();
    for (size_t k = 0; k < s->block->access_count; k++) {
        const report_access *a = &s->block->accesses[k];
        json_t *row = json_pack("[i i i I s i i]", (int)a->step, (int)a->thread, s->spots[k].panel,
                                (json_int_t)a->index, a->value, (int)s->spots[k].marks,
                                s->spots[k].has_arrows);
        for (uint32_t j = 0; j < a->source_count; j++)
            json_array_append_new(row, json_integer(a->sources[j]));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *block_of(page *p, view_scene *s) {
    const gs_strings left_out = view_left_out(s);
    json_t *panels = json_array();
    json_t *steps = json_array();
    json_t *notes = json_array();
    for (const view_panel *q = s->panels; q < s->panels + s->panel_count; q++)
        json_array_append_new(panels, json_pack("{si sI si sf sf}", "array", q->array, "phase",
                                                (json_int_t)q->phase, "step", q->step, "x", q->x,
                                                "y", q->y));
    for (const report_step *t = s->block->steps; t < s->block->steps + s->block->step_count; t++)
        json_array_append_new(steps, NUMBERS(t->kind, t->place, t->warp, t->phase, t->mask,
                                             t->taken, t->size, t->cost));
    for (size_t k = 0; k < left_out.count; k++)
        json_array_append_new(notes, report_json_string(left_out.items[k]));
    return json_pack("{ss sf s[ii] so so so so so so}", "svg", view_picture(s, NULL), "scale",
                     s->scale, "cell", CELL_WIDTH, CELL_HEIGHT, "notes", notes, "places",
                     places_of(p, s->block), "arrays", arrays_of(s), "panels", panels, "steps",
                     steps, "accesses", accesses_of(s));
}

/* The first to be added always fits. */
static gs_status add_block(page *p, const report_launch *l, const report_block *b, json_t *listed) {
    gs_arena arena = {0};
    gs_text text = {&arena};
    view_scene s = {&arena, l, b, p->findings};
    const char *id = gs_format(&arena, "block%d", p->block_count);
    gs_status status = view_make_scene(&s, p->options->shapes);
    status = status ? status : add_json(&text, id, block_of(p, &s));
    status = status ? status : gs_arena_status(&arena);
    if (!status && (!p->block_count || p->blocks.length + text.length < MOST_BYTES)) {
        gs_text_bytes(&p->blocks, text.data, text.length);
        p->block_count++;
        json_array_append_new(listed,
                              json_pack("{ss sI ss sb}", "id", id, "number", (json_int_t)b->number,
                                        "name", view_coordinates(&arena, b->number, l->grid_dim),
                                        "found", s.has_finding));
    }
    gs_arena_free(&arena);
    return status;
}

/* The block to open at goes first, then each launch's first, then each one's second. */
static gs_status add_launches(page *p, const report_block *first, json_t *launches) {
    report_trace *t = p->trace;
    size_t most = 0;
    for (size_t k = 0; k < t->launch_count; k++) {
        const report_launch *l = t->launches[k];
        most = l->block_count > most ? l->block_count : most;
        json_array_append_new(
            launches,
            json_pack("{so sI ss so so s[]}", "kernel", report_json_string(l->kernel), "number",
                      (json_int_t)l->number, "size", view_launch_name(&t->arena, l), "grid",
                      numbers(l->grid_dim, 3), "sides", numbers(l->block_dim, 3), "blocks"));
    }
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < most; j++)
            for (size_t k = 0; k < t->launch_count; k++)
                if (j < t->launches[k]->block_count && (t->launches[k]->blocks[j] != first) == pass)
                    GS_TRY(add_block(p, t->launches[k], t->launches[k]->blocks[j],
                                     json_object_get(json_array_get(launches, k), "blocks")));
    return GS_OK;
}

/* A line of the template that is "@NAME" stands for that file, or for the title or the data. */
static gs_status fill_template(gs_output *output, gs_arena *arena, const char *title,
                               const char *data) {
    char *c, *asset;
    GS_TRY(view_read_asset(arena, "page.html", &c));
    for (size_t length; *c; c += length) {
        length = strcspn(c, "\n");
        length += c[length] == '\n';
        const char *line = gs_substring(arena, c, length);
        if (strcmp(line, "@title\n") == 0 || strcmp(line, "@data\n") == 0) {
            line = line[1] == 't' ? view_escaped(arena, title) : data;
        } else if (*line == '@') {
            GS_TRY(
                view_read_asset(arena, gs_substring(arena, c + 1, strcspn(c + 1, "\n")), &asset));
            line = asset;
        }
        GS_TRY(gs_output_write(output, line, strlen(line)));
    }
    return gs_arena_status(arena);
}

gs_status view_write_page(gs_output *output, report_trace *trace, report *findings,
                          const cli_view_options *o, const report_block *first) {
    gs_arena *arena = &trace->arena;
    page p = {trace, findings, o, {arena}, json_object(), {arena}};
    json_t *launches = json_array();
    const gs_status status = add_launches(&p, first, launches);
    json_t *run = json_pack("{so so so sI}", "launches", launches, "source", p.source, "report",
                            report_json_of(findings), "untraced", (json_int_t)trace->untraced);
    GS_TRY(add_json(&p.blocks, "run", run));
    GS_TRY(status);
    return fill_template(output, arena, o->title ? o->title : "Gridstride",
                         gs_text_string(&p.blocks));
}
