/* Textures and surfaces, as a driver sees them.
 *
 * A texture says where some texels lie in the device's memory, and how they are read. A surface is
 * described in the same way, and has no use for the sampler. Kernels know either by a *handle*,
 * which is the address of a small allocation: an object of its own, or a module's `.texref` or
 * `.surfref` variable. So a stale handle is found out as a stale pointer is. */
#ifndef GS_SIM_SIM_TEXTURE_H
#define GS_SIM_SIM_TEXTURE_H

#include "base/cuda_texture_constants.h"
#include "sim/sim.h"

enum {
    GSIM_CHANNELS = 4,
    GSIM_AXES = 3,
    GSIM_CUBE_FACES = 6,
    GSIM_MAX_LEVELS = 18,
    GSIM_TEXTURE_ALIGNMENT = 512,
    GSIM_TEXTURE_PITCH_ALIGNMENT = 32
};

typedef enum gsim_channel_kind { GSIM_UNSIGNED, GSIM_SIGNED, GSIM_REAL } gsim_channel_kind;

/* What a texel holds. Its channels lie end to end, from the lowest bit. */
typedef struct gsim_format {
    gsim_channel_kind kind;
    uint8_t bytes, channels;
    uint8_t bits[GSIM_CHANNELS]; /* 0 for a channel that it lacks */
    bool is_normalized;          /* its integers stand for fractions, however it is read */
} gsim_format;

/* One level of a mipmap, or all the texels of a texture that has none. */
typedef struct gsim_level {
    uint64_t address;
    size_t row_pitch, slice_pitch;
    uint32_t size[GSIM_AXES]; /* in texels, at least 1; each layer or face is a slice */
} gsim_level;

/* Laid out as CUDA_TEXTURE_DESC. */
typedef struct gsim_sampler {
    unsigned address_modes[GSIM_AXES];
    unsigned filter;
    unsigned flags; /* CUDA_TRSF_ */
    unsigned max_anisotropy;
    unsigned mipmap_filter;
    float level_bias, min_level, max_level;
    float border[GSIM_CHANNELS];
    int reserved[12];
} gsim_sampler;

typedef struct gsim_texture {
    gsim_format format;
    int dimensions; /* of one layer or face */
    bool is_layered, is_cubemap;
    bool is_buffer;       /* linear memory, which is only indexed */
    bool is_mipmapped;    /* perhaps with one level */
    uint32_t level_count; /* 0 for a reference that is bound to nothing */
    gsim_level levels[GSIM_MAX_LEVELS];
    gsim_sampler sampler;
} gsim_texture;

/* Makes an object, of GSIM_TEXTURE or GSIM_SURFACE memory, which gsim_free destroys. It keeps
 * `size` bytes from `texture` on, so a driver can have more of its own after the texture. */
GS_API int gsim_texture_create(gsim_device *device, void **handle, gsim_memory kind,
                               const gsim_texture *texture, size_t size);

/* Gives back what gsim_texture_create has kept. False if the handle is no such object. */
GS_API bool gsim_texture_find(gsim_device *device, const void *handle, gsim_memory kind,
                              gsim_texture *texture, size_t size);

/* Finds the `.texref` or the `.surfref`, as `kind` says, that has this name in one of the modules.
 */
GS_API int gsim_program_reference(gsim_program *program, size_t module, const char *name,
                                  gsim_memory kind, void **handle);

/* Binds such a reference. Launches that are queued keep the old binding, so it waits for them. */
GS_API int gsim_texture_bind(gsim_device *device, const void *handle, const gsim_texture *texture);

#endif
