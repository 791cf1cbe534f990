/* From the host's return addresses to lines of source, by way of addr2line. */
#include "analysis/site.h"
#include "base/command.h"
#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LINES = 128, MAX_OUTPUT = 16 << 20 };

/* What addr2line says of one address: a function and a place, then those it was inlined into. */
typedef struct answer {
    const char *text;
} answer;

typedef struct frame {
    const struct link_map *image; /* NULL for one that is not the program's own */
    uintptr_t offset;
    answer *answer;
} frame;

chk_host_call *chk_host_call_at(const sim_host_stack *stack) {
    static gs_dict calls = {&chk_arena};
    if (!stack)
        return NULL;
    chk_host_call *call = chk_intern(
        &calls, &stack->script, sizeof stack->script + stack->count * sizeof(void *), sizeof *call);
    call->stack = *stack;
    return call;
}

static bool is_system(const char *path) {
    static const char *const names[] = {"/libgridstride", "/libcudart", "/libcuda.",  "/libc.",
                                        "/libstdc++.",    "/libm.",     "/ld-linux",  "/libgomp.",
                                        "/libpthread.",   "/libasan.",  "linux-vdso", "/libffi."};
    for (size_t k = 0; k < GS_LENGTH(names); k++)
        if (strstr(path, names[k]))
            return true;
    return false;
}

const char *chk_host_function(const chk_host_call *call) {
    const char *name = NULL;
    Dl_info where;
    for (int k = 0; k < call->stack.count && dladdr((char *)call->stack.frames[k] - 1, &where) &&
                    is_system(where.dli_fname);
         k++)
        if (where.dli_sname &&
            strncmp(where.dli_sname + strspn(where.dli_sname, "_"), "cu", 2) == 0)
            name = where.dli_sname + strspn(where.dli_sname, "_");
    return name ? gs_substring(&chk_arena, name, strcspn(name, "_")) : NULL;
}

static frame locate(const char *return_address) {
    static gs_dict answers = {&chk_arena};
    struct link_map *image;
    Dl_info where;
    if (!dladdr1(return_address - 1, &where, (void **)&image, RTLD_DL_LINKMAP) ||
        is_system(image->l_name))
        return (frame){0};
    return (frame){image, (uintptr_t)return_address - 1 - image->l_addr,
                   chk_intern(&answers, &return_address, sizeof return_address, sizeof(answer))};
}

/* The program's own file may be gone from its folder. */
static char *run_addr2line(gs_arena *scratch, const frame *frames, const frame *end) {
    const char *path = frames->image->l_name;
    gs_strings command = {scratch};
    char folder[PATH_MAX];
    char *text = NULL;
    pid_t child;
    gs_strings_extend(
        &command,
        (const char *[]){"addr2line", "-afi", "-e",
                         *path ? path : gs_format(scratch, "/proc/%d/exe", (int)getpid()), NULL});
    for (const frame *each = frames; each < end; each++)
        if (each->image == frames->image)
            gs_strings_add(&command, gs_format(scratch, "%#zx", (size_t)each->offset));
    if (scratch->failed || gs_directory_temporary(folder) != GS_OK)
        return NULL;
    const char *log = gs_format(scratch, "%s/lines", folder);
    if (gs_command_start(command.items, log, &child) == GS_OK) {
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
        (void)gs_file_read(scratch, log, MAX_OUTPUT, &text, &(size_t){0});
    }
    gs_directory_remove(folder);
    return text;
}

/* Answers for all the frames that share the first one's image. Each starts with its address. */
static void ask(const frame *frames, const frame *end) {
    gs_arena scratch = {0};
    const char *text = run_addr2line(&scratch, frames, end);
    const char *c = text ? strstr(text, "0x") : NULL;
    for (const frame *each = frames; each < end; each++) {
        if (each->image != frames->image)
            continue;
        const char *first = c ? strchr(c, '\n') : NULL;
        c = first ? strstr(first, "\n0x") : NULL;
        each->answer->text = !first ? ""
                                    : gs_substring(&chk_arena, first + 1,
                                                   c ? (size_t)(c - first) : strlen(first + 1));
        c = c ? c + 1 : NULL;
    }
    gs_arena_free(&scratch);
}

/* nvcc's stub for a launch is called by a function that has the kernel's own line, so all up to
 * that is dropped. Code with no lines is cited by its function, if nothing else can be. */
static const chk_trail *read_answers(const frame *frames, const frame *end) {
    chk_line lines[MAX_LINES];
    const char *unlined = NULL;
    size_t count = 0;
    bool follows_stub = false;
    for (const frame *each = frames; each < end; each++) {
        char *rest = each->image ? (char *)chk_format("%s", each->answer->text) : NULL;
        for (char *function, *place;
             (function = strsep(&rest, "\n")) && (place = strsep(&rest, "\n"));) {
            char *colon = strrchr(place, ':');
            uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
            bool is_stub =
                strstr(function, "__device_stub_") || strstr(function, "__cudaLaunchKernel");
            if (is_stub || follows_stub) {
                count = 0;
                unlined = NULL;
            } else if (line && count < MAX_LINES) {
                *colon = 0;
                lines[count++] = (chk_line){place, NULL, line};
            } else if (!unlined && *function != '?')
                unlined = sim_demangle(&chk_arena, function);
            follows_stub = is_stub;
        }
    }
    if (!count)
        lines[count++] =
            (chk_line){chk_format("(%s, built without -g)", unlined ? unlined : "host code")};
    return chk_trail_of(lines, count);
}

const chk_trail *chk_host_trail(chk_host_call *call) {
    frame frames[GS_LENGTH(call->stack.frames)] = {{0}};
    frame *end = frames;
    const sim_script_line script = call->stack.script;
    if (call->trail)
        return call->trail;
    if (script.file)
        return call->trail = chk_trail_of(&(chk_line){script.file, NULL, (uint32_t)script.line}, 1);
    for (int k = 0; k < call->stack.count; k++)
        *end++ = locate(call->stack.frames[k]);
    for (const frame *each = frames; each < end; each++)
        if (each->image && !each->answer->text)
            ask(each, end);
    return call->trail = read_answers(frames, end);
}
