/* Turns the text of a module's DWARF sections into bytes, and reads entries from those.
 *
 * An address in the text is a symbol's name, which has no number until the module is linked. So it
 * becomes the offset of that name in the text, with the bit IS_SYMBOL set. */
#include "ptx/dwarf.h"

#include <stdlib.h>
#include <string.h>

#define IS_SYMBOL ((uint64_t)1 << 63)
#define SPACES " \t\r\n"

enum { ADDRESS_BYTES = 8, UNIT_LENGTH_BYTES = 4, UNIT_HEADER_BYTES = 11 };

/* The numbers of DWARF's DW_AT constants. */
enum {
    AT_LOCATION = 0x02,
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_COUNT = 0x37,
    AT_DECL_FILE = 0x3a,
    AT_ENCODING = 0x3e,
    AT_EXTERNAL = 0x3f,
    AT_TYPE = 0x49,
    AT_CALL_COLUMN = 0x57,
    AT_CALL_FILE = 0x58,
    AT_CALL_LINE = 0x59,
    AT_MIPS_LINKAGE_NAME = 0x2007
};

/* Those of its DW_FORM constants. A form is a way to encode an attribute's value. */
enum {
    FORM_ADDR = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4 = 0x04,
    FORM_DATA2 = 0x05,
    FORM_DATA4 = 0x06,
    FORM_DATA8 = 0x07,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK1 = 0x0a,
    FORM_DATA1 = 0x0b,
    FORM_FLAG = 0x0c,
    FORM_SDATA = 0x0d,
    FORM_STRP = 0x0e,
    FORM_UDATA = 0x0f,
    FORM_REF_ADDR = 0x10,
    FORM_REF1 = 0x11,
    FORM_REF2 = 0x12,
    FORM_REF4 = 0x13,
    FORM_REF8 = 0x14,
    FORM_REF_UDATA = 0x15,
    FORM_SEC_OFFSET = 0x17,
    FORM_EXPRLOC = 0x18,
    FORM_FLAG_PRESENT = 0x19
};

/* Those of its DW_OP constants, which make up a location. */
enum { OP_ADDR = 0x03, OP_PLUS_UCONST = 0x23 };

/* Most forms are a number. That may be the length of a block of bytes, which then follows. */
typedef struct number_form {
    uint8_t size;
    bool is_leb128; /* it has no fixed size */
    bool has_block;
} number_form;

static const number_form number_forms[] = {
    [FORM_ADDR] = {.size = ADDRESS_BYTES},
    [FORM_FLAG] = {.size = 1},
    [FORM_DATA1] = {.size = 1},
    [FORM_DATA2] = {.size = 2},
    [FORM_DATA4] = {.size = 4},
    [FORM_DATA8] = {.size = 8},
    [FORM_SDATA] = {.is_leb128 = true},
    [FORM_UDATA] = {.is_leb128 = true},
    [FORM_REF1] = {.size = 1},
    [FORM_REF2] = {.size = 2},
    [FORM_REF4] = {.size = 4},
    [FORM_REF8] = {.size = 8},
    [FORM_REF_UDATA] = {.is_leb128 = true},
    [FORM_REF_ADDR] = {.size = ADDRESS_BYTES},
    [FORM_STRP] = {.size = 4},
    [FORM_SEC_OFFSET] = {.size = 4},
    [FORM_BLOCK1] = {.size = 1, .has_block = true},
    [FORM_BLOCK2] = {.size = 2, .has_block = true},
    [FORM_BLOCK4] = {.size = 4, .has_block = true},
    [FORM_BLOCK] = {.is_leb128 = true, .has_block = true},
    [FORM_EXPRLOC] = {.is_leb128 = true, .has_block = true},
};

/* ---- From text to bytes ---- */

/* The bytes of each value after .b8, .b16, .b32 or .b64. */
static size_t size_named(const char *directive) {
    switch (strtoul(directive + strlen(".b"), NULL, 10)) {
    case 8: return 1;
    case 16: return 2;
    case 32: return 4;
    default: return 8;
    }
}

