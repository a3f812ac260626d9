/*
 * A received frame's way through the flow tables to its queues
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_ETH_STEERING_H
#define MLX5SIM_ETH_STEERING_H

#include "wire/wire.h"

/* False if one of the frame's queues is empty; then none has got it. */
bool mlx5_eth_receive(Mlx5sim *dev, const Frame *frame);

#endif
