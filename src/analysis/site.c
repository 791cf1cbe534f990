#include "analysis/site.h"

#include "analysis/control.h"
#include "report/source.h"

enum { MAX_PLACES = 256 };

typedef struct file {
    const char *path;
    bool is_users;
} file;

chk_site **chk_sites;
static uint32_t site_count;

static const file *file_named(const char *name) {
    static gs_dict files = {&chk_arena};
    file *f = chk_intern(&files, name, strlen(name), sizeof *f);
    if (!f->path)
        *f = (file){source_true_path(&chk_arena, name), source_is_users_file(name)};
    return f;
}

bool chk_is_users_file(const char *name) {
    return file_named(name)->is_users;
}

bool chk_is_users_code(const sim_code *code) {
    const char *refused = NULL;
    for (uint32_t k = 0; k < code->instruction_count; k++) {
        const sim_place *place = code->instructions[k].place;
        while (place && place->inlined_at)
            place = place->inlined_at;
        if (!place || place->file == refused)
            continue;
        if (chk_is_users_file(place->file))
            return true;
        refused = place->file;
    }
    return false;
}

const chk_trail *chk_trail_of(const chk_line *lines, size_t count) {
    static gs_dict trails = {&chk_arena};
    uintptr_t key[CHK_TRAIL_LINES][3] = {{0}};
    chk_trail wanted = {0};
    for (size_t k = 0; k < count; k++)
        wanted.is_users |= file_named(lines[k].file)->is_users;
    for (size_t k = 0; k < count && wanted.count < CHK_TRAIL_LINES; k++) {
        const file *f = file_named(lines[k].file);
        uintptr_t own[3] = {(uintptr_t)f, lines[k].line, (uintptr_t)lines[k].text};
        if (f->is_users != wanted.is_users ||
            (wanted.count && memcmp(key[wanted.count - 1], own, sizeof own) == 0))
            continue;
        memcpy(key[wanted.count], own, sizeof own);
        wanted.lines[wanted.count++] =
            (chk_line){f->path, lines[k].text, lines[k].line, lines[k].column};
    }
    chk_trail *trail = chk_intern(&trails, key, sizeof key, sizeof *trail);
    if (!trail->count)
        *trail = wanted;
    return trail;
}

static chk_path *make_path(const sim_code *code, chk_path *parent) {
    chk_path *path = chk_keep(sizeof *path + code->instruction_count * sizeof(chk_site *));
    path->code = code;
    path->parent = parent;
    return path;
}

chk_path *chk_kernel_path(gsim_kernel *kernel) {
    if (kernel->observed)
        return kernel->observed;
    chk_path *path = kernel->observed = make_path(kernel->code.entry, NULL);
    path->kernel = chk_format("%s", kernel->name);
    for (uint32_t k = 0; k < kernel->program->function_count; k++) {
        const sim_code *code = kernel->code.functions[k];
        for (uint32_t j = 0; code && j < code->instruction_count; j++) {
            const sim_instruction *i = &code->instructions[j];
            path->swaps |= sim_has(i, MOD_cas);
            path->has_atomics |= i->access && i->order;
            path->has_barriers |= i->flow == SIM_BARRIER;
        }
    }
    return path;
}

static chk_path *path_of(const sim_warp *w, sim_frame *frame) {
    if (frame->path)
        return frame->path;
    if (!frame->parent)
        return frame->path = chk_kernel_path(w->block->launch->kernel);
    chk_site *call = chk_site_at(w, frame->parent, frame->call);
    for (chk_path *each = call->callees; each; each = each->sibling)
        if (each->code == frame->code)
            return frame->path = each;
    for (chk_path *each = frame->parent->path; each; each = each->parent)
        if (each->code == frame->code)
            return frame->path = each;
    chk_path *made = make_path(frame->code, frame->parent->path);
    made->call = call;
    made->sibling = call->callees;
    return frame->path = call->callees = made;
}

static chk_site *add_site(chk_site wanted) {
    chk_site *site = chk_keep(sizeof *site);
    *site = wanted;
    chk_sites = chk_grow(chk_sites, site_count, sizeof site);
    chk_sites[site->number = site_count++] = site;
    return site;
}

/* Under -G an atomic is a chain of calls, and the caller is the one that drops its result. */
static bool is_dropped(const sim_frame *frame, const sim_instruction *i) {
    if (!i->result_count || (i->result_count == 1 && i->is_unread))
        return true;
    for (; frame->parent && !(i->place && file_named(i->place->file)->is_users);
         frame = frame->parent) {
        i = frame->call;
        if (i->call->result_count && i[1].access == SIM_READS && i[1].is_unread)
            return true;
    }
    return false;
}

