/* Runs mma and wmma.mma: it gathers the fragments into matrices, multiplies those, and spreads D
 * over its registers.
 *
 * An H100 has no instruction for two of the forms. For FP8, and for m8n8k4 on f16, ptxas makes
 * several others, and their bits are what a program gets. */
#include "sim/fast/rows.h"
#include "sim/isa/format.h"
#include "sim/tensor/layout.h"
#include "sim/tensor/patch.h"

enum {
    MOST_FACTORS = 16 * SIM_PRODUCT_DEPTH, /* the elements of A or of B */
    MOST_SUMS = 256,
    MOST_STORED = 16 * 64, /* the elements of a sparse A, or of any matrix of FP8 */
    MOST_DOUBLES = SIM_FRAGMENT_REGISTERS * SIM_LANES
};

/* ---- Between registers and matrices ---- */

SIM_INLINE void gather_slots(const uint32_t *row, const uint16_t *elements, int bits,
                             uint32_t *restrict matrix) {
    const int count = 32 / bits;
#pragma GCC unroll 8
    for (int lane = 0; lane < SIM_LANES; lane++) {
        const uint32_t word = row[lane];
        for (int k = 0; k < count; k++)
            matrix[elements[lane * count + k]] = word >> k * bits;
    }
}

/* The element in a patch's first slot is its corner. */
static void gather_patches(const sim_warp *w, const sim_operand *registers, const sim_fragment *f,
                           uint32_t *matrix) {
    const int slots = SIM_LANES * sim_slots_in_register(f);
    const int step = f->element_bits / 16;
    int reg = 0;
    do {
        uint32_t *corner = matrix + f->elements[reg * slots];
        const sim_quad *first = sim_row(w, registers[reg]);
        if (f->patches == SIM_PATCHES_OF_COLUMNS)
            sim_gather_patch_by_columns(corner, f->columns, first);
        else if (step == 1)
            sim_gather_patch(corner, f->columns, first, NULL);
        else
            sim_gather_patch(corner, f->columns, first, sim_row(w, registers[reg + 1]));
        reg += step;
    } while (reg < f->register_count);
}

/* An element's word may have others above it. */
static void gather(const sim_warp *w, const sim_instruction *i, const sim_fragment *f,
                   uint32_t *matrix) {
    if (f->patches) {
        gather_patches(w, i->sources + f->first_register, f, matrix);
        return;
    }
    const int slots = SIM_LANES * sim_slots_in_register(f);
    int reg = 0;
    do {
        const uint32_t *row = sim_row(w, i->sources[f->first_register + reg]);
        const uint16_t *elements = f->elements + reg * slots;
        switch (f->element_bits) {
        case 32: gather_slots(row, elements, 32, matrix); break;
        case 16: gather_slots(row, elements, 16, matrix); break;
        case 8: gather_slots(row, elements, 8, matrix); break;
        default: gather_slots(row, elements, f->element_bits, matrix);
        }
    } while (++reg < f->register_count);
}

SIM_INLINE void spread_slots(uint32_t *restrict row, const uint16_t *elements, int bits,
                             const uint32_t *matrix) {
#pragma GCC unroll 8
    for (int lane = 0; lane < SIM_LANES; lane++)
        row[lane] = bits == 32 ? matrix[elements[lane]]
                               : matrix[elements[2 * lane]] | matrix[elements[2 * lane + 1]] << 16;
}

static void spread_patches(const sim_warp *w, const sim_operand *registers, const sim_fragment *f,
                           const uint32_t *matrix) {
    const int slots = SIM_LANES * sim_slots_in_register(f);
    const int step = f->element_bits / 16;
    for (int reg = 0; reg < f->register_count; reg += step) {
        const uint32_t *corner = matrix + f->elements[reg * slots];
        sim_quad *first = sim_row(w, registers[reg]);
        if (step == 1)
            sim_spread_patch(corner, f->columns, first, NULL);
        else
            sim_spread_patch(corner, f->columns, first, sim_row(w, registers[reg + 1]));
    }
}

