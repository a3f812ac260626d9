/*
 * The function's virtual port: addresses, MTU and state
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "steering/table.h"
#include "switch/vport.h"

#define UNICAST_LIST 0
#define MAC_PADDING 2
#define MAC_OFFSET (OFFSET(nic_vport_context, permanent_address) + MAC_PADDING)

/* As on a card, a VF has no MAC address until its PF gives it one. */
void mlx5_vport_unmanage(Function *fn)
{
    bool owner = function_owns_port(fn);
    uint8_t mac[MAC_SIZE];

    /* QEMU counts its NICs in the last byte. */
    memcpy(mac, fn->adapter->config.mac, MAC_SIZE);
    mac[4] += fn->port->index;
    memcpy(fn->mac, owner ? mac : (uint8_t[MAC_SIZE]) { }, MAC_SIZE);
    fn->admin_state = VPORT_STATE_AUTO;
    fn->vport->esw = (EswVport) {
        owner, mlx5_vport_guid(mac, fn->vport_number)
    };
}

void mlx5_vport_reset(Function *fn)
{
    Vport *vport = fn->vport;
    uint8_t *context = vport->context;

    mlx5_port_release_all(fn->adapter, &vport->frames);
    *vport = (Vport) { vport->esw };
    fn->vf_mtu = DEFAULT_MTU;
    memcpy(context + MAC_OFFSET, fn->mac, MAC_SIZE);
    /* mlx5_lag_add_mdev() pairs the PFs that have this in common. */
    SET(nic_vport_context, system_image_guid, context,
        mlx5_vport_guid(fn->adapter->config.mac, 0));
    SET(nic_vport_context, port_guid, context, vport->esw.node_guid);
    SET(nic_vport_context, node_guid, context, vport->esw.node_guid);
    SET(nic_vport_context, mtu, context, function_mtu(fn));
    mlx5_vport_changed(fn, VPORT_CHANGE_UC | VPORT_CHANGE_MC |
                           VPORT_CHANGE_PROMISC);
}

bool mlx5_vport_has_address(const Vport *vport, const uint8_t *mac)
{
    const AddressList *list = &vport->lists[UNICAST_LIST];

    for (uint32_t i = 0; i < list->count; i++) {
        if (!memcmp(list->entries[i] + MAC_PADDING, mac, MAC_SIZE)) {
            return true;
        }
    }
    /*
     * mlx5e_fill_addr_array() puts the address in use first in the list, so the
     * permanent one counts only while the list is empty.
     */
    return !list->count &&
           !memcmp(vport->context + MAC_OFFSET, mac, MAC_SIZE);
}

bool mlx5_vport_has_roce_address(const Vport *vport, const uint8_t *mac)
{
    for (unsigned index = 0; index < vport->gids_end; index++) {
        if (vport_gid(vport, index) && gid_has_mac(vport->gids[index], mac)) {
            return true;
        }
    }
    return false;
}

static AddressList *list_of_type(Command *cmd, const Function *fn,
                                 uint64_t type)
{
    return fn && mlx5_command_at_most(cmd, "allowed_list_type", type,
                                      ADDRESS_LIST_TYPES - 1)
           ? &fn->vport->lists[type] : NULL;
}

bool mlx5_query_vport_context(Function *sender, Command *cmd)
{
    uint8_t *context = AT(query_nic_vport_context_out, nic_vport_context,
                          cmd->out);
    unsigned type = GET(query_nic_vport_context_in, allowed_list_type, cmd->in);
    const Function *fn = COMMAND_VPORT(query_nic_vport_context_in, cmd);
    const AddressList *list = list_of_type(cmd, fn, type);

    if (!list) {
        return false;
    }
    memcpy(context, fn->vport->context, sizeof(fn->vport->context));
    SET(nic_vport_context, allowed_list_type, context, type);
    SET(nic_vport_context, allowed_list_size, context, list->count);
    memcpy(AT(nic_vport_context, current_uc_mac_address, context),
           list->entries,
           MIN(list->count * sizeof(list->entries[0]),
               cmd->out_size - SIZE(query_nic_vport_context_out)));
    return true;
}

