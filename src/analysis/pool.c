#include "analysis/pool.h"

static bool follows_allocation(const chk_work *work, const chk_memory *m) {
    return chk_step_precedes(m->allocated_in, work);
}

/* Adds the allocation as the first side, or returns NULL if the finding is known already. */
static chk_finding *begin_early_use(const chk_memory *m, const void *user) {
    chk_finding *f = chk_count("use-after-free", user, m->allocated.by_host, 0, 1);
    if (!chk_is_new(f))
        return NULL;
    if (m->allocated.by_host)
        chk_add_side(f, chk_host_trail(m->allocated.by_host), "one stream allocates it");
    f->record.is_in_headers = false;
    return f;
}

void chk_check_pool_use(const chk_visit *v, uint32_t mask) {
    const chk_memory *m = v->memory;
    if (follows_allocation(v->work, m))
        return;
    chk_finding *f = begin_early_use(m, v->warp ? (const void *)v->site->trail : v->site->host);
    if (!f)
        return;
    uint32_t lane = v->warp ? (uint32_t)__builtin_ctz(mask) : 0;
    uint64_t address = v->warp ? v->access->addresses[lane] : m->start;
    chk_subject subject = chk_subject_of(v->warp, m, v->region, address);
    if (v->warp) {
        chk_add_side(f, v->site->trail, "%s in another stream %s %s",
                     chk_name_of_lane(v->warp, lane), chk_verb(v->site->access),
                     chk_element(&subject, address, v->access->instruction->size));
        chk_add_note(f, chk_host_trail(v->work->call), "%s was launched here", v->work->kernel);
    } else {
        chk_add_side(f, chk_host_trail(v->site->host), "a copy or fill in another stream uses it");
    }
    f->record.finding.kernel = v->work->kernel;
    f->record.finding.variable = subject.name;
    chk_publish(f, chk_format("%s may be used before its stream has allocated it", subject.whole),
                "until its stream reaches cudaMallocAsync, the memory may still belong to an "
                "earlier allocation. Have the other stream wait for an event recorded after it");
}

/* The cell of an access that the work is not ordered after, or 0. */
static uint32_t find_unordered(const chk_memory *m, const chk_work *work, uint64_t *address) {
    uint32_t ordered_stamp = 0;
    for (uint32_t next = m->first_with_history; next;) {
        const chk_chunk *c = &m->chunks[next - 1];
        for (int plane = 0; plane < CHK_PLANES; plane++) {
            for (uint32_t k = 0; c->planes[plane] && k < (uint32_t)CHK_CHUNK >> c->shift; k++) {
                uint32_t cell = c->planes[plane][k];
                if (!cell || cell >> CHK_LANE_BITS == ordered_stamp)
                    continue;
                ordered_stamp = cell >> CHK_LANE_BITS;
                if (chk_work_precedes(chk_works[chk_stamps[ordered_stamp].work], work))
                    continue;
                *address = m->base + (uint64_t)(next - 1) * CHK_CHUNK + (k << c->shift);
                return cell;
            }
        }
        next = c->next_with_history;
    }
    return 0;
}

static const char *help_for_free(bool is_in_stream) {
    if (is_in_stream)
        return "have the freeing stream wait for an event, or free it in the stream that uses it";
    return "cudaFree waits for nothing if the memory came from cudaMallocAsync. Call "
           "cudaStreamSynchronize first, or use cudaFreeAsync in the stream that uses it";
}

void chk_check_queued_free(const chk_memory *m) {
    const chk_work *freeing = chk_work_begin(m->freed_in, 1);
    const bool is_in_stream = !freeing->rule || freeing->rule->call == GSIM_CALL_FREE_ASYNC;
    const char *freer = is_in_stream ? "another stream frees it" : "the host frees it";
    uint64_t address = 0;
    const uint32_t cell = find_unordered(m, freeing, &address);
    if (!cell && follows_allocation(freeing, m))
        return;
    const chk_stamp *use = cell ? &chk_stamps[cell >> CHK_LANE_BITS] : NULL;
    chk_finding *f = use ? chk_count("use-after-free", chk_sites[use->site], freeing->call, 0, 1)
                         : begin_early_use(m, freeing->call);
    if (!f || !chk_is_new(f))
        return;
    chk_subject subject = chk_subject_of(NULL, m, NULL, address);
    if (use) {
        chk_add_access(f, cell, chk_format("byte %zu", (size_t)(address - m->start)), true);
        chk_add_subject(f, &subject);
        f->record.finding.kernel = chk_works[use->work]->kernel;
    }
    chk_add_side(f, chk_host_trail(freeing->call), "%s", freer);
    f->record.is_in_headers = false;
    chk_publish(f,
                chk_format("%s may be freed %s", subject.whole,
                           !use           ? "before its stream has allocated it"
                           : is_in_stream ? "while another stream still uses it"
                                          : "while a stream still uses it"),
                help_for_free(is_in_stream));
}
