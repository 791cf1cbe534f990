#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NAME_ROOM = 48, CAUSE_ROOM = 8192 };

/* The cause sits at a fixed place, and the outermost public function's name is put before it. */
static _Thread_local char message[NAME_ROOM + CAUSE_ROOM];
static _Thread_local size_t name_length;

void gs_error_set(const char *format, ...) {
    char cause[CAUSE_ROOM];
    va_list list;
    va_start(list, format);
    int length = vsnprintf(cause, sizeof cause, format, list);
    va_end(list);
    if (length >= CAUSE_ROOM)
        memcpy(cause + CAUSE_ROOM - 4, "...", 4);
    memcpy(message + NAME_ROOM, cause, strlen(cause) + 1);
    name_length = 0;
}

gs_status gs_error_sign(const char *function, gs_status status) {
    if (status != GS_OK) {
        size_t length = strnlen(function, NAME_ROOM - 2);
        name_length = length + 2;
        memcpy(message + NAME_ROOM - name_length, function, length);
        message[NAME_ROOM - 2] = ':';
        message[NAME_ROOM - 1] = ' ';
    }
    return status;
}

const char *gs_error_cause(void) {
    return message + NAME_ROOM;
}

const char *gs_last_error(void) {
    return message + NAME_ROOM - name_length;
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
