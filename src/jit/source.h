/* The user's part in a compilation: their text, and the files that it includes.
 *
 * The included files are read before any compiler runs, for two reasons. Their contents belong in
 * the cache key, so that editing a header causes a new compilation. And NVRTC has to be given a C++
 * version of each. */
#ifndef GS_JIT_SOURCE_H
#define GS_JIT_SOURCE_H

#include "base/arena.h"
#include "base/hash.h"

enum { GS_MAX_SOURCE_BYTES = 16 << 20, GS_MAX_INCLUDES = 4096, GS_MAX_INCLUDE_DEPTH = 200 };

/* Generated code puts this before each of the user's names. It is removed from compilers' logs. */
#define GS_USER_PREFIX "gsu_"

typedef struct gs_file {
    const char *name; /* as an #include or a #line spells it */
    const char *text;
    const char *path; /* the real path of an included file; otherwise NULL */
    struct gs_file *next;
} gs_file;

typedef struct gs_source {
    gs_strings directories; /* searched for included files, in order */
    gs_file *includes;      /* the files that were found there; they are part of the cache key */
    gs_file *quoted;        /* texts that are not files, such as expressions, for errors to quote */
    bool includes_others;   /* it also includes files from the compiler's own directories */
    bool uncacheable;       /* it uses __has_include, or includes a file that a macro names */
    bool fast_math;
} gs_source;

/* Starts a source. It searches `directories`, and then the working directory. `directories` ends
 * with NULL, or is NULL. */
void gs_source_init(gs_source *source, gs_arena *arena, const char *const *directories);

/* Reads the files that `text` includes, and those that they include, whatever any #if says. */
gs_status gs_source_follow(gs_source *source, gs_arena *arena, const char *text);

/* Records a text that the generated code cites with `#line 1 "label"`, so that an error can show
 * the user's own line. */
void gs_source_quote(gs_source *source, gs_arena *arena, const char *label, const char *text);

/* Mixes the included files and the choice of fast math into a cache key. */
void gs_source_digest(const gs_source *source, gs_digest *digest);

/* Fails with a compiler's log as the message, with the user's own lines in place of the generated
 * ones. */
gs_status gs_source_fail(const gs_source *source, gs_arena *arena, const char *compiler,
                         const char *log);

/* The files under kernels/, and the CPU's templates, as they were at build time. Each is named with
 * gs_ before its base name, so that no header of the user's is mistaken for one. */
extern const gs_file gs_embedded[];
extern const size_t gs_embedded_count;
extern const char gs_embedded_digest[];

/* Returns the text of an embedded file, which must exist. */
const char *gs_embedded_text(const char *name);

#endif
