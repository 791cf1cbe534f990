/* Reading puzzle.json. */
#include "base/token.h"
#include "cli/puzzle/puzzle.h"
#include "report/profile.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { FORMAT = 1 };

static const double default_tolerance = 1e-5;

typedef struct loader {
    gs_arena *arena;
    puzzle *p;
    formula_scope sizes, arguments; /* the second has the sizes too */
} loader;

/* Says where a failure was. */
static gs_status in(const char *place, gs_status status) {
    return status == GS_OK ? GS_OK : gs_fail(status, "%s: %s", place, gs_error_cause());
}

static gs_status unpack(json_t *object, const char *format, ...) {
    json_error_t error;
    va_list list;
    va_start(list, format);
    int result = json_vunpack_ex(object, &error, JSON_STRICT, format, list);
    va_end(list);
    const char *unknown = result ? strstr(error.text, "left unpacked: ") : NULL;
    const char *missing = result ? strstr(error.text, "not found: ") : NULL;
    return unknown   ? gs_fail(GS_ERROR_FORMAT, "there is no key '%s'", strchr(unknown, ':') + 2)
           : missing ? gs_fail(GS_ERROR_FORMAT, "'%s' is missing", strchr(missing, ':') + 2)
           : result  ? gs_fail(GS_ERROR_FORMAT, "%s", error.text)
                     : GS_OK;
}

static gs_status read_string(loader *l, const json_t *json, const char *key, const char **string) {
    if (!json_string_length(json))
        return gs_fail(GS_ERROR_FORMAT, "'%s' must be a string that is not empty", key);
    *string = gs_format(l->arena, "%s", json_string_value(json));
    return GS_OK;
}

static gs_status need_list(const json_t *json, const char *key, size_t most) {
    return json_array_size(json) && json_array_size(json) <= most
               ? GS_OK
               : gs_fail(GS_ERROR_FORMAT, "'%s' must be a list of 1 to %zu items", key, most);
}

static const char *text_of(loader *l, const json_t *json) {
    return json_is_number(json)   ? gs_format(l->arena, "%.17g", json_number_value(json))
           : json_is_string(json) ? gs_format(l->arena, "%s", json_string_value(json))
                                  : "";
}

/* Leaves it NULL if the key is absent. */
static gs_status read_formula(loader *l, const json_t *json, const char *key,
                              const formula_scope *scope, const formula **f) {
    if (json && !json_is_number(json) && !json_is_string(json))
        return gs_fail(GS_ERROR_FORMAT, "'%s' must be a number, or a formula in quotes", key);
    return json ? in(key, formula_read(l->arena, text_of(l, json), scope, !strcmp(key, "value"), f))
                : GS_OK;
}

static gs_status read_extents(loader *l, const json_t *list, const char *key,
                              const formula *extents[3], const char **spelled) {
    gs_text text = {l->arena};
    GS_TRY(need_list(list, key, 3));
    for (size_t d = 0; d < json_array_size(list); d++) {
        GS_TRY(read_formula(l, json_array_get(list, d), key, &l->sizes, &extents[d]));
        gs_text_format(&text, "%s%s", d ? " x " : "", text_of(l, json_array_get(list, d)));
    }
    *spelled = gs_text_string(&text);
    return GS_OK;
}

static gs_status read_sizes(loader *l, json_t *sizes) {
    const char *name;
    json_t *range;
    if (!json_object_size(sizes) || json_object_size(sizes) > PUZZLE_MAX_SIZES)
        return gs_fail(GS_ERROR_FORMAT, "it must be an object with 1 to %d keys", PUZZLE_MAX_SIZES);
    json_object_foreach(sizes, name, range) {
        json_int_t least, most;
        if (unpack(range, "[II]", &least, &most) || least < 0 || most < least || most > INT32_MAX)
            return gs_fail(GS_ERROR_FORMAT, "'%s' must be a range of counts, like [1, 32]", name);
        puzzle_size *size = &l->p->sizes[l->p->size_count++];
        *size = (puzzle_size){gs_format(l->arena, "%s", name), least, most};
        GS_TRY(formula_declare(&l->sizes, (formula_name){size->name}));
    }
    l->arguments = l->sizes;
    return GS_OK;
}

gs_status puzzle_declare_indices(formula_scope *scope, int rank) {
    static const char *const names[FORMULA_MAX_RANK] = {"i", "j", "k"};
    for (int d = 0; d < rank && d < FORMULA_MAX_RANK; d++)
        GS_TRY(formula_declare(scope, (formula_name){names[d]}));
    return GS_OK;
}

static gs_status read_per_cell(loader *l, const json_t *json, const char *key, int rank,
                               const formula **f) {
    formula_scope scope = l->arguments;
    GS_TRY(puzzle_declare_indices(&scope, rank));
    return read_formula(l, json_object_get(json, key), key, &scope, f);
}

