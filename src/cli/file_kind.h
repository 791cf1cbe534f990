/* Telling from a file's bytes whether it is a program, and what it was built to run on. */
#ifndef GS_CLI_FILE_KIND_H
#define GS_CLI_FILE_KIND_H

/* The three kinds in the middle are all ELF files, which may also be objects or shared libraries.
 */
typedef enum cli_file_kind {
    FILE_NOT_A_PROGRAM,
    FILE_HOST_CODE,     /* it has no device code */
    FILE_FOR_GPU,       /* NVIDIA's nvcc built it */
    FILE_FOR_SIMULATOR, /* `gridstride nvcc` built it */
    FILE_SCRIPT         /* it starts with #! */
} cli_file_kind;

/* A file that cannot be read counts as FILE_NOT_A_PROGRAM. */
cli_file_kind cli_classify_file(const char *path);

#endif