/* D has elements of 16 or 32 bits. */
static void spread(const sim_warp *w, const sim_instruction *i, const sim_fragment *f,
                   const uint32_t *matrix, uint32_t mask) {
    if (f->patches == SIM_PATCHES_OF_ROWS && mask == SIM_ALL_LANES) {
        spread_patches(w, i->results, f, matrix);
        return;
    }
    const int slots = SIM_LANES * sim_slots_in_register(f);
    for (int reg = 0; reg < f->register_count; reg++) {
        uint32_t *row = sim_row(w, i->results[reg]);
        uint32_t whole[SIM_LANES];
        uint32_t *to = mask == SIM_ALL_LANES ? row : whole;
        if (f->element_bits == 32)
            spread_slots(to, f->elements + reg * slots, 32, matrix);
        else
            spread_slots(to, f->elements + reg * slots, 16, matrix);
        if (to == whole)
            sim_write_32(row, whole, mask);
    }
}

static void convert_sums(uint32_t *sums, int count, ptx_type from, ptx_type to) {
    for (int k = 0; from != to && k < count; k++)
        sums[k] = (uint32_t)sim_round(sim_value(sums[k], from), to, SIM_NEAREST);
}

/* A group of the metadata has two indices of 2 bits. Each says which quarter of a stretch of the
 * row is stored: one element, or two of 4 bits, or half of a tf32. */
static void find_rows_of_b(const sim_warp *w, const sim_instruction *i, uint8_t *b_rows) {
    const sim_mma *mma = sim_mma_of(i);
    const sim_fragment *f = &mma->metadata;
    const uint32_t *row = sim_row(w, i->sources[f->first_register]);
    const int slots = sim_slots_in_register(f);
    const int count = sim_elements_in_group(mma->product.a_type);
    for (int slot = 0; slot < SIM_LANES * slots; slot++) {
        const int group = f->elements[slot];
        if (group == SIM_NO_ELEMENT)
            continue;
        const uint32_t indices = row[slot / slots] >> slot % slots * f->element_bits;
        const int first = group % f->columns * 2 * count;
        for (int k = 0; k < count; k++) {
            const int quarter = (int)(indices >> 2 * (2 * k / count) & 3);
            const int within = count > 2 ? k % 2 : 0;
            b_rows[group * count + k] = (uint8_t)(first + quarter * count / 2 + within);
        }
    }
}

/* ---- The forms that are several instructions ---- */

/* The elements become f16. One product takes the low two of each register of A, and a second the
 * high two. C is added last, by an ordinary addition. */
static void multiply_fp8(const sim_product *p, const sim_tiles *tiles) {
    uint32_t a[MOST_STORED];
    uint32_t b[MOST_STORED];
    uint8_t b_rows[MOST_STORED];
    uint32_t sums[MOST_SUMS] = {0};
    const int half = p->k / 2;
    for (int row = 0; row < p->m; row++) {
        for (int k = 0; k < p->k; k++) {
            const int at = row * p->k + (k & 2 ? half : 0) + k / 4 * 2 + k % 2;
            a[at] = sim_fp8_as_f16(tiles->a[row * p->k + k], p->a_type);
            b_rows[at] = (uint8_t)sim_row_of_b(p, tiles, row, k);
        }
    }
    for (int k = 0; k < (tiles->b_rows ? 2 : 1) * p->k * p->n; k++)
        b[k] = sim_fp8_as_f16(tiles->b[k], p->b_type);
    sim_product widened = *p;
    widened.a_type = PTX_F16;
    widened.b_type = PTX_F16;
    widened.block = (uint8_t)half;
    sim_multiply(&widened, &(sim_tiles){.a = a, .b = b, .sums = sums, .b_rows = b_rows});
    for (int k = 0; k < p->m * p->n; k++) {
        const double sum = sim_value(sums[k], p->sum_type) + sim_value(tiles->sums[k], p->sum_type);
        tiles->sums[k] = (uint32_t)sim_round(sum, p->sum_type, SIM_NEAREST);
    }
}