static gs_status check_is_size(const loader *l, const puzzle_argument *a) {
    bool is_size = false;
    for (int k = 0; k < l->p->size_count; k++)
        is_size |= strcmp(l->p->sizes[k].name, a->name) == 0;
    for (const puzzle_argument *earlier = l->p->arguments; earlier < a; earlier++)
        if (strcmp(earlier->name, a->name) == 0)
            return gs_fail(GS_ERROR_FORMAT, "the name '%s' is taken", a->name);
    return is_size ? GS_OK
                   : gs_fail(GS_ERROR_FORMAT,
                             "'%s' needs a shape, a value, or to be one of the sizes", a->name);
}

/* All but what is expected of it, which may speak of later arguments. */
static gs_status read_argument(loader *l, json_t *json, puzzle_argument *a) {
    json_t *name;
    json_t *type;
    json_t *shape = NULL;
    json_t *value = NULL;
    json_t *expect = NULL;
    json_t *keep = NULL;
    GS_TRY(unpack(json, "{so so s?o s?o s?o s?o}", "name", &name, "type", &type, "shape", &shape,
                  "value", &value, "expect", &expect, "keep", &keep));
    GS_TRY(read_string(l, name, "name", &a->name));
    a->is_int = strcmp(text_of(l, type), "int") == 0;
    if (!a->is_int && strcmp(text_of(l, type), "float") != 0)
        return gs_fail(GS_ERROR_FORMAT, "'type' must be \"float\" or \"int\"");
    GS_TRY(shape ? read_extents(l, shape, "shape", a->shape, &(const char *){NULL}) : GS_OK);
    a->rank = (int)json_array_size(shape);
    GS_TRY(read_per_cell(l, json, "value", a->rank, &a->value));
    if (expect && !shape)
        return gs_fail(GS_ERROR_FORMAT, "only an array can have 'expect'; give it a shape");
    if (keep && (!expect || a->rank != 1))
        return gs_fail(GS_ERROR_FORMAT, "'keep' needs 'expect', and a shape of one dimension");
    if (shape && !value && !expect)
        return gs_fail(GS_ERROR_FORMAT, "an array needs 'value', 'expect' or both");
    return shape || value ? formula_declare(&l->arguments, (formula_name){a->name, a->rank})
                          : check_is_size(l, a);
}

static gs_status read_arguments(loader *l, const json_t *list) {
    puzzle *p = l->p;
    bool has_output = false;
    GS_TRY(need_list(list, "arguments", PUZZLE_MAX_ARGUMENTS));
    p->argument_count = (int)json_array_size(list);
    for (int k = 0; k < p->argument_count; k++)
        GS_TRY(in(gs_format(l->arena, "argument %d", k + 1),
                  read_argument(l, json_array_get(list, k), &p->arguments[k])));
    for (puzzle_argument *a = p->arguments; a < p->arguments + p->argument_count; a++) {
        const json_t *json = json_array_get(list, a - p->arguments);
        GS_TRY(in(a->name, read_per_cell(l, json, "expect", a->rank, &a->expect)));
        GS_TRY(in(a->name, read_per_cell(l, json, "keep", a->rank, &a->keep)));
        has_output |= a->expect != NULL;
    }
    return has_output ? GS_OK : gs_fail(GS_ERROR_FORMAT, "no argument has 'expect'");
}

static gs_status find_counter(puzzle_limit *limit, const char *name) {
    for (int k = 0; k < REPORT_COUNTER_COUNT + REPORT_MAXIMUM_COUNT; k++) {
        limit->is_maximum = k >= REPORT_COUNTER_COUNT;
        limit->index = limit->is_maximum ? k - REPORT_COUNTER_COUNT : k;
        limit->counter =
            (limit->is_maximum ? report_maximum_names : report_counter_names)[limit->index];
        if (strcmp(limit->counter, name) == 0)
            return GS_OK;
    }
    return gs_fail(GS_ERROR_FORMAT,
                   "'%s' is not one of the profiler's counters, such as global_load_sectors or "
                   "max_global_reads_per_thread",
                   name);
}

static gs_status read_limits(loader *l, json_t *limits, bool is_least) {
    const char *name;
    json_t *bound;
    if (limits && !json_is_object(limits))
        return gs_fail(GS_ERROR_FORMAT, "it must be an object");
    json_object_foreach(limits, name, bound) {
        if (l->p->limit_count == PUZZLE_MAX_LIMITS)
            return gs_fail(GS_ERROR_FORMAT, "there are more than %d limits", PUZZLE_MAX_LIMITS);
        puzzle_limit *limit = &l->p->limits[l->p->limit_count++];
        *limit = (puzzle_limit){.text = text_of(l, bound), .is_least = is_least};
        GS_TRY(find_counter(limit, name));
        if (is_least && limit->is_maximum)
            return gs_fail(GS_ERROR_FORMAT, "%s can only be in 'at_most'", name);
        GS_TRY(read_formula(l, bound, name, &l->sizes, &limit->bound));
    }
    return GS_OK;
}

