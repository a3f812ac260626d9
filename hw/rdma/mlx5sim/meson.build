# SPDX-License-Identifier: GPL-2.0-or-later
# Read both by the project's own build and by QEMU's.

mlx5sim_core_inc = include_directories('.', '../../../include')
mlx5sim_core_sources = files(
)
