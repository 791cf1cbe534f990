/* Accesses that the optimiser has merged.
 *
 * It turns `if (t >= n) { out[t] = 0; return; } __syncthreads(); out[t] = x;` into a jump over the
 * barrier to a single store, which is just what a skip looks like. Only the source still has the
 * `return`, on a line between that jump's and the barrier's. Where the source cannot be read, the
 * code is taken as it is. */
#include "analysis/control.h"
#include "analysis/skipped.h"
#include "report/source.h"

#include <ctype.h>

enum { MOST_LINES = 200 };

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* Up to a comment of C's or Python's. */
static bool has_return(const char *line) {
    static const char word[] = "return";
    for (const char *c = line; *c && *c != '#' && strncmp(c, "//", 2) != 0; c++)
        if (strncmp(c, word, strlen(word)) == 0 && !is_in_name(c[strlen(word)]) &&
            (c == line || !is_in_name(c[-1])))
            return true;
    return false;
}

static bool returns_between(const sim_module *module, const sim_place *jump,
                            const sim_place *barrier) {
    while (barrier && (barrier->file != jump->file || barrier->line < jump->line ||
                       barrier->line - jump->line > MOST_LINES))
        barrier = barrier->inlined_at;
    gs_arena arena = {0};
    gs_dict files = {&arena};
    bool returns = false;
    for (sim_place at = *jump; barrier && at.line <= barrier->line && !returns; at.line++) {
        const char *text = chk_text_in_module(module, &at);
        returns = has_return(text ? text : report_source_line(&files, at.file, at.line));
    }
    gs_arena_free(&arena);
    return returns;
}

bool chk_may_be_merged_return(const sim_code *code, uint32_t access, uint32_t barrier) {
    for (uint32_t k = 0; !code->module->ptx.is_debug && k < barrier; k++) {
        const sim_instruction *jump = &code->instructions[k];
        if (jump->flow == SIM_BRANCH && jump->target > barrier && jump->place &&
            chk_reaches(code, jump->target, access, CHK_NOWHERE) &&
            returns_between(code->module, jump->place, code->instructions[barrier].place))
            return true;
    }
    return false;
}
