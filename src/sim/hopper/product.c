/* Running wgmma.
 *
 * At its issue, a product takes the registers that it only reads: the descriptors, an A in
 * registers, and the metadata. It reads shared memory and updates its accumulators when it
 * completes. Products complete in the order of their issue, so those on the same accumulators form
 * a chain. accumulators.c says why a product may complete before its wait. */
#include "sim/async/issue.h"
#include "sim/hopper/hopper.h"
#include "sim/hopper/shared_matrix.h"
#include "sim/tensor/patch.h"

enum {
    MOST_COLUMNS = 256,
    MOST_K = 8 * SIM_WGMMA_LINE_BYTES, /* of single bits */
    MOST_SPARSE_K = SIM_WGMMA_LINE_BYTES,

    /* B is multiplied a part at a time, so that its elements stay in the host's cache. */
    PART_ELEMENTS = 4096,

    /* The metadata has a group of 4 bits for each 4 elements of a row, or each 2 of tf32. */
    GROUP_BITS = 4,
    GROUP_MASK = (1 << GROUP_BITS) - 1,
    INDEX_BITS = 2,
    INDEX_MASK = (1 << INDEX_BITS) - 1,
    FIRST_OF_TF32 = 0x4,
    SECOND_OF_TF32 = 0xE
};

/* An operation's payload. */
typedef struct issued_product {
    char *registers; /* of the frame that has the accumulators */
    uint32_t adding; /* the lanes whose accumulators' old values count */
    sim_shared_matrix matrices[SIM_FACTORS];
    uint32_t a_registers[SIM_WGMMA_A_REGISTERS][SIM_LANES];
    uint8_t b_rows[SIM_WGMMA_ROWS * MOST_SPARSE_K]; /* see sim_tiles */
} issued_product;

uint64_t sim_wgmma_address(const sim_async *operation, sim_factor factor, uint32_t line,
                           uint32_t byte) {
    const issued_product *issued = operation->payload;
    return sim_matrix_address(&issued->matrices[factor], line, byte);
}

/* ---- Completion ---- */

static void negate(uint32_t *elements, uint32_t count, ptx_type type) {
    const uint32_t sign = 1U << (ptx_element_bits(type) - 1);
    for (uint32_t k = 0; k < count; k++)
        elements[k] ^= sign;
}

static void load_a(const sim_async *operation, uint32_t *elements) {
    const issued_product *issued = operation->payload;
    const sim_wgmma *detail = sim_wgmma_of(operation->instruction);
    const sim_product *p = &detail->product;
    const sim_element_array a = {.elements = elements,
                                 .line_step = p->k,
                                 .k_step = 1,
                                 .element_bits = (uint32_t)ptx_element_bits(p->a_type)};
    if (!detail->has_a_in_registers)
        sim_load_matrix(&issued->matrices[SIM_FACTOR_A], operation->warp->block, &a);
    for (uint32_t reg = 0; detail->has_a_in_registers && reg < SIM_WGMMA_A_REGISTERS; reg++) {
        for (uint32_t lane = 0; lane < SIM_LANES; lane++) {
            const sim_wgmma_place at = sim_wgmma_a_at(reg, lane);
            sim_unpack_line(&a, at.row, at.column, &issued->a_registers[reg][lane],
                            sizeof(uint32_t));
        }
    }
    /* Negating either factor gives the same products. */
    if (detail->is_negated[SIM_FACTOR_A] != detail->is_negated[SIM_FACTOR_B])
        negate(elements, SIM_WGMMA_ROWS * p->k, p->a_type);
}

/* Some columns of D. */
typedef struct part {
    uint32_t first, width;
    uint32_t sums[SIM_WGMMA_ROWS * MOST_COLUMNS];
} part;

/* What move_sums does, if all lanes take part. */
SIM_INLINE void move_patches(const sim_async *operation, part *columns, bool to_registers,
                             bool is_packed) {
    const issued_product *issued = operation->payload;
    const sim_operand *accumulators = operation->instruction->results;
    const uint32_t step = is_packed ? 1 : 2;
    const uint32_t width = columns->width;
    accumulators += columns->first / SIM_PATCH_LINES * (SIM_WGMMA_ROWS / SIM_PATCH_LINES) * step;
    for (uint32_t column = 0; column < width; column += SIM_PATCH_LINES) {
        for (uint32_t row = 0; row < SIM_WGMMA_ROWS; row += SIM_PATCH_LINES) {
            uint32_t *corner = &columns->sums[row * width + column];
            sim_quad *first = (sim_quad *)(issued->registers + accumulators[0].offset);
            sim_quad *second =
                is_packed ? NULL : (sim_quad *)(issued->registers + accumulators[1].offset);
            if (to_registers)
                sim_spread_patch(corner, width, first, second);
            else
                sim_gather_patch(corner, width, first, second);
            accumulators += step;
        }
    }
}

