#!/bin/sh
# Sweeps the table in src/cuda/tuning.h on this GPU: tune.sh FOLDER_OF_BENCHMARKS.
set -eu
bench=$1/gpu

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
sweep cumsum narrow_bytes=96:128 narrow_blocks=4:6:8
sweep scan scan_tickets=0:2:0:2:0:2
sweep cumsum scan_tickets=0:2 narrow_tickets=0:2

bench=$1/algorithms
sweep filter select_tickets=0:2:0:2:0:2
sweep 'reduce by key' runs_tickets=0:2:0:2:0:2
sweep sort radix_tickets=0:2 radix_pair_tickets=0:2
sweep filter select_bytes=64:128 select_blocks=5:6 select_ahead_kib=0:3072
sweep histogram histogram_resident=2:3:4 histogram_blocks=3:4:6:12
sweep histogram histogram_copies=1:8:32
sweep transpose transpose_bytes=16384:32768 transpose_cols=64:128:256
sweep window window_blocks=4:6:8 window_rows=8:12
sweep 'sort keys' radix_bytes=64:96:128 radix_look_back=2:4:16
sweep 'sort pairs' radix_pair_bytes=120:320 radix_pair_blocks=1:2 radix_small_items=8:16

bench=$1/matmul
sweep 'f32 4096x4096x4096' tensor_run=1:2:4 tensor_cluster=1:2
sweep 'f32 8192x128x8192' tensor_reuse=100:160
sweep 'f32 768x768x768' tensor_millions=400:800
sweep 'f32 256x256x256' matmul_least_tile=512:1024
sweep 'f32 8192x1x8192' vector_threads=128:256 vector_loads=4:8
sweep 'f32 8192x1x8192 tn' vector_down_threads=256:512:1024 vector_run_bytes=64:128
sweep 'bf16 2048x2048x2048' tensor_widest=64:128:256
