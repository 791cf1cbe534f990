/* Telling from a file's bytes whether it is a program, and which compiler made it. */
#ifndef GS_CLI_MAKER_H
#define GS_CLI_MAKER_H

typedef enum cli_maker { NO_PROGRAM, ANY_COMPILER, REAL_NVCC, OUR_NVCC, A_SCRIPT } cli_maker;

/* A file that cannot be read is NO_PROGRAM. */
cli_maker cli_who_made(const char *path);

#endif
