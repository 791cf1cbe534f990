/* From all that was seen to one finding for each bug. */
#include "report/findings.h"
#include "report/source.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SIDES = 8 };

static bool is_side(const gs_location *l) {
    return strcmp(l->role, "side") == 0;
}

static bool is_error(const gs_finding *f) {
    return strcmp(f->severity, "error") == 0;
}

static const char *spell(report *r, const gs_location *l) {
    return gs_format(&r->arena, "%s:%d", l->file, l->line);
}

static int by_spelling(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A bug is known by its kind and its lines, whichever way they were reached. But a function that
 * allocates or checks errors for its callers has their bugs, not one of its own. */
static const char *identity(report *r, const gs_finding *f) {
    bool is_hosts = strcmp(f->kind, "leak") == 0 || strcmp(f->kind, "api") == 0;
    bool is_shared_out = strcmp(f->kind, "deadlock") == 0 || strcmp(f->kind, "race") == 0 ||
                         strcmp(f->kind, "barrier") == 0;
    gs_strings lines = {&r->arena};
    gs_text key = {&r->arena};
    for (const gs_location *l = f->locations; l; l = is_hosts || is_shared_out ? l->next : NULL)
        if (is_side(l) || is_hosts)
            gs_strings_add(&lines, spell(r, l));
    if (lines.count)
        qsort(lines.items, lines.count, sizeof *lines.items, by_spelling);
    gs_text_format(&key, "%s\n%s", f->kind, lines.count ? "" : f->message);
    for (size_t k = 0; k < lines.count; k++)
        gs_text_format(&key, "%s\n", lines.items[k]);
    return gs_text_string(&key);
}

static bool cites(const gs_finding *f, const gs_location *wanted) {
    for (const gs_location *l = f->locations; l; l = l->next)
        if (l->line == wanted->line && strcmp(l->file, wanted->file) == 0 &&
            strcmp(l->role, "note") != 0)
            return true;
    return false;
}

/* Adds the lines that `to` does not cite yet, each side with its callers, before its notes. */
static void absorb(report *r, gs_finding *to, const gs_finding *from) {
    const gs_location **link = &to->locations;
    int sides = 0;
    to->count += from->count;
    for (; *link && strcmp((*link)->role, "note") != 0; link = (const gs_location **)&(*link)->next)
        sides += is_side(*link);
    for (const gs_location *first = from->locations, *end; first && is_side(first); first = end) {
        bool is_new = !cites(to, first);
        for (end = first->next; end && strcmp(end->role, "caller") == 0; end = end->next)
            is_new |= !cites(to, end);
        sides += is_new;
        for (const gs_location *l = first; is_new && sides <= MAX_SIDES && l != end; l = l->next) {
            gs_location *copy = gs_arena_alloc(&r->arena, sizeof *copy);
            if (!copy || (l != first && cites(to, l)))
                continue;
            *copy = *l;
            copy->next = *link;
            *link = copy;
            link = &copy->next;
        }
    }
}

/* The finding of higher rank gives the message, the help and the first lines. An error is never
 * described by a warning. Each gs_finding here is the start of a report_finding. */
static void join(report *r, gs_finding *shown, report_finding *added) {
    report_finding *kept = (report_finding *)shown;
    if (added->rank <= kept->rank || is_error(&added->finding) != is_error(shown)) {
        absorb(r, shown, &added->finding);
        return;
    }
    const gs_finding lesser = *shown;
    *shown = added->finding;
    shown->next = lesser.next;
    kept->rank = added->rank;
    absorb(r, shown, &lesser);
}

/* One missing barrier sets several pairs of lines racing, so races on one variable that share a
 * line count as one. */
static gs_finding *find_or_add(report *r, gs_dict *known, gs_finding *f) {
    gs_strings keys = {&r->arena};
    gs_finding *found = NULL;
    gs_strings_add(&keys, identity(r, f));
    for (const gs_location *l = f->locations; l && strcmp(f->kind, "race") == 0; l = l->next)
        if (is_side(l) && *f->variable)
            gs_strings_add(&keys, gs_format(&r->arena, "%s\n%s", f->variable, spell(r, l)));
    for (size_t k = 0; !found && k < keys.count; k++)
        found = gs_dict_get(known, keys.items[k]);
    for (size_t k = 0; k < keys.count; k++)
        gs_dict_set(known, keys.items[k], strlen(keys.items[k]), 0, found ? found : f);
    return found;
}

static void count_kernels(report *r) {
    for (const report_kernel *k = r->kernels; k; k = k->next) {
        r->judged.kernels_checked += k->was_launched;
        r->judged.kernels_refused += k->refusal != NULL;
        r->never_launched += !k->was_launched && !k->refusal && !k->is_librarys;
    }
}

static void add_texts(report *r) {
    gs_dict files = {&r->arena};
    for (const gs_finding *f = r->judged.findings; f; f = f->next)
        for (gs_location *l = (gs_location *)f->locations; l; l = (gs_location *)l->next)
            l->text = *l->text ? l->text : report_source_line(&files, l->file, l->line);
}

gs_status report_judge(report *r) {
    gs_dict shown = {&r->arena};
    gs_dict hidden = {&r->arena};
    gs_dict suppressed = {&r->arena};
    gs_report *out = &r->judged;
    const gs_finding **last = &out->findings;
    for (report_finding *each = r->seen; r->is_strict && each; each = each->next_seen)
        each->finding.severity = "error";
    for (int errors = 1; errors >= 0; errors--) {
        for (report_finding *each = r->seen; each; each = each->next_seen) {
            gs_finding *f = &each->finding;
            gs_finding *same;
            if (!f->count || is_error(f) != errors)
                continue;
            if (each->is_in_headers && !r->shows_headers) {
                out->hidden += !find_or_add(r, &hidden, f);
            } else if (report_is_suppressed(r, f)) {
                out->suppressed += !find_or_add(r, &suppressed, f);
            } else if ((same = find_or_add(r, &shown, f))) {
                join(r, same, each);
            } else {
                *last = f;
                last = &f->next;
                ++*(errors ? &out->errors : &out->warnings);
            }
        }
    }
    count_kernels(r);
    add_texts(r);
    out->text = report_text(r);
    return gs_arena_status(&r->arena);
}
