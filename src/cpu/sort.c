/* Sorts and binary searches. Long rows of real numbers or integers go to radix.c. Everything
 * else gets the stable merge sort here, whose large halves and merges run as OpenMP tasks. */
#include "cpu/sort.h"
#include "base/integer.h"
#include "jit/host.h"

#define GS_PARTS 1
#define GS_BITS gs_u8
#include "cpu/leaves/number_order.h"
#define GS_BITS gs_u16
#include "cpu/leaves/number_order.h"
#define GS_BITS gs_u32
#include "cpu/leaves/number_order.h"
#define GS_BITS gs_u64
#include "cpu/leaves/number_order.h"
#undef GS_PARTS
#define GS_PARTS 2
#define GS_BITS gs_u32
#include "cpu/leaves/number_order.h"
#define GS_BITS gs_u64
#include "cpu/leaves/number_order.h"

enum {
    SHORT_RUN = 12,      /* up to this many keys are sorted by insertion */
    TASK_KEYS = 1 << 14, /* more than this are worth an OpenMP task */
    LEAST_RADIX = 96,    /* from this length of row on, the radix sort is faster */
    THREAD_SEARCHES = 1024
};

typedef struct comparer {
    const gs_order_leaves *leaves;
    const void *context;
} comparer;

/* The text that turns the user's comparison into leaves. */
static const char user_order[] =
    "typedef gs_t1 gs_own_item;\n"
    "GS_FN bool gs_own_before(const void *scalars, const gs_t1 *a, const gs_t1 *b) {\n"
    "gs_t0 result;\n"
    "gs_element(scalars, &result, GS_DESCENDING ? b : a, GS_DESCENDING ? a : b);\n"
    "return result;\n}\n"
    "#define GS_NAME(name) gs_own_##name\n#include \"gs_order_leaf.h\"\n"
    "extern const gs_order_leaves gs_entry\n"
    "__attribute__((alias(\"gs_own_leaves\"), visibility(\"default\")));\n";

static gs_status find_comparer(gs_call *call, const gs_order *order, comparer *found) {
    static const gs_order_leaves *const reals[] = {[1] = &gs_u8_1_leaves,
                                                   [2] = &gs_u16_1_leaves,
                                                   [4] = &gs_u32_1_leaves,
                                                   [8] = &gs_u64_1_leaves};
    const gs_job *job = order->comparison;
    if (!job) {
        found->context = &order->rule;
        if (order->dtype == GS_C64)
            found->leaves = &gs_u32_2_leaves;
        else if (order->dtype == GS_C128)
            found->leaves = &gs_u64_2_leaves;
        else
            found->leaves = reals[order->size];
        return GS_OK;
    }
    const char *text =
        gs_format(&call->arena, "%s%s%s#define GS_DESCENDING %d\n%s", job->declarations,
                  job->element, job->closing, order->rule.flip != 0, user_order);
    found->context = job->scalars;
    return gs_host_load(&call->arena, text, job->source, gs_cpu_isa()->flag,
                        (const void **)&found->leaves);
}

typedef struct sort_task {
    gs_task task;
    const gs_sorting *sorting;
    comparer comparer;
    gs_items spare;
} sort_task;

/* Merges two sorted runs into `out`. A long merge is cut in two at the middle of its longer run,
 * and at the matching position of the other. Every element then lands exactly once, even if the
 * comparison contradicts itself. */
static void merge(const sort_task *task, gs_items out, gs_items a, int64_t a_count, gs_items b,
                  int64_t b_count) {
    const gs_sorting *s = task->sorting;
    const comparer *c = &task->comparer;
    int64_t i = a_count;
    int64_t j = b_count / 2;
    if (a_count + b_count <= 2 * (int64_t)TASK_KEYS) {
        j = c->leaves->merge(out, a, &i, b, b_count, s->value_size, c->context);
        gs_items_copy(s, gs_items_at(s, out, i + j), gs_items_at(s, a, i), a_count - i);
        gs_items_copy(s, gs_items_at(s, out, a_count + j), gs_items_at(s, b, j), b_count - j);
        return;
    }
    if (a_count >= b_count) {
        i = a_count / 2;
        j = c->leaves->search(b.keys, b_count, gs_items_at(s, a, i).keys, false, c->context);
    } else {
        i = c->leaves->search(a.keys, a_count, gs_items_at(s, b, j).keys, true, c->context);
    }
#pragma omp task
    merge(task, out, a, i, b, j);
    merge(task, gs_items_at(s, out, i + j), gs_items_at(s, a, i), a_count - i, gs_items_at(s, b, j),
          b_count - j);
#pragma omp taskwait
}

