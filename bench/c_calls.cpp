// The microseconds that a call of python_calls.py takes from C: c_calls DEVICE NAME.
#include "common.hpp"

#include <map>

enum { BATCH = 200, BATCHES = 10 };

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
    require(argc == 3, "c_calls takes the names of a device and a call");
    gs_stream *s;
    check(gs_stream_create(&s, argv[1], nullptr));
    Array x = make_array(s, {8, 8}), y = make_array(s, {8, 8}), z = make_array(s, {8, 8});
    Array row = make_array(s, {8});
    check(gs_iota(s, x.get(), gs_arg_int(nullptr, 0), gs_arg_int(nullptr, 1)));
    check(gs_transpose(s, y.get(), x.get(), nullptr));
    const gs_reduce_options reduce = {sizeof reduce, GS_AXIS(0)};
    const gs_sort_options sort = {sizeof sort, GS_AXIS(0)};
    const gs_arg args[] = {gs_arg_real("a", 2), arg("x", x), arg("y", y)};
    const std::map<std::string, Work> calls = {
        {"sum", [&] { check(gs_reduce(s, row.get(), x.get(), GS_SUM, &reduce)); }},
        {"sort", [&] { check(gs_sort(s, z.get(), y.get(), &sort)); }},
        {"matmul", [&] { check(gs_matmul(s, z.get(), x.get(), y.get(), nullptr)); }},
        {"map", [&] { check(gs_map(s, z.get(), "a * x + y", args, 3, nullptr)); }}};
    require(calls.count(argv[2]), "there is no such call");
    std::printf("%f\n", microseconds(s, calls.find(argv[2])->second));
    gs_stream_release(s);
}
