/* Draws the trace that a run in the mode "check trace" has left in its journals. */
#ifndef GS_CLI_VIEW_H
#define GS_CLI_VIEW_H

#include "report/findings.h"

typedef struct cli_view_options {
    const char *path;  /* of an HTML page, or of a still picture if it ends with .svg */
    const char *title; /* of a page; it may be NULL */

    /* NULL, or a list that ends with NULL. Each is such as "a=8x8", or "2:a=8x8" for launch 2. */
    const char *const *shapes;

    int launch; /* the one to open the page at, or to draw, from 1; 0 leaves the choice open */
} cli_view_options;

/* Writes the page or the picture. The findings must have been judged. If no block was traced, it
 * fails and writes nothing. */
gs_status cli_write_view(const char *journal_folder, report *findings, const cli_view_options *o);

#endif
