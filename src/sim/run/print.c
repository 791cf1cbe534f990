/* printf and assert in kernels.
 *
 * nvcc turns printf into vprintf(format, arguments), where `arguments` points to the values, each
 * aligned to its size. The format is the program's, so the host's printf never sees it. It gets one
 * conversion at a time, which is put together here, with arguments to match. */
#include "base/integer.h"
#include "sim/device.h"
#include "sim/run/builtin.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_FIELD = 1 << 16, NO_PRECISION = -1 };

/* Also frees the worker's arena, in which the text was built. */
static void hold(const sim_request *r, sim_channel channel, const gs_text *text) {
    sim_hold_output(&sim_device_of(r->warp)->output, channel, text);
    gs_arena_free(text->arena);
    r->warp->block->has_acted = true;
}

static const char *read_string(const sim_request *r, uint64_t address, size_t max_length) {
    if (!address)
        return "(null)";
    gs_text text = {.arena = &r->warp->block->worker->arena};
    for (size_t k = 0; k < max_length; k++) {
        char c;
        sim_lane_read(r->warp, r->lane, address + k, &c, 1);
        if (!c)
            break;
        gs_text_bytes(&text, &c, 1);
    }
    return gs_text_string(&text);
}

typedef struct printer {
    const sim_request *request;
    gs_text text;
    const char *rest;       /* of the format */
    uint64_t next_argument; /* its address */
    int argument_count;
} printer;

static uint64_t take_argument(printer *p, size_t size) {
    uint64_t value = 0;
    p->next_argument = (p->next_argument + size - 1) / size * size;
    sim_lane_read(p->request->warp, p->request->lane, p->next_argument, &value, size);
    p->next_argument += size;
    p->argument_count++;
    return value;
}

static double take_double(printer *p) {
    const uint64_t bits = take_argument(p, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moves past any of these characters in the format, and returns how many there were. */
static size_t skip(printer *p, const char *characters) {
    const size_t count = strspn(p->rest, characters);
    p->rest += count;
    return count;
}

/* Reads a width or a precision: digits, or a star, or nothing, which gives 0. */
static int read_field(printer *p) {
    long value = 0;
    if (*p->rest == '*') {
        value = (int)take_argument(p, sizeof(int));
        p->rest++;
    } else if (isdigit((unsigned char)*p->rest)) {
        char *end;
        value = strtol(p->rest, &end, 10);
        p->rest = end;
    }
    return (int)gs_clamp(value, -MAX_FIELD, MAX_FIELD);
}

/* One conversion, such as %-8.3lld. */
typedef struct conversion {
    const char *flags; /* with the percent sign */
    int width, precision;
    size_t shorts; /* how many times it has h */
    bool is_long;  /* it has l, z, j or t */
    char kind;     /* its last letter, or 0 if the format ends first */
} conversion;

static conversion read_conversion(printer *p) {
    const char *percent = p->rest;
    conversion c = {.precision = NO_PRECISION};
    p->rest++;
    skip(p, "-+ #0");
    c.flags = gs_substring(p->text.arena, percent, (size_t)(p->rest - percent));
    c.width = read_field(p);
    if (*p->rest == '.') {
        p->rest++;
        c.precision = read_field(p);
    }
    c.shorts = skip(p, "h");
    c.is_long = skip(p, "lzjt") > 0;
    c.kind = *p->rest;
    if (c.kind)
        p->rest++;
    return c;
}

static long long take_integer(printer *p, const conversion *c) {
    const bool is_signed = c->kind == 'd' || c->kind == 'i';
    if (c->is_long)
        return (long long)take_argument(p, sizeof(long long));
    const uint64_t bits = take_argument(p, sizeof(int));
    if (c->shorts == 0)
        return (long long)sim_extend(bits, is_signed ? PTX_S32 : PTX_U32);
    if (c->shorts == 1)
        return (long long)sim_extend(bits, is_signed ? PTX_S16 : PTX_U16);
    return (long long)sim_extend(bits, is_signed ? PTX_S8 : PTX_U8);
}

static bool is_one_of(char kind, const char *kinds) {
    return kind && strchr(kinds, kind);
}

/* Prints the conversion that the rest of the format starts with. One that is not valid is printed
 * as it stands. */
static void print_conversion(printer *p) {
    const char *percent = p->rest;
    const conversion c = read_conversion(p);
    const bool is_integer = is_one_of(c.kind, "diouxX");
    const char *format =
        gs_format(p->text.arena, "%s*.*%s%c", c.flags, is_integer ? "ll" : "", c.kind);
    if (is_integer) {
        gs_text_format(&p->text, format, c.width, c.precision, take_integer(p, &c));
    } else if (is_one_of(c.kind, "aAeEfFgG")) {
        gs_text_format(&p->text, format, c.width, c.precision, take_double(p));
    } else if (c.kind == 's') {
        const size_t max_length = c.precision < 0 ? SIZE_MAX : (size_t)c.precision;
        const char *string = read_string(p->request, take_argument(p, sizeof(void *)), max_length);
        gs_text_format(&p->text, format, c.width, c.precision, string);
    } else if (c.kind == 'p') {
        gs_text_format(&p->text, format, c.width, c.precision,
                       (void *)take_argument(p, sizeof(void *)));
    } else if (c.kind == 'c') {
        gs_text_format(&p->text, format, c.width, c.precision, (int)take_argument(p, sizeof(int)));
    } else if (c.kind == '%') {
        gs_text_add(&p->text, "%");
    } else {
        gs_text_bytes(&p->text, percent, (size_t)(p->rest - percent));
    }
}

/* As on a GPU, it returns the number of arguments, or -1 for a null format. */
uint64_t sim_print(const sim_request *r) {
    const uint64_t format = r->arguments[0].bits;
    if (!format)
        return UINT64_MAX;
    printer p = {.request = r,
                 .text = {.arena = &r->warp->block->worker->arena},
                 .rest = read_string(r, format, SIZE_MAX),
                 .next_argument = r->arguments[1].bits};
    while (*p.rest) {
        const size_t plain = strcspn(p.rest, "%");
        gs_text_bytes(&p.text, p.rest, plain);
        p.rest += plain;
        if (*p.rest)
            print_conversion(&p);
    }
    hold(r, SIM_STDOUT, &p.text);
    return (uint64_t)p.argument_count;
}

/* __assertfail(expression, file, line, function, ...). Each lane that fails prints its line, in a
 * GPU's words, and the last of them stops the device. */
uint64_t sim_fail_assertion(const sim_request *r) {
    const uint64_t expression = r->arguments[0].bits;
    const char *file = read_string(r, r->arguments[1].bits, SIZE_MAX);
    const uint32_t line = r->arguments[2].words[0];
    const char *function = read_string(r, r->arguments[3].bits, SIZE_MAX);
    const uint32_t *block = r->warp->block->index;
    uint32_t thread[3];
    sim_thread_index(r->warp, r->lane, thread);
    gs_text text = {.arena = &r->warp->block->worker->arena};
    gs_text_format(&text,
                   "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                   file, line, function, block[0], block[1], block[2], thread[0], thread[1],
                   thread[2], read_string(r, expression, SIZE_MAX));
    hold(r, SIM_STDERR, &text);
    if (r->is_last)
        sim_raise(r->warp, r->lane, CUDA_ERROR_ASSERT, "failed the assertion `%s`",
                  read_string(r, expression, SIZE_MAX));
    return 0;
}
