/* Plans kernels/device/scan_columns.cu, which scans down the columns of matrices whose width does
 * not suit scan.cu. */
#include "common/fold_passes.h"
#include "cuda/fold.h"

enum {
    MAX_ACC_BYTES = 16,
    BANK_BYTES = 128, /* in one row of shared memory's banks */
    LEAST_LEVELS = 3  /* so that one compiled kernel serves many lengths */
};

/* Returns how many rows a thread scans. */
static int64_t run_of(const gs_fold *fold) {
    return BANK_BYTES / gs_larger(fold->acc_size, GS_REGISTER_BYTES) + 1;
}

/* Divides the columns into strips of about equal width. Wide matrices all get the widest, and so
 * share one compiled kernel. */
static int64_t strip_width(const gs_fold *fold, const gs_tuning *tuning) {
    enum { MANY_STRIPS = 8 };
    const int64_t columns = fold->job.shape[fold->kept - 1];
    const int64_t widest = fold->acc_size > 2 * GS_REGISTER_BYTES
                               ? gs_smaller(tuning->columns_width, GS_WARP)
                               : tuning->columns_width;
    const int64_t strips = gs_ceil_div(columns, widest);
    return strips < MANY_STRIPS ? gs_ceil_div(columns, strips) : widest;
}

/* Returns the rows of threads in a block: as many as there are threads and runs for. */
static int64_t block_height(const gs_fold *fold, const gs_tuning *tuning) {
    const int64_t length = gs_job_count(&fold->job, fold->kept, fold->job.ndim);
    return gs_smaller(tuning->columns_threads / strip_width(fold, tuning),
                      gs_ceil_div(length, run_of(fold)));
}

bool gs_scan_fits_columns(const gs_fold_layout *layout, const gs_tuning *tuning) {
    const gs_fold *fold = layout->fold;
    if (!tuning->columns_scan || !fold->across || fold->job.is_costly ||
        fold->acc_size > MAX_ACC_BYTES || fold->acc_size != gs_pow2_floor(fold->acc_size))
        return false;
    /* Padding in an accumulator would be published from shared memory that nothing had written. */
    if (gs_op_finds_place(fold->op) || fold->value_dtype == GS_STRUCT)
        return false;
    /* A small matrix would not fill a warp, and short columns need no threads to cooperate. */
    const int64_t height = block_height(fold, tuning);
    return height * strip_width(fold, tuning) >= GS_WARP &&
           layout->extent.length >= 2 * run_of(fold);
}

bool gs_scan_suits_columns(const gs_fold_layout *layout, const gs_tuning *tuning) {
    const int64_t packs = layout->extent.results / layout->pack;
    const bool is_idle = 4 * packs < 3 * gs_round_up(packs, layout->x);
    const bool is_narrow = gs_fold_row_bytes(layout) < GS_MAX_ACCESS;
    return gs_scan_fits_columns(layout, tuning) &&
           (tuning->columns_scan > 1 || is_idle || is_narrow);
}

/* Defines the macros of the look-back, and adds the kernel's last three parameters. */
static gs_status pass_trees(gs_launcher *launcher, gs_column_tiling tiling, int64_t row_bytes) {
    const gs_tuning *tuning = &launcher->tuning;
    const int bits = tuning->columns_fan_bits;
    int64_t levels = 0;
    char *tickets = NULL;
    char *nodes = NULL;
    if (tiling.down > 1) {
        levels = gs_larger(gs_ceil_div(gs_log2_ceil((int64_t)tiling.down), bits), LEAST_LEVELS);
        for (int level = 0; level < levels; level++)
            tiling.nodes_in_strip += tiling.down >> (level * bits);
        const int64_t bytes = (int64_t)(tiling.strips * tiling.nodes_in_strip) * row_bytes;
        GS_TRY(gs_cuda_zeroed_scratch(launcher->call, GS_CACHE_LINE_BYTES + bytes, &tickets));
        nodes = tickets + GS_CACHE_LINE_BYTES;
    }
    gs_launcher_tickets(launcher, levels ? tuning->columns_tickets : GS_TICKETS_NEVER);
    gs_launcher_define(launcher, "LEVELS", levels);
    gs_launcher_define(launcher, "FAN_BITS", bits);
    gs_launcher_define(launcher, "POLL_NANOSECONDS", tuning->scan_poll_nanoseconds);
    GS_PASS_COPY(launcher, tiling);
    GS_PASS_COPY(launcher, nodes);
    GS_PASS_COPY(launcher, tickets);
    return GS_OK;
}

gs_status gs_add_column_scan(gs_launcher *launcher, const gs_fold *fold) {
    const gs_tuning *tuning = &launcher->tuning;
    const gs_job *job = &fold->job;
    const int fast = fold->kept - 1;
    const int64_t width = strip_width(fold, tuning);
    const int64_t height = block_height(fold, tuning);
    const int64_t rows = height * run_of(fold);
    const int64_t length = gs_job_count(job, fold->kept, job->ndim);
    const int64_t across = gs_ceil_div(job->shape[fast], width);
    const gs_column_tiling tiling = {.length = (uint64_t)length,
                                     .across = (uint64_t)across,
                                     .strips = (uint64_t)(across * gs_job_count(job, 0, fast)),
                                     .down = (uint64_t)gs_ceil_div(length, rows)};
    const int64_t point_bytes = gs_larger(gs_pack_bytes(job, fast, 1, GS_READ), 1);
    const int64_t registers =
        gs_ceil_div(gs_larger(point_bytes, fold->acc_size), GS_REGISTER_BYTES);

    gs_launcher_operands(launcher, fast, 1, true);
    gs_launcher_define(launcher, "KEPT", fold->kept);
    gs_launcher_define(launcher, "WIDTH", width);
    gs_launcher_define(launcher, "HEIGHT", height);
    gs_launcher_define(launcher, "RUN", run_of(fold));
    gs_launcher_define(launcher, "EXCLUSIVE", fold->exclusive);
    gs_launcher_define(launcher, "MIN_BLOCKS",
                       gs_larger(tuning->columns_blocks + 1 - registers, 1));
    gs_launcher_prefetch(launcher, tiling.down > 1 ? tuning->columns_ahead_kib : 0, rows * width,
                         point_bytes);
    gs_launcher_pass_scalars(launcher);
    GS_TRY(pass_trees(launcher, tiling, width * GS_NODE_BYTES(fold->acc_size)));
    return gs_launcher_finish(launcher, "scan_columns", fold->operator_text,
                              (int64_t)(tiling.strips * tiling.down),
                              (int)gs_round_up(width * height, GS_WARP));
}
