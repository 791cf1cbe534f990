/* Atomics and fences, and the forms of loads and stores, whose handlers are in fast/. */
#include "sim/decode/decoder.h"
#include "sim/isa/real.h"
#include "sim/run/gateway.h"

static uint64_t add_halves(const sim_instruction *i, const uint64_t *x, ptx_type type) {
    (void)i;
    return sim_round(sim_value(x[0], type) + sim_value(x[1], type), type, SIM_NEAREST);
}

/* Only in global memory does an f32 sum flush subnormals. */
static uint64_t add_reals(const sim_instruction *i, uint64_t old, uint64_t b, ptx_space space) {
    if (i->type == PTX_F64) {
        double sum = sim_double(old) + sim_double(b);
        uint64_t quiet = space == PTX_SHARED ? SIM_QUIET_BIT : 0;
        return sim_is_nan(b, PTX_F64)     ? b | quiet
               : sim_is_nan(old, PTX_F64) ? old | quiet
                                          : sim_round(sum, PTX_F64, SIM_NEAREST);
    }
    if (i->type != PTX_F32)
        return sim_each_half(i, (uint64_t[]){old, b, 0}, add_halves);
    if (space == PTX_GLOBAL) {
        old = sim_flush(old, PTX_F32);
        b = sim_flush(b, PTX_F32);
    }
    float sum = sim_float(old) + sim_float(b);
    uint64_t bits = isnan(sum) ? INT32_MAX : sim_float_bits(sum);
    return space == PTX_GLOBAL ? sim_flush(bits, PTX_F32) : bits;
}

SIM_INLINE uint64_t combine(const sim_instruction *i, uint64_t old, uint64_t b, uint64_t c,
                            ptx_space space) {
    if (sim_has(i, MOD_add))
        return ptx_types[i->type].kind == 'f' ? add_reals(i, old, b, space) : old + b;
    if (sim_has(i, MOD_cas))
        return old == b ? c : old;
    if (sim_has(i, MOD_min) || sim_has(i, MOD_max)) {
        bool is_less = sim_widen(sim_extend(old, i->type), i->type) < sim_widen(b, i->type);
        return is_less == sim_has(i, MOD_min) ? old : b;
    }
    return sim_has(i, MOD_and)   ? old & b
           : sim_has(i, MOD_or)  ? old | b
           : sim_has(i, MOD_xor) ? old ^ b
           : sim_has(i, MOD_inc) ? (old >= b ? 0 : old + 1)
           : sim_has(i, MOD_dec) ? (old == 0 || old > b ? b : old - 1)
                                 : b;
}

uint64_t sim_combine(const sim_instruction *i, uint64_t old, uint64_t b, uint64_t c,
                     ptx_space space) {
    return combine(i, old, b, c, space);
}

static uint64_t peek(const void *word, int size) {
    return size == 4   ? __atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE)
           : size == 8 ? __atomic_load_n((const uint64_t *)word, __ATOMIC_ACQUIRE)
                       : __atomic_load_n((const uint16_t *)word, __ATOMIC_ACQUIRE);
}

/* Only one thread of the host at a time has a block's shared memory. */
static bool replace(void *word, int size, uint64_t old, uint64_t new, ptx_space space) {
    if (space == PTX_SHARED) {
        memcpy(word, &new, size == 4 ? 4 : (size_t)size);
        return true;
    }
    return size == 4   ? __sync_bool_compare_and_swap((uint32_t *)word, old, new)
           : size == 8 ? __sync_bool_compare_and_swap((uint64_t *)word, old, new)
                       : __sync_bool_compare_and_swap((uint16_t *)word, old, new);
}

typedef struct update {
    uint64_t b[SIM_LANES], c[SIM_LANES], olds[SIM_LANES];
} update;

/* Neighbouring lanes with one address go in turn, as one update of the host's. */
static void update_run(sim_warp *w, const sim_instruction *i, const sim_region *region,
                       uint64_t address, uint32_t lanes, update *u) {
    void *word = region->bytes + (address - region->start);
    uint64_t kept = UINT64_MAX >> (64 - 8 * i->size);
    uint64_t old;
    uint64_t new;
    do {
        new = old = peek(word, i->size);
        SIM_EACH_LANE(lane, lanes) {
            u->olds[lane] = new;
            new = combine(i, new, u->b[lane], u->c[lane], region->space) & kept;
        }
    } while (new != old && !replace(word, i->size, old, new, region->space));
    if (new == old)
        sim_note_poll(w, region, address + old);
    else
        w->block->has_acted |= region->space == PTX_GLOBAL;
}

