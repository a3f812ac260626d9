/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device's own field tables, for workloads that write firmware commands
 */

#ifndef MLX5SIM_GUEST_FIELDS_H
#define MLX5SIM_GUEST_FIELDS_H

#include <stdint.h>

enum {
#define FORMAT(format, bytes) format##_SIZE = (bytes),
#define FIELD(format, name, bit, width) \
    format##_##name##_BIT = (bit), format##_##name##_WIDTH = (width),
#define ENUM(format, name, bit, width, set) FIELD(format, name, bit, width)
#define BYTES(format, name, bit) format##_##name##_BIT = (bit),
#define NESTED(format, name, bit, inner) BYTES(format, name, bit)
#define VARIANT(format, inner, bit, selector)
#include "layout/formats.inc"

#define VALUES(set)
#define VALUE(set, name, number) set##_##name = (number),
#define WORD(set, name, text, number)
#include "layout/values.inc"
};

#define SIZE(format) format##_SIZE
#define AT(format, name, bytes) ((bytes) + format##_##name##_BIT / 8)
#define GET(format, name, bytes) \
    field_get(bytes, format##_##name##_BIT, format##_##name##_WIDTH)
#define SET(format, name, bytes, value) \
    field_set(bytes, format##_##name##_BIT, format##_##name##_WIDTH, value)

static inline uint64_t field_get(const uint8_t *bytes, unsigned first,
                                 unsigned width)
{
    uint64_t value = 0;

    for (unsigned bit = first; bit < first + width; bit++) {
        value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
}

/* The field must still be zero. */
static inline void field_set(uint8_t *bytes, unsigned first, unsigned width,
                             uint64_t value)
{
    for (unsigned bit = first + width; bit-- > first; value >>= 1) {
        bytes[bit / 8] |= (value & 1) << (7 - bit % 8);
    }
}

#endif
