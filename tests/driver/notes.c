/*
 * The driver's handles, kept in guest memory
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/eq.h"
#include "driver/notes.h"

uint64_t note_value(Notes *notes, uint64_t value)
{
    uint8_t bytes[8];

    if (notes->reading) {
        memory_read(notes->driver, notes->address, bytes, sizeof(bytes));
    } else {
        wire_store(bytes, sizeof(bytes), value);
        memory_write(notes->driver, notes->address, bytes, sizeof(bytes));
    }
    notes->address += sizeof(bytes);
    return wire_load(bytes, sizeof(bytes));
}

static void *handle(Notes *notes, void *known, size_t size)
{
    return notes->reading ? driver_own(notes->driver, size) : known;
}

static Eq *note_eq(Notes *notes, Eq *known)
{
    Eq *eq = handle(notes, known, sizeof(Eq));

    eq->driver = notes->driver;
    NOTE(notes, eq->number);
    NOTE(notes, eq->log_size);
    NOTE(notes, eq->address);
    NOTE(notes, eq->consumer);
    return eq;
}

static Cq *note_cq(Notes *notes, Cq *known)
{
    Cq *cq = handle(notes, known, sizeof(Cq));

    cq->driver = notes->driver;
    NOTE(notes, cq->number);
    NOTE(notes, cq->log_size);
    NOTE(notes, cq->stride);
    NOTE(notes, cq->address);
    NOTE(notes, cq->record);
    NOTE(notes, cq->consumer);
    return cq;
}

void note_driver(Notes *notes)
{
    Driver *driver = notes->driver;

    NOTE(notes, driver->command_queue);
    NOTE(notes, driver->busy_slots);
    NOTE(notes, driver->uar);
    NOTE(notes, driver->pd);
    NOTE(notes, driver->lkey);
    driver->events = note_eq(notes, driver->events);
    driver->completions = note_eq(notes, driver->completions);
}

void note_ring(Notes *notes, Ring *ring)
{
    ring->driver = notes->driver;
    NOTE(notes, ring->number);
    NOTE(notes, ring->log_size);
    NOTE(notes, ring->stride);
    NOTE(notes, ring->address);
    NOTE(notes, ring->record);
    NOTE(notes, ring->producer);
}

void note_qp(Notes *notes, Qp **qp)
{
    *qp = handle(notes, *qp, sizeof(Qp));
    (*qp)->driver = notes->driver;
    NOTE(notes, (*qp)->number);
    (*qp)->cq = note_cq(notes, (*qp)->cq);
    note_ring(notes, &(*qp)->send);
    note_ring(notes, &(*qp)->receive);
}

void note_eth_queue(Notes *notes, EthQueue **queue)
{
    *queue = handle(notes, *queue, sizeof(EthQueue));
    (*queue)->driver = notes->driver;
    NOTE(notes, (*queue)->domain);
    (*queue)->cq = note_cq(notes, (*queue)->cq);
    note_ring(notes, &(*queue)->ring);
}
