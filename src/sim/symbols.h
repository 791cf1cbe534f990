/* Linking a program's symbols. */
#ifndef GS_SIM_SYMBOLS_H
#define GS_SIM_SYMBOLS_H

#include "sim/program.h"

/* Makes a sim_symbol for each variable and function that the module declares or defines. `exported`
 * gathers the strongest symbol of each name that other modules can see. */
int sim_declare_symbols(gsim_program *program, gs_dict *exported, sim_module *module);

/* Once all modules are declared, makes each name in each of them stand for the symbol that won, and
 * drops the other symbols from the program. */
void sim_resolve_symbols(gsim_program *program, const gs_dict *exported);

#endif
