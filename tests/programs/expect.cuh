// The programs here check themselves, and pass on a GPU as well as on the simulator.
#pragma once
#include <cstdio>
#include <cstdlib>

static __managed__ int failures;

#define EXPECT(condition)                                                                          \
    ((condition) ? 0 : (failures = 1, printf("line %d: not %s\n", __LINE__, #condition)))

#define GIVES(code, call) gives(code, call, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)
#define FINISH() (OK(cudaGetLastError()), OK(cudaDeviceSynchronize()))

static void gives(cudaError_t expected, cudaError_t got, int line) {
    if (got != expected) {
        printf("line %d: %s, not %s\n", line, cudaGetErrorName(got), cudaGetErrorName(expected));
        failures = 1;
    }
    cudaGetLastError();
}

template <class T>
T *managed(size_t count) {
    T *data;
    OK(cudaMallocManaged(&data, count * sizeof(T)));
    OK(cudaMemset(data, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return data;
}

static int verdict() {
    FINISH();
    puts(failures ? "failed" : "ok");
    return failures;
}
