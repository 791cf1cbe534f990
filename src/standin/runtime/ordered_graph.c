/* Capturing streams, and launching graphs. This file is built twice: see standin/per_thread.h. */
#include "standin/runtime/spelling.h"

#include "standin/capture_calls.h"
