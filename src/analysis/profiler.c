#include "analysis/profiler.h"

#include "base/file.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Beyond the first launches, the journal is written only now and then, and at exit. */
enum {
    FLUSH_PERIOD = 256,
    PER_THREAD = COUNT_max_shared_writes_per_thread + 1,
    MAX_ADDRESSES = 1 << 20
};

typedef struct chk_counted {
    report_line line;
    bool *is_read; /* of the shared variable that it writes */
    const char *written;
    struct chk_counted *next;
} chk_counted;

typedef struct kernel {
    report_launches run;
    gs_dict by_line;
    chk_counted *lines;
    bool *is_read; /* by slot */
    struct kernel *next;
} kernel;

typedef struct launch {
    kernel *kernel;
    gs_arena arena;
    gs_dict atomics; /* counts, by address */
} launch;

typedef struct threads {
    uint64_t accesses[PER_THREAD][SIM_LANES];
} threads;

static kernel *kernels;

static chk_counted *line_at(kernel *k, const chk_line *at) {
    uintptr_t key[] = {(uintptr_t)at->file, at->line};
    chk_counted *c = chk_intern(&k->by_line, key, sizeof key, sizeof *c);
    if (!c->line.file) {
        *c = (chk_counted){{at->file, at->text, at->line}, .next = k->lines};
        k->lines = c;
    }
    return c;
}

static chk_counted *counted_at(sim_warp *w, const sim_instruction *i) {
    chk_site *site = chk_site_at(w, w->frame, i);
    if (!site->counted)
        site->counted = line_at(((launch *)w->block->launch->counted)->kernel, site->trail->lines);
    return site->counted;
}

static void add_removed(void *k, const char *symbol, const chk_line *at) {
    report_line *line = &line_at(k, chk_trail_of(at, 1)->lines)->line;
    line->unread = chk_format("%s", sim_demangle(&chk_arena, symbol));
    line->is_removed = true;
}

/* The command gives the module to ptxas. */
static const char *save_module(const sim_module *module) {
    gs_digest digest = {0};
    gs_digest_string(&digest, module->text);
    const char *name = chk_format("%016" PRIx64 ".ptx", digest.low);
    const char *path = report_journal_path(&chk_arena, name);
    if (access(path, F_OK) != 0)
        (void)gs_file_write(path, module->text, strlen(module->text));
    return name;
}

static kernel *kernel_of(gsim_kernel *simulated) {
    static gs_dict by_path = {&chk_arena};
    const chk_path *path = chk_kernel_path(simulated);
    kernel *k = chk_intern(&by_path, &path, sizeof path, sizeof *k);
    if (k->run.name)
        return k;
    *k = (kernel){{chk_format("%s", simulated->symbol->function->name), path->kernel,
                   save_module(simulated->symbol->module)},
                  {&chk_arena},
                  NULL,
                  chk_keep(simulated->code.slot_count),
                  kernels};
    chk_find_removed(simulated, add_removed, k);
    return kernels = k;
}

static void flush(bool writes) {
    for (kernel *k = kernels; k; k = k->next) {
        if (writes && k->run.launches)
            report_journal_launches(&k->run);
        for (chk_counted *c = k->lines; k->run.launches && c; c = c->next) {
            if (!c->line.is_removed)
                c->line.unread = c->is_read && !*c->is_read ? c->written : NULL;
            if (writes)
                report_journal_line(&k->run, &c->line);
            memset(c->line.counts, 0, sizeof c->line.counts);
        }
        k->run.launches = k->run.blocks = k->run.threads = 0;
    }
}

void chk_flush_counts(void) {
    flush(true);
}

void chk_disown_counts(void) {
    flush(false);
}

static void on_kernel(void *self, const char *symbol, const char *refusal) {
    (void)self;
    CHK_BEGIN();
    if (refusal)
        report_journal_add("ss", "refusal",
                           chk_format("%s: %s", sim_demangle(&chk_arena, symbol), refusal));
}

static void on_launch_begin(void *self, sim_point point, sim_launch *simulated) {
    (void)self;
    (void)point;
    CHK_BEGIN();
    kernel *k = kernel_of(simulated->kernel);
    launch *own = simulated->counted = chk_allocate(1, sizeof *own);
    *own = (launch){k, .atomics = {&own->arena}};
}

