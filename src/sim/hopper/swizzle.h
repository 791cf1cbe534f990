/* The swizzles of tensor copies and wgmma.
 *
 * A swizzle spreads a column of a matrix over the banks of shared memory. It moves *units* of 16
 * bytes within a *span* of 32, 64 or 128 bytes: the unit's number in its span is XORed with the
 * number of the 128 bytes that it is in. So it depends on the address in shared memory, and not on
 * where a buffer starts. Its pattern repeats after 8 spans, which is its *period*. */
#ifndef GS_SIM_HOPPER_SWIZZLE_H
#define GS_SIM_HOPPER_SWIZZLE_H

#include <stdint.h>

enum { SIM_UNIT_BYTES = 16, SIM_BANK_ROW_BYTES = 128 };

/* Where the byte goes that would be at that address. A span of one unit moves nothing. The pattern
 * starts `first_row` times 128 bytes into its period. */
static inline uint64_t sim_swizzled(uint64_t address, uint32_t span, uint32_t first_row) {
    const uint64_t row = address / SIM_BANK_ROW_BYTES - first_row;
    return address ^ (row * SIM_UNIT_BYTES & (span - 1));
}

#endif
