/* Splits C-like text into tokens. It accepts anything: what it does not know is punctuation. */
#ifndef GS_BASE_TOKEN_H
#define GS_BASE_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

typedef enum gs_token_kind {
    GS_TOKEN_END,
    GS_TOKEN_NAME,
    GS_TOKEN_NUMBER,
    GS_TOKEN_STRING,
    GS_TOKEN_CHARACTER,
    GS_TOKEN_PUNCTUATION,
    GS_TOKEN_UNCLOSED /* a comment or a quote that does not end */
} gs_token_kind;

typedef struct gs_token {
    gs_token_kind kind;
    int length;
    const char *start;
} gs_token;

/* Returns the first token at or after `text`, skipping white space and comments. */
gs_token gs_token_first(const char *text);

/* Returns the token that follows this one in its text. */
gs_token gs_token_next(gs_token token);

/* Whether the token is spelled exactly so. */
bool gs_token_is(gs_token token, const char *spelling);

/* Whether the whole text is one C identifier. */
bool gs_is_identifier(const char *text);

/* Returns `text` past its UTF-8 byte order mark, if it has one. */
const char *gs_skip_bom(const char *text);

#endif
