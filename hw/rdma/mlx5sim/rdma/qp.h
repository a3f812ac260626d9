/*
 * Queue pairs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_RDMA_QP_H
#define MLX5SIM_RDMA_QP_H

#include "queue/wq.h"

extern const ObjectClass mlx5_qp_class;
CommandHandler mlx5_create_qp, mlx5_modify_qp, mlx5_query_qp;
WqeExecutor mlx5_qp_execute;

static inline unsigned qp_state(const WorkQueue *qp)
{
    return qp->mode == WQ_FLUSHING ? QP_STATE_ERR
                                   : GET(qpc, state, qp->context);
}

/* Whether receives come from a shared queue. */
bool mlx5_qp_uses_srq(const WorkQueue *qp);

#endif
