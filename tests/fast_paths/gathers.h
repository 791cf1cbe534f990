/* Programs of one gather, in which one thread's index is at an end of the array or of the index's
 * type, or just past it. */
#ifndef GS_TESTS_FAST_PATHS_GATHERS_H
#define GS_TESTS_FAST_PATHS_GATHERS_H

#include "program.h"

enum { GATHER_BLOCKS = 5, GATHER_RESULT_BYTES = 32 };

typedef struct gathered {
    const char *type, *registers;
    int size;
} gathered;

/* Some results take the place of the array, the index, the product or the address. */
static const gathered gathered_kinds[] = {
    {.type = ".s8", .registers = "%v0", .size = 1},
    {.type = ".u16", .registers = "%index", .size = 2},
    {.type = ".u32", .registers = "%v0", .size = 4},
    {.type = ".u32", .registers = "%index", .size = 4},
    {.type = ".s32", .registers = "%d0", .size = 4},
    {.type = ".u64", .registers = "%array", .size = 8},
    {.type = ".u64", .registers = "%product", .size = 8},
    {.type = ".v4.u8", .registers = "{%v0, %index, %v1, %v2}", .size = 4},
    {.type = ".v2.u64", .registers = "{%at, %d0}", .size = 16}};

/* Sets %index to an element from `first` to before `end`, and returns what it has added to that. */
static int64_t write_index(writer *g, int64_t first, int64_t end, bool is_signed) {
    const int64_t lowest = is_signed ? INT32_MIN : 0;
    const int64_t bias = NUMBER_OF(g, 0, lowest - first, lowest + UINT32_MAX - (end - 1));
    const int64_t culprit = below(g, g->threads * GATHER_BLOCKS);
    emit(g, "mul.lo.u32 %%index, %%id, 2654435761; shr.u32 %%index, %%index, 7;");
    emit(g, "setp.lt.u32 %%p, %%id, %d;", (int)NUMBER_OF(g, 0, 0, SIM_LANES, below(g, g->threads)));
    emit(g, "selp.b32 %%index, %s, %%index, %%p;", WORD_OF(g, "%id", "3"));
    emit(g, "rem.u32 %%index, %%index, %d;", (int)(end - first));
    emit(g, "setp.eq.u32 %%p, %%id, %d;", (int)culprit);
    emit(g, "selp.b32 %%index, %d, %%index, %%p;",
         (int)NUMBER_OF(g, -1, 0, end - first - 1, end - first));
    emit(g, "add.s32 %%index, %%index, %d;", (int32_t)(first + bias));
    return bias;
}

/* The culprit, for which %p is true, may be idle by a guard or a branch. */
static void write_gathering(writer *g, int64_t bytes) {
    const gathered *kind = &gathered_kinds[below(g, GS_LENGTH(gathered_kinds))];
    const int64_t scale = kind->size * NUMBER_OF(g, 2, 2, 2, 2, 4, 6, 1) / 2 + (kind->size == 1);
    const int64_t count = (bytes - kind->size) / scale + 1;
    const bool is_signed = one_in(g, 2);
    const int64_t first = NUMBER_OF(g, 0, 0, 9);
    const int64_t bias = write_index(g, first, count - NUMBER_OF(g, 0, 0, 9), is_signed);
    const int64_t offset = NUMBER_OF(g, 0, 64, -3);
    emit(g, "sub.s64 %%array, %%input, %" PRId64 ";", bias * scale + offset);
    if (one_in(g, 4))
        emit(g, "@%%p bra DONE;");
    emit(g, "mul.wide.%c32 %%product, %%index, %d;", is_signed ? 's' : 'u', (int)scale);
    emit(g, "add.s64 %%at, %s;", WORD_OF(g, "%array, %product", "%product, %array"));
    emit(g, "%sld%s%s %s, [%%at+%d];", one_in(g, 6) ? "@!%p " : "", WORD_OF(g, ".global", ""),
         kind->type, kind->registers, (int)offset);
    const char *const reused[] = {"%array", "%product", "%at"};
    for (size_t k = 0; k < GS_LENGTH(reused); k++)
        if (strstr(kind->registers, reused[k]))
            emit(g, "xor.b64 %%d0, %%d0, %s;", reused[k]);
    if (!strstr(kind->registers, "%product") && one_in(g, 5))
        emit(g, "add.s64 %%d0, %%d0, %%product;");
    emit(g, "DONE:");
}

static void write_gather_program(program *p, uint64_t seed) {
    *p = (program){
        .seed = seed, .grid = {GATHER_BLOCKS, 1, 1}, .kernel_count = 1, .buffer_count = 2};
    function f = {.body = {.arena = &p->arena}};
    writer w = {.program = p, .random = sim_mix(seed, 2), .function = &f};
    writer *g = &w;
    g->threads = NUMBER_OF(g, 7, 70, 128, 1024);
    p->block[0] = (uint32_t)g->threads;
    p->block[1] = 1;
    p->block[2] = 1;
    p->buffers[INPUT].size = 2000 + below(g, 100);
    p->buffers[RESULT].size = g->threads * GATHER_BLOCKS * GATHER_RESULT_BYTES;
    p->kernels[0].buffers[RESULT] = RESULT;
    emit(g, ".reg .pred %%p; .reg .b32 %%id, %%index, %%v<3>;");
    emit(g, ".reg .b64 %%input, %%array, %%product, %%at, %%d0, %%out;");
    emit(g, "ld.param.u64 %%input, [input]; ld.param.u64 %%out, [result];");
    emit(g, "mov.u32 %%v0, %%ctaid.x; mov.u32 %%v1, %%ntid.x; mov.u32 %%v2, %%tid.x;");
    emit(g, "mad.lo.u32 %%id, %%v0, %%v1, %%v2; cvt.u64.u32 %%d0, %%id;");
    write_gathering(g, p->buffers[INPUT].size);
    emit(g, "mad.wide.u32 %%out, %%id, %d, %%out;", GATHER_RESULT_BYTES);
    emit(g, "st.global.v4.u32 [%%out], {%%index, %%v0, %%v1, %%v2};");
    emit(g, "st.global.u64 [%%out+16], %%d0; ret;");
    p->text = TEXT(g,
                   ".version 9.0\n.target sm_75\n.address_size 64\n"
                   ".entry kernel0(.param .u64 input, .param .u64 result, .param .u64 scratch,\n"
                   "               .param .u64 counters, .param .u64 hashes) {\n%s}\n",
                   gs_text_string(&f.body));
}

#endif
