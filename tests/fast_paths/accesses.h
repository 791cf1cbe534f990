/* Statements that use memory, and the many ways to work out one address. */
#ifndef GS_TESTS_FAST_PATHS_ACCESSES_H
#define GS_TESTS_FAST_PATHS_ACCESSES_H

#include "base/integer.h"
#include "values.h"

enum { WORD = 4, WIDEST = 16, DEPOT_BYTES = 32, BIN_COUNT = 8 };

/* COUNTERS starts with a section for each of the rarer atomics. The rest is for sums of words. */
enum { SECTION_BYTES = 256, SECTIONS = 4, FIRST_SUM = SECTIONS * SECTION_BYTES };

/* ---- Places ---- */

/* How far a block's lowest and highest cells are from that of its first thread. */
static int64_t lowest_in(const writer *g, const place *p) {
    return gs_smaller(p->x * (g->width - 1), 0) + gs_smaller(p->y * (g->rows - 1), 0);
}

static int64_t highest_in(const writer *g, const place *p) {
    return gs_larger(p->x * (g->width - 1), 0) + gs_larger(p->y * (g->rows - 1), 0);
}

static int64_t draw_size(writer *g, int64_t most) {
    int64_t size = NUMBER_OF(g, 1, 2, 4, 4, 4, 4, 8, WIDEST);
    while (size > most)
        size /= 2;
    return size;
}

/* Gives each thread of a block a cell of its own, with no gaps, from offset 0 on. */
static place draw_cells(writer *g, area in, int64_t size) {
    place p = {.area = in, .x = size, .y = size * g->width, .size = size};
    if (one_in(g, 6))
        p = (place){.area = in, .x = size * g->rows, .y = size, .size = size};
    p.x *= one_in(g, 6) ? -1 : 1;
    p.y *= one_in(g, 6) ? -1 : 1;
    p.base = -lowest_in(g, &p);
    return p;
}

/* The same within a block's part of TILE or SCRATCH, where there may be gaps. */
static place draw_own_cells(writer *g, area in) {
    const int64_t room = g->sizes[in] / (in == SCRATCH ? g->blocks : 1);
    const int64_t size = draw_size(g, room / g->threads);
    const int64_t pitch = size * 2 * g->threads <= room && one_in(g, 4) ? 2 * size : size;
    place p = draw_cells(g, in, pitch);
    p.size = size;
    p.base += size * below(g, (room - pitch * g->threads) / size + 1);
    p.per_block = in == SCRATCH ? room : 0;
    return p;
}

/* Any elements of `room` bytes. Threads may have the same one, and so may blocks if `moves`. */
static place draw_any_cells(writer *g, area in, int64_t room, int64_t size, bool moves) {
    for (;;) {
        place p = {.area = in, .size = size};
        p.x = size * NUMBER_OF(g, 0, 1, 1, 1, 1, -1, 2, 33);
        p.y = NUMBER_OF(g, 0, size, p.x * g->width, p.x * g->width, size * (g->width + 3), -size);
        p.per_block = moves ? size * NUMBER_OF(g, 0, 1, g->width, g->threads, -g->threads) : 0;
        const int64_t travel = p.per_block * (g->blocks - 1);
        const int64_t spare = room - size - (highest_in(g, &p) - lowest_in(g, &p)) - labs(travel);
        if (spare < 0)
            continue;
        p.base = size * NUMBER_OF(g, 0, spare / size, below(g, spare / size + 1));
        p.base -= lowest_in(g, &p) + gs_smaller(travel, 0);
        return p;
    }
}

/* Some aligned bytes of each cell. */
static place part_of(writer *g, place p) {
    const int64_t size = one_in(g, 4) ? draw_size(g, p.size) : p.size;
    p.base += size * below(g, p.size / size);
    p.size = size;
    return p;
}

/* ---- Addresses ---- */

typedef struct address {
    const char *space; /* such as ".global", or empty */
    const char *base;
    int64_t offset;
    bool is_named; /* it is a variable's own place, so no pointer can be made from it */
} address;

