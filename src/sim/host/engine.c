/* The device's threads, and how blocks are shared among them.
 *
 * Blocks start in the order that block_order.h gives. A thread runs one to its end and takes the
 * next, unless it waits or takes long; then it goes to the back of a line and another may start, up
 * to the number that the device holds at once. */
#include "sim/host/block_order.h"
#include "sim/host/queue.h"
#include "sim/run/builtin.h"
#include "sim/run/run.h"

#include <fenv.h>
#include <signal.h>
#include <unistd.h>

enum {
    SLICE = 1 << 18,
    SLICES_PER_START = 4,
    URGENT_SLICES = 64, /* that an urgent block gets for each one of the others' */
    SHUFFLED_BLOCKS = 8,
    RESIDENT_BYTES = 96 << 20, /* which only blocks that wait may exceed */
    NAP_MICROSECONDS = 100
};

static sim_device *const device = &sim_the_device;
_Thread_local bool sim_is_device_thread;

static struct {
    int workers;
    bool has_caller, has_first;
    sim_block *residents, *first, *last; /* all that have storage, and the line */
    int line_length;
    size_t resident_bytes;
    unsigned turn;
} engine;

static bool can_start(const sim_launch *launch) {
    return !launch->is_stopped && launch->started < launch->block_count &&
           launch->resident < launch->most_resident - sim_may_turn(launch);
}

/* The launches take it in turns. */
static sim_launch *launch_to_start(void) {
    unsigned count = 0;
    for (sim_launch *launch = device->launches; launch; launch = launch->next)
        count += can_start(launch);
    unsigned chosen = count ? engine.turn++ % count : 0;
    for (sim_launch *launch = device->launches; launch; launch = launch->next)
        if (can_start(launch) && chosen-- == 0)
            return launch;
    return NULL;
}

static bool claim(sim_block *block) {
    uint64_t started = block->launch->started++;
    if (started >= block->launch->block_count)
        return false;
    sim_block_begin(block, sim_block_to_start(block->launch, started));
    return true;
}

/* Ends one launch that has nothing left to run, if there is one. */
static bool end_launch(void) {
    for (sim_launch **link = &device->launches, *launch; (launch = *link); link = &launch->next) {
        if (launch->resident || (!launch->is_stopped && launch->started < launch->block_count))
            continue;
        *link = launch->next;
        sim_complete(launch->op);
        return true;
    }
    return false;
}

static void count_memory(sim_block *block) {
    engine.resident_bytes -= block->counted_bytes;
    block->counted_bytes = sim_block_footprint(block);
    engine.resident_bytes += block->counted_bytes;
}

static sim_block *admit(sim_launch *launch) {
    sim_block *block = sim_block_create(launch);
    if (!block) {
        sim_set_failure(launch->op->stream->failure, GSIM_OUT_OF_MEMORY,
                        "out of host memory for the registers of a block");
        return NULL;
    }
    block->next_resident = engine.residents;
    engine.residents = block;
    count_memory(block);
    launch->resident++;
    return block;
}

static void dismiss(sim_block *block) {
    sim_block **link = &engine.residents;
    while (*link != block)
        link = &(*link)->next_resident;
    *link = block->next_resident;
    engine.resident_bytes -= block->counted_bytes;
    block->launch->resident--;
    sim_hold_events();
    sim_block_destroy(block);
    sim_release_events();
}

const sim_block *sim_residents(void) {
    return engine.residents;
}

static void join_line(sim_block *block) {
    block->next = NULL;
    *(engine.first ? &engine.last->next : &engine.first) = block;
    engine.last = block;
    engine.line_length++;
}

static sim_block *leave_line(void) {
    sim_block *block = engine.first;
    engine.first = block->next;
    engine.line_length--;
    return block;
}

static sim_block *next_block(sim_worker *worker, bool wants_more) {
    wants_more |=
        sim.seed && engine.line_length < SHUFFLED_BLOCKS && engine.resident_bytes < RESIDENT_BYTES;
    sim_launch *launch = wants_more || !engine.first ? launch_to_start() : NULL;
    if (launch)
        return admit(launch);
    for (uint32_t k = sim.seed && engine.first ? sim_choose(worker, engine.line_length) : 0; k; k--)
        join_line(leave_line());
    return engine.first ? leave_line() : NULL;
}

