/*
 * Receive flow tables, their groups and their entries
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "base/limits.h"
#include "eth/flow.h"

#define TABLE_TYPE_NIC_RX 0
#define MISS_FORWARDS 1
#define MODIFY_MISS 0x1
#define ROOT_DISCONNECT 1
#define ENTRY_MODIFY 1
#define DESTINATION_TABLE 1
#define DESTINATION_TIR 2
#define MATCH_SIZE (SIZE(create_flow_group_in) / 2)

typedef struct FlowTable {
    Object object;
    uint8_t context[SIZE(flow_table_context)];
    bool is_root;
} FlowTable;

/* Its data is the mask of what its entries match on. */
typedef struct FlowGroup {
    Object object;
    uint32_t table;
    uint32_t first;
    uint32_t last;
} FlowGroup;

/* An entry is numbered by its place, and its data is its flow_context. */
static uint32_t entry_number(uint32_t table, uint32_t index)
{
    return table << LOG_MAX_FLOW_TABLE_SIZE | index;
}

static uint64_t last_index(const FlowTable *table)
{
    return low_bits(GET(flow_table_context, log_size, table->context));
}

/* Every steering command keeps table_type and table_id in the same place. */
static bool check_type(Command *cmd)
{
    return GET(destroy_flow_table_in, table_type, cmd->in) ==
           TABLE_TYPE_NIC_RX ||
           mlx5_unimplemented(cmd, STATUS_BAD_PARAM,
                              "any table type but NIC receive");
}

static FlowTable *named_table(Command *cmd)
{
    uint32_t number = GET(destroy_flow_table_in, table_id, cmd->in);

    return check_type(cmd) ? mlx5_command_find(cmd, OBJ_FLOW_TABLE, number)
                           : NULL;
}

static bool check_next_table(Command *cmd, const FlowTable *from, uint32_t next)
{
    const FlowTable *to = mlx5_command_find(cmd, OBJ_FLOW_TABLE, next);

    return to &&
           (GET(flow_table_context, level, to->context) >
            GET(flow_table_context, level, from->context) ||
            mlx5_refuse(cmd, STATUS_BAD_PARAM, "flow table 0x%x is not at a "
                        "higher level than 0x%x", next, from->object.number));
}

static bool set_miss(Command *cmd, FlowTable *table, const uint8_t *context)
{
    if (GET(flow_table_context, table_miss_action, context) == MISS_FORWARDS &&
        !check_next_table(cmd, table,
                          GET(flow_table_context, table_miss_id, context))) {
        return false;
    }
    COPY(flow_table_context, table_miss_action, table->context, context);
    COPY(flow_table_context, table_miss_id, table->context, context);
    return true;
}

bool mlx5_create_flow_table(Mlx5sim *dev, Command *cmd)
{
    const uint8_t *context = AT(create_flow_table_in, flow_table_context,
                                cmd->in);
    FlowTable *table = cmd->object;

    memcpy(table->context, context, sizeof(table->context));
    return check_type(cmd) &&
           mlx5_command_at_most(cmd, "log_size",
                                GET(flow_table_context, log_size, context),
                                LOG_MAX_FLOW_TABLE_SIZE) &&
           mlx5_command_at_most(cmd, "level",
                                GET(flow_table_context, level, context),
                                MAX_FLOW_LEVEL) &&
           set_miss(cmd, table, context);
}

bool mlx5_modify_flow_table(Mlx5sim *dev, Command *cmd)
{
    FlowTable *table = named_table(cmd);

    if (GET(modify_flow_table_in, modify_field_select, cmd->in) !=
        MODIFY_MISS) {
        return mlx5_unimplemented(cmd, STATUS_BAD_PARAM,
                                  "changing anything but the miss action");
    }
    return table && set_miss(cmd, table, AT(modify_flow_table_in,
                                            flow_table_context, cmd->in));
}

bool mlx5_set_flow_table_root(Mlx5sim *dev, Command *cmd)
{
    FlowTable *root = NULL;

    if (cmd->op_mod != ROOT_DISCONNECT) {
        root = named_table(cmd);
        if (!root) {
            return false;
        }
    }
    for (GList *link = mlx5_objects_all(dev)->head; link; link = link->next) {
        FlowTable *table = link->data;

        if (((Object *)link->data)->type == OBJ_FLOW_TABLE) {
            table->is_root = table == root;
        }
    }
    dev->budget -= (int)mlx5_objects_all(dev)->length / 64;
    return true;
}

bool mlx5_find_flow_table(Mlx5sim *dev, Command *cmd)
{
    cmd->object = named_table(cmd);
    return cmd->object != NULL;
}

bool mlx5_create_flow_group(Mlx5sim *dev, Command *cmd)
{
    FlowTable *table = named_table(cmd);
    FlowGroup *group = cmd->object;

    if (!table) {
        return false;
    }
    mlx5_object_use(&group->object, &table->object);
    group->table = table->object.number;
    group->first = GET(create_flow_group_in, start_flow_index, cmd->in);
    group->last = GET(create_flow_group_in, end_flow_index, cmd->in);
    return mlx5_command_at_most(cmd, "end_flow_index", group->last,
                                last_index(table)) &&
           mlx5_command_at_most(cmd, "start_flow_index", group->first,
                                group->last) &&
           mlx5_command_keep(cmd, AT(create_flow_group_in, match_criteria,
                                     cmd->in), MATCH_SIZE);
}

