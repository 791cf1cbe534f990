/* From the user's code and arguments to a job: the step that map, parallel_for and folds share. */
#ifndef GS_API_ELEMENT_H
#define GS_API_ELEMENT_H

#include "api/internal.h"
#include "dialect/translate.h"

typedef struct gs_element {
    /* Set by the caller. */
    gs_call *call;
    const char *code;
    const gs_arg *args;
    size_t arg_count;
    gs_builtin builtin;
    bool is_loop;    /* a parallel_for's body, to which all arrays are whole */
    bool is_stencil; /* the last argument is a stencil's source */
    bool wants_value;
    bool has_no_shape;       /* no destination or source gives one, so subscripts may */
    const gs_struct *result; /* the destination's struct type, which the code may name */
    gs_shape shape;          /* starts as the destination's; parsing widens it to the arrays' */

    /* One variable and one array for each argument; the variables of the indices follow. */
    gs_variable *variables;
    gs_array *arrays;
    gs_translation translation;
} gs_element;

/* "i0" for axis 0 and so on; "i" for GS_FLAT_INDEX. */
const char *gs_index_name(int axis);

/* Checks the arguments and translates the code. It needs no stream. */
gs_status gs_element_parse(gs_element *element, const gs_code_options *options);

/* Parses code that has a value and no destination, and gives what gs_map_result does. */
gs_status gs_element_describe(gs_element *element, const gs_code_options *options, gs_dtype *dtype,
                              int *ndim, int64_t *shape);

/* Checks that the stream can reach every array. */
gs_status gs_element_use(gs_element *element);

/* An error if the code, which messages call `what`, writes an array. */
gs_status gs_element_forbid_writes(gs_element *element, const char *what);

/* Replaces the arguments by a copy, in the call's arena, that has `arg` at its end. */
gs_status gs_element_append(gs_element *element, gs_arg arg);

/* Makes copies of the inputs that writing `output` would disturb. With `in_step`, an input that
 * lies exactly on it is safe, since each element is read before it is written. */
gs_status gs_element_protect(gs_element *element, const gs_array *output, bool in_step);

/* Fills in the job, but for its declarations, and does not simplify it. If the code has a value, it
 * is converted to `value` and operand 0 is `dst`. Adds copies for whole arrays that are not packed;
 * gs_element_write_back adds those that go after the job. */
gs_status gs_element_build(gs_element *element, gs_job *job, const gs_array *dst, gs_type value);
gs_status gs_element_write_back(gs_element *element);

/* The same for a job whose value a back end takes as it comes, so that operand 0 is no memory. This
 * one has its declarations. */
gs_status gs_element_build_value(gs_element *element, gs_job *job, gs_dtype value);

static inline bool gs_variable_is_array(const gs_variable *variable) {
    return variable->kind != GS_VARIABLE_SCALAR && variable->kind != GS_VARIABLE_INPUT;
}

#endif
