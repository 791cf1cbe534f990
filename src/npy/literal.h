/* Python's string literals, as the header of a .npy file has them. Ours are in UTF-8. */
#ifndef GS_NPY_LITERAL_H
#define GS_NPY_LITERAL_H

#include "base/arena.h"

/* Reads the literal whose opening quote is at *at, and moves past its closing one. */
gs_status gs_literal_read(gs_text *out, const char **at, bool is_latin1);

/* Adds a literal that Python reads as `string`. */
void gs_literal_write(gs_text *out, const char *string);

#endif
