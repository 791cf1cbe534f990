/* Taints in local memory, which also carries arguments and results. This is about tainted values
 * that a thread has stored there. What it has not written at all is the business of unset.c. */
#include "analysis/undefined/taint.h"

#include <stdlib.h>

enum { WORD = 4 };

/* One word of each lane. */
typedef struct chk_local_row {
    uint32_t tainted_lanes;
    chk_taint taints[SIM_LANES];
} chk_local_row;

/* The lanes that have a taint in the word that holds a local address. */
static uint32_t tainted_at(const chk_warp *warp, uint32_t offset) {
    return offset / WORD < warp->local_taint_rows ? warp->local_taints[offset / WORD].tainted_lanes
                                                  : 0;
}

bool chk_local_is_clean(const chk_warp *warp, uint64_t address, unsigned size, uint32_t lanes) {
    const uint32_t start = chk_local_offset(address);
    for (uint32_t at = start - start % WORD; at < start + size; at += WORD)
        if (tainted_at(warp, at) & lanes)
            return false;
    return true;
}

chk_taint chk_local_taint(const chk_checker *c, const sim_warp *w, uint32_t lane, uint64_t address,
                          unsigned size) {
    const chk_warp *warp = chk_warp_of(c, w);
    chk_taint taint = {0};
    for (uint32_t done = 0; done < size; done += WORD) {
        const uint32_t at = chk_local_offset(address) + done;
        if (tainted_at(warp, at) >> lane & 1) {
            const chk_taint word = warp->local_taints[at / WORD].taints[lane];
            taint = chk_mixed(c, taint, chk_part(word, at % WORD, size - done, done));
        }
    }
    return taint;
}

static void reserve_row(chk_checker *c, chk_warp *warp, uint32_t index) {
    if (index < warp->local_taint_rows)
        return;
    const uint32_t count = 2 * (index + 1);
    warp->local_taints =
        ana_need(&c->heap, realloc(warp->local_taints, count * sizeof *warp->local_taints));
    for (; warp->local_taint_rows < count; warp->local_taint_rows++)
        warp->local_taints[warp->local_taint_rows].tainted_lanes = 0;
}

void chk_set_local_taint(chk_checker *c, sim_warp *w, uint32_t lane, uint64_t address,
                         unsigned size, chk_taint taint) {
    chk_warp *warp = chk_warp_of(c, w);
    const unsigned step = size < WORD ? size : WORD;
    for (uint32_t done = 0; done < size; done += WORD) {
        const uint32_t at = chk_local_offset(address) + done;
        const chk_taint added = chk_part(taint, done, step, at % WORD);
        if (added.bytes)
            reserve_row(c, warp, at / WORD);
        if (at / WORD >= warp->local_taint_rows)
            continue;
        chk_local_row *row = &warp->local_taints[at / WORD];
        chk_taint kept = row->tainted_lanes >> lane & 1 ? row->taints[lane] : (chk_taint){0};
        kept.bytes &= ~(((1U << step) - 1) << at % WORD);
        row->taints[lane] = chk_mixed(c, added, kept);
        if (row->taints[lane].bytes)
            row->tainted_lanes |= 1U << lane;
        else
            row->tainted_lanes &= ~(1U << lane);
    }
}

static void clean(chk_warp *warp, uint32_t offset, uint32_t size, uint32_t lanes) {
    for (uint32_t k = offset / WORD; k < warp->local_taint_rows && k * WORD < offset + size; k++)
        warp->local_taints[k].tainted_lanes &= ~lanes;
}

/* Gives a variable of one frame the taints that a variable of another has. */
static void pass(chk_checker *c, sim_warp *w, const sim_frame *to_frame, const sim_variable *to,
                 const sim_frame *from_frame, const sim_variable *from, uint32_t lanes) {
    chk_warp *warp = chk_warp_of(c, w);
    const uint32_t target = to_frame->local_base + to->address;
    const uint32_t source = from_frame->local_base + from->address;
    clean(warp, target, to->size, lanes);
    for (uint32_t at = 0; at < to->size && at < from->size; at += WORD) {
        SIM_EACH_LANE(lane, tainted_at(warp, source + at) & lanes)
            chk_set_local_taint(c, w, lane, target + at, WORD,
                                warp->local_taints[(source + at) / WORD].taints[lane]);
    }
}

void chk_taint_call(chk_checker *c, sim_warp *w, const sim_frame *frame, uint32_t lanes) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    const sim_variable *parameters = code->variables + code->result_count;
    clean(chk_warp_of(c, w), frame->local_base, code->local_bytes, lanes);
    for (uint32_t k = 0; k < code->parameter_count && k < call->argument_count; k++)
        pass(c, w, frame, &parameters[k], frame->parent, &call->arguments[k], lanes);
}

void chk_taint_return(chk_checker *c, sim_warp *w, const sim_frame *frame, uint32_t lanes) {
    const sim_call *call = frame->call->call;
    for (uint32_t k = 0; k < call->result_count && k < frame->code->result_count; k++)
        pass(c, w, frame->parent, &call->results[k], frame, &frame->code->variables[k], lanes);
}

void chk_taint_builtin_call(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    const sim_call *call = i->call;
    const uint32_t base = w->frame->local_base;
    for (const sim_variable *v = call->arguments; v < call->arguments + call->argument_count; v++) {
        const unsigned size = v->size < CHK_TAINT_BYTES ? v->size : CHK_TAINT_BYTES;
        SIM_EACH_LANE(lane, lanes) {
            const chk_taint taint = chk_local_taint(c, w, lane, base + v->address, size);
            if (taint.bytes)
                chk_report_use(c, w, lane, chk_site_at(c, w, w->frame, i), taint,
                               "passes it to a function of the device runtime");
        }
    }
    if (call->result_count)
        clean(chk_warp_of(c, w), base + call->results->address, call->results->size, lanes);
}
