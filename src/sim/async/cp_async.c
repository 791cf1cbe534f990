/* cp.async, which copies 4, 8 or 16 bytes for each thread from global to shared memory. The commits
 * and waits of bulk copies are here too, since they differ only in their queue. */
#include "sim/async/engine.h"
#include "sim/isa/require.h"

enum { LEAST_BYTES = 4, MOST_BYTES = 16 };

/* The sources are the two addresses, and then perhaps how many bytes to read, or a predicate that
 * says to read none. What is not read is filled with zeros. */
typedef struct copy_detail {
    sim_address to, from;
} copy_detail;

enum { READ_SOURCE = 2 };

static void find_addresses(const sim_warp *w, const sim_instruction *i, sim_address address,
                           uint64_t *restrict addresses) {
    const sim_operand base = i->sources[address.source];
    const uint32_t *narrow = sim_row(w, base);
    const uint64_t *wide = sim_row(w, base);
    const uint64_t window = sim_window(address.space);
    const uint64_t kept_bits = window ? UINT32_MAX : UINT64_MAX;
    if (base.width == sizeof *narrow)
        for (int lane = 0; lane < SIM_LANES; lane++)
            addresses[lane] = window + ((narrow[lane] + address.offset) & kept_bits);
    else
        for (int lane = 0; lane < SIM_LANES; lane++)
            addresses[lane] = window + ((wide[lane] + address.offset) & kept_bits);
}

static uint32_t read_size(const sim_warp *w, const sim_instruction *i, uint32_t lane) {
    const sim_operand operand = i->sources[READ_SOURCE];
    const uint32_t value = (uint32_t)sim_get_lane(w, operand, lane);
    if (operand.width == SIM_PREDICATE_WIDTH)
        return value ? 0 : i->size;
    return value;
}

/* Finds the lanes that read all their bytes. False if another lane reads some. */
static bool reads_all_or_nothing(const sim_warp *w, const sim_instruction *i, uint32_t mask,
                                 uint32_t *reading) {
    const sim_operand operand = i->sources[READ_SOURCE];
    if (operand.width == SIM_PREDICATE_WIDTH) {
        *reading = mask & ~sim_predicate(w, operand);
        return true;
    }
    const uint32_t *sizes = sim_row(w, operand);
    const uint32_t size = i->size;
    uint32_t differs = 0;
    if (operand.width != sizeof *sizes)
        return false;
    for (int lane = 0; lane < SIM_LANES; lane++)
        differs |= sizes[lane] ^ size;
    *reading = mask;
    SIM_EACH_LANE(lane, differs ? mask : 0) {
        if (sizes[lane] && sizes[lane] != size)
            return false;
        *reading &= ~((uint32_t)!sizes[lane] << lane);
    }
    return true;
}

/* A lane that reads nothing may have any source address. */
static void add_ranges(sim_async *operation, uint32_t lane, uint64_t to, uint64_t from) {
    const sim_instruction *i = operation->instruction;
    const uint32_t size = i->size;
    const uint32_t read = read_size(operation->warp, i, lane);
    if (read > size)
        sim_raise(operation->warp, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "gave '%s' a source size of %u bytes, which is more than the %u that it copies",
                  i->opcode, read, size);
    sim_async_copy(operation, lane, to, from, read, size);
    if (read < size)
        sim_async_fill(operation, lane, to + read, size - read, read ? 1 : size);
}

static void copy(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const copy_detail *detail = i->detail;
    sim_async *operation = sim_async_begin(w, i, mask, SIM_PROXY_GENERIC, PTX_SHARED, PTX_GLOBAL);
    sim_entry *entry = sim_entry_of(operation);
    sim_lane_copies *copies = &entry->copies;
    uint32_t reading;
    operation->queue = SIM_COPY_QUEUE;
    find_addresses(w, i, detail->to, copies->to);
    find_addresses(w, i, detail->from, copies->from);
    if (!reads_all_or_nothing(w, i, mask, &reading) || !sim_copy_by_lanes(entry, i->size, reading))
        SIM_EACH_LANE(lane, mask)
            add_ranges(operation, lane, copies->to[lane], copies->from[lane]);
    sim_async_issue(operation);
}