/* A name that is narrower than an address is that of a section, which counts as 0. */
static uint64_t value_of(const char *word, const char *section, size_t size) {
    if (*word == '-' || (*word >= '0' && *word <= '9'))
        return strtoull(word, NULL, 0);
    return size == ADDRESS_BYTES ? IS_SYMBOL | (uint64_t)(word - section) : 0;
}

/* A section is in braces. Its lines are such as ".b8 1,2" and ".b64 name+4", or labels. */
static dwarf_cursor assemble(gs_arena *arena, const char *section) {
    static const char separators[] = SPACES ",{";
    gs_text bytes = {.arena = arena};
    size_t size = 1;
    const char *word = section + strspn(section, separators);
    while (*word && *word != '}') {
        size_t length = strcspn(word, SPACES ",}");
        if (word[0] == '/' && word[1] == '/') {
            length = strcspn(word, "\n}");
        } else if (word[0] == '.' && word[1] == 'b') {
            size = size_named(word);
        } else if (word[length - 1] != ':') {
            const uint64_t value = value_of(word, section, size);
            gs_text_bytes(&bytes, &value, size);
        }
        word += length;
        word += strspn(word, separators);
    }
    const unsigned char *start = (const unsigned char *)gs_text_string(&bytes);
    return (dwarf_cursor){.at = start, .end = start + bytes.length};
}

/* ---- Numbers and strings ---- */

static size_t bytes_left(dwarf_cursor c) {
    return (size_t)(c.end - c.at);
}

/* Moves past that many bytes, or as many as there are, and returns them. */
static dwarf_cursor take(dwarf_cursor *c, uint64_t size) {
    const unsigned char *start = c->at;
    c->at = size < bytes_left(*c) ? start + size : c->end;
    return (dwarf_cursor){.at = start, .end = c->at};
}

static uint64_t read_fixed(dwarf_cursor *c, size_t size) {
    uint64_t value = 0;
    const dwarf_cursor bytes = take(c, size);
    memcpy(&value, bytes.at, bytes_left(bytes));
    return value;
}

/* Each byte has seven bits of the number, from the lowest, and a bit that says that more follow. */
static uint64_t read_leb128(dwarf_cursor *c) {
    enum { DIGIT_BITS = 7, HAS_MORE = 1 << DIGIT_BITS };
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        const uint64_t byte = read_fixed(c, 1);
        value |= (byte & (HAS_MORE - 1)) << shift % 64;
        if (!(byte & HAS_MORE))
            return value;
    }
}

const char *dwarf_string(gs_arena *arena, dwarf_cursor string) {
    if (string.at == string.end)
        return NULL;
    return gs_substring(arena, (const char *)string.at, bytes_left(string) - 1);
}

const char *dwarf_symbol(gs_arena *arena, const dwarf_reader *r, uint64_t address) {
    if (!(address & IS_SYMBOL) || address - IS_SYMBOL >= r->text_size)
        return NULL;
    const char *name = r->text + (address - IS_SYMBOL);
    return gs_substring(arena, name, strcspn(name, SPACES ",+}"));
}

bool dwarf_read_address(dwarf_cursor location, uint64_t *address, uint64_t *offset) {
    if (!location.at || read_fixed(&location, 1) != OP_ADDR)
        return false;
    *address = read_fixed(&location, ADDRESS_BYTES);
    *offset = read_fixed(&location, 1) == OP_PLUS_UCONST ? read_leb128(&location) : 0;
    return true;
}

/* ---- Entries ---- */

typedef struct attribute_value {
    uint64_t number;
    dwarf_cursor bytes; /* of a block, or of a string with its NUL */
} attribute_value;

/* A form that is not known has an unknown size, so it ends the unit. */
static attribute_value read_value(dwarf_cursor *c, uint64_t form) {
    attribute_value value = {0};
    const number_form how = form < GS_LENGTH(number_forms) ? number_forms[form] : (number_form){0};
    if (form == FORM_STRING)
        value.bytes = take(c, strnlen((const char *)c->at, bytes_left(*c)) + 1);
    else if (form == FORM_FLAG_PRESENT)
        value.number = true;
    else if (how.is_leb128)
        value.number = read_leb128(c);
    else if (how.size)
        value.number = read_fixed(c, how.size);
    else
        c->at = c->end;
    if (how.has_block)
        value.bytes = take(c, value.number);
    return value;
}

