/* A profile as annotated source. */
#include "report/profile.h"
#include "report/source.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_LINES = 12 };

static const char *grouped(gs_arena *arena, uint64_t n) {
    return n < 1000 ? gs_format(arena, "%" PRIu64, n)
                    : gs_format(arena, "%s,%03d", grouped(arena, n / 1000), (int)(n % 1000));
}

static const char *counted(gs_arena *arena, uint64_t n, const char *noun) {
    return gs_format(arena, "%s %s%s", grouped(arena, n), noun, n == 1 ? "" : "s");
}

static void GS_PRINTF(4, 5)
    add_row(gs_text *out, int indent, const char *label, const char *format, ...) {
    va_list list;
    va_start(list, format);
    gs_text_format(out, "%*s%-15s", indent, "", label);
    report_add_plain(out, gs_vformat(out->arena, format, list));
    gs_text_add(out, "\n");
    va_end(list);
}

static void add_counts(gs_text *out, int indent, const uint64_t *c) {
    gs_arena *a = out->arena;
    for (int k = 0; k < 2; k++)
        if (c[COUNT_global_load_requests + k])
            add_row(out, indent, k ? "global stores" : "global loads", "%s, %s, %.0f%% efficient",
                    counted(a, c[COUNT_global_load_requests + k], "request"),
                    counted(a, c[COUNT_global_load_sectors + k], "sector"),
                    100 * report_efficiency(c, k));
    for (int k = 0; k < 2; k++)
        if (c[COUNT_shared_load_requests + k])
            add_row(out, indent, k ? "shared stores" : "shared loads", "%s, %s",
                    counted(a, c[COUNT_shared_load_requests + k], "request"),
                    counted(a, c[COUNT_shared_load_conflicts + k], "bank conflict"));
    if (c[COUNT_local_load_requests] + c[COUNT_local_store_requests])
        add_row(out, indent, "local memory", "%s read, %s written",
                counted(a, c[COUNT_local_load_bytes], "byte"),
                grouped(a, c[COUNT_local_store_bytes]));
    if (c[COUNT_constant_load_replays])
        add_row(out, indent, "constant loads", "%s, %s",
                counted(a, c[COUNT_constant_load_requests], "request"),
                counted(a, c[COUNT_constant_load_replays], "replay"));
    if (c[COUNT_atomic_requests])
        add_row(out, indent, "atomics", "%s global, %s shared, %s behind another lane",
                grouped(a, c[COUNT_global_atomics]), grouped(a, c[COUNT_shared_atomics]),
                grouped(a, c[COUNT_atomic_conflicts]));
    if (c[COUNT_divergent_branches])
        add_row(out, indent, "branches", "%s of %s diverge",
                grouped(a, c[COUNT_divergent_branches]), grouped(a, c[COUNT_branches]));
    if (c[COUNT_instructions])
        add_row(out, indent, "instructions", "%s, with %.1f of 32 lanes active%s",
                grouped(a, c[COUNT_instructions]),
                (double)c[COUNT_thread_instructions] / (double)c[COUNT_instructions],
                c[COUNT_double_instructions]
                    ? gs_format(a, "; %s in double", grouped(a, c[COUNT_double_instructions]))
                    : "");
}

static void add_advice(gs_text *out, int indent, const report_profiled *kernel,
                       const report_line *line) {
    for (const report_advice *each = kernel->advice; each; each = each->next)
        if (each->line == line)
            add_row(out, indent, "advice", "%s.", each->message);
}

static bool has_advice(const report_profiled *kernel, const report_line *line) {
    const report_advice *each = kernel->advice;
    while (each && each->line != line)
        each = each->next;
    return each != NULL;
}

static void add_lines(gs_text *out, const report_profiled *kernel) {
    for (size_t k = 0, shown = 0; k < kernel->line_count; k++) {
        const report_line *l = kernel->lines[k];
        uint64_t requests = l->counts[COUNT_atomic_requests];
        for (int j = 0; j < 2; j++)
            requests += l->counts[COUNT_global_load_requests + j] +
                        l->counts[COUNT_shared_load_requests + j];
        if (!has_advice(kernel, l) &&
            (shown >= SHOWN_LINES || !(requests || report_excess(l->counts))))
            continue;
        gs_text_add(out, "\n  ");
        report_add_plain(out,
                         gs_format(out->arena, "%s:%" PRIu64 " | %s", report_short_path(l->file),
                                   l->line, l->text + strspn(l->text, " \t")));
        gs_text_add(out, "\n");
        add_counts(out, 6, l->counts);
        add_advice(out, 6, kernel, l);
        shown++;
    }
}

static void add_kernel(gs_text *out, const report_gpu *gpu, const report_profiled *kernel) {
    const report_launches *run = &kernel->run;
    const report_usage *u = &kernel->usage;
    const uint64_t *most = run->maxima;
    gs_arena *a = out->arena;
    report_add_plain(out, gs_format(a, "kernel %s: %s launch%s, %s %s of %s", run->name,
                                    grouped(a, run->launches), run->launches == 1 ? "" : "es",
                                    run->launches == 1 ? "with" : "the largest with",
                                    counted(a, run->most_blocks, "block"),
                                    counted(a, run->block_threads, "thread")));
    gs_text_add(out, "\n");
    add_counts(out, 2, kernel->counts);
    add_row(out, 2, "one thread", "at most %s and %s of global memory, %s and %s of shared",
            counted(a, most[COUNT_max_global_reads_per_thread], "read"),
            counted(a, most[COUNT_max_global_writes_per_thread], "write"),
            grouped(a, most[COUNT_max_shared_reads_per_thread]),
            grouped(a, most[COUNT_max_shared_writes_per_thread]));
    if (most[COUNT_max_atomics_per_address])
        add_row(out, 2, "one address", "at most %s in a launch",
                counted(a, most[COUNT_max_atomics_per_address], "global atomic"));
    if (u->unknown)
        add_row(out, 2, "occupancy", "not known: %s", u->unknown);
    else
        add_row(
            out, 2, "occupancy",
            "%.0f%% on the %s, limited by %s; %d registers, %d bytes spilled, %s of shared memory",
            100 * u->occupancy, gpu->name, u->limit, u->taken.registers, u->taken.spill_store_bytes,
            counted(a, u->taken.shared_bytes + run->shared_bytes, "byte"));
    add_advice(out, 2, kernel, NULL);
    add_lines(out, kernel);
    gs_text_add(out, "\n");
}

const char *report_profile_text(report_profile *p) {
    gs_text out = {&p->arena};
    for (size_t k = 0; k < p->kernel_count; k++)
        add_kernel(&out, p->gpu, p->kernels[k]);
    for (size_t k = 0; k < p->refusals.count; k++) {
        report_add_plain(
            &out, gs_format(&p->arena, "gridstride: could not profile %s", p->refusals.items[k]));
        gs_text_add(&out, "\n");
    }
    if (p->is_incomplete)
        gs_text_add(&out, "gridstride: the profiler ran out of memory, and stopped early\n");
    if (p->kernel_count)
        gs_text_format(&out,
                       "gridstride: %s profiled. These are counts, and say nothing of time.\n",
                       counted(&p->arena, p->kernel_count, "kernel"));
    else
        gs_text_add(&out, "gridstride: no kernel ran on the simulator, so none was profiled\n");
    return gs_text_string(&out);
}
