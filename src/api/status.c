/* The library's version, the names of statuses, and the latest error message. */
#include "base/error.h"

const char *gs_last_error(void) {
    return gs_error_message();
}

const char *gs_version(void) {
    return GS_VERSION;
}

const char *gs_status_name(gs_status status) {
    static const char *const names[] = {"GS_OK",
                                        "GS_ERROR_INVALID",
                                        "GS_ERROR_SHAPE",
                                        "GS_ERROR_TYPE",
                                        "GS_ERROR_COMPILE",
                                        "GS_ERROR_MEMORY",
                                        "GS_ERROR_IO",
                                        "GS_ERROR_FORMAT",
                                        "GS_ERROR_UNAVAILABLE",
                                        "GS_ERROR_UNSUPPORTED",
                                        "GS_ERROR_DEVICE"};
    return (size_t)status < GS_LENGTH(names) ? names[status] : "an unknown status";
}
