/* PTX's fundamental types. */
#ifndef GS_PTX_TYPES_H
#define GS_PTX_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum ptx_kind {
    PTX_KIND_PREDICATE = 'p',
    PTX_KIND_BITS = 'b',
    PTX_KIND_UNSIGNED = 'u',
    PTX_KIND_SIGNED = 's',
    PTX_KIND_REAL = 'f'
} ptx_kind;

/* X(name, spelling, bytes, kind). A packed pair of integers is no one number, so counts as bits.
 * Types of less than a byte exist only packed in registers: see ptx_element_bits. */
#define PTX_TYPES(X)                                                                               \
    X(PRED, "pred", 1, PREDICATE)                                                                  \
    X(B8, "b8", 1, BITS)                                                                           \
    X(B16, "b16", 2, BITS)                                                                         \
    X(B32, "b32", 4, BITS)                                                                         \
    X(B64, "b64", 8, BITS)                                                                         \
    X(B128, "b128", 16, BITS)                                                                      \
    X(U8, "u8", 1, UNSIGNED)                                                                       \
    X(U16, "u16", 2, UNSIGNED)                                                                     \
    X(U32, "u32", 4, UNSIGNED)                                                                     \
    X(U64, "u64", 8, UNSIGNED)                                                                     \
    X(S8, "s8", 1, SIGNED)                                                                         \
    X(S16, "s16", 2, SIGNED)                                                                       \
    X(S32, "s32", 4, SIGNED)                                                                       \
    X(S64, "s64", 8, SIGNED)                                                                       \
    X(U16X2, "u16x2", 4, BITS)                                                                     \
    X(S16X2, "s16x2", 4, BITS)                                                                     \
    X(F16, "f16", 2, REAL)                                                                         \
    X(BF16, "bf16", 2, REAL)                                                                       \
    X(F16X2, "f16x2", 4, REAL)                                                                     \
    X(BF16X2, "bf16x2", 4, REAL)                                                                   \
    X(TF32, "tf32", 4, REAL)                                                                       \
    X(F32, "f32", 4, REAL)                                                                         \
    X(F64, "f64", 8, REAL)                                                                         \
    X(E4M3, "e4m3", 1, REAL)                                                                       \
    X(E5M2, "e5m2", 1, REAL)                                                                       \
    X(E4M3X2, "e4m3x2", 2, REAL)                                                                   \
    X(E5M2X2, "e5m2x2", 2, REAL)                                                                   \
    X(U4, "u4", 1, UNSIGNED)                                                                       \
    X(S4, "s4", 1, SIGNED)                                                                         \
    X(B1, "b1", 1, BITS)

// clang-format off
typedef enum ptx_type {
    PTX_NO_TYPE,
#define PTX_TYPE_NAME(name, ...) PTX_##name,
    PTX_TYPES(PTX_TYPE_NAME)
#undef PTX_TYPE_NAME
    PTX_TYPE_COUNT
} ptx_type;
// clang-format on

typedef struct ptx_type_info {
    const char *name;
    uint8_t size;
    char kind; /* a ptx_kind */
} ptx_type_info;

/* The table is here so that the compiler can work out the size and kind of a constant type. */
#define PTX_TYPE_ROW(type, spelling, bytes, its_kind)                                              \
    [PTX_##type] = {.name = spelling, .size = bytes, .kind = PTX_KIND_##its_kind},
static const ptx_type_info ptx_types[PTX_TYPE_COUNT] = {[PTX_NO_TYPE] = {.name = ""},
                                                        PTX_TYPES(PTX_TYPE_ROW)};
#undef PTX_TYPE_ROW

/* The type that is spelled like that, without its dot; or PTX_NO_TYPE. */
ptx_type ptx_type_named(const char *name, size_t length);

/* The first type of that kind and size, or PTX_NO_TYPE. */
static inline ptx_type ptx_type_of(ptx_kind kind, int size) {
    for (ptx_type type = PTX_NO_TYPE; type < PTX_TYPE_COUNT; type++)
        if (ptx_types[type].kind == (char)kind && ptx_types[type].size == size)
            return type;
    return PTX_NO_TYPE;
}

/* The bits that a value of the type takes in a packed register or in a matrix. */
static inline int ptx_element_bits(ptx_type type) {
    if (type == PTX_B1)
        return 1;
    return type == PTX_U4 || type == PTX_S4 ? 4 : 8 * ptx_types[type].size;
}

/* The element of a vector that a selector picks: 0 for ".x" or ".r", up to 3 for ".w" or ".a". It
 * is -1 for any other text. */
int ptx_element_named(const char *selector);

#endif
