/* Reading puzzle.json, and checking all that can be checked without the sizes of a case. A teacher
 * writes that file by hand, so every error says which key it is about. */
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
    formula_scope sizes;     /* for shapes, the launch and the budget */
    formula_scope arguments; /* for cells: the sizes, and the arguments that have been read */
} loader;

/* If `status` is a failure, puts "context: " before its message. */
static gs_status within(const char *context, gs_status status) {
    return status == GS_OK ? GS_OK : gs_fail(status, "%s: %s", context, gs_error_cause());
}

/* Jansson's json_unpack, with plainer errors, and refusing unknown keys. In the format, "so" is a
 * key and its value, "s?o" is an optional one, and "I" is an integer. */
static gs_status unpack(json_t *object, const char *format, ...) {
    json_error_t error;
    va_list list;
    va_start(list, format);
    int result = json_vunpack_ex(object, &error, JSON_STRICT, format, list);
    va_end(list);
    if (result == 0)
        return GS_OK;
    const char *unknown = strstr(error.text, "left unpacked: ");
    if (unknown)
        return gs_fail(GS_ERROR_FORMAT, "'%s' is not a known key", strchr(unknown, ':') + 2);
    const char *missing = strstr(error.text, "not found: ");
    if (missing)
        return gs_fail(GS_ERROR_FORMAT, "'%s' is missing", strchr(missing, ':') + 2);
    return gs_fail(GS_ERROR_FORMAT, "%s", error.text);
}

static gs_status read_string(loader *l, const json_t *json, const char *key, const char **string) {
    if (!json_string_length(json))
        return gs_fail(GS_ERROR_FORMAT, "'%s' must be a string that is not empty", key);
    *string = gs_format(l->arena, "%s", json_string_value(json));
    return GS_OK;
}

static gs_status need_list(const json_t *json, const char *key, size_t most) {
    if (!json_array_size(json) || json_array_size(json) > most)
        return gs_fail(GS_ERROR_FORMAT, "'%s' must be a list of 1 to %zu items", key, most);
    return GS_OK;
}

/* Returns a string or a number as text, and anything else as "". */
static const char *text_of(loader *l, const json_t *json) {
    if (json_is_number(json))
        return gs_format(l->arena, "%.17g", json_number_value(json));
    return json_is_string(json) ? gs_format(l->arena, "%s", json_string_value(json)) : "";
}

/* Leaves `*f` as it is if `json` is NULL, which means that the key is absent. */
static gs_status read_formula(loader *l, const json_t *json, const char *key,
                              const formula_scope *scope, const formula **f) {
    if (!json)
        return GS_OK;
    if (!json_is_number(json) && !json_is_string(json))
        return gs_fail(GS_ERROR_FORMAT, "'%s' must be a number, or a formula in quotes", key);
    bool may_be_random = strcmp(key, "value") == 0;
    return within(key, formula_read(l->arena, text_of(l, json), scope, may_be_random, f));
}

/* Reads a list of up to three formulas. It also gives them as text, such as "size x 2". */
static gs_status read_extents(loader *l, const json_t *list, const char *key,
                              const formula *extents[3], const char **spelled) {
    gs_text text = {.arena = l->arena};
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
        json_int_t least;
        json_int_t most;
        if (unpack(range, "[II]", &least, &most) || least < 0 || most < least || most > INT32_MAX)
            return gs_fail(GS_ERROR_FORMAT, "'%s' must be a range of counts, like [1, 32]", name);
        puzzle_size *size = &l->p->sizes[l->p->size_count++];
        *size =
            (puzzle_size){.name = gs_format(l->arena, "%s", name), .least = least, .most = most};
        GS_TRY(formula_declare(&l->sizes, (formula_name){.name = size->name}));
    }
    l->arguments = l->sizes;
    return GS_OK;
}

