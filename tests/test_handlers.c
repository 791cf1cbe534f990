/* Every whole-warp handler of src/sim/fast, with and without AVX2, against the definitions.
 *
 * It spells the opcodes that the table allows. Where one gets a whole-warp handler, that handler
 * and the lane-by-lane one run on the same random state under the same random mask. They must leave
 * the same state, and the lanes outside the mask must keep their values. In the end, every handler
 * must have been met. The data is seeded, and GRIDSTRIDE_TEST_SEED picks other data. */
#include "base/integer.h"
#include "sim/decode/decoder.h"
#include "sim/device.h"
#include "sim/fast/handlers.h"
#include "sim/isa/format.h"
#include "sim/isa/move.h"
#include "sim/run/gateway.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 120, ROWS = 5, MOST_HANDLERS = 512 };

/* Each row has room for 64 bits in every lane. */
typedef struct registers {
    _Alignas(SIM_ROW_ALIGNMENT) uint64_t rows[ROWS][SIM_LANES];
} registers;

/* One pass through the opcodes, with the handlers of one instruction set. */
typedef struct trial {
    bool is_wide;
    uint64_t random;
    gs_arena arena;
    void (*try_opcode)(struct trial *t, const sim_opcode *opcode);
    struct machine *machine; /* for loads and stores */
    sim_handler *met[MOST_HANDLERS];
    int met_count;
} trial;

/* ---- Random data ---- */

static uint64_t draw(trial *t) {
    t->random += SIM_GOLDEN_RATIO;
    return sim_mix(sim_mix(t->random, 0), 0);
}

static bool one_time_in(trial *t, unsigned count) {
    return draw(t) % count == 0;
}

static void draw_bytes(trial *t, void *to, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t bits = draw(t);
        memcpy((char *)to + at, &bits, sizeof bits);
    }
}

static uint32_t draw_mask(trial *t) {
    const uint32_t one_lane = 1U << draw(t) % SIM_LANES;
    switch (draw(t) % 6) {
    case 0: return one_lane;
    case 1: return one_lane | (one_lane - 1);
    case 2: return ~one_lane;
    case 3:
    case 4: return SIM_ALL_LANES;
    default: return one_lane | (uint32_t)draw(t);
    }
}

/* An edge of the type's range, a small count, or bits of any length. */
static uint64_t draw_integer(trial *t, ptx_type type) {
    const uint64_t nudge = draw(t) % 3 - 1;
    switch (draw(t) % 6) {
    case 0: return nudge;
    case 1: return sim_sign_bit(type) + nudge;
    case 2: return draw(t) % 70;
    case 3: return draw(t) >> draw(t) % 64;
    default: return draw(t);
    }
}

/* A handler gives the whole warp to sim_each_lane if one lane meets a NaN or a subnormal that it
 * cannot deal with. So those come only in some rounds, when `is_wild`. */
static uint64_t draw_real(trial *t, ptx_type type, bool is_wild) {
    const uint64_t sign = draw(t) & sim_sign_bit(type);
    const uint64_t unit = (uint64_t)1 << sim_fraction_bits(type); /* of the exponent */
    const uint64_t power = sim_one(type) + (draw(t) % 48 - 12) * unit;
    const uint64_t nudge = draw(t) % 3 - 1;
    switch (draw(t) % (is_wild ? 10 : 5)) {
    case 0: return sign | (power + nudge);
    case 1: return sign | sim_round((double)(1 + draw(t) % 8) / 2, type, SIM_NEAREST);
    case 5: return sign;
    case 6: return sign | (sim_infinity(type) + nudge);
    case 7: return sign | (unit + nudge);
    case 8: return sign | draw(t) % (2 * unit);
    case 9: return draw(t);
    default: return sign | (power + draw(t) % unit);
    }
}

/* ---- Registers ---- */

static sim_operand in_row(int row, ptx_type type) {
    return (sim_operand){
        .offset = row * SIM_LANES * sizeof(uint64_t), .width = sim_width_of(type), .type = type};
}

