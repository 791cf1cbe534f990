/* Making a module for each check, and laying out their state. The states of all checks for one
 * launch lie end to end. So do those for one block. */
#include "analysis/core/state.h"
#include "base/integer.h"

#include <limits.h>

#define REPORT_CHECK(name) extern const chk_check chk_##name;
#include "report/check_list.h"

static const chk_check *const checks[] = {
#define REPORT_CHECK(name) &chk_##name,
#include "report/check_list.h"
};

_Static_assert(GS_LENGTH(checks) <= sizeof(chk_module_set) * CHAR_BIT, "a bit for each check");

/* Adds room for `size` bytes to *total, and returns where that starts. */
static size_t reserve(size_t *total, size_t size) {
    const size_t offset = *total;
    *total += (size_t)gs_round_up((int64_t)size, _Alignof(max_align_t));
    return offset;
}

static void index_hooks(chk_modules *modules, const chk_module *module) {
#define ADD_IF_SET(name) modules->with.name |= module->check->name ? module->bit : 0;
    CHK_HOOKS(ADD_IF_SET)
#undef ADD_IF_SET
}

void chk_modules_init(chk_checker *c) {
    chk_modules *modules = &c->modules;
    modules->all = ana_keep(&c->heap, GS_LENGTH(checks) * sizeof *modules->all);
    for (size_t k = 0; k < GS_LENGTH(checks); k++) {
        const chk_check *check = checks[k];
        modules->all[k] =
            (chk_module){.check = check,
                         .checker = c,
                         .state = check->state_size ? ana_keep(&c->heap, check->state_size) : NULL,
                         .bit = (chk_module_set)1 << k,
                         .launch_offset = reserve(&modules->launch_bytes, check->launch_size),
                         .block_offset = reserve(&modules->block_bytes, check->block_size)};
        index_hooks(modules, &modules->all[k]);
    }
}