static void set_attribute(dwarf_entry *e, uint64_t attribute, attribute_value value) {
    switch (attribute) {
    case AT_EXTERNAL: e->is_external = value.number != 0; break;
    case AT_NAME: e->name = value.bytes; break;
    case AT_MIPS_LINKAGE_NAME: e->mangled_name = value.bytes; break;
    case AT_DECL_FILE: e->declaring_file = (uint32_t)value.number; break;
    case AT_TYPE: e->type = value.number; break;
    case AT_ABSTRACT_ORIGIN: e->origin = value.number; break;
    case AT_LOCATION: e->location = value.bytes; break;
    case AT_BYTE_SIZE: e->byte_size = value.number; break;
    case AT_ENCODING: e->encoding = value.number; break;
    case AT_COUNT: e->count = value.number; break;
    case AT_UPPER_BOUND: e->upper_bound = value.number; break;
    case AT_LOW_PC: e->first_label = value.number; break;
    case AT_HIGH_PC: e->end_label = value.number; break;
    case AT_CALL_FILE: e->call.file = (uint32_t)value.number; break;
    case AT_CALL_LINE: e->call.line = (uint32_t)value.number; break;
    case AT_CALL_COLUMN: e->call.column = (uint32_t)value.number; break;
    default: break;
    }
}

/* An abbreviation is its code, a tag, a byte that says whether there are children, and then pairs
 * of an attribute and its form, up to a pair of zeros. A code of 0 ends the section. */
static void find_abbreviations(dwarf_reader *r) {
    dwarf_cursor c = r->abbreviations;
    for (uint64_t code = read_leb128(&c); code; code = read_leb128(&c)) {
        gs_dict_set(&r->abbreviation_starts, "", 0, code, c.at);
        read_leb128(&c);
        read_fixed(&c, 1);
        uint64_t attribute;
        do {
            attribute = read_leb128(&c);
            read_leb128(&c);
        } while (attribute);
    }
}

dwarf_entry dwarf_read_entry(const dwarf_reader *r, dwarf_cursor *c) {
    const uint64_t code = read_leb128(c);
    dwarf_cursor abbreviation = {.at = gs_dict_find(&r->abbreviation_starts, "", 0, code),
                                 .end = r->abbreviations.end};
    dwarf_entry e = {.tag = DWARF_END_OF_CHILDREN};
    if (!abbreviation.at)
        return e;
    e.tag = read_leb128(&abbreviation);
    e.has_children = read_fixed(&abbreviation, 1) != 0;
    for (;;) {
        const uint64_t attribute = read_leb128(&abbreviation);
        if (!attribute)
            return e;
        const uint64_t form = read_leb128(&abbreviation);
        set_attribute(&e, attribute, read_value(c, form));
    }
}

dwarf_entry dwarf_entry_at(const dwarf_reader *r, uint64_t offset, dwarf_cursor *after) {
    *after = r->unit;
    take(after, offset);
    return offset ? dwarf_read_entry(r, after) : (dwarf_entry){0};
}

/* A unit starts with the length of the rest of it. */
bool dwarf_next_unit(dwarf_reader *r, dwarf_cursor *entries) {
    if (!bytes_left(r->later_units))
        return false;
    dwarf_cursor header = r->later_units;
    const uint64_t length = read_fixed(&header, UNIT_LENGTH_BYTES);
    r->unit = take(&r->later_units, UNIT_LENGTH_BYTES + length);
    *entries = r->unit;
    take(entries, UNIT_HEADER_BYTES);
    return true;
}

dwarf_reader dwarf_open(gs_arena *arena, const ptx_module *module) {
    dwarf_reader r = {.text = module->debug_info,
                      .text_size = strcspn(module->debug_info, "}"),
                      .later_units = assemble(arena, module->debug_info),
                      .abbreviations = assemble(arena, module->debug_abbreviations),
                      .abbreviation_starts = {.arena = arena}};
    find_abbreviations(&r);
    return r;
}
