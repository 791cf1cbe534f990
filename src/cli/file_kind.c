/* Each nvcc leaves a telltale string in its objects: ours the mark of a gs_record, and NVIDIA's the
 * name of the section that holds its fat binary. Searching for those needs no ELF parser. */
#include "cli/file_kind.h"

#include "standin/record.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static cli_file_kind classify_bytes(const char *bytes, size_t size) {
    static const char section[] = ".nvFatBinSegment";
    if (memcmp(bytes, "#!", 2) == 0)
        return FILE_SCRIPT;
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return FILE_NOT_A_PROGRAM;
    if (memmem(bytes, size, GS_RECORD_MARK, sizeof GS_RECORD_MARK))
        return FILE_FOR_SIMULATOR;
    return memmem(bytes, size, section, strlen(section)) ? FILE_FOR_GPU : FILE_HOST_CODE;
}

cli_file_kind cli_classify_file(const char *path) {
    struct stat info;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return FILE_NOT_A_PROGRAM;
    bool has_bytes = fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > SELFMAG;
    size_t size = has_bytes ? (size_t)info.st_size : 0;
    char *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        return FILE_NOT_A_PROGRAM;
    cli_file_kind found = classify_bytes(bytes, size);
    munmap(bytes, size);
    return found;
}
