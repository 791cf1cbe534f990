/* Choosing the level of a mipmap. Levels are in fixed point, as weights are. */
#include "base/integer.h"
#include "sim/texture/sample.h"

#include <math.h>

enum { FAR_LEVEL = 64 };

/* The hardware estimates a length from its components, the largest first, with no square root. */
static double length_of(const double v[GSIM_AXES]) {
    const double largest = fmax(fmax(fabs(v[0]), fabs(v[1])), fabs(v[2]));
    const double least = fmin(fmin(fabs(v[0]), fabs(v[1])), fabs(v[2]));
    const double middle = fabs(v[0]) + fabs(v[1]) + fabs(v[2]) - largest - least;
    return isinf(largest) ? largest : largest + middle * 11 / 32 + least / 4;
}

/* It takes the longest of the two gradients and of their two diagonals, in texels. A diagonal is
 * scaled by about the root of a half. */
static double level_by_gradients(const gsim_texture *texture, const sim_request *request) {
    double rates[2][GSIM_AXES] = {{0}};
    for (int k = 0; k < 2; k++) {
        float gradient[GSIM_AXES];
        memcpy(gradient, request->gradients[k], sizeof gradient);
        if (request->fetch->geometry.is_cube)
            sim_gradient_on_cube(request->coordinates, request->gradients[k], gradient);
        for (int axis = 0; axis < texture->dimensions; axis++)
            rates[k][axis] = (double)gradient[axis] * texture->levels[0].size[axis];
    }
    double longest = fmax(length_of(rates[0]), length_of(rates[1]));
    for (int sign = -1; sign <= 1; sign += 2) {
        double diagonal[GSIM_AXES];
        for (int axis = 0; axis < GSIM_AXES; axis++)
            diagonal[axis] = rates[0][axis] + sign * rates[1][axis];
        longest = fmax(longest, length_of(diagonal) * 11 / 16);
    }
    return isnan(longest) ? -FAR_LEVEL : rint(log2(longest) * SIM_WHOLE_WEIGHT) / SIM_WHOLE_WEIGHT;
}

static int64_t in_fixed_point(double level) {
    return isnan(level) ? 0
                        : (int64_t)(fmin(fmax(level, -FAR_LEVEL), FAR_LEVEL) * SIM_WHOLE_WEIGHT);
}

/* The trilinear optimisation blends two levels only in the middle of the way between them. That
 * part is the narrower, the more anisotropy the texture allows. */
static int64_t optimize_trilinear(const gsim_sampler *sampler, int64_t level) {
    static const struct {
        unsigned anisotropy;
        int start, slope_in_quarters;
    } ramps[] = {{.anisotropy = 8, .start = 64, .slope_in_quarters = 8},
                 {.anisotropy = 4, .start = 54, .slope_in_quarters = 7},
                 {.anisotropy = 2, .start = 42, .slope_in_quarters = 6}};
    const int64_t fraction = level % SIM_WHOLE_WEIGHT;
    for (size_t k = 0; k < GS_LENGTH(ramps); k++) {
        if (sampler->max_anisotropy >= ramps[k].anisotropy) {
            const int64_t weight = (fraction - ramps[k].start) * ramps[k].slope_in_quarters / 4;
            return level - fraction + gs_clamp(weight, 0, SIM_WHOLE_WEIGHT);
        }
    }
    return level;
}

/* A fetch that names no level has no bias. If the limits cross, the lower one counts. */
uint32_t sim_choose_level(const gsim_texture *texture, const sim_request *request) {
    const gsim_sampler *sampler = &texture->sampler;
    const sim_level_choice choice = request->fetch->level_choice;
    int64_t level = 0;
    if (choice != SIM_BASE_LEVEL)
        level = in_fixed_point(choice == SIM_GIVEN_LEVEL ? request->level
                                                         : level_by_gradients(texture, request)) +
                in_fixed_point(sampler->level_bias);
    level = gs_smaller(level, in_fixed_point(sampler->max_level));
    level = gs_larger(level, in_fixed_point(sampler->min_level));
    level = gs_clamp(level, 0, (int64_t)(texture->level_count - 1) * SIM_WHOLE_WEIGHT);
    if (sampler->mipmap_filter == CUDA_TR_FILTER_MODE_POINT)
        return (uint32_t)(level + SIM_WHOLE_WEIGHT / 2) / SIM_WHOLE_WEIGHT * SIM_WHOLE_WEIGHT;
    const bool is_exact = sampler->flags & CUDA_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    return (uint32_t)(is_exact ? level : optimize_trilinear(sampler, level));
}
