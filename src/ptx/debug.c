#include "ptx/debug.h"

#include <stdlib.h>
#include <string.h>

/* The numbers are DWARF's. */
enum { ARRAY = 1, PARAMETER = 5, POINTER = 15, REFERENCE = 16, INLINED = 29, VARIABLE = 52 };
enum { MEMBER_POINTER = 31, TEMPORARY_REFERENCE = 66 };
enum { FUNCTION = 46, IS_EXTERNAL = 63, EXTERNAL_NAME = 0x2007 };
enum { LOCATION = 2, NAME = 3, BYTE_SIZE = 11, LOW_PC = 17, HIGH_PC = 18, UPPER_BOUND = 47 };
enum { DECLARING_FILE = 58, ENCODING = 62 };
enum { ORIGIN = 49, COUNT = 55, TYPE = 73, CALL_COLUMN = 87, CALL_FILE = 88, CALL_LINE = 89 };
enum { ADDRESS_OPERATION = 3, PLUS_OPERATION = 35, ATTRIBUTES = CALL_LINE + 1, MAX_DEPTH = 1024 };

/* A symbol is kept as this bit and its place in the text. */
#define SYMBOL ((uint64_t)1 << 63)

typedef struct cursor {
    const unsigned char *at, *end;
} cursor;

typedef struct entry {
    uint64_t tag; /* 0 at the end of a list of children */
    bool has_children;
    uint64_t values[ATTRIBUTES];
    cursor name, external_name, location;
} entry;

typedef struct reader {
    gs_arena *arena, scratch;
    ptx_debug *debug;
    const char *text;
    size_t text_size;
    cursor unit, abbreviations;
    gs_dict layouts; /* of entries, by their codes */
} reader;

/* Its lines are such as ".b8 1,2" and ".b64 name+4". */
static cursor assemble(gs_arena *arena, const char *text) {
    gs_text bytes = {arena};
    size_t size = 1;
    for (const char *c = text; *(c += strspn(c, " \t\r\n,{")) && *c != '}';) {
        size_t length = strcspn(c, " \t\r\n,}");
        if (c[0] == '/' && c[1] == '/') {
            length = strcspn(c, "\n}");
        } else if (c[0] == '.' && c[1] == 'b') {
            size = c[2] == '8' ? 1 : c[2] == '1' ? 2 : c[2] == '3' ? 4 : 8;
        } else if (c[length - 1] != ':') {
            uint64_t value = strchr("-0123456789", *c) ? strtoull(c, NULL, 0)
                             : size == 8               ? SYMBOL | (uint64_t)(c - text)
                                                       : 0;
            gs_text_bytes(&bytes, &value, size);
        }
        c += length;
    }
    const unsigned char *start = (const unsigned char *)gs_text_string(&bytes);
    return (cursor){start, start + bytes.length};
}

static cursor take(cursor *c, uint64_t size) {
    const unsigned char *start = c->at;
    c->at = size < (uint64_t)(c->end - start) ? start + size : c->end;
    return (cursor){start, c->at};
}

static uint64_t fixed(cursor *c, size_t size) {
    uint64_t value = 0;
    cursor bytes = take(c, size);
    memcpy(&value, bytes.at, (size_t)(bytes.end - bytes.at));
    return value;
}

static uint64_t varying(cursor *c) {
    uint64_t value = 0;
    uint64_t byte = 128;
    for (int shift = 0; byte & 128; shift += 7)
        value |= ((byte = fixed(c, 1)) & 127) << shift % 64;
    return value;
}

/* The value of a form, or the length of its `bytes`. A form that is not known ends the unit. */
static uint64_t read_form(cursor *c, uint64_t form, cursor *bytes) {
    enum { STRING = 8, PRESENT = 25 };
    static const char sizes[] = "?8?24248?v111v4v81248v?4v";
    static const char blocks[] = {3, 4, 9, 10, 24, 0};
    if (form == STRING)
        *bytes = take(c, strnlen((const char *)c->at, (size_t)(c->end - c->at)) + 1);
    if (form == STRING || form == PRESENT)
        return 1;
    if (form >= sizeof sizes - 1 || sizes[form] == '?') {
        c->at = c->end;
        return 0;
    }
    uint64_t value = sizes[form] == 'v' ? varying(c) : fixed(c, (size_t)(sizes[form] - '0'));
    if (strchr(blocks, (int)form))
        *bytes = take(c, value);
    return value;
}

