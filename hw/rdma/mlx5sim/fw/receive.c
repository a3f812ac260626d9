/*
 * Who gets a received frame
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "eth/steering.h"
#include "fw/firmware.h"
#include "rdma/network.h"

/* Receive queues have no doorbell, so an empty one is polled. */
#define RETRY_PERIOD (200 * NS_PER_US)

void mlx5_receive_next(Mlx5sim *dev)
{
    const Frame *frame = mlx5_wire_peek(dev);

    if (!frame) {
        return;
    }
    /* RoCE takes its packets here, ahead of steering. */
    if (mlx5_roce_receive(dev, frame) || mlx5_eth_receive(dev, frame)) {
        mlx5_wire_consume(dev);
    } else {
        mlx5_wire_retry_at(dev, device_now(dev) + RETRY_PERIOD);
    }
}
