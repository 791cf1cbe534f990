/* The objects of a program, which announce their kernels and variables before main. Their PTX is
 * loaded when one of those is first needed. */
#include "base/dict.h"
#include "base/library.h"
#include "standin/record.h"
#include "standin/runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct object {
    const struct gs_record *record; /* NULL if the real nvcc made it */
    const void *image;              /* the executable or library that it is part of */
    gsim_program *program;
    size_t module;
    int failure;
    bool is_gone;
    struct entity *managed;
    struct object *next;
} object;

typedef struct entity {
    object *owner;
    const char *name;
    bool is_kernel;
    void **pointer; /* where the host keeps a managed variable's address */
    struct entity *next_managed;
} entity;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_arena arena;
static gs_dict entities = {&arena}; /* by their addresses on the host */
static object *objects;

/* There is no way to report a failure from before main. */
static void *need(void *allocated) {
    if (!allocated || arena.failed)
        _Exit(rt_refuse(EXIT_FAILURE, "out of host memory"));
    return allocated;
}

GS_API void **__cudaRegisterFatBinary(const struct gs_wrapper *wrapper) {
    struct gs_record *record = wrapper->version == 1 ? wrapper->record : NULL;
    Dl_info where = {0};
    dladdr(wrapper, &where);
    if (record && strcmp(record->mark, GS_RECORD_MARK) != 0)
        record = NULL;
    if (record) {
        record->is_taken = true;
        rt_prefer_capability(record->capability);
    }
    pthread_mutex_lock(&lock);
    object *added = need(gs_arena_alloc(&arena, sizeof *added));
    *added = (object){record, where.dli_fbase, .next = objects};
    objects = added;
    pthread_mutex_unlock(&lock);
    return (void **)added;
}

GS_API void __cudaRegisterFatBinaryEnd(void **handle) {
    (void)handle;
}

/* Its program stays, because a destructor may still launch from it. */
GS_API void __cudaUnregisterFatBinary(void **handle) {
    pthread_mutex_lock(&lock);
    ((object *)handle)->is_gone = true;
    pthread_mutex_unlock(&lock);
}

static void add(const void *host, entity wanted) {
    pthread_mutex_lock(&lock);
    const entity *earlier = gs_dict_find(&entities, "", 0, (uintptr_t)host);
    entity *added = need(gs_arena_alloc(&arena, sizeof *added));
    *added = wanted;
    if (!earlier || earlier->owner->is_gone)
        gs_dict_set(&entities, "", 0, (uintptr_t)host, added);
    if (wanted.pointer) {
        added->next_managed = wanted.owner->managed;
        wanted.owner->managed = added;
    }
    need(added);
    pthread_mutex_unlock(&lock);
}

/* Each of these three has more parameters, which say nothing that the PTX does not. */
GS_API void __cudaRegisterFunction(void **handle, const char *host, char *unused,
                                   const char *name) {
    (void)unused;
    add(host, (entity){(object *)handle, name, true});
    gsim_tell_kernel(gsim_process_device(), name, NULL);
}

GS_API void __cudaRegisterVar(void **handle, char *host, char *unused, const char *name) {
    (void)unused;
    add(host, (entity){(object *)handle, name});
}

GS_API void __cudaRegisterManagedVar(void **handle, void **host, char *unused, const char *name) {
    (void)unused;
    add(host, (entity){(object *)handle, name, false, host});
}

static const char *text_of(const struct gs_record *record) {
    const char *wanted = gs_environment("GRIDSTRIDE_SIM_PTX");
    bool is_debug = wanted ? strcmp(wanted, "debug") == 0 : record->is_debug;
    return (is_debug && *record->debug) || !*record->optimised ? record->debug : record->optimised;
}

/* Registers are counted in the code that a GPU would run. That is the optimised code, unless it was
 * the project's own choice to build with -G. */
