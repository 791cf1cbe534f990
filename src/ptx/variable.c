/* Declarations of variables and parameters, and their initialisers. */
#include "ptx/parser.h"

#include <inttypes.h>

enum { MAX_ALIGNMENT = 1 << 16, MAX_DIMENSIONS = 8 };
#define MAX_VARIABLE_BYTES ((uint64_t)1 << 40)

static ptx_space space_at(const ptx_parser *p) {
    static const char *const names[] = {".global", ".const", ".shared", ".local", ".param", ".reg"};
    for (size_t k = 0; p->kind == PTX_DIRECTIVE && k < GS_LENGTH(names); k++)
        if (ptx_at(p, names[k]))
            return PTX_GLOBAL + k;
    return PTX_GENERIC;
}

bool ptx_at_space(const ptx_parser *p) {
    return space_at(p) != PTX_GENERIC;
}

static void read_attributes(ptx_parser *p, ptx_variable *v) {
    ptx_expect(p, "(");
    ptx_expect(p, ".managed");
    ptx_expect(p, ")");
    v->is_managed = true;
}

/* Everything before the name. */
static ptx_variable read_head(ptx_parser *p) {
    ptx_variable v = {.line = p->line, .space = space_at(p), .alignment = 1};
    uint32_t width = 1;
    bool is_opaque = false;
    if (!v.space)
        ptx_expected(p, "a state space");
    for (ptx_advance(p); p->kind == PTX_DIRECTIVE;) {
        ptx_type type = ptx_type_named(p->start + 1, p->length - 1);
        if (ptx_accept(p, ".align")) {
            uint32_t alignment = (uint32_t)ptx_read_count(p, MAX_ALIGNMENT, "the alignment");
            if (!alignment || (alignment & (alignment - 1)))
                ptx_fail(p, "the alignment %u is not a power of two", alignment);
            v.alignment = v.is_pointer ? v.alignment : alignment;
            continue;
        }
        if (ptx_accept(p, ".attribute")) {
            read_attributes(p, &v);
            continue;
        }
        if (type)
            v.type = type;
        else if (ptx_at(p, ".v2") || ptx_at(p, ".v4"))
            width = (uint32_t)(p->start[2] - '0');
        else if (ptx_at(p, ".ptr"))
            v.is_pointer = true;
        else if (ptx_at(p, ".texref") || ptx_at(p, ".samplerref") || ptx_at(p, ".surfref"))
            is_opaque = true;
        else if (!v.is_pointer || !ptx_at_space(p))
            ptx_expected(p, "a type");
        ptx_advance(p);
    }
    if (!v.type && !is_opaque)
        ptx_expected(p, "a type");
    v.size = v.type ? ptx_types[v.type].size * width : 8;
    v.alignment = v.alignment > v.size ? v.alignment : (uint32_t)v.size;
    return v;
}

typedef struct initialiser {
    ptx_variable *variable;
    gs_text data;
    uint64_t strides[MAX_DIMENSIONS + 1]; /* the bytes within each depth of braces */
    int dimensions;
} initialiser;

/* name, generic(name), either with an offset, or a byte of one, as in 0xFF00(generic(name)). */
static void read_address(ptx_parser *p, initialiser *in, uint64_t byte_mask) {
    ptx_relocation *r = PTX_NEW(p, ptx_relocation);
    bool is_generic = ptx_accept(p, "generic");
    *r = (ptx_relocation){.offset = in->data.length,
                          .size = byte_mask ? 1 : ptx_types[in->variable->type].size,
                          .shift = byte_mask ? __builtin_ctzll(byte_mask) : 0,
                          .next = in->variable->relocations};
    if (is_generic)
        ptx_expect(p, "(");
    r->symbol = ptx_word(p);
    if (is_generic)
        ptx_expect(p, ")");
    if (ptx_at(p, "+") || ptx_at(p, "-"))
        r->addend = ptx_read_constant(p).value;
    in->variable->relocations = r;
}

