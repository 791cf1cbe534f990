/* One case: its inputs, its answers, and how a kernel's compare. */
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* As a float, a NaN that no arithmetic makes. */
enum { POISON = 0x7FC0DEAD, MAX_BLOCK_THREADS = 1024, MAX_BLOCK_DEPTH = 64, MAX_THREADS = 1 << 16 };

double puzzle_cell(const puzzle_array *a, uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    return a->argument->is_int ? (double)(int32_t)bits : (double)real;
}

bool puzzle_is_poison(const puzzle_array *a, uint32_t bits) {
    return !a->argument->value && bits == POISON;
}

static gs_status encode(const puzzle_array *a, double value, uint32_t *bits) {
    if (a->argument->is_int ? value != floor(value) || value < INT32_MIN || value > INT32_MAX
                            : !(fabs(value) < 0x1p127))
        return gs_fail(GS_ERROR_FORMAT, "%g is no %s", value,
                       a->argument->is_int ? "int" : "finite float");
    if (a->argument->is_int)
        *bits = (uint32_t)(int32_t)value;
    else
        memcpy(bits, &(float){(float)value}, sizeof *bits);
    return GS_OK;
}

static gs_status evaluate_at(const formula *f, formula_scope *scope, const puzzle_array *a,
                             int64_t cell, double *value) {
    int first = scope->count;
    GS_TRY(puzzle_declare_indices(scope, a->argument->rank));
    for (int d = a->argument->rank; d--; cell /= a->shape[d])
        scope->names[first + d].number = (double)(cell % a->shape[d]);
    gs_status status = formula_evaluate(f, scope, value);
    scope->count = first;
    return status;
}

static gs_status measure(const formula *const extents[3], formula_scope *scope, int64_t most,
                         int64_t *measured, int64_t *product) {
    *product = 1;
    for (int d = 0; d < 3; *product *= measured[d++]) {
        measured[d] = 1;
        GS_TRY(extents[d] ? formula_count(extents[d], scope, 1, most, &measured[d]) : GS_OK);
    }
    return *product <= most ? GS_OK
                            : gs_fail(GS_ERROR_FORMAT, "%" PRId64 " in all is more than %" PRId64,
                                      *product, most);
}

static double size_named(const formula_scope *sizes, const char *name) {
    const formula_name *each = sizes->names;
    while (strcmp(each->name, name) != 0)
        each++;
    return each->number;
}

static gs_status fill(gs_arena *arena, formula_scope *sizes, formula_scope *all, puzzle_array *a) {
    const puzzle_argument *from = a->argument;
    GS_TRY(measure(from->shape, sizes, PUZZLE_MAX_CELLS, a->shape, &a->count));
    size_t count = (size_t)a->count;
    double *cells = gs_arena_alloc(arena, count * sizeof *cells);
    double value;
    a->before = gs_arena_alloc(arena, count * sizeof *a->before);
    a->expected = gs_arena_alloc(arena, count * sizeof *a->expected);
    a->is_wrong = gs_arena_alloc(arena, count);
    if (!cells || !a->before || !a->expected || !a->is_wrong)
        return gs_fail_memory();
    if (!from->rank && !from->value)
        return encode(a, size_named(sizes, from->name), a->before);
    for (int64_t k = 0; k < a->count; k++) {
        a->before[k] = POISON;
        if (from->value) {
            GS_TRY(evaluate_at(from->value, all, a, k, &value));
            GS_TRY(encode(a, value, &a->before[k]));
        }
        cells[k] = a->expected[k] = puzzle_cell(a, a->before[k]);
    }
    a->judged = from->rank ? a->count : 0;
    return formula_declare(
        all, (formula_name){
                 from->name, from->rank, {a->shape[0], a->shape[1], a->shape[2]}, *cells, cells});
}

static gs_status answer(formula_scope *all, puzzle_array *a) {
    a->judged = 0;
    for (int64_t k = 0; k < a->count; k++) {
        double is_kept = 1;
        double value;
        uint32_t bits;
        GS_TRY(a->argument->keep ? evaluate_at(a->argument->keep, all, a, k, &is_kept) : GS_OK);
        if (is_kept == 0)
            continue;
        GS_TRY(evaluate_at(a->argument->expect, all, a, k, &value));
        GS_TRY(encode(a, value, &bits));
        a->expected[a->judged++] = puzzle_cell(a, bits);
    }
    return GS_OK;
}