static gsim_notes notes_of(const struct gs_record *record) {
    gsim_notes notes = {.lacks_options = record->version < GS_RECORD_WITH_OPTIONS};
    const bool is_overridden = gs_environment("GRIDSTRIDE_SIM_PTX") != NULL;
    if (text_of(record) != record->debug && *record->debug)
        notes.unoptimised = record->debug;
    if (text_of(record) == record->debug && *record->optimised && is_overridden)
        notes.optimised = record->optimised;
    return notes;
}

static bool links_with(const object *a, const object *b) {
    return a == b || (a->record->is_relocatable && b->record && b->record->is_relocatable &&
                      a->image == b->image && !b->program && !b->is_gone);
}

static int load(object *first) {
    gs_strings texts = {&arena};
    gsim_program *program = NULL;
    if (!first->record)
        return rt_refuse(GSIM_NO_IMAGE,
                         "this program has kernels that the real nvcc compiled, which cannot be "
                         "simulated. Rebuild it from clean with `gridstride nvcc` in nvcc's place, "
                         "or under `gridstride run -- make`");
    if (first->program || first->failure)
        return first->failure;
    for (object *each = objects; each; each = each->next) {
        if (links_with(first, each)) {
            each->module = texts.count;
            gs_strings_add(&texts, text_of(each->record));
        }
    }
    int code = gsim_program_load(gsim_process_device(), &program, need(texts.items), texts.count,
                                 GSIM_TEXTS_STAY);
    for (object *each = objects; each; each = each->next) {
        if (!links_with(first, each))
            continue;
        each->program = program;
        each->failure = code;
        if (program) {
            const gsim_notes notes = notes_of(each->record);
            gsim_program_note(program, each->module, &notes);
        }
    }
    return code ? rt_refuse(code, "the program's kernels cannot be loaded: %s", gsim_explain())
                : GSIM_OK;
}

GS_API char __cudaInitModule(void **handle) {
    object *owner = (object *)handle;
    pthread_mutex_lock(&lock);
    bool is_loaded = !rt_start() && !load(owner);
    for (const object *each = objects; is_loaded && each; each = each->next)
        for (const entity *v = each->program == owner->program ? each->managed : NULL; v;
             v = v->next_managed)
            is_loaded &= !gsim_program_variable(each->program, each->module, v->name, v->pointer,
                                                &(size_t){0});
    pthread_mutex_unlock(&lock);
    return (char)is_loaded;
}

/* Returns `missing` if there is none of that kind. */
static int find(const void *host, bool is_kernel, int missing, const entity **found) {
    pthread_mutex_lock(&lock);
    const entity *e = *found = gs_dict_find(&entities, "", 0, (uintptr_t)host);
    /* The program names a managed variable by where it really is. */
    for (const object *each = objects; !e && each; each = each->next)
        for (const entity *v = each->is_gone ? NULL : each->managed; v && !e; v = v->next_managed)
            e = *found = host && *v->pointer == host ? v : NULL;
    int code = e && e->is_kernel == is_kernel ? load(e->owner) : missing;
    pthread_mutex_unlock(&lock);
    return code;
}

void rt_claim_thread(void) {
    gsim_runtime_thread(true);
}

int rt_find_kernel(const void *function, gsim_kernel **kernel) {
    const entity *e;
    int code = find(function, true, GSIM_INVALID_HANDLE, &e);
    if (code && e && e->is_kernel)
        gsim_tell_kernel(gsim_process_device(), e->name,
                         e->owner->record ? "its PTX cannot be loaded"
                                          : "the real nvcc compiled it");
    if (code)
        return code;
    code = gsim_program_kernel(e->owner->program, e->owner->module, e->name, kernel);
    return code ? rt_refuse(GSIM_NOT_FOUND, "%s", gsim_explain()) : GSIM_OK;
}

int rt_find_symbol(const void *symbol, void **data, size_t *size) {
    const entity *e;
    int code = find(symbol, false, RT_INVALID_SYMBOL, &e);
    if (code)
        return code;
    return gsim_program_variable(e->owner->program, e->owner->module, e->name, data, size)
               ? RT_INVALID_SYMBOL
               : GSIM_OK;
}
