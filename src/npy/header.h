/* The header of a .npy file, and the layout of the items that follow it. */
#ifndef GS_NPY_HEADER_H
#define GS_NPY_HEADER_H

#include "core/array.h"

#include <stdio.h>

enum { GS_NPY_MAX_HEADER_BYTES = 1 << 20 };

/* A run of numbers within an item: the whole item, or a field of a struct. */
typedef struct gs_npy_run {
    int file_offset, offset;
    int part_size, part_count;
    bool swapped;
} gs_npy_run;

typedef struct gs_npy_header {
    gs_type type; /* a struct's type belongs to the caller, even after a failure */
    gs_shape shape;
    bool fortran_order;
    int file_itemsize; /* a struct with unaligned fields is smaller in the file than in memory */
    gs_npy_run *runs;
    int run_count;
    int64_t length; /* of all that comes before the items */
} gs_npy_header;

/* Reads up to the first item. Messages leave it to the caller to name the file. */
gs_status gs_npy_read_header(gs_arena *arena, FILE *file, gs_npy_header *header);

/* Whether items in the file differ from those in memory, and the change from one to the other. */
bool gs_npy_needs_decoding(const gs_npy_header *header);
void gs_npy_decode(const gs_npy_header *header, char *items, const char *file_items, int64_t count);

/* Adds all that goes before the items of an array in C order. */
void gs_npy_write_header(gs_text *out, gs_type type, const gs_shape *shape);

#endif
