/* Declarations of variables and parameters, and their initialisers. */
#include "ptx/parser.h"

#include <inttypes.h>

enum { MAX_ALIGNMENT = 1 << 16, MAX_DIMENSIONS = 8, MAX_REGISTER_BYTES = 16, HANDLE_BYTES = 8 };
#define MAX_VARIABLE_BYTES ((uint64_t)1 << 40)

/* PTX_GENERIC if the next token is no state space. */
static ptx_space space_at(const ptx_parser *p) {
    static const char *const names[] = {
        [PTX_GLOBAL] = ".global", [PTX_CONST] = ".const", [PTX_SHARED] = ".shared",
        [PTX_LOCAL] = ".local",   [PTX_PARAM] = ".param", [PTX_REG] = ".reg"};
    for (ptx_space space = PTX_GLOBAL; p->kind == PTX_DIRECTIVE && space <= PTX_REG; space++)
        if (ptx_at(p, names[space]))
            return space;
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

/* After .ptr, an alignment is that of what the parameter points to, which does not matter here. */
static void read_alignment(ptx_parser *p, ptx_variable *v) {
    const uint32_t alignment = (uint32_t)ptx_read_count(p, MAX_ALIGNMENT, "the alignment");
    if (!alignment || (alignment & (alignment - 1)))
        ptx_fail(p, "the alignment %u is not a power of two", alignment);
    if (!v->is_pointer)
        v->alignment = alignment;
}

static void check_register_type(const ptx_parser *p, const ptx_variable *v, uint32_t length) {
    if (!v->type)
        ptx_fail(p, "a register cannot be a texture, a sampler or a surface");
    if (length > 1 && v->type == PTX_PRED)
        ptx_fail(p, "a vector register cannot hold predicates");
    if (v->size > MAX_REGISTER_BYTES)
        ptx_fail(p, "a vector register cannot be larger than %d bytes", MAX_REGISTER_BYTES);
}

/* Reads all that comes before the first name, which the variables of a declaration share. */
static ptx_variable read_head(ptx_parser *p) {
    ptx_variable v = {.line = p->line, .space = space_at(p), .alignment = 1};
    uint32_t vector_length = 1;
    if (!v.space)
        ptx_expected(p, "a state space");
    ptx_advance(p);
    while (p->kind == PTX_DIRECTIVE) {
        const ptx_type type = ptx_type_named(p->start + 1, p->length - 1);
        if (type) {
            v.type = type;
            ptx_advance(p);
        } else if (ptx_accept(p, ".align")) {
            read_alignment(p, &v);
        } else if (ptx_accept(p, ".attribute")) {
            read_attributes(p, &v);
        } else if (ptx_accept(p, ".v2")) {
            vector_length = 2;
        } else if (ptx_accept(p, ".v4")) {
            vector_length = 4;
        } else if (ptx_accept(p, ".ptr")) {
            v.is_pointer = true;
        } else if (ptx_accept(p, ".texref")) {
            v.handle = PTX_TEXREF;
        } else if (ptx_accept(p, ".samplerref")) {
            v.handle = PTX_SAMPLERREF;
        } else if (ptx_accept(p, ".surfref")) {
            v.handle = PTX_SURFREF;
        } else if (v.is_pointer && ptx_at_space(p)) {
            ptx_advance(p);
        } else {
            ptx_expected(p, "a type");
        }
    }
    if (!v.type && !v.handle)
        ptx_expected(p, "a type");
    v.size = v.type ? ptx_types[v.type].size * vector_length : HANDLE_BYTES;
    if (v.alignment < v.size)
        v.alignment = (uint32_t)v.size;
    if (v.space == PTX_REG)
        check_register_type(p, &v, vector_length);
    return v;
}

/* A variable's initial value, while it is read. */
typedef struct initialiser {
    ptx_variable *variable;
    gs_text data;
    int dimensions;
    uint64_t sizes[MAX_DIMENSIONS + 1]; /* the bytes that braces at each depth stand for */
} initialiser;

/* Reads `name` or `generic(name)`, and any offset after it, as a relocation. If `byte_mask` is not
 * 0, only that byte of the address is wanted, as in `0xFF00(generic(name))`. */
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

/* Reads one element, and converts a number to the variable's type. */
static void read_value(ptx_parser *p, initialiser *in) {
    ptx_type type = in->variable->type;
    union {
        uint64_t bits[2];
        float single;
        double real;
    } x = {.bits = {0}};
    ptx_operand number = {.kind = PTX_INTEGER};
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

/* Reads an element, or a list in braces. An inner list that is short is filled up with zeros. */
static void read_values(ptx_parser *p, initialiser *in, int depth) {
    static const char zeros[256];
    if (!ptx_accept(p, "{")) {
        read_value(p, in);
        return;
    }
    if (depth > in->dimensions)
        ptx_fail(p, "the initialiser of %s has too many braces", in->variable->name);
    uint64_t end = in->data.length + (depth ? in->sizes[depth] : 0);
    if (end > PTX_MAX_BYTES)
        ptx_fail(p, "the initialiser is larger than the limit of %d bytes", PTX_MAX_BYTES);
    do
        read_values(p, in, depth + 1);
    while (ptx_accept(p, ","));
    ptx_expect(p, "}");
    while (in->data.length < end) {
        size_t left = end - in->data.length;
        gs_text_bytes(&in->data, zeros, left < sizeof zeros ? left : sizeof zeros);
        ptx_need(p, in->data.data);
    }
}

static void read_initialiser(ptx_parser *p, initialiser *in) {
    ptx_variable *v = in->variable;
    if (!v->type || (v->space != PTX_GLOBAL && v->space != PTX_CONST))
        ptx_fail(p, "%s is of a kind that cannot have an initialiser", v->name);
    read_values(p, in, 0);
    v->data = in->data.data;
    v->data_size = in->data.length;
    if (!v->size) /* its length was left out */
        v->size = v->data_size;
    if (v->data_size > v->size)
        ptx_fail(p, "%s has more values than elements", v->name);
}

/* Reads an array's lengths, if there are any, and works out its size. A length may be left out. */
static void read_dimensions(ptx_parser *p, initialiser *in) {
    ptx_variable *v = in->variable;
    uint64_t lengths[MAX_DIMENSIONS];
    while (ptx_accept(p, "[")) {
        if (in->dimensions == MAX_DIMENSIONS)
            ptx_fail(p, "%s has more dimensions than the limit of %d", v->name, MAX_DIMENSIONS);
        lengths[in->dimensions++] =
            ptx_at(p, "]") ? 0 : ptx_read_count(p, MAX_VARIABLE_BYTES, "the length");
        ptx_expect(p, "]");
        v->is_array = true;
    }
    in->sizes[in->dimensions] = v->size;
    for (int d = in->dimensions - 1; d >= 0; d--) {
        if (lengths[d] && v->size > MAX_VARIABLE_BYTES / lengths[d])
            ptx_fail(p, "%s is larger than the limit of 2^40 bytes", v->name);
        v->size *= lengths[d];
        in->sizes[d] = v->size;
    }
}

/* Reads a variable's name and what follows it. */
static ptx_variable *read_declarator(ptx_parser *p, const ptx_variable *head) {
    ptx_variable *v = PTX_NEW(p, ptx_variable);
    initialiser in = {.variable = v, .data = {.arena = p->arena}};
    *v = *head;
    v->name = ptx_word(p);
    if (v->space == PTX_REG && ptx_accept(p, "<")) {
        v->count = (uint32_t)ptx_read_count(p, PTX_MAX_REGISTERS, "the number of registers");
        ptx_expect(p, ">");
    }
    read_dimensions(p, &in);
    if (v->space == PTX_REG && v->is_array)
        ptx_fail(p, "%s is a register, so it cannot be an array", v->name);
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
        if ((*link)->count)
            ptx_fail(p, "a parameter cannot be a range of registers");
        link = &(*link)->next;
    } while (ptx_accept(p, ","));
    ptx_expect(p, ")");
    return first;
}
