#!/bin/sh
# Sweeps the table in src/cuda/tuning.h on this GPU, in GB/s: tune.sh PATH_TO_GPU_BENCH.
set -eu
bench=$1

# Prints every combination of its arguments, each of the form name=value:value:...
combinations() {
    if [ $# = 0 ]; then
        echo
        return
    fi
    first=$1
    shift
    for value in $(echo "${first#*=}" | tr : ' '); do
        combinations "$@" | sed "s/^/${first%%=*}=$value,/; s/,\$//"
    done
}

sweep() {
    word=$1
    shift
    # shellcheck disable=SC2046
    "$bench" "$word" $(combinations "$@")
}

for word in saxpy sinf broadcast; do
    sweep $word map_threads=128:256:512 map_bytes=16:32:64
done
sweep sum reduce_threads=256:512 reduce_bytes=64:128 reduce_blocks=1024:4096:16384
sweep sum segment_lanes=1:2:4:8 reduce_team_rounds=1:4
sweep scan scan_threads=128:256:512 scan_bytes=64:128 scan_blocks=2:3:4
sweep scan scan_parked=0:1 scan_ahead_kib=0:2048:3072:4096:6144:8192
sweep scan scan_poll_nanoseconds=0:200:500:1000
