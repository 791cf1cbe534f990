/* printf and assert in kernels. */
#include "base/integer.h"
#include "sim/isa/real.h"
#include "sim/run/builtin.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_HELD_BYTES = 4 << 20, MAX_FIELD = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_arena arena;
static gs_text output = {&arena}, errors = {&arena};

void sim_flush_output(void) {
    pthread_mutex_lock(&lock);
    if (output.length) {
        fwrite(output.data, 1, output.length, stdout);
        fflush(stdout);
    }
    if (errors.length)
        fwrite(errors.data, 1, errors.length, stderr);
    gs_arena_free(&arena);
    output = errors = (gs_text){&arena};
    pthread_mutex_unlock(&lock);
}

static void hold(const sim_request *r, gs_text *to, const gs_text *text) {
    pthread_mutex_lock(&lock);
    gs_text_bytes(to, gs_text_string(text), text->length);
    bool is_full = to->length > MAX_HELD_BYTES;
    pthread_mutex_unlock(&lock);
    if (is_full)
        sim_flush_output();
    gs_arena_free(text->arena);
    r->warp->block->has_acted = true;
}

static const char *read_string(const sim_request *r, uint64_t address, size_t most) {
    gs_text text = {&r->warp->block->worker->arena};
    for (char c; address && most--; gs_text_bytes(&text, &c, 1)) {
        sim_lane_read(r->warp, r->lane, address++, &c, 1);
        if (!c)
            break;
    }
    return address ? gs_text_string(&text) : "(null)";
}

typedef struct printer {
    const sim_request *request;
    gs_text text;
    uint64_t next; /* argument */
    int count;
} printer;

static uint64_t take(printer *p, size_t size) {
    uint64_t value = 0;
    p->next = (p->next + size - 1) / size * size;
    sim_lane_read(p->request->warp, p->request->lane, p->next, &value, size);
    p->next += size;
    p->count++;
    return value;
}

static int read_field(printer *p, const char **c) {
    char *end = (char *)*c + (**c == '*');
    long value = **c == '*' ? (int)take(p, 4) : **c >= '0' && **c <= '9' ? strtol(*c, &end, 10) : 0;
    *c = end;
    return (int)gs_clamp(value, -MAX_FIELD, MAX_FIELD);
}

/* The host's printf sees only conversions that are put together here, with arguments to match. */
static const char *convert(printer *p, const char *percent) {
    const char *c = percent + 1 + strspn(percent + 1, "-+ #0");
    const char *flags = gs_substring(p->text.arena, percent, (size_t)(c - percent));
    int width = read_field(p, &c);
    int precision = *c == '.' ? (c++, read_field(p, &c)) : -1;
    size_t shorts = strspn(c, "h");
    size_t longs = strspn(c + shorts, "lzjt");
    char kind = c[shorts + longs];
    const char *format = gs_format(p->text.arena, "%s*.*%s%c", flags,
                                   kind && strchr("diouxX", kind) ? "ll" : "", kind);
    ptx_type type = (kind == 'd' || kind == 'i' ? PTX_S32 : PTX_U32) +
                    (longs ? 1 : -(int)gs_smaller(shorts, 2));
    if (kind && strchr("diouxX", kind))
        gs_text_format(&p->text, format, width, precision,
                       (long long)sim_extend(take(p, longs ? 8 : 4), type));
    else if (kind && strchr("aAeEfFgG", kind))
        gs_text_format(&p->text, format, width, precision, sim_double(take(p, 8)));
    else if (kind == 's')
        gs_text_format(&p->text, format, width, precision,
                       read_string(p->request, take(p, 8), (size_t)precision));
    else if (kind == 'p')
        gs_text_format(&p->text, format, width, precision, (void *)take(p, 8));
    else if (kind == 'c')
        gs_text_format(&p->text, format, width, precision, (int)take(p, 4));
    else if (kind == '%')
        gs_text_add(&p->text, "%");
    else
        gs_text_bytes(&p->text, percent, (size_t)(c - percent) + shorts + longs + (kind != 0));
    return c + shorts + longs + (kind != 0);
}

uint64_t sim_print(const sim_request *r) {
    printer p = {r, {&r->warp->block->worker->arena}, r->arguments[1].bits};
    if (!r->arguments[0].bits)
        return UINT64_MAX;
    for (const char *c = read_string(r, r->arguments[0].bits, SIZE_MAX); *c;) {
        size_t plain = strcspn(c, "%");
        gs_text_bytes(&p.text, c, plain);
        c = c[plain] ? convert(&p, c + plain) : c + plain;
    }
    hold(r, &output, &p.text);
    return (uint64_t)p.count;
}

uint64_t sim_fail_assertion(const sim_request *r) {
    gs_text text = {&r->warp->block->worker->arena};
    const uint32_t *block = r->warp->block->index;
    const sim_argument *a = r->arguments;
    uint32_t thread[3];
    sim_thread_index(r->warp, r->lane, thread);
    gs_text_format(&text,
                   "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                   read_string(r, a[1].bits, SIZE_MAX), a[2].words[0],
                   read_string(r, a[3].bits, SIZE_MAX), block[0], block[1], block[2], thread[0],
                   thread[1], thread[2], read_string(r, a[0].bits, SIZE_MAX));
    hold(r, &errors, &text);
    if (r->is_last)
        sim_raise(r->warp, r->lane, GSIM_ASSERT, "failed the assertion `%s`",
                  read_string(r, a[0].bits, SIZE_MAX));
    return 0;
}
