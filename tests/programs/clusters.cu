// Clusters: their indices, their barrier, each other's shared memory, and launches that cannot be.
#include "expect.cuh"

#include <initializer_list>

static __device__ unsigned shared_address(const void *p) {
    return (unsigned)__cvta_generic_to_shared(p);
}

static __device__ void cluster_sync() {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
}

template <class T>
static __device__ T *in_block(T *own, unsigned rank) {
    return (T *)__cluster_map_shared_rank(own, rank);
}

__global__ void indices(dim3 size, bool is_explicit) {
    const dim3 own = __clusterRelativeBlockIdx();
    const dim3 cluster = __clusterIdx();
    const dim3 clusters = __clusterGridDimInClusters();
    EXPECT(__clusterDimIsSpecified() == is_explicit);
    EXPECT(__clusterDim().x == size.x && __clusterDim().y == size.y && __clusterDim().z == size.z);
    EXPECT(cluster.x * size.x + own.x == blockIdx.x && clusters.x * size.x == gridDim.x);
    EXPECT(cluster.y * size.y + own.y == blockIdx.y && clusters.y * size.y == gridDim.y);
    EXPECT(cluster.z * size.z + own.z == blockIdx.z && clusters.z * size.z == gridDim.z);
    EXPECT(own.x < size.x && own.y < size.y && own.z < size.z);
    EXPECT(__clusterRelativeBlockRank() == own.x + size.x * (own.y + size.y * own.z));
    EXPECT(__clusterSizeInBlocks() == size.x * size.y * size.z);
}

// Values go round the cluster, through static and dynamic shared memory in turn.
__global__ void ring(int *out) {
    extern __shared__ int dynamic[];
    __shared__ int fixed[64];
    const unsigned size = __clusterSizeInBlocks();
    const unsigned next = (__clusterRelativeBlockRank() + 1) % size;
    const int t = threadIdx.x;
    int value = blockIdx.x * 100 + t;
    cluster_sync();
    for (unsigned step = 0; step < size + 1; step++) {
        int *cells = step % 2 ? dynamic : fixed;
        in_block(cells, next)[63 - t] = value;
        cluster_sync();
        value = cells[63 - t] + 1;
    }
    out[blockIdx.x * 64 + t] = value;
}

__global__ void __cluster_dims__(4, 1, 1) addresses() {
    __shared__ int total;
    __shared__ int *published;
    const unsigned rank = __clusterRelativeBlockRank();
    if (threadIdx.x == 0) {
        total = 0;
        published = in_block(&total, rank);
    }
    cluster_sync();

    // A mapped address means the same in every block, and can be mapped again.
    int *third = *in_block(&published, 3);
    EXPECT(third == in_block(in_block(&total, 1), 3));
    EXPECT(__cluster_query_shared_rank(third) == 3);
    EXPECT(__cluster_query_shared_rank(&total) == rank);
    EXPECT(__isClusterShared(third) && __isClusterShared(&total));
    EXPECT(__isCtaShared(third) == (rank == 3));
    atomicAdd(third, 1);

    // The lanes of one instruction reach different blocks.
    unsigned mapped;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(mapped)
        : "r"(shared_address(&total)), "r"(threadIdx.x % 4));
    asm volatile("red.relaxed.cluster.shared::cluster.add.u32 [%0], 1000;" ::"r"(mapped)
                 : "memory");
    cluster_sync();
    EXPECT(total == 1000 * blockDim.x + (rank == 3 ? 4 * blockDim.x : 0));
}

// The barrier does not wait for warps or blocks that have exited, and lanes may come by two paths.
__global__ void __cluster_dims__(2, 2, 1) leavers(int *out) {
    const unsigned rank = __clusterRelativeBlockRank();
    if (rank == 2 || threadIdx.x >= 40)
        return;
    if (threadIdx.x == 0)
        out[rank] = rank + 1;
    if (threadIdx.x % 2)
        asm volatile("barrier.cluster.arrive;" ::: "memory");
    else
        asm volatile("barrier.cluster.arrive.release;" ::: "memory");
    asm volatile("barrier.cluster.wait;" ::: "memory");
    EXPECT(out[0] == 1 && out[1] == 2 && out[3] == 4);
}

// Each block spins until the one after it has written, so all must run at once.
__global__ void __cluster_dims__(4, 1, 1) relay() {
    __shared__ int flag;
    const unsigned rank = __clusterRelativeBlockRank();
    flag = rank == 3;
    cluster_sync();
    while (!atomicOr(&flag, 0))
        continue;
    if (rank > 0)
        atomicExch(in_block(&flag, rank - 1), 1);
    cluster_sync();
}

__global__ void __cluster_dims__() open_size() {}
__global__ void __launch_bounds__(32, 1, 2) bounded() {}
__global__ void plain() {}

