/* One pass of a radix sort, which reads and writes each key once (Adinets and Merrill's Onesweep,
 * 2022). A block counts a tile's digits and publishes the counts; sorts the tile into shared
 * memory; looks back for where each digit's keys go; and copies them there. A thread has GS_ITEMS
 * keys.
 *
 * A pass in whose digit no keys differ does nothing, so each pass works out from the state which
 * buffer it reads and which it writes. */
#include "radix.cuh"
#include "relaxed.cuh"
#include "ticket.cuh"

constexpr int GS_WARPS = GS_THREADS / 32, GS_TILE = GS_THREADS * GS_ITEMS;

struct gs_shared {
    gs_payload values[GS_VALUE_SIZE ? GS_TILE : 16];
    GS_BITS keys[GS_TILE];
    unsigned counters[GS_WARPS][GS_DIGITS];
    gs_index offsets[GS_DIGITS]; /* from a key's place in the tile to its place among all */
    gs_count sums[GS_DIGITS / 32][2];
    unsigned ticket;
};
static_assert(sizeof(gs_shared) <= GS_SHARED_BYTES);

/* `rows.keys` to `rows.sorted_keys`, by way of `spare`, becomes this pass's own step. Gives how
 * many passes have run, or -1 if this one should not. */
GS_FN int gs_choose_buffers(gs_rows &rows, const gs_rows &spare, unsigned live, unsigned pass) {
    const bool in_place =
        rows.keys == rows.sorted_keys || (GS_VALUE_SIZE && rows.values == rows.sorted_values);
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

/* A tile's word for a digit is a count under a flag of two bits. With 1 it counts the tile's own
 * keys of that digit; with 2 or 3 it is the place in the row that follows them. Passes take 2 and 3
 * by turns, so that what the last pass left needs no clearing. */
struct gs_digit_chain {
    static constexpr int SHIFT = 8 * sizeof(gs_count) - 2;
    gs_count *own;
    gs_count complete;

    __forceinline__ void publish(gs_count flag, gs_count count) const {
        gs_publish(own, flag << SHIFT | count);
    }

    /* It asks for several tiles at once, and ends at a row's first tile at the latest. */
    __forceinline__ gs_count look_back(unsigned tile) const {
        gs_count sum = 0;
        for (const gs_count *next = own - GS_DIGITS;;
             next -= GS_LOOK_BACK * GS_DIGITS, tile -= GS_LOOK_BACK) {
            gs_count seen[GS_LOOK_BACK];
#pragma unroll
            for (int k = 0; k < GS_LOOK_BACK; k++)
                seen[k] = k < tile ? gs_peek(next - k * GS_DIGITS) : 0;
#pragma unroll
            for (int k = 0; k < GS_LOOK_BACK; k++) {
                while (seen[k] >> SHIFT != 1 && seen[k] >> SHIFT != complete)
                    seen[k] = gs_peek(next - k * GS_DIGITS);
                sum += seen[k] << 2 >> 2;
                if (seen[k] >> SHIFT != 1)
                    return sum;
            }
        }
    }
};

GS_FN unsigned gs_opaque_zero() {
    return gridDim.y - 1;
}

/* The lanes that agree with this one in a bit of their digits. The complement is a multiply-add by
 * a -1 that the compiler cannot see, because the units for logic are the busy ones. */
GS_FN unsigned gs_agreeing(unsigned digit, int bit) {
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

GS_FN unsigned gs_peers(unsigned digit) {
    unsigned peers = ~0u;
#pragma unroll
    for (int bit = 0; bit < 8; bit += 2) {
        const unsigned low = gs_agreeing(digit, bit);
        const unsigned high = gs_agreeing(digit, bit + 1);
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(peers) : "r"(low), "r"(high));
    }
    return peers;
}

/* Takes the next places for the warp's keys from its counters, in the order of the lanes. */
GS_FN unsigned gs_take_place(unsigned *counters, unsigned digit) {
    const unsigned peers = gs_peers(digit);
    const unsigned place = counters[digit] + __popc(peers & gs_earlier_lanes());
    __syncwarp();
    if (!(peers & ~1u << gs_lane()))
        counters[digit] = place + 1;
    __syncwarp();
    return place;
}

/* For two counts in each of the first GS_DIGITS threads: the sums of the earlier threads'. */
GS_FN void gs_scan_digits(gs_shared &shared, unsigned &in_tile, gs_count &in_row, bool needs_row) {
    const unsigned warp = threadIdx.x / 32;
    auto scan = [&](auto &count, int which) {
        auto through = count;
#pragma unroll
        for (int step = 1; step < 32; step *= 2)
            if (const auto earlier = __shfl_up_sync(~0u, through, step); gs_lane() >= step)
                through += earlier;
        if (gs_lane() == 31)
            shared.sums[warp][which] = through;
        count = through - count;
    };
    if (threadIdx.x < GS_DIGITS) {
        scan(in_tile, 0);
        if (needs_row)
            scan(in_row, 1);
    }
    __syncthreads();
#pragma unroll
    for (int w = 0; w < GS_DIGITS / 32 - 1; w++) {
        if (w < warp && threadIdx.x < GS_DIGITS) {
            in_tile += (unsigned)shared.sums[w][0];
            in_row += needs_row ? shared.sums[w][1] : 0;
        }
    }
}

/* The warp's keys of one item are neighbours. What is missing gets the last digit, and so comes
 * last. */
template <class T>
GS_FN void gs_load_items(T (&items)[GS_ITEMS], const T *tile, unsigned count, T missing) {
    const unsigned first = threadIdx.x / 32 * 32 * GS_ITEMS + gs_lane();
    tile += first;
    if (count == GS_TILE) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            items[k] = tile[k * 32];
    } else {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            items[k] = first + k * 32 < count ? tile[k * 32] : missing;
    }
}

