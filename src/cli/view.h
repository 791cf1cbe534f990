/* Drawing what a run in the mode "check trace" left in its journals. */
#ifndef GS_CLI_VIEW_H
#define GS_CLI_VIEW_H

#include "report/findings.h"

typedef struct cli_view_options {
    const char *path; /* of a page, or of a still if it ends with .svg */
    const char *title;
    const char *const *shapes; /* NULL, or up to a NULL: "a=8x8", or "2:a=8x8" for launch 2 alone */
    int launch;                /* to open at or to draw, from 1; 0 to choose */
} cli_view_options;

/* The findings have been judged. If no block was traced, it fails and writes nothing. */
gs_status cli_write_view(const char *journal_folder, report *findings, const cli_view_options *o);

#endif
