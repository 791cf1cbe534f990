/* A stencil is a map whose code can read its element's neighbours.
 *
 * Near the edges each read needs a check against the boundary. If the offsets are literals and the
 * array is large, the map is split into the interior, which needs no checks, and the thin slabs
 * around it. */
#include "api/element.h"
#include "api/stage.h"
#include "base/integer.h"

/* With fewer interior elements than this, the extra jobs are not worth their cost. */
enum { LEAST_INSIDE = 1 << 16 };

/* A part of a job: from `first` up to `end` along each dimension. */
typedef struct region {
    int64_t first[GS_MAX_DIMS], end[GS_MAX_DIMS];
} region;

/* Adds a map over one region of the whole job, unless the region is empty. */
static gs_status add_region(gs_call *call, const gs_job *whole, const region *part, int boundary) {
    size_t bytes = (size_t)whole->operand_count * sizeof(gs_operand);
    gs_job *job = gs_arena_alloc(&call->arena, sizeof *job);
    gs_operand *operands = gs_arena_alloc(&call->arena, bytes);
    GS_TRY(gs_arena_status(&call->arena));
    *job = *whole;
    job->operands = memcpy(operands, whole->operands, bytes);
    for (int d = 0; d < job->ndim; d++) {
        job->shape[d] = part->end[d] - part->first[d];
        if (job->shape[d] == 0)
            return GS_OK;
        for (gs_operand *each = operands; each < operands + job->operand_count; each++)
            each->data = (char *)((intptr_t)each->data + part->first[d] * each->strides[d]);
    }
    job->element = gs_format(&call->arena, "#define GS_BOUNDARY %d\n%s", boundary, whole->element);
    gs_job_simplify(job, true);
    return gs_backend_of(call)->map(call, job);
}

/* Adds the job, either whole or split into its interior and slabs. */
static gs_status add_regions(gs_call *call, const gs_job *job, const gs_reach *reach,
                             int boundary) {
    region rest = {.first = {0}};
    region inside = {.first = {0}};
    int64_t count = 1;
    for (int d = 0; d < job->ndim; d++) {
        int k = d + GS_WINDOW_DIMS - job->ndim; /* the window's axis; negative for the batch */
        rest.end[d] = job->shape[d];
        inside.first[d] = k < 0 ? 0 : -reach->least[k];
        inside.end[d] = job->shape[d] - (k < 0 ? 0 : reach->most[k]);
        count *= gs_larger(inside.end[d] - inside.first[d], 0);
    }
    if (boundary == GS_BOUNDARY_VALID || reach->is_computed || count < LEAST_INSIDE)
        return add_region(call, job, &rest, boundary);
    /* Along each dimension in turn, cut off the slabs before and after the interior. */
    for (int d = 0; d < job->ndim; d++) {
        region before = rest;
        region after = rest;
        before.end[d] = inside.first[d];
        after.first[d] = inside.end[d];
        rest.first[d] = inside.first[d];
        rest.end[d] = inside.end[d];
        GS_TRY(add_region(call, job, &before, boundary));
        GS_TRY(add_region(call, job, &after, boundary));
    }
    return add_region(call, job, &inside, GS_BOUNDARY_VALID);
}

/* Checks `dst` and the other arrays against the shape of the result. `is_valid` stands for
 * GS_BOUNDARY_VALID, with which the result is smaller than `src`. */
static gs_status check_shapes(const gs_element *element, const gs_array *dst, const gs_array *src,
                              bool is_valid) {
    const gs_reach *reach = &element->translation.reach;
    gs_shape shape = src->shape;
    if (reach->rank > shape.ndim)
        return gs_fail(GS_ERROR_SHAPE, "a neighbour has %d offsets, but src is %s", reach->rank,
                       gs_shape_text(&src->shape).text);
    if (is_valid && reach->is_computed)
        return gs_fail(GS_ERROR_INVALID,
                       "with GS_BOUNDARY_VALID each offset must be written as a number; give a "
                       "boundary to compute them");
    for (int k = GS_WINDOW_DIMS - reach->rank; is_valid && k < GS_WINDOW_DIMS; k++) {
        int64_t *extent = &shape.extent[shape.ndim - GS_WINDOW_DIMS + k];
        *extent -= reach->most[k] - reach->least[k];
        if (*extent < 1)
            return gs_fail(GS_ERROR_SHAPE, "the stencil does not fit in src, which is %s",
                           gs_shape_text(&src->shape).text);
    }
    GS_TRY(gs_result_check(dst, "dst", &shape));
    if (!gs_shape_equal(&element->shape, &shape))
        return gs_fail(GS_ERROR_SHAPE, "dst is %s, but the arguments broadcast to %s",
                       gs_shape_text(&shape).text, gs_shape_text(&element->shape).text);
    return GS_OK;
}

static gs_status add_stencil(gs_element *element, const gs_array *dst, const gs_array *src,
                             const gs_stencil_options *options) {
    gs_call *call = element->call;
    gs_stencil_options chosen;
    gs_job job;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_boundary_check(chosen.boundary));
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_call_use(call, src, "src"));
    GS_TRY(gs_element_append(element, gs_arg_array("x", src)));
    element->shape = dst->shape;
    element->result = dst->type.record;
    GS_TRY(gs_element_parse(element, chosen.code));
    GS_TRY(gs_element_use(element));
    GS_TRY(gs_element_forbid_writes(element, "a stencil"));
    GS_TRY(check_shapes(element, dst, src, chosen.boundary == GS_BOUNDARY_VALID));
    GS_TRY(gs_element_protect(element, dst, true));
    GS_TRY(gs_element_build(element, &job, dst, dst->type));

    gs_unit *unit = element->translation.unit;
    job.element = gs_format(&call->arena, "typedef %s gs_cell;\n#include \"gs_neighbour.h\"\n%s",
                            gs_unit_spell(unit, src->type), job.element);
    job.declarations =
        gs_format(&call->arena, "#include \"gs_boundary.h\"\n%s", gs_unit_declarations(unit));
    job.closing = gs_unit_closing(unit);
    return add_regions(call, &job, &element->translation.reach, (int)chosen.boundary);
}

gs_status gs_stencil(gs_stream *stream, gs_array *dst, const gs_array *src, const char *code,
                     const gs_arg *args, size_t arg_count, const gs_stencil_options *options) {
    gs_call call = {.stream = stream};
    gs_element element = {.call = &call,
                          .code = code,
                          .args = args,
                          .arg_count = arg_count,
                          .is_stencil = true,
                          .wants_value = true};
    return GS_PUBLIC(gs_call_finish(&call, add_stencil(&element, dst, src, options)));
}
