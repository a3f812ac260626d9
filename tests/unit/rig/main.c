/*
 * Running the tests that a program defines
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/rig.h"

static GQueue tests;

void rig_register(const UnitTest *test)
{
    g_queue_push_tail(&tests, (void *)test);
}

static void run(const void *opaque)
{
    const UnitTest *test = opaque;
    g_autoptr(Rig) rig = test->make_rig(NULL);

    test->run(rig, rig->driver);
}

int main(int argc, char **argv)
{
    g_autofree char *program = g_path_get_basename(argv[0]);

    g_test_init(&argc, &argv, NULL);
    for (GList *link = tests.head; link; link = link->next) {
        const UnitTest *test = link->data;
        g_autofree char *path = g_strdup_printf("/%s/%s", program, test->name);

        g_test_add_data_func(path, test, run);
    }
    return g_test_run();
}