/* The index of the cell of the thread at (x, y), in units of `unit` bytes, plus `bias`. */
static const char *index_of(writer *g, const place *p, int64_t unit, int64_t bias, const char *x,
                            const char *y) {
    const int64_t first = p->base / unit + bias;
    const char *index = number(g, (int32_t)first);
    if (p->shift)
        index = compute(g, "%t", "selp.b32", "%d, %s, %%in_culprit",
                        (int32_t)(first + p->shift / unit), index);
    index = compute(g, "%t", "mad.lo.s32", "%%block, %d, %s", (int)(p->per_block / unit), index);
    index = compute(g, "%t", "mad.lo.s32", "%s, %d, %s", y, (int)(p->y / unit), index);
    index = compute(g, "%t", "mad.lo.s32", "%s, %d, %s", x, (int)(p->x / unit), index);
    if (!one_in(g, 6))
        return index;
    /* This leaves the value as it is, but without its formula. */
    return compute(g, "%t", "xor.b32", "%s, 5", compute(g, "%t", "xor.b32", "%s, 5", index));
}

static bool is_shared(area in) {
    return in == TILE || in == BINS;
}

static const char *space_of(area in) {
    if (in == DEPOT)
        return ".local";
    return is_shared(in) ? ".shared" : ".global";
}

static const char *start_of(writer *g, area in, bool is_generic) {
    if (in < TILE)
        return TEXT(g, "%%area%d", in);
    if (in == DEPOT)
        return compute(g, "%w", "add.u64", "%s, 0", is_generic ? "%SP" : "%SPL");
    const char *start = compute(g, "%w", "mov.u64", "%s", in == TILE ? "tile" : "bins");
    return is_generic ? compute(g, "%w", "cvta.shared.u64", "%s", start) : start;
}

/* The address of element `index - bias`. `sign` is 's' or 'u', for the type of the index. */
static address element_at(writer *g, area in, const char *index, char sign, int64_t unit,
                          int64_t bias) {
    const bool is_generic = g->program->is_debug || one_in(g, 8);
    address a = {.space = is_generic ? "" : space_of(in), .offset = NUMBER_OF(g, 0, 0, 64, -12, 3)};
    const int64_t excess = bias * unit + a.offset;
    const char *start = start_of(g, in, is_generic);
    if (is_shared(in) && !is_generic) {
        start = compute(g, "%t", "cvt.u32.u64", "%s", start);
        start = compute(g, "%t", "sub.s32", "%s, %d", start, (int32_t)excess);
        a.base = compute(g, "%t", "mad.lo.s32", "%s, %d, %s", index, (int)unit, start);
        return a;
    }
    if (one_in(g, 4)) {
        start = compute(g, "%w", "sub.s64", "%s, %" PRId64, start, excess);
        const char *product =
            compute(g, "%w", TEXT(g, "mul.wide.%c32", sign), "%s, %d", index, (int)unit);
        a.base = compute(g, "%w", "add.s64", "%s, %s", start, product);
        return a;
    }
    const char *scaled;
    if (one_in(g, 2)) {
        scaled = compute(g, "%w", TEXT(g, "mul.wide.%c32", sign), "%s, %d", index, (int)unit);
    } else {
        scaled = compute(g, "%w", TEXT(g, "cvt.%c64.%c32", sign, sign), "%s", index);
        scaled = compute(g, "%w", "shl.b64", "%s, %d", scaled, __builtin_ctzll((uint64_t)unit));
    }
    scaled = compute(g, "%w", "sub.s64", "%s, %" PRId64, scaled, excess);
    a.base = compute(g, "%w", "add.s64", "%s, %s", start, scaled);
    return a;
}

/* The index is often near an end of its type's range, or crosses that of the other type. */
static address address_for(writer *g, const place *p, const char *x, const char *y) {
    const int64_t unit = p->shift % p->size || one_in(g, 4) ? 1 : p->size;
    const int64_t count = g->sizes[p->area] / unit;
    const char sign = signedness(g);
    const int64_t lowest = sign == 's' ? INT32_MIN : 0;
    const int64_t bias = NUMBER_OF(g, 0, 0, lowest, lowest + INT32_MAX - below(g, count),
                                   lowest + UINT32_MAX - count + 1);
    return element_at(g, p->area, index_of(g, p, unit, bias, x, y), sign, unit, bias);
}

static address address_of(writer *g, const place *p) {
    return address_for(g, p, "%x", "%y");
}

/* One of `count` elements from the `first` on, chosen by a value that the thread has computed. */
static address scattered(writer *g, area in, int64_t first, int64_t count, int64_t size) {
    const char *value = one_in(g, 2) ? "%hash" : narrow(g);
    const char *index = compute(g, "%t", "rem.u32", "%s, %d", value, (int)count);
    return element_at(g, in, index, 'u', size, -first);
}

