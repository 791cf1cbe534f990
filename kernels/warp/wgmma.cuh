/* Hopper's product for a group of four warps: 64 rows by GS_WIDTH columns, along 32 bytes of k,
 * from shared memory. The instruction names every register of the sums, hence the lists. */
#pragma once
#include "tensor.h"

/* clang-format off */
#define GS_NAMES_64 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GS_NAMES_128 GS_NAMES_64 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define GS_NAMES_256 GS_NAMES_128 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
    ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define GS_PANELS_64 "%32, %33"
#define GS_PANELS_128 "%64, %65"
#define GS_PANELS_256 "%128, %129"
#define GS_ADDS_64 "%34"
#define GS_ADDS_128 "%66"
#define GS_ADDS_256 "%130"
#define GS_SUMS_8(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define GS_SUMS_32(i) GS_SUMS_8(i), GS_SUMS_8(i + 4), GS_SUMS_8(i + 8), GS_SUMS_8(i + 12)
#define GS_SUMS_64(i) GS_SUMS_32(i), GS_SUMS_32(i + 16)
#define GS_SUMS_128(i) GS_SUMS_64(i), GS_SUMS_64(i + 32)
#define GS_SUMS_256(i) GS_SUMS_128(i), GS_SUMS_128(i + 64)
/* clang-format on */

#define GS_SPELL(x) #x
#define GS_TEXT(x) GS_SPELL(x)
#define GS_WGMMA(types, transposes)                                                                \
    asm volatile(                                                                                  \
        "{ .reg .pred adds; setp.ne.u32 adds, " GS_OF(                                             \
            GS_ADDS, GS_WIDTH) ", 0;"                                                              \
                               "wgmma.mma_async.sync.aligned.m64n" GS_TEXT(GS_WIDTH) types         \
        " {" GS_OF(GS_NAMES, GS_WIDTH) "}, " GS_OF(GS_PANELS, GS_WIDTH) ", adds, 1, 1" transposes  \
                                                                        "; }"                      \
        : GS_OF(GS_SUMS, GS_WIDTH)(0)                                                              \
        : "l"(a), "l"(b), "r"((unsigned)adds))
#define GS_TRANSPOSES ", " GS_TEXT(GS_A_ALONG_LINES) ", " GS_TEXT(GS_B_ALONG_LINES)

/* Describes quarter `quarter` of a step at `place`. A step is blocks of 64 rows of 128 bytes, in
 * the copy engine's swizzle. A row is a line; or with ALONG_LINES, 64 lines at one k. */
template <bool ALONG_LINES>
GS_FN uint64_t gs_wgmma_panel(uint32_t place, int quarter) {
    constexpr uint64_t BLOCK = GS_BLOCK_LINES * GS_STEP_BYTES;
    constexpr uint64_t EIGHT_ROWS = 8 * GS_STEP_BYTES;
    constexpr uint64_t FORM =
        1ull << 62 | EIGHT_ROWS / 16 << 32 | (ALONG_LINES ? BLOCK / 16 : 1) << 16;
    return FORM + ((place & 0x3ffff) / 16 + quarter * (ALONG_LINES ? 2 * EIGHT_ROWS : 32) / 16);
}

/* Starts sums = a b, or sums += a b. */
GS_FN void gs_wgmma(float (&sums)[GS_WIDTH / 2], uint64_t a, uint64_t b, bool adds) {
    if constexpr (GS_ENCODING == GS_AS_TF32)
        GS_WGMMA("k8.f32.tf32.tf32", "");
    else if constexpr (GS_ENCODING == GS_AS_BF16)
        GS_WGMMA("k16.f32.bf16.bf16", GS_TRANSPOSES);
    else
        GS_WGMMA("k16.f32.f16.f16", GS_TRANSPOSES);
}

/* Products come in groups, between these two. */
GS_FN void gs_wgmma_open() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

GS_FN void gs_wgmma_close() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Until all but the LATEST groups are done. */
template <int LATEST>
GS_FN void gs_wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(LATEST) : "memory");
}

/* Keeps the compiler from moving uses of the sums past a wait, which does not name them. */
GS_FN void gs_wgmma_pin(float (&sums)[GS_WIDTH / 2]) {
    asm volatile("" : GS_OF(GS_SUMS, GS_WIDTH)(0)::"memory");
}
