/* What an observer of the simulator is told. */
#include "sim/observer.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const char text[] =
    ".version 9.0 .target sm_75 .address_size 64\n"
    ".shared .align 4 .b8 odd[12]; .shared .align 4 .b8 tile[256];\n"
    ".func wait() { .loc 2 7 1\n bar.sync 0; ret; }\n"
    ".entry k(.param .u64 out) { .reg .b32 %r<99>; .reg .b64 %at; .reg .pred %p;\n"
    "  .loc 1 10 1\n mov.u32 %r1, %tid.x; mov.u32 %r2, odd; mov.u32 %r2, tile;\n"
    "  mad.lo.u32 %r3, %r1, 4, %r2; st.shared.u32 [%r3], %r1; membar.gl;\n"
    "  setp.lt.u32 %p, %r1, 5; @%p bra other;\n"
    "  .loc 1 20 1\n call wait; bra done;\n"
    "  other: .loc 1 30 1\n call wait;\n"
    "  done: ld.param.u64 %at, [out]; mad.wide.u32 %at, %r1, 4, %at;\n"
    "  shfl.sync.bfly.b32 %r4, %r1, 1, 31, -1;\n"
    "  .loc 1 40 1\n .loc 2 8 1, function_name f, inlined_at 1 40 1\n"
    "  st.release.gpu.global.u32 [%at], %r4; }\n"
    ".file 1 \"k.cu\" .file 2 \"header.h\"\n";

static gs_arena arena;
static gs_text log_text = {&arena};

static void note_stack(const sim_frame *frame, const sim_instruction *i) {
    const sim_place *places[4];
    for (size_t k = 0, count = sim_call_stack(frame, i, places, 4); k < count; k++)
        gs_text_format(&log_text, " %s:%u", places[k]->file, places[k]->line);
    gs_text_add(&log_text, "\n");
}

static void on_allocate(void *self, sim_allocation *a, const sim_host_stack *host) {
    gs_text_format(self, "allocate %d, %s\n", (int)a->size, host && host->count > 2 ? "host" : "?");
}

static void on_free(void *self, sim_allocation *a, const sim_host_stack *host) {
    gs_text_format(self, "free %d, %s\n", (int)a->size, host ? "host" : "device");
}

static void on_submit(void *self, sim_point at, const sim_work *work, const sim_host_stack *host) {
    gs_text_format(self, "submit %d.%d %s\n", (int)at.stream, (int)at.count,
                   !host          ? "?"
                   : work->launch ? work->launch->kernel->name
                   : work->copy   ? "copy"
                   : work->freed  ? "free"
                                  : "other");
}

static void on_order(void *self, sim_point at, sim_point after) {
    gs_text_format(self, "%d.%d follows %d.%d\n", (int)at.stream, (int)at.count, (int)after.stream,
                   (int)after.count);
}

static void on_copy(void *self, sim_point at, const gsim_copy *copy) {
    gs_text_format(self, "copy %d in %d\n", (int)copy->width, (int)at.stream);
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    if (w->index == 0 && mask != active)
        gs_text_format(self, "%s for %x\n", i->opcode, mask);
    if (w->index == 0 && strcmp(i->opcode, "mad.lo.u32") == 0)
        gs_text_format(self, "%d results, %d sources, the first %d in lane 9\n", i->result_count,
                       i->source_count, (int)sim_get_lane(w, i->sources[0], 9));
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    const sim_instruction *i = a->instruction;
    const sim_region *region = &a->pieces[0].region;
    if (i->access == SIM_WRITES && w->index == 1) {
        gs_text_format(self, "write %s of %d, bank %d, lanes %x, stray %x, order %d, scope %d",
                       region->name ? region->name : "memory", (int)region->size,
                       (int)(a->addresses[0] / 4 % 32), a->mask, a->stray, i->order, i->scope);
        note_stack(w->frame, i);
    }
    return true;
}

static void on_fence(void *self, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    gs_text_format(self, "fence %u %x, scope %d\n", w->index, mask, i->scope);
}

