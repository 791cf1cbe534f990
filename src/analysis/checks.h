/* The checker, and its smaller checks. */
#ifndef GS_ANALYSIS_CHECKS_H
#define GS_ANALYSIS_CHECKS_H

#include "analysis/finding.h"

/* checker.c */
extern const sim_observer chk_checker;

/* Drops all history. No work may be running. */
void chk_forget(void);

/* The lanes of the latest access that raced. */
extern uint32_t chk_raced;

/* together.c. Either may be NULL. */
const sim_observer *chk_checker_with(const sim_observer *profiler, const sim_observer *tracer);

/* bounds.c */
typedef enum chk_fault {
    CHK_OUTSIDE,
    CHK_MISALIGNED,
    CHK_FREED,
    CHK_FORBIDDEN,
    CHK_NULL_POINTER,
    CHK_HOST_POINTER,
    CHK_WILD
} chk_fault;

/* What a stray access was most likely meant for. */
typedef struct chk_target {
    chk_fault fault;
    const chk_memory *memory;
    sim_region region;
} chk_target;

static inline uint64_t chk_start_of(const chk_target *t) {
    return t->memory ? t->memory->start : t->region.start;
}

static inline uint64_t chk_size_of(const chk_target *t) {
    return t->memory ? t->memory->size : t->region.size;
}

chk_target chk_aim(sim_warp *w, uint64_t address, unsigned size);
void chk_report_strays(sim_warp *w, const sim_access *a);

/* Notes where memory was allocated and freed. */
void chk_add_life(chk_finding *f, const chk_subject *subject);

/* wrapped.c */
typedef struct chk_wrap {
    chk_target target;
    uint64_t meant; /* the address, had nothing wrapped */
    unsigned unit;  /* the bytes that the number counts in */
    bool is_unsigned;
} chk_wrap;

/* `aimed` is what chk_aim made of the address. */
bool chk_find_wrap(sim_warp *w, uint64_t address, unsigned size, const chk_target *aimed,
                   chk_wrap *wrap);
const char *chk_wrap_advice(const chk_wrap *wrap, const chk_subject *s, uint64_t address,
                            unsigned size);

/* Whether an argument is a pointer of the host's from which the address could have come. */
bool chk_is_from_host_argument(const sim_launch *launch, uint64_t address);

/* waiting.c */
void chk_check_arrival(sim_warp *w, int barrier);
void chk_check_members(sim_warp *w, const sim_group *group);
void chk_report_stuck(const sim_block *block, const char *what);

/* These find a launch that needs its blocks to start in order. Call the first before a block
 * begins, and the second when one ends. */
void chk_note_held_up(const sim_block *block);
void chk_confirm_held_up(const sim_block *block);

/* calls.c. Leaks are of the allocations after that many. */
void chk_report_fault(sim_warp *w, uint32_t lane, int code, const char *what);
void chk_report_leaks(uint64_t earlier_allocations);

/* guard.c: the host's own accesses. */
void chk_catch_faults(void);
void chk_note_touch(chk_memory *m, const chk_work *work, uint64_t low, uint64_t high,
                    bool is_write);

/* Protects what has been touched since the last call, now that the work is done. */
void chk_raise_guards(void);

/* Lifts those of the work that the host has waited for, or with `all`, every one. */
void chk_lift_guards(bool all);
void chk_drop_guards(chk_memory *m);

#endif
