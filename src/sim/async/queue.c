/* Commit groups, and the waits that cover them.
 *
 * Each thread has its own groups, but a warp keeps one list of operations for each queue. A lane
 * counts its commits, and an operation notes each of its lanes' counts at its issue. So lanes that
 * commit or wait at different times cover different parts of the same operation. */
#include "sim/async/engine.h"

static sim_warp_queue *queue_of(sim_warp *w, sim_queue queue) {
    sim_async_state_of(w);
    return &sim_warp_state_of(w)->queues[queue];
}

void sim_join_queue(sim_entry *entry) {
    sim_async *operation = &entry->operation;
    sim_warp_queue *queue = queue_of(operation->warp, operation->queue);
    memcpy(entry->groups, queue->commits, sizeof entry->groups);
    queue->lanes |= operation->lanes;
    operation->uncovered = operation->lanes;
    sim_set_line(entry, &queue->ahead);
}

void sim_async_commit(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_queue queue) {
    w->current = i;
    uint32_t *commits = queue_of(w, queue)->commits;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        commits[lane] += lanes >> lane & 1;
    SIM_TELL(w->observers, async_commit, w, lanes, queue);
}

/* The lanes that have made more than `kept` commits since the operation's issue. */
static uint32_t lanes_past(const sim_warp_queue *queue, const sim_entry *entry, uint32_t kept) {
    /* The lanes nearly always agree, and this loop, unlike the next, can be vectorised. */
    const uint32_t first_age = queue->commits[0] - entry->groups[0];
    uint32_t differs = 0;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        differs |= (queue->commits[lane] - entry->groups[lane]) ^ first_age;
    if (!differs)
        return first_age > kept ? SIM_ALL_LANES : 0;
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        lanes |= (uint32_t)(queue->commits[lane] - entry->groups[lane] > kept) << lane;
    return lanes;
}

static void cover(sim_warp_queue *queue, sim_entry *entry, uint32_t lanes, int parts) {
    sim_async *operation = &entry->operation;
    const sim_observers *observers = operation->warp->observers;
    sim_complete_lanes(entry, lanes, parts);
    SIM_TELL(observers, async_cover, operation, lanes, parts);
    if (parts == SIM_READS) {
        sim_set_line(entry, &queue->behind);
        return;
    }
    operation->uncovered &= ~lanes;
    if (observers && !operation->uncovered)
        sim_retire(entry);
}

static void cover_line(sim_warp_queue *queue, sim_entries *line, uint32_t lanes, uint32_t kept,
                       int parts) {
    for (sim_entry *entry = TAILQ_FIRST(line), *next; entry && lanes; entry = next) {
        next = TAILQ_NEXT(entry, in_line);
        const uint32_t past = lanes_past(queue, entry, kept);
        const uint32_t covered = lanes & past & entry->operation.uncovered;
        /* In the order of issue, a lane that is not past this operation is past no later one. */
        if (line == &queue->ahead)
            lanes &= past;
        if (covered)
            cover(queue, entry, covered, parts);
    }
}

void sim_async_wait(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_queue queue,
                    uint32_t kept, int parts) {
    w->current = i;
    sim_warp_queue *own = queue_of(w, queue);
    if (parts != SIM_READS)
        cover_line(own, &own->behind, lanes & own->lanes, kept, parts);
    cover_line(own, &own->ahead, lanes & own->lanes, kept, parts);
    SIM_TELL(w->observers, async_wait, w, lanes, queue, kept, parts);
}

/* For observers, a complete operation stays in the queue until a wait covers it, which may be
 * never. So it gives up its ranges, and moves out of the way. */
static void set_aside(sim_warp_queue *queue, sim_entry *entry) {
    sim_free_buffer(&entry->ranges);
    entry->operation.ranges = sim_no_ranges;
    entry->operation.range_count = 0;
    sim_set_line(entry, &queue->behind);
}

void sim_complete_before(sim_warp *w, sim_queue queue, uint32_t lanes, uint64_t number) {
    sim_warp_queue *own = queue_of(w, queue);
    for (sim_entry *entry = TAILQ_FIRST(&own->ahead), *next;
         entry && entry->operation.number < number; entry = next) {
        next = TAILQ_NEXT(entry, in_line);
        sim_complete_lanes(entry, lanes, SIM_UPDATES);
        if (w->observers && queue == SIM_COPY_QUEUE && !entry->operation.unwritten)
            set_aside(own, entry);
    }
}

void sim_async_hurry(sim_warp *w, sim_queue queue) {
    sim_complete_before(w, queue, SIM_ALL_LANES, UINT64_MAX);
}
