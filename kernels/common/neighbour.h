/* A stencil's x(...) is translated to GS_NEIGHBOUR(n, z, y, x), which reads the element at that
 * offset in the field that is argument n. The code's function has the extra parameters
 * GS_STENCIL_PARAMETERS for that. The user's macros are in force here, so even local names have a
 * prefix.
 *
 * The generated code includes boundary.h first. src/api/stencil_job.c supplies the members of
 * gs_scalars, and these:
 *
 *   gs_cell0, gs_cell1, ...   the type of each field
 *   GS_FIELDS(X)              X(n, step) for each field; `step` is its stride along a row
 *   GS_HAS_CONSTANT           1 if gs_scalars has a constant for each field
 *
 * The back end defines GS_BOUNDARY. If it has the neighbours in registers, it also defines
 * GS_BOX_Z and GS_BOX_Y, the strides of the box that holds them. */

/* The address of a field's filling, or a null pointer if that is zero. */
#if GS_HAS_CONSTANT
#define GS_FILLING_OF(scalars, n) (&(scalars)->gs_constant##n)
#else
#define GS_FILLING_OF(scalars, n) ((const gs_cell##n *)0)
#endif

#define GS_DEFINE_FILLING(n, step)                                                                 \
    GS_FN gs_cell##n gs_filling##n(const gs_cell##n *gs_constant) {                                \
        gs_cell##n gs_zero;                                                                        \
        memset(&gs_zero, 0, sizeof gs_zero);                                                       \
        return GS_HAS_CONSTANT ? *gs_constant : gs_zero;                                           \
    }
GS_FIELDS(GS_DEFINE_FILLING)

#ifdef GS_BOX_Z

/* The code gets the address of its own element in each field's box. The default is never
 * used, but operands.cuh has a call without these that must compile. */
#define GS_FIELD_PARAMETER(n, step) , const gs_cell##n *gs_cells##n = nullptr
#define GS_STENCIL_PARAMETERS GS_FIELDS(GS_FIELD_PARAMETER)
#define GS_NEIGHBOUR(n, z, y, x) ((gs_cell##n)gs_cells##n[z * GS_BOX_Z + y * GS_BOX_Y + x])

#else

/* The code gets its position, and the number of its own element in each field. */
#define GS_FIELD_PARAMETER(n, step) , const int64_t *gs_number##n
#define GS_STENCIL_PARAMETERS                                                                      \
    , const int64_t *gs_at0, const int64_t *gs_at1,                                                \
        const int64_t *gs_at2 GS_FIELDS(GS_FIELD_PARAMETER)

#define GS_DEFINE_LOAD(n, step)                                                                    \
    enum { gs_row_step##n = step };                                                                \
    GS_FN gs_cell##n gs_load##n(gs_field_layout gs_layout, const gs_cell##n *gs_constant,          \
                                int64_t gs_number) {                                               \
        if (GS_BOUNDARY != GS_ALL_INSIDE && GS_FILLS(GS_BOUNDARY) && gs_number < 0)                \
            return gs_filling##n(gs_constant);                                                     \
        return ((const gs_cell##n *)gs_layout.gs_data)[gs_number];                                 \
    }
GS_FIELDS(GS_DEFINE_LOAD)

#define GS_POINT(n)                                                                                \
    GS_MAKE(gs_point, *gs_number##n, {*gs_at0, *gs_at1, *gs_at2},                                  \
            {gs_s->gs_extents[0], gs_s->gs_extents[1], gs_s->gs_extents[2]},                       \
            {gs_s->gs_layout##n.gs_plane, gs_s->gs_layout##n.gs_row, gs_row_step##n})
#define GS_NEIGHBOUR(n, z, y, x)                                                                   \
    gs_load##n(gs_s->gs_layout##n, GS_FILLING_OF(gs_s, n),                                         \
               gs_neighbour_number(GS_BOUNDARY, GS_POINT(n), z, y, x))

#endif
