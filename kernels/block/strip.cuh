/* For matmul_hopper.cu: which tile of the result a block computes,
 * and the epilogue, in which a warp finishes and stores its strip of that tile. tensor.h defines
 * the words. Besides the macros of product.cuh, the planner defines:
 *
 *   GS_ENCODING   the gs_encoding of the inputs
 *   GS_WIDTH      the columns of a tile
 *   GS_CLUSTER    the blocks of a cluster, whose tiles lie one below another
 *   GS_SPLIT      1 if k is split into parts. Then layout.c is the partial sums of gs_parts, and
 *                 matmul_blend.cu applies alpha and beta.
 */
#pragma once
#include "halves.cuh"
#include "product.cuh"

constexpr bool GS_HALVES = GS_ENCODING == GS_AS_HALVES;

/* The values of k in a step. */
constexpr int GS_STEP = GS_STEP_BYTES / (GS_ENCODING >= GS_AS_TF32 ? 4 : 2);

/* The strips in a tile, which is also the number of warps that multiply. */
constexpr int GS_STRIPS = GS_TILE_ROWS / GS_STRIP_ROWS;

/* The sums that each lane holds. */
constexpr int GS_OWN = GS_STRIP_ROWS * GS_WIDTH / GS_WARP;

/* Returns the row of a lane's sum number `own` within the strip. The layout is wgmma's: in each
 * 16 by 8 block of the strip, a lane has two neighbouring columns of two rows that are 8 apart. */
GS_FN int gs_own_row(int own) {
    return threadIdx.x % GS_WARP / 4 + own / 2 % 2 * 8;
}

/* Returns the column of that sum. */
GS_FN int gs_own_col(int own) {
    return own / 4 * 8 + threadIdx.x % 4 * 2 + own % 2;
}

/* The tile that this block computes as its share of cluster tile number `cluster_tile`. */
struct gs_tile {
    const gs_product_layout &layout;
    const gs_tensor_plan &plan;
    unsigned piece;  /* which matrix of sums: one for each part of k in each product */
    unsigned number; /* which product of the batch */
    int top, left;   /* its first row and column */
    int begin;       /* its first k */
    int steps;

    __forceinline__ gs_tile(const gs_product_layout &layout, const gs_tensor_plan &plan,
                            unsigned cluster_tile)
        : layout(layout), plan(plan) {
        const unsigned down = ((unsigned)layout.m - 1) / (GS_CLUSTER * GS_TILE_ROWS) + 1;
        const uint2 position = gs_tile_at(cluster_tile % (down * across()), down, across());
        piece = cluster_tile / (down * across());
        number = GS_SPLIT ? piece / (unsigned)plan.parts.count : piece;
        top = (position.x * GS_CLUSTER + blockIdx.x % GS_CLUSTER) * GS_TILE_ROWS;
        left = position.y * GS_WIDTH;
        begin = GS_SPLIT ? piece % (unsigned)plan.parts.count * (int)plan.parts.length : 0;
        steps = (min((int)layout.k - begin, (int)plan.parts.length) + GS_STEP - 1) / GS_STEP;
    }

    /* Returns the number of tiles across the result. */
    __forceinline__ unsigned across() const {
        return ((unsigned)layout.n - 1) / GS_WIDTH + 1;
    }

    /* Returns the whole batch of GS_MATRIX_A, GS_MATRIX_B or GS_MATRIX_C. */
    __forceinline__ const gs_matrices &batch(int which) const {
        if (which == GS_MATRIX_A)
            return layout.a;
        return which == GS_MATRIX_B ? layout.b : layout.c;
    }

    /* Returns the start of this tile's matrix in that batch. */
    __forceinline__ char *matrix(int which) const {
        const gs_matrices &all = batch(which);
        return GS_SPLIT && which == GS_MATRIX_C
                   ? all.data + piece * plan.spacing[GS_MATRIX_C]
                   : gs_matrix_at(&layout, &all, GS_BATCH_NDIM, number);
    }

    /* Returns that matrix's coordinate along the last dimension of its tensor map. */
    __forceinline__ int layer(int which) const {
        const gs_matrices &all = batch(which);
        return GS_SPLIT && which == GS_MATRIX_C ? piece
                                                : (matrix(which) - all.data) / plan.spacing[which];
    }
};

