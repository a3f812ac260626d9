/*
 * The files in samples/, which a release wrote and later versions must accept
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_UNIT_RIG_SAMPLE_H
#define MLX5SIM_TESTS_UNIT_RIG_SAMPLE_H

#include <glib.h>
#include <stdbool.h>

/* Whether MLX5SIM_WRITE_SAMPLES is set, and the sample does not exist yet. */
bool sample_is_wanted(const char *name);

/* Takes @bytes, and fails rather than replace a sample. */
void sample_write(const char *name, GBytes *bytes);

GBytes *sample_read(const char *name);
char *sample_text(const char *name);

#endif