/* Sorts `items`, with `other` as the second buffer. The result is in `other` if `into_other`,
 * and else in `items`. */
static void sort(const sort_task *task, gs_items items, gs_items other, int64_t count,
                 bool into_other) {
    const gs_sorting *s = task->sorting;
    const int64_t half = count / 2;
    if (count <= SHORT_RUN) {
        task->comparer.leaves->insert(items, count, s->value_size, task->comparer.context);
        gs_items_copy(s, other, items, into_other ? count : 0);
        return;
    }
    if (count > TASK_KEYS) {
#pragma omp task
        sort(task, items, other, half, !into_other);
    } else {
        sort(task, items, other, half, !into_other);
    }
    sort(task, gs_items_at(s, items, half), gs_items_at(s, other, half), count - half, !into_other);
    if (count > TASK_KEYS) {
#pragma omp taskwait
    }
    gs_items from = into_other ? items : other;
    merge(task, into_other ? other : items, from, half, gs_items_at(s, from, half), count - half);
}

static gs_status run_sort(const gs_task *base, gs_stream *stream) {
    const sort_task *task = (const sort_task *)base;
    const gs_sorting *s = task->sorting;
    const gs_rows *rows = &s->rows;
    /* Threads that get no row take the others' tasks. */
#pragma omp parallel for num_threads(gs_cpu_threads(stream, rows->count * rows->length / TASK_KEYS))
    for (int64_t row = 0; row < rows->count; row++) {
        gs_items dst = gs_sorted_row(s, row);
        gs_items_copy(s, dst, gs_unsorted_row(s, row, 0, rows->length), rows->length);
        sort(task, dst, gs_items_at(s, task->spare, row * rows->length), rows->length, false);
    }
    return GS_OK;
}

gs_status gs_cpu_sort(gs_call *call, const gs_sorting *sorting) {
    int64_t count = sorting->rows.count * sorting->rows.length;
    gs_items spare;
    GS_TRY(gs_call_scratch(call, count * sorting->order.size, &spare.keys));
    GS_TRY(gs_call_scratch(call, count * sorting->value_size, &spare.values));
    if (gs_order_has_radix(&sorting->order) && sorting->rows.length >= LEAST_RADIX)
        return gs_cpu_radix_sort(call, sorting, spare);
    sort_task *task = gs_call_task(call, sizeof *task, run_sort);
    if (!task)
        return GS_ERROR_MEMORY;
    task->sorting = sorting;
    task->spare = spare;
    return find_comparer(call, &sorting->order, &task->comparer);
}

typedef struct search_task {
    gs_task task;
    const gs_searching *searching;
    comparer comparer;
} search_task;

static gs_status run_search(const gs_task *base, gs_stream *stream) {
    const search_task *task = (const search_task *)base;
    const gs_searching *s = task->searching;
    const gs_queries *q = &s->queries;
#pragma omp parallel for num_threads(gs_cpu_threads(stream, q->count / THREAD_SEARCHES))
    for (int64_t k = 0; k < q->count; k++) {
        const char *value = q->values + k * s->order.size;
        int64_t position = task->comparer.leaves->search(q->sorted, q->length, value, s->right,
                                                         task->comparer.context);
        gs_store_integer(q->places + k * q->size, (int)q->size, position);
    }
    return GS_OK;
}

gs_status gs_cpu_search(gs_call *call, const gs_searching *searching) {
    search_task *task = gs_call_task(call, sizeof *task, run_search);
    if (!task)
        return GS_ERROR_MEMORY;
    task->searching = searching;
    return find_comparer(call, &searching->order, &task->comparer);
}
