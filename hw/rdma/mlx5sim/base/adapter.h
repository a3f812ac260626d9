/*
 * The card as a whole: what its functions share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_BASE_ADAPTER_H
#define MLX5SIM_BASE_ADAPTER_H

#include "mlx5sim/device.h"
#include "layout/names.h"
#include "model/model.h"

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

/* How far beyond the budget one WQE or frame may go before it is given up. */
#define MAX_OVERDRAFT (1 << 17)

typedef struct Function Function;
typedef struct Faults Faults;
typedef struct Fetches Fetches;
typedef struct Flash Flash;
typedef struct Port Port;
typedef struct Tracer Tracer;

/* What the layers can have the firmware trace, with three numbers each. */
typedef enum FwTrace {
    FW_TRACE_UMR_FAILED,
    FW_TRACE_QP_STATE,
    FW_TRACE_INJECTION,
    FW_TRACE_DUMP,
} FwTrace;

typedef void FwTraceHook(Function *fn, FwTrace what, uint32_t a, uint32_t b,
                         uint32_t c);

typedef struct Lag {
    bool active;
    bool joins_vports;
    uint8_t remap[MLX5SIM_MAX_PORTS]; /* from an affinity to a port, from 1 */
} Lag;

/* Each layer owns one part, and only that layer knows its inside. */
typedef struct Adapter {
    const Mlx5simHost *host;
    void *opaque;
    Mlx5simConfig config;
    const Model *model;
    /* Each is NULL without such a function. */
    Capabilities *pf_caps;
    Capabilities *vf_caps;
    Mlx5simStats stats;

    /* What is left of this run, in units of roughly one descriptor. */
    int budget;
    /* The host's clock is slow to read, so a run does that now and then. */
    bool running;
    int64_t run_time;
    /* A bit for each kind of event that a rule can still fire on. */
    unsigned watched_events;
    /* NULL unless the firmware traces its own work. */
    FwTraceHook *trace_hook;

    /* Functions take turns, so that none can starve another. */
    unsigned next_to_wake;
    unsigned next_to_receive;

    Faults *faults;
    Fetches *fetches; /* NULL unless the driver's loads are watched */
    Tracer *tracer;
    Flash *flash;
    unsigned port_count;
    Port *ports[MLX5SIM_MAX_PORTS];
    Lag lag;
    unsigned function_count;
    Function *functions[MLX5SIM_MAX_FUNCTIONS];

    /* An RDMA packet's payload, from when it is read until it is delivered. */
    uint8_t payload[1 << LOG_MAX_PAYLOAD];
} Adapter;

/* The first function, which owns the tracer. */
static inline Function *adapter_pf(const Adapter *adapter)
{
    return adapter->functions[0];
}

static inline int64_t adapter_now(Adapter *adapter)
{
    return adapter->running ? adapter->run_time
                            : adapter->host->now(adapter->opaque);
}

static inline bool adapter_is_overdrawn(const Adapter *adapter)
{
    return adapter->budget < -MAX_OVERDRAFT;
}

/* Have mlx5sim_run() called soon. */
static inline void adapter_kick(Adapter *adapter)
{
    adapter->host->wake_at(adapter->opaque, 0);
}

static inline bool adapter_tracing(Adapter *adapter, Mlx5simTrace kind)
{
    return adapter->host->tracing(adapter->opaque, kind);
}

#endif
