/*
 * Cutting the text of rules into tokens
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fault/lexer.h"

#define RULES_FORMAT 1
#define MAX_TOKENS 1024
#define MAX_TOKEN_SIZE 8192

const char *const mlx5_operator_text[OP_COUNT] = {
    [OP_SET] = "=", [OP_DIFFERS] = "!=", [OP_ADD] = "+=",
    [OP_SUBTRACT] = "-=", [OP_XOR] = "^=",
};

bool mlx5_syntax_error(Lexer *lexer, const Token *token, const char *format,
                       ...)
{
    g_autofree char *message = NULL;
    va_list args;

    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    return mlx5_error(lexer->error, "%s:%u:%u: %s", lexer->source, token->line,
                      token->column, message);
}

static Token here(const Lexer *lexer)
{
    return (Token) { .line = lexer->line, .column = lexer->column };
}

/* Windows editors may save UTF-16, which they mark. */
static char *decode(const char *text, size_t size, size_t *decoded_size)
{
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) ||
                      !memcmp(text, "\xfe\xff", 2))) {
        return g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL,
                         decoded_size, NULL);
    }
    *decoded_size = size;
    return g_string_free(g_string_new_len(text, (gssize)size), false);
}

static bool check_format(Lexer *lexer)
{
    static const char prefix[] = "# mlx5sim rules, format ";
    Token start = here(lexer);

    return !g_str_has_prefix(lexer->next, prefix) ||
           g_ascii_strtoull(lexer->next + strlen(prefix), NULL, 10) <=
           RULES_FORMAT ||
           mlx5_syntax_error(lexer, &start, "these rules are for a newer "
                             "mlx5sim; this one reads format %d", RULES_FORMAT);
}

bool mlx5_lexer_init(Lexer *lexer, const char *source, const char *text,
                     size_t size, GError **error)
{
    Token start;

    *lexer = (Lexer) {
        .source = source, .line = 1, .column = 1, .error = error,
    };
    start = here(lexer);
    if (size > MLX5SIM_MAX_RULES_TEXT) {
        return mlx5_syntax_error(lexer, &start, "more than %d MiB of rules",
                                 MLX5SIM_MAX_RULES_TEXT >> 20);
    }
    lexer->buffer = decode(text, size, &size);
    if (!lexer->buffer || strlen(lexer->buffer) != size) {
        return mlx5_syntax_error(lexer, &start,
                                 "this is not text; save rules as UTF-8");
    }
    lexer->next = lexer->buffer;
    if (g_str_has_prefix(lexer->next, "\xef\xbb\xbf")) {
        lexer->next += 3;
    }
    return check_format(lexer);
}

void mlx5_lexer_clear(Lexer *lexer)
{
    g_free(lexer->buffer);
}

static void advance(Lexer *lexer, size_t bytes)
{
    for (; bytes; bytes--, lexer->next++) {
        const char *c = lexer->next;

        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            lexer->line++;
            lexer->column = 1;
        } else if ((*c & 0xc0) != 0x80) {
            lexer->column++;
        }
    }
}

/* Text pasted from mail and web pages brings unusual blanks with it. */
static size_t blank_size(const char *text)
{
    gunichar c = g_utf8_get_char_validated(text, -1);
    bool blank = c == ',' || c == 0xfeff || c == 0x200b || c == 0x1a ||
                 (c != '\n' && c != '\r' && g_unichar_validate(c) &&
                  g_unichar_isspace(c));

    return blank ? g_unichar_to_utf8(c, NULL) : 0;
}

static Operator operator_at(const char *text)
{
    Operator op = 0;

    while (op < OP_COUNT && strncmp(text, mlx5_operator_text[op],
                                    strlen(mlx5_operator_text[op]))) {
        op++;
    }
    return op;
}

static bool ends_word(const char *text)
{
    return !*text || strchr("\r\n;#:\"", *text) || blank_size(text) ||
           operator_at(text) != OP_COUNT;
}

static bool read_string(Lexer *lexer, Token *token)
{
    const char *start = lexer->next + 1, *end = start;
    g_autofree char *escaped = NULL;

    while (*end != '"') {
        end += *end == '\\';
        if (!*end || *end == '\n' || *end == '\r') {
            return mlx5_syntax_error(lexer, token, "this string never ends");
        }
        end++;
    }
    escaped = g_strndup(start, end - start);
    token->kind = TOKEN_STRING;
    token->text = g_strcompress(escaped);
    advance(lexer, end + 1 - lexer->next);
    return true;
}

static bool read_token(Lexer *lexer, Token *token)
{
    size_t size;

    while ((size = blank_size(lexer->next))) {
        advance(lexer, size);
    }
    *token = here(lexer);
    if (*lexer->next == '#') {
        advance(lexer, strcspn(lexer->next, "\r\n"));
    }
    token->op = operator_at(lexer->next);

    if (*lexer->next == '"') {
        return read_string(lexer, token);
    } else if (!*lexer->next || strchr("\r\n;", *lexer->next)) {
        token->kind = TOKEN_END;
        size = *lexer->next != '\0';
    } else if (*lexer->next == ':') {
        token->kind = TOKEN_COLON;
        size = 1;
    } else if (token->op != OP_COUNT) {
        token->kind = TOKEN_OPERATOR;
        size = strlen(mlx5_operator_text[token->op]);
    } else {
        token->kind = TOKEN_WORD;
        while (!ends_word(lexer->next + size)) {
            size++;
        }
    }
    token->text = g_ascii_strdown(lexer->next, (gssize)size);
    advance(lexer, size);
    return true;
}

static void clear_token(void *token)
{
    g_free(((Token *)token)->text);
}

GArray *mlx5_lexer_rule(Lexer *lexer)
{
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(Token));
    Token token;

    g_array_set_clear_func(tokens, clear_token);
    do {
        if (!read_token(lexer, &token)) {
            return NULL;
        }
        g_array_append_val(tokens, token);
        if (tokens->len > MAX_TOKENS || strlen(token.text) > MAX_TOKEN_SIZE) {
            mlx5_syntax_error(lexer, &token, "a rule may have %d words of %d "
                              "bytes at most", MAX_TOKENS, MAX_TOKEN_SIZE);
            return NULL;
        }
    } while (token.kind != TOKEN_END);
    return g_steal_pointer(&tokens);
}
