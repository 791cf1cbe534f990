/* Advice on stray accesses by instructions that have rules of their own: asynchronous copies,
 * mbarriers, and the loads and stores of the tensor cores. */
#include "analysis/checks/bounds.h"

#include "analysis/shared/matrix.h"
#include "base/integer.h"

#include <inttypes.h>

enum { ROW_BYTES = 16 }; /* of each matrix of ldmatrix and stmatrix */

bool chk_is_stray_mbarrier(const chk_stray *stray) {
    switch (stray->instruction->op) {
    case OP_ASYNC_ARRIVE:
    case OP_MBARRIER_INIT:
    case OP_MBARRIER_INVAL:
    case OP_MBARRIER_ARRIVE:
    case OP_MBARRIER_TX:
    case OP_MBARRIER_WAIT: return true;
    case OP_CP_BULK:
    case OP_CP_TENSOR: return stray->alignment == SIM_MBARRIER_BYTES;
    default: return false;
    }
}

/* The first two lanes give the first two rows. */
static const char *advice_on_rows(const chk_stray *stray) {
    const uint64_t *addresses = stray->event->addresses;
    const uint64_t pitch = addresses[1] - addresses[0];
    if (pitch % ROW_BYTES == 0 || pitch > SIM_MBARRIER_LIMIT)
        return "each row of the matrices must start at a multiple of 16 bytes. Declare the array "
               "with __align__(16), and start at a column that is a multiple of 16 bytes";
    return chk_format(stray->checker,
                      "each row of the matrices must start at a multiple of 16 bytes, but the rows "
                      "are %" PRIu64 " bytes apart. Pad them to %" PRId64 " bytes",
                      pitch, gs_round_up((int64_t)pitch, ROW_BYTES));
}

const char *chk_alignment_advice(const chk_stray *stray) {
    chk_checker *c = stray->checker;
    if (chk_is_stray_mbarrier(stray))
        return "an mbarrier must be aligned to 8 bytes; declare it as a uint64_t, or round its "
               "offset up";
    switch (stray->instruction->op) {
    case OP_LDMATRIX:
    case OP_STMATRIX: return stray->event ? advice_on_rows(stray) : NULL;
    case OP_WMMA_LOAD:
    case OP_WMMA_STORE:
        return "a fragment's matrix must start at a multiple of 32 bytes, and its rows must be a "
               "multiple of 16 bytes apart. Pad the rows, and declare a shared array with "
               "__align__(32)";
    case OP_CP_ASYNC:
        return chk_format(c,
                          "both addresses of this copy must be multiples of %u. Declare a shared "
                          "array with __align__(%u) and pad each row to a multiple of that, or "
                          "copy fewer bytes at a time",
                          stray->alignment, stray->alignment);
    case OP_CP_BULK:
        return "both addresses of a bulk copy, and its size, must be multiples of 16. Declare a "
               "shared array with __align__(16), and pad each row to a multiple of that";
    case OP_CP_TENSOR:
        return stray->space == PTX_SHARED
                   ? chk_format(c,
                                "a tensor copy's box must start at a multiple of %u in shared "
                                "memory. Declare the array with __align__(%u), or round the "
                                "pointer up, and make each stage's size a multiple of that",
                                stray->alignment, stray->alignment)
                   : NULL;
    default: return NULL;
    }
}

const char *chk_overrun_advice(const chk_stray *stray, const chk_target *t) {
    const bool is_shared = t->region.space == PTX_SHARED;
    if (is_shared && chk_is_dynamic_shared(chk_start_of(t)) && stray->address >= chk_start_of(t) &&
        (!stray->event || ana_is_matrix_access(stray->instruction)))
        return chk_format(stray->checker,
                          "check the tile's offset and size, or ask for more shared memory in %s, "
                          "which is in bytes. Leave room for any rounding up of the pointer",
                          chk_cuda_cpp.dynamic_shared_at);
    if (chk_is_stray_mbarrier(stray))
        return "check the index of the mbarrier; a ring of stages must wrap it";
    switch (stray->instruction->op) {
    case OP_LDMATRIX:
    case OP_STMATRIX:
        return "each lane's address starts a row of 16 bytes, and all of those must lie in the "
               "array. Each matrix takes its rows from 8 lanes, in order";
    case OP_WMMA_LOAD:
    case OP_WMMA_STORE:
        return "a fragment is loaded and stored whole. Check the leading dimension, and pad the "
               "matrix to whole fragments, or take its edges through a tile in shared memory";
    case OP_CP_ASYNC:
        return is_shared ? "guard the copy, or make the array larger"
                         : "guard the copy, or give it the number of bytes that are left as its "
                           "source size; it then fills the rest with zeros";
    case OP_CP_BULK:
        return "a bulk copy's size is in bytes, and all of them must fit. Shorten the last copy, "
               "and any bytes that an mbarrier expects of it, or pad the array";
    case OP_CP_TENSOR:
        return is_shared ? "a tensor copy uses the whole of its box in shared memory, even where "
                           "the box lies outside the tensor. Make the array as large as the box"
                         : "the tensor map describes more memory than there is. Its sizes count "
                           "elements, innermost first, and its strides count bytes";
    case OP_WGMMA:
        return "check the matrix descriptor against the instruction's shape. Its address and its "
               "two offsets count units of 16 bytes";
    default: return NULL;
    }
}

const char *chk_space_advice(const chk_stray *stray, const chk_target *t) {
    if (t->region.space == PTX_SHARED && stray->owner != stray->warp->block)
        return "this instruction can use only its own block's shared memory";
    if (stray->space == t->region.space || (stray->event && stray->space == PTX_GENERIC))
        return NULL;
    switch (stray->space) {
    case PTX_SHARED: return "this address must be in shared memory";
    case PTX_GLOBAL: return stray->event ? NULL : "this address must be in global memory";
    default: return NULL;
    }
}
