/* Running a program, within a time if there is one. */
#include "base/now.h"
#include "cli/cli.h"
#include "cli/target.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_TIMEOUT = 124, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

/* The simulator has this long, past the deadline, to say where its threads were. */
static const double grace_seconds = 1, for_ever = 1e9;

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0};

static int become(int program, char *const *words) {
    if (program >= 0)
        fexecve(program, words, environ);
    else
        execvp(words[0], words);
    int error = errno;
    fprintf(stderr, "gridstride: cannot run %s: %s\n", words[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* This process adopts orphans, so killing its children until there are none leaves no descendant.
 */
static void kill_descendants(pid_t first) {
    char path[64], word[32];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)getpid());
    for (bool has_killed = first && kill(first, SIGKILL) == 0, is_first = true;
         has_killed || is_first; is_first = false) {
        if (has_killed)
            waitpid(-1, NULL, 0);
        FILE *children = fopen(path, "re");
        has_killed = false;
        while (children && fscanf(children, "%31s", word) == 1)
            has_killed |= kill((pid_t)strtol(word, NULL, 10), SIGKILL) == 0;
        if (children)
            fclose(children);
    }
}

/* False if the time ran out first. Signals that are sent to this process alone go on to the child.
 */
static bool wait_until(pid_t child, const sigset_t *signals, double deadline, int *status) {
    for (double left; (left = deadline - gs_now()) > 0;) {
        siginfo_t info;
        struct timespec rest = {(time_t)left, (long)((left - (double)(time_t)left) * 1e9)};
        int number = sigtimedwait(signals, &info, &rest);
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == child)
                return true;
    }
    return false;
}

void cli_pass_on_signal(const cli_target *target) {
    for (const int *each = passed_on; *each; each++)
        if (*each == target->signal)
            raise(*each);
}

int cli_supervise(cli_target *target, int program, char *const *words) {
    char text[32];
    sigset_t signals, before;
    double timeout = target->timeout, deadline = gs_now() + (timeout ? timeout : for_ever);
    int status = 0;
    if (!timeout && !target->is_observed)
        return become(program, words);
    snprintf(text, sizeof text, "%.0f", deadline * 1e3 + 1);
    if (timeout)
        setenv("GRIDSTRIDE_SIM_DEADLINE", text, 1);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (const int *each = passed_on; *each; each++)
        sigaddset(&signals, *each);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(become(program, words));
    }
    if (child < 0) {
        fprintf(stderr, "gridstride: cannot start a process: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    target->has_run = true;
    bool has_ended = wait_until(child, &signals, deadline + grace_seconds, &status);
    if (!has_ended || gs_now() > deadline) {
        kill_descendants(has_ended ? 0 : child);
        fprintf(stderr, "gridstride: timed out after %g s\n", timeout);
        return EXIT_TIMEOUT;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    target->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return WIFSIGNALED(status) ? EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}
