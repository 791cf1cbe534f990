/* libFuzzer: any bytes as a .npy file. What loads must also save. */
#include <gridstride.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static gs_stream *s;
    static int file;
    static char path[64];
    if (!s) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        if (file < 0 || gs_stream_create(&s, "cpu", NULL) != GS_OK)
            abort();
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    gs_array *array;
    if (gs_array_load(s, &array, path) == GS_OK && gs_array_save(s, "/dev/null", array) != GS_OK)
        abort();
    gs_array_release(array);
    return 0;
}
