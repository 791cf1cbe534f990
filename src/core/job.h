/* Maps, folds and random fills as the back ends receive them.
 *
 * A job is a shape, a list of operands with strides, some scalars, and the source text of a
 * function to apply at each point of the shape. By the time a back end sees a job it has been
 * checked, is not empty, and has been merged into as few dimensions as possible. */
#ifndef GS_CORE_JOB_H
#define GS_CORE_JOB_H

#include "common/modes.h"
#include "common/random.h"
#include "core/array.h"
#include "jit/source.h"

#include <gridstride/algorithm.h>

/* A fold has at least one kept and one folded dimension, so it may need one more than an array. */
enum { GS_JOB_DIMS = GS_MAX_DIMS + 1, GS_MAX_OPERANDS = GS_MAX_ARGS + GS_MAX_DIMS + 8 };
enum { GS_MAX_ACCUMULATOR_BYTES = 256 };

/* An array as a job sees it. `role` is made of GS_READ and GS_WRITE, or is GS_INDEX. An index has
 * no memory: its value at a point is the address that `data` and `strides` give there. So it
 * survives the reordering and merging of dimensions like any other operand. */
typedef struct gs_operand {
    char *data;
    gs_dtype dtype;
    int size, alignment; /* of one element, in bytes */
    unsigned role;
    int64_t strides[GS_JOB_DIMS]; /* in bytes */
} gs_operand;

/* The element functions that the CPU back end can run without a compiler. Each writes operand 0. */
typedef enum gs_builtin {
    GS_BUILTIN_NONE,
    GS_BUILTIN_COPY,    /* operand 1, converted */
    GS_BUILTIN_FILL,    /* the scalar, converted */
    GS_BUILTIN_IOTA,    /* the first scalar plus operand 1 times the second */
    GS_BUILTIN_PRODUCT, /* operand 1 times operand 2, each converted first */
    GS_BUILTIN_UNEQUAL, /* operand 1 != operand 2, of one type */
    GS_BUILTIN_DISTINCT /* operand 1 != operand 2, except that NaN equals NaN */
} gs_builtin;

/* Each scalar in a job's `scalars` starts on a multiple of this many bytes. */
enum { GS_SCALAR_ALIGNMENT = 16 };

/* A function applied at every point of a shape. `declarations`, `element` and `closing`, joined in
 * that order, are source text that compiles both as C and under NVRTC. The text defines:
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
    const gs_source *source; /* the user's code and headers within that text */
} gs_job;

/* A reduction or a scan of a job's values. Operand 0 is the destination, but gs_element writes the
 * value to be folded through its first pointer, so gs_t0 is gs_value. `operator_text` goes after
 * the declarations. The job's text then also defines the names of common/operator.h with the prefix
 * gs_op_, and:
 *
 *   gs_value            the type of the values that are folded
 *   gs_result           the type of the destination
 *   gs_op_finish(acc)   converts an accumulator to a gs_result
 */
typedef struct gs_fold {
    gs_job job;
    int kept;    /* the dimensions before this one are kept, and the rest are folded */
    bool across; /* neighbours in memory go to different results */
    bool is_scan, exclusive;
    gs_op_kind op;
    bool commutative;
    gs_dtype value_dtype;
    int value_size, acc_size, acc_alignment; /* of a value and of an accumulator, in bytes */
    const char *operator_text;
} gs_fold;

/* Fills operand 0 with random numbers, in C order. The generator yields a block of draws at a time,
 * and here gs_element(draws, k) gives the k-th element of such a block. */
typedef struct gs_random {
    gs_job job;
    gs_draw draw;
    gs_sequence sequence;
} gs_random;

/* Describes an array as an operand with the given role. */
gs_operand gs_operand_of(const gs_array *array, unsigned role);

/* The product of the extents of dimensions [first, last). */
int64_t gs_job_count(const gs_job *job, int first, int last);

/* Drops dimensions of extent 1 and merges those that it can, leaving at least one. With `reorder`,
 * first sorts the dimensions so that the last moves through memory in the smallest steps. */
void gs_job_simplify(gs_job *job, bool reorder);

/* Simplifies a fold's job as gs_job_simplify does, but in two groups: the kept dimensions, and then
 * those whose bit is set in `folded`. Sets `kept` and `across`. */
void gs_fold_simplify(gs_fold *fold, unsigned folded);

/* Whether a simplified map is in effect a transpose, and so should run in tiles: it writes one
 * array from another whose neighbouring elements lie along a different dimension. If so, `split`
 * becomes the same job, with its operands stored in `operands` and its dimensions in three groups:
 *
 *   [0, *rows)       the batch
 *   [*rows, *cols)   those along which the source moves in small steps
 *   [*cols, ndim)    those along which the destination moves in small steps
 */
bool gs_job_transposes(const gs_job *job, gs_job *split, gs_operand operands[2], int *rows,
                       int *cols);

/* Whether the operator yields a position instead of a value. */
static inline bool gs_op_finds_place(gs_op_kind op) {
    return op == GS_OP_ARGMIN || op == GS_OP_ARGMAX;
}

/* The number of elements that one block of draws yields. A complex element takes two draws. */
int gs_random_per_block(const gs_random *random);

/* The type that elements are drawn in, before they are converted to the destination's. */
gs_dtype gs_random_type(const gs_random *random);

#endif
