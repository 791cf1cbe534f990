/* A scatter that other algorithms are composed of. */
#ifndef GS_API_MOVE_H
#define GS_API_MOVE_H

#include "api/internal.h"

/* Adds dst[positions[k]] = src[k], on three rows that do not overlap. The positions are distinct,
 * and `src` has the type of `dst`. */
gs_status gs_call_permute(gs_call *call, const gs_array *dst, const gs_array *src,
                          const gs_array *positions);

#endif
