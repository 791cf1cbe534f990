/* Tensor copies: cp.async.bulk.tensor, its reduction and its prefetch. Each lane issues an
 * operation of its own, and reads its tensor map as it does so.
 *
 * A load counts its bytes on an mbarrier. A store or a reduction joins the thread's bulk queue. */
#include "sim/async/issue.h"
#include "sim/hopper/box.h"
#include "sim/hopper/hopper.h"
#include "sim/hopper/swizzle.h"
#include "sim/isa/atomic.h"
#include "sim/isa/format.h"
#include "sim/run/gateway.h"

#include <inttypes.h>

enum {
    TILE_ALIGNMENT = 128,
    MOST_BOX_BYTES = 1 << SIM_SHARED_OFFSET_BITS,
    NAN_FILL = 0x7FF7, /* in every 16 bits, which makes a NaN of each type */
    TF32_DROPPED_BITS = 13
};

/* The forms' parameter. */
enum { LOAD, STORE, PREFETCH };

/* Operands of which there are several are in a row among the sources. */
typedef struct copy_detail {
    sim_address map, shared, mbarrier;
    uint16_t coordinates;
    uint16_t offsets; /* of an im2col load; otherwise 0 */
    uint16_t ranks;   /* of a multicast; otherwise 0 */
    uint8_t rank;
    bool is_im2col;
} copy_detail;

#define REFUSE(w, lane, ...) sim_raise(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION, __VA_ARGS__)

void sim_check_map_address(sim_warp *w, uint32_t lane, uint64_t address) {
    if (sim_window_of(address) == SIM_LOCAL_WINDOW)
        sim_raise(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                  "used a tensor map in local memory; a kernel's parameter is copied there unless "
                  "it is declared const __grid_constant__");
    if (address % SIM_MAP_ALIGNMENT)
        sim_raise(w, lane, CUDA_ERROR_MISALIGNED_ADDRESS,
                  "used a tensor map at %#" PRIx64 ", which is not a multiple of %d", address,
                  SIM_MAP_ALIGNMENT);
}

static void fetch_map(sim_warp *w, const sim_instruction *i, uint32_t lane, sim_tensor_map *map) {
    const copy_detail *detail = i->detail;
    const uint64_t address = sim_address_in_lane(w, i, detail->map, lane);
    uint8_t bytes[SIM_MAP_BYTES];
    if (sim_window_of(address) == SIM_SHARED_WINDOW)
        sim_raise(w, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                  "gave a tensor copy a map in shared memory, where it cannot read one");
    sim_check_map_address(w, lane, address);
    sim_lane_read(w, lane, address, bytes, sizeof bytes);
    const char *flaw = sim_read_map(bytes, map);
    if (flaw)
        REFUSE(w, lane, "gave a tensor copy bytes that are no tensor map: %s", flaw);
    if (map->rank != detail->rank)
        REFUSE(w, lane, "gave a tensor copy of rank %u a map of rank %u", detail->rank, map->rank);
    if (map->is_im2col != detail->is_im2col)
        REFUSE(w, lane, "gave %s map to a tensor copy of the other mode",
               map->is_im2col ? "an im2col" : "a tiled");
    if (map->is_im2col && map->is_interleaved)
        REFUSE(w, lane, "gave an im2col copy an interleaved map, which is not supported");
    if (sim_box_bytes(map) > MOST_BOX_BYTES)
        REFUSE(w, lane, "gave a tensor copy a map whose box is larger than shared memory");
}

static void find_box(sim_warp *w, const sim_instruction *i, uint32_t lane, sim_box *box) {
    const copy_detail *detail = i->detail;
    const sim_tensor_map *map = &box->map;
    w->current = i;
    *box = (sim_box){.is_load = i->form->parameter != STORE};
    fetch_map(w, i, lane, &box->map);
    for (uint32_t d = 0; d < map->rank; d++) {
        const int64_t at = (int64_t)sim_get_lane(w, i->sources[detail->coordinates + d], lane);
        const bool has_window = map->is_im2col && d > 0 && d < map->rank - 1;
        box->start[d] = at;
        if (at < 0 && !box->is_load)
            REFUSE(w, lane, "gave a tensor store the coordinate %d; only a load's may be negative",
                   (int)at);
        if (has_window && (at < map->lower[d] || at >= (int64_t)map->extents[d] + map->upper[d]))
            REFUSE(w, lane,
                   "started an im2col copy at %d in dimension %u, outside its map's corners",
                   (int)at, d);
        if (has_window && detail->offsets)
            box->offsets[d] = (int64_t)sim_get_lane(w, i->sources[detail->offsets + d - 1], lane);
    }
    if (box->start[0] * (int64_t)map->strides[0] % SIM_UNIT_BYTES)
        REFUSE(w, lane,
               "started a tensor copy at element %d of a row, which is not at a multiple of %d "
               "bytes",
               (int)box->start[0], SIM_UNIT_BYTES);
}

