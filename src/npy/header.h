/* The header of a .npy file, and the layout of the items that follow it.
 *
 * A file starts with a magic string, a major and a minor version byte, and the length of the text
 * that follows. That text is a Python dictionary, such as
 *
 *   {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
 *
 * The length has 2 bytes in version 1, and 4 in later versions. The text is Latin-1 up to version
 * 2, and UTF-8 in version 3. */
#ifndef GS_NPY_HEADER_H
#define GS_NPY_HEADER_H

#include "core/array.h"

#include <stdio.h>

#define GS_NPY_MAGIC "\x93NUMPY"

enum {
    GS_NPY_MAGIC_BYTES = sizeof GS_NPY_MAGIC - 1,
    GS_NPY_PREFIX_BYTES = GS_NPY_MAGIC_BYTES + 2, /* with the version */
    GS_NPY_MAX_HEADER_BYTES = 1 << 20
};

/* A run of numbers within an item: the whole item, or a field of a struct. */
typedef struct gs_npy_run {
    int file_offset, offset;   /* within an item in the file, and in memory */
    int part_size, part_count; /* a complex number counts as two parts */
    bool swapped;              /* the file is big-endian */
} gs_npy_run;

typedef struct gs_npy_header {
    gs_type type; /* the caller must release a struct type, even after a failure */
    gs_shape shape;
    bool fortran_order;
    int file_itemsize; /* a struct with unaligned fields is smaller in the file than in memory */
    gs_npy_run *runs;
    int run_count;
    int64_t length; /* in bytes, of all that comes before the items */
} gs_npy_header;

/* Reads and parses the header, and leaves the file at the first item. Its messages do not name the
 * file, so the caller should. */
gs_status gs_npy_read_header(gs_arena *arena, FILE *file, gs_npy_header *header);

/* Whether the items in the file differ from those in memory, in byte order or in padding. */
bool gs_npy_needs_decoding(const gs_npy_header *header);

/* Converts `count` items from their form in the file to their form in memory. */
void gs_npy_decode(const gs_npy_header *header, char *items, const char *file_items, int64_t count);

/* Appends all that goes before the items of an array in C order. */
void gs_npy_write_header(gs_text *out, gs_type type, const gs_shape *shape);

#endif
