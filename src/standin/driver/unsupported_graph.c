/* The calls for graphs that are not simulated, which say so by name. */
#include "standin/unsupported.h"

static int refuse(const char *call, const char *missing_feature) {
    return drv_report(drv_refuse_call(call, missing_feature));
}

// clang-format off
#define MISSING_FEATURE "graphs"
REFUSE(cuDeviceGetGraphMemAttribute) REFUSE(cuDeviceGraphMemTrim)
REFUSE(cuDeviceSetGraphMemAttribute) REFUSE(cuGraphAddBatchMemOpNode)
REFUSE(cuGraphAddChildGraphNode) REFUSE(cuGraphAddDependencies) REFUSE(cuGraphAddDependencies_v2)
REFUSE(cuGraphAddEmptyNode) REFUSE(cuGraphAddEventRecordNode) REFUSE(cuGraphAddEventWaitNode)
REFUSE(cuGraphAddHostNode) REFUSE(cuGraphAddKernelNode) REFUSE(cuGraphAddKernelNode_v2)
REFUSE(cuGraphAddMemAllocNode) REFUSE(cuGraphAddMemFreeNode) REFUSE(cuGraphAddMemcpyNode)
REFUSE(cuGraphAddMemsetNode) REFUSE(cuGraphAddNode) REFUSE(cuGraphAddNode_v2)
REFUSE(cuGraphBatchMemOpNodeGetParams) REFUSE(cuGraphBatchMemOpNodeSetParams)
REFUSE(cuGraphChildGraphNodeGetGraph) REFUSE(cuGraphClone) REFUSE(cuGraphConditionalHandleCreate)
REFUSE(cuGraphCreate) REFUSE(cuGraphDebugDotPrint) REFUSE(cuGraphDestroy) REFUSE(cuGraphDestroyNode)
REFUSE(cuGraphEventRecordNodeGetEvent) REFUSE(cuGraphEventRecordNodeSetEvent)
REFUSE(cuGraphEventWaitNodeGetEvent) REFUSE(cuGraphEventWaitNodeSetEvent)
REFUSE(cuGraphExecBatchMemOpNodeSetParams) REFUSE(cuGraphExecChildGraphNodeSetParams)
REFUSE(cuGraphExecDestroy) REFUSE(cuGraphExecEventRecordNodeSetEvent)
REFUSE(cuGraphExecEventWaitNodeSetEvent) REFUSE(cuGraphExecGetFlags)
REFUSE(cuGraphExecHostNodeSetParams) REFUSE(cuGraphExecKernelNodeSetParams)
REFUSE(cuGraphExecKernelNodeSetParams_v2) REFUSE(cuGraphExecMemcpyNodeSetParams)
REFUSE(cuGraphExecMemsetNodeSetParams) REFUSE(cuGraphExecNodeSetParams) REFUSE(cuGraphExecUpdate)
REFUSE(cuGraphExecUpdate_v2) REFUSE(cuGraphGetEdges) REFUSE(cuGraphGetEdges_v2)
REFUSE(cuGraphGetNodes) REFUSE(cuGraphGetRootNodes) REFUSE(cuGraphHostNodeGetParams)
REFUSE(cuGraphHostNodeSetParams) REFUSE(cuGraphInstantiate) REFUSE(cuGraphInstantiateWithFlags)
REFUSE_PTSZ(cuGraphInstantiateWithParams) REFUSE(cuGraphInstantiate_v2)
REFUSE(cuGraphKernelNodeCopyAttributes) REFUSE(cuGraphKernelNodeGetAttribute)
REFUSE(cuGraphKernelNodeGetParams) REFUSE(cuGraphKernelNodeGetParams_v2)
REFUSE(cuGraphKernelNodeSetAttribute) REFUSE(cuGraphKernelNodeSetParams)
REFUSE(cuGraphKernelNodeSetParams_v2) REFUSE_PTSZ(cuGraphLaunch)
REFUSE(cuGraphMemAllocNodeGetParams) REFUSE(cuGraphMemFreeNodeGetParams)
REFUSE(cuGraphMemcpyNodeGetParams) REFUSE(cuGraphMemcpyNodeSetParams)
REFUSE(cuGraphMemsetNodeGetParams) REFUSE(cuGraphMemsetNodeSetParams) REFUSE(cuGraphNodeFindInClone)
REFUSE(cuGraphNodeGetDependencies) REFUSE(cuGraphNodeGetDependencies_v2)
REFUSE(cuGraphNodeGetDependentNodes) REFUSE(cuGraphNodeGetDependentNodes_v2)
REFUSE(cuGraphNodeGetEnabled) REFUSE(cuGraphNodeGetType) REFUSE(cuGraphNodeSetEnabled)
REFUSE(cuGraphNodeSetParams) REFUSE(cuGraphReleaseUserObject) REFUSE(cuGraphRemoveDependencies)
REFUSE(cuGraphRemoveDependencies_v2) REFUSE(cuGraphRetainUserObject) REFUSE_PTSZ(cuGraphUpload)
REFUSE_PTSZ(cuStreamBeginCapture) REFUSE_PTSZ(cuStreamBeginCaptureToGraph)
REFUSE_PTSZ(cuStreamBeginCapture_v2) REFUSE_PTSZ(cuStreamEndCapture)
REFUSE_PTSZ(cuStreamGetCaptureInfo) REFUSE_PTSZ(cuStreamGetCaptureInfo_v2)
REFUSE_PTSZ(cuStreamGetCaptureInfo_v3) REFUSE_PTSZ(cuStreamUpdateCaptureDependencies)
REFUSE_PTSZ(cuStreamUpdateCaptureDependencies_v2) REFUSE(cuUserObjectCreate)
REFUSE(cuUserObjectRelease) REFUSE(cuUserObjectRetain)
#undef MISSING_FEATURE
    // clang-format on
