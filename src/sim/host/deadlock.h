/* Finding deadlocks in which threads spin.
 *
 * Every function here needs the device's lock, unless it says otherwise. */
#ifndef GS_SIM_HOST_DEADLOCK_H
#define GS_SIM_HOST_DEADLOCK_H

#include "sim/state.h"

/* Memory may have changed, so all that is known of repeating states is void. */
void sim_note_progress(gsim_device *device);

/* The hash of a cluster's state after a slice, or 0 if it has not been quiet for long enough
 * to be of interest. It needs no lock. */
uint64_t sim_hash_if_quiet(const sim_cluster *cluster, bool has_spun);

/* Takes that hash, and says whether the cluster has come back to a state that it had. */
bool sim_has_repeated(sim_cluster *cluster, uint64_t hash);

/* Whether every resident block is certain to wait until something outside the blocks acts, and no
 * other thread of the host could be about to. It is for a serial schedule. */
bool sim_all_blocks_repeat(const gsim_device *device);

/* Whether every resident block repeats, and the host has waited for so long that it is not going
 * to help. */
bool sim_is_deadlocked(const gsim_device *device);

#endif
