/* Defines the leaves of the built-in operator GS_OP for the type GS_VALUE. Their names have the
 * operator's number, as in gs_f32_1_leaves. */
#define GS_NAME(name) GS_OF(GS_OF(GS_VALUE, GS_OP), name)
#define GS_COMMUTATIVE 1
#include "common/operator.h"

#include "fold_leaf.h"
#undef GS_COMMUTATIVE
#undef GS_NAME
#undef GS_OP
