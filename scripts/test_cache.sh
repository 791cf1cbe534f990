#!/bin/sh
# Makes $BUILD/test-cache, the compile cache that the tests use, a link to a lasting folder.
#
# The library and the command key each entry on its source, its flags and the kernels' text. They
# leave out what a user never changes, or has no need to recompile for: our own code that drives the
# compilers, and the compilers' versions. A test must notice those too, so they name the folder.
#
# What NVRTC, ptxas and the C compiler made is shared by all checkouts. A program from nvcc holds the
# paths of its sources, so it is reused only at the same path, and only by an identical command.
set -eu
. scripts/common.sh
FOLDERS_KEPT=5
MAX_MEGABYTES=1000
caches=$GRIDSTRIDE_DEV_CACHE/tests
build=$(realpath "$BUILD")

describe_compilers() {
    find src/base src/jit -type f | LC_ALL=C sort | xargs sha256sum
    for compiler in cc c++ clang as ld; do
        "$compiler" --version 2>/dev/null || true
    done
    getconf GNU_LIBC_VERSION
    GRIDSTRIDE_CACHE=off "$build/gridstride" nvcc --version
    # NVRTC does not tell its patch level, so its contents stand for its version.
    "$build/gridstride" devices | sed -n 's/.*compiler: NVRTC .* in //p' | sort -u |
        while read -r folder; do cat "$folder"/libnvrtc.so.13; done | cksum
    # A kept program is not linked again, so it would not miss a function that a stand-in has lost.
    nm -D --defined-only "$build"/libgridstride-*.so "$build"/gridstride-files/*.so |
        awk 'NF == 3 { print $3 }'
}

description=$(describe_compilers)
cache=$caches/$(echo "$description" | sha256sum | cut -c 1-32)
if [ -d "$cache" ] && [ "$(du -sm "$cache" | cut -f 1)" -gt $MAX_MEGABYTES ]; then
    rm -rf "$cache"
fi
mkdir -p "$cache"
chmod 700 "$cache"
touch "$cache"
ls -t "$caches" | tail -n +$((FOLDERS_KEPT + 1)) | while read -r old; do rm -rf "${caches:?}/$old"; done

# Numba and PyCUDA have caches of their own, beside the link to this build's hooks. Their keys know
# nothing of our code, so they start empty.
for hooks in "$cache"/*.d/hooks; do
    if [ "$hooks" -ef "$build/gridstride-files/hooks" ]; then
        rm -rf "$(dirname "$hooks")"
    fi
done

rm -rf "$build/test-cache"
ln -s "$cache" "$build/test-cache"
