/*
 * Event queues
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/command.h"
#include "driver/eq.h"

#define DOORBELL_ARM 0x40
#define DOORBELL 0x48

uint64_t eq_event_bit(const char *type)
{
    return 1ull << wire_value("EQE", type);
}

Eq *eq_create(Driver *driver, unsigned log_size, unsigned vector,
              uint64_t events)
{
    size_t size = (size_t)ENTRY_SIZE << log_size;
    g_autofree uint8_t *ring = g_malloc(size);
    g_autoptr(Command) cmd =
        command_new(driver, "CREATE_EQ", "log_eq_size=%u intr=%u uar_page=%u",
                    log_size, vector, driver->uar);
    Eq *eq = driver_own(driver, sizeof(Eq));

    eq->driver = driver;
    eq->log_size = log_size;
    eq->address = memory_allocate(driver, size);
    /* The first pass writes owner bits of 0. */
    memset(ring, 0xff, size);
    memory_write(driver, eq->address, ring, size);
    command_put_list(cmd, "event_bitmask", &events, 1);
    command_put_pages(cmd, "pas", eq->address, size);
    eq->number = command_run(cmd);
    eq_update(eq, true);
    return eq;
}

bool eq_poll(Eq *eq)
{
    uint32_t slot = eq->consumer % (1u << eq->log_size);
    uint8_t entry[ENTRY_SIZE];

    memory_read(eq->driver, eq->address + (uint64_t)slot * ENTRY_SIZE, entry,
                sizeof(entry));
    if (wire_get("eqe", entry, "owner") != (eq->consumer >> eq->log_size & 1)) {
        return false;
    }
    memcpy(eq->entry, entry, sizeof(entry));
    eq->consumer++;
    return true;
}

void eq_update(Eq *eq, bool arm)
{
    uint8_t doorbell[4] = { };

    wire_set("eq_doorbell", doorbell, "eqn=%u consumer_index=%u", eq->number,
             eq->consumer & 0xffffff);
    uar_write(eq->driver, eq->driver->uar, arm ? DOORBELL_ARM : DOORBELL,
              doorbell, sizeof(doorbell));
}

void eq_expect(Eq *eq, const char *fields, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(fields);

    driver_wait(eq->driver, 0);
    if (!eq_poll(eq)) {
        g_error("EQ 0x%x is empty; expected %s", eq->number, text);
    }
    wire_expect("eqe", eq->entry, "%s", text);
    eq_update(eq, true);
}

void eq_expect_none(Eq *eq)
{
    driver_wait(eq->driver, 0);
    if (eq_poll(eq)) {
        g_error("EQ 0x%x has an event of type 0x%" PRIx64, eq->number,
                wire_get("eqe", eq->entry, "type"));
    }
}
