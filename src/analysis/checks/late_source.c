/* A host function in a stream fills the pageable source of a later copy in that stream. The copy's
 * call has read the source long before the function runs. */
#include "analysis/core/state.h"

static void on_late_source(chk_module *self, chk_host_call *copy, chk_host_call *callback) {
    chk_checker *c = self->checker;
    chk_finding *f =
        chk_count(self, (chk_finding_key){.kind = "race", .first = copy, .second = callback}, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, chk_host_stack(c, copy), "this call reads the source before it returns");
    chk_add_side(f, chk_host_stack(c, callback), "this host function writes the source later");
    chk_always_show(f);
    chk_publish(f, "a host function fills the source of a copy too late",
                "an asynchronous copy reads pageable memory during the call, not when its stream "
                "reaches it. Allocate the source with cudaMallocHost");
}

const chk_check chk_late_source = {.late_source = on_late_source};
