/* Reports for other programs. Only the command has these, so the library needs no Jansson. */
#ifndef GS_REPORT_JSON_H
#define GS_REPORT_JSON_H

#include "base/file.h"
#include "report/findings.h"
#include "report/profile.h"

/* Each writes one document. What is not UTF-8 in a string becomes U+FFFD. */
gs_status report_write_json(gs_output *output, report *r);
gs_status report_write_sarif(gs_output *output, report *r);
gs_status report_write_profile(gs_output *output, report_profile *p);

/* Bytes that are not UTF-8 are replaced. */
const char *report_valid_text(gs_arena *arena, const char *text);
struct json_t *report_json_string(const char *text);
struct json_t *report_json_of(report *r);

/* These take over what they are given. If any of it is NULL, the first two yield NULL and the third
 * fails, so a document is checked once, when it is written. */
struct json_t *report_json_appended(struct json_t *array, struct json_t *item);
struct json_t *report_json_with(struct json_t *object, const char *key, struct json_t *value);
gs_status report_json_write(gs_output *output, struct json_t *document);

#endif
