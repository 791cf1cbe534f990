/* Parses what stands between square brackets: one index, as in C, or one for each axis of an array.
 *
 * A whole array reaches the code as a pointer to its elements in C order, so M[j, k] becomes M[j *
 * columns + k]. The extents are passed with the scalars, so one kernel serves every shape.
 * Subscripts of the form `i + 1` are also listed, for api/span.c to infer a shape from. */
#include "base/string.h"
#include "dialect/parser.h"

#include <stdlib.h>

/* The whole array, if the value is just its name. Otherwise NULL: a pointer into an array, or a
 * field of one, has no axes. */
static gs_variable *whole_array(gs_value value) {
    return value.is_whole ? value.variable : NULL;
}

/* Whether the next index is exactly `i`, `i + 1`, `i0 - 2` or the like. If so, sets the index and
 * the offset in `found`. Consumes nothing. */
static bool peek_position(gs_parser *p, gs_subscript *found) {
    if (p->token.kind != GS_TOKEN_NAME)
        return false;
    const char *name = gs_token_text(p, p->token);
    found->index = gs_parse_local(p, name) ? NULL : gs_parse_variable(p, name);
    if (!found->index || found->index->kind != GS_VARIABLE_INPUT)
        return false;
    gs_token next = gs_token_next(p->token);
    if (gs_token_is(next, "+") || gs_token_is(next, "-")) {
        gs_token number = gs_token_next(next);
        char *end;
        int64_t distance = strtoll(number.start, &end, 0);
        if (number.kind != GS_TOKEN_NUMBER || end != number.start + number.length)
            return false;
        found->offset = gs_token_is(next, "+") ? distance : -distance;
        next = gs_token_next(number);
    }
    return gs_token_is(next, "]") || gs_token_is(next, ",");
}

/* Appends a subscript to the translation's list. */
static void note_position(gs_parser *p, gs_subscript position) {
    gs_subscript *kept = gs_parse_alloc(p, sizeof *kept);
    *kept = position;
    if (p->last_subscript)
        p->last_subscript->next = kept;
    else
        p->translation->subscripts = kept;
    p->last_subscript = kept;
}

static gs_value parse_index(gs_parser *p, const gs_variable *array) {
    gs_value index = gs_parse_assignment(p);
    if (array && index.literal && index.integer < 0)
        gs_parse_fail(p, index.at,
                      "a negative index does not count from the end, as it would in NumPy; pass "
                      "the length as n, and write %s[n - 1]",
                      array->name);
    return index;
}

static _Noreturn void fail_count(gs_parser *p, gs_value pointer, int count) {
    const gs_variable *array = whole_array(pointer);
    if (!array)
        gs_parse_fail(p, pointer.at,
                      "only an array that is an argument takes several indices; for a C array, "
                      "write a[j][k]");
    gs_parse_fail(p, pointer.at,
                  "'%s' has %d dimension%s, but %d indices; give one for each, or one flat index",
                  array->name, array->ndim, gs_plural(array->ndim), count);
}

/* Extends `flat`, the flat index over the axes before `axis`, with `next`, the index along
 * `axis`. */
static gs_value add_axis(gs_parser *p, gs_variable *array, int axis, gs_value flat, gs_value next) {
    array->needs_extents = true;
    return gs_value_make(p, GS_I64, flat, next,
                         "((gs_i64)%s * gs_s->" GS_USER_PREFIX GS_EXTENT_NAME " + (gs_i64)%s)",
                         gs_value_index(p, flat), axis, array->name, gs_value_index(p, next));
}

gs_value gs_parse_subscript(gs_parser *p, gs_value pointer) {
    gs_variable *array = whole_array(pointer);
    gs_value indices[GS_MAX_DIMS];
    gs_subscript positions[GS_MAX_DIMS];
    int count = 0;
    int assignments = 0; /* the indices that assign something and are followed by a comma */
    do {
        if (count == GS_MAX_DIMS)
            gs_parse_fail(p, p->token.start, "an array has at most %d dimensions", GS_MAX_DIMS);
        positions[count] = (gs_subscript){.array = array, .axis = count};
        if (!array || !peek_position(p, &positions[count]))
            positions[count].index = NULL;
        int before = p->assignments;
        indices[count++] = parse_index(p, array);
        if (p->assignments > before && gs_token_is(p->token, ","))
            assignments++;
    } while (gs_parse_accept(p, ","));
    gs_parse_expect(p, "]");

    bool has_axes = array && count > 1 && count == array->ndim;
    /* If every comma follows an assignment, they are C's comma operator: x[k = f(i), k + 1]. */
    if (!has_axes && assignments != count - 1)
        fail_count(p, pointer, count);
    gs_value flat = indices[0];
    for (int axis = 1; axis < count; axis++)
        flat = has_axes ? add_axis(p, array, axis, flat, indices[axis])
                        : gs_apply_comma(p, flat, indices[axis]);
    if (count == 1)
        positions[0].axis = GS_FLAT_INDEX;
    for (int axis = 0; axis < count && (has_axes || count == 1); axis++)
        if (positions[axis].index)
            note_position(p, positions[axis]);
    return gs_apply_subscript(p, pointer, flat);
}
