/* Finding types and vectors' elements by their spellings. */
#include "ptx/types.h"

#include <string.h>

ptx_type ptx_type_named(const char *name, size_t length) {
    for (ptx_type type = PTX_NO_TYPE + 1; type < PTX_TYPE_COUNT; type++) {
        const char *each = ptx_types[type].name;
        if (*each == *name && strncmp(each, name, length) == 0 && !each[length])
            return type;
    }
    return PTX_NO_TYPE;
}

int ptx_element_named(const char *selector) {
    static const char *const selectors[][2] = {
        {".x", ".r"}, {".y", ".g"}, {".z", ".b"}, {".w", ".a"}};
    for (int k = 0; k < 4; k++)
        if (strcmp(selector, selectors[k][0]) == 0 || strcmp(selector, selectors[k][1]) == 0)
            return k;
    return -1;
}
