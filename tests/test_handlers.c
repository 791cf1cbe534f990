/* Every whole-warp handler for arithmetic, with and without AVX2, against sim_each_lane.
 *
 * It spells every opcode that the table allows. Where one gets a whole-warp handler, both run on
 * the same random registers under the same random mask. The data is seeded, and GRIDSTRIDE_TEST_SEED
 * picks other data. test_transfers.py does the same for loads, stores and moves of vectors. */
#include "sim/decode/opcode.h"
#include "sim/fast/handlers.h"
#include "sim/isa/format.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 120, ROWS = SIM_FIRST_SOURCES + 2, MOST_HANDLERS = 512 };

/* Each row has room for 64 bits in every lane. The result has the row after the sources'. */
typedef struct registers {
    _Alignas(SIM_ROW_ALIGNMENT) uint64_t rows[ROWS][SIM_LANES];
} registers;

typedef struct trial {
    bool is_wide;
    uint64_t random;
    gs_arena arena;
    sim_handler *met[MOST_HANDLERS];
    int met_count;
} trial;

static uint64_t draw(trial *t) {
    t->random += SIM_GOLDEN_RATIO;
    return sim_mix(sim_mix(t->random, 0), 0);
}

static uint32_t draw_mask(trial *t) {
    const uint32_t one_lane = 1U << draw(t) % SIM_LANES;
    switch (draw(t) % 4) {
    case 0: return SIM_ALL_LANES;
    case 1: return one_lane;
    case 2: return one_lane | (one_lane - 1);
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

/* A value narrower than its row gets random bits above it. */
static void fill_source(trial *t, sim_warp *w, sim_operand operand, bool is_wild) {
    if (operand.width == SIM_PREDICATE_WIDTH)
        return;
    const ptx_type type = operand.type;
    const uint64_t own_bits = sim_ones(sim_bits(type));
    for (int lane = 0; lane < SIM_LANES; lane++) {
        uint64_t value = sim_is_real(type) ? draw_real(t, type, is_wild) : draw_integer(t, type);
        value = (value & own_bits) | (draw(t) & ~own_bits);
        memcpy((char *)sim_row(w, operand) + lane * operand.width, &value, operand.width);
    }
}

/* Takes out of the registers the bits that may hold anything: those above the result's type, in the
 * lanes that were written. A conversion must extend its result, as its register may be wider. */
static void clear_spare_bits(const sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t values[SIM_LANES];
    if (i->op == OP_CVT)
        return;
    sim_get(w, i->results[0], values);
    sim_put(w, i->results[0], values, mask);
}

static void run_on(registers *r, sim_handler *handler, const sim_instruction *i, uint32_t mask) {
    sim_warp w = {.banks = {[SIM_FRAME] = (char *)r}};
    handler(&w, i, mask);
    assert_int_equal(fegetround(), FE_TONEAREST);
    clear_spare_bits(&w, i, mask);
}

static void report_difference(const sim_instruction *i, registers *before, registers *expected,
                              registers *got, uint32_t mask) {
    const sim_warp given = {.banks = {[SIM_FRAME] = (char *)before}};
    const sim_warp right = {.banks = {[SIM_FRAME] = (char *)expected}};
    const sim_warp wrong = {.banks = {[SIM_FRAME] = (char *)got}};
    for (uint32_t lane = 0; lane < SIM_LANES; lane++) {
        const uint64_t wanted = sim_get_lane(&right, i->results[0], lane);
        const uint64_t found = sim_get_lane(&wrong, i->results[0], lane);
        if (wanted == found)
            continue;
        for (int k = 0; k < i->source_count; k++)
            print_error("source %d is %#" PRIx64 "\n", k, sim_get_lane(&given, i->sources[k], lane));
        fail_msg("%s gives %#" PRIx64 ", not %#" PRIx64 ", in lane %u of %#x", i->opcode, found,
                 wanted, lane, mask);
    }
    fail_msg("%s differs outside its result, with the lanes %#x", i->opcode, mask);
}

/* Whether only the result's lanes of the mask differ from what they were before. */
static bool leaves_the_rest(const sim_instruction *i, const registers *before, registers after,
                            uint32_t mask) {
    const sim_operand result = i->results[0];
    const sim_warp w = {.banks = {[SIM_FRAME] = (char *)&after}};
    const char *old_row = (const char *)before + result.offset;
    if (result.width == SIM_PREDICATE_WIDTH)
        sim_set_predicate(&w, result, *(const uint32_t *)old_row, mask);
    else
        SIM_EACH_LANE(lane, mask)
            memcpy((char *)sim_row(&w, result) + lane * result.width, old_row + lane * result.width,
                   result.width);
    return memcmp(before, &after, sizeof after) == 0;
}

static void run_round(trial *t, sim_instruction *i, int round) {
    registers before;
    sim_warp w = {.banks = {[SIM_FRAME] = (char *)&before}};
    for (int row = 0; row < ROWS; row++)
        for (int lane = 0; lane < SIM_LANES; lane++)
            before.rows[row][lane] = draw(t);
    for (int k = 0; k < i->source_count; k++) {
        fill_source(t, &w, i->sources[k], round % 2 != 0);
        i->sources[k].is_negated = i->sources[k].type == PTX_PRED && draw(t) % 2;
    }
    /* At times the result is the same register as a source. */
    const sim_operand shared = i->sources[draw(t) % i->source_count];
    const bool is_in_place = round % 3 == 0 && shared.width == i->results[0].width;
    i->results[0].offset = is_in_place ? shared.offset : SIM_FIRST_SOURCES * sizeof before.rows[0];
    i->run = NULL;
    sim_choose_handler(i, t->is_wide);

    const uint32_t mask = draw_mask(t);
    registers expected = before;
    registers got = before;
    run_on(&expected, sim_each_lane, i, mask);
    run_on(&got, i->run, i, mask);
    if (memcmp(&expected, &got, sizeof got) != 0)
        report_difference(i, &before, &expected, &got, mask);
    if (!leaves_the_rest(i, &before, got, mask))
        fail_msg("%s writes more than the lanes %#x of its result", i->opcode, mask);
}

static void try_instruction(trial *t, sim_instruction i) {
    sim_choose_handler(&i, t->is_wide);
    if (i.run == sim_each_lane)
        return;
    int known = 0;
    while (known < t->met_count && t->met[known] != i.run)
        known++;
    if (known == t->met_count)
        t->met[t->met_count++] = i.run;
    for (int round = 0; round < ROUNDS; round++)
        run_round(t, &i, round);
}

static sim_operand in_row(int row, ptx_type type) {
    return (sim_operand){
        .offset = row * SIM_LANES * sizeof(uint64_t), .width = sim_width_of(type), .type = type};
}

/* Gives the opcode the operands that it requires, and tries it as the decoder may leave it. */
static void try_opcode(trial *t, const char *spelling) {
    sim_opcode opcode;
    assert_true(sim_read_opcode(&t->arena, spelling, &opcode));
    sim_instruction i = opcode.blank;
    if (i.run || i.type == PTX_B128 || sim_vector_length(&i) > 1)
        return;
    sim_operand result = in_row(SIM_FIRST_SOURCES, opcode.rules ? opcode.rules[0].type : i.type);
    sim_operand sources[ROWS] = {0};
    i.results = &result;
    i.result_count = 1;
    i.sources = sources;
    for (uint32_t k = 1; k < opcode.required_count; k++)
        sources[i.source_count++] = in_row((int)k - 1, opcode.rules[k].type);
    if (i.op == OP_MOV || i.op == OP_CVTA) { /* their `decode` adds a source */
        sources[i.source_count] = in_row(i.source_count, i.type);
        i.source_count++;
    }
    try_instruction(t, i);
    for (int negations = 1; i.op == OP_FMA && negations < 4; negations++) {
        sim_instruction fused = i;
        if (negations & 1)
            sim_give(&fused, MOD_NEGATE_PRODUCT);
        if (negations & 2)
            sim_give(&fused, MOD_NEGATE_ADDEND);
        try_instruction(t, fused);
    }
}

/* Tries every way to go on from `start`, by the groups of modifiers and the lists of types that are
 * still to be chosen from. */
static void spell(trial *t, const char *start, const char *modifiers, const char *types) {
    const char *group = strpbrk(modifiers, "([");
    if (!group && !*types) {
        try_opcode(t, start);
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
        spell(t, gs_format(&t->arena, "%s.%.*s", start, length, word), other_modifiers, other_types);
        word += length;
    }
}

static void try_all(bool is_wide) {
    const char *seed = getenv("GRIDSTRIDE_TEST_SEED");
    trial t = {.is_wide = is_wide, .random = seed ? strtoull(seed, NULL, 0) : 0};
    for (const sim_form *form = sim_next_form(NULL); form; form = sim_next_form(form))
        if (form->lane || form->element)
            spell(&t, form->mnemonic, form->modifiers, form->types);
    gs_arena_free(&t.arena);
    for (int k = 0; SIM_FAST(sim_fast_arithmetic_at, is_wide)(k); k++) {
        sim_handler *handler = SIM_FAST(sim_fast_arithmetic_at, is_wide)(k);
        bool is_met = false;
        for (int j = 0; j < t.met_count; j++)
            is_met |= t.met[j] == handler;
        if (!is_met)
            fail_msg("no opcode has the handler in row %d of the variants", k);
    }
}

static void without_avx2(void **state) {
    (void)state;
    try_all(false);
}

static void with_avx2(void **state) {
    (void)state;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        try_all(true);
        return;
    }
#endif
    skip();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(without_avx2), cmocka_unit_test(with_avx2)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
