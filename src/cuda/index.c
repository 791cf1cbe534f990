/* Plans kernels/device/indexed.cu. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { THREADS = 256, TILE = 4 * THREADS, CLAIM = GS_LOCATE + 1 };

typedef struct pass {
    const gs_indexing *indexing;
    gs_job job;
    gs_operand operands[4];
    int mode, word, claim_size;
    char *claims;
} pass;

/* Cuts elements, and runs of them that one index moves, into the widest words that are aligned. */
static void choose_word(pass *p) {
    gs_job *job = &p->job;
    gs_operand *walked = &p->operands[0];
    gs_operand *indexed = &p->operands[2];
    int last = job->ndim - 1;
    int64_t bytes = walked->size;
    if (!p->operands[3].strides[last] && !p->operands[1].strides[last] &&
        walked->strides[last] == bytes && indexed->strides[last] == bytes)
        bytes *= job->shape[--job->ndim];
    uint64_t bits = (uintptr_t)walked->data | (uintptr_t)indexed->data | (uint64_t)bytes |
                    (uint64_t)p->indexing->stride | GS_MAX_ACCESS;
    for (int d = 0; d < job->ndim; d++)
        bits |= (uint64_t)(walked->strides[d] | indexed->strides[d]);
    p->word = p->mode == GS_SCATTER_ADD ? gs_dtypes[gs_dtype_part(walked->dtype)].size
                                        : (int)(bits & -bits);
    for (int k = 0; k < 4; k++)
        p->operands[k].strides[job->ndim] = k % 2 ? 0 : p->word;
    job->shape[job->ndim++] = bytes / p->word;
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
    gs_launcher_define(&launcher, "CLAIMED", p->claims && p->mode != CLAIM);
    gs_launcher_define(&launcher, "CLAIM_SIZE", p->claim_size);
    gs_launcher_define(&launcher, "INDEX_SIZE", p->operands[1].size);
    gs_launcher_define(&launcher, "UNSIGNED", p->operands[1].dtype == GS_U64);
    gs_launcher_define(&launcher, "ADDER", has_adder ? gs_adder_of(p->operands[0].dtype) : 0);
    gs_launcher_pass(&launcher, &count, sizeof count);
    gs_launcher_pass(&launcher, (int64_t[]){indexing->places, indexing->stride},
                     2 * sizeof(int64_t));
    gs_launcher_pass(&launcher, &indexing->count, sizeof indexing->count);
    gs_launcher_pass(&launcher, &p->claims, sizeof p->claims);
    gs_launcher_pass_outcome(&launcher, true);
    return gs_launcher_finish(&launcher, "indexed", "", gs_ceil_div(count, TILE), THREADS);
}

/* Gives each place the highest number of the indices that name it. */
static gs_status add_claims(gs_call *call, pass *scatter) {
    pass claim = *scatter;
    claim.job.operands = claim.operands;
    for (int d = 0; d < claim.job.ndim; d++)
        claim.job.shape[d] = claim.operands[3].strides[d] ? claim.job.shape[d] : 1;
    gs_job_simplify(&claim.job, false);
    claim.mode = CLAIM;
    claim.claim_size = scatter->claim_size =
        gs_job_count(&claim.job, 0, claim.job.ndim) <= INT32_MAX ? 4 : 8;
    GS_TRY(gs_cuda_zeroed_scratch(call, gs_larger(claim.indexing->places, 1) * claim.claim_size,
                                  &claim.claims));
    scatter->claims = claim.claims;
    return add_pass(call, &claim);
}

gs_status gs_cuda_index(gs_call *call, const gs_indexing *indexing) {
    pass p = {indexing, indexing->job, .mode = (int)indexing->mode, .claim_size = 4};
    p.job.operands = memcpy(p.operands, indexing->job.operands, sizeof p.operands);
    p.word = 4;
    if (indexing->mode == GS_SCATTER && !indexing->distinct)
        GS_TRY(add_claims(call, &p));
    if (indexing->mode == GS_LOCATE)
        p.word = p.operands[0].size;
    else
        choose_word(&p);
    return add_pass(call, &p);
}
