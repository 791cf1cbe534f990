/* Reading DWARF, the format of the debug information that -G puts in a module.
 *
 * The section .debug_info is a series of *units*. A unit is a tree of *entries*, in preorder, with
 * an empty entry after each list of children. An entry describes one thing, such as a variable or a
 * type: it has a tag that says what kind of thing, and attributes. The entry itself holds only a
 * code and its attributes' values. The code picks an *abbreviation* in the section .debug_abbrev,
 * which gives the tag, and the name and encoding of each attribute.
 *
 * This file reads entries, and debug.c gives them their meaning. Reading never goes past the end of
 * a section: whatever would lie there reads as zero. */
#ifndef GS_PTX_DWARF_H
#define GS_PTX_DWARF_H

#include "base/dict.h"
#include "ptx/ptx.h"

/* The bytes that are still to be read. */
typedef struct dwarf_cursor {
    const unsigned char *at, *end;
} dwarf_cursor;

/* The tags that matter here. The numbers are those of DWARF's DW_TAG constants. */
enum {
    DWARF_END_OF_CHILDREN = 0x00,
    DWARF_ARRAY_TYPE = 0x01,
    DWARF_PARAMETER = 0x05,
    DWARF_POINTER_TYPE = 0x0f,
    DWARF_REFERENCE_TYPE = 0x10,
    DWARF_INLINED_CALL = 0x1d,
    DWARF_MEMBER_POINTER_TYPE = 0x1f,
    DWARF_FUNCTION = 0x2e,
    DWARF_VARIABLE = 0x34,
    DWARF_RVALUE_REFERENCE_TYPE = 0x42
};

/* An entry, with the attributes that matter here. One that it lacks is zero. */
typedef struct dwarf_entry {
    uint64_t tag;
    bool has_children;
    bool is_external;
    dwarf_cursor name, mangled_name; /* for dwarf_string */
    uint32_t declaring_file;

    /* Other entries, as their offsets in the unit. Where a function is inlined, its variables have
     * only a location and an `origin`, which is the entry that declares them. */
    uint64_t type, origin;

    dwarf_cursor location;        /* of a variable: an expression that gives its address */
    uint64_t byte_size, encoding; /* of a type */
    uint64_t count, upper_bound;  /* of a dimension of an array, which has one or the other */

    /* Of an inlined call: the labels around its code, for dwarf_symbol, and where it was made. */
    uint64_t first_label, end_label;
    ptx_location call;
} dwarf_entry;

typedef struct dwarf_reader {
    const char *text; /* of .debug_info */
    size_t text_size;
    dwarf_cursor unit;        /* all of the one that is being read */
    dwarf_cursor later_units; /* those after it */
    dwarf_cursor abbreviations;
    gs_dict abbreviation_starts; /* by their codes */
} dwarf_reader;

/* Starts to read a module that has both sections. The reader's memory is in the arena. */
dwarf_reader dwarf_open(gs_arena *arena, const ptx_module *module);

/* Moves on to the next unit, and points `entries` at its first entry. False if there is none. */
bool dwarf_next_unit(dwarf_reader *r, dwarf_cursor *entries);

/* Reads an entry. That leaves the cursor at its first child, or if it has none, at what follows. */
dwarf_entry dwarf_read_entry(const dwarf_reader *r, dwarf_cursor *c);

/* Reads the entry at that offset in the unit, and points `after` just past it. Offset 0 gives an
 * empty entry. */
dwarf_entry dwarf_entry_at(const dwarf_reader *r, uint64_t offset, dwarf_cursor *after);

/* A copy of a string attribute, or NULL if the entry lacks it. */
const char *dwarf_string(gs_arena *arena, dwarf_cursor string);

/* A copy of the name of the symbol that an address stands for, or NULL if it is only a number. */
const char *dwarf_symbol(gs_arena *arena, const dwarf_reader *r, uint64_t address);

/* Reads a variable's location, if it is an address and perhaps an offset from that. Returns false
 * for any other, such as a register. */
bool dwarf_read_address(dwarf_cursor location, uint64_t *address, uint64_t *offset);

#endif
