/* The calls for textures or surfaces that are not simulated, which say so by name. */
#include "standin/unsupported.h"

#include "standin/runtime/runtime.h"

/* cudaChannelFormatDesc. */
typedef struct channel_format {
    int x, y, z, w, kind;
} channel_format;

/* This is for textures too, but it only fills a struct, and cannot fail. */
GS_API channel_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (channel_format){.x = x, .y = y, .z = z, .w = w, .kind = kind};
}

static int refuse(const char *call, const char *missing_feature) {
    return rt_result(drv_refuse_call(call, missing_feature));
}

// clang-format off
#define MISSING_FEATURE "textures or surfaces"
REFUSE(cudaArrayGetInfo) REFUSE(cudaArrayGetMemoryRequirements) REFUSE(cudaArrayGetPlane)
REFUSE(cudaArrayGetSparseProperties) REFUSE(cudaCreateSurfaceObject) REFUSE(cudaCreateTextureObject)
REFUSE(cudaDestroySurfaceObject) REFUSE(cudaDestroyTextureObject)
REFUSE(cudaDeviceGetTexture1DLinearMaxWidth) REFUSE(cudaFreeArray) REFUSE(cudaFreeMipmappedArray)
REFUSE(cudaGetChannelDesc) REFUSE(cudaGetMipmappedArrayLevel)
REFUSE(cudaGetSurfaceObjectResourceDesc) REFUSE(cudaGetTextureObjectResourceDesc)
REFUSE(cudaGetTextureObjectResourceViewDesc) REFUSE(cudaGetTextureObjectTextureDesc)
REFUSE(cudaMalloc3DArray) REFUSE(cudaMallocArray) REFUSE(cudaMallocMipmappedArray)
REFUSE_PTDS(cudaMemcpy2DArrayToArray) REFUSE_PTDS(cudaMemcpy2DFromArray)
REFUSE_PTSZ(cudaMemcpy2DFromArrayAsync) REFUSE_PTDS(cudaMemcpy2DToArray)
REFUSE_PTSZ(cudaMemcpy2DToArrayAsync) REFUSE_PTDS(cudaMemcpyArrayToArray)
REFUSE_PTDS(cudaMemcpyFromArray) REFUSE_PTSZ(cudaMemcpyFromArrayAsync)
REFUSE_PTDS(cudaMemcpyToArray) REFUSE_PTSZ(cudaMemcpyToArrayAsync)
REFUSE(cudaMipmappedArrayGetMemoryRequirements) REFUSE(cudaMipmappedArrayGetSparseProperties)
#undef MISSING_FEATURE
    // clang-format on
