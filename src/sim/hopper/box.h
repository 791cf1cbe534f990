/* The bytes that a tensor copy moves. */
#ifndef GS_SIM_HOPPER_BOX_H
#define GS_SIM_HOPPER_BOX_H

#include "sim/async/operation.h"
#include "sim/hopper/tensor_map.h"

typedef struct sim_box {
    sim_tensor_map map;
    int64_t start[SIM_MAP_RANK];   /* the instruction's coordinates */
    int64_t offsets[SIM_MAP_RANK]; /* that an im2col load adds to each pixel's */
    uint64_t shared;               /* the generic address of its first row in shared memory */
    bool is_load;
} sim_box;

/* The bytes of all its elements, within the tensor or not. A load counts these on its mbarrier. */
uint64_t sim_box_bytes(const sim_tensor_map *map);

/* Adds its ranges to the operation. */
void sim_add_box(sim_async *operation, const sim_box *box);

#endif
