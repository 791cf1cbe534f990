/* The calling thread's error message. */
#ifndef GS_BASE_ERROR_H
#define GS_BASE_ERROR_H

#include <gridstride/base.h>

#define GS_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define GS_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the caller if `call` fails. */
#define GS_TRY(call)                                                                               \
    do {                                                                                           \
        gs_status try_status = (call);                                                             \
        if (try_status != GS_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

/* Returns an error from the caller if the parameter is NULL. */
#define GS_NEED(pointer)                                                                           \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return gs_fail(GS_ERROR_INVALID, "%s is NULL", #pointer);                              \
    } while (0)

/* Sets the message and yields `status`. A macro, so that analysers see what it yields. */
#define gs_fail(status, ...) (gs_error_set(__VA_ARGS__), (status))
#define gs_fail_memory() gs_fail(GS_ERROR_MEMORY, "out of host memory")

/* Wraps what a public function returns, to put its name before the message. */
#define GS_PUBLIC(status) gs_error_sign(__func__, (status))

/* The arguments may include gs_error_cause(). */
void gs_error_set(const char *format, ...) GS_PRINTF(1, 2);
gs_status gs_error_sign(const char *function, gs_status status);

/* Tidying up after a failure may fail too, on a device that has faulted, and must not replace the
 * message that the caller is about to read. So what reports no failure goes between these two. */
enum { GS_ERROR_NAME_ROOM = 48, GS_ERROR_CAUSE_ROOM = 8192 };

typedef struct gs_kept_error {
    size_t name_length, length;
    char text[GS_ERROR_NAME_ROOM + GS_ERROR_CAUSE_ROOM];
} gs_kept_error;

void gs_error_keep(gs_kept_error *kept);
void gs_error_restore(const gs_kept_error *kept);

/* The message with the function's name, and without. */
const char *gs_error_message(void);
const char *gs_error_cause(void);

#endif