/* Runs the block, and then its successors in the same storage, for one slice. */
static sim_outcome run_slice(sim_worker *worker, sim_block *block, uint64_t *finished) {
    const sim_launch *launch = block->launch;
    if (worker->free_count != sim_free_count || worker->launch_id != launch->id) {
        worker->free_count = sim_free_count;
        worker->launch_id = launch->id;
        sim_forget_regions(worker);
    }
    for (int budget = SLICE; budget > 0 && !launch->is_stopped; ++*finished) {
        if (!block->alive && ((sim.seed && *finished) || !claim(block)))
            break;
        sim_outcome outcome = sim_block_run(block, worker, &budget);
        if (outcome != SIM_ENDED && sim.most_work)
            block->launch->work += (uint64_t)(SLICE - budget);
        if (outcome != SIM_ENDED)
            return outcome;
    }
    return SIM_ENDED;
}

static bool is_doomed(sim_block *block, bool repeats) {
    if (sim.deadline && gs_now() > sim.deadline) {
        sim_report_block(block, GSIM_TIMEOUT, "the time allowed has run out");
        return true;
    }
    if (sim.most_work && block->launch->work > sim.most_work) {
        sim_report_block(block, GSIM_TIMEOUT, "the work allowed has run out");
        return true;
    }
    if (!repeats || !sim_watch_is_deadlock(engine.residents))
        return false;
    for (const sim_launch *launch = device->launches; launch; launch = launch->next)
        if (can_start(launch) || sim_may_turn(launch))
            return false;
    const sim_launch *launch = block->launch;
    const char *what = "deadlock: all threads wait, and none is left to change what they wait for";
    if (launch->started < launch->block_count)
        what = gs_format(&block->worker->arena,
                         "%s; the device holds only %d of the %zu blocks at once%s", what,
                         launch->most_resident, (size_t)launch->block_count,
                         sim.is_reversed ? ", and they were started in reverse order" : "");
    sim_report_block(block, GSIM_LAUNCH_FAILED, what);
    return true;
}

/* What has become of a block in a slice. */
typedef enum progress {
    IS_OVER,
    WORKS,
    WAITS,
    IDLES /* it waits, as all blocks have for a long time */
} progress;

/* Gives up the lock while the block runs. */
static progress give_slice(sim_worker *worker, sim_block *block) {
    sim_launch *launch = block->launch;
    uint64_t finished = 0;
    block->worker = worker;
    sim_unlock();
    if (block->warps[0].observer)
        sim_hold_events();
    worker->forgives = false;
    sim_outcome outcome = run_slice(worker, block, &finished);
    if (block->warps[0].observer)
        sim_release_events();
    bool goes_on = outcome == SIM_SPUN || outcome == SIM_SPENT;
    uint64_t hash = goes_on ? sim_watch_hash(block, outcome == SIM_SPUN) : 0;
    sim_lock();

    count_memory(block);
    launch->finished += finished;
    if (finished)
        launch->held_up_slices = 0;
    if (finished || block->has_acted)
        sim_watch_progress();
    bool repeats = goes_on && sim_watch_repeats(block, hash);
    bool waits = goes_on && (block->has_spun || repeats);
    /* The host is not told of a wait that a turn may still end. */
    device->waiting_slices =
        waits && !finished && !sim_may_turn(launch) ? device->waiting_slices + 1 : 0;
    if (waits && sim.is_reversed)
        sim_turn_if_held_up(launch, repeats);
    if (device->waiting_slices == SIM_STALLED_SLICES)
        pthread_cond_broadcast(&device->has_changed);
    bool fails = outcome == SIM_FAULTED || (goes_on && is_doomed(block, repeats));
    if (fails && worker->forgives)
        launch->is_stopped = true;
    else if (fails)
        sim_set_failure(launch->op->stream->failure, worker->fault, worker->message);
    else if (!goes_on && sim.deadline && gs_now() > sim.deadline)
        sim_set_failure(launch->op->stream->failure, GSIM_TIMEOUT,
                        gs_format(&worker->arena,
                                  "the time allowed has run out in kernel %s, with "
                                  "%zu of %zu blocks done",
                                  launch->kernel->name, (size_t)launch->finished,
                                  (size_t)launch->block_count));
    gs_arena_free(&worker->arena);
    if (!goes_on || launch->is_stopped)
        return IS_OVER;
    if (outcome == SIM_SPUN && device->waiting_slices > SIM_STALLED_SLICES && !block->has_acted)
        return IDLES;
    return waits ? WAITS : WORKS;
}

