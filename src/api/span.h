/* The shape of a call whose arrays are all subscripted, as in "x[i] - x[0]". */
#ifndef GS_API_SPAN_H
#define GS_API_SPAN_H

#include "api/element.h"

/* Sets the shape of a translated element from what its indices subscript, if it uses any. */
gs_status gs_element_span(gs_element *element);

#endif
