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
#define REPORT_KIND(word, ...) {.kind = word, __VA_ARGS__},
#include "report/check_list.h"
};

static json_t *message_of(const char *text) {
    return json_pack("{so}", "text", report_json_string(text));
}

static json_t *rule_of(const rule *r) {
    return json_pack("{ss ss so so so s{ss}}", "id", r->kind, "name", r->name, "shortDescription",
                     message_of(r->title), "fullDescription", message_of(r->description), "help",
                     message_of(r->help), "defaultConfiguration", "level", r->level);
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
    for (size_t k = 0; k < GS_LENGTH(rules); k++)
        described = report_json_appended(described, rule_of(&rules[k]));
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
