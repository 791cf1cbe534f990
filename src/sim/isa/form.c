/* Joins the families' tables into one. */
#include "sim/isa/form.h"

#include <stdio.h>

static const sim_form *const families[] = {
    sim_integer_forms,     sim_bit_forms,     sim_video_forms,    sim_real_forms,
    sim_approximate_forms, sim_compare_forms, sim_convert_forms,  sim_move_forms,
    sim_space_forms,       sim_access_forms,  sim_atomic_forms,   sim_collective_forms,
    sim_control_forms,     sim_cluster_forms, sim_cp_async_forms, sim_mbarrier_forms,
    sim_bulk_forms,        sim_mma_forms,     sim_wmma_forms,     sim_matrix_forms,
    sim_tensor_copy_forms, sim_wgmma_forms,   sim_texture_forms,  sim_surface_forms,
    sim_fence_forms,       sim_cache_forms};

const sim_form *sim_next_form(const sim_form *form) {
    if (!form)
        return families[0];
    if (form[1].mnemonic)
        return form + 1;
    for (size_t k = 0; k + 1 < GS_LENGTH(families); k++)
        for (const sim_form *each = families[k]; each->mnemonic; each++)
            if (each == form)
                return families[k + 1];
    return NULL;
}

const char *gsim_describe_instruction(int index, char *row, size_t size) {
    const sim_form *form = sim_next_form(NULL);
    for (int k = 0; form && k < index; k++)
        form = sim_next_form(form);
    if (!form)
        return NULL;
    const char *tick = *form->modifiers ? "`" : "";
    snprintf(row, size, "| `%s` | %s | %s%s%s |", form->mnemonic, form->types, tick,
             form->modifiers, tick);
    return row;
}