static void read_layouts(reader *r) {
    cursor c = r->abbreviations;
    for (uint64_t code; (code = varying(&c));) {
        gs_dict_set(&r->layouts, "", 0, code, c.at);
        varying(&c);
        fixed(&c, 1);
        for (uint64_t attribute = 1; attribute; varying(&c))
            attribute = varying(&c);
    }
}

static entry read_entry(const reader *r, cursor *c) {
    entry e = {0};
    cursor layout = {gs_dict_find(&r->layouts, "", 0, varying(c)), r->abbreviations.end};
    if (!layout.at)
        return e;
    e.tag = varying(&layout);
    e.has_children = fixed(&layout, 1);
    for (uint64_t attribute; (attribute = varying(&layout));) {
        cursor bytes = {0};
        uint64_t value = read_form(c, varying(&layout), &bytes);
        e.values[attribute < ATTRIBUTES ? attribute : 0] = value;
        if (attribute == NAME || attribute == LOCATION || attribute == EXTERNAL_NAME)
            *(attribute == NAME       ? &e.name
              : attribute == LOCATION ? &e.location
                                      : &e.external_name) = bytes;
    }
    return e;
}

/* Leaves `after` at the entry's children. */
static entry entry_at(const reader *r, uint64_t offset, cursor *after) {
    *after = r->unit;
    take(after, offset);
    return offset ? read_entry(r, after) : (entry){0};
}

static const char *symbol_named(const reader *r, uint64_t value) {
    if (!(value & SYMBOL) || value - SYMBOL >= r->text_size)
        return NULL;
    const char *start = r->text + (value - SYMBOL);
    return gs_substring(r->arena, start, strcspn(start, " \t\r\n,+}"));
}

static void add_extents(const reader *r, cursor children, ptx_declared *v) {
    for (entry e; (e = read_entry(r, &children)).tag;) {
        uint64_t count = e.values[UPPER_BOUND] ? e.values[UPPER_BOUND] + 1 : e.values[COUNT];
        v->size *= count;
        if (v->rank < PTX_MAX_RANK)
            v->extents[v->rank++] = (uint32_t)count;
        else
            v->extents[PTX_MAX_RANK - 1] *= (uint32_t)count;
    }
}

/* Follows names for types, qualifiers and arrays, and one pointer, down to what has a size. */
static void measure(const reader *r, uint64_t type, ptx_declared *v) {
    bool is_pointer = false;
    v->size = 1;
    for (int depth = 0; type && !v->element_size && depth < PTX_MAX_NESTING; depth++) {
        cursor children;
        entry e = entry_at(r, type, &children);
        bool points = e.tag == POINTER || e.tag == REFERENCE || e.tag == TEMPORARY_REFERENCE;
        if (e.tag == ARRAY && e.has_children && !is_pointer)
            add_extents(r, children, v);
        else if (points && (is_pointer || v->rank))
            v->element_size = sizeof(uint64_t);
        else if (!points) {
            v->element_size = e.values[BYTE_SIZE];
            v->kind = "??ucfiiuu"[e.values[ENCODING] % 9];
        }
        if (v->element_size && !is_pointer)
            v->type_file = (uint32_t)e.values[DECLARING_FILE];
        is_pointer |= points && !v->rank;
        type = e.tag == MEMBER_POINTER ? 0 : e.values[TYPE];
    }
    v->size *= is_pointer ? sizeof(uint64_t) : v->element_size;
}

static const char *string_at(gs_arena *arena, cursor c) {
    return c.at != c.end ? gs_substring(arena, (const char *)c.at, (size_t)(c.end - c.at) - 1)
                         : NULL;
}

