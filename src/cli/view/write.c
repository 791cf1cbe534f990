#include "cli/build/build.h"
#include "cli/view/scene.h"

#include <string.h>
#include <strings.h>

/* The first block with a finding on one of its cells; or else the first that has a cell. */
static gs_status choose(report_trace *t, const cli_view_options *o, view_scene *chosen) {
    int best = 0;
    for (size_t k = 0; k < t->launch_count; k++) {
        const report_launch *l = t->launches[k];
        for (size_t j = 0; j < l->block_count; j++) {
            view_scene s = {&t->arena, l, l->blocks[j], chosen->findings};
            GS_TRY(view_make_scene(&s, o->shapes));
            const int merit = 1 + (s.panel_count > 0) + 2 * s.has_finding +
                              4 * (l->number == (uint64_t)o->launch);
            if (merit > best) {
                best = merit;
                *chosen = s;
            }
        }
    }
    if (best)
        return GS_OK;
    return gs_fail(GS_ERROR_INVALID, "there is nothing to draw: %s",
                   t->launch_count ? "no launch came to a block that was asked for"
                   : t->untraced   ? "no launch was the one that was asked for"
                                   : "no kernel ran");
}

static gs_status write_still(gs_output *output, view_scene *s) {
    char *style;
    GS_TRY(view_read_asset(s->arena, "picture.css", &style));
    const char *picture = view_picture(s, style);
    GS_TRY(gs_arena_status(s->arena));
    return gs_output_write(output, picture, strlen(picture));
}

static gs_status draw(report_trace *t, const char *folder, report *findings,
                      const cli_view_options *o) {
    view_scene first = {.findings = findings};
    gs_output output;
    GS_TRY(report_journal_read(&t->arena, folder, report_read_trace, t));
    GS_TRY(choose(t, o, &first));
    GS_TRY(gs_output_open(&output, o->path));
    return gs_output_close(&output,
                           strcasecmp(cli_suffix(o->path), ".svg") == 0
                               ? write_still(&output, &first)
                               : view_write_page(&output, t, findings, o, first.block),
                           false);
}

gs_status cli_write_view(const char *journal_folder, report *findings, const cli_view_options *o) {
    report_trace trace = {0};
    const gs_status status = draw(&trace, journal_folder, findings, o);
    gs_arena_free(&trace.arena);
    return status;
}