static bool set_list(Command *cmd, AddressList *list, const uint8_t *context)
{
    const uint8_t *entries = AT(nic_vport_context, current_uc_mac_address,
                                context);
    uint32_t count = GET(nic_vport_context, allowed_list_size, context);
    size_t size = count * sizeof(list->entries[0]);

    if (!mlx5_command_at_most(cmd, "allowed_list_size", count,
                              1 << CAP_GEN(cmd->fn,
                                           log_max_current_uc_list)) ||
        !mlx5_command_has(cmd, entries, size)) {
        return false;
    }
    list->count = count;
    memcpy(list->entries, entries, size);
    return true;
}

#define SELECTS(name) GET(modify_nic_vport_field_select, name, select)

/* A VF may not change who it is, and only a manager hears of changes. */
static bool only_known_fields(const Function *sender, const uint8_t *select)
{
    uint8_t known[SIZE(modify_nic_vport_field_select)] = { };
    bool manages = CAP_GEN(sender, eswitch_manager);

    SET(modify_nic_vport_field_select, addresses_list, known, 1);
    SET(modify_nic_vport_field_select, roce_en, known, 1);
    SET(modify_nic_vport_field_select, mtu, known, 1);
    SET(modify_nic_vport_field_select, promisc, known, 1);
    SET(modify_nic_vport_field_select, permanent_address, known,
        !sender->is_vf);
    SET(modify_nic_vport_field_select, node_guid, known, manages);
    SET(modify_nic_vport_field_select, change_event, known, manages);
    return !(load_be32(select) & ~load_be32(known));
}

static void set_identity(Function *fn, const uint8_t *select,
                         const uint8_t *wanted)
{
    uint8_t *context = fn->vport->context;

    if (SELECTS(permanent_address)) {
        memcpy(context + MAC_OFFSET, wanted + MAC_OFFSET, MAC_SIZE);
    }
    if (SELECTS(permanent_address) && fn->is_vf) {
        memcpy(fn->mac, wanted + MAC_OFFSET, MAC_SIZE);
    }
    if (SELECTS(node_guid)) {
        COPY(nic_vport_context, node_guid, context, wanted);
        fn->vport->esw.node_guid = GET(nic_vport_context, node_guid, wanted);
    }
}

static unsigned events_wanted(const uint8_t *context)
{
#define ON(name) GET(nic_vport_context, event_on_##name, context)
    return !GET(nic_vport_context, arm_change_event, context) ? 0 :
           ON(uc_address_change) * VPORT_CHANGE_UC |
           ON(mc_address_change) * VPORT_CHANGE_MC |
           ON(promisc_change) * VPORT_CHANGE_PROMISC;
}

bool mlx5_modify_vport_context(Function *sender, Command *cmd)
{
    static const uint8_t list_changes[ADDRESS_LIST_TYPES] = {
        VPORT_CHANGE_UC, VPORT_CHANGE_MC
    };
    const uint8_t *select = AT(modify_nic_vport_context_in, field_select,
                               cmd->in);
    const uint8_t *wanted = AT(modify_nic_vport_context_in, nic_vport_context,
                               cmd->in);
    unsigned type = GET(nic_vport_context, allowed_list_type, wanted);
    Function *fn = COMMAND_VPORT(modify_nic_vport_context_in, cmd);
    AddressList *list = list_of_type(cmd, fn, type);
    uint8_t *context;

    if (!list) {
        return false;
    }
    if (!only_known_fields(sender, select)) {
        return mlx5_unimplemented(cmd, STATUS_BAD_PARAM,
                                  SYND_VPORT_FIELD_SELECT, "field_select 0x%x",
                                  load_be32(select));
    }
    if (SELECTS(addresses_list) && !set_list(cmd, list, wanted)) {
        return false;
    }
    context = fn->vport->context;
    set_identity(fn, select, wanted);
    if (SELECTS(roce_en)) {
        COPY(nic_vport_context, roce_en, context, wanted);
    }
    if (SELECTS(mtu)) {
        COPY(nic_vport_context, mtu, context, wanted);
    }
    if (SELECTS(promisc)) {
        COPY(nic_vport_context, promisc_uc, context, wanted);
        COPY(nic_vport_context, promisc_mc, context, wanted);
        COPY(nic_vport_context, promisc_all, context, wanted);
    }
    if (SELECTS(change_event)) {
        fn->vport->esw.armed_for = events_wanted(wanted);
    }
    mlx5_vport_changed(fn, SELECTS(addresses_list) * list_changes[type] |
                           SELECTS(promisc) * VPORT_CHANGE_PROMISC);
    return true;
}