static void atomic(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_access a;
    update u = {{0}};
    sim_locate(w, i, mask, &a);
    sim_get(w, i->sources[1], u.b);
    if (sim_has(i, MOD_cas))
        sim_get(w, i->sources[2], u.c);
    if (i->order >= SIM_RELEASE)
        atomic_thread_fence(memory_order_seq_cst);
    for (const sim_piece *piece = a.pieces; piece < a.pieces + a.piece_count; piece++) {
        for (uint32_t rest = piece->mask, run; rest; rest &= ~run) {
            uint64_t address = a.addresses[__builtin_ctz(rest)];
            run = a.shape == SIM_UNIFORM ? rest : 0;
            SIM_EACH_LANE(lane, rest & ~run) {
                if (a.addresses[lane] != address)
                    break;
                run |= 1U << lane;
            }
            update_run(w, i, &piece->region, address, run, &u);
        }
    }
    if (i->result_count)
        sim_put(w, i->results[0], u.olds, mask);
}

static void decode_atomic(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)d;
    (void)text;
    i->order = i->order ? i->order : SIM_RELAXED;
    i->scope = i->scope ? i->scope : SIM_GPU_SCOPE;
}

static void fence(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    SIM_TELL(w->observer, fence, w, i, mask);
    if (i->scope != SIM_BLOCK_SCOPE)
        atomic_thread_fence(memory_order_seq_cst);
}

static void decode_fence(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)d;
    (void)text;
    if (!i->order)
        i->order = i->opcode[0] == 'm' ? SIM_SEQUENTIAL : SIM_ACQ_REL;
}

static void decode_transfer(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    if (i->size > 16)
        sim_refuse(d, "moves more than 16 bytes");
}

#define MOVED "b8 " SIM_BITS " b128 u8 s8 " SIM_INTS " f32 f64"
#define SCOPE "cta cluster gpu sys"
#define PLACE "[global const shared shared::cta local param param::entry param::func] [v2 v4]"
#define HINTS                                                                                      \
    "[L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate]"
#define ATOMIC "[relaxed acquire release acq_rel] [" SCOPE "] [global shared shared::cta] "
#define UPDATE .run = atomic, .access = SIM_READS | SIM_WRITES, .decode = decode_atomic
#define WORDS "b32 u32 s32 b64 u64 s64"

const sim_form sim_access_forms[] = {
    {"ld ldu", MOVED,
     "[weak volatile relaxed acquire] [mmio] [" SCOPE "] " PLACE " [nc] [ca cg cs lu cv] " HINTS
     " [L2::64B L2::128B L2::256B]",
     "V=A", .access = SIM_READS, .decode = decode_transfer},
    {"st", MOVED,
     "[weak volatile relaxed release] [mmio] [" SCOPE "] " PLACE " [wb cg cs wt] " HINTS, "=AV",
     .access = SIM_WRITES, .decode = decode_transfer},
    {"atom", WORDS, ATOMIC "(add min max inc dec and or xor exch)", "T=AT", UPDATE},
    {"atom", "b16 b32 b64", ATOMIC "(cas)", "T=ATT", UPDATE},
    {"atom", "f32 f64", ATOMIC "(add)", "T=AT", UPDATE},
    {"atom", SIM_HALVES, ATOMIC "(add) (noftz)", "T=AT", UPDATE},
    {"red", WORDS, ATOMIC "(add min max inc dec and or xor)", "=AT", UPDATE},
    {"red", "f32 f64", ATOMIC "(add)", "=AT", UPDATE},
    {"red", SIM_HALVES, ATOMIC "(add) (noftz)", "=AT", UPDATE},
    {"membar", "", "(cta gl sys)", "=", .run = fence, .decode = decode_fence},
    {"fence", "", "[sc acq_rel acquire release] (" SCOPE ")", "=", .run = fence,
     .decode = decode_fence},
    {0}};