/* Copies between the part's sums and the accumulators that hold them. */
SIM_INLINE void move_sums(const sim_async *operation, part *columns, bool to_registers) {
    const issued_product *issued = operation->payload;
    const sim_instruction *i = operation->instruction;
    const sim_wgmma *detail = sim_wgmma_of(i);
    const bool is_packed = detail->product.sum_type == PTX_F16;
    const uint32_t lanes = to_registers ? operation->lanes : issued->adding;
    if (lanes == SIM_ALL_LANES) {
        move_patches(operation, columns, to_registers, is_packed);
        return;
    }
    const uint32_t columns_in_register = is_packed ? 4 : 2;
    const uint32_t end = (columns->first + columns->width) / columns_in_register;
    for (uint32_t reg = columns->first / columns_in_register; reg < end; reg++) {
        uint32_t *row = (uint32_t *)(issued->registers + i->results[reg].offset);
        SIM_EACH_LANE(lane, lanes) {
            const sim_wgmma_place at = sim_wgmma_sum_at(detail, reg, lane);
            uint32_t *sum = &columns->sums[at.row * columns->width + at.column - columns->first];
            if (to_registers) {
                row[lane] = is_packed ? (uint16_t)sum[0] | sum[1] << 16 : sum[0];
                continue;
            }
            sum[0] = row[lane];
            if (is_packed)
                sum[1] = row[lane] >> 16;
        }
    }
}

static void multiply_part(const sim_async *operation, const uint32_t *a, part *columns) {
    const issued_product *issued = operation->payload;
    const sim_wgmma *detail = sim_wgmma_of(operation->instruction);
    uint32_t b[PART_ELEMENTS];
    sim_product p = detail->product;
    sim_shared_matrix matrix = issued->matrices[SIM_FACTOR_B];
    p.n = (uint16_t)columns->width;
    matrix.first_line = columns->first;
    matrix.line_count = columns->width;
    sim_load_matrix(&matrix, operation->warp->block,
                    &(sim_element_array){.elements = b,
                                         .line_step = 1,
                                         .k_step = columns->width,
                                         .element_bits = (uint32_t)ptx_element_bits(p.b_type)});
    if (issued->adding != SIM_ALL_LANES)
        memset(columns->sums, 0, sizeof *columns->sums * SIM_WGMMA_ROWS * columns->width);
    move_sums(operation, columns, false);
    sim_multiply(&p, &(sim_tiles){.a = a,
                                  .b = b,
                                  .sums = columns->sums,
                                  .b_rows = detail->is_sparse ? issued->b_rows : NULL});
    move_sums(operation, columns, true);
}

static void finish_product(sim_async *operation) {
    const sim_wgmma *detail = sim_wgmma_of(operation->instruction);
    const uint32_t width = detail->product.n;
    const uint32_t most = PART_ELEMENTS / (detail->product.k << detail->is_sparse);
    uint32_t a[SIM_WGMMA_ROWS * MOST_K];
    part columns;
    load_a(operation, a);
    for (columns.first = 0; columns.first < width; columns.first += most) {
        columns.width = width - columns.first < most ? width - columns.first : most;
        multiply_part(operation, a, &columns);
    }
}

/* ---- Issue ---- */

static void take_matrix(sim_warp *w, sim_async *operation, sim_factor factor) {
    const sim_instruction *i = operation->instruction;
    const sim_wgmma *detail = sim_wgmma_of(i);
    const sim_operand source = i->sources[detail->factors[factor]];
    const uint64_t *descriptors = sim_row(w, source);
    const uint32_t first = sim_first_lane(operation->lanes);
    SIM_EACH_LANE(lane, operation->lanes)
        if (descriptors[lane] != descriptors[first])
            sim_raise(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                      "gave wgmma another descriptor of %s than lane %u did, but a warpgroup's "
                      "threads must all give the same",
                      factor == SIM_FACTOR_A ? "A" : "B", first);
    issued_product *issued = operation->payload;
    issued->matrices[factor] = sim_read_descriptor(w, detail, factor, descriptors[first]);
    sim_add_matrix_reads(&issued->matrices[factor], operation);
}

/* Where a row's group of the metadata is: the lane is the place's row, and the bit its column.
 * Each four lanes have that of two rows. With 8-bit elements, those take all four lanes. */
static sim_wgmma_place find_group(const sim_wgmma *detail, uint32_t row, uint32_t group) {
    const uint32_t first_lane = row % 8 * 4;
    if (detail->product.k == MOST_SPARSE_K)
        return (sim_wgmma_place){.row = first_lane + group / 8 * 2 + row / 8,
                                 .column = group % 8 * GROUP_BITS};
    return (sim_wgmma_place){.row = first_lane + 2 * detail->selector + group / 4,
                             .column = row / 8 * 16 + group % 4 * GROUP_BITS};
}

