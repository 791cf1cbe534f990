#include "report/profile.h"

#include "report/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SPELLED(name) #name,
const char *const report_counter_names[] = {REPORT_COUNTERS(SPELLED)};
const char *const report_maximum_names[] = {REPORT_MAXIMA(SPELLED)};

static const char *join_numbers(gs_arena *arena, const uint64_t *numbers, size_t count) {
    gs_text text = {arena};
    for (size_t k = 0; k < count; k++)
        gs_text_format(&text, "%" PRIu64 " ", numbers[k]);
    return gs_text_string(&text);
}

static uint64_t next_number(const char **text) {
    return strtoull(*text, (char **)text, 10);
}

void report_journal_launches(const report_launches *r) {
    gs_arena arena = {0};
    report_journal_add("ssssnnnnnns", "launches", r->symbol, r->ptx, r->name, r->launches,
                       r->blocks, r->threads, r->most_blocks, r->block_threads, r->shared_bytes,
                       join_numbers(&arena, r->maxima, REPORT_MAXIMUM_COUNT));
    gs_arena_free(&arena);
}

void report_journal_line(const report_launches *r, const report_line *l) {
    gs_arena arena = {0};
    report_journal_add("ssssnssnssnnnsnnn", "line", r->symbol, r->ptx, l->file, l->line, l->text,
                       l->unread, (uint64_t)l->is_removed,
                       join_numbers(&arena, l->counts, REPORT_COUNTER_COUNT), l->global.variable,
                       l->global.cost, l->global.size, l->global.stride, l->shared.variable,
                       l->shared.cost, l->shared.size, l->shared.stride);
    gs_arena_free(&arena);
}

/* A new one is zeroed, and added to the list. */
static void *find_or_add(report_profile *p, const char *key, size_t bytes, void *list,
                         size_t *count) {
    void *found = gs_dict_get(&p->known, key);
    void ***items = list;
    if (found)
        return found;
    void **grown = gs_grow(&p->arena, *items, *count, sizeof found);
    if (!grown || !(found = gs_arena_alloc(&p->arena, bytes)))
        return NULL;
    gs_dict_set(&p->known, key, strlen(key), 0, found);
    *items = grown;
    return grown[(*count)++] = found;
}

static void read_launches(report_launches *run, report_record *record) {
    run->name = report_take(record);
    run->launches += report_take_number(record);
    run->blocks += report_take_number(record);
    run->threads += report_take_number(record);
    uint64_t blocks = report_take_number(record);
    uint64_t threads = report_take_number(record);
    uint64_t shared = report_take_number(record);
    if (blocks * threads > run->most_blocks * run->block_threads) {
        run->most_blocks = blocks;
        run->block_threads = threads;
        run->shared_bytes = shared;
    }
    const char *maxima = report_take(record);
    for (int k = 0; k < REPORT_MAXIMUM_COUNT; k++) {
        uint64_t most = next_number(&maxima);
        run->maxima[k] = most > run->maxima[k] ? most : run->maxima[k];
    }
}

static void read_pattern(report_pattern *worst, report_record *record) {
    report_pattern given = {report_take(record)};
    given.cost = report_take_number(record);
    given.size = report_take_number(record);
    given.stride = report_take_number(record);
    *worst = given.cost >= worst->cost ? given : *worst;
}

static void read_line(report_profile *p, report_profiled *kernel, const char *key,
                      report_record *record) {
    const char *file = report_take(record);
    uint64_t number = report_take_number(record);
    report_line *l = find_or_add(p, gs_format(&p->arena, "%s %s:%" PRIu64, key, file, number),
                                 sizeof *l, &kernel->lines, &kernel->line_count);
    if (!l)
        return;
    l->file = file;
    l->line = number;
    l->text = report_take(record);
    l->unread = report_take(record);
    l->unread = *l->unread ? l->unread : NULL;
    l->is_removed = report_take_number(record);
    const char *counts = report_take(record);
    for (int k = 0; k < REPORT_COUNTER_COUNT; k++)
        l->counts[k] += next_number(&counts);
    read_pattern(&l->global, record);
    read_pattern(&l->shared, record);
}

