/* Where in a Python script the host is. The machine's own stack would only show the interpreter.
 * These functions of Python's stable ABI are looked up in the process, so we never link to it. */
#include "base/library.h"
#include "sim/observer.h"
#include "source/path.h"

#include <dlfcn.h>

typedef struct python {
    int (*is_running)(void);
    void *(*own_state)(void);
    int (*lock)(void);
    void (*unlock)(int state);
    void (*set_error_aside)(void **type, void **value, void **trace);
    void (*restore_error)(void *type, void *value, void *trace);
    void *(*frame)(void);
    void *(*attribute)(void *object, const char *name);
    const char *(*text)(void *string);
    int (*line)(void *frame);
    void (*retain)(void *object), (*release)(void *object);
    void *none;
} python;

static python py;
static bool has_python;
static _Thread_local sim_script_line latest;

static void look_for_python(void) {
    static const gs_symbol symbols[] = {
        {"Py_IsInitialized", offsetof(python, is_running)},
        {"PyGILState_GetThisThreadState", offsetof(python, own_state)},
        {"PyGILState_Ensure", offsetof(python, lock)},
        {"PyGILState_Release", offsetof(python, unlock)},
        {"PyErr_Fetch", offsetof(python, set_error_aside)},
        {"PyErr_Restore", offsetof(python, restore_error)},
        {"PyEval_GetFrame", offsetof(python, frame)},
        {"PyObject_GetAttrString", offsetof(python, attribute)},
        {"PyUnicode_AsUTF8", offsetof(python, text)},
        {"PyFrame_GetLineNumber", offsetof(python, line)},
        {"Py_IncRef", offsetof(python, retain)},
        {"Py_DecRef", offsetof(python, release)},
        {"_Py_NoneStruct", offsetof(python, none)}};
    has_python = !gs_library_bind(RTLD_DEFAULT, symbols, GS_LENGTH(symbols), &py);
}

/* A lasting copy of the path if it is the user's own, or NULL. Python's lock guards the table. */
static const char *keep_path(const char *path) {
    static gs_arena arena;
    static gs_dict kept = {&arena};
    const char *known = gs_dict_get(&kept, path);
    if (!known) {
        const char *copy = gs_format(&arena, "%s", path);
        gs_dict_set(&kept, copy, strlen(copy), 0, known = source_is_users_file(path) ? copy : "");
    }
    return *known ? known : NULL;
}

static void *follow(void *object, const char *name) {
    void *next = object ? py.attribute(object, name) : NULL;
    py.release(object);
    return next;
}

static void find_line(void) {
    void *frame = py.frame();
    for (py.retain(frame); frame && frame != py.none && !latest.line;) {
        void *name = follow(py.attribute(frame, "f_code"), "co_filename");
        const char *path = name ? py.text(name) : NULL;
        if (path && (path = keep_path(path)))
            latest = (sim_script_line){path, (uint64_t)py.line(frame)};
        py.release(name);
        frame = follow(frame, "f_back");
    }
    py.release(frame);
}

void sim_note_script_line(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *type, *value, *trace;
    pthread_once(&once, look_for_python);
    latest = (sim_script_line){has_python ? "(Python)" : NULL};
    if (!has_python || !py.is_running() || !py.own_state())
        return;
    int state = py.lock();
    py.set_error_aside(&type, &value, &trace);
    find_line();
    py.restore_error(type, value, trace);
    py.unlock(state);
}

sim_script_line sim_latest_script_line(void) {
    return latest;
}