/* The rows of a tile that one warp has. */
struct gs_strip {
    const gs_tile &tile;
    int index; /* within the tile */
    int top;   /* its first row in the matrix */

    __forceinline__ gs_strip(const gs_tile &tile, int index)
        : tile(tile), index(index), top(tile.top + index * GS_STRIP_ROWS) {}

    /* Whether the lane's sum number `own` lies inside the matrix. */
    __forceinline__ bool has(int own) const {
        return top + gs_own_row(own) < (int)tile.layout.m &&
               tile.left + gs_own_col(own) < (int)tile.layout.n;
    }

    /* Returns the address of that sum's result in the matrix at `c`. */
    __forceinline__ gs_c *result(char *c, int own) const {
        return (gs_c *)(c + (top + gs_own_row(own)) * tile.layout.c.row_stride +
                        (tile.left + gs_own_col(own)) * tile.layout.c.col_stride);
    }

    /* Turns the sums and corrections of halves.cuh into results, in `sums`. If any result cannot
     * be trusted, it marks the whole strip as rejected, for matmul.cu to compute, and returns
     * false. */
    __forceinline__ bool join_halves(float (&sums)[GS_OWN],
                                     const float (&corrections)[GS_OWN]) const {
        const gs_product_layout &layout = tile.layout;
        const gs_line *rows = tile.plan.lines[GS_MATRIX_A] +
                              tile.layer(GS_MATRIX_A) * GS_PADDED_LINES(layout.m) + top;
        const gs_line *cols = tile.plan.lines[GS_MATRIX_B] +
                              tile.layer(GS_MATRIX_B) * GS_PADDED_LINES(layout.n) + tile.left;
        const gs_line row[] = {rows[gs_own_row(0)], rows[gs_own_row(2)]};
        bool is_safe = true;
#pragma unroll
        for (int first = 0; first < GS_OWN; first += 4) {
            gs_pack<gs_line, 2, 16> col;
            col.load((const char *)&cols[gs_own_col(first)], 2);
#pragma unroll
            for (int j = 0; j < 4; j++)
                is_safe &= gs_join_halves(sums[first + j], corrections[first + j], row[j / 2],
                                          col.at[j % 2], layout.k);
        }

        /* The sums of a strip below the matrix are junk, and nothing of it is stored. */
        is_safe = top >= layout.m || __all_sync(GS_ALL_LANES, is_safe);
        const unsigned down = ((unsigned)layout.m - 1) / GS_TILE_ROWS + 1;
        const int64_t number =
            (tile.piece * down + tile.top / GS_TILE_ROWS) * tile.across() + tile.left / GS_WIDTH;
        if (threadIdx.x % GS_WARP == 0 && tile.top < layout.m)
            tile.plan.rejected[number * GS_STRIPS + index] = !is_safe;
        return is_safe;
    }

    /* Replaces each sum by alpha * sum + beta * c. With GS_SPLIT it does nothing. */
    __forceinline__ void apply_factors(float (&sums)[GS_OWN], const gs_factors &factors) const {
        constexpr int LOADS = 32; /* of `c`, in flight at once */
        const float alpha = *(const float *)factors.alpha;
        const float beta = *(const float *)factors.beta;
        if (!GS_SPLIT && alpha != 1) {
#pragma unroll
            for (int own = 0; own < GS_OWN; own++)
                sums[own] = alpha == 0 ? 0 : alpha * sums[own];
        }
        if (GS_SPLIT || beta == 0)
            return;
        char *c = tile.matrix(GS_MATRIX_C);
#pragma unroll
        for (int first = 0; first < GS_OWN; first += LOADS) {
            gs_c old[LOADS];
#pragma unroll
            for (int j = 0; j < LOADS; j++)
                old[j] = has(first + j) ? *result(c, first + j) : gs_c{};
#pragma unroll
            for (int j = 0; j < LOADS; j++)
                sums[first + j] += beta * gs_widen(old[j]);
        }
    }

    /* Stores the results one at a time, which works for any strides. */
    __forceinline__ void store(const float (&sums)[GS_OWN]) const {
        char *c = tile.matrix(GS_MATRIX_C);
#pragma unroll
        for (int own = 0; own < GS_OWN; own++)
            if (has(own))
                gs_narrow(*result(c, own), sums[own]);
    }
};
