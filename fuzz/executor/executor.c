/*
 * The fuzzer's executor: restore the guest, load an input, run to a result
 *
 * It is a device that the guest cannot see.  The guest counts time in
 * instructions, its CPUs take turns, and everything here happens in their one
 * thread, so an input always does exactly the same.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <gmodule.h>
#include "hw/core/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "system/runstate.h"
#include "hw/rdma/mlx5sim/qemu/mlx5sim.h"
#include "checkpoint.h"
#include "clients.h"
#include "qemu-internals.h"
#include "turns.h"
#include "watchdog.h"

/* Enough to print a rejection and leave the poller, or to unwind a stack. */
#define LAST_INSTRUCTIONS 100000
/* Each timer interrupt cuts a block at a new place, and each cut is kept. */
#define EXECUTIONS_PER_FLUSH 100000
#define SNAPSHOT_NAME "mlx5sim-fuzz"

#define TYPE_EXECUTOR "mlx5sim-fuzz"
OBJECT_DECLARE_SIMPLE_TYPE(Executor, EXECUTOR)

struct Executor {
    DeviceState parent_obj;

    Mlx5simState *nic;
    char *plugin_path;
    int32_t campaign_fd;
    int32_t afl_fd;
    bool use_loadvm; /* only to be measured against */

    const Observer *observer;
    Clients *clients;
    Checkpoint *checkpoint;
    bool checkpoint_reached;
    unsigned first_cpu;
    unsigned standing_rules; /* the target's own, which come first */
    uint64_t executions;

    const Request *request;
    bool running;
    ExecResult stopped;
    GError *refusal;
    QEMUTimer *limit_timer;
    int64_t first_instruction;
    int64_t first_nanosecond;
    int64_t last_instruction;
    int64_t last_nanosecond;
    bool finishing; /* reaching a limit is then no hang */
};

/* The plugin's calls have no argument to carry it. */
static Executor *executor;

static void serve(void);
static void on_idle(void);

static void stop(ExecResult reason)
{
    if (executor->running) {
        executor->running = false;
        executor->stopped = reason;
        internals_cpu_queue_work(serve);
    }
}

/* An idle guest executes nothing, so the timer may have to be set again. */
static void check_limits(void *opaque)
{
    Executor *e = opaque;
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    int64_t left = e->last_instruction - internals_icount();

    if (left > 0 && now < e->last_nanosecond) {
        timer_mod(e->limit_timer, MIN(now + internals_icount_to_ns(left),
                                      e->last_nanosecond));
    } else if (e->finishing) {
        stop(EXEC_ACCEPTED);
    } else if (turns_any_held()) {
        stop(EXEC_SLOW);
    } else {
        stop(left > 0 ? EXEC_BLOCKED : EXEC_SPINNING);
    }
}

static void begin(Executor *e)
{
    const Request *request = e->request;

    e->running = true;
    e->finishing = false;
    e->first_instruction = internals_icount();
    e->last_instruction = e->first_instruction + request->instructions;
    e->first_nanosecond = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    e->last_nanosecond = e->first_nanosecond + request->nanoseconds;
    mlx5sim_cpus_leave_to(on_idle);
    turns_begin(e->nic->core, e->first_cpu);
    watchdog_forget();
    e->observer->begin();
    check_limits(e);
    if (!mlx5sim_add_rules(e->nic->core, "input", request->rules->str,
                           request->rules->len, &e->refusal)) {
        stop(EXEC_INVALID);
    }
}

static void answer(Executor *e)
{
    g_autoptr(GArray) rules = mlx5sim_rules(e->nic->core);
    g_autoptr(GError) refusal = g_steal_pointer(&e->refusal);

    timer_del(e->limit_timer);
    g_array_remove_range(rules, 0, e->standing_rules);
    clients_answer(e->clients, &(Response) {
        .seen = e->observer->end(e->stopped),
        .error = refusal ? refusal->message : NULL,
        .rules = rules,
        .spun = e->stopped == EXEC_SPINNING,
        .instructions = internals_icount() - e->first_instruction,
        .nanoseconds = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) -
                       e->first_nanosecond,
    });
}

static void save_with_savevm(void *opaque)
{
    internals_savevm(SNAPSHOT_NAME);
    internals_cpu_queue_work(serve);
}

static void restore_with_loadvm(void *opaque)
{
    internals_loadvm(SNAPSHOT_NAME);
    begin(opaque);
    vm_start();
}

static void hand_to_main_loop(Executor *e, QEMUBHFunc *work)
{
    internals_cpu_stop();
    aio_bh_schedule_oneshot(qemu_get_aio_context(), work, e);
}

static void serve(void)
{
    Executor *e = executor;

    if (e->request) {
        answer(e);
    }
    /* The main loop would move the clock of a CPU that looks idle. */
    internals_cpu_unhalt();
    bql_unlock();
    e->request = clients_next_request(e->clients);
    bql_lock();

    /* The first flush lets the plugin see code that it now knows about. */
    if (e->executions++ % EXECUTIONS_PER_FLUSH == 0) {
        internals_cpu_flush_translations();
        internals_cpu_queue_work(watchdog_forget);
    }
    if (e->use_loadvm) {
        hand_to_main_loop(e, restore_with_loadvm);
    } else {
        checkpoint_restore(e->checkpoint);
        begin(e);
    }
}

