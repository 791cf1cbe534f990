/* Reports as JSON. Only the command has these functions, so the library needs no Jansson. */
#ifndef GS_REPORT_JSON_H
#define GS_REPORT_JSON_H

#include "base/file.h"
#include "report/findings.h"
#include "report/profile.h"

/* Writes a judged report, as `check --json` does. */
gs_status report_write_json(gs_output *output, report *r);

/* Writes a judged report as SARIF. */
gs_status report_write_sarif(gs_output *output, report *r);

/* Writes a finished profile, as `profile --json` does. */
gs_status report_write_profile(gs_output *output, report_profile *p);

/* Returns the document that report_write_json writes. */
struct json_t *report_json_of(report *r);

/* ---- Building documents ----
 *
 * A value is NULL if there was no memory for it. These functions, like json_pack with "o", take
 * over the values that they are given, and pass a NULL on. So a document is checked only once, when
 * it is written. */

/* Returns the text with U+FFFD in place of each byte that is not valid UTF-8. */
const char *report_valid_text(gs_arena *arena, const char *text);

/* Returns a JSON string, made valid as report_valid_text does. */
struct json_t *report_json_string(const char *text);

/* Returns a JSON integer. */
struct json_t *report_json_number(uint64_t number);

/* Appends an item to an array. If that fails, the array is freed and becomes NULL. */
void report_json_append(struct json_t **array, struct json_t *item);

/* Sets a key of an object. If that fails, the object is freed and becomes NULL. */
void report_json_set(struct json_t **object, const char *key, struct json_t *value);

/* Writes a document and frees it. Fails if it is NULL. */
gs_status report_json_write(gs_output *output, struct json_t *document);

#endif
