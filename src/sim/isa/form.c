/* Finding an opcode's form, and running the forms that are written for one lane. */
#include "sim/isa/form.h"

#include <fenv.h>
#include <stdio.h>

enum { MAX_WORDS = 16 };

static const sim_form *const families[] = {
    sim_integer_forms,     sim_bit_forms,        sim_video_forms,   sim_real_forms,
    sim_approximate_forms, sim_compare_forms,    sim_convert_forms, sim_move_forms,
    sim_access_forms,      sim_collective_forms, sim_control_forms};

#define SPELLING(name) #name,
static const char *const spellings[] = {SIM_MODIFIERS(SPELLING)};

typedef struct word {
    const char *start;
    size_t length;
} word;

static bool is_among(word w, const char *list, size_t list_length) {
    for (const char *end = list + list_length; list < end; list++) {
        size_t length = strcspn(list, " ,)]");
        if (length == w.length && memcmp(list, w.start, length) == 0)
            return true;
        list += length;
    }
    return false;
}

static bool types_fit(const char *list, const word *types, int count) {
    for (int k = 0; k < count; k++) {
        size_t length = strcspn(list, ",");
        if (!is_among(types[k], list, length))
            return false;
        list += length + (list[length] == ',');
    }
    return !*list;
}

static bool modifiers_fit(const char *pattern, const word *words, int count) {
    uint32_t used = 0;
    for (const char *group = pattern; (group = strpbrk(group, "([")); group++) {
        int k = 0;
        while (k < count &&
               (used >> k & 1 || !is_among(words[k], group + 1, strcspn(group + 1, ")]"))))
            k++;
        if (k < count)
            used |= 1U << k;
        else if (*group == '(')
            return false;
    }
    return used == (1U << count) - 1;
}

/* 1 + the place of the first that it has among `count` modifiers from `first`, or 0. */
static uint8_t which(const sim_instruction *i, sim_modifier first, int count) {
    for (int k = 0; k < count; k++)
        if (sim_has(i, first + k))
            return (uint8_t)(k + 1);
    return 0;
}

static uint8_t comparison_of(const sim_instruction *i) {
    enum { L = SIM_LESS, E = SIM_EQUAL, G = SIM_GREATER, U = SIM_UNORDERED };
    static const uint8_t outcomes[] = {0,         E,     L | G,     L,         L | E,     G,
                                       G | E,     L | E, G | E,     E | U,     L | G | U, L | U,
                                       L | E | U, G | U, G | E | U, L | E | G, U};
    return sim_has(i, MOD_lo) ? L : sim_has(i, MOD_hi) ? G : outcomes[which(i, MOD_eq, 16)];
}

static void read_modifiers(sim_instruction *i, const word *words, int count) {
    static const uint8_t scopes[] = {SIM_NO_SCOPE,  SIM_BLOCK_SCOPE, SIM_BLOCK_SCOPE,
                                     SIM_GPU_SCOPE, SIM_GPU_SCOPE,   SIM_SYSTEM_SCOPE};
    for (int k = 0; k < count; k++) {
        word stem = {words[k].start, strcspn(words[k].start, ".:")}; /* of shared::cta */
        for (int m = 0; m < MOD_SPELLED; m++)
            if (is_among(stem, spellings[m], 1))
                sim_give(i, m);
    }
    i->rounding = which(i, MOD_rn, 8) ? (which(i, MOD_rn, 8) - 1) % 4 : SIM_NEAREST;
    i->comparison = comparison_of(i);
    i->space = which(i, MOD_global, 5);
    i->order = which(i, MOD_volatile, 6);
    i->scope = scopes[which(i, MOD_cta, 5)];
}

