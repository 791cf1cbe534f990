/* Writes the HTML page: one file that has viewer/'s markup, styles and scripts, and the trace.
 *
 * The trace is JSON in <script> elements. One describes the run, and each block has its own, so
 * that the page parses only the block that it shows. viewer/model.js describes them. */
#include "base/integer.h"
#include "base/string.h"
#include "cli/build/build.h"
#include "cli/view/scene.h"
#include "report/json.h"
#include "report/source.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

enum {
    MAX_DATA_BYTES = 9000000, /* of the blocks' elements, all together */
    MAX_ASSET_BYTES = 1 << 20,
    CONTEXT_LINES = 3, /* of source, before and after each line that ran */
    SIGNIFICANT_DIGITS = 7
};

typedef struct page {
    report_trace *trace;
    report *findings;
    const cli_view_options *options;
    gs_dict files;    /* for report_source_line */
    json_t *source;   /* lines of source, by file and then by number */
    json_t *launches; /* one for each of the trace's, with a list of its blocks on the page */
    gs_text data;     /* the <script> elements */
    int block_count;
} page;

gs_status view_read_asset(gs_arena *arena, const char *name, char **text) {
    const char *self, *folder;
    GS_TRY(cli_own_paths(arena, &self, &folder));
    const char *path = gs_format(arena, "%s/" CLI_FILES "/viewer/%s", folder, name);
    size_t size;
    return gs_file_read(arena, path, MAX_ASSET_BYTES, text, &size);
}

/* ---- JSON ---- */

/* How to write a "<" that comes before this character, so that it cannot end the <script> element
 * or begin a comment or another script. A picture is mostly the tags g, path, rect and text, which
 * are harmless and stay short. */
static const char *safe_angle_bracket(char next) {
    if (next == '/')
        return "<\\";
    return strchr("gprt", next) ? "<" : "\\u003c";
}

/* Adds a <script> element that holds the value, and frees the value. */
static gs_status add_element(gs_text *text, const char *id, json_t *value) {
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS);
    char *dumped = value ? json_dumps(value, flags) : NULL;
    json_decref(value);
    if (!dumped)
        return gs_fail_memory();
    gs_text_format(text, "<script type=\"application/json\" id=\"%s\">", id);
    const char *rest = dumped;
    for (const char *bracket = strchr(rest, '<'); bracket; bracket = strchr(rest, '<')) {
        gs_text_bytes(text, rest, (size_t)(bracket - rest));
        gs_text_add(text, safe_angle_bracket(bracket[1]));
        rest = bracket + 1;
    }
    gs_text_add(text, rest);
    gs_text_add(text, "</script>\n");
    free(dumped);
    return GS_OK;
}

static json_t *numbers(const uint64_t *items, size_t count) {
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        report_json_append(&list, report_json_number(items[k]));
    return list;
}

/* ---- One block ---- */

/* Adds a line to the page's source, with its neighbours if it comes from a file. */
static void add_source(page *p, const report_traced_line *at) {
    gs_arena *arena = &p->trace->arena;
    const char *name = report_valid_text(arena, at->file);
    if (!json_object_get(p->source, name))
        report_json_set(&p->source, name, json_object());
    json_t *lines = json_object_get(p->source, name);
    const bool is_in_file = !*at->text;
    const int64_t line = (int64_t)at->line;
    const int64_t context = is_in_file ? CONTEXT_LINES : 0;
    for (int64_t k = gs_larger(line - context, 1); k <= line + context; k++) {
        const char *key = gs_format(arena, "%" PRId64, k);
        if (json_object_get(lines, key))
            continue;
        const char *text = is_in_file ? report_source_line(&p->files, at->file, k) : at->text;
        json_object_set_new(lines, key, report_json_string(text));
    }
}

static json_t *lines_of(page *p, const report_block *b) {
    json_t *list = json_array();
    for (size_t k = 0; k < b->line_count; k++) {
        const report_traced_line *at = &b->lines[k];
        add_source(p, at);
        json_t *line = json_object();
        report_json_set(&line, "file", report_json_string(at->file));
        report_json_set(&line, "line", report_json_number(at->line));
        report_json_set(&line, "counts", numbers(at->counts, LINE_COUNTS));
        report_json_append(&list, line);
    }
    return list;
}

