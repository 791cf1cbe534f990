/* Places in a program, as a report cites them. They outlive the program's code. */
#ifndef GS_ANALYSIS_SITE_H
#define GS_ANALYSIS_SITE_H

#include "analysis/common.h"

enum { CHK_TRAIL_LINES = 4 };

typedef struct chk_line {
    const char *file, *text; /* the second only where the source is no file */
    uint32_t line, column;
} chk_line;

/* The user's own lines that led somewhere, innermost first; with none, the toolkit's. There is one
 * for each list of lines. */
typedef struct chk_trail {
    int count;
    bool is_users;
    chk_line lines[CHK_TRAIL_LINES];
} chk_trail;

/* Whether a file, or a function apart from what is inlined in it, is the user's own. */
bool chk_is_users_file(const char *name);
bool chk_is_users_code(const sim_code *code);

/* The text of a line, if its source came with the module and is no file; else NULL. */
const char *chk_text_in_module(const sim_module *module, const sim_place *place);

const chk_trail *chk_trail_of(const chk_line *lines, size_t count);

/* A call by the host. Its lines are looked up only when a report needs them. */
typedef struct chk_host_call {
    sim_host_stack stack;
    const chk_trail *trail;
    struct chk_site *sites[2]; /* of the copy that it queued: reading and writing */
} chk_host_call;

/* host_call.c. The first gives NULL for NULL. */
chk_host_call *chk_host_call_at(const sim_host_stack *stack);
const chk_trail *chk_host_trail(chk_host_call *call);

/* The function of CUDA's that the program called, or NULL. */
const char *chk_host_function(const chk_host_call *call);

/* An instruction, by one path of calls; or one side of a copy. */
typedef struct chk_site {
    uint32_t number;
    uint8_t access, order, scope;
    bool is_in_header;   /* its innermost line is not the user's */
    bool is_in_groups;   /* that line is in the headers of cooperative groups */
    bool is_literal;     /* the user wrote it, and no optimiser has moved it */
    bool is_observer;    /* a strong read whose value is used */
    bool is_in_loop;     /* known for the stores of a kernel that swaps */
    bool is_noncoherent; /* a load through the cache for read-only data */
    bool is_widened;     /* a library's access to a whole word, in place of a narrower atomic */
    bool is_tested;      /* an observer whose value is compared with something, as a flag's is */
    bool waits; /* an observer that is a true atomic, or that a loop repeats until it changes */
    bool accumulates;           /* a volatile store of a sum with what its address held */
    uint8_t size, element_size; /* of a kernel's access; the second is less for a vector */
    uint64_t identity;          /* the same for copies that the optimiser made of one instruction */
    const chk_trail *trail;
    chk_host_call *host; /* in place of a trail */
    struct chk_path *callees;

    /* Where it is in the code. Use them only while its kernel runs. */
    const struct chk_path *path;
    uint32_t index;

    /* Each of these belongs to one analysis. */
    uint32_t last_stamp;
    bool seeds, escapes; /* a load's value was compared by a compare-and-swap; was stored before */
    struct chk_origin *origin;
    struct chk_counted *counted;
} chk_site;

/* A function, by one path of calls. A recursive call goes back to the path that it repeats. */
typedef struct chk_path {
    const sim_code *code;
    struct chk_path *parent, *sibling;
    const chk_site *call; /* in the parent */
    const char *kernel;   /* its name, in a kernel's own path */

    /* Of a kernel: it may come to a compare-and-swap; to any strong access; to a barrier. */
    bool swaps, has_atomics, has_barriers;
    chk_site *sites[];
} chk_path;

extern chk_site **chk_sites; /* by number */

chk_path *chk_kernel_path(gsim_kernel *kernel);
chk_site *chk_find_site(const sim_warp *w, sim_frame *frame, const sim_instruction *i);
chk_site *chk_copy_site(chk_host_call *host, uint8_t access);

SIM_INLINE chk_site *chk_site_at(const sim_warp *w, sim_frame *frame, const sim_instruction *i) {
    const chk_path *path = frame->path;
    chk_site *site = path ? path->sites[i - frame->code->instructions] : NULL;
    return site ? site : chk_find_site(w, frame, i);
}

#endif
