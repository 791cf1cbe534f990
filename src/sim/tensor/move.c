/* Runs the instructions that move matrices: between memory and an image, through the gateway, and
 * between the image and registers. fragment.h says what the image is. */
#include "sim/run/gateway.h"
#include "sim/tensor/layout.h"

#include <inttypes.h>

enum { ROW_BYTES = 16 };

/* ---- Between the image and registers ---- */

SIM_INLINE void move_units(char *restrict row, char *restrict image, const uint16_t *offsets,
                           int count, int unit, bool is_store) {
#pragma GCC unroll 8
    for (int k = 0; k < count; k++) {
        if (is_store)
            memcpy(image + offsets[k], row + k * unit, unit);
        else
            memcpy(row + k * unit, image + offsets[k], unit);
    }
}

/* With a constant unit, memcpy becomes one load and one store. */
SIM_INLINE void move_row(const sim_matrix_move *move, int reg, char *row, char *image,
                         bool is_store) {
    const int count = SIM_LANES * move->register_bytes / move->unit;
    const uint16_t *offsets = move->offsets + reg * count;
    switch (move->unit) {
    case 1: move_units(row, image, offsets, count, 1, is_store); break;
    case 2: move_units(row, image, offsets, count, 2, is_store); break;
    case 4: move_units(row, image, offsets, count, 4, is_store); break;
    default: move_units(row, image, offsets, count, 8, is_store);
    }
}

static void read_registers(const sim_warp *w, const sim_instruction *i, char *image) {
    const sim_matrix_move *move = sim_matrix_move_of(i);
    for (int reg = 0; reg < move->register_count; reg++)
        move_row(move, reg, sim_row(w, i->sources[1 + reg]), image, true);
}

static void write_registers(const sim_warp *w, const sim_instruction *i, char *image,
                            uint32_t mask) {
    const sim_matrix_move *move = sim_matrix_move_of(i);
    const size_t size = move->register_bytes;
    for (int reg = 0; reg < move->register_count; reg++) {
        char *row = sim_row(w, i->results[reg]);
        char whole[SIM_LANES * sizeof(uint64_t)];
        move_row(move, reg, mask == SIM_ALL_LANES ? row : whole, image, false);
        SIM_EACH_LANE(lane, mask == SIM_ALL_LANES ? 0 : mask)
            memcpy(row + lane * size, whole + lane * size, size);
    }
}

/* ---- Between memory and the image ---- */

/* A generic address, or a variable's name, may lead to a space that the instruction cannot use. */
static void check_spaces(sim_warp *w, const sim_access *a) {
    const sim_instruction *i = a->instruction;
    const bool needs_shared = i->op == OP_LDMATRIX || i->op == OP_STMATRIX;
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        const uint32_t lane = sim_first_lane(piece->mask);
        if (piece->region.space == PTX_LOCAL || (needs_shared && piece->region.block != w->block))
            sim_refuse_access(w, lane, i->access, a->addresses[lane], i->size, 1);
    }
}

/* Checks an access that has its mask and addresses, and shows it to the observers. */
static void locate(sim_warp *w, const sim_instruction *i, sim_access *a) {
    sim_region *region = &a->pieces[0].region;
    a->instruction = i;
    a->stray = 0;
    a->piece_count = 1;
    a->pieces[0].mask = a->mask;
    if (!sim_find_region(w, a->addresses[0], region) || !sim_is_allowed(w, i, region) ||
        !sim_fits(a, region, i->size))
        sim_split(w, a);
    check_spaces(w, a);
    if (a->stray || w->observers)
        sim_admit(w, a);
}

SIM_INLINE void move_piece(const sim_access *a, const sim_piece *piece, char *image, size_t size) {
    const bool is_store = a->instruction->access == SIM_WRITES;
    char *bytes = piece->region.bytes;
    const uint64_t start = piece->region.start;
    SIM_EACH_LANE(lane, piece->mask) {
        if (is_store)
            memcpy(bytes + (a->addresses[lane] - start), image + lane * size, size);
        else
            memcpy(image + lane * size, bytes + (a->addresses[lane] - start), size);
    }
}

