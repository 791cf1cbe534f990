/* A copy or a fill whose memory has been freed. A call such as cudaMemcpy fails at once for that,
 * but a graph's node keeps the addresses that it was given. */
#include "analysis/core/state.h"

static void on_stray_copy(chk_module *self, const chk_command *copy, uint64_t address,
                          uint8_t access) {
    chk_checker *c = self->checker;
    const chk_finding_key key = {.kind = "use-after-free", .first = copy->call};
    chk_finding *f = chk_count(self, key, 1);
    if (!chk_is_new(f))
        return;
    const chk_memory *m = chk_memory_at(c, address);
    const chk_subject subject =
        m ? chk_subject_of_memory(c, m) : (chk_subject){.name = "", .description = "device memory"};
    chk_add_side(f, chk_host_stack(c, copy->call), "the graph's copy or fill %s it",
                 chk_verb(access));
    chk_add_subject_and_free(f, &subject);
    chk_always_show(f);
    chk_publish(f, chk_format(c, "a graph uses %s after it was freed", subject.description),
                "a graph keeps the addresses that its nodes were given. Free the memory after the "
                "graph's last launch, or update the node first");
}

const chk_check chk_stray_copy = {.stray_copy = on_stray_copy};