template <class... A>
cudaError_t launch(void (*kernel)(A...), dim3 grid, dim3 cluster, size_t shared, A... arguments) {
    cudaLaunchAttribute size = {cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    const cudaLaunchConfig_t config = {grid, shared ? 64 : 32, shared, 0, &size, 1};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

static void run_kernels() {
    indices<<<dim3(3, 2, 2), 32>>>(dim3(1, 1, 1), false);
    for (dim3 size : {dim3(1, 1, 1), dim3(2, 2, 2), dim3(1, 3, 1), dim3(4, 1, 2)})
        OK(launch(indices, dim3(4, 6, 2), size, 0, size, true));

    OK(cudaFuncSetAttribute(ring, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    int *out = managed<int>(32 * 64);
    for (int size : {1, 2, 8, 16}) {
        OK(launch(ring, 32, size, 64 * sizeof(int), out));
        FINISH();
        for (int k = 0; k < 32 * 64; k++) {
            const int sender = k / 64 / size * size + (k / 64 + size - 1) % size;
            EXPECT(out[k] == sender * 100 + k % 64 + size + 1);
        }
    }
    addresses<<<8, 64>>>();
    leavers<<<dim3(2, 2), 96>>>(out);
    relay<<<40, 1>>>();
    FINISH();
    OK(cudaFree(out));
}

static void refuse_launches() {
    GIVES(cudaErrorInvalidClusterSize, launch(plain, 6, 4, 0));
    GIVES(cudaErrorInvalidClusterSize, launch(plain, 32, 16, 0));
    GIVES(cudaErrorInvalidClusterSize, launch(plain, 4, dim3(2, 0, 1), 0));
    GIVES(cudaErrorInvalidClusterSize, launch(relay, 8, 2, 0));
    GIVES(cudaErrorInvalidClusterSize, launch(bounded, 8, 4, 0));
    OK(launch(bounded, 8, 2, 0));
    OK(launch(open_size, 8, 2, 0));
    OK(launch(plain, 3, dim3(0, 0, 0), 0));
    open_size<<<2, 32>>>();
    GIVES(cudaErrorInvalidClusterSize, cudaGetLastError());
    relay<<<6, 1>>>();
    GIVES(cudaErrorInvalidClusterSize, cudaGetLastError());
}

static void ask_and_set() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    EXPECT(device.clusterLaunch);

    cudaFuncAttributes found;
    OK(cudaFuncGetAttributes(&found, leavers));
    EXPECT(found.requiredClusterWidth == 2 && found.requiredClusterHeight == 2);
    EXPECT(found.requiredClusterDepth == 1 && found.clusterDimMustBeSet);
    OK(cudaFuncGetAttributes(&found, ring));
    EXPECT(!found.requiredClusterWidth && found.nonPortableClusterSizeAllowed);
    GIVES(cudaErrorInvalidValue,
          cudaFuncSetAttribute(relay, cudaFuncAttributeRequiredClusterWidth, 2));

    int count = 0;
    const cudaLaunchConfig_t config = {64, 32};
    OK(cudaOccupancyMaxPotentialClusterSize(&count, plain, &config));
    EXPECT(count == 8);
    OK(cudaOccupancyMaxPotentialClusterSize(&count, ring, &config));
    EXPECT(count == 16);
    OK(cudaOccupancyMaxActiveClusters(&count, relay, &config));
    EXPECT(count > 0);
    OK(cudaOccupancyMaxActiveClusters(&count, plain, &config));
    EXPECT(count == 0);

    OK(cudaFuncSetAttribute(indices, cudaFuncAttributeRequiredClusterWidth, 2));
    OK(cudaFuncSetAttribute(indices, cudaFuncAttributeRequiredClusterHeight, 1));
    OK(cudaFuncSetAttribute(indices, cudaFuncAttributeRequiredClusterDepth, 1));
    indices<<<4, 32>>>(dim3(2, 1, 1), true);
    FINISH();
}

// Dynamic shared memory follows the static, with no more alignment than it asks for.
__global__ void dynamic_start() {
    extern __shared__ int dynamic[];
    __shared__ long long fixed[3];
    EXPECT((shared_address(dynamic) - shared_address(fixed)) % 1024 == 32);
}

// Each of these stops the simulator. Never run them on a GPU, where some would hang.
__global__ void __cluster_dims__(2, 1, 1) misuse(char how) {
    __shared__ int cells[8];
    if (how == 'r')
        *in_block(cells, 2) = 1;
    if (how == 'b')
        in_block(cells, 1)[8] = 1;
    if (how == 's')
        asm volatile("st.shared.u32 [%0], 1;" ::"r"(shared_address(in_block(cells, 1))) : "memory");
    if (how == 'a')
        __cluster_barrier_arrive();
    if (how == 'w')
        __cluster_barrier_wait();
    if (how == 'd' && blockIdx.x == 1 && threadIdx.x < 32)
        __syncthreads();
    cluster_sync();
}

int main(int count, char **words) {
    if (count > 1) {
        misuse<<<2, 64>>>(words[1][0]);
        return puts(cudaGetErrorName(cudaDeviceSynchronize())) < 0;
    }
    run_kernels();
    refuse_launches();
    ask_and_set();
    dynamic_start<<<1, 1, 64>>>();
    return verdict();
}
