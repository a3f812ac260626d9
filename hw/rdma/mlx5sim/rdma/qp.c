/*
 * Creating queue pairs, and executing their work requests
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "mem/umr.h"
#include "rdma/qp.h"

#define RQ_TYPE_OWN 0
#define RQ_TYPE_SHARED 1

bool mlx5_qp_uses_srq(const WorkQueue *qp)
{
    return GET(qpc, rq_type, qp->context) == RQ_TYPE_SHARED &&
           GET(qpc, st, qp->context) != QP_ST_XRC;
}

static unsigned role_of(const Command *cmd, const uint8_t *context)
{
    switch (GET(qpc, st, context)) {
    case QP_ST_REG_UMR:
        return ROLE_UMR;
    case QP_ST_QP1:
        return ROLE_GSI;
    default:
        return GET(create_qp_in, wq_umem_valid, cmd->in) ? ROLE_DEVX :
               GET(qpc, rlky, context) ? ROLE_KERNEL : ROLE_USER;
    }
}

static bool use_objects(Command *cmd, const WorkQueue *qp)
{
    bool shared = mlx5_qp_uses_srq(qp);

    /* The driver creates its UMR QP with no PD. */
    return (qp->object.role == ROLE_UMR ||
            mlx5_command_use(cmd, OBJ_PD, GET(qpc, pd, qp->context))) &&
           (!qp->send.present || mlx5_command_use(cmd, OBJ_CQ, qp->send.cqn)) &&
           (!(qp->receive.present || shared) ||
            mlx5_command_use(cmd, OBJ_CQ, qp->receive.cqn)) &&
           (!shared ||
            mlx5_command_use(cmd, OBJ_RMP,
                             GET(qpc, srqn_rmpn_xrqn, qp->context)));
}

bool mlx5_create_qp(Mlx5sim *dev, Command *cmd)
{
    const uint8_t *context = AT(create_qp_in, qpc, cmd->in);
    WorkQueue *qp = cmd->object;
    BufferRequest buffer = {
        .pages = AT(create_qp_in, pas, cmd->in),
        .log_page_size = GET(qpc, log_page_size, context),
        .page_offset = GET(qpc, page_offset, context),
        .umem = {
            GET(create_qp_in, wq_umem_valid, cmd->in),
            GET(create_qp_in, wq_umem_id, cmd->in),
            GET(create_qp_in, wq_umem_offset, cmd->in)
        },
    };
    UmemRef record = {
        GET(qpc, dbr_umem_valid, context), GET(qpc, dbr_umem_id, context),
        GET(qpc, dbr_addr, context)
    };

    if (!mlx5_value_name(SET_QP_ST, GET(qpc, st, context))) {
        return mlx5_unimplemented(cmd, STATUS_BAD_PARAM, "service type 0x%x",
                                  (unsigned)GET(qpc, st, context));
    }
    qp->object.role = role_of(cmd, context);
    if (qp->object.role == ROLE_UMR && cmd->uid) {
        return mlx5_refuse(cmd, STATUS_BAD_PARAM,
                           "only the kernel may create a UMR QP");
    }
    memcpy(qp->context, context, SIZE(qpc));
    SET(qpc, state, qp->context, QP_STATE_RST);
    qp->uar = GET(qpc, uar_page, context);
    qp->user_index = GET(qpc, user_index, context);
    qp->send = (Ring) {
        .present = !GET(qpc, no_sq, context),
        .log_size = GET(qpc, log_sq_size, context),
        .log_stride = LOG_SEND_BLOCK,
        .cqn = GET(qpc, cqn_snd, context),
    };
    qp->receive = (Ring) {
        .present = GET(qpc, rq_type, context) == RQ_TYPE_OWN,
        .log_size = GET(qpc, log_rq_size, context),
        .log_stride = GET(qpc, log_rq_stride, context) + 4,
        .cqn = GET(qpc, cqn_rcv, context),
    };
    return use_objects(cmd, qp) && mlx5_wq_create_rings(cmd, &buffer, record);
}

bool mlx5_query_qp(Mlx5sim *dev, Command *cmd)
{
    uint8_t *context = AT(query_qp_out, qpc, cmd->out);
    const WorkQueue *qp = cmd->object;
    uint8_t record[SIZE(wq_record)];

    mlx5_wq_read_record(dev, qp, record);
    memcpy(context, qp->context, SIZE(qpc));
    SET(qpc, state, context, qp_state(qp));
    SET(qpc, hw_sq_wqebb_counter, context, qp->send.head);
    SET(qpc, sw_sq_wqebb_counter, context,
        GET(wq_record, send_counter, record));
    SET(qpc, hw_rq_counter, context, qp->receive.head);
    SET(qpc, sw_rq_counter, context, GET(wq_record, receive_counter, record));
    return true;
}

WqeError mlx5_qp_execute(Mlx5sim *dev, WorkQueue *qp, const Wqe *wqe)
{
    switch (GET(wqe, opcode, wqe->bytes)) {
    case WQE_NOP:
        return WQE_OK;
    case WQE_UMR:
        return mlx5_umr_execute(dev, wqe->bytes, wqe->size,
                                qp->object.role == ROLE_UMR
                                ? ANY_PD : GET(qpc, pd, qp->context));
    default:
        return mlx5_wqe_unimplemented(dev, qp, wqe);
    }
}

static void qp_wake(Mlx5sim *dev, Object *object)
{
    mlx5_wq_run(dev, (WorkQueue *)object, mlx5_qp_execute);
}

const ObjectClass mlx5_qp_class = {
    .first = FIRST_QP,
    .count = (1 << LOG_MAX_QP) - FIRST_QP,
    .size = sizeof(WorkQueue),
    .state = mlx5_wq_state,
    .wake = qp_wake,
    .destroyed = mlx5_fault_discard,
};
