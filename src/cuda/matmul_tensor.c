/* Decides whether a product should use tensor cores, and plans it. That takes up to four stages:
 *
 *   1. matmul_pack.cu, for the inputs that bulk copies cannot read as they are;
 *   2. matmul_hopper.cu;
 *   3. matmul.cu, for the strips that were rejected, if f32 is multiplied as halves;
 *   4. matmul_blend.cu, if k was split.
 */
#include "cuda/matmul.h"
#include "cuda/tensor_map.h"

#include <math.h>

enum {
    HOPPER_CAPABILITY = 90,
    HOPPER_THREADS = 384,  /* two warpgroups of consumers, and the producer's */
    LONGEST = 1 << 30,     /* extents and counts of tiles must stay below this, to fit in an int */
    SHORTEST_HALVED = 64,  /* the least k for which halves.cuh keeps its error bound */
    SPARE_BYTES = 32000000 /* of scratch, beyond what the inputs' size allows */
};

/* The values of the tuning table's matmul_tensor. */
enum { WHERE_THEY_PAY, WHEREVER_POSSIBLE };

typedef struct plan {
    const gs_product *product;
    const gs_tuning *tuning;
    int64_t processors;
    bool packs[2]; /* whether each input needs packing */
    gs_encoding encoding;
    int64_t step;    /* the values of k in a step */
    int64_t width;   /* of a tile */
    int64_t cluster; /* the blocks in one */
    gs_tensor_plan for_kernel;
} plan;

static gs_tensor input_tensor(const gs_product *product, int which) {
    const gs_input input = gs_input_of(product, which);
    return gs_tensor_of(&product->layout, &input.view, input.size, input.lines, product->layout.k);
}

/* Counts the tiles of the whole batch, taking `cluster` of them, one below another, as one. */
static int64_t count_tiles(const plan *p, int64_t width, int64_t cluster) {
    const gs_product_layout *layout = &p->product->layout;
    return p->product->count * gs_ceil_div(layout->m, cluster * GS_TILE_ROWS) *
           gs_ceil_div(layout->n, width);
}

/* Returns the size of both inputs. A matrix that the batch repeats counts once. */
static double input_bytes(const gs_product *product) {
    const gs_product_layout *layout = &product->layout;
    double total = 0;
    for (int which = 0; which < 2; which++) {
        const gs_input input = gs_input_of(product, which);
        double bytes = (double)input.lines * (double)layout->k * (double)input.size;
        for (int d = 0; d < layout->batch_ndim; d++)
            bytes *= input.view.batch_strides[d] ? (double)layout->batch[d] : 1;
        total += bytes;
    }
    return total;
}

/* Estimates the product's time in cycles. Each step has a fixed cost, so a narrow tile leaves
 * the tensor cores waiting for shared memory. No tile helps a product that waits for its inputs. */
static double estimate(const plan *p, int64_t width, const gs_parts *parts) {
    const double store_column = 8;
    const double input_bytes_per_cycle = 1700;
    const double blend_launch = 5000;
    const double blend_bytes_per_cycle = 1000;
    const int64_t waves = gs_ceil_div(count_tiles(p, width, 1) * parts->count, p->processors);
    const double step =
        p->encoding == GS_AS_HALVES ? 4.5 * (double)width + 270 : 3.2 * (double)width + 205;
    const double blend =
        blend_launch + (double)gs_parts_bytes(p->product, parts) / blend_bytes_per_cycle;
    const double tile =
        step * (double)parts->length / (double)p->step + store_column * (double)width;
    return fmax((double)waves * tile, input_bytes(p->product) / input_bytes_per_cycle) +
           (parts->count > 1 ? blend : 0);
}

/* Chooses the width and the parts of k with the least estimated time, and then the cluster. */
static void choose_tile(plan *p) {
    const gs_product_layout *layout = &p->product->layout;
    /* Halves need three sums in registers for each result, so their tiles are narrower. */
    const int64_t widest = gs_smaller(p->encoding == GS_AS_HALVES ? 128 : 256,
                                      gs_pow2_floor(p->tuning->tensor_widest));
    double best = INFINITY;
    for (int64_t width = widest; width >= gs_smaller(p->tuning->tensor_narrowest, widest);
         width /= 2) {
        const int64_t most = p->processors / count_tiles(p, width, 1);
        for (int splits = 0; splits < 2; splits++) {
            const gs_parts parts = gs_parts_of(layout->k, splits ? most : 1, p->step);
            const double cycles = estimate(p, width, &parts);
            if (cycles < best) {
                best = cycles;
                p->width = width;
                p->for_kernel.parts = parts;
            }
        }
    }

    /* With an odd number of tiles down a column, a cluster of two wastes a block, which matters
     * only if the number is small. */
    const int64_t down = gs_ceil_div(layout->m, GS_TILE_ROWS);
    p->cluster = p->processors > 1 && (down % 2 == 0 || down > 32) ? p->tuning->tensor_cluster : 1;
    p->for_kernel.cluster_tiles = count_tiles(p, p->width, p->cluster) * p->for_kernel.parts.count;
}

