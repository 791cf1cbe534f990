/* The forms that calls had before CUDA 3.2, whose addresses and sizes have 32 bits. A program that
 * loads the driver itself may insist on finding them, though it calls only the later ones. */
#include "standin/driver/driver.h"

static int refuse(const char *call) {
    return drv_report(drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                                 "%s is the 32-bit form of that call, which the simulator lacks; "
                                 "look up %s_v2",
                                 call, call));
}

#define NARROW(call)                                                                               \
    GS_API int call(void) {                                                                        \
        return refuse(#call);                                                                      \
    }

// clang-format off
NARROW(cuDeviceTotalMem) NARROW(cuMemAlloc) NARROW(cuMemAllocHost) NARROW(cuMemAllocPitch)
NARROW(cuMemFree) NARROW(cuMemGetAddressRange) NARROW(cuMemGetInfo)
NARROW(cuMemHostGetDevicePointer) NARROW(cuMemcpy2D) NARROW(cuMemcpy2DAsync)
NARROW(cuMemcpy2DUnaligned) NARROW(cuMemcpy3D) NARROW(cuMemcpy3DAsync) NARROW(cuMemcpyDtoD)
NARROW(cuMemcpyDtoDAsync) NARROW(cuMemcpyDtoH) NARROW(cuMemcpyDtoHAsync) NARROW(cuMemcpyHtoD)
NARROW(cuMemcpyHtoDAsync) NARROW(cuMemsetD16) NARROW(cuMemsetD2D16) NARROW(cuMemsetD2D32)
NARROW(cuMemsetD2D8) NARROW(cuMemsetD32) NARROW(cuMemsetD8) NARROW(cuModuleGetGlobal)
