/* One case of a puzzle: making its inputs, working out its answers, and comparing a kernel's
 * outputs with them. A cell is kept as its 32 bits, which is how the runner gets it, and is
 * compared as a double. */
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What an output starts as. As a float, it is a NaN that no arithmetic produces. */
enum { POISON = 0x7FC0DEAD };

enum { MAX_BLOCK_THREADS = 1024, MAX_BLOCK_DEPTH = 64, MAX_THREADS = 1 << 16 };

double puzzle_cell(const puzzle_array *a, uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    return a->argument->is_int ? (double)(int32_t)bits : (double)real;
}

bool puzzle_is_poison(const puzzle_array *a, uint32_t bits) {
    return !a->argument->value && bits == POISON;
}

/* Gives the bits of a value as a cell of the array, or fails if the array's type cannot hold it. */
static gs_status encode(const puzzle_array *a, double value, uint32_t *bits) {
    if (a->argument->is_int) {
        if (value != floor(value) || value < INT32_MIN || value > INT32_MAX)
            return gs_fail(GS_ERROR_FORMAT, "%g is not an int", value);
        *bits = (uint32_t)(int32_t)value;
        return GS_OK;
    }
    if (isnan(value) || fabs(value) >= 0x1p127)
        return gs_fail(GS_ERROR_FORMAT, "%g is not a finite float", value);
    float real = (float)value;
    memcpy(bits, &real, sizeof *bits);
    return GS_OK;
}

/* Evaluates a formula with i, j and k set to the indices of one of the array's cells. */
static gs_status evaluate_at(const formula *f, formula_scope *scope, const puzzle_array *a,
                             int64_t cell, double *value) {
    int first = scope->count;
    GS_TRY(puzzle_declare_indices(scope, a->argument->rank));
    for (int d = a->argument->rank - 1; d >= 0; d--) {
        scope->names[first + d].number = (double)(cell % a->shape[d]);
        cell /= a->shape[d];
    }
    gs_status status = formula_evaluate(f, scope, value);
    scope->count = first;
    return status;
}

/* Evaluates three extents, of which a missing one is 1. Their product may be at most `most`. */
static gs_status evaluate_extents(const formula *const extents[3], formula_scope *scope,
                                  int64_t most, int64_t *values, int64_t *product) {
    *product = 1;
    for (int d = 0; d < 3; d++) {
        values[d] = 1;
        if (extents[d])
            GS_TRY(formula_count(extents[d], scope, 1, most, &values[d]));
        *product *= values[d];
    }
    if (*product > most)
        return gs_fail(GS_ERROR_FORMAT,
                       "the extents multiply to %" PRId64 ", which is more than %" PRId64, *product,
                       most);
    return GS_OK;
}

static double size_named(const formula_scope *sizes, const char *name) {
    const formula_name *each = sizes->names;
    while (strcmp(each->name, name) != 0)
        each++;
    return each->number;
}

/* Gives an argument its shape and its starting cells, and adds it to the scope `all`. Until
 * make_answer says otherwise, it is expected to stay as it starts. */
static gs_status make_input(gs_arena *arena, formula_scope *sizes, formula_scope *all,
                            puzzle_array *a) {
    const puzzle_argument *argument = a->argument;
    GS_TRY(evaluate_extents(argument->shape, sizes, PUZZLE_MAX_CELLS, a->shape, &a->count));
    size_t count = (size_t)a->count;
    double *cells = gs_arena_alloc(arena, count * sizeof *cells);
    double value;
    a->before = gs_arena_alloc(arena, count * sizeof *a->before);
    a->expected = gs_arena_alloc(arena, count * sizeof *a->expected);
    a->is_wrong = gs_arena_alloc(arena, count);
    if (!cells || !a->before || !a->expected || !a->is_wrong)
        return gs_fail_memory();
    if (!argument->rank && !argument->value)
        return encode(a, size_named(sizes, argument->name), a->before);
    for (int64_t k = 0; k < a->count; k++) {
        a->before[k] = POISON;
        if (argument->value) {
            GS_TRY(evaluate_at(argument->value, all, a, k, &value));
            GS_TRY(encode(a, value, &a->before[k]));
        }
        cells[k] = puzzle_cell(a, a->before[k]);
        a->expected[k] = cells[k];
    }
    a->judged_count = argument->rank ? a->count : 0;
    const formula_name name = {.name = argument->name,
                               .rank = argument->rank,
                               .shape = {a->shape[0], a->shape[1], a->shape[2]},
                               .number = cells[0],
                               .cells = cells};
    return formula_declare(all, name);
}

static gs_status make_answer(formula_scope *all, puzzle_array *a) {
    a->judged_count = 0;
    for (int64_t k = 0; k < a->count; k++) {
        double is_kept = 1;
        double value;
        uint32_t bits;
        if (a->argument->keep)
            GS_TRY(evaluate_at(a->argument->keep, all, a, k, &is_kept));
        if (is_kept == 0)
            continue;
        GS_TRY(evaluate_at(a->argument->expect, all, a, k, &value));
        GS_TRY(encode(a, value, &bits));
        a->expected[a->judged_count++] = puzzle_cell(a, bits);
    }
    return GS_OK;
}

