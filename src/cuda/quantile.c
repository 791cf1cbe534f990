/* Plans quantiles. A short line is sorted by a team of lanes, a line that fits in a block's
 * registers is read once by that block, and a longer one gets the radix select of
 * kernels/block/digits.cuh. The quantiles go to the kernels as a parameter, a batch at a time. */
#include "cuda/rank.h"

/* The quantiles from number `first` on, but at most `most`. */
static gs_picks batch_of(const gs_ranking *ranking, int64_t first, int64_t most) {
    gs_picks picks = {.dst = ranking->dst, .count = gs_smaller(ranking->pick_count - first, most)};
    picks.dst.data += first * picks.dst.step;
    memcpy(picks.at, ranking->picks + first, (size_t)picks.count * sizeof *picks.at);
    return picks;
}

/* Compiles a kernel that takes the source and a batch, and adds it for each batch. */
static gs_status add_batches(gs_launcher *launcher, const gs_ranking *ranking, const char *name,
                             int64_t blocks, int threads) {
    GS_TRY(gs_launcher_compile(launcher, name, "", threads));
    for (int64_t first = 0; first < ranking->pick_count; first += GS_MAX_PICKS) {
        const gs_picks picks = batch_of(ranking, first, GS_MAX_PICKS);
        GS_PASS_COPY(launcher, ranking->source);
        GS_PASS_COPY(launcher, picks);
        GS_TRY(gs_launcher_add(launcher, blocks));
    }
    return GS_OK;
}

static gs_status add_sorted(gs_launcher *launcher, const gs_ranking *ranking) {
    enum { THREADS = 256 };
    const int64_t results = ranking->source.count * gs_smaller(ranking->pick_count, GS_MAX_PICKS);
    return add_batches(launcher, ranking, "quantile_sorted", gs_ceil_div(results, THREADS),
                       THREADS);
}

static gs_status add_short(gs_launcher *launcher, const gs_ranking *ranking, int pack) {
    const gs_line_source *source = &ranking->source;
    const int threads = launcher->tuning.rank_team_threads;
    const int team = gs_team_size(launcher, &ranking->format, source, pack,
                                  gs_pow2_floor(launcher->tuning.quantile_team_items));
    gs_launcher_define(launcher, "TEAM", team);
    gs_launcher_define(launcher, "ITEMS", gs_larger(gs_pow2_ceil(source->length) / team, pack));
    return add_batches(launcher, ranking, "quantile_short",
                       gs_ceil_div(source->count, threads / team), threads);
}

/* The histograms of one line. */
typedef struct tables {
    int64_t targets, counters, counter_size;
} tables;

static gs_status start_radix(gs_launcher *launcher, gs_call *call, const gs_ranking *ranking,
                             gs_line_loads loads, tables shape) {
    GS_TRY(gs_launcher_start_lines(launcher, call, &ranking->format, &ranking->source, loads));
    gs_launcher_define(launcher, "TARGETS", shape.targets);
    gs_launcher_define(launcher, "COUNTERS", shape.counters);
    gs_launcher_define(launcher, "COUNTER_SIZE", shape.counter_size);
    return GS_OK;
}

static int count_passes(const gs_ranking *ranking) {
    const int later_bits = (int)gs_larger(8 * ranking->format.size - GS_FIRST_DIGIT_BITS, 0);
    return 1 + (int)gs_ceil_div(later_bits, GS_LATER_DIGIT_BITS);
}

/* Shares the lines among warps that load `tile` elements at once. The first batch takes the memory
 * for their lists, and later ones use it again. */
static gs_status share_lines(const gs_launcher *launcher, const gs_ranking *ranking, int64_t tile,
                             gs_rank_search *search) {
    enum { MAX_BLOCK_SHARE = 1 << 30 }; /* so that a block's counters have 32 bits */
    const gs_tuning *tuning = &launcher->tuning;
    const gs_line_source *source = &ranking->source;
    const int64_t warps = tuning->quantile_count_threads / GS_WARP;
    const int64_t resident =
        (int64_t)gs_launcher_device(launcher)->processors * tuning->quantile_count_blocks;
    const int64_t reach = source->length + GS_MAX_LINE_PACK - 1;
    const int64_t blocks = gs_larger(resident / source->count, gs_ceil_div(reach, MAX_BLOCK_SHARE));
    search->share = gs_round_up(gs_ceil_div(reach, blocks * warps), tile);
    search->blocks = gs_ceil_div(reach, search->share * warps);
    if (search->lists || count_passes(ranking) < 3 || !tuning->quantile_list_ratio)
        return GS_OK;
    search->room = search->share / tuning->quantile_list_ratio;
    return gs_call_scratch(launcher->call,
                           source->count * search->blocks * warps * search->room *
                               ranking->format.size,
                           &search->lists);
}

