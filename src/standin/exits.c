/* The ways out of a program that run no destructor: _exit, quick_exit, exec and daemon.
 *
 * To `gridstride check`, a process that takes one of them would look just like one that was killed.
 * A stand-in comes before the C library in a program's search order, so it defines these functions,
 * tells the ledger that the process is leaving on purpose, and goes on to the real ones. Signal
 * handlers and the children of vfork call them too, so they take no lock and allocate nothing. */
#include "analysis/lifetime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int exec_function(const char *program, char *const *arguments, char *const *environment);

static struct {
    exec_function *execve, *execvpe;
    int (*fexecve)(int file, char *const *arguments, char *const *environment);
    int (*daemon)(int keeps_directory, int keeps_files);
} real;

static void find_next(const char *name, void *function) {
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, &address, sizeof address);
}

static void find_real_functions(void) {
    find_next("execve", &real.execve);
    find_next("execvpe", &real.execvpe);
    find_next("fexecve", &real.fexecve);
    find_next("daemon", &real.daemon);
}

/* Another library's constructor may come here before ours has run. */
static bool leave(void) {
    if (!real.daemon)
        find_real_functions();
    return gs_private_process_leave();
}

/* For a call that has returned, so that the process is still here. */
static int come_back(bool has_left, int result) {
    int error = errno;
    if (has_left)
        gs_private_process_join();
    errno = error;
    return result;
}

static void on_quick_exit(void) {
    gs_private_process_leave();
}

/* Only a CUDA program loads a stand-in, so a crash counts from here on. */
__attribute__((constructor)) static void start(void) {
    find_real_functions();
    at_quick_exit(on_quick_exit);
    gs_private_process_join();
}

GS_API void _exit(int status) {
    gs_private_process_leave();
    for (;;)
        syscall(SYS_exit_group, status);
}

GS_API void _Exit(int status) {
    _exit(status);
}

/* The parent leaves inside the call, and the child returns from it. */
GS_API int daemon(int keeps_directory, int keeps_files) {
    bool has_left = leave();
    return come_back(has_left, real.daemon(keeps_directory, keeps_files));
}

GS_API int execve(const char *path, char *const arguments[], char *const environment[]) {
    bool has_left = leave();
    return come_back(has_left, real.execve(path, arguments, environment));
}

GS_API int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    bool has_left = leave();
    return come_back(has_left, real.execvpe(name, arguments, environment));
}

GS_API int fexecve(int file, char *const arguments[], char *const environment[]) {
    bool has_left = leave();
    return come_back(has_left, real.fexecve(file, arguments, environment));
}

GS_API int execv(const char *path, char *const arguments[]) {
    return execve(path, arguments, environ);
}

GS_API int execvp(const char *name, char *const arguments[]) {
    return execvpe(name, arguments, environ);
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): each caller has started the list
/* For the forms whose arguments are a list that ends with NULL. execle has the environment next. */
static int exec_list(exec_function *exec, const char *program, const char *first, va_list rest,
                     bool has_environment) {
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *next = first; next; next = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t k = 1; k < count; k++)
        arguments[k] = va_arg(rest, char *);
    return exec(program, arguments, has_environment ? va_arg(rest, char **) : environ);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

GS_API int execl(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(execve, path, first, rest, false);
    va_end(rest);
    return result;
}

GS_API int execle(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(execve, path, first, rest, true);
    va_end(rest);
    return result;
}

GS_API int execlp(const char *name, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(execvpe, name, first, rest, false);
    va_end(rest);
    return result;
}
