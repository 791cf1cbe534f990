/* Calls that fail, launches among them, and allocations that are never freed. */
#include "analysis/checks.h"

/* Addresses differ from run to run, and a finding may not. */
static const char *without_addresses(const char *words) {
    enum { LEAST_DIGITS = 8 };
    gs_text text = {&chk_arena};
    for (const char *c = words; *c;) {
        size_t digits = c[0] == '0' && c[1] == 'x' ? strspn(c + 2, "0123456789abcdef") : 0;
        if (digits >= LEAST_DIGITS)
            gs_text_add(&text, c == words ? "the pointer" : "an address"), c += 2 + digits;
        else
            gs_text_bytes(&text, c++, 1);
    }
    return gs_text_string(&text);
}

void chk_report_failure(int code, const char *cause, chk_host_call *call) {
    chk_finding *f = call ? chk_count("api", call, NULL, (uintptr_t)code, 1) : NULL;
    if (!f || !chk_is_new(f))
        return;
    const char *function = chk_host_function(call);
    bool launches = function && strstr(function, "Launch");
    chk_add_side(f, chk_host_trail(call), "%s",
                 *cause ? without_addresses(cause) : gsim_error_text(code));
    f->record.is_in_headers = false;
    chk_publish(f,
                chk_format("%s failed with %s",
                           launches   ? "a launch"
                           : function ? function
                                      : "a call",
                           gsim_error_name(code)),
                launches
                    ? "the kernel did not run; round the number of blocks up, and call "
                      "cudaGetLastError after a launch"
                    : "check what every call returns; if this one is meant to fail, suppress it");
}

void chk_report_fault(sim_warp *w, uint32_t lane, int code, const char *what) {
    const chk_trail *trail = chk_site_at(w, w->frame, w->current)->trail;
    chk_finding *f = chk_count(code == GSIM_ILLEGAL_ADDRESS ? "out-of-bounds" : "api", trail, NULL,
                               (uintptr_t)code, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, trail, "%s %s", chk_name_of_lane(w, lane), without_addresses(what));
    f->record.finding.kernel = chk_block_of(w)->work->kernel, f->record.is_in_headers = false;
    chk_publish(f, chk_format("a launch failed with %s", gsim_error_name(code)),
                "as on a GPU, no later kernel runs until cudaDeviceReset");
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
        f->record.finding.severity = "warning", f->record.is_in_headers = false;
        chk_publish(f, chk_format("%s is never freed", chk_subject_of(NULL, m, NULL, 0).whole),
                    m->kind == GSIM_HEAP     ? "call free in a kernel"
                    : m->kind == GSIM_PINNED ? "call cudaFreeHost, or release its array"
                                             : "call cudaFree, or release its array");
    }
}
