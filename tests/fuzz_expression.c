/* libFuzzer: any text as an expression, with and without a header, and as a stencil. Nothing is
 * compiled or run. */
#include <gridstride.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const gs_dtype dtypes[] = {GS_F32, GS_U8, GS_F16, GS_C64, GS_STRUCT, GS_I64};
    static const char *const names[] = {"x", "u", "h", "z", "p", "n"};
    static gs_arg args[8];
    static gs_stream *s;
    static gs_array *nothing;
    if (!args[0].name) {
        gs_field fields[] = {{"a", GS_I32, 0, 0}, {"v", GS_F32, 2, 4}};
        gs_struct *type;
        if (gs_stream_create(&s, "cpu", NULL) || gs_struct_create(&type, "t", 12, 4, fields, 2))
            abort();
        for (int k = 0; k < 6; k++) {
            gs_array *array;
            gs_array_options options = {sizeof options,
                                        .type = dtypes[k] == GS_STRUCT ? type : NULL};
            if (gs_array_create(s, &array, dtypes[k], k < 5, (int64_t[]){3}, &options))
                abort();
            args[k] = gs_arg_array(names[k], array);
        }
        if (gs_array_create(s, &nothing, GS_F32, GS_SHAPE(0, 2, 3), NULL))
            abort();
        args[6] = gs_arg_real("a", 1);
        args[7] = gs_arg_int("k", 1);
    }
    char *text = strndup((const char *)data, size);
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    gs_map_result(&dtype, &ndim, shape, text, args, 8, NULL);
    gs_map_result(&dtype, &ndim, shape, text, args, 8,
                  GS_OPTIONS(gs_code_options, .header = "typedef float real;"));
    gs_stencil(s, nothing, nothing, text, args + 1, 7,
               GS_OPTIONS(gs_stencil_options, .boundary = GS_BOUNDARY_WRAP));
    free(text);
    return 0;
}
