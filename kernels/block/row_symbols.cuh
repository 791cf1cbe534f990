/* The symbols of a row program in a thread's registers; src/core/rows.h says what symbols and
 * phases are. A thread has one copy of each symbol of its row, and some packs of those that vary
 * along it. Besides the macros of geometry.cuh, the planner defines:
 *
 *   GS_PACK               the elements in a pack, which lies along the last dimension
 *   GS_RAGGED             1 if a pack can be partly full
 *   GS_ROW_SYMBOLS(X)     X(number, role) for each symbol of a row. A local variable's role is 0.
 *   GS_PACK_SYMBOLS(X)    X(number, ...) for each of the others, as gs_pack_symbol takes them
 *   GS_ARGUMENTS          `, GS_OF_ROW(number)` or `, GS_OF_PACK(number)` for every symbol
 *   GS_FOLDS(X)           X(number, step, term, total, combine, identity) for each fold
 */
#pragma once
#include "geometry.cuh"
#include "modes.h"
#include "prefetch.cuh"

/* A T that can be assigned even if it is an array. */
template <class T>
struct gs_box {
    T value;
};

/* The elements [first, end) of a pack exist. */
struct gs_range {
    int first, end;

    __forceinline__ bool is_full() const {
        return first <= 0 && end >= GS_PACK;
    }

    __forceinline__ bool has(int k) const {
        return first <= k && k < end;
    }
};

/* Calls visit(k) for each element in the range. A full pack has no tests. */
GS_FN void gs_for_range(gs_range range, auto visit) {
    if (range.is_full()) {
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            visit(k);
    } else if constexpr (GS_RAGGED) {
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (range.has(k))
                visit(k);
    }
}

/* The value of an index operand, `k` elements along the row from `offsets`. */
template <int NUMBER>
GS_FN int64_t gs_index_at(const gs_geometry &geometry, const gs_offsets &offsets, int k) {
    const auto &operand = geometry.operands[NUMBER];
    return (gs_index)((gs_index)(uint64_t)operand.data + (gs_index)offsets.of[NUMBER] +
                      k * (gs_index)operand.strides[GS_NDIM - 1]);
}

template <class T, int NUMBER, int ROLE>
struct gs_row_symbol {
    T value;

    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets) {
        if constexpr (ROLE == GS_INDEX)
            value = gs_index_at<NUMBER>(geometry, offsets, 0);
        else if constexpr (ROLE & GS_READ)
            value = *(const T *)(geometry.operands[NUMBER].data + offsets.of[NUMBER]);
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets) const {
        if constexpr (ROLE & GS_WRITE)
            *(T *)(geometry.operands[NUMBER].data + offsets.of[NUMBER]) = value;
    }
};

/* A pack of one symbol.
 *
 *   LOADS, STORES   the phases that need it, and that give it
 *   N               GS_PACK, or 1 for an operand that does not move along the pack
 *   ALIGNMENT       the size of the accesses that move a full pack of an operand
 *   IS_SHARED       all rows have the same values, so they come from the cache
 *   SPILL_AT        the bytes of the spilled variables before this one, or -1 if it is not one
 */
template <class T, int NUMBER, int ROLE, uint64_t LOADS, uint64_t STORES, int N, int ALIGNMENT,
          bool IS_SHARED, int SPILL_AT>
struct gs_pack_symbol {
    typedef gs_box<T> box;
    gs_pack<box, N, ALIGNMENT> pack;

    __forceinline__ T *element(int k) {
        return &pack.at[N > 1 ? k : 0].value;
    }

    /* Loads an operand that one of the phases RUN needs, unless one of the phases DONE has. With
     * PARTLY it loads only a pack that is partly full, and otherwise only a full one. */
    template <uint64_t RUN, uint64_t DONE, bool SHARED, bool PARTLY>
    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets,
                              gs_range range) {
        if constexpr (ROLE && (LOADS & RUN) && !(LOADS & DONE) && SHARED == IS_SHARED) {
            const char *address = geometry.operands[NUMBER].data + offsets.of[NUMBER];
            if constexpr (ROLE == GS_INDEX) {
#pragma unroll
                for (int k = 0; k < N; k++)
                    *element(k) = gs_index_at<NUMBER>(geometry, offsets, k);
            } else if constexpr (PARTLY) {
                if (N > 1 && !range.is_full())
                    gs_for_range(range, [&](int k) { pack.at[k % N] = ((const box *)address)[k]; });
            } else if (N == 1 ? range.end > 0 : range.is_full()) {
                pack.load(address, N);
            }
        }
    }

    template <uint64_t RUN>
    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets,
                               gs_range range) const {
        if constexpr (ROLE && (STORES & RUN)) {
            char *address = geometry.operands[NUMBER].data + offsets.of[NUMBER];
            if (N == 1 ? range.end > 0 : range.is_full())
                pack.store(address, N);
            else if constexpr (N > 1)
                gs_for_range(range, [&](int k) { ((box *)address)[k] = pack.at[k]; });
        }
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_offsets &offsets) const {
        if constexpr ((ROLE & GS_READ) && !IS_SHARED && N == GS_PACK)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(geometry.operands[NUMBER].data +
                                                          offsets.of[NUMBER]));
    }

    __forceinline__ void prefetch_in_bulk(const gs_geometry &geometry, const gs_offsets &offsets,
                                          unsigned count) const {
        if constexpr ((ROLE & GS_READ) && !IS_SHARED && N == GS_PACK)
            gs_prefetch_in_bulk(geometry.operands[NUMBER].data + offsets.of[NUMBER],
                                count * sizeof(T));
    }

    /* Moves a variable to or from `tile`, which has each spilled variable of `count` elements in
     * turn. The threads' elements are interleaved there, and this pack is a thread's number u. */
    template <uint64_t RUN, bool SAVES>
    __forceinline__ void spill(char *tile, size_t count, int u) {
        if constexpr (SPILL_AT >= 0 && ((SAVES ? STORES : LOADS) & RUN)) {
            box *own = (box *)(tile + SPILL_AT * count) + u * N * GS_THREADS + threadIdx.x;
#pragma unroll
            for (int k = 0; k < N; k++) {
                if constexpr (SAVES)
                    own[k * GS_THREADS] = pack.at[k];
                else
                    pack.at[k] = own[k * GS_THREADS];
            }
        }
    }
};

