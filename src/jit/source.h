/* The user's part in a compilation: their text, and the files that it includes. */
#ifndef GS_JIT_SOURCE_H
#define GS_JIT_SOURCE_H

#include "base/arena.h"
#include "base/hash.h"

enum { GS_MAX_SOURCE_BYTES = 16 << 20, GS_MAX_INCLUDES = 4096, GS_MAX_INCLUDE_DEPTH = 200 };

/* Generated code puts this before each of the user's names, and logs are cleaned of it. */
#define GS_USER_PREFIX "gsu_"

typedef struct gs_file {
    const char *name; /* as an #include or a #line spells it */
    const char *text;
    const char *path; /* of an included file */
    struct gs_file *next;
} gs_file;

typedef struct gs_source {
    gs_strings directories; /* searched for includes, in order */
    gs_file *includes;      /* those found there, which makes them part of the cache key */
    gs_file *quoted;        /* texts that are no files, for a log to quote */
    bool includes_others;   /* it also includes files from the compiler's own directories */
    bool uncacheable;       /* it includes a file that a macro names */
    bool fast_math;
} gs_source;

/* Sets the directories: those given, which may be NULL, and then the working directory. */
void gs_source_init(gs_source *source, gs_arena *arena, const char *const *directories);

/* Reads the files that `text` includes, and theirs, whatever #if says. */
gs_status gs_source_follow(gs_source *source, gs_arena *arena, const char *text);

void gs_source_quote(gs_source *source, gs_arena *arena, const char *label, const char *text);
void gs_source_digest(const gs_source *source, gs_digest *digest);

/* Fails with a compiler's log, in which the user's own lines stand for the generated ones. */
gs_status gs_source_fail(const gs_source *source, gs_arena *arena, const char *compiler,
                         const char *log);

/* The files under kernels/, and the CPU's templates, as they were at build time. Each is named
 * gs_ and its base name, so that no header of the user's is mistaken for one. */
extern const gs_file gs_embedded[];
extern const size_t gs_embedded_count;
extern const char gs_embedded_digest[];

/* The file must be one of those. */
const char *gs_embedded_text(const char *name);

#endif
