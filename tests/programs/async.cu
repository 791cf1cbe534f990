// Asynchronous copies, mbarriers, and the other instructions of compute capabilities 8.0 and 9.0
// that use memory. Every kernel waits for what it reads, so a GPU gives the same answers.
#include "../modern/ptx.cuh"
#include "expect.cuh"

#include <cstring>
#include <initializer_list>

typedef unsigned long long u64;
enum { SOURCE_BYTES = 4096 };

static __host__ __device__ unsigned char source_byte(int k) {
    return 1 + k * 7 % 251;
}

static __device__ bool holds(const void *bytes, int first, int count) {
    for (int k = 0; k < count; k++)
        if (((const unsigned char *)bytes)[k] != source_byte(first + k))
            return false;
    return true;
}

static __device__ bool is_filled(const void *bytes, int value, int count) {
    for (int k = 0; k < count; k++)
        if (((const unsigned char *)bytes)[k] != value)
            return false;
    return true;
}

static __device__ u64 policy() {
    u64 made;
    asm("createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %0, 0.5;" : "=l"(made));
    return made;
}

// ---- cp.async ----

__global__ void sizes_and_fills(const char *source) {
    __shared__ __align__(16) char all[17][96];
    char *own = all[threadIdx.x];
    const unsigned read = threadIdx.x;
    memset(own, 0xEE, sizeof all[0]);
    CP_ASYNC(own, source + 4 * read, 4);
    CP_ASYNC(own + 8, source + 8 * read, 8);
    CP_ASYNC_ZFILL(own + 16, read ? source : nullptr, 16, read);
    asm volatile(
        "{ .reg .pred p; setp.lt.u32 p, %2, 8;"
        "cp.async.cg.shared.global.L2::128B [%0+32], [%1+16], 16, p; }" ::"r"(SHARED_ADDRESS(own)),
        "l"(source), "r"(read)
        : "memory");
    asm volatile("cp.async.cg.shared::cta.global.L2::cache_hint [%0+48], [%1], 16, %2;"
                 "cp.async.ca.shared.global.L2::cache_hint.L2::64B [%0+64], [%1], 8, 3, %2;" ::"r"(
                     SHARED_ADDRESS(own)),
                 "l"(source), "l"(policy())
                 : "memory");
    CP_ASYNC_WAIT_ALL();
    EXPECT(holds(own, 4 * read, 4) && is_filled(own + 4, 0xEE, 4) && holds(own + 8, 8 * read, 8));
    EXPECT(holds(own + 16, 0, read) && is_filled(own + 16 + read, 0, 16 - read));
    EXPECT(read < 8 ? is_filled(own + 32, 0, 16) : holds(own + 32, 16, 16));
    EXPECT(holds(own + 48, 0, 16) && holds(own + 64, 0, 3) && is_filled(own + 67, 0, 5));
    EXPECT(is_filled(own + 72, 0xEE, 24));
}

// Odd lanes commit twice as often as even ones, so one wait covers different copies in each.
__global__ void groups_of_each_thread(const char *source) {
    __shared__ __align__(16) char all[64][4][4];
    const int t = threadIdx.x;
    for (int k = 0; k < 4; k++) {
        CP_ASYNC(all[t][k], source + 16 * t + 4 * k, 4);
        if (t % 2 || k % 2)
            CP_ASYNC_COMMIT();
    }
    CP_ASYNC_WAIT(1);
    EXPECT(holds(all[t], 16 * t, t % 2 ? 12 : 8));
    CP_ASYNC_COMMIT();
    CP_ASYNC_WAIT(1);
    EXPECT(holds(all[t], 16 * t, 16));
}

