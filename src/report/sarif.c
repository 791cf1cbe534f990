/* Findings as SARIF 2.1.0, which CI services show beside the source. */
#include "report/json.h"
#include "report/source.h"
#include "report/verdict.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

/* What a service shows for a kind of finding. */
typedef struct rule {
    const char *kind, *name, *level;
    const char *title, *description, *help;
} rule;

static const rule rules[] = {
    {.kind = "race",
     .name = "DataRace",
     .level = "error",
     .title = "Unordered accesses to the same memory",
     .description =
         "Two threads, two streams, or the host and the device access the same bytes. At "
         "least one of them writes, and nothing orders the two, so the result depends "
         "on the schedule.",
     .help = "Within a block, put __syncthreads() between the accesses. Between streams, or with "
             "the host, wait for an event or a stream. To update one element from many threads, "
             "use an atomic."},
    {.kind = "out-of-bounds",
     .name = "OutOfBounds",
     .level = "error",
     .title = "An access outside its allocation or variable",
     .description = "An address lies outside the allocation or the variable that it belongs to, or "
                    "in memory that this side cannot reach, such as a host pointer in a kernel.",
     .help = "Guard the index, as in `if (i < n)`. Check that sizes count bytes, and that a "
             "kernel is given device pointers."},
    {.kind = "misaligned",
     .name = "MisalignedAccess",
     .level = "error",
     .title = "An address that is not a multiple of the access's size",
     .description = "A GPU requires each load, store and atomic to be aligned to its own size, and "
                    "stops the kernel if one is not.",
     .help = "Cast a pointer to a wider type, such as float4, only where its address is a multiple "
             "of that type's size."},
    {.kind = "use-after-free",
     .name = "UseAfterFree",
     .level = "error",
     .title = "A use of memory outside its lifetime",
     .description = "Memory is used after it was freed, or by work that nothing orders between its "
                    "allocation and its release.",
     .help = "Free memory only after all work that uses it. With cudaMallocAsync and "
             "cudaFreeAsync, order the other streams with events."},
    {.kind = "uninitialized",
     .name = "UninitializedValue",
     .level = "error",
     .title = "A use of a value that was never set",
     .description = "A value comes from memory that nothing has written. On a GPU, such memory "
                    "holds whatever was left in it.",
     .help =
         "Set the memory before it is read: with cudaMemset or cudaMemcpy, or by a store in the "
         "kernel."},
    {.kind = "barrier",
     .name = "BarrierMisuse",
     .level = "error",
     .title = "A barrier or a warp function that not all its threads reach",
     .description = "The threads of a block do not come to the same barrier, or the mask of a warp "
                    "function does not match the lanes that call it.",
     .help = "Move the barrier out of code that only some threads run. Give a warp function the "
             "mask of the lanes that take part."},
    {.kind = "deadlock",
     .name = "Deadlock",
     .level = "error",
     .title = "Threads that wait for ever",
     .description = "Every thread that is left waits, at a barrier or in a loop, and none can "
                    "change what the others wait for.",
     .help = "Release every lock on every path. A block must not wait for one that may not have "
             "started; use a cooperative launch, or two kernels."},
    {.kind = "leak",
     .name = "MemoryLeak",
     .level = "warning",
     .title = "Memory that is never freed",
     .description = "An allocation is still there when the program ends.",
     .help = "Free it with the call that matches its allocation, such as cudaFree, or call "
             "cudaDeviceReset before the program ends."},
    {.kind = "api",
     .name = "FailedCall",
     .level = "error",
     .title = "A CUDA call, a launch or an assertion that failed",
     .description = "A call to CUDA's runtime or driver returned an error, whether or not the "
                    "program looked at it, or a kernel failed an assertion.",
     .help = "Correct what the message names. Check the result of each call, and call "
             "cudaGetLastError after each launch."}};

static json_t *message_of(const char *text) {
    return json_pack("{so}", "text", report_json_string(text));
}

/* A kind that the table lacks still gets its id. */
static json_t *rule_of(const char *kind) {
    for (const rule *each = rules; each < rules + GS_LENGTH(rules); each++)
        if (strcmp(each->kind, kind) == 0)
            return json_pack("{ss ss so so so s{ss}}", "id", kind, "name", each->name,
                             "shortDescription", message_of(each->title), "fullDescription",
                             message_of(each->description), "help", message_of(each->help),
                             "defaultConfiguration", "level", each->level);
    return json_pack("{ss}", "id", kind);
}

