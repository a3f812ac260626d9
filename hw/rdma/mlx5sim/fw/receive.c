/*
 * Who gets a received frame
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fw/firmware.h"
#include "wire/wire.h"

void mlx5_receive_next(Mlx5sim *dev)
{
    const Frame *frame = mlx5_wire_peek(dev);

    if (!frame) {
        return;
    }
    /* RoCE takes its packets here, ahead of steering. */
    mlx5_wire_consume(dev);
}