static const char *operand_at(writer *g, address a) {
    return TEXT(g, "[%s+%d]", a.base, (int)a.offset);
}

/* ---- Calls of the small functions that every module has ---- */

/* Each takes a generic pointer and a word, and returns a word. */
static const char *const leaves[][2] = {{"get", "ld.u32 %v, [%at];"},
                                        {"put", "st.u32 [%at], %v;"},
                                        {"sum", "atom.add.u32 %v, [%at], %v;"}};

static const char *call_text(writer *g, const char *name, const char *pointer, const char *value,
                             const char *result) {
    return TEXT(g,
                "{ .param .b64 a; st.param.b64 [a+0], %s; .param .b32 b; st.param.b32 [b+0], %s;\n"
                "    .param .b32 c; call.uni (c), %s, (a, b); ld.param.b32 %s, [c+0]; }",
                pointer, value, name, result);
}

static void write_leaf(writer *g, const char *name, const char *body) {
    gs_text_format(&g->module,
                   ".func (.param .b32 out) %s(.param .b64 pointer, .param .b32 value) {\n"
                   "  .reg .b32 %%v; .reg .b64 %%at;\n"
                   "  .loc 1 %d 1\n"
                   "  ld.param.u64 %%at, [pointer]; ld.param.u32 %%v, [value];\n"
                   "  %s\n"
                   "  st.param.b32 [out+0], %%v; ret;\n}\n",
                   name, ++g->line, body);
}

static void write_leaves(writer *g) {
    for (size_t k = 0; k < GS_LENGTH(leaves); k++) {
        const char *name = leaves[k][0];
        write_leaf(g, name, leaves[k][1]);
        write_leaf(g, TEXT(g, "%s_nested", name), call_text(g, name, "%at", "%v", "%v"));
    }
}

/* False if the access is to be made without a call. */
static bool try_leaf(writer *g, const char *when, const char *name, address a, const char *result) {
    if (*when || a.is_named || !g->program->is_debug || one_in(g, 2))
        return false;
    const char *pointer = compute(g, "%w", "add.s64", "%s, %d", a.base, (int)a.offset);
    const char *callee = TEXT(g, "%s%s", name, one_in(g, 2) ? "_nested" : "");
    emit(g, "%s", call_text(g, callee, pointer, narrow(g), result));
    return true;
}

/* ---- Loads and stores. `when` is a guard, or empty. ---- */

typedef struct elements {
    const char *type, *registers;
} elements;

/* A register may be wider than its element. */
static elements draw_elements(writer *g, int64_t size) {
    const int count = (int)gs_clamp(NUMBER_OF(g, 1, 1, 1, 2, 4), size / 8, size);
    const int bits = 8 * (int)size / count;
    const char *type = TEXT(g, ".%c%d", signedness(g), bits);
    if (count == 1)
        return (elements){type, bits == 64 || one_in(g, 5) ? wide(g) : narrow(g)};
    const char *vector = count == 2 ? "{%r4, %r1}" : "{%r2, %r0, %r3, %r5}";
    return (elements){TEXT(g, ".v%d%s", count, type), bits == 64 ? "{%d2, %d0}" : vector};
}

static void load(writer *g, const char *when, address a, int64_t size) {
    elements e = {.registers = narrow(g)};
    if (size != WORD || !try_leaf(g, when, "get", a, e.registers)) {
        e = draw_elements(g, size);
        emit(g, "%sld%s%s %s, %s;", when, a.space, e.type, e.registers, operand_at(g, a));
    }
    for (const char *at = e.registers; (at = strchr(at, '%')); at++)
        (at[1] == 'd' ? fold_wide : fold)(g, TEXT(g, "%.3s", at));
}

static void store(writer *g, const char *when, address a, int64_t size) {
    if (size == WORD && try_leaf(g, when, "put", a, fresh(g, "%t")))
        return;
    const elements e = draw_elements(g, size);
    emit(g, "%sst%s%s %s, %s;", when, a.space, e.type, operand_at(g, a), e.registers);
}

static void load_or_store(writer *g, const char *when, place p) {
    (one_in(g, 2) ? load : store)(g, when, address_of(g, &p), p.size);
}

/* ---- Statements ---- */

