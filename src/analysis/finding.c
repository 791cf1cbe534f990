#include "analysis/finding.h"

#include <stdlib.h>

chk_settings chk_options;

static gs_dict by_key = {&chk_arena}, numba_kernels = {&chk_arena};
static chk_finding *first, **last = &first, *changed;
static uint64_t made;

chk_finding *chk_count(const char *kind, const void *one, const void *other, uintptr_t third,
                       uint64_t times) {
    static uintptr_t latest_key[4];
    static chk_finding *latest;
    uintptr_t key[4] = {(uintptr_t)kind, (uintptr_t)one, (uintptr_t)other, third};
    if (!first || !latest || memcmp(key, latest_key, sizeof key) != 0)
        latest = chk_intern(&by_key, key, sizeof key, sizeof *latest);
    memcpy(latest_key, key, sizeof key);
    chk_finding *f = latest;
    if (!f->number) {
        *f = (chk_finding){{{kind, "error"}, .is_in_headers = true}, ++made};
        *last = f;
        last = &f->next;
    }
    f->count += times;
    if (!f->is_changed) {
        f->is_changed = true;
        f->next_changed = changed;
        changed = f;
    }
    return f;
}

/* Notes come last. */
static void add_location(chk_finding *f, const chk_line *line, const char *message,
                         const char *role) {
    const gs_location **link = &f->record.finding.locations;
    gs_location *added = chk_keep(sizeof *added);
    while (*link && (*role == 'n' || *(*link)->role != 'n'))
        link = (const gs_location **)&(*link)->next;
    *added = (gs_location){
        line->file, (int32_t)line->line, (int32_t)line->column, message, line->text, role, *link};
    *link = added;
}

void chk_add_side(chk_finding *f, const chk_trail *trail, const char *format, ...) {
    va_list list;
    va_start(list, format);
    add_location(f, trail->lines, gs_vformat(&chk_arena, format, list), "side");
    va_end(list);
    for (int k = 1; k < trail->count; k++)
        add_location(f, &trail->lines[k], "called from here", "caller");
    f->record.is_in_headers &= !trail->is_users;
}

void chk_add_note(chk_finding *f, const chk_trail *trail, const char *format, ...) {
    va_list list;
    va_start(list, format);
    if (trail && trail->lines->line)
        add_location(f, trail->lines, gs_vformat(&chk_arena, format, list), "note");
    va_end(list);
}

static uint64_t standing_count(const chk_finding *f) {
    return f->is_excused && f->is_excused(f->subject) ? 0 : f->count;
}

static const char *in_numbas_words(const char *hint) {
    static const char *const words[][2] = {{"__", "cuda."},
                                           {"atomicAdd", "cuda.atomic.add"},
                                           {"cudaMemset, cudaMemcpy", "copy_to_device"},
                                           {"; sizes count bytes", ""},
                                           {"`if (i < n)`", "`if i < n:`"},
                                           {"`if (i > 0)`", "`if i > 0:`"},
                                           {", as `= {}` in its declaration does", ""},
                                           {"a size_t", "an int64"},
                                           {"size_t", "int64"}};
    gs_text text = {&chk_arena};
    while (*hint) {
        size_t k = 0;
        while (k < GS_LENGTH(words) && strncmp(hint, words[k][0], strlen(words[k][0])) != 0)
            k++;
        const bool is_word = k < GS_LENGTH(words);
        gs_text_bytes(&text, is_word ? words[k][1] : hint, is_word ? strlen(words[k][1]) : 1);
        hint += is_word ? strlen(words[k][0]) : 1;
    }
    return gs_text_string(&text);
}

void chk_publish(chk_finding *f, const char *message, const char *hint) {
    gs_finding *own = &f->record.finding;
    if (hint && own->kernel && gs_dict_get(&numba_kernels, own->kernel))
        hint = in_numbas_words(hint);
    own->message = message;
    own->hint = hint;
    own->count = standing_count(f);
    if (!chk_options.report)
        report_journal_finding(f->number, &f->record);
}

void chk_flush_findings(void) {
    chk_finding *f = changed;
    for (changed = NULL; f; f = f->next_changed) {
        uint64_t before = f->record.finding.count;
        f->record.finding.count = standing_count(f);
        f->is_changed = false;
        if (f->record.finding.count != before && !chk_options.report)
            report_journal_add("snn", "count", f->number, f->record.finding.count);
    }
}

void chk_close_findings(void) {
    changed = first;
    for (chk_finding *f = first; f; f = f->next)
        f->next_changed = f->next;
    chk_flush_findings();
    for (const chk_finding *f = first; f && chk_options.report; f = f->next)
        if (!chk_is_new(f))
            report_add_finding(chk_options.report, &f->record);
    chk_disown_findings();
}

void chk_disown_findings(void) {
    changed = NULL;
    by_key = (gs_dict){&chk_arena};
    first = NULL;
    last = &first;
}

void chk_note_kernel(const char *symbol, const char *refusal, bool is_launched) {
    static gs_dict told = {&chk_arena};
    static const char *const libraries[] = {"_ZN3cub", "_ZN6thrust", "_ZN4cuda"};
    unsigned state = refusal ? 4 : is_launched ? 2 : 1;
    unsigned *states = chk_intern(&told, symbol, strlen(symbol), sizeof *states);
    if (*states & state && !chk_options.report)
        return;
    gs_arena scratch = {0};
    report_kernel kernel = {sim_demangle(&scratch, symbol), refusal, is_launched};
    for (size_t k = 0; k < GS_LENGTH(libraries); k++)
        kernel.is_librarys |= strncmp(symbol, libraries[k], strlen(libraries[k])) == 0;
    if (source_is_from_numba(&scratch, symbol))
        chk_intern(&numba_kernels, kernel.name, strlen(kernel.name), 1);
    if (chk_options.report)
        report_add_kernel(chk_options.report, symbol, kernel);
    if (!(*states & state))
        report_journal_add("ssssnn", "kernel", symbol, kernel.name, refusal, (uint64_t)is_launched,
                           (uint64_t)kernel.is_librarys);
    *states |= state;
    gs_arena_free(&scratch);
}
