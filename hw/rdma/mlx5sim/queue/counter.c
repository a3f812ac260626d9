/*
 * Q counters: sets of event counts that queues share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "base/limits.h"
#include "queue/counter.h"

typedef struct QCounter {
    Object object;
    uint8_t counts[SIZE(query_q_counter_out)];
} QCounter;

void mlx5_q_counter_add(Mlx5sim *dev, uint32_t set, unsigned place)
{
    QCounter *counter = mlx5_object_find(dev, OBJ_Q_COUNTER, set);

    if (counter) {
        place_set(place, counter->counts,
                  place_get(place, counter->counts) + 1);
    }
}

bool mlx5_query_q_counter(Mlx5sim *dev, Command *cmd)
{
    QCounter *counter =
        mlx5_command_find(cmd, OBJ_Q_COUNTER,
                          GET(query_q_counter_in, counter_set_id, cmd->in));

    if (!counter) {
        return false;
    }
    memcpy(cmd->out + SIZE(mbox_out), counter->counts + SIZE(mbox_out),
           sizeof(counter->counts) - SIZE(mbox_out));
    if (GET(query_q_counter_in, clear, cmd->in)) {
        memset(counter->counts, 0, sizeof(counter->counts));
    }
    return true;
}

static void counter_state(StateIo *io, Object *object)
{
    STATE_ARRAY(io, ((QCounter *)object)->counts);
}

const ObjectClass mlx5_q_counter_class = {
    .first = 1,
    .count = MAX_Q_COUNTERS,
    .size = sizeof(QCounter),
    .state = counter_state,
};
