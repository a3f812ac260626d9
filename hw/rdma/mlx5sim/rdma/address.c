/*
 * Address vectors, from a WQE or a path, and paths from a packet
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rdma/network.h"
#include "switch/switch.h"

#define L3_TYPE_IPV4 0
#define ECN_CAPABLE 0x2
#define GUID_SIZE 8

/* iboe_get_mtu() takes 96 bytes off the netdev's MTU for RDMA's headers. */
#define MTU_OVERHEAD (ETHERNET_HEADER + VLAN_TAG + 96 + FCS_SIZE)

static bool take_source(Function *fn, const uint8_t *address, unsigned priority,
                        AddressVector *av)
{
    av->infiniband = false;
    memcpy(av->sgid, AT(roce_addr_layout, source_l3_address, address),
           GID_SIZE);
    memcpy(av->smac, AT(roce_addr_layout, source_mac_47_32, address),
           MAC_SIZE);
    av->ipv4 = GET(roce_addr_layout, roce_l3_type, address) == L3_TYPE_IPV4;
    av->tagged = GET(roce_addr_layout, vlan_valid, address);
    av->vlan_tci = priority << VLAN_PRIORITY_SHIFT |
                   GET(roce_addr_layout, vlan_id, address);
    av->peer = mlx5_switch_roce_peer(fn, av->dmac, av->force_loopback);
    return GET(roce_addr_layout, roce_version, address);
}

/* Fill in the port's own end of the route; @av has the rest. */
static bool take_ib_source(Function *fn, unsigned path_bits, size_t gid_index,
                           AddressVector *av)
{
    const IbPort *port = &fn->port->ib;

    av->infiniband = true;
    av->route.slid = GET(port_info, lid, port->info) |
                     ib_path_bits(port, path_bits);
    av->peer = av->force_loopback || ib_port_has_lid(port, av->route.dlid)
               ? fn : NULL;
    if (!av->route.global) {
        return true;
    }
    if (gid_index >= IB_GUIDS) {
        return false;
    }
    store_be64(av->sgid, GET(port_info, gid_prefix, port->info));
    memcpy(av->sgid + GUID_SIZE, port->guids + gid_index * GUID_SIZE,
           GUID_SIZE);
    return load_be64(av->sgid + GUID_SIZE);
}

static bool ib_av_of_path(Function *fn, const uint8_t *path, AddressVector *av)
{
    *av = (AddressVector) {
        .route = {
            .dlid = GET(ads, rlid, path),
            .sl = GET(ads, sl, path),
            .global = GET(ads, grh, path),
        },
        .force_loopback = GET(ads, fl, path),
        .tclass = GET(ads, tclass, path),
        .hop_limit = GET(ads, hop_limit, path),
        .flow_label = GET(ads, flow_label, path),
    };
    memcpy(av->dgid, AT(ads, rgid_rip, path), GID_SIZE);
    return take_ib_source(fn, GET(ads, mlid, path),
                          GET(ads, src_addr_index, path), av);
}

bool mlx5_av_of_qp(Function *fn, const Qp *qp, AddressVector *av)
{
    const uint8_t *path = AT(qpc, primary_address_path, qp->wq.context);
    const uint8_t *source = fn->vport->gids[GET(ads, src_addr_index, path)];

    if (function_is_infiniband(fn)) {
        return ib_av_of_path(fn, path, av);
    }
    /* At a bond's failover, netdevice_event() moves each GID to a new index. */
    if (fn->adapter->lag.active) {
        source = qp->source;
    }
    memcpy(av->dmac, AT(ads, rmac_47_32, path), MAC_SIZE);
    memcpy(av->dgid, AT(ads, rgid_rip, path), GID_SIZE);
    av->tclass = GET(ads, dscp, path) << 2 | ECN_CAPABLE;
    av->hop_limit = GET(ads, hop_limit, path);
    av->flow_label = GET(ads, flow_label, path);
    av->udp_sport = GET(ads, udp_sport, path);
    av->force_loopback = GET(ads, fl, path);
    return take_source(fn, source, GET(ads, eth_prio, path), av) ||
           av->force_loopback;
}

