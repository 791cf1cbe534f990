/* A chunk is all defined, all undefined, or has an entry for each word: a bit for each undefined
 * byte, and the number of an origin. That is of the copy, or with READER, of the first load. */
#include "analysis/written.h"

#include <stdlib.h>

enum { WORDS = CHK_CHUNK / 4, BYTES = 15, READER = 16, ORIGIN_SHIFT = 5, ORIGINS = 1 << 11 };

static bool is_defined(const chk_memory *m, const chk_chunk *c) {
    return !c->words && c->is_flipped != m->starts_defined;
}

static void set_whole(chk_memory *m, chk_chunk *c, bool defined) {
    m->undefined_chunks += is_defined(m, c) - defined;
    free(c->words);
    c->words = NULL;
    c->is_flipped = defined != m->starts_defined;
}

void chk_reset_written(chk_memory *m, bool defined) {
    for (uint64_t k = 0; k < chk_chunk_count(m); k++)
        set_whole(m, &m->chunks[k], defined);
}

/* A bit for each byte of the word at `word` that lies in the range. */
static unsigned bytes_within(uint64_t word, uint64_t address, uint64_t end) {
    unsigned from = address <= word ? BYTES : address - word < 4 ? BYTES << (address - word) : 0;
    return from & (end >= word + 4 ? BYTES : end > word ? (1U << (end - word)) - 1 : 0);
}

/* The bytes outside the memory count as defined. */
static uint16_t *words_of(chk_memory *m, chk_chunk *c) {
    if (c->words)
        return c->words;
    uint64_t first = m->base + (uint64_t)(c - m->chunks) * CHK_CHUNK;
    uint64_t end = m->start + m->size;
    bool defined = is_defined(m, c);
    bool is_inside = first >= m->start && first + CHK_CHUNK <= end;
    uint16_t *words = c->words = chk_need(malloc(WORDS * sizeof *words));
    m->undefined_chunks += defined;
    c->undefined_words = defined ? 0 : WORDS;
    for (int k = 0; k < WORDS; k++)
        words[k] = defined ? 0 : BYTES;
    for (uint64_t k = 0; !defined && !is_inside && k < WORDS; k++)
        c->undefined_words -= !(words[k] = (uint16_t)bytes_within(first + 4 * k, m->start, end));
    return words;
}

static unsigned entry_at(const chk_memory *m, uint64_t address) {
    const chk_chunk *c = chk_chunk_at(m, address);
    return c->words ? c->words[chk_within_chunk(m, address) / 4] : is_defined(m, c) ? 0 : BYTES;
}

/* Gives the `chosen` bytes of a word the state that they have in `entry`. */
static void update(chk_memory *m, uint64_t word, unsigned chosen, unsigned entry) {
    chk_chunk *c = chk_chunk_at(m, word);
    if (!(entry & chosen) && is_defined(m, c))
        return;
    uint16_t *own = &words_of(m, c)[chk_within_chunk(m, word) / 4];
    unsigned bytes = (*own & BYTES & ~chosen) | (entry & chosen);
    c->undefined_words += (bytes != 0) - (*own != 0);
    *own = (uint16_t)(bytes ? bytes | ((entry & chosen ? entry : *own) & ~BYTES) : 0);
    if (!c->undefined_words)
        set_whole(m, c, true);
}

static void define_words(chk_memory *m, chk_chunk *c, uint32_t first, uint32_t count) {
    uint16_t *words = words_of(m, c) + first;
    uint16_t cleared = 0;
    for (uint32_t k = 0; k < count; k++) {
        cleared += words[k] != 0;
        words[k] = 0;
    }
    if (!(c->undefined_words -= cleared))
        set_whole(m, c, true);
}

void chk_define(chk_memory *m, uint64_t address, uint64_t size) {
    for (uint64_t end = address + size, step; m->undefined_chunks && address < end;
         address += step) {
        chk_chunk *c = chk_chunk_at(m, address);
        uint32_t within = chk_within_chunk(m, address);
        step = end - address < CHK_CHUNK - within ? end - address : CHK_CHUNK - within;
        if (is_defined(m, c))
            continue;
        if (step == CHK_CHUNK) {
            set_whole(m, c, true);
        } else if (address % 4 == 0 && step >= 4) {
            step -= step % 4;
            define_words(m, c, within / 4, (uint32_t)step / 4);
        } else {
            update(m, address & ~3ULL, bytes_within(address & ~3ULL, address, end), 0);
            step = 4 - address % 4;
        }
    }
}

void chk_define_lanes(chk_memory *m, const sim_access *a, uint32_t mask) {
    uint64_t size = a->instruction->size;
    while (mask && m->undefined_chunks) {
        uint32_t lane = (uint32_t)__builtin_ctz(mask);
        uint32_t count = a->shape == SIM_CONSECUTIVE ? SIM_LANES - lane : 1;
        while ((uint64_t)mask >> (lane + count) & 1 &&
               a->addresses[lane + count] == a->addresses[lane] + count * size)
            count++;
        chk_define(m, a->addresses[lane], count * size);
        mask = lane + count < SIM_LANES ? mask >> (lane + count) << (lane + count) : 0;
    }
}

