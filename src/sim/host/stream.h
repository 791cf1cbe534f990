/* Streams, and the handles by which a program names them.
 *
 * Every function here needs the device's lock, unless it says otherwise. */
#ifndef GS_SIM_HOST_STREAM_H
#define GS_SIM_HOST_STREAM_H

#include "sim/observer.h"
#include "sim/sim_graph.h"

#include <sys/queue.h>

/* Once it has a code, the streams that share it drop their launches and copies. */
typedef struct sim_failure {
    atomic_int code;
    char message[2048];
} sim_failure;

/* Commands, linked by `next_in_list`. `last` means nothing while `first` is NULL. */
typedef struct sim_command_list {
    struct sim_command *first, *last;
} sim_command_list;

/* No call visits every stream, since a program may have many thousands. Each visits one of these
 * lists, which hold a reference to their streams. */
typedef enum sim_stream_list {
    SIM_BUSY,     /* it has commands left */
    SIM_WOKEN,    /* its first command may be able to start */
    SIM_UNWAITED, /* it has commands that the host has not waited for */
    SIM_UNJOINED, /* it is blocking, and has commands that the default stream has not waited for */
    SIM_STREAM_LISTS
} sim_stream_list;

/* How often a query has been told "not ready" only because nothing promises that it is ready. */
typedef struct sim_refusals {
    uint64_t count; /* how many of the stream's commands the latest query asked about */
    unsigned of_same_count;
    unsigned in_all;
} sim_refusals;

struct gsim_origin {
    sim_host_stack stack;
};

struct gsim_stream {
    gsim_device *device;
    gsim_stream_info info;
    sim_failure *failure;
    int references; /* the user's, and those of lists, events and waits */

    uint64_t submitted, completed;    /* counts of commands */
    struct sim_command *first, *last; /* those not completed, linked by `next` */
    uint64_t default_awaited; /* how many of the default stream's commands this one waits for */

    /* Other streams' commands that wait for this one, and the least count that one of them needs.
     */
    sim_command_list dependants;
    uint64_t least_needed;

    /* On a track: the node that is being queued, and the call that added it, or NULL. */
    gsim_node node;
    const gsim_origin *origin;

    sim_refusals refusals;
    bool is_listed[SIM_STREAM_LISTS];
    TAILQ_ENTRY(gsim_stream) links[SIM_STREAM_LISTS];
};

enum { SIM_QUARANTINED_HANDLES = 4096 };

/* A device's streams and events. The trees are tsearch's, ordered by sim_compare_pointers. */
typedef struct sim_streams {
    gsim_stream *default_stream; /* made on first use */
    void *created;               /* the tree of streams that the program has not destroyed */
    void *per_thread;            /* the tree of threads' own default streams */
    void *events;                /* the tree of events that the program has not destroyed */
    pthread_key_t per_thread_key;
    bool has_key;
    uint64_t latest_id;
    TAILQ_HEAD(, gsim_stream) lists[SIM_STREAM_LISTS];

    void *quarantine[SIM_QUARANTINED_HANDLES]; /* see sim_discard_handle */
    size_t discarded;
} sim_streams;

static inline sim_point sim_point_in(const gsim_stream *stream, uint64_t count) {
    return (sim_point){.stream = stream->info.id, .count = count};
}

/* For a new device. It needs no lock. */
void sim_streams_init(sim_streams *streams);

/* For a device that is being destroyed, and has no threads left. It needs no lock. */
void sim_streams_destroy(gsim_device *device);

/* Makes a stream with one reference and no handle. NULL if memory has run out. */
gsim_stream *sim_stream_make(gsim_device *device, unsigned flags, sim_failure *failure);
void sim_stream_release(gsim_stream *stream);

/* Does nothing if the stream is in that list already. */
void sim_list_add(sim_stream_list list, gsim_stream *stream);

/* Does nothing if the stream is not in that list. */
void sim_list_remove(sim_stream_list list, gsim_stream *stream);

/* Destroys every stream that the program has created. */
void sim_destroy_created_streams(gsim_device *device);

int sim_compare_pointers(const void *a, const void *b);

/* Frees a stream or an event much later, so that a stale handle does not soon name a new one. */
void sim_discard_handle(gsim_device *device, void *handle);

#endif
