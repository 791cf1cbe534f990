// expect: race
// A breadth-first search claims a vertex with a test and a store, so two parents both queue it.
#include "case.cuh"

__global__ void expand(const int *frontier, int count, int *level, int *next, int *next_count,
                       int depth, int n) {
    int i = global_index();
    for (int step = 1; i < count && step <= 3; step++) {
        int v = frontier[i] + step;
        if (v >= n)
            break;
#ifdef FIXED
        if (atomicCAS(&level[v], -1, depth) != -1)
            continue;
#else
        if (level[v] != -1) // here
            continue;
        level[v] = depth; // here
#endif
        next[atomicAdd(next_count, 1)] = v;
    }
}

int main() {
    const int n = 40;
    on_device<int> level(n, [](int v) { return v ? -1 : 0; }), a(4 * n, zero), b(4 * n), found(1);
    for (int depth = 1, count = 1; count; depth++) {
        cudaMemset(found, 0, sizeof(int));
        expand<<<1, 32>>>(depth % 2 ? a : b, count, level, depth % 2 ? b : a, found, depth, n);
        count = found.at(0);
    }
    return finish(level.is([](int v) { return (v + 2) / 3; }));
}
