/*
 * Event queues
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_EQ_H
#define MLX5SIM_TESTS_DRIVER_EQ_H

#include "driver/driver.h"

struct Eq {
    Driver *driver;
    uint32_t number;
    unsigned log_size;
    uint64_t address;
    uint32_t consumer;
    uint8_t entry[ENTRY_SIZE]; /* the last one polled */
};

uint64_t eq_event_bit(const char *type);

/* The new EQ is armed. */
Eq *eq_create(Driver *driver, unsigned log_size, unsigned vector,
              uint64_t events);

/* The device learns what was polled only from eq_update(). */
bool eq_poll(Eq *eq);
void eq_update(Eq *eq, bool arm);

/* Poll an entry that must be there, check its fields, and arm again. */
void eq_expect(Eq *eq, const char *fields, ...) G_GNUC_PRINTF(2, 3);
void eq_expect_none(Eq *eq);

#endif
