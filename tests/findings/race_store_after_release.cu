// expect: race
// One field of a message is written after the flag that publishes it.
#include "case.cuh"

#include <cuda/atomic>

struct message {
    int head, tail, ready;
};

__global__ void send(message *m, int *out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(m->ready);
    if (blockIdx.x == 0) {
        m->head = 1;
#ifdef FIXED
        m->tail = 2;
        ready.store(1, cuda::memory_order_release);
        ready.store(2, cuda::memory_order_relaxed);
#else
        ready.store(1, cuda::memory_order_release);
        m->tail = 2; // here
#endif
        return;
    }
    while (!ready.load(cuda::memory_order_acquire)) {
    }
    int head = m->head;
    *out = head + m->tail; // here
}

int main() {
    on_device<message> m(1, [](int) { return message{}; });
    on_device<int> out(1);
    send<<<2, 1>>>(m, out);
    return finish(out.at(0) == 3);
}