bool mlx5_find_flow_group(Mlx5sim *dev, Command *cmd)
{
    cmd->object = mlx5_command_find(cmd, OBJ_FLOW_GROUP,
                                    GET(destroy_flow_group_in, group_id,
                                        cmd->in));
    return cmd->object != NULL;
}

static bool check_destinations(Command *cmd, const FlowTable *table,
                               const uint8_t *list, size_t count)
{
    if (!mlx5_command_at_most(cmd, "destination_list_size", count,
                              1 << LOG_MAX_DESTINATIONS) ||
        !mlx5_command_has(cmd, list, count * SIZE(dest_format_struct))) {
        return false;
    }
    for (; count; count--, list += SIZE(dest_format_struct)) {
        unsigned type = GET(dest_format_struct, destination_type, list);
        uint32_t id = GET(dest_format_struct, destination_id, list);

        if (type != DESTINATION_TABLE && type != DESTINATION_TIR) {
            return mlx5_unimplemented(cmd, STATUS_BAD_PARAM,
                                      "destination type %u", type);
        }
        if (type == DESTINATION_TABLE &&
            !GET(set_fte_in, ignore_flow_level, cmd->in)
            ? !check_next_table(cmd, table, id)
            : !mlx5_command_find(cmd, type == DESTINATION_TIR
                                      ? OBJ_TIR : OBJ_FLOW_TABLE, id)) {
            return false;
        }
    }
    return true;
}

static bool add_entry(Command *cmd, FlowGroup *group, uint32_t number,
                      const uint8_t *context, size_t size)
{
    Object *entry = mlx5_object_new_at(cmd->dev, OBJ_FLOW_ENTRY, number);

    if (!entry) {
        return mlx5_refuse(cmd, STATUS_NO_RES, "the device is out of memory");
    }
    entry->uid = cmd->uid;
    mlx5_object_use(entry, &group->object);
    cmd->object = entry;
    if (!mlx5_command_keep(cmd, context, size)) {
        mlx5_object_destroy(cmd->dev, g_steal_pointer(&cmd->object));
        return false;
    }
    return true;
}

bool mlx5_set_flow_entry(Mlx5sim *dev, Command *cmd)
{
    const uint8_t *context = AT(set_fte_in, flow_context, cmd->in);
    size_t count = GET(flow_context, destination_list_size, context);
    size_t size = SIZE(flow_context) + count * SIZE(dest_format_struct);
    uint32_t index = GET(set_fte_in, flow_index, cmd->in);
    FlowTable *table = named_table(cmd);
    FlowGroup *group = !table ? NULL :
        mlx5_command_find(cmd, OBJ_FLOW_GROUP,
                          GET(flow_context, group_id, context));

    if (!group || !check_destinations(cmd, table,
                                      AT(flow_context, destination, context),
                                      count)) {
        return false;
    }
    if (group->table != table->object.number || index < group->first ||
        index > group->last) {
        return mlx5_refuse(cmd, STATUS_BAD_PARAM, "entry %u is not in flow "
                           "group 0x%x", index, group->object.number);
    }
    cmd->object = mlx5_object_find(dev, OBJ_FLOW_ENTRY,
                                   entry_number(group->table, index));
    if ((cmd->object != NULL) != (cmd->op_mod == ENTRY_MODIFY)) {
        return mlx5_refuse(cmd, STATUS_BAD_RES, "entry %u is %s", index,
                           cmd->object ? "already set" : "not set");
    }
    return cmd->object
           ? mlx5_command_keep(cmd, context, size)
           : add_entry(cmd, group, entry_number(group->table, index), context,
                       size);
}

bool mlx5_find_flow_entry(Mlx5sim *dev, Command *cmd)
{
    const FlowTable *table = named_table(cmd);
    uint32_t index = GET(delete_fte_in, flow_index, cmd->in);

    if (table && mlx5_command_at_most(cmd, "flow_index", index,
                                      last_index(table))) {
        cmd->object = mlx5_command_find(cmd, OBJ_FLOW_ENTRY,
                                        entry_number(table->object.number,
                                                     index));
    }
    return cmd->object != NULL;
}

static void table_state(StateIo *io, Object *object)
{
    FlowTable *table = (FlowTable *)object;

    STATE_ARRAY(io, table->context);
    mlx5_state_bool(io, &table->is_root);
}

static void group_state(StateIo *io, Object *object)
{
    FlowGroup *group = (FlowGroup *)object;

    STATE(io, group->table);
    STATE(io, group->first);
    STATE(io, group->last);
    mlx5_state_check(io, !(group->last >> LOG_MAX_FLOW_TABLE_SIZE),
                     "a flow group is too large");
}

const ObjectClass mlx5_flow_table_class = {
    .first = 1,
    .count = 1 << LOG_MAX_FLOW_TABLE,
    .size = sizeof(FlowTable),
    .state = table_state,
};

const ObjectClass mlx5_flow_group_class = {
    .first = 1,
    .count = 1 << LOG_MAX_FLOW_TABLE_SIZE,
    .size = sizeof(FlowGroup),
    .state = group_state,
};

const ObjectClass mlx5_flow_entry_class = {
    .count = UINT32_MAX,
    .size = sizeof(Object),
};
