/* A stencil's x(...) is translated to GS_NEIGHBOUR(z, y, x), which reads the element at that
 * offset. The generated code includes boundary.h first, and defines the element type gs_cell and
 * GS_BOUNDARY. src/api/element.c supplies the gsu_ names. The user's macros are in force here,
 * so even local names have a prefix. */

GS_FN gs_cell gs_cell_at(const gs_cell *gs_cells, int64_t gs_number) {
    gs_cell gs_zero;
    memset(&gs_zero, 0, sizeof gs_zero);
    return GS_BOUNDARY == GS_ZEROED && gs_number < 0 ? gs_zero : gs_cells[gs_number];
}

#define GS_POINT                                                                                   \
    GS_MAKE(gs_point, *gsu_gs_number, {*gsu_gs_at0, *gsu_gs_at1, *gsu_gs_at2},                     \
            {gs_s->gsu_gs_extent0, gs_s->gsu_gs_extent1, gs_s->gsu_gs_extent2})
#define GS_NEIGHBOUR(...)                                                                          \
    gs_cell_at(gs_s->gsu_x, gs_neighbour_number(GS_BOUNDARY, GS_POINT, __VA_ARGS__))
