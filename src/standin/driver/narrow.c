/* The forms that calls had before CUDA 3.2, whose addresses and sizes have 32 bits. A program that
 * loads the driver itself may insist on finding them, though it calls only the later ones. */
#include "standin/driver/driver.h"

#define X(name)                                                                                    \
    GS_API int cu##name(void) {                                                                    \
        return rt_result(rt_refuse(GSIM_NOT_SUPPORTED,                                             \
                                   "cu" #name " is the 32-bit form of that call, which the "       \
                                   "simulator lacks; look up cu" #name "_v2"));                    \
    }

// clang-format off
X(DeviceTotalMem) X(MemAlloc) X(MemAllocHost) X(MemAllocPitch) X(MemFree) X(MemGetAddressRange)
X(MemGetInfo) X(MemHostGetDevicePointer) X(Memcpy2D) X(Memcpy2DAsync) X(Memcpy2DUnaligned)
X(Memcpy3D) X(Memcpy3DAsync) X(MemcpyDtoD) X(MemcpyDtoDAsync) X(MemcpyDtoH) X(MemcpyDtoHAsync)
X(MemcpyHtoD) X(MemcpyHtoDAsync) X(MemsetD16) X(MemsetD2D16) X(MemsetD2D32) X(MemsetD2D8)
X(MemsetD32) X(MemsetD8) X(ModuleGetGlobal)
