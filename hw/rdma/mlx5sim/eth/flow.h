/*
 * Receive flow tables, their groups and their entries
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_ETH_FLOW_H
#define MLX5SIM_ETH_FLOW_H

#include "base/command.h"

extern const ObjectClass mlx5_flow_table_class, mlx5_flow_group_class;
extern const ObjectClass mlx5_flow_entry_class;

CommandHandler mlx5_create_flow_table, mlx5_modify_flow_table;
CommandHandler mlx5_set_flow_table_root, mlx5_find_flow_table;
CommandHandler mlx5_create_flow_group, mlx5_find_flow_group;
CommandHandler mlx5_set_flow_entry, mlx5_find_flow_entry;

#endif
