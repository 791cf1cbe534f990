// What the benchmarks share: arrays that free themselves, and medians.
#pragma once

#include <gridstride.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

using Work = std::function<void()>;
using Array = std::shared_ptr<gs_array>;

inline void require(bool holds, const std::string &otherwise) {
    if (!holds) {
        std::fprintf(stderr, "bench: %s\n", otherwise.c_str());
        std::exit(1);
    }
}

inline void check(gs_status status) {
    if (status != GS_OK)
        require(false, gs_last_error());
}

inline Array make_array(gs_stream *s, const std::vector<int64_t> &shape, gs_dtype dtype = GS_F32) {
    gs_array *array;
    check(gs_array_create(s, &array, dtype, (int)shape.size(), shape.data(), nullptr));
    return {array, gs_array_release};
}

// Returns a view of a flat array's elements from `skip` on, with the given shape.
inline Array view(const Array &flat, const std::vector<int64_t> &shape, int64_t skip = 0) {
    gs_array *part, *made;
    int64_t count = 1;
    for (int64_t extent : shape)
        count *= extent;
    check(gs_array_slice(&part, flat.get(), 0, skip, skip + count, 1));
    check(gs_array_reshape(&made, part, (int)shape.size(), shape.data()));
    gs_array_release(part);
    return {made, gs_array_release};
}

inline Array matrix(const Array &flat, int64_t rows, int64_t cols) {
    return view(flat, {rows, cols});
}

template <class T = float>
T *data(const Array &array) {
    return static_cast<T *>(gs_array_data(array.get()));
}

inline gs_arg arg(const char *name, const Array &array) {
    return gs_arg_array(name, array.get());
}

inline void map(gs_stream *s, const Array &dst, const char *code,
                std::initializer_list<gs_arg> args) {
    check(gs_map(s, dst.get(), code, args.begin(), args.size(), nullptr));
}

inline void sum_axis(gs_stream *s, const Array &dst, const Array &src, int axis) {
    const gs_reduce_options options = {.size = sizeof options, .axes = GS_AXIS(axis)};
    check(gs_reduce(s, dst.get(), src.get(), GS_SUM, &options));
}

inline std::string shape_name(int64_t rows, int64_t cols) {
    return std::to_string(rows) + "x" + std::to_string(cols);
}

inline double wall_seconds(const Work &work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Returns the mean time of `calls` calls in a row, measured by the stream's events.
inline double stream_seconds(gs_stream *s, int calls, const Work &work) {
    static gs_event *start, *end;
    check(gs_event_record(s, &start));
    for (int k = 0; k < calls; k++)
        work();
    check(gs_event_record(s, &end));
    double seconds;
    check(gs_event_elapsed(start, end, &seconds));
    return seconds / calls;
}

// Returns the median time of each contender. They take turns, so that a drifting clock treats them
// alike. An extra first round warms up, and is not counted.
inline std::vector<double> medians(const std::vector<Work> &works, int rounds,
                                   const std::function<double(const Work &)> &time) {
    std::vector<std::vector<double>> samples(works.size());
    for (int round = 0; round <= rounds; round++)
        for (size_t k = 0; k < works.size(); k++)
            samples[k].push_back(time(works[k]));
    std::vector<double> middle;
    for (auto &each : samples) {
        std::sort(each.begin() + 1, each.end());
        middle.push_back(each[1 + rounds / 2]);
    }
    return middle;
}
