/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/trace-hw_rdma_mlx5sim_qemu.h"
