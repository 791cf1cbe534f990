#include "core/job.h"

#include "base/integer.h"

gs_operand gs_operand_of(const gs_array *array, unsigned role) {
    gs_operand operand = {array->data,
                          array->type.dtype,
                          gs_type_size(array->type),
                          gs_type_alignment(array->type),
                          role,
                          {0}};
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

/* Whether dimension `a` moves through memory in smaller steps than `b`, as judged by the first
 * operand from `judge` on, wrapping round, that moves along both. */
static bool is_faster(const gs_job *job, int judge, int a, int b) {
    for (int k = 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[(judge + k) % job->operand_count];
        if (operand->role != GS_INDEX && operand->strides[a] && operand->strides[b])
            return gs_magnitude(operand->strides[a]) < gs_magnitude(operand->strides[b]);
    }
    return false;
}

static bool continues(const gs_job *job, int outer, int inner) {
    for (int k = 0; k < job->operand_count; k++) {
        const int64_t *strides = job->operands[k].strides;
        if (strides[outer] != strides[inner] * job->shape[inner])
            return false;
    }
    return true;
}

/* New dimensions, each with the old one whose strides it takes, or -1 for none. */
typedef struct arrangement {
    int ndim;
    int from[GS_JOB_DIMS];
    int64_t shape[GS_JOB_DIMS];
} arrangement;

/* Appends the dimensions in the mask as one group. A `judge` of -1 keeps their order. */
static void arrange(arrangement *out, const gs_job *job, unsigned mask, int judge) {
    int order[GS_JOB_DIMS];
    int count = 0;
    for (int d = 0; d < job->ndim; d++) {
        if (!(mask >> d & 1) || job->shape[d] == 1)
            continue;
        int k = count++;
        for (; judge >= 0 && k > 0 && is_faster(job, judge, order[k - 1], d); k--)
            order[k] = order[k - 1];
        order[k] = d;
    }
    for (int k = 0; k < count || k == 0; k++) {
        if (k == 0 || !continues(job, order[k - 1], order[k]))
            out->shape[out->ndim++] = 1;
        out->from[out->ndim - 1] = count ? order[k] : -1;
        out->shape[out->ndim - 1] *= count ? job->shape[order[k]] : 1;
    }
}

static void apply(gs_job *job, const arrangement *new) {
    for (int k = 0; k < job->operand_count; k++) {
        gs_operand old = job->operands[k];
        for (int d = 0; d < new->ndim; d++)
            job->operands[k].strides[d] = new->from[d] < 0 ? 0 : old.strides[new->from[d]];
    }
    job->ndim = new->ndim;
    memcpy(job->shape, new->shape, sizeof job->shape);
}

void gs_job_simplify(gs_job *job, bool reorder) {
    arrangement new = {0};
    arrange(&new, job, ~0u, reorder ? 0 : -1);
    apply(job, &new);
}

void gs_fold_simplify(gs_fold *fold, unsigned folded) {
    gs_job *job = &fold->job;
    bool any_order = fold->commutative && !fold->is_scan && !gs_op_finds_place(fold->op);
    arrangement new = {0};
    arrange(&new, job, ~folded, 1);
    fold->kept = new.ndim;
    arrange(&new, job, folded, any_order ? 1 : -1);
    apply(job, &new);
    int kept = fold->kept - 1;
    int last = job->ndim - 1;
    fold->across = job->shape[kept] > 1 && (job->shape[last] == 1 || is_faster(job, 1, kept, last));
}

/* The dimension outside `taken` along which an operand moves in the smallest steps, or -1. */
static int fastest(const gs_job *job, int operand, unsigned taken) {
    const int64_t *strides = job->operands[operand].strides;
    int best = -1;
    for (int d = 0; d < job->ndim; d++)
        if (!(taken >> d & 1) && strides[d] &&
            (best < 0 || gs_magnitude(strides[d]) < gs_magnitude(strides[best])))
            best = d;
    return best;
}

/* Adds an operand's next dimensions to its group for as long as its runs are short. */
static unsigned lengthen(const gs_job *job, int operand, int first, unsigned taken) {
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
    if (job->operand_count != 2 || job->operands[0].role != GS_WRITE ||
        job->operands[1].role != GS_READ || job->is_costly ||
        gs_larger(job->operands[0].size, job->operands[1].size) > GS_MAX_ALIGNMENT)
        return false;
    int col = fastest(job, 0, 0);
    int row = fastest(job, 1, 0);
    if (row < 0 || col < 0 || row == col || !job->operands[1].strides[col])
        return false;
    unsigned written = lengthen(job, 0, col, 1u << row);
    unsigned read = lengthen(job, 1, row, written);
    arrangement new = {0};
    arrange(&new, job, ~(written | read), 0);
    *rows = new.ndim;
    arrange(&new, job, read, 1);
    *cols = new.ndim;
    arrange(&new, job, written, 0);
    *split = *job;
    split->operands = memcpy(operands, job->operands, 2 * sizeof *operands);
    apply(split, &new);
    return gs_job_count(split, *rows, split->ndim) >= LEAST_ELEMENTS;
}

int gs_random_per_block(const gs_random *random) {
    int draws = random->draw <= GS_DRAW_NORMAL32 ? 4 : random->draw == GS_DRAW_LARGE ? 1 : 2;
    return gs_kind_of(random->job.operands[0].dtype) == GS_KIND_COMPLEX ? draws / 2 : draws;
}

gs_dtype gs_random_type(const gs_random *random) {
    gs_dtype dtype = random->job.operands[0].dtype;
    return gs_kind_of(dtype) <= GS_KIND_INTEGER ? GS_U64 : gs_dtypes[dtype].computed;
}