// Each thread reads what another warp copied.
__global__ void copies_that_arrive(const char *source, bool counts_copies) {
    __shared__ __align__(16) char all[3][64][16];
    __shared__ mbarrier full;
    const int t = threadIdx.x;
    if (t == 0)
        MBARRIER_INIT(&full, 64);
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        CP_ASYNC(all[round][t], source + 1024 * round + 16 * t, 16);
        if (counts_copies) {
            CP_ASYNC_ARRIVE_NOINC(&full);
        } else {
            CP_ASYNC_ARRIVE(&full);
            MBARRIER_ARRIVE(&full);
        }
        MBARRIER_WAIT(&full, round % 2);
        EXPECT(holds(all[round][63 - t], 1024 * round + 16 * (63 - t), 16));
        __syncthreads();
    }
}

// ---- mbarriers ----

static __device__ bool test_parity(mbarrier *bar, unsigned parity) {
    unsigned passed;
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(passed)
        : "l"(bar), "r"(parity)
        : "memory");
    return passed;
}

__global__ void counts_and_tokens() {
    __shared__ mbarrier bar;
    u64 token;
    unsigned pending;
    MBARRIER_INIT(&bar, 5);
    EXPECT(!test_parity(&bar, 0) && test_parity(&bar, 1));
    MBARRIER_ARRIVE_DROP(&bar);
    asm volatile("mbarrier.arrive.noComplete.b64 %0, [%2], 3; mbarrier.pending_count.b64 %1, %0;"
                 : "=l"(token), "=r"(pending)
                 : "l"(&bar)
                 : "memory");
    EXPECT(pending == 4 && !test_parity(&bar, 0));
    MBARRIER_ARRIVE(&bar);
    MBARRIER_WAIT_TOKEN(&bar, token);
    for (int k = 0; k < 4; k++) {
        EXPECT(!test_parity(&bar, 1));
        MBARRIER_ARRIVE_TOKEN(token, &bar);
    }
    MBARRIER_WAIT_TOKEN(&bar, token);
    MBARRIER_INVAL(&bar);
    MBARRIER_INIT(&bar, (1 << 20) - 1);
    EXPECT(!test_parity(&bar, 0));
}

// The lanes of one instruction use four mbarriers.
__global__ void several_mbarriers() {
    __shared__ mbarrier bars[4];
    __shared__ int values[64];
    const int t = threadIdx.x;
    u64 token;
    if (t < 4)
        MBARRIER_INIT(&bars[t], 16);
    __syncthreads();
    values[t] = t;
    MBARRIER_ARRIVE_TOKEN(token, &bars[t % 4]);
    MBARRIER_WAIT_TOKEN(&bars[t % 4], token);
    EXPECT(values[(t + 36) % 64] == (t + 36) % 64);
}

__global__ void cache_hints(unsigned *data) {
    u64 range;
    unsigned x, y, old;
    asm volatile("createpolicy.range.global.L2::evict_first.b64 %0, [%1], 128, 256;"
                 : "=l"(range)
                 : "l"(data));
    asm volatile("st.global.L2::cache_hint.v2.u32 [%3], {5, 6}, %4;"
                 "red.global.add.L2::cache_hint.u32 [%3], 10, %5;"
                 "atom.global.exch.L2::cache_hint.b32 %2, [%3+4], 7, %4;"
                 "ld.global.L1::no_allocate.L2::cache_hint.L2::128B.v2.u32 {%0, %1}, [%3], %5;"
                 "applypriority.global.L2::evict_normal [%3], 128;"
                 "discard.global.L2 [%3+128], 128;"
                 : "=r"(x), "=r"(y), "=r"(old)
                 : "l"(data), "l"(range), "l"(policy())
                 : "memory");
    EXPECT(x == 15 && y == 7 && old == 6 && data[31] == 0 && data[64] == 0);
}

static void run_ampere(const char *source) {
    sizes_and_fills<<<2, 17>>>(source);
    groups_of_each_thread<<<2, 64>>>(source);
    copies_that_arrive<<<2, 64>>>(source, false);
    copies_that_arrive<<<2, 64>>>(source, true);
    counts_and_tokens<<<2, 1>>>();
    several_mbarriers<<<2, 64>>>();
    cache_hints<<<1, 1>>>(managed<unsigned>(128));
    FINISH();
}

