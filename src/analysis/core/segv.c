/* The process's handler for SIGSEGV.
 *
 * It gives a fault in a device's addresses to that device's checker, and passes every other one on
 * to the handler that was there before. A process has one handler for a signal, so the list of
 * checkers is static. These faults come from the faulting thread's own accesses, and not at
 * arbitrary moments, so the handler may take locks and allocate. */
#include "analysis/core/state.h"

#include <errno.h>
#include <signal.h>

static struct {
    pthread_once_t once;

    /* The handler holds it for reading while it uses a checker. Readers never wait for a writer
     * that is only waiting, so a thread that faults while it holds events cannot deadlock. */
    pthread_rwlock_t list_lock;
    chk_checker *first_checker;

    pthread_mutex_t install_lock;
    struct sigaction earlier_action;
} handler = {.once = PTHREAD_ONCE_INIT,
             .list_lock = PTHREAD_RWLOCK_INITIALIZER,
             .install_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
    /* A fault does not say portably whether it was a write. But one that comes again at this
     * address, whose page has been opened for reading, was. */
    uint64_t opened_for_reading;
    const siginfo_t *passed_on; /* the fault that the earlier handler is dealing with */
} this_thread;

/* The threads that held the locks do not exist in the child of a fork. */
static void reset_locks(void) {
    handler.list_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    handler.install_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, reset_locks);
}

void chk_segv_add(chk_checker *c) {
    pthread_once(&handler.once, prepare_for_forks);
    pthread_rwlock_wrlock(&handler.list_lock);
    c->protections.next_checker = handler.first_checker;
    handler.first_checker = c;
    pthread_rwlock_unlock(&handler.list_lock);
}

void chk_segv_remove(chk_checker *c) {
    pthread_rwlock_wrlock(&handler.list_lock);
    chk_checker **link = &handler.first_checker;
    while (*link && *link != c)
        link = &(*link)->protections.next_checker;
    if (*link)
        *link = c->protections.next_checker;
    pthread_rwlock_unlock(&handler.list_lock);
}

/* The faulting thread's stack as a call, or NULL on a thread of the simulator's. */
static chk_host_call *faulting_call(chk_checker *c, const ucontext_t *context) {
#ifdef __x86_64__
    char *instruction = (char *)context->uc_mcontext.gregs[REG_RIP];
#else
    char *instruction = (char *)context->uc_mcontext.pc;
#endif
    sim_host_stack stack;
    if (!sim_capture_host(&stack))
        return NULL;
    /* Every other frame has an address just after its instruction, so this one gets such too. */
    for (int k = 0; k < stack.count; k++)
        if (stack.frames[k] == instruction)
            stack.frames[k] = instruction + 1;
    return chk_host_call_at(c, &stack);
}

/* False if the address is near none of the checker's allocations. */
static bool give_to_checker(chk_checker *c, uint64_t address, const ucontext_t *context) {
    ANA_BEGIN(&c->heap, false);
    chk_memory *m = chk_memory_near(c, address);
    if (!m)
        return false;
    const bool is_write = this_thread.opened_for_reading == address;
    const bool is_read_only =
        chk_resume_after_fault(c, m, address, faulting_call(c, context), is_write);
    this_thread.opened_for_reading = is_read_only ? address : 0;
    return true;
}

static bool handle(const siginfo_t *info, const ucontext_t *context) {
    const uint64_t address = (uintptr_t)info->si_addr;
    bool is_handled = false;
    if (info->si_code == SEGV_ACCERR)
        chk_note_script_line();
    pthread_rwlock_rdlock(&handler.list_lock);
    chk_checker *c = handler.first_checker;
    while (c && !sim_is_device_address(c->device, address))
        c = c->protections.next_checker;
    if (c) {
        sim_hold_events(c->device);
        is_handled = give_to_checker(c, address, context);
        sim_release_events(c->device);
    }
    pthread_rwlock_unlock(&handler.list_lock);
    return is_handled;
}

/* Whether kill or raise sent the signal, so that no instruction will repeat it. */
static bool was_sent(const siginfo_t *info) {
    return info->si_code <= 0;
}

static void pass_on(int number, siginfo_t *info, void *context) {
    /* The earlier handler may pass the fault back here, and then only the default action is left.
     */
    const bool has_come_back = this_thread.passed_on == info;
    if (handler.earlier_action.sa_flags & SA_SIGINFO && !has_come_back) {
        this_thread.passed_on = info;
        handler.earlier_action.sa_sigaction(number, info, context);
        this_thread.passed_on = NULL;
        return;
    }
    const struct sigaction default_action = {.sa_handler = SIG_DFL};
    sigaction(number, has_come_back ? &default_action : &handler.earlier_action, NULL);
    if (was_sent(info))
        raise(number);
}

static void on_segv(int number, siginfo_t *info, void *context) {
    const int saved_errno = errno;
    const bool is_handled = !was_sent(info) && handle(info, context);
    errno = saved_errno;
    if (!is_handled)
        pass_on(number, info, context);
}

void chk_segv_install(void) {
    const struct sigaction own = {.sa_sigaction = on_segv, .sa_flags = SA_SIGINFO};
    struct sigaction current;
    pthread_mutex_lock(&handler.install_lock);
    if (sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction != on_segv)
        sigaction(SIGSEGV, &own, &handler.earlier_action);
    pthread_mutex_unlock(&handler.install_lock);
}
