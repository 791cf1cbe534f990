/* The rest of the runtime's calls, which say by name that they are not simulated. */
#include "standin/runtime.h"

typedef struct channel_format {
    int x, y, z, w, kind;
} channel_format;

/* This one only fills a struct, and cannot fail. */
GS_API channel_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (channel_format){x, y, z, w, kind};
}

/* Z and D also define the spelling for per-thread default streams. */
#define X(name) RT_REFUSE_AS(cuda##name, "cuda" #name)
#define Z(name) X(name) RT_REFUSE_AS(cuda##name##_ptsz, "cuda" #name)
#define D(name) X(name) RT_REFUSE_AS(cuda##name##_ptds, "cuda" #name)

// clang-format off
#define FEATURE "graphs"
X(DeviceGetGraphMemAttribute) X(DeviceGraphMemTrim) X(DeviceSetGraphMemAttribute)
X(GraphAddChildGraphNode) X(GraphAddDependencies) X(GraphAddEmptyNode) X(GraphAddEventRecordNode)
X(GraphAddEventWaitNode) X(GraphAddHostNode) X(GraphAddKernelNode) X(GraphAddMemAllocNode)
X(GraphAddMemFreeNode) X(GraphAddMemcpyNode) X(GraphAddMemcpyNode1D) X(GraphAddMemcpyNodeFromSymbol)
X(GraphAddMemcpyNodeToSymbol) X(GraphAddMemsetNode) X(GraphAddNode) X(GraphChildGraphNodeGetGraph)
X(GraphClone) X(GraphConditionalHandleCreate) X(GraphCreate) X(GraphDebugDotPrint) X(GraphDestroy)
X(GraphDestroyNode) X(GraphEventRecordNodeGetEvent) X(GraphEventRecordNodeSetEvent)
X(GraphEventWaitNodeGetEvent) X(GraphEventWaitNodeSetEvent) X(GraphExecChildGraphNodeSetParams)
X(GraphExecDestroy) X(GraphExecEventRecordNodeSetEvent) X(GraphExecEventWaitNodeSetEvent)
X(GraphExecGetFlags) X(GraphExecHostNodeSetParams) X(GraphExecKernelNodeSetParams)
X(GraphExecMemcpyNodeSetParams) X(GraphExecMemcpyNodeSetParams1D)
X(GraphExecMemcpyNodeSetParamsFromSymbol) X(GraphExecMemcpyNodeSetParamsToSymbol)
X(GraphExecMemsetNodeSetParams) X(GraphExecNodeSetParams) X(GraphExecUpdate) X(GraphGetEdges)
X(GraphGetNodes) X(GraphGetRootNodes) X(GraphHostNodeGetParams) X(GraphHostNodeSetParams)
X(GraphInstantiate) X(GraphInstantiateWithFlags) Z(GraphInstantiateWithParams)
X(GraphKernelNodeCopyAttributes) X(GraphKernelNodeGetAttribute) X(GraphKernelNodeGetParams)
X(GraphKernelNodeSetAttribute) X(GraphKernelNodeSetParams) Z(GraphLaunch)
X(GraphMemAllocNodeGetParams) X(GraphMemFreeNodeGetParams) X(GraphMemcpyNodeGetParams)
X(GraphMemcpyNodeSetParams) X(GraphMemcpyNodeSetParams1D) X(GraphMemcpyNodeSetParamsFromSymbol)
X(GraphMemcpyNodeSetParamsToSymbol) X(GraphMemsetNodeGetParams) X(GraphMemsetNodeSetParams)
X(GraphNodeFindInClone) X(GraphNodeGetDependencies) X(GraphNodeGetDependentNodes)
X(GraphNodeGetEnabled) X(GraphNodeGetType) X(GraphNodeSetEnabled) X(GraphNodeSetParams)
X(GraphReleaseUserObject) X(GraphRemoveDependencies) X(GraphRetainUserObject) Z(GraphUpload)
Z(StreamBeginCapture) Z(StreamBeginCaptureToGraph) Z(StreamEndCapture) Z(StreamGetCaptureInfo)
Z(StreamUpdateCaptureDependencies) X(ThreadExchangeStreamCaptureMode) X(UserObjectCreate)
X(UserObjectRelease) X(UserObjectRetain)
#undef FEATURE

