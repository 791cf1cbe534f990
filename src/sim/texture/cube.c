/* The geometry of cubemaps.
 *
 * A direction picks the face that its largest component points at. The other two components,
 * divided by that one, say where on the face it is. */
#include "sim/texture/sample.h"

#include <math.h>

/* For the face's column and for its row: the axis that it runs along, and which way. The faces are
 * +x, -x, +y, -y, +z and -z. */
typedef struct face_axis {
    int axis, sign;
} face_axis;

enum { X, Y, Z };

static const face_axis face_axes[GSIM_CUBE_FACES][2] = {{{Z, -1}, {Y, -1}}, {{Z, 1}, {Y, -1}},
                                                        {{X, 1}, {Z, 1}},   {{X, 1}, {Z, -1}},
                                                        {{X, 1}, {Y, -1}},  {{X, -1}, {Y, -1}}};

static uint32_t face_along(int axis, bool is_negative) {
    return 2 * (uint32_t)axis + is_negative;
}

/* Of components that are as large, the later one wins. */
static int major_axis(const float direction[GSIM_AXES]) {
    const int of_first_two = fabsf(direction[X]) > fabsf(direction[Y]) ? X : Y;
    return fabsf(direction[of_first_two]) > fabsf(direction[Z]) ? of_first_two : Z;
}

static float along(face_axis a, const float vector[GSIM_AXES]) {
    return (float)a.sign * vector[a.axis];
}

sim_face_point sim_point_on_cube(const float direction[GSIM_AXES]) {
    const int major = major_axis(direction);
    const float scale = 1 / fabsf(direction[major]);
    sim_face_point point = {.face = face_along(major, direction[major] < 0)};
    for (int k = 0; k < 2; k++) {
        const float ratio = along(face_axes[point.face][k], direction) * scale;
        point.coordinates[k] = ((isnan(ratio) ? 0.0 : ratio) + 1) / 2;
    }
    return point;
}

/* If the point moves on to another face, that is unfolded into the plane of the first. */
void sim_gradient_on_cube(const float direction[GSIM_AXES], const float gradient[GSIM_AXES],
                          float on_face[2]) {
    float moved[GSIM_AXES];
    float step[GSIM_AXES];
    for (int axis = 0; axis < GSIM_AXES; axis++)
        moved[axis] = direction[axis] + gradient[axis];
    const int major = major_axis(direction);
    const int next_major = major_axis(moved);
    for (int axis = 0; axis < GSIM_AXES; axis++)
        step[axis] =
            moved[axis] / fabsf(moved[next_major]) - direction[axis] / fabsf(direction[major]);
    if (next_major != major)
        step[next_major] += copysignf(step[major], moved[next_major]);
    for (int k = 0; k < 2; k++)
        on_face[k] = along(face_axes[face_along(major, direction[major] < 0)][k], step) / 2;
}

/* It works in half texels from the cube's centre, where each face is `size` away. The texel's
 * centre is folded over the edge, on to the next face. */
void sim_cross_edge(int64_t texel[GSIM_AXES], int64_t size) {
    const face_axis *axes = face_axes[texel[2]];
    int64_t centre[GSIM_AXES];
    centre[texel[2] / 2] = texel[2] % 2 ? 1 - size : size - 1;
    for (int k = 0; k < 2; k++)
        centre[axes[k].axis] = axes[k].sign * (2 * texel[k] + 1 - size);
    const int crossed = axes[texel[0] < 0 || texel[0] >= size ? 0 : 1].axis;
    texel[2] = face_along(crossed, centre[crossed] < 0);
    axes = face_axes[texel[2]];
    for (int k = 0; k < 2; k++)
        texel[k] = (axes[k].sign * centre[axes[k].axis] + size - 1) / 2;
}
