/*
 * Following the driver's loads from the entries that the device writes
 *
 * This is observation, so none of it is saved.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FAULT_FETCH_H
#define MLX5SIM_FAULT_FETCH_H

#include "fault/gate.h"

typedef struct Entry Entry;

/* Copy the CQE, EQE, reply or trace in @event; NULL if nobody is watching. */
Entry *mlx5_entry_new(Function *fn, const Event *event);
void mlx5_entry_unref(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, mlx5_entry_unref)

/*
 * @size bytes of @entry, from @offset on, are about to be written to @address.
 * Calling it afterwards would miss a CPU that is polling.  @entry may be NULL.
 */
void mlx5_entry_watch(Function *fn, Entry *entry, uint32_t offset,
                      uint32_t size, uint64_t address);

/* For memory that is replaced.  @fetches may be NULL. */
void mlx5_fetches_restart(Fetches *fetches);
void mlx5_fetches_free(Adapter *adapter);

#endif
