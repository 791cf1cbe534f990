#include "analysis/copies.h"

#include "analysis/checks.h"
#include "analysis/pool.h"
#include "analysis/written.h"

/* NULL for pageable memory. */
static chk_memory *memory_of_side(const gsim_side *side) {
    sim_allocation *a = sim_allocation_at(gsim_process_device(), (uintptr_t)side->data);
    chk_memory *m = a ? chk_record_of(a) : NULL;
    sim_allocation_release(a);
    return m;
}

static void check_row(chk_work *work, chk_memory *m, uint64_t address, uint64_t size,
                      uint8_t access) {
    if (!m)
        return;
    chk_visit v = {.memory = m, .site = chk_copy_site(work->call, access), .work = work};
    chk_check_pool_use(&v, 0);

    /* All that follows a copy which the host waits for comes after it, so it needs no history. */
    const bool is_awaited = work->rule && work->rule->promised >= SIM_WAITS_FOR_STREAM;
    if (is_awaited && !m->first_with_history)
        return;
    const chk_stamp stamp = {
        .time = chk_now, .group = work->first_block, .site = v.site->number, .work = work->number};
    v.stamp = chk_stamp_for(stamp, 0);
    chk_check_range(&v, address, size);
    if (m->can_be_guarded && !is_awaited)
        chk_note_touch(m, work, address, address + size, access == SIM_WRITES);
}

/* The host's use of them cannot be followed, and may be harmless, as with a struct's padding. So
 * only a strict check reports undefined bytes that leave the device. */
static void check_download(const chk_work *work, const chk_memory *from, uint64_t address,
                           uint64_t size) {
    uint64_t first;
    if (!chk_options.is_strict || !chk_find_undefined(from, address, size, &first))
        return;
    chk_finding *f = chk_count("uninitialized", work->call, NULL, 0, 1);
    if (!chk_is_new(f))
        return;
    const chk_subject subject = chk_subject_of(NULL, from, NULL, first);
    chk_add_side(f, chk_host_trail(work->call), "the first undefined one is byte %zu",
                 (size_t)(first - from->start));
    chk_add_subject(f, &subject);
    f->record.is_in_headers = false;
    chk_publish(f, chk_format("undefined bytes of %s are copied to the host", subject.whole),
                "have the kernel write every element, or clear the memory with cudaMemset first. "
                "The padding in a struct is undefined too");
}

void chk_check_copy(sim_point point, const gsim_copy *copy) {
    chk_memory *to = memory_of_side(&copy->to);
    chk_memory *from = copy->is_fill ? NULL : memory_of_side(&copy->from);
    chk_work *work = chk_work_begin(point, 1);
    for (size_t row = 0; row < copy->slices * copy->rows; row++) {
        uint64_t target = (uintptr_t)copy->to.data + gsim_row_offset(copy, &copy->to, row);
        uint64_t source = (uintptr_t)copy->from.data + gsim_row_offset(copy, &copy->from, row);
        /* A GPU remaps memory without a copy. */
        if (copy->call != GSIM_CALL_REMAP) {
            check_row(work, from, source, copy->width, SIM_READS);
            check_row(work, to, target, copy->width, SIM_WRITES);
        }
        if (from && (!to || to->is_hosts))
            check_download(work, from, source, copy->width);
        if (to && from && from->undefined_chunks)
            chk_copy_written(to, target, from, source, copy->width);
        else if (to)
            chk_define(to, target, copy->width);
    }
}

void chk_report_late_source(chk_host_call *copy, chk_host_call *callback) {
    chk_finding *f = chk_count("race", copy, callback, 0, 1);
    if (!chk_is_new(f))
        return;
    chk_add_side(f, chk_host_trail(copy), "this call reads the source before it returns");
    chk_add_side(f, chk_host_trail(callback), "this host function writes the source later");
    f->record.is_in_headers = false;
    chk_publish(f, "a host function fills the source of a copy too late",
                "an asynchronous copy reads pageable memory during the call, not when its stream "
                "reaches it. Allocate the source with cudaMallocHost");
}
