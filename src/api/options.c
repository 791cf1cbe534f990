#include "api/internal.h"

#include <string.h>

gs_status gs_options_read(void *ours, size_t size, const void *theirs, const char *name) {
    memset(ours, 0, size);
    if (!theirs)
        return GS_OK;
    uint32_t given;
    memcpy(&given, theirs, sizeof given);
    if (given < 8 || given > 4096 || given % 8)
        return gs_fail(GS_ERROR_INVALID, "%s->size is %u; set it to the struct's sizeof", name,
                       given);
    memcpy(ours, theirs, given < size ? given : size);
    for (size_t k = size; k < given; k++)
        if (((const char *)theirs)[k])
            return gs_fail(GS_ERROR_UNSUPPORTED, "%s sets a field that is newer than version %s",
                           name, GS_VERSION);
    return GS_OK;
}

gs_status gs_args_check(const gs_arg *args, size_t arg_count) {
    if (arg_count)
        GS_NEED(args);
    if (arg_count > GS_MAX_ARGS)
        return gs_fail(GS_ERROR_INVALID, "%zu arguments are past the limit of %d", arg_count,
                       GS_MAX_ARGS);
    return GS_OK;
}
