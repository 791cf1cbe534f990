/* How much stack the user's code may use on the cpu device. */
#ifndef GS_JIT_STACK_H
#define GS_JIT_STACK_H

#include <stddef.h>

/* Returns how many bytes of local variables one function can have, and still fit on the stack of
 * this thread and on those of OpenMP's workers. */
size_t gs_stack_room(void);

#endif
