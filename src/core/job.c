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
    int order[GS_JOB_DIMS], count = 0;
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
    int kept = fold->kept - 1, last = job->ndim - 1;
    fold->across = job->shape[kept] > 1 && (job->shape[last] == 1 || is_faster(job, 1, kept, last));
}

int gs_random_per_block(const gs_random *random) {
    int draws = random->draw <= GS_DRAW_NORMAL32 ? 4 : random->draw == GS_DRAW_LARGE ? 1 : 2;
    return gs_kind_of(random->job.operands[0].dtype) == GS_KIND_COMPLEX ? draws / 2 : draws;
}

gs_dtype gs_random_type(const gs_random *random) {
    gs_dtype dtype = random->job.operands[0].dtype;
    return gs_kind_of(dtype) <= GS_KIND_INTEGER ? GS_U64 : gs_dtypes[dtype].computed;
}