static void on_stuck(void)
{
    if (executor->running) {
        internals_cpu_reset();
        stop(EXEC_CRASHED);
    }
}

static void take_checkpoint(void)
{
    g_autoptr(GArray) rules = mlx5sim_rules(executor->nic->core);

    executor->standing_rules = rules->len;
    /* Neither the log nor the monitor is to hear of each execution. */
    qemu_set_log(0, &error_fatal);
    executor->nic->reported = MLX5SIM_MAX_RULES;
    watchdog_start(on_stuck);

    if (executor->use_loadvm) {
        hand_to_main_loop(executor, save_with_savevm);
    } else {
        executor->checkpoint = checkpoint_take();
        internals_cpu_queue_work(serve);
    }
}

static void on_checkpoint(unsigned cpu)
{
    if (!executor->checkpoint_reached) {
        executor->checkpoint_reached = true;
        executor->first_cpu = cpu;
        internals_cpu_queue_work(take_checkpoint);
    }
}

static void skip_idle_time(void)
{
    while (executor->running && !turns_pass()) {
        if (executor->finishing) {
            stop(EXEC_ACCEPTED);
        } else {
            internals_clock_skip_to_next_timer();
        }
    }
}

static void on_idle(void)
{
    if (executor->running) {
        internals_cpu_queue_work(skip_idle_time);
    }
}

/* Spinning for a CPU that is held is as good as being idle. */
static void let_another_run(void)
{
    if (executor->running && !turns_pass_to_another() && turns_any_held()) {
        internals_clock_skip_to_next_timer();
    }
}

static void on_spin(void)
{
    if (executor->running) {
        internals_cpu_queue_work(let_another_run);
    }
}

static void on_finish(void)
{
    stop(EXEC_ACCEPTED);
}

static void shorten_limit(void)
{
    executor->last_instruction = internals_icount() + LAST_INSTRUCTIONS;
    check_limits(executor);
}

static void on_finish_soon(void)
{
    if (executor->running) {
        executor->finishing = true;
        internals_cpu_queue_work(shorten_limit);
    }
}

static void on_extend(void)
{
    executor->last_instruction += LAST_INSTRUCTIONS;
    executor->last_nanosecond += internals_icount_to_ns(LAST_INSTRUCTIONS);
}

static const ExecutorOps ops = {
    .checkpoint = on_checkpoint,
    .idle = on_idle,
    .spin = on_spin,
    .finish = on_finish,
    .finish_soon = on_finish_soon,
    .extend = on_extend,
};

static void recover_from_reset(void *opaque)
{
    /* The CPU remembers its double fault, which is in no saved state. */
    internals_cpu_reset();
    stop(EXEC_CRASHED);
    internals_vm_start_after_shutdown();
}

/* With -action reboot=shutdown,shutdown=pause, a triple fault ends here. */
static void vm_state_changed(void *opaque, bool running, RunState state)
{
    if (state == RUN_STATE_SHUTDOWN && executor->request) {
        aio_bh_schedule_oneshot(qemu_get_aio_context(), recover_from_reset,
                                NULL);
    }
}

static void executor_realize(DeviceState *dev, Error **errp)
{
    Executor *e = EXECUTOR(dev);
    GModule *plugin;

    if (executor || !e->nic || !e->plugin_path || e->campaign_fd < 0 ||
        !internals_icount_is_precise()) {
        error_setg(errp, "this device is for `scripts/mlx5sim fuzz` to set up");
        return;
    }
    /* -plugin has loaded it, so this finds the same copy. */
    plugin = g_module_open(e->plugin_path, G_MODULE_BIND_LOCAL);
    if (!plugin ||
        !g_module_symbol(plugin, OBSERVER_SYMBOL, (void **)&e->observer)) {
        error_setg(errp, "cannot use the plugin: %s", g_module_error());
        return;
    }
    executor = e;
    e->observer->attach(&ops);
    e->clients = clients_new(e->campaign_fd, e->afl_fd, e->observer);
    e->limit_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, check_limits, e);
    qemu_add_vm_change_state_handler(vm_state_changed, NULL);
}

static const Property executor_properties[] = {
    DEFINE_PROP_LINK("nic", Executor, nic, TYPE_MLX5SIM, Mlx5simState *),
    DEFINE_PROP_STRING("plugin", Executor, plugin_path),
    DEFINE_PROP_INT32("campaign-fd", Executor, campaign_fd, -1),
    DEFINE_PROP_INT32("afl-fd", Executor, afl_fd, -1),
    DEFINE_PROP_BOOL("loadvm", Executor, use_loadvm, false),
};

static void executor_class_init(ObjectClass *oc, const void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = executor_realize;
    dc->desc = "Executor of the mlx5sim fuzzer";
    dc->hotpluggable = false;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    device_class_set_props(dc, executor_properties);
}

static const TypeInfo executor_types[] = {
    {
        .name = TYPE_EXECUTOR,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(Executor),
        .class_init = executor_class_init,
    },
};

DEFINE_TYPES(executor_types)