static void declare(reader *r, entry e, const char *symbol, uint64_t offset) {
    ptx_declared *v = symbol ? gs_arena_alloc(r->arena, sizeof *v) : NULL;
    if (!v)
        return;
    if (e.values[ORIGIN])
        e = entry_at(r, e.values[ORIGIN], &(cursor){0});
    *v = (ptx_declared){string_at(r->arena, e.name), offset,
                        .next = gs_dict_get(&r->debug->declared, symbol),
                        .file = (uint32_t)e.values[DECLARING_FILE]};
    measure(r, e.values[TYPE], v);
    gs_dict_set(&r->debug->declared, symbol, strlen(symbol), 0, v);
}

static void add_variable(reader *r, const entry *e) {
    cursor location = e->location;
    if (!location.at || fixed(&location, 1) != ADDRESS_OPERATION)
        return;
    const char *symbol = symbol_named(r, fixed(&location, 8));
    declare(r, *e, symbol, fixed(&location, 1) == PLUS_OPERATION ? varying(&location) : 0);
}

/* A parameter's location may be a register, so its symbol is made from its place in the list. */
static void add_parameters(reader *r, const entry *function, cursor children) {
    const char *name = string_at(&r->scratch, function->external_name.at ? function->external_name
                                                                         : function->name);
    entry e;
    for (int k = 0;
         name && function->has_children && (e = read_entry(r, &children)).tag == PARAMETER; k++)
        declare(r, e, gs_format(r->arena, "%s_param_%d", name, k), 0);
}

static const ptx_inlined *add_call(reader *r, const entry *e, const ptx_inlined *outer) {
    const char *begin = symbol_named(r, e->values[LOW_PC]);
    const char *end = symbol_named(r, e->values[HIGH_PC]);
    ptx_inlined *added = begin && end ? gs_arena_alloc(r->arena, sizeof *added) : NULL;
    if (!added)
        return outer;
    *added = (ptx_inlined){end,
                           outer ? outer->depth + 1 : 1,
                           {(uint32_t)e->values[CALL_FILE], (uint32_t)e->values[CALL_LINE],
                            (uint32_t)e->values[CALL_COLUMN], outer ? &outer->call : NULL},
                           gs_dict_get(&r->debug->inlined, begin)};
    gs_dict_set(&r->debug->inlined, begin, strlen(begin), 0, added);
    return added;
}

static void read_unit(reader *r) {
    enum { HEAD_BYTES = 11 };
    const ptx_inlined *calls[MAX_DEPTH] = {0};
    cursor c = r->unit;
    take(&c, HEAD_BYTES);
    for (int depth = 0; c.at < c.end && depth >= 0 && depth + 1 < MAX_DEPTH;) {
        entry e = read_entry(r, &c);
        if (e.tag == VARIABLE || e.tag == PARAMETER)
            add_variable(r, &e);
        if (e.tag == FUNCTION && e.values[IS_EXTERNAL])
            add_parameters(r, &e, c);
        calls[depth + 1] = e.tag == INLINED ? add_call(r, &e, calls[depth]) : calls[depth];
        depth += e.tag ? e.has_children : -1;
    }
}

void ptx_read_debug(gs_arena *arena, const ptx_module *module, ptx_debug *debug) {
    *debug = (ptx_debug){{arena}, {arena}};
    if (!module->debug_info || !module->debug_abbreviations)
        return;
    reader r = {arena, {0}, debug, module->debug_info, strcspn(module->debug_info, "}")};
    r.layouts.arena = &r.scratch;
    r.abbreviations = assemble(&r.scratch, module->debug_abbreviations);
    read_layouts(&r);
    for (cursor rest = assemble(&r.scratch, r.text); rest.at < rest.end;) {
        r.unit = take(&rest, fixed(&(cursor){rest.at, rest.end}, 4) + 4);
        read_unit(&r);
    }
    gs_arena_free(&r.scratch);
}
