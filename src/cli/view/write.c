/* Reads a trace from the journals, chooses the block to show first, and writes the output file. */
#include "cli/build/build.h"
#include "cli/view/scene.h"

#include <string.h>
#include <strings.h>

/* The reasons to show a block first. Each outweighs all those before it. */
enum { IS_TRACED = 1, HAS_CELLS = 2, HAS_FINDING = 4, IS_IN_WANTED_LAUNCH = 8 };

static int merit_of(const view_scene *s, const cli_view_options *o) {
    int merit = IS_TRACED;
    if (s->panel_count)
        merit += HAS_CELLS;
    if (s->has_finding)
        merit += HAS_FINDING;
    if (s->launch->number == (uint64_t)o->launch)
        merit += IS_IN_WANTED_LAUNCH;
    return merit;
}

static const char *why_nothing_is_traced(const report_trace *t) {
    if (t->launch_count)
        return "no launch ran a block that --block names";
    return t->untraced ? "no launch matches --kernel and --launch" : "no kernel ran";
}

/* Makes the scene of the first block that has the greatest merit. */
static gs_status choose_first(report_trace *t, const report *findings, const cli_view_options *o,
                              view_scene *chosen) {
    int best = 0;
    for (size_t k = 0; k < t->launch_count; k++) {
        const report_launch *l = t->launches[k];
        for (size_t j = 0; j < l->block_count; j++) {
            view_scene s = {
                .arena = &t->arena, .launch = l, .block = l->blocks[j], .findings = findings};
            GS_TRY(view_make_scene(&s, o->shapes));
            if (merit_of(&s, o) > best) {
                best = merit_of(&s, o);
                *chosen = s;
            }
        }
    }
    if (!best)
        return gs_fail(GS_ERROR_INVALID, "there is nothing to draw: %s", why_nothing_is_traced(t));
    return GS_OK;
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
    view_scene first = {0};
    GS_TRY(report_journal_read(&t->arena, folder, report_read_trace, t));
    GS_TRY(choose_first(t, findings, o, &first));
    gs_output output;
    GS_TRY(gs_output_open(&output, o->path));
    const bool is_still = strcasecmp(cli_suffix(o->path), ".svg") == 0;
    const gs_status status = is_still ? write_still(&output, &first)
                                      : view_write_page(&output, t, findings, o, first.block);
    return gs_output_close(&output, status, false);
}

gs_status cli_write_view(const char *journal_folder, report *findings, const cli_view_options *o) {
    report_trace trace = {0};
    const gs_status status = draw(&trace, journal_folder, findings, o);
    gs_arena_free(&trace.arena);
    return status;
}
