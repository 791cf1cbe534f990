/* The graphs' lock, and the handles of graphs, nodes, executable graphs and user objects.
 *
 * A program may capture a new graph in every iteration, so these objects must really be freed, and
 * their addresses cannot be their handles as in handle.c. A handle here names a slot of a table,
 * and how often that slot has been given out. */
#include "driver/graph_internal.h"

#include <stdlib.h>

enum { INDEX_BITS = 32 };

typedef struct slot {
    void *object; /* NULL while it is free */
    drv_id_kind kind;
    uint32_t generation; /* never 0, so that no handle is NULL */
    uint32_t next_free;  /* that slot's index plus one, or 0 */
} slot;

pthread_mutex_t drv_graphs_lock = PTHREAD_MUTEX_INITIALIZER;
static slot *slots;
static uint32_t slot_count;
static uint32_t first_free; /* like `next_free` */

/* The capacity is the least power of two that holds the items. */
int drv_make_room(void *items, size_t count, size_t item_size) {
    if (count & (count - 1))
        return CUDA_SUCCESS;
    void *array;
    memcpy(&array, items, sizeof array);
    array = realloc(array, (count ? 2 * count : 1) * item_size);
    if (!array)
        return drv_fail_memory();
    memcpy(items, &array, sizeof array);
    return CUDA_SUCCESS;
}

int drv_id_create(drv_id_kind kind, void *object, drv_id *id) {
    if (!first_free) {
        DRV_TRY(drv_make_room(&slots, slot_count, sizeof *slots));
        slots[slot_count++] = (slot){0};
        first_free = slot_count;
    }
    const uint32_t index = first_free - 1;
    slot *taken = &slots[index];
    first_free = taken->next_free;
    *taken =
        (slot){.object = object, .kind = kind, .generation = taken->generation % UINT32_MAX + 1};
    *id = (drv_id)((uintptr_t)taken->generation << INDEX_BITS | index);
    return CUDA_SUCCESS;
}

void drv_id_retire(drv_id id) {
    if (!id)
        return;
    const uint32_t index = (uint32_t)(uintptr_t)id;
    slots[index].object = NULL;
    slots[index].next_free = first_free;
    first_free = index + 1;
}

void *drv_id_object(drv_id id, drv_id_kind kind) {
    const uint32_t index = (uint32_t)(uintptr_t)id;
    if (index >= slot_count)
        return NULL;
    const slot *named = &slots[index];
    const bool is_same = named->kind == kind && named->generation == (uintptr_t)id >> INDEX_BITS;
    return is_same ? named->object : NULL;
}

#define refuse_id(id, what)                                                                        \
    drv_fail(CUDA_ERROR_INVALID_VALUE, "%p is not %s, or was destroyed", (void *)(id), what)

int drv_find_graph(drv_id id, drv_graph **graph) {
    *graph = drv_id_object(id, DRV_ID_GRAPH);
    return *graph ? CUDA_SUCCESS : refuse_id(id, "a graph");
}

int drv_find_node(drv_id id, drv_node **node) {
    *node = drv_id_object(id, DRV_ID_NODE);
    return *node ? CUDA_SUCCESS : refuse_id(id, "a node of a graph");
}

int drv_find_exec(drv_id id, drv_exec **exec) {
    *exec = drv_id_object(id, DRV_ID_EXEC);
    return *exec ? CUDA_SUCCESS : refuse_id(id, "an executable graph");
}

int drv_find_object(drv_id id, drv_object **object) {
    *object = drv_id_object(id, DRV_ID_OBJECT);
    return *object ? CUDA_SUCCESS : refuse_id(id, "a user object");
}
