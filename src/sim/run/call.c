/* Calls, returns and exits. Arguments and results are copied between the frames' local memory. */
#include "base/integer.h"
#include "sim/fast/rows.h"
#include "sim/run/builtin.h"
#include "sim/run/run.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROW_ALIGNMENT = 64, LEAST_LOCAL = 256 };

void sim_reserve_local(sim_warp *w, uint32_t lane, uint32_t bytes) {
    if (bytes <= w->local_bytes)
        return;
    uint32_t room = (uint32_t)gs_larger(gs_larger(bytes, 2 * (int64_t)w->local_bytes), LEAST_LOCAL);
    uint32_t *larger = calloc(room, SIM_LANES);
    if (!larger)
        sim_raise(w, lane, CUDA_ERROR_OUT_OF_MEMORY,
                  "needs more stack than the host has memory for");
    if (w->local)
        memcpy(larger, w->local, (size_t)w->local_bytes * SIM_LANES);
    free(w->local);
    w->block->stack_bytes += (size_t)(room - w->local_bytes) * SIM_LANES;
    w->local = larger;
    w->local_bytes = room;
}

static size_t frame_bytes(const sim_code *code) {
    return sizeof(sim_frame) + ROW_ALIGNMENT + code->register_bytes;
}

static void free_frame(sim_warp *w, sim_frame *frame) {
    w->block->stack_bytes -= frame_bytes(frame->code);
    free(frame);
}

static void copy_variables(sim_warp *w, const sim_frame *to_frame, const sim_variable *to,
                           const sim_frame *from_frame, const sim_variable *from, int64_t count,
                           uint32_t mask) {
    for (int64_t k = 0; k < count; k++)
        for (uint32_t at = 0; at < to[k].size && at < from[k].size; at += 4)
            sim_write_32((uint32_t *)sim_local(w, to_frame->local_base + to[k].address + at, 0),
                         (uint32_t *)sim_local(w, from_frame->local_base + from[k].address + at, 0),
                         mask);
}

static sim_frame *open_frame(sim_warp *w, const sim_instruction *i, const sim_code *code,
                             uint32_t lane) {
    sim_frame *parent = w->frame;
    sim_frame *frame = parent->children;
    uint32_t base = (uint32_t)gs_round_up(sim_stack_top(parent), code->local_alignment);
    while (frame && (frame->call != i || frame->code != code || frame->local_base != base))
        frame = frame->sibling;
    if (frame)
        return frame;
    uint32_t register_bytes = parent->register_bytes + code->register_bytes / SIM_LANES;
    if (parent->depth == SIM_CALL_DEPTH || base + code->local_bytes > SIM_STACK_BYTES ||
        register_bytes > SIM_STACK_BYTES)
        sim_raise(w, lane, CUDA_ERROR_HARDWARE_STACK_ERROR,
                  "overflowed its stack, %u calls deep; the limits are %d calls and %d KiB",
                  parent->depth, SIM_CALL_DEPTH, SIM_STACK_BYTES >> 10);
    sim_reserve_local(w, lane, base + code->local_bytes);
    frame = calloc(1, frame_bytes(code));
    if (!frame)
        sim_raise(w, lane, CUDA_ERROR_OUT_OF_MEMORY,
                  "needs more stack than the host has memory for");
    w->block->stack_bytes += frame_bytes(code);
    char *rows = (char *)(frame + 1);
    *frame = (sim_frame){code,
                         i,
                         parent,
                         NULL,
                         parent->children,
                         0,
                         parent->depth + 1,
                         base,
                         register_bytes,
                         rows + (-(uintptr_t)rows & (ROW_ALIGNMENT - 1))};
    return parent->children = frame;
}

void sim_grow_stack(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    enum { ALIGNMENT = 16 };
    sim_frame *frame = w->frame;
    uint64_t values[SIM_LANES];
    uint64_t most = 0;
    uint32_t lane = (uint32_t)__builtin_ctz(mask);
    uint64_t alignment = i->source_count > 1 ? sim_get_lane(w, i->sources[1], lane) : 0;
    int64_t start = gs_round_up(sim_stack_top(frame), gs_larger((int64_t)alignment, ALIGNMENT));
    sim_get(w, i->sources[0], values);
    SIM_EACH_LANE(each, mask) {
        most = values[each] > most ? values[each] : most;
        values[each] = (uint64_t)start;
    }
    w->current = i;
    if (most > SIM_STACK_BYTES || start + most > SIM_STACK_BYTES)
        sim_raise(w, lane, CUDA_ERROR_HARDWARE_STACK_ERROR, "overflowed its stack of %d KiB",
                  SIM_STACK_BYTES >> 10);
    frame->grown_bytes += (uint32_t)gs_round_up(start + (int64_t)most, 4) - sim_stack_top(frame);
    sim_reserve_local(w, lane, sim_stack_top(frame));
    sim_put(w, i->results[0], values, mask);
}

void sim_save_stack(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t values[SIM_LANES];
    SIM_ALL(lane)
        values[lane] = w->frame->grown_bytes;
    sim_put(w, i->results[0], values, mask);
}

