/* The instructions with which a kernel changes a tensor map. tensormap.replace sets one field, and
 * counts as an access to the whole map. tensormap.cp_fenceproxy copies a map from shared memory to
 * global memory, and releases it to the proxy through which tensor copies read maps. */
#include "sim/hopper/hopper.h"
#include "sim/hopper/swizzle.h"
#include "sim/hopper/tensor_map.h"
#include "sim/run/gateway.h"

#include <inttypes.h>

/* A field that tensormap.replace can name, and the values that it may have. */
typedef struct replaceable {
    const char *word;
    sim_map_field field;
    uint32_t dimensions; /* 0 if it has only one value */
    uint64_t most;
    bool is_in_units; /* a value must be a multiple of a unit */
} replaceable;

// clang-format off
static const replaceable replaceables[] = {
    {.word = "global_address", .field = SIM_MAP_ADDRESS, .most = UINT64_MAX},
    {.word = "rank", .field = SIM_MAP_LAST_DIMENSION, .most = SIM_MAP_RANK - 1},
    {.word = "box_dim", .field = SIM_MAP_BOX, .dimensions = SIM_MAP_RANK, .most = UINT32_MAX},
    {.word = "global_dim", .field = SIM_MAP_EXTENT, .dimensions = SIM_MAP_RANK, .most = UINT32_MAX},
    {.word = "element_stride", .field = SIM_MAP_STEP, .dimensions = SIM_MAP_RANK,
     .most = UINT32_MAX},
    {.word = "global_stride", .field = SIM_MAP_STRIDE, .dimensions = SIM_MAP_RANK - 1,
     .most = UINT64_MAX, .is_in_units = true},
    {.word = "elemtype", .field = SIM_MAP_TYPE, .most = SIM_MAP_TYPE_COUNT - 1},
    {.word = "interleave_layout", .field = SIM_MAP_INTERLEAVE,
     .most = CUDA_TENSOR_MAP_INTERLEAVE_32B},
    {.word = "swizzle_mode", .field = SIM_MAP_SWIZZLE, .most = CUDA_TENSOR_MAP_SWIZZLE_128B},
    {.word = "fill_mode", .field = SIM_MAP_FILL,
     .most = CUDA_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA}};
// clang-format on

typedef struct replacement {
    const replaceable *what;
    sim_address map;
    uint32_t dimension;
    uint16_t value; /* its source */
} replacement;

void sim_decode_replacement(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    sim_need_specific(d, true);
    sim_operand_list list = {.d = d};
    replacement *detail = sim_keep(d, sizeof *detail);
    const replaceable *what = replaceables;
    while (!sim_find_word(d, what->word))
        what++;
    detail->what = what;
    detail->map = sim_take_address(&list, i, i->space);
    if (what->dimensions)
        detail->dimension = (uint32_t)sim_take_number(&list, "dimension", 0, what->dimensions - 1);
    detail->value = sim_take_source(&list, i, i->type);
    sim_end_operands(&list);
    i->detail = detail;
}

void sim_replace_in_map(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const replacement *detail = i->detail;
    w->current = i;
    SIM_EACH_LANE(lane, mask) {
        const uint64_t address = sim_address_in_lane(w, i, detail->map, lane);
        const uint64_t value = sim_get_lane(w, i->sources[detail->value], lane);
        uint8_t bytes[SIM_MAP_BYTES];
        if (value > detail->what->most || (detail->what->is_in_units && value % SIM_UNIT_BYTES))
            sim_raise(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                      "gave a tensor map the %s %" PRIu64 ", which it cannot have",
                      detail->what->word, value);
        sim_check_map_address(w, lane, address);
        sim_lane_read(w, lane, address, bytes, sizeof bytes);
        sim_set_map_field(bytes, detail->what->field, detail->dimension, value);
        sim_lane_write(w, lane, address, bytes, sizeof bytes);
    }
}

/* Observers take the instruction for a fence, so that comes first. */
typedef struct publication {
    sim_fence fence;
    sim_address to, from;
} publication;

void sim_decode_publication(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    sim_require_target(d, SIM_HOPPER);
    sim_operand_list list = {.d = d};
    publication *detail = sim_keep(d, sizeof *detail);
    detail->fence.kind = SIM_TENSOR_MAP_FENCE;
    detail->to = sim_take_address(&list, i, PTX_GLOBAL);
    detail->from = sim_take_address(&list, i, PTX_SHARED);
    sim_take_number(&list, "size", SIM_MAP_BYTES, SIM_MAP_BYTES);
    sim_end_operands(&list);
    i->space = PTX_GLOBAL;
    i->flow = SIM_WHOLE_WARP;
    i->detail = detail;
}

/* The warp makes one copy. Its first lane stands for it. */
void sim_publish_map(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const publication *detail = i->detail;
    const uint32_t lane = sim_first_lane(mask);
    const uint64_t to = sim_address_in_lane(w, i, detail->to, lane);
    const uint64_t from = sim_address_in_lane(w, i, detail->from, lane);
    uint8_t bytes[SIM_MAP_BYTES];
    sim_check_map_address(w, lane, to);
    sim_check_map_address(w, lane, from);
    sim_lane_read(w, lane, from, bytes, sizeof bytes);
    sim_lane_write(w, lane, to, bytes, sizeof bytes);
    w->block->has_acted = true;
    SIM_TELL(w->observers, proxy_fence, w, i, mask);
}
