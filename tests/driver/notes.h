/*
 * The driver's handles, kept in guest memory
 *
 * They travel with a stored sample, so a test can take up its work without
 * repeating how it began.  One function both writes and reads each handle.
 * Stored samples fix the order of the values.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_NOTES_H
#define MLX5SIM_TESTS_DRIVER_NOTES_H

#include "driver/eth.h"
#include "driver/qp.h"

typedef struct Notes {
    Driver *driver;
    uint64_t address; /* of the next value */
    bool reading;
} Notes;

uint64_t note_value(Notes *notes, uint64_t value);
#define NOTE(notes, lvalue) ((lvalue) = note_value(notes, lvalue))

void note_driver(Notes *notes);
void note_ring(Notes *notes, Ring *ring);

/* When reading, these allocate the handle. */
void note_qp(Notes *notes, Qp **qp);
void note_eth_queue(Notes *notes, EthQueue **queue);

#endif
