/* The stand-in for CUDA's driver, libcuda: a skin on the driver core (driver/driver.h).
 *
 * Most calls look like this:
 *
 *     GS_API int cuMemHostAlloc(void **data, size_t size, unsigned flags) {
 *         CU_TRY(cu_enter());
 *         return drv_report(drv_allocate_pinned(cu_context(), data, size, flags));
 *     }
 *
 * Libraries make some calls just to find out how things stand, and expect them to fail at times.
 * Those are called queries here. They use DRV_TRY and leave out drv_report, so that a checker does
 * not count their failures as mistakes.
 *
 * A CUdeviceptr is a void * here, and a CUdevice is the device's ordinal. */
#ifndef GS_STANDIN_DRIVER_DRIVER_H
#define GS_STANDIN_DRIVER_DRIVER_H

#include "driver/driver.h"

/* ---- Beginning a call (call.c) ----
 *
 *                          needs cuInit   needs a context   fails after a kernel's fault
 *   drv_begin_call              no              no                 no
 *   cu_start, cu_start_on       yes             no                 no
 *   cu_start_in_context         yes             yes                no
 *   cu_enter                    yes             yes                yes
 *   cu_enter_with_handle        no              no                 yes */

int cu_start(void);

/* Like cu_start, for a call that names a device. */
int cu_start_on(int ordinal, drv_device **device);

int cu_start_in_context(void);
int cu_enter(void);

/* For a call whose handle or pointer says what it is about, as with cuMemFree. Destructors make
 * such calls in threads that have no context. */
int cu_enter_with_handle(void);

/* The context that this thread's calls use: its current one, or else the primary one. */
static inline drv_context *cu_context(void) {
    return drv_context_default();
}

/* Reports the failure and returns from the call, if `step` fails. */
#define CU_TRY(step)                                                                               \
    do {                                                                                           \
        const int try_code = (step);                                                               \
        if (try_code != CUDA_SUCCESS)                                                              \
            return drv_report(try_code);                                                           \
    } while (0)

/* Reports and returns CUDA_ERROR_INVALID_VALUE unless the condition holds. */
#define CU_NEED(condition) CU_TRY((condition) ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_VALUE))

/* Exports `name`_v2 as `name` too, for programs that look calls up themselves. */
#define CU_ALSO_WITHOUT_V2(name)                                                                   \
    GS_API __typeof__(name##_v2) name __attribute__((alias(#name "_v2")))

/* CUlaunchConfig. */
typedef struct cu_launch_config {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    const drv_launch_attribute *attributes;
    unsigned attribute_count;
} cu_launch_config;

/* Turns it into a configuration that has no arguments yet. It reports nothing. */
int cu_read_launch_config(const cu_launch_config *given, gsim_config *config);

#endif