static void on_launch_end(void *self, const sim_launch *simulated) {
    static uint64_t ended;
    (void)self;
    CHK_BEGIN();
    launch *own = simulated->counted;
    report_launches *run = &own->kernel->run;
    uint64_t thread_count = simulated->block_count * simulated->thread_count;
    run->launches++;
    run->blocks += simulated->block_count;
    run->threads += thread_count;
    if (thread_count > run->most_blocks * run->block_threads) {
        run->most_blocks = simulated->block_count;
        run->block_threads = simulated->thread_count;
        run->shared_bytes = simulated->config.shared_bytes;
    }
    gs_arena_free(&own->arena);
    free(own);
    if (++ended < FLUSH_PERIOD || ended % FLUSH_PERIOD == 0)
        flush(true);
}

static void on_block_begin(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    block->counted = chk_allocate(block->warp_count, sizeof(threads));
}

static void on_block_end(void *self, sim_block *block) {
    (void)self;
    CHK_BEGIN();
    uint64_t *most = ((launch *)block->launch->counted)->kernel->run.maxima;
    const threads *warps = block->counted;
    for (const threads *t = warps; t < warps + block->warp_count; t++)
        for (int k = 0; k < PER_THREAD; k++)
            for (int lane = 0; lane < SIM_LANES; lane++)
                most[k] = t->accesses[k][lane] > most[k] ? t->accesses[k][lane] : most[k];
    free(block->counted);
}

static bool diverges(const sim_warp *w, const sim_instruction *i, uint32_t active, uint32_t mask) {
    uint32_t first = UINT32_MAX;
    SIM_EACH_LANE(lane, i->flow == SIM_SWITCH ? mask : 0) {
        uint32_t target = i->targets[sim_get_lane(w, i->sources[0], lane) % i->target_count];
        if (first != UINT32_MAX && target != first)
            return true;
        first = target;
    }
    return mask && mask != active;
}

static void on_instruction(void *self, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    (void)self;
    CHK_BEGIN_IN(w);
    if (i->is_implied)
        return;
    uint64_t *c = counted_at(w, i)->line.counts;
    c[COUNT_instructions]++;
    c[COUNT_thread_instructions] += (uint64_t)__builtin_popcount(active);
    c[COUNT_barriers] += i->flow == SIM_BARRIER && mask;
    if (i->flow == SIM_BRANCH || i->flow == SIM_SWITCH) {
        c[COUNT_branches]++;
        c[COUNT_divergent_branches] += diverges(w, i, active, mask);
    }
    if (!mask || (i->type != PTX_F64 && i->other_type != PTX_F64) || i->access ||
        chk_is(i, "mov") || chk_is(i, "selp"))
        return;
    if (chk_is(i, "cvt"))
        c[COUNT_double_conversions] += i->type == PTX_F32 || i->other_type == PTX_F32;
    else
        c[COUNT_double_instructions]++;
}

static const char *name_of(const sim_region *r) {
    return r->name ? chk_format("%s", sim_name_of(&chk_arena, r->name, r->declared)) : "";
}

static void note_pattern(report_pattern *worst, const sim_access *a, uint32_t mask, uint64_t cost,
                         const sim_region *region) {
    if (cost > worst->cost)
        *worst = (report_pattern){region ? name_of(region) : "", cost, a->instruction->size,
                                  chk_stride(a->addresses, mask)};
}

static void count_atomics(launch *own, uint64_t *c, const sim_access *a, const uint32_t *lanes) {
    uint64_t sorted[SIM_LANES];
    uint64_t *most = &own->kernel->run.maxima[COUNT_max_atomics_per_address];
    c[COUNT_atomic_requests]++;
    c[COUNT_global_atomics] += (uint64_t)__builtin_popcount(lanes[PTX_GLOBAL]);
    c[COUNT_shared_atomics] += (uint64_t)__builtin_popcount(lanes[PTX_SHARED]);
    c[COUNT_atomic_conflicts] +=
        (uint64_t)(__builtin_popcount(a->mask) - chk_distinct(a->addresses, a->mask, sorted));
    SIM_EACH_LANE(lane, lanes[PTX_GLOBAL]) {
        uintptr_t count = (uintptr_t)gs_dict_find(&own->atomics, "", 0, a->addresses[lane]) + 1;
        if (count > 1 || own->atomics.count < MAX_ADDRESSES)
            gs_dict_set(&own->atomics, "", 0, a->addresses[lane], (void *)count);
        *most = count > *most ? count : *most;
    }
}