gs_status puzzle_declare_indices(formula_scope *scope, int rank) {
    static const char *const names[FORMULA_MAX_RANK] = {"i", "j", "k"};
    for (int d = 0; d < rank && d < FORMULA_MAX_RANK; d++)
        GS_TRY(formula_declare(scope, (formula_name){.name = names[d]}));
    return GS_OK;
}

/* Reads an argument's formula that is evaluated for each cell, and so may use the cell's indices.
 */
static gs_status read_per_cell(loader *l, const json_t *json, const char *key, int rank,
                               const formula **f) {
    formula_scope scope = l->arguments;
    GS_TRY(puzzle_declare_indices(&scope, rank));
    return read_formula(l, json_object_get(json, key), key, &scope, f);
}

/* An argument with no shape and no value passes the size of the same name. */
static gs_status check_is_size(const loader *l, const puzzle_argument *a) {
    for (const puzzle_argument *earlier = l->p->arguments; earlier < a; earlier++)
        if (strcmp(earlier->name, a->name) == 0)
            return gs_fail(GS_ERROR_FORMAT, "the name '%s' is taken", a->name);
    for (int k = 0; k < l->p->size_count; k++)
        if (strcmp(l->p->sizes[k].name, a->name) == 0)
            return GS_OK;
    return gs_fail(GS_ERROR_FORMAT, "'%s' is not one of the sizes, so it needs a shape or a value",
                   a->name);
}

/* Reads all but the argument's "expect" and "keep", which may refer to later arguments. */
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
    if (shape)
        GS_TRY(read_extents(l, shape, "shape", a->shape, &(const char *){NULL}));
    a->rank = (int)json_array_size(shape);
    GS_TRY(read_per_cell(l, json, "value", a->rank, &a->value));
    if (expect && !shape)
        return gs_fail(GS_ERROR_FORMAT, "only an array can have 'expect'; give it a shape");
    if (keep && (!expect || a->rank != 1))
        return gs_fail(GS_ERROR_FORMAT, "'keep' needs 'expect', and a shape of one dimension");
    if (shape && !value && !expect)
        return gs_fail(GS_ERROR_FORMAT, "an array needs 'value', 'expect' or both");
    if (!shape && !value)
        return check_is_size(l, a);
    return formula_declare(&l->arguments, (formula_name){.name = a->name, .rank = a->rank});
}

static gs_status read_arguments(loader *l, const json_t *list) {
    puzzle *p = l->p;
    bool has_output = false;
    GS_TRY(need_list(list, "arguments", PUZZLE_MAX_ARGUMENTS));
    p->argument_count = (int)json_array_size(list);
    for (int k = 0; k < p->argument_count; k++)
        GS_TRY(within(gs_format(l->arena, "argument %d", k + 1),
                      read_argument(l, json_array_get(list, k), &p->arguments[k])));
    for (puzzle_argument *a = p->arguments; a < p->arguments + p->argument_count; a++) {
        const json_t *json = json_array_get(list, a - p->arguments);
        GS_TRY(within(a->name, read_per_cell(l, json, "expect", a->rank, &a->expect)));
        GS_TRY(within(a->name, read_per_cell(l, json, "keep", a->rank, &a->keep)));
        if (a->expect)
            has_output = true;
    }
    return has_output ? GS_OK
                      : gs_fail(GS_ERROR_FORMAT,
                                "the puzzle has no output, because no argument has 'expect'");
}

static bool find_among(puzzle_limit *limit, const char *name, const char *const *names, int count) {
    for (int k = 0; k < count; k++) {
        if (strcmp(names[k], name) == 0) {
            limit->counter = names[k];
            limit->index = k;
            return true;
        }
    }
    return false;
}

static gs_status find_counter(puzzle_limit *limit, const char *name) {
    limit->is_maximum = find_among(limit, name, report_maximum_names, REPORT_MAXIMUM_COUNT);
    if (limit->is_maximum || find_among(limit, name, report_counter_names, REPORT_COUNTER_COUNT))
        return GS_OK;
    return gs_fail(GS_ERROR_FORMAT,
                   "'%s' is not one of the profiler's counters, such as global_load_sectors or "
                   "max_global_reads_per_thread",
                   name);
}

