/* The checker with other observers beside it. It sees each event first, and decides what goes on.
 */
#include "analysis/checks.h"

/* TRANSITIONAL */
#undef SIM_TELL
#define SIM_TELL(observer, event, ...)                                                             \
    do {                                                                                           \
        if ((observer) && (observer)->event)                                                       \
            (observer)->event((observer)->self, __VA_ARGS__);                                      \
    } while (0)

static const sim_observer *parts[4]; /* up to a NULL */

#define TELL_FROM(first, event, ...)                                                               \
    (void)self;                                                                                    \
    for (const sim_observer **part = parts + (first); *part; part++)                               \
    SIM_TELL(*part, event, __VA_ARGS__)

static void on_launch_begin(void *self, sim_point point, sim_launch *launch) {
    TELL_FROM(0, launch_begin, point, launch);
}

static void on_launch_end(void *self, const sim_launch *launch) {
    TELL_FROM(0, launch_end, launch);
}

static void on_block_begin(void *self, sim_block *block) {
    TELL_FROM(0, block_begin, block);
}

static void on_block_end(void *self, sim_block *block) {
    TELL_FROM(0, block_end, block);
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    TELL_FROM(0, instruction, w, i, active, mask);
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    const bool goes_on = chk_checker.access(NULL, w, a);
    TELL_FROM(1, access, w, a);
    return goes_on;
}

static void on_call(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    TELL_FROM(0, call, w, frame, mask);
}

static void on_leave(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    TELL_FROM(0, leave, w, frame, mask);
}

static void on_collective(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part) {
    TELL_FROM(0, collective, w, group, taking_part);
}

static void on_barrier(void *self, sim_block *block, int barrier, uint32_t waiting) {
    TELL_FROM(0, barrier, block, barrier, waiting);
}

static void on_fault(void *self, sim_warp *w, uint32_t lane, int code, const char *what) {
    TELL_FROM(0, fault, w, lane, code, what);
}

const sim_observer *chk_checker_with(const sim_observer *profiler, const sim_observer *tracer) {
    static sim_observer all;
    parts[0] = &chk_checker;
    parts[1] = profiler ? profiler : tracer;
    parts[2] = profiler ? tracer : NULL;
    all = chk_checker;
    all.traces_all = profiler != NULL;
    all.launch_begin = on_launch_begin;
    all.launch_end = on_launch_end;
    all.block_begin = on_block_begin;
    all.block_end = on_block_end;
    all.instruction = on_instruction;
    all.access = on_access;
    all.call = on_call;
    all.leave = on_leave;
    all.collective = on_collective;
    all.barrier = on_barrier;
    all.fault = on_fault;
    return parts[1] ? &all : &chk_checker;
}
