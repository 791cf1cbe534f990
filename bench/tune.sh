#!/bin/sh
# Sweeps the tuning table on this GPU: tune.sh FOLDER_OF_BENCHMARKS PYTHON [PART...].
#
# A part is a file of src/cuda/tuning, and has a function here. PYTHON must be able to run the
# benchmarks in Python. A sweep that fails does not stop the others, but sets the exit status.
set -eu
folder=$1
python=$2
shift 2
all_parts='map fold select move window sort matmul rows segment rank'
status=0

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

# sweep PROGRAM WORD SETTING...: the rows of a compiled benchmark whose names start with WORD.
sweep() {
    program=$folder/$1
    word=$2
    shift 2
    # shellcheck disable=SC2046
    "$program" "$word" $(combinations "$@") || status=1
}

# sweep_fixed WORDS SETTING...: the rows of rows.py that have those words.
sweep_fixed() {
    words=$1
    shift
    "$python" "$(dirname "$0")/rows.py" "$words" --eager --sweep "$@" || status=1
}

# sweep_drawn WORD SETTING...: drawn rows of the operations that have that word in their names.
sweep_drawn() {
    word=$1
    shift
    "$python" -m shapes --only "$word" --rows 8 --smallest 16M --sweep "$@" || status=1
}

tune_map() {
    for each in saxpy sinf broadcast; do
        sweep gpu $each map_threads=128:256:512 map_bytes=16:32:64
    done
    sweep_drawn maps turned_bytes=0:8192:16384
    sweep_drawn maps map_least_packs=0:2048
    sweep_drawn draws normal_shortcut=0:1 random_blocks=8:24:256
    sweep_drawn sum early_launches=0:1
}

tune_fold() {
    sweep gpu sum reduce_threads=256:512 reduce_bytes=64:128 reduce_blocks=1024:4096:16384
    sweep gpu sum segment_lanes=1:2:4:8 reduce_team_rounds=1:4
    sweep gpu scan scan_threads=128:256:512 scan_bytes=64:128 scan_blocks=2:3:4
    sweep gpu scan scan_parked=0:1 scan_ahead_kib=0:2048:3072:4096:6144:8192
    sweep gpu scan scan_poll_nanoseconds=0:200:500:1000
    sweep gpu cumsum narrow_bytes=96:128 narrow_blocks=4:6:8
    sweep gpu scan scan_tickets=0:2:0:2:0:2
    sweep gpu cumsum scan_tickets=0:2 narrow_tickets=0:2
    for each in sum extreme argmax; do
        sweep_drawn $each batch_kinds=0:1:2
    done
    sweep_fixed mean_var batch_threads=128:256:512 batch_bytes=64:128 batch_resident=2:3:4
    sweep_fixed mean_var batch_blocks=1024:2048:4096 batch_column_blocks=512:1024 batch_repeat=1:8
    sweep_drawn mean_var batch_peeled_bytes=128:512:2048 batch_staged=0:1
    sweep gpu cumsum columns_scan=0:1:2 columns_tickets=0:2
    sweep_drawn cumsum narrow_columns=0:4:8
    sweep_fixed 'scan down' columns_threads=128:256 columns_blocks=3:4:5 columns_width=32:64
    sweep_fixed 'scan down' columns_fan_bits=2:3:4 columns_ahead_kib=0:4096
}

tune_select() {
    sweep algorithms filter select_tickets=0:2:0:2:0:2
    sweep algorithms 'reduce by key' runs_tickets=0:2:0:2:0:2
    sweep algorithms filter select_bytes=64:128 select_blocks=5:6 select_ahead_kib=0:3072
    sweep algorithms 'reduce by key' runs_blocks=4:6 runs_ahead_kib=0:4096:8192
    sweep_drawn unique runs_key_bytes=32:64:128 runs_blocks=4:6
}

tune_move() {
    sweep algorithms histogram histogram_resident=2:3:4 histogram_blocks=3:4:6:12
    sweep algorithms histogram histogram_copies=1:8:32
    sweep_drawn histogram histogram_wide_kib=0:224 histogram_wide_threads=512:1024
    sweep_drawn take indexed_items=2:4:8 indexed_narrow_items=4:8:16
    sweep_drawn put indexed_sparse_places=16:64:1024
    sweep algorithms transpose transpose_bytes=16384:32768 transpose_cols=64:128:256
    sweep_drawn transpose transpose_least_tiles=0:8:32
    sweep_fixed repeatable add_sorted_threads=128:256 add_sorted_bytes=32:64:128
    sweep_fixed repeatable add_sorted_entries=16:32:64 add_carried_size=0:16
    sweep_fixed unordered add_atomic_threads=128:256 add_atomic_items=1:4:8 add_atomic_size=4:16
    sweep_drawn bincount add_private_kib=0:48:96 add_private_reuse=1:4:16
    sweep_drawn bincount add_private_threads=256:512 add_private_bytes=48:96 add_private_blocks=1:2
    sweep_drawn bincount add_windows=0:2:8 add_window_reads=0:8388608
    sweep_drawn add_at_unordered add_private_queue=0:1024
    sweep_drawn concatenate join_threads=128:256 join_bytes=32:64:128 join_blocks=8:32
}

