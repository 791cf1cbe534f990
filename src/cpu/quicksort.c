/* The upper levels of the quicksort of words; leaves/word_type.h has the lower ones. The two sides
 * of a partition become separate tasks. While there are fewer sides than threads, the threads also
 * share each partition. See quicksort.h.
 *
 * Highway's VQSort is about as fast on one thread, but cannot share a row among threads.
 * docs/sorting.md has the measurements. */
#include "cpu/quicksort.h"
#include "base/integer.h"

#include <omp.h>
#include <pthread.h>

GS_DECLARE_LEAVES(gs_sort_leaves, gs_sort_leaves);

uint8_t gs_partition_table[1 << GS_TABLE_LANES][GS_TABLE_LANES];

static void fill_partition_table(void) {
    for (unsigned set = 0; set < 1 << GS_TABLE_LANES; set++) {
        int inside = 0;
        int outside = __builtin_popcount(set);
        for (int lane = 0; lane < GS_TABLE_LANES; lane++)
            gs_partition_table[set][set >> lane & 1 ? inside++ : outside++] = (uint8_t)lane;
    }
}

const gs_sort_leaves *gs_vector_sort_leaves(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const gs_sort_leaves *leaves = GS_LEAVES(gs_sort_leaves);
    pthread_once(&once, fill_partition_table);
    return leaves->words[sizeof(int32_t)] ? leaves : NULL;
}

void gs_in_shares(void (*work)(void *context, int64_t first, int64_t end), void *context,
                  int64_t count) {
    enum { SHARES_PER_THREAD = 4 };
    if (count < 2 * (int64_t)GS_SORT_SHARE) {
        work(context, 0, count);
        return;
    }
    const int64_t most = (int64_t)SHARES_PER_THREAD * omp_get_num_threads();
    const int64_t each = gs_ceil_div(count, gs_smaller(count / GS_SORT_SHARE, most));
    for (int64_t first = 0; first < count; first += each) {
#pragma omp task firstprivate(work) /* clang 14 crashes if that is left implicit */
        work(context, first, gs_smaller(first + each, count));
    }
#pragma omp taskwait
}

typedef struct sorter {
    const gs_word_leaves *leaves;
    int size;
    int64_t share; /* the words of the whole sort, divided by the threads */
} sorter;

/* `context` is the addresses of two disjoint stretches of bytes. */
static void swap_bytes(void *context, int64_t first, int64_t end) {
    char *restrict a = ((char **)context)[0];
    char *restrict b = ((char **)context)[1];
    for (int64_t k = first; k < end; k++) {
        const char kept = a[k];
        a[k] = b[k];
        b[k] = kept;
    }
}

/* Partitions two halves at once. The first's greater words are then swapped with the second's
 * lesser ones, as far as they are in each other's way. */
static int64_t partition(const sorter *s, char *words, int64_t count, int64_t pivot) {
    if (count < s->share + s->share / 2 || count < 4 * (int64_t)GS_SORT_SHARE)
        return s->leaves->partition(words, count, pivot);
    const int64_t half = count / 2;
    int64_t less[2];
#pragma omp taskgroup
    {
#pragma omp task shared(less)
        less[0] = partition(s, words, half, pivot);
        less[1] = partition(s, words + half * s->size, count - half, pivot);
    }
    const int64_t misplaced = gs_smaller(half - less[0], less[1]);
    char *stretches[2] = {words + less[0] * s->size,
                          words + (half + less[1] - misplaced) * s->size};
    gs_in_shares(swap_bytes, stretches, misplaced * s->size);
    return less[0] + less[1];
}

/* Returns before the tasks that it starts have ended. */
static void sort(const sorter *s, gs_word_range range) {
    enum { TASKS_PER_THREAD = 16 };
    const int64_t least = gs_larger(GS_SORT_SHARE, s->share / TASKS_PER_THREAD);
    while (range.count > least && range.low < range.high) {
        const int64_t pivot = s->leaves->pivot(&range);
        const int64_t less = partition(s, range.words, range.count, pivot);
        const gs_word_range shorter = gs_word_range_cut(&range, s->size, pivot, less);
#pragma omp task
        sort(s, shorter);
    }
    s->leaves->sort(range);
}

void gs_quicksort(const gs_sort_leaves *leaves, char *words, int64_t count, int size) {
    const gs_word_leaves *own = leaves->words[size];
    const int64_t highest = size == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    const gs_word_range range = {.words = words,
                                 .count = count,
                                 .low = -highest - 1,
                                 .high = highest,
                                 .samples = 2 * gs_log2_ceil(count)};
    if (count > GS_LEAST_PARTITION && own->ascend(words, count))
        return;
    if (count <= GS_SORT_SHARE || omp_get_num_threads() == 1) {
        own->sort(range);
        return;
    }
    const sorter s = {.leaves = own, .size = size, .share = count / omp_get_num_threads()};
#pragma omp taskgroup
    sort(&s, range);
}
