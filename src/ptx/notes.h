/* Comments in which our stand-ins and Python hooks say what PTX cannot. Each is a whole line:
 *
 *   //gridstride:module           another module follows, to be linked with this one
 *   //gridstride:source NAME      the file of that name is no file, and its lines follow
 *   //gridstride:line TEXT
 *   //gridstride:declare SYMBOL NAME KIND SIZE RANK EXTENT...
 *
 * The last describes an array or a parameter as ptx_declared does, with no extents for one of
 * Numba's arguments. PTX with these notes lies in caches, so their forms may only be added to. */
#ifndef GS_PTX_NOTES_H
#define GS_PTX_NOTES_H

#include "ptx/debug.h"

#define PTX_NEXT_MODULE "\n//gridstride:module\n"

void ptx_write_source(gs_text *ptx, const char *name, const char *source);

/* Leaves both alone if there is none. */
void ptx_read_source(gs_arena *arena, const char *ptx, const char **name, const char **source);
void ptx_read_declarations(gs_arena *arena, const char *ptx, ptx_debug *debug);

#endif
