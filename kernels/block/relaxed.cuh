/* Words of 4 or 8 bytes that blocks pass each other while they run. They order nothing else. */
#pragma once

template <class Word>
GS_FN void gs_publish(Word *place, uint64_t word) {
    if constexpr (sizeof(Word) == 4)
        asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(place), "r"((uint32_t)word));
    else
        asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(place), "l"(word));
}

template <class Word>
GS_FN Word gs_peek(const Word *place) {
    Word word;
    if constexpr (sizeof(Word) == 4)
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(place));
    else
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(place));
    return word;
}
