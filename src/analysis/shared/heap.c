/* Allocation that leaves the current event when it fails. See heap.h. */
#include "analysis/shared/heap.h"

#include <stdlib.h>

void ana_fail(ana_heap *heap) {
    heap->has_failed = true;
    report_send_incomplete(&heap->sink);
    if (heap->running)
        sim_raise(heap->running, 0, CUDA_ERROR_OUT_OF_MEMORY,
                  "cannot be analysed: out of host memory");
    _longjmp(heap->escape, 1);
}

void *ana_need(ana_heap *heap, void *allocated) {
    if (!allocated || heap->arena.failed)
        ana_fail(heap);
    return allocated;
}

void *ana_keep(ana_heap *heap, size_t bytes) {
    return ana_need(heap, gs_arena_alloc(&heap->arena, bytes));
}

void *ana_allocate(ana_heap *heap, size_t count, size_t item_size) {
    /* For no items, calloc may return NULL. */
    void *items = calloc(count ? count : 1, item_size);
    if (!items)
        ana_fail(heap);
    return items;
}

const char *ana_format(ana_heap *heap, const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *text = gs_vformat(&heap->arena, format, list);
    va_end(list);
    return ana_need(heap, (void *)text);
}

/* The array is enlarged whenever `count` is 0 or a power of two. */
void *ana_grow(ana_heap *heap, void *items, size_t count, size_t item_size) {
    const bool has_room = (count & (count - 1)) != 0;
    if (has_room)
        return items;
    void *larger = realloc(items, (2 * count + 1) * item_size);
    if (!larger)
        ana_fail(heap);
    return larger;
}

void *ana_intern(ana_heap *heap, gs_dict *map, const void *key, size_t key_bytes, size_t bytes) {
    char *value = gs_dict_find(map, key, key_bytes, 0);
    if (value)
        return value;
    value = ana_need(heap, gs_arena_alloc(map->arena, bytes + key_bytes));
    char *kept_key = memcpy(value + bytes, key, key_bytes);
    if (!gs_dict_set(map, kept_key, key_bytes, 0, value))
        ana_fail(heap);
    return value;
}
