/* Each thread has one buffer for its message. The cause starts at a fixed offset, and a function's
 * name is written just before it, so an outer public function can replace an inner one's name
 * without moving the cause. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NAME_ROOM = GS_ERROR_NAME_ROOM, CAUSE_ROOM = GS_ERROR_CAUSE_ROOM };

static _Thread_local char message[NAME_ROOM + CAUSE_ROOM];
static _Thread_local size_t name_length; /* with the ": " that follows the name */

void gs_error_set(const char *format, ...) {
    char cause[CAUSE_ROOM];
    va_list list;
    va_start(list, format);
    int length = vsnprintf(cause, sizeof cause, format, list);
    va_end(list);
    if (length >= CAUSE_ROOM)
        memcpy(cause + CAUSE_ROOM - sizeof "...", "...", sizeof "...");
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

void gs_error_keep(gs_kept_error *kept) {
    kept->name_length = name_length;
    kept->length = NAME_ROOM + strlen(gs_error_cause()) + 1;
    memcpy(kept->text, message, kept->length);
}

void gs_error_restore(const gs_kept_error *kept) {
    name_length = kept->name_length;
    memcpy(message, kept->text, kept->length);
}

const char *gs_error_cause(void) {
    return message + NAME_ROOM;
}

const char *gs_error_message(void) {
    return message + NAME_ROOM - name_length;
}
