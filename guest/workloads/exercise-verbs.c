/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of mlx5sim-exercise that make UMRs, commands and events
 */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exercise.h"
#include "link.h"

#define PAGE_BYTES 4096
#define EVENTS_US 1000
#define POLL_US 100
#define PAGED_BYTES (3 * PAGE_BYTES)

static char pages[2][PAGE_BYTES] __attribute__((aligned(PAGE_BYTES)));

typedef struct Objects {
    struct ibv_cq *cq;
    struct ibv_srq *srq;
    struct ibv_qp *qp;
} Objects;

static struct ibv_mr *register_page(const StepEnv *env)
{
    return ibv_reg_mr(env->pd, pages[0], PAGE_BYTES, IBV_ACCESS_LOCAL_WRITE);
}

static void *prepare_region(const StepEnv *env)
{
    return required(register_page(env), "ibv_reg_mr");
}

static bool run_register(const StepEnv *env, void *unused)
{
    struct ibv_mr *mr = register_page(env);

    return mr && !ibv_dereg_mr(mr);
}

static bool run_protect(const StepEnv *env, void *mr)
{
    return !ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
                         IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
}

static bool run_move(const StepEnv *env, void *mr)
{
    return !ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages[1],
                         PAGE_BYTES, 0);
}

static bool create_objects(const StepEnv *env, enum ibv_qp_type type,
                           Objects *objects)
{
    struct ibv_srq_init_attr shared = { .attr = { .max_wr = 1, .max_sge = 1 } };
    struct ibv_qp_init_attr attr = {
        .qp_type = type,
        .cap = { .max_send_wr = 1, .max_send_sge = 1 },
    };

    *objects = (Objects) { ibv_create_cq(env->context, 1, NULL, NULL, 0) };
    if (type == IBV_QPT_RC) {
        objects->srq = attr.srq = ibv_create_srq(env->pd, &shared);
    } else {
        attr.cap.max_recv_wr = attr.cap.max_recv_sge = 1;
    }
    if (objects->cq) {
        attr.send_cq = attr.recv_cq = objects->cq;
        objects->qp = ibv_create_qp(env->pd, &attr);
    }
    return objects->qp && (objects->srq || type != IBV_QPT_RC);
}

static bool destroy_objects(Objects *objects)
{
    bool failed = objects->qp && ibv_destroy_qp(objects->qp);

    failed |= objects->srq && ibv_destroy_srq(objects->srq);
    failed |= objects->cq && ibv_destroy_cq(objects->cq);
    return !failed;
}

/* The numbers just above those of the live objects are stale. */
static void *prepare_objects(const StepEnv *env)
{
    Objects *live = required(malloc(sizeof(*live)), "malloc"), stale;

    if (!create_objects(env, IBV_QPT_RC, live) ||
        !create_objects(env, IBV_QPT_RC, &stale) ||
        !destroy_objects(&stale)) {
        required(NULL, "making a CQ, an SRQ and a QP");
    }
    return live;
}

static bool run_events(const StepEnv *env, void *objects)
{
    struct ibv_async_event event;

    usleep(EVENTS_US);
    while (is_readable(env->context->async_fd, 0) &&
           !ibv_get_async_event(env->context, &event)) {
        ibv_ack_async_event(&event);
    }
    return destroy_objects(objects);
}

static bool use_objects(const Objects *objects)
{
    int mask = IBV_QP_STATE | IBV_QP_PORT;
    struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
    struct ibv_qp_init_attr initial;
    struct ibv_srq_attr shared;

    if (objects->qp->qp_type == IBV_QPT_RC) {
        mask |= IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS;
    }
    return !ibv_modify_qp(objects->qp, &attr, mask) &&
           !ibv_query_qp(objects->qp, &attr, IBV_QP_STATE, &initial) &&
           !(objects->srq && ibv_query_srq(objects->srq, &shared));
}

static bool run_lifecycle(const StepEnv *env, enum ibv_qp_type type)
{
    Objects objects;
    bool worked = create_objects(env, type, &objects) &&
                  use_objects(&objects);

    return destroy_objects(&objects) && worked;
}

bool run_rc(const StepEnv *env, void *unused)
{
    return run_lifecycle(env, IBV_QPT_RC);
}

