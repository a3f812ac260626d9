/*
 * Saving and loading the whole device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fault/fetch.h"
#include "fw/tracer/tracer.h"
#include "rdma/roce.h"
#include "switch/lag.h"
#include "switch/vport.h"

#define STATE_MAGIC 0x35786c6d /* "mlx5" */
#define STATE_VERSION 5

static void stats_state(StateIo *io, Mlx5simStats *stats)
{
    STATE(io, stats->injections);
    STATE(io, stats->commands);
    STATE(io, stats->umrs);
    STATE(io, stats->umr_failures);
    STATE(io, stats->teardowns);
    STATE(io, stats->forced_teardowns);
    STATE(io, stats->leaked_objects);
    STATE(io, stats->guest_errors);
    STATE(io, stats->traces);
    if (io->version >= 2) {
        STATE(io, stats->delivered);
        STATE(io, stats->refused_commands);
        STATE(io, stats->dma_faults);
        STATE(io, stats->resets);
        STATE(io, stats->ethernet_frames);
        STATE(io, stats->rdma_packets);
    } else {
        stats->delivered = stats->injections;
    }
}

static void firmware_state(StateIo *io, Function *fn)
{
    Firmware *fw = fn->fw;

    STATE(io, fw->hca_state);
    STATE(io, fw->issi);
    STATE(io, fw->log_max_qp);
    mlx5_commands_state(io, &fw->commands);
    mlx5_health_state(io, &fw->health);
    mlx5_gateway_state(io, &fw->gateway);
    mlx5_nv_config_state(io, &fw->nv_config);
    if (!fn->index) {
        mlx5_tracer_state(io, fn->adapter->tracer);
    }
    if (io->version >= 4) {
        STATE(io, fw->sync_reset);
    }
    mlx5_state_blob(io, &fw->pages, &fw->pages_size);
    mlx5_state_check(io, fw->hca_state <= HCA_INITIALIZED &&
                         fw->pages_size % 8 == 0,
                     "the firmware is in no known state");
}

/* The tracer and the port are stored with the PF, in the order of format 1. */
static void function_state(StateIo *io, Function *fn)
{
    firmware_state(io, fn);
    if (function_owns_port(fn)) {
        mlx5_port_state(io, fn->port);
    }
    mlx5_vport_state(io, fn);
    mlx5_roce_state(io, fn);
    mlx5_objects_state(io, fn);
}

/* A state loads only into the same model, with the same functions. */
static void hardware_state(StateIo *io, const Adapter *adapter)
{
    char name[MLX5SIM_MAX_MODEL_NAME + 1] = "cx5";
    uint32_t functions = 1;
    uint8_t sfs = 0;
    bool second_port = false, lone_vf = false, all_caps = false;
    bool infiniband = false, enhanced = false;

    if (io->version >= 3) {
        strncpy(name, adapter->model->id.name, MLX5SIM_MAX_MODEL_NAME);
        mlx5_state_bytes(io, name, MLX5SIM_MAX_MODEL_NAME);
        functions = mlx5_state_count(io, adapter->function_count,
                                     MLX5SIM_MAX_FUNCTIONS);
    }
    if (io->version >= 4) {
        second_port = adapter->config.second_port;
        lone_vf = adapter->config.lone_vf;
        all_caps = adapter->config.all_caps;
        mlx5_state_bool(io, &all_caps);
        mlx5_state_bool(io, &second_port);
        mlx5_state_bool(io, &lone_vf);
        sfs = adapter->config.sfs;
        STATE(io, sfs);
    }
    if (io->version >= 5) {
        infiniband = adapter->config.infiniband;
        enhanced = adapter->config.ipoib_enhanced;
        mlx5_state_bool(io, &infiniband);
        mlx5_state_bool(io, &enhanced);
    }
    mlx5_state_check(io, infiniband == adapter->config.infiniband &&
                         enhanced == adapter->config.ipoib_enhanced,
                     "it has another setting of link or ipoib-enhanced");
    mlx5_state_check(io, !strcmp(name, adapter->model->id.name),
                     "it is of another model");
    mlx5_state_check(io, functions == adapter->function_count &&
                         (io->version >= 4 || functions == 1),
                     "it has another number of functions");
    mlx5_state_check(io, second_port == adapter->config.second_port &&
                         lone_vf == adapter->config.lone_vf &&
                         sfs == adapter->config.sfs,
                     "its functions are of other kinds");
    mlx5_state_check(io, all_caps == adapter->config.all_caps,
                     "it has another setting of all-caps");
}

static void adapter_state(StateIo *io, Adapter *adapter)
{
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    uint32_t magic = STATE_MAGIC;

    io->adapter = adapter;
    io->frames = frames;
    io->version = STATE_VERSION;
    STATE(io, magic);
    STATE(io, io->version);
    mlx5_state_check(io, magic == STATE_MAGIC, "it is not mlx5sim's");
    mlx5_state_check(io, io->version >= 1 && io->version <= STATE_VERSION,
                     "it is from a newer mlx5sim");
    hardware_state(io, adapter);
    stats_state(io, &adapter->stats);
    for (unsigned i = 0; i < adapter->function_count; i++) {
        function_state(io, adapter->functions[i]);
    }
    if (io->version >= 4) {
        mlx5_flash_state(io, adapter->flash);
    }
    if (adapter->config.second_port) {
        mlx5_lag_state(io, &adapter->lag);
    }
    mlx5_faults_state(io, adapter);
    io->frames = NULL;
}

GBytes *mlx5sim_save(Mlx5sim *dev)
{
    StateIo io = { .out = g_byte_array_new() };

    adapter_state(&io, dev->fn->adapter);
    return g_byte_array_free_to_bytes(io.out);
}

static Adapter *blank_copy(const Adapter *old)
{
    Adapter *adapter = mlx5_adapter_new(&old->config, old->host, old->opaque);

    for (unsigned i = 0; i < old->function_count; i++) {
        adapter->functions[i]->opaque = old->functions[i]->opaque;
    }
    return adapter;
}

static void replace(Adapter *old, Adapter *adapter)
{
    for (unsigned i = 0; i < old->function_count; i++) {
        Function *fn = adapter->functions[i];

        fn->handle = g_steal_pointer(&old->functions[i]->handle);
        fn->handle->fn = fn;
    }
    adapter->fetches = g_steal_pointer(&old->fetches);
    mlx5_fetches_restart(adapter->fetches);
    mlx5_adapter_free(old);
    for (unsigned i = 0; i < adapter->port_count; i++) {
        mlx5_port_set_cable(adapter->ports[i], adapter->ports[i]->cable);
    }
    adapter_kick(adapter);
}

bool mlx5sim_load(Mlx5sim *dev, GBytes *state, GError **error)
{
    Adapter *adapter = blank_copy(dev->fn->adapter);
    StateIo io = { };

    io.in = g_bytes_get_data(state, &io.left);
    adapter_state(&io, adapter);
    if (!mlx5_state_check(&io, !io.left, "there is more than state in it")) {
        mlx5_adapter_free(adapter);
        return mlx5_error(error, "cannot load the saved state: %s", io.failure);
    }
    replace(dev->fn->adapter, adapter);
    return true;
}
