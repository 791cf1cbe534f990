/* Following taints through registers and local memory. A warp is traced only once it has one.
 *
 * Where the user's code is as it was written, computing with an undefined value is reported at
 * once. An optimiser or a library may compute with one and then drop the result, and so may any
 * shuffle reduction. There it is reported when it decides a branch or an address, or is stored. */
#ifndef GS_ANALYSIS_UNDEFINED_TAINT_H
#define GS_ANALYSIS_UNDEFINED_TAINT_H

#include "analysis/core/state.h"

static inline bool chk_is_guess(const chk_checker *c, chk_taint taint) {
    return taint.bytes && chk_origin_of(c, taint)->kind == CHK_GUESS;
}

/* The taint of a value that has both. What is undefined matters more than a guess. */
static inline chk_taint chk_mixed(const chk_checker *c, chk_taint a, chk_taint b) {
    if (!a.bytes || !b.bytes)
        return a.bytes ? a : b;
    if (chk_is_guess(c, a) != chk_is_guess(c, b))
        return chk_is_guess(c, a) ? b : a;
    return (chk_taint){.bytes = a.bytes | b.bytes,
                       .is_computed = a.is_computed | b.is_computed,
                       .is_masked = a.is_masked | b.is_masked,
                       .origin = a.origin};
}

/* The taint of `size` bytes of a value, taken from its byte `from` and moved to byte `to`. */
static inline chk_taint chk_part(chk_taint taint, unsigned from, unsigned size, unsigned to) {
    const unsigned kept = size < CHK_TAINT_BYTES ? (1U << size) - 1 : CHK_EVERY_BYTE;
    if (from < CHK_TAINT_BYTES && to < CHK_TAINT_BYTES)
        taint.bytes = (taint.bytes >> from & kept) << to & CHK_EVERY_BYTE;
    else
        taint.bytes = 0;
    return taint;
}

/* ---- Registers (taint.c) ----
 *
 * A frame's `tainted_lanes` is two arrays, each with a word for each word of the frame's registers.
 * In the first, the first word of a row has the row's tainted lanes. In the second, a row has a
 * chk_taint for each lane, or if it is a predicate, one for all. */

/* That pointer of the running frame, or NULL. */
SIM_INLINE uint32_t *chk_frame_taints(const chk_checker *c, const sim_warp *w) {
    const chk_frame *frame = CHK_SLOT(c, w->frame);
    return frame ? frame->tainted_lanes : NULL;
}

SIM_INLINE uint32_t chk_tainted_lanes_in(const uint32_t *taints, sim_operand operand) {
    const bool is_register = operand.width && operand.bank == SIM_FRAME;
    return taints && is_register ? taints[operand.offset / sizeof *taints] : 0;
}

SIM_INLINE void chk_clean_in(uint32_t *taints, sim_operand operand, uint32_t lanes) {
    if (chk_tainted_lanes_in(taints, operand))
        taints[operand.offset / sizeof *taints] &= ~lanes;
}

SIM_INLINE uint32_t chk_tainted_lanes(const chk_checker *c, const sim_warp *w,
                                      sim_operand operand) {
    return chk_tainted_lanes_in(chk_frame_taints(c, w), operand);
}

SIM_INLINE void chk_clean(const chk_checker *c, const sim_warp *w, sim_operand operand,
                          uint32_t lanes) {
    chk_clean_in(chk_frame_taints(c, w), operand, lanes);
}

chk_taint chk_taint_of(const chk_checker *c, const sim_warp *w, sim_operand operand, uint32_t lane);
void chk_set_taint(chk_checker *c, sim_warp *w, sim_operand operand, uint32_t lane,
                   chk_taint taint);

/* Reports those of the lanes in which the operand is undefined, and cleans them. */
void chk_use_operand(chk_checker *c, sim_warp *w, const sim_instruction *i, sim_operand operand,
                     uint32_t lanes, const char *doing);

/* For the `instruction` event. */
void chk_taint_instruction(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask);

/* For a group's shuffle, whether or not the warp is traced. */
void chk_taint_shuffle(chk_checker *c, sim_warp *w, const sim_group *group);

/* ---- Between memory and registers (transfer.c) ---- */

/* The taint that a lane gets by reading global, constant or shared memory at a site. */
chk_taint chk_fetch_taint(chk_checker *c, chk_site *site, const chk_lane_read *read);

/* One lane's write of up to 8 bytes, to global or shared memory that has just been defined. */
typedef struct chk_lane_write {
    sim_warp *warp;
    uint32_t lane;
    chk_memory *memory;
    uint64_t address;
    unsigned size;
} chk_lane_write;

/* Makes the memory undefined, or reports that a result which depends on the taint is stored. */
void chk_store_taint(chk_checker *c, const chk_site *site, const chk_lane_write *write,
                     chk_taint taint);

/* For an access to global, constant or shared memory. */
void chk_taint_access(chk_checker *c, const chk_access *access, uint32_t lanes);

void chk_taint_local_access(chk_checker *c, sim_warp *w, const sim_access *event, uint32_t lanes);

/* For the bytes that one of the device's own functions reads or writes on behalf of a lane. */
void chk_taint_builtin_read(chk_checker *c, sim_warp *w, uint32_t lane, const sim_region *region,
                            uint64_t address, size_t size);
void chk_taint_builtin_write(chk_checker *c, sim_warp *w, uint32_t lane, const sim_region *region,
                             uint64_t address, size_t size);

/* ---- Asynchronous operations (async.c) ---- */

/* For an operation that is being issued, once its races have been looked for. */
void chk_taint_issue(chk_checker *c, const sim_async *operation, bool has_raced);

/* Whether that source is a value which the instruction's operation writes to memory. */
bool chk_is_async_data(const sim_instruction *i, int source);

/* ---- The tensor cores (matrix.c and product.c) ---- */

/* For lanes that come to an instruction for the whole warp, in a frame that has taints. */
void chk_taint_whole_warp(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t mask);

/* For a piece of an access by ldmatrix, stmatrix, wmma.load or wmma.store. */
void chk_taint_matrix_access(chk_checker *c, const chk_access *access, uint32_t lanes);

/* For an mma that is about to run, and for a wgmma that is being issued. */
void chk_taint_mma(chk_checker *c, sim_warp *w, const sim_instruction *i);
void chk_taint_wgmma(chk_checker *c, const sim_async *operation);

/* ---- Local memory (local.c). Addresses may be generic or local, and sizes are at most 8. ---- */

/* Whether none of the lanes has a taint in the range, which may have any size. */
bool chk_local_is_clean(const chk_warp *warp, uint64_t address, unsigned size, uint32_t lanes);

chk_taint chk_local_taint(const chk_checker *c, const sim_warp *w, uint32_t lane, uint64_t address,
                          unsigned size);
void chk_set_local_taint(chk_checker *c, sim_warp *w, uint32_t lane, uint64_t address,
                         unsigned size, chk_taint taint);

/* Passes the taints of the arguments to a frame that lanes have entered. */
void chk_taint_call(chk_checker *c, sim_warp *w, const sim_frame *frame, uint32_t lanes);

/* Passes the taints of the results back from a frame that lanes are leaving. */
void chk_taint_return(chk_checker *c, sim_warp *w, const sim_frame *frame, uint32_t lanes);

/* For a call of one of the device's own functions, whose arguments must be defined. */
void chk_taint_builtin_call(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes);

#endif
