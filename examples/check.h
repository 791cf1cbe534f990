/* How the examples handle an error: they print its cause, and exit. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <gridstride.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(gs_status status) {
    if (status != GS_OK) {
        fprintf(stderr, "%s\n", gs_last_error());
        exit(1);
    }
}

#endif
