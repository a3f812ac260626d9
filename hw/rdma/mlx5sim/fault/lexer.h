/*
 * Cutting the text of rules into tokens
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FAULT_LEXER_H
#define MLX5SIM_FAULT_LEXER_H

#include "fault/rule.h"

typedef enum TokenKind {
    TOKEN_END, /* of a rule */
    TOKEN_WORD,
    TOKEN_STRING,
    TOKEN_OPERATOR,
    TOKEN_COLON,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    char *text;
    Operator op;
    unsigned line;
    unsigned column;
} Token;

typedef struct Lexer {
    const char *source;
    char *buffer;
    const char *next;
    unsigned line;
    unsigned column;
    GError **error;
} Lexer;

bool mlx5_lexer_init(Lexer *lexer, const char *source, const char *text,
                     size_t size, GError **error);
void mlx5_lexer_clear(Lexer *lexer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lexer, mlx5_lexer_clear)

/* The tokens of the next rule, up to its TOKEN_END; NULL on an error. */
GArray *mlx5_lexer_rule(Lexer *lexer);

/* Report an error at @token and return false. */
bool mlx5_syntax_error(Lexer *lexer, const Token *token, const char *format,
                       ...) G_GNUC_PRINTF(3, 4);

#endif
