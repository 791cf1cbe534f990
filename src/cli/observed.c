#include "cli/observed.h"

#include "base/library.h"
#include "cli/cli.h"
#include "report/journal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gs_status cli_check_output(const cli_target *target, const char *path) {
    struct stat own, other;
    gs_output trial;
    bool exists = path && stat(path, &own) == 0;
    for (size_t k = 0; exists && k < target->files.count; k++)
        if (stat(target->files.items[k], &other) == 0 && own.st_dev == other.st_dev &&
            own.st_ino == other.st_ino)
            return gs_fail(GS_ERROR_INVALID, "the report would replace %s", path);
    /* As when the report's name was left out before a list of sources. */
    if (exists && strlen(path) > 3 && strcmp(path + strlen(path) - 3, ".cu") == 0)
        return gs_fail(GS_ERROR_INVALID, "the report would replace the source %s", path);
    if (!path || (exists && !S_ISREG(own.st_mode) && !S_ISDIR(own.st_mode)))
        return GS_OK;
    GS_TRY(gs_output_open(&trial, path));
    (void)gs_output_close(&trial, GS_ERROR_IO, false);
    return GS_OK;
}

bool cli_run_observed(cli_observed *o, const char *mode) {
    char real[PATH_MAX];
    if (gs_directory_temporary(o->folder) != GS_OK) {
        fprintf(stderr, "gridstride: %s\n", gs_error_cause());
        o->status = EXIT_FAILED;
        return false;
    }
    setenv(REPORT_FOLDER_VARIABLE, realpath(o->folder, real) ? real : o->folder, 1);
    setenv(REPORT_MODE_VARIABLE, mode, 1);
    o->target.is_observed = true;
    o->status = cli_target_run(&o->target);
    if (o->target.signal)
        fprintf(stderr, "gridstride: the program was ended by a signal: %s\n",
                strsignal(o->target.signal));
    if (!o->target.has_run)
        gs_directory_remove(o->folder);
    return o->target.has_run;
}

gs_status cli_present_findings(const cli_observed *o, report *r) {
    r->has_colour = isatty(STDERR_FILENO) && !gs_environment("NO_COLOR");
    GS_TRY(report_journal_read(&r->arena, o->folder, report_read_record, r));
    GS_TRY(report_judge(r));
    fputs(r->judged.text, stderr);
    return GS_OK;
}

int cli_end_observed(cli_observed *o, gs_status status, bool passes) {
    gs_directory_remove(o->folder);
    if (status != GS_OK)
        fprintf(stderr, "gridstride: %s\n", gs_error_cause());
    cli_pass_on_signal(&o->target);
    return o->status ? o->status : status == GS_OK && passes ? 0 : EXIT_FAILED;
}