/* A warp that has nothing but those registers. */
static sim_warp warp_with(const registers *r) {
    return (sim_warp){.banks = {[SIM_FRAME] = (char *)r}};
}

static char *lane_of(const registers *r, sim_operand operand, uint32_t lane) {
    return (char *)r + operand.offset + lane * operand.width;
}

/* Whether all that has changed is the results, in the lanes of the mask. */
static bool leaves_the_rest(const sim_instruction *i, const registers *before, const registers *got,
                            uint32_t mask) {
    registers after = *got;
    const sim_warp old = warp_with(before);
    const sim_warp restored = warp_with(&after);
    for (const sim_operand *result = i->results; result < i->results + i->result_count; result++) {
        if (result->width == SIM_PREDICATE_WIDTH) {
            sim_set_predicate(&restored, *result, sim_predicate(&old, *result), mask);
            continue;
        }
        SIM_EACH_LANE(lane, mask)
            memcpy(lane_of(&after, *result, lane), lane_of(before, *result, lane), result->width);
    }
    return memcmp(before, &after, sizeof after) == 0;
}

/* Fails at the first lane in which the result differs, and shows that lane's sources. */
static void compare_result(const sim_instruction *i, sim_operand result, const registers *before,
                           const registers *expected, const registers *got, uint32_t mask) {
    const sim_warp given = warp_with(before);
    const sim_warp right = warp_with(expected);
    const sim_warp wrong = warp_with(got);
    SIM_EACH_LANE(lane, mask) {
        const uint64_t wanted = sim_get_lane(&right, result, lane);
        const uint64_t found = sim_get_lane(&wrong, result, lane);
        if (wanted == found)
            continue;
        for (int k = 0; k < i->source_count && i->sources[k].width; k++)
            print_error("source %d is %#" PRIx64 "\n", k,
                        sim_get_lane(&given, i->sources[k], lane));
        fail_msg("%s gives %#" PRIx64 ", not %#" PRIx64 ", in lane %u of %#x", i->opcode, found,
                 wanted, lane, mask);
    }
}

static void compare_registers(const sim_instruction *i, const registers *before,
                              const registers *expected, const registers *got, uint32_t mask) {
    if (!leaves_the_rest(i, before, got, mask))
        fail_msg("%s writes more than the lanes %#x of its results", i->opcode, mask);
    if (memcmp(expected, got, sizeof *got) == 0)
        return;
    for (int k = 0; k < i->result_count; k++)
        compare_result(i, i->results[k], before, expected, got, mask);
    fail_msg("%s differs outside its results' types, with the lanes %#x", i->opcode, mask);
}

/* ---- Going through the opcodes and the handlers ---- */

static bool has_met(const trial *t, sim_handler *handler) {
    for (int k = 0; k < t->met_count; k++)
        if (t->met[k] == handler)
            return true;
    return false;
}

/* Chooses the instruction's handler as the decoder does, and notes that it has been met. */
static void choose_handler(trial *t, sim_instruction *i) {
    sim_choose_handler(i, t->is_wide);
    assert_true(t->met_count < MOST_HANDLERS);
    if (!has_met(t, i->run))
        t->met[t->met_count++] = i->run;
}

/* Tries every way to go on from `start`, by the groups of modifiers and the lists of types that are
 * still to be chosen from. They are written as in a sim_form. */
static void spell(trial *t, const char *start, const char *modifiers, const char *types) {
    const char *group = strpbrk(modifiers, "([");
    if (!group && !*types) {
        sim_opcode opcode;
        assert_true(sim_read_opcode(&t->arena, start, &opcode));
        t->try_opcode(t, &opcode);
        return;
    }
    const char *choices = group ? group + 1 : types;
    const char *end = choices + strcspn(choices, ",)]");
    const char *other_modifiers = group ? end : "";
    const char *other_types = group ? types : end + strspn(end, ", ");
    if (group && *group == '[')
        spell(t, start, other_modifiers, other_types);
    for (const char *word = choices; word < end; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ,)]");
        spell(t, gs_format(&t->arena, "%s.%.*s", start, length, word), other_modifiers,
              other_types);
        word += length;
    }
}