static json_t *array_of(const view_array *array) {
    json_t *indices = json_array();
    json_t *values = json_array();
    for (int k = 0; k < array->cell_count; k++) {
        const char *value = array->initial_values[k];
        report_json_append(&indices, json_integer(array->indices[k]));
        report_json_append(&values, json_string(value ? value : REPORT_UNDEFINED_VALUE));
    }
    json_t *object = json_object();
    report_json_set(&object, "name", report_json_string(array->traced->name));
    report_json_set(&object, "space", report_json_number(array->traced->space));
    report_json_set(&object, "unit", report_json_number(array->traced->element_size));
    report_json_set(&object, "phase", report_json_number(array->traced->bank_offset));
    report_json_set(&object, "shape", numbers(array->shape.extents, array->shape.rank));
    report_json_set(&object, "columns", json_integer(array->columns));
    report_json_set(&object, "cells", indices);
    report_json_set(&object, "first", values);
    return object;
}

static json_t *panel_of(const view_panel *panel) {
    json_t *object = json_object();
    report_json_set(&object, "array", json_integer(panel->array));
    report_json_set(&object, "phase", report_json_number(panel->phase));
    report_json_set(&object, "step", json_integer(panel->subphase));
    report_json_set(&object, "x", json_real(panel->x));
    report_json_set(&object, "y", json_real(panel->y));
    return object;
}

/* Steps and accesses are many, so each is a list and has no keys. */
static json_t *step_of(const report_step *step) {
    const uint64_t fields[] = {step->kind,  step->line, step->warp, step->phase, step->mask,
                               step->taken, step->size, step->cost, step->maker};
    return numbers(fields, GS_LENGTH(fields));
}

static json_t *access_of(const report_access *a, const view_access *drawn) {
    json_t *fields =
        json_pack("[i i i I s i i]", (int)a->step, (int)a->thread, drawn->panel,
                  (json_int_t)a->index, a->value, (int)drawn->marks, drawn->has_arrows);
    for (uint32_t k = 0; k < a->source_count; k++)
        report_json_append(&fields, json_integer(a->sources[k]));
    return fields;
}

static json_t *block_of(page *p, view_scene *s) {
    const report_block *b = s->block;
    const gs_strings left_out = view_left_out(s);
    json_t *notes = json_array();
    for (size_t k = 0; k < left_out.count; k++)
        report_json_append(&notes, report_json_string(left_out.items[k]));
    json_t *arrays = json_array();
    for (size_t k = 0; k < b->array_count; k++)
        report_json_append(&arrays, array_of(&s->arrays[k]));
    json_t *panels = json_array();
    for (int k = 0; k < s->panel_count; k++)
        report_json_append(&panels, panel_of(&s->panels[k]));
    json_t *steps = json_array();
    for (size_t k = 0; k < b->step_count; k++)
        report_json_append(&steps, step_of(&b->steps[k]));
    json_t *accesses = json_array();
    for (size_t k = 0; k < b->access_count; k++)
        report_json_append(&accesses, access_of(&b->accesses[k], &s->accesses[k]));

    json_t *object = json_object();
    report_json_set(&object, "svg", json_string(view_picture(s, NULL)));
    report_json_set(&object, "scale", json_real(s->scale));
    report_json_set(&object, "cell", json_pack("[ii]", CELL_WIDTH, CELL_HEIGHT));
    report_json_set(&object, "notes", notes);
    report_json_set(&object, "places", lines_of(p, b));
    report_json_set(&object, "arrays", arrays);
    report_json_set(&object, "panels", panels);
    report_json_set(&object, "steps", steps);
    report_json_set(&object, "accesses", accesses);
    return object;
}

/* Adds the scene's element if it fits, as the first always does, and lists it in `blocks`. */
static gs_status add_scene(page *p, view_scene *s, json_t *blocks) {
    GS_TRY(view_make_scene(s, p->options->shapes));
    const char *id = gs_format(s->arena, "block%d", p->block_count);
    gs_text element = {.arena = s->arena};
    GS_TRY(add_element(&element, id, block_of(p, s)));
    GS_TRY(gs_arena_status(s->arena));
    if (p->block_count && p->data.length + element.length >= MAX_DATA_BYTES)
        return GS_OK;
    gs_text_bytes(&p->data, element.data, element.length);
    p->block_count++;

    const char *name = view_coordinates(s->arena, s->block->number, s->launch->grid_dim);
    json_t *listed = json_object();
    report_json_set(&listed, "id", json_string(id));
    report_json_set(&listed, "number", report_json_number(s->block->number));
    report_json_set(&listed, "name", json_string(name));
    report_json_set(&listed, "found", json_boolean(s->has_finding));
    return json_array_append_new(blocks, listed) == 0 ? GS_OK : gs_fail_memory();
}

