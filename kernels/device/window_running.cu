/* A pooling along one axis, whose work for each result hardly depends on the window's length.
 *
 * A thread has a group of neighbouring results, whose windows have a middle part in common. It
 * folds that once. A running fold backwards from the middle and another forwards then give each
 * window's two ends, as in the method of van Herk, Gil and Werman. Nothing is ever subtracted, so
 * an element affects only the windows that contain it.
 *
 * A long middle is folded through a pyramid, whose levels hold the folds of ever larger aligned
 * blocks. A thread takes a few elements from each level, at the two ends of what is left.
 *
 * Positions count from the start of a line's first window. Besides the macros of window.cuh, the
 * planner defines:
 *
 *   GS_POOLED        the axis, 1 or 2. Neighbouring threads are neighbours along axis 2.
 *   GS_GROUP         the results in a group
 *   GS_UNIT_STEP     1 if the window's stride is 1
 *   GS_HAS_PYRAMID   1 if the pyramid has any level
 */
#include "shuffle.cuh"
#include "window.cuh"

/* Returns the fold of element(from) up to element(to). */
template <class Element>
GS_FN gs_value gs_fold_range(Element element, gs_offset from, gs_offset to) {
    gs_value total = gs_op_identity();
#pragma unroll GS_PYRAMID_FAN
    for (gs_offset at = from; at < to; at++)
        total = gs_op_combine(total, element(at));
    return total;
}

/* What remains to be folded of a range, between the folds of its two ends. */
struct gs_range {
    gs_value front;
    gs_offset from, to;
    gs_value back;

    /* Folds the elements that are in no whole block of the range, and goes up a level. */
    template <class Element>
    __forceinline__ void climb(Element element) {
        constexpr gs_offset FAN = GS_PYRAMID_FAN;
        const gs_offset first = min((from + FAN - 1) & -FAN, to);
        const gs_offset last = max(to & -FAN, first);
#pragma unroll
        for (int k = 0; k < FAN - 1; k++) {
            if (from + k < first)
                front = gs_op_combine(front, element(from + k));
            if (to - k > last)
                back = gs_op_combine(element(to - k - 1), back);
        }
        from = first / FAN;
        to = last / FAN;
    }
};

/* One line of the source, and its place in the pyramid. */
struct gs_line {
    const gs_window &window;
    const gs_pyramid &pyramid;
    const char *src;
    gs_value filling;
    gs_index member; /* of the batch */
    gs_index lane;   /* the position along the axis that is not pooled */

    /* With IS_INSIDE, the caller knows that the source has the position. */
    template <bool IS_INSIDE>
    __forceinline__ gs_value element(gs_offset at) const {
        const gs_axis &axis = window.axes[GS_POOLED];
        gs_offset offset;
        at -= (gs_offset)axis.origin;
        if constexpr (IS_INSIDE)
            return gs_load(src + at * (gs_offset)axis.src_stride);
        return gs_locate(axis, at, offset) ? gs_load(src + offset) : filling;
    }

    __forceinline__ gs_value block(int level, gs_offset at) const {
        const gs_index lanes = (gs_index)window.axes[3 - GS_POOLED].results;
        const gs_index length = (gs_index)pyramid.lengths[level];
        const gs_index number = GS_POOLED == 2 ? (member * lanes + lane) * length + at
                                               : (member * length + at) * lanes + lane;
        return ((const gs_value *)pyramid.levels[level])[number];
    }

    template <class Element>
    __forceinline__ gs_value fold_middle(Element element, gs_offset from, gs_offset to) const {
        if constexpr (!GS_HAS_PYRAMID)
            return gs_fold_range(element, from, to);
        gs_range range = {gs_op_identity(), from, to, gs_op_identity()};
        int level = 0;
        auto of_level = [&](gs_offset at) { return block(level, at); };
        range.climb(element);
#pragma unroll 1
        for (; level + 1 < (int)pyramid.height; level++)
            range.climb(of_level);
        const gs_value top = gs_fold_range(of_level, range.from, range.to);
        return gs_op_combine(gs_op_combine(range.front, top), range.back);
    }