static gs_status read_limits(loader *l, json_t *limits, bool is_lower_bound) {
    const char *name;
    json_t *bound;
    if (limits && !json_is_object(limits))
        return gs_fail(GS_ERROR_FORMAT, "it must be an object");
    json_object_foreach(limits, name, bound) {
        if (l->p->limit_count == PUZZLE_MAX_LIMITS)
            return gs_fail(GS_ERROR_FORMAT, "there are more than %d limits", PUZZLE_MAX_LIMITS);
        puzzle_limit *limit = &l->p->limits[l->p->limit_count++];
        *limit = (puzzle_limit){.text = text_of(l, bound), .is_lower_bound = is_lower_bound};
        GS_TRY(find_counter(limit, name));
        if (is_lower_bound && limit->is_maximum)
            return gs_fail(GS_ERROR_FORMAT, "%s can only be in 'at_most'", name);
        GS_TRY(read_formula(l, bound, name, &l->sizes, &limit->bound));
    }
    return GS_OK;
}

/* A bonus case may lie outside the sizes' ranges. */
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
    if (json_object_size(json) != (size_t)p->size_count)
        return gs_fail(GS_ERROR_FORMAT, "it has a key that is not one of the sizes");
    return GS_OK;
}

static gs_status read_cases(loader *l, const json_t *list, const char *key,
                            puzzle_case_list *cases) {
    GS_TRY(need_list(list, key, PUZZLE_MAX_CASES));
    cases->count = (int)json_array_size(list);
    const bool is_bonus = cases == &l->p->bonus;
    for (int k = 0; k < cases->count; k++) {
        const char *context = gs_format(l->arena, "item %d of '%s'", k + 1, key);
        GS_TRY(
            within(context, read_case(l->p, json_array_get(list, k), is_bonus, cases->sizes[k])));
    }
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
    if (json_integer_value(format) > FORMAT)
        return gs_fail(GS_ERROR_FORMAT,
                       "it needs a later Gridstride; this one reads only \"format\": %d", FORMAT);
    if (json_integer_value(format) != FORMAT)
        return gs_fail(GS_ERROR_FORMAT, "it must be an object with \"format\": %d", FORMAT);
    GS_TRY(unpack(root, "{so so so so so so so so so s?o s?o s?o s?o}", "format", &format, "title",
                  &title, "summary", &summary, "kernel", &kernel, "sizes", &sizes, "arguments",
                  &arguments, "grid", &grid, "block", &block, "cases", &cases, "bonus", &bonus,
                  "at_most", &most, "at_least", &least, "tolerance", &tolerance));
    GS_TRY(read_string(l, title, "title", &p->title));
    GS_TRY(read_string(l, summary, "summary", &p->summary));
    GS_TRY(read_string(l, kernel, "kernel", &p->kernel));
    if (!gs_is_identifier(p->kernel))
        return gs_fail(GS_ERROR_FORMAT, "'kernel' must be a name that is valid in C");
    p->tolerance = tolerance ? json_number_value(tolerance) : default_tolerance;
    if ((tolerance && !json_is_number(tolerance)) || p->tolerance < 0)
        return gs_fail(GS_ERROR_FORMAT, "'tolerance' must be a number that is not negative");
    GS_TRY(within("sizes", read_sizes(l, sizes)));
    GS_TRY(read_arguments(l, arguments));
    GS_TRY(read_extents(l, grid, "grid", p->grid, &p->grid_text));
    GS_TRY(read_extents(l, block, "block", p->block, &p->block_text));
    GS_TRY(within("at_most", read_limits(l, most, false)));
    GS_TRY(within("at_least", read_limits(l, least, true)));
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
    gs_status status = within(path, read_root(&(loader){.arena = arena, .p = p}, root));
    json_decref(root);
    GS_TRY(status);
    p->description = text;
    return gs_arena_status(arena);
}
