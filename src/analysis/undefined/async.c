/* Undefined bytes on their way through asynchronous operations. */
#include "analysis/undefined/taint.h"
#include "analysis/undefined/written.h"

void chk_taint_issue(chk_checker *c, const sim_async *operation, bool has_raced) {
    const sim_async_range *end = operation->ranges + operation->range_count;
    for (const sim_async_range *r = operation->ranges; r < end; r++) {
        chk_memory *to = r->destination ? chk_memory_of(c, operation->warp, r->destination) : NULL;
        if (to && has_raced)
            chk_note_racing_write(c, to, r->to, r->size);
        if (to)
            chk_define(c, to, r->to, r->size);
    }
}
