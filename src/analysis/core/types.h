/* The checker's main objects by name, for headers that only pass them on. state.h defines them. */
#ifndef GS_ANALYSIS_CORE_TYPES_H
#define GS_ANALYSIS_CORE_TYPES_H

#include "analysis/shared/call_stack.h"
#include "sim/observer.h"

typedef struct chk_checker chk_checker;
typedef struct chk_launch chk_launch;
typedef struct chk_block chk_block;
typedef struct chk_warp chk_warp;
typedef struct chk_access chk_access;

#endif