bool chk_find_undefined(const chk_memory *m, uint64_t address, uint64_t size, uint64_t *first) {
    const uint64_t end = address + size;
    for (uint64_t word = address & ~3ULL; m->undefined_chunks && word < end;) {
        if (is_defined(m, chk_chunk_at(m, word))) {
            word += CHK_CHUNK - chk_within_chunk(m, word);
            continue;
        }
        unsigned bytes = entry_at(m, word) & bytes_within(word, address, end);
        if (bytes) {
            *first = word + (unsigned)__builtin_ctz(bytes);
            return true;
        }
        word += 4;
    }
    return false;
}

uint32_t chk_undefined_lanes(const chk_memory *m, const sim_access *a, uint32_t mask) {
    uint32_t lanes = 0;
    uint32_t size = a->instruction->size;
    if (!m->undefined_chunks ||
        (a->shape != SIM_SCATTERED && is_defined(m, chk_chunk_at(m, a->addresses[0])) &&
         is_defined(m, chk_chunk_at(m, a->addresses[SIM_LANES - 1]))))
        return 0;
    SIM_EACH_LANE(lane, mask) {
        uint64_t address = a->addresses[lane];
        unsigned found =
            entry_at(m, address) & (size < 4 ? ((1U << size) - 1) << address % 4 : BYTES);
        for (uint32_t at = 4; at < size; at += 4)
            found |= entry_at(m, address + at);
        lanes |= (uint32_t)(found != 0) << lane;
    }
    return lanes;
}

chk_taint chk_taint_at(const chk_memory *m, uint64_t address, unsigned size) {
    chk_taint taint = {0};
    for (uint64_t word = address & ~3ULL; m->undefined_chunks && word < address + size; word += 4) {
        unsigned entry = entry_at(m, word);
        unsigned bytes = entry & bytes_within(word, address, address + size);
        taint.bytes |= word < address ? bytes >> (address - word) : bytes << (word - address);
        taint.origin = bytes && !(entry & READER) ? entry >> ORIGIN_SHIFT : taint.origin;
    }
    return taint;
}

void chk_set_taint_at(chk_memory *m, uint64_t address, unsigned size, chk_taint taint) {
    unsigned origin = taint.origin < ORIGINS ? (unsigned)taint.origin << ORIGIN_SHIFT : 0;
    unsigned all = taint.bytes;
    for (uint64_t word = address & ~3ULL; !m->is_hosts && word < address + size; word += 4) {
        unsigned bytes = word < address ? all << (address - word) : all >> (word - address);
        update(m, word, bytes_within(word, address, address + size), (bytes & BYTES) | origin);
    }
}

void chk_copy_written(chk_memory *to, uint64_t to_address, const chk_memory *from,
                      uint64_t from_address, uint64_t size) {
    for (uint64_t done = 0, step; !to->is_hosts && done < size; done += step) {
        const chk_chunk *c = chk_chunk_at(from, from_address + done);
        step = CHK_CHUNK - chk_within_chunk(from, from_address + done);
        step = size - done < step ? size - done : step;
        if (is_defined(from, c)) {
            chk_define(to, to_address + done, step);
        } else if (!c->words && step == CHK_CHUNK && !chk_within_chunk(to, to_address + done)) {
            set_whole(to, chk_chunk_at(to, to_address + done), false);
        } else {
            step = step < 4 ? step : 4;
            chk_set_taint_at(to, to_address + done, (unsigned)step,
                             chk_taint_at(from, from_address + done, (unsigned)step));
        }
    }
}

void chk_mark_read(chk_memory *m, uint64_t address, unsigned size, chk_origin *load) {
    for (uint64_t word = address & ~3ULL; word < address + size; word += 4) {
        unsigned entry = entry_at(m, word);
        if (entry & READER) {
            load->like = entry >> ORIGIN_SHIFT == load->number ? load->like
                                                               : chk_origins[entry >> ORIGIN_SHIFT];
        } else if (entry && entry <= BYTES) {
            load->words++;
            if (load->number < ORIGINS)
                update(m, word, BYTES, entry | READER | load->number << ORIGIN_SHIFT);
        }
    }
}

void chk_excuse_reads(chk_memory *m, uint64_t address, unsigned size) {
    for (uint64_t word = address & ~3ULL; m->undefined_chunks && word < address + size; word += 4) {
        unsigned entry = entry_at(m, word);
        if (entry & READER) {
            chk_origins[entry >> ORIGIN_SHIFT]->raced_words++;
            update(m, word, BYTES, entry & BYTES);
        }
    }
}
