/* Running a program, and staying with it and all that it starts until they have ended.
 *
 * Signals are blocked and read from a descriptor, so one loop waits for children, for signals to
 * pass on, for the deadline, and for processes that ask for the ledger. */
#include "base/now.h"
#include "cli/cli.h"
#include "cli/target.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, LONGEST_POLL_MILLISECONDS = 1000 };

/* The simulator has this long, past the deadline, to say where its threads were. */
static const double reporting_seconds = 1;

/* A process has this long to end by itself, after it was told to or after the command has ended. */
static const double parting_seconds = 3;

static const double for_ever = 1e9;

/* Those of the first list ask the whole command to end. The others are for its first process. */
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int other_signals[] = {SIGUSR1, SIGUSR2, SIGALRM};

typedef struct supervisor {
    cli_target *target;
    cli_descendants descendants;
    int signals; /* a signalfd */
    sigset_t mask_before;
    void (*on_child_before)(int);
    double deadline; /* of the present wait */
    bool has_first_ended;
    int first_status;   /* as waitpid gives it */
    int stop_signal;    /* the SIGTERM or SIGHUP that this process was sent */
    bool was_signalled; /* by any of the ending signals */
} supervisor;

static int become(int program, char *const *words) {
    if (program >= 0)
        fexecve(program, words, environ);
    else
        execvp(words[0], words);
    int error = errno;
    fprintf(stderr, "gridstride: cannot run %s: %s\n", words[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool is_ending_signal(int number) {
    for (size_t k = 0; k < GS_LENGTH(ending_signals); k++)
        if (ending_signals[k] == number)
            return true;
    return false;
}

/* A signal that this process was started to ignore, as under nohup, stays ignored. */
static void add_signals(sigset_t *set, const int *numbers, size_t count) {
    for (size_t k = 0; k < count; k++) {
        struct sigaction action;
        if (sigaction(numbers[k], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(set, numbers[k]);
    }
}

static void take_signals(supervisor *s) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    add_signals(&set, ending_signals, GS_LENGTH(ending_signals));
    add_signals(&set, other_signals, GS_LENGTH(other_signals));
    s->on_child_before = signal(SIGCHLD, SIG_DFL); /* if it is ignored, children leave no status */
    sigprocmask(SIG_BLOCK, &set, &s->mask_before);
    s->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void give_back_signals(const supervisor *s) {
    if (s->signals >= 0)
        close(s->signals);
    signal(SIGCHLD, s->on_child_before);
    sigprocmask(SIG_SETMASK, &s->mask_before, NULL);
}

static void pass_on(supervisor *s, const struct signalfd_siginfo *info) {
    int number = (int)info->ssi_signo;
    if (!is_ending_signal(number)) {
        if (number != SIGCHLD && !s->has_first_ended)
            kill(s->target->ending.first_process, number);
        return;
    }
    /* A program may handle Ctrl-C and go on, and the terminal has sent that to it already. */
    bool is_stop = number == SIGTERM || number == SIGHUP;
    if (is_stop || info->ssi_code != SI_KERNEL)
        cli_descendants_signal(&s->descendants, number);
    s->was_signalled = true;
    if (!is_stop)
        return;
    s->stop_signal = number;
    /* A check that is cancelled must still report, before whoever cancelled it loses patience. */
    if (s->target->is_observed && s->deadline > gs_now() + parting_seconds)
        s->deadline = gs_now() + parting_seconds;
}

static void reap(supervisor *s) {
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == s->target->ending.first_process && !s->has_first_ended) {
            s->has_first_ended = true;
            s->first_status = status;
        }
    }
}

static bool has_first_ended(const supervisor *s) {
    return s->has_first_ended;
}

static bool have_all_ended(const supervisor *s) {
    return !cli_descendants_remain(&s->descendants);
}

/* False if the deadline came first. */
static bool wait_until(supervisor *s, bool (*is_done)(const supervisor *), double deadline) {
    const cli_ledger *ledger = s->target->ledger;
    struct pollfd sources[] = {{.fd = s->signals, .events = POLLIN},
                               {.fd = ledger ? ledger->listener : -1, .events = POLLIN}};
    s->deadline = deadline;
    for (;;) {
        struct signalfd_siginfo info;
        while (read(s->signals, &info, sizeof info) == sizeof info)
            pass_on(s, &info);
        reap(s);
        if (is_done(s))
            return true;
        double left = (s->deadline - gs_now()) * 1e3;
        if (left <= 0)
            return false;
        int pause = left < LONGEST_POLL_MILLISECONDS ? (int)left + 1 : LONGEST_POLL_MILLISECONDS;
        if (poll(sources, GS_LENGTH(sources), pause) > 0 && ledger && sources[1].revents)
            cli_ledger_answer(ledger);
    }
}

static pid_t start(supervisor *s, int program, char *const *words) {
    pid_t self = getpid();
    pid_t child = s->signals < 0 ? -1 : fork();
    if (child != 0)
        return child;
    give_back_signals(s);
    /* SIGKILL cannot be passed on, but the kernel can do the same. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() == self ? become(program, words) : EXIT_FAILED);
}

/* Once the first process has ended, the others get a moment to end too. If the command was
 * interrupted, those that do not are killed. Otherwise only a check has to deal with them. */
static void see_off_the_rest(supervisor *s) {
    cli_target *t = s->target;
    bool is_cut_short =
        s->stop_signal || is_ending_signal(t->signal) || (s->was_signalled && s->first_status);
    if (!is_cut_short && !t->is_observed)
        return;
    if (is_cut_short && !s->stop_signal)
        cli_descendants_signal(&s->descendants, SIGTERM);
    t->ending.was_cut_short = is_cut_short;
    if (wait_until(s, have_all_ended, gs_now() + parting_seconds))
        return;
    if (is_cut_short || s->stop_signal)
        cli_descendants_kill(&s->descendants);
    else
        cli_settle_leftovers(&s->descendants, &t->ending);
}

static int stay_with(supervisor *s, double deadline) {
    cli_target *t = s->target;
    bool has_ended = wait_until(s, has_first_ended, deadline + reporting_seconds);
    if (gs_now() > deadline) {
        cli_descendants_kill(&s->descendants);
        t->ending.has_timed_out = true;
        t->ending.was_cut_short = true;
        return EXIT_TIMEOUT;
    }
    if (has_ended) {
        t->signal = WIFSIGNALED(s->first_status) ? WTERMSIG(s->first_status) : 0;
        see_off_the_rest(s);
    } else {
        cli_descendants_kill(&s->descendants);
    }
    /* A check that was cancelled does not pass, even if the program then ended in good order. */
    if (s->stop_signal && t->is_observed) {
        t->signal = s->stop_signal;
        t->ending.was_cut_short = true;
    }
    return t->signal ? EXIT_SIGNAL + t->signal : WEXITSTATUS(s->first_status);
}

int cli_supervise(cli_target *target, int program, char *const *words) {
    gs_arena *arena = target->files.arena;
    double deadline = gs_now() + (target->timeout ? target->timeout : for_ever);
    if (!target->timeout && !target->is_observed && target->is_one_program)
        return become(program, words);
    if (target->timeout)
        setenv("GRIDSTRIDE_SIM_DEADLINE", gs_format(arena, "%.0f", deadline * 1e3 + 1), 1);
    if (target->ledger && !cli_ledger_listen(target->ledger))
        target->ending.socket_error = errno;

    supervisor s = {.target = target};
    int status = EXIT_FAILED;
    take_signals(&s);
    cli_descendants_follow(&s.descendants, arena);
    target->ending.first_process = start(&s, program, words);
    target->has_run = target->ending.first_process > 0;
    if (target->has_run) {
        status = stay_with(&s, deadline);
    } else {
        gs_error_set("cannot start a process: %s", strerror(errno));
        fprintf(stderr, "gridstride: %s\n", gs_error_cause());
    }
    cli_descendants_release();
    give_back_signals(&s);
    return status;
}

void cli_pass_on_signal(const cli_target *target) {
    /* Plain `run` ends just as the program did, but leaves no core dump of its own. */
    bool is_plain = !target->timeout && !target->is_observed;
    if (!target->signal || !(is_plain || is_ending_signal(target->signal)))
        return;
    prctl(PR_SET_DUMPABLE, 0);
    raise(target->signal);
}