/* A group says which two of four elements A stores, or for tf32, which one of two. */
static void take_metadata(sim_warp *w, const sim_instruction *i, uint8_t *b_rows) {
    const sim_wgmma *detail = sim_wgmma_of(i);
    const bool is_tf32 = detail->product.a_type == PTX_TF32;
    const uint32_t groups = is_tf32 ? detail->product.k : detail->product.k / 2U;
    for (uint32_t row = 0; row < SIM_WGMMA_ROWS; row++) {
        for (uint32_t group = 0; group < groups; group++) {
            const sim_wgmma_place at = find_group(detail, row, group);
            const uint32_t word = (uint32_t)sim_get_lane(w, i->sources[detail->metadata], at.row);
            const uint32_t bits = word >> at.column & GROUP_MASK;
            const uint32_t first = bits & INDEX_MASK;
            const uint32_t second = bits >> INDEX_BITS;
            if (is_tf32 ? bits != FIRST_OF_TF32 && bits != SECOND_OF_TF32 : first == second)
                sim_raise(w, at.row, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                          "gave wgmma the sparsity metadata 0x%08x, whose digit %x is not allowed",
                          word, bits);
            if (is_tf32) {
                *b_rows++ = (uint8_t)(2 * group + (bits == SECOND_OF_TF32));
            } else {
                *b_rows++ = (uint8_t)(4 * group + first);
                *b_rows++ = (uint8_t)(4 * group + second);
            }
        }
    }
}

static bool has_whole_warpgroup(const sim_warp *w) {
    return (w->index | (SIM_WARPGROUP_WARPS - 1)) < w->block->warp_count;
}

void sim_issue_product(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_wgmma *detail = sim_wgmma_of(i);
    if (!has_whole_warpgroup(w))
        sim_raise(w, sim_first_lane(mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  "came to wgmma, which needs a warpgroup of 128 threads, in a block of %u",
                  w->block->launch->thread_count);
    sim_async *operation = sim_async_begin(w, i, mask, SIM_PROXY_ASYNC, PTX_SHARED, PTX_SHARED);
    issued_product *issued = sim_async_payload(operation, sizeof *issued);
    operation->queue = SIM_PRODUCT_QUEUE;
    operation->finish = finish_product;
    issued->registers = w->frame->registers;
    issued->adding = sim_predicate(w, i->sources[detail->adds]) & mask;
    if (!detail->has_a_in_registers)
        take_matrix(w, operation, SIM_FACTOR_A);
    for (uint32_t reg = 0; detail->has_a_in_registers && reg < SIM_WGMMA_A_REGISTERS; reg++) {
        const sim_operand source = i->sources[detail->factors[SIM_FACTOR_A] + reg];
        for (uint32_t lane = 0; lane < SIM_LANES; lane++)
            issued->a_registers[reg][lane] = (uint32_t)sim_get_lane(w, source, lane);
    }
    take_matrix(w, operation, SIM_FACTOR_B);
    if (detail->is_sparse)
        take_metadata(w, i, issued->b_rows);
    sim_async_issue(operation);
    w->has_uncommitted_product = true;

    /* The frame of a called function may be gone before the wait. */
    if (w->frame != &w->root)
        sim_async_hurry(w, SIM_PRODUCT_QUEUE);
}

/* ---- Commit groups ---- */

void sim_commit_products(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint64_t oldest = (uint64_t)1 << 63;
    w->product_groups =
        (w->product_groups & oldest) | w->product_groups << 1 | w->has_uncommitted_product;
    w->has_uncommitted_product = false;
    sim_async_commit(w, i, mask, SIM_PRODUCT_QUEUE);
}

/* Says whether the warp now meets its warpgroup, and at which of the barriers from `first` on. */
static void set_meeting(sim_warp *w, const sim_instruction *i, uint32_t mask, bool meets,
                        uint32_t first) {
    sim_set_predicate(w, i->results[0], meets && mask == SIM_ALL_LANES ? mask : 0, mask);
    uint32_t *barriers = sim_row(w, i->results[1]);
    SIM_EACH_LANE(lane, mask)
        barriers[lane] = first + w->index / SIM_WARPGROUP_WARPS;
}

void sim_fence_products(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    set_meeting(w, i, mask, has_whole_warpgroup(w), SIM_FIRST_FENCE_BARRIER);
}

void sim_wait_for_products(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint32_t kept = (uint32_t)sim_get_lane(w, i->sources[0], 0);
    const bool covers_some = w->product_groups & ~sim_ones(kept);
    w->product_groups &= sim_ones(kept);
    sim_async_wait(w, i, mask, SIM_PRODUCT_QUEUE, kept, SIM_UPDATES);
    set_meeting(w, i, mask, covers_some, SIM_NAMED_BARRIERS);
}
