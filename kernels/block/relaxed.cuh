/* Relaxed atomic loads and stores of 4 or 8 bytes, with which the blocks of a running kernel
 * pass words to each other. They order no other access, so a word must carry its own data. */
#pragma once

template <class Word>
GS_FN void gs_store_relaxed(Word *address, uint64_t word) {
    if constexpr (sizeof(Word) == 4)
        asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"((uint32_t)word));
    else
        asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word));
}

template <class Word>
GS_FN Word gs_load_relaxed(const Word *address) {
    Word word;
    if constexpr (sizeof(Word) == 4)
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
    else
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address));
    return word;
}
