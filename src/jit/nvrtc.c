/* Two kinds of code come through here. An algorithm is one of our kernels around the user's C
 * expressions: it sees the embedded headers, and gets our flags. A user's module is CUDA C++ that
 * is compiled as it stands, with the toolkit's headers. Either result is packed into one cache
 * entry, and the output points into that entry. */
#include "jit/nvrtc.h"

#include "base/architecture.h"
#include "base/string.h"
#include "base/token.h"
#include "jit/nvrtc_library.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Values of nvrtcResult. */
enum {
    RESULT_SUCCESS = 0,
    RESULT_OUT_OF_MEMORY = 1,
    RESULT_BAD_OPTION = 5,
    RESULT_COMPILATION = 6
};

/* Standard headers that C code includes and NVRTC lacks. Each is supplied as a stub. For an
 * algorithm it is empty, because the dialect declares the same things. */
static const char *const absent_headers[] = {
    "assert.h", "float.h",  "inttypes.h", "limits.h", "math.h",   "stdalign.h", "stdbool.h",
    "stddef.h", "stdint.h", "stdio.h",    "stdlib.h", "string.h", "cassert",    "cfloat",
    "climits",  "cmath",    "cstddef",    "cstdint",  "cstdio",   "cstdlib"};

gs_status gs_nvrtc_describe(const char **description) {
    const gs_nvrtc *nvrtc;
    GS_TRY(gs_nvrtc_load(&nvrtc));
    *description = nvrtc->description;
    return GS_OK;
}

/* Under `--arch 90a`, the user's kernels on the simulator are compiled with that suffix. */
static char suffix_for(const gs_nvrtc_input *input) {
    gs_architecture given;
    if (!input->is_simulated || !input->is_user_module ||
        gs_architecture_from_environment(&given) != GS_OK || given.capability != input->capability)
        return '\0';
    return given.suffix;
}

gs_digest gs_nvrtc_key(const gs_nvrtc_input *input) {
    /* NVRTC's version is left out: any version's code is right, and asking means loading it. */
    gs_digest key = gs_cache_key("nvrtc", input->is_user_module ? "module" : "algorithm");
    gs_digest_bytes(&key, &input->capability, sizeof input->capability);
    gs_digest_bytes(&key, &(char){suffix_for(input)}, 1);
    gs_digest_bytes(&key, &input->is_simulated, sizeof input->is_simulated);
    gs_digest_string(&key, input->name);
    /* Line information holds the absolute path, so a relative name depends on the directory. */
    char here[PATH_MAX];
    if (input->is_user_module && input->is_simulated && *input->name != '/' &&
        getcwd(here, sizeof here))
        gs_digest_string(&key, here);
    gs_digest_string(&key, input->text);
    gs_source_digest(input->source, &key);
    for (size_t k = 0; k < input->flags.count; k++)
        gs_digest_string(&key, input->flags.items[k]);
    gs_digest_bytes(&key, &input->flags.count, sizeof input->flags.count);
    for (size_t k = 0; k < input->instances.count; k++)
        gs_digest_string(&key, input->instances.items[k]);
    return key;
}

/* Whether a "(" after these two tokens opens a list of parameters or arguments, or a condition, as
 * in `f(x) {` or `if (x) {`. */
static bool opens_list(gs_token second_last, gs_token last) {
    if (last.kind != GS_TOKEN_NAME || gs_token_is(last, "return") || gs_token_is(last, "else"))
        return false;
    bool names_object_macro = gs_token_is(second_last, "define") && last.start[last.length] != '(';
    return !names_object_macro;
}

/* If `open` starts `(T){` or `(struct T){` in `c`, blanks all but `T` and `{` in its copy `cpp`. */
static void respell_literal(const char *c, char *cpp, gs_token open) {
    gs_token first = gs_token_next(open);
    bool has_keyword = gs_token_is(first, "struct");
    gs_token name = has_keyword ? gs_token_next(first) : first;
    gs_token close = gs_token_next(name);
    if (name.kind != GS_TOKEN_NAME || !gs_token_is(close, ")") ||
        !gs_token_is(gs_token_next(close), "{"))
        return;
    cpp[open.start - c] = ' ';
    cpp[close.start - c] = ' ';
    if (has_keyword)
        memset(cpp + (first.start - c), ' ', (size_t)first.length);
}

/* NVRTC compiles only C++. This respells C's compound literals, `(struct T){`, as C++'s `T{`, and
 * keeps every line and column where it was. */