static void decode_copy(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    enum { SIZE_OPERAND = 2, READ_OPERAND = 3 };
    copy_detail *detail = sim_keep(d, sizeof *detail);
    const uint32_t policies = sim_count_policies(d);
    sim_require_target(d, SIM_AMPERE);
    sim_require_operands(d, READ_OPERAND, READ_OPERAND + 1 + policies);
    detail->to = sim_decode_bracketed(d, i, 0, PTX_SHARED);
    detail->from = sim_decode_bracketed(d, i, 1, PTX_GLOBAL);

    const uint64_t size = sim_decode_number(d, SIZE_OPERAND);
    const uint64_t least = sim_find_word(d, "cg") ? MOST_BYTES : LEAST_BYTES;
    if (size < least || size > MOST_BYTES || size & (size - 1))
        sim_refuse(d, "must copy %s bytes", least == MOST_BYTES ? "16" : "4, 8 or 16");
    const ptx_operand *read = &text->operands[SIZE_OPERAND];
    if (text->operand_count > READ_OPERAND + policies)
        read = &text->operands[READ_OPERAND];
    const bool is_predicate = read->kind == PTX_REGISTER && read->type == PTX_PRED;
    sim_decode_operand(d, i, read, is_predicate ? PTX_PRED : PTX_U32, SIM_SOURCE);
    i->size = (uint8_t)size;
    i->space = PTX_SHARED;
    i->detail = detail;
}

/* ---- Commits and waits. The form's parameter is the queue. ---- */

static void commit(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_async_commit(w, i, mask, (sim_queue)i->form->parameter);
}

static void wait_for(sim_warp *w, const sim_instruction *i, uint32_t mask, int parts) {
    const uint32_t kept = (uint32_t)sim_get_lane(w, i->sources[0], 0);
    sim_async_wait(w, i, mask, (sim_queue)i->form->parameter, kept, parts);
}

static void wait_for_groups(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    wait_for(w, i, mask, SIM_UPDATES);
}

static void wait_for_reads(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    wait_for(w, i, mask, SIM_READS);
}

static void wait_for_all(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_async_commit(w, i, mask, SIM_COPY_QUEUE);
    sim_async_wait(w, i, mask, SIM_COPY_QUEUE, 0, SIM_UPDATES);
}

static void decode_group(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    sim_require_target(d, i->form->parameter == SIM_BULK_QUEUE ? SIM_HOPPER : SIM_AMPERE);
    if (text->operand_count && sim_decode_number(d, 0) > INT32_MAX)
        sim_refuse(d, "needs a count of groups from 0 to %d", INT32_MAX);
}

#define GROUP(op, modifiers, operands, handler, queue)                                             \
    SIM_FORM(op, "cp", "", "(async) " modifiers, operands, .run = handler, .decode = decode_group, \
             .parameter = SIM_##queue##_QUEUE)

const sim_form sim_cp_async_forms[] = {
    SIM_FORM(OP_CP_ASYNC, "cp", "",
             "(async) (ca cg) (shared shared::cta) (global) [L2::cache_hint] "
             "[L2::64B L2::128B L2::256B]",
             NULL, .run = copy, .decode = decode_copy),
    GROUP(OP_ASYNC_COMMIT, "(commit_group)", "=", commit, COPY),
    GROUP(OP_ASYNC_WAIT, "(wait_group)", "= u32", wait_for_groups, COPY),
    GROUP(OP_ASYNC_WAIT, "(wait_all)", "=", wait_for_all, COPY),
    GROUP(OP_ASYNC_COMMIT, "(bulk) (commit_group)", "=", commit, BULK),
    GROUP(OP_ASYNC_WAIT, "(bulk) (wait_group)", "= u32", wait_for_groups, BULK),
    GROUP(OP_ASYNC_WAIT, "(bulk) (wait_group) (read)", "= u32", wait_for_reads, BULK),
    {0}};