/* On failure, `part` names what was being worked out. */
static gs_status work_out(gs_arena *arena, const puzzle *p, uint64_t seed, puzzle_trial *t,
                          const char **part) {
    formula_scope sizes = {0};
    int64_t threads, blocks, bound;
    for (int k = 0; k < p->size_count; k++)
        sizes.names[sizes.count++] =
            (formula_name){p->sizes[k].name, .number = (double)t->sizes[k]};
    formula_scope all = sizes;
    all.random = seed;
    *part = "block";
    GS_TRY(measure(p->block, &sizes, MAX_BLOCK_THREADS, t->block, &threads));
    if (t->block[2] > MAX_BLOCK_DEPTH)
        return gs_fail(GS_ERROR_FORMAT, "z is more than %d", MAX_BLOCK_DEPTH);
    *part = "grid";
    GS_TRY(measure(p->grid, &sizes, MAX_THREADS / threads, t->grid, &blocks));
    for (int k = 0; k < p->limit_count; k++) {
        *part = p->limits[k].counter;
        GS_TRY(formula_count(p->limits[k].bound, &sizes, 0, INT32_MAX, &bound));
        t->spent[k].bound = (uint64_t)bound;
    }
    for (int k = 0; k < p->argument_count; k++) {
        *part = p->arguments[k].name;
        t->arrays[k].argument = &p->arguments[k];
        GS_TRY(fill(arena, &sizes, &all, &t->arrays[k]));
    }
    for (int k = 0; k < p->argument_count; k++) {
        *part = p->arguments[k].name;
        GS_TRY(p->arguments[k].expect ? answer(&all, &t->arrays[k]) : GS_OK);
    }
    return GS_OK;
}

gs_status puzzle_set_trial(gs_arena *arena, const puzzle *p, const int64_t *sizes, uint64_t seed,
                           puzzle_trial *t) {
    const char *part;
    *t = (puzzle_trial){sizes};
    gs_status status = work_out(arena, p, seed, t, &part);
    return status == GS_OK ? GS_OK
                           : gs_fail(status, "%s/puzzle.json: with %s: %s: %s", p->folder,
                                     puzzle_spell_sizes(arena, p, t), part, gs_error_cause());
}

/* NaN agrees with nothing. */
static bool agrees(const puzzle *p, const puzzle_array *a, int64_t cell, double expected) {
    double tolerance = a->argument->is_int || !a->argument->expect ? 0 : p->tolerance;
    return fabs(puzzle_cell(a, a->after[cell]) - expected) <= tolerance * fmax(1, fabs(expected));
}

/* Puts each expected value where the kernel put it, if it did. */
static void follow_order(const puzzle *p, puzzle_array *a) {
    for (int64_t k = 0; k < a->judged; k++) {
        for (int64_t j = 0; j < a->judged && !agrees(p, a, k, a->expected[k]); j++) {
            double other = a->expected[j];
            if (agrees(p, a, k, other) && !agrees(p, a, j, other)) {
                a->expected[j] = a->expected[k];
                a->expected[k] = other;
            }
        }
    }
}

void puzzle_compare(const puzzle *p, puzzle_trial *t) {
    for (puzzle_array *a = t->arrays; a < t->arrays + p->argument_count; a++) {
        if (a->argument->keep)
            follow_order(p, a);
        for (int64_t k = a->judged; k--;)
            if ((a->is_wrong[k] = !agrees(p, a, k, a->expected[k]))) {
                a->wrong++;
                a->first_wrong = k;
            }
        t->wrong = a->wrong && !t->wrong ? a : t->wrong;
    }
}

bool puzzle_keeps(const puzzle_limit *limit, const puzzle_spent *spent) {
    return limit->is_least ? spent->count >= spent->bound : spent->count <= spent->bound;
}

const char *puzzle_spell_sizes(gs_arena *arena, const puzzle *p, const puzzle_trial *t) {
    gs_text out = {arena};
    for (int k = 0; k < p->size_count; k++)
        gs_text_format(&out, "%s%s %" PRId64, k ? ", " : "", p->sizes[k].name, t->sizes[k]);
    return gs_text_string(&out);
}

const char *puzzle_spell_extents(gs_arena *arena, const int64_t *extents, int rank,
                                 bool is_launch) {
    gs_text out = {arena};
    while (is_launch && rank > 1 && extents[rank - 1] == 1)
        rank--;
    for (int d = 0; d < rank; d++)
        gs_text_format(&out, "%s%" PRId64, d ? "x" : "", extents[d]);
    return gs_text_string(&out);
}
