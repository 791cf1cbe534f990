/* Initialising the driver, and the ways in which a call begins. driver.h has a table of them. */
#include "standin/driver/driver.h"

/* The library looks for this symbol, so that it does not take the stand-in for a GPU's driver. */
GS_API const int gridstride_stands_in = 1;

GS_API int cuInit(unsigned flags) {
    CU_NEED(flags == 0);
    drv_initialise();
    return drv_report(drv_begin_call());
}

GS_API int cuDriverGetVersion(int *version) {
    CU_NEED(version);
    *version = DRV_VERSION;
    return CUDA_SUCCESS;
}

int cu_start(void) {
    DRV_TRY(drv_check_initialised());
    return drv_begin_call();
}

int cu_start_on(int ordinal, drv_device **device) {
    DRV_TRY(drv_device_get(ordinal, device));
    return cu_start();
}

int cu_start_in_context(void) {
    drv_context *context;
    DRV_TRY(cu_start());
    return drv_context_require(&context);
}

int cu_enter(void) {
    DRV_TRY(cu_start_in_context());
    return drv_check_fault(cu_context());
}

int cu_enter_with_handle(void) {
    DRV_TRY(drv_begin_call());
    return drv_check_fault(cu_context());
}