#define GS_DECLARE_ROW(n, role) gs_row_symbol<gs_t##n, n, role> symbol##n;
#define GS_LOAD_ROW(n, role) symbol##n.load(geometry, offsets);
#define GS_STORE_ROW(n, role) symbol##n.store(geometry, offsets);
#define GS_WRITES(n, role) || ((role)&GS_WRITE)

struct gs_row_symbols {
    GS_ROW_SYMBOLS(GS_DECLARE_ROW)
    static constexpr bool HAS_OUTPUTS = false GS_ROW_SYMBOLS(GS_WRITES);

    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets) {
        GS_ROW_SYMBOLS(GS_LOAD_ROW);
    }

    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets) const {
        GS_ROW_SYMBOLS(GS_STORE_ROW)
    }
};

#define GS_DECLARE_PACK(n, ...) gs_pack_symbol<gs_t##n, n, __VA_ARGS__> symbol##n;
#define GS_LOAD_PACK(n, ...) symbol##n.load<RUN, DONE, SHARED, PARTLY>(geometry, offsets, range);
#define GS_STORE_PACK(n, ...) symbol##n.store<RUN>(geometry, offsets, range);
#define GS_PREFETCH_PACK(n, ...) symbol##n.prefetch(geometry, offsets);
#define GS_PREFETCH_IN_BULK(n, ...) symbol##n.prefetch_in_bulk(geometry, offsets, count);
#define GS_SPILL_PACK(n, ...) symbol##n.spill<RUN, SAVES>(tile, count, u);
#define GS_OF_ROW(n) &row.symbol##n.value
#define GS_OF_PACK(n) symbol##n.element(k)

struct gs_pack_symbols {
    GS_PACK_SYMBOLS(GS_DECLARE_PACK)

    template <uint64_t RUN, uint64_t DONE, bool SHARED, bool PARTLY>
    __forceinline__ void load(const gs_geometry &geometry, const gs_offsets &offsets,
                              gs_range range) {
        GS_PACK_SYMBOLS(GS_LOAD_PACK)
    }

    template <uint64_t RUN>
    __forceinline__ void store(const gs_geometry &geometry, const gs_offsets &offsets,
                               gs_range range) const {
        GS_PACK_SYMBOLS(GS_STORE_PACK);
    }

    __forceinline__ void prefetch(const gs_geometry &geometry, const gs_offsets &offsets) const {
        GS_PACK_SYMBOLS(GS_PREFETCH_PACK)}

    __forceinline__ void prefetch_in_bulk(const gs_geometry &geometry, const gs_offsets &offsets,
                                          unsigned count) const {
        GS_PACK_SYMBOLS(GS_PREFETCH_IN_BULK)
    }

    template <uint64_t RUN, bool SAVES>
    __forceinline__ void spill(char *tile, size_t count, int u) {
        GS_PACK_SYMBOLS(GS_SPILL_PACK);
    }

    /* Runs a phase on element k. */
    __forceinline__ void compute(const gs_scalars &scalars, gs_row_symbols &row, int k, int phase) {
        gs_element(&scalars GS_ARGUMENTS, phase);
    }
};

/* Each fold is a type. Its running totals are kept in spare copies of the row's symbols. */
#define GS_DECLARE_FOLD(n, step, term_symbol, total_symbol, function, start)                       \
    struct gs_fold##n {                                                                            \
        typedef gs_t##total_symbol type;                                                           \
        static constexpr int NUMBER = n;                                                           \
        GS_FN type identity() {                                                                    \
            return start;                                                                          \
        }                                                                                          \
        GS_FN type combine(type a, type b) {                                                       \
            return function(a, b);                                                                 \
        }                                                                                          \
        GS_FN type term(gs_pack_symbols &pack, int k) {                                            \
            return *pack.symbol##term_symbol.element(k);                                           \
        }                                                                                          \
        GS_FN type &total(gs_row_symbols &row) {                                                   \
            return row.symbol##total_symbol.value;                                                 \
        }                                                                                          \
    };
GS_FOLDS(GS_DECLARE_FOLD)

#define GS_VISIT_FOLD(n, step, ...)                                                                \
    if constexpr (step == STEP)                                                                    \
        visit(gs_fold##n());

/* Calls visit(fold) for each fold of a step. */
template <int STEP>
GS_FN void gs_for_folds(auto visit) {
    GS_FOLDS(GS_VISIT_FOLD)
}

template <int STEP>
GS_FN void gs_clear_totals(gs_row_symbols &totals) {
    gs_for_folds<STEP>([&](auto fold) { fold.total(totals) = fold.identity(); });
}

template <int STEP>
GS_FN void gs_add_totals(gs_row_symbols &totals, gs_row_symbols &more) {
    gs_for_folds<STEP>([&](auto fold) {
        fold.total(totals) = fold.combine(fold.total(totals), fold.total(more));
    });
}
