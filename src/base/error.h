/* Reporting errors.
 *
 * A function that fails returns a status and sets the calling thread's message, as in
 * `return gs_fail(GS_ERROR_IO, "cannot open %s", path)`. That text is the cause. Its callers pass
 * the status up with GS_TRY, and the public function puts its own name before the cause. */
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

/* Sets the message and yields `status`. It is a macro so that analysers can see what it yields. */
#define gs_fail(status, ...) (gs_error_set(__VA_ARGS__), (status))
#define gs_fail_memory() gs_fail(GS_ERROR_MEMORY, "out of host memory")

/* Wraps what a public function returns, to put its name before the message. */
#define GS_PUBLIC(status) gs_error_sign(__func__, (status))

/* Sets the cause. The arguments may include gs_error_cause(), to add context to it. */
void gs_error_set(const char *format, ...) GS_PRINTF(1, 2);

/* Returns `status`. If that is a failure, the message becomes "function: cause". */
gs_status gs_error_sign(const char *function, gs_status status);

/* A function's name or a cause that is longer than this is cut short. */
enum { GS_ERROR_NAME_ROOM = 48, GS_ERROR_CAUSE_ROOM = 8192 };

/* A saved message. Cleaning up after a failure may fail too, as on a device that has faulted, and
 * must not replace the message that the caller is about to read. So clean-up code saves the message
 * first, and restores it afterwards. */
typedef struct gs_kept_error {
    size_t name_length, length;
    char text[GS_ERROR_NAME_ROOM + GS_ERROR_CAUSE_ROOM];
} gs_kept_error;

/* Saves this thread's message. */
void gs_error_keep(gs_kept_error *kept);

/* Makes a saved message this thread's again. */
void gs_error_restore(const gs_kept_error *kept);

/* Returns this thread's message, starting with the public function's name if it has one. */
const char *gs_error_message(void);

/* Returns this thread's message without the function's name. */
const char *gs_error_cause(void);

#endif
