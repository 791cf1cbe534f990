/* Reads the tuning table, and the overrides in GRIDSTRIDE_TUNING. */
#include "cuda/tuning.h"

#include "base/library.h"

#include <stdlib.h>
#include <string.h>

typedef struct knob {
    const char *prefix; /* its name and "=" */
    size_t offset;      /* in gs_tuning */
    long least, most;
} knob;

#define KNOB(name, value, low, high)                                                               \
    {.prefix = #name "=", .offset = offsetof(gs_tuning, name), .least = (low), .most = (high)},
#define DEFAULT(name, value, low, high) .name = (value),

static const knob knobs[] = {GS_TUNING(KNOB)};

/* Applies the first "name=value" of `settings`. Returns false if the name is unknown, the value
 * is out of range, or a number of threads is not a power of two. */
static bool apply(gs_tuning *tuning, const char *settings) {
    for (const knob *each = knobs; each < knobs + GS_LENGTH(knobs); each++) {
        if (strncmp(settings, each->prefix, strlen(each->prefix)) != 0)
            continue;
        char *end;
        long value = strtol(settings + strlen(each->prefix), &end, 10);
        if ((*end && *end != ',') || value < each->least || value > each->most)
            return false;
        *(int *)((char *)tuning + each->offset) = (int)value;
        return !strstr(each->prefix, "threads") || (value & (value - 1)) == 0;
    }
    return false;
}

gs_status gs_tuning_get(gs_tuning *tuning) {
    *tuning = (gs_tuning){GS_TUNING(DEFAULT)};
    for (const char *at = gs_environment("GRIDSTRIDE_TUNING"); at; at = strchr(at, ',')) {
        if (*at == ',')
            at++;
        if (!apply(tuning, at))
            return gs_fail(GS_ERROR_INVALID, "GRIDSTRIDE_TUNING has a bad setting at '%s'", at);
    }
    return GS_OK;
}
