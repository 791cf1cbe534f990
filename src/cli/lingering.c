/* Deciding what to do with processes that are still running after a checked command has ended.
 *
 * One that has loaded CUDA has not been checked to its end. Nor has a script that is part way
 * through, since nothing says what it will start next. Those are killed, and fail the check. But
 * builds also leave servers behind, such as a compiler cache's, and those must neither be killed
 * nor fail it. */
#include "cli/build/build.h"
#include "cli/file_kind.h"
#include "cli/target.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Patterns for the names of programs whose job is to run scripts or other programs. */
static const char *const launchers[] = {
    "sh",    "[abdkz]sh", "[bd]ash", "mksh", "*csh",  "fish",  "busybox", "python*", "pypy*",
    "perl*", "ruby*",     "node*",   "make", "gmake", "ninja", "ctest",   "xargs"};

/* Whether the process has loaded a library of ours or of CUDA's. Also true if that cannot be told.
 */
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
    for (size_t k = 0; k < GS_LENGTH(launchers); k++)
        if (fnmatch(launchers[k], cli_base_name(path), 0) == 0)
            return true;
    return has_cuda_library(arena, process->id) || cli_classify_file(link) != FILE_HOST_CODE;
}

static bool has_child_among(cli_processes list, pid_t id) {
    for (size_t k = 0; k < list.count; k++)
        if (list.items[k].parent == id)
            return true;
    return false;
}

void cli_handle_lingering(cli_descendants *descendants, cli_ending *ending) {
    gs_arena *arena = descendants->arena;
    cli_processes list = cli_descendants_list(descendants, arena);
    cli_lingering **end_of_list = &ending->lingering;
    /* The caller knows that some process remains, so an empty list means that /proc hides it. */
    ending->has_hidden_lingering = !list.count && !descendants->spared.count;
    for (const gs_process *each = list.items; each < list.items + list.count; each++) {
        bool is_harmless = !has_child_among(list, each->id) && !may_use_cuda(arena, each);
        if (is_harmless && each->parent != getpid()) /* it is killed along with its parent */
            continue;
        cli_lingering *added = gs_arena_alloc(arena, sizeof *added);
        if (!added)
            break;
        *added = (cli_lingering){.id = each->id, .is_harmless = is_harmless};
        gs_process_command(each->id, added->command, sizeof added->command);
        if (is_harmless)
            cli_descendants_spare(descendants, each);
        *end_of_list = added;
        end_of_list = &added->next;
    }
    cli_descendants_kill(descendants);
}
