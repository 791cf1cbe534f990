/* How much stack the user's code may take on the cpu. */
#ifndef GS_JIT_STACK_H
#define GS_JIT_STACK_H

#include <stddef.h>

/* The most bytes that one function's variables can have, on this thread and on OpenMP's. */
size_t gs_stack_room(void);

#endif
