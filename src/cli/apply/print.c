/* Printing an array as text, in nested brackets. A float gets the fewest digits that read back as
 * the same value of its type. */
#include "cli/apply/apply.h"
#include "common/types.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* As in NumPy, a larger array shows only the first and last few items along each axis. */
enum { MOST_PRINTED_WHOLE = 1000, EDGE_ITEMS = 3 };

static double rounded(double x, gs_dtype dtype) {
    switch (dtype) {
    case GS_F16: return gs_f16_to_f32(gs_f16_from_f64(x));
    case GS_BF16: return gs_bf16_to_f32(gs_bf16_from_f64(x));
    case GS_F32: return (float)x;
    default: return x;
    }
}

static int digits_needed(double x, gs_dtype dtype) {
    for (int digits = 1; digits < DBL_DECIMAL_DIG; digits++) {
        char text[40];
        snprintf(text, sizeof text, "%.*e", digits - 1, x);
        if (rounded(strtod(text, NULL), dtype) == x)
            return digits;
    }
    return DBL_DECIMAL_DIG;
}

static void print_real(double x, gs_dtype dtype, bool with_sign) {
    if (isnan(x))
        fputs(with_sign ? "+nan" : "nan", stdout);
    else if (fabs(x) < 1e16 && x == floor(x)) /* a whole number of ordinary size is written out */
        printf(with_sign ? "%+.1f" : "%.1f", x);
    else
        printf(with_sign ? "%+.*g" : "%.*g", digits_needed(x, dtype), x);
}

static void print_complex(gs_c128 z, gs_dtype part_dtype) {
    print_real(z.re, part_dtype, false);
    print_real(z.im, part_dtype, true);
    putchar('j');
}

static void print_number(const void *item, gs_dtype dtype) {
    switch (dtype) {
    case GS_BOOL: fputs(*(const gs_bool *)item ? "True" : "False", stdout); break;
    case GS_I8: printf("%d", *(const gs_i8 *)item); break;
    case GS_I16: printf("%d", *(const gs_i16 *)item); break;
    case GS_I32: printf("%d", *(const gs_i32 *)item); break;
    case GS_I64: printf("%" PRId64, *(const gs_i64 *)item); break;
    case GS_U8: printf("%u", *(const gs_u8 *)item); break;
    case GS_U16: printf("%u", *(const gs_u16 *)item); break;
    case GS_U32: printf("%u", *(const gs_u32 *)item); break;
    case GS_U64: printf("%" PRIu64, *(const gs_u64 *)item); break;
    case GS_F16: print_real(gs_f16_to_f32(*(const gs_f16 *)item), dtype, false); break;
    case GS_BF16: print_real(gs_bf16_to_f32(*(const gs_bf16 *)item), dtype, false); break;
    case GS_F32: print_real(*(const gs_f32 *)item, dtype, false); break;
    case GS_F64: print_real(*(const gs_f64 *)item, dtype, false); break;
    case GS_C64: print_complex(gs_c128_from_c64(*(const gs_c64 *)item), GS_F32); break;
    case GS_C128: print_complex(*(const gs_c128 *)item, GS_F64); break;
    case GS_STRUCT: break;
    }
}

static void print_item(const char *item, const gs_array *array) {
    const gs_struct *type = gs_array_struct(array);
    if (!type) {
        print_number(item, gs_array_dtype(array));
        return;
    }
    putchar('(');
    for (size_t k = 0; gs_struct_field(type, k); k++) {
        const gs_field *field = gs_struct_field(type, k);
        uint32_t count = field->count ? field->count : 1; /* 0 for a field that is no array */
        for (uint32_t j = 0; j < count; j++) {
            fputs(k || j ? ", " : "", stdout);
            print_number(item + field->offset + j * gs_dtype_size(field->dtype), field->dtype);
        }
    }
    putchar(')');
}

/* Numbers are separated by a space, rows by a line break, and each higher axis by one more. */
static void print_separator(int axis, int ndim) {
    for (int d = axis + 1; d < ndim; d++)
        putchar('\n');
    printf("%*s", axis == ndim - 1 ? 1 : axis + 1, "");
}

/* Prints the part of a dense array that starts at `items` and spans this axis and the later ones.
 */
static void print_axis(const char *items, const gs_array *array, int axis, bool whole) {
    int ndim = gs_array_ndim(array);
    if (axis == ndim) {
        print_item(items, array);
        return;
    }
    int64_t extent = gs_array_shape(array)[axis];
    int64_t stride = (int64_t)gs_array_itemsize(array);
    for (int d = axis + 1; d < ndim; d++)
        stride *= gs_array_shape(array)[d];
    putchar('[');
    for (int64_t k = 0; k < extent && !ferror(stdout); k++) {
        if (k)
            print_separator(axis, ndim);
        if (!whole && k == EDGE_ITEMS && extent > (int64_t)2 * EDGE_ITEMS) {
            fputs("...", stdout);
            k = extent - EDGE_ITEMS - 1;
        } else {
            print_axis(items + k * stride, array, axis + 1, whole);
        }
    }
    putchar(']');
}

gs_status apply_print(gs_stream *stream, const gs_array *array, bool whole) {
    if (gs_array_count(array) == 0) {
        puts("[]");
        return GS_OK;
    }
    gs_stream *cpu = NULL;
    gs_array *host = NULL;
    gs_status status = gs_stream_create(&cpu, "cpu", NULL);
    if (status == GS_OK)
        status = gs_array_create(cpu, &host, gs_array_dtype(array), gs_array_ndim(array),
                                 gs_array_shape(array),
                                 GS_OPTIONS(gs_array_options, .type = gs_array_struct(array)));
    if (status == GS_OK)
        status = gs_copy(stream, host, array);
    if (status == GS_OK) {
        print_axis(gs_array_data(host), host, 0,
                   whole || gs_array_count(host) <= MOST_PRINTED_WHOLE);
        putchar('\n');
    }
    gs_array_release(host);
    gs_stream_release(cpu);
    return status;
}
