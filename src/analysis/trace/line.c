/* The source lines that a traced block comes to. Steps refer to them by number. */
#include "analysis/trace/state.h"

trace_line *trace_line_of(trace_block *b, const sim_warp *w, const sim_instruction *i) {
    tracer *t = b->tracer;
    void **known = ana_state_at(trace_frame_of(b, w->frame)->path, i);
    if (!*known)
        *known = (void *)ana_call_stack_at(&t->sources, w->frame, i);
    const ana_call_stack *stack = *known;
    const ana_line *at = &stack->lines[0];

    const uintptr_t key[] = {(uintptr_t)at->file, at->line};
    const size_t count_before = b->lines.count;
    trace_line *line = ana_intern(&t->heap, &b->lines, key, sizeof key, sizeof *line);
    if (b->lines.count > count_before) {
        line->number = count_before;
        *b->lines_end = line;
        b->lines_end = &line->next;
        const report_traced_line record = {.file = at->file, .text = at->text, .line = at->line};
        report_send_traced_line(&t->heap.sink, b->key, &record);
    }
    return line;
}
