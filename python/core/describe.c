/* A cache of the types and shapes of expressions.
 *
 * A call with no `out` would parse its expression twice: once to find the result's type and shape,
 * and once to run it. So the latest answers to the first question are remembered. The GIL protects
 * the cache. */
#include "core.h"

enum { CACHE_ENTRIES = 32, KEY_BYTES = 512, NO_OPERATOR = -1 };

typedef struct cache_key {
    size_t length; /* more than KEY_BYTES if the key did not fit */
    char bytes[KEY_BYTES];
} cache_key;

typedef struct cache_entry {
    cache_key key;
    gs_dtype dtype;
    extents shape;
} cache_entry;

static cache_entry cache[CACHE_ENTRIES];

static void append(cache_key *key, const void *bytes, size_t length) {
    if (key->length + length <= KEY_BYTES)
        memcpy(key->bytes + key->length, bytes, length);
    key->length += length;
}

/* Makes a key of everything that the answer can depend on. Returns false if the answer cannot be
 * cached, because it involves a header or a struct, or the key is too long. */
static bool make_key(cache_key *key, const char *text, const arguments *args, const gs_op *op,
                     const gs_code_options *options) {
    const int op_kind = op ? (int)op->kind : NO_OPERATOR;
    key->length = 0;
    append(key, &op_kind, sizeof op_kind);
    append(key, text, strlen(text) + 1);
    for (const gs_arg *arg = args->each; arg < args->each + args->count; arg++) {
        const gs_array *array = arg->kind == GS_ARG_ARRAY ? arg->pointer : NULL;
        const gs_dtype dtype = array ? gs_array_dtype(array) : arg->dtype;
        const int64_t ndim_or_value = array ? gs_array_ndim(array) : arg->integer;
        if (arg->type || dtype == GS_STRUCT)
            return false;
        const int64_t facts[] = {arg->kind, dtype, ndim_or_value};
        append(key, arg->name, strlen(arg->name) + 1);
        append(key, facts, sizeof facts);
        if (array)
            append(key, gs_array_shape(array), (size_t)ndim_or_value * sizeof(int64_t));
    }
    return !options->header && key->length <= KEY_BYTES;
}

static const cache_entry *look_up(const cache_key *key) {
    for (const cache_entry *entry = cache; entry < cache + CACHE_ENTRIES; entry++)
        if (entry->key.length == key->length &&
            memcmp(entry->key.bytes, key->bytes, key->length) == 0)
            return entry;
    return NULL;
}

bool describe_map(gs_dtype *dtype, extents *shape, const char *text, const arguments *args,
                  const gs_op *op, const gs_code_options *options) {
    static unsigned oldest;
    cache_key key;
    const bool is_cacheable = make_key(&key, text, args, op, options);
    const cache_entry *known = is_cacheable ? look_up(&key) : NULL;
    if (known) {
        *dtype = known->dtype;
        *shape = known->shape;
        return true;
    }
    gs_status status;
    if (op)
        status = gs_map_fold_result(dtype, &shape->count, shape->each, text, args->each,
                                    args->count, op, options);
    else
        status = gs_map_result(dtype, &shape->count, shape->each, text, args->each, args->count,
                               options);
    if (!succeeded(status))
        return false;
    if (is_cacheable)
        cache[oldest++ % CACHE_ENTRIES] =
            (cache_entry){.key = key, .dtype = *dtype, .shape = *shape};
    return true;
}