static sim_operation operation_of(word mnemonic, const sim_form *form) {
#define NAME(name, ...) #name,
    static const char *const names[] = {SIM_OPERATIONS(NAME)};
    if (form->flow == SIM_BARRIER)
        return OP_BAR;
    if (is_among(mnemonic, "bar", 3))
        return OP_BAR_WARP;
    if (is_among(mnemonic, "membar", 6))
        return OP_FENCE;
    for (int op = 0; op < OP_COUNT; op++)
        if (strncasecmp(names[op], mnemonic.start, mnemonic.length) == 0 &&
            !names[op][mnemonic.length])
            return op;
    return OP_OTHER;
}

bool sim_match(const char *opcode, sim_instruction *i, ptx_type types[3]) {
    word mnemonic = {opcode, strcspn(opcode, ".")};
    word modifiers[MAX_WORDS];
    word named[3];
    int modifier_count = 0;
    int type_count = 0;
    types[0] = types[1] = types[2] = PTX_NO_TYPE;
    for (const char *c = opcode + mnemonic.length; *c; c += strcspn(c + 1, ".") + 1) {
        word w = {c + 1, strcspn(c + 1, ".")};
        ptx_type type = ptx_type_named(w.start, w.length);
        if (!w.length || (type ? type_count == 3 : modifier_count == MAX_WORDS))
            return false;
        if (type) {
            types[type_count] = type;
            named[type_count++] = w;
        } else
            modifiers[modifier_count++] = w;
    }
    for (size_t k = 0; k < GS_LENGTH(families); k++) {
        for (const sim_form *form = families[k]; form->mnemonic; form++) {
            if (!is_among(mnemonic, form->mnemonic, strlen(form->mnemonic)) ||
                !types_fit(form->types, named, type_count) ||
                !modifiers_fit(form->modifiers, modifiers, modifier_count))
                continue;
            *i = (sim_instruction){
                form->run, operation_of(mnemonic, form), form->flow,   .type = types[0],
                types[1],  .access = form->access,       .form = form, opcode};
            read_modifiers(i, modifiers, modifier_count);
            return true;
        }
    }
    return false;
}

const char *gsim_describe_instruction(int index, char *row, size_t size) {
    for (size_t k = 0; k < GS_LENGTH(families); k++) {
        for (const sim_form *form = families[k]; form->mnemonic; form++) {
            if (index-- != 0)
                continue;
            const char *tick = *form->modifiers ? "`" : "";
            snprintf(row, size, "| `%s` | %s | %s%s%s |", form->mnemonic, form->types, tick,
                     form->modifiers, tick);
            return row;
        }
    }
    return NULL;
}

void sim_each_lane(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    uint64_t sources[SIM_MAX_SOURCES][SIM_LANES];
    uint64_t results[SIM_LANES] = {0};
    uint64_t x[SIM_MAX_SOURCES] = {0};
    int count = i->source_count;
    for (int k = 0; k < count; k++)
        sim_get(w, i->sources[k], sources[k]);
    if (i->rounding)
        fesetround(host_modes[i->rounding]);
    SIM_EACH_LANE(lane, mask) {
        for (int k = 0; k < count; k++)
            x[k] = sources[k][lane];
        results[lane] = i->form->lane(i, x);
    }
    if (i->rounding)
        fesetround(FE_TONEAREST);
    sim_put(w, i->results[0], results, mask);
    if (i->result_count == 1)
        return;
    for (int lane = 0; lane < SIM_LANES; lane++)
        results[lane] >>= 1;
    sim_put(w, i->results[1], results, mask);
}

void sim_select(sim_instruction *i) {
    bool is_transfer = i->access == SIM_READS || i->access == SIM_WRITES;
    sim_handler *(*pick)(const sim_instruction *) =
        is_transfer ? sim_fast_transfer_base : sim_fast_arithmetic_base;
#ifdef __x86_64__
    if (sim_settings_of(gsim_process_device())->has_wide_code)
        pick = is_transfer ? sim_fast_transfer_v3 : sim_fast_arithmetic_v3;
#endif
    sim_handler *fast = is_transfer || i->form->lane ? pick(i) : NULL;
    i->run = fast ? fast : i->form->lane ? sim_each_lane : i->run;
}