tune_window() {
    sweep algorithms window window_blocks=4:6:8 window_rows=8:12
    sweep_fixed stencil stencil_marches=0:1
    sweep_drawn stencil stencil_thin_bytes=0:128:1024
    sweep_drawn pool window_low_rows=0:2:8 window_direct_bytes=4:32
    sweep_fixed stencil stencil_threads=128:256 stencil_bytes=32:64:128 stencil_row_threads=32:64
    sweep_fixed stencil stencil_registers=48:64:96 stencil_spare_registers=24:40:255
    sweep_fixed stencil stencil_chunk=8:16:32 stencil_least_blocks=8:24 stencil_ahead_bytes=0:64
    sweep_drawn moving pool_passes_taps=0:25:100 pool_along_taps=32:96 pool_across_taps=8:16
    sweep_drawn moving pool_along_group=4:8 pool_across_group=8:16 pool_threads=128:256
    sweep_drawn moving pool_pyramid_taps=64:192:1024
}

tune_sort() {
    sweep algorithms sort radix_tickets=0:2 radix_pair_tickets=0:2
    sweep algorithms 'sort keys' radix_bytes=64:96:128 radix_look_back=2:4:16
    sweep algorithms 'sort pairs' radix_pair_bytes=120:320 radix_pair_blocks=1:2 \
        radix_small_items=8:16
    sweep sorts rows sort_least_length=8:2147483647 sort_row_tiles=0:1:2:4
    sweep_drawn argsort sort_least_keys=0:8192 sort_least_rows=4:16:64
    sweep sorts rows sort_bytes=36:68 sort_tile_threads=256:512 sort_tile_resident=512:1024
    sweep sorts comparison sort_pass_threads=128:256:512 sort_pass_resident=768:1024 \
        sort_pair_resident=768:1024
    sweep sorts segments sort_segment_grid=4:16:64
}

tune_matmul() {
    sweep matmul 'f32 4096x4096x4096' tensor_run=1:2:4 tensor_cluster=1:2
    sweep matmul 'f32 8192x128x8192' tensor_reuse=100:160
    sweep matmul 'f32 768x768x768' tensor_millions=400:800
    sweep matmul 'f32 256x256x256' matmul_least_tile=512:1024
    sweep matmul 'f32 8192x1x8192' vector_threads=128:256 vector_loads=4:8
    sweep matmul 'f32 8192x1x8192 tn' vector_down_threads=256:512:1024 vector_run_bytes=64:128
    sweep matmul 'bf16 2048x2048x2048' tensor_widest=64:128:256
}

tune_rows() {
    sweep_fixed softmax rows_small_threads=64:128:256 rows_bytes=32:64:128
    sweep_fixed softmax rows_threads=256:512 rows_most_threads=512:1024 rows_cluster=1:8
    sweep_fixed layer_norm rows_resident_threads=512:1024 rows_held_bytes=64:128:256
    sweep_fixed rms_norm rows_ahead_kib=0:4096
    sweep_drawn softmax rows_run_bytes=32:64:128 rows_skewed_packs=16:128 rows_blocks=512:1024
}

tune_segment() {
    sweep segments 'segment reduce' segment_threads=128:256 segment_bytes=64:128 segment_blocks=6:7:8
    sweep segments 'segment reduce' segment_waves=1:4
    sweep segments csr sparse_bytes=64:128:256 sparse_blocks=4:8 segment_evict_first=0:1
    sweep_drawn csr_matrix segment_wide_least=16:64 sparse_entries_ahead=0:32
    sweep segments features segment_narrow_row=0:32:64 segment_wide_waves=1:4
    sweep segments features segment_wide_threads=128:256 segment_wide_bytes=64:128 \
        segment_wide_blocks=2:4
    sweep segments 'segment scan' segment_scan_threads=128:256 segment_scan_bytes=64:128 \
        segment_scan_blocks=4:5:6
    sweep segments 'segment scan' segment_scan_ahead_kib=0:2048 segment_scan_tickets=0:2
    sweep segments 'segment scan' segment_heads_kib=16:65536 segment_mark_threads=128:256 \
        segment_scan_row_blocks=2:3
}

tune_rank() {
    sweep_fixed 'topk f32' top_short_length=1024:4096 top_short_k=8:16 top_team_items=32:64
    sweep_fixed 'topk f32' top_group_length=1024:4096 top_group_ratio=16:64
    sweep_fixed 'topk f32' top_group_threads=128:256 top_group_bytes=32:64
    sweep_fixed median quantile_short_length=128:256 quantile_team_items=16:32 \
        rank_team_threads=128:256
    sweep_fixed median rank_block_threads=256:512 rank_block_items=8:16 rank_most_items=16:32
    sweep_fixed median quantile_count_threads=256:512 quantile_count_bytes=32:64 \
        quantile_count_blocks=2:4 quantile_list_ratio=0:8
}

for part in ${*:-$all_parts}; do
    case " $all_parts " in
    *" $part "*) "tune_$part" ;;
    *)
        echo "tune: there is no part '$part'; the parts are $all_parts" >&2
        exit 2
        ;;
    esac
done
exit $status