static place draw_input(writer *g) {
    return draw_any_cells(g, INPUT, g->sizes[INPUT], draw_size(g, WIDEST), true);
}

static void read_input(writer *g) {
    const place p = draw_input(g);
    address a =
        one_in(g, 5) ? scattered(g, INPUT, 0, g->sizes[INPUT] / p.size, p.size) : address_of(g, &p);
    if (*a.space && one_in(g, 4))
        a.space = ".global.nc";
    load(g, guard(g), a, p.size);
}

static void use_result(writer *g) {
    load_or_store(g, guard(g), part_of(g, g->result));
}

static void use_in_phase(writer *g, const phase *now) {
    const place own = now->cells;
    if (!now->is_read_only) {
        load_or_store(g, guard(g), part_of(g, own));
        return;
    }
    const int64_t room = own.per_block ? own.per_block : g->sizes[own.area];
    place p = draw_any_cells(g, own.area, room, draw_size(g, WIDEST), false);
    p.per_block = own.per_block;
    load(g, guard(g), address_of(g, &p), p.size);
}

static void use_tile(writer *g) {
    use_in_phase(g, &g->tile);
}

static void use_scratch(writer *g) {
    use_in_phase(g, &g->scratch);
}

/* An atomic whose result is not used. */
static void update(writer *g, address a, const char *operation, const char *value) {
    if (one_in(g, 2))
        emit(g, "%sred%s.%s %s, %s;", guard(g), a.space, operation, operand_at(g, a), value);
    else
        emit(g, "%satom%s.%s %s, %s, %s;", guard(g), a.space, operation,
             fresh(g, strstr(operation, "64") ? "%w" : "%t"), operand_at(g, a), value);
}

static void add_word(writer *g, address a) {
    if (!try_leaf(g, "", "sum", a, fresh(g, "%t")))
        update(g, a, "add.u32", narrow_source(g));
}

static place draw_sums(writer *g) {
    place p = draw_any_cells(g, COUNTERS, g->sizes[COUNTERS] - FIRST_SUM, WORD, true);
    p.base += FIRST_SUM;
    return p;
}

static void add_to_counter(writer *g) {
    const place p = draw_sums(g);
    const int64_t count = (g->sizes[COUNTERS] - FIRST_SUM) / WORD;
    add_word(g, one_in(g, 2) ? address_of(g, &p)
                             : scattered(g, COUNTERS, FIRST_SUM / WORD, count, WORD));
}

static address in_section(writer *g, int64_t section, int64_t size) {
    return scattered(g, COUNTERS, section * SECTION_BYTES / size, SECTION_BYTES / size, size);
}

static void update_counter(writer *g) {
    switch (below(g, 3)) {
    case 0: update(g, in_section(g, 0, WORD), "max.s32", narrow(g)); break;
    case 1: update(g, in_section(g, 1, WORD), "xor.b32", narrow(g)); break;
    default: update(g, in_section(g, 2, sizeof(uint64_t)), "add.u64", wide(g));
    }
}

static void add_floats(writer *g) {
    g->program->rounds_sums = true;
    const char *value = compute(g, "%t", "cvt.rn.f32.s32", "%%hash");
    update(g, in_section(g, 3, WORD), "add.f32", value);
}

static void add_to_bin(writer *g) {
    add_word(g, scattered(g, BINS, 0, BIN_COUNT, WORD));
}

/* A thread must see its own sums, wherever they are kept. */
static void add_to_own_cell(writer *g) {
    place p = one_in(g, 2) || g->scratch.is_read_only ? g->result : g->scratch.cells;
    if (p.size < WORD)
        return;
    p.size = WORD;
    const address a = address_of(g, &p);
    add_word(g, a);
    load(g, "", a, WORD);
}

/* In global memory, these keep a launch out of waves. */
static void read_own_cell_strongly(writer *g) {
    place p = one_in(g, 3) || g->tile.is_read_only ? g->result : g->tile.cells;
    if (p.size < WORD)
        return;
    p.size = WORD;
    const address a = address_of(g, &p);
    const char *value = narrow(g);
    if (one_in(g, 2))
        emit(g, "ld.volatile%s.u32 %s, %s;", a.space, value, operand_at(g, a));
    else
        emit(g, "atom%s.add.u32 %s, %s, 3;", a.space, value, operand_at(g, a));
    fold(g, value);
}

#endif
