// expect: race
// A ticket lock with a volatile turn, released with no fence.
#include "case.cuh"

__global__ void in_turn(int *next_ticket, volatile int *turn, int *total) {
    int ticket = atomicAdd(next_ticket, 1);
    while (*turn != ticket) {
    }
    __threadfence();
    *total += ticket; // here
#ifdef FIXED
    __threadfence();
#endif
    *turn = ticket + 1;
}

int main() {
    on_device<int> next_ticket(1, zero), turn(1, zero), total(1, zero);
    in_turn<<<5, 8>>>(next_ticket, turn, total);
    return finish(total.at(0) == 40 * 39 / 2);
}
