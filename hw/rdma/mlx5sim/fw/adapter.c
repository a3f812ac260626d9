/*
 * The adapter's life: creation and the run loop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fw/tracer/tracer.h"
#include "port/port.h"

/* About a millisecond of work. */
#define RUN_BUDGET 4096
#define BUDGET_PER_CLOCK_READ 128

/* Whatever has work to do says when, and does one piece at a time. */
static const struct {
    int64_t (*deadline)(Adapter *adapter);
    void (*step)(Adapter *adapter);
} workers[] = {
    { mlx5_faults_deadline, mlx5_faults_wake_next },
    { mlx5_commands_deadline, mlx5_commands_start_next },
    { mlx5_objects_deadline, mlx5_objects_wake_next },
    { mlx5_link_deadline, mlx5_link_report },
    { mlx5_receive_deadline, mlx5_receive_next },
    { mlx5_port_room_deadline, mlx5_port_resume_senders },
    { mlx5_tracer_deadline, mlx5_tracer_step },
};

static int64_t next_deadline(Adapter *adapter)
{
    int64_t next = MLX5SIM_NEVER;

    for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
        int64_t deadline = workers[i].deadline(adapter);

        next = MIN(next, deadline);
    }
    return next;
}

void mlx5_adapter_run(Adapter *adapter)
{
    int64_t next = next_deadline(adapter);
    int read_clock_at = RUN_BUDGET;

    adapter->budget = RUN_BUDGET;
    adapter->running = true;
    while (next != MLX5SIM_NEVER && adapter->budget-- > 0) {
        if (adapter->budget < read_clock_at) {
            read_clock_at = adapter->budget - BUDGET_PER_CLOCK_READ;
            adapter->run_time = adapter->host->now(adapter->opaque);
        }
        if (next > adapter->run_time) {
            break;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
            if (workers[i].deadline(adapter) <= adapter->run_time) {
                /* A worker must not inherit the last one's overdraft. */
                adapter->budget = MAX(adapter->budget, 0);
                workers[i].step(adapter);
            }
        }
        next = next_deadline(adapter);
    }
    adapter->running = false;
    adapter->host->wake_at(adapter->opaque, next);
}

void mlx5sim_run(Mlx5sim *dev)
{
    mlx5_adapter_run(dev->fn->adapter);
}

Adapter *mlx5_adapter_new(const Mlx5simConfig *config, const Mlx5simHost *host,
                          void *opaque)
{
    Adapter *adapter = g_new0(Adapter, 1);

    g_assert(mlx5sim_model(config->model) && config->vfs <= MLX5SIM_MAX_VFS &&
             config->sfs <= MLX5SIM_MAX_SFS &&
             !(config->lone_vf && config_has_eswitch(config)) &&
             !(config->infiniband &&
               (config->lone_vf || config_has_eswitch(config))));
    adapter->host = host;
    adapter->opaque = opaque;
    adapter->config = *config;
    adapter->config.all_caps |= config->model || config->infiniband ||
                                config_has_eswitch(config);
    adapter->model = mlx5_models[config->model];
    adapter->flash = g_new0(Flash, 1);
    adapter->flash->running = model_fw_version(adapter->model);
    if (!config->lone_vf) {
        adapter->pf_caps = mlx5_model_capabilities(&adapter->config, false);
    }
    if (config->lone_vf || config_vports(config)) {
        adapter->vf_caps = mlx5_model_capabilities(&adapter->config, true);
    }
    mlx5_faults_init(adapter, &mlx5_fault_ops);
    mlx5_tracer_init(adapter);
    adapter->port_count = 1 + config->second_port;
    for (unsigned i = 0; i < adapter->port_count; i++) {
        adapter->ports[i] = mlx5_port_new(adapter, i);
        mlx5_function_add(adapter, adapter->ports[i], 0);
    }
    for (unsigned i = 0; i < adapter->port_count * config->vfs; i++) {
        mlx5_function_add(adapter, adapter->ports[i / config->vfs],
                          1 + i % config->vfs);
    }
    for (unsigned i = 0; i < adapter->port_count * config->sfs; i++) {
        mlx5_function_add(adapter, adapter->ports[i / config->sfs],
                          1 + config->vfs + i % config->sfs);
    }
    return adapter;
}

void mlx5_adapter_free(Adapter *adapter)
{
    while (adapter->function_count) {
        mlx5_function_free(adapter->functions[--adapter->function_count]);
    }
    mlx5_faults_free(adapter);
    mlx5_fetches_free(adapter);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        mlx5_port_free(adapter->ports[i]);
    }
    mlx5_tracer_free(adapter);
    g_free(adapter->flash);
    mlx5_capabilities_free(adapter->pf_caps);
    mlx5_capabilities_free(adapter->vf_caps);
    g_free(adapter);
}

static Mlx5sim *take(Function *fn, void *opaque)
{
    if (!fn->handle) {
        fn->handle = g_new(Mlx5sim, 1);
        fn->handle->fn = fn;
    }
    fn->opaque = opaque;
    return fn->handle;
}

Mlx5sim *mlx5sim_new(const Mlx5simConfig *config, const Mlx5simHost *host,
                     void *opaque)
{
    return take(adapter_pf(mlx5_adapter_new(config, host, opaque)), opaque);
}

Mlx5sim *mlx5sim_function(Mlx5sim *dev, unsigned number, void *opaque)
{
    Adapter *adapter = dev->fn->adapter;

    return number < adapter->function_count
           ? take(adapter->functions[number], opaque) : NULL;
}

void mlx5sim_free(Mlx5sim *dev)
{
    mlx5_adapter_free(dev->fn->adapter);
}

Mlx5simStats mlx5sim_stats(Mlx5sim *dev)
{
    Adapter *adapter = dev->fn->adapter;
    Mlx5simStats stats = adapter->stats;

    stats.held = mlx5_faults_held(adapter);
    stats.held_cpus = mlx5_faults_held_cpus(adapter);
    for (unsigned i = 0; i < adapter->function_count; i++) {
        stats.objects += mlx5_objects_all(adapter->functions[i])->length;
    }
    return stats;
}
