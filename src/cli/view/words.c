/* The words that both the picture and the page use: names, sizes, and notes on what is left out. */
#include "base/string.h"
#include "cli/view/scene.h"
#include "report/json.h"

#include <inttypes.h>

/* How many of x, y and z are worth showing. */
static uint64_t rank_of(const uint64_t dim[3]) {
    if (dim[2] > 1)
        return 3;
    return dim[1] > 1 ? 2 : 1;
}

const char *view_coordinates(gs_arena *arena, uint64_t number, const uint64_t dim[3]) {
    const uint64_t x = number % dim[0];
    const uint64_t y = number / dim[0] % dim[1];
    const uint64_t z = number / dim[0] / dim[1];
    switch (rank_of(dim)) {
    case 3: return gs_format(arena, "(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", x, y, z);
    case 2: return gs_format(arena, "(%" PRIu64 ",%" PRIu64 ")", x, y);
    default: return gs_format(arena, "%" PRIu64, x);
    }
}

const char *view_extents(gs_arena *arena, const uint64_t *extents, uint64_t rank) {
    gs_text text = {.arena = arena};
    for (uint64_t k = 0; k < rank; k++)
        gs_text_format(&text, "%s%" PRIu64, k ? "×" : "", extents[k]);
    return gs_text_string(&text);
}

static const char *counted(gs_arena *arena, const uint64_t dim[3], const char *noun) {
    const uint64_t count = dim[0] * dim[1] * dim[2];
    return gs_format(arena, "%s %s%s", view_extents(arena, dim, rank_of(dim)), noun,
                     gs_plural((long long)count));
}

const char *view_launch_size(gs_arena *arena, const report_launch *l) {
    return gs_format(arena, "%s of %s", counted(arena, l->grid_dim, "block"),
                     counted(arena, l->block_dim, "thread"));
}

/* XML has no way to write a control character, so each becomes a space. */
const char *view_escaped(gs_arena *arena, const char *text) {
    gs_text escaped = {.arena = arena};
    for (const char *c = report_valid_text(arena, text); *c; c++) {
        if (strchr("<>&\"'", *c))
            gs_text_format(&escaped, "&#%d;", *c);
        else
            gs_text_bytes(&escaped, (unsigned char)*c < ' ' ? " " : c, 1);
    }
    return gs_text_string(&escaped);
}

static const char *describe_window(const view_scene *s) {
    const report_launch *l = s->launch;
    const char *start = "starting with its first";
    if (l->from)
        start = gs_format(s->arena, "after skipping its first %" PRIu64, l->from);
    return gs_format(s->arena,
                     "%zu of the block's %" PRIu64 " accesses are drawn: up to %" PRIu64
                     " for each thread, %s, and its next few writes to global memory. "
                     "Use --from to start %s.",
                     s->block->access_count, s->block->total_accesses, l->window, start,
                     l->from ? "elsewhere" : "later");
}

gs_strings view_left_out(const view_scene *s) {
    const report_block *b = s->block;
    gs_strings notes = {.arena = s->arena};
    if (!b->has_ended)
        gs_strings_add(
            &notes, "This block did not finish. The picture shows what it did until it stopped.");
    if (b->total_accesses > b->access_count)
        gs_strings_add(&notes, describe_window(s));
    for (size_t k = 0; k < b->array_count; k++)
        if (s->arrays[k].is_cut)
            gs_strings_add(&notes, gs_format(s->arena,
                                             "The block used more elements of %s than fit. "
                                             "Only the first %d are drawn.",
                                             b->arrays[k].name, s->arrays[k].cell_count));
    if (s->is_merged)
        gs_strings_add(&notes, "There is no room for every phase, so the last one that is drawn "
                               "for an array also shows all later writes to it.");
    if (s->lacks_arrows)
        gs_strings_add(&notes, "Only some threads' arrows are drawn, to keep the picture clear.");
    return notes;
}
