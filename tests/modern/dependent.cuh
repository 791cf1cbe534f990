/* Programmatic dependent launch, for the cases that use it. */
#pragma once

/* Launches one block of 64 threads, which may start before the launch before it has ended. */
inline void launch_early(void (*kernel)(int *, int *), int *in, int *out) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {1, 64, 0, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&config, kernel, in, out);
}