/* Relative to the working directory where it can be, which is how CI services find a file. */
static const char *uri_of(gs_arena *arena, const char *file) {
    const char *path = report_short_path(report_normal_path(arena, file));
    gs_text uri = {arena};
    gs_text_add(&uri, *path == '/' ? "file://" : "");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
        bool is_plain = (isascii(*c) && isalnum(*c)) || strchr("/-._~", *c);
        gs_text_format(&uri, is_plain ? "%c" : "%%%02X", *c);
    }
    return gs_text_string(&uri);
}

/* Services drop a result that has no region. So a place with no line is shown at the top of its
 * file, and one with no file, such as code built without -g, at the top of what was checked. */
static json_t *location_of(report *r, const gs_location *l) {
    bool has_line = l->line > 0;
    bool has_file = has_line || access(l->file, F_OK) == 0;
    const char *message = l->message;
    if (!has_line)
        message = gs_format(&r->arena, "%s (no line is known%s%s)", message, *l->file ? " in " : "",
                            l->file);
    return json_pack("{s{s{ss} s{si}} so}", "physicalLocation", "artifactLocation", "uri",
                     uri_of(&r->arena, has_file ? l->file : r->subject), "region", "startLine",
                     has_line ? l->line : 1, "message", message_of(message));
}

/* The first that has a line, or else the first. */
static const gs_location *main_location(const gs_finding *f) {
    static const gs_location nowhere = {.file = "", .message = "somewhere in the program"};
    for (const gs_location *l = f->locations; l; l = l->next)
        if (l->line > 0)
            return l;
    return f->locations ? f->locations : &nowhere;
}

static json_t *result_of(report *r, const gs_finding *f) {
    const gs_location *chief = main_location(f);
    json_t *related = json_array();
    int count = 0;
    for (const gs_location *l = f->locations; l; l = l->next)
        if (l != chief)
            related = report_json_appended(
                related, report_json_with(location_of(r, l), "id", json_integer(++count)));
    const char *text = *f->hint ? gs_format(&r->arena, "%s. Help: %s.", f->message, f->hint)
                                : gs_format(&r->arena, "%s.", f->message);
    return json_pack("{ss ss so s[o] so sI}", "ruleId", f->kind, "level", f->severity, "message",
                     message_of(text), "locations", location_of(r, chief), "relatedLocations",
                     related, "occurrenceCount", (json_int_t)f->count);
}

/* In SARIF a tool succeeds if it has done its whole job, even when it found errors. Those are
 * results, and every other reason to fail is a notification. */
static json_t *invocation_of(report *r) {
    json_t *notifications = json_array();
    for (const report_reason *each = report_all_reasons(r); each; each = each->next)
        if (strcmp(each->code, "errors") != 0)
            notifications = report_json_appended(
                notifications,
                json_pack("{s{ss} ss so}", "descriptor", "id", each->code, "level",
                          each->is_note ? "note" : "error", "message", message_of(each->message)));
    return json_pack("{sb si so}", "executionSuccessful", report_is_whole(r), "exitCode",
                     report_exit_status(r), "toolExecutionNotifications", notifications);
}

gs_status report_write_sarif(gs_output *output, report *r) {
    json_t *described = json_array();
    json_t *results = json_array();
    for (const char *const *kind = report_kinds; *kind; kind++)
        described = report_json_appended(described, rule_of(*kind));
    for (const gs_finding *f = r->judged.findings; f; f = f->next)
        results = report_json_appended(results, result_of(r, f));
    json_t *tool = json_pack("{s{ss ss so}}", "driver", "name", "gridstride", "version", GS_VERSION,
                             "rules", described);
    json_t *run = json_pack("{so s[o] so}", "tool", tool, "invocations", invocation_of(r),
                            "results", results);
    return report_json_write(output, json_pack("{ss ss s[o]}", "$schema",
                                               "https://json.schemastore.org/sarif-2.1.0.json",
                                               "version", "2.1.0", "runs", run));
}