#define FEATURE "textures or surfaces"
X(ArrayGetInfo) X(ArrayGetMemoryRequirements) X(ArrayGetPlane) X(ArrayGetSparseProperties)
X(CreateSurfaceObject) X(CreateTextureObject) X(DestroySurfaceObject) X(DestroyTextureObject)
X(DeviceGetTexture1DLinearMaxWidth) X(FreeArray) X(FreeMipmappedArray) X(GetChannelDesc)
X(GetMipmappedArrayLevel) X(GetSurfaceObjectResourceDesc) X(GetTextureObjectResourceDesc)
X(GetTextureObjectResourceViewDesc) X(GetTextureObjectTextureDesc) X(Malloc3DArray) X(MallocArray)
X(MallocMipmappedArray) D(Memcpy2DArrayToArray) D(Memcpy2DFromArray) Z(Memcpy2DFromArrayAsync)
D(Memcpy2DToArray) Z(Memcpy2DToArrayAsync) D(MemcpyArrayToArray) D(MemcpyFromArray)
Z(MemcpyFromArrayAsync) D(MemcpyToArray) Z(MemcpyToArrayAsync)
X(MipmappedArrayGetMemoryRequirements) X(MipmappedArrayGetSparseProperties)
#undef FEATURE

#define FEATURE "graphics or other interoperation"
X(DestroyExternalMemory) X(DestroyExternalSemaphore) X(DeviceGetNvSciSyncAttributes)
X(ExternalMemoryGetMappedBuffer) X(ExternalMemoryGetMappedMipmappedArray) X(GLGetDevices)
X(GLMapBufferObject) X(GLMapBufferObjectAsync) X(GLRegisterBufferObject)
X(GLSetBufferObjectMapFlags) X(GLSetGLDevice) X(GLUnmapBufferObject) X(GLUnmapBufferObjectAsync)
X(GLUnregisterBufferObject) X(GraphAddExternalSemaphoresSignalNode)
X(GraphAddExternalSemaphoresWaitNode) X(GraphExecExternalSemaphoresSignalNodeSetParams)
X(GraphExecExternalSemaphoresWaitNodeSetParams) X(GraphExternalSemaphoresSignalNodeGetParams)
X(GraphExternalSemaphoresSignalNodeSetParams) X(GraphExternalSemaphoresWaitNodeGetParams)
X(GraphExternalSemaphoresWaitNodeSetParams) X(GraphicsGLRegisterBuffer) X(GraphicsGLRegisterImage)
X(GraphicsMapResources) X(GraphicsResourceGetMappedMipmappedArray)
X(GraphicsResourceGetMappedPointer) X(GraphicsResourceSetMapFlags)
X(GraphicsSubResourceGetMappedArray) X(GraphicsUnmapResources) X(GraphicsUnregisterResource)
X(ImportExternalMemory) X(ImportExternalSemaphore) Z(SignalExternalSemaphoresAsync)
Z(WaitExternalSemaphoresAsync)
#undef FEATURE

#define FEATURE ""
X(DeviceFlushGPUDirectRDMAWrites) X(DeviceGetHostAtomicCapabilities)
X(DeviceGetP2PAtomicCapabilities) X(DeviceGetP2PAttribute) X(DeviceRegisterAsyncNotification)
X(DeviceUnregisterAsyncNotification) Z(GetDriverEntryPoint) Z(GetDriverEntryPointByVersion)
X(GetExportTable) X(GetFuncBySymbol) X(IpcCloseMemHandle) X(IpcGetEventHandle) X(IpcGetMemHandle)
X(IpcOpenEventHandle) X(IpcOpenMemHandle) X(KernelSetAttributeForDevice) X(LibraryEnumerateKernels)
X(LibraryGetGlobal) X(LibraryGetKernel) X(LibraryGetKernelCount) X(LibraryGetManaged)
X(LibraryGetUnifiedFunction) X(LibraryLoadData) X(LibraryLoadFromFile) X(LibraryUnload)
X(LogsCurrent) X(LogsDumpToFile) X(LogsDumpToMemory) X(LogsRegisterCallback)
X(LogsUnregisterCallback) Z(MemDiscardAndPrefetchBatchAsync) Z(MemDiscardBatchAsync)
X(MemGetDefaultMemPool) X(MemGetMemPool) X(MemPoolExportPointer) X(MemPoolExportToShareableHandle)
X(MemPoolGetAccess) X(MemPoolImportFromShareableHandle) X(MemPoolImportPointer) X(MemPoolSetAccess)
Z(MemPrefetchBatchAsync) X(MemRangeGetAttribute) X(MemRangeGetAttributes) X(MemSetMemPool)
Z(Memcpy3DBatchAsync) D(Memcpy3DPeer) Z(Memcpy3DPeerAsync) Z(MemcpyBatchAsync)
X(OccupancyMaxActiveClusters) X(OccupancyMaxPotentialClusterSize) Z(StreamCopyAttributes)
Z(StreamGetAttribute) Z(StreamSetAttribute)
#undef FEATURE
