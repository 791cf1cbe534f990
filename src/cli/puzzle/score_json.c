/* An attempt's score as JSON, for a notebook or a teacher's script. docs/puzzles.md has the schema.
 */
#include "cli/puzzle/attempt.h"
#include "report/json.h"

#include <jansson.h>
#include <stdlib.h>

enum { SCHEMA = 1 };

/* JSON must be UTF-8, so in text that is not, every byte outside ASCII becomes "?". */
static json_t *string_or_null(gs_arena *arena, const char *text) {
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;
    char *ascii = (char *)gs_format(arena, "%s", text);
    for (char *k = ascii; *k; k++)
        if ((unsigned char)*k >= 0x80)
            *k = '?';
    return json_string(ascii);
}

/* Returns the "findings" of the JSON report that `gridstride check` would write. */
static json_t *findings_of(report *r) {
    char *text = NULL;
    size_t size = 0;
    gs_output memory = {.file = open_memstream(&text, &size), .is_direct = true};
    bool is_written =
        memory.file && gs_output_close(&memory, report_write_json(&memory, r), false) == GS_OK;
    json_t *whole = is_written ? json_loadb(text, size, 0, NULL) : NULL;
    json_t *findings = json_incref(json_object_get(whole, "findings"));
    json_decref(whole);
    free(text);
    return findings;
}

static json_t *case_of(puzzle_attempt *a, const puzzle_case *c) {
    json_t *sizes = json_object();
    for (int k = 0; k < a->puzzle->size_count; k++)
        json_object_set_new(sizes, a->puzzle->sizes[k].name, json_integer(c->sizes[k]));
    const char *first_wrong =
        c->wrong_array ? puzzle_describe_first_wrong(&a->arena, c->wrong_array) : NULL;
    return json_pack("{so ss so so}", "sizes", sizes, "answer", puzzle_case_result(c),
                     "first_wrong", string_or_null(&a->arena, first_wrong), "printed",
                     string_or_null(&a->arena, c->printed ? c->printed : ""));
}

static json_t *round_of(puzzle_attempt *a, puzzle_round *r) {
    json_t *cases = json_array();
    json_t *budget = json_array();
    for (int k = 0; k < r->count; k++)
        json_array_append_new(cases, case_of(a, &r->cases[k]));
    for (int k = 0; k < a->puzzle->limit_count && r->cases[0].has_ended; k++) {
        const puzzle_limit *limit = &a->puzzle->limits[k];
        const puzzle_spent *spent = &puzzle_tightest_case(a->puzzle, r, k)->spent[k];
        json_array_append_new(budget, json_pack("{ss sI sI sb}", "counter", limit->counter, "count",
                                                (json_int_t)spent->count,
                                                limit->is_lower_bound ? "at_least" : "at_most",
                                                (json_int_t)spent->bound, "kept",
                                                puzzle_is_within(limit, spent)));
    }
    return json_pack("{sb so so so so}", "passed", r->passes, "problem",
                     string_or_null(&a->arena, r->problem), "cases", cases, "budget", budget,
                     "findings", findings_of(&r->findings));
}

gs_status puzzle_write_json(puzzle_attempt *a, const char *path) {
    const puzzle *p = a->puzzle;
    json_t *root = json_pack(
        "{si si ss ss sI so so}", "schema", SCHEMA, "puzzle", p->number, "name", p->name, "title",
        p->title, "seed", (json_int_t)a->settings.seed, "page", string_or_null(&a->arena, a->page),
        "bonus", a->bonus.count ? round_of(a, &a->bonus) : json_null());
    json_t *round = round_of(a, &a->main);
    char *text = json_object_update(root, round) == 0 ? json_dumps(root, JSON_INDENT(1)) : NULL;
    gs_text document = {.arena = &a->arena};
    gs_text_format(&document, "%s\n", text ? text : "");
    gs_status status = text ? gs_arena_status(&a->arena) : gs_fail_memory();
    free(text);
    json_decref(round);
    json_decref(root);
    return status ? status : gs_file_write(path, document.data, document.length);
}
