/* Simplifies the shapes of jobs. Fewer dimensions mean less index arithmetic in a kernel, so a
 * contiguous array of any shape should reach a back end as one row. Simplifying takes two steps:
 * arrange() decides the new dimensions, and apply() rewrites the operands' strides to match. */
#include "core/job.h"

#include "base/integer.h"

enum {
    DESTINATION = 0, /* the number of the operand that is written */
    FIRST_INPUT = 1,
    KEEP_ORDER = -1, /* given instead of an operand to sort dimensions by */
    NO_DIMENSION = -1
};

gs_operand gs_operand_of(const gs_array *array, unsigned role) {
    gs_operand operand = {.data = array->data,
                          .dtype = array->type.dtype,
                          .size = gs_type_size(array->type),
                          .alignment = gs_type_alignment(array->type),
                          .role = role};
    for (int d = 0; d < array->shape.ndim; d++)
        operand.strides[d] = array->strides[d];
    return operand;
}

int64_t gs_job_count(const gs_job *job, int first, int last) {
    int64_t count = 1;
    for (int d = first; d < last; d++)
        count *= job->shape[d];
    return count;
}

/* Whether dimension `a` moves through memory in smaller steps than dimension `b`. The first operand
 * that moves along both decides. The search for it starts at operand `sort_by` and wraps round. */
static bool is_faster(const gs_job *job, int sort_by, int a, int b) {
    for (int k = 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[(sort_by + k) % job->operand_count];
        if (operand->role != GS_INDEX && operand->strides[a] && operand->strides[b])
            return gs_magnitude(operand->strides[a]) < gs_magnitude(operand->strides[b]);
    }
    return false;
}

/* Whether, in every operand, one step along `outer` equals a whole pass along `inner`. The two
 * dimensions can then be merged. */
static bool can_merge(const gs_job *job, int outer, int inner) {
    for (int k = 0; k < job->operand_count; k++) {
        const int64_t *strides = job->operands[k].strides;
        if (strides[outer] != strides[inner] * job->shape[inner])
            return false;
    }
    return true;
}

/* The dimensions of a simplified job. */
typedef struct arrangement {
    int ndim;
    int from[GS_JOB_DIMS]; /* the old dimension whose strides each takes, or NO_DIMENSION */
    int64_t shape[GS_JOB_DIMS];
} arrangement;

/* Appends the job's dimensions in `mask` to `out`, as one group of at least one dimension. They are
 * sorted from the largest steps to the smallest in operand `sort_by`, unless that is KEEP_ORDER.
 * Neighbours are then merged where they can be. */
static void arrange(arrangement *out, const gs_job *job, unsigned mask, int sort_by) {
    int order[GS_JOB_DIMS];
    int count = 0;
    for (int d = 0; d < job->ndim; d++) {
        if (!(mask >> d & 1) || job->shape[d] == 1)
            continue;
        int k = count++;
        while (sort_by != KEEP_ORDER && k > 0 && is_faster(job, sort_by, order[k - 1], d)) {
            order[k] = order[k - 1];
            k--;
        }
        order[k] = d;
    }
    if (count == 0) {
        out->from[out->ndim] = NO_DIMENSION;
        out->shape[out->ndim++] = 1;
    }
    for (int k = 0; k < count; k++) {
        if (k == 0 || !can_merge(job, order[k - 1], order[k]))
            out->shape[out->ndim++] = 1;
        out->from[out->ndim - 1] = order[k];
        out->shape[out->ndim - 1] *= job->shape[order[k]];
    }
}

static void apply(gs_job *job, const arrangement *arranged) {
    for (int k = 0; k < job->operand_count; k++) {
        gs_operand old = job->operands[k];
        for (int d = 0; d < arranged->ndim; d++) {
            int from = arranged->from[d];
            job->operands[k].strides[d] = from == NO_DIMENSION ? 0 : old.strides[from];
        }
    }
    job->ndim = arranged->ndim;
    memcpy(job->shape, arranged->shape, sizeof job->shape);
}

