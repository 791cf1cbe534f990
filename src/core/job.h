/* Work as the back ends get it: checked, never empty, and with as few dimensions as it can have. */
#ifndef GS_CORE_JOB_H
#define GS_CORE_JOB_H

#include "common/random.h"
#include "core/array.h"
#include "jit/source.h"

#include <gridstride/algorithm.h>

/* A fold has at least one kept and one folded dimension, so it may need one more than an array. */
enum { GS_JOB_DIMS = GS_MAX_DIMS + 1, GS_MAX_OPERANDS = GS_MAX_ARGS + GS_MAX_DIMS + 8 };
enum { GS_MAX_ACCUMULATOR_BYTES = 256 };

/* Bits of an operand's role. An index has no memory: its value is its address. */
enum { GS_READ = 1, GS_WRITE = 2, GS_INDEX = 4 };

typedef struct gs_operand {
    char *data;
    gs_dtype dtype;
    int size, alignment;
    unsigned role;
    int64_t strides[GS_JOB_DIMS];
} gs_operand;

/* Element functions that the CPU has without a compiler. Each writes operand 0. */
typedef enum gs_builtin {
    GS_BUILTIN_NONE,
    GS_BUILTIN_COPY,    /* operand 1, converted */
    GS_BUILTIN_FILL,    /* the scalar, converted */
    GS_BUILTIN_IOTA,    /* the first scalar plus operand 1 times the second */
    GS_BUILTIN_PRODUCT, /* operand 1 times operand 2, each converted first */
    GS_BUILTIN_UNEQUAL, /* operand 1 != operand 2, of one type */
    GS_BUILTIN_DISTINCT /* the same, but NaN equals NaN */
} gs_builtin;

/* Each scalar starts on a multiple of this. */
enum { GS_SCALAR_ALIGNMENT = 16 };

/* A function applied at every point of a shape. `declarations`, `element` and `closing`, in that
 * order, are text that both C and NVRTC take, and that defines:
 *
 *   gs_t0, gs_t1, ...   the operands' types
 *   gs_scalars          the layout of `scalars`
 *   gs_element(const gs_scalars *, gs_t0 *, gs_t1 *, ...)
 */
typedef struct gs_job {
    int ndim;
    int64_t shape[GS_JOB_DIMS];
    int operand_count;
    gs_operand *operands;
    char *scalars;
    int scalars_size;
    gs_builtin builtin;
    gs_dtype scalar_dtype; /* of a built-in's scalars */
    bool has_effects;      /* it writes more than its operands */
    bool is_costly;        /* one element may take long, so even a few are worth sharing out */
    const char *declarations, *element, *closing;
    const gs_source *source; /* the user's part in that text */
} gs_job;

/* A reduction or a scan of a job's values. Operand 0 is the destination, but gs_t0 is gs_value.
 * With `operator_text` after the declarations, the job's text also defines what common/operator.h
 * does under the prefix gs_op_, and:
 *
 *   gs_value, gs_result   the types that go in and come out
 *   gs_op_finish(acc)     the one from the other
 */
typedef struct gs_fold {
    gs_job job;
    int kept;    /* the dimensions before this one are kept, and the rest are folded */
    bool across; /* neighbours in memory go to different results */
    bool is_scan, exclusive;
    gs_op_kind op;
    bool commutative;
    gs_dtype value_dtype;
    int value_size, acc_size, acc_alignment;
    const char *operator_text;
} gs_fold;

/* Random numbers into operand 0, in C order. Here gs_element(draws, k) gives a block's k-th. */
typedef struct gs_random {
    gs_job job;
    gs_draw draw;
    gs_sequence sequence;
} gs_random;

gs_operand gs_operand_of(const gs_array *array, unsigned role);

/* The product of the extents of dimensions [first, last). */
int64_t gs_job_count(const gs_job *job, int first, int last);

/* Merges what dimensions it can, leaving at least one; with `reorder`, in the order of memory. */
void gs_job_simplify(gs_job *job, bool reorder);

/* The same for a fold: moves the dimensions in the mask last, and sets `kept` and `across`. */
void gs_fold_simplify(gs_fold *fold, unsigned folded);

/* Whether a simplified map writes one array from another whose neighbours lie along a different
 * dimension, so that it should go in tiles. If so `split` is the same job in three groups of
 * dimensions: others; from `*rows` on, those that run through the source; and from `*cols` on,
 * those that run through the destination. Its operands are `operands`. */
bool gs_job_transposes(const gs_job *job, gs_job *split, gs_operand operands[2], int *rows,
                       int *cols);

static inline bool gs_op_finds_place(gs_op_kind op) {
    return op == GS_OP_ARGMIN || op == GS_OP_ARGMAX;
}

/* Elements that one block of a sequence yields; a complex one takes two draws. */
int gs_random_per_block(const gs_random *random);

/* The type that elements are drawn in, before they are converted to the destination's. */
gs_dtype gs_random_type(const gs_random *random);

#endif
