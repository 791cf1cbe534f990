/* An mbarrier: a barrier in 8 bytes of shared memory, which counts arrivals and bytes.
 *
 * It goes through *phases*, numbered from 0. A phase completes when no arrival is pending and the
 * count of transaction bytes is zero. The next then begins, with all expected arrivals pending. */
#ifndef GS_SIM_ASYNC_MBARRIER_H
#define GS_SIM_ASYNC_MBARRIER_H

#include "sim/async/operation.h"

enum { SIM_MBARRIER_BYTES = 8, SIM_MBARRIER_LIMIT = (1 << 20) - 1 /* of each count */ };

/* There is one for each address that an instruction has taken for an mbarrier, initialised or not.
 * It lasts until the cluster ends. */
typedef struct sim_mbarrier {
    const sim_region *region; /* its variable, which says whose block it is in */
    uint64_t address;         /* generic and plain */
    bool is_valid;
    const sim_instruction *init; /* the latest, or NULL */
    uint64_t phase;              /* the one under way, since that init */
    uint32_t expected;           /* arrivals in each phase */
    uint32_t pending;            /* arrivals that this phase still needs */

    /* In this phase. Their difference is PTX's tx-count. */
    uint64_t expected_bytes, completed_bytes;

    uint32_t operation_count;                /* issued to signal it, and not yet complete */
    void *observer_slots[SIM_MAX_OBSERVERS]; /* they start as NULL, and an init keeps them */
} sim_mbarrier;

typedef enum sim_mbarrier_action {
    SIM_MBARRIER_INIT,        /* `count` is the arrivals to expect */
    SIM_MBARRIER_INVAL,       /* `count` is the operations that it had to complete first */
    SIM_MBARRIER_EXPECT_TX,   /* an arrive.expect_tx is this step and then an arrival */
    SIM_MBARRIER_COMPLETE_TX, /* by the instruction of that name, or by an operation */
    SIM_MBARRIER_ADD_PENDING, /* at the issue of a cp.async.mbarrier.arrive without .noinc */
    SIM_MBARRIER_ARRIVE,      /* by lanes, or by an OP_ASYNC_ARRIVE */
    SIM_MBARRIER_PASS,        /* a test_wait or a try_wait gives true */
    SIM_MBARRIER_FAIL         /* it gives false */
} sim_mbarrier_action;

/* What some lanes of a warp, or an operation, do to one mbarrier within one phase. */
typedef struct sim_mbarrier_step {
    sim_mbarrier *mbarrier;
    sim_mbarrier_action action;

    /* If `operation` is set, then it takes the step as it completes, and these three are those of
     * its issue. Otherwise the warp is running, at this instruction. */
    sim_async *operation;
    sim_warp *warp;
    const sim_instruction *instruction;
    uint32_t lanes;

    sim_order order; /* SIM_RELAXED, SIM_ACQUIRE or SIM_RELEASE, with PTX's defaults filled in */
    sim_scope scope;
    uint64_t count; /* arrivals or bytes, of all the lanes together */
    uint64_t phase; /* that was under way before the step */
    bool completes_phase;
    bool drops; /* an arrival also lowers the count that later phases expect */

    /* A wait passes if the phase under way does not have `parity`. If it gave a token, then
     * `token_phase` is the phase in which the arrival that returned that token came. */
    uint32_t parity;
    bool has_token;
    uint64_t token_phase;
} sim_mbarrier_step;

/* Uses of an mbarrier that PTX leaves undefined. */
typedef enum sim_mbarrier_misuse {
    SIM_MBARRIER_UNINITIALISED,
    SIM_MBARRIER_INVALIDATED,
    SIM_MBARRIER_OVERWRITTEN,       /* something else has changed its bytes since its init */
    SIM_MBARRIER_BAD_COUNT,         /* a count of arrivals or bytes is out of range */
    SIM_MBARRIER_TOO_MANY_ARRIVALS, /* more than are pending */
    SIM_MBARRIER_COMPLETED,         /* by an arrival with .noComplete */
    SIM_MBARRIER_REMOTE             /* it is another block's, which this instruction may not use */
} sim_mbarrier_misuse;

/* The mbarrier that the lane's latest wait failed on, if that phase is still under way. Otherwise
 * NULL. Unless `wait` is NULL, it is set to that wait. */
const sim_mbarrier *sim_polled_mbarrier(const sim_warp *w, uint32_t lane,
                                        const sim_instruction **wait);

/* Such as "the mbarrier at byte 8 of full". */
const char *sim_name_mbarrier(gs_arena *arena, const sim_mbarrier *mbarrier);

/* Such as "in phase 2, 1 of 1 arrivals and 512 of 1024 expected bytes have come". */
const char *sim_describe_phase(gs_arena *arena, const sim_mbarrier *mbarrier);

#endif
