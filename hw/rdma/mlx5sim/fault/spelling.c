/*
 * Telling people which name they meant
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdbool.h>
#include <string.h>
#include "fault/spelling.h"

#define MAX_WORD 64
#define FEW_NAMES 10

/* Edits that turn @a into @b; swapping two neighbours counts as one. */
static unsigned distance(const char *a, const char *b)
{
    size_t m = MIN(strlen(a), MAX_WORD), n = MIN(strlen(b), MAX_WORD);
    unsigned d[MAX_WORD + 1][MAX_WORD + 1] = { };

    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            if (!i || !j) {
                d[i][j] = i + j;
                continue;
            }
            d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1,
                          d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] &&
                a[i - 2] == b[j - 1]) {
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
            }
        }
    }
    return d[m][n];
}

/* A name with a part added or left off is nearer than its length suggests. */
static unsigned remoteness(const char *word, const char *name)
{
    g_autofree char *a = g_ascii_strdown(word, -1);
    g_autofree char *b = g_ascii_strdown(name, -1);
    unsigned edits = distance(a, b);
    bool part = MIN(strlen(a), strlen(b)) > 2 && (strstr(a, b) || strstr(b, a));

    return part ? MIN(edits * 16, 32 + edits) : edits * 16;
}

char *mlx5_quotable(const char *word)
{
    g_autofree char *start = g_strndup(word, MAX_WORD);

    for (char *c = start; *c; c++) {
        *c = g_ascii_iscntrl(*c) ? '?' : *c;
    }
    return g_utf8_make_valid(start, -1);
}

char *mlx5_unknown_name(const char *what, const char *word, GPtrArray *names)
{
    g_autofree char *shown = mlx5_quotable(word);
    GString *text = g_string_new(NULL);
    const char *nearest = NULL;
    unsigned least = G_MAXUINT;

    for (unsigned i = 0; i < names->len; i++) {
        unsigned far = remoteness(shown, names->pdata[i]);

        if (far < least) {
            least = far;
            nearest = names->pdata[i];
        }
    }
    g_string_printf(text, "unknown %s '%s'", what, shown);
    if (nearest) {
        g_string_append_printf(text, "; did you mean '%s'?", nearest);
    }
    if (names->len > 1 && names->len <= FEW_NAMES && least > 32) {
        for (unsigned i = 0; i < names->len; i++) {
            g_string_append_printf(text, "%s%s", i ? ", " : " The choices: ",
                                   (char *)names->pdata[i]);
        }
    }
    return g_string_free(text, false);
}
