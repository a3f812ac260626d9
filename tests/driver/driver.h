/*
 * A miniature mlx5 driver, for unit tests and qtests alike
 *
 * It asserts rather than returns errors, and owns all that it hands out.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_DRIVER_H
#define MLX5SIM_TESTS_DRIVER_DRIVER_H

#include "driver/bus.h"
#include "driver/wire.h"

#define GUEST_PAGE 4096
#define ENTRY_SIZE 64 /* of a CQE, an EQE and a block of a send ring */
#define SLOT_COUNT 32
#define EVENT_VECTOR 0
#define COMPLETION_VECTOR 1

#define MICROSECOND 1000LL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

typedef struct Command Command;
typedef struct Eq Eq;

/* Guest memory that a command slot keeps for its mailboxes. */
typedef struct Mailboxes {
    uint64_t address;
    size_t count;
} Mailboxes;

typedef struct Driver {
    const Bus *bus;
    void *machine;
    GPtrArray *owned;

    uint64_t command_queue;
    uint32_t busy_slots;
    uint8_t token;
    Mailboxes inboxes[SLOT_COUNT];
    Mailboxes outboxes[SLOT_COUNT];
    uint16_t uid; /* that new commands carry */

    /* What driver_open() creates. */
    uint32_t uar;
    uint32_t pd;
    uint32_t lkey; /* reaches all of guest memory, by physical address */
    Eq *events; /* of every type but COMP and CMD */
    Eq *completions;
} Driver;

Driver *driver_new(const Bus *bus, void *machine);
void driver_free(Driver *driver);

/* Zeroed host memory that goes with the driver. */
void *driver_own(Driver *driver, size_t size);

/* Each of these does what the one before it does, and then more. */
void driver_start_commands(Driver *driver);
void driver_init_hca(Driver *driver);
void driver_open(Driver *driver);

/* Destroy what driver_open() created, and tear the function down. */
void driver_close(Driver *driver);

/* A field of the init segment. */
uint64_t driver_register(Driver *driver, const char *name);
void driver_set_interface(Driver *driver, unsigned nic_interface);

static inline void bar_write(Driver *driver, uint64_t offset, uint64_t value,
                             unsigned size)
{
    driver->bus->bar_write(driver->machine, offset, value, size);
}

static inline void uar_write(Driver *driver, uint32_t uar, unsigned offset,
                             const void *bytes, unsigned size)
{
    bar_write(driver, (uint64_t)uar * GUEST_PAGE + offset,
              wire_load(bytes, size), size);
}

static inline void memory_read(Driver *driver, uint64_t address, void *data,
                               size_t size)
{
    driver->bus->memory_read(driver->machine, address, data, size);
}

static inline void memory_write(Driver *driver, uint64_t address,
                                const void *data, size_t size)
{
    driver->bus->memory_write(driver->machine, address, data, size);
}

static inline uint64_t memory_allocate(Driver *driver, size_t size)
{
    return driver->bus->allocate(driver->machine, size);
}

static inline void driver_wait(Driver *driver, int64_t ns)
{
    driver->bus->advance(driver->machine, ns);
}

static inline bool driver_interrupted(Driver *driver, unsigned vector)
{
    return driver->bus->take_interrupt(driver->machine, vector);
}

static inline size_t pages_for(size_t size)
{
    return (size + GUEST_PAGE - 1) / GUEST_PAGE;
}

#endif
