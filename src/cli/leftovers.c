/* The processes that are still running when a command has ended.
 *
 * One that has loaded CUDA has not been checked to its end. Nor has a script that is part way
 * through, since nothing says what it will start next. But builds also leave servers behind, such
 * as a compiler cache's, and those must not fail a check or be killed. */
#include "cli/build/build.h"
#include "cli/maker.h"
#include "cli/target.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Programs whose job is to run scripts or other programs. */
static const char *const runners[] = {"sh",      "[abdkz]sh", "[bd]ash", "mksh",  "*csh",  "fish",
                                      "busybox", "python*",   "pypy*",   "perl*", "ruby*", "node*",
                                      "make",    "gmake",     "ninja",   "ctest", "xargs"};

/* True too if there is no way to tell. */
static bool has_cuda_library(gs_arena *arena, pid_t id) {
    FILE *maps = fopen(gs_format(arena, "/proc/%d/maps", (int)id), "re");
    char *line = NULL;
    size_t capacity = 0;
    bool has_one = false;
    if (!maps)
        return true;
    while (!has_one && getline(&line, &capacity, maps) > 0)
        has_one = strstr(line, "/libgridstride") || strstr(line, "/libcuda");
    free(line);
    fclose(maps);
    return has_one;
}

static bool may_use_cuda(gs_arena *arena, const gs_process *process) {
    const char *link = gs_format(arena, "/proc/%d/exe", (int)process->id);
    char path[PATH_MAX] = "";
    if (readlink(link, path, sizeof path - 1) < 0)
        return true;
    for (size_t k = 0; k < GS_LENGTH(runners); k++)
        if (fnmatch(runners[k], cli_base_name(path), 0) == 0)
            return true;
    return has_cuda_library(arena, process->id) || cli_who_made(link) != ANY_COMPILER;
}

static bool has_child_among(cli_processes list, pid_t id) {
    for (size_t k = 0; k < list.count; k++)
        if (list.items[k].parent == id)
            return true;
    return false;
}

void cli_settle_leftovers(cli_descendants *descendants, cli_ending *ending) {
    gs_arena *arena = descendants->arena;
    cli_processes list = cli_descendants_list(descendants, arena);
    cli_leftover **last = &ending->leftovers;
    ending->has_hidden_leftovers = !list.count && !descendants->spared.count;
    for (const gs_process *each = list.items; each < list.items + list.count; each++) {
        bool is_harmless = !has_child_among(list, each->id) && !may_use_cuda(arena, each);
        if (is_harmless && each->parent != getpid()) /* it ends with its parent */
            continue;
        cli_leftover *added = gs_arena_alloc(arena, sizeof *added);
        if (!added)
            break;
        *added = (cli_leftover){.id = each->id, .is_harmless = is_harmless};
        gs_process_command(each->id, added->command, sizeof added->command);
        if (is_harmless)
            cli_descendants_spare(descendants, each);
        *last = added;
        last = &added->next;
    }
    cli_descendants_kill(descendants);
}