/* This is ordinary arithmetic on floats, in which the products are exact. */
static void multiply_quad_pairs(const sim_product *p, const sim_tiles *tiles) {
    enum { DEPTH = 4 };
    float a[SIM_PRODUCT_ROWS * DEPTH];
    float b[SIM_PRODUCT_ROWS * DEPTH];
    for (size_t k = 0; k < GS_LENGTH(a); k++) {
        a[k] = (float)sim_value(tiles->a[k], PTX_F16);
        b[k] = (float)sim_value(tiles->b[k], PTX_F16);
    }
    for (int at = 0; at < p->m * p->n; at++) {
        const int row = at / p->n;
        const int first_b_row = row / (p->m / SIM_QUAD_PAIRS) * DEPTH;
        const float c = (float)sim_value(tiles->sums[at], p->sum_type);
        float x[DEPTH];
        for (int k = 0; k < DEPTH; k++)
            x[k] = a[row * DEPTH + k] * b[(first_b_row + k) * p->n + at % p->n];
        const float sum = p->sum_type == PTX_F16 ? c + (x[0] + x[1]) + (x[2] + x[3])
                                                 : c + (0.0F + x[0] + x[1] + x[2] + x[3]);
        tiles->sums[at] = (uint32_t)sim_round(sum, p->sum_type, SIM_NEAREST);
    }
}

/* ---- Handlers ---- */

static void gather_doubles(const sim_warp *w, const sim_instruction *i, const sim_fragment *f,
                           uint64_t *matrix) {
    for (int reg = 0; reg < f->register_count; reg++) {
        const uint64_t *row = sim_row(w, i->sources[f->first_register + reg]);
        for (int lane = 0; lane < SIM_LANES; lane++)
            matrix[f->elements[reg * SIM_LANES + lane]] = row[lane];
    }
}

static void run_on_doubles(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_mma *mma = sim_mma_of(i);
    uint64_t a[MOST_DOUBLES];
    uint64_t b[MOST_DOUBLES];
    uint64_t sums[MOST_DOUBLES];
    gather_doubles(w, i, &mma->a, a);
    gather_doubles(w, i, &mma->b, b);
    gather_doubles(w, i, &mma->c, sums);
    sim_multiply_doubles(&mma->product, a, b, sums);
    for (int reg = 0; reg < mma->d.register_count; reg++) {
        uint64_t *row = sim_row(w, i->results[reg]);
        SIM_EACH_LANE(lane, mask)
            row[lane] = sums[mma->d.elements[reg * SIM_LANES + lane]];
    }
}

void sim_run_mma(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_mma *mma = sim_mma_of(i);
    const sim_product *p = &mma->product;
    if (p->sum_type == PTX_F64) {
        run_on_doubles(w, i, mask);
        return;
    }
    uint32_t a[MOST_FACTORS];
    uint32_t b[MOST_FACTORS];
    uint32_t sums[MOST_SUMS];
    uint8_t b_rows[MOST_STORED];
    sim_tiles tiles = {.a = a, .b = b, .sums = sums};
    gather(w, i, &mma->a, a);
    gather(w, i, &mma->b, b);
    gather(w, i, &mma->c, sums);
    if (mma->metadata.register_count) {
        find_rows_of_b(w, i, b_rows);
        tiles.b_rows = b_rows;
    }
    convert_sums(sums, p->m * p->n, mma->c_type, p->sum_type);
    if (mma->product_count == SIM_QUAD_PAIRS)
        multiply_quad_pairs(p, &tiles);
    else if (p->a_type == PTX_E4M3 || p->a_type == PTX_E5M2)
        multiply_fp8(p, &tiles);
    else
        sim_multiply(p, &tiles);
    convert_sums(sums, p->m * p->n, p->sum_type, mma->d_type);
    spread(w, i, &mma->d, sums, mask);
}
