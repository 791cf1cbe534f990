/* Infers the shape of a call whose arrays are all subscripted, as in "x[i] - x[0]". */
#ifndef GS_API_SPAN_H
#define GS_API_SPAN_H

#include "api/element.h"

/* Sets the shape of a translated element from the arrays that its indices subscript. If the code
 * uses no index, the shape has no dimensions. Fails if the shape is in doubt. */
gs_status gs_element_span(gs_element *element);

#endif
