/* Reading, naming and choosing architectures. See architecture.h. */
#include "base/architecture.h"

#include "base/library.h"
#include "base/string.h"
#include "base/token.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_CAPABILITY = 199,
    FIRST_WITH_OWN_INSTRUCTIONS = 90, /* the first that has the suffix a */
    FIRST_IN_A_FAMILY = 100           /* the first that has the suffix f */
};

/* From the highest to the lowest. */
static const gs_architecture followed[] = {{90, 'a'}, {90}, {89}, {86}, {80}};

/* Reads digits such as "86" or "8.6", and a suffix. Returns where they end. */
static const char *read_number(const char *text, gs_architecture *architecture) {
    *architecture = (gs_architecture){0};
    if (!isdigit((unsigned char)*text))
        return text;
    char *end;
    long number = strtol(text, &end, 10);
    if (number > MAX_CAPABILITY)
        return text;
    if (end[0] == '.' && isdigit((unsigned char)end[1])) {
        number = 10 * number + (end[1] - '0');
        end += 2;
    }
    architecture->capability = (int)number;
    if (*end == 'a' || *end == 'f')
        architecture->suffix = *end++;
    return end;
}

static bool has_prefix(const char *text) {
    return gs_starts_with(text, "sm_") || gs_starts_with(text, "compute_");
}

gs_status gs_architecture_read(const char *text, gs_architecture *architecture) {
    gs_architecture read;
    const char *end = read_number(has_prefix(text) ? strchr(text, '_') + 1 : text, &read);
    if (*end || read.capability < GS_DEFAULT_CAPABILITY || read.capability > MAX_CAPABILITY)
        return gs_fail(GS_ERROR_INVALID,
                       "'%s' is not a compute capability that CUDA 13 supports; those start at "
                       "7.5, and are written like 86, 8.6, sm_86 or 90a",
                       text);
    const int first = read.suffix == 'a' ? FIRST_WITH_OWN_INSTRUCTIONS : FIRST_IN_A_FAMILY;
    if (read.suffix && read.capability < first)
        return gs_fail(GS_ERROR_INVALID,
                       "'%s' is not an architecture: the first with the suffix %c is %d%c", text,
                       read.suffix, first, read.suffix);
    *architecture = read;
    return GS_OK;
}

gs_status gs_architecture_from_environment(gs_architecture *architecture) {
    const char *text = gs_environment(GS_ARCHITECTURE_VARIABLE);
    *architecture = (gs_architecture){0};
    if (text && gs_architecture_read(text, architecture) != GS_OK)
        return gs_fail(GS_ERROR_INVALID, GS_ARCHITECTURE_VARIABLE " is wrong: %s",
                       gs_error_cause());
    return GS_OK;
}

/* A module starts like ".version 9.0 .target sm_90a, debug". */
gs_architecture gs_architecture_of_ptx(const char *ptx) {
    enum { HEADER_TOKENS = 16 };
    gs_architecture target = {0};
    gs_token token = gs_token_first(gs_skip_bom(ptx));
    for (int k = 0; k < HEADER_TOKENS && token.kind != GS_TOKEN_END && !target.capability; k++) {
        if (token.kind == GS_TOKEN_NAME && has_prefix(token.start))
            read_number(strchr(token.start, '_') + 1, &target);
        token = gs_token_next(token);
    }
    return target;
}

const char *gs_architecture_name(gs_arena *arena, gs_architecture architecture) {
    const char suffix[] = {architecture.suffix, '\0'};
    return gs_format(arena, "%d%s", architecture.capability, suffix);
}

bool gs_architecture_runs_on(gs_architecture architecture, int capability) {
    if (architecture.suffix == 'a')
        return capability == architecture.capability;
    if (architecture.suffix == 'f' && capability / 10 != architecture.capability / 10)
        return false;
    return capability >= architecture.capability;
}

static void add_once(gs_strings *list, const char *name) {
    if (!gs_strings_has(list, name))
        gs_strings_add(list, name);
}

void gs_architecture_list(const char *value, gs_strings *asked) {
    if (!strchr(value, '_'))
        add_once(asked, value);
    for (const char *c = strchr(value, '_'); c; c = strchr(c + 1, '_'))
        add_once(asked, gs_substring(asked->arena, c + 1, strspn(c + 1, "0123456789af")));
}

bool gs_architecture_is_followed(gs_architecture architecture) {
    for (size_t k = 0; k < GS_LENGTH(followed); k++)
        if (followed[k].capability == architecture.capability &&
            followed[k].suffix == architecture.suffix)
            return true;
    return false;
}

gs_architecture gs_architecture_choose(const gs_strings *asked) {
    /* For nvcc, these two stand for lists that have sm_90 and nothing with a suffix. */
    const bool asks_for_all = gs_strings_has(asked, "all") || gs_strings_has(asked, "all-major");
    for (size_t k = 0; k < GS_LENGTH(followed); k++) {
        const bool is_among_all = asks_for_all && !followed[k].suffix;
        if (is_among_all || gs_strings_has(asked, gs_architecture_name(asked->arena, followed[k])))
            return followed[k];
    }
    return (gs_architecture){.capability = GS_DEFAULT_CAPABILITY};
}
