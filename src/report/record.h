/* Records, in which a checker, a profiler or a tracer hands over its results.
 *
 * A record is a list of strings, its fields, of which the first names its type. A tool sends
 * records to a sink. Under the command the sink is the journal (journal.h), and in a test it can be
 * any function. findings.c, profile_records.c and trace.c each write and read the records of one
 * tool. */
#ifndef GS_REPORT_RECORD_H
#define GS_REPORT_RECORD_H

#include "base/arena.h"

/* A record that is being read. Each field ends with a NUL. */
typedef struct report_record {
    uint64_t process; /* the same for all the records of one process */
    const char *next; /* the first field that has not been taken */
    const char *end;
} report_record;

/* Takes the next field. After the last, it returns "". */
const char *report_take(report_record *record);

/* Takes the next field as a number. After the last, it returns 0. */
uint64_t report_take_number(report_record *record);

/* Takes the next field as a list of numbers. Those that it lacks are 0. */
void report_take_numbers(report_record *record, uint64_t *numbers, size_t count);

/* For readers: appends a copy of `*item` to an array that grows in the arena, as gs_grow's do.
 * `items` and `count` are the variables that hold the array. False if there is no memory. */
#define REPORT_APPEND(arena, items, count, item)                                                   \
    report_append(arena, (void *)&(items), &(count), item, sizeof *(items))
bool report_append(gs_arena *arena, void *items_variable, size_t *count, const void *item,
                   size_t item_size);

/* Where a tool's results go. A sink whose functions are NULL drops them. */
typedef struct report_sink {
    void *self; /* the first argument of each function */

    /* Takes a record, which lasts only for the call. NULL stands for a record that was lost for
     * lack of memory. */
    void (*add_record)(void *self, report_record *record);

    /* Takes a text that records refer to by name. The same one may come more than once. */
    void (*add_file)(void *self, const char *name, const char *text);
} report_sink;

/* A record that is being written. It may not move. */
typedef struct report_draft {
    gs_arena arena;
    gs_text fields;
} report_draft;

/* Starts a record of that type. It must be finished with report_send. */
void report_begin(report_draft *draft, const char *type);

/* Adds a field. NULL becomes "", and so does "\n", which ends a record in a journal. */
void report_put(report_draft *draft, const char *field);

/* Adds a number as a field. */
void report_put_number(report_draft *draft, uint64_t number);

/* Adds a list of numbers as one field. */
void report_put_numbers(report_draft *draft, const uint64_t *numbers, size_t count);

/* Gives the record to the sink, and frees it. */
void report_send(report_draft *draft, const report_sink *sink);

/* Tells the sink that a tool has run out of memory, so that its results are incomplete. */
void report_send_incomplete(const report_sink *sink);

/* The type of that record, and the field that ends each record in a journal. */
#define REPORT_INCOMPLETE "incomplete"
#define REPORT_RECORD_END "\n"

#endif
