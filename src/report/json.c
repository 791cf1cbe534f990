#include "report/json.h"

#include "report/verdict.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA = 1, LONGEST_CHARACTER = 4 };

/* Jansson itself says which runs of bytes are characters. */
const char *report_valid_text(gs_arena *arena, const char *text) {
    gs_text mended = {arena};
    for (size_t length; *text; text += length) {
        json_t *character = NULL;
        for (length = 0; !character && length < LONGEST_CHARACTER && text[length];)
            character = json_stringn(text, ++length);
        gs_text_add(&mended, character ? json_string_value(character) : "\xEF\xBF\xBD");
        length = character ? length : 1;
        json_decref(character);
    }
    return gs_text_string(&mended);
}

json_t *report_json_string(const char *text) {
    json_t *made = json_string(text);
    gs_arena arena = {0};
    made = made ? made : json_string(report_valid_text(&arena, text));
    gs_arena_free(&arena);
    return made;
}

static json_t *number_of(uint64_t n) {
    return json_integer((json_int_t)n);
}

json_t *report_json_appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *report_json_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

gs_status report_json_write(gs_output *output, json_t *document) {
    char *text = document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) : NULL;
    gs_status status = text ? gs_output_write(output, text, strlen(text)) : gs_fail_memory();
    json_decref(document);
    free(text);
    return status ? status : gs_output_write(output, "\n", 1);
}

static json_t *locations_of(const gs_finding *f, bool notes) {
    json_t *list = json_array();
    for (const gs_location *l = f->locations; l; l = l->next)
        if ((strcmp(l->role, "note") == 0) == notes)
            list = report_json_appended(
                list,
                json_pack("{so si si ss so so}", "file", report_json_string(l->file), "line",
                          l->line, "column", l->column, "role", l->role, "message",
                          report_json_string(l->message), "text", report_json_string(l->text)));
    return list;
}

static json_t *reasons_of(report *r, bool notes) {
    json_t *list = json_array();
    for (const report_reason *each = report_all_reasons(r); each; each = each->next)
        if (each->is_note == notes)
            list = report_json_appended(list, json_pack("{ss so}", "code", each->code, "message",
                                                        report_json_string(each->message)));
    return list;
}

json_t *report_json_of(report *r) {
    const gs_report *j = &r->judged;
    json_t *findings = json_array();
    json_t *kernels = json_array();
    for (const gs_finding *f = j->findings; f; f = f->next)
        findings = report_json_appended(
            findings,
            json_pack("{ss ss so so so so so so so}", "kind", f->kind, "severity", f->severity,
                      "message", report_json_string(f->message), "locations",
                      locations_of(f, false), "notes", locations_of(f, true), "hint",
                      report_json_string(f->hint), "kernel", report_json_string(f->kernel),
                      "variable", report_json_string(f->variable), "count", number_of(f->count)));
    for (const report_kernel *k = r->kernels; k; k = k->next)
        if (k->refusal || k->was_launched || !k->is_librarys)
            kernels = report_json_appended(
                kernels, json_pack("{so ss so}", "name", report_json_string(k->name), "state",
                                   k->refusal        ? "refused"
                                   : k->was_launched ? "checked"
                                                     : "never-launched",
                                   "reason", report_json_string(k->refusal ? k->refusal : "")));
    json_t *summary = json_pack(
        "{sb so so so so so so so}", "passed", report_passes(r), "errors", number_of(j->errors),
        "warnings", number_of(j->warnings), "suppressed", number_of(j->suppressed), "hidden",
        number_of(j->hidden), "kernels_checked", number_of(j->kernels_checked), "kernels_refused",
        number_of(j->kernels_refused), "kernels_never_launched", number_of(r->never_launched));
    summary = report_json_with(summary, "exit_status", json_integer(report_exit_status(r)));
    summary = report_json_with(summary, "reasons", reasons_of(r, false));
    summary = report_json_with(summary, "notes", reasons_of(r, true));
    return json_pack("{si so so so}", "schema", SCHEMA, "findings", findings, "kernels", kernels,
                     "summary", summary);
}

gs_status report_write_json(gs_output *output, report *r) {
    return report_json_write(output, report_json_of(r));
}

static json_t *counters_of(const uint64_t *counts) {
    json_t *counters = json_object();
    for (int k = 0; k < REPORT_COUNTER_COUNT; k++)
        counters = report_json_with(counters, report_counter_names[k], number_of(counts[k]));
    for (int k = 0; k < 2; k++)
        counters = report_json_with(
            counters, k ? "global_store_efficiency" : "global_load_efficiency",
            report_efficiency(counts, k) < 0 ? json_null()
                                             : json_real(report_efficiency(counts, k)));
    return report_json_with(counters, "active_lanes",
                            counts[COUNT_instructions]
                                ? json_real((double)counts[COUNT_thread_instructions] /
                                            (double)counts[COUNT_instructions])
                                : json_null());
}

static json_t *usage_of(const report_profiled *kernel) {
    const report_usage *u = &kernel->usage;
    if (u->unknown)
        return json_null();
    return json_pack("{sf ss si si si si si so}", "occupancy", u->occupancy, "limit", u->limit,
                     "resident_blocks", u->resident_blocks, "registers", u->taken.registers,
                     "stack_bytes", u->taken.stack_bytes, "spill_store_bytes",
                     u->taken.spill_store_bytes, "spill_load_bytes", u->taken.spill_load_bytes,
                     "shared_bytes", number_of(u->taken.shared_bytes + kernel->run.shared_bytes));
}

static json_t *kernel_of(const report_profiled *kernel) {
    const report_launches *run = &kernel->run;
    json_t *counters = counters_of(kernel->counts);
    json_t *lines = json_array();
    json_t *advice = json_array();
    for (int k = 0; k < REPORT_MAXIMUM_COUNT; k++)
        counters = report_json_with(counters, report_maximum_names[k], number_of(run->maxima[k]));
    for (size_t k = 0; k < kernel->line_count; k++) {
        const report_line *l = kernel->lines[k];
        lines = report_json_appended(
            lines, json_pack("{so so so so}", "file", report_json_string(l->file), "line",
                             number_of(l->line), "text", report_json_string(l->text), "counters",
                             counters_of(l->counts)));
    }
    for (const report_advice *a = kernel->advice; a; a = a->next) {
        json_t *each =
            json_pack("{ss so}", "kind", a->kind, "message", report_json_string(a->message));
        advice = report_json_appended(
            advice, a->line ? report_json_with(
                                  report_json_with(each, "file", report_json_string(a->line->file)),
                                  "line", number_of(a->line->line))
                            : each);
    }
    return json_pack("{so so so so so so so so so}", "name", report_json_string(run->name),
                     "symbol", report_json_string(run->symbol), "launches",
                     number_of(run->launches), "blocks", number_of(run->blocks), "threads",
                     number_of(run->threads), "counters", counters, "usage", usage_of(kernel),
                     "advice", advice, "lines", lines);
}

gs_status report_write_profile(gs_output *output, report_profile *p) {
    json_t *kernels = json_array();
    for (size_t k = 0; k < p->kernel_count; k++)
        kernels = report_json_appended(kernels, kernel_of(p->kernels[k]));
    return report_json_write(
        output, json_pack("{si ss so}", "schema", SCHEMA, "gpu", p->gpu->key, "kernels", kernels));
}
