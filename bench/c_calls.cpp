// The microseconds that python_calls.py's calls take from C, timed as it does: c_calls DEVICE.
#include "common.hpp"

enum { BATCH = 200, BATCHES = 200 };

static void print(gs_stream *s, const char *name, const Work &call) {
    double best = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        best = std::min(best, wall_seconds([&] {
                            for (int k = 0; k < BATCH; k++)
                                call();
                        }));
        check(gs_stream_wait(s));
    }
    std::printf("%s %f\n", name, 1e6 * best / BATCH);
}

int main(int argc, char **argv) {
    require(argc == 2, "c_calls takes a device's name");
    gs_stream *s;
    check(gs_stream_create(&s, argv[1], nullptr));
    Array x = make_array(s, {8, 8}), y = make_array(s, {8, 8}), z = make_array(s, {8, 8});
    Array row = make_array(s, {8});
    check(gs_iota(s, x.get(), gs_arg_int(nullptr, 0), gs_arg_int(nullptr, 1)));
    check(gs_transpose(s, y.get(), x.get(), nullptr));
    const gs_reduce_options reduce = {sizeof reduce, GS_AXIS(0)};
    const gs_sort_options sort = {sizeof sort, GS_AXIS(0)};
    const gs_arg args[] = {gs_arg_real("a", 2), arg("x", x), arg("y", y)};
    print(s, "sum", [&] { check(gs_reduce(s, row.get(), x.get(), GS_SUM, &reduce)); });
    print(s, "sort", [&] { check(gs_sort(s, z.get(), y.get(), &sort)); });
    print(s, "matmul", [&] { check(gs_matmul(s, z.get(), x.get(), y.get(), nullptr)); });
    print(s, "map", [&] { check(gs_map(s, z.get(), "a * x + y", args, 3, nullptr)); });
    gs_stream_release(s);
}
