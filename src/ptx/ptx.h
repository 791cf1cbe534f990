/* PTX text as a syntax tree.
 *
 * The parser knows PTX's declarations, scopes and operands, but an opcode is only a word to it. A
 * module is parsed in two stages, because a program runs few of its functions: ptx_parse reads what
 * is outside the functions' bodies, and ptx_parse_body reads one body when it is needed. */
#ifndef GS_PTX_PTX_H
#define GS_PTX_PTX_H

#include "base/arena.h"
#include "ptx/types.h"

enum {
    PTX_MAX_BYTES = 256 << 20,
    PTX_MAX_NESTING = 64,
    PTX_MAX_REGISTERS = 1 << 20,    /* in one function */
    PTX_MAX_INSTRUCTIONS = 1 << 20, /* in one function */
    PTX_MAX_OPERANDS = 1024,        /* in one list */
    PTX_MAX_FILES = 1 << 16
};

typedef enum ptx_space {
    PTX_GENERIC,
    PTX_GLOBAL,
    PTX_CONST,
    PTX_SHARED,
    PTX_LOCAL,
    PTX_PARAM,
    PTX_REG
} ptx_space;

typedef enum ptx_linkage { PTX_INTERNAL, PTX_EXTERN, PTX_WEAK, PTX_VISIBLE } ptx_linkage;

typedef enum ptx_handle { PTX_NO_HANDLE, PTX_TEXREF, PTX_SAMPLERREF, PTX_SURFREF } ptx_handle;

/* A part of an initial value that only linking can fill in. The `size` bytes at `offset` are to be
 * (the address of `symbol` + addend) >> shift. */
typedef struct ptx_relocation {
    uint64_t offset, addend;
    int size, shift;
    const char *symbol;
    struct ptx_relocation *next;
} ptx_relocation;

typedef struct ptx_variable {
    const char *name;
    int line;
    ptx_space space;
    ptx_type type;     /* of an element; PTX_NO_TYPE for a texture, a sampler or a surface */
    ptx_handle handle; /* which of those it is */
    ptx_linkage linkage;
    bool is_array, is_pointer, is_managed;
    uint64_t size; /* in bytes, with all its elements; 0 for an array of unknown length */
    uint32_t alignment;
    uint32_t count; /* of a range of registers, such as %r<9>; otherwise 0 */

    /* These are set in a body's list of variables. */
    uint32_t index;          /* in that list */
    uint32_t scope;          /* see ptx_body */
    uint32_t first_register; /* of a .reg result or parameter */

    const char *data; /* the first bytes of its initial value; the others are zero */
    size_t data_size;
    ptx_relocation *relocations;
    struct ptx_variable *next;
} ptx_variable;

typedef struct ptx_function {
    const char *name;
    int line;
    ptx_linkage linkage;
    bool is_entry; /* it is a kernel */
    ptx_variable *results, *parameters;
    uint32_t max_threads, required_threads[3]; /* 0 if not given */
    uint32_t required_cluster[3];              /* in blocks; 0 if not given */
    uint32_t max_cluster_blocks;               /* 0 if not given */
    bool needs_cluster;     /* a launch must have one, from here or from its attributes */
    uint32_t max_registers; /* of a thread; 0 if not given */
    uint32_t min_blocks;    /* that a multiprocessor must hold; 0 if not given */
    const char *body;       /* its opening brace; NULL in a declaration */
    int body_line;
    struct ptx_function *next;
} ptx_function;

typedef struct ptx_module {
    double version;
    int target;       /* 75 for sm_75 */
    bool is_specific; /* the target has a suffix, as sm_90a has, so no later GPU runs it */
    bool is_debug;    /* it was compiled with -G */
    ptx_variable *variables;
    ptx_function *functions;
    const char **files; /* by number; some may be NULL */
    size_t file_count;
    const char *debug_info, *debug_abbreviations; /* the sections' opening braces, or NULL */
} ptx_module;

/* What a .loc line says: a source location, and that of the call that it was inlined at. */
typedef struct ptx_location {
    uint32_t file, line, column;
    const struct ptx_location *inlined_at;
} ptx_location;

/* Each comment says which fields of a ptx_operand the kind has. */
typedef enum ptx_operand_kind {
    PTX_REGISTER,     /* type; value: its number. A b128 also has the next number. */
    PTX_VARIABLE,     /* variable: one of the function's own */
    PTX_LABEL,        /* value: the number of the instruction after it */
    PTX_TARGETS,      /* items: the labels of a .branchtargets */
    PTX_CALL_TARGETS, /* first_target: the first function of a .calltargets */
    PTX_PROTOTYPE,    /* prototype: the results and parameters of a .callprototype */
    PTX_NAME,         /* anything that is declared outside the function, or not at all */
    PTX_SINK,         /* _ */
    PTX_INTEGER,      /* value */
    PTX_SINGLE,       /* value: the bits of an f32 */
    PTX_DOUBLE,       /* value: the bits of an f64 */
    PTX_VECTOR,       /* items: {a, b}, or the elements of a vector register */
    PTX_LIST,         /* items: (a, b), or (1), which may be just a number */
    PTX_PAIR,         /* items: a|b */
    PTX_ADDRESS,      /* items: [a+4] */
    PTX_OTHER         /* -%a or a[1], which no compiler writes */
} ptx_operand_kind;

typedef struct ptx_operand {
    uint8_t kind;
    uint8_t type;
    bool is_negated; /* as in !p */
    uint32_t count;  /* of items */
    uint64_t value;
    uint64_t offset;  /* as in name+4 */
    const char *name; /* if it was written as one */
    union {
        struct ptx_operand *items;
        const ptx_variable *variable;
        const ptx_function *prototype;
        const char *first_target;
    };
} ptx_operand;

static inline bool ptx_is_number(const ptx_operand *operand) {
    return operand->kind == PTX_INTEGER || operand->kind == PTX_SINGLE ||
           operand->kind == PTX_DOUBLE;
}

typedef struct ptx_instruction {
    const char *opcode; /* with its types and modifiers */
    int line;
    uint32_t scope;
    const ptx_location *location; /* or NULL */
    ptx_operand *guard;           /* the predicate after `@`, or NULL */
    ptx_operand *operands;
    uint32_t operand_count;
} ptx_instruction;

typedef struct ptx_label {
    const char *name;
    uint32_t instruction; /* the one after it */
    const struct ptx_label *next;
} ptx_label;

/* Scope 0 holds the function's results and parameters. Each pair of braces is a further scope, and
 * they are numbered as they open. */
typedef struct ptx_body {
    ptx_instruction *instructions;
    uint32_t instruction_count, register_count, variable_count, scope_count;
    ptx_variable *variables; /* its results, its parameters, and then all but registers, in order */
    uint32_t *parents;       /* the scope around each scope but 0 */
    const ptx_label *labels;
} ptx_body;

/* Whether the first thing in the text is a .version directive. */
bool ptx_is_text(const char *text);

/* Parses a module, which points into the text and the arena. It keeps no function's body. If
 * `checks_bodies`, it parses each for errors, and otherwise it only matches their braces. An
 * error's message starts with its line. */
gs_status ptx_parse(gs_arena *arena, const char *text, bool checks_bodies, ptx_module *module);

/* Parses the body of a function that has one, and resolves the names that the body declares. */
gs_status ptx_parse_body(gs_arena *arena, const ptx_function *function, ptx_body *body);

#endif
