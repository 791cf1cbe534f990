/* Naming the architectures of a run. See target.h. */
#include "report/target.h"

enum { MINORS = 10 }; /* a capability is its major version times this, plus its minor one */

const char *report_target_name(gs_arena *arena, report_target target) {
    return gs_format(arena, "sm_%d%s", target.number, target.is_specific ? "a" : "");
}

const char *report_capability_name(gs_arena *arena, report_target target) {
    return gs_format(arena, "%d.%d", target.capability / MINORS, target.capability % MINORS);
}

void report_add_target(report_targets *all, report_target target) {
    if (!target.number)
        return;
    const char *name = report_target_name(all->names.arena, target);
    if (!gs_strings_has(&all->names, name))
        gs_strings_add(&all->names, name);
    if (target.number > all->highest.number ||
        (target.number == all->highest.number && target.is_specific))
        all->highest = target;
}

const char *report_targets_text(const report_targets *all) {
    gs_text text = {.arena = all->names.arena};
    for (size_t k = 0; k < all->names.count; k++) {
        if (k)
            gs_text_add(&text, k + 1 < all->names.count ? ", " : " and ");
        gs_text_add(&text, all->names.items[k]);
    }
    if (all->highest.number != all->highest.capability)
        gs_text_format(&text, " on compute capability %s",
                       report_capability_name(text.arena, all->highest));
    return gs_text_string(&text);
}

void report_put_target(report_draft *draft, report_target target) {
    report_put_number(draft, (uint64_t)target.number);
    report_put_number(draft, target.is_specific);
    report_put_number(draft, (uint64_t)target.capability);
}

report_target report_take_target(report_record *record) {
    report_target target;
    target.number = (int)report_take_number(record);
    target.is_specific = report_take_number(record) != 0;
    target.capability = (int)report_take_number(record);
    return target;
}
