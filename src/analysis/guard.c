/* The host's own accesses, which are caught as faults.
 *
 * Device memory is never mapped for the host. Managed and pinned pages are protected from the end
 * of the work that used them until the host has waited for it. A page that faults is opened, so
 * that the program goes on. */
#include "analysis/calls.h"
#include "analysis/checks.h"
#include "analysis/race.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each takes about two of the 65,530 mappings that Linux usually allows a process. */
enum { MOST_GUARDED = 8192 };

/* The allocations that running work has touched; and those with guards, oldest first. */
static TAILQ_HEAD(, chk_memory) touched = TAILQ_HEAD_INITIALIZER(touched);
static TAILQ_HEAD(, chk_memory) guarded = TAILQ_HEAD_INITIALIZER(guarded);
static int guarded_count;

static struct sigaction earlier;
static uint64_t opened_low, opened_high; /* the latest run of device pages that were opened */

static uint64_t page_of(uint64_t address) {
    return address & -(uint64_t)getpagesize();
}

static void protect(uint64_t low, uint64_t high, int rights) {
    if (low < high)
        mprotect((void *)page_of(low), high - page_of(low), rights);
}

/* A system call fails on a protected page, with no fault. So a long range leaves out the pages that
 * it shares with other data. */
static void apply(const chk_memory *m) {
    uint64_t page = (uint64_t)getpagesize();
    uint64_t end = m->start + m->size;
    protect(m->start, end, PROT_READ | PROT_WRITE);
    for (int written = 0; written < 2; written++) {
        for (const chk_guard *g = m->guards; g < m->guards + m->guard_count; g++) {
            bool is_long = g->high - g->low >= 2 * page;
            if (g->is_written == written)
                protect(is_long ? page_of(g->low + page - 1) : g->low,
                        is_long && g->high < end ? page_of(g->high) : g->high,
                        written ? PROT_NONE : PROT_READ);
        }
    }
}

static bool is_touched(const chk_memory *m) {
    return m->touched[0].work || m->touched[1].work;
}

static void forget_touches(chk_memory *m) {
    if (is_touched(m))
        TAILQ_REMOVE(&touched, m, among_touched);
    m->touched[0].work = NULL;
    m->touched[1].work = NULL;
}

/* Lifts the guards of the work that the host has waited for, or with `all`, every one. */
static void lift(chk_memory *m, bool all) {
    const int before = m->guard_count;
    m->guard_count = 0;
    for (int k = 0; !all && k < before; k++)
        if (!chk_host_knows(m->guards[k].work))
            m->guards[m->guard_count++] = m->guards[k];
    if (m->guard_count != before)
        apply(m);
    if (m->guard_count || !m->guards)
        return;
    free(m->guards);
    m->guards = NULL;
    TAILQ_REMOVE(&guarded, m, among_guarded);
    guarded_count--;
}

void chk_note_touch(chk_memory *m, const chk_work *work, uint64_t low, uint64_t high,
                    bool is_write) {
    chk_guard *g = &m->touched[is_write];
    if (!is_touched(m))
        TAILQ_INSERT_TAIL(&touched, m, among_touched);
    *g = (chk_guard){g->work && g->low < low ? g->low : low,
                     g->work && g->high > high ? g->high : high, work, is_write};
}

/* Later work in one stream stands for the earlier. When there is no room, the oldest goes. */
static bool add_guard(chk_memory *m, chk_guard added) {
    if (!m->guards) {
        if (guarded_count == MOST_GUARDED)
            lift(TAILQ_FIRST(&guarded), true);
        m->guards = chk_allocate(CHK_GUARDS, sizeof *m->guards);
        TAILQ_INSERT_TAIL(&guarded, m, among_guarded);
        guarded_count++;
    }
    for (chk_guard *g = m->guards; g < m->guards + m->guard_count; g++) {
        if (g->low == added.low && g->high == added.high && g->is_written == added.is_written &&
            g->work->stream == added.work->stream) {
            g->work = added.work;
            return false;
        }
    }
    if (m->guard_count == CHK_GUARDS)
        memmove(m->guards, m->guards + 1, --m->guard_count * sizeof added);
    m->guards[m->guard_count++] = added;
    return true;
}

