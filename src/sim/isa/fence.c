/* This family has no forms yet, so its instructions are refused. */
#include "sim/isa/form.h"

const sim_form sim_fence_forms[] = {{0}};