/* `launch` is an index into the trace's launches. */
static gs_status add_block(page *p, size_t launch, const report_block *b) {
    gs_arena arena = {0};
    view_scene s = {
        .arena = &arena, .launch = p->trace->launches[launch], .block = b, .findings = p->findings};
    json_t *blocks = json_object_get(json_array_get(p->launches, launch), "blocks");
    const gs_status status = add_scene(p, &s, blocks);
    gs_arena_free(&arena);
    return status;
}

/* ---- The run ---- */

static json_t *launch_of(gs_arena *arena, const report_launch *l) {
    json_t *object = json_object();
    report_json_set(&object, "kernel", report_json_string(l->kernel));
    report_json_set(&object, "number", report_json_number(l->number));
    report_json_set(&object, "size", json_string(view_launch_size(arena, l)));
    report_json_set(&object, "grid", numbers(l->grid_dim, 3));
    report_json_set(&object, "sides", numbers(l->block_dim, 3));
    report_json_set(&object, "blocks", json_array());
    return object;
}

/* The page may fill up, so the order matters. The block to open at goes first, then each launch's
 * first block, then each one's second, and so on. */
static gs_status add_blocks(page *p, const report_block *first) {
    const report_trace *t = p->trace;
    size_t most_blocks = 0;
    for (size_t k = 0; k < t->launch_count; k++) {
        const report_launch *l = t->launches[k];
        if (l->block_count > most_blocks)
            most_blocks = l->block_count;
        for (size_t j = 0; j < l->block_count; j++)
            if (l->blocks[j] == first)
                GS_TRY(add_block(p, k, first));
    }
    for (size_t j = 0; j < most_blocks; j++) {
        for (size_t k = 0; k < t->launch_count; k++) {
            const report_launch *l = t->launches[k];
            if (j < l->block_count && l->blocks[j] != first)
                GS_TRY(add_block(p, k, l->blocks[j]));
        }
    }
    return GS_OK;
}

static gs_status add_data(page *p, const report_block *first) {
    report_trace *t = p->trace;
    for (size_t k = 0; k < t->launch_count; k++)
        report_json_append(&p->launches, launch_of(&t->arena, t->launches[k]));
    GS_TRY(add_blocks(p, first));

    json_t *run = json_object();
    report_json_set(&run, "launches", json_incref(p->launches));
    report_json_set(&run, "source", json_incref(p->source));
    report_json_set(&run, "report", report_json_of(p->findings));
    report_json_set(&run, "untraced", report_json_number(t->untraced));
    return add_element(&p->data, "run", run);
}

/* ---- The template, viewer/page.html ---- */

/* Writes what a line "@NAME" stands for: the title, the data, or the file of that name. */
static gs_status write_insertion(gs_output *output, const page *p, const char *name) {
    gs_arena *arena = &p->trace->arena;
    const char *text;
    if (strcmp(name, "title") == 0) {
        text = view_escaped(arena, p->options->title ? p->options->title : "Gridstride");
    } else if (strcmp(name, "data") == 0) {
        text = gs_text_string(&p->data);
    } else {
        char *asset;
        GS_TRY(view_read_asset(arena, name, &asset));
        text = asset;
    }
    return gs_output_write(output, text, strlen(text));
}

static gs_status fill_template(gs_output *output, const page *p) {
    gs_arena *arena = &p->trace->arena;
    char *template;
    GS_TRY(view_read_asset(arena, "page.html", &template));
    for (const char *line = template; *line; line = gs_next_line(line)) {
        if (*line == '@')
            GS_TRY(
                write_insertion(output, p, gs_substring(arena, line + 1, strcspn(line + 1, "\n"))));
        else
            GS_TRY(gs_output_write(output, line, (size_t)(gs_next_line(line) - line)));
    }
    return gs_arena_status(arena);
}

gs_status view_write_page(gs_output *output, report_trace *trace, report *findings,
                          const cli_view_options *o, const report_block *first) {
    page p = {.trace = trace,
              .findings = findings,
              .options = o,
              .files = {.arena = &trace->arena},
              .source = json_object(),
              .launches = json_array(),
              .data = {.arena = &trace->arena}};
    const gs_status status = add_data(&p, first);
    json_decref(p.source);
    json_decref(p.launches);
    GS_TRY(status);
    return fill_template(output, &p);
}