/* The value may be used in the function that loads it, or in any that it is returned to. */
static bool is_used(const chk_site *site, chk_use_kind use) {
    for (; site; site = site->path->call)
        if (chk_result_is_used(site->path->code, site->index, use))
            return true;
    return false;
}

const char *chk_text_in_module(const sim_module *module, const sim_place *place) {
    static gs_dict texts = {&chk_arena};
    const char *name = module->source ? strstr(place->file, module->source_name) : NULL;
    if (!name || strcmp(name, module->source_name) != 0 || (name > place->file && name[-1] != '/'))
        return NULL;
    const char *text = report_line_of(&chk_arena, module->source, place->line);
    const char **kept = chk_intern(&texts, text, strlen(text), sizeof *kept);
    return *kept = *kept ? *kept : text;
}

/* These headers build atomics of one or two bytes, or of pairs of those, from a whole word's. */
static bool widens_atomics(const char *path) {
    return strstr(path, "/cuda_ptx_derived.h") || strstr(path, "/cuda_bf16.hpp");
}

static void describe(chk_site *site, const sim_frame *frame, const sim_instruction *i) {
    const sim_module *module = frame->code->module;
    const sim_place *places[MAX_PLACES];
    chk_line lines[MAX_PLACES] = {{"PTX", NULL, (uint32_t)i->ptx_line}};
    size_t count = sim_call_stack(frame, i, places, MAX_PLACES);
    site->identity = module->ptx.is_debug || !count ? site->number : 0;
    for (size_t k = 0; k < count; k++) {
        const sim_place *p = places[k];
        lines[k] = (chk_line){p->file, chk_text_in_module(module, p), p->line, p->column};
        site->is_widened |= site->order && widens_atomics(p->file);
        site->identity = sim_mix(site->identity + (uintptr_t)file_named(p->file),
                                 (uint64_t)p->line << 32 | p->column);
    }
    site->trail = chk_trail_of(lines, count + !count);
    site->is_in_header = count && !(i->place && file_named(i->place->file)->is_users);
    site->is_in_groups =
        site->is_in_header && i->place && strstr(i->place->file, "/cooperative_groups");
    site->is_literal = module->ptx.is_debug && !site->is_in_header;
}

static void describe_access(chk_site *site, const sim_warp *w, const sim_frame *frame,
                            const sim_instruction *i) {
    const bool is_pair = i->type == PTX_F16X2 || i->type == PTX_BF16X2;
    site->size = i->size;
    site->element_size = ptx_types[i->type].size / (is_pair ? 2 : 1);
    site->is_noncoherent = sim_has(i, MOD_nc) || chk_is(i, "ldu");
    site->is_observer = i->access & SIM_READS && i->order && !is_dropped(frame, i);
    if (site->is_observer) {
        site->is_tested = is_used(site, CHK_IS_COMPARED);
        site->waits = i->order != SIM_VOLATILE || is_used(site, CHK_ENDS_LOOP);
    }
    if (i->access != SIM_WRITES)
        return;
    site->accumulates = i->order == SIM_VOLATILE && chk_store_accumulates(frame->code, site->index);
    site->is_in_loop = chk_kernel_path(w->block->launch->kernel)->swaps &&
                       chk_loop_around(frame->code, site->index, site->index).last != CHK_NOWHERE;
}

chk_site *chk_find_site(const sim_warp *w, sim_frame *frame, const sim_instruction *i) {
    chk_path *path = path_of(w, frame);
    const uint32_t index = (uint32_t)(i - frame->code->instructions);
    if (path->sites[index])
        return path->sites[index];
    chk_site *site =
        add_site((chk_site){.access = i->access,
                            .order = i->order,
                            .scope = i->order == SIM_VOLATILE ? SIM_SYSTEM_SCOPE : i->scope,
                            .path = path,
                            .index = index});
    path->sites[index] = site;
    if (i->access)
        describe_access(site, w, frame, i);
    describe(site, frame, i);
    return site;
}

chk_site *chk_copy_site(chk_host_call *host, uint8_t access) {
    chk_site **known = &host->sites[access - SIM_READS];
    if (!*known)
        *known = add_site((chk_site){.access = access, .host = host});
    return *known;
}
