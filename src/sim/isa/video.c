/* The video instructions, which work on a whole word, or on each of its halves or bytes. Their
 * operands take no selectors here. */
#include "sim/isa/bits.h"
#include "sim/isa/compare.h"

typedef int64_t element_function(const sim_instruction *i, int64_t a, int64_t b);

/* Applies the function to each pair of elements of a and b; the form's parameter says how many
 * there are. The results are packed in the same way, or with .add, summed with c. */
static uint64_t each_element(const sim_instruction *i, const uint64_t *x,
                             element_function *function) {
    const int size = 4 / i->form->parameter;
    const int bits = 8 * size;
    const ptx_type a_type = ptx_type_of(ptx_types[i->sources[0].type].kind, size);
    const ptx_type b_type = ptx_type_of(ptx_types[i->sources[1].type].kind, size);
    uint64_t result = sim_has(i, MOD_add) ? x[2] : 0;
    for (int shift = 0; shift < 32; shift += bits) {
        const int64_t a = (int64_t)sim_extend(x[0] >> shift, a_type);
        const int64_t b = (int64_t)sim_extend(x[1] >> shift, b_type);
        uint64_t element = (uint64_t)function(i, a, b);
        if (sim_has(i, MOD_sat))
            element = sim_clamp((int64_t)element, bits, sim_is_signed(i->type));
        result += sim_has(i, MOD_add) ? element : (element & sim_ones(bits)) << shift;
    }
    return result;
}

/* Defines an instruction by what it makes of two elements, a and b. */
#define DEFINE(name, result)                                                                       \
    static int64_t name##_of(const sim_instruction *i, int64_t a, int64_t b) {                     \
        (void)i;                                                                                   \
        return result;                                                                             \
    }                                                                                              \
    static uint64_t name(const sim_instruction *i, const uint64_t *x) {                            \
        return each_element(i, x, name##_of);                                                      \
    }

DEFINE(sum, a + b)
DEFINE(difference, a - b)
DEFINE(average, (a + b >= 0 ? a + b + 1 : a + b) >> 1) /* a half goes away from zero */
DEFINE(distance, a < b ? b - a : a - b)
DEFINE(minimum, a < b ? a : b)
DEFINE(maximum, a < b ? b : a)
DEFINE(comparison, sim_holds(i, (uint64_t)a, (uint64_t)b, PTX_S64))
DEFINE(left_shift, (int64_t)((uint64_t)a << sim_limit_count(i, (uint32_t)b)))
DEFINE(right_shift, a >> sim_limit_count(i, (uint32_t)b))

#define TWO_TYPES "s32 u32, s32 u32"
#define THREE_TYPES TWO_TYPES ", s32 u32"

#define PACKED(mnemonic, definition, count)                                                        \
    SIM_FORM(OP_OTHER, mnemonic, THREE_TYPES, "[sat add]", "T = T2 T3 u32", .lane = definition,    \
             .parameter = count)
#define COMPARISON(mnemonic, count)                                                                \
    SIM_FORM(OP_OTHER, mnemonic, TWO_TYPES, "(eq ne lt le gt ge) [add]", "u32 = T T2 u32",         \
             .lane = comparison, .parameter = count)
#define WHOLE(mnemonic, definition)                                                                \
    SIM_FORM(OP_OTHER, mnemonic, THREE_TYPES, "", "T = T2 T3", .lane = definition, .parameter = 1)
#define WHOLE_PLUS_C(mnemonic, definition)                                                         \
    SIM_FORM(OP_OTHER, mnemonic, THREE_TYPES, "(add)", "T = T2 T3 u32", .lane = definition,        \
             .parameter = 1)
#define SHIFT(mnemonic, definition)                                                                \
    SIM_FORM(OP_OTHER, mnemonic, TWO_TYPES ", u32", "(clamp wrap) (add)", "T = T2 T3 u32",         \
             .lane = definition, .parameter = 1)

const sim_form sim_video_forms[] = {PACKED("vadd2", sum, 2),
                                    PACKED("vsub2", difference, 2),
                                    PACKED("vavrg2", average, 2),
                                    PACKED("vabsdiff2", distance, 2),
                                    PACKED("vmin2", minimum, 2),
                                    PACKED("vmax2", maximum, 2),
                                    PACKED("vadd4", sum, 4),
                                    PACKED("vsub4", difference, 4),
                                    PACKED("vavrg4", average, 4),
                                    PACKED("vabsdiff4", distance, 4),
                                    PACKED("vmin4", minimum, 4),
                                    PACKED("vmax4", maximum, 4),
                                    COMPARISON("vset2", 2),
                                    COMPARISON("vset4", 4),
                                    WHOLE("vadd", sum),
                                    WHOLE("vsub", difference),
                                    WHOLE("vabsdiff", distance),
                                    WHOLE("vmin", minimum),
                                    WHOLE("vmax", maximum),
                                    WHOLE_PLUS_C("vadd", sum),
                                    WHOLE_PLUS_C("vsub", difference),
                                    WHOLE_PLUS_C("vabsdiff", distance),
                                    WHOLE_PLUS_C("vmin", minimum),
                                    WHOLE_PLUS_C("vmax", maximum),
                                    SHIFT("vshl", left_shift),
                                    SHIFT("vshr", right_shift),
                                    {0}};
