/* A unit is what all the pieces of code in one compilation share: the user's header, and the struct
 * types that they mention. */
#ifndef GS_DIALECT_UNIT_H
#define GS_DIALECT_UNIT_H

#include "core/type.h"
#include "jit/source.h"

#include <gridstride/algorithm.h>

/* A struct type that the unit's code mentions. */
typedef struct gs_record {
    const gs_struct *type;
    const char *spelling; /* in generated code */
    bool from_header;     /* the header defines it; otherwise it is defined from its fields */
    struct gs_record *next;
} gs_record;

typedef struct gs_unit {
    gs_arena *arena;
    gs_source source;
    const char *header;                     /* or NULL */
    gs_strings typedefs, macros, functions; /* that the header defines */
    gs_record *records;
    bool uses_complex; /* if not, the helpers for complex numbers need not be compiled */
} gs_unit;

/* Makes a unit in the arena. `options` has been checked, and is not NULL. */
gs_status gs_unit_create(gs_arena *arena, const gs_code_options *options, gs_unit **unit);

/* How generated code spells a type. Spelling a struct also adds it to the unit, so that code can
 * name it from then on. */
const char *gs_unit_spell(gs_unit *unit, gs_type type);

/* The struct of this name that has been added to the unit, or NULL. */
const gs_record *gs_unit_record(const gs_unit *unit, const char *name);

/* The text that goes before all code that was translated or spelled in the unit. */
const char *gs_unit_declarations(const gs_unit *unit);

/* The text that goes after all of the unit's code. It undefines the header's macros, which would
 * otherwise reach into the kernel that follows. */
const char *gs_unit_closing(const gs_unit *unit);

/* Whether the header defines a function or macro of this name, which then hides ours. */
bool gs_unit_defines(const gs_unit *unit, const char *name);

#endif
