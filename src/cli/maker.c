#include "cli/maker.h"

#include "standin/record.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static cli_maker maker_of(const char *bytes, size_t size) {
    static const char section[] = ".nvFatBinSegment";
    if (memcmp(bytes, "#!", 2) == 0)
        return A_SCRIPT;
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return NO_PROGRAM;
    if (memmem(bytes, size, GS_RECORD_MARK, sizeof GS_RECORD_MARK))
        return OUR_NVCC;
    return memmem(bytes, size, section, strlen(section)) ? REAL_NVCC : ANY_COMPILER;
}

cli_maker cli_who_made(const char *path) {
    struct stat info;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NO_PROGRAM;
    bool has_bytes = fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > SELFMAG;
    size_t size = has_bytes ? (size_t)info.st_size : 0;
    char *bytes = has_bytes ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        return NO_PROGRAM;
    cli_maker found = maker_of(bytes, size);
    munmap(bytes, size);
    return found;
}
