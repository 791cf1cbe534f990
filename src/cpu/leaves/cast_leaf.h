/* Defines a function that converts packed values of any type to the type GS_TO. The includer
 * names the conversions from each kind of number: GS_FROM_INTEGER, GS_FROM_F32 and GS_FROM_F64,
 * which an integer type may leave out, and GS_FROM_COMPLEX, which by default takes the real
 * part. */
#ifndef GS_FROM_INTEGER
#define GS_FROM_INTEGER (GS_TO)
#define GS_FROM_F32 GS_OF(GS_TO, from_f32)
#define GS_FROM_F64 GS_OF(GS_TO, from_f64)
#endif
#ifndef GS_FROM_COMPLEX
#define GS_FROM_COMPLEX(type, z) GS_FROM_F64((z).re)
#endif

#define EACH(type, conversion)                                                                     \
    for (int64_t k = 0; k < count; k++) {                                                          \
        type x = ((const type *)src)[k];                                                           \
        ((GS_TO *)dst)[k] = conversion;                                                            \
    }

static void GS_OF(GS_TO, cast)(void *restrict dst, const void *restrict src, gs_dtype from,
                               int64_t count) {
    /* clang-format off */
    switch (from) {
    case GS_BOOL: EACH(gs_bool, GS_FROM_INTEGER(x != 0)) break;
    case GS_I8: EACH(gs_i8, GS_FROM_INTEGER(x)) break;
    case GS_I16: EACH(gs_i16, GS_FROM_INTEGER(x)) break;
    case GS_I32: EACH(gs_i32, GS_FROM_INTEGER(x)) break;
    case GS_I64: EACH(gs_i64, GS_FROM_INTEGER(x)) break;
    case GS_U8: EACH(gs_u8, GS_FROM_INTEGER(x)) break;
    case GS_U16: EACH(gs_u16, GS_FROM_INTEGER(x)) break;
    case GS_U32: EACH(gs_u32, GS_FROM_INTEGER(x)) break;
    case GS_U64: EACH(gs_u64, GS_FROM_INTEGER(x)) break;
    case GS_F16: EACH(gs_f16, GS_FROM_F32(gs_f16_to_f32(x))) break;
    case GS_BF16: EACH(gs_bf16, GS_FROM_F32(gs_bf16_to_f32(x))) break;
    case GS_F32: EACH(gs_f32, GS_FROM_F32(x)) break;
    case GS_F64: EACH(gs_f64, GS_FROM_F64(x)) break;
    case GS_C64: EACH(gs_c64, GS_FROM_COMPLEX(gs_c64, x)) break;
    case GS_C128: EACH(gs_c128, GS_FROM_COMPLEX(gs_c128, x)) break;
    case GS_STRUCT: break;
    }
    /* clang-format on */
}

#undef EACH
#undef GS_TO
#undef GS_FROM_INTEGER
#undef GS_FROM_F32
#undef GS_FROM_F64
#undef GS_FROM_COMPLEX