static bool can_run_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

/* A test's state points to whether it is for the handlers that are built for AVX2. */
static trial begin_trial(void **state) {
    const bool is_wide = *(const bool *)*state;
    if (is_wide && !can_run_avx2())
        skip();
    const char *seed = getenv("GRIDSTRIDE_TEST_SEED");
    return (trial){.is_wide = is_wide, .random = seed ? strtoull(seed, NULL, 0) : 0};
}

static void end_trial(trial *t, sim_handler *handler_at(size_t index)) {
    gs_arena_free(&t->arena);
    assert_non_null(handler_at(0));
    for (size_t k = 0; handler_at(k); k++)
        if (!has_met(t, handler_at(k)))
            fail_msg("no instruction was given handler %zu of the list", k);
}

/* ---- Arithmetic and moves ---- */

/* The sources are in the first rows. A result has one of the rest, unless it shares a source's. */
enum { FIRST_RESULT_ROW = SIM_FIRST_SOURCES };

/* A value narrower than its row gets random bits above it. */
static void fill_source(trial *t, registers *r, sim_operand operand, bool is_wild) {
    if (operand.width == SIM_PREDICATE_WIDTH)
        return;
    const ptx_type type = operand.type;
    const uint64_t own_bits = sim_ones(sim_bits(type));
    for (uint32_t lane = 0; lane < SIM_LANES; lane++) {
        uint64_t value = sim_is_real(type) ? draw_real(t, type, is_wild) : draw_integer(t, type);
        value = (value & own_bits) | (draw(t) & ~own_bits);
        memcpy(lane_of(r, operand, lane), &value, operand.width);
    }
}

/* Gives the operand that row. At times it becomes the same register as `other` instead. */
static void place(trial *t, sim_operand *operand, int row, const sim_operand *other) {
    const bool shares = other && other->width == operand->width && one_time_in(t, 4);
    operand->offset = shares ? other->offset : in_row(row, operand->type).offset;
}

/* Runs a handler, and then clears the bits that may hold anything: those above the result's type,
 * in the lanes that it wrote. A conversion must extend its result, as its register may be wider. */
static registers run_on(const registers *before, sim_handler *handler, const sim_instruction *i,
                        uint32_t mask) {
    registers r = *before;
    sim_warp w = warp_with(&r);
    handler(&w, i, mask);
    assert_int_equal(fegetround(), FE_TONEAREST);
    if (i->op != OP_CVT) {
        uint64_t values[SIM_LANES];
        sim_get(&w, i->results[0], values);
        sim_put(&w, i->results[0], values, mask);
    }
    return r;
}

static void compute_once(trial *t, sim_instruction i, sim_handler *by_lanes) {
    const bool is_wild = one_time_in(t, 2);
    registers before;
    draw_bytes(t, &before, sizeof before);
    for (int k = 0; k < i.source_count; k++) {
        sim_operand *source = &i.sources[k];
        place(t, source, k, k ? source - 1 : NULL);
        source->is_negated = source->type == PTX_PRED && one_time_in(t, 2);
        fill_source(t, &before, *source, is_wild);
    }
    for (int k = 0; k < i.result_count; k++) {
        const sim_operand *source = i.source_count ? &i.sources[draw(t) % i.source_count] : NULL;
        place(t, &i.results[k], FIRST_RESULT_ROW + k, source);
    }
    choose_handler(t, &i);

    const uint32_t mask = draw_mask(t);
    const registers expected = run_on(&before, by_lanes, &i, mask);
    const registers got = run_on(&before, i.run, &i, mask);
    compare_registers(&i, &before, &expected, &got, mask);
}

