/* The rest of the runtime's calls, which say by name that they are not simulated. */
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
#define MISSING_FEATURE "graphs"
REFUSE(cudaDeviceGetGraphMemAttribute) REFUSE(cudaDeviceGraphMemTrim)
REFUSE(cudaDeviceSetGraphMemAttribute) REFUSE(cudaGraphAddChildGraphNode)
REFUSE(cudaGraphAddDependencies) REFUSE(cudaGraphAddEmptyNode) REFUSE(cudaGraphAddEventRecordNode)
REFUSE(cudaGraphAddEventWaitNode) REFUSE(cudaGraphAddHostNode) REFUSE(cudaGraphAddKernelNode)
REFUSE(cudaGraphAddMemAllocNode) REFUSE(cudaGraphAddMemFreeNode) REFUSE(cudaGraphAddMemcpyNode)
REFUSE(cudaGraphAddMemcpyNode1D) REFUSE(cudaGraphAddMemcpyNodeFromSymbol)
REFUSE(cudaGraphAddMemcpyNodeToSymbol) REFUSE(cudaGraphAddMemsetNode) REFUSE(cudaGraphAddNode)
REFUSE(cudaGraphChildGraphNodeGetGraph) REFUSE(cudaGraphClone)
REFUSE(cudaGraphConditionalHandleCreate) REFUSE(cudaGraphCreate) REFUSE(cudaGraphDebugDotPrint)
REFUSE(cudaGraphDestroy) REFUSE(cudaGraphDestroyNode) REFUSE(cudaGraphEventRecordNodeGetEvent)
REFUSE(cudaGraphEventRecordNodeSetEvent) REFUSE(cudaGraphEventWaitNodeGetEvent)
REFUSE(cudaGraphEventWaitNodeSetEvent) REFUSE(cudaGraphExecChildGraphNodeSetParams)
REFUSE(cudaGraphExecDestroy) REFUSE(cudaGraphExecEventRecordNodeSetEvent)
REFUSE(cudaGraphExecEventWaitNodeSetEvent) REFUSE(cudaGraphExecGetFlags)
REFUSE(cudaGraphExecHostNodeSetParams) REFUSE(cudaGraphExecKernelNodeSetParams)
REFUSE(cudaGraphExecMemcpyNodeSetParams) REFUSE(cudaGraphExecMemcpyNodeSetParams1D)
REFUSE(cudaGraphExecMemcpyNodeSetParamsFromSymbol) REFUSE(cudaGraphExecMemcpyNodeSetParamsToSymbol)
REFUSE(cudaGraphExecMemsetNodeSetParams) REFUSE(cudaGraphExecNodeSetParams)
REFUSE(cudaGraphExecUpdate) REFUSE(cudaGraphGetEdges) REFUSE(cudaGraphGetNodes)
REFUSE(cudaGraphGetRootNodes) REFUSE(cudaGraphHostNodeGetParams) REFUSE(cudaGraphHostNodeSetParams)
REFUSE(cudaGraphInstantiate) REFUSE(cudaGraphInstantiateWithFlags)
REFUSE_PTSZ(cudaGraphInstantiateWithParams) REFUSE(cudaGraphKernelNodeCopyAttributes)
REFUSE(cudaGraphKernelNodeGetAttribute) REFUSE(cudaGraphKernelNodeGetParams)
REFUSE(cudaGraphKernelNodeSetAttribute) REFUSE(cudaGraphKernelNodeSetParams)
REFUSE_PTSZ(cudaGraphLaunch) REFUSE(cudaGraphMemAllocNodeGetParams)
REFUSE(cudaGraphMemFreeNodeGetParams) REFUSE(cudaGraphMemcpyNodeGetParams)
REFUSE(cudaGraphMemcpyNodeSetParams) REFUSE(cudaGraphMemcpyNodeSetParams1D)
REFUSE(cudaGraphMemcpyNodeSetParamsFromSymbol) REFUSE(cudaGraphMemcpyNodeSetParamsToSymbol)
REFUSE(cudaGraphMemsetNodeGetParams) REFUSE(cudaGraphMemsetNodeSetParams)
REFUSE(cudaGraphNodeFindInClone) REFUSE(cudaGraphNodeGetDependencies)
REFUSE(cudaGraphNodeGetDependentNodes) REFUSE(cudaGraphNodeGetEnabled) REFUSE(cudaGraphNodeGetType)
REFUSE(cudaGraphNodeSetEnabled) REFUSE(cudaGraphNodeSetParams) REFUSE(cudaGraphReleaseUserObject)
REFUSE(cudaGraphRemoveDependencies) REFUSE(cudaGraphRetainUserObject) REFUSE_PTSZ(cudaGraphUpload)
REFUSE_PTSZ(cudaStreamBeginCapture) REFUSE_PTSZ(cudaStreamBeginCaptureToGraph)
REFUSE_PTSZ(cudaStreamEndCapture) REFUSE_PTSZ(cudaStreamGetCaptureInfo)
REFUSE_PTSZ(cudaStreamUpdateCaptureDependencies) REFUSE(cudaThreadExchangeStreamCaptureMode)
REFUSE(cudaUserObjectCreate) REFUSE(cudaUserObjectRelease) REFUSE(cudaUserObjectRetain)
#undef MISSING_FEATURE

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