static bool can_reduce(sim_modifier operation, ptx_type type) {
    const bool is_word = type == PTX_U32 || type == PTX_S32 || type == PTX_U64;
    const bool is_half = type == PTX_F16 || type == PTX_BF16;
    switch (operation) {
    case MOD_add: return is_word || sim_is_real(type);
    case MOD_min:
    case MOD_max: return is_word || is_half || type == PTX_S64;
    case MOD_inc:
    case MOD_dec: return type == PTX_U32;
    default: return is_word;
    }
}

static sim_reduction plan_reduction(sim_warp *w, uint32_t lane, sim_map_type type) {
    const sim_reduction reduction = {.operation = sim_reduction_of(w->current),
                                     .type = sim_element_type(type),
                                     .keeps_subnormals =
                                         type == SIM_MAP_F32 || type == SIM_MAP_TF32};
    if (reduction.operation && !can_reduce(reduction.operation, reduction.type))
        REFUSE(w, lane, "gave '%s' a map of %s, which it cannot reduce", w->current->opcode,
               ptx_types[reduction.type].name);
    return reduction;
}

/* To the nearest, and to an even one from half way. */
static uint32_t rounded_to_tf32(uint32_t bits) {
    const uint32_t dropped = (1U << TF32_DROPPED_BITS) - 1;
    if (sim_is_nan(bits, PTX_F32))
        return (uint32_t)sim_nan(PTX_F32) & ~dropped;
    return (bits + dropped / 2 + (bits >> TF32_DROPPED_BITS & 1)) & ~dropped;
}

/* The `finish` of a load of tf32. */
static void round_loaded(sim_async *operation) {
    for (uint32_t k = 0; k < operation->range_count; k++) {
        const sim_async_range *range = &operation->ranges[k];
        if (!range->source || !range->destination)
            continue;
        char *bytes = range->destination->bytes + (range->to - range->destination->start);
        for (uint32_t at = 0; at < range->size; at += sizeof(uint32_t)) {
            uint32_t bits;
            memcpy(&bits, bytes + at, sizeof bits);
            bits = rounded_to_tf32(bits);
            memcpy(bytes + at, &bits, sizeof bits);
        }
    }
}

static void load_in_lane(sim_warp *w, const sim_instruction *i, uint32_t lane, const sim_box *box) {
    const copy_detail *detail = i->detail;
    sim_async *operation =
        sim_async_begin(w, i, 1U << lane, SIM_PROXY_ASYNC, PTX_SHARED, PTX_GLOBAL);
    for (size_t at = 0; box->map.fills_with_nan && at < SIM_FILL_BYTES; at += sizeof(uint16_t))
        memcpy(operation->fill + at, &(uint16_t){NAN_FILL}, sizeof(uint16_t));
    if (box->map.type >= SIM_MAP_TF32)
        operation->finish = round_loaded;
    if (box->shared % TILE_ALIGNMENT) /* This range is stray, so it is only reported. */
        sim_async_fill(operation, lane, box->shared, SIM_UNIT_BYTES, TILE_ALIGNMENT);
    sim_add_box(operation, box);
    sim_async_signal(operation, sim_address_in_lane(w, i, detail->mbarrier, lane),
                     (uint32_t)sim_box_bytes(&box->map));
    if (detail->ranks)
        sim_async_multicast(operation, (uint32_t)sim_get_lane(w, i->sources[detail->ranks], lane));
    else
        sim_async_issue(operation);
}

static void store_in_lane(sim_warp *w, const sim_instruction *i, uint32_t lane,
                          const sim_box *box) {
    sim_async *operation =
        sim_async_begin(w, i, 1U << lane, SIM_PROXY_ASYNC, PTX_GLOBAL, PTX_SHARED);
    operation->queue = SIM_BULK_QUEUE;
    operation->reduction = plan_reduction(w, lane, box->map.type);
    if (box->shared % TILE_ALIGNMENT) /* as for a load */
        sim_async_read(operation, lane, box->shared, SIM_UNIT_BYTES, TILE_ALIGNMENT);
    sim_add_box(operation, box);
    sim_async_issue(operation);
}