GS_FN void gs_copy_out(const gs_shared &shared, GS_BITS *keys, gs_payload *values, unsigned count,
                       unsigned pass) {
    auto copy = [&](unsigned k) {
        const GS_BITS key = shared.keys[k];
        const gs_index place = shared.offsets[gs_digit(key, pass)] + k;
        keys[place] = key;
        if constexpr (GS_VALUE_SIZE)
            values[place] = shared.values[k];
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

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_BLOCKS)
    gs_radix_pass(gs_rows rows, const gs_rows spare, const gs_radix_state state,
                  const unsigned tiles, const unsigned pass) {
    extern __shared__ uint4 memory[];
    gs_shared &shared = *(gs_shared *)memory;
    /* The ticket is on its way while the state is, so that the block waits only once. */
    const unsigned varying = *state.varying;
    const unsigned number = gs_take_tile(state.tickets + pass, shared.ticket);
    const int done = gs_choose_buffers(rows, spare, varying, pass);
    if (done < 0)
        return;
    const unsigned row = number / tiles;
    const unsigned tile = number % tiles;
    const unsigned digit = threadIdx.x;
    const gs_index row_start = (gs_index)row * (gs_index)rows.length;
    const gs_index passed = (gs_index)tile * GS_TILE;
    const unsigned count = min((gs_index)rows.length - passed, (gs_index)GS_TILE);
    const gs_order_rule rule = gs_rule();
    unsigned *counters = shared.counters[threadIdx.x / 32];

    GS_BITS keys[GS_ITEMS];
    gs_load_items(keys, (const GS_BITS *)rows.keys + row_start + passed, count,
                  (GS_BITS) ~(GS_INFINITY ? 0 : rule.sign ^ rule.flip));
#pragma unroll
    for (int k = 0; k < GS_DIGITS; k += 32)
        counters[k + gs_lane()] = 0;
    __syncwarp();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        atomicAdd(counters + gs_digit(keys[k], pass), 1);
    __syncthreads();

    const gs_digit_chain chain = {state.tiles + (gs_index)number * GS_DIGITS + digit,
                                  2u + done % 2};
    unsigned total = 0;
    gs_count in_row = 0;
    if (digit < GS_DIGITS) {
#pragma unroll
        for (int w = 0; w < GS_WARPS; w++)
            total += shared.counters[w][digit];
        if (tile == 0)
            in_row = state.totals[((gs_index)row * GS_PASSES + pass) * GS_DIGITS + digit];
        else
            chain.publish(1, total);
    }
    unsigned in_tile = total;
    gs_scan_digits(shared, in_tile, in_row, tile == 0);
    if (digit < GS_DIGITS) {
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
    gs_payload values[GS_ITEMS];
    if (GS_VALUE_SIZE && rows.values) {
        gs_load_items(values, (const gs_payload *)rows.values + row_start + passed, count, {});
    } else if (GS_VALUE_SIZE) {
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            values[k] =
                gs_position_payload(passed + (threadIdx.x / 32 * GS_ITEMS + k) * 32 + gs_lane());
    }
    __syncthreads();

#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        /* Or the digits from the counting would be kept, in as many registers again. */
        keys[k] += gs_opaque_zero();
        const unsigned place = gs_take_place(counters, gs_digit(keys[k], pass));
        shared.keys[place] = keys[k];
        if constexpr (GS_VALUE_SIZE)
            shared.values[place] = values[k];
    }
    if (digit < GS_DIGITS) {
        if (tile > 0) {
            in_row = chain.look_back(tile);
            chain.publish(chain.complete, in_row + total);
        }
        shared.offsets[digit] = row_start + (gs_index)in_row - in_tile;
    }
    __syncthreads();
    gs_copy_out(shared, (GS_BITS *)rows.sorted_keys, (gs_payload *)rows.sorted_values, count, pass);
}
