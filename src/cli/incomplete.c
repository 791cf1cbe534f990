/* Finding the reasons why a run was not checked in full.
 *
 * Having no findings proves nothing about a process that crashed, was left running, or could not
 * write its journal. This looks at how the command ended and at what is left in its ledger, and
 * adds each such case to the report. Most of them fail the check, and the harmless ones are only
 * notes. */
#include "cli/observed.h"
#include "report/verdict.h"

#include <string.h>

static void add_first_process(const cli_observed *o, report *r) {
    const cli_target *t = &o->target;
    if (t->ending.has_timed_out)
        report_add_failure(r, "timed-out", CLI_TIMED_OUT, t->timeout);
    else if (t->signal)
        report_add_failure(r, t->ending.was_cut_short ? "interrupted" : "crashed",
                           "the program was ended by a signal: %s", strsignal(t->signal));
    else if (o->status)
        report_add_failure(r, "exit-status", "the program exited with status %d", o->status);
}

static const char *name_of(report *r, pid_t id, const char *command) {
    return gs_format(&r->arena, "process %d (%.*s)", (int)id, REPORT_LEDGER_COMMAND_BYTES, command);
}

static void add_lingering(const cli_ending *ending, report *r) {
    for (const cli_lingering *each = ending->lingering; each; each = each->next) {
        const char *name = name_of(r, each->id, each->command);
        if (each->is_harmless)
            report_add_note(r, "left-running",
                            "%s is still running. It has not used CUDA, so it was left alone",
                            name);
        else
            report_add_failure(
                r, "still-running",
                "%s was still running when the command ended, and was stopped. Make the "
                "command wait for it",
                name);
    }
    if (ending->has_hidden_lingering)
        report_add_failure(
            r, "still-running",
            "a process was still running when the command ended. Make the command wait for it");
}

/* Whether another message already says how this process ended. */
static bool is_accounted_for(const cli_ending *ending, pid_t id) {
    for (const cli_lingering *each = ending->lingering; each; each = each->next)
        if (each->id == id && !each->is_harmless)
            return true;
    return ending->was_cut_short || id == ending->first_process;
}

static void add_entry(const cli_ending *ending, const report_entry *entry, report *r) {
    const char *name = name_of(r, entry->process, entry->command);
    switch (atomic_load(&entry->kind)) {
    case REPORT_ENTRY_RUNNING:
        if (!is_accounted_for(ending, entry->process))
            report_add_failure(r, "crashed",
                               "%s crashed or was killed, so the rest of its run was not checked",
                               name);
        break;
    case REPORT_ENTRY_UNFINISHED:
        report_add_failure(
            r, "unfinished-work",
            "%s ended while its kernels were still running. Make it wait for the device "
            "before it calls _exit or exec",
            name);
        break;
    case REPORT_ENTRY_BROKEN_PIPE:
        if (entry->process != ending->first_process)
            report_add_note(r, "broken-pipe",
                            "%s was ended by SIGPIPE, because nothing was reading its output. It "
                            "was checked up to that point",
                            name);
        break;
    case REPORT_ENTRY_LOST:
        report_add_failure(
            r, "findings-lost",
            "%s could not deliver its findings: %s. Each process must run as the same "
            "user, and be able to write a file in TMPDIR",
            name, strerror(entry->error));
        break;
    case REPORT_ENTRY_NVIDIA_RUNTIME:
        report_add_failure(
            r, "nvidia-runtime",
            "%s tried to use CUDA through NVIDIA's own runtime, which cannot be checked", name);
        break;
    default: break;
    }
}

void cli_report_incomplete(const cli_observed *o, report *r) {
    const cli_ending *ending = &o->target.ending;
    const report_ledger *table = o->ledger.table;
    r->program_status = o->status;
    add_first_process(o, r);
    add_lingering(ending, r);
    for (int k = 0; k < REPORT_LEDGER_ENTRIES; k++)
        if (table->entries[k].kind != REPORT_ENTRY_FREE)
            add_entry(ending, &table->entries[k], r);
    if (table->has_overflowed)
        report_add_failure(
            r, "findings-lost",
            "some processes were not checked, because more than %d were using CUDA at "
            "once or had ended abnormally",
            REPORT_LEDGER_ENTRIES);
    uint64_t written = table->journal_bytes;
    if (report_journal_bytes(o->folder) < written)
        report_add_failure(r, "findings-lost",
                           "findings were deleted from %s while the command ran", o->folder);
    if (ending->socket_error)
        report_add_note(r, "no-socket",
                        "a local socket could not be opened (%s), so any process that ran as "
                        "another user or with a cleared environment was not checked",
                        strerror(ending->socket_error));
}
