// expect: race
// arch: 80
// help: cp.async.wait_group 1
// The last trips commit nothing, so the same count no longer reaches the tile that they read.
#include "../findings/case.cuh"
#include "ptx.cuh"

constexpr int stages = 3, tiles = 8;

__global__ void sum(const int *in, int *out) {
    __shared__ int ring[stages][64];
    int t = threadIdx.x, total = 0;
    for (int k = 1 - stages; k < tiles; k++) {
        int next = k + stages - 1;
        if (next < tiles) {
            CP_ASYNC(&ring[next % stages][t], in + next * 64 + t, 4); // here
            CP_ASYNC_COMMIT();
        }
#ifdef FIXED
        if (next >= tiles)
            CP_ASYNC_COMMIT();
#endif
        CP_ASYNC_WAIT(stages - 1);
        if (k >= 0)
            total += ring[k % stages][t]; // here
    }
    out[t] = total;
}

int main() {
    on_device<int> in(64 * tiles, iota), out(64, zero);
    sum<<<1, 64>>>(in, out);
    return finish(out.is([](int k) { return 8 * k + 28 * 64; }));
}
