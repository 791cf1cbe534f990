#!/bin/sh
# The linters, over all of the project's code. `make lint` sets up and builds first.
set -eu
build=${BUILD:-build}

find include src kernels examples bench tests -type f \
    \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.[ch]pp' \) -print0 |
    xargs -0 clang-format --dry-run -Werror

# clang may have no omp.h, and gcc's uses attributes that clang lacks; the code needs two functions.
mkdir -p "$build/lint"
echo 'int omp_get_max_threads(void); int omp_get_thread_num(void);' >"$build/lint/omp.h"
find src examples tests -name '*.c' -print0 |
    xargs -0 -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" --extra-arg="-isystem$PWD/$build/lint" \
        >"$build/lint/tidy.log" 2>&1 || {
    grep -v 'warnings\? generated' "$build/lint/tidy.log"
    exit 1
}

.venv/bin/ruff check -q .
.venv/bin/ruff format -q --diff .
.venv/bin/mypy
