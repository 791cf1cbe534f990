// expect: use-after-free
// A kernel walks a list, and reads each node's link after it has freed the node.
#include "case.cuh"

struct node {
    node *next;
    int value;
};

__global__ void sum_list(int *out) {
    node *head = new node{nullptr, 5};
    int sum = 0;
    while (head) {
        node *old = head;
        sum += old->value;
#ifdef FIXED
        head = old->next;
        free(old);
#else
        free(old);                           // here
        head = ((volatile node *)old)->next; // here
#endif
    }
    out[threadIdx.x] = sum;
}

int main() {
    on_device<int> out(8);
    sum_list<<<1, 8>>>(out);
    return finish(out.at(7) == 5);
}