static const char *as_cpp(gs_arena *arena, const char *c) {
    char *cpp = (char *)gs_substring(arena, c, strlen(c));
    gs_token second_last = {0};
    gs_token last = {0};
    if (arena->failed)
        return cpp;
    for (gs_token token = gs_token_first(c); token.kind; token = gs_token_next(token)) {
        if (gs_token_is(token, "(") && !opens_list(second_last, last))
            respell_literal(c, cpp, token);
        second_last = last;
        last = token;
    }
    return cpp;
}

/* NVRTC takes headers as two parallel lists. The first text that is added under a name wins. */
static void add_header(gs_strings *names, gs_strings *texts, const char *name, const char *text) {
    if (!gs_strings_has(names, name)) {
        gs_strings_add(names, name);
        gs_strings_add(texts, text);
    }
}

static void list_headers(const gs_nvrtc_input *input, gs_strings *names, gs_strings *texts) {
    if (!input->is_user_module) {
        for (size_t k = 0; k < gs_embedded_count; k++)
            add_header(names, texts, gs_embedded[k].name, gs_embedded[k].text);
        for (const gs_file *file = input->source->includes; file; file = file->next)
            add_header(names, texts, file->name, as_cpp(texts->arena, file->text));
    }
    for (size_t k = 0; k < GS_LENGTH(absent_headers); k++)
        add_header(names, texts, absent_headers[k],
                   input->is_user_module ? "#include \"gs_standard.h\"\n" : "");
    for (size_t k = 0; k < gs_embedded_count; k++)
        if (strcmp(gs_embedded[k].name, "gs_standard.h") == 0)
            add_header(names, texts, gs_embedded[k].name, gs_embedded[k].text);
}

/* Returns the -arch flag. It asks for machine code if NVRTC knows the GPU, and otherwise for PTX
 * for the newest older GPU that it does know. The simulator always gets PTX. */
static const char *architecture_flag(gs_arena *arena, const gs_nvrtc *nvrtc,
                                     const gs_nvrtc_input *input) {
    int count = 0;
    int best = 0;
    nvrtc->GetNumSupportedArchs(&count);
    int *known = gs_arena_alloc(arena, (size_t)count * sizeof *known);
    if (known && nvrtc->GetSupportedArchs(known) == RESULT_SUCCESS)
        for (int k = 0; k < count; k++)
            if (known[k] <= input->capability && known[k] > best)
                best = known[k];
    bool wants_machine_code = best == input->capability && !input->is_simulated;
    gs_architecture chosen = {.capability = best};
    if (best == input->capability)
        chosen.suffix = suffix_for(input);
    return gs_format(arena, "-arch=%s_%s", wants_machine_code ? "sm" : "compute",
                     gs_architecture_name(arena, chosen));
}

static bool asks_for_lines(const gs_strings *flags) {
    return gs_strings_has(flags, "-G") || gs_strings_has(flags, "--device-debug") ||
           gs_strings_has(flags, "-lineinfo") || gs_strings_has(flags, "--generate-line-info");
}

static void list_flags(const gs_nvrtc *nvrtc, const gs_nvrtc_input *input, gs_strings *flags) {
    gs_arena *arena = flags->arena;
    bool names_architecture = false;
    for (size_t k = 0; k < input->flags.count; k++) {
        const char *flag = input->flags.items[k];
        if (gs_starts_with(flag, "-arch") || gs_starts_with(flag, "--gpu-arch"))
            names_architecture = true;
        gs_strings_add(flags, flag);
    }
    /* NVRTC has a cache of its own, which it reaches through private tables of the driver. */
    gs_strings_add(flags, "--no-cache");
    if (!names_architecture)
        gs_strings_add(flags, architecture_flag(arena, nvrtc, input));
    if (input->is_simulated && !asks_for_lines(flags))
        gs_strings_add(flags, "-lineinfo");
    for (size_t k = 0; k < input->source->directories.count; k++)
        gs_strings_add(flags, gs_format(arena, "-I%s", input->source->directories.items[k]));
    if (input->is_user_module) {
        if (nvrtc->headers) {
            gs_strings_add(flags, gs_format(arena, "-I%s", nvrtc->headers));
            gs_strings_add(flags, gs_format(arena, "-I%s/cccl", nvrtc->headers));
        }
        return;
    }
    static const char *const algorithm_flags[] = {"-std=c++20", "-default-device", "-minimal",
                                                  "-w"};
    for (size_t k = 0; k < GS_LENGTH(algorithm_flags); k++)
        gs_strings_add(flags, algorithm_flags[k]);
    gs_strings_add(flags, input->source->fast_math ? "--use_fast_math" : "--fmad=false");
}

/* Reads one of a program's outputs through NVRTC's pair of functions for it. The result is empty if
 * there is no such output. */