/* Does nothing if the instruction has no whole-warp handler. */
static void try_computing(trial *t, sim_instruction i) {
    sim_handler *by_lanes = i.run ? i.run : sim_each_lane;
    sim_instruction chosen = i;
    sim_choose_handler(&chosen, t->is_wide);
    for (int round = 0; chosen.run != by_lanes && round < ROUNDS; round++)
        compute_once(t, i, by_lanes);
}

/* FMA fusion may negate an fma's product, its addend, or both. */
static void try_negations(trial *t, sim_instruction fma) {
    sim_instruction other = fma;
    sim_give(&other, MOD_NEGATE_ADDEND);
    try_computing(t, other);
    sim_give(&other, MOD_NEGATE_PRODUCT);
    try_computing(t, other);
    sim_give(&fma, MOD_NEGATE_PRODUCT);
    try_computing(t, fma);
}

/* Tries a mov that packs two halves into its value, and one that unpacks them. */
static void try_regrouping(trial *t, sim_instruction mov) {
    const ptx_type half = ptx_type_of(PTX_KIND_BITS, ptx_types[mov.type].size / 2);
    sim_operand whole = in_row(0, mov.type);
    sim_operand halves[] = {in_row(1, half), in_row(2, half)};
    mov.run = sim_regroup;
    sim_instruction pack = mov;
    pack.results = &whole;
    pack.sources = halves;
    pack.source_count = GS_LENGTH(halves);
    try_computing(t, pack);
    sim_instruction unpack = mov;
    unpack.results = halves;
    unpack.result_count = GS_LENGTH(halves);
    unpack.sources = &whole;
    try_computing(t, unpack);
}

/* Gives the opcode the operands that it requires, and tries it as the decoder may leave it. */
static void try_arithmetic(trial *t, const sim_opcode *opcode) {
    sim_instruction i = opcode->blank;
    if (i.run || i.type == PTX_B128 || sim_vector_length(&i) > 1)
        return;
    sim_operand result = in_row(FIRST_RESULT_ROW, opcode->rules ? opcode->rules[0].type : i.type);
    sim_operand sources[ROWS] = {0};
    i.results = &result;
    i.result_count = 1;
    i.sources = sources;
    for (uint32_t k = 1; k < opcode->required_count; k++)
        sources[i.source_count++] = in_row((int)k - 1, opcode->rules[k].type);
    if (i.op == OP_MOV || i.op == OP_CVTA) { /* their `decode` adds a source */
        sources[i.source_count] = in_row(i.source_count, i.type);
        i.source_count++;
    }
    try_computing(t, i);
    if (i.op == OP_FMA)
        try_negations(t, i);
    if (i.op == OP_MOV && i.type != PTX_PRED)
        try_regrouping(t, i);
}

static void arithmetic(void **state) {
    trial t = begin_trial(state);
    t.try_opcode = try_arithmetic;
    for (const sim_form *form = sim_next_form(NULL); form; form = sim_next_form(form))
        if (form->lane || form->element)
            spell(&t, form->mnemonic, form->modifiers, form->types);
    end_trial(&t, SIM_FAST(sim_fast_arithmetic_at, t.is_wide));
}

/* ---- A warp with memory in every space ---- */

enum {
    MOST_ACCESS_BYTES = 16,
    LARGE = 2 * SIM_LANES * MOST_ACCESS_BYTES, /* the bytes of most regions */
    SMALL = 128, /* those of the parameters, and of a local variable */
    MARGIN = 64, /* around a region, to catch an overrun */
    SHARED_SLOTS = 4,
    MOST_REGIONS = 9
};

/* All that a load or a store may change. Local memory has the caller's frame, and then two
 * variables with a margin after each. */
typedef struct contents {
    registers registers;
    char global[3][LARGE + MARGIN];
    char shared[2 * LARGE + 2 * MARGIN];
    char parameters[SMALL];
    uint32_t local[(3 * MARGIN + 2 * SMALL) / sizeof(uint32_t)][SIM_LANES];
} contents;

