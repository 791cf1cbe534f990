// expect: race
// Neighbouring bytes are each a thread's own, but neighbouring bits are not.
#include "case.cuh"

__global__ void mark(unsigned char *marks) {
    int i = global_index();
#ifdef FIXED
    marks[i] |= 1;
#else
    marks[i / 2] |= 1 << i % 2; // here
#endif
}

int main() {
    on_device<unsigned char> marks(67, zero);
    mark<<<1, 67>>>(marks);
    return finish(marks.is(one));
}
