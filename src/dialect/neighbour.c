/* A stencil's x(...), which kernels/common/neighbour.h carries out. */
#include "base/integer.h"
#include "dialect/parser.h"

gs_value gs_apply_neighbour(gs_parser *p, gs_variable *source, const char *at,
                            const gs_value *offsets, int count) {
    const int64_t farthest = (int64_t)1 << 40;
    gs_reach *reach = &p->job->reach;
    const char *codes[3] = {"0", "0", "0"};
    gs_value whole = {.at = at};
    if (count > 3)
        gs_parse_fail(p, at, "a neighbour has at most 3 offsets, not %d", count);
    for (int k = 0, d = 3 - count; k < count; k++, d++) {
        gs_value offset = offsets[k];
        if (!gs_value_is_unknown(offset) &&
            (!gs_value_is_number(offset) || gs_value_kind(offset) > GS_KIND_INTEGER))
            gs_parse_fail(p, offset.at, "an offset must be an integer, not %s",
                          gs_value_describe(p, offset));
        if (offset.literal && (offset.integer > farthest || offset.integer < -farthest))
            gs_parse_fail(p, offset.at, "this offset is past the limit of 2^40");
        codes[d] = gs_value_convert(p, offset, (gs_value){.type = {GS_I64, NULL}});
        whole.height = (int)gs_larger(whole.height, offset.height);
        reach->is_computed |= !offset.literal;
        reach->least[d] = gs_smaller(reach->least[d], offset.literal ? offset.integer : 0);
        reach->most[d] = gs_larger(reach->most[d], offset.literal ? offset.integer : 0);
    }
    reach->rank = (int)gs_larger(reach->rank, count);
    source->used = true;
    gs_value made = gs_value_make(p, source->type.dtype, whole, whole, "GS_NEIGHBOUR(%s, %s, %s)",
                                  codes[0], codes[1], codes[2]);
    made.type = source->type;
    made.stored = true;
    return made;
}
