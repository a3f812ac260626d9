/*
 * UARs: the pages of doorbells
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include "queue/uar.h"
#include "queue/wq.h"

#define CQ_DOORBELL 0x20
#define EQ_DOORBELL_ARM 0x40
#define EQ_DOORBELL 0x48
#define SEND_DOORBELLS 0x800
#define SEND_DOORBELL_STRIDE 0x100

typedef struct Uar {
    Object object;
    uint32_t cq_doorbell; /* the first half, waiting for the second */
} Uar;

/* A queue answers only to the UAR that it was created with. */
static bool may_ring(Mlx5sim *dev, const Uar *uar, const char *kind,
                     uint32_t number, const void *queue, uint32_t queue_uar)
{
    if (!queue || queue_uar != uar->object.number) {
        mlx5_guest_error(dev, "doorbell on UAR 0x%x for %s 0x%x, which %s",
                         uar->object.number, kind, number,
                         queue ? "has another UAR" : "does not exist");
        return false;
    }
    return true;
}

static void ring_cq(Mlx5sim *dev, const Uar *uar, uint32_t second_half)
{
    uint8_t doorbell[SIZE(cq_doorbell)];
    uint32_t cqn;
    Cq *cq;

    store_be32(doorbell, uar->cq_doorbell);
    store_be32(doorbell + 4, second_half);
    cqn = GET(cq_doorbell, cqn, doorbell);
    cq = mlx5_object_find(dev, OBJ_CQ, cqn);
    if (may_ring(dev, uar, "CQ", cqn, cq,
                 cq ? GET(cqc, uar_page, cq->context) : 0)) {
        mlx5_cq_arm(dev, cq, GET(cq_doorbell, consumer_index, doorbell),
                    GET(cq_doorbell, solicited_only, doorbell)
                    ? ARMED_SOLICITED : ARMED_ANY);
    }
}

static void ring_eq(Mlx5sim *dev, const Uar *uar, uint32_t value, bool arm)
{
    uint8_t doorbell[SIZE(eq_doorbell)];
    uint32_t eqn;
    Eq *eq;

    store_be32(doorbell, value);
    eqn = GET(eq_doorbell, eqn, doorbell);
    eq = mlx5_object_find(dev, OBJ_EQ, eqn);
    if (may_ring(dev, uar, "EQ", eqn, eq,
                 eq ? GET(eqc, uar_page, eq->context) : 0)) {
        mlx5_eq_update(dev, eq, GET(eq_doorbell, consumer_index, doorbell),
                       arm);
    }
}

/* The doorbell is the start of a WQE, whose second dword names the queue. */
static void ring_send(Mlx5sim *dev, const Uar *uar, uint32_t second_half)
{
    uint8_t doorbell[SIZE(wqe)] = { };
    uint32_t number;
    WorkQueue *wq;

    store_be32(doorbell + 4, second_half);
    number = GET(wqe, qpn, doorbell);
    wq = mlx5_object_find(dev, number < FIRST_SQ ? OBJ_QP : OBJ_SQ, number);
    if (!may_ring(dev, uar, "send queue", number, wq, wq ? wq->uar : 0)) {
        return;
    }
    if (wq->mode == WQ_IDLE) {
        mlx5_guest_error(dev, "doorbell for send queue 0x%x, which is not "
                         "ready to send", number);
        return;
    }
    mlx5_object_wake_by(dev, &wq->object, 0);
}

void mlx5_uar_write(Mlx5sim *dev, uint64_t offset, uint32_t value)
{
    Uar *uar = mlx5_object_find(dev, OBJ_UAR, offset >> LOG_PAGE);
    unsigned place = offset % PAGE;

    if (!uar) {
        mlx5_guest_error(dev, "write to UAR 0x%" PRIx64 ", which is not "
                         "allocated", offset >> LOG_PAGE);
    } else if (place >= SEND_DOORBELLS) {
        /* The rest of a BlueFlame write only repeats what is in the ring. */
        if (place % SEND_DOORBELL_STRIDE == 4) {
            ring_send(dev, uar, value);
        }
    } else if (place == CQ_DOORBELL) {
        uar->cq_doorbell = value;
    } else if (place == CQ_DOORBELL + 4) {
        ring_cq(dev, uar, value);
    } else if (place == EQ_DOORBELL_ARM || place == EQ_DOORBELL) {
        ring_eq(dev, uar, value, place == EQ_DOORBELL_ARM);
    } else {
        mlx5_guest_error(dev, "write to offset 0x%x of a UAR, where there is "
                         "no doorbell", place);
    }
}

static void uar_state(StateIo *io, Object *object)
{
    STATE(io, ((Uar *)object)->cq_doorbell);
}

const ObjectClass mlx5_uar_class = {
    .first = FIRST_UAR,
    .count = MLX5SIM_BAR_SIZE / PAGE - FIRST_UAR,
    .size = sizeof(Uar),
    .state = uar_state,
};