/* A prefetch only fills a cache, but it needs a valid map as a load does. */
static void copy(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const copy_detail *detail = i->detail;
    SIM_EACH_LANE(lane, mask) {
        sim_box box;
        find_box(w, i, lane, &box);
        if (i->form->parameter == PREFETCH)
            continue;
        box.shared = sim_address_in_lane(w, i, detail->shared, lane);
        (box.is_load ? load_in_lane : store_in_lane)(w, i, lane, &box);
    }
}

/* ---- Decoding ---- */

static uint8_t decode_rank(const sim_decoder *d) {
    char word[] = "1d";
    while (!sim_find_word(d, word))
        word[0]++;
    return (uint8_t)(word[0] - '0');
}

/* [map, {x, y}] */
static void take_tensor(sim_operand_list *list, sim_instruction *i, copy_detail *detail) {
    const ptx_operand *text = sim_take_operand(list);
    if (text->kind != PTX_ADDRESS || text->count != 2)
        sim_refuse(list->d, "needs a tensor map and coordinates in square brackets");
    detail->map = sim_decode_address(list->d, i, &text->items[0], PTX_GENERIC);
    detail->coordinates = i->source_count;
    sim_decode_vector(list->d, i, &text->items[1], PTX_S32, detail->rank, SIM_SOURCE);
}

static void decode_copy(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const int action = i->form->parameter;
    sim_operand_list list = {.d = d};
    copy_detail *detail = sim_keep(d, sizeof *detail);
    sim_require_target(d, SIM_HOPPER);
    detail->rank = decode_rank(d);
    detail->is_im2col = sim_find_word(d, "im2col") || sim_find_word(d, "im2col_no_offs");
    if (detail->is_im2col && detail->rank < SIM_LEAST_PIXEL_RANK)
        sim_refuse(d, "has too few dimensions for im2col");
    const int shared = sim_find_word(d, "shared::cluster") + sim_find_word(d, "shared::cta");
    if (action != PREFETCH && (shared < sim_find_word(d, "global")) != (action == LOAD))
        sim_refuse(d, "cannot copy in that direction with that way of completing");
    i->space = action == LOAD ? PTX_SHARED : PTX_GLOBAL;
    if (action == LOAD)
        detail->shared = sim_take_address(&list, i, PTX_SHARED);
    take_tensor(&list, i, detail);
    if (action == LOAD)
        detail->mbarrier = sim_take_address(&list, i, PTX_SHARED);
    if (action == STORE)
        detail->shared = sim_take_address(&list, i, PTX_SHARED);
    if (action != STORE && detail->is_im2col) {
        detail->offsets = i->source_count;
        sim_decode_vector(d, i, sim_take_operand(&list), PTX_U16, detail->rank - 2U, SIM_SOURCE);
    }
    if (sim_find_word(d, "multicast::cluster"))
        detail->ranks = sim_take_source(&list, i, PTX_U16);
    if (list.taken < text->operand_count)
        list.taken += sim_count_policies(d);
    sim_end_operands(&list);
    i->detail = detail;
}

#define TENSOR(action, modifiers)                                                                  \
    SIM_FORM(OP_CP_TENSOR, "cp", "",                                                               \
             "(async) (bulk) (tensor) (1d 2d 3d 4d 5d) (global) [L2::cache_hint] " modifiers,      \
             NULL, .run = copy, .decode = decode_copy, .parameter = action)
#define LOADING "[tile im2col] (mbarrier::complete_tx::bytes)"
#define STORING "[tile im2col_no_offs] (shared::cta) (bulk_group)"

#define REPLACE(type, fields)                                                                      \
    SIM_FORM(OP_TENSORMAP, "tensormap", type,                                                      \
             "(replace) (tile) (" fields ") [global shared::cta] (b1024)", NULL,                   \
             .run = sim_replace_in_map, .decode = sim_decode_replacement)

const sim_form sim_tensor_copy_forms[] = {
    TENSOR(LOAD, "(shared::cluster) [multicast::cluster] " LOADING),
    TENSOR(LOAD, "(shared::cta) " LOADING),
    TENSOR(STORE, STORING),
    TENSOR(STORE, "(reduce) (add min max inc dec and or xor) " STORING),
    TENSOR(PREFETCH, "(prefetch) (L2) [tile im2col]"),
    REPLACE("b64", "global_address global_stride"),
    REPLACE("b32", "rank box_dim global_dim element_stride"),
    REPLACE("b32", "elemtype interleave_layout swizzle_mode fill_mode"),
    SIM_FORM(OP_TENSORMAP, "tensormap", "",
             "(cp_fenceproxy) (global) (shared::cta) (tensormap::generic) (release) (" SIM_SCOPES
             ") (sync) (aligned)",
             NULL, .run = sim_publish_map, .decode = sim_decode_publication),
    {0}};
