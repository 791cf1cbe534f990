/* One pass of the radix sort, which moves the keys into the order of one digit and keeps equal
 * digits in their order. This is Onesweep (Adinets and Merrill, 2022): a pass reads and writes
 * each key once, because tiles learn their output positions from each other while they run.
 *
 * A block does this with its tile:
 *
 *   1. Each warp loads its keys and counts their digits.
 *   2. Thread d adds up the warps' counts of digit d, and publishes the sum for later tiles.
 *   3. A scan of those counts gives each warp the first position in the tile for each digit.
 *   4. The warps rank their keys, and so sort the tile into shared memory.
 *   5. Thread d looks back through earlier tiles to find where in the row digit d continues.
 *   6. The block copies the tile out. Keys with the same digit go to consecutive addresses.
 *
 * The host launches every pass. One in whose digit no keys differ does nothing, so each pass
 * works out on the device which buffer it reads and which it writes.
 *
 * Besides the macros of radix.cuh and ticket.cuh, the planner defines:
 *
 *   GS_ITEMS          the keys that a thread has
 *   GS_LOOK_BACK      the earlier tiles that a thread reads at once
 *   GS_SHARED_BYTES   the dynamic shared memory that the launch provides
 */
#include "radix.cuh"
#include "relaxed.cuh"
#include "ticket.cuh"

constexpr int GS_WARPS = GS_THREADS / GS_WARP;
constexpr int GS_TILE = GS_THREADS * GS_ITEMS;

struct gs_shared {
    gs_payload values[GS_VALUE_SIZE ? GS_TILE : 16]; /* 16 keeps the keys aligned */
    GS_BITS keys[GS_TILE];
    unsigned counters[GS_WARPS][GS_RADIX_DIGITS]; /* counts, and later the next free positions */
    gs_index offsets[GS_RADIX_DIGITS]; /* from a position in the tile to one in the output */
    gs_count sums[GS_RADIX_DIGITS / GS_WARP][2]; /* for gs_scan_digits */
    unsigned ticket;
};
static_assert(sizeof(gs_shared) <= GS_SHARED_BYTES);

/* On entry `rows` has the source and destination of the whole sort. This changes it to those of
 * this pass. Passes alternate between the destination and `spare`, so that the last writes the
 * destination. `live` has a bit for each digit that varies. Returns how many passes have run, or
 * -1 if this one is skipped. */
GS_FN int gs_choose_buffers(gs_rows &rows, const gs_rows &spare, unsigned live, unsigned pass) {
    const bool in_place =
        rows.keys == rows.sorted_keys || (GS_VALUE_SIZE && rows.values == rows.sorted_values);
    /* At least one pass must run, to copy the keys. A sort in place needs an even number of
     * passes, so it may turn on the lowest one that is off. */
    live += !live;
    if (in_place && __popc(live) % 2)
        live |= live + 1;
    const int done = __popc(live & ((1u << pass) - 1));
    const bool to_spare = __popc(live >> (pass + 1)) % 2;
    if (done) {
        rows.keys = to_spare ? rows.sorted_keys : spare.sorted_keys;
        rows.values = to_spare ? rows.sorted_values : spare.sorted_values;
    }
    if (to_spare) {
        rows.sorted_keys = spare.sorted_keys;
        rows.sorted_values = spare.sorted_values;
    }
    return live >> pass & 1 ? done : -1;
}

/* The decoupled look-back for one digit. Each tile has a word for the digit, which holds a
 * status and a count. With the status PARTIAL, the count is the tile's own keys of that digit.
 * With a complete status, it is the position in the row that follows those keys.
 *
 * Passes use 2 and 3 in turn to mean "complete". What the previous pass left behind therefore
 * reads as not yet published, and needs no clearing. */
struct gs_digit_chain {
    static constexpr int SHIFT = 8 * sizeof(gs_count) - GS_RADIX_STATUS_BITS;
    static constexpr unsigned PARTIAL = 1;
    static constexpr unsigned FIRST_COMPLETE = 2;
    gs_count *own;     /* this tile's word */
    gs_count complete; /* the status that means "complete" in this pass */

    __forceinline__ void publish(gs_count status, gs_count count) const {
        gs_store_relaxed(own, status << SHIFT | count);
    }

    /* Returns the position in the row of this tile's first key with the digit. It adds up the
     * words of earlier tiles until it meets a complete one, which the row's first tile always
     * becomes. */
    __forceinline__ gs_count look_back(unsigned tile) const {
        gs_count sum = 0;
        for (const gs_count *next = own - GS_RADIX_DIGITS;;
             next -= GS_LOOK_BACK * GS_RADIX_DIGITS, tile -= GS_LOOK_BACK) {
            gs_count seen[GS_LOOK_BACK];
#pragma unroll
            for (int k = 0; k < GS_LOOK_BACK; k++)
                seen[k] = k < tile ? gs_load_relaxed(next - k * GS_RADIX_DIGITS) : 0;
#pragma unroll
            for (int k = 0; k < GS_LOOK_BACK; k++) {
                while (seen[k] >> SHIFT != PARTIAL && seen[k] >> SHIFT != complete)
                    seen[k] = gs_load_relaxed(next - k * GS_RADIX_DIGITS);
                sum += seen[k] << GS_RADIX_STATUS_BITS >> GS_RADIX_STATUS_BITS;
                if (seen[k] >> SHIFT != PARTIAL)
                    return sum;
            }
        }
    }
};