/* The frame shrinks only when all its lanes agree that it may. */
void sim_restore_stack(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t values[SIM_LANES];
    uint64_t most = 0;
    sim_get(w, i->sources[0], values);
    SIM_EACH_LANE(lane, mask)
        most = values[lane] > most ? values[lane] : most;
    if (mask == w->frame->lanes && most < w->frame->grown_bytes && most % 4 == 0)
        w->frame->grown_bytes = (uint32_t)most;
}

static void call_builtin(sim_warp *w, const sim_instruction *i, const sim_builtin *builtin,
                         uint32_t mask) {
    const sim_region stack = {.space = PTX_LOCAL};
    const sim_call *call = i->call;
    SIM_TELL(w->observers, builtin, w);
    SIM_EACH_LANE(lane, mask) {
        sim_request r = {w, lane, mask >> lane == 1};
        for (uint32_t k = 0; k < call->argument_count && k < SIM_MAX_ARGUMENTS; k++)
            sim_move(w, &stack, lane, w->frame->local_base + call->arguments[k].address,
                     &r.arguments[k], gs_smaller(call->arguments[k].size, sizeof(sim_argument)),
                     false);
        uint64_t result = builtin->run(&r);
        if (builtin->sets_error && result)
            w->last_errors[lane] = (uint16_t)result;
        if (call->result_count)
            sim_move(w, &stack, lane, w->frame->local_base + call->results->address, &result,
                     gs_smaller(call->results->size, sizeof result), true);
    }
    sim_group_add(w, i + 1, w->frame, mask, SIM_READY);
}

static void call_code(sim_warp *w, const sim_instruction *i, const sim_code *code, uint32_t mask) {
    if (code->builtin) {
        call_builtin(w, i, code->builtin, mask);
        return;
    }
    sim_frame *frame = open_frame(w, i, code, (uint32_t)__builtin_ctz(mask));
    frame->lanes |= mask;
    if (code->parameter_count)
        copy_variables(w, frame, code->variables + code->result_count, w->frame, i->call->arguments,
                       gs_smaller(code->parameter_count, i->call->argument_count), mask);
    SIM_TELL(w->observers, call, w, frame, mask);
    sim_group_add(w, code->instructions, frame, mask, SIM_READY);
}

void sim_call_function(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    if (i->call->callee) {
        call_code(w, i, i->call->callee, mask);
        return;
    }
    const gsim_kernel *kernel = w->block->launch->kernel;
    uint64_t addresses[SIM_LANES];
    sim_get(w, i->sources[0], addresses);
    for (uint32_t same; mask; mask &= ~same) {
        uint32_t first = (uint32_t)__builtin_ctz(mask);
        const sim_symbol *symbol = sim_function_at(kernel->program, addresses[first]);
        const sim_code *code = symbol ? kernel->code.functions[symbol->index] : NULL;
        if (!code || symbol->function->is_entry)
            sim_raise(w, first, CUDA_ERROR_INVALID_PC,
                      "called %#" PRIx64 ", which is no device function of this program",
                      addresses[first]);
        same = 0;
        SIM_EACH_LANE(lane, mask)
            same |= (uint32_t)(addresses[lane] == addresses[first]) << lane;
        call_code(w, i, code, same);
    }
}

/* Returns the parent. */
static sim_frame *leave(sim_warp *w, sim_frame *frame, uint32_t mask) {
    sim_frame *parent = frame->parent;
    sim_frame **link = &parent->children;
    SIM_TELL(w->observers, leave, w, frame, mask);
    frame->lanes &= ~mask;
    if (frame->lanes)
        return parent;
    while (*link != frame)
        link = &(*link)->sibling;
    *link = frame->sibling;
    free_frame(w, frame);
    return parent;
}

void sim_return(sim_warp *w, uint32_t mask) {
    sim_frame *frame = w->frame;
    if (!frame->parent) {
        sim_exit(w, mask);
        return;
    }
    const sim_call *call = frame->call->call;
    copy_variables(w, frame->parent, call->results, frame, frame->code->variables,
                   gs_smaller(call->result_count, frame->code->result_count), mask);
    sim_group_add(w, frame->call + 1, frame->parent, mask, SIM_READY);
    sim_enter(w, leave(w, frame, mask));
}

void sim_exit(sim_warp *w, uint32_t mask) {
    while (w->frame->parent)
        sim_enter(w, leave(w, w->frame, mask));
    SIM_TELL(w->observers, leave, w, &w->root, mask);
    w->root.lanes = w->alive &= ~mask;
    sim_collect_waiting(w);
}

static void drop_children(sim_warp *w, sim_frame *parent) {
    for (sim_frame *frame = parent->children, *next; frame; frame = next) {
        next = frame->sibling;
        drop_children(w, frame);
        SIM_TELL(w->observers, leave, w, frame, frame->lanes);
        free_frame(w, frame);
    }
    parent->children = NULL;
}

void sim_drop_frames(sim_warp *w) {
    drop_children(w, &w->root);
}
