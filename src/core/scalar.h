/* Scalar arguments, and the places in prepared work where their values go. */
#ifndef GS_CORE_SCALAR_H
#define GS_CORE_SCALAR_H

#include "core/type.h"

#include <gridstride/arg.h>

typedef struct gs_slot {
    const char *name; /* for gs_plan_set, or NULL */
    const char *what; /* for messages */
    char *place;
    int size;
    gs_type type; /* dtype 0 for raw bytes */
    /* The integers that it takes, and the type that is to blame for those bounds. */
    int64_t least;
    uint64_t most;
    gs_dtype bounded_by;
    struct gs_slot *next;
} gs_slot;

/* The type that a scalar argument is held in; an error for any other argument. */
gs_status gs_arg_type(const gs_arg *arg, gs_type *type);

/* Whether it has no type of its own. */
bool gs_arg_is_weak(const gs_arg *arg);

/* Converts a scalar to the slot's type, and stores it if `commit`. */
gs_status gs_slot_store(const gs_slot *slot, const gs_arg *arg, bool commit);

#endif
