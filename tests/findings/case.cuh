/* What the cases share. Each has one bug, which -DFIXED mends; it then prints "ok".
 *
 * Line 1 names the finding, and "// here" marks the lines that it must cite. */
#pragma once
#include <cstdio>
#include <vector>

template <class T>
struct on_device {
    T *data;
    int size;

    explicit on_device(int n) : size(n) {
        cudaMalloc(&data, n * sizeof(T));
    }

    template <class F>
    on_device(int n, F value) : on_device(n) {
        std::vector<T> values(n);
        for (int k = 0; k < n; k++)
            values[k] = value(k);
        cudaMemcpy(data, values.data(), n * sizeof(T), cudaMemcpyHostToDevice);
    }

    on_device(const on_device &) = delete;
    ~on_device() {
        cudaFree(data);
    }
    operator T *() const {
        return data;
    }

    T at(int k) const {
        T value;
        cudaMemcpy(&value, data + k, sizeof value, cudaMemcpyDeviceToHost);
        return value;
    }

    template <class F>
    bool is(F value) const {
        std::vector<T> values(size);
        cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost);
        for (int k = 0; k < size; k++)
            if (!(values[k] == (T)value(k)))
                return false;
        return true;
    }
};

inline int zero(int) {
    return 0;
}
inline int one(int) {
    return 1;
}
inline int iota(int k) {
    return k;
}

inline int finish(bool is_right) {
    puts(is_right ? "ok" : "wrong");
    return 0;
}

__device__ inline int global_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}
