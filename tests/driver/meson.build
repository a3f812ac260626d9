# SPDX-License-Identifier: GPL-2.0-or-later
# Read both by the unit tests' build and by QEMU's.

mlx5sim_driver_inc = include_directories('..')
mlx5sim_driver_sources = files(
  'command.c',
  'cq.c',
  'driver.c',
  'eq.c',
  'eth.c',
  'frame.c',
  'mkey.c',
  'notes.c',
  'qp.c',
  'ring.c',
  'tracer.c',
  'traffic-ethernet.c',
  'traffic-rdma.c',
  'umr.c',
  'wire.c',
)