static uint8_t *address_at(Command *cmd, uint64_t index)
{
    uint64_t size = function_cap(cmd->fn, CAP_ROCE,
                                 ROCE(roce_address_table_size));

    return mlx5_command_at_most(cmd, "roce_address_index", index,
                                MAX(size, 1) - 1)
           ? cmd->fn->vport->gids[index] : NULL;
}

static void find_gids_end(Vport *vport)
{
    vport->gids_end = MAX_GIDS;
    while (vport->gids_end && !vport_gid(vport, vport->gids_end - 1)) {
        vport->gids_end--;
    }
}

bool mlx5_set_roce_address(Function *fn, Command *cmd)
{
    uint8_t *address =
        address_at(cmd, GET(set_roce_address_in, roce_address_index, cmd->in));

    if (address) {
        memcpy(address, AT(set_roce_address_in, roce_address, cmd->in),
               SIZE(roce_addr_layout));
        find_gids_end(cmd->fn->vport);
    }
    return address != NULL;
}

bool mlx5_query_roce_address(Function *fn, Command *cmd)
{
    const uint8_t *address =
        address_at(cmd, GET(query_roce_address_in, roce_address_index,
                            cmd->in));

    if (address) {
        memcpy(AT(query_roce_address_out, roce_address, cmd->out), address,
               SIZE(roce_addr_layout));
    }
    return address != NULL;
}

static void managed_state(StateIo *io, Function *fn)
{
    EswVport *esw = &fn->vport->esw;

    STATE_ARRAY(io, fn->mac);
    STATE(io, fn->admin_state);
    STATE(io, fn->vf_mtu);
    mlx5_state_bool(io, &esw->enabled);
    STATE(io, esw->node_guid);
    STATE_ARRAY(io, esw->context);
    STATE(io, esw->armed_for);
    STATE(io, esw->changes);
    if (function_is_sf(fn)) {
        STATE(io, esw->vhca_state);
        mlx5_state_bool(io, &esw->vhca_armed);
        mlx5_state_bool(io, &esw->vhca_changed);
        STATE(io, esw->sw_function_id);
    }
}

void mlx5_vport_state(StateIo *io, Function *fn)
{
    Vport *vport = fn->vport;

    STATE_ARRAY(io, vport->context);
    mlx5_steering_state(io, fn);
    mlx5_traffic_state(io, &vport->send_errors);
    for (PacketType type = UNICAST; type < PACKET_TYPES; type++) {
        mlx5_traffic_state(io, &vport->sent[type]);
        mlx5_traffic_state(io, &vport->received[type]);
    }
    for (unsigned type = 0; type < ADDRESS_LIST_TYPES; type++) {
        AddressList *list = &vport->lists[type];

        list->count = mlx5_state_count(io, list->count,
                                       G_N_ELEMENTS(list->entries));
        mlx5_state_bytes(io, list->entries,
                         list->count * sizeof(list->entries[0]));
    }
    mlx5_vnic_counters_state(io, &fn->vnic);
    STATE_ARRAY(io, vport->gids);
    find_gids_end(vport);
    if (io->version >= 3) {
        mlx5_frames_state(io, &vport->frames);
    }
    if (io->version >= 4) {
        managed_state(io, fn);
    }
}
