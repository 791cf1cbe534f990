/* Making findings. Each is written out when it is first seen, and only counted from then on. */
#ifndef GS_ANALYSIS_FINDING_H
#define GS_ANALYSIS_FINDING_H

#include "analysis/threads.h"
#include "report/findings.h"

typedef struct chk_settings {
    bool is_strict, is_optimised;
    report *report; /* takes the findings in place of the journal */
} chk_settings;

extern chk_settings chk_options;

typedef struct chk_finding {
    report_finding record;
    uint64_t number, count;
    unsigned notes; /* for its maker */

    /* It is withdrawn for as long as this says so. */
    bool (*is_excused)(const void *subject);
    const void *subject;

    bool is_changed;
    struct chk_finding *next, *next_changed;
} chk_finding;

/* As the third key, these keep apart the findings on waiting that could have the same lines. */
enum { CHK_STUCK = 1, CHK_HELD_UP, CHK_SKIPPED };

/* finding.c. Counts the finding that the kind and keys name. A new one has no message yet, and must
 * be described and then published. */
chk_finding *chk_count(const char *kind, const void *first, const void *second, uintptr_t third,
                       uint64_t times);

static inline bool chk_is_new(const chk_finding *f) {
    return !f->record.finding.message;
}

void chk_add_side(chk_finding *f, const chk_trail *trail, const char *format, ...) GS_PRINTF(3, 4);
void chk_add_note(chk_finding *f, const chk_trail *trail, const char *format, ...) GS_PRINTF(3, 4);
void chk_publish(chk_finding *f, const char *message, const char *hint);

/* Brings the journal's counts up to date. */
void chk_flush_findings(void);

/* Moves the findings to `chk_options.report`, if there is one, and forgets them; or only forgets.
 */
void chk_close_findings(void);
void chk_disown_findings(void);
void chk_note_kernel(const char *symbol, const char *refusal, bool is_launched);

/* describe.c */

/* Such as "thread 5 of block (1,2)". */
const char *chk_thread_name(const chk_work *work, uint32_t group, uint32_t thread);
const char *chk_name_of_lane(const sim_warp *w, uint32_t lane);
const char *chk_verb(uint8_t access);

/* Some memory as a kernel knows it. */
typedef struct chk_subject {
    const char *name;           /* may be empty */
    const char *whole;          /* such as "a 256-byte allocation" */
    uint64_t start, size, zero; /* the last is where index 0 is */
    const ptx_declared *declared;
    bool is_allocation;
    chk_moment allocated, freed;
    bool is_local, is_from_heap;
} chk_subject;

/* With no region, `m` is an allocation. With a warp, it is named after an argument that points in.
 */
chk_subject chk_subject_of(const sim_warp *w, const chk_memory *m, const sim_region *region,
                           uint64_t address);

const ptx_declared *chk_shape_of(const sim_launch *launch, const gsim_parameter *pointer,
                                 const ptx_declared *declared);

/* Such as "tile[2][5]". Where the array's type is not known, it is "element 37" in units of `size`,
 * or "byte 148" if that is 0. */
const char *chk_element(const chk_subject *s, uint64_t address, unsigned size);

/* The `size` to give it for an access. A vector says nothing of the array's own type. */
static inline unsigned chk_unit_of(const sim_instruction *i) {
    return i->size == ptx_types[i->type].size ? i->size : 0;
}

/* Sets the finding's variable, and notes where it was allocated. */
void chk_add_subject(chk_finding *f, const chk_subject *s);
const chk_trail *chk_trail_at(chk_moment moment);

#endif
