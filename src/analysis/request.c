#include "analysis/profiler.h"

enum { BANKS = 32, BANK_BYTES = 4 };

int chk_distinct(const uint64_t *addresses, uint32_t mask, uint64_t *sorted) {
    int count = 0;
    SIM_EACH_LANE(lane, mask) {
        int k = count;
        while (k && sorted[k - 1] > addresses[lane])
            k--;
        if (k && sorted[k - 1] == addresses[lane])
            continue;
        for (int j = count++; j > k; j--)
            sorted[j] = sorted[j - 1];
        sorted[k] = addresses[lane];
    }
    return count;
}

uint64_t chk_sectors(const uint64_t *sorted, int count) {
    uint64_t sectors = count > 0;
    for (int k = 1; k < count; k++)
        sectors += sorted[k] / REPORT_SECTOR_BYTES != sorted[k - 1] / REPORT_SECTOR_BYTES;
    return sectors;
}

/* Lanes that want the same word share a pass. */
static unsigned extra_passes(const uint64_t *addresses, uint32_t mask) {
    uint64_t words[BANKS][SIM_LANES];
    unsigned counts[BANKS] = {0};
    unsigned most = 1;
    SIM_EACH_LANE(lane, mask) {
        uint64_t word = addresses[lane] / BANK_BYTES;
        uint64_t bank = word % BANKS;
        unsigned k = 0;
        while (k < counts[bank] && words[bank][k] != word)
            k++;
        words[bank][k] = word;
        counts[bank] += k == counts[bank];
        most = counts[bank] > most ? counts[bank] : most;
    }
    return most - 1;
}

static bool pairs_up(const uint64_t *addresses, uint32_t mask, uint32_t distance) {
    SIM_EACH_LANE(lane, mask)
        if (mask >> (lane ^ distance) & 1 && addresses[lane] != addresses[lane ^ distance])
            return false;
    return true;
}

/* A pass serves 128 bytes' worth of lanes, or for a load, twice as many if they come in equal
 * pairs. */
uint64_t chk_bank_conflicts(const uint64_t *addresses, uint32_t mask, unsigned size, bool is_load) {
    unsigned lanes = size <= BANK_BYTES ? SIM_LANES : BANKS * BANK_BYTES / size;
    uint64_t conflicts = 0;
    if (is_load && lanes < SIM_LANES &&
        (pairs_up(addresses, mask, 1) || pairs_up(addresses, mask, 2)))
        lanes *= 2;
    for (unsigned first = 0; first < SIM_LANES; first += lanes)
        conflicts += extra_passes(addresses, mask & SIM_ALL_LANES >> (SIM_LANES - lanes) << first);
    return conflicts;
}

uint64_t chk_stride(const uint64_t *addresses, uint32_t mask) {
    uint32_t pairs = mask & mask >> 1;
    uint32_t first = pairs ? (uint32_t)__builtin_ctz(pairs) : 0;
    uint64_t stride = addresses[first + 1] - addresses[first];
    int agreeing = 0;
    SIM_EACH_LANE(lane, pairs)
        agreeing += addresses[lane + 1] - addresses[lane] == stride;
    return 4 * agreeing > 3 * __builtin_popcount(pairs)
               ? ((int64_t)stride < 0 ? 0 - stride : stride)
               : 0;
}
