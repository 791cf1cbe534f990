// Prints the seconds that the first map of a process takes, to its result: first_map CONSTANT.
#include "common.hpp"

int main(int argc, char **argv) {
    require(argc == 2, "first_map takes one whole number");
    const std::string code = std::string("x * ") + argv[1] + " + y";
    std::vector<float> host(1 << 16, 2);
    const size_t bytes = host.size() * sizeof(float);
    gs_stream *s;
    check(gs_stream_create(&s, "cuda", nullptr));
    Array x = make_array(s, {(int64_t)host.size()});
    Array z = make_array(s, {(int64_t)host.size()});
    check(gs_array_write(s, x.get(), host.data(), bytes));
    double seconds = wall_seconds([&] {
        map(s, z, code.c_str(), {arg("x", x), arg("y", x)});
        check(gs_stream_wait(s));
    });
    check(gs_array_read(s, host.data(), bytes, z.get()));
    require(host.back() == 2 * std::stof(argv[1]) + 2, "the first map is wrong");
    std::printf("%f\n", seconds);
}
