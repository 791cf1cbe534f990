/* The calls for arrays that are not simulated, which say so by name. */
#include "standin/unsupported.h"

#include "standin/runtime/runtime.h"

static int refuse(const char *call, const char *missing_feature) {
    return rt_result(drv_refuse_call(call, missing_feature));
}

// clang-format off
#define MISSING_FEATURE "sparse, deferred or planar arrays"
REFUSE(cudaArrayGetMemoryRequirements) REFUSE(cudaArrayGetPlane)
REFUSE(cudaArrayGetSparseProperties) REFUSE(cudaMipmappedArrayGetMemoryRequirements)
REFUSE(cudaMipmappedArrayGetSparseProperties)
#undef MISSING_FEATURE
    // clang-format on
