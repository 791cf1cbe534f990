/* Gridstride: CUDA for plain C.
 *
 * These rules hold for every function unless its own comment says otherwise.
 *
 * Errors     A function returns GS_OK (0) or a status, and gs_last_error() names the cause. A call
 *            refused for its arguments has changed nothing, and handles it would return are NULL.
 * Blocking   Work is queued on the stream and may finish later. A failure on the device is returned
 *            by the next call that waits for the stream. The `cpu` device finishes its work
 *            inside the call.
 * Ownership  A handle returned through a pointer is yours to release; releasing NULL is fine, and
 *            so is releasing what queued work still uses. Strings, options and argument lists are
 *            only read during the call.
 * Aliasing   A destination may overlap the inputs: the result is as if they had been copied first.
 * Empty      Arrays with no elements are valid everywhere.
 * Threads    One thread at a time may use a stream or a plan. All else may be shared.
 */
#ifndef GRIDSTRIDE_H
#define GRIDSTRIDE_H

#include "gridstride/algorithm.h"
#include "gridstride/arg.h"
#include "gridstride/array.h"
#include "gridstride/base.h"
#include "gridstride/check.h"
#include "gridstride/kernel.h"
#include "gridstride/matmul.h"
#include "gridstride/move.h"
#include "gridstride/plan.h"
#include "gridstride/select.h"
#include "gridstride/sort.h"
#include "gridstride/stream.h"
#include "gridstride/window.h"

#endif
