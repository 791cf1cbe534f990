/* Temporary files that do not outlive a signal which ends the process.
 *
 * While a path is watched, a handler stands in for the default action of SIGINT, SIGTERM, SIGHUP
 * and SIGQUIT. It removes the paths, and then lets the signal end the process as it would have. A
 * signal that the program handles or ignores is left alone. */
#ifndef GS_BASE_TEMPORARY_H
#define GS_BASE_TEMPORARY_H

typedef struct gs_temporary gs_temporary;

/* Starts watching `path`, which is a file, or a directory that holds only files. It need not exist
 * yet. Returns NULL, and does not watch it, if too many paths are watched already. */
gs_temporary *gs_temporary_watch(const char *path);

/* Stops watching a path, once it has been removed or renamed. `temporary` may be NULL. */
void gs_temporary_forget(gs_temporary *temporary);

#endif
