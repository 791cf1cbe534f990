/* The built-in operators over GS_VALUE. Sums and products are done only in types that
 * GS_ARITHMETIC marks; narrower ones are widened first. */
#if GS_ARITHMETIC
#define GS_OP GS_FOLD_SUM
#include "fold_operator.h"
#define GS_OP GS_FOLD_PROD
#include "fold_operator.h"

static void GS_OF(GS_VALUE, multiply)(void *products, const void *x, const void *y, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        ((GS_VALUE *)products)[k] =
            GS_OF(GS_VALUE, mul)(((const GS_VALUE *)x)[k], ((const GS_VALUE *)y)[k]);
}
#endif

#define GS_OP GS_FOLD_MIN
#include "fold_operator.h"
#define GS_OP GS_FOLD_MAX
#include "fold_operator.h"

#define GS_OP GS_FOLD_ARGMIN
#define GS_EXTREME GS_OF(GS_OF(GS_VALUE, GS_FOLD_MIN), run)
#include "fold_operator.h"
#undef GS_EXTREME
#define GS_OP GS_FOLD_ARGMAX
#define GS_EXTREME GS_OF(GS_OF(GS_VALUE, GS_FOLD_MAX), run)
#include "fold_operator.h"
#undef GS_EXTREME

#undef GS_VALUE
#undef GS_ARITHMETIC
