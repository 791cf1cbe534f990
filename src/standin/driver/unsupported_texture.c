/* The calls for textures or surfaces that are not simulated, which say so by name. */
#include "standin/unsupported.h"

static int refuse(const char *call, const char *missing_feature) {
    return drv_report(drv_refuse_call(call, missing_feature));
}

// clang-format off
#define MISSING_FEATURE "textures or surfaces"
REFUSE(cuArray3DCreate) REFUSE(cuArray3DCreate_v2) REFUSE(cuArray3DGetDescriptor)
REFUSE(cuArray3DGetDescriptor_v2) REFUSE(cuArrayCreate) REFUSE(cuArrayCreate_v2)
REFUSE(cuArrayDestroy) REFUSE(cuArrayGetDescriptor) REFUSE(cuArrayGetDescriptor_v2)
REFUSE(cuArrayGetMemoryRequirements) REFUSE(cuArrayGetPlane) REFUSE(cuArrayGetSparseProperties)
REFUSE(cuDeviceGetTexture1DLinearMaxWidth) REFUSE_PTSZ(cuMemMapArrayAsync) REFUSE(cuMemcpyAtoA)
REFUSE_PTDS(cuMemcpyAtoA_v2) REFUSE(cuMemcpyAtoD) REFUSE_PTDS(cuMemcpyAtoD_v2) REFUSE(cuMemcpyAtoH)
REFUSE(cuMemcpyAtoHAsync) REFUSE_PTSZ(cuMemcpyAtoHAsync_v2) REFUSE_PTDS(cuMemcpyAtoH_v2)
REFUSE(cuMemcpyDtoA) REFUSE_PTDS(cuMemcpyDtoA_v2) REFUSE(cuMemcpyHtoA) REFUSE(cuMemcpyHtoAAsync)
REFUSE_PTSZ(cuMemcpyHtoAAsync_v2) REFUSE_PTDS(cuMemcpyHtoA_v2) REFUSE(cuMipmappedArrayCreate)
REFUSE(cuMipmappedArrayDestroy) REFUSE(cuMipmappedArrayGetLevel)
REFUSE(cuMipmappedArrayGetMemoryRequirements) REFUSE(cuMipmappedArrayGetSparseProperties)
REFUSE(cuModuleGetSurfRef) REFUSE(cuModuleGetTexRef) REFUSE(cuParamSetTexRef)
REFUSE(cuSurfObjectCreate) REFUSE(cuSurfObjectDestroy) REFUSE(cuSurfObjectGetResourceDesc)
REFUSE(cuSurfRefGetArray) REFUSE(cuSurfRefSetArray) REFUSE(cuTexObjectCreate)
REFUSE(cuTexObjectDestroy) REFUSE(cuTexObjectGetResourceDesc) REFUSE(cuTexObjectGetResourceViewDesc)
REFUSE(cuTexObjectGetTextureDesc) REFUSE(cuTexRefCreate) REFUSE(cuTexRefDestroy)
REFUSE(cuTexRefGetAddress) REFUSE(cuTexRefGetAddressMode) REFUSE(cuTexRefGetAddress_v2)
REFUSE(cuTexRefGetArray) REFUSE(cuTexRefGetBorderColor) REFUSE(cuTexRefGetFilterMode)
REFUSE(cuTexRefGetFlags) REFUSE(cuTexRefGetFormat) REFUSE(cuTexRefGetMaxAnisotropy)
REFUSE(cuTexRefGetMipmapFilterMode) REFUSE(cuTexRefGetMipmapLevelBias)
REFUSE(cuTexRefGetMipmapLevelClamp) REFUSE(cuTexRefGetMipmappedArray) REFUSE(cuTexRefSetAddress)
REFUSE(cuTexRefSetAddress2D) REFUSE(cuTexRefSetAddress2D_v2) REFUSE(cuTexRefSetAddress2D_v3)
REFUSE(cuTexRefSetAddressMode) REFUSE(cuTexRefSetAddress_v2) REFUSE(cuTexRefSetArray)
REFUSE(cuTexRefSetBorderColor) REFUSE(cuTexRefSetFilterMode) REFUSE(cuTexRefSetFlags)
REFUSE(cuTexRefSetFormat) REFUSE(cuTexRefSetMaxAnisotropy) REFUSE(cuTexRefSetMipmapFilterMode)
REFUSE(cuTexRefSetMipmapLevelBias) REFUSE(cuTexRefSetMipmapLevelClamp)
REFUSE(cuTexRefSetMipmappedArray)
#undef MISSING_FEATURE
    // clang-format on
