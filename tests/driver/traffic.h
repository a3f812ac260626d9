/*
 * Work that is left in mid-flight for a stored sample, and finished from it
 *
 * Beginning lets no time pass, and leaves notes in the page at @notes.
 * Finishing knows only those, so it must keep suiting the stored samples.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_TRAFFIC_H
#define MLX5SIM_TESTS_DRIVER_TRAFFIC_H

#include "driver/notes.h"

/* What the bus cannot do.  Each gets the driver's machine. */
typedef struct TrafficOps {
    void (*add_rules)(void *machine, const char *rules);
    void (*deliver)(void *machine, Frame frame);
    void (*expect_sent)(void *machine, Frame frame);
} TrafficOps;

/* Buffered frames, a stalled SQ, two flow tables, and held events. */
void ethernet_begin(Driver *driver, const TrafficOps *ops, uint64_t notes);
void ethernet_finish(Driver *driver, const TrafficOps *ops, uint64_t notes);

/* A send from a user's umem that is half way into an SRQ, with more behind. */
void rdma_begin(Driver *driver, const TrafficOps *ops, uint64_t notes);
void rdma_finish(Driver *driver, const TrafficOps *ops, uint64_t notes);

#endif
