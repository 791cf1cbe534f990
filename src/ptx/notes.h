/* Comments in which our stand-ins and Python hooks say what PTX cannot. Each is a whole line:
 *
 *   //gridstride:module           another module follows, to be linked with this one
 *   //gridstride:source NAME      the file of that name is no file, and its lines follow
 *   //gridstride:line TEXT
 *   //gridstride:declare SYMBOL NAME KIND SIZE RANK EXTENT...
 *   //gridstride:max-registers N  ptxas was to be given -maxrregcount=N
 *   //gridstride:optimised TEXT   a line of the same module, as it is compiled without -G
 *
 * A declaration describes an array or a parameter as ptx_declared does, with no extents for one of
 * Numba's arguments. PTX with these notes lies in caches, so their forms may only be added to. */
#ifndef GS_PTX_NOTES_H
#define GS_PTX_NOTES_H

#include "ptx/debug.h"

#define PTX_NEXT_MODULE "\n//gridstride:module\n"

void ptx_write_source(gs_text *ptx, const char *name, const char *source);

/* Leaves both alone if there is none. */
void ptx_read_source(gs_arena *arena, const char *ptx, const char **name, const char **source);
void ptx_read_declarations(gs_arena *arena, const char *ptx, ptx_debug *debug);

/* Writes nothing for 0. Reading gives the least of the notes, or 0. */
void ptx_write_max_registers(gs_text *ptx, int count);
int ptx_read_max_registers(const char *ptx);

/* The limit on registers among a compiler's options, in any of the spellings of nvcc, NVRTC and
 * nvJitLink; or 0. */
int ptx_max_registers_among(const char *const *options, size_t count);

/* Reading gives NULL if there is no such note. */
void ptx_write_optimised(gs_text *ptx, const char *optimised);
const char *ptx_read_optimised(gs_arena *arena, const char *ptx);

#endif
