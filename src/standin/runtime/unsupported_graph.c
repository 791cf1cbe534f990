/* The calls for graphs that are not simulated, which say so by name. */
#include "standin/unsupported.h"

#include "standin/runtime/runtime.h"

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
    // clang-format on
