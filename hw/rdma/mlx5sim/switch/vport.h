/*
 * A function's virtual port: its addresses, its counters and its frames
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_SWITCH_VPORT_H
#define MLX5SIM_SWITCH_VPORT_H

#include "base/command.h"
#include "port/port.h"

#define ADDRESS_LIST_TYPES 3 /* unicast, multicast, VLAN */

typedef struct AddressList {
    uint32_t count;
    uint8_t entries[1 << LOG_MAX_ADDRESS_LIST][8];
} AddressList;

/* What the PF has set for a vport, which outlasts a reset of its VF. */
typedef struct EswVport {
    bool enabled; /* by the PF's ENABLE_HCA */
    uint64_t node_guid;
    uint8_t context[OFFSET(esw_vport_context, cvlan_pcp) / 4 * 4 + 4];
    uint8_t armed_for; /* VPORT_CHANGE_* */
    uint8_t changes; /* since the last event */

    /* For an SF. */
    uint8_t vhca_state;
    bool vhca_armed;
    bool vhca_changed;
    uint32_t sw_function_id;
} EswVport;

enum {
    VPORT_CHANGE_UC = 1,
    VPORT_CHANGE_MC = 2,
    VPORT_CHANGE_PROMISC = 4,
};

struct Vport {
    EswVport esw;
    uint8_t context[SIZE(nic_vport_context)];
    AddressList lists[ADDRESS_LIST_TYPES];
    uint8_t gids[MAX_GIDS][SIZE(roce_addr_layout)];
    unsigned gids_end; /* none from here on is set; each packet searches them */
    Traffic sent[PACKET_TYPES];
    Traffic received[PACKET_TYPES];
    Traffic send_errors;
    GQueue frames; /* from the switch, for the run loop to take */
};

/* Entry @index of the GID table, or NULL if it is not set. */
static inline const uint8_t *vport_gid(const Vport *vport, unsigned index)
{
    const uint8_t *entry = vport->gids[index];

    return GET(roce_addr_layout, roce_version, entry) ? entry : NULL;
}

static inline bool gid_has_mac(const uint8_t *entry, const uint8_t *mac)
{
    return !memcmp(AT(roce_addr_layout, source_mac_47_32, entry), mac,
                   MAC_SIZE);
}

/* vport.c */
void mlx5_vport_reset(Function *fn);
/* Forget what the PF has set, before that. */
void mlx5_vport_unmanage(Function *fn);
void mlx5_vport_state(StateIo *io, Function *fn);
bool mlx5_vport_has_address(const Vport *vport, const uint8_t *mac);
/* Each macvlan of the port brings GIDs with a MAC address of its own. */
bool mlx5_vport_has_roce_address(const Vport *vport, const uint8_t *mac);
CommandHandler mlx5_query_vport_context, mlx5_modify_vport_context;
CommandHandler mlx5_set_roce_address, mlx5_query_roce_address;

/* manager.c */
extern const ObjectClass mlx5_l2_entry_class;
CommandHandler mlx5_query_vport_state, mlx5_modify_vport_state;
CommandHandler mlx5_query_esw_vport_context, mlx5_modify_esw_vport_context;
CommandHandler mlx5_set_l2_entry, mlx5_find_l2_entry;
/* Tell the PF of these VPORT_CHANGE_*, now or when it asks. */
void mlx5_vport_changed(Function *fn, unsigned changes);

/* counters.c: the first reports on @fn, whoever has sent the command. */
CommandHandler mlx5_query_vport_counter, mlx5_query_vnic_env;
void mlx5_vnic_counters_state(StateIo *io, VnicCounters *counters);

#endif
