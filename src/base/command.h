/* Other programs. No shell ever sees their arguments. */
#ifndef GS_BASE_COMMAND_H
#define GS_BASE_COMMAND_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* The first executable of that name on the PATH that `accept`, if there is one, takes. */
bool gs_command_find(const char *name, bool (*accept)(const char *path), char path[PATH_MAX]);

/* With a `log`, all its output goes to that file and it has no input. */
gs_status gs_command_start(const char *const *command, const char *log, pid_t *child);

#endif
