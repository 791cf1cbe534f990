#include "cuda/tuning.h"

#include "base/library.h"

#include <stdlib.h>
#include <string.h>

typedef struct knob {
    const char *prefix;
    size_t offset;
    long least, most;
} knob;

#define KNOB(name, value, least, most) {#name "=", offsetof(gs_tuning, name), least, most},
#define VALUE(name, value, least, most) value,

static const knob knobs[] = {GS_TUNING(KNOB)};

static bool set(gs_tuning *tuning, const char *setting) {
    for (const knob *each = knobs; each < knobs + GS_LENGTH(knobs); each++) {
        if (strncmp(setting, each->prefix, strlen(each->prefix)) != 0)
            continue;
        char *end;
        long value = strtol(setting + strlen(each->prefix), &end, 10);
        *(int *)((char *)tuning + each->offset) = (int)value;
        return (*end == ',' || !*end) && value >= each->least && value <= each->most &&
               (!strstr(each->prefix, "threads") || (value & (value - 1)) == 0);
    }
    return false;
}

gs_status gs_tuning_get(gs_tuning *tuning) {
    *tuning = (gs_tuning){GS_TUNING(VALUE)};
    for (const char *at = gs_environment("GRIDSTRIDE_TUNING"); at; at = strchr(at, ',')) {
        at += *at == ',';
        if (!set(tuning, at))
            return gs_fail(GS_ERROR_INVALID, "GRIDSTRIDE_TUNING has a bad setting at '%s'", at);
    }
    return GS_OK;
}
