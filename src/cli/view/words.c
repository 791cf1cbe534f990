/* The words in pictures and pages. */
#include "cli/view/scene.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

const char *view_coordinates(gs_arena *arena, uint64_t number, const uint64_t sides[3]) {
    const uint64_t x = number % sides[0];
    const uint64_t y = number / sides[0] % sides[1];
    if (sides[2] > 1)
        return gs_format(arena, "(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", x, y,
                         number / sides[0] / sides[1]);
    return sides[1] > 1 ? gs_format(arena, "(%" PRIu64 ",%" PRIu64 ")", x, y)
                        : gs_format(arena, "%" PRIu64, x);
}

const char *view_extents(gs_arena *arena, const uint64_t *extents, uint64_t rank) {
    gs_text text = {arena};
    for (uint64_t k = 0; k < rank; k++)
        gs_text_format(&text, "%s%" PRIu64, k ? "×" : "", extents[k]);
    return gs_text_string(&text);
}

static const char *counted(gs_arena *arena, const uint64_t sides[3], const char *noun) {
    return gs_format(arena, "%s %s%s",
                     view_extents(arena, sides,
                                  sides[2] > 1   ? 3
                                  : sides[1] > 1 ? 2
                                                 : 1),
                     noun, sides[0] * sides[1] * sides[2] > 1 ? "s" : "");
}

const char *view_launch_name(gs_arena *arena, const report_launch *l) {
    return gs_format(arena, "%s of %s", counted(arena, l->grid_dim, "block"),
                     counted(arena, l->block_dim, "thread"));
}

/* XML has no way to write a control character. */
const char *view_escaped(gs_arena *arena, const char *text) {
    gs_text escaped = {arena};
    for (const char *c = report_valid_text(arena, text); *c; c++)
        if (strchr("<>&\"'", *c))
            gs_text_format(&escaped, "&#%d;", *c);
        else
            gs_text_bytes(&escaped, (unsigned char)*c < ' ' ? " " : c, 1);
    return gs_text_string(&escaped);
}

gs_strings view_left_out(const view_scene *s) {
    const report_block *b = s->block;
    gs_strings notes = {s->arena};
    if (!b->has_ended)
        gs_strings_add(
            &notes, "This block did not finish. The picture shows what it did until it stopped.");
    if (b->total_accesses > b->access_count)
        gs_strings_add(&notes,
                       gs_format(s->arena,
                                 "%zu of the block's %" PRIu64 " accesses are drawn: %" PRIu64
                                 " of each thread's from number %" PRIu64
                                 " (--from moves that), and its next results.",
                                 b->access_count, b->total_accesses, s->launch->window,
                                 s->launch->from));
    for (size_t k = 0; k < b->array_count; k++)
        if (s->frames[k].is_cut)
            gs_strings_add(
                &notes, gs_format(s->arena,
                                  "Of the cells of %s that were used, only the first %d are drawn.",
                                  b->arrays[k].name, s->frames[k].count));
    if (s->is_merged)
        gs_strings_add(&notes, "There is no room for every phase, so an array's last panel holds "
                               "all its later writes.");
    if (s->lacks_arrows)
        gs_strings_add(&notes,
                       "So that they can be followed, only some threads' arrows are drawn.");
    return notes;
}
