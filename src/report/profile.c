/* Finishes a profile whose records have been read: adds up each kernel's lines, and puts the
 * kernels and their lines in order, with the most wasteful first. */
#include "report/profile.h"

#include "report/source.h"

#include <stdlib.h>
#include <string.h>

#define AS_STRING(name) #name,
const char *const report_counter_names[] = {REPORT_COUNTERS(AS_STRING)};
const char *const report_maximum_names[] = {REPORT_MAXIMA(AS_STRING)};

double report_efficiency(const uint64_t *counts, report_direction direction) {
    const uint64_t sectors = counts[COUNT_global_load_sectors + direction];
    if (!sectors)
        return -1;
    return (double)counts[COUNT_global_load_bytes + direction] /
           (REPORT_SECTOR_BYTES * (double)sectors);
}

double report_active_lanes(const uint64_t *counts) {
    if (!counts[COUNT_instructions])
        return -1;
    return (double)counts[COUNT_thread_instructions] / (double)counts[COUNT_instructions];
}

/* A request needs at least one sector, however little it asks for. */
static uint64_t needless_sectors(const uint64_t *counts, report_direction direction) {
    const uint64_t bytes = counts[COUNT_global_load_bytes + direction];
    const uint64_t requests = counts[COUNT_global_load_requests + direction];
    const uint64_t filled = (bytes + REPORT_SECTOR_BYTES - 1) / REPORT_SECTOR_BYTES;
    const uint64_t needed = filled > requests ? filled : requests;
    return counts[COUNT_global_load_sectors + direction] - needed;
}

uint64_t report_excess(const uint64_t *counts) {
    uint64_t excess = counts[COUNT_divergent_branches] + counts[COUNT_atomic_conflicts] +
                      counts[COUNT_constant_load_replays];
    for (report_direction direction = REPORT_LOADS; direction < REPORT_DIRECTIONS; direction++) {
        excess += needless_sectors(counts, direction);
        excess += counts[COUNT_shared_load_conflicts + direction];
        excess += counts[COUNT_local_load_bytes + direction] / REPORT_SECTOR_BYTES;
    }
    return excess;
}

static int greater_first(uint64_t a, uint64_t b) {
    if (a == b)
        return 0;
    return a > b ? -1 : 1;
}

static int worst_first(const uint64_t *a, const uint64_t *b) {
    const int order = greater_first(report_excess(a), report_excess(b));
    return order ? order : greater_first(a[COUNT_instructions], b[COUNT_instructions]);
}

static int compare_lines(const void *first, const void *second) {
    const report_line *a = *(report_line *const *)first;
    const report_line *b = *(report_line *const *)second;
    const int order = worst_first(a->counts, b->counts);
    if (order)
        return order;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return strcmp(a->file, b->file);
}

static int compare_kernels(const void *first, const void *second) {
    const report_profiled *a = *(report_profiled *const *)first;
    const report_profiled *b = *(report_profiled *const *)second;
    const int order = worst_first(a->counts, b->counts);
    return order ? order : strcmp(a->run.symbol, b->run.symbol);
}

static void finish_kernel(report_profile *p, report_profiled *kernel, gs_dict *files) {
    for (size_t k = 0; k < kernel->line_count; k++) {
        report_line *line = kernel->lines[k];
        if (!*line->text)
            line->text = report_source_line(files, line->file, (int64_t)line->line);
        for (int c = 0; c < REPORT_COUNTER_COUNT; c++)
            kernel->counts[c] += line->counts[c];
    }
    if (kernel->line_count)
        qsort(kernel->lines, kernel->line_count, sizeof *kernel->lines, compare_lines);
    report_find_occupancy(p->gpu, kernel);
    report_advise(p, kernel);
}

gs_status report_finish_profile(report_profile *p) {
    gs_dict files = {.arena = &p->arena};
    for (size_t k = 0; k < p->kernel_count; k++)
        finish_kernel(p, p->kernels[k], &files);
    if (p->kernel_count)
        qsort(p->kernels, p->kernel_count, sizeof *p->kernels, compare_kernels);
    return gs_arena_status(&p->arena);
}
