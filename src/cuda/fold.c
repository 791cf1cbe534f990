/* The layout of a fold; see fold.h. */
#include "cuda/fold.h"

#include "common/operator.h"

_Static_assert(GS_FOLD_SUM == GS_OP_SUM && GS_FOLD_PROD == GS_OP_PROD && GS_FOLD_MIN == GS_OP_MIN &&
                   GS_FOLD_MAX == GS_OP_MAX && GS_FOLD_ARGMIN == GS_OP_ARGMIN &&
                   GS_FOLD_ARGMAX == GS_OP_ARGMAX && GS_FOLD_ANY == GS_OP_ANY &&
                   GS_FOLD_ALL == GS_OP_ALL,
               "common/operator.h must have the values of gs_op_kind");

enum {
    MAX_ROW_BYTES = 64, /* of the accumulators for one pack's results */
    MAX_UNROLL = 16,
    COSTLY_UNROLL = 2
};

gs_fold_layout gs_fold_choose_pack(const gs_fold *fold) {
    const gs_job *job = &fold->job;
    const int fast = fold->across ? fold->kept - 1 : job->ndim - 1;
    int most = job->is_costly ? GS_COSTLY_PACK : GS_MAX_ACCESS;
    if (fold->across || fold->is_scan)
        most = (int)gs_smaller(most, MAX_ROW_BYTES / fold->acc_size);
    /* A reduction stores little, so its results need only be neighbours, and need not be
     * aligned. */
    if (fold->across && job->operands[0].strides[fast] != job->operands[0].size)
        most = 1;
    const int first_aligned = fold->is_scan ? 0 : 1;
    const int pack = gs_pack_width(job, first_aligned, fast, most, fast == fold->kept);
    return (gs_fold_layout){
        .fold = fold,
        .extent = {.results = gs_job_count(job, 0, fold->kept),
                   .length = gs_job_count(job, fold->kept, job->ndim)},
        .fast = fast,
        .pack = pack,
        .width = fold->across ? pack : 1,
        .depth = fold->across ? 1 : pack,
    };
}

void gs_fold_choose_team(gs_fold_layout *layout, const gs_tuning *tuning, int64_t most_x,
                         int64_t most_unroll) {
    const gs_fold *fold = layout->fold;
    layout->x = 1;
    if (fold->across) {
        int64_t shared_for_each_x = layout->threads / GS_WARP * gs_fold_row_bytes(layout);
        most_x = gs_smaller(most_x, gs_pow2_floor(GS_FOLD_SHARED_BYTES / shared_for_each_x));
        layout->x = gs_smaller(gs_pow2_ceil(fold->job.shape[layout->fast] / layout->pack), most_x);
    }
    int64_t packs =
        layout->extent.results == 1 ? INT32_MAX : gs_ceil_div(layout->extent.length, layout->depth);
    packs = gs_pow2_ceil(packs);
    most_unroll =
        gs_pow2_floor(gs_smaller(most_unroll, fold->job.is_costly ? COSTLY_UNROLL : MAX_UNROLL));
    layout->unroll = gs_clamp(packs / gs_fold_least_team(layout, tuning), 1, most_unroll);
    layout->y = gs_clamp(packs / layout->unroll, 1, layout->threads / layout->x);
}

void gs_fold_define_layout(gs_launcher *launcher, const gs_fold_layout *layout, bool lifted) {
    const gs_fold *fold = layout->fold;
    const gs_job *job = launcher->job;
    int result_pack = fold->is_scan ? layout->pack : (int)layout->width;
    gs_launcher_operands(launcher, layout->fast, layout->pack, true);
    gs_launcher_define(launcher, "KEPT", fold->kept);
    gs_launcher_define(launcher, "ACROSS", fold->across);
    gs_launcher_define(launcher, "X", layout->x);
    gs_launcher_define(launcher, "Y", layout->y);
    gs_launcher_define(launcher, "UNROLL", layout->unroll);
    gs_launcher_define(launcher, "LIFTED", lifted);
    gs_launcher_define(launcher, "RESULT_ALIGNMENT",
                       gs_pack_alignment(job, &job->operands[0], layout->fast, result_pack));
    gs_launcher_pass_scalars(launcher);
    GS_PASS_COPY(launcher, layout->extent);
}
