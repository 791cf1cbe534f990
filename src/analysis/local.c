/* Taints in local memory, which also carries arguments and results. What a thread has not written
 * there is the business of unset.c. */
#include "analysis/taint.h"

#include <stdlib.h>

/* One word of each lane. */
typedef struct chk_row {
    uint32_t lanes;
    chk_taint taints[SIM_LANES];
} chk_row;

static uint32_t offset_of(uint64_t address) {
    return (uint32_t)address & SIM_UNTAGGED;
}

bool chk_local_is_clean(const sim_warp *w, uint64_t address, unsigned size, uint32_t mask) {
    const chk_warp *own = chk_warp_of(w);
    for (uint32_t k = offset_of(address) / 4;
         k < own->local_rows && 4 * k < offset_of(address) + size; k++)
        if (own->local[k].lanes & mask)
            return false;
    return true;
}

chk_taint chk_local_taint(const sim_warp *w, uint32_t lane, uint64_t address, unsigned size) {
    const chk_warp *own = chk_warp_of(w);
    chk_taint taint = {0};
    for (uint32_t at = offset_of(address), done = 0; done < size && at / 4 < own->local_rows;
         done += 4, at += 4)
        if (own->local[at / 4].lanes >> lane & 1)
            taint = chk_mixed(taint,
                              chk_part(own->local[at / 4].taints[lane], at % 4, size - done, done));
    return taint;
}

static void reserve(chk_warp *own, uint32_t row) {
    if (row < own->local_rows)
        return;
    own->local = chk_need(realloc(own->local, 2 * ((size_t)row + 1) * sizeof *own->local));
    while (own->local_rows < 2 * (row + 1))
        own->local[own->local_rows++].lanes = 0;
}

void chk_set_local_taint(sim_warp *w, uint32_t lane, uint64_t address, unsigned size,
                         chk_taint taint) {
    chk_warp *own = chk_warp_of(w);
    for (uint32_t at = offset_of(address), done = 0; done < size; done += 4, at += 4) {
        unsigned step = size < 4 ? size : 4;
        chk_taint part = chk_part(taint, done, step, at % 4);
        if (part.bytes)
            reserve(own, at / 4);
        if (at / 4 >= own->local_rows)
            continue;
        chk_row *row = &own->local[at / 4];
        chk_taint kept = row->lanes >> lane & 1 ? row->taints[lane] : (chk_taint){0};
        kept.bytes &= ~(((1U << step) - 1) << at % 4);
        row->taints[lane] = chk_mixed(part, kept);
        row->lanes = (row->lanes & ~(1U << lane)) | (uint32_t)(row->taints[lane].bytes != 0)
                                                        << lane;
    }
}

static void clean(chk_warp *own, uint32_t address, uint32_t size, uint32_t mask) {
    for (uint32_t k = address / 4; k < own->local_rows && 4 * k < address + size; k++)
        own->local[k].lanes &= ~mask;
}

static void pass(sim_warp *w, const sim_frame *to_frame, const sim_variable *to,
                 const sim_frame *from_frame, const sim_variable *from, uint32_t mask) {
    chk_warp *own = chk_warp_of(w);
    clean(own, to_frame->local_base + to->address, to->size, mask);
    for (uint32_t at = 0; at < to->size && at < from->size; at += 4) {
        uint32_t source = from_frame->local_base + from->address + at;
        SIM_EACH_LANE(lane, source / 4 < own->local_rows ? own->local[source / 4].lanes & mask : 0)
            chk_set_local_taint(w, lane, to_frame->local_base + to->address + at, 4,
                                own->local[source / 4].taints[lane]);
    }
}

void chk_trace_call(sim_warp *w, sim_frame *frame, uint32_t mask) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    clean(chk_warp_of(w), frame->local_base, code->local_bytes, mask);
    for (uint32_t k = 0; k < code->parameter_count && k < call->argument_count; k++)
        pass(w, frame, &code->variables[code->result_count + k], frame->parent, &call->arguments[k],
             mask);
}

void chk_trace_return(sim_warp *w, sim_frame *frame, uint32_t mask) {
    const sim_call *call = frame->parent ? frame->call->call : NULL;
    for (uint32_t k = 0; call && k < call->result_count && k < frame->code->result_count; k++)
        pass(w, frame->parent, &call->results[k], frame, &frame->code->variables[k], mask);
    if (mask == frame->lanes) {
        free(frame->observed);
        frame->observed = NULL;
    }
}

void chk_trace_builtin(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_call *call = i->call;
    for (uint32_t k = 0; k < call->argument_count; k++) {
        const sim_variable *v = &call->arguments[k];
        SIM_EACH_LANE(lane, mask) {
            chk_taint taint = chk_local_taint(w, lane, w->frame->local_base + v->address,
                                              v->size < 8 ? v->size : 8);
            if (taint.bytes)
                chk_report_use(w, lane, chk_site_at(w, w->frame, i), taint,
                               "passes it to the device's runtime");
        }
    }
    if (call->result_count)
        clean(chk_warp_of(w), w->frame->local_base + call->results->address, call->results->size,
              mask);
}