static gs_status read_case(const puzzle *p, const json_t *json, bool is_bonus, int64_t *sizes) {
    for (int k = 0; k < p->size_count; k++) {
        const puzzle_size *size = &p->sizes[k];
        const json_t *given = json_object_get(json, size->name);
        int64_t least = is_bonus ? 0 : size->least;
        int64_t most = is_bonus ? INT32_MAX : size->most;
        sizes[k] = json_integer_value(given);
        if (!json_is_integer(given) || sizes[k] < least || sizes[k] > most)
            return gs_fail(GS_ERROR_FORMAT,
                           "'%s' must be a whole number from %" PRId64 " to %" PRId64, size->name,
                           least, most);
    }
    return json_object_size(json) == (size_t)p->size_count
               ? GS_OK
               : gs_fail(GS_ERROR_FORMAT, "it has a key that is not one of the sizes");
}

static gs_status read_cases(loader *l, const json_t *list, const char *key, puzzle_cases *cases) {
    GS_TRY(need_list(list, key, PUZZLE_MAX_CASES));
    cases->count = (int)json_array_size(list);
    for (int k = 0; k < cases->count; k++)
        GS_TRY(
            in(gs_format(l->arena, "item %d of '%s'", k + 1, key),
               read_case(l->p, json_array_get(list, k), cases == &l->p->bonus, cases->sizes[k])));
    return GS_OK;
}

static gs_status read_root(loader *l, json_t *root) {
    puzzle *p = l->p;
    json_t *format = json_object_get(root, "format");
    json_t *title;
    json_t *summary;
    json_t *kernel;
    json_t *sizes;
    json_t *arguments;
    json_t *grid;
    json_t *block;
    json_t *cases;
    json_t *bonus = NULL;
    json_t *most = NULL;
    json_t *least = NULL;
    json_t *tolerance = NULL;
    if (json_integer_value(format) != FORMAT)
        return gs_fail(GS_ERROR_FORMAT, "%s \"format\": %d",
                       json_integer_value(format) > FORMAT
                           ? "it needs a later Gridstride; this one reads only"
                           : "it must be an object with",
                       FORMAT);
    GS_TRY(unpack(root, "{so so so so so so so so so s?o s?o s?o s?o}", "format", &format, "title",
                  &title, "summary", &summary, "kernel", &kernel, "sizes", &sizes, "arguments",
                  &arguments, "grid", &grid, "block", &block, "cases", &cases, "bonus", &bonus,
                  "at_most", &most, "at_least", &least, "tolerance", &tolerance));
    GS_TRY(read_string(l, title, "title", &p->title));
    GS_TRY(read_string(l, summary, "summary", &p->summary));
    GS_TRY(read_string(l, kernel, "kernel", &p->kernel));
    if (!gs_is_identifier(p->kernel))
        return gs_fail(GS_ERROR_FORMAT, "'kernel' must be a name that C would take");
    p->tolerance = tolerance ? json_number_value(tolerance) : default_tolerance;
    if ((tolerance && !json_is_number(tolerance)) || p->tolerance < 0)
        return gs_fail(GS_ERROR_FORMAT, "'tolerance' must be a number that is not negative");
    GS_TRY(in("sizes", read_sizes(l, sizes)));
    GS_TRY(read_arguments(l, arguments));
    GS_TRY(read_extents(l, grid, "grid", p->grid, &p->grid_text));
    GS_TRY(read_extents(l, block, "block", p->block, &p->block_text));
    GS_TRY(in("at_most", read_limits(l, most, false)));
    GS_TRY(in("at_least", read_limits(l, least, true)));
    GS_TRY(read_cases(l, cases, "cases", &p->cases));
    return bonus ? read_cases(l, bonus, "bonus", &p->bonus) : GS_OK;
}

gs_status puzzle_load(gs_arena *arena, puzzle *p) {
    const char *text;
    const char *path = gs_format(arena, "%s/puzzle.json", p->folder);
    json_error_t error;
    if (p->description)
        return GS_OK;
    GS_TRY(puzzle_read_file(arena, p, "puzzle.json", &text));
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        return gs_fail(GS_ERROR_FORMAT, "%s:%d: %s", path, error.line, error.text);
    gs_status status = in(path, read_root(&(loader){arena, p}, root));
    json_decref(root);
    p->description = status == GS_OK ? text : NULL;
    return status == GS_OK ? gs_arena_status(arena) : status;
}
