/* Reads and writes Python's string literals, in which a .npy header gives the names of fields. The
 * strings on our side are in UTF-8. */
#ifndef GS_NPY_LITERAL_H
#define GS_NPY_LITERAL_H

#include "base/arena.h"

/* Appends the value of the literal whose opening quote is at `*at`, and moves `*at` past its
 * closing quote. The literal is in Latin-1 if `is_latin1`, and otherwise in UTF-8. */
gs_status gs_literal_read(gs_text *out, const char **at, bool is_latin1);

/* Appends a literal that Python reads as `string`. */
void gs_literal_write(gs_text *out, const char *string);

#endif