/* Whether tensor cores are faster than ordinary arithmetic. Packing reads each input once more
 * and takes more launches, so a product that needs it must be larger, and use each element more
 * often. */
static bool pays(const plan *p) {
    const gs_product_layout *layout = &p->product->layout;
    const double area = (double)layout->m * (double)layout->n;
    const double k = (double)layout->k;
    const double reuse = area / (double)(layout->m + layout->n);
    const double multiply_adds = area * k * (double)p->product->count;
    if (p->encoding == GS_AS_HALVES)
        return reuse >= p->tuning->tensor_reuse &&
               multiply_adds >= p->tuning->tensor_millions * 1e6;
    if (p->packs[0] || p->packs[1])
        return 4 * reuse >= p->tuning->tensor_reuse &&
               6 * multiply_adds >= p->tuning->tensor_millions * 1e6;
    return area * fmin(k, 64) >= 1 << 16;
}

static int64_t rejected_bytes(const plan *p) {
    return p->encoding == GS_AS_HALVES ? count_tiles(p, p->width, 1) * p->for_kernel.parts.count *
                                             (GS_TILE_ROWS / GS_STRIP_ROWS)
                                       : 0;
}

static int64_t scratch_bytes(const plan *p) {
    return gs_packing_bytes(p->product, p->encoding, p->packs) + rejected_bytes(p) +
           gs_parts_bytes(p->product, &p->for_kernel.parts);
}

/* Whether the scratch memory is at most a tenth more than the inputs, plus SPARE_BYTES. Padding
 * can break that limit for a large batch of small matrices. */
static bool keeps_to_the_scratch_limit(const plan *p) {
    const double inputs = input_bytes(p->product);
    return inputs < 0x1p50 && (double)scratch_bytes(p) <= 1.1 * inputs + SPARE_BYTES;
}

static gs_encoding encoding_of(const gs_product *product) {
    if (product->dtypes[GS_MATRIX_A] == GS_F16)
        return GS_AS_F16;
    if (product->dtypes[GS_MATRIX_A] == GS_BF16)
        return GS_AS_BF16;
    return product->mode == GS_MATMUL_TF32 ? GS_AS_TF32 : GS_AS_HALVES;
}

/* Completes the plan, or returns false if the product should not use tensor cores. */
static bool choose(plan *p) {
    const gs_product *product = p->product;
    const gs_product_layout *layout = &product->layout;
    const gs_dtype dtype = product->dtypes[GS_MATRIX_A];
    const bool is_forced = p->tuning->matmul_tensor == WHEREVER_POSSIBLE;
    if (product->mode == GS_MATMUL_PLAIN || product->working != GS_F32 ||
        dtype != product->dtypes[GS_MATRIX_B] ||
        gs_larger(gs_larger(layout->m, layout->n), layout->k) >= LONGEST ||
        count_tiles(p, GS_BLOCK_LINES, 1) >= LONGEST)
        return false;
    p->encoding = encoding_of(product);
    p->step = GS_STEP_BYTES / gs_dtypes[dtype].size;
    for (int which = 0; which < 2; which++) {
        const gs_tensor t = input_tensor(product, which);
        p->packs[which] =
            dtype == GS_F32 || !gs_suits_bulk_copies(layout, which ? &layout->b : &layout->a, &t);
    }
    if ((p->encoding == GS_AS_HALVES && layout->k < SHORTEST_HALVED) || !(is_forced || pays(p)))
        return false;
    choose_tile(p);
    return keeps_to_the_scratch_limit(p);
}

/* Makes the tensor maps, and finishes the launch of the Hopper kernel. */
static gs_status add_hopper(gs_launcher *launcher, const plan *p, const gs_product *packed,
                            const gs_tensor tensors[3], int64_t blocks) {
    const gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    const gs_product_layout *layout = &packed->layout;
    const gs_tensor *c = &tensors[GS_MATRIX_C];
    const bool stores_in_bulk = layout->c.col_stride == c->size &&
                                layout->n * c->size % GS_MAX_ACCESS == 0 &&
                                gs_suits_bulk_copies(layout, &layout->c, c);
    const bool a_along_lines = layout->a.col_stride != tensors[GS_MATRIX_A].size;
    const int64_t a_rows = a_along_lines ? GS_BLOCK_LINES : gs_round_up(layout->m, GS_STRIP_ROWS);
    const int64_t box_rows[] = {gs_smaller(a_rows, GS_BLOCK_LINES), GS_BLOCK_LINES, GS_STRIP_ROWS};
    gs_tensor_maps maps = {0};
    const int last_mapped = stores_in_bulk ? GS_MATRIX_C : GS_MATRIX_B;
    for (int k = GS_MATRIX_A; k <= last_mapped; k++) {
        gs_tensor t = tensors[k];
        /* The low halves of a short last step lie past k. */
        if (k != GS_MATRIX_C && p->encoding == GS_AS_HALVES)
            t.extents[0] = gs_round_up(layout->k, p->step);
        GS_TRY(gs_tensor_encode(gpu, maps.of[k], &t, (uint32_t)box_rows[k]));
    }
    GS_PASS_COPY(launcher, maps);
    gs_launcher_define(launcher, "A_ALONG_LINES", a_along_lines);
    gs_launcher_define(launcher, "A_BOX_ROWS", box_rows[GS_MATRIX_A]);
    gs_launcher_define(launcher, "B_ALONG_LINES",
                       layout->b.row_stride != tensors[GS_MATRIX_B].size);
    gs_launcher_define(launcher, "BULK_STORE", stores_in_bulk);
    gs_launcher_define(launcher, "FLUSH_STEPS", p->tuning->tensor_run);
    gs_launcher_define(launcher, "STAGES",
                       GS_HOPPER_RING_BYTES / ((GS_TILE_ROWS + p->width) * GS_STEP_BYTES));
    launcher->shared_bytes = GS_HOPPER_SHARED_BYTES;
    launcher->flag = gpu->driver->is_simulated ? "-arch=compute_90a" : "-arch=sm_90a";
    return gs_launcher_finish(launcher, "matmul_hopper", "", blocks, HOPPER_THREADS);
}

