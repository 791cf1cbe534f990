/* What the observers of a simulated device are told. */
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
    const sim_location *locations[4];
    for (size_t k = 0, count = sim_call_stack(frame, i, locations, 4); k < count; k++)
        gs_text_format(&log_text, " %s:%u", locations[k]->file, locations[k]->line);
    gs_text_add(&log_text, "\n");
}

static void on_allocate(void *self, sim_allocation *a, const sim_host_stack *host) {
    gs_text_format(self, "allocate %d, %s\n", (int)a->size, host && host->count > 2 ? "host" : "?");
}

static void on_free(void *self, sim_allocation *a, const sim_host_stack *host) {
    gs_text_format(self, "free %d, %s\n", (int)a->size, host ? "host" : "device");
}

static const char *name_of(const sim_submission *submission) {
    if (submission->launch)
        return submission->launch->kernel->name;
    if (submission->copy)
        return "copy";
    return submission->freed ? "free" : "other";
}

static void on_submit(void *self, sim_point at, const sim_submission *submission,
                      const sim_host_stack *host) {
    gs_text_format(self, "submit %d.%d %s\n", (int)at.stream, (int)at.count,
                   host ? name_of(submission) : "?");
}

static void on_order(void *self, sim_point at, sim_point after) {
    gs_text_format(self, "%d.%d follows %d.%d\n", (int)at.stream, (int)at.count, (int)after.stream,
                   (int)after.count);
}

