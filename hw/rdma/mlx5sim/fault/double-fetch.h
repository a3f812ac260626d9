/*
 * The record of loads that double fetches are found in; private to fault/
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FAULT_DOUBLE_FETCH_H
#define MLX5SIM_FAULT_DOUBLE_FETCH_H

#include "mlx5sim/cpu.h"
#include "fault/fetch.h"

struct Entry {
    Event event; /* with bytes and request of its own */
    bool was_read;
};

/* Of the entry's bytes from .start up to .end. */
typedef struct Read {
    uint64_t pc;
    uint32_t start;
    uint32_t end;
} Read;

/* A part of an entry that is contiguous in memory, such as one mailbox. */
typedef struct Segment {
    Entry *entry;
    uint32_t start;
    uint32_t end;
    uint64_t address;
    uint64_t physical;
    bool found; /* by an ownership test */
    GArray *reads;
    GList age_link;
} Segment;

struct Fetches {
    GTree *segments; /* by physical address; none overlap */
    GQueue by_age;
    GHashTable *ownership_tests; /* the addresses of those instructions */
    GHashTable *overlaps;        /* of the segments that are gone */
    uint64_t entries_read[EVENT_COUNT][ROLE_COUNT];
};

GHashTable *mlx5_overlaps_new(void);

/* Add each pair of @segment's reads that have bytes in common. */
void mlx5_overlaps_add(GHashTable *overlaps, const Fetches *fetches,
                       const Segment *segment);

void mlx5_overlaps_drop_ownership_tests(Fetches *fetches);

static inline bool is_ownership_test(const Fetches *fetches, uint64_t pc)
{
    return g_hash_table_contains(fetches->ownership_tests, &pc);
}

static inline bool reads_overlap(Read a, Read b)
{
    return a.start < b.end && b.start < a.end;
}

#endif
