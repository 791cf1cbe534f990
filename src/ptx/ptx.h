/* PTX text as a syntax tree. Opcodes are only words here. */
#ifndef GS_PTX_PTX_H
#define GS_PTX_PTX_H

#include "base/arena.h"

enum {
    PTX_MAX_BYTES = 256 << 20,
    PTX_MAX_NESTING = 64,
    PTX_MAX_REGISTERS = 1 << 20, /* and instructions, in one function */
    PTX_MAX_OPERANDS = 1024,
    PTX_MAX_FILES = 1 << 16
};

/* X(name, spelling, bytes, kind: bits, unsigned, signed, floating or predicate) */
#define PTX_TYPES(X)                                                                               \
    X(PRED, "pred", 1, 'p')                                                                        \
    X(B8, "b8", 1, 'b')                                                                            \
    X(B16, "b16", 2, 'b')                                                                          \
    X(B32, "b32", 4, 'b')                                                                          \
    X(B64, "b64", 8, 'b')                                                                          \
    X(B128, "b128", 16, 'b')                                                                       \
    X(U8, "u8", 1, 'u')                                                                            \
    X(U16, "u16", 2, 'u')                                                                          \
    X(U32, "u32", 4, 'u')                                                                          \
    X(U64, "u64", 8, 'u')                                                                          \
    X(S8, "s8", 1, 's')                                                                            \
    X(S16, "s16", 2, 's')                                                                          \
    X(S32, "s32", 4, 's')                                                                          \
    X(S64, "s64", 8, 's')                                                                          \
    X(U16X2, "u16x2", 4, 'b')                                                                      \
    X(S16X2, "s16x2", 4, 'b')                                                                      \
    X(F16, "f16", 2, 'f')                                                                          \
    X(BF16, "bf16", 2, 'f')                                                                        \
    X(F16X2, "f16x2", 4, 'f')                                                                      \
    X(BF16X2, "bf16x2", 4, 'f')                                                                    \
    X(TF32, "tf32", 4, 'f')                                                                        \
    X(F32, "f32", 4, 'f')                                                                          \
    X(F64, "f64", 8, 'f')

typedef enum ptx_type {
    PTX_NO_TYPE,
#define PTX_TYPE_NAME(name, spelling, bytes, kind) PTX_##name,
    PTX_TYPES(PTX_TYPE_NAME)
#undef PTX_TYPE_NAME
        PTX_TYPE_COUNT
} ptx_type;

typedef struct ptx_type_info {
    const char *name;
    uint8_t size;
    char kind;
} ptx_type_info;

extern const ptx_type_info ptx_types[PTX_TYPE_COUNT];
ptx_type ptx_type_named(const char *name, size_t length);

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

/* Part of an initialiser: `size` bytes of (the address of `symbol` + addend) >> shift. */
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
    ptx_type type; /* none for a texture, sampler or surface */
    ptx_linkage linkage;
    bool is_array, is_pointer, is_managed;
    uint64_t size;
    uint32_t alignment;
    uint32_t index;   /* in a body: among its variables, or of the first register */
    uint32_t count;   /* of a range of registers, such as %r<9> */
    uint32_t scope;   /* in a body: the braces that hold it, numbered as they open */
    const char *data; /* its first bytes; the others are zero */
    size_t data_size;
    ptx_relocation *relocations;
    struct ptx_variable *next;
} ptx_variable;

typedef struct ptx_function {
    const char *name;
    int line;
    ptx_linkage linkage;
    bool is_entry;
    ptx_variable *results, *parameters;
    uint32_t max_threads, required_threads[3]; /* 0 if not given */
    const char *body;                          /* its opening brace; NULL in a declaration */
    int body_line;
    struct ptx_function *next;
} ptx_function;

typedef struct ptx_module {
    double version;
    int target; /* 75 for sm_75 */
    bool is_debug;
    ptx_variable *variables;
    ptx_function *functions;
    const char **files; /* by number; there may be holes */
    size_t file_count;
    const char *debug_info, *debug_abbreviations; /* the sections' opening braces, or NULL */
} ptx_module;

typedef struct ptx_location {
    uint32_t file, line, column;
    const struct ptx_location *inlined_at;
} ptx_location;

typedef enum ptx_operand_kind {
    PTX_REGISTER, /* value: its number; a b128 also has the next */
    PTX_VARIABLE, /* one of the function's own */
    PTX_LABEL,    /* value: the number of the instruction after it */
    PTX_TARGETS,  /* items: the labels of a .branchtargets; none for a call's prototype */
    PTX_NAME,     /* anything declared outside the function, or not at all */
    PTX_SINK,
    PTX_INTEGER,
    PTX_SINGLE, /* value: the bits */
    PTX_DOUBLE,
    PTX_VECTOR,  /* {a, b} */
    PTX_LIST,    /* (a, b) */
    PTX_PAIR,    /* a|b */
    PTX_ADDRESS, /* [a+4] */
    PTX_OTHER    /* -%a or a[1], which no compiler writes */
} ptx_operand_kind;

typedef struct ptx_operand {
    uint8_t kind, type; /* the second of a register */
    bool is_negated;
    uint32_t count;
    uint64_t value, offset; /* the second as in name+4 */
    const char *name;
    union {
        struct ptx_operand *items;
        const ptx_variable *variable;
    };
} ptx_operand;

typedef struct ptx_instruction {
    const char *opcode; /* with its modifiers */
    int line;
    uint32_t scope;
    const ptx_location *location;
    ptx_operand *guard;
    ptx_operand *operands;
    uint32_t operand_count;
} ptx_instruction;

typedef struct ptx_label {
    const char *name;
    uint32_t instruction; /* the one after it */
    const struct ptx_label *next;
} ptx_label;

typedef struct ptx_body {
    ptx_instruction *instructions;
    uint32_t instruction_count, register_count, variable_count, scope_count;
    ptx_variable *variables; /* in order, from its results and parameters on; no registers */
    uint32_t *parents;       /* of each scope but 0 */
    const ptx_label *labels;
} ptx_body;

/* Whether the first thing in the text is a .version directive. */
bool ptx_is_text(const char *text);

/* Keeps no function's body, as a program runs few of its functions, and unless `checks_bodies`,
 * only matches their braces. The module points into the text. An error starts with its line. */
gs_status ptx_parse(gs_arena *arena, const char *text, bool checks_bodies, ptx_module *module);
gs_status ptx_parse_body(gs_arena *arena, const ptx_function *function, ptx_body *body);

#endif
