#include "analysis/calls.h"

#include "analysis/checks.h"

/* Addresses differ from run to run, and a finding may not. */
static const char *without_addresses(const char *words) {
    enum { LEAST_DIGITS = 8 };
    gs_text text = {&chk_arena};
    for (const char *c = words; *c;) {
        size_t digits = c[0] == '0' && c[1] == 'x' ? strspn(c + 2, "0123456789abcdef") : 0;
        if (digits >= LEAST_DIGITS) {
            gs_text_add(&text, c == words ? "the pointer" : "an address");
            c += 2 + digits;
        } else
            gs_text_bytes(&text, c++, 1);
    }
    return gs_text_string(&text);
}

/* For a failure whose cause has no advice of its own. */
static const char *general_help(int code) {
    switch (code) {
    case GSIM_NOT_SUPPORTED:
        return "this is a limit of the simulator, and says nothing against the program. What was "
               "refused is not checked; docs/supported.md lists what the simulator has";
    case GSIM_INVALID_PTX:
        return "if ptxas accepts this code, this is a limit of the simulator, and says nothing "
               "against the program";
    case GSIM_NO_IMAGE: return "the simulator runs only PTX, so build the code from its source";
    case GSIM_OUT_OF_MEMORY:
        return "the simulated device has three quarters of this machine's memory; check a smaller "
               "problem";
    case GSIM_NOT_PERMITTED: return "a host function in a stream may not call CUDA";
    default: return "check what every call returns; if this one is meant to fail, suppress it";
    }
}

static chk_finding *count_failure(int code, chk_host_call *call, uint64_t times) {
    return call ? chk_count("api", chk_host_trail(call), NULL, (uintptr_t)code, times) : NULL;
}

void chk_report_failure(int code, const char *cause, const char *help, chk_host_call *call) {
    chk_finding *f = count_failure(code, call, 1);
    if (!f || !chk_is_new(f))
        return;
    const char *function = chk_host_function(call);
    const bool launches = function && strstr(function, "Launch") && !strstr(function, "HostFunc");
    const char *what = launches ? "a launch" : function ? function : "a call";
    help = help ? help : general_help(code);
    chk_add_side(f, chk_host_trail(call), "%s",
                 *cause ? without_addresses(cause) : gsim_error_text(code));
    f->record.is_in_headers = false;
    chk_publish(f, chk_format("%s failed with %s", what, gsim_error_name(code)),
                launches ? chk_format("the kernel did not run; %s", help) : help);
}

void chk_withdraw_failures(int code, chk_host_call *call, unsigned count) {
    chk_finding *f = count_failure(code, call, 0);
    if (f)
        f->count -= count < f->count ? count : f->count;
}

void chk_report_unchecked_launch(const char *kernel, int threads, const char *reason,
                                 chk_host_call *call) {
    chk_finding *f = chk_count("api", call, NULL, GSIM_OK, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, chk_host_trail(call), "%s", reason);
    f->record.finding.kernel = chk_format("%s", kernel);
    f->record.finding.severity = "warning";
    f->record.is_in_headers = false;
    chk_publish(f,
                chk_format("it is not known whether a GPU has the registers for %d threads of %s",
                           threads, kernel),
                "a block of up to 256 threads always fits, as does one within the kernel's launch "
                "bounds");
}

const char *chk_explain_unpromised(chk_finding *f, const chk_work *work) {
    const chk_unpromised wait = chk_unpromised_wait_for(work);
    if (!wait.rule)
        return NULL;
    if (wait.call != work->call)
        chk_add_note(f, chk_host_trail(wait.call), "this call does not count as a wait");
    return wait.rule->help;
}

static const char *help_for_fault(int code) {
    switch (code) {
    case GSIM_STACK:
        return "look for a recursion that does not end. The simulator allows a thread 4,096 calls "
               "and 512 KiB of stack";
    case GSIM_TIMEOUT: return "look for a loop that does not end, or allow more time";
    case GSIM_OUT_OF_MEMORY:
    case GSIM_NOT_SUPPORTED: return general_help(code);
    default: return "as on a GPU, no later kernel runs until cudaDeviceReset";
    }
}

void chk_report_fault(sim_warp *w, uint32_t lane, int code, const char *what) {
    const chk_trail *trail = chk_site_at(w, w->frame, w->current)->trail;
    chk_finding *f = chk_count(code == GSIM_ILLEGAL_ADDRESS ? "out-of-bounds" : "api", trail, NULL,
                               (uintptr_t)code, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, trail, "%s %s", chk_name_of_lane(w, lane), without_addresses(what));
    f->record.finding.kernel = chk_block_of(w)->work->kernel;
    f->record.is_in_headers = false;
    chk_publish(f, chk_format("a launch failed with %s", gsim_error_name(code)),
                help_for_fault(code));
}

void chk_report_leaks(uint64_t earlier_allocations) {
    for (const chk_memory *m = chk_first_allocation(); m; m = m->later) {
        if (m->number <= earlier_allocations || m->name || m->kind == GSIM_INTERNAL ||
            m->kind == GSIM_REGISTERED)
            continue;
        /* Python's libraries put off their frees, and drop them at exit. */
        if (m->allocated.by_host && m->allocated.by_host->stack.script.file)
            continue;
        chk_finding *f = chk_count("leak", m->allocated.by_host, m->allocated.in_kernel, 0, 1);
        if (!chk_is_new(f) || !chk_trail_at(m->allocated))
            continue;
        chk_add_side(f, chk_trail_at(m->allocated), "it was allocated here");
        f->record.finding.severity = "warning";
        f->record.is_in_headers = false;
        chk_publish(f, chk_format("%s is never freed", chk_subject_of(NULL, m, NULL, 0).whole),
                    m->kind == GSIM_HEAP     ? "call free in a kernel"
                    : m->kind == GSIM_PINNED ? "call cudaFreeHost, or release its array"
                    : m->allocation->is_pooled
                        ? "call cudaFreeAsync or cudaFree, or release its array. cudaDeviceReset "
                          "does not free a pool's memory"
                        : "call cudaFree, or release its array");
    }
}
