/* What /proc says about a process. */
#ifndef GS_BASE_PROCESS_H
#define GS_BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { GS_PROCESS_NAME_BYTES = 16 };

typedef struct gs_process {
    pid_t id;
    pid_t parent;                  /* 0 if it has none that this process can see */
    unsigned long long start_time; /* tells apart processes that have had the same id */
    bool has_ended;                /* it is a zombie: nobody has waited for it yet */
    char name[GS_PROCESS_NAME_BYTES];
} gs_process;

/* Fills `process`. Returns false if there is no such process, or if /proc hides it. */
bool gs_process_read(pid_t id, gs_process *process);

/* Gives as much of the process's command line as fits, with spaces between the words, or "" if it
 * cannot be read. */
void gs_process_command(pid_t id, char *command, size_t size);

#endif
