/* Reads CPython's frames through its stable ABI. The functions are looked up in the process, so the
 * library never links to Python.
 *
 * The state here is the process's and not a checker's. There is one interpreter, and a line is
 * noted with no lock held, when a checker might be in the middle of being destroyed. */
#include "analysis/core/script.h"

#include "base/dict.h"
#include "base/library.h"
#include "source/path.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

typedef struct python_api {
    int (*is_initialized)(void);
    void *(*this_thread_state)(void);
    int (*take_lock)(void);
    void (*release_lock)(int state);
    void (*set_error_aside)(void **type, void **value, void **traceback);
    void (*restore_error)(void *type, void *value, void *traceback);
    void *(*current_frame)(void);
    void *(*attribute)(void *object, const char *name);
    const char *(*as_utf8)(void *string);
    int (*line_of)(void *frame);
    void (*retain)(void *object);
    void (*release)(void *object);
    void *none;
} python_api;

static struct {
    pthread_once_t once;
    bool is_present;
    python_api api;

    /* From each path to a lasting copy if it is the user's, and otherwise to "". The interpreter's
     * lock protects these. */
    gs_arena arena;
    gs_dict paths;
} python = {.once = PTHREAD_ONCE_INIT, .paths.arena = &python.arena};

static _Thread_local chk_script_line latest_line;

static void look_for_python(void) {
    static const gs_symbol symbols[] = {
        {"Py_IsInitialized", offsetof(python_api, is_initialized)},
        {"PyGILState_GetThisThreadState", offsetof(python_api, this_thread_state)},
        {"PyGILState_Ensure", offsetof(python_api, take_lock)},
        {"PyGILState_Release", offsetof(python_api, release_lock)},
        {"PyErr_Fetch", offsetof(python_api, set_error_aside)},
        {"PyErr_Restore", offsetof(python_api, restore_error)},
        {"PyEval_GetFrame", offsetof(python_api, current_frame)},
        {"PyObject_GetAttrString", offsetof(python_api, attribute)},
        {"PyUnicode_AsUTF8", offsetof(python_api, as_utf8)},
        {"PyFrame_GetLineNumber", offsetof(python_api, line_of)},
        {"Py_IncRef", offsetof(python_api, retain)},
        {"Py_DecRef", offsetof(python_api, release)},
        {"_Py_NoneStruct", offsetof(python_api, none)}};
    const char *missing = gs_library_bind(RTLD_DEFAULT, symbols, GS_LENGTH(symbols), &python.api);
    python.is_present = !missing;
}

/* A lasting copy of the path if it is the user's own, or NULL. */
static const char *keep_users_path(const char *path) {
    const char *known = gs_dict_get(&python.paths, path);
    if (!known) {
        const char *copy = gs_format(&python.arena, "%s", path);
        known = source_is_users_file(path) ? copy : "";
        gs_dict_set(&python.paths, copy, strlen(copy), 0, known);
    }
    return *known ? known : NULL;
}

/* Trades a reference to an object for one to its attribute. The object may be NULL. */
static void *follow(void *object, const char *name) {
    void *attribute = object ? python.api.attribute(object, name) : NULL;
    python.api.release(object);
    return attribute;
}

/* The file of the frame's code if it is the user's own, or NULL. */
static const char *users_file_of(void *frame) {
    void *name = follow(python.api.attribute(frame, "f_code"), "co_filename");
    const char *path = name ? python.api.as_utf8(name) : NULL;
    const char *kept = path ? keep_users_path(path) : NULL;
    python.api.release(name);
    return kept;
}

static void find_line(void) {
    void *frame = python.api.current_frame();
    python.api.retain(frame);
    while (frame && frame != python.api.none && !latest_line.line) {
        const char *file = users_file_of(frame);
        if (file)
            latest_line =
                (chk_script_line){.file = file, .line = (uint64_t)python.api.line_of(frame)};
        frame = follow(frame, "f_back");
    }
    python.api.release(frame);
}

void chk_note_script_line(void) {
    pthread_once(&python.once, look_for_python);
    if (!python.is_present)
        return;
    latest_line = (chk_script_line){.file = "(Python)"};
    if (!python.api.is_initialized() || !python.api.this_thread_state())
        return;
    void *type;
    void *value;
    void *traceback;
    const int state = python.api.take_lock();
    python.api.set_error_aside(&type, &value, &traceback);
    find_line();
    python.api.restore_error(type, value, traceback);
    python.api.release_lock(state);
}

chk_script_line chk_latest_script_line(void) {
    return latest_line;
}
