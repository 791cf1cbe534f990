/* Demangling. C++ names go through libstdc++, which is loaded on first use. Numba's names follow
 * the same scheme, but hold a Python path and a version tag, so they are read here. */
#include "source/symbol.h"

#include "base/integer.h"
#include "base/library.h"
#include "base/string.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 160 };

static char *(*demangle_cpp)(const char *symbol, char *buffer, size_t *size, int *status);

static void find_demangler(void) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    if (library)
        *(void **)&demangle_cpp = dlsym(library, "__cxa_demangle");
}

/* Such as B2v1. */
static bool is_numba_version_tag(const char *c) {
    return c[0] == 'B' && c[1] && c[2] == 'v' && isdigit((unsigned char)c[3]);
}

/* Numba mangles a function's whole path, as in module.outer.<locals>.inner, and adds a version tag.
 * Returns "inner", or "outer.inner" for a nested function, or NULL if the symbol is not Numba's. */
static const char *numba_name(gs_arena *arena, const char *symbol) {
    static const char nested_name[] = "_ZN";
    if (!gs_starts_with(symbol, nested_name))
        return NULL;
    const char *grandparent = "";
    const char *parent = "";
    const char *name = "";
    const char *c = symbol + strlen(nested_name);
    while (*c >= '1' && *c <= '9') {
        char *start;
        const size_t length = strtoul(c, &start, 10);
        c = start + strnlen(start, length);
        grandparent = parent;
        parent = name;
        name = gs_substring(arena, start, (size_t)(c - start));
    }
    if (!*name || !is_numba_version_tag(c))
        return NULL;
    const bool is_nested = strcmp(parent, "_3clocals_3e") == 0;
    return is_nested ? gs_format(arena, "%s.%s", grandparent, name) : name;
}

bool source_is_from_numba(gs_arena *arena, const char *symbol) {
    return numba_name(arena, symbol) != NULL;
}

/* The command's hook for Numba reads the same variable. */
bool source_is_unoptimised_on_request(gs_arena *arena, const char *symbol) {
    const char *wanted = gs_environment("GRIDSTRIDE_SIM_PTX");
    return wanted && strcmp(wanted, "debug") == 0 && source_is_from_numba(arena, symbol);
}

/* The opening bracket that matches `closing`, or `start` if there is none. */
static const char *opening_bracket(const char *start, const char *closing) {
    const char *c = closing;
    int depth = 1;
    while (depth && c > start) {
        c--;
        if (*c == ')')
            depth++;
        else if (*c == '(')
            depth--;
    }
    return c;
}

/* "void f<int>(int*)" gives "f<int>", and "f(int*)::tile" gives "tile". */
static const char *without_signature(gs_arena *arena, const char *whole) {
    const char *start = gs_starts_with(whole, "void ") ? whole + strlen("void ") : whole;
    const char *end = whole + strlen(whole);
    const char *bracket = strrchr(start, ')');
    if (bracket && gs_starts_with(bracket, ")::"))
        start = bracket + strlen(")::");
    else if (bracket)
        end = opening_bracket(start, bracket);
    const int length = (int)gs_clamp(end - start, 0, LONGEST_NAME);
    return gs_format(arena, "%.*s%s", length, start, end - start > LONGEST_NAME ? "..." : "");
}

/* libstdc++ refuses a symbol of over 1,024 characters, as CUTLASS's kernels have. For a template,
 * this gives the name without its arguments: "cutlass::device_kernel<...>". Any other symbol is
 * returned as it is. */
static const char *template_name(gs_arena *arena, const char *symbol) {
    gs_text name = {.arena = arena};
    const char *c = symbol + strlen(gs_starts_with(symbol, "_ZN") ? "_ZN" : "_Z");
    while (*c >= '1' && *c <= '9') {
        char *start;
        const size_t length = strtoul(c, &start, 10);
        c = start + strnlen(start, length);
        gs_text_format(&name, "%s%.*s", name.length ? "::" : "", (int)(c - start), start);
    }
    const bool has_arguments = *c == 'I';
    return name.length && has_arguments ? gs_format(arena, "%s<...>", name.data) : symbol;
}

const char *source_demangle(gs_arena *arena, const char *symbol) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!gs_starts_with(symbol, "_Z"))
        return symbol;
    const char *name = numba_name(arena, symbol);
    if (name)
        return name;
    pthread_once(&once, find_demangler);
    int status;
    char *whole = demangle_cpp ? demangle_cpp(symbol, NULL, NULL, &status) : NULL;
    if (!whole)
        return template_name(arena, symbol);
    name = without_signature(arena, whole);
    free(whole);
    return name;
}
