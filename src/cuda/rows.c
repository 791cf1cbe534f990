/* Plans kernels/device/map_rows.cu: describes a row program and its layout in macros, takes the
 * scratch memory that long rows need, and adds the launches. */
#include "base/integer.h"
#include "cuda/row_layout.h"

#include <inttypes.h>

static int role_of(const gs_row_program *program, int symbol) {
    return symbol < program->job.operand_count ? (int)program->job.operands[symbol].role : 0;
}

/* Appends the entry of GS_PACK_SYMBOLS for one symbol. */
static void add_pack_symbol(gs_text *out, const gs_row_layout *layout, int k, int64_t spill_at) {
    const gs_row_program *program = layout->program;
    const gs_row_symbol *symbol = &program->symbols[k];
    const int role = role_of(program, k);
    int count = layout->pack;
    int alignment = 1;
    bool is_shared = false;
    if (role) {
        const gs_operand *operand = &program->job.operands[k];
        count = operand->strides[program->job.ndim - 1] ? layout->pack : 1;
        alignment = role == GS_INDEX ? 1 : gs_row_alignment(layout, operand);
        is_shared = role == GS_INDEX || gs_row_is_shared(program, operand);
    }
    gs_text_format(out, " X(%d, %d, %#" PRIx64 "ull, %#" PRIx64 "ull, %d, %d, %d, %" PRId64 ")", k,
                   role, symbol->loads, symbol->stores, count, alignment, is_shared, spill_at);
}

static void define_symbols(gs_text *out, const gs_row_layout *layout, bool spills) {
    const gs_row_program *program = layout->program;
    gs_text_add(out, "#define GS_ROW_SYMBOLS(X)");
    for (int k = 0; k < program->symbol_count; k++)
        if (!program->symbols[k].varies)
            gs_text_format(out, " X(%d, %d)", k, role_of(program, k));
    gs_text_add(out, "\n#define GS_PACK_SYMBOLS(X)");
    int64_t spilled = 0;
    for (int k = 0; k < program->symbol_count; k++) {
        bool is_spilled = spills && gs_row_is_carried(program, k);
        if (program->symbols[k].varies)
            add_pack_symbol(out, layout, k, is_spilled ? spilled : -1);
        spilled += is_spilled ? program->symbols[k].size : 0;
    }
    gs_text_add(out, "\n#define GS_ARGUMENTS");
    for (int k = 0; k < program->symbol_count; k++)
        gs_text_format(out, " , GS_OF_%s(%d)", program->symbols[k].varies ? "PACK" : "ROW", k);
    gs_text_add(out, "\n");
}

static void define_folds(gs_text *out, const gs_row_program *program) {
    static const char *const combines[] = {
        [GS_OP_SUM] = "add", [GS_OP_MIN] = "min", [GS_OP_MAX] = "max"};
    static const char *const identities[] = {
        [GS_OP_SUM] = "of(0)", [GS_OP_MIN] = "highest()", [GS_OP_MAX] = "lowest()"};
    gs_text_add(out, "#define GS_FOLDS(X)");
    for (int k = 0; k < program->fold_count; k++) {
        const gs_row_fold *fold = &program->folds[k];
        const char *type = gs_dtypes[fold->dtype].name;
        bool is_in_row_math = fold->dtype == GS_F32 && fold->op != GS_OP_SUM;
        gs_text_format(out, " X(%d, %d, %d, %d, gs_%s_%s%s, gs_%s_%s)", k, fold->step, fold->term,
                       fold->total, type, is_in_row_math ? "fold_" : "", combines[fold->op], type,
                       identities[fold->op]);
    }
    gs_text_add(out, "\n");
}

static void define_steps(gs_text *out, const gs_row_program *program) {
    const int length = program->job.operand_count - 1; /* stands in for a missing test */
    gs_text_add(out, "#define GS_STEPS(X)");
    for (int k = 0; k < program->step_count; k++) {
        const gs_row_step *step = &program->steps[k];
        bool has_test = step->test != GS_ROW_NONE;
        int next = step->again == GS_ROW_NONE ? k + 1 : step->again;
        gs_text_format(out, " X(%d, %d, %d, %d, %d, %d)", k, step->has_pass, has_test,
                       has_test ? step->test : length, has_test ? step->exit : next, next);
    }
    gs_text_format(out, "\n#define GS_END step%d\n", program->step_count);
}

/* Whether a team that has no row may run the last row's passes too, or there is no such team. It
 * may not if that row's own team could be writing what it reads. */
static bool may_repeat(const gs_row_layout *layout) {
    const gs_row_program *program = layout->program;
    const gs_operand *operands = program->job.operands;
    const gs_operand *end = operands + program->job.operand_count;
    if (layout->extent.rows % (uint64_t)(layout->threads / layout->y) == 0)
        return true;
    for (const gs_operand *output = operands; output < end; output++)
        for (const gs_operand *input = operands; input < end; input++)
            if ((output->role & GS_WRITE) && (input->role & GS_READ) && output->data == input->data)
                return false;
    return !program->has_effects;
}

