/*
 * The far end of the rig's cable
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/cable.h"

void cable_deliver(Rig *rig, Frame frame)
{
    g_assert_true(mlx5sim_can_receive(rig->dev));
    mlx5sim_receive(rig->dev, frame.bytes, frame.size);
    driver_wait(rig->driver, 0);
}

void cable_expect(Rig *rig, Frame frame)
{
    g_autoptr(GBytes) sent = g_queue_pop_head(&rig->sent);

    g_assert_nonnull(sent);
    g_assert_cmpmem(g_bytes_get_data(sent, NULL), g_bytes_get_size(sent),
                    frame.bytes, frame.size);
}

void cable_expect_none(Rig *rig)
{
    g_assert_cmpuint(rig->sent.length, ==, 0);
}
