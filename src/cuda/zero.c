/* Sets memory to zero for a kernel that follows, by kernels/device/zero.cu where that is faster
 * than the driver's fill. */
#include "base/integer.h"
#include "cuda/launch.h"

enum {
    THREADS = 256,
    MOST_BYTES = 1 << 26 /* past this, the time between two launches does not matter */
};

gs_status gs_cuda_zero_bytes(gs_call *call, void *dst, size_t bytes) {
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, NULL));
    if (!gs_launcher_starts_early(&launcher) || (uintptr_t)dst % GS_ZERO_BYTES ||
        bytes % sizeof(uint32_t) || !bytes || bytes > MOST_BYTES)
        return gs_cuda_copy_bytes(call, dst, NULL, bytes);
    const uint64_t words = bytes / sizeof(uint32_t);
    GS_PASS_COPY(&launcher, dst);
    GS_PASS_COPY(&launcher, words);
    return gs_launcher_finish(&launcher, "zero", "",
                              gs_ceil_div((int64_t)bytes, THREADS * GS_ZERO_BYTES), THREADS);
}

gs_status gs_cuda_zeroed_scratch(gs_call *call, int64_t bytes, char **data) {
    GS_TRY(gs_call_scratch(call, bytes, data));
    return gs_cuda_zero_bytes(call, *data, (size_t)bytes);
}
