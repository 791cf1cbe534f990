/* Hopper's wgmma instruction, with which a warpgroup (four warps) multiplies matrices that are
 * in shared memory. One instruction covers 64 rows, GS_WIDTH columns and 32 bytes along k, and
 * it runs asynchronously.
 *
 * The instruction names every accumulator register, and inline assembly cannot loop, so the
 * macros below spell out the operands for each width: GS_NAMES are the accumulators,
 * GS_DESCRIPTORS the two inputs, GS_ADDS the flag that says whether to accumulate, and GS_SUMS
 * the constraints. */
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
#define GS_DESCRIPTORS_64 "%32, %33"
#define GS_DESCRIPTORS_128 "%64, %65"
#define GS_DESCRIPTORS_256 "%128, %129"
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
/* clang-format off */
#define GS_WGMMA(types, transposes)                                                                \
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, " GS_OF(GS_ADDS, GS_WIDTH) ", 0;"           \
                 "wgmma.mma_async.sync.aligned.m64n" GS_TEXT(GS_WIDTH) types                       \
                 " {" GS_OF(GS_NAMES, GS_WIDTH) "}, " GS_OF(GS_DESCRIPTORS, GS_WIDTH)              \
                 ", adds, 1, 1" transposes "; }"                                                   \
                 : GS_OF(GS_SUMS, GS_WIDTH)(0)                                                     \
                 : "l"(a), "l"(b), "r"((unsigned)adds))
/* clang-format on */
#define GS_TRANSPOSES ", " GS_TEXT(GS_A_ALONG_LINES) ", " GS_TEXT(GS_B_ALONG_LINES)

/* Returns the matrix descriptor for one quarter, along k, of the step at `address` in shared
 * memory. A step consists of blocks of 64 rows of 128 bytes, swizzled as the bulk copies leave
 * them. Each row is one line; or with ALONG_LINES, it is 64 lines at one k. */
template <bool ALONG_LINES>
GS_FN uint64_t gs_wgmma_descriptor(uint32_t address, int quarter) {
    constexpr uint64_t BLOCK = GS_BLOCK_LINES * GS_STEP_BYTES;
    constexpr uint64_t EIGHT_ROWS = 8 * GS_STEP_BYTES;
    constexpr uint64_t QUARTER_BYTES = ALONG_LINES ? 2 * EIGHT_ROWS : GS_STEP_BYTES / 4;

    /* The descriptor's fields. It counts addresses and offsets in units of 16 bytes. */
    constexpr uint64_t SWIZZLE_128_BYTES = 1ull << 62;
    constexpr uint64_t STRIDE_OFFSET = EIGHT_ROWS / 16 << 32;
    constexpr uint64_t LEADING_OFFSET = (ALONG_LINES ? BLOCK / 16 : 1) << 16;
    constexpr uint32_t ADDRESS_MASK = 0x3ffff;
    return (SWIZZLE_128_BYTES | STRIDE_OFFSET | LEADING_OFFSET) +
           ((address & ADDRESS_MASK) / 16 + quarter * QUARTER_BYTES / 16);
}

/* Starts sums = a b, or with `adds`, sums += a b. `a` and `b` are descriptors. */
GS_FN void gs_wgmma(float (&sums)[GS_WIDTH / 2], uint64_t a, uint64_t b, bool adds) {
    if constexpr (GS_ENCODING == GS_AS_TF32)
        GS_WGMMA("k8.f32.tf32.tf32", "");
    else if constexpr (GS_ENCODING == GS_AS_BF16)
        GS_WGMMA("k16.f32.bf16.bf16", GS_TRANSPOSES);
    else
        GS_WGMMA("k16.f32.f16.f16", GS_TRANSPOSES);
}

/* Orders earlier accesses to the accumulators before the products that follow. */
GS_FN void gs_wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/* Makes the products that were started since the last commit into one group. */
GS_FN void gs_wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits until at most the newest PENDING groups are unfinished. */
template <int PENDING>
GS_FN void gs_wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/* Keeps the compiler from moving uses of the sums above a wait, which does not name them. */
GS_FN void gs_wgmma_pin(float (&sums)[GS_WIDTH / 2]) {
    asm volatile("" : GS_OF(GS_SUMS, GS_WIDTH)(0)::"memory");
}
