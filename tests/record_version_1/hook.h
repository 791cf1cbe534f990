/* `gridstride nvcc` puts this where nvcc's generated code looks first for crt/host_runtime.h, with
 * definitions before it that name the files of PTX. It embeds them and registers the object by
 * itself, so that relocatable objects need no device link. */
#include <crt/host_runtime.h>

/* It is included twice, and both times after the preprocessed program, which no header of the C
 * library can follow. The second time is the one that registers. */
#ifdef __cudaRegisterBinary
#include "record.h"

extern "C" int gridstride_print(int file, const char *format, ...) __asm__("dprintf");

#define GS_EMBED(name, file)                                                                       \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");        \
    extern "C" __attribute__((visibility("hidden"))) const char name[];

GS_EMBED(gridstride_optimised_ptx, GS_OPTIMISED_FILE)
GS_EMBED(gridstride_debug_ptx, GS_DEBUG_FILE)

static void gridstride_register(const void *fat_binary, void (*register_contents)(void **),
                                int is_relocatable) {
    static struct gs_record record = {
        GS_RECORD_MARK,      1, 0, GS_IS_DEBUG, 0, GS_CAPABILITY, 0, gridstride_optimised_ptx,
        gridstride_debug_ptx};
    static struct gs_wrapper wrapper = {0x466243b1, 1, fat_binary, &record};
    record.is_relocatable = is_relocatable;
    __cudaFatCubinHandle = __cudaRegisterFatBinary(&wrapper);
    if (!record.is_taken) {
        gridstride_print(2, "gridstride: this program was compiled for the simulator, but has "
                            "NVIDIA's runtime. Run it under `gridstride run`, or link it with "
                            "`gridstride nvcc`.\n");
        __builtin_exit(1);
    }
    register_contents(__cudaFatCubinHandle);
    __cudaRegisterFatBinaryEnd(__cudaFatCubinHandle);
    atexit(__cudaUnregisterBinaryUtil);
}

#undef __cudaRegisterBinary
#undef ____cudaRegisterLinkedBinary
#define __cudaRegisterBinary(X) gridstride_register(fatbinData, X, 0)
#define ____cudaRegisterLinkedBinary(X) gridstride_register(fatbinData, X, 1)
#endif