typedef struct machine {
    contents now;
    sim_region regions[MOST_REGIONS]; /* what accesses aim at; only their extents and spaces */
    int region_count;

    sim_warp warp;
    sim_frame frame;
    sim_code code, callers_code;
    sim_variable locals[2], slots[SHARED_SLOTS];
    sim_block *block;
    sim_cluster cluster;
    sim_worker worker;
    sim_launch launch;
    gsim_kernel kernel;

    sim_observer observer;
    sim_access told; /* the latest access that the observer was told of */
    int told_count;
} machine;

/* It lets stray lanes go on, so that they do not fault. */
static bool note_access(void *self, sim_warp *w, const sim_access *access) {
    machine *m = self;
    (void)w;
    m->told = *access;
    m->told_count++;
    return true;
}

static void add_region(machine *m, ptx_space space, uint64_t address, uint64_t size) {
    assert_true(m->region_count < MOST_REGIONS);
    m->regions[m->region_count++] =
        (sim_region){.start = sim_window(space) + address, .size = size, .space = space};
}

/* The worker finds these in its cache. The last is constant memory. */
static void add_global_regions(machine *m) {
    for (size_t k = 0; k < GS_LENGTH(m->now.global); k++) {
        const bool is_last = k + 1 == GS_LENGTH(m->now.global);
        add_region(m, is_last ? PTX_CONST : PTX_GLOBAL, (k + 1) << 32, LARGE - k);
        m->worker.regions[k] = m->regions[m->region_count - 1];
        m->worker.regions[k].bytes = m->now.global[k];
    }
}

/* The second starts and ends at odd addresses, and the third is smaller than most accesses. */
static void add_shared_regions(machine *m) {
    m->slots[1] = (sim_variable){.storage = 0, .size = LARGE};
    m->slots[2] = (sim_variable){.storage = LARGE + 1, .size = LARGE - 2};
    m->slots[3] = (sim_variable){.storage = 2 * LARGE + MOST_ACCESS_BYTES, .size = 2};
    for (uint32_t slot = 1; slot < SHARED_SLOTS; slot++) {
        sim_variable *v = &m->slots[slot];
        v->address = (slot << SIM_SLOT_BITS) + LARGE + v->storage;
        add_region(m, PTX_SHARED, v->address, v->size);
    }
    m->cluster = (sim_cluster){.blocks = {m->block}, .size = 1};
    m->block->cluster = &m->cluster;
    m->block->shared = m->now.shared;
    m->block->slots = m->slots;
    m->block->slot_count = SHARED_SLOTS;
}

/* The warp is in a function that the kernel has called, so its frame does not start at 0. */
static void add_local_regions(machine *m) {
    m->warp.local = &m->now.local[0][0];
    m->warp.root = (sim_frame){.code = &m->callers_code};
    m->frame = (sim_frame){.code = &m->code,
                           .parent = &m->warp.root,
                           .local_base = MARGIN,
                           .registers = (char *)&m->now.registers};
    m->code = (sim_code){.variables = m->locals, .variable_count = GS_LENGTH(m->locals)};
    for (uint32_t k = 0; k < GS_LENGTH(m->locals); k++) {
        m->locals[k] = (sim_variable){.address = k * (SMALL + MARGIN), .size = SMALL};
        add_region(m, PTX_LOCAL, m->frame.local_base + m->locals[k].address, SMALL);
    }
    sim_enter(&m->warp, &m->frame);
}

static void set_up_machine(trial *t, machine *m) {
    memset(m, 0, sizeof *m);
    t->machine = m;
    m->block = gs_arena_alloc(&t->arena, sizeof *m->block);
    assert_non_null(m->block);
    m->warp.block = m->block;
    m->block->worker = &m->worker;
    m->block->launch = &m->launch;
    m->launch.kernel = &m->kernel;
    m->launch.parameters = m->now.parameters;
    m->kernel.info.parameter_bytes = SMALL;
    add_region(m, PTX_PARAM, 0, SMALL);
    add_global_regions(m);
    add_shared_regions(m);
    add_local_regions(m);
    m->observer = (sim_observer){.self = m, .access = note_access};
    assert_false(gsim_device_create(&m->launch.device));
    assert_true(sim_attach(m->launch.device, &m->observer));
}