// ---- Compute capability 9.0 ----

// Every block of the cluster may use the mbarrier afterwards.
static __device__ void set_up(mbarrier *bar, unsigned count) {
    if (threadIdx.x == 0) {
        MBARRIER_INIT(bar, count);
        FENCE_MBARRIER_INIT();
    }
    FENCE_PROXY_ASYNC();
    CLUSTER_SYNC();
}

// Bytes may be counted before they are expected.
__global__ void transaction_counts() {
    __shared__ mbarrier bar;
    MBARRIER_INIT(&bar, 4);
    ON_MBARRIER_WITH("mbarrier.complete_tx.shared.b64 [%0], %1;", &bar, 48);
    ON_MBARRIER_WITH("mbarrier.arrive.relaxed.cta.shared.b64 _, [%0], %1;", &bar, 3);
    ON_MBARRIER_WITH("mbarrier.arrive_drop.expect_tx.shared.b64 _, [%0], %1;", &bar, 16);
    EXPECT(!test_parity(&bar, 0));
    MBARRIER_EXPECT_TX(&bar, 32);
    EXPECT(test_parity(&bar, 0));
    ON_MBARRIER_WITH("mbarrier.arrive_drop.shared.b64 _, [%0], %1;", &bar, 2);
    EXPECT(!test_parity(&bar, 1));
    MBARRIER_ARRIVE(&bar);
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.relaxed.cta.shared::cta.b64"
                 " p, [%0], 1, 1000; @!p bra again; }" ::"r"(SHARED_ADDRESS(&bar)));
}

// Four lanes each load a part. The tile is stored, refilled once it has been read, and stored
// again.
__global__ void load_and_store(const char *source, char *out) {
    __shared__ __align__(16) char tile[4][64];
    __shared__ mbarrier full;
    const int t = threadIdx.x;
    set_up(&full, 4);
    for (int round = 0; round < 3; round++) {
        const int first = 256 * round + 64 * t;
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], 64;" ::"l"(source + first));
        MBARRIER_ARRIVE_EXPECT_TX(&full, 64);
        asm volatile("cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.L2::cache_hint"
                     " [%0], [%1], 64, [%2], %3;" ::"r"(SHARED_ADDRESS(tile[t])),
                     "l"(source + first), "r"(SHARED_ADDRESS(&full)), "l"(policy())
                     : "memory");
        MBARRIER_WAIT(&full, round % 2);
        BULK_STORE(out + first, tile[t], 64);
        BULK_COMMIT();
        BULK_WAIT_READ(0);
        __syncwarp(0xF);
    }
    BULK_WAIT(1);
    EXPECT(holds(out + 256 + 64 * t, 256 + 64 * t, 64));
}

__global__ void __cluster_dims__(4) multicast(const char *source) {
    __shared__ __align__(16) char tile[128];
    __shared__ mbarrier full;
    const unsigned ranks = 0b1101;
    const bool receives = ranks >> cluster_rank() & 1;
    memset(tile, 0, sizeof tile);
    set_up(&full, 1);
    MBARRIER_ARRIVE_EXPECT_TX(&full, receives ? 128 : 0);
    if (cluster_rank() < 2)
        BULK_LOAD_MULTICAST(tile + 64 * cluster_rank(), source + 64 * cluster_rank(), 64, &full,
                            ranks);
    MBARRIER_WAIT_CLUSTER(&full, 0);
    EXPECT(receives ? holds(tile, 0, 128) : is_filled(tile, 0, 128));
    CLUSTER_SYNC();
}

#define TO_NEIGHBOUR(opcode, to, values)                                                           \
    asm volatile(opcode " [%0], " values ", [%1];" ::"r"(address_in_rank(to, next)),               \
                 "r"(address_in_rank(&full, next)), "r"(SHARED_ADDRESS(sent))                      \
                 : "memory")
