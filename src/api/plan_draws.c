/* Gives each run of a plan new random numbers.
 *
 * The draws that a plan makes with one seed cover a range of that seed's sequence, from their
 * smallest offset to their furthest end. Each run advances all of them by the length of that range.
 * So no run repeats a number of another, and draws that did not overlap when they were recorded
 * never do. For the same reason, a new seed or offset moves all of the plan's draws together and
 * keeps the differences between them. */
#include "api/plan_draws.h"

#include "base/string.h"

#include <string.h>

struct gs_plan_draw {
    gs_sequence *sequence;      /* what the back end reads at each run */
    uint64_t count;             /* of elements */
    uint64_t first;             /* the offset in the first run */
    uint64_t next;              /* the offset in the next run */
    uint64_t step;              /* what each run adds to the offset */
    struct gs_plan_draw *later; /* the next draw in the plan */
};

typedef struct gs_plan_draw draw;

gs_status gs_call_draws(gs_call *call, gs_sequence *sequence, int64_t count) {
    if (!call->stream->recording)
        return GS_OK;
    call->draw = gs_arena_alloc(&call->arena, sizeof *call->draw);
    if (!call->draw)
        return gs_fail_memory();
    *call->draw = (draw){.sequence = sequence,
                         .count = (uint64_t)count,
                         .first = sequence->offset,
                         .next = sequence->offset};
    return GS_OK;
}

/* Sets the step of `leader`, and of the later draws that have its seed. */
static void measure_step(draw *leader) {
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (const draw *each = leader; each; each = each->later) {
        if (each->sequence->seed != leader->sequence->seed)
            continue;
        if (each->first < start)
            start = each->first;
        if (each->first + each->count > end)
            end = each->first + each->count;
    }
    for (draw *each = leader; each; each = each->later)
        if (each->sequence->seed == leader->sequence->seed)
            each->step = end - start;
}

void gs_draws_prepare(gs_plan *plan) {
    draw **link = &plan->draws;
    for (const gs_call *call = plan->first; call; call = call->next) {
        if (call->draw) {
            *link = call->draw;
            link = &call->draw->later;
        }
    }
    for (draw *each = plan->draws; each; each = each->later)
        if (!each->step)
            measure_step(each);
}

gs_status gs_draws_advance(gs_plan *plan) {
    for (const draw *each = plan->draws; each; each = each->later)
        if (each->next > GS_MAX_RANDOM_OFFSET)
            return gs_fail(GS_ERROR_INVALID,
                           "a random draw's offset is past the limit of 2^62; give the plan "
                           "another seed or offset");
    for (draw *each = plan->draws; each; each = each->later) {
        each->sequence->offset = each->next;
        each->next += each->step;
    }
    return GS_OK;
}

/* "random.seed" means the same as "seed", but no scalar of an expression can have that name. */
static const char *without_prefix(const char *name) {
    static const char prefix[] = "random.";
    return gs_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

bool gs_draws_take(const gs_plan *plan, const char *name) {
    name = without_prefix(name);
    return plan->draws && (strcmp(name, "seed") == 0 || strcmp(name, "offset") == 0);
}

/* Reads a weak integer, or a scalar of any integer type, that is not negative. */
static gs_status read_unsigned(const gs_arg *value, uint64_t *number) {
    const gs_dtype_info *info = NULL;
    *number = (uint64_t)value->integer;
    if (value->kind == GS_ARG_SCALAR && value->pointer && gs_dtype_is_number(value->dtype))
        info = &gs_dtypes[value->dtype];
    if (value->kind != GS_ARG_INT && (!info || info->kind != GS_KIND_INTEGER))
        return gs_fail(GS_ERROR_TYPE, "'%s' takes an integer", value->name);
    if (info) {
        *number = 0;
        memcpy(number, value->pointer, (size_t)info->size); /* little-endian */
    }
    /* Read as unsigned, a negative value is larger than its type's maximum. */
    if (*number > (info ? info->most : INT64_MAX))
        return gs_fail(GS_ERROR_INVALID, "'%s' cannot be negative", value->name);
    return GS_OK;
}

static void move_seeds(gs_plan *plan, uint64_t seed) {
    uint64_t distance = seed - plan->draws->sequence->seed;
    for (draw *each = plan->draws; each; each = each->later)
        each->sequence->seed += distance;
}

static gs_status move_offsets(gs_plan *plan, uint64_t offset) {
    uint64_t least = UINT64_MAX;
    if (offset > GS_MAX_RANDOM_OFFSET)
        return gs_fail(GS_ERROR_INVALID, "the offset is past the limit of 2^62");
    for (const draw *each = plan->draws; each; each = each->later)
        if (each->first < least)
            least = each->first;
    for (draw *each = plan->draws; each; each = each->later)
        each->first = each->first - least + offset;
    return GS_OK;
}

gs_status gs_draws_set(gs_plan *plan, const gs_arg *value) {
    uint64_t number;
    GS_TRY(read_unsigned(value, &number));
    if (strcmp(without_prefix(value->name), "seed") == 0)
        move_seeds(plan, number);
    else
        GS_TRY(move_offsets(plan, number));
    for (draw *each = plan->draws; each; each = each->later)
        each->next = each->first;
    return GS_OK;
}
