/* Allocations that are never freed. */
#include "analysis/core/state.h"

static bool must_be_freed(const chk_checker *c, const chk_memory *m) {
    if (m->number <= c->session.earlier_allocations || m->name || m->kind == GSIM_INTERNAL ||
        m->kind == GSIM_REGISTERED)
        return false;
    /* Python's libraries put off their frees, and drop them at exit. */
    return !(m->allocated.host && m->allocated.host->script.file);
}

static const char *advice_for(const chk_memory *m) {
    if (m->kind == GSIM_HEAP)
        return "call free in a kernel";
    if (m->kind == GSIM_ARRAY)
        return "call cudaFreeArray, or cudaFreeMipmappedArray";
    if (m->kind == GSIM_TEXTURE)
        return "call cudaDestroyTextureObject";
    if (m->kind == GSIM_SURFACE)
        return "call cudaDestroySurfaceObject";
    if (m->kind == GSIM_PINNED)
        return "call cudaFreeHost, or gs_array_release if it belongs to a gs_array";
    if (m->is_pooled)
        return "call cudaFreeAsync or cudaFree, or gs_array_release if it belongs to a gs_array. "
               "cudaDeviceReset does not free a pool's memory";
    return "call cudaFree, or gs_array_release if it belongs to a gs_array";
}

static void report_leak(chk_module *self, const chk_memory *m) {
    chk_checker *c = self->checker;
    const ana_call_stack *stack = chk_stack_of_caller(c, m->allocated);
    if (!stack)
        return;
    const chk_finding_key key = {
        .kind = "leak", .first = m->allocated.host, .second = m->allocated.in_kernel};
    chk_finding *f = chk_count(self, key, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, stack, "it was allocated here");
    chk_make_warning(f);
    chk_always_show(f);
    chk_publish(f, chk_format(c, "%s is never freed", chk_subject_of_memory(c, m).description),
                advice_for(m));
}

static void on_conclude(chk_module *self) {
    const chk_checker *c = self->checker;
    const chk_memory *m;
    if (!c->session.options.finds_leaks)
        return;
    TAILQ_FOREACH(m, &c->allocations.live, in_list) {
        if (must_be_freed(c, m))
            report_leak(self, m);
    }
}

const chk_check chk_leak = {.conclude = on_conclude};
