// The C side of python_calls.py: c_calls DEVICE. It reads the names of calls from its input. For
// each it prints two times in microseconds: with a given destination, and with a new one.
#include "common.hpp"

#include <iostream>
#include <map>

enum { BATCH = 100, BATCHES = 10 };

static double microseconds(gs_stream *s, const Work &call) {
    double best = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        best = std::min(best, wall_seconds([&] {
                            for (int k = 0; k < BATCH; k++)
                                call();
                        }));
        check(gs_stream_wait(s));
    }
    return 1e6 * best / BATCH;
}

int main(int argc, char **argv) {
    require(argc == 2, "c_calls takes the name of a device");
    gs_stream *s;
    check(gs_stream_create(&s, argv[1], nullptr));
    Array x = make_array(s, {8, 8});
    Array y = make_array(s, {8, 8});
    check(gs_iota(s, x.get(), gs_arg_int(nullptr, 0), gs_arg_int(nullptr, 1)));
    check(gs_transpose(s, y.get(), x.get(), nullptr));
    const gs_reduce_options reduce = {.size = sizeof reduce, .axes = GS_AXIS(0)};
    const gs_sort_options sort = {.size = sizeof sort, .axes = GS_AXIS(0)};
    const gs_arg args[] = {gs_arg_real("a", 2), arg("x", x), arg("y", y)};
    const std::map<std::string, std::function<gs_status(gs_array *)>> calls = {
        {"sum", [&](gs_array *z) { return gs_reduce(s, z, x.get(), GS_SUM, &reduce); }},
        {"sort", [&](gs_array *z) { return gs_sort(s, z, y.get(), &sort); }},
        {"matmul", [&](gs_array *z) { return gs_matmul(s, z, x.get(), y.get(), nullptr); }},
        {"map", [&](gs_array *z) { return gs_map(s, z, "a * x + y", args, 3, nullptr); }}};
    for (std::string name; std::cin >> name;) {
        require(calls.count(name), "there is no such call");
        const auto &call = calls.find(name)->second;
        const std::vector<int64_t> shape(name == "sum" ? 1 : 2, 8);
        const Array z = make_array(s, shape);
        const double given = microseconds(s, [&] { check(call(z.get())); });
        const double made = microseconds(s, [&] { check(call(make_array(s, shape).get())); });
        std::cout << given << " " << made << std::endl;
    }
    gs_stream_release(s);
}
