/* Runs a form's definition for each lane of a warp in turn.
 *
 * This is the slow way that serves every definition. The handlers in fast/ must give the same
 * results, and tests/test_handlers.c compares them with it. */
#include "sim/isa/format.h"

/* A definition may read this many sources, whether the instruction has them or not. */
enum { LEAST_SOURCES = 3 };

/* The NaN that f64 arithmetic gives: that of a source if one is a NaN, and otherwise the default.
 * Among several, the hardware prefers b, then c, then a, except that a division prefers a. */
static uint64_t choose_nan(const sim_instruction *i, const uint64_t *x) {
    static const int usual_order[LEAST_SOURCES] = {1, 2, 0};
    for (int k = 0; k < LEAST_SOURCES; k++) {
        const uint64_t source = x[i->op == OP_DIV ? k : usual_order[k]];
        if (sim_is_nan(source, PTX_F64))
            return source | SIM_QUIET_BIT;
    }
    return SIM_DOUBLE_NAN;
}

/* Runs an `element` on f64 sources. */
static uint64_t compute_double(const sim_instruction *i, const uint64_t *x) {
    const uint64_t result = i->form->element(i, x);
    return sim_is_nan(result, PTX_F64) ? choose_nan(i, x) : result;
}

/* Runs an `element` on each half of a packed pair. `half` is the instruction with the type of one
 * half. */
static uint64_t compute_pair(const sim_instruction *half, const uint64_t *x) {
    uint64_t result = 0;
    for (int shift = 0; shift < 32; shift += 16) {
        uint64_t halves[LEAST_SOURCES];
        for (int k = 0; k < LEAST_SOURCES; k++)
            halves[k] = sim_extend(x[k] >> shift, half->type);
        result |= (half->form->element(half, halves) & 0xFFFF) << shift;
    }
    return result;
}

static void compute_lanes(const sim_warp *w, const sim_instruction *i, sim_lane *definition,
                          uint32_t mask, uint64_t results[SIM_LANES]) {
    const int count = i->source_count;
    const int room = count > LEAST_SOURCES ? count : LEAST_SOURCES;
    uint64_t sources[room][SIM_LANES];
    uint64_t x[room];
    memset(x, 0, LEAST_SOURCES * sizeof *x);
    for (int k = 0; k < count; k++)
        sim_get(w, i->sources[k], sources[k]);
    sim_begin_rounding(i->rounding);
    SIM_EACH_LANE(lane, mask) {
        for (int k = 0; k < count; k++)
            x[k] = sources[k][lane];
        results[lane] = definition(i, x);
    }
    sim_end_rounding(i->rounding);
}

void sim_each_lane(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t results[SIM_LANES] = {0};
    if (i->form->lane) {
        compute_lanes(w, i, i->form->lane, mask, results);
    } else if (sim_half_of(i->type) == i->type) {
        compute_lanes(w, i, i->type == PTX_F64 ? compute_double : i->form->element, mask, results);
    } else {
        sim_instruction half = *i;
        half.type = sim_half_of(i->type);
        compute_lanes(w, &half, compute_pair, mask, results);
    }
    sim_put(w, i->results[0], results, mask);
    if (i->result_count == 1)
        return;
    /* The second result is a predicate, in bit 1. */
    for (int lane = 0; lane < SIM_LANES; lane++)
        results[lane] >>= 1;
    sim_put(w, i->results[1], results, mask);
}
