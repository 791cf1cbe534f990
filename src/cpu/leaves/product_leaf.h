/* The inner loops of a matrix product, as a gs_product_leaves. The includer defines GS_T, a real
 * or unsigned type, and the shape of the microkernel: ROWS rows of VECTORS vectors of
 * VECTOR_BYTES. */
#define VECTOR GS_OF(GS_T, vector)
#define LANES (VECTOR_BYTES / (int)sizeof(GS_T))

typedef GS_T VECTOR __attribute__((vector_size(VECTOR_BYTES)));

/* The microkernel. It keeps the whole tile of sums in vector registers, and adds one outer
 * product for each k. */
static void GS_OF(GS_T, multiply)(void *sums, const void *a, const void *b, int64_t depth,
                                  bool starts) {
    VECTOR own[ROWS][VECTORS];
    VECTOR *kept = sums;
    GS_UNROLLED
    for (int k = 0; k < ROWS * VECTORS; k++)
        own[k / VECTORS][k % VECTORS] = starts ? (VECTOR){0} : kept[k];
    for (int64_t k = 0; k < depth; k++) {
        GS_UNROLLED
        for (int i = 0; i < ROWS; i++) {
            GS_UNROLLED
            for (int j = 0; j < VECTORS; j++)
                own[i][j] += ((const GS_T *)a)[i * GS_PANEL_DEPTH + k] *
                             ((const VECTOR *)b)[k * VECTORS + j];
        }
    }
    GS_UNROLLED
    for (int k = 0; k < ROWS * VECTORS; k++)
        kept[k] = own[k / VECTORS][k % VECTORS];
}

/* A factor of 0 or 1 does no arithmetic, so that it cannot turn an infinity into NaN. */
static void GS_OF(GS_T, scale)(void *values, int64_t count, const void *factor, bool is_complex) {
    GS_T *x = values;
    GS_T re = ((const GS_T *)factor)[0];
    GS_T im = is_complex ? ((const GS_T *)factor)[1] : 0;
    if (re == 0 && im == 0) {
        memset(x, 0, (size_t)count * sizeof *x);
    } else if (is_complex && (re != 1 || im != 0)) {
        for (int64_t k = 0; k < count; k += 2) {
            const GS_T real = re * x[k] - im * x[k + 1];
            x[k + 1] = re * x[k + 1] + im * x[k];
            x[k] = real;
        }
    } else if (re != 1) {
        for (int64_t k = 0; k < count; k++)
            x[k] *= re;
    }
}

static void GS_OF(GS_T, accumulate)(void *restrict sums, const void *restrict values,
                                    int64_t count) {
    for (int64_t k = 0; k < count; k++)
        ((GS_T *)sums)[k] += ((const GS_T *)values)[k];
}

static void GS_OF(GS_T, rotate)(void *restrict rotated, const void *restrict values) {
    for (int k = 0; k < VECTORS * LANES; k += 2) {
        ((GS_T *)rotated)[k] = -((const GS_T *)values)[k + 1];
        ((GS_T *)rotated)[k + 1] = ((const GS_T *)values)[k];
    }
}

static bool GS_OF(GS_T, is_zero)(const void *factor, bool is_complex) {
    return ((const GS_T *)factor)[0] == 0 && ((const GS_T *)factor)[is_complex] == 0;
}

static const gs_product_leaves GS_OF(GS_T, leaves) = {
    .rows = ROWS,
    .cols = VECTORS * LANES,
    .multiply = GS_OF(GS_T, multiply),
    .scale = GS_OF(GS_T, scale),
    .accumulate = GS_OF(GS_T, accumulate),
    .rotate = GS_OF(GS_T, rotate),
    .is_zero = GS_OF(GS_T, is_zero),
};

#undef VECTOR
#undef LANES
#undef GS_T
