/* The driver core's arrays, textures and surfaces. What driver.h says of its functions holds here.
 *
 * An array is opaque to a program, which knows it by a handle. Here its texels are an ordinary
 * allocation, row after row with no padding. So a copy to or from an array is an ordinary copy. */
#ifndef GS_DRIVER_ARRAY_H
#define GS_DRIVER_ARRAY_H

#include "driver/driver.h"
#include "sim/sim_texture.h"

/* ---- Formats (format.c) ---- */

/* A CUarray_format and a number of channels, as they stand in several of CUDA's structs. */
typedef struct drv_format {
    unsigned code, channels;
} drv_format;

/* Says what such a texel holds. It refuses the formats that are not simulated. */
GS_API int drv_read_format(drv_format given, gsim_format *format);

/* Like drv_read_format, for a CUresourceViewFormat. */
int drv_read_view_format(unsigned code, gsim_format *format);

/* The CUarray_format whose channels are of that kind and width, and not normalised, or 0. */
GS_API unsigned drv_plain_format(gsim_channel_kind kind, int bits);

/* ---- Arrays (array.c) ---- */

/* CUDA_ARRAY3D_DESCRIPTOR. A dimension that the array lacks is 0, and `depth` counts the layers and
 * faces of an array that has them. */
typedef struct drv_array_shape {
    size_t width, height, depth;
    drv_format format;
    unsigned flags; /* CUDA_ARRAY3D_ */
} drv_array_shape;

/* CUDA_ARRAY_DESCRIPTOR. */
typedef struct drv_shape_2d {
    size_t width, height;
    drv_format format;
} drv_shape_2d;

typedef struct drv_array {
    drv_device *device;
    drv_array_shape shape;
    gsim_level texels;
    gsim_format format;
    bool is_level; /* it is part of a mipmapped array's allocation */
} drv_array;

/* A mipmapped array. */
typedef struct drv_mipmap {
    unsigned level_count;
    drv_array *levels[GSIM_MAX_LEVELS];
} drv_mipmap;

GS_API int drv_array_create(const drv_context *context, drv_array **array,
                            const drv_array_shape *shape);
GS_API int drv_array_destroy(drv_array *array);

/* Fails unless the handle is an array that has not been freed. Its fields may then be read. */
GS_API int drv_array_check(const drv_array *array);

/* `level_count` is cut to the range from 1 to the most that the shape can have. */
GS_API int drv_mipmap_create(const drv_context *context, drv_mipmap **mipmap,
                             const drv_array_shape *shape, unsigned level_count);
GS_API int drv_mipmap_destroy(drv_mipmap *mipmap);
GS_API int drv_mipmap_level(const drv_mipmap *mipmap, unsigned level, drv_array **array);

/* Fails unless the handle is a mipmapped array that has not been freed. */
GS_API int drv_mipmap_check(const drv_mipmap *mipmap);

/* Reads one of the device's attributes, such as a largest size. */
size_t drv_texture_limit(const drv_device *device, int attribute);

/* ---- Copies of boxes (array_copy.c) ---- */

/* The memory on one side of a copy. Its type says which of the other members counts. */
typedef struct drv_typed_memory {
    int type; /* a CUmemorytype */
    const void *host, *device;
    const drv_array *array;
} drv_typed_memory;

typedef struct drv_side_3d {
    drv_xyz position;
    size_t level_of_detail;
    drv_typed_memory memory;
    void *reserved;
    size_t pitch, height;
} drv_side_3d;

/* CUDA_MEMCPY3D, and CUDA_MEMCPY3D_PEER. */
typedef struct drv_copy_3d {
    drv_side_3d from, to;
    drv_xyz extent;
} drv_copy_3d;

/* Checks such a copy, and describes it for drv_transfer. */
GS_API int drv_read_copy_3d(const drv_copy_3d *given, gsim_copy *copy);

/* Describes the side of a copy that is a box within an array. Both `x` count bytes. */
GS_API int drv_array_box(const drv_array *array, drv_xyz position, drv_xyz extent, gsim_side *side);

/* Describes the side of a copy that is `size` bytes of an array's first slice. They start at byte
 * `x` of row `y`, and go on from each row to the next. */
GS_API int drv_array_run(const drv_array *array, size_t x, size_t y, size_t size, gsim_side *side);

/* ---- Texture and surface objects (texture.c) ---- */

/* CUDA_RESOURCE_DESC. */
typedef struct drv_resource {
    unsigned type;
    union {
        drv_array *array;
        drv_mipmap *mipmap;
        struct {
            void *data;
            drv_format format;
            size_t width;         /* in texels, but in bytes for linear memory */
            size_t height, pitch; /* of pitched memory */
        } memory;
        int reserved[32];
    };
    unsigned flags;
} drv_resource;

/* CUDA_RESOURCE_VIEW_DESC and cudaResourceViewDesc. */
typedef struct drv_view {
    unsigned format;
    size_t width, height, depth;
    unsigned first_level, last_level, first_layer, last_layer;
    unsigned reserved[16];
} drv_view;

/* An object, and what the program made it from. */
typedef struct drv_texture {
    gsim_texture simulated;
    drv_resource resource;
    drv_view view; /* zeros if it has none */
} drv_texture;

/* Checks a resource, and describes its texels. `view` may be NULL, and counts only for arrays. The
 * sampler is left as zeros. */
GS_API int drv_read_resource(const drv_context *context, const drv_resource *resource,
                             const drv_view *view, gsim_texture *texture);

/* Fails unless each setting has a value that CUDA knows. */
int drv_check_sampler(const gsim_sampler *sampler);

/* `view` may be NULL. */
GS_API int drv_texture_create(const drv_context *context, void **handle,
                              const drv_resource *resource, const gsim_sampler *sampler,
                              const drv_view *view);
GS_API int drv_surface_create(const drv_context *context, void **handle,
                              const drv_resource *resource);

/* In these, `kind` is GSIM_TEXTURE or GSIM_SURFACE. Destroying the handle 0 does nothing. */
GS_API int drv_texture_destroy(const drv_context *context, void *handle, gsim_memory kind);
GS_API int drv_texture_find(const drv_context *context, const void *handle, gsim_memory kind,
                            drv_texture *texture);

/* Gives the view that a texture object was made with. */
GS_API int drv_texture_view(const drv_context *context, const void *handle, drv_view *view);

/* Gives the most texels that a texture over linear memory can have. */
GS_API int drv_linear_texture_width(drv_format format, size_t *width);

/* ---- Texture and surface references (reference.c) ---- */

/* What a program has set on a reference. */
typedef struct drv_binding {
    bool is_bound;
    drv_resource resource;
    drv_format format; /* for linear memory, or for other texels of the same size */
    gsim_sampler sampler;
} drv_binding;

typedef struct drv_reference drv_reference;

/* In these, `kind` is GSIM_TEXTURE or GSIM_SURFACE. The same name always gives the same handle. */
GS_API int drv_module_reference(drv_module *module, const char *name, gsim_memory kind,
                                drv_reference **reference);
GS_API int drv_reference_get(const drv_reference *reference, gsim_memory kind,
                             drv_binding *binding);

/* Changes a reference that drv_reference_get has accepted, for the launches that follow. */
GS_API int drv_reference_set(drv_reference *reference, const drv_binding *binding);

/* Makes a texture reference that belongs to no module, so that no kernel can use it. */
GS_API int drv_reference_create(drv_reference **reference);

/* Destroys one of those. */
GS_API int drv_reference_destroy(drv_reference *reference);

#endif