static void read_value(ptx_parser *p, initialiser *in) {
    ptx_type type = in->variable->type;
    union {
        uint64_t bits[2];
        float single;
        double real;
    } x = {{0}};
    ptx_operand number = {PTX_INTEGER};
    if (p->kind == PTX_WORD)
        read_address(p, in, 0);
    else
        number = ptx_read_constant(p);
    if (number.value && ptx_accept(p, "(")) {
        read_address(p, in, number.value);
        ptx_expect(p, ")");
        number.value = 0;
    }
    x.bits[0] = number.value;
    if (type == PTX_F32 && number.kind != PTX_SINGLE)
        x.single = number.kind == PTX_DOUBLE ? (float)x.real : (float)(int64_t)number.value;
    if (type == PTX_F64 && number.kind != PTX_DOUBLE)
        x.real = number.kind == PTX_SINGLE ? x.single : (double)(int64_t)number.value;
    gs_text_bytes(&in->data, x.bits, ptx_types[type].size);
    ptx_need(p, in->data.data);
}

static void read_values(ptx_parser *p, initialiser *in, int depth) {
    static const char zeros[256];
    if (!ptx_accept(p, "{")) {
        read_value(p, in);
        return;
    }
    if (depth > in->dimensions)
        ptx_fail(p, "the initialiser of %s has too many braces", in->variable->name);
    uint64_t end = in->data.length + (depth ? in->strides[depth] : 0);
    if (end > PTX_MAX_BYTES)
        ptx_fail(p, "the initialiser is larger than the limit of %d bytes", PTX_MAX_BYTES);
    do
        read_values(p, in, depth + 1);
    while (ptx_accept(p, ","));
    ptx_expect(p, "}");
    for (; in->data.length < end; ptx_need(p, in->data.data)) {
        size_t left = end - in->data.length;
        gs_text_bytes(&in->data, zeros, left < sizeof zeros ? left : sizeof zeros);
    }
}

static void read_initialiser(ptx_parser *p, initialiser *in) {
    ptx_variable *v = in->variable;
    if (!v->type || (v->space != PTX_GLOBAL && v->space != PTX_CONST))
        ptx_fail(p, "%s is of a kind that cannot have an initialiser", v->name);
    read_values(p, in, 0);
    v->data = in->data.data;
    v->data_size = in->data.length;
    v->size = v->size ? v->size : v->data_size;
    if (v->data_size > v->size)
        ptx_fail(p, "%s has more values than elements", v->name);
}

/* The name and what follows it. */
static ptx_variable *read_declarator(ptx_parser *p, const ptx_variable *head) {
    ptx_variable *v = PTX_NEW(p, ptx_variable);
    initialiser in = {v, {p->arena}};
    *v = *head;
    v->name = ptx_word(p);
    if (v->space == PTX_REG && ptx_accept(p, "<")) {
        v->count = (uint32_t)ptx_read_count(p, PTX_MAX_REGISTERS, "the number of registers");
        ptx_expect(p, ">");
    }
    for (; ptx_accept(p, "["); ptx_expect(p, "]")) {
        if (in.dimensions == MAX_DIMENSIONS)
            ptx_fail(p, "%s has more dimensions than the limit of %d", v->name, MAX_DIMENSIONS);
        in.strides[in.dimensions++] =
            ptx_at(p, "]") ? 0 : ptx_read_count(p, MAX_VARIABLE_BYTES, "the length");
        v->is_array = true;
    }
    in.strides[in.dimensions] = v->size;
    for (int d = in.dimensions - 1; d >= 0; d--) {
        if (in.strides[d] && v->size > MAX_VARIABLE_BYTES / in.strides[d])
            ptx_fail(p, "%s is larger than the limit of 2^40 bytes", v->name);
        in.strides[d] = v->size *= in.strides[d];
    }
    if (ptx_accept(p, "="))
        read_initialiser(p, &in);
    return v;
}

ptx_variable *ptx_read_declaration(ptx_parser *p, ptx_linkage linkage) {
    ptx_variable head = read_head(p);
    ptx_variable *first = NULL;
    ptx_variable **link = &first;
    head.linkage = linkage;
    do {
        *link = read_declarator(p, &head);
        link = &(*link)->next;
    } while (ptx_accept(p, ","));
    ptx_expect(p, ";");
    return first;
}

ptx_variable *ptx_read_parameters(ptx_parser *p) {
    ptx_variable *first = NULL;
    ptx_variable **link = &first;
    if (!ptx_accept(p, "(") || ptx_accept(p, ")"))
        return NULL;
    do {
        ptx_variable head = read_head(p);
        if (head.space != PTX_PARAM && head.space != PTX_REG)
            ptx_fail(p, "a parameter must be .param or .reg");
        *link = read_declarator(p, &head);
        link = &(*link)->next;
    } while (ptx_accept(p, ","));
    ptx_expect(p, ")");
    return first;
}