static void on_range(void *self, const sim_range_access *a) {
    gs_text_format(self, "agent %d in stream %d copies %d bytes from an allocation of %d to %s\n",
                   a->agent, (int)a->point.stream, (int)a->width, (int)a->read->region.size,
                   a->written->region.size ? "another" : "pageable memory");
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

enum { THREADS = 40 };

/* Each test has a device of its own, with the kernel loaded. */
typedef struct fixture {
    gsim_device *device;
    gsim_kernel *kernel;
    gsim_stream *created, *legacy;
} fixture;

static int set_up(void **state) {
    fixture *f = calloc(1, sizeof *f);
    gsim_program *program = NULL;
    *state = f;
    return !f || gsim_device_create(&f->device) || gsim_start(f->device, 0) ||
           gsim_program_load(f->device, &program, (const char *[]){text}, 1, 0) ||
           gsim_program_kernel(program, 0, "k", &f->kernel) ||
           gsim_stream_create(f->device, &f->created, 0) ||
           gsim_stream_find(f->device, NULL, &f->legacy);
}

static int tear_down(void **state) {
    fixture *f = *state;
    gsim_device_destroy(f->device);
    free(f);
    gs_arena_free(&arena);
    log_text = (gs_text){.arena = &arena};
    return 0;
}

static void launch(const fixture *f, void *out) {
    const gsim_config config = {
        .grid = {1, 1, 1}, .block = {THREADS, 1, 1}, .values = (void *[]){&out}};
    assert_false(gsim_launch(f->created, f->kernel, &config));
}

static void *allocate(const fixture *f, size_t words) {
    void *data = NULL;
    assert_false(gsim_allocate(f->device, &data, words * sizeof(uint32_t), GSIM_DEVICE, 0));
    return data;
}

static void every_kind_of_event(void **state) {
    const fixture *f = *state;
    sim_observer observer = {.self = &log_text,
                             .traces_all = true,
                             .allocate = on_allocate,
                             .free = on_free,
                             .submit = on_submit,
                             .order = on_order,
                             .range = on_range,
                             .instruction = on_instruction,
                             .access = on_access,
                             .fence = on_fence,
                             .call = on_call,
                             .collective = on_collective,
                             .arrive = on_arrive,
                             .barrier = on_barrier};
    uint32_t out[THREADS - 2]; /* so that two lanes are stray */
    assert_true(sim_attach(f->device, &observer));
    void *data = allocate(f, GS_LENGTH(out));
    launch(f, data);
    const gsim_copy download = {.to = {.data = out},
                                .from = {.data = data},
                                .width = sizeof out,
                                .rows = 1,
                                .slices = 1,
                                .call = GSIM_CALL_COPY};
    assert_false(gsim_transfer(f->legacy, &download));
    assert_false(gsim_free(f->device, data, 1 << GSIM_DEVICE, f->legacy));
    sim_detach(f->device, &observer);
    for (uint32_t k = 0; k < GS_LENGTH(out); k++)
        assert_int_equal(out[k], k ^ 1);
    assert_true(f->kernel->code.entry->register_bytes < 8 * 4 * SIM_LANES);
    assert_string_equal(
        gs_text_string(&log_text),
        "allocate 152, host\n"
        "submit 1.1 k\n"
        "call k ffffffff\n"
        "1 results, 3 sources, the first 9 in lane 9\n"
        "fence 0 ffffffff, scope 3\n"
        "bra for 1f\n"
        "call wait ffffffe0\n"
        "call wait 1f\n"
        "warp 0 lanes ffffffe0 at 0 header.h:7 k.cu:20\n"
        "warp 0 lanes 1f at 0 header.h:7 k.cu:30\n"
        "write tile of 256, bank 3, lanes ff, stray 0, order 0, scope 0 k.cu:10\n"
        "fence 1 ff, scope 3\n"
        "warp 1 lanes ff at 0 header.h:7 k.cu:20\n"
        "block 0 opens 0 for 3\n"
        "shfl.sync.bfly.b32 0 ffffffff\n"
        "shfl.sync.bfly.b32 1 ff\n"
        "write memory of 152, bank 0, lanes ff, stray c0, order 4, scope 3 header.h:8 k.cu:40\n"
        "2.1 follows 1.1\n"
        "submit 2.2 copy\n"
        "agent 1 in stream 2 copies 152 bytes from an allocation of 152 to pageable memory\n"
        "0.0 follows 2.2\n"
        "submit 2.3 free\n"
        "free 152, host\n");
}

/* An observer that counts what it hears, and puts itself in its slot of all that it meets. */
typedef struct counter {
    sim_observer observer;
    char name;
    bool traces_second_warp;
    int instructions[2]; /* of each warp */
    int direct_accesses; /* the load of the parameter */
    int other_accesses;
    int slots_found_empty;
} counter;

static void claim_slot(counter *c, void **slot) {
    c->slots_found_empty += *slot == NULL;
    if (*slot && *slot != c)
        gs_text_add(&log_text, "(a slot is shared)");
    *slot = c;
}

static void count_launch(void *self, sim_point point, sim_launch *launch) {
    counter *c = self;
    (void)point;
    gs_text_format(&log_text, "%c", c->name);
    claim_slot(c, &SIM_SLOT(launch, &c->observer));
    claim_slot(c, &SIM_SLOT(launch->kernel, &c->observer));
    claim_slot(c, &SIM_SLOT((sim_code *)launch->kernel->code.entry, &c->observer));
}

static void count_call(void *self, sim_warp *w, sim_frame *frame, uint32_t mask) {
    counter *c = self;
    (void)mask;
    if (c->traces_second_warp && w->index == 1 && !frame->parent)
        sim_trace_warp(w, &c->observer);
}

static void count_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                              uint32_t mask) {
    counter *c = self;
    (void)i;
    (void)active;
    (void)mask;
    c->instructions[w->index]++;
}

static bool count_access(void *self, sim_warp *w, const sim_access *a) {
    counter *c = self;
    const sim_region *region = &a->pieces[0].region;
    (void)w;
    if (a->agent != SIM_AGENT_LANES || a->proxy != SIM_PROXY_GENERIC)
        gs_text_add(&log_text, "(wrong agent or proxy)");
    if (region->space == PTX_PARAM)
        c->direct_accesses++;
    else
        c->other_accesses++;
    if (region->allocation)
        claim_slot(c, &SIM_SLOT(region->allocation, &c->observer));
    return false;
}