/* Adds the kernel that multiplies. If k is split, its destination is the partial sums. */
static gs_status add_tiles(gs_call *call, plan *p, gs_product *packed) {
    gs_product_layout *layout = &packed->layout;
    const gs_parts *parts = &p->for_kernel.parts;
    if (parts->count > 1) {
        packed->dtypes[GS_MATRIX_C] = GS_F32;
        layout->c = (gs_matrices){.data = parts->sums,
                                  .row_stride = layout->n * (int64_t)sizeof(float),
                                  .col_stride = sizeof(float)};
    }
    gs_tensor tensors[] = {input_tensor(packed, GS_MATRIX_A), input_tensor(packed, GS_MATRIX_B),
                           gs_tensor_of(layout, &layout->c,
                                        gs_dtypes[packed->dtypes[GS_MATRIX_C]].size, layout->m,
                                        layout->n)};
    if (parts->count > 1) {
        tensors[GS_MATRIX_C].extents[2] = packed->count * parts->count;
        tensors[GS_MATRIX_C].strides[1] = layout->m * layout->c.row_stride;
    }
    for (int k = 0; k < 3; k++)
        p->for_kernel.spacing[k] = tensors[k].strides[1];

    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, packed, &p->product->factors));
    GS_PASS_COPY(&launcher, p->for_kernel);
    gs_launcher_define(&launcher, "ENCODING", p->encoding);
    gs_launcher_define(&launcher, "WIDTH", p->width);
    gs_launcher_define(&launcher, "CLUSTER", p->cluster);
    gs_launcher_define(&launcher, "SPLIT", parts->count > 1);
    const int64_t blocks =
        gs_smaller(p->for_kernel.cluster_tiles, p->processors / p->cluster) * p->cluster;
    return add_hopper(&launcher, p, packed, tensors, blocks);
}

static gs_status add_plan(gs_call *call, plan *p) {
    const gs_product *product = p->product;
    gs_parts *parts = &p->for_kernel.parts;
    gs_product *packed = gs_arena_alloc(&call->arena, sizeof *packed);
    if (!packed)
        return gs_fail_memory();
    *packed = *product;
    if (parts->count > 1)
        GS_TRY(gs_call_scratch(call, gs_parts_bytes(product, parts), &parts->sums));
    if (p->encoding == GS_AS_HALVES)
        GS_TRY(gs_call_scratch(call, rejected_bytes(p), (char **)&p->for_kernel.rejected));
    GS_TRY(gs_cuda_pack(call, packed, p->encoding, p->packs, p->for_kernel.lines));
    GS_TRY(add_tiles(call, p, packed));
    if (p->encoding == GS_AS_HALVES)
        GS_TRY(gs_cuda_redo_strips(call, product, &p->for_kernel, p->width));
    return parts->count > 1 ? gs_cuda_blend(call, product, parts->sums, parts->count) : GS_OK;
}

gs_status gs_cuda_multiply_on_tensor_cores(gs_call *call, const gs_product *product,
                                           const gs_tuning *tuning, bool *did) {
    const gs_gpu *gpu = gs_gpu_of(call->stream);
    plan p = {.product = product, .tuning = tuning, .processors = gpu->device.info.processors};
    *did = gpu->device.info.capability == HOPPER_CAPABILITY && choose(&p);
    const gs_status status = *did ? add_plan(call, &p) : GS_OK;
    if (status != GS_ERROR_MEMORY)
        return status;
    return gs_fail(status,
                   "%s. Tensor cores need %.0f MB of scratch for this product; the mode "
                   "GS_MATMUL_PLAIN (\"plain\") does without them",
                   gs_error_cause(), ceil((double)scratch_bytes(&p) * 1e-6));
}
