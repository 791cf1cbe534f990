/* Gather, scatter and scatter-add. Each point moves data between the "walked" array, which is
 * visited in order, and the "indexed" array. If two indices may name the same position of a
 * destination, a single thread goes through them in order. */
#include "base/integer.h"
#include "common/parameters.h"
#include "core/outcome.h"
#include "cpu/tile.h"

enum { CHUNK = 1 << 14 };

typedef struct index_task {
    gs_task task;
    const gs_indexing *indexing;
    gs_outcome **outcome;
} index_task;

/* Does one row of `count` points, each of which moves `size` bytes. It is inlined with constant
 * sizes. */
GS_FN void index_sized(const index_task *task, const gs_plane planes[3], int64_t count,
                       int64_t size) {
    const gs_indexing indexing = *task->indexing;
    const gs_dtype index_type = indexing.job.operands[GS_INDICES_OPERAND].dtype;
    const gs_dtype dtype = indexing.job.operands[GS_WALKED_OPERAND].dtype;
    const gs_plane walked = planes[GS_WALKED_OPERAND];
    const gs_plane indices = planes[GS_INDICES_OPERAND];
    const gs_plane indexed = planes[GS_INDEXED_OPERAND];
    const int adder = indexing.mode == GS_SCATTER_ADD ? (int)gs_adder_of(dtype) : 0;
    const int part = gs_dtypes[gs_dtype_part(dtype)].size;
    for (int64_t k = 0; k < count; k++) {
        const char *index = indices.data + k * indices.col_stride;
        int64_t at =
            gs_index_check(index_type == GS_I32 ? *(const int32_t *)index : *(const int64_t *)index,
                           index_type == GS_U64, indexing.places, *task->outcome);
        char *own = walked.data + k * walked.col_stride;
        intptr_t address = (intptr_t)indexed.data + k * indexed.col_stride + at * indexing.stride;
        if (indexing.mode == GS_LOCATE) {
            const int64_t nowhere = size == 4 ? INT32_MAX : INT64_MAX;
            gs_store_integer(own, (int)size, at >= 0 ? address : nowhere);
        } else if (at >= 0 && indexing.mode == GS_GATHER) {
            memcpy(own, (char *)address, (size_t)size);
        } else if (at >= 0 && indexing.mode == GS_SCATTER) {
            memcpy((char *)address, own, (size_t)size);
        } else if (at >= 0) {
            for (int64_t byte = 0; byte < size; byte += part)
                gs_add_to(adder, (char *)address + byte, own + byte);
        }
    }
}

static void index_row(const index_task *task, const gs_plane planes[3], int64_t count) {
    int64_t size = task->indexing->job.operands[GS_WALKED_OPERAND].size;
    /* If one index serves a whole packed row, the row moves as one element. */
    if (!planes[GS_INDICES_OPERAND].col_stride && planes[GS_WALKED_OPERAND].col_stride == size &&
        planes[GS_INDEXED_OPERAND].col_stride == size && task->indexing->mode != GS_LOCATE) {
        size *= count;
        count = 1;
    }
    switch (size) {
    case 4: index_sized(task, planes, count, 4); break;
    case 8: index_sized(task, planes, count, 8); break;
    default: index_sized(task, planes, count, size);
    }
}

static bool in_any_order(const gs_indexing *indexing) {
    return indexing->mode == GS_GATHER || indexing->mode == GS_LOCATE || indexing->distinct;
}

static gs_status run_index(const gs_task *base, gs_stream *stream) {
    const index_task *task = (const index_task *)base;
    const gs_indexing *indexing = task->indexing;
    const gs_job *job = &indexing->job;
    const int64_t count = indexing->count ? *indexing->count : gs_job_count(job, 0, job->ndim);
#pragma omp parallel for num_threads(                                                              \
    gs_cpu_threads(stream, in_any_order(indexing) ? count / CHUNK : 1))
    for (int64_t start = 0; start < count; start += CHUNK) {
        gs_tile tile;
        const int64_t end = gs_smaller(start + CHUNK, count);
        for (int64_t first = start; first < end; first += tile.rows * tile.cols) {
            gs_tile_at(&tile, job, job->ndim, first, end - first);
            for (int64_t r = 0; r < tile.rows; r++) {
                const gs_plane row[] = {gs_plane_at(tile.planes[GS_WALKED_OPERAND], r, 0),
                                        gs_plane_at(tile.planes[GS_INDICES_OPERAND], r, 0),
                                        gs_plane_at(tile.planes[GS_INDEXED_OPERAND], r, 0)};
                index_row(task, row, tile.cols);
            }
        }
    }
    return GS_OK;
}

gs_status gs_cpu_index(gs_call *call, const gs_indexing *indexing) {
    index_task *task = gs_call_task(call, sizeof *task, run_index);
    if (!task)
        return GS_ERROR_MEMORY;
    task->indexing = indexing;
    task->outcome = gs_call_outcome(call);
    return GS_OK;
}