static void close_opened(void) {
    const chk_memory *m = opened_high ? chk_memory_at(opened_low) : NULL;
    if (!m || !m->is_hosts || m->is_freed)
        protect(opened_low, opened_high, PROT_NONE);
    opened_low = opened_high = 0;
}

void chk_raise_guards(void) {
    close_opened();
    if (!TAILQ_EMPTY(&touched) || guarded_count)
        chk_catch_faults();
    while (!TAILQ_EMPTY(&touched)) {
        chk_memory *m = TAILQ_FIRST(&touched);
        bool has_changed = false;
        for (int k = 0; k < 2; k++)
            if (m->touched[k].work && !chk_host_knows(m->touched[k].work))
                has_changed |= add_guard(m, m->touched[k]);
        forget_touches(m);
        if (has_changed || m->has_open_pages)
            apply(m);
        m->has_open_pages = false;
    }
}

void chk_lift_guards(bool all) {
    while (all && !TAILQ_EMPTY(&touched))
        forget_touches(TAILQ_FIRST(&touched));
    for (chk_memory *m = TAILQ_FIRST(&guarded), *next; m; m = next) {
        next = TAILQ_NEXT(m, among_guarded);
        lift(m, all);
    }
}

void chk_drop_guards(chk_memory *m) {
    forget_touches(m);
    lift(m, true);
}

/* The cell of an access to that byte which the host has not waited for. */
static uint32_t find_conflict(const chk_memory *m, uint64_t address, bool is_write) {
    const chk_chunk *c = chk_chunk_at(m, address);
    for (int k = 0; k < CHK_PLANES; k++) {
        uint32_t cell = c->planes[k] ? c->planes[k][chk_within_chunk(m, address) >> c->shift] : 0;
        const chk_stamp *s = cell ? &chk_stamps[cell >> CHK_LANE_BITS] : NULL;
        const chk_site *site = s ? chk_sites[s->site] : NULL;
        if (s && (is_write || site->access & SIM_WRITES) && s->time >= chk_floor &&
            !chk_host_knows(chk_works[s->work]) && site->scope != SIM_SYSTEM_SCOPE)
            return cell;
    }
    return 0;
}

static void report_unsynchronised(const chk_memory *m, uint64_t address, uint32_t cell,
                                  chk_host_call *call) {
    const chk_stamp *s = &chk_stamps[cell >> CHK_LANE_BITS];
    const chk_site *site = chk_sites[s->site];
    chk_finding *f = chk_count("race", call, site, 0, 1);
    if (!chk_is_new(f))
        return;
    chk_subject subject = chk_subject_of(NULL, m, NULL, address);
    const char *byte = chk_format("byte %zu", (size_t)(address - m->start));
    chk_add_side(f, chk_host_trail(call), "the host %s %s",
                 site->access & SIM_WRITES ? "uses" : "writes", byte);
    chk_add_access(f, cell, byte, true);
    f->record.finding.kernel = chk_works[s->work]->kernel;
    f->record.is_in_headers = false;
    chk_add_subject(f, &subject);
    const char *help = chk_explain_unpromised(f, chk_works[s->work]);
    if (call->stack.is_in_callback)
        help = "a host function waits only for its own stream. Launch it in that work's stream, or "
               "order the streams with an event";
    if (!help)
        help = "launches and asynchronous copies return at once; call cudaDeviceSynchronize or "
               "cudaStreamSynchronize first";
    chk_publish(
        f, chk_format("the host uses %s before it has waited for the device", subject.whole), help);
}

