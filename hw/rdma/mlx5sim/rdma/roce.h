/*
 * The port's RoCE addresses, partition key and counters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_RDMA_ROCE_H
#define MLX5SIM_RDMA_ROCE_H

#include "base/command.h"
#include "base/limits.h"

#define ROCE_UDP_PORT 4791

struct Roce {
    uint8_t addresses[MAX_GIDS][SIZE(roce_addr_layout)];
    uint8_t node_description[64];
};

CommandHandler mlx5_set_roce_address, mlx5_query_roce_address;
CommandHandler mlx5_query_pkey;
RegisterHandler mlx5_access_node_desc;

void mlx5_roce_reset(Mlx5sim *dev);
void mlx5_roce_state(StateIo *io, Mlx5sim *dev);

#endif
