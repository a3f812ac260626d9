/*
 * The core's host operations, on QEMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "qemu/defer-call.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "system/runstate.h"
#include "compat.h"
#include "mlx5sim.h"
#include "trace.h"

QEMU_BUILD_BUG_ON(MLX5SIM_VECTORS > 64);

static void host_interrupt(void *opaque, unsigned vector)
{
    Mlx5simFunction *f = opaque;

    f->pending_vectors |= BIT_ULL(vector);
}

static void raise_interrupts(Mlx5simFunction *f)
{
    while (f->pending_vectors) {
        unsigned vector = ctz64(f->pending_vectors);

        f->pending_vectors &= ~BIT_ULL(vector);
        trace_mlx5sim_irq(vector);
        if (msix_enabled(PCI_DEVICE(f))) {
            msix_notify(PCI_DEVICE(f), vector);
        }
    }
}

void mlx5sim_core_returned(Mlx5simState *s)
{
    for (Mlx5simFunction **f = s->functions; *f; f++) {
        raise_interrupts(*f);
        mlx5sim_net_resume(*f);
    }
    mlx5sim_net_negotiate(s);
}

void mlx5sim_run_now(Mlx5simState *s)
{
    defer_call_begin();
    mlx5sim_run(s->core);
    defer_call_end();
    mlx5sim_core_returned(s);
}

static int64_t host_now(void *opaque)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void host_wake_at(void *opaque, int64_t deadline)
{
    Mlx5simState *s = opaque;

    /* With -icount, timers keep step with the guest, and a BH would race it. */
    if (icount_enabled()) {
        deadline = MAX(deadline, host_now(s) + 1);
    }
    /* Never later: each move of the timer wakes the main loop. */
    if (deadline >= s->deadline) {
        return;
    }
    if (deadline <= host_now(s)) {
        qemu_bh_schedule(s->run_bh);
    } else {
        s->deadline = deadline;
        timer_mod(s->timer, deadline);
    }
}

static void host_log(void *opaque, Mlx5simLog kind, const char *text)
{
    switch (kind) {
    case MLX5SIM_LOG_GUEST_ERROR:
        qemu_log_mask(LOG_GUEST_ERROR, "mlx5sim: %s\n", text);
        break;
    case MLX5SIM_LOG_UNIMPLEMENTED:
        qemu_log_mask(LOG_UNIMP, "mlx5sim: not implemented: %s\n", text);
        break;
    }
}

static bool host_tracing(void *opaque, Mlx5simTrace kind)
{
    switch (kind) {
    case MLX5SIM_TRACE_CMD:
        return trace_event_get_state_backends(TRACE_MLX5SIM_CMD);
    case MLX5SIM_TRACE_WQE:
        return trace_event_get_state_backends(TRACE_MLX5SIM_WQE);
    case MLX5SIM_TRACE_CQE:
        return trace_event_get_state_backends(TRACE_MLX5SIM_CQE);
    case MLX5SIM_TRACE_EQE:
        return trace_event_get_state_backends(TRACE_MLX5SIM_EQE);
    default:
        return trace_event_get_state_backends(TRACE_MLX5SIM_STATE);
    }
}

static void host_trace(void *opaque, Mlx5simTrace kind, const char *text)
{
    switch (kind) {
    case MLX5SIM_TRACE_CMD:
        trace_mlx5sim_cmd(text);
        break;
    case MLX5SIM_TRACE_WQE:
        trace_mlx5sim_wqe(text);
        break;
    case MLX5SIM_TRACE_CQE:
        trace_mlx5sim_cqe(text);
        break;
    case MLX5SIM_TRACE_EQE:
        trace_mlx5sim_eqe(text);
        break;
    default:
        trace_mlx5sim_state(text);
    }
}

static const Mlx5simHost host = {
    .dma_read = mlx5sim_dma_read,
    .dma_write = mlx5sim_dma_write,
    .interrupt = host_interrupt,
    .now = host_now,
    .wake_at = host_wake_at,
    .send = mlx5sim_net_send,
    .capturing = mlx5sim_net_capturing,
    .capture = mlx5sim_net_capture,
    .log = host_log,
    .tracing = host_tracing,
    .trace = host_trace,
    .injected = mlx5sim_report_injection,
    .watch = mlx5sim_cpus_watch,
    .peek = mlx5sim_cpus_peek,
    .resume = mlx5sim_cpus_resume,
    .link_changed = mlx5sim_net_link_changed,
};

/* A stopped guest's memory may be on its way to another host. */
static void run_deferred(void *opaque)
{
    Mlx5simState *s = opaque;

    if (runstate_is_running()) {
        mlx5sim_run_now(s);
    }
}

/* A timer has no re-entrancy guard, so it leaves the work to the BH. */
static void deadline_reached(void *opaque)
{
    Mlx5simState *s = opaque;

    s->deadline = MLX5SIM_NEVER;
    if (icount_enabled()) {
        aio_bh_call(s->run_bh);
    } else {
        qemu_bh_schedule(s->run_bh);
    }
}

static void vm_state_changed(void *opaque, bool running, RunState state)
{
    Mlx5simState *s = opaque;

    if (running) {
        mlx5sim_net_negotiate(s);
        qemu_bh_schedule(s->run_bh);
    }
}

void mlx5sim_host_init(Mlx5simState *s, Mlx5simConfig config)
{
    memcpy(config.mac, s->confs[0].macaddr.a, sizeof(config.mac));
    s->deadline = MLX5SIM_NEVER;
    s->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, deadline_reached, s);
    s->run_bh = aio_bh_new_guarded(qemu_get_aio_context(), run_deferred, s,
                                   &DEVICE(s)->mem_reentrancy_guard);
    s->vm_state = qemu_add_vm_change_state_handler(vm_state_changed, s);
    s->core = mlx5sim_new(&config, &host, s);
    s->functions[0] = &s->parent_obj;
    s->parent_obj.card = s;
    s->parent_obj.core = s->core;
}

void mlx5sim_host_exit(Mlx5simState *s)
{
    mlx5sim_cpus_exit(s);
    g_clear_pointer(&s->core, mlx5sim_free);
    qemu_del_vm_change_state_handler(s->vm_state);
    qemu_bh_delete(s->run_bh);
    timer_free(s->timer);
}
