/* What -G leaves in a module's DWARF sections: variables' names and shapes, and inlined calls. */
#ifndef GS_PTX_DEBUG_H
#define GS_PTX_DEBUG_H

#include "base/dict.h"
#include "ptx/ptx.h"

enum { PTX_MAX_RANK = 4 };

typedef struct ptx_declared {
    const char *name;
    uint64_t offset, size; /* in its symbol; a size of 0 is unknown */
    uint64_t element_size; /* of an array, or of what a pointer points to */
    uint32_t rank, extents[PTX_MAX_RANK];
    uint32_t
        passed_rank; /* of a pointer: that many extents, then strides, are the next parameters */
    char kind;       /* of an element: 'f', 'i', 'u' or 'c'; or anything else if unknown */
    const struct ptx_declared *next; /* in the same symbol */
    uint32_t file, type_file;        /* that declare it, and the struct of its elements; or 0 */
} ptx_declared;

/* The code of an inlined call lies between two labels. */
typedef struct ptx_inlined {
    const char *end;
    uint32_t depth;
    ptx_location call;
    const struct ptx_inlined *next; /* that begins at the same label */
} ptx_inlined;

typedef struct ptx_debug {
    gs_dict declared; /* by symbol */
    gs_dict inlined;  /* by first label */
} ptx_debug;

/* Data that is malformed ends the reading, and what came before it stands. */
void ptx_read_debug(gs_arena *arena, const ptx_module *module, ptx_debug *debug);

#endif