/* On failure, `part` names what was being worked out. */
static gs_status evaluate_case(gs_arena *arena, const puzzle *p, uint64_t seed, puzzle_case *c,
                               const char **part) {
    formula_scope sizes = {0};
    int64_t threads;
    int64_t blocks;
    int64_t bound;
    for (int k = 0; k < p->size_count; k++)
        sizes.names[sizes.count++] =
            (formula_name){.name = p->sizes[k].name, .number = (double)c->sizes[k]};
    formula_scope all = sizes;
    all.random = seed;
    *part = "block";
    GS_TRY(evaluate_extents(p->block, &sizes, MAX_BLOCK_THREADS, c->block, &threads));
    if (c->block[2] > MAX_BLOCK_DEPTH)
        return gs_fail(GS_ERROR_FORMAT, "the z extent is more than %d", MAX_BLOCK_DEPTH);
    *part = "grid";
    GS_TRY(evaluate_extents(p->grid, &sizes, MAX_THREADS / threads, c->grid, &blocks));
    for (int k = 0; k < p->limit_count; k++) {
        *part = p->limits[k].counter;
        GS_TRY(formula_count(p->limits[k].bound, &sizes, 0, INT32_MAX, &bound));
        c->spent[k].bound = (uint64_t)bound;
    }
    for (int k = 0; k < p->argument_count; k++) {
        *part = p->arguments[k].name;
        c->arrays[k].argument = &p->arguments[k];
        GS_TRY(make_input(arena, &sizes, &all, &c->arrays[k]));
    }
    for (int k = 0; k < p->argument_count; k++) {
        *part = p->arguments[k].name;
        if (p->arguments[k].expect)
            GS_TRY(make_answer(&all, &c->arrays[k]));
    }
    return GS_OK;
}

gs_status puzzle_prepare_case(gs_arena *arena, const puzzle *p, const int64_t *sizes, uint64_t seed,
                              puzzle_case *c) {
    const char *part;
    *c = (puzzle_case){.sizes = sizes};
    gs_status status = evaluate_case(arena, p, seed, c, &part);
    if (status == GS_OK)
        return GS_OK;
    return gs_fail(status, "%s/puzzle.json: with %s: %s: %s", p->folder,
                   puzzle_format_sizes(arena, p, c), part, gs_error_cause());
}

/* Only a float output may be a little off. NaN agrees with nothing. */
static bool agrees(const puzzle *p, const puzzle_array *a, int64_t cell, double expected) {
    double tolerance = a->argument->is_int || !a->argument->expect ? 0 : p->tolerance;
    return fabs(puzzle_cell(a, a->after[cell]) - expected) <= tolerance * fmax(1, fabs(expected));
}

/* For an output that may be in any order: moves each expected value to the cell in which the kernel
 * put it. The cells that still disagree afterwards are the wrong ones. */
static void match_order(const puzzle *p, puzzle_array *a) {
    for (int64_t k = 0; k < a->judged_count; k++) {
        for (int64_t j = 0; j < a->judged_count && !agrees(p, a, k, a->expected[k]); j++) {
            double other = a->expected[j];
            if (agrees(p, a, k, other) && !agrees(p, a, j, other)) {
                a->expected[j] = a->expected[k];
                a->expected[k] = other;
            }
        }
    }
}

void puzzle_compare(const puzzle *p, puzzle_case *c) {
    for (puzzle_array *a = c->arrays; a < c->arrays + p->argument_count; a++) {
        if (a->argument->keep)
            match_order(p, a);
        for (int64_t k = 0; k < a->judged_count; k++) {
            a->is_wrong[k] = !agrees(p, a, k, a->expected[k]);
            if (!a->is_wrong[k])
                continue;
            if (!a->wrong_count)
                a->first_wrong = k;
            a->wrong_count++;
        }
        if (a->wrong_count && !c->wrong_array)
            c->wrong_array = a;
    }
}

bool puzzle_is_within(const puzzle_limit *limit, const puzzle_spent *spent) {
    return limit->is_lower_bound ? spent->count >= spent->bound : spent->count <= spent->bound;
}

const char *puzzle_format_sizes(gs_arena *arena, const puzzle *p, const puzzle_case *c) {
    gs_text out = {.arena = arena};
    for (int k = 0; k < p->size_count; k++)
        gs_text_format(&out, "%s%s %" PRId64, k ? ", " : "", p->sizes[k].name, c->sizes[k]);
    return gs_text_string(&out);
}

const char *puzzle_format_extents(gs_arena *arena, const int64_t *extents, int rank,
                                  bool is_launch) {
    gs_text out = {.arena = arena};
    while (is_launch && rank > 1 && extents[rank - 1] == 1)
        rank--;
    for (int d = 0; d < rank; d++)
        gs_text_format(&out, "%s%" PRId64, d ? "x" : "", extents[d]);
    return gs_text_string(&out);
}