/* Returns 0, in a way that the compiler cannot see through. */
GS_FN unsigned gs_opaque_zero() {
    return gridDim.y - 1;
}

/* Returns the mask of the lanes whose digit agrees with this lane's in one bit. The ballot is
 * complemented by a multiply-add with an opaque -1, because the logic units are the busy ones. */
GS_FN unsigned gs_match_bit(unsigned digit, int bit) {
    unsigned lanes;
    asm volatile("{ .reg .pred set;\n"
                 "and.b32 %0, %1, %2;\n"
                 "setp.ne.u32 set, %0, 0;\n"
                 "vote.sync.ballot.b32 %0, set, -1;\n"
                 "@!set mad.lo.s32 %0, %0, %3, %3; }"
                 : "=&r"(lanes)
                 : "r"(digit), "r"(1 << bit), "r"(gs_opaque_zero() - 1));
    return lanes;
}

/* Returns the mask of the lanes that have the same digit as this one. lop3 with 0x80 is a
 * three-way AND. */
GS_FN unsigned gs_match_digit(unsigned digit) {
    unsigned peers = ~0u;
#pragma unroll
    for (int bit = 0; bit < 8; bit += 2) {
        const unsigned low = gs_match_bit(digit, bit);
        const unsigned high = gs_match_bit(digit, bit + 1);
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(peers) : "r"(low), "r"(high));
    }
    return peers;
}

/* Ranks one key in each lane: returns the next free position for its digit, from the warp's
 * counters. Lanes with equal digits get positions in the order of the lanes, and the last of
 * them advances the counter. */
GS_FN unsigned gs_take_position(unsigned *counters, unsigned digit) {
    const unsigned peers = gs_match_digit(digit);
    const unsigned position = counters[digit] + __popc(peers & gs_earlier_lanes());
    __syncwarp();
    if (!(peers & ~1u << gs_lane()))
        counters[digit] = position + 1;
    __syncwarp();
    return position;
}

/* Exclusive scans over the digits, with a thread for each. It replaces `in_tile`, and with
 * `needs_row` also `in_row`, by the sum of its values in the earlier threads. The whole block
 * calls it. */
GS_FN void gs_scan_digits(gs_shared &shared, unsigned &in_tile, gs_count &in_row, bool needs_row) {
    const unsigned warp = threadIdx.x / GS_WARP;
    auto scan = [&](auto &count, int which) {
        auto inclusive = count;
#pragma unroll
        for (int step = 1; step < GS_WARP; step *= 2) {
            const auto earlier = __shfl_up_sync(GS_ALL_LANES, inclusive, step);
            if (gs_lane() >= step)
                inclusive += earlier;
        }
        if (gs_lane() == GS_LAST_LANE)
            shared.sums[warp][which] = inclusive;
        count = inclusive - count;
    };
    if (threadIdx.x < GS_RADIX_DIGITS) {
        scan(in_tile, 0);
        if (needs_row)
            scan(in_row, 1);
    }
    __syncthreads();
#pragma unroll
    for (int w = 0; w < GS_RADIX_DIGITS / GS_WARP - 1; w++) {
        if (w < warp && threadIdx.x < GS_RADIX_DIGITS) {
            in_tile += (unsigned)shared.sums[w][0];
            in_row += needs_row ? shared.sums[w][1] : 0;
        }
    }
}

/* Loads a thread's items from a tile that has `count`. A warp has consecutive elements, and its
 * lanes take them in turn. Items past the end become `missing`. */
template <class T>
GS_FN void gs_load_items(T (&items)[GS_ITEMS], const T *tile, unsigned count, T missing) {
    const unsigned first = threadIdx.x / GS_WARP * GS_WARP * GS_ITEMS + gs_lane();
    tile += first;
    if (count == GS_TILE) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            items[k] = tile[k * GS_WARP];
    } else {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            items[k] = first + k * GS_WARP < count ? tile[k * GS_WARP] : missing;
    }
}

