/* What the checker keeps beside each allocation and shared variable. */
#ifndef GS_ANALYSIS_SHADOW_H
#define GS_ANALYSIS_SHADOW_H

#include "analysis/streams.h"

#include <sys/queue.h>

enum { CHK_CHUNK_BITS = 10, CHK_CHUNK = 1 << CHK_CHUNK_BITS, CHK_GUARDS = 16 };

/* A granule's history is its latest plain write, two reads, and two atomic writes. */
enum { CHK_WRITE, CHK_READS, CHK_ATOMICS = CHK_READS + 2, CHK_PLANES = CHK_ATOMICS + 2 };

/* A kilobyte. All its arrays are made when they are first needed. */
typedef struct chk_chunk {
    uint32_t *planes[CHK_PLANES]; /* a cell for each granule: see stamp.h */
    uint16_t *words;            /* which bytes are undefined, where only some are: see written.c */
    uint32_t next_with_history; /* 1 + its index */
    uint16_t undefined_words;
    uint8_t shift; /* a granule is as large as the smallest access has been */
    bool has_history : 1, is_flipped : 1; /* the second: defined or not, unlike at first */
} chk_chunk;

/* Bytes that the host may not use until it has waited for some work. */
typedef struct chk_guard {
    uint64_t low, high;
    const chk_work *work;
    bool is_written;
} chk_guard;

/* A call by the host or by a kernel; or neither, if it is not known. */
typedef struct chk_moment {
    chk_host_call *by_host;
    const chk_trail *in_kernel;
} chk_moment;

typedef struct chk_memory {
    uint64_t start, size;
    uint64_t base; /* of chunk 0: `start`, rounded down to the widest access */
    chk_chunk *chunks;
    bool starts_defined;
    uint64_t undefined_chunks;
    uint32_t first_with_history;
    struct chk_memory *next_with_history, **link_with_history;

    /* Of a shared variable. */
    bool is_shared, has_logged_reads;
    uint64_t written_at;

    /* Of an allocation. */
    sim_allocation *allocation; /* until it is freed */
    gsim_memory kind;
    const char *name;
    uint64_t number;
    chk_moment allocated, freed;
    chk_step allocated_in; /* its stream, if it is from a pool */
    sim_point freed_in;    /* if a free of it has been queued */
    bool is_freed, is_hosts, can_be_guarded;
    struct chk_memory *earlier, *later; /* among the live, or among the freed */

    /* Of one that the host can use. The first two are for the work at hand: read, and written. */
    chk_guard touched[2], *guards;
    int guard_count;
    bool has_open_pages; /* a fault has opened one that a guard covers */
    TAILQ_ENTRY(chk_memory) among_touched, among_guarded;
} chk_memory;

/* shadow.c */
void chk_memory_open(chk_memory *m, uint64_t start, uint64_t size, bool is_defined);
void chk_memory_close(chk_memory *m);
uint64_t chk_chunk_count(const chk_memory *m);

/* Gives the chunk granules of at most 2^shift bytes. */
void chk_refine(chk_memory *m, chk_chunk *c, unsigned shift);
uint32_t *chk_make_plane(chk_chunk *c, int plane);
void chk_forget_history(void);

/* All the cells there are, and a way to visit them. */
extern uint64_t chk_cell_count;
void chk_each_plane(void (*visit)(uint32_t *cells, uint32_t count, void *data), void *data);

static inline chk_chunk *chk_chunk_at(const chk_memory *m, uint64_t address) {
    return &m->chunks[(address - m->base) >> CHK_CHUNK_BITS];
}

static inline uint32_t chk_within_chunk(const chk_memory *m, uint64_t address) {
    return (uint32_t)(address - m->base) % CHK_CHUNK;
}

/* allocation.c. One that was made before the checks began counts as defined. */
chk_memory *chk_allocated(sim_allocation *a, bool is_new);
chk_memory *chk_record_of(sim_allocation *a);
void chk_freed(chk_memory *m);

/* For when the checks end, since nothing is seen from then on. */
void chk_forget_allocations(void);

/* For an array of the `cpu` device, which is known only while a launch uses it. */
chk_memory *chk_borrowed(const sim_region *region);
void chk_return_borrowed(void);

/* The allocation, live or lately freed, that holds the address; or failing that, the nearest. */
chk_memory *chk_memory_at(uint64_t address);
chk_memory *chk_memory_near(uint64_t address);

/* The live ones, through `later`. */
chk_memory *chk_first_allocation(void);
uint64_t chk_allocation_count(void);

#endif
