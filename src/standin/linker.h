/* The linker behind the driver's cuLink calls and the stand-in for nvJitLink.
 *
 * A real linker makes a cubin. This one makes an image for the driver core: the PTX of its inputs,
 * end to end, with a note between them (ptx/notes.h). Symbols are resolved when that is loaded. */
#ifndef GS_STANDIN_LINKER_H
#define GS_STANDIN_LINKER_H

#include "base/arena.h"

typedef struct standin_linker {
    gs_arena arena; /* its `failed` says whether the image is complete */
    gs_text image;
    int max_registers; /* for every input, or 0 for no limit */
} standin_linker;

/* What a program says an input is. */
typedef enum standin_input_kind {
    STANDIN_INPUT_CODE, /* PTX, or a cubin, a fat binary or LTO IR, which our compilers make PTX */
    STANDIN_INPUT_OBJECT,
    STANDIN_INPUT_ARCHIVE
} standin_input_kind;

typedef struct standin_input {
    standin_input_kind kind;
    const char *name; /* may be NULL */
    const char *data;
    size_t size;
} standin_input;

/* Starts a zeroed linker, which must not be moved afterwards. Freeing its arena ends it. */
void standin_linker_start(standin_linker *linker, int max_registers);

/* Whether the input is NVIDIA's device runtime. The simulator has that built in, so its file need
 * not be read. */
bool standin_is_device_runtime(const standin_input *input);

/* Adds the input's PTX to the image. Returns false if it has none. */
bool standin_linker_add(standin_linker *linker, const standin_input *input);

#endif
