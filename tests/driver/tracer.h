/*
 * Reading the firmware tracer's ring
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_DRIVER_TRACER_H
#define MLX5SIM_TESTS_DRIVER_TRACER_H

#include "driver/driver.h"

typedef struct Tracer {
    Driver *driver;
    uint32_t key;
    uint64_t address;
    uint64_t block_count;
    uint64_t blocks_read;
    uint64_t timestamp; /* of the last block read */

    char *strings;
    uint32_t strings_base;
    uint32_t strings_size;
    unsigned fetches;
} Tracer;

/* Own the tracer, fetch its strings, and start it on a ring of one page. */
Tracer *tracer_open(Driver *driver);

void tracer_fetch_strings(Tracer *tracer);
void tracer_arm(Tracer *tracer);

/*
 * Append each new message to @lines, as its string followed by its 32-bit
 * parameters in hexadecimal.  A "!" before it marks a loss.
 */
void tracer_read(Tracer *tracer, GString *lines);

/* Answer events until none comes, and check what was read. */
void tracer_expect(Tracer *tracer, const char *lines);

#endif
