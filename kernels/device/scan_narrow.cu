/* A scan of a packed matrix whose rows are too short, or of too odd a length, for scan.cu to use
 * wide accesses.
 *
 * The job has one dimension, which runs through the whole matrix. A warp reads its share of it
 * in order into shared memory, so that its loads are coalesced. Each lane then scans a run of
 * whole rows there, and the warp writes the share back. Besides the macros of values.cuh and
 * lookback.cuh, the planner defines:
 *
 *   GS_COLUMNS     the columns of the matrix
 *   GS_RUN         the elements in a lane's run, a multiple of GS_COLUMNS
 *   GS_DOWN        1 to scan each column, 0 to scan each row
 *   GS_EXCLUSIVE   1 if a result leaves out its own value
 */
#include "lookback.cuh"
#include "row.cuh"
#include "values.cuh"

constexpr int GS_SHARE = GS_WARP * GS_RUN;
constexpr int GS_PITCH = GS_RUN | 1; /* odd, so that the lanes' runs start in different banks */
typedef gs_row<GS_DOWN ? GS_COLUMNS : 1> gs_accs;

/* Folds the first `count` elements of a lane's run, and returns the total of each column. With
 * STORE it also replaces each element by its result. */
template <bool STORE>
GS_FN gs_accs gs_fold_run(gs_op_acc *run, int count, const gs_accs &carry) {
    gs_accs accs = gs_accs::identity();
#pragma unroll
    for (int k = 0; k < GS_RUN; k++) {
        const int column = GS_DOWN ? k % GS_COLUMNS : 0;
        const gs_op_acc before = GS_DOWN || k % GS_COLUMNS ? accs.at[column] : gs_op_identity();
        accs.at[column] = gs_op_combine(before, k < count ? run[k] : gs_op_identity());
        const gs_op_acc own = GS_EXCLUSIVE ? before : accs.at[column];
        if (STORE)
            run[k] = GS_DOWN ? gs_op_combine(carry.at[column], own) : own;
    }
    return accs;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_scan_narrow(const __grid_constant__ gs_geometry geometry,
                   const __grid_constant__ gs_scalars scalars, const uint64_t total,
                   gs_node<gs_accs> *nodes, unsigned *tickets) {
    __shared__ gs_op_acc shares[GS_THREADS / GS_WARP][GS_WARP * GS_PITCH];
    gs_await_previous();
    gs_op_acc *share = shares[threadIdx.x / GS_WARP];
    const unsigned tile = gs_take_tile(tickets);
    const gs_index first = ((gs_index)tile * GS_THREADS + threadIdx.x) / GS_WARP * GS_SHARE;
    const int count = first < total ? (int)min((gs_index)total - first, (gs_index)GS_SHARE) : 0;
    auto cell = [&](unsigned k) -> gs_op_acc & {
        return share[k + (GS_PITCH - GS_RUN) * (k / GS_RUN)];
    };
    auto stage = [&](gs_index position, gs_operands &pack, int valid) {
        if (valid)
            cell(position - first) = gs_op_lift(
                *pack.operand0.element(0), GS_DOWN ? position / GS_COLUMNS : position % GS_COLUMNS);
    };

    /* The share is loaded as two stretches, to halve the registers that loads need. */
    gs_prefetch_share<GS_SHARE>(geometry, first, (gs_index)total);
    gs_for_stretch(geometry, scalars, first, (gs_index)total, stage);
    gs_for_stretch<GS_RUN - GS_UNROLL>(geometry, scalars, first + GS_STRETCH, (gs_index)total,
                                       stage);
    __syncwarp();

    gs_op_acc *run = share + gs_lane() * GS_PITCH;
    const int own = count - (int)gs_lane() * GS_RUN;
    gs_accs carry = gs_accs::identity();
    if constexpr (GS_DOWN) {
        const gs_accs inclusive = gs_warp_scan<GS_WARP, 1>(gs_fold_run<false>(run, own, carry));
        const gs_accs neighbour = gs_shuffle(inclusive, gs_lane() - 1);
        carry = gs_block_carry(nodes, tile, gs_shuffle(inclusive, GS_LAST_LANE));
        if (gs_lane() > 0)
            carry = gs_combine(carry, neighbour);
    }
    gs_fold_run<true>(run, own, carry);
    __syncwarp();

    const int64_t stride = geometry.operands[0].strides[0];
    char *out = geometry.operands[0].data + (first + gs_lane()) * stride;
#pragma unroll
    for (int k = 0; k < GS_SHARE; k += GS_WARP, out += GS_WARP * stride)
        if (k + gs_lane() < count)
            *(gs_result *)out = gs_op_finish(cell(k + gs_lane()));
}