static void on_call(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    if (w->index == 0)
        gs_text_format(self, "call %s %x\n", frame->code->name, mask);
}

static void on_collective(void *self, sim_warp *w, const sim_group *group, uint32_t taking_part) {
    gs_text_format(self, "%s %u %x\n", group->next->opcode, w->index, taking_part);
}

static void on_arrive(void *self, sim_warp *w, int barrier) {
    for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
        gs_text_format(self, "warp %u lanes %x at %d", w->index, g->mask, barrier);
        note_stack(g->frame, g->next);
    }
}

static void on_barrier(void *self, sim_block *block, int barrier, uint32_t waiting) {
    gs_text_format(self, "block %d opens %d for %x\n", (int)block->number, barrier, waiting);
}

static void every_kind_of_event(void **state) {
    static const sim_observer observer = {&log_text,
                                          .traces_all = true,
                                          .allocate = on_allocate,
                                          on_free,
                                          on_submit,
                                          on_order,
                                          on_copy,
                                          .instruction = on_instruction,
                                          on_access,
                                          .fence = on_fence,
                                          on_call,
                                          .collective = on_collective,
                                          on_arrive,
                                          on_barrier};
    gsim_program *program = NULL;
    gsim_kernel *kernel = NULL;
    gsim_stream *own = NULL;
    gsim_stream *chief = NULL;
    uint32_t out[38];
    void *data;
    (void)state;
    setenv("GRIDSTRIDE_SIM_SEED", "0", 1);
    assert_false(gsim_start(0) || gsim_program_load(&program, (const char *[]){text}, 1, 0) ||
                 gsim_program_kernel(program, 0, "k", &kernel) || gsim_stream_create(&own, 0) ||
                 gsim_stream_find(NULL, &chief));
    sim_observe(&observer);
    assert_false(gsim_allocate(&data, sizeof out, GSIM_DEVICE, 0));
    assert_false(gsim_launch(own, kernel,
                             &(gsim_config){{1, 1, 1}, {40, 1, 1}, .values = (void *[]){&data}}));
    assert_false(gsim_transfer(
        chief, &(gsim_copy){{out}, {data}, sizeof out, 1, 1, .call = GSIM_CALL_COPY}));
    assert_false(gsim_free(data, 1 << GSIM_DEVICE, chief));
    sim_observe(NULL);
    for (uint32_t k = 0; k < GS_LENGTH(out); k++)
        assert_int_equal(out[k], k ^ 1);
    assert_true(kernel && kernel->code.entry->register_bytes < 8 * 4 * SIM_LANES);
    assert_string_equal(
        gs_text_string(&log_text),
        "allocate 152, host\n"
        "submit 1.1 k\n"
        "call k ffffffff\n"
        "1 results, 3 sources, the first 9 in lane 9\n"
        "fence 0 ffffffff, scope 2\n"
        "bra for 1f\n"
        "call wait ffffffe0\n"
        "call wait 1f\n"
        "warp 0 lanes ffffffe0 at 0 header.h:7 k.cu:20\n"
        "warp 0 lanes 1f at 0 header.h:7 k.cu:30\n"
        "write tile of 256, bank 3, lanes ff, stray 0, order 0, scope 0 k.cu:10\n"
        "fence 1 ff, scope 2\n"
        "warp 1 lanes ff at 0 header.h:7 k.cu:20\n"
        "block 0 opens 0 for 3\n"
        "shfl.sync.bfly.b32 0 ffffffff\n"
        "shfl.sync.bfly.b32 1 ff\n"
        "write memory of 152, bank 0, lanes ff, stray c0, order 4, scope 2 header.h:8 k.cu:40\n"
        "2.1 follows 1.1\n"
        "submit 2.2 copy\n"
        "copy 152 in 2\n"
        "0.0 follows 2.2\n"
        "submit 2.3 free\n"
        "free 152, host\n");
    gsim_program_unload(program);
    gs_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_of_event)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
