/*
 * The device's end of a netdev
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "mlx5sim.h"

/* The port carries no frames; see docs/device.md. */
static ssize_t net_receive(NetClientState *nc, const uint8_t *frame,
                           size_t size)
{
    return (ssize_t)size;
}

static void net_link_changed(NetClientState *nc)
{
    Mlx5simState *s = qemu_get_nic_opaque(nc);

    mlx5sim_set_link(s->core, !nc->link_down);
}

static NetClientInfo net_info = {
    .type = NET_CLIENT_DRIVER_NIC,
    .size = sizeof(NICState),
    .receive = net_receive,
    .link_status_changed = net_link_changed,
};

void mlx5sim_net_init(Mlx5simState *s)
{
    s->nic = qemu_new_nic(&net_info, &s->conf, TYPE_MLX5SIM, DEVICE(s)->id,
                          &DEVICE(s)->mem_reentrancy_guard, s);
    qemu_format_nic_info_str(qemu_get_queue(s->nic), s->conf.macaddr.a);
}

void mlx5sim_net_exit(Mlx5simState *s)
{
    qemu_del_nic(s->nic);
}