/* ---- Addresses ---- */

typedef enum pattern {
    UNIFORM,
    CONSECUTIVE,
    REVERSED,
    STRIDED,
    CLUSTERED, /* in any order, within a few elements */
    SCATTERED,
    TWO_REGIONS,
    PATTERN_COUNT
} pattern;

static const sim_region *draw_region(trial *t, ptx_space space) {
    for (;;) {
        const sim_region *region = &t->machine->regions[draw(t) % t->machine->region_count];
        if (space == PTX_GENERIC || region->space == space)
            return region;
    }
}

/* The address of an aligned element of the region. Indices wrap round, and 0 is `from_end` elements
 * before the region's end. */
static uint64_t element_address(const sim_region *region, uint64_t size, uint64_t from_end,
                                uint64_t index) {
    const uint64_t first = (uint64_t)gs_round_up((int64_t)region->start, (int64_t)size);
    const uint64_t count = (region->start + region->size - first) / size;
    return count ? first + (count - from_end % count + index) % count * size : first;
}

static uint64_t draw_index(trial *t, pattern shape, uint32_t lane) {
    enum { CLUSTER = 9 };
    switch (shape) {
    case UNIFORM: return 0;
    case CONSECUTIVE: return lane;
    case REVERSED: return SIM_LANES - 1 - lane;
    case STRIDED: return 2 * lane;
    case CLUSTERED: return lane % (CLUSTER - 1) ? draw(t) % CLUSTER : 0;
    default: return (uint32_t)draw(t);
    }
}

/* An address that is misaligned, or just outside the region. */
static uint64_t draw_bad_address(trial *t, const sim_region *region, uint64_t size, uint64_t good) {
    switch (draw(t) % 3) {
    case 0: return element_address(region, size, 0, 0) - size;
    case 1: return element_address(region, size, 1, 0) + size;
    default: return good + size / 2;
    }
}

/* Fills the access's address register, and gives it an offset. The lanes often start or end at an
 * edge of the region. At times one lane is stray, and idle lanes may hold anything. */
static void draw_addresses(trial *t, sim_instruction *i, uint32_t mask) {
    const pattern shape = draw(t) % PATTERN_COUNT;
    const sim_region *region = draw_region(t, i->space);
    const sim_region *other = shape == TWO_REGIONS ? draw_region(t, i->space) : region;
    const uint64_t starts[] = {0, 1, SIM_LANES, (uint32_t)draw(t)};
    const uint64_t from_end = starts[draw(t) % GS_LENGTH(starts)];
    const uint32_t stray = one_time_in(t, 4) ? 1U << draw(t) % SIM_LANES : 0;
    i->offset = one_time_in(t, 2) ? 0 : draw(t) % (2 * SMALL) - SMALL;
    SIM_EACH_LANE(lane, one_time_in(t, 2) ? mask : SIM_ALL_LANES) {
        const sim_region *own = one_time_in(t, 2) ? region : other;
        uint64_t address = element_address(own, i->size, from_end, draw_index(t, shape, lane));
        if (stray >> lane & 1)
            address = draw_bad_address(t, own, i->size, address);
        const uint64_t base = address - sim_window(i->space) - i->offset;
        memcpy(lane_of(&t->machine->now.registers, i->sources[0], lane), &base,
               i->sources[0].width);
    }
}

/* A direct access lies within the parameters or the first local variable, and is aligned to its
 * type. */
static void draw_direct_offset(trial *t, sim_instruction *i) {
    const uint64_t element_size = ptx_types[i->type].size;
    i->offset = draw(t) % ((SMALL - i->size) / element_size + 1) * element_size;
}

/* ---- Loads and stores ---- */

/* What an access did, apart from moving bytes. The scheduler uses it to tell a wait from work. */
typedef struct activity {
    bool has_acted, has_polled, polls_host;
} activity;

