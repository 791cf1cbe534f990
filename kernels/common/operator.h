/* A built-in operator of reductions and scans. The includer defines GS_OP, the operator;
 * GS_VALUE, the type of its values; and GS_NAME(name), which makes the names of what this file
 * defines:
 *
 *   acc                     the accumulator: a value, and for argmin and argmax also its position
 *   identity()              the accumulator that changes nothing
 *   lift(value, position)   turns an element into an accumulator
 *   combine(a, b)           combines two accumulators, of which `a` is the earlier
 */

#ifndef GS_FOLD_SUM
/* The values of the public gs_op_kind, as macros that #if can test. src/cuda/fold.c asserts that
 * they agree. */
#define GS_FOLD_SUM 1
#define GS_FOLD_PROD 2
#define GS_FOLD_MIN 3
#define GS_FOLD_MAX 4
#define GS_FOLD_ARGMIN 5
#define GS_FOLD_ARGMAX 6
#define GS_FOLD_ANY 7
#define GS_FOLD_ALL 8
#endif

#ifndef GS_OP
/* The includer wants only those values. */
#elif GS_OP == GS_FOLD_ARGMIN || GS_OP == GS_FOLD_ARGMAX

typedef struct {
    int64_t place;
    GS_VALUE value;
} GS_NAME(acc);

GS_FN GS_NAME(acc) GS_NAME(lift)(GS_VALUE value, int64_t position) {
    GS_NAME(acc) acc = {.place = position, .value = value};
    return acc;
}

GS_FN GS_NAME(acc) GS_NAME(identity)(void) {
    GS_VALUE worst =
        GS_OP == GS_FOLD_ARGMIN ? GS_OF(GS_VALUE, highest)() : GS_OF(GS_VALUE, lowest)();
    return GS_NAME(lift)(worst, -1);
}

/* Whether `a` is strictly better than `b`. NaN beats every number, as in NumPy. */
GS_FN bool GS_NAME(beats)(GS_VALUE a, GS_VALUE b) {
    bool better =
        GS_OP == GS_FOLD_ARGMIN ? GS_OF(GS_VALUE, less)(a, b) : GS_OF(GS_VALUE, less)(b, a);
    bool a_nan = GS_OF(GS_VALUE, is_nan)(a);
    bool b_nan = GS_OF(GS_VALUE, is_nan)(b);
    return better | (a_nan & !b_nan);
}

/* Ties go to the lower position, read as unsigned so that the identity's -1 always loses. */
GS_FN GS_NAME(acc) GS_NAME(combine)(GS_NAME(acc) a, GS_NAME(acc) b) {
    bool earlier = (uint64_t)b.place < (uint64_t)a.place;
    bool wins = GS_NAME(beats)(b.value, a.value);
    bool loses = GS_NAME(beats)(a.value, b.value);
    return (wins | (earlier & !loses)) ? b : a;
}

#else

typedef GS_VALUE GS_NAME(acc);

GS_FN GS_VALUE GS_NAME(lift)(GS_VALUE value, int64_t position) {
    (void)position;
    return value;
}

GS_FN GS_VALUE GS_NAME(identity)(void) {
#if GS_OP == GS_FOLD_SUM || GS_OP == GS_FOLD_PROD
    return GS_OF(GS_VALUE, of)(GS_OP == GS_FOLD_PROD);
#elif GS_OP == GS_FOLD_MIN
    return GS_OF(GS_VALUE, highest)();
#elif GS_OP == GS_FOLD_MAX
    return GS_OF(GS_VALUE, lowest)();
#else
    return GS_OP == GS_FOLD_ALL;
#endif
}

GS_FN GS_VALUE GS_NAME(combine)(GS_VALUE a, GS_VALUE b) {
#if GS_OP == GS_FOLD_SUM
    return GS_OF(GS_VALUE, add)(a, b);
#elif GS_OP == GS_FOLD_PROD
    return GS_OF(GS_VALUE, mul)(a, b);
#elif GS_OP == GS_FOLD_MIN
    return GS_OF(GS_VALUE, min)(a, b);
#elif GS_OP == GS_FOLD_MAX
    return GS_OF(GS_VALUE, max)(a, b);
#elif GS_OP == GS_FOLD_ANY
    return (a != 0) | (b != 0);
#else
    return (a != 0) & (b != 0);
#endif
}

#endif
