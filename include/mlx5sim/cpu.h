/*
 * What the guest's CPUs do, for a host that can see it
 *
 * No card learns which instruction a CPU has reached or what it has loaded.
 * An emulator can tell the device, for the rules "on code" and "on fetch" and
 * to find double fetches.  Call mlx5sim_run() after a call that fired a rule.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_CPU_H
#define MLX5SIM_CPU_H

#include "mlx5sim/device.h"

#define MLX5SIM_MAX_PLACE_TEXT 255
#define MLX5SIM_MAX_DOUBLE_FETCHES 16384

/* @cpu is at the place that rules name so.  @source may be NULL. */
void mlx5sim_reach_code(Mlx5sim *dev, unsigned cpu, const char *symbol,
                        const char *source);

/* While this is true, the CPU must not go on; see Mlx5simHost.resume. */
bool mlx5sim_holds_cpu(Mlx5sim *dev, unsigned cpu);

/* Follow the entries written from now on.  Needs Mlx5simHost.watch and peek. */
void mlx5sim_watch_fetches(Mlx5sim *dev);

typedef struct Mlx5simLoad {
    uint64_t physical;
    unsigned size;
    uint64_t pc;
    /* Made by memcpy(), whose loads may overlap; @pc is then its caller. */
    bool copying;
} Mlx5simLoad;

/* The driver has just made @load. */
void mlx5sim_fetched(Mlx5sim *dev, const Mlx5simLoad *load);

/* The driver has written there, and so is done with any entry there. */
void mlx5sim_stored(Mlx5sim *dev, uint64_t physical, unsigned size);

typedef struct Mlx5simDoubleFetch {
    const char *entry; /* "cqe", "eqe", "reply" or "trace" */
    const char *role;  /* of the queue that it is about, or NULL */
    const char *field; /* NULL if one of the two reads copied the whole entry */
    uint64_t first_pc;
    uint64_t second_pc;
} Mlx5simDoubleFetch;

/* An array of Mlx5simDoubleFetch, no two alike. */
GArray *mlx5sim_double_fetches(Mlx5sim *dev);

typedef struct Mlx5simFetchCount {
    const char *entry;
    const char *role;
    uint64_t count;
} Mlx5simFetchCount;

/* An array of Mlx5simFetchCount: the entries that the driver has read from. */
GArray *mlx5sim_fetch_counts(Mlx5sim *dev);

#endif
