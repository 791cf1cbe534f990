/* The ledger is a file in the journals' folder, which the command and every checked process map
 * into memory. A process usually finds it through its environment. One that runs under `env -i` or
 * as another user gets a descriptor of it from the command's socket instead. */
#include "cli/ledger.h"

#include "base/string.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Gives the file all its disk space now. Otherwise, on a full disk, a process would get SIGBUS just
 * as it noted in the ledger that it cannot write its journal. Returns 0 or an errno. */
static int reserve(int file) {
    void (*before)(int) = signal(SIGXFSZ, SIG_IGN);
    int error = posix_fallocate(file, 0, sizeof(report_ledger));
    signal(SIGXFSZ, before);
    return error;
}

/* If the standard error is closed, the file must not take its number and receive our messages. */
static int create(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

gs_status cli_ledger_open(cli_ledger *ledger, const char *folder) {
    char path[PATH_MAX + sizeof REPORT_LEDGER_FILE];
    snprintf(path, sizeof path, "%s/" REPORT_LEDGER_FILE, folder);
    int file = create(path);
    int error = file < 0 ? errno : reserve(file);
    if (!error) {
        report_ledger *table =
            mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (table != MAP_FAILED) {
            table->layout = REPORT_LEDGER_LAYOUT;
            *ledger = (cli_ledger){.table = table, .file = file, .listener = -1};
            return GS_OK;
        }
        error = errno;
    }
    if (file >= 0)
        close(file);
    return gs_fail(GS_ERROR_IO,
                   "cannot store the results in %s: %s; free some space there, or set TMPDIR to "
                   "another directory",
                   folder, strerror(error));
}

static bool is_setting(const char *variable) {
    static const char *const prefixes[] = {REPORT_FOLDER_VARIABLE, "GRIDSTRIDE_SIM_",
                                           "GRIDSTRIDE_DEVICE="};
    for (size_t k = 0; k < GS_LENGTH(prefixes); k++)
        if (gs_starts_with(variable, prefixes[k]))
            return true;
    return false;
}

static void record_settings(report_ledger *table) {
    size_t used = 0;
    for (char **variable = environ; *variable; variable++) {
        size_t size = strlen(*variable) + 1;
        if (is_setting(*variable) && used + size < sizeof table->settings) {
            memcpy(table->settings + used, *variable, size);
            used += size;
        }
    }
}

bool cli_ledger_listen(cli_ledger *ledger) {
    struct sockaddr_un address;
    gs_process self;
    record_settings(ledger->table);
    /* Descendants look for the command by its name, and it may have been run through a link. */
    prctl(PR_SET_NAME, REPORT_COMMAND_NAME);
    if (!gs_process_read(getpid(), &self))
        return false;
    socklen_t length = report_ledger_address(&self, &address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return false;
    if (bind(listener, (struct sockaddr *)&address, length) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        int error = errno;
        close(listener);
        errno = error;
        return false;
    }
    ledger->listener = listener;
    return true;
}

static bool is_descendant(pid_t id) {
    gs_process process;
    for (; id && gs_process_read(id, &process); id = process.parent)
        if (process.parent == getpid())
            return true;
    return false;
}

/* Any user can connect, and whoever has the ledger can change the verdict. So only this user's
 * processes and our own descendants get it. */
void cli_ledger_answer(const cli_ledger *ledger) {
    for (;;) {
        int connection = accept4(ledger->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            return;
        struct ucred peer;
        if (report_ledger_peer(connection, &peer) &&
            (peer.uid == geteuid() || is_descendant(peer.pid)))
            report_ledger_send(connection, ledger->file);
        close(connection);
    }
}

void cli_ledger_close(cli_ledger *ledger) {
    if (!ledger->table)
        return;
    if (ledger->listener >= 0)
        close(ledger->listener);
    close(ledger->file);
    munmap(ledger->table, sizeof *ledger->table);
    ledger->table = NULL;
}