static void define_prefetching(gs_launcher *launcher, const gs_row_layout *layout) {
    const gs_row_program *program = layout->program;
    const gs_tuning *tuning = &launcher->tuning;
    const bool is_held = layout->mode == GS_ROW_HELD && !program->across && !program->has_loops;
    /* The length of a tile stands for that of a row, so that no more kernels are compiled. */
    const int64_t tile = layout->cluster * layout->y * layout->unroll * layout->pack;
    const bool prefetches = is_held && layout->pack > 1 && layout->y >= GS_WARP &&
                            2 * layout->y >= tuning->rows_threads;
    gs_launcher_prefetch(launcher, prefetches ? tuning->rows_ahead_kib : 0, tile,
                         layout->element_bytes);
}

static void define_layout(gs_launcher *launcher, const gs_row_layout *layout) {
    enum { MOST_RESIDENT_BLOCKS = 16 }; /* on the oldest GPU */
    const gs_row_program *program = layout->program;
    const bool is_skewed = layout->skewed_by != GS_ROW_NONE;
    const int64_t resident = launcher->tuning.rows_resident_threads / layout->threads;
    gs_launcher_define(launcher, "MODE", layout->mode);
    gs_launcher_define(launcher, "KEPT", program->kept);
    gs_launcher_define(launcher, "HAS_LOOPS", program->has_loops);
    gs_launcher_define(launcher, "MAY_REPEAT", may_repeat(layout));
    gs_launcher_define(launcher, "X", layout->x);
    gs_launcher_define(launcher, "Y", layout->y);
    gs_launcher_define(launcher, "CLUSTER", layout->cluster);
    gs_launcher_define(launcher, "PACK", layout->pack);
    gs_launcher_define(launcher, "UNROLL", layout->unroll);
    gs_launcher_define(launcher, "FULL_PACKS", layout->full_packs);
    gs_launcher_define(launcher, "RAGGED", is_skewed);
    gs_launcher_define(launcher, "SKEWED_BY", layout->skewed_by);
    gs_launcher_define(launcher, "SKEWED_SIZE",
                       is_skewed ? program->job.operands[layout->skewed_by].size : 1);
    gs_launcher_define(launcher, "PARTIAL_BYTES", layout->partial_bytes);
    gs_launcher_define(launcher, "MIN_BLOCKS",
                       program->job.is_costly ? 1 : gs_clamp(resident, 1, MOST_RESIDENT_BLOCKS));
}

static gs_status take_scratch(gs_call *call, gs_row_layout *layout, int64_t spilled_bytes) {
    gs_row_extent *extent = &layout->extent;
    if (spilled_bytes) {
        int64_t tile = layout->threads * layout->unroll * layout->pack;
        int64_t elements = extent->groups * (int64_t)extent->tiles * tile;
        if (elements > GS_MAX_BYTES / spilled_bytes)
            return gs_fail_memory();
        GS_TRY(gs_call_scratch(call, elements * spilled_bytes, &extent->spilled));
    }
    if (layout->mode != GS_ROW_SPLIT)
        return GS_OK;
    int64_t slots = (int64_t)layout->program->fold_count * extent->groups * (extent->chunks + 1);
    char *arrived;
    GS_TRY(gs_call_scratch(call, gs_larger(slots, 1) * layout->x * layout->partial_bytes,
                           &extent->partials));
    GS_TRY(gs_cuda_zeroed_scratch(call, extent->groups * (int64_t)sizeof(unsigned), &arrived));
    extent->arrived = (unsigned *)arrived;
    return GS_OK;
}

static gs_status add_launch(gs_launcher *launcher, const gs_row_layout *layout) {
    gs_launcher_pass_scalars(launcher);
    GS_PASS_COPY(launcher, layout->extent);
    return gs_launcher_add(launcher, (int64_t)layout->extent.groups * layout->extent.chunks *
                                         layout->cluster);
}

/* Adds a launch for each pass. All have the geometry that compiling passed to the first. */
static gs_status add_split_launches(gs_launcher *launcher, gs_row_layout *layout) {
    const gs_row_program *program = layout->program;
    void *geometry = launcher->values[0];
    int last = program->step_count - 1;
    while (!program->steps[last].has_pass)
        last--;
    for (int step = 0; step <= last; step++) {
        layout->extent.step = step;
        layout->extent.is_last = step == last;
        launcher->values[0] = geometry;
        if (program->steps[step].has_pass)
            GS_TRY(add_launch(launcher, layout));
    }
    return GS_OK;
}

gs_status gs_cuda_map_rows(gs_call *call, const gs_row_program *program) {
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &program->job));
    gs_row_layout layout = gs_row_choose_layout(program, &launcher);
    const bool spills = layout.mode != GS_ROW_HELD && !program->can_replay;
    const int64_t spilled_bytes = spills ? gs_row_carried_bytes(program) : 0;
    GS_TRY(take_scratch(call, &layout, spilled_bytes));
    define_layout(&launcher, &layout);
    define_prefetching(&launcher, &layout);
    gs_launcher_define(&launcher, "CAN_REPLAY", program->can_replay);
    gs_launcher_define(&launcher, "SPILLED_BYTES", spilled_bytes);
    define_symbols(&launcher.prelude, &layout, spills);
    define_folds(&launcher.prelude, program);
    define_steps(&launcher.prelude, program);
    GS_TRY(gs_launcher_compile(&launcher, "map_rows", "#include \"gs_row_math.cuh\"\n",
                               (int)layout.threads));
    return layout.mode == GS_ROW_SPLIT ? add_split_launches(&launcher, &layout)
                                       : add_launch(&launcher, &layout);
}
