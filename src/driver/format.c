/* The formats of texels, from CUDA's several numberings. */
#include "driver/array.h"

#include <string.h>

enum { CHANNEL_COUNTS = 3 }; /* 1, 2 and 4 */

typedef struct plain_format {
    unsigned code;
    gsim_channel_kind kind;
    int bits;
} plain_format;

/* In the order of the formats of views. */
static const plain_format plain_formats[] = {
    {.code = CUDA_AD_FORMAT_UNSIGNED_INT8, .kind = GSIM_UNSIGNED, .bits = 8},
    {.code = CUDA_AD_FORMAT_SIGNED_INT8, .kind = GSIM_SIGNED, .bits = 8},
    {.code = CUDA_AD_FORMAT_UNSIGNED_INT16, .kind = GSIM_UNSIGNED, .bits = 16},
    {.code = CUDA_AD_FORMAT_SIGNED_INT16, .kind = GSIM_SIGNED, .bits = 16},
    {.code = CUDA_AD_FORMAT_UNSIGNED_INT32, .kind = GSIM_UNSIGNED, .bits = 32},
    {.code = CUDA_AD_FORMAT_SIGNED_INT32, .kind = GSIM_SIGNED, .bits = 32},
    {.code = CUDA_AD_FORMAT_HALF, .kind = GSIM_REAL, .bits = 16},
    {.code = CUDA_AD_FORMAT_FLOAT, .kind = GSIM_REAL, .bits = 32}};

/* In the order of their codes. */
static const plain_format normalized_formats[] = {{.kind = GSIM_UNSIGNED, .bits = 8},
                                                  {.kind = GSIM_UNSIGNED, .bits = 16},
                                                  {.kind = GSIM_SIGNED, .bits = 8},
                                                  {.kind = GSIM_SIGNED, .bits = 16}};

static gsim_format with_channels(const plain_format *plain, unsigned channels) {
    gsim_format format = {.kind = plain->kind,
                          .bytes = (uint8_t)(channels * (unsigned)plain->bits / 8),
                          .channels = (uint8_t)channels};
    memset(format.bits, plain->bits, channels);
    return format;
}

/* For a numbering in which each row of the table has a run of formats, for each channel count. */
static gsim_format in_runs(const plain_format *table, unsigned index) {
    return with_channels(&table[index / CHANNEL_COUNTS], 1U << index % CHANNEL_COUNTS);
}

static int refuse_compressed(void) {
    return drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                      "block-compressed texture formats (BC1 to BC7) are not supported by the "
                      "simulator");
}

static int find_format(drv_format given, gsim_format *format) {
    const unsigned code = given.code;
    for (size_t k = 0; k < GS_LENGTH(plain_formats); k++) {
        if (plain_formats[k].code == code) {
            *format = with_channels(&plain_formats[k], given.channels);
            return CUDA_SUCCESS;
        }
    }
    if (code >= CUDA_AD_FORMAT_BC1_UNORM && code <= CUDA_AD_FORMAT_BC7_UNORM_SRGB)
        return refuse_compressed();
    if (code >= CUDA_AD_FORMAT_P010 && code <= CUDA_AD_FORMAT_YUV444_16BIT_SEMIPLANAR)
        return drv_refuse(CUDA_ERROR_NOT_SUPPORTED, "planar and YUV texture formats, such as NV12, "
                                                    "are not supported by the simulator");
    if (code == CUDA_AD_FORMAT_UNORM_INT_101010_2)
        *format = (gsim_format){.bytes = 4, .channels = 4, .bits = {10, 10, 10, 2}};
    else if (code >= CUDA_AD_FORMAT_UNORM_INT8X1 && code <= CUDA_AD_FORMAT_SNORM_INT16X4)
        *format = in_runs(normalized_formats, code - CUDA_AD_FORMAT_UNORM_INT8X1);
    else
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "there is no array format %#x", code);
    format->is_normalized = true;
    return CUDA_SUCCESS;
}

int drv_read_format(drv_format given, gsim_format *format) {
    const bool is_valid_count = given.channels == 1 || given.channels == 2 || given.channels == 4;
    DRV_TRY(find_format((drv_format){given.code, is_valid_count ? given.channels : 1}, format));
    if (format->channels != given.channels)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "a texel of this format cannot have %u channels",
                        given.channels);
    return CUDA_SUCCESS;
}

int drv_read_view_format(unsigned code, gsim_format *format) {
    if (code == CUDA_RES_VIEW_FORMAT_NONE || code > CUDA_RES_VIEW_FORMAT_UNSIGNED_BC7)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "there is no view format %#x", code);
    if (code >= CUDA_RES_VIEW_FORMAT_UNSIGNED_BC1)
        return refuse_compressed();
    *format = in_runs(plain_formats, code - CUDA_RES_VIEW_FORMAT_UINT_1X8);
    return CUDA_SUCCESS;
}

unsigned drv_plain_format(gsim_channel_kind kind, int bits) {
    for (size_t k = 0; k < GS_LENGTH(plain_formats); k++)
        if (plain_formats[k].kind == kind && plain_formats[k].bits == bits)
            return plain_formats[k].code;
    return 0;
}
