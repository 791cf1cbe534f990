/* Plans kernels/device/indexed.cu, for gather, scatter and scatter-add. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { THREADS = 256, TILE = GS_INDEXED_UNROLL * THREADS };

/* One launch. It has its own copy of the job, which the planner reshapes. */
typedef struct pass {
    const gs_indexing *indexing;
    gs_job job;
    gs_operand operands[GS_INDEXING_OPERANDS];
    int mode;     /* a gs_index_mode, or GS_CLAIM */
    int word;     /* the bytes that one point moves */
    char *claims; /* or NULL */
    int claim_size;
} pass;

/* Chooses the widest word that is always aligned, and gives the job a last dimension that runs
 * over the words of an element. If one index moves a packed run of elements, the run counts as
 * one element. */
static void choose_word(pass *p) {
    gs_job *job = &p->job;
    gs_operand *walked = &p->operands[GS_WALKED_OPERAND];
    gs_operand *indexed = &p->operands[GS_INDEXED_OPERAND];
    int last = job->ndim - 1;
    int64_t bytes = walked->size;
    if (!p->operands[GS_NUMBERS_OPERAND].strides[last] &&
        !p->operands[GS_INDICES_OPERAND].strides[last] && walked->strides[last] == bytes &&
        indexed->strides[last] == bytes) {
        bytes *= job->shape[last];
        job->ndim--;
    }
    uint64_t bits = (uintptr_t)walked->data | (uintptr_t)indexed->data | (uint64_t)bytes |
                    (uint64_t)p->indexing->stride | GS_MAX_ACCESS;
    for (int d = 0; d < job->ndim; d++)
        bits |= (uint64_t)(walked->strides[d] | indexed->strides[d]);
    p->word = p->mode == GS_SCATTER_ADD ? gs_dtypes[gs_dtype_part(walked->dtype)].size
                                        : (int)gs_lowest_bit(bits);
    walked->strides[job->ndim] = p->word;
    indexed->strides[job->ndim] = p->word;
    p->operands[GS_INDICES_OPERAND].strides[job->ndim] = 0;
    p->operands[GS_NUMBERS_OPERAND].strides[job->ndim] = 0;
    job->shape[job->ndim] = bytes / p->word;
    job->ndim++;
    gs_job_simplify(job, false);
}

static gs_status add_pass(gs_call *call, const pass *p) {
    const gs_indexing *indexing = p->indexing;
    bool has_adder = p->mode == GS_SCATTER_ADD && indexing->distinct;
    int64_t count = gs_job_count(&p->job, 0, p->job.ndim);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &p->job));
    gs_launcher_define(&launcher, "MODE", p->mode);
    gs_launcher_define(&launcher, "WORD", p->word);
    gs_launcher_define(&launcher, "CLAIMED", p->claims && p->mode != GS_CLAIM);
    gs_launcher_define(&launcher, "CLAIM_SIZE", p->claim_size);
    gs_launcher_define(&launcher, "INDEX_SIZE", p->operands[GS_INDICES_OPERAND].size);
    gs_launcher_define(&launcher, "UNSIGNED", p->operands[GS_INDICES_OPERAND].dtype == GS_U64);
    gs_launcher_define(&launcher, "ADDER",
                       has_adder ? gs_adder_of(p->operands[GS_WALKED_OPERAND].dtype) : 0);
    GS_PASS_COPY(&launcher, count);
    const gs_indexed_axis axis = {.extent = indexing->places, .stride = indexing->stride};
    GS_PASS_COPY(&launcher, axis);
    GS_PASS_COPY(&launcher, indexing->count);
    GS_PASS_COPY(&launcher, p->claims);
    gs_launcher_pass_outcome(&launcher, true);
    return gs_launcher_finish(&launcher, "indexed", "", gs_ceil_div(count, TILE), THREADS);
}

/* Adds the pass that gives each position the highest number of an index that names it, and makes
 * `scatter` heed the result. That pass has one point for each index. */
static gs_status add_claims(gs_call *call, pass *scatter) {
    pass claim = *scatter;
    claim.job.operands = claim.operands;
    for (int d = 0; d < claim.job.ndim; d++)
        claim.job.shape[d] = claim.operands[GS_NUMBERS_OPERAND].strides[d] ? claim.job.shape[d] : 1;
    gs_job_simplify(&claim.job, false);
    claim.mode = GS_CLAIM;
    claim.claim_size = gs_job_count(&claim.job, 0, claim.job.ndim) <= INT32_MAX ? 4 : 8;
    GS_TRY(gs_cuda_zeroed_scratch(call, gs_larger(claim.indexing->places, 1) * claim.claim_size,
                                  &claim.claims));
    scatter->claims = claim.claims;
    scatter->claim_size = claim.claim_size;
    return add_pass(call, &claim);
}

gs_status gs_cuda_index(gs_call *call, const gs_indexing *indexing) {
    pass p = {.indexing = indexing,
              .job = indexing->job,
              .mode = (int)indexing->mode,
              .word = 4,
              .claim_size = 4};
    memcpy(p.operands, indexing->job.operands, sizeof p.operands);
    p.job.operands = p.operands;
    if (indexing->mode == GS_SCATTER && !indexing->distinct)
        GS_TRY(add_claims(call, &p));
    if (indexing->mode == GS_LOCATE)
        p.word = p.operands[GS_WALKED_OPERAND].size;
    else
        choose_word(&p);
    return add_pass(call, &p);
}
