/* Converts scalar arguments and stores them in a prepared call. */
#ifndef GS_CORE_SCALAR_H
#define GS_CORE_SCALAR_H

#include "core/type.h"

#include <gridstride/arg.h>

/* A scalar slot: the bytes of a prepared call that hold one scalar argument, and the values that
 * they accept. A plan keeps its slots, so that gs_plan_set can store new values. */
typedef struct gs_slot {
    const char *name; /* for gs_plan_set, or NULL */
    const char *what; /* what messages call the scalar */
    char *address;
    int size;
    gs_type type; /* dtype 0 for raw bytes */
    /* The range of integers that the slot accepts, and the type that imposes that range. */
    int64_t least;
    uint64_t most;
    gs_dtype bounded_by;
    struct gs_slot *next;
} gs_slot;

/* Gives the type that a scalar argument is held in. Fails for any other kind of argument. */
gs_status gs_arg_type(const gs_arg *arg, gs_type *type);

/* Whether the argument is a weak scalar: a number with no type of its own, as in NumPy 2. */
bool gs_arg_is_weak(const gs_arg *arg);

/* Checks that the scalar suits the slot, and converts it to the slot's type. Stores it only if
 * `commit` is set, so that a caller can check several slots before changing any. */
gs_status gs_slot_store(const gs_slot *slot, const gs_arg *arg, bool commit);

#endif
