/*
 * Guest memory for unit tests: only the pages that a test asks for exist
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_UNIT_RIG_MEMORY_H
#define MLX5SIM_TESTS_UNIT_RIG_MEMORY_H

#include "driver/driver.h"

/* An address at which there never is memory. */
#define NOWHERE 0xdead00000000ull

typedef struct Memory {
    GHashTable *pages;
    uint64_t next;
} Memory;

void memory_init(Memory *memory);
void memory_clear(Memory *memory);

/* New pages, above 4 GiB and followed by a hole. */
uint64_t memory_grow(Memory *memory, size_t size);

/* Make the pages of a range exist, or cease to. */
void memory_map(Memory *memory, uint64_t address, size_t size);
void memory_unmap(Memory *memory, uint64_t address, size_t size);

bool memory_copy(Memory *memory, uint64_t address, void *data, size_t size,
                 bool write);

/* An image of all pages.  Stored samples fix its format. */
GBytes *memory_save(Memory *memory);
void memory_load(Memory *memory, GBytes *image);

#endif
