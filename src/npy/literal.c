#include "npy/literal.h"

#include <stdint.h>
#include <string.h>

enum { LAST_CHARACTER = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };

static bool is_character(uint32_t code) {
    return code <= LAST_CHARACTER && (code < FIRST_SURROGATE || code > LAST_SURROGATE);
}

static int utf8_length(uint32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

static void add_character(gs_text *out, uint32_t code) {
    static const unsigned char first_marks[] = {[2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    unsigned char bytes[4];
    int length = utf8_length(code);
    for (int k = length - 1; k > 0; k--) {
        bytes[k] = 0x80 | (code & 0x3f);
        code >>= 6;
    }
    bytes[0] = (unsigned char)(first_marks[length] | code);
    gs_text_bytes(out, bytes, (size_t)length);
}

/* The length of the UTF-8 character that starts with a byte past ASCII, or 0 if it is invalid. */
static int measure_character(const unsigned char *bytes) {
    int length = bytes[0] >= 0xf8   ? 0
                 : bytes[0] >= 0xf0 ? 4
                 : bytes[0] >= 0xe0 ? 3
                 : bytes[0] >= 0xc0 ? 2
                                    : 0;
    uint32_t code = bytes[0] & (0x7f >> length);
    for (int k = 1; k < length; k++) {
        if ((bytes[k] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[k] & 0x3f);
    }
    return is_character(code) && utf8_length(code) == length ? length : 0;
}

/* Reads at most `most` digits, and gives how many there were. */
static int read_digits(const char **at, int base, int most, uint32_t *code) {
    static const char digits[] = "0123456789abcdef";
    int count = 0;
    for (*code = 0; count < most; count++) {
        char c = **at;
        const char *digit = memchr(digits, c >= 'A' && c <= 'F' ? c - 'A' + 'a' : c, (size_t)base);
        if (!digit)
            break;
        *code = *code * (uint32_t)base + (uint32_t)(digit - digits);
        ++*at;
    }
    return count;
}

/* Starts after the backslash. As in Python, one that starts no escape stands for itself. */
static gs_status read_escape(const char **at, uint32_t *code) {
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char letter = **at;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    int hex_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (letter == 'N')
        return gs_fail(GS_ERROR_FORMAT, "the escape \\N{...} in the header is not supported");
    if (simple || hex_digits)
        ++*at;
    if (simple)
        *code = (unsigned char)meanings[simple - letters];
    else if (hex_digits && read_digits(at, 16, hex_digits, code) != hex_digits)
        return gs_fail(GS_ERROR_FORMAT, "the header is damaged: \\%c needs %d hex digits", letter,
                       hex_digits);
    else if (!hex_digits && !read_digits(at, 8, 3, code))
        *code = '\\';
    if (!*code || !is_character(*code))
        return gs_fail(GS_ERROR_FORMAT, "a name in the header has U+%04X, which is not supported",
                       *code);
    return GS_OK;
}

gs_status gs_literal_read(gs_text *out, const char **at, bool is_latin1) {
    char quote = *(*at)++;
    while (**at != quote) {
        uint32_t code = (unsigned char)**at;
        if (code == '\0' || code == '\n' || code == '\r')
            return gs_fail(GS_ERROR_FORMAT, "the header is damaged: a string does not end");
        ++*at;
        if (code >= 0x80 && !is_latin1) {
            gs_text_bytes(out, *at - 1, 1);
            continue;
        }
        if (code == '\\')
            GS_TRY(read_escape(at, &code));
        add_character(out, code);
    }
    ++*at;
    return GS_OK;
}

/* A byte that is no part of a UTF-8 character is taken for Latin-1, so that NumPy can read it. */
void gs_literal_write(gs_text *out, const char *string) {
    gs_text_add(out, "'");
    for (const unsigned char *c = (const unsigned char *)string; *c;) {
        int length = *c >= 0x80 ? measure_character(c) : *c >= ' ' && *c != 0x7f;
        if (*c == '\\' || *c == '\'')
            gs_text_add(out, "\\");
        if (length)
            gs_text_bytes(out, c, (size_t)length);
        else
            gs_text_format(out, "\\x%02x", *c);
        c += length ? length : 1;
    }
    gs_text_add(out, "'");
}