#define SIGNALLING ".mbarrier::complete_tx::bytes"
#define ST "st.async.weak.shared::cluster" SIGNALLING
#define RED "red.async.relaxed.cluster.shared::cluster" SIGNALLING
#define REDUCE "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALLING

__global__ void __cluster_dims__(3) between_blocks() {
    __shared__ __align__(16) int sent[4], got[7][4];
    __shared__ mbarrier full;
    const int next = (cluster_rank() + 1) % 3;
    const int previous = (cluster_rank() + 2) % 3;
    for (int k = 0; k < 4; k++) {
        sent[k] = 4 * cluster_rank() + k - 2;
        for (int row = 0; row < 7; row++)
            got[row][k] = 3;
    }
    set_up(&full, 2);
    BULK_SEND(got[0], sent, 16, &full, next);
    TO_NEIGHBOUR(REDUCE ".min.s32", got[1], "[%2], 16");
    TO_NEIGHBOUR(REDUCE ".xor.b32", got[2], "[%2], 16");
    TO_NEIGHBOUR(ST ".v4.b32", got[3], "{10, 11, 12, 13}");
    TO_NEIGHBOUR(ST ".b64", got[4] + 2, "0x500000004");
    ST_ASYNC(got[4] + 1, 9, &full, next);
    TO_NEIGHBOUR(RED ".add.u64", got[5], "0xFFFFFFFF");
    TO_NEIGHBOUR(RED ".inc.u32", got[6] + 1, "3");
    TO_NEIGHBOUR(RED ".max.s32", got[6] + 2, "-8");
    MBARRIER_ARRIVE_REMOTE(&full, next);
    MBARRIER_ARRIVE_EXPECT_TX(&full, 4 * 16 + 8 + 4 + 8 + 4 + 4);
    MBARRIER_WAIT_CLUSTER(&full, 0);
    for (int k = 0; k < 4; k++) {
        const int value = 4 * previous + k - 2;
        EXPECT(got[0][k] == value && got[1][k] == min(value, 3) && got[2][k] == (value ^ 3));
        EXPECT(got[3][k] == 10 + k && got[6][k] == (k == 1 ? 0 : 3));
    }
    EXPECT(got[4][0] == 3 && got[4][1] == 9 && got[4][2] == 4 && got[4][3] == 5);
    EXPECT(got[5][0] == 2 && got[5][1] == 4);
    CLUSTER_SYNC();

    int old, read;
    asm volatile("st.shared::cluster.u32 [%2], 20; red.shared::cluster.add.u32 [%2], 1;"
                 "atom.shared::cluster.inc.u32 %0, [%2], 99; ld.shared::cluster.u32 %1, [%2];"
                 : "=r"(old), "=r"(read)
                 : "r"(address_in_rank(sent, next))
                 : "memory");
    CLUSTER_SYNC();
    EXPECT(old == 21 && read == 22 && sent[0] == 22);
}

// Blocks exit with their sums still on the way.
__global__ void sum_from_many_blocks(int *sums) {
    __shared__ __align__(16) int own[32];
    own[threadIdx.x] = threadIdx.x - 7;
    FENCE_PROXY_ASYNC();
    __syncthreads();
    if (elect_one()) {
        BULK_ADD_S32(sums, own, sizeof own);
        BULK_COMMIT();
        BULK_WAIT_READ(0);
    }
}

__global__ void elections_and_fences() {
    for (unsigned members : {0xFFFFFFFFu, 0xF0u, 0x80000100u}) {
        unsigned leader, is_elected;
        if (members >> threadIdx.x & 1) {
            asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 1, 0, p; }"
                         : "=r"(leader), "=r"(is_elected)
                         : "r"(members));
            EXPECT(leader == __ffs(members) - 1 && is_elected == (leader == threadIdx.x));
        }
    }
    asm volatile("fence.proxy.alias; membar.proxy.alias; fence.proxy.async.global;"
                 "fence.proxy.async.shared::cta; fence.proxy.async.shared::cluster;"
                 "fence.proxy.tensormap::generic.release.gpu;"
                 "fence.release.sync_restrict::shared::cta.cluster;"
                 "fence.acquire.sync_restrict::shared::cluster.cluster;"
                 "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;"
                 "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;");
}