void gs_job_simplify(gs_job *job, bool reorder) {
    arrangement arranged = {0};
    arrange(&arranged, job, ~0u, reorder ? DESTINATION : KEEP_ORDER);
    apply(job, &arranged);
}

void gs_fold_simplify(gs_fold *fold, unsigned folded) {
    gs_job *job = &fold->job;
    bool any_order = fold->commutative && !fold->is_scan && !gs_op_finds_place(fold->op);
    arrangement arranged = {0};
    arrange(&arranged, job, ~folded, FIRST_INPUT);
    fold->kept = arranged.ndim;
    arrange(&arranged, job, folded, any_order ? FIRST_INPUT : KEEP_ORDER);
    apply(job, &arranged);
    int last_kept = fold->kept - 1;
    int last = job->ndim - 1;
    fold->across = job->shape[last_kept] > 1 &&
                   (job->shape[last] == 1 || is_faster(job, FIRST_INPUT, last_kept, last));
}

/* The dimension, outside the mask `taken`, along which an operand moves in the smallest steps. It
 * is NO_DIMENSION if the operand moves along none of them. */
static int fastest(const gs_job *job, int operand, unsigned taken) {
    const int64_t *strides = job->operands[operand].strides;
    int best = NO_DIMENSION;
    for (int d = 0; d < job->ndim; d++)
        if (!(taken >> d & 1) && strides[d] &&
            (best < 0 || gs_magnitude(strides[d]) < gs_magnitude(strides[best])))
            best = d;
    return best;
}

/* Returns the mask of the dimensions that form one side of a tile. It starts with `first`. While
 * the side is too short for efficient accesses, the operand's next fastest dimension joins it,
 * unless that is in the mask `taken`. */
static unsigned tile_side(const gs_job *job, int operand, int first, unsigned taken) {
    enum { LONG_RUN = 64 };
    unsigned group = 1u << first;
    for (int64_t run = job->shape[first]; run < LONG_RUN;) {
        int next = fastest(job, operand, group);
        if (next < 0 || taken >> next & 1)
            break;
        group |= 1u << next;
        run *= job->shape[next];
    }
    return group;
}

bool gs_job_transposes(const gs_job *job, gs_job *split, gs_operand operands[2], int *rows,
                       int *cols) {
    enum { LEAST_ELEMENTS = 1024 };
    if (job->operand_count != 2 || job->operands[DESTINATION].role != GS_WRITE ||
        job->operands[FIRST_INPUT].role != GS_READ || job->is_costly ||
        gs_larger(job->operands[0].size, job->operands[1].size) > GS_MAX_ALIGNMENT)
        return false;
    int col = fastest(job, DESTINATION, 0);
    int row = fastest(job, FIRST_INPUT, 0);
    if (row < 0 || col < 0 || row == col || !job->operands[FIRST_INPUT].strides[col])
        return false;
    unsigned written = tile_side(job, DESTINATION, col, 1u << row);
    unsigned read = tile_side(job, FIRST_INPUT, row, written);
    arrangement arranged = {0};
    arrange(&arranged, job, ~(written | read), DESTINATION);
    *rows = arranged.ndim;
    arrange(&arranged, job, read, FIRST_INPUT);
    *cols = arranged.ndim;
    arrange(&arranged, job, written, DESTINATION);
    *split = *job;
    split->operands = memcpy(operands, job->operands, 2 * sizeof *operands);
    apply(split, &arranged);
    return gs_job_count(split, *rows, split->ndim) >= LEAST_ELEMENTS;
}

int gs_random_per_block(const gs_random *random) {
    int draws = 2;
    if (random->draw == GS_DRAW_UNIFORM32 || random->draw == GS_DRAW_NORMAL32)
        draws = 4;
    else if (random->draw == GS_DRAW_LARGE)
        draws = 1;
    return gs_kind_of(random->job.operands[0].dtype) == GS_KIND_COMPLEX ? draws / 2 : draws;
}

gs_dtype gs_random_type(const gs_random *random) {
    gs_dtype dtype = random->job.operands[0].dtype;
    return gs_kind_of(dtype) <= GS_KIND_INTEGER ? GS_U64 : gs_dtypes[dtype].computed;
}
