/* Which bytes of global and shared memory are undefined: never written, or copied from such. */
#ifndef GS_ANALYSIS_WRITTEN_H
#define GS_ANALYSIS_WRITTEN_H

#include "analysis/origin.h"

void chk_reset_written(chk_memory *m, bool is_defined);
void chk_define(chk_memory *m, uint64_t address, uint64_t size);
void chk_copy_written(chk_memory *to, uint64_t to_address, const chk_memory *from,
                      uint64_t from_address, uint64_t size);

/* Whether the range has an undefined byte, and the address of the first. */
bool chk_find_undefined(const chk_memory *m, uint64_t address, uint64_t size, uint64_t *first);

/* The lanes that have an undefined byte. */
uint32_t chk_undefined_lanes(const chk_memory *m, const sim_access *a, uint32_t mask);
void chk_define_lanes(chk_memory *m, const sim_access *a, uint32_t mask);

/* These are for up to 8 bytes. What was never written has no origin. */
chk_taint chk_taint_at(const chk_memory *m, uint64_t address, unsigned size);
void chk_set_taint_at(chk_memory *m, uint64_t address, unsigned size, chk_taint taint);

/* A word that is read too early, and then written in a race with that, was not left unwritten. The
 * first function marks the words that a load found undefined, and the second credits that load. */
void chk_mark_read(chk_memory *m, uint64_t address, unsigned size, chk_origin *load);
void chk_excuse_reads(chk_memory *m, uint64_t address, unsigned size);

#endif
