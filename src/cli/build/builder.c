/* Scratch files and child processes. */
#include "base/command.h"
#include "cli/build/build.h"
#include "cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction before[GS_LENGTH(signals)];
static volatile sig_atomic_t caught;
static bool is_catching;

static void note_signal(int number) {
    caught = number;
}

gs_status cli_builder_open(cli_builder *b) {
    for (size_t k = 0; k < GS_LENGTH(signals); k++)
        if (sigaction(signals[k], NULL, &before[k]) == 0 && before[k].sa_handler != SIG_IGN)
            sigaction(signals[k], &(struct sigaction){.sa_handler = note_signal}, NULL);
    is_catching = true;
    cli_descendants_follow(&b->descendants, &b->arena);
    GS_TRY(cli_toolkit_open(&b->arena, &b->toolkit));
    if (getenv("TMPDIR") && !cli_is_plain(getenv("TMPDIR")))
        return gs_fail(GS_ERROR_INVALID,
                       "nvcc cannot work in a TMPDIR with quotes, commas or the like in it");
    return gs_directory_temporary(b->scratch);
}

/* A mixed toolkit can do some jobs, so it is named only when the compiler has failed. */
static void note_mixture(cli_builder *b) {
    const char *mixture = cli_toolkit_mixture(&b->arena, &b->toolkit);
    if (mixture)
        fprintf(stderr, "gridstride: %s\n", mixture);
}

int cli_builder_close(cli_builder *b, gs_status status) {
    if (caught)
        cli_descendants_kill(&b->descendants);
    if (*b->scratch)
        gs_directory_remove(b->scratch);
    for (size_t k = 0; is_catching && k < GS_LENGTH(signals); k++)
        sigaction(signals[k], &before[k], NULL);
    if (is_catching)
        cli_descendants_release();
    b->signal = caught;
    if (status != GS_OK && !b->exit_status && !b->signal)
        fprintf(stderr, "gridstride: %s\n", gs_error_cause());
    if (b->exit_status && !b->signal)
        note_mixture(b);
    gs_arena_free(&b->arena);
    if (b->signal)
        return EXIT_SIGNAL + b->signal;
    return status == GS_OK ? 0 : b->exit_status ? b->exit_status : EXIT_FAILED;
}

const char *cli_scratch_path(cli_builder *b, const char *suffix) {
    return gs_format(&b->arena, "%s/%d%s", b->scratch, ++b->scratch_count, suffix);
}

/* The compiler gets a moment to remove its own files. cli_builder_close kills what is left. */
static gs_status interrupt(cli_builder *b, pid_t compiler) {
    enum { PAUSES = 100, PAUSE_MICROSECONDS = 10000 };
    cli_descendants_signal(&b->descendants, caught);
    for (int k = 0; k < PAUSES && waitpid(compiler, NULL, WNOHANG) == 0; k++)
        usleep(PAUSE_MICROSECONDS);
    return gs_fail(GS_ERROR_IO, "interrupted");
}

gs_status cli_execute(cli_builder *b, const gs_strings *command) {
    pid_t child;
    int status = 0;
    GS_TRY(gs_arena_status(&b->arena));
    if (caught)
        return gs_fail(GS_ERROR_IO, "interrupted");
    GS_TRY(gs_command_start(command->items, b->log, &child));
    while (!caught && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (caught)
        return interrupt(b, child);
    if (WIFSIGNALED(status))
        return gs_fail(GS_ERROR_COMPILE, "the compiler was ended by signal %d", WTERMSIG(status));
    b->exit_status = WEXITSTATUS(status);
    return b->exit_status ? gs_fail(GS_ERROR_COMPILE, "nvcc failed") : GS_OK;
}

gs_status cli_read_capability(const char *text, int *capability) {
    const char *digits = text + (!strncmp(text, "sm_", 3)        ? 3
                                 : !strncmp(text, "compute_", 8) ? 8
                                                                 : 0);
    char *end;
    long number = strtol(digits, &end, 10);
    if (end[0] == '.' && end[1] >= '0' && end[1] <= '9' && number >= 0 && number < 100) {
        number = 10 * number + end[1] - '0';
        end += 2;
    }
    if (*end || number < DEFAULT_CAPABILITY || number > 199)
        return gs_fail(GS_ERROR_INVALID,
                       "'%s' is no compute capability of CUDA 13's; they start at 7.5, and "
                       "are written as 86, 8.6 or sm_86",
                       text);
    *capability = (int)number;
    return GS_OK;
}
