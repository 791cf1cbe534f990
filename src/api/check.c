#include "analysis/start.h"
#include "api/internal.h"

#include <stdlib.h>

static gs_status begin(const gs_check_options *options) {
    gs_check_options own;
    GS_TRY(GS_READ_OPTIONS(own, options));
    report *r = malloc(sizeof *r);
    if (!r)
        return gs_fail_memory();
    report_start(r);
    r->is_strict = own.strict;
    r->shows_headers = own.show_headers;
    gs_status status = own.suppressions ? report_read_suppressions(r, own.suppressions) : GS_OK;
    const chk_options checking = {.is_strict = own.strict,
                                  .is_optimised = own.optimize,
                                  .finds_leaks = own.leaks,
                                  .report = r};
    if (status == GS_OK)
        status = ana_begin_check(&checking);
    if (status != GS_OK)
        gs_report_release(&r->judged);
    return status;
}

gs_status gs_check_begin(const gs_check_options *options) {
    return GS_PUBLIC(begin(options));
}

static gs_status end(gs_report **report) {
    struct report *r = NULL;
    GS_NEED(report);
    gs_status status = ana_end_check(&r);
    if (status == GS_OK)
        status = report_judge(r);
    *report = status == GS_OK ? &r->judged : NULL;
    if (status != GS_OK)
        gs_report_release((gs_report *)r);
    return status;
}

gs_status gs_check_end(gs_report **report) {
    return GS_PUBLIC(end(report));
}

void gs_report_release(gs_report *report) {
    if (report)
        gs_arena_free(&((struct report *)report)->arena);
    free(report);
}