struct __align__(16) pair {
    u64 low, high;
};

__global__ void wide_atomics(pair *counter, float4 *sums, unsigned *halves) {
    __shared__ pair own[32];
    pair seen = {0, 0};
    for (pair expected = {1, 1}; seen.low != expected.low || seen.high != expected.high;) {
        expected = seen;
        seen = atomicCAS(counter, expected, pair{expected.low + 1, expected.high + 2});
    }
    own[threadIdx.x] = {3, 4};
    const pair old = atomicExch(&own[threadIdx.x], pair{5, 6});
    EXPECT(old.low == 3 && old.high == 4 && own[threadIdx.x].high == 6);
    const float4 before = atomicAdd(sums, make_float4(1, 2, 3, 4));
    EXPECT(before.x < 128 && before.w < 512 && (int)before.z % 3 == 0);
    atomicAdd((float2 *)(sums + 1), make_float2(1, 2));
    asm volatile("{ .reg .b16 a, b; mov.b16 a, 0x3C00; mov.b16 b, 0x4000;"
                 "red.global.add.noftz.v8.f16 [%0], {a, a, a, a, a, a, a, b}; }" ::"l"(halves));
}

// ---- Reductions of floating-point numbers, on each pair of 12 edge values ----

enum { EDGES = 12, EDGE_BYTES = EDGES * EDGES * 8 };

#define IN_BULK(name, operation)                                                                   \
    __global__ void name(char *to, const uint4 *from) {                                            \
        __shared__ uint4 tile[EDGE_BYTES / 16];                                                    \
        memcpy(tile, from, EDGE_BYTES);                                                            \
        FENCE_PROXY_ASYNC();                                                                       \
        BULK_TO_GLOBAL("cp.reduce.async.bulk.global.shared::cta.bulk_group." operation, to, tile,  \
                       EDGE_BYTES);                                                                \
        BULK_COMMIT();                                                                             \
        BULK_WAIT(0);                                                                              \
    }
#define IN_VECTORS(name, operation)                                                                \
    __global__ void name(char *to, const uint4 *from) {                                            \
        for (int k = 0; k < EDGE_BYTES / 16; k++)                                                  \
            asm volatile("red.global." operation " [%0], {%1, %2, %3, %4};" ::"l"(to + 16 * k),    \
                         "r"(from[k].x), "r"(from[k].y), "r"(from[k].z), "r"(from[k].w));          \
    }

// X(how, name, operation, bytes, fraction bits, the hash of an H100's results)
#define REDUCTIONS(X)                                                                              \
    X(IN_BULK, add_f16, "add.noftz.f16", 2, 10, 0x8C329353)                                        \
    X(IN_BULK, min_f16, "min.f16", 2, 10, 0x8966B673)                                              \
    X(IN_BULK, max_f16, "max.f16", 2, 10, 0xBCF37849)                                              \
    X(IN_VECTORS, add_f16x2, "add.noftz.v4.f16x2", 2, 10, 0x8C329353)                              \
    X(IN_VECTORS, min_f16x2, "min.noftz.v4.f16x2", 2, 10, 0x8966B673)                              \
    X(IN_VECTORS, max_f16x2, "max.noftz.v4.f16x2", 2, 10, 0xBCF37849)                              \
    X(IN_BULK, add_bf16, "add.noftz.bf16", 2, 7, 0x9D1094ED)                                       \
    X(IN_BULK, min_bf16, "min.bf16", 2, 7, 0xC4A5561B)                                             \
    X(IN_BULK, max_bf16, "max.bf16", 2, 7, 0x811F0F11)                                             \
    X(IN_VECTORS, add_bf16x2, "add.noftz.v4.bf16x2", 2, 7, 0x9D1094ED)                             \
    X(IN_VECTORS, min_bf16x2, "min.noftz.v4.bf16x2", 2, 7, 0xC4A5561B)                             \
    X(IN_VECTORS, max_bf16x2, "max.noftz.v4.bf16x2", 2, 7, 0x811F0F11)                             \
    X(IN_BULK, add_f32, "add.f32", 4, 23, 0x3FAF64BD)                                              \
    X(IN_VECTORS, add_f32x4, "add.v4.f32", 4, 23, 0x54CE6B7B)                                      \
    X(IN_BULK, add_f64, "add.f64", 8, 52, 0xE1897363)

