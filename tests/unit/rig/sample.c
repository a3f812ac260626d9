/*
 * The files in samples/
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/sample.h"

static const char *path_of(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "samples", name, NULL);
}

bool sample_is_wanted(const char *name)
{
    return g_getenv("MLX5SIM_WRITE_SAMPLES") &&
           !g_file_test(path_of(name), G_FILE_TEST_EXISTS);
}

void sample_write(const char *name, GBytes *bytes)
{
    g_assert_true(sample_is_wanted(name));
    g_assert_true(g_file_set_contents(path_of(name),
                                      g_bytes_get_data(bytes, NULL),
                                      g_bytes_get_size(bytes), NULL));
    g_bytes_unref(bytes);
}

GBytes *sample_read(const char *name)
{
    GError *error = NULL;
    char *bytes;
    size_t size;

    g_file_get_contents(path_of(name), &bytes, &size, &error);
    g_assert_no_error(error);
    return g_bytes_new_take(bytes, size);
}

char *sample_text(const char *name)
{
    g_autoptr(GBytes) bytes = sample_read(name);

    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
