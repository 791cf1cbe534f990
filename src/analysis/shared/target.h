/* What a report says of the architecture that a launch runs as. */
#ifndef GS_ANALYSIS_SHARED_TARGET_H
#define GS_ANALYSIS_SHARED_TARGET_H

#include "report/target.h"
#include "sim/state.h"

static inline report_target ana_target_of(const sim_launch *launch) {
    const ptx_module *ptx = &launch->kernel->symbol->module->ptx;
    return (report_target){.number = ptx->target,
                           .is_specific = ptx->is_specific,
                           .capability = sim_settings_of(launch->device)->capability};
}

#endif