static activity take_activity(machine *m) {
    const activity taken = {.has_acted = m->block->has_acted,
                            .has_polled = m->warp.polled != 0,
                            .polls_host = m->block->polls_host};
    m->block->has_acted = false;
    m->warp.polled = 0;
    m->block->polls_host = false;
    return taken;
}

/* The definition. It finds each lane's region and moves its bytes, with none of the short cuts. */
static void transfer_by_lanes(sim_warp *w, const sim_instruction *i, uint32_t mask, sim_access *a) {
    *a = (sim_access){.instruction = i, .mask = mask};
    if (sim_is_direct(i)) {
        a->piece_count = 1;
        a->pieces[0].mask = mask;
        sim_locate_direct(w, i, a);
    } else {
        sim_find_addresses(w, i, a);
        sim_split(w, a);
    }
    sim_transfer_by_lanes(w, a);
}

static void expect_same(const sim_instruction *i, const char *what, uint64_t got, uint64_t wanted) {
    if (got != wanted)
        fail_msg("after %s, %s is %#" PRIx64 ", not %#" PRIx64, i->opcode, what, got, wanted);
}

#define EXPECT_SAME(i, got, wanted) expect_same(i, #got, (uint64_t)(got), (uint64_t)(wanted))

static void compare_told(const sim_access *expected, const sim_access *told) {
    const sim_instruction *i = expected->instruction;
    const uint64_t first = told->addresses[sim_first_lane(told->mask)];
    EXPECT_SAME(i, told->instruction, i);
    EXPECT_SAME(i, told->mask, expected->mask);
    EXPECT_SAME(i, told->stray, expected->stray);
    EXPECT_SAME(i, told->piece_count, expected->piece_count);
    for (int k = 0; k < told->piece_count; k++) {
        EXPECT_SAME(i, told->pieces[k].mask, expected->pieces[k].mask);
        EXPECT_SAME(i, told->pieces[k].region.start, expected->pieces[k].region.start);
        EXPECT_SAME(i, told->pieces[k].region.size, expected->pieces[k].region.size);
        EXPECT_SAME(i, told->pieces[k].region.bytes, expected->pieces[k].region.bytes);
    }
    SIM_EACH_LANE(lane, told->mask) {
        EXPECT_SAME(i, told->addresses[lane], expected->addresses[lane]);
        if (told->shape == SIM_UNIFORM)
            EXPECT_SAME(i, told->addresses[lane], first);
        if (told->shape == SIM_CONSECUTIVE)
            EXPECT_SAME(i, told->addresses[lane], first + lane * i->size);
    }
}

/* Runs the handler. An observer is attached at times, and always if there are stray lanes. */
static void run_and_observe(trial *t, const sim_instruction *i, const sim_access *expected) {
    machine *m = t->machine;
    const bool is_observed = expected->stray || one_time_in(t, 2);
    const bool is_traced = is_observed && one_time_in(t, 2);
    m->warp.observers = is_observed ? &m->launch.device->observers : NULL;
    if (is_traced)
        sim_trace_warp(&m->warp, &m->observer);
    m->told_count = 0;
    i->run(&m->warp, i, expected->mask);
    sim_stop_tracing_warp(&m->warp, &m->observer);
    EXPECT_SAME(i, m->told_count, sim_is_direct(i) ? is_traced : is_observed);
    if (m->told_count)
        compare_told(expected, &m->told);
}

static void compare_transfer(trial *t, const sim_instruction *i, uint32_t mask) {
    machine *m = t->machine;
    const contents before = m->now;
    sim_access access;
    transfer_by_lanes(&m->warp, i, mask, &access);
    const contents expected = m->now;
    const activity wanted = take_activity(m);

    m->now = before;
    run_and_observe(t, i, &access);
    const activity found = take_activity(m);
    compare_registers(i, &before.registers, &expected.registers, &m->now.registers, mask);
    if (memcmp(&expected, &m->now, sizeof expected) != 0)
        fail_msg("%s leaves other bytes in memory, with the lanes %#x", i->opcode, mask);
    EXPECT_SAME(i, found.has_acted, wanted.has_acted);
    EXPECT_SAME(i, found.polls_host, wanted.polls_host);
    /* No other thread can change a thread's own memory, so reading that need not count as a poll.
     */
    if (!sim_is_direct(i) && access.pieces[0].region.space != PTX_LOCAL)
        EXPECT_SAME(i, found.has_polled, wanted.has_polled);
}

