/* Python's string literals: their escapes, and as much of UTF-8 as those need. */
#include "npy/literal.h"

#include <stdint.h>
#include <string.h>

enum { LAST_CHARACTER = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };

/* In UTF-8, each byte of a character after the first is 10xxxxxx, and carries six bits. */
enum { CONTINUATION = 0x80, CONTINUATION_MASK = 0xc0, PAYLOAD_BITS = 6, PAYLOAD_MASK = 0x3f };

/* The high bits of the first byte of a character, by the character's length. */
static const unsigned char first_marks[] = {
    [1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0, [5] = 0xf8};
enum { LONGEST_CHARACTER = 4 };

static bool is_character(uint32_t code) {
    return code <= LAST_CHARACTER && (code < FIRST_SURROGATE || code > LAST_SURROGATE);
}

static int utf8_length(uint32_t code) {
    if (code < 0x80)
        return 1;
    if (code < 0x800)
        return 2;
    return code < 0x10000 ? 3 : 4;
}

/* Appends a character in UTF-8. */
static void add_character(gs_text *out, uint32_t code) {
    unsigned char bytes[LONGEST_CHARACTER];
    int length = utf8_length(code);
    for (int k = length - 1; k > 0; k--) {
        bytes[k] = CONTINUATION | (code & PAYLOAD_MASK);
        code >>= PAYLOAD_BITS;
    }
    bytes[0] = (unsigned char)(first_marks[length] | code);
    gs_text_bytes(out, bytes, (size_t)length);
}

/* The length of the UTF-8 character that starts with a byte past ASCII, or 0 if it is invalid. */
static int measure_character(const unsigned char *bytes) {
    if (bytes[0] < first_marks[2] || bytes[0] >= first_marks[LONGEST_CHARACTER + 1])
        return 0;
    int length = 2;
    while (bytes[0] >= first_marks[length + 1])
        length++;
    uint32_t code = bytes[0] - first_marks[length];
    for (int k = 1; k < length; k++) {
        if ((bytes[k] & CONTINUATION_MASK) != CONTINUATION)
            return 0;
        code = code << PAYLOAD_BITS | (bytes[k] & PAYLOAD_MASK);
    }
    return is_character(code) && utf8_length(code) == length ? length : 0;
}

/* Reads a number of at most `most` digits into `*code`, and returns how many digits there were. */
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

/* How many hex digits follow a backslash and this letter. */
static int hex_digits_after(char letter) {
    switch (letter) {
    case 'x': return 2;
    case 'u': return 4;
    case 'U': return 8;
    default: return 0;
    }
}

/* The character that a backslash and this letter stand for, or 0 if they are not a simple
 * escape. */
static char simple_escape(char letter) {
    switch (letter) {
    case '\\':
    case '\'':
    case '"': return letter;
    case 'a': return '\a';
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    default: return 0;
    }
}

/* Reads an escape, starting after its backslash. As in Python, a backslash that starts no escape
 * stands for itself. */
static gs_status read_escape(const char **at, uint32_t *code) {
    enum { MOST_OCTAL_DIGITS = 3 };
    char letter = **at;
    int hex_digits = hex_digits_after(letter);
    if (letter == 'N')
        return gs_fail(GS_ERROR_FORMAT, "the escape \\N{...} in the header is not supported");
    if (simple_escape(letter)) {
        ++*at;
        *code = (unsigned char)simple_escape(letter);
    } else if (hex_digits) {
        ++*at;
        if (read_digits(at, 16, hex_digits, code) != hex_digits)
            return gs_fail(GS_ERROR_FORMAT, "the header is damaged: \\%c needs %d hex digits",
                           letter, hex_digits);
    } else if (!read_digits(at, 8, MOST_OCTAL_DIGITS, code)) {
        *code = '\\';
    }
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

/* A byte that is not part of a valid UTF-8 character is escaped as Latin-1, so that NumPy can still
 * read the header. */
void gs_literal_write(gs_text *out, const char *string) {
    gs_text_add(out, "'");
    for (const unsigned char *c = (const unsigned char *)string; *c;) {
        int length = 0; /* of a character that needs no \x escape */
        if (*c >= 0x80)
            length = measure_character(c);
        else if (*c >= ' ' && *c <= '~')
            length = 1;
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
