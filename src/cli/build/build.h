/* Building CUDA programs with nvcc, for the simulator or for a GPU. */
#ifndef GS_CLI_BUILD_BUILD_H
#define GS_CLI_BUILD_BUILD_H

#include "base/file.h"
#include "base/hash.h"
#include "cli/descendants.h"
#include "jit/cache.h"
#include "report/profile.h"

#include <sys/stat.h>

enum { DEFAULT_CAPABILITY = 75 };

/* NVIDIA's toolkit, and a likeness of it whose compiler and runtime are ours. */
typedef struct cli_toolkit {
    const char *root, *headers, *libraries;
    const char *likeness;
    const char *runtime_directory; /* where the stand-in lies */
    gs_digest identity;
} cli_toolkit;

typedef struct cli_builder {
    gs_arena arena;
    cli_toolkit toolkit;
    int capability;
    bool is_for_gpu; /* nvcc is then left to do as it always does */
    bool wants_both; /* optimised and -G PTX */
    const char *log; /* takes the output of the latest command, if it is set */
    int exit_status; /* of a command that has failed, and has said why */
    char scratch[PATH_MAX];
    int scratch_count;
    cli_descendants descendants;
    int signal; /* that interrupted the build; cli_builder_close sets it */
} cli_builder;

typedef enum cli_goal {
    GOAL_PROGRAM, /* or a shared library */
    GOAL_OBJECTS,
    GOAL_ARCHIVE,
    GOAL_DEVICE_LINK,
    GOAL_DEVICE_CODE, /* a cubin or a fat binary, which is given as PTX */
    GOAL_OTHER        /* nvcc can do it alone */
} cli_goal;

/* nvcc's command line, sorted out. No list has anything that names an architecture. */
typedef struct cli_job {
    cli_goal goal;
    const char *output, *output_directory, *language, *code_suffix;
    gs_strings inputs;
    gs_strings options;      /* for every step */
    gs_strings dependencies; /* options that write a makefile's rules */
    gs_strings linking;
    gs_strings architectures; /* that were asked for */
    bool is_debug, is_relocatable, has_seed, runs;
    bool
        is_debug_imposed; /* the command that runs the program wants -G, and the project does not */
} cli_job;

/* builder.c */
gs_status cli_builder_open(cli_builder *b);

/* Removes the scratch files, prints an error, and returns the exit status. If a signal has
 * interrupted the build, it ends all the compiler's processes, and the caller should raise that. */
int cli_builder_close(cli_builder *b, gs_status status);
const char *cli_scratch_path(cli_builder *b, const char *suffix);
gs_status cli_execute(cli_builder *b, const gs_strings *command);

/* Reads 86, 8.6, sm_86 or compute_86. */
gs_status cli_read_capability(const char *text, int *capability);

/* stand_ins.c. These lie beside the library. */
#define CLI_RUNTIME "libgridstride-cudart.so"
#define CLI_FILES "gridstride-files"

/* The command's path, and the library's folder. */
gs_status cli_own_paths(gs_arena *arena, const char **self, const char **beside);

/* Does nothing if the target is NULL, or the link exists. */
gs_status cli_link_to(gs_arena *arena, const char *folder, const char *name, const char *target);
gs_status cli_link_stand_ins(gs_arena *arena, const char *folder, const char *beside);

/* Writes bin/nvcc, which runs `gridstride nvcc`. */
gs_status cli_write_wrapper(gs_arena *arena, const char *folder, const char *self);

/* Makes this process's children find the stand-ins and Python's hooks, and the toolkit's likeness
 * if that is not NULL. */
gs_status cli_stand_in(gs_arena *arena, const cli_toolkit *toolkit);

/* toolkit.c. The first only looks, and the second also makes the likeness. */
gs_status cli_toolkit_find(gs_arena *arena, cli_toolkit *toolkit);
gs_status cli_toolkit_open(gs_arena *arena, cli_toolkit *toolkit);

/* The NVIDIA libraries that need a GPU, as -l takes them, up to a NULL. */
const char *cli_refused_library(int index);

/* versions.c. If the toolkit's parts come from different releases, says so and how to mend it. NULL
 * otherwise. */
const char *cli_toolkit_mixture(gs_arena *arena, const cli_toolkit *toolkit);

/* paths.c. nvcc runs its steps through a shell and cuts lists at commas, so it gets only paths that
 * neither can misread. These give the path itself where they can. */
bool cli_is_plain(const char *path);
gs_status cli_lasting_directory(gs_arena *arena, gs_digest key, const char **path);
gs_status cli_plain_path(cli_builder *b, const char *path, const char **plain);

/* May add options for the source's own directory. */
gs_status cli_plain_source(cli_builder *b, const char *path, gs_strings *command,
                           const char **plain);

/* Makes `made`, which may be elsewhere, the file `path`. A link is followed, and a device or a pipe
 * is only written to. */
gs_status cli_deliver(cli_builder *b, const char *made, const char *path);

/* Whether the path leads to a device, a pipe or a socket. */
bool cli_is_special(const char *path);
const char *cli_base_name(const char *path);
const char *cli_suffix(const char *path);

/* job.c */
gs_status cli_job_read(cli_builder *b, const char *const *words, cli_job *job);

/* symbols.c: for a relocatable object. */
gs_status cli_add_device_symbols(cli_builder *b, const char *ptx_path, const char *object);

/* compile.c */
bool cli_is_source(const cli_job *job, const char *path);
gs_status cli_compile(cli_builder *b, const cli_job *job, const char *source, const char *object);
gs_status cli_link(cli_builder *b, const cli_job *job, const gs_strings *objects,
                   const char *output);
gs_status cli_job_run(cli_builder *b, const cli_job *job);

/* What the host's preprocessor prints for -v, with the job's options, for "c" or "c++". */
gs_status cli_describe_preprocessor(cli_builder *b, const cli_job *job, const char *language,
                                    char **text);

/* lookups.c. Lists where the job, which read these files, may have looked for headers. In both
 * lists, a NUL follows each path. */
gs_status cli_list_lookups(cli_builder *b, const cli_job *job, gs_blob files, gs_blob *lookups);

/* Adds what is at each of those paths. False if a file there has changed since `since`, which may
 * be NULL. */
bool cli_digest_lookups(gs_digest *key, gs_blob lookups, const struct timespec *since);
bool cli_has_changed(const char *path, const struct stat *info, const struct timespec *since);

/* ptxas.c: gives each kernel its usage, or the reason why not. Its PTX is in the folder. */
void cli_ask_ptxas(report_profile *p, const char *folder);

/* program.c: builds the job's program, or finds it in the cache. The result is an open file. */
gs_status cli_build_program(cli_builder *b, const char *const *words, int *program);

#endif