/* The address is in row 0, unless the access is direct. Its register may have 32 bits in a space
 * that has a window. */
static sim_operand draw_address_operand(trial *t, const sim_instruction *i) {
    const bool may_be_direct = i->space == PTX_LOCAL || i->space == PTX_PARAM;
    if (may_be_direct && one_time_in(t, 3))
        return (sim_operand){0};
    return in_row(0, sim_window(i->space) && !one_time_in(t, 4) ? PTX_U32 : PTX_U64);
}

/* The values follow the address. Their registers may be wider than their type, and a b128 is two.
 */
static void transfer_once(trial *t, sim_instruction i) {
    const ptx_type type = i.type == PTX_B128 ? PTX_B64 : i.type;
    const uint16_t count = i.size / ptx_types[type].size;
    sim_operand operands[ROWS + 1] = {draw_address_operand(t, &i)};
    for (int k = 1; k <= count; k++) {
        operands[k] = in_row(k, type);
        if (one_time_in(t, 4))
            operands[k].width = sizeof(uint64_t);
        place(t, &operands[k], k, &operands[draw(t) % k]);
    }
    const bool is_store = i.access == SIM_WRITES;
    i.sources = operands;
    i.source_count = is_store ? 1 + count : 1;
    i.results = &operands[i.source_count];
    i.result_count = is_store ? 0 : count;

    const uint32_t mask = draw_mask(t);
    draw_bytes(t, &t->machine->now.registers, sizeof(registers));
    if (sim_is_direct(&i))
        draw_direct_offset(t, &i);
    else
        draw_addresses(t, &i, mask);
    choose_handler(t, &i);
    compare_transfer(t, &i, mask);
}

static void try_transfer(trial *t, const sim_opcode *opcode) {
    sim_instruction i = opcode->blank;
    i.size = (uint8_t)(ptx_types[i.type].size * sim_vector_length(&i));
    if (i.size > MOST_ACCESS_BYTES)
        return;
    draw_bytes(t, &t->machine->now, sizeof(contents));
    /* A scalar has more short cuts than a vector. */
    const int rounds = sim_vector_length(&i) == 1 ? ROUNDS : ROUNDS / 4;
    for (int round = 0; round < rounds; round++)
        transfer_once(t, i);
}

/* The modifiers that are left out are hints, or are like .volatile to a handler. */
static void loads_and_stores(void **state) {
    trial t = begin_trial(state);
    machine m;
    set_up_machine(&t, &m);
    t.try_opcode = try_transfer;
    for (const sim_form *form = sim_next_form(NULL); form; form = sim_next_form(form)) {
        if (form->op == OP_LD)
            spell(&t, "ld", "[volatile] [global const shared local param] [v2 v4]", form->types);
        if (form->op == OP_ST)
            spell(&t, "st", "[volatile] [global shared local] [v2 v4]", form->types);
    }
    sim_detach(m.launch.device, &m.observer);
    gsim_device_destroy(m.launch.device);
    end_trial(&t, SIM_FAST(sim_fast_transfer_at, t.is_wide));
}

int main(void) {
    bool base = false;
    bool wide = true;
    const struct CMUnitTest tests[] = {
        {.name = "arithmetic", .test_func = arithmetic, .initial_state = &base},
        {.name = "arithmetic with AVX2", .test_func = arithmetic, .initial_state = &wide},
        {.name = "loads and stores", .test_func = loads_and_stores, .initial_state = &base},
        {.name = "loads and stores with AVX2",
         .test_func = loads_and_stores,
         .initial_state = &wide}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