/* Only an extended address vector has anything behind its LID. */
static bool ib_av_of_wqe(Function *fn, const uint8_t *segment,
                         AddressVector *av)
{
    bool global = GET(av, extended, segment) && GET(av, grh, segment);

    *av = (AddressVector) {
        .route = {
            .dlid = GET(av, rlid, segment),
            .sl = GET(av, sl, segment),
            .global = global,
        },
    };
    if (global) {
        av->tclass = GET(av, tclass, segment);
        av->hop_limit = GET(av, hop_limit, segment);
        av->flow_label = GET(av, flow_label, segment);
        memcpy(av->dgid, AT(av, rgid, segment), GID_SIZE);
    }
    return take_ib_source(fn, GET(av, mlid, segment),
                          global ? GET(av, src_addr_index, segment) : 0, av);
}

bool mlx5_av_of_wqe(Function *fn, const uint8_t *segment, AddressVector *av)
{
    if (function_is_infiniband(fn)) {
        return ib_av_of_wqe(fn, segment, av);
    }
    memcpy(av->dmac, AT(av, rmac, segment), MAC_SIZE);
    memcpy(av->dgid, AT(av, rgid, segment), GID_SIZE);
    av->tclass = GET(av, tclass, segment);
    av->hop_limit = GET(av, hop_limit, segment);
    av->flow_label = GET(av, flow_label, segment);
    av->udp_sport = GET(av, udp_sport, segment);
    av->force_loopback = false;
    return take_source(fn, fn->vport->gids[GET(av, src_addr_index, segment)],
                       GET(av, eth_prio, segment), av);
}

uint32_t mlx5_active_mtu(Function *fn)
{
    uint32_t mtu = MAX_RDMA_MTU;

    if (function_is_infiniband(fn)) {
        return mtu_bytes(GET(port_info, neighbor_mtu, fn->port->ib.info));
    }
    while (mtu > MIN_RDMA_MTU && mtu + MTU_OVERHEAD > function_mtu(fn)) {
        mtu /= 2;
    }
    return mtu;
}

static int ib_gid_index(const IbPort *port, const uint8_t *gid)
{
    for (size_t index = 0; index < IB_GUIDS; index++) {
        if (load_be64(gid + GUID_SIZE) &&
            !memcmp(gid + GUID_SIZE, port->guids + index * GUID_SIZE,
                    GUID_SIZE)) {
            return (int)index;
        }
    }
    return -1;
}

int mlx5_av_own_gid(const Function *fn, const AddressVector *av)
{
    unsigned vlan = av->vlan_tci & VLAN_ID_MASK;

    if (av->infiniband) {
        return ib_gid_index(&fn->port->ib, av->dgid);
    }
    for (int index = 0; index < (int)fn->vport->gids_end; index++) {
        const uint8_t *address = vport_gid(fn->vport, index);

        if (address && !memcmp(av->dgid, address, GID_SIZE) &&
            gid_has_mac(address, av->dmac) &&
            GET(roce_addr_layout, vlan_id, address) == vlan) {
            return index;
        }
    }
    return -1;
}

bool mlx5_av_comes_by(const Function *fn, const AddressVector *av,
                      const uint8_t *path)
{
    return GET(ads, fl, path) ? av->peer == fn :
           av->infiniband ? av->route.slid == GET(ads, rlid, path)
                          : !memcmp(av->sgid, AT(ads, rgid_rip, path),
                                    GID_SIZE);
}

void mlx5_path_back(const Function *fn, const AddressVector *av, uint8_t *path)
{
    int gid = av->infiniband && !av->route.global ? 0
                                                  : mlx5_av_own_gid(fn, av);

    memcpy(AT(ads, rgid_rip, path), av->sgid, GID_SIZE);
    SET(ads, src_addr_index, path, MAX(gid, 0));
    SET(ads, tclass, path, av->tclass);
    SET(ads, flow_label, path, av->flow_label);
    if (av->infiniband) {
        SET(ads, grh, path, av->route.global);
        SET(ads, rlid, path, av->route.slid);
        SET(ads, mlid, path, av->route.dlid);
        SET(ads, sl, path, av->route.sl);
    } else {
        memcpy(AT(ads, rmac_47_32, path), av->smac, MAC_SIZE);
        SET(ads, dscp, path, av->tclass >> 2);
        SET(ads, udp_sport, path, av->udp_sport);
        SET(ads, eth_prio, path, av->vlan_tci >> VLAN_PRIORITY_SHIFT);
    }
}
