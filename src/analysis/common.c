#include "analysis/common.h"

#include "report/journal.h"

#include <stdlib.h>

gs_arena chk_arena;
bool chk_has_failed;
sim_warp *chk_running;
jmp_buf chk_escape;

void *chk_need(void *allocated) {
    if (allocated && !chk_arena.failed)
        return allocated;
    chk_has_failed = true;
    report_journal_add("s", "incomplete");
    if (chk_running)
        sim_raise(chk_running, 0, GSIM_OUT_OF_MEMORY, "cannot be analysed: out of host memory");
    _longjmp(chk_escape, 1);
}

void *chk_keep(size_t bytes) {
    return chk_need(gs_arena_alloc(&chk_arena, bytes));
}

void *chk_allocate(size_t count, size_t size) {
    return chk_need(calloc(count + !count, size));
}

const char *chk_format(const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *text = gs_vformat(&chk_arena, format, list);
    va_end(list);
    return chk_need((void *)text);
}

void *chk_grow(void *items, size_t count, size_t item_size) {
    return count & (count - 1) ? items : chk_need(realloc(items, (2 * count + 1) * item_size));
}

void *chk_intern(gs_dict *map, const void *key, size_t length, size_t bytes) {
    char *found = gs_dict_find(map, key, length, 0);
    if (found)
        return found;
    found = chk_need(gs_arena_alloc(map->arena, bytes + length));
    memcpy(found + bytes, key, length);
    return chk_need(gs_dict_set(map, found + bytes, length, 0, found) ? found : NULL);
}

bool chk_is(const sim_instruction *i, const char *mnemonic) {
    const char *c = i->opcode;
    while (*mnemonic && *c == *mnemonic) {
        c++;
        mnemonic++;
    }
    return !*mnemonic && (*c == '.' || !*c);
}
