/* Plans kernels/device/matmul_hopper.cu and its twin, and decides when tensor cores pay. */
#include "cuda/matmul.h"
#include "cuda/tensor_map.h"

#include <math.h>

enum { HOPPER = 90, HOPPER_THREADS = 384, TWIN_THREADS = 256 };
enum { RING_BYTES = 192 << 10, OTHER_SHARED_BYTES = 34 << 10 };
enum { LONGEST = 1 << 30, SHORTEST_HALVED = 64, SPARE_BYTES = 32000000 };
enum { WHERE_THEY_PAY, WHEREVER_POSSIBLE, ALWAYS_THE_TWIN }; /* the tuning's matmul_tensor */

typedef struct plan {
    const gs_product *product;
    const gs_tuning *tuning;
    int64_t processors;
    bool is_hopper, packs[2];
    gs_encoding encoding;
    int64_t step, width, cluster;
    gs_tensor_work work;
} plan;

static gs_tensor input_tensor(const gs_product *product, int which) {
    const gs_input input = gs_input_of(product, which);
    return gs_tensor_of(&product->layout, &input.view, input.size, input.lines, product->layout.k);
}

static int64_t count_tiles(const plan *p, int64_t width, int64_t cluster) {
    const gs_product_layout *layout = &p->product->layout;
    return p->product->count * gs_ceil_div(layout->m, cluster * GS_TILE_ROWS) *
           gs_ceil_div(layout->n, width);
}

/* A matrix that the batch repeats counts once. */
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

/* In cycles, roughly. A narrow tile leaves the tensor cores waiting for shared memory, and no tile
 * helps a product that waits for its inputs. */
static double estimate(const plan *p, int64_t width, const gs_parts *parts) {
    const int64_t waves = gs_ceil_div(count_tiles(p, width, 1) * parts->count, p->processors);
    const double step =
        p->encoding == GS_AS_HALVES ? 4.5 * (double)width + 270 : 3.2 * (double)width + 205;
    const double blend = 5000 + (double)gs_parts_bytes(p->product, parts) / 1000;
    const double tile = step * (double)parts->length / (double)p->step + 8 * (double)width;
    return fmax((double)waves * tile, input_bytes(p->product) / 1700) +
           (parts->count > 1 ? blend : 0);
}

static void choose_tile(plan *p) {
    const gs_product_layout *layout = &p->product->layout;
    /* A product of halves has three sums for each result. */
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
                p->work.parts = parts;
            }
        }
    }
    const int64_t down = gs_ceil_div(layout->m, GS_TILE_ROWS);
    p->cluster = p->processors > 1 && (down % 2 == 0 || down > 32) ? p->tuning->tensor_cluster : 1;
    p->work.turns = count_tiles(p, p->width, p->cluster) * p->work.parts.count;
}

/* Packing reads each input again, and takes more launches. */
static bool pays(const plan *p) {
    const gs_product_layout *layout = &p->product->layout;
    const double area = (double)layout->m * (double)layout->n;
    const double k = (double)layout->k;
    const double reuse = area / (double)(layout->m + layout->n);
    const double work = area * k * (double)p->product->count;
    if (p->encoding == GS_AS_HALVES)
        return reuse >= p->tuning->tensor_reuse && work >= p->tuning->tensor_millions * 1e6;
    if (p->packs[0] || p->packs[1])
        return 4 * reuse >= p->tuning->tensor_reuse && 6 * work >= p->tuning->tensor_millions * 1e6;
    return area * fmin(k, 64) >= 1 << 16;
}

static int64_t rejected_bytes(const plan *p) {
    return p->encoding == GS_AS_HALVES
               ? count_tiles(p, p->width, 1) * p->work.parts.count * (GS_TILE_ROWS / GS_STRIP_ROWS)
               : 0;
}

static int64_t scratch_bytes(const plan *p) {
    return gs_packing_bytes(p->product, p->encoding, p->packs) + rejected_bytes(p) +
           gs_parts_bytes(p->product, &p->work.parts);
}

/* Padding can be much of a small matrix. */
static bool keeps_to_the_scratch_limit(const plan *p) {
    const double inputs = input_bytes(p->product);
    return inputs < 0x1p50 && (double)scratch_bytes(p) <= 1.1 * inputs + SPARE_BYTES;
}

