/*
 * Telling people which name they meant
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FAULT_SPELLING_H
#define MLX5SIM_FAULT_SPELLING_H

#include <glib.h>

/* "unknown WHAT 'WORD'", then the nearest of @names, or all if they are few. */
char *mlx5_unknown_name(const char *what, const char *word, GPtrArray *names);

/* @word as it may appear in a message: short, printable and valid UTF-8. */
char *mlx5_quotable(const char *word);

#endif