    /* Folds the windows of the group whose first starts at `start`. */
    template <bool IS_INSIDE>
    __forceinline__ void fold_group(gs_value (&results)[GS_GROUP], gs_offset start) const {
        const gs_offset step = GS_UNIT_STEP ? 1 : (gs_offset)window.axes[GS_POOLED].step;
        const gs_offset end = start + (gs_offset)window.axes[GS_POOLED].taps;
        auto own = [&](gs_offset at) { return element<IS_INSIDE>(at); };

        /* A cell is the elements by which a window differs from the next, at one of its ends. */
        gs_value before[GS_GROUP], after[GS_GROUP];
#pragma unroll
        for (int k = 0; k < GS_GROUP - 1; k++) {
            before[k] = own(start + k * step);
            after[k] = own(end + k * step);
        }
#pragma unroll 1
        for (gs_offset within = 1; within < step; within++) {
#pragma unroll
            for (int k = 0; k < GS_GROUP - 1; k++) {
                before[k] = gs_op_combine(before[k], own(start + k * step + within));
                after[k] = gs_op_combine(after[k], own(end + k * step + within));
            }
        }
        results[GS_GROUP - 1] = fold_middle(own, start + (GS_GROUP - 1) * step, end);
#pragma unroll
        for (int k = GS_GROUP - 2; k >= 0; k--)
            results[k] = gs_op_combine(before[k], results[k + 1]);
#pragma unroll
        for (int k = 0; k < GS_GROUP - 1; k++) {
            if (k > 0)
                after[k] = gs_op_combine(after[k - 1], after[k]);
            results[k + 1] = gs_op_combine(results[k + 1], after[k]);
        }
    }
};

/* Stores the first `count` of a group's results, from `offset` on. The whole warp must call it. */
GS_FN void gs_store_group(const gs_value (&results)[GS_GROUP], const gs_window &window, char *dst,
                          gs_offset offset, int count) {
    const gs_offset stride = (gs_offset)window.axes[GS_POOLED].dst_stride;
    if constexpr (GS_POOLED == 1 || GS_GROUP == 1) {
#pragma unroll
        for (int k = 0; k < GS_GROUP; k++)
            if (k < count)
                *(gs_stored *)(dst + (offset + k * stride)) = gs_finish(window, results[k]);
    } else {
        /* The lanes exchange results through shared memory, so that their stores are coalesced. */
        __shared__ gs_value exchanged[GS_THREADS][GS_GROUP | 1];
#pragma unroll
        for (int k = 0; k < GS_GROUP; k++)
            exchanged[threadIdx.x][k] = results[k];
        __syncwarp();
        const int k = gs_lane() % GS_GROUP;
#pragma unroll
        for (int round = 0; round < GS_GROUP; round++) {
            const unsigned owner = (round * GS_WARP + gs_lane()) / GS_GROUP;
            const gs_offset at = gs_shuffle(offset, owner) + k * stride;
            if (k < gs_shuffle(count, owner))
                *(gs_stored *)(dst + at) =
                    gs_finish(window, exchanged[threadIdx.x - gs_lane() + owner][k]);
        }
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_window_running(const __grid_constant__ gs_geometry geometry,
                      const __grid_constant__ gs_window window, const gs_window_constant constant,
                      const __grid_constant__ gs_pyramid pyramid, const uint64_t threads) {
    gs_await_previous();
    const gs_axis &axis = window.axes[GS_POOLED];
    const gs_axis &other = window.axes[3 - GS_POOLED];
    const gs_index groups = ((gs_index)axis.results + GS_GROUP - 1) / GS_GROUP;
    const gs_index width = GS_POOLED == 2 ? groups : (gs_index)other.results;
    const gs_index height = GS_POOLED == 2 ? (gs_index)other.results : groups;
    const gs_index thread = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index x = thread % width;
    const gs_index y = thread / width % height;
    const gs_index member = thread / width / height;
    const gs_offset lane = GS_POOLED == 2 ? y : x;
    const gs_offset first = (GS_POOLED == 2 ? x : y) * GS_GROUP;

    gs_value results[GS_GROUP] = {};
    gs_offset out = 0;
    int count = 0;
    if (thread < threads) {
        const gs_offsets offsets = gs_advance<0, GS_NDIM>({}, geometry, member);
        const char *src = geometry.operands[1].data + offsets.of[1];
        const gs_line line = {
            window, pyramid,       src + lane * (gs_offset)other.src_stride, gs_filling(constant),
            member, (gs_index)lane};
        const gs_offset start = first * (gs_offset)axis.step;
        const gs_offset span = (GS_GROUP - 1) * (gs_offset)axis.step + (gs_offset)axis.taps;
        const gs_offset at = start - (gs_offset)axis.origin;
        if (at >= 0 && at + span <= (gs_offset)axis.extent)
            line.fold_group<true>(results, start);
        else
            line.fold_group<false>(results, start);
        out =
            offsets.of[0] + lane * (gs_offset)other.dst_stride + first * (gs_offset)axis.dst_stride;
        count = min((gs_offset)axis.results - first, (gs_offset)GS_GROUP);
    }
    gs_store_group(results, window, geometry.operands[0].data, out, count);
}
