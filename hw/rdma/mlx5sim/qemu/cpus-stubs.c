/*
 * For a QEMU whose plugins cannot show the device what the CPUs do
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "mlx5sim.h"

void mlx5sim_cpus_start(Mlx5simState *s, Mlx5simWatch *settings, Error **errp)
{
    error_setg(errp, "watching the CPUs needs QEMU 11.1, TCG and plugins");
}

void mlx5sim_cpus_exit(Mlx5simState *s)
{
}

bool mlx5sim_cpus_watch(void *nic, uint64_t address, uint64_t *physical)
{
    return false;
}

void mlx5sim_cpus_peek(void *nic, uint64_t physical, void *data, size_t size)
{
    g_assert_not_reached();
}

void mlx5sim_cpus_resume(void *nic, unsigned index)
{
}