static void attach_counter(const fixture *f, counter *c, char name, bool traces_all) {
    *c = (counter){.name = name,
                   .observer = {.self = c,
                                .traces_all = traces_all,
                                .launch_begin = count_launch,
                                .call = count_call,
                                .instruction = count_instruction,
                                .access = count_access}};
    assert_true(sim_attach(f->device, &c->observer));
}

static void each_observer_traces_for_itself(void **state) {
    const fixture *f = *state;
    counter all;
    counter one;
    counter none;
    attach_counter(f, &none, 'n', false);
    attach_counter(f, &all, 'a', true);
    attach_counter(f, &one, 'o', false);
    one.traces_second_warp = true;
    launch(f, allocate(f, THREADS));
    sim_detach(f->device, &none.observer);
    sim_detach(f->device, &all.observer);
    sim_detach(f->device, &one.observer);

    assert_string_equal(gs_text_string(&log_text), "nao");
    assert_true(all.instructions[0] > 0 && all.instructions[1] > 0);
    assert_int_equal(one.instructions[0], 0);
    assert_int_equal(one.instructions[1], all.instructions[1]);
    assert_int_equal(none.instructions[0] + none.instructions[1], 0);
    assert_int_equal(all.direct_accesses, 2);
    assert_int_equal(one.direct_accesses, 1);
    assert_int_equal(none.direct_accesses, 0);
    assert_int_equal(all.other_accesses, 4);
    assert_int_equal(none.other_accesses, 4);
}

static void a_slot_is_empty_for_its_next_observer(void **state) {
    const fixture *f = *state;
    void *data = allocate(f, THREADS);
    counter first;
    counter second;
    counter third;
    attach_counter(f, &first, '1', false);
    attach_counter(f, &second, '2', false);
    launch(f, data);
    sim_detach(f->device, &first.observer);
    attach_counter(f, &third, '3', false);
    launch(f, data);
    sim_detach(f->device, &second.observer);
    sim_detach(f->device, &third.observer);

    assert_string_equal(gs_text_string(&log_text), "1223");
    assert_int_equal(third.observer.slot, first.observer.slot);
    /* The launch, the kernel, its code and the allocation; only a launch is new each time. */
    assert_int_equal(first.slots_found_empty, 4);
    assert_int_equal(second.slots_found_empty, 5);
    assert_int_equal(third.slots_found_empty, 4);
}

static void a_stray_lane_faults_unless_an_observer_takes_it(void **state) {
    const fixture *f = *state;
    void *data = allocate(f, THREADS - 1);
    sim_observer tolerant = {.self = &log_text, .access = on_access};
    counter strict;
    assert_true(sim_attach(f->device, &tolerant));
    attach_counter(f, &strict, 's', false);
    launch(f, data);
    assert_int_equal(gsim_stream_synchronize(f->created), CUDA_SUCCESS);
    sim_detach(f->device, &tolerant);
    launch(f, data);
    assert_int_equal(gsim_stream_synchronize(f->created), CUDA_ERROR_ILLEGAL_ADDRESS);
    sim_detach(f->device, &strict.observer);
}

static void a_full_list_takes_no_more(void **state) {
    const fixture *f = *state;
    sim_observer observers[SIM_MAX_OBSERVERS + 1] = {{.wants_debug_code = true}};
    for (int k = 0; k <= SIM_MAX_OBSERVERS; k++)
        assert_int_equal(sim_attach(f->device, &observers[k]), k < SIM_MAX_OBSERVERS);
    assert_true(gsim_wants_debug_code(f->device));
    for (int k = 0; k < SIM_MAX_OBSERVERS; k++)
        sim_detach(f->device, &observers[k]);
    assert_false(gsim_wants_debug_code(f->device));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_kind_of_event), TEST(each_observer_traces_for_itself),
        TEST(a_slot_is_empty_for_its_next_observer),
        TEST(a_stray_lane_faults_unless_an_observer_takes_it), TEST(a_full_list_takes_no_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
