/* A parallel loop with atomics. It throws two dice ten million times, and prints how often each
 * total from 2 to 12 came up, in thirty-sixths. */
#include "check.h"

int main(void) {
    enum { THROWS = 10000000 };
    gs_stream *s;
    gs_array *dice, *counts;
    int host[13] = {0};
    check(gs_stream_create(&s, NULL, NULL));
    check(gs_array_create(s, &dice, GS_U8, GS_SHAPE(THROWS, 2), NULL));
    check(gs_array_from_host(s, &counts, host, GS_I32, GS_SHAPE(13), NULL));
    check(gs_random_integers(s, dice, 42, 1, 6, NULL));
    check(gs_parallel_for(s, THROWS, "atomicAdd(&counts[dice[2 * i] + dice[2 * i + 1]], 1);",
                          GS_ARGS(gs_arg_array("dice", dice), gs_arg_array("counts", counts)),
                          NULL));
    check(gs_array_read(s, host, sizeof host, counts));
    for (int total = 2; total <= 12; total++)
        printf("%.1f%c", 36.0 * host[total] / THROWS, total < 12 ? ' ' : '\n');

    gs_array_release(dice);
    gs_array_release(counts);
    gs_stream_release(s);
    return 0;
}
