/*
 * The formats that the kernel has as C structures, against them
 *
 * counterparts.inc says where the kernel keeps each field.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "kernel.h"

typedef struct Place {
    const char *name; /* "format.field", or a format */
    size_t bit;
    size_t width; /* 0 for where an array starts, or for a format's size */
    uint64_t mask; /* within those bits, if not all of them */
    bool absent;
} Place;

static const Place kernels[] = {
#include "counterparts.inc"
};

static const Place ours[] = {
#define FORMAT(format, bytes) { #format, (bytes) * 8 },
#define FIELD(format, name, bit, width) { #format "." #name, bit, width },
#define ENUM(format, name, bit, width, set) FIELD(format, name, bit, width)
#define BYTES(format, name, bit) FIELD(format, name, bit, 0)
#define NESTED(format, name, bit, inner) FIELD(format, name, bit, 0)
#define VARIANT(format, inner, bit, selector) FIELD(format, inner, bit, 0)
#include "layout/formats/entries.inc"
#include "layout/formats/transport.inc"
};

static const Place *counterpart(const char *name)
{
    g_autofree char *format = g_strndup(name, strcspn(name, "."));

    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        if (!strcmp(kernels[i].name, name) ||
            (kernels[i].absent && !strcmp(kernels[i].name, format))) {
            return &kernels[i];
        }
    }
    return NULL;
}

static void compare(const Place *our, Place kernel)
{
    if (kernel.mask) {
        kernel.bit += kernel.width - g_bit_storage(kernel.mask);
        kernel.width = __builtin_popcountll(kernel.mask);
    }
    if (our->bit != kernel.bit || our->width != kernel.width) {
        g_test_message("%s has %zu bits at 0x%zx, and the kernel's %zu at "
                       "0x%zx", our->name, our->width, our->bit, kernel.width,
                       kernel.bit);
        g_test_fail();
    }
}

static void test_fields(void)
{
    for (const Place *our = ours; our < ours + G_N_ELEMENTS(ours); our++) {
        const Place *kernel = counterpart(our->name);

        if (kernel && !kernel->absent) {
            compare(our, *kernel);
        } else if (!kernel && strchr(our->name, '.')) {
            g_test_message("%s needs a row in tests/layout/counterparts.inc",
                           our->name);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/layout/structs", test_fields);
    return g_test_run();
}