/* Carries out one access, for its part of the image. Lanes that are stray or absent read zeros. */
static void transfer(sim_warp *w, const sim_instruction *i, sim_access *a, char *image) {
    const uint32_t lanes = sim_matrix_move_of(i)->lanes;
    if (i->access == SIM_READS)
        SIM_EACH_LANE(lane, lanes & ~a->mask)
            memset(image + (size_t)lane * i->size, 0, i->size);
    if (!a->mask)
        return;
    locate(w, i, a);
    if (i->access == SIM_READS)
        SIM_EACH_LANE(lane, a->stray)
            memset(image + (size_t)lane * i->size, 0, i->size);
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        if (i->size == ROW_BYTES)
            move_piece(a, piece, image, ROW_BYTES);
        else
            move_piece(a, piece, image, i->size);
        w->block->has_acted |= i->access == SIM_WRITES && piece->region.space == PTX_GLOBAL;
    }
}

/* ---- Handlers ---- */

/* ldmatrix and stmatrix. */
void sim_move_by_rows(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    char image[SIM_LANES * ROW_BYTES];
    sim_access a;
    a.mask = mask & sim_matrix_move_of(i)->lanes;
    if (i->access == SIM_WRITES)
        read_registers(w, i, image);
    if (a.mask)
        sim_find_addresses(w, i, &a);
    transfer(w, i, &a, image);
    if (i->access == SIM_READS)
        write_registers(w, i, image, mask);
}

/* The value of wmma's address or stride, on which all lanes must agree. */
static uint64_t common_value(sim_warp *w, const sim_instruction *i, int source, uint32_t mask,
                             const char *what) {
    uint64_t values[SIM_LANES];
    sim_get(w, i->sources[source], values);
    const uint32_t first = sim_first_lane(mask);
    SIM_EACH_LANE(lane, mask) {
        if (values[lane] != values[first])
            sim_raise(w, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                      "gave '%s' the %s %#" PRIx64 ", but lane %u of its warp gave %#" PRIx64
                      ", and all lanes must give the same",
                      i->opcode, what, values[lane], first, values[first]);
    }
    return values[first];
}

/* wmma.load and wmma.store. Idle lanes take the first active lane's address, as the gateway asks.
 */
void sim_move_by_stride(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_matrix_move *move = sim_matrix_move_of(i);
    const uint64_t start = common_value(w, i, 0, mask, "address") + i->offset;
    const uint64_t stride = common_value(w, i, i->source_count - 1, mask, "stride");
    const uint64_t window = sim_window(i->space);
    const int line_bits = __builtin_ctz(move->line_count);
    char image[SIM_FRAGMENT_BYTES];
    if (i->access == SIM_WRITES)
        read_registers(w, i, image);
    for (int part = 0; part < move->access_count; part++) {
        sim_access a;
        a.mask = mask & move->lanes;
        for (uint32_t lane = 0; a.mask && lane < SIM_LANES; lane++) {
            const uint64_t piece =
                (uint64_t)part * SIM_LANES + (a.mask >> lane & 1 ? lane : sim_first_lane(a.mask));
            const uint64_t line = piece & sim_ones(line_bits);
            const uint64_t address =
                start + line * stride * move->element_bits / 8 + (piece >> line_bits) * i->size;
            a.addresses[lane] = window ? window + (uint32_t)address : address;
        }
        transfer(w, i, &a, image + (size_t)part * SIM_LANES * i->size);
    }
    if (i->access == SIM_READS)
        write_registers(w, i, image, mask);
}

/* movmatrix. */
void sim_move_in_registers(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    char image[SIM_LANES * sizeof(uint32_t)];
    memcpy(image, sim_row(w, i->sources[0]), sizeof image);
    write_registers(w, i, image, mask);
}
