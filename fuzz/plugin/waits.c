/*
 * The completions that the driver is waiting for
 *
 * They tell an execution that is only slow from one that would never end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "plugin.h"

static GArray *waits; /* of Wait, the oldest first */

void waits_init(void)
{
    waits = g_array_new(false, false, sizeof(Wait));
}

void waits_begin(void)
{
    g_array_set_size(waits, 0);
}

void waits_add(Wait wait)
{
    g_array_append_val(waits, wait);
}

void waits_complete(uint64_t completion)
{
    for (unsigned i = waits->len; i--;) {
        if (g_array_index(waits, Wait, i).completion == completion) {
            g_array_remove_index(waits, i);
        }
    }
}

const Wait *waits_worst(void)
{
    for (unsigned i = 0; i < waits->len; i++) {
        if (!g_array_index(waits, Wait, i).timed) {
            return &g_array_index(waits, Wait, i);
        }
    }
    return waits->len ? &g_array_index(waits, Wait, 0) : NULL;
}
