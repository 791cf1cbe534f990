#include "report/findings.h"

#include <string.h>

const char *const report_kinds[] = {
    "race", "out-of-bounds", "misaligned", "use-after-free", "uninitialized", "barrier", "deadlock",
    "leak", "api",           NULL};

void report_start(report *r) {
    *r = (report){.last_seen = &r->seen, .last_kernel = &r->kernels, {&r->arena}, {&r->arena}};
}

static const char *keep(report *r, const char *text) {
    return gs_format(&r->arena, "%s", text ? text : "");
}

static void add_location(report *r, gs_finding *f, gs_location l) {
    const gs_location **link = &f->locations;
    while (*link)
        link = (const gs_location **)&(*link)->next;
    gs_location *added = gs_arena_alloc(&r->arena, sizeof *added);
    if (added)
        *added = (gs_location){keep(r, l.file),    l.line,          l.column,
                               keep(r, l.message), keep(r, l.text), keep(r, l.role)};
    *link = added;
}

static report_finding *add_empty(report *r) {
    report_finding *added = gs_arena_alloc(&r->arena, sizeof *added);
    if (added) {
        *r->last_seen = added;
        r->last_seen = &added->next_seen;
    }
    return added;
}

void report_add_finding(report *r, const report_finding *given) {
    const gs_finding *f = &given->finding;
    report_finding *added = add_empty(r);
    if (!added)
        return;
    added->finding = (gs_finding){f->kind,          f->severity,        keep(r, f->message),
                                  keep(r, f->hint), keep(r, f->kernel), keep(r, f->variable),
                                  f->count};
    added->is_in_headers = given->is_in_headers;
    added->rank = given->rank;
    for (const gs_location *l = f->locations; l; l = l->next)
        add_location(r, &added->finding, *l);
}

void report_add_kernel(report *r, const char *symbol, report_kernel kernel) {
    report_kernel *known = gs_dict_get(&r->by_symbol, symbol);
    if (!known && (known = gs_arena_alloc(&r->arena, sizeof *known))) {
        *known = (report_kernel){keep(r, kernel.name), .is_librarys = kernel.is_librarys};
        *r->last_kernel = known;
        r->last_kernel = &known->next;
        gs_dict_set(&r->by_symbol, keep(r, symbol), r->arena.failed ? 0 : strlen(symbol), 0, known);
    }
    if (known && !known->refusal && kernel.refusal && *kernel.refusal)
        known->refusal = keep(r, kernel.refusal);
    if (known)
        known->was_launched |= kernel.was_launched;
}

void report_journal_finding(uint64_t number, const report_finding *given) {
    const gs_finding *f = &given->finding;
    report_journal_add("snssssssnnn", "finding", number, f->kind, f->severity, f->message, f->hint,
                       f->kernel, f->variable, f->count, (uint64_t)given->is_in_headers,
                       (uint64_t)given->rank);
    for (const gs_location *l = f->locations; l; l = l->next)
        report_journal_add("snsnnsss", "location", number, l->file, (uint64_t)l->line,
                           (uint64_t)l->column, l->message, l->text, l->role);
}

static void read_finding(report_finding *f, report_record *record) {
    const char **texts[] = {&f->finding.kind, &f->finding.severity, &f->finding.message,
                            &f->finding.hint, &f->finding.kernel,   &f->finding.variable};
    for (size_t k = 0; k < GS_LENGTH(texts); k++)
        *texts[k] = report_take(record);
    f->finding.count = report_take_number(record);
    f->is_in_headers = report_take_number(record);
    f->rank = (uint32_t)report_take_number(record);
    f->finding.locations = NULL;
}

static void read_location(report *r, report_finding *f, report_record *record) {
    gs_location l = {report_take(record)};
    l.line = (int32_t)report_take_number(record);
    l.column = (int32_t)report_take_number(record);
    l.message = report_take(record);
    l.text = report_take(record);
    l.role = report_take(record);
    add_location(r, &f->finding, l);
}

static void read_kernel(report *r, report_record *record) {
    const char *symbol = report_take(record);
    report_kernel kernel = {report_take(record)};
    kernel.refusal = report_take(record);
    kernel.was_launched = report_take_number(record);
    kernel.is_librarys = report_take_number(record);
    report_add_kernel(r, symbol, kernel);
}

void report_read_record(void *data, report_record *record) {
    report *r = data;
    const char *type = report_take(record);
    r->is_incomplete |= strcmp(type, "incomplete") == 0;
    if (strcmp(type, "kernel") == 0) {
        read_kernel(r, record);
        return;
    }
    uint64_t key = record->process << 32 | report_take_number(record);
    report_finding *f = gs_dict_find(&r->by_number, "", 0, key);
    if (strcmp(type, "finding") == 0 && (f || (f = add_empty(r)))) {
        gs_dict_set(&r->by_number, "", 0, key, f);
        read_finding(f, record);
    } else if (f && strcmp(type, "location") == 0) {
        read_location(r, f, record);
    } else if (f && strcmp(type, "count") == 0) {
        f->finding.count = report_take_number(record);
    }
}