#define DEFINE(how, name, operation, ...) how(name, operation)
REDUCTIONS(DEFINE)

static void reduce_edges(void (*kernel)(char *, const uint4 *), const char *operation, int size,
                         int fraction_bits, unsigned recorded) {
    const u64 sign = 1ULL << (8 * size - 1);
    const u64 least = 1ULL << fraction_bits;
    const u64 infinity = sign - least;
    const u64 one = infinity / 2 & infinity;
    const u64 edges[EDGES] = {
        0,   sign,       1,        sign | 3,        least,        sign | least | 1,
        one, sign | one, infinity, sign | infinity, infinity | 1, sign | infinity | least / 2 | 2};
    unsigned char bytes[2][EDGE_BYTES] = {};
    for (int k = 0; k < EDGES * EDGES; k++) {
        memcpy(bytes[0] + k * size, &edges[k / EDGES], size);
        memcpy(bytes[1] + k * size, &edges[k % EDGES], size);
    }
    char *data;
    OK(cudaMalloc(&data, sizeof bytes));
    OK(cudaMemcpy(data, bytes, sizeof bytes, cudaMemcpyDefault));
    kernel<<<1, 1>>>(data, (uint4 *)(data + EDGE_BYTES));
    OK(cudaMemcpy(bytes, data, sizeof bytes, cudaMemcpyDefault));
    OK(cudaFree(data));
    unsigned hash = 0;
    for (int k = 0; k < EDGES * EDGES * size; k++)
        hash = hash * 16777619 + bytes[0][k];
    if (hash != recorded) {
        printf("%s: the hash is %#x, not %#x\n", operation, hash, recorded);
        failures = 1;
    }
}

static void run_hopper(const char *source) {
    char *out = managed<char>(768);
    int *sums = managed<int>(32);
    pair *counter = managed<pair>(1);
    float4 *vectors = managed<float4>(2);
    unsigned *halves = managed<unsigned>(4);
    transaction_counts<<<2, 1>>>();
    load_and_store<<<1, 4>>>(source, out);
    multicast<<<8, 1>>>(source);
    between_blocks<<<6, 1>>>();
    sum_from_many_blocks<<<100, 32>>>(sums);
    elections_and_fences<<<1, 32>>>();
    wide_atomics<<<4, 32>>>(counter, vectors, halves);
    FINISH();
    EXPECT(memcmp(out, source, 768) == 0);
    for (int k = 0; k < 32; k++)
        EXPECT(sums[k] == 100 * (k - 7));
    EXPECT(counter->low == 128 && counter->high == 256);
    EXPECT(vectors[0].x == 128 && vectors[0].w == 512 && vectors[1].y == 256 && !vectors[1].z);
    EXPECT(halves[0] == 0x58005800 && halves[3] == 0x5C005800);
#define RUN(how, ...) reduce_edges(__VA_ARGS__);
    REDUCTIONS(RUN)
}

int main() {
    char *source = managed<char>(SOURCE_BYTES);
    for (int k = 0; k < SOURCE_BYTES; k++)
        source[k] = source_byte(k);
    run_ampere(source);
    run_hopper(source);
    return verdict();
}
