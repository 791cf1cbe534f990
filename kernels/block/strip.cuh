/* The tiles of a product on tensor cores, and what a warp does with its strip of one once the sums
 * are there. A tile is GS_WIDTH wide, and a cluster has GS_CLUSTER of them. With GS_SPLIT, layout.c
 * is the pieces of gs_parts, and the factors are left to matmul_blend.cu. */
#pragma once
#include "halves.cuh"
#include "product.cuh"

constexpr bool GS_HALVES = GS_ENCODING == GS_AS_HALVES;
constexpr int GS_STEP = GS_STEP_BYTES / (GS_ENCODING >= GS_AS_TF32 ? 4 : 2);
constexpr int GS_STRIPS = GS_TILE_ROWS / GS_STRIP_ROWS, GS_OWN = GS_WIDTH / 2;

/* Where in the strip a lane's sum number `own` lies. */
GS_FN int gs_own_row(int own) {
    return threadIdx.x % 32 / 4 + own / 2 % 2 * 8;
}

GS_FN int gs_own_col(int own) {
    return own / 4 * 8 + threadIdx.x % 4 * 2 + own % 2;
}

struct gs_tile {
    const gs_product_layout &layout;
    const gs_tensor_work &work;
    unsigned piece, number;
    int top, side, begin, steps;

    __forceinline__ gs_tile(const gs_product_layout &layout, const gs_tensor_work &work,
                            unsigned turn)
        : layout(layout), work(work) {
        const unsigned down = ((unsigned)layout.m - 1) / (GS_CLUSTER * GS_TILE_ROWS) + 1;
        const uint2 place = gs_tile_at(turn % (down * across()), down, across());
        piece = turn / (down * across());
        number = GS_SPLIT ? piece / (unsigned)work.parts.count : piece;
        top = (place.x * GS_CLUSTER + blockIdx.x % GS_CLUSTER) * GS_TILE_ROWS;
        side = place.y * GS_WIDTH;
        begin = GS_SPLIT ? piece % (unsigned)work.parts.count * (int)work.parts.length : 0;
        steps = (min((int)layout.k - begin, (int)work.parts.length) + GS_STEP - 1) / GS_STEP;
    }

    __forceinline__ unsigned across() const {
        return ((unsigned)layout.n - 1) / GS_WIDTH + 1;
    }

    /* Of `a`, `b` or `c`: the start of this tile's matrix, and its place in units of `spacing`. */
    __forceinline__ char *matrix(int which) const {
        const gs_matrices &all = which == 0 ? layout.a : which == 1 ? layout.b : layout.c;
        return GS_SPLIT && which == 2 ? all.data + piece * work.spacing[2]
                                      : gs_matrix_at(&layout, &all, GS_BATCH_NDIM, number);
    }

    __forceinline__ int layer(int which) const {
        const gs_matrices &all = which == 0 ? layout.a : which == 1 ? layout.b : layout.c;
        return GS_SPLIT && which == 2 ? piece : (matrix(which) - all.data) / work.spacing[which];
    }
};

struct gs_strip {
    const gs_tile &tile;
    int index, top;

    __forceinline__ gs_strip(const gs_tile &tile, int index)
        : tile(tile), index(index), top(tile.top + index * GS_STRIP_ROWS) {}

    __forceinline__ bool has(int own) const {
        return top + gs_own_row(own) < (int)tile.layout.m &&
               tile.side + gs_own_col(own) < (int)tile.layout.n;
    }

    __forceinline__ gs_c *result(char *c, int own) const {
        return (gs_c *)(c + (top + gs_own_row(own)) * tile.layout.c.row_stride +
                        (tile.side + gs_own_col(own)) * tile.layout.c.col_stride);
    }

    /* Turns the sums of halves into results; or returns false, and leaves them to matmul.cu. */
    __forceinline__ bool rejoin(float (&sums)[GS_OWN], const float (&corrections)[GS_OWN]) const {
        const gs_product_layout &layout = tile.layout;
        const gs_line *rows = tile.work.lines[0] + tile.layer(0) * GS_LINES_OF(layout.m) + top;
        const gs_line *cols =
            tile.work.lines[1] + tile.layer(1) * GS_LINES_OF(layout.n) + tile.side;
        const gs_line row[] = {rows[gs_own_row(0)], rows[gs_own_row(2)]};
        bool is_safe = true;
#pragma unroll
        for (int first = 0; first < GS_OWN; first += 4) {
            gs_pack<gs_line, 2, 16> col;
            col.load((const char *)&cols[gs_own_col(first)], 2);
#pragma unroll
            for (int j = 0; j < 4; j++)
                is_safe &= gs_rejoin(sums[first + j], corrections[first + j], row[j / 2],
                                     col.at[j % 2], layout.k);
        }
        is_safe = __all_sync(~0u, is_safe) || top >= layout.m; /* there, the sums are junk */
        const unsigned down = ((unsigned)layout.m - 1) / GS_TILE_ROWS + 1;
        const int64_t number =
            (tile.piece * down + tile.top / GS_TILE_ROWS) * tile.across() + tile.side / GS_WIDTH;
        if (threadIdx.x % 32 == 0 && tile.top < layout.m)
            tile.work.rejected[number * GS_STRIPS + index] = !is_safe;
        return is_safe;
    }

    __forceinline__ void apply(float (&sums)[GS_OWN], const gs_factors &factors) const {
        constexpr int RUN = 32;
        const float alpha = *(const float *)factors.alpha;
        const float beta = *(const float *)factors.beta;
        if (!GS_SPLIT && alpha != 1) {
#pragma unroll
            for (int own = 0; own < GS_OWN; own++)
                sums[own] = alpha == 0 ? 0 : alpha * sums[own];
        }
        if (GS_SPLIT || beta == 0)
            return;
        char *c = tile.matrix(2);
#pragma unroll
        for (int first = 0; first < GS_OWN; first += RUN) {
            gs_c old[RUN];
#pragma unroll
            for (int j = 0; j < RUN; j++)
                old[j] = has(first + j) ? *result(c, first + j) : gs_c{};
#pragma unroll
            for (int j = 0; j < RUN; j++)
                sums[first + j] += beta * gs_widen(old[j]);
        }
    }

    __forceinline__ void store(const float (&sums)[GS_OWN]) const {
        char *c = tile.matrix(2);
#pragma unroll
        for (int own = 0; own < GS_OWN; own++)
            if (has(own))
                gs_narrow(*result(c, own), sums[own]);
    }
};
