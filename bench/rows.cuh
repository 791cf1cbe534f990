// What gpu.cu and algorithms.cu share. Each row of their tables is verified, and then timed beside
// its peers and a plain copy.
//
//   PROGRAM                    every row
//   PROGRAM WORD               the rows whose names start with WORD
//   PROGRAM WORD SETTINGS...   those rows alone, in GB/s, under each GRIDSTRIDE_TUNING
#pragma once

#include "common.hpp"

#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/logical.h>

constexpr int N = 1 << 28;

struct Row {
    std::string name;
    double bytes;       // that it must read and write
    double input_bytes; // which its scratch memory is compared with
    Work ours;
    std::function<bool()> is_right; // after `ours` has run once on a poisoned output
    std::vector<std::pair<std::string, Work>> peers;
};

static gs_stream *s;
static cudaStream_t native;
static Array x, y, z, scratch;

static double event_seconds(const Work &work) {
    const double seconds = stream_seconds(s, 4, work);
    require(cudaGetLastError() == cudaSuccess, "a peer's launch failed");
    return seconds;
}

template <class F>
static bool holds_for_all(int count, F holds) {
    thrust::counting_iterator<int> first(0);
    return thrust::all_of(thrust::cuda::par.on(native), first, first + count, holds);
}

// Whether z[skip + k] is within a relative `tolerance` of expected(k) for every k. NaN is not.
template <class F>
static bool all_near(int count, double tolerance, F expected, int skip = 0) {
    const float *actual = data(z) + skip;
    return holds_for_all(count, [=] __device__(int k) {
        double value = expected(k);
        return fabs(actual[k] - value) <= tolerance * fabs(value);
    });
}

// Returns the scratch that the row took, in bytes.
static double verify(const Row &row) {
    uint64_t now, peak;
    cudaMemsetAsync(data(z), 0xff, N * sizeof(float), native);
    check(gs_memory_query(s, nullptr, nullptr));
    row.ours();
    check(gs_memory_query(s, &now, &peak));
    require(row.is_right(), row.name + " gave a wrong result");
    return (double)(peak - now);
}

static void copy() {
    cudaMemcpyAsync(data(z), data(x), N * sizeof(float), cudaMemcpyDeviceToDevice, native);
}

static void report(const Row &row) {
    double scratch_bytes = verify(row);
    std::vector<Work> works = {copy, row.ours};
    for (const auto &peer : row.peers)
        works.push_back(peer.second);
    std::vector<double> seconds = medians(works, 15, event_seconds);
    double rate = row.bytes / seconds[1];
    double copy_rate = 8.0 * N / seconds[0];
    std::printf("%-38s %6.0f %6.0f %7.1f%% %7.3f%%", row.name.c_str(), rate * 1e-9,
                copy_rate * 1e-9, 100 * rate / copy_rate, 100 * scratch_bytes / row.input_bytes);
    for (size_t k = 0; k < row.peers.size(); k++)
        std::printf("  %.3fx %s (%.0f)", seconds[2 + k] / seconds[1], row.peers[k].first.c_str(),
                    row.bytes / seconds[2 + k] * 1e-9);
    std::printf("\n");
}

static void sweep(const std::vector<Row> &rows, const char *word, char **settings) {
    for (const Row &row : rows)
        if (row.name.find(word) == 0)
            std::printf("[%s] ", row.name.c_str());
    for (; *settings; settings++) {
        setenv("GRIDSTRIDE_TUNING", *settings, 1);
        std::printf("\n");
        for (const Row &row : rows) {
            if (row.name.find(word) != 0)
                continue;
            verify(row);
            std::printf("%6.1f ", row.bytes / medians({row.ours}, 9, event_seconds)[0] * 1e-9);
        }
        std::printf(" %s", *settings);
    }
    std::printf("\n");
}

// The main function of a benchmark. When it calls `make_rows`, the stream is open, x and y are
// uniform in [0, 3), and `scratch` has room for the peers.
static void run_rows(int argc, char **argv, int64_t scratch_floats,
                     std::vector<Row> (*make_rows)()) {
    gs_device_info device = {.size = sizeof device};
    check(gs_stream_create(&s, "cuda", nullptr));
    check(gs_device_query("cuda", &device));
    native = (cudaStream_t)gs_stream_native(s);
    x = make_array(s, {N});
    y = make_array(s, {N});
    z = make_array(s, {N});
    scratch = make_array(s, {scratch_floats});
    check(gs_random_uniform(s, x.get(), 1, 0, 3, nullptr));
    check(gs_random_uniform(s, y.get(), 2, 0, 3, nullptr));
    const std::vector<Row> rows = make_rows();
    if (argc > 2) {
        sweep(rows, argv[1], argv + 2);
    } else {
        std::printf(
            "%s, 2^28 elements of 32 bits\n%-38s %6s %6s %8s %8s  against peers (their GB/s)\n",
            device.model, "", "GB/s", "copy", "of copy", "scratch");
        for (const Row &row : rows)
            if (row.name.find(argc > 1 ? argv[1] : "") == 0)
                report(row);
    }
    for (Array *each : {&x, &y, &z, &scratch})
        each->reset();
}
