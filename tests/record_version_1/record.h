/* How an object that `gridstride nvcc` made hands its PTX to the stand-in runtime. Users keep such
 * objects, so this may only grow at its end, with a new version. */
#ifndef GS_STANDIN_RECORD_H
#define GS_STANDIN_RECORD_H

#define GS_RECORD_MARK "gridstride-ptx"

struct gs_record {
    char mark[16];
    int version;
    int is_relocatable;       /* it links with the other such objects of its program or library */
    int is_debug;             /* the project asked for -G */
    int is_taken;             /* the stand-in sets it */
    int capability, reserved; /* what it was compiled for */
    const char *optimised, *debug; /* one may be empty */
};

/* What nvcc passes to __cudaRegisterFatBinary. It leaves the last member null in version 1. */
struct gs_wrapper {
    int magic, version;
    const void *fat_binary;
    struct gs_record *record;
};

#endif
