/* The calls for arrays and textures that are not simulated, which say so by name. */
#include "standin/unsupported.h"

static int refuse(const char *call, const char *missing_feature) {
    return drv_report(drv_refuse_call(call, missing_feature));
}

// clang-format off
#define MISSING_FEATURE "sparse, deferred or planar arrays"
REFUSE(cuArrayGetMemoryRequirements) REFUSE(cuArrayGetPlane) REFUSE(cuArrayGetSparseProperties)
REFUSE_PTSZ(cuMemMapArrayAsync) REFUSE(cuMipmappedArrayGetMemoryRequirements)
REFUSE(cuMipmappedArrayGetSparseProperties)
#undef MISSING_FEATURE

#define MISSING_FEATURE "32-bit forms of calls"
REFUSE(cuArray3DCreate) REFUSE(cuArray3DGetDescriptor) REFUSE(cuArrayCreate)
REFUSE(cuArrayGetDescriptor) REFUSE(cuMemcpyAtoA) REFUSE(cuMemcpyAtoD) REFUSE(cuMemcpyAtoH)
REFUSE(cuMemcpyAtoHAsync) REFUSE(cuMemcpyDtoA) REFUSE(cuMemcpyHtoA) REFUSE(cuMemcpyHtoAAsync)
REFUSE(cuTexRefGetAddress) REFUSE(cuTexRefSetAddress) REFUSE(cuTexRefSetAddress2D)
#undef MISSING_FEATURE
    // clang-format on
