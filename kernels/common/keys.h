/* The keys of a scan by key or of runs, and the test for where a run of equal keys starts. Keys are
 * compared by their bits, so one loop or kernel serves every type of a width. */
#ifndef GS_COMMON_KEYS_H
#define GS_COMMON_KEYS_H

#include "types.h"

typedef struct gs_keys {
    const char *data;
    int64_t stride; /* in bytes */
    /* These describe a number, or each part of a complex one. For an integer both have every bit
     * set, so that it has no second zero and no NaN. */
    uint64_t magnitude; /* the bits other than the sign */
    uint64_t infinity;  /* any greater magnitude is a NaN */
    int16_t size, parts;
    int32_t is_bool; /* every byte but 0 is true */
} gs_keys;

GS_FN uint64_t gs_key_bits(const char *address, int size) {
    if (size == 8)
        return *(const uint64_t *)address;
    if (size == 4)
        return *(const uint32_t *)address;
    return size == 2 ? *(const uint16_t *)address : *(const uint8_t *)address;
}

/* Whether key `row` differs from the one before it. `size` and `parts` repeat the members of
 * `keys`, so that a caller can make them constants. */
GS_FN bool gs_key_differs(const gs_keys *keys, int size, int parts, int64_t row) {
    const char *address = keys->data + row * keys->stride;
    bool differs = false;
    for (int part = 0; part < parts; part++, address += size) {
        const uint64_t a = gs_key_bits(address - keys->stride, size);
        const uint64_t b = gs_key_bits(address, size);
        if (size == 1 && keys->is_bool)
            return !a != !b;
        const bool are_zeros = !((a | b) & keys->magnitude);
        differs |= ((a != b) & !are_zeros) | ((a & keys->magnitude) > keys->infinity);
    }
    return differs;
}

#endif