#define MISSING_FEATURE "graphics or other interoperation"
REFUSE(cudaDestroyExternalMemory) REFUSE(cudaDestroyExternalSemaphore)
REFUSE(cudaDeviceGetNvSciSyncAttributes) REFUSE(cudaExternalMemoryGetMappedBuffer)
REFUSE(cudaExternalMemoryGetMappedMipmappedArray) REFUSE(cudaGLGetDevices)
REFUSE(cudaGLMapBufferObject) REFUSE(cudaGLMapBufferObjectAsync) REFUSE(cudaGLRegisterBufferObject)
REFUSE(cudaGLSetBufferObjectMapFlags) REFUSE(cudaGLSetGLDevice) REFUSE(cudaGLUnmapBufferObject)
REFUSE(cudaGLUnmapBufferObjectAsync) REFUSE(cudaGLUnregisterBufferObject)
REFUSE(cudaGraphAddExternalSemaphoresSignalNode) REFUSE(cudaGraphAddExternalSemaphoresWaitNode)
REFUSE(cudaGraphExecExternalSemaphoresSignalNodeSetParams)
REFUSE(cudaGraphExecExternalSemaphoresWaitNodeSetParams)
REFUSE(cudaGraphExternalSemaphoresSignalNodeGetParams)
REFUSE(cudaGraphExternalSemaphoresSignalNodeSetParams)
REFUSE(cudaGraphExternalSemaphoresWaitNodeGetParams)
REFUSE(cudaGraphExternalSemaphoresWaitNodeSetParams) REFUSE(cudaGraphicsGLRegisterBuffer)
REFUSE(cudaGraphicsGLRegisterImage) REFUSE(cudaGraphicsMapResources)
REFUSE(cudaGraphicsResourceGetMappedMipmappedArray) REFUSE(cudaGraphicsResourceGetMappedPointer)
REFUSE(cudaGraphicsResourceSetMapFlags) REFUSE(cudaGraphicsSubResourceGetMappedArray)
REFUSE(cudaGraphicsUnmapResources) REFUSE(cudaGraphicsUnregisterResource)
REFUSE(cudaImportExternalMemory) REFUSE(cudaImportExternalSemaphore)
REFUSE_PTSZ(cudaSignalExternalSemaphoresAsync) REFUSE_PTSZ(cudaWaitExternalSemaphoresAsync)
#undef MISSING_FEATURE

#define MISSING_FEATURE NULL
REFUSE(cudaDeviceFlushGPUDirectRDMAWrites) REFUSE(cudaDeviceGetHostAtomicCapabilities)
REFUSE(cudaDeviceGetP2PAtomicCapabilities) REFUSE(cudaDeviceGetP2PAttribute)
REFUSE(cudaDeviceRegisterAsyncNotification) REFUSE(cudaDeviceUnregisterAsyncNotification)
REFUSE_PTSZ(cudaGetDriverEntryPoint) REFUSE_PTSZ(cudaGetDriverEntryPointByVersion)
REFUSE(cudaGetExportTable) REFUSE(cudaGetFuncBySymbol) REFUSE(cudaIpcCloseMemHandle)
REFUSE(cudaIpcGetEventHandle) REFUSE(cudaIpcGetMemHandle) REFUSE(cudaIpcOpenEventHandle)
REFUSE(cudaIpcOpenMemHandle) REFUSE(cudaKernelSetAttributeForDevice)
REFUSE(cudaLibraryEnumerateKernels) REFUSE(cudaLibraryGetGlobal) REFUSE(cudaLibraryGetKernel)
REFUSE(cudaLibraryGetKernelCount) REFUSE(cudaLibraryGetManaged)
REFUSE(cudaLibraryGetUnifiedFunction) REFUSE(cudaLibraryLoadData) REFUSE(cudaLibraryLoadFromFile)
REFUSE(cudaLibraryUnload) REFUSE(cudaLogsCurrent) REFUSE(cudaLogsDumpToFile)
REFUSE(cudaLogsDumpToMemory) REFUSE(cudaLogsRegisterCallback) REFUSE(cudaLogsUnregisterCallback)
REFUSE_PTSZ(cudaMemDiscardAndPrefetchBatchAsync) REFUSE_PTSZ(cudaMemDiscardBatchAsync)
REFUSE(cudaMemGetDefaultMemPool) REFUSE(cudaMemGetMemPool) REFUSE(cudaMemPoolExportPointer)
REFUSE(cudaMemPoolExportToShareableHandle) REFUSE(cudaMemPoolGetAccess)
REFUSE(cudaMemPoolImportFromShareableHandle) REFUSE(cudaMemPoolImportPointer)
REFUSE(cudaMemPoolSetAccess) REFUSE_PTSZ(cudaMemPrefetchBatchAsync) REFUSE(cudaMemRangeGetAttribute)
REFUSE(cudaMemRangeGetAttributes) REFUSE(cudaMemSetMemPool) REFUSE_PTSZ(cudaMemcpy3DBatchAsync)
REFUSE_PTDS(cudaMemcpy3DPeer) REFUSE_PTSZ(cudaMemcpy3DPeerAsync) REFUSE_PTSZ(cudaMemcpyBatchAsync)
REFUSE(cudaOccupancyMaxActiveClusters) REFUSE(cudaOccupancyMaxPotentialClusterSize)
REFUSE_PTSZ(cudaStreamCopyAttributes) REFUSE_PTSZ(cudaStreamGetAttribute)
REFUSE_PTSZ(cudaStreamSetAttribute)
#undef MISSING_FEATURE
