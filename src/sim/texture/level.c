/* Choosing the level of a mipmap. */
#include "sim/texture/sample.h"

#include <math.h>

static double level_by_gradients(const gsim_texture *texture, const sim_request *request) {
    double longest = 0;
    for (int k = 0; k < 2; k++) {
        float gradient[GSIM_AXES];
        memcpy(gradient, request->gradients[k], sizeof gradient);
        if (request->fetch->geometry.is_cube)
            sim_gradient_on_cube(request->coordinates, request->gradients[k], gradient);
        double square = 0;
        for (int axis = 0; axis < texture->dimensions; axis++)
            square += pow((double)gradient[axis] * texture->levels[0].size[axis], 2);
        longest = fmax(longest, square);
    }
    return log2(longest) / 2;
}

static int32_t in_fixed_point(double level) {
    return isnan(level) ? 0 : (int32_t)floor(fmin(fmax(level, -64), 64) * SIM_WHOLE_WEIGHT);
}

uint32_t sim_choose_level(const gsim_texture *texture, const sim_request *request) {
    const gsim_sampler *sampler = &texture->sampler;
    const bool is_computed = request->fetch->level_choice == SIM_BY_GRADIENTS;
    int32_t level =
        in_fixed_point(is_computed ? level_by_gradients(texture, request) : request->level) +
        in_fixed_point(sampler->level_bias);
    level = (int32_t)fmin(fmax(level, in_fixed_point(sampler->min_level)),
                          in_fixed_point(sampler->max_level));
    level = (int32_t)fmin(fmax(level, 0), (texture->level_count - 1) * SIM_WHOLE_WEIGHT);
    if (sampler->mipmap_filter == CUDA_TR_FILTER_MODE_POINT || sim_returns_integers(texture))
        return (uint32_t)(level + SIM_WHOLE_WEIGHT / 2) / SIM_WHOLE_WEIGHT * SIM_WHOLE_WEIGHT;
    return (uint32_t)level;
}
