/* The life of a process under the command, as the ledger (report/ledger.h) records it.
 *
 * The library exports the gs_private_ functions for the stand-ins and for Python's hooks. They are
 * no public interface, and they do nothing in a process that is under no command. */
#ifndef GS_ANALYSIS_LIFETIME_H
#define GS_ANALYSIS_LIFETIME_H

#include <gridstride/base.h>
#include <stdbool.h>

struct gsim_device;

/* From now on, the process is entered in the ledger when it uses the device. False if the device
 * has no room for another observer. */
bool ana_watch_lifetime(struct gsim_device *device);

/* The process has come to its end through exit, and has told all that it found. */
void ana_end_lifetime(void);

/* This is a CUDA program, so from here on it must end in good order. */
GS_API void gs_private_process_join(void);

/* The process is about to call _exit or exec, which run no destructor. True if it had joined; it
 * must then join again if exec fails. A signal handler may call it. */
GS_API bool gs_private_process_leave(void);

/* That other process had done all its work when it was ended. */
GS_API void gs_private_process_dismiss(int process);

/* The process has tried to use CUDA through NVIDIA's own runtime. */
GS_API void gs_private_process_note_runtime(void);

#endif
