#!/bin/sh
# What `make test-full` adds to the case list: sanitizers, clang, fuzzing and Arm.
set -eu
build=${BUILD:-build}
python=${PYTHON:-.venv/bin/python}
jobs=$(nproc)
export GRIDSTRIDE_CACHE="$PWD/$build/test-cache"

variant() {
    folder=$build-$1
    shift
    cmake -S . -B "$folder" "$@" >/dev/null
    cmake --build "$folder" -j "$jobs" >/dev/null
}

echo "== AddressSanitizer and UndefinedBehaviorSanitizer"
variant asan -DGRIDSTRIDE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS="-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
export ASAN_OPTIONS=allocator_may_return_null=1:protect_shadow_gap=0
(cd "$build-asan/tests" && ctest --output-on-failure --no-tests=error -j "$jobs")
ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 GRIDSTRIDE_BUILD=$build-asan \
    LD_PRELOAD="$(cc -print-file-name=libasan.so) $(cc -print-file-name=libstdc++.so)" \
    NVCC_APPEND_FLAGS=-Xcompiler=-fsanitize=address LDFLAGS=-fsanitize=address \
    "$python" -m pytest -q -n "$jobs" -k 'not every_kernel and not test_huge and not sim-wide and not fixed_twin and not test_scripts and not numba and not browser'

echo "== Expressions through clang"
GRIDSTRIDE_CC=clang GRIDSTRIDE_BUILD=$build "$python" -m pytest -q -n "$jobs" -k 'not sim' \
    tests/test_dialect.py tests/test_map.py tests/test_fold.py tests/test_select.py \
    tests/test_sort.py tests/test_window.py

echo "== Fuzzing"
variant fuzz -DGRIDSTRIDE_FUZZ=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER=clang \
    -DCMAKE_C_FLAGS="-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
"$python" tests/fuzz_seeds.py "$build-fuzz/corpus"
for name in npy expression ptx; do
    "$build-fuzz/tests/fuzz_$name" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=5 \
        -artifact_prefix="$build-fuzz/" "$build-fuzz/corpus/$name" >/dev/null 2>"$build-fuzz/log" || {
        tail -n 60 "$build-fuzz/log"
        exit 1
    }
    echo "$name: $(tail -n 1 "$build-fuzz/log")"
done

[ "$(uname -m)" = x86_64 ] || exit 0
echo "== Arm, under QEMU"
mkdir -p "$build-arm/xxhash"
cp "$(sed -n 's/^XXHASH_INCLUDE_DIR:PATH=//p' "$build/CMakeCache.txt")"/xxh*.h "$build-arm/xxhash"
variant arm -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DGRIDSTRIDE_WERROR=ON \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DXXHASH_INCLUDE_DIR="$PWD/$build-arm/xxhash" \
    -DGRIDSTRIDE_COMMAND=OFF
for example in saxpy structs histogram time_loop puzzles; do
    native=$(GRIDSTRIDE_DEVICE=cpu "$build/examples/$example")
    emulated=$(GRIDSTRIDE_CC=aarch64-linux-gnu-gcc \
        qemu-aarch64 -L /usr/aarch64-linux-gnu "$build-arm/examples/$example")
    echo "$example: $emulated"
    [ "$emulated" = "$native" ]
done