static void report_unmapped(const chk_memory *m, uint64_t address, chk_host_call *call) {
    chk_finding *f = chk_count(m->is_freed ? "use-after-free" : "out-of-bounds", call, NULL, 0, 1);
    if (!chk_is_new(f))
        return;
    chk_subject subject = chk_subject_of(NULL, m, NULL, address);
    chk_add_side(f, chk_host_trail(call), "the host uses byte %lld",
                 (long long)(address - m->start));
    f->record.is_in_headers = false;
    chk_add_life(f, &subject);
    if (m->is_freed)
        chk_publish(f, chk_format("the host uses %s after it was freed", subject.whole),
                    "free it after its last use");
    else if (m->is_hosts)
        chk_publish(f, chk_format("the host reaches outside %s", subject.whole),
                    "guard the index, or allocate more");
    else
        chk_publish(f, chk_format("the host uses a pointer to device memory: %s", subject.whole),
                    "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged");
}

/* A fault does not say portably whether it was a write. But one that comes again, once the page can
 * be read, was. The simulator's own threads have no `call`. */
static void resume(uint64_t address, chk_host_call *call, chk_memory *m) {
    static _Thread_local uint64_t readable;
    bool is_mapped = m->is_hosts && !m->is_freed && page_of(address) - m->start < m->size;
    bool is_write = readable == address;
    uint32_t cell =
        is_mapped && call && address - m->start < m->size ? find_conflict(m, address, is_write) : 0;
    if (cell)
        report_unsynchronised(m, address, cell, call);
    if (!is_mapped) {
        report_unmapped(m, address, call ? call : chk_host_call_at(&(sim_host_stack){0}));
        opened_low = page_of(address) == opened_high ? opened_low : page_of(address);
        opened_high = page_of(address) + (uint64_t)getpagesize();
    }
    readable = is_mapped && !cell && !is_write ? address : 0;
    m->has_open_pages = true;
    protect(address, address + 1, readable ? PROT_READ : PROT_READ | PROT_WRITE);
    chk_flush_findings();
}

/* Of the frames, the one that faulted has no return address, so it is made to look like one. */
static bool handle(uint64_t address, const ucontext_t *context) {
    sim_host_stack stack;
    CHK_BEGIN(false);
    chk_memory *m = chk_is_attached && sim_is_device_address(gsim_process_device(), address)
                        ? chk_memory_near(address)
                        : NULL;
    if (!m)
        return false;
#ifdef __x86_64__
    const char *faulted = (const char *)context->uc_mcontext.gregs[REG_RIP];
#else
    const char *faulted = (const char *)context->uc_mcontext.pc;
#endif
    bool is_hosts = sim_capture_host(&stack) != NULL;
    for (int k = 0; is_hosts && k < stack.count; k++)
        stack.frames[k] = (char *)stack.frames[k] + (stack.frames[k] == faulted);
    resume(address, is_hosts ? chk_host_call_at(&stack) : NULL, m);
    return true;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    static _Thread_local const siginfo_t *passed_on;
    int error = errno;
    if (info->si_code == SEGV_ACCERR)
        gsim_tell_call(gsim_process_device());
    sim_hold_events(gsim_process_device());
    bool is_handled = info->si_code > 0 && handle((uintptr_t)info->si_addr, context);
    sim_release_events(gsim_process_device());
    errno = error;
    if (is_handled)
        return;
    /* The earlier handler may pass it back here. */
    if (earlier.sa_flags & SA_SIGINFO && passed_on != info) {
        passed_on = info;
        earlier.sa_sigaction(number, info, context);
        passed_on = NULL;
        return;
    }
    sigaction(number, passed_on == info ? &(struct sigaction){.sa_handler = SIG_DFL} : &earlier,
              NULL);
    if (info->si_code <= 0)
        raise(number);
}

/* The program may have put a handler of its own in place since the last call. */
void chk_catch_faults(void) {
    struct sigaction current;
    if (sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction != on_fault)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  &earlier);
}