static bool run_raw(const StepEnv *env, void *unused)
{
    return run_lifecycle(env, IBV_QPT_RAW_PACKET);
}

static bool run_wq(const StepEnv *env, void *unused)
{
    struct ibv_wq_init_attr attr = {
        .wq_type = IBV_WQT_RQ, .max_wr = 1, .max_sge = 1, .pd = env->pd,
        .cq = ibv_create_cq(env->context, 1, NULL, NULL, 0),
    };
    struct ibv_wq_attr ready = { IBV_WQ_ATTR_STATE, IBV_WQS_RDY };
    struct ibv_wq *wq = attr.cq ? ibv_create_wq(env->context, &attr) : NULL;
    bool worked = wq && !ibv_modify_wq(wq, &ready);

    worked &= wq && !ibv_destroy_wq(wq);
    return attr.cq && !ibv_destroy_cq(attr.cq) && worked;
}

static bool run_query(const StepEnv *env, void *unused)
{
    struct ibv_device_attr device;
    struct ibv_port_attr port;

    return !ibv_query_device(env->context, &device) &&
           !ibv_query_port(env->context, 1, &port);
}

static bool run_domain(const StepEnv *env, void *unused)
{
    struct ibv_pd *pd = ibv_alloc_pd(env->context);

    return pd && !ibv_dealloc_pd(pd);
}

static Region paged_region(const StepEnv *env, bool implicit)
{
    uint8_t *bytes = mmap(NULL, PAGED_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return (Region) {
        bytes,
        required(ibv_reg_mr(env->pd, implicit ? NULL : bytes,
                            implicit ? SIZE_MAX : PAGED_BYTES,
                            LINK_ACCESS | IBV_ACCESS_ON_DEMAND), "ibv_reg_mr")
    };
}

static void *prepare_paging(const StepEnv *env)
{
    Link *link = required(malloc(sizeof(*link)), "malloc");

    *link = (Link) {
        link_create_cq(env->context), paged_region(env, false),
        paged_region(env, true)
    };
    link_connect(link, env->pd);
    return link;
}

static bool map_anew(const Region *region)
{
    return mmap(region->bytes, PAGED_BYTES, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static bool completes(const StepEnv *env, struct ibv_cq *cq)
{
    struct ibv_wc done;

    for (int us = 0; us < env->timeout_ms * 1000; us += POLL_US) {
        if (ibv_poll_cq(cq, 1, &done)) {
            return done.status == IBV_WC_SUCCESS;
        }
        usleep(POLL_US);
    }
    return false;
}

/* Each page faults once at each end, for another kind of access. */
static bool run_paging(const StepEnv *env, void *opaque)
{
    const Link *link = opaque;

    if (!map_anew(&link->source) || !map_anew(&link->target)) {
        return false;
    }
    memset(link->source.bytes, 1, PAGED_BYTES);
    link_post(link, IBV_WR_RDMA_WRITE, 0, PAGE_BYTES);
    link_post(link, IBV_WR_SEND, PAGE_BYTES, PAGE_BYTES);
    link_post(link, IBV_WR_RDMA_READ, 2 * PAGE_BYTES, PAGE_BYTES);
    for (int i = 0; i < 4; i++) {
        if (!completes(env, link->cq)) {
            return false;
        }
    }
    return !memcmp(link->source.bytes, link->target.bytes, PAGED_BYTES) &&
           map_anew(&link->target);
}

const Step verbs_steps[] = {
    { "register", "register and deregister memory", NULL, run_register },
    { "protect", "change a region's access", prepare_region, run_protect },
    { "move", "change a region's range", prepare_region, run_move },
    { "objects", "keep a CQ, an SRQ and a QP alive", prepare_objects },
    { "events", "take such objects' events, then destroy them",
      prepare_objects, run_events },
    { "rc", "create, modify, query and destroy an RC QP", NULL, run_rc },
    { "raw", "likewise, a raw packet QP", NULL, run_raw },
    { "wq", "create, modify and destroy a receive WQ", NULL, run_wq },
    { "query", "query the device and its port", NULL, run_query },
    { "domain", "allocate and free a protection domain", NULL, run_domain },
    { "paging", "write, send and read with on-demand paging", prepare_paging,
      run_paging },
    { }
};
