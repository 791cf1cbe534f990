/* Errors: their names, and the explanation of a thread's latest one.
 *
 * The table has every error that the simulator or its stand-ins may give. Programs print and
 * compare the names and the texts, so both are CUDA's own. */
#include "sim/device.h"

typedef struct error_row {
    int code;
    const char *driver_name; /* NULL if only the runtime has this error */
    const char *runtime_name;
    const char *text;
} error_row;

#define SHARED(error, name, meaning)                                                               \
    { .code = (error), .driver_name = #error, .runtime_name = (name), .text = (meaning) }
#define RUNTIME_ONLY(error, name, meaning)                                                         \
    { .code = (error), .runtime_name = (name), .text = (meaning) }

static const error_row errors[] = {
    SHARED(CUDA_SUCCESS, "cudaSuccess", "no error"),
    SHARED(CUDA_ERROR_INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"),
    SHARED(CUDA_ERROR_OUT_OF_MEMORY, "cudaErrorMemoryAllocation", "out of memory"),
    SHARED(CUDA_ERROR_NOT_INITIALIZED, "cudaErrorInitializationError", "initialization error"),
    SHARED(CUDA_ERROR_DEINITIALIZED, "cudaErrorCudartUnloading", "driver shutting down"),
    SHARED(CUDA_ERROR_NO_DEVICE, "cudaErrorNoDevice", "no CUDA-capable device is detected"),
    SHARED(CUDA_ERROR_INVALID_DEVICE, "cudaErrorInvalidDevice", "invalid device ordinal"),
    SHARED(CUDA_ERROR_INVALID_IMAGE, "cudaErrorInvalidKernelImage",
           "device kernel image is invalid"),
    SHARED(CUDA_ERROR_INVALID_CONTEXT, "cudaErrorDeviceUninitialized", "invalid device context"),
    SHARED(CUDA_ERROR_NO_BINARY_FOR_GPU, "cudaErrorNoKernelImageForDevice",
           "no kernel image is available for execution on the device"),
    SHARED(CUDA_ERROR_UNSUPPORTED_LIMIT, "cudaErrorUnsupportedLimit",
           "limit is not supported on this architecture"),
    SHARED(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "cudaErrorPeerAccessUnsupported",
           "peer access is not supported between these two devices"),
    SHARED(CUDA_ERROR_INVALID_PTX, "cudaErrorInvalidPtx", "a PTX JIT compilation failed"),
    SHARED(CUDA_ERROR_FILE_NOT_FOUND, "cudaErrorFileNotFound", "file not found"),
    SHARED(CUDA_ERROR_OPERATING_SYSTEM, "cudaErrorOperatingSystem",
           "OS call failed or operation not supported on this OS"),
    SHARED(CUDA_ERROR_INVALID_HANDLE, "cudaErrorInvalidResourceHandle", "invalid resource handle"),
    SHARED(CUDA_ERROR_ILLEGAL_STATE, "cudaErrorIllegalState",
           "the operation cannot be performed in the present state"),
    SHARED(CUDA_ERROR_LOSSY_QUERY, "cudaErrorLossyQuery",
           "attempted introspection would be semantically lossy"),
    SHARED(CUDA_ERROR_NOT_FOUND, "cudaErrorSymbolNotFound", "named symbol not found"),
    SHARED(CUDA_ERROR_NOT_READY, "cudaErrorNotReady", "device not ready"),
    SHARED(CUDA_ERROR_ILLEGAL_ADDRESS, "cudaErrorIllegalAddress",
           "an illegal memory access was encountered"),
    SHARED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "cudaErrorLaunchOutOfResources",
           "too many resources requested for launch"),
    SHARED(CUDA_ERROR_LAUNCH_TIMEOUT, "cudaErrorLaunchTimeout",
           "the launch timed out and was terminated"),
    SHARED(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "cudaErrorPeerAccessNotEnabled",
           "peer access has not been enabled"),
    SHARED(CUDA_ERROR_ASSERT, "cudaErrorAssert", "device-side assert triggered"),
    SHARED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "cudaErrorHostMemoryAlreadyRegistered",
           "part or all of the requested memory range is already mapped"),
    SHARED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "cudaErrorHostMemoryNotRegistered",
           "pointer does not correspond to a registered memory region"),
    SHARED(CUDA_ERROR_HARDWARE_STACK_ERROR, "cudaErrorHardwareStackError", "hardware stack error"),
    SHARED(CUDA_ERROR_ILLEGAL_INSTRUCTION, "cudaErrorIllegalInstruction",
           "an illegal instruction was encountered"),
    SHARED(CUDA_ERROR_MISALIGNED_ADDRESS, "cudaErrorMisalignedAddress", "misaligned address"),
    SHARED(CUDA_ERROR_INVALID_ADDRESS_SPACE, "cudaErrorInvalidAddressSpace",
           "operation not supported on global/shared address space"),
    SHARED(CUDA_ERROR_INVALID_PC, "cudaErrorInvalidPc", "invalid program counter"),
    SHARED(CUDA_ERROR_LAUNCH_FAILED, "cudaErrorLaunchFailure", "unspecified launch failure"),
    SHARED(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "cudaErrorCooperativeLaunchTooLarge",
           "too many blocks in cooperative launch"),
    SHARED(CUDA_ERROR_NOT_PERMITTED, "cudaErrorNotPermitted", "operation not permitted"),
    SHARED(CUDA_ERROR_NOT_SUPPORTED, "cudaErrorNotSupported", "operation not supported"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "cudaErrorStreamCaptureUnsupported",
           "operation not permitted when stream is capturing"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "cudaErrorStreamCaptureInvalidated",
           "operation failed due to a previous error during capture"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_MERGE, "cudaErrorStreamCaptureMerge",
           "operation would result in a merge of separate capture sequences"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "cudaErrorStreamCaptureUnmatched",
           "capture was not ended in the same stream as it began"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "cudaErrorStreamCaptureUnjoined",
           "capturing stream has unjoined work"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "cudaErrorStreamCaptureIsolation",
           "dependency created on uncaptured work in another stream"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "cudaErrorStreamCaptureImplicit",
           "operation would make the legacy stream depend on a capturing blocking stream"),
    SHARED(CUDA_ERROR_CAPTURED_EVENT, "cudaErrorCapturedEvent",
           "operation not permitted on an event last recorded in a capturing stream"),
    SHARED(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "cudaErrorStreamCaptureWrongThread",
           "attempt to terminate a thread-local capture sequence from another thread"),
    SHARED(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "cudaErrorGraphExecUpdateFailure",
           "the graph update was not performed because it included changes which violated "
           "constraints specific to instantiated graph update"),
    SHARED(CUDA_ERROR_INVALID_CLUSTER_SIZE, "cudaErrorInvalidClusterSize",
           "a kernel launch error has occurred due to cluster misconfiguration"),
    SHARED(CUDA_ERROR_UNKNOWN, "cudaErrorUnknown", "unknown error"),

    RUNTIME_ONLY(CUDA_ERROR_INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration",
                 "invalid configuration argument"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_PITCH_VALUE, "cudaErrorInvalidPitchValue",
                 "invalid pitch argument"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_SYMBOL, "cudaErrorInvalidSymbol", "invalid device symbol"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_DEVICE_POINTER, "cudaErrorInvalidDevicePointer",
                 "invalid device pointer"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_MEMCPY_DIRECTION, "cudaErrorInvalidMemcpyDirection",
                 "invalid copy direction for memcpy"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_CHANNEL_DESCRIPTOR, "cudaErrorInvalidChannelDescriptor",
                 "invalid channel descriptor"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_FILTER_SETTING, "cudaErrorInvalidFilterSetting",
                 "linear filtering not supported for non-float type"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_NORM_SETTING, "cudaErrorInvalidNormSetting",
                 "read as normalized float not supported for data type"),
    RUNTIME_ONLY(CUDA_ERROR_INSUFFICIENT_DRIVER, "cudaErrorInsufficientDriver",
                 "CUDA driver version is insufficient for CUDA runtime version"),
    RUNTIME_ONLY(CUDA_ERROR_MISSING_CONFIGURATION, "cudaErrorMissingConfiguration",
                 "__global__ function call is not configured"),
    RUNTIME_ONLY(CUDA_ERROR_LAUNCH_PENDING_COUNT_EXCEEDED, "cudaErrorLaunchPendingCountExceeded",
                 "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount"),
    RUNTIME_ONLY(CUDA_ERROR_INVALID_DEVICE_FUNCTION, "cudaErrorInvalidDeviceFunction",
                 "invalid device function"),
};

static const error_row *find_error(int code) {
    static const error_row unknown = {.runtime_name = "unrecognized error code",
                                      .text = "unrecognized error code"};
    for (size_t k = 0; k < GS_LENGTH(errors); k++)
        if (errors[k].code == code)
            return &errors[k];
    return &unknown;
}

const char *gsim_error_name(int code) {
    return find_error(code)->runtime_name;
}

const char *gsim_driver_error_name(int code) {
    return find_error(code)->driver_name;
}

const char *gsim_error_text(int code) {
    return find_error(code)->text;
}

const char *gsim_explain(void) {
    return gs_error_cause();
}

int sim_with_help(int code, const char *help) {
    sim_this_thread.help_code = code;
    sim_this_thread.help = help;
    return code;
}
