/* An arena is a list of blocks from malloc, and each allocation is the next piece of the newest
 * block. A string or a list that outgrows its piece moves to a larger one, and the old piece lies
 * unused until the arena is freed. */
#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 16384, ALIGNMENT = 16 };

/* What a string and a list get on top of twice their size, each time that they grow. */
enum { SPARE_TEXT_BYTES = 256, SPARE_LIST_ITEMS = 16 };

/* Enough for any int64_t in decimal, with its sign and a NUL. */
enum { DECIMAL_BYTES = 24 };

struct gs_arena_block {
    struct gs_arena_block *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

/* Returns memory that is not zeroed, or NULL. */
static char *allocate(gs_arena *arena, size_t bytes) {
    /* malloc refuses this size, so a larger request fails before any sum can overflow. */
    const size_t impossible = SIZE_MAX / 4;
    bytes = bytes < impossible ? (bytes + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1) : impossible;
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
    char *memory = allocate(arena, bytes);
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

/* Writes the number with no NUL, and returns its end. */
static char *put_decimal(char *out, int64_t value) {
    char digits[DECIMAL_BYTES];
    char *first = digits + sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        *--first = '-';
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

/* A fast path for formats that use only %s, %d and %ld. Every call of an algorithm generates code,
 * and vsnprintf would take half of that time. Returns the end of the string, or NULL if the format
 * has another conversion or the result may not fit in `room`. */
static char *format_quickly(char *out, size_t room, const char *format, va_list list) {
    const char *const start = out;
    for (;;) {
        const char *percent = strchrnul(format, '%');
        size_t literal_length = (size_t)(percent - format);
        if (literal_length + DECIMAL_BYTES >= room - (size_t)(out - start))
            return NULL;
        out = mempcpy(out, format, literal_length);
        if (!*percent) {
            *out = '\0';
            return out;
        }
        format = percent + 2;
        if (percent[1] == 's') {
            const char *string = va_arg(list, const char *);
            size_t length = strlen(string);
            if (length >= room - (size_t)(out - start))
                return NULL;
            out = mempcpy(out, string, length);
        } else if (percent[1] == 'd') {
            out = put_decimal(out, va_arg(list, int));
        } else if (percent[1] == 'l' && percent[2] == 'd') {
            out = put_decimal(out, va_arg(list, long));
            format++;
        } else {
            return NULL;
        }
    }
}

/* The string is written straight into the arena's free space, and allocated afterwards. It is
 * formatted a second time only if it did not fit there. */
const char *gs_vformat(gs_arena *arena, const char *format, va_list list) {
    va_list for_slow_path;
    va_list for_new_block;
    va_copy(for_slow_path, list);
    va_copy(for_new_block, list);
    char *free_space = arena->next;
    char *end = format_quickly(free_space, arena->left, format, list);
    size_t length = end ? (size_t)(end - free_space)
                        : (size_t)vsnprintf(free_space, arena->left, format, for_slow_path);
    char *string = allocate(arena, length + 1);
    if (string && string != free_space)
        vsnprintf(string, length + 1, format, for_new_block);
    va_end(for_slow_path);
    va_end(for_new_block);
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
    char *string = allocate(arena, length + 1);
    if (!string)
        return "";
    memcpy(string, start, length);
    string[length] = '\0';
    return string;
}

void gs_text_bytes(gs_text *text, const void *bytes, size_t length) {
    if (text->length + length >= text->capacity) {
        size_t capacity = 2 * (text->length + length) + SPARE_TEXT_BYTES;
        char *data = allocate(text->arena, capacity);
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
        size_t capacity = 2 * list->count + SPARE_LIST_ITEMS;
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
