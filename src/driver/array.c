/* Arrays and mipmapped arrays. Each is one allocation. A mipmapped array's levels are arrays that
 * lie one after another in its allocation. */
#include "driver/array.h"

#include "base/integer.h"
#include "driver/capture.h"
#include "driver/internal.h"

enum {
    LEVEL_ALIGNMENT = 16, /* enough for the widest access to a surface */
    UNSIMULATED_FLAGS = CUDA_ARRAY3D_DEPTH_TEXTURE | CUDA_ARRAY3D_SPARSE |
                        CUDA_ARRAY3D_DEFERRED_MAPPING | CUDA_ARRAY3D_COLOR_ATTACHMENT,
    KNOWN_FLAGS = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |
                  CUDA_ARRAY3D_TEXTURE_GATHER | CUDA_ARRAY3D_VIDEO_ENCODE_DECODE | UNSIMULATED_FLAGS
};

size_t drv_texture_limit(const drv_device *device, int attribute) {
    int value = 0;
    drv_device_attribute(device, attribute, &value);
    return (size_t)value;
}

/* ---- Shapes ---- */

/* Whether `depth` counts layers or faces, which a smaller level has as many of. */
static bool has_layers(const drv_array_shape *shape) {
    return shape->flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
}

/* NULL if the dimensions and the flags go together. */
static const char *flaw_in(const drv_array_shape *s) {
    const bool is_layered = s->flags & CUDA_ARRAY3D_LAYERED;
    if (s->flags & ~(unsigned)KNOWN_FLAGS)
        return "it has an unknown flag";
    if (!s->width)
        return "its width is 0";
    if (is_layered && !s->depth)
        return "it has no layers";
    if (!is_layered && s->depth && !s->height)
        return "it has a depth but no height";
    if (s->flags & CUDA_ARRAY3D_TEXTURE_GATHER && (!s->height || s->depth))
        return "only a 2D array can be for gathers";
    if (!(s->flags & CUDA_ARRAY3D_CUBEMAP))
        return NULL;
    if (s->width != s->height)
        return "a cubemap's faces must be square";
    if (is_layered ? s->depth % GSIM_CUBE_FACES : s->depth != GSIM_CUBE_FACES)
        return "a cubemap's depth is 6, or a multiple of 6 if it is layered";
    return NULL;
}

/* Each of the three is the attribute that limits a dimension, or 0 if the shape lacks it. */
static bool fits(const drv_device *device, const drv_array_shape *s, int width, int height,
                 int depth) {
    return s->width <= drv_texture_limit(device, width) &&
           (!height || s->height <= drv_texture_limit(device, height)) &&
           (!depth || s->depth <= drv_texture_limit(device, depth));
}

static bool is_small_enough(const drv_device *d, const drv_array_shape *s, bool is_mipmapped) {
    if (s->flags & CUDA_ARRAY3D_CUBEMAP)
        return fits(d, s, CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH, 0,
                    CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS);
    if (s->flags & CUDA_ARRAY3D_LAYERED)
        return fits(d, s, CUDA_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                    CUDA_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, CUDA_MAXIMUM_TEXTURE2D_LAYERED_LAYERS);
    if (s->depth)
        return fits(d, s, CUDA_MAXIMUM_TEXTURE3D_WIDTH, CUDA_MAXIMUM_TEXTURE3D_HEIGHT,
                    CUDA_MAXIMUM_TEXTURE3D_DEPTH) ||
               fits(d, s, CUDA_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
                    CUDA_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
                    CUDA_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE);
    if (is_mipmapped)
        return fits(d, s, CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
                    CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT, 0);
    if (s->flags & CUDA_ARRAY3D_TEXTURE_GATHER)
        return fits(d, s, CUDA_MAXIMUM_TEXTURE2D_GATHER_WIDTH, CUDA_MAXIMUM_TEXTURE2D_GATHER_HEIGHT,
                    0);
    if (!s->height && s->flags & CUDA_ARRAY3D_SURFACE_LDST)
        return fits(d, s, CUDA_MAXIMUM_SURFACE1D_WIDTH, 0, 0);
    return fits(d, s, CUDA_MAXIMUM_TEXTURE2D_WIDTH, CUDA_MAXIMUM_TEXTURE2D_HEIGHT, 0);
}

static int check_shape(const drv_device *device, const drv_array_shape *shape, bool is_mipmapped) {
    const char *flaw = flaw_in(shape);
    if (!flaw && !is_small_enough(device, shape, is_mipmapped))
        flaw = "it is larger than the device's limit for its kind";
    if (flaw)
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "an array of %zu x %zu x %zu texels with flags %#x cannot be made: %s",
                        shape->width, shape->height, shape->depth, shape->flags, flaw);
    if (shape->flags & UNSIMULATED_FLAGS)
        return drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                          "sparse and deferred arrays, depth textures and colour attachments are "
                          "not supported by the simulator");
    return CUDA_SUCCESS;
}

static size_t halved(size_t size) {
    return size > 1 ? size / 2 : size;
}

static drv_array_shape next_level(drv_array_shape shape) {
    shape.width = halved(shape.width);
    shape.height = halved(shape.height);
    if (!has_layers(&shape))
        shape.depth = halved(shape.depth);
    return shape;
}

static bool is_last_level(const drv_array_shape *shape) {
    return shape->width == 1 && shape->height <= 1 && (has_layers(shape) || shape->depth <= 1);
}

/* ---- Allocating and freeing ---- */

