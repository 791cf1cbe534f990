/* The video instructions, on whole words, halves or bytes. Operands take no selectors. */
#include "sim/isa/form.h"

static int64_t operate(const sim_instruction *i, int64_t a, int64_t b) {
    const char *name = i->opcode + 1;
    if (strncmp(name, "sh", 2) == 0) {
        int64_t count = sim_has(i, MOD_clamp) && b > 31 ? 32 : b & 31;
        return name[2] == 'l' ? (int64_t)((uint64_t)a << count) : a >> count;
    }
    if (strncmp(name, "set", 3) == 0)
        return (i->comparison & (a < b ? SIM_LESS : a > b ? SIM_GREATER : SIM_EQUAL)) != 0;
    if (strncmp(name, "add", 3) == 0)
        return a + b;
    if (strncmp(name, "sub", 3) == 0)
        return a - b;
    if (strncmp(name, "abs", 3) == 0)
        return a < b ? b - a : a - b;
    if (strncmp(name, "avrg", 4) == 0)
        return (a + b + (a + b >= 0)) >> 1;
    return (a < b) == (strncmp(name, "min", 3) == 0) ? a : b;
}

static uint64_t video(const sim_instruction *i, const uint64_t *x) {
    char last = i->opcode[strcspn(i->opcode, ".") - 1];
    int narrowing = last == '4' ? 2 : last == '2';
    int bits = 32 >> narrowing;
    uint64_t result = sim_has(i, MOD_add) ? x[2] : 0;
    for (int shift = 0; shift < 32; shift += bits) {
        int64_t a = (int64_t)sim_extend(x[0] >> shift, i->sources[0].type - narrowing);
        int64_t b = (int64_t)sim_extend(x[1] >> shift, i->sources[1].type - narrowing);
        uint64_t each = (uint64_t)operate(i, a, b);
        if (sim_has(i, MOD_sat))
            each = sim_saturate((int64_t)each, i->type - narrowing);
        result += sim_has(i, MOD_add) ? each : (each & (UINT32_MAX >> (32 - bits))) << shift;
    }
    return result;
}

#define THREE "s32 u32, s32 u32, s32 u32"

const sim_form sim_video_forms[] = {
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2", THREE, "[sat add]", "T=SRU", video},
    {"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4", THREE, "[sat add]", "T=SRU", video},
    {"vset2 vset4", "s32 u32, s32 u32", "(eq ne lt le gt ge) [add]", "U=TSU", video},
    {"vadd vsub vabsdiff vmin vmax", THREE, "", "T=SR", video},
    {"vadd vsub vabsdiff vmin vmax", THREE, "(add)", "T=SRU", video},
    {"vshl vshr", "s32 u32, s32 u32, u32", "(clamp wrap) (add)", "T=SRU", video},
    {0}};
