// expect: out-of-bounds
// A sparse matrix's row offsets lack their last entry.
#include "case.cuh"

__global__ void row_sums(const int *offsets, const int *values, int *out, int rows) {
    int r = global_index(), sum = 0;
    if (r >= rows)
        return;
    int end = offsets[r + 1]; // here
    for (int k = offsets[r]; k < end; k++)
        sum += values[k];
    out[r] = sum;
}

int main() {
#ifdef FIXED
    on_device<int> offsets(51, [](int r) { return 3 * r; });
#else
    on_device<int> offsets(50, [](int r) { return 3 * r; });
#endif
    on_device<int> values(150, one), out(50);
    row_sums<<<1, 64>>>(offsets, values, out, 50);
    return finish(out.is([](int) { return 3; }));
}
