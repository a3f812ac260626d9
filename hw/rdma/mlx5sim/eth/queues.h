/*
 * Ethernet send and receive queues
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_ETH_QUEUES_H
#define MLX5SIM_ETH_QUEUES_H

#include "queue/wq.h"

extern const ObjectClass mlx5_sq_class, mlx5_rq_class;
CommandHandler mlx5_create_sq, mlx5_modify_sq, mlx5_query_sq;
CommandHandler mlx5_create_rq, mlx5_modify_rq, mlx5_query_rq;
WqeExecutor mlx5_sq_execute;

#endif
