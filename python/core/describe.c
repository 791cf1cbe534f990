/* A call with no `out` would parse its expression twice: once for the result's type and shape, and
 * once to run it. So the first answer is remembered. The GIL guards the table. */
#include "core.h"

enum { ANSWERS = 32, QUESTION_BYTES = 512, NO_OPERATOR = -1 };

typedef struct question {
    size_t length; /* more than there is room for, if it is not to be remembered */
    char bytes[QUESTION_BYTES];
} question;

static struct answer {
    question asked;
    gs_dtype dtype;
    extents shape;
} answers[ANSWERS];

static void add(question *q, const void *bytes, size_t length) {
    if (q->length + length <= QUESTION_BYTES)
        memcpy(q->bytes + q->length, bytes, length);
    q->length += length;
}

/* All that the answer can depend on; false if that takes in a header or a struct, or is long. */
static bool ask(question *q, const char *text, const arguments *args, const gs_op *op,
                const gs_code_options *options) {
    q->length = 0;
    add(q, &(int){op ? (int)op->kind : NO_OPERATOR}, sizeof(int));
    add(q, text, strlen(text) + 1);
    for (const gs_arg *arg = args->each; arg < args->each + args->count; arg++) {
        const gs_array *array = arg->kind == GS_ARG_ARRAY ? arg->pointer : NULL;
        const int64_t facts[] = {arg->kind, array ? gs_array_dtype(array) : arg->dtype,
                                 array ? gs_array_ndim(array) : arg->integer};
        if (arg->type || facts[1] == GS_STRUCT)
            return false;
        add(q, arg->name, strlen(arg->name) + 1);
        add(q, facts, sizeof facts);
        if (array)
            add(q, gs_array_shape(array), (size_t)facts[2] * sizeof(int64_t));
    }
    return !options->header && q->length <= QUESTION_BYTES;
}

bool describe_map(gs_dtype *dtype, extents *shape, const char *text, const arguments *args,
                  const gs_op *op, const gs_code_options *options) {
    static unsigned oldest;
    question q;
    const bool is_plain = ask(&q, text, args, op, options);
    for (const struct answer *each = answers; is_plain && each < answers + ANSWERS; each++) {
        if (each->asked.length == q.length && memcmp(each->asked.bytes, q.bytes, q.length) == 0) {
            *dtype = each->dtype;
            *shape = each->shape;
            return true;
        }
    }
    gs_status status = op ? gs_map_fold_result(dtype, &shape->count, shape->each, text, args->each,
                                               args->count, op, options)
                          : gs_map_result(dtype, &shape->count, shape->each, text, args->each,
                                          args->count, options);
    if (!succeeded(status))
        return false;
    if (is_plain)
        answers[oldest++ % ANSWERS] = (struct answer){q, *dtype, *shape};
    return true;
}
