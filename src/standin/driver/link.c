/* The cuLink calls, on the linker that nvJitLink's stand-in has too (standin/linker.h). */
#include "ptx/notes.h"
#include "standin/driver/driver.h"
#include "standin/linker.h"

#include <string.h>

/* What a CUlinkState points to. */
typedef struct link_state {
    standin_linker linker;
    drv_jit_options jit;
} link_state;

static int check_state(const link_state *state) {
    if (!drv_handle_is(state, DRV_HANDLE_LINKER))
        return drv_error(CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

static standin_input_kind kind_of(int input_type) {
    switch (input_type) {
    case CUDA_JIT_INPUT_OBJECT: return STANDIN_INPUT_OBJECT;
    case CUDA_JIT_INPUT_LIBRARY: return STANDIN_INPUT_ARCHIVE;
    default: return STANDIN_INPUT_CODE;
    }
}

GS_API int cuLinkCreate_v2(unsigned option_count, const int *options, void **values,
                           link_state **state) {
    CU_TRY(cu_start_in_context());
    CU_NEED(state);
    link_state *created = drv_handle_create(DRV_HANDLE_LINKER, sizeof *created);
    if (!created)
        return drv_report(drv_error(CUDA_ERROR_OUT_OF_MEMORY));
    created->jit = drv_read_jit_options(option_count, options, values);
    standin_linker_start(&created->linker, created->jit.max_registers);
    *state = created;
    return CUDA_SUCCESS;
}
CU_ALSO_WITHOUT_V2(cuLinkCreate);

/* The core says whether an input that has no PTX is machine code or something else. */
static int refuse_input(gs_arena *arena, const standin_input *input) {
    const char *name = input->name && *input->name ? input->name : "an input of the linker";
    return drv_image_check(gs_substring(arena, input->data, strnlen(input->data, input->size)),
                           name);
}

static int add_input(standin_linker *linker, const standin_input *input, drv_jit_options jit) {
    if (standin_is_device_runtime(input))
        return CUDA_SUCCESS;
    if (!standin_linker_add(linker, input))
        return refuse_input(&linker->arena, input);
    ptx_write_max_registers(&linker->image, jit.max_registers);
    return linker->arena.failed ? drv_error(CUDA_ERROR_OUT_OF_MEMORY) : CUDA_SUCCESS;
}

GS_API int cuLinkAddData_v2(link_state *state, int input_type, const char *data, size_t size,
                            const char *name, unsigned option_count, const int *options,
                            void **values) {
    CU_TRY(check_state(state));
    CU_NEED(data);
    const standin_input input = {
        .kind = kind_of(input_type), .name = name, .data = data, .size = size};
    const drv_jit_options jit = drv_read_jit_options(option_count, options, values);
    return drv_report(add_input(&state->linker, &input, jit));
}
CU_ALSO_WITHOUT_V2(cuLinkAddData);

GS_API int cuLinkAddFile_v2(link_state *state, int input_type, const char *path,
                            unsigned option_count, const int *options, void **values) {
    char *data;
    size_t size;
    CU_TRY(check_state(state));
    if (standin_is_device_runtime(&(standin_input){.kind = kind_of(input_type), .name = path}))
        return CUDA_SUCCESS;
    CU_TRY(drv_image_read(&state->linker.arena, path, &data, &size));
    return cuLinkAddData_v2(state, input_type, data, size, path, option_count, options, values);
}
CU_ALSO_WITHOUT_V2(cuLinkAddFile);

/* It loads the image once, so that a missing symbol fails here, as it does with a real linker. */
GS_API int cuLinkComplete(link_state *state, const void **image, size_t *size) {
    drv_module *trial;
    CU_TRY(check_state(state));
    const gs_text *linked = &state->linker.image;
    CU_NEED(image && linked->length > 0);
    CU_TRY(cu_start());
    CU_TRY(drv_image_load(cu_context(), &trial, linked->data, state->jit));
    drv_module_unload(trial);
    *image = linked->data;
    if (size)
        *size = linked->length + 1;
    return CUDA_SUCCESS;
}

GS_API int cuLinkDestroy(link_state *state) {
    CU_TRY(check_state(state));
    drv_handle_retire(state);
    gs_arena_free(&state->linker.arena);
    return CUDA_SUCCESS;
}
