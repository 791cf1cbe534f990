/* Finding the PTX in a linker's inputs. */
#include "standin/linker.h"

#include "ptx/notes.h"
#include "ptx/ptx.h"
#include "standin/record.h"

#include <elf.h>
#include <string.h>

void standin_linker_start(standin_linker *linker, int max_registers) {
    linker->image.arena = &linker->arena;
    linker->max_registers = max_registers;
}

bool standin_is_device_runtime(const standin_input *input) {
    return input->kind == STANDIN_INPUT_ARCHIVE && input->name && strstr(input->name, "cudadevrt");
}

/* Adds text that ends at a NUL, or else at `end`. */
static void add_ptx(standin_linker *linker, const char *start, const char *end) {
    if (linker->image.length > 0)
        gs_text_add(&linker->image, PTX_NEXT_MODULE);
    gs_text_bytes(&linker->image, start, strnlen(start, (size_t)(end - start)));
    ptx_write_max_registers(&linker->image, linker->max_registers);
}

static const char *find(const char *start, const char *end, const char *bytes, size_t size) {
    return memmem(start, (size_t)(end - start), bytes, size);
}

/* An object from `gridstride nvcc` holds a record's mark, and its PTX as a string. An archive holds
 * its objects unchanged, and each begins with ELF's magic number. So neither format has to be
 * parsed. Returns whether any PTX was found. */
static bool add_objects(standin_linker *linker, const char *start, const char *end) {
    static const char first_directive[] = "\n.version ";
    bool has_found = false;
    while (start < end) {
        const char *next = find(start + 1, end, ELFMAG, SELFMAG);
        if (!next)
            next = end;
        const char *ptx = find(start, next, first_directive, strlen(first_directive));
        if (ptx && find(start, next, GS_RECORD_MARK, sizeof GS_RECORD_MARK)) {
            add_ptx(linker, ptx, next);
            has_found = true;
        }
        start = next;
    }
    return has_found;
}

bool standin_linker_add(standin_linker *linker, const standin_input *input) {
    if (standin_is_device_runtime(input))
        return true;
    const char *end = input->data + input->size;
    /* The data need not end with a NUL. */
    const char *text = gs_substring(&linker->arena, input->data, strnlen(input->data, input->size));
    if (ptx_is_text(text)) {
        add_ptx(linker, input->data, end);
        return true;
    }
    return input->kind != STANDIN_INPUT_CODE && add_objects(linker, input->data, end);
}
