#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 16384 };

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

static char *put_decimal(char *out, int64_t value) {
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + size % 10);
    while (size /= 10);
    if (value < 0)
        *--first = '-';
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

/* Every call of an algorithm generates code, and vsnprintf would be half of its time. This does
 * the usual conversions, and returns the end of the string, or NULL if it cannot. */
static char *format_plainly(char *out, size_t room, const char *format, va_list list) {
    enum { MARGIN = 24 };
    for (const char *start = out;; format++) {
        const char *text = format;
        const char *end = strchrnul(format, '%');
        if ((size_t)(end - text) + MARGIN >= room - (size_t)(out - start))
            return NULL;
        out = mempcpy(out, text, (size_t)(end - text));
        if (!*end) {
            *out = '\0';
            return out;
        }
        format = end + 1;
        if (*format == 's') {
            text = va_arg(list, const char *);
            size_t length = strlen(text);
            if (length >= room - (size_t)(out - start))
                return NULL;
            out = mempcpy(out, text, length);
        } else if (*format == 'd') {
            out = put_decimal(out, va_arg(list, int));
        } else if (*format == 'l' && *++format == 'd') {
            out = put_decimal(out, va_arg(list, long));
        } else {
            return NULL;
        }
    }
}

const char *gs_vformat(gs_arena *arena, const char *format, va_list list) {
    va_list second, third;
    va_copy(second, list);
    va_copy(third, list);
    char *in_place = arena->next;
    char *end = format_plainly(in_place, arena->left, format, list);
    size_t length =
        end ? (size_t)(end - in_place) : (size_t)vsnprintf(in_place, arena->left, format, second);
    char *string = take(arena, length + 1);
    if (string && string != in_place)
        vsnprintf(string, length + 1, format, third);
    va_end(second);
    va_end(third);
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

void gs_strings_extend(gs_strings *list, const char *const *strings) {
    while (strings && *strings)
        gs_strings_add(list, *strings++);
}

bool gs_strings_has(const gs_strings *list, const char *string) {
    for (size_t k = 0; k < list->count; k++)
        if (strcmp(list->items[k], string) == 0)
            return true;
    return false;
}
