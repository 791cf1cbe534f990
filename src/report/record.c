/* Writing and reading the fields of a record. See record.h. */
#include "report/record.h"

#include "base/dict.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *report_take(report_record *record) {
    const char *field = record->next;
    if (field == record->end)
        return "";
    record->next += strlen(field) + 1;
    return field;
}

uint64_t report_take_number(report_record *record) {
    return strtoull(report_take(record), NULL, 10);
}

void report_take_numbers(report_record *record, uint64_t *numbers, size_t count) {
    char *rest = (char *)report_take(record);
    for (size_t k = 0; k < count; k++)
        numbers[k] = strtoull(rest, &rest, 10);
}

bool report_append(gs_arena *arena, void *items_variable, size_t *count, const void *item,
                   size_t item_size) {
    char *items;
    memcpy(&items, items_variable, sizeof items);
    items = gs_grow(arena, items, *count, item_size);
    if (!items)
        return false;
    memcpy(items_variable, &items, sizeof items);
    memcpy(items + *count * item_size, item, item_size);
    (*count)++;
    return true;
}

void report_begin(report_draft *draft, const char *type) {
    *draft = (report_draft){.fields = {.arena = &draft->arena}};
    report_put(draft, type);
}

void report_put(report_draft *draft, const char *field) {
    if (!field || strcmp(field, REPORT_RECORD_END) == 0)
        field = "";
    gs_text_bytes(&draft->fields, field, strlen(field) + 1);
}

void report_put_number(report_draft *draft, uint64_t number) {
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    report_put(draft, digits);
}

void report_put_numbers(report_draft *draft, const uint64_t *numbers, size_t count) {
    gs_text list = {.arena = &draft->arena};
    for (size_t k = 0; k < count; k++)
        gs_text_format(&list, "%" PRIu64 " ", numbers[k]);
    report_put(draft, gs_text_string(&list));
}

/* It may run within one of the program's own calls, so it leaves errno as it was. */
void report_send(report_draft *draft, const report_sink *sink) {
    const int saved_errno = errno;
    if (sink->add_record && draft->arena.failed) {
        sink->add_record(sink->self, NULL);
    } else if (sink->add_record) {
        const gs_text *fields = &draft->fields;
        report_record record = {.next = fields->data, .end = fields->data + fields->length};
        sink->add_record(sink->self, &record);
    }
    gs_arena_free(&draft->arena);
    errno = saved_errno;
}

void report_send_incomplete(const report_sink *sink) {
    report_draft draft;
    report_begin(&draft, REPORT_INCOMPLETE);
    report_send(&draft, sink);
}