/* Copies the sorted tile from shared memory to its positions in the output. */
GS_FN void gs_copy_out(const gs_shared &shared, GS_BITS *keys, gs_payload *values, unsigned count,
                       unsigned pass) {
    auto copy = [&](unsigned k) {
        const GS_BITS key = shared.keys[k];
        const gs_index position = shared.offsets[gs_digit(key, pass)] + k;
        keys[position] = key;
        if constexpr (GS_VALUE_SIZE)
            values[position] = shared.values[k];
    };
    if (count == GS_TILE) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            copy(k * GS_THREADS + threadIdx.x);
    } else {
        for (unsigned k = threadIdx.x; k < count; k += GS_THREADS)
            copy(k);
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_radix_pass(gs_rows rows, const gs_rows spare, const gs_radix_state state,
                  const unsigned tiles, const unsigned pass) {
    extern __shared__ uint4 memory[];
    gs_await_previous();
    gs_shared &shared = *(gs_shared *)memory;
    /* This load and the ticket's atomic are in flight together, so that the block waits only
     * once. */
    const unsigned varying = *state.varying;
    const unsigned number = gs_take_tile(state.tickets + pass, shared.ticket);
    const int done = gs_choose_buffers(rows, spare, varying, pass);
    if (done < 0)
        return;
    const unsigned row = number / tiles;
    const unsigned tile = number % tiles;
    const unsigned digit = threadIdx.x;
    const gs_index row_start = (gs_index)row * (gs_index)rows.length;
    const gs_index tile_start = (gs_index)tile * GS_TILE;
    const unsigned count = min((gs_index)rows.length - tile_start, (gs_index)GS_TILE);
    const gs_order_rule rule = gs_rule();
    unsigned *counters = shared.counters[threadIdx.x / GS_WARP];

    /* Step 1: load and count. A short tile is filled up with a key of the highest rank, which sorts
     * after the real ones. */
    GS_BITS keys[GS_ITEMS];
    gs_load_items(keys, (const GS_BITS *)rows.keys + row_start + tile_start, count,
                  (GS_BITS) ~(GS_INFINITY ? 0 : rule.sign ^ rule.flip));
#pragma unroll
    for (int k = 0; k < GS_RADIX_DIGITS; k += GS_WARP)
        counters[k + gs_lane()] = 0;
    __syncwarp();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        atomicAdd(counters + gs_digit(keys[k], pass), 1);
    __syncthreads();

    /* Step 2: publish the counts. The first tile of a row starts from the row's histogram instead.
     */
    const gs_count *row_totals = (const gs_count *)state.totals;
    const gs_digit_chain chain = {
        .own = (gs_count *)state.tiles + (gs_index)number * GS_RADIX_DIGITS + digit,
        .complete = gs_digit_chain::FIRST_COMPLETE + done % 2,
    };
    unsigned total = 0;
    gs_count in_row = 0;
    if (digit < GS_RADIX_DIGITS) {
#pragma unroll
        for (int w = 0; w < GS_WARPS; w++)
            total += shared.counters[w][digit];
        if (tile == 0)
            in_row = row_totals[((gs_index)row * GS_PASSES + pass) * GS_RADIX_DIGITS + digit];
        else
            chain.publish(gs_digit_chain::PARTIAL, total);
    }

    /* Step 3: turn each warp's counts into its first positions. */
    unsigned in_tile = total;
    gs_scan_digits(shared, in_tile, in_row, tile == 0);
    if (digit < GS_RADIX_DIGITS) {
        if (tile == 0)
            chain.publish(chain.complete, in_row + total);
        unsigned next = in_tile;
#pragma unroll
        for (int w = 0; w < GS_WARPS; w++) {
            const unsigned own = shared.counters[w][digit];
            shared.counters[w][digit] = next;
            next += own;
        }
    }

    /* Load the values. If there is no array of them, they are the keys' positions. */
    gs_payload values[GS_ITEMS];
    if (GS_VALUE_SIZE && rows.values) {
        gs_load_items(values, (const gs_payload *)rows.values + row_start + tile_start, count, {});
    } else if (GS_VALUE_SIZE) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            values[k] = gs_position_payload(
                tile_start + (threadIdx.x / GS_WARP * GS_ITEMS + k) * GS_WARP + gs_lane());
    }
    __syncthreads();

    /* Step 4: sort the tile into shared memory. */
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        /* This makes the compiler compute each digit again. Otherwise it would keep those of
         * step 1, in as many registers as the keys take. */
        keys[k] += gs_opaque_zero();
        const unsigned position = gs_take_position(counters, gs_digit(keys[k], pass));
        shared.keys[position] = keys[k];
        if constexpr (GS_VALUE_SIZE)
            shared.values[position] = values[k];
    }

    /* Step 5: look back. */
    if (digit < GS_RADIX_DIGITS) {
        if (tile > 0) {
            in_row = chain.look_back(tile);
            chain.publish(chain.complete, in_row + total);
        }
        shared.offsets[digit] = row_start + (gs_index)in_row - in_tile;
    }
    __syncthreads();

    /* Step 6: copy out. */
    gs_copy_out(shared, (GS_BITS *)rows.sorted_keys, (gs_payload *)rows.sorted_values, count, pass);
}
