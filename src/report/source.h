/* Lines of the user's source, for showing. */
#ifndef GS_REPORT_SOURCE_H
#define GS_REPORT_SOURCE_H

#include "base/dict.h"

/* A line of a text, from 1, cut short if it is very long; "" if there is none. */
const char *report_line_of(gs_arena *arena, const char *text, int64_t line);

/* The same for a file, which is read once and kept in `files`. */
const char *report_source_line(gs_dict *files, const char *path, int64_t line);

/* Without the working directory, if it is under that. */
const char *report_short_path(const char *path);

/* Without repeated slashes, "." and "NAME/..". It goes by the text alone. */
const char *report_normal_path(gs_arena *arena, const char *path);

/* Adds a string with nothing in it that a terminal would act on. */
void report_add_plain(gs_text *text, const char *string);

#endif