/* Whether a block should finish before the others get further. That is so if they all wait for it.
 * It is also so for the largest block once memory is short, since the others may grow as large. */
static bool is_urgent(const sim_block *block) {
    const sim_launch *launch = block->launch;
    if (launch->started_before_turn && launch->started < launch->block_count)
        return true;
    if (engine.resident_bytes < RESIDENT_BYTES)
        return false;
    for (const sim_block *other = engine.first; other; other = other->next)
        if (other->counted_bytes > block->counted_bytes)
            return false;
    return true;
}

/* Returns whether the next slice should go to a new block. */
static bool work_on(sim_worker *worker, sim_block *block) {
    progress made = give_slice(worker, block);
    for (int k = 1; k < URGENT_SLICES && made == WORKS && is_urgent(block); k++)
        made = give_slice(worker, block);
    if (made == IS_OVER) {
        dismiss(block);
        return false;
    }
    join_line(block);
    if (made == IDLES) {
        sim_unlock();
        usleep(NAP_MICROSECONDS);
        sim_lock();
    }
    return made != WORKS ||
           (++worker->slices % SLICES_PER_START == 0 && engine.resident_bytes < RESIDENT_BYTES);
}

static void run_copy(sim_op *op) {
    device->copying++;
    sim_unlock();
    sim_copy_run(op);
    sim_lock();
    device->copying--;
    sim_complete(op);
}

static bool has_more(void) {
    for (const sim_launch *launch = device->launches; launch; launch = launch->next)
        if (can_start(launch) && launch->block_count > (uint64_t)launch->resident)
            return true;
    return engine.first || device->copies.first;
}

static void *work(void *unused) {
    sim_worker worker = {.random = sim_mix(sim.seed, 1)};
    sim_is_device_thread = true;
    fesetenv(FE_DFL_ENV); /* the program's may flush subnormals */
    sim_lock();
    bool is_first = !engine.has_first;
    engine.has_first = true;
    for (bool wants_more = false;;) {
        while (!is_first && sim_observing) {
            pthread_cond_signal(&device->has_work);
            pthread_cond_wait(&device->is_unobserved, &device->lock);
        }
        if (end_launch())
            continue;
        sim_op *copy = sim_ops_take(&device->copies);
        sim_block *block = copy ? NULL : next_block(&worker, wants_more);
        if ((copy || block) && has_more())
            pthread_cond_signal(&device->has_work);
        if (copy) {
            run_copy(copy);
        } else if (block) {
            wants_more = work_on(&worker, block);
        } else if (!end_launch()) {
            sim_forget_regions(&worker);
            pthread_cond_wait(&device->has_work, &device->lock);
        }
    }
    return unused;
}

/* Signals, Ctrl-C among them, are for the program's own threads. */
static bool start_thread(void *(*run)(void *)) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_detach(thread);
    device->thread_count += has_started;
    return has_started;
}

/* A child process has none of the threads. Work that was under way is lost to it. */
static void after_fork(void) {
    memset(&engine, 0, sizeof engine);
    device->has_work = device->has_calls = device->has_changed = device->is_unobserved =
        (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    device->thread_count = device->waiters = 0;
    sim_drop_queues();
    sim_renew_events();
    sim_unlock();
}

static void prepare_for_forks(void) {
    pthread_atfork(sim_lock, sim_unlock, after_fork);
}

int sim_hire(bool for_calls) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    if (for_calls && !engine.has_caller)
        engine.has_caller = start_thread(sim_callback_thread);
    for (int k = engine.workers ? sim.threads : 0; !for_calls && k < sim.threads; k++)
        engine.workers += start_thread(work);
    return (for_calls ? engine.has_caller : engine.workers > 0)
               ? GSIM_OK
               : sim_fail(GSIM_OUT_OF_MEMORY, "cannot start a thread");
}
