/* What graphs keep alive by counting references: user objects, and the values that decide
 * conditional nodes.
 *
 * Each object has a track of its own. When an executable graph lets go of it, that track is made to
 * wait for the graph's launches, and the object is destroyed by a command on it. */
#include "driver/graph_internal.h"

#include <limits.h>
#include <stdlib.h>

static int make_object(drv_device *device, drv_object **made) {
    gsim_stream *track;
    DRV_TRY(gsim_track_create(device->simulated, &track));
    *made = malloc(sizeof **made);
    if (!*made) {
        gsim_track_destroy(track);
        return drv_fail_memory();
    }
    **made = (drv_object){.device = device, .track = track};
    return CUDA_SUCCESS;
}

/* After a fault nothing can be queued, and the destructor does not run. */
static void release(drv_object *object, uint64_t count) {
    object->references -= count;
    if (object->references > 0)
        return;
    drv_id_retire(object->id);
    if (object->condition)
        gsim_free(object->device->simulated, object->condition, 1 << GSIM_INTERNAL, object->track);
    else if (object->destroy.function)
        drv_queue_host_function(object->track, object->destroy.function, object->destroy.data);
    gsim_track_destroy(object->track);
    free(object);
}

static drv_holding *holding_of(const drv_graph *graph, const drv_object *object) {
    for (size_t k = 0; k < graph->holding_count; k++)
        if (graph->holdings[k].object == object)
            return &graph->holdings[k];
    return NULL;
}

/* The caller counts the references. */
static int add_holding(drv_graph *graph, drv_holding holding) {
    DRV_TRY(drv_make_room(&graph->holdings, graph->holding_count, sizeof holding));
    graph->holdings[graph->holding_count++] = holding;
    return CUDA_SUCCESS;
}

int drv_copy_holdings(drv_graph *graph, const drv_graph *original) {
    for (size_t k = 0; k < original->holding_count; k++) {
        const drv_holding holding = original->holdings[k];
        DRV_TRY(add_holding(graph, holding));
        holding.object->references += holding.count;
    }
    return CUDA_SUCCESS;
}

void drv_drop_holdings(drv_graph *graph, const gsim_point *last_use) {
    for (size_t k = 0; k < graph->holding_count; k++) {
        const drv_holding holding = graph->holdings[k];
        if (last_use)
            gsim_stream_follow(holding.object->track, *last_use);
        release(holding.object, holding.count);
    }
    free(graph->holdings);
    graph->holdings = NULL;
    graph->holding_count = 0;
}

/* ---- User objects ---- */

static int find_counted(drv_id id, unsigned count, drv_object **object) {
    DRV_NEED(count > 0 && count <= INT_MAX);
    return drv_find_object(id, object);
}

static int check_owned(const drv_object *object, unsigned count) {
    if (count > object->own_references)
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "the program has fewer than %u references to the user object", count);
    return CUDA_SUCCESS;
}

int drv_object_create(const drv_context *context, drv_id *object, drv_host_params destroy,
                      unsigned count, unsigned flags) {
    DRV_HOLD_GRAPHS();
    drv_object *made;
    DRV_NEED(object && destroy.function && count > 0 && count <= INT_MAX);
    DRV_NEED(flags == CUDA_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    DRV_TRY(make_object(context->device, &made));
    const int code = drv_id_create(DRV_ID_OBJECT, made, &made->id);
    if (code != CUDA_SUCCESS) {
        release(made, 0);
        return code;
    }
    made->destroy = destroy;
    made->references = count;
    made->own_references = count;
    *object = made->id;
    return CUDA_SUCCESS;
}

int drv_object_retain(drv_id object, unsigned count) {
    DRV_HOLD_GRAPHS();
    drv_object *found;
    DRV_TRY(find_counted(object, count, &found));
    found->references += count;
    found->own_references += count;
    return CUDA_SUCCESS;
}

int drv_object_release(drv_id object, unsigned count) {
    DRV_HOLD_GRAPHS();
    drv_object *found;
    DRV_TRY(find_counted(object, count, &found));
    DRV_TRY(check_owned(found, count));
    found->own_references -= count;
    release(found, count);
    return CUDA_SUCCESS;
}

int drv_graph_retain_object(drv_id graph, drv_id object, unsigned count, unsigned flags) {
    DRV_HOLD_GRAPHS();
    drv_graph *holder;
    drv_object *found;
    DRV_NEED(flags == 0 || flags == CUDA_GRAPH_USER_OBJECT_MOVE);
    DRV_TRY(drv_find_graph(graph, &holder));
    DRV_TRY(find_counted(object, count, &found));
    if (flags == CUDA_GRAPH_USER_OBJECT_MOVE)
        DRV_TRY(check_owned(found, count));
    drv_holding *holding = holding_of(holder, found);
    if (holding)
        holding->count += count;
    else
        DRV_TRY(add_holding(holder, (drv_holding){.object = found, .count = count}));
    if (flags == CUDA_GRAPH_USER_OBJECT_MOVE)
        found->own_references -= count;
    else
        found->references += count;
    return CUDA_SUCCESS;
}

int drv_graph_release_object(drv_id graph, drv_id object, unsigned count) {
    DRV_HOLD_GRAPHS();
    drv_graph *holder;
    drv_object *found;
    DRV_TRY(drv_find_graph(graph, &holder));
    DRV_TRY(find_counted(object, count, &found));
    drv_holding *holding = holding_of(holder, found);
    if (!holding || holding->count < count)
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "the graph has fewer than %u references to the user object", count);
    holding->count -= count;
    if (holding->count == 0)
        *holding = holder->holdings[--holder->holding_count];
    release(found, count);
    return CUDA_SUCCESS;
}

/* ---- Conditions ---- */

int drv_condition_create(uint64_t *condition, drv_id graph, unsigned default_value,
                         unsigned flags) {
    DRV_HOLD_GRAPHS();
    drv_graph *holder;
    drv_object *made;
    void *value = NULL;
    DRV_NEED(condition && (flags == 0 || flags == CUDA_GRAPH_COND_ASSIGN_DEFAULT));
    DRV_TRY(drv_find_graph(graph, &holder));
    DRV_TRY(make_object(holder->device, &made));
    int code = gsim_allocate(holder->device->simulated, &value, sizeof *made->condition,
                             GSIM_INTERNAL, GSIM_IS_CONDITION | GSIM_OUTLIVES_RESET);
    made->condition = value;
    if (code == CUDA_SUCCESS)
        code = add_holding(holder, (drv_holding){.object = made, .count = 1});
    if (code != CUDA_SUCCESS) {
        release(made, 0);
        return code;
    }
    made->references = 1;
    made->default_value = default_value;
    made->has_default = flags == CUDA_GRAPH_COND_ASSIGN_DEFAULT;
    drv_root_of(holder)->has_conditions = true;
    *condition = (uintptr_t)value;
    return CUDA_SUCCESS;
}

int drv_find_condition(const drv_graph *graph, uint64_t address, drv_object **condition) {
    for (; graph && address; graph = graph->parent ? graph->parent->graph : NULL) {
        for (size_t k = graph->holding_count; k-- > 0;) {
            *condition = graph->holdings[k].object;
            if ((uintptr_t)(*condition)->condition == address)
                return CUDA_SUCCESS;
        }
    }
    return drv_fail(CUDA_ERROR_INVALID_VALUE,
                    "the conditional handle was not created for this graph, or one that it is in");
}
