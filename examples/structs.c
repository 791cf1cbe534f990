/* Structs as elements, and your own operator. The recurrence y = decay * y + input looks serial,
 * but two of its steps compose into one such step, so a scan can compute it in parallel. */
#include "check.h"

typedef struct {
    float decay, input;
} step;

int main(void) {
    gs_stream *s;
    gs_struct *type;
    gs_array *steps, *outputs;
    gs_field fields[] = {GS_FIELD(step, decay, GS_F32), GS_FIELD(step, input, GS_F32)};
    step host[] = {{.decay = 0.5f, .input = 8},
                   {.decay = 0.5f, .input = 0},
                   {.decay = 0.5f, .input = 4},
                   {.decay = 0, .input = 1},
                   {.decay = 2, .input = 1}};
    float y[5];
    check(gs_stream_create(&s, NULL, NULL));
    check(gs_struct_create(&type, "step", sizeof(step), _Alignof(step), fields, 2));
    check(gs_array_from_host(s, &steps, host, GS_STRUCT, GS_SHAPE(5),
                             GS_OPTIONS(gs_array_options, .type = type)));

    gs_op compose = {.size = sizeof compose,
                     .combine = "(step){a.decay * b.decay, a.input * b.decay + b.input}",
                     .identity = "(step){1, 0}"};
    check(gs_scan(s, steps, steps, &compose, NULL));
    check(gs_array_field(&outputs, steps, "input"));
    check(gs_array_read(s, y, sizeof y, outputs));
    printf("%g %g %g %g %g\n", y[0], y[1], y[2], y[3], y[4]);

    gs_array_release(outputs);
    gs_array_release(steps);
    gs_struct_release(type);
    gs_stream_release(s);
    return 0;
}
