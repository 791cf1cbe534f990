/* Bulk copies and reductions, and st.async and red.async. Each lane issues an operation of its own.
 *
 * One that writes global memory joins the thread's bulk queue. One that writes shared memory counts
 * its bytes on an mbarrier in the block that it writes. */
#include "sim/async/issue.h"
#include "sim/isa/atomic.h"
#include "sim/isa/require.h"
#include "sim/run/gateway.h"

enum { BULK_ALIGNMENT = 16 };

typedef struct bulk_detail {
    sim_address to, from, mbarrier;
    uint16_t size_source;  /* of a bulk copy */
    uint16_t ranks_source; /* of a multicast; otherwise 0 */
    sim_reduction reduction;
} bulk_detail;

static uint32_t checked_size(sim_warp *w, const sim_instruction *i, sim_operand operand,
                             uint32_t lane) {
    const uint32_t size = (uint32_t)sim_get_lane(w, operand, lane);
    w->current = i;
    if (size % BULK_ALIGNMENT)
        sim_raise(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "gave '%s' a size of %u bytes, which is not a multiple of %d", i->opcode, size,
                  BULK_ALIGNMENT);
    return size;
}

/* An H100 demands that of what goes from one block to another, even if both are the same. */
static void require_cluster(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    w->current = i;
    if (!w->block->launch->has_explicit_cluster)
        sim_raise(w, sim_first_lane(mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "came to '%s', which needs a launch with clusters", i->opcode);
}

static void copy_in_lane(sim_warp *w, const sim_instruction *i, uint32_t lane) {
    const bulk_detail *detail = i->detail;
    const uint32_t size = checked_size(w, i, i->sources[detail->size_source], lane);
    sim_async *operation =
        sim_async_begin(w, i, 1U << lane, SIM_PROXY_ASYNC, detail->to.space, detail->from.space);
    operation->reduction = detail->reduction;
    sim_async_copy(operation, lane, sim_address_in_lane(w, i, detail->to, lane),
                   sim_address_in_lane(w, i, detail->from, lane), size, BULK_ALIGNMENT);
    if (detail->to.space == PTX_GLOBAL)
        operation->queue = SIM_BULK_QUEUE;
    else
        sim_async_signal(operation, sim_address_in_lane(w, i, detail->mbarrier, lane), size);
    if (detail->ranks_source)
        sim_async_multicast(operation,
                            (uint32_t)sim_get_lane(w, i->sources[detail->ranks_source], lane));
    else
        sim_async_issue(operation);
}

static void copy(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const bulk_detail *detail = i->detail;
    if (detail->to.space == detail->from.space)
        require_cluster(w, i, mask);
    SIM_EACH_LANE(lane, mask)
        copy_in_lane(w, i, lane);
}

/* The values follow the address among the sources. They become the operation's fill. */
static void store_in_lane(sim_warp *w, const sim_instruction *i, uint32_t lane) {
    const bulk_detail *detail = i->detail;
    const uint32_t element_size = ptx_types[i->type].size;
    sim_async *operation =
        sim_async_begin(w, i, 1U << lane, SIM_PROXY_GENERIC, PTX_SHARED, PTX_SHARED);
    operation->reduction = detail->reduction;
    for (uint32_t offset = 0; offset < SIM_FILL_BYTES; offset += element_size) {
        const uint32_t element = offset % i->size / element_size;
        const uint64_t value = sim_get_lane(w, i->sources[1 + element], lane);
        memcpy(operation->fill + offset, &value, element_size);
    }
    sim_async_fill(operation, lane, sim_address_in_lane(w, i, detail->to, lane), i->size, i->size);
    sim_async_signal(operation, sim_address_in_lane(w, i, detail->mbarrier, lane), i->size);
    sim_async_issue(operation);
}

static void store(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    require_cluster(w, i, mask);
    SIM_EACH_LANE(lane, mask)
        store_in_lane(w, i, lane);
}

/* Its bytes need not exist. */
static void prefetch(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const bulk_detail *detail = i->detail;
    SIM_EACH_LANE(lane, mask) {
        const uint32_t size = checked_size(w, i, i->sources[detail->size_source], lane);
        const uint64_t address = sim_address_in_lane(w, i, detail->from, lane);
        if (address % BULK_ALIGNMENT)
            sim_refuse_access(w, lane, SIM_READS, address, size, BULK_ALIGNMENT);
    }
}

/* ---- Decoding ---- */

/* Unlike `red`, a bulk sum of f32 keeps subnormals. */
static bulk_detail *begin_decoding(sim_decoder *d, sim_instruction *i) {
    bulk_detail *detail = sim_keep(d, sizeof *detail);
    sim_require_target(d, SIM_HOPPER);
    detail->reduction = (sim_reduction){
        .operation = sim_reduction_of(i), .type = i->type, .keeps_subnormals = true};
    i->detail = detail;
    return detail;
}

/* Returns the index of the source. */
static uint16_t decode_source(sim_decoder *d, sim_instruction *i, uint32_t operand, ptx_type type) {
    sim_decode_operand(d, i, &d->text->operands[operand], type, SIM_SOURCE);
    return i->source_count - 1;
}

/* An opcode names its destination's space, and then its source's. */
static void check_direction(sim_decoder *d, ptx_space to, ptx_space from) {
    const int cluster = sim_find_word(d, "shared::cluster");
    const int block = sim_find_word(d, "shared::cta");
    const int global = sim_find_word(d, "global");
    const int shared_destination = cluster ? cluster : block;
    if ((to == PTX_GLOBAL ? global : shared_destination) > (from == PTX_GLOBAL ? global : block))
        sim_refuse(d, "cannot copy in that direction with that way of completing");
}

/* The form's parameter is the source's space. */
static void decode_copy(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    bulk_detail *detail = begin_decoding(d, i);
    const bool signals = !sim_find_word(d, "bulk_group");
    const bool is_multicast = sim_find_word(d, "multicast::cluster");
    const uint32_t count = 3 + signals + is_multicast;
    uint32_t next = 0;
    i->space = signals ? PTX_SHARED : PTX_GLOBAL;
    check_direction(d, i->space, (ptx_space)i->form->parameter);
    sim_require_operands(d, count, count + sim_count_policies(d));
    detail->to = sim_decode_bracketed(d, i, next++, i->space);
    detail->from = sim_decode_bracketed(d, i, next++, (ptx_space)i->form->parameter);
    detail->size_source = decode_source(d, i, next++, PTX_U32);
    if (signals)
        detail->mbarrier = sim_decode_bracketed(d, i, next++, PTX_SHARED);
    if (is_multicast)
        detail->ranks_source = decode_source(d, i, next, PTX_U16);
}

/* A generic address may be another block's too. */
static void decode_store(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    bulk_detail *detail = begin_decoding(d, i);
    sim_require_operands(d, 3, 3);
    i->size = (uint8_t)(ptx_types[i->type].size * sim_vector_length(i));
    if (i->size > SIM_FILL_BYTES)
        sim_refuse(d, "moves more than %d bytes", SIM_FILL_BYTES);
    detail->to = sim_decode_bracketed(d, i, 0, i->space);
    sim_decode_vector(d, i, &text->operands[1], i->type, sim_vector_length(i), SIM_SOURCE);
    detail->mbarrier = sim_decode_bracketed(d, i, 2, i->space);
    sim_give(i, MOD_SHARED_CLUSTER);
}

static void decode_prefetch(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    bulk_detail *detail = begin_decoding(d, i);
    sim_require_operands(d, 2, 2 + sim_count_policies(d));
    detail->from = sim_decode_bracketed(d, i, 0, PTX_GLOBAL);
    detail->size_source = decode_source(d, i, 1, PTX_U32);
}

#define SIGNAL " (mbarrier::complete_tx::bytes)"
#define HINT " [L2::cache_hint]"
#define TO_GLOBAL " (global) (shared::cta) (bulk_group)" HINT
#define TO_BLOCK " (shared::cluster) (shared::cta)" SIGNAL

#define BULK(types, modifiers, source)                                                             \
    SIM_FORM(OP_CP_BULK, "cp", types, "(async) (bulk) " modifiers, NULL, .run = copy,              \
             .decode = decode_copy, .parameter = source)
#define REDUCE(types, modifiers) BULK(types, "(reduce) " modifiers, PTX_SHARED)

#define STORE(mnemonic, types, modifiers)                                                          \
    SIM_FORM(OP_ST_ASYNC, mnemonic, types, "(async) [shared::cluster] " modifiers SIGNAL, NULL,    \
             .run = store, .decode = decode_store)
#define RED(types, operations) STORE("red", types, "(relaxed) (cluster) " operations)

const sim_form sim_bulk_forms[] = {
    BULK("", "(shared::cluster) (global) [multicast::cluster]" SIGNAL HINT, PTX_GLOBAL),
    BULK("", "(shared::cta) (global)" SIGNAL HINT, PTX_GLOBAL),
    BULK("", TO_BLOCK, PTX_SHARED),
    BULK("", TO_GLOBAL, PTX_SHARED),
    REDUCE("b32", "(and or xor)" TO_BLOCK),
    REDUCE("u32", "(inc dec)" TO_BLOCK),
    REDUCE("u32 s32", "(min max)" TO_BLOCK),
    REDUCE("u32 s32 u64", "(add)" TO_BLOCK),
    REDUCE("b32 b64", "(and or xor)" TO_GLOBAL),
    REDUCE("u32", "(inc dec)" TO_GLOBAL),
    REDUCE("u32 s32 u64 s64 f16 bf16", "(min max)" TO_GLOBAL),
    REDUCE("u32 s32 u64 f32 f64", "(add)" TO_GLOBAL),
    REDUCE("f16 bf16", "(add) (noftz)" TO_GLOBAL),
    STORE("st", "b32 b64 u32 u64 s32 s64 f32 f64", "[weak] [cluster] [v2 v4]"),
    RED("b32", "(and or xor)"),
    RED("u32", "(inc dec)"),
    RED("u32 s32", "(min max)"),
    RED("u32 s32 u64", "(add)"),
    SIM_FORM(OP_HINT, "cp", "", "(async) (bulk) (prefetch) (L2) (global)" HINT, NULL,
             .run = prefetch, .decode = decode_prefetch),
    {0}};