static void count_transfer(report_line *line, const sim_access *a, const uint32_t *lanes) {
    const sim_instruction *i = a->instruction;
    uint64_t sorted[SIM_LANES];
    uint64_t *c = line->counts + (i->access == SIM_WRITES);
    if (lanes[PTX_GLOBAL]) {
        int count = chk_distinct(a->addresses, lanes[PTX_GLOBAL], sorted);
        uint64_t sectors = chk_sectors(sorted, count);
        c[COUNT_global_load_requests]++;
        c[COUNT_global_load_sectors] += sectors;
        c[COUNT_global_load_bytes] += (uint64_t)count * i->size;
        note_pattern(&line->global, a, lanes[PTX_GLOBAL],
                     sectors * REPORT_SECTOR_BYTES - (uint64_t)count * i->size, NULL);
    }
    if (lanes[PTX_SHARED]) {
        uint64_t conflicts =
            chk_bank_conflicts(a->addresses, lanes[PTX_SHARED], i->size, i->access == SIM_READS);
        c[COUNT_shared_load_requests]++;
        c[COUNT_shared_load_conflicts] += conflicts;
        note_pattern(&line->shared, a, lanes[PTX_SHARED], conflicts, &a->pieces[0].region);
    }
    if (lanes[PTX_LOCAL] && !sim_has(i, MOD_param)) {
        c[COUNT_local_load_requests]++;
        c[COUNT_local_load_bytes] += (uint64_t)__builtin_popcount(lanes[PTX_LOCAL]) * i->size;
    }
    if (lanes[PTX_CONST]) {
        c[COUNT_constant_load_requests]++;
        c[COUNT_constant_load_replays] +=
            (uint64_t)chk_distinct(a->addresses, lanes[PTX_CONST], sorted) - 1;
    }
}

static void note_shared(const kernel *k, chk_counted *counted, const sim_region *region,
                        bool reads) {
    bool *is_read = &k->is_read[(uint32_t)region->start >> SIM_SLOT_BITS];
    *is_read |= reads;
    if (!reads && !counted->is_read && !*is_read) {
        counted->is_read = is_read;
        counted->written = name_of(region);
    }
}

static bool on_access(void *self, sim_warp *w, const sim_access *a) {
    (void)self;
    CHK_BEGIN_IN(w, false);
    const sim_instruction *i = a->instruction;
    launch *own = w->block->launch->counted;
    threads *t = (threads *)w->block->counted + w->index;
    chk_counted *counted = counted_at(w, i);
    uint32_t lanes[PTX_REG] = {0};
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        lanes[piece->region.space] |= piece->mask;
        if (piece->region.space == PTX_SHARED)
            note_shared(own->kernel, counted, &piece->region, i->access & SIM_READS);
    }
    for (int k = 0; k < PER_THREAD; k++)
        SIM_EACH_LANE(lane, i->access & (k % 2 ? SIM_WRITES : SIM_READS)
                                ? lanes[k < 2 ? PTX_GLOBAL : PTX_SHARED]
                                : 0)
            t->accesses[k][lane]++;
    if (i->access == (SIM_READS | SIM_WRITES))
        count_atomics(own, counted->line.counts, a, lanes);
    else
        count_transfer(&counted->line, a, lanes);
    return false;
}

const sim_observer chk_profiler = {.traces_all = true,
                                   .kernel = on_kernel,
                                   .launch_begin = on_launch_begin,
                                   .launch_end = on_launch_end,
                                   .block_begin = on_block_begin,
                                   .block_end = on_block_end,
                                   .instruction = on_instruction,
                                   .access = on_access};
