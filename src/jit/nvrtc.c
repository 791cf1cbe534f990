#include "jit/nvrtc.h"

#include "base/token.h"
#include "jit/nvrtc_library.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { RESULT_OUT_OF_MEMORY = 1, RESULT_BAD_OPTION = 5, RESULT_COMPILATION = 6 };

/* Standard headers that C code includes and NVRTC lacks. The dialect has what they would declare.
 */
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

gs_digest gs_nvrtc_key(const gs_nvrtc_input *input) {
    /* NVRTC's version is left out: any version's code is right, and asking means loading it. */
    gs_digest key = gs_cache_key("nvrtc", input->is_user_module ? "module" : "algorithm");
    gs_digest_bytes(&key, &input->capability, sizeof input->capability);
    gs_digest_bytes(&key, &input->is_simulated, sizeof input->is_simulated);
    gs_digest_string(&key, input->name);
    /* Line information has the name as a whole path. */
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

/* Respells C's compound literals, `(struct T){`, as C++'s `T{`, keeping every line and column. */
static const char *as_cpp(gs_arena *arena, const char *c) {
    char *cpp = (char *)gs_substring(arena, c, strlen(c));
    gs_token earlier = {0};
    gs_token before = {0};
    for (gs_token open = gs_token_first(c); open.kind && !arena->failed;
         earlier = before, before = open, open = gs_token_next(open)) {
        bool starts_macro =
            before.kind && gs_token_is(earlier, "define") && before.start[before.length] != '(';
        bool is_call = before.kind == GS_TOKEN_NAME && !gs_token_is(before, "return") &&
                       !gs_token_is(before, "else") && !starts_macro;
        if (is_call || !gs_token_is(open, "("))
            continue;
        gs_token first = gs_token_next(open);
        gs_token name = gs_token_is(first, "struct") ? gs_token_next(first) : first;
        gs_token close = gs_token_next(name);
        if (name.kind != GS_TOKEN_NAME || !gs_token_is(close, ")") ||
            !gs_token_is(gs_token_next(close), "{"))
            continue;
        cpp[open.start - c] = cpp[close.start - c] = ' ';
        if (name.start != first.start)
            memset(cpp + (first.start - c), ' ', (size_t)first.length);
    }
    return cpp;
}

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

/* Machine code if NVRTC knows the GPU; if not, PTX for the newest older one that it knows. */
static const char *architecture(gs_arena *arena, const gs_nvrtc *nvrtc,
                                const gs_nvrtc_input *input) {
    int count = 0;
    int best = 0;
    int capability = input->capability;
    nvrtc->GetNumSupportedArchs(&count);
    int *known = gs_arena_alloc(arena, (size_t)count * sizeof *known);
    if (known && nvrtc->GetSupportedArchs(known) == 0)
        for (int k = 0; k < count; k++)
            best = known[k] <= capability && known[k] > best ? known[k] : best;
    return gs_format(arena, "-arch=%s_%d",
                     best == capability && !input->is_simulated ? "sm" : "compute", best);
}

static void list_flags(const gs_nvrtc *nvrtc, const gs_nvrtc_input *input, gs_strings *flags) {
    gs_arena *arena = flags->arena;
    bool names_architecture = false;
    for (size_t k = 0; k < input->flags.count; k++) {
        const char *flag = input->flags.items[k];
        names_architecture |= !strncmp(flag, "-arch", 5) || !strncmp(flag, "--gpu-arch", 10);
        gs_strings_add(flags, flag);
    }
    /* NVRTC has a cache of its own, which it reaches through private tables of the driver. */
    gs_strings_add(flags, "--no-cache");
    if (!names_architecture)
        gs_strings_add(flags, architecture(arena, nvrtc, input));
    if (input->is_simulated && !gs_strings_has(flags, "-G") &&
        !gs_strings_has(flags, "-lineinfo") && !gs_strings_has(flags, "--device-debug") &&
        !gs_strings_has(flags, "--generate-line-info"))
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
    static const char *const ours[] = {"-std=c++20", "-default-device", "-minimal", "-w"};
    for (size_t k = 0; k < GS_LENGTH(ours); k++)
        gs_strings_add(flags, ours[k]);
    gs_strings_add(flags, input->source->fast_math ? "--use_fast_math" : "--fmad=false");
}

static gs_blob fetch(gs_arena *arena, gs_nvrtc_program *program,
                     int (*measure)(gs_nvrtc_program *, size_t *),
                     int (*copy)(gs_nvrtc_program *, char *)) {
    size_t size = 0;
    char *data = measure(program, &size) == 0 && size ? gs_arena_alloc(arena, size + 1) : NULL;
    return data && copy(program, data) == 0 ? (gs_blob){data, size} : (gs_blob){"", 0};
}

/* An entry is the image's size in 16 bytes, the image, the PTX and the symbols. */
enum { ENTRY_HEAD = 16 };

static gs_status pack(gs_arena *arena, const gs_nvrtc *nvrtc, gs_nvrtc_program *program,
                      const gs_nvrtc_input *input, gs_blob *entry) {
    gs_blob ptx = fetch(arena, program, nvrtc->GetPTXSize, nvrtc->GetPTX);
    gs_blob image = fetch(arena, program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN);
    GS_TRY(gs_arena_status(arena));
    if (!ptx.size)
        return gs_fail(GS_ERROR_INVALID, "NVRTC made no PTX with these flags");
    image = image.size && !input->is_simulated ? image : ptx;
    gs_text out = {arena};
    gs_text_bytes(&out, (uint64_t[]){image.size, 0}, ENTRY_HEAD);
    gs_text_bytes(&out, image.data, image.size);
    gs_text_add(&out, input->is_user_module ? ptx.data : "");
    gs_text_bytes(&out, "", 1);
    for (size_t k = 0; k < input->instances.count; k++) {
        const char *symbol = "";
        nvrtc->GetLoweredName(program, input->instances.items[k], &symbol);
        gs_text_bytes(&out, symbol, strlen(symbol) + 1);
    }
    *entry = (gs_blob){out.data, out.length};
    return gs_arena_status(arena);
}

static gs_status explain(gs_arena *arena, const gs_nvrtc *nvrtc, gs_nvrtc_program *program,
                         const gs_source *source, int result) {
    gs_blob log = fetch(arena, program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog);
    if (result == RESULT_COMPILATION)
        return gs_source_fail(source, arena, "NVRTC", log.data);
    return gs_fail(result == RESULT_BAD_OPTION      ? GS_ERROR_INVALID
                   : result == RESULT_OUT_OF_MEMORY ? GS_ERROR_MEMORY
                                                    : GS_ERROR_COMPILE,
                   "NVRTC failed with %s: %s", nvrtc->GetErrorString(result), log.data);
}

static gs_status compile(gs_arena *arena, const gs_nvrtc_input *input, gs_blob *entry) {
    const gs_nvrtc *nvrtc;
    GS_TRY(gs_nvrtc_load(&nvrtc));
    gs_strings names = {arena};
    gs_strings texts = {arena};
    gs_strings flags = {arena};
    list_headers(input, &names, &texts);
    list_flags(nvrtc, input, &flags);
    const char *text = input->is_user_module ? input->text : as_cpp(arena, input->text);
    GS_TRY(gs_arena_status(arena));

    gs_nvrtc_program *program = NULL;
    int result = nvrtc->CreateProgram(&program, text, input->name, (int)names.count, texts.items,
                                      names.items);
    for (size_t k = 0; !result && k < input->instances.count; k++)
        result = nvrtc->AddNameExpression(program, input->instances.items[k]);
    if (!result)
        result = nvrtc->CompileProgram(program, (int)flags.count, flags.items);
    gs_status status = result ? explain(arena, nvrtc, program, input->source, result)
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
    output->image = (gs_blob){entry.data + ENTRY_HEAD, image_size};
    output->ptx = output->image.data + image_size;
    output->symbols = output->ptx + strlen(output->ptx) + 1;
    return GS_OK;
}
