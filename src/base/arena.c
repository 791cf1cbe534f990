#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 8192 };

struct gs_arena_block {
    struct gs_arena_block *previous;
    _Alignas(16) char bytes[];
};

static char *take(gs_arena *arena, size_t bytes) {
    bytes = bytes < SIZE_MAX / 4 ? (bytes + 16) & ~(size_t)15 : SIZE_MAX / 4;
    if (bytes > arena->left) {
        size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        struct gs_arena_block *block = malloc(sizeof *block + room);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->previous = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes;
        arena->left = room;
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *gs_arena_alloc(gs_arena *arena, size_t bytes) {
    char *memory = take(arena, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void gs_arena_free(gs_arena *arena) {
    /* The arena itself may live in one of its blocks. */
    struct gs_arena_block *block = arena->blocks;
    *arena = (gs_arena){0};
    while (block) {
        struct gs_arena_block *previous = block->previous;
        free(block);
        block = previous;
    }
}

gs_status gs_arena_status(const gs_arena *arena) {
    return arena->failed ? gs_fail_memory() : GS_OK;
}

const char *gs_vformat(gs_arena *arena, const char *format, va_list list) {
    va_list again;
    va_copy(again, list);
    char *in_place = arena->next;
    size_t length = (size_t)vsnprintf(in_place, arena->left, format, list);
    char *string = take(arena, length + 1);
    if (string && string != in_place)
        vsnprintf(string, length + 1, format, again);
    va_end(again);
    return string ? string : "";
}

const char *gs_format(gs_arena *arena, const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *string = gs_vformat(arena, format, list);
    va_end(list);
    return string;
}

const char *gs_substring(gs_arena *arena, const char *start, size_t length) {
    char *string = take(arena, length + 1);
    if (!string)
        return "";
    memcpy(string, start, length);
    string[length] = '\0';
    return string;
}

void gs_text_bytes(gs_text *text, const void *bytes, size_t length) {
    if (text->length + length >= text->capacity) {
        size_t capacity = 2 * (text->length + length) + 256;
        char *data = take(text->arena, capacity);
        if (!data)
            return;
        if (text->data)
            memcpy(data, text->data, text->length);
        text->data = data;
        text->capacity = capacity;
    }
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void gs_text_add(gs_text *text, const char *string) {
    gs_text_bytes(text, string, strlen(string));
}

void gs_text_format(gs_text *text, const char *format, ...) {
    va_list list;
    va_start(list, format);
    gs_text_add(text, gs_vformat(text->arena, format, list));
    va_end(list);
}

const char *gs_text_string(const gs_text *text) {
    return text->data ? text->data : "";
}

void gs_strings_add(gs_strings *list, const char *string) {
    if (list->count + 1 >= list->capacity) {
        size_t capacity = 2 * list->count + 16;
        const char **items = gs_arena_alloc(list->arena, capacity * sizeof *items);
        if (!items)
            return;
        if (list->items)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = string;
}

bool gs_strings_has(const gs_strings *list, const char *string) {
    for (size_t k = 0; k < list->count; k++)
        if (strcmp(list->items[k], string) == 0)
            return true;
    return false;
}
