#!/bin/sh
# The linters, over all of the project's code. `make lint` sets up and builds first.
set -eu
build=${BUILD:-build}

find include src python kernels examples bench tests -type f \
    \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.[ch]pp' \) -print0 |
    xargs -0 clang-format --dry-run -Werror

# The static analyser takes minutes to reach its usual depth, which is left to `make test-full`.
depth=
[ -n "${GRIDSTRIDE_TEST_FULL:-}" ] ||
    depth=$(printf -- '--extra-arg=%s ' -Xclang -analyzer-config -Xclang max-nodes=10000)
tidy() { xargs -0 -P "$(nproc)" -I {} clang-tidy --quiet $depth {} "$@"; }

# clang may have no omp.h, and gcc's uses attributes that clang lacks. It lacks some flags too.
mkdir -p "$build/lint"
printf 'int omp_get_%s(void);\n' max_threads num_threads num_procs thread_num >"$build/lint/omp.h"
sed 's/ -fno-tree-loop-distribute-patterns//; s/ --param=[^ ]*//g' "$build/compile_commands.json" \
    >"$build/lint/compile_commands.json"
find src python examples tests -name '*.c' -print0 |
    tidy -p "$build/lint" --extra-arg="-isystem$PWD/$build/lint" \
        >"$build/lint/tidy.log" 2>&1 || {
    grep -v 'warnings\? generated' "$build/lint/tidy.log"
    exit 1
}

# Only nvcc can read the .cu files, so they get no more than their formatting checked.
# Thrust dereferences a null tag on purpose.
find bench -name '*.cpp' -print0 | tidy --checks=-clang-analyzer-core.NonNullParamChecker -- \
    -std=c++17 -fopenmp -Iinclude -isystem "$build/lint" \
    -isystem "$build/wheels/nvidia/cu13/include/cccl" -isystem "${CUDA_HOME:-/usr/local/cuda}/include/cccl" \
    -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP

.venv/bin/ruff check -q .
.venv/bin/ruff format -q --diff .
.venv/bin/mypy
