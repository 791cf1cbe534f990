/* Queries, which ask whether commands are done and do not wait for them. */
#ifndef GS_SIM_HOST_QUERY_H
#define GS_SIM_HOST_QUERY_H

#include "sim/host/stream.h"

/* Whether a query about the stream's first `count` commands is to be told "not ready". `refusals`
 * belongs to the stream or event that was asked about. It needs the device's lock. */
bool sim_is_unready(const gsim_stream *stream, uint64_t count, sim_refusals *refusals);

#endif
