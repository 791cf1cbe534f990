// Thrust's algorithms against the standard library's. -DSAMPLE leaves out some, to compile sooner.
#include "expect.cuh"

#include <algorithm>
#include <numeric>
#include <random>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/find.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

template <class T>
bool same(const thrust::device_vector<T> &ours, const std::vector<T> &expected) {
    std::vector<T> copy(ours.size());
    thrust::copy(ours.begin(), ours.end(), copy.begin());
    return copy == expected;
}

int main() {
    std::mt19937 random(1);
    for (size_t count : {1, 1000, 200001}) {
        std::vector<int> host(count);
        std::generate(host.begin(), host.end(), [&] { return (int)(random() % 20000) - 10000; });
        thrust::device_vector<int> x = host;
        EXPECT(thrust::reduce(x.begin(), x.end()) == std::accumulate(host.begin(), host.end(), 0));

        thrust::device_vector<long long> sums(x.begin(), x.end());
        std::vector<long long> host_sums(host.begin(), host.end());
        thrust::inclusive_scan(sums.begin(), sums.end(), sums.begin());
        std::partial_sum(host_sums.begin(), host_sums.end(), host_sums.begin());
        EXPECT(same(sums, host_sums));

#ifndef SAMPLE
        auto is_rare = [] __host__ __device__(int x) { return x % 997 == 3; };
        EXPECT(thrust::count_if(x.begin(), x.end(), is_rare) ==
               std::count_if(host.begin(), host.end(), is_rare));
        EXPECT(thrust::find_if(x.begin(), x.end(), is_rare) - x.begin() ==
               std::find_if(host.begin(), host.end(), is_rare) - host.begin());

        auto pairs = thrust::make_zip_iterator(x.begin(), sums.begin());
        thrust::reverse(pairs, pairs + count);
        std::reverse(host.begin(), host.end());
        std::reverse(host_sums.begin(), host_sums.end());
        EXPECT(same(x, host) && same(sums, host_sums));

        auto by_digit = [] __host__ __device__(int a, int b) { return a % 10 > b % 10; };
        thrust::stable_sort(x.begin(), x.end(), by_digit);
        std::stable_sort(host.begin(), host.end(), by_digit);
        EXPECT(same(x, host));
#endif

        thrust::sort(x.begin(), x.end());
        std::sort(host.begin(), host.end());
        EXPECT(same(x, host));
    }
    return verdict();
}