void report_read_counts(void *profile, report_record *record) {
    report_profile *p = profile;
    const char *type = report_take(record);
    const char *first = report_take(record);
    const char *second = report_take(record);
    const char *key = gs_format(&p->arena, "%s %s", first, second);
    p->known.arena = p->refusals.arena = &p->arena;
    p->is_incomplete |= strcmp(type, "incomplete") == 0;
    if (strcmp(type, "refusal") == 0 && !gs_strings_has(&p->refusals, first))
        gs_strings_add(&p->refusals, first);
    bool is_line = strcmp(type, "line") == 0;
    report_profiled *kernel =
        is_line || strcmp(type, "launches") == 0
            ? find_or_add(p, key, sizeof *kernel, &p->kernels, &p->kernel_count)
            : NULL;
    if (!kernel)
        return;
    kernel->run.symbol = first;
    kernel->run.ptx = second;
    if (is_line)
        read_line(p, kernel, key, record);
    else
        read_launches(&kernel->run, record);
}

double report_efficiency(const uint64_t *counts, int is_store) {
    double sectors = (double)counts[COUNT_global_load_sectors + is_store];
    return sectors > 0 ? (double)counts[COUNT_global_load_bytes + is_store] /
                             (REPORT_SECTOR_BYTES * sectors)
                       : -1;
}

/* A request needs a sector at least, however little it asks for. */
uint64_t report_excess(const uint64_t *c) {
    uint64_t excess =
        c[COUNT_divergent_branches] + c[COUNT_atomic_conflicts] + c[COUNT_constant_load_replays];
    for (int k = 0; k < 2; k++) {
        uint64_t needed =
            (c[COUNT_global_load_bytes + k] + REPORT_SECTOR_BYTES - 1) / REPORT_SECTOR_BYTES;
        needed =
            needed > c[COUNT_global_load_requests + k] ? needed : c[COUNT_global_load_requests + k];
        excess += c[COUNT_global_load_sectors + k] - needed + c[COUNT_shared_load_conflicts + k] +
                  c[COUNT_local_load_bytes + k] / REPORT_SECTOR_BYTES;
    }
    return excess;
}

static int by_counts(const uint64_t *a, const uint64_t *b) {
    uint64_t x = report_excess(a);
    uint64_t y = report_excess(b);
    if (x == y) {
        x = a[COUNT_instructions];
        y = b[COUNT_instructions];
    }
    return (x < y) - (x > y);
}

static int lines_by_excess(const void *a, const void *b) {
    const report_line *x = *(report_line *const *)a;
    const report_line *y = *(report_line *const *)b;
    int order = by_counts(x->counts, y->counts);
    return order                ? order
           : x->line != y->line ? (x->line > y->line) - (x->line < y->line)
                                : strcmp(x->file, y->file);
}

static int kernels_by_excess(const void *a, const void *b) {
    const report_profiled *x = *(report_profiled *const *)a;
    const report_profiled *y = *(report_profiled *const *)b;
    int order = by_counts(x->counts, y->counts);
    return order ? order : strcmp(x->run.symbol, y->run.symbol);
}

gs_status report_finish_profile(report_profile *p) {
    gs_dict files = {&p->arena};
    for (size_t k = 0; k < p->kernel_count; k++) {
        report_profiled *kernel = p->kernels[k];
        for (size_t j = 0; j < kernel->line_count; j++) {
            report_line *l = kernel->lines[j];
            l->text = *l->text ? l->text : report_source_line(&files, l->file, (int64_t)l->line);
            for (int c = 0; c < REPORT_COUNTER_COUNT; c++)
                kernel->counts[c] += l->counts[c];
        }
        if (kernel->line_count)
            qsort(kernel->lines, kernel->line_count, sizeof *kernel->lines, lines_by_excess);
        report_find_occupancy(p->gpu, kernel);
        report_advise(p, kernel);
    }
    if (p->kernel_count)
        qsort(p->kernels, p->kernel_count, sizeof *p->kernels, kernels_by_excess);
    return gs_arena_status(&p->arena);
}