/* Adds the radix select for one batch. */
static gs_status add_radix(gs_call *call, const gs_ranking *ranking, const gs_tuning *tuning,
                           const gs_picks *picks, gs_rank_search *search) {
    enum { CHOOSE_THREADS = 256, RESIDENT_THREADS = 1024 /* every card has room for these */ };
    const gs_line_source *source = &ranking->source;
    const tables shape = {
        .targets = 2 * picks->count,
        .counters = gs_larger(1 << GS_FIRST_DIGIT_BITS, 2 * picks->count << GS_LATER_DIGIT_BITS),
        .counter_size = source->length <= INT32_MAX && tuning->index_bits == 32 ? 4 : 8};
    const gs_line_loads loads = gs_ragged_packs(&ranking->format, source);
    gs_launcher count, choose;
    GS_TRY(start_radix(&count, call, ranking, loads, shape));
    GS_TRY(start_radix(&choose, call, ranking, (gs_line_loads){.pack = 1}, shape));
    const int64_t items =
        gs_launcher_stream(&count, &ranking->format, loads.pack, tuning->quantile_count_bytes);
    GS_TRY(share_lines(&count, ranking, GS_WARP * items, search));
    gs_launcher_define(&count, "MIN_BLOCKS",
                       gs_smaller(tuning->quantile_count_blocks,
                                  RESIDENT_THREADS / tuning->quantile_count_threads));
    GS_TRY(gs_launcher_compile(&count, "quantile_count", "", tuning->quantile_count_threads));
    GS_TRY(gs_launcher_compile(&choose, "quantile_choose", "", CHOOSE_THREADS));

    /* The first batch is the largest, so its memory serves the others. */
    const int64_t blocks = source->count * search->blocks;
    const int64_t counter_bytes = source->count * shape.counters * shape.counter_size;
    const int64_t progress_bytes = source->count * (int64_t)sizeof(gs_rank_progress);
    const int64_t bytes = counter_bytes + progress_bytes +
                          blocks * (count.threads / GS_WARP) * (int64_t)sizeof(gs_rank_listing);
    if (!search->counters)
        GS_TRY(gs_call_scratch(call, bytes, &search->counters));
    GS_TRY(gs_cuda_zero_bytes(call, search->counters, (size_t)bytes));
    search->progress = (gs_rank_progress *)(search->counters + counter_bytes);
    search->listings = (gs_rank_listing *)(search->counters + counter_bytes + progress_bytes);

    for (uint32_t pass = 0; pass < (uint32_t)count_passes(ranking); pass++) {
        GS_PASS_COPY(&count, *source);
        GS_PASS_COPY(&count, *search);
        GS_PASS_COPY(&count, pass);
        GS_TRY(gs_launcher_add(&count, blocks));
        GS_PASS_COPY(&choose, *source);
        GS_PASS_COPY(&choose, *picks);
        GS_PASS_COPY(&choose, *search);
        GS_PASS_COPY(&choose, pass);
        GS_TRY(gs_launcher_add(&choose, source->count));
    }
    return GS_OK;
}

gs_status gs_cuda_rank(gs_call *call, const gs_ranking *ranking) {
    const gs_line_source *source = &ranking->source;
    const gs_line_loads loads = gs_whole_packs(&ranking->format, source);
    gs_launcher launcher;
    GS_TRY(gs_launcher_start_lines(&launcher, call, &ranking->format, source, loads));
    if (ranking->is_sorted)
        return add_sorted(&launcher, ranking);
    if (source->length <= launcher.tuning.quantile_short_length)
        return add_short(&launcher, ranking, loads.pack);
    if (source->length <= gs_block_capacity(&launcher.tuning)) {
        const int threads = gs_launcher_hold(&launcher, source->count, source->length, loads.pack);
        return add_batches(&launcher, ranking, "quantile_block", source->count, threads);
    }
    gs_rank_search search = {0};
    for (int64_t first = 0; first < ranking->pick_count; first += GS_MAX_TARGETS / 2) {
        const gs_picks picks = batch_of(ranking, first, GS_MAX_TARGETS / 2);
        GS_TRY(add_radix(call, ranking, &launcher.tuning, &picks, &search));
    }
    return GS_OK;
}