static gsim_level lay_out(const drv_array_shape *shape, gsim_format format, uint64_t address) {
    const uint32_t height = shape->height ? (uint32_t)shape->height : 1;
    const uint32_t depth = shape->depth ? (uint32_t)shape->depth : 1;
    return (gsim_level){.address = address,
                        .row_pitch = shape->width * format.bytes,
                        .slice_pitch = shape->width * format.bytes * height,
                        .size = {(uint32_t)shape->width, height, depth}};
}

/* Allocates up to `wanted` levels, and makes a handle for each. */
static int allocate_levels(const drv_context *context, drv_array_shape shape, unsigned wanted,
                           drv_mipmap *made) {
    drv_array levels[GSIM_MAX_LEVELS];
    gsim_format format;
    DRV_TRY(drv_read_format(shape.format, &format));
    size_t bytes = 0;
    unsigned count = 0;
    do {
        const gsim_level texels =
            lay_out(&shape, format, gs_round_up((int64_t)bytes, LEVEL_ALIGNMENT));
        levels[count++] = (drv_array){
            .shape = shape, .format = format, .texels = texels, .device = context->device};
        bytes = texels.address + texels.slice_pitch * texels.size[2];
        shape = next_level(shape);
    } while (count < wanted && !is_last_level(&levels[count - 1].shape));

    void *data;
    DRV_TRY(drv_check_unsafe_call());
    DRV_TRY(gsim_allocate(drv_simulated(context), &data, bytes, GSIM_ARRAY, 0));
    for (unsigned k = 0; k < count; k++) {
        made->levels[k] = drv_handle_create(DRV_HANDLE_ARRAY, sizeof(drv_array));
        if (!made->levels[k]) {
            gsim_free(drv_simulated(context), data, 1 << GSIM_ARRAY, NULL);
            return drv_fail(CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
        }
        *made->levels[k] = levels[k];
        made->levels[k]->texels.address += (uintptr_t)data;
    }
    made->level_count = count;
    return CUDA_SUCCESS;
}

static int free_texels(const drv_array *first) {
    DRV_TRY(drv_check_unsafe_call());
    return gsim_free(first->device->simulated, (void *)first->texels.address, 1 << GSIM_ARRAY,
                     NULL);
}

int drv_array_create(const drv_context *context, drv_array **array, const drv_array_shape *shape) {
    drv_mipmap made;
    DRV_NEED(array && shape);
    DRV_TRY(check_shape(context->device, shape, false));
    DRV_TRY(allocate_levels(context, *shape, 1, &made));
    *array = made.levels[0];
    return CUDA_SUCCESS;
}

/* A reset frees the texels, and leaves the handle in the table. */
int drv_array_check(const drv_array *array) {
    gsim_span span;
    if (drv_handle_is(array, DRV_HANDLE_ARRAY) &&
        gsim_find(array->device->simulated, (void *)array->texels.address, &span) &&
        span.memory == GSIM_ARRAY)
        return CUDA_SUCCESS;
    return drv_fail(CUDA_ERROR_INVALID_HANDLE, "%p is not a CUDA array, or it has been freed",
                    (const void *)array);
}

int drv_array_destroy(drv_array *array) {
    DRV_TRY(drv_array_check(array));
    if (array->is_level) /* it is freed with its mipmapped array */
        return CUDA_SUCCESS;
    DRV_TRY(free_texels(array));
    drv_handle_retire(array);
    return CUDA_SUCCESS;
}

int drv_mipmap_create(const drv_context *context, drv_mipmap **mipmap, const drv_array_shape *shape,
                      unsigned level_count) {
    drv_mipmap made;
    DRV_NEED(mipmap && shape);
    DRV_TRY(check_shape(context->device, shape, true));
    DRV_TRY(allocate_levels(context, *shape, level_count, &made));
    for (unsigned k = 0; k < made.level_count; k++)
        made.levels[k]->is_level = true;
    *mipmap = drv_handle_create(DRV_HANDLE_MIPMAP, sizeof made);
    if (!*mipmap) {
        free_texels(made.levels[0]);
        return drv_fail(CUDA_ERROR_OUT_OF_MEMORY, "out of host memory");
    }
    **mipmap = made;
    return CUDA_SUCCESS;
}

int drv_mipmap_check(const drv_mipmap *mipmap) {
    if (drv_handle_is(mipmap, DRV_HANDLE_MIPMAP) && !drv_array_check(mipmap->levels[0]))
        return CUDA_SUCCESS;
    return drv_fail(CUDA_ERROR_INVALID_HANDLE, "%p is not a mipmapped array, or it has been freed",
                    (const void *)mipmap);
}

int drv_mipmap_destroy(drv_mipmap *mipmap) {
    DRV_TRY(drv_mipmap_check(mipmap));
    DRV_TRY(free_texels(mipmap->levels[0]));
    for (unsigned k = 0; k < mipmap->level_count; k++)
        drv_handle_retire(mipmap->levels[k]);
    drv_handle_retire(mipmap);
    return CUDA_SUCCESS;
}

int drv_mipmap_level(const drv_mipmap *mipmap, unsigned level, drv_array **array) {
    DRV_NEED(array);
    DRV_TRY(drv_mipmap_check(mipmap));
    if (level >= mipmap->level_count)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "the array's last level is %u, so it has no %u",
                        mipmap->level_count - 1, level);
    *array = mipmap->levels[level];
    return CUDA_SUCCESS;
}
