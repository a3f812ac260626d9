/*
 * Wire formats, written and checked as text
 *
 * Wherever the driver takes "fields", they are a printf() format that gives
 * "NAME=VALUE ...", or NULL for none.  A value is a number or one of the names
 * that rules accept.  A misspelt name, or too large a value, fails the test.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_WIRE_H
#define MLX5SIM_TESTS_DRIVER_WIRE_H

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include "mlx5sim/layout.h"

size_t wire_size(const char *format);
Mlx5simField wire_field(const char *format, const char *name);
size_t wire_offset(const char *format, const char *name);
uint32_t wire_value(const char *set, const char *name);

/* Where @format names several, "a b", a field is sought in each in turn. */
uint64_t wire_get(const char *format, const void *bytes, const char *name);
void wire_set(const char *format, void *bytes, const char *fields, ...)
    G_GNUC_PRINTF(3, 4);
void wire_expect(const char *format, const void *bytes, const char *fields, ...)
    G_GNUC_PRINTF(3, 4);

/* In a variadic function, format the arguments from @last into a new string. */
#define FORMAT_ARGUMENTS(last) ({                                  \
    va_list args_;                                                 \
    va_start(args_, last);                                         \
    char *text_ = (last) ? g_strdup_vprintf(last, args_) : g_strdup(""); \
    va_end(args_);                                                 \
    text_;                                                         \
})

uint64_t wire_load(const void *bytes, unsigned size);
void wire_store(void *bytes, unsigned size, uint64_t value);

#endif
