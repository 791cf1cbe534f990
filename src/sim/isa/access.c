/* Loads and stores. They are defined here a lane at a time, but their handlers are in
 * fast/transfer.c, which comes here only for the accesses that it has no short cut for. */
#include "sim/isa/require.h"
#include "sim/run/gateway.h"

enum { MOST_ACCESS_BYTES = 16 };

/* The elements of a vector are joined, so that each lane's bytes move in one piece. */
void sim_transfer_by_lanes(sim_warp *w, const sim_access *a) {
    const sim_instruction *i = a->instruction;
    const bool is_store = i->access == SIM_WRITES;
    const int count = is_store ? i->source_count - 1 : i->result_count;
    const int size = i->size / count;
    uint64_t values[count][SIM_LANES];
    memset(values, 0, sizeof values);
    for (int k = 0; is_store && k < count; k++)
        sim_get(w, i->sources[k + 1], values[k]);
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        SIM_EACH_LANE(lane, piece->mask) {
            /* Copying 8 bytes for any element is faster. The excess is overwritten or ignored. */
            char bytes[MOST_ACCESS_BYTES + sizeof(uint64_t)] = {0};
            for (int k = 0; is_store && k < count; k++)
                memcpy(bytes + k * size, &values[k][lane], sizeof(uint64_t));
            sim_move(w, &piece->region, lane, a->addresses[lane], bytes, i->size, is_store);
            for (int k = 0; !is_store && k < count; k++) {
                memcpy(&values[k][lane], bytes + k * size, sizeof(uint64_t));
                if (i->order != SIM_WEAK)
                    sim_note_poll(w, &piece->region, a->addresses[lane] + values[k][lane]);
            }
        }
    }
    for (int k = 0; !is_store && k < count; k++)
        sim_put(w, i->results[k], values[k], a->mask);
}

static void decode_access(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    const uint32_t values = sim_vector_length(i) * (i->type == PTX_B128 ? 2 : 1);
    sim_drop_policy(d, i, i->access == SIM_WRITES ? 1 + values : 1);
    if (i->size > MOST_ACCESS_BYTES)
        sim_refuse(d, "moves more than %d bytes", MOST_ACCESS_BYTES);
}

#define MOVED "b8 " SIM_BITS " b128 u8 s8 " SIM_INTS " f32 f64"
#define SPACE                                                                                      \
    "[global const shared shared::cta shared::cluster local param param::entry param::func]"
#define EVICTION                                                                                   \
    "[L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate] "       \
    "[L2::cache_hint]"
#define LOAD                                                                                       \
    "[weak volatile relaxed acquire] [mmio] [" SIM_SCOPES "] " SPACE                               \
    " [v2 v4] [nc] [ca cg cs lu cv] " EVICTION " [L2::64B L2::128B L2::256B]"
#define STORE                                                                                      \
    "[weak volatile relaxed release] [mmio] [" SIM_SCOPES "] " SPACE                               \
    " [v2 v4] [wb cg cs wt] " EVICTION

const sim_form sim_access_forms[] = {
    SIM_FORM(OP_LD, "ld", MOVED, LOAD, "vector = address [u64]", .decode = decode_access),
    SIM_FORM(OP_LDU, "ldu", MOVED, LOAD, "vector = address [u64]", .decode = decode_access),
    SIM_FORM(OP_ST, "st", MOVED, STORE, "= address vector [u64]", .decode = decode_access),
    {0}};