static gs_blob get_output(gs_arena *arena, gs_nvrtc_program *program,
                          int (*get_size)(gs_nvrtc_program *, size_t *),
                          int (*get_data)(gs_nvrtc_program *, char *)) {
    const gs_blob empty = {.data = ""};
    size_t size = 0;
    if (get_size(program, &size) != RESULT_SUCCESS || !size)
        return empty;
    char *data = gs_arena_alloc(arena, size + 1);
    if (!data || get_data(program, data) != RESULT_SUCCESS)
        return empty;
    return (gs_blob){.data = data, .size = size};
}

/* A cache entry holds, in order: the image's size, padded to 16 bytes to keep the image aligned;
 * the image; the PTX and a NUL; and each instance's symbol and a NUL. */
enum { ENTRY_HEADER_BYTES = 16 };

static gs_status pack(gs_arena *arena, const gs_nvrtc *nvrtc, gs_nvrtc_program *program,
                      const gs_nvrtc_input *input, gs_blob *entry) {
    gs_blob ptx = get_output(arena, program, nvrtc->GetPTXSize, nvrtc->GetPTX);
    gs_blob image = get_output(arena, program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN);
    GS_TRY(gs_arena_status(arena));
    if (!ptx.size)
        return gs_fail(GS_ERROR_INVALID, "NVRTC made no PTX with these flags");
    if (!image.size || input->is_simulated)
        image = ptx;
    gs_text out = {.arena = arena};
    gs_text_bytes(&out, (uint64_t[]){image.size, 0}, ENTRY_HEADER_BYTES);
    gs_text_bytes(&out, image.data, image.size);
    gs_text_add(&out, input->is_user_module ? ptx.data : "");
    gs_text_bytes(&out, "", 1);
    for (size_t k = 0; k < input->instances.count; k++) {
        const char *symbol = "";
        nvrtc->GetLoweredName(program, input->instances.items[k], &symbol);
        gs_text_bytes(&out, symbol, strlen(symbol) + 1);
    }
    *entry = (gs_blob){.data = out.data, .size = out.length};
    return gs_arena_status(arena);
}

static gs_status fail_with_log(gs_arena *arena, const gs_nvrtc *nvrtc, gs_nvrtc_program *program,
                               const gs_source *source, int result) {
    gs_blob log = get_output(arena, program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog);
    if (result == RESULT_COMPILATION)
        return gs_source_fail(source, arena, "NVRTC", log.data);
    gs_status status = GS_ERROR_COMPILE;
    if (result == RESULT_BAD_OPTION)
        status = GS_ERROR_INVALID;
    else if (result == RESULT_OUT_OF_MEMORY)
        status = GS_ERROR_MEMORY;
    return gs_fail(status, "NVRTC failed with %s: %s", nvrtc->GetErrorString(result), log.data);
}

static gs_status compile(gs_arena *arena, const gs_nvrtc_input *input, gs_blob *entry) {
    const gs_nvrtc *nvrtc;
    GS_TRY(gs_nvrtc_load(&nvrtc));
    gs_strings names = {.arena = arena};
    gs_strings texts = {.arena = arena};
    gs_strings flags = {.arena = arena};
    list_headers(input, &names, &texts);
    list_flags(nvrtc, input, &flags);
    const char *text = input->is_user_module ? input->text : as_cpp(arena, input->text);
    GS_TRY(gs_arena_status(arena));

    gs_nvrtc_program *program = NULL;
    int result = nvrtc->CreateProgram(&program, text, input->name, (int)names.count, texts.items,
                                      names.items);
    for (size_t k = 0; result == RESULT_SUCCESS && k < input->instances.count; k++)
        result = nvrtc->AddNameExpression(program, input->instances.items[k]);
    if (result == RESULT_SUCCESS)
        result = nvrtc->CompileProgram(program, (int)flags.count, flags.items);
    gs_status status = result != RESULT_SUCCESS
                           ? fail_with_log(arena, nvrtc, program, input->source, result)
                           : pack(arena, nvrtc, program, input, entry);
    if (program)
        nvrtc->DestroyProgram(&program);
    return status;
}

gs_status gs_nvrtc_compile(gs_arena *arena, const gs_nvrtc_input *input, gs_nvrtc_output *output) {
    gs_digest key = gs_nvrtc_key(input);
    gs_blob entry = {0};
    if (!gs_cache_read(arena, key, &entry)) {
        GS_TRY(compile(arena, input, &entry));
        if (!input->source->uncacheable)
            gs_cache_write(arena, key, entry);
    }
    uint64_t image_size;
    memcpy(&image_size, entry.data, sizeof image_size);
    output->image = (gs_blob){.data = entry.data + ENTRY_HEADER_BYTES, .size = image_size};
    output->ptx = output->image.data + image_size;
    output->symbols = output->ptx + strlen(output->ptx) + 1;
    return GS_OK;
}