static bool choose(plan *p) {
    const gs_product *product = p->product;
    const gs_product_layout *layout = &product->layout;
    const gs_dtype dtype = product->dtypes[0];
    const bool is_forced = p->tuning->matmul_tensor != WHERE_THEY_PAY;
    if (!(p->is_hopper || is_forced) || product->mode == GS_MATMUL_PLAIN ||
        product->working != GS_F32 || dtype != product->dtypes[1] ||
        gs_larger(gs_larger(layout->m, layout->n), layout->k) >= LONGEST ||
        count_tiles(p, GS_BLOCK_LINES, 1) >= LONGEST)
        return false;
    p->encoding = dtype == GS_F16                   ? GS_AS_F16
                  : dtype == GS_BF16                ? GS_AS_BF16
                  : product->mode == GS_MATMUL_TF32 ? GS_AS_TF32
                                                    : GS_AS_HALVES;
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

static gs_status add_hopper(gs_launcher *launcher, const plan *p, const gs_product *packed,
                            const gs_tensor tensors[3], int64_t blocks) {
    const gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    const gs_product_layout *layout = &packed->layout;
    const gs_tensor *c = &tensors[2];
    const bool stores_in_bulk = layout->c.col_stride == c->size &&
                                layout->n * c->size % GS_MAX_ACCESS == 0 &&
                                gs_suits_bulk_copies(layout, &layout->c, c);
    const bool a_along_lines = layout->a.col_stride != tensors[0].size;
    const int64_t a_rows = a_along_lines ? GS_BLOCK_LINES : gs_round_up(layout->m, GS_STRIP_ROWS);
    const int64_t box_rows[] = {gs_smaller(a_rows, GS_BLOCK_LINES), GS_BLOCK_LINES, GS_STRIP_ROWS};
    gs_tensor_maps maps = {0};
    for (int k = 0; k < 2 + stores_in_bulk; k++) {
        gs_tensor t = tensors[k];
        /* The low halves of a short last step lie past k. */
        if (k < 2 && p->encoding == GS_AS_HALVES)
            t.extents[0] = gs_round_up(layout->k, p->step);
        GS_TRY(gs_tensor_encode(gpu, maps.of[k], &t, (uint32_t)box_rows[k]));
    }
    gs_launcher_pass(launcher, &maps, sizeof maps);
    gs_launcher_define(launcher, "A_ALONG_LINES", a_along_lines);
    gs_launcher_define(launcher, "A_BOX_ROWS", box_rows[0]);
    gs_launcher_define(launcher, "B_ALONG_LINES", layout->b.row_stride != tensors[1].size);
    gs_launcher_define(launcher, "BULK_STORE", stores_in_bulk);
    gs_launcher_define(launcher, "RUN", p->tuning->tensor_run);
    gs_launcher_define(launcher, "STAGES",
                       RING_BYTES / ((GS_TILE_ROWS + p->width) * GS_STEP_BYTES));
    launcher->shared_bytes = RING_BYTES + OTHER_SHARED_BYTES;
    launcher->flag = "-arch=sm_90a";
    launcher->starts_early = p->tuning->tensor_early;
    return gs_launcher_finish(launcher, "matmul_hopper", "", blocks, HOPPER_THREADS);
}

static gs_status add_tiles(gs_call *call, plan *p, gs_product *packed) {
    gs_product_layout *layout = &packed->layout;
    const gs_parts *parts = &p->work.parts;
    if (parts->count > 1) {
        packed->dtypes[2] = GS_F32;
        layout->c = (gs_matrices){parts->sums, layout->n * (int64_t)sizeof(float), sizeof(float)};
    }
    gs_tensor tensors[] = {
        input_tensor(packed, 0), input_tensor(packed, 1),
        gs_tensor_of(layout, &layout->c, gs_dtypes[packed->dtypes[2]].size, layout->m, layout->n)};
    if (parts->count > 1) {
        tensors[2].extents[2] = packed->count * parts->count;
        tensors[2].strides[1] = layout->m * layout->c.row_stride;
    }
    for (int k = 0; k < 3; k++)
        p->work.spacing[k] = tensors[k].strides[1];

    gs_launcher launcher;
    GS_TRY(gs_launcher_start_product(&launcher, call, packed, &p->product->factors));
    gs_launcher_pass(&launcher, &p->work, sizeof p->work);
    gs_launcher_define(&launcher, "ENCODING", p->encoding);
    gs_launcher_define(&launcher, "WIDTH", p->width);
    gs_launcher_define(&launcher, "CLUSTER", p->cluster);
    gs_launcher_define(&launcher, "SPLIT", parts->count > 1);
    const int64_t blocks = gs_smaller(p->work.turns, p->processors / p->cluster) * p->cluster;
    return p->is_hopper && p->tuning->matmul_tensor != ALWAYS_THE_TWIN
               ? add_hopper(&launcher, p, packed, tensors, blocks)
               : gs_launcher_finish(&launcher, "matmul_twin", "", blocks, TWIN_THREADS);
}

static gs_status add_plan(gs_call *call, plan *p) {
    const gs_product *product = p->product;
    gs_parts *parts = &p->work.parts;
    gs_product *packed = gs_arena_alloc(&call->arena, sizeof *packed);
    if (!packed)
        return gs_fail_memory();
    *packed = *product;
    if (parts->count > 1)
        GS_TRY(gs_call_scratch(call, gs_parts_bytes(product, parts), &parts->sums));
    if (p->encoding == GS_AS_HALVES)
        GS_TRY(gs_call_scratch(call, rejected_bytes(p), (char **)&p->work.rejected));
    GS_TRY(gs_cuda_pack(call, packed, p->encoding, p->packs, p->work.lines));
    GS_TRY(add_tiles(call, p, packed));
    if (p->encoding == GS_AS_HALVES)
        GS_TRY(gs_cuda_redo_strips(call, product, &p->work, p->width));
    return parts->count > 1 ? gs_cuda_blend(call, product, parts->sums, parts->count) : GS_OK;
}

gs_status gs_cuda_multiply_on_tensor_cores(gs_call *call, const gs_product *product,
                                           const gs_tuning *tuning, bool *did) {
    const gs_gpu *gpu = gs_gpu_of(call->stream);
    plan p = {product, tuning, .processors = gpu->device.info.processors,
              .is_hopper = gpu->device.info.capability == HOPPER && !gpu->driver->is_simulated};
    *did = choose(&p);
    const gs_status status = *did ? add_plan(call, &p) : GS_OK;
    if (status != GS_ERROR_MEMORY)
        return status;
    return gs_fail(status,
                   "%s. Tensor cores need %.0f MB of scratch for this product; the mode "
                   "GS_MATMUL_PLAIN (\"plain\") does without them",
                   gs_error_cause(), ceil((double)scratch_bytes(&p) * 1e-6));
}
