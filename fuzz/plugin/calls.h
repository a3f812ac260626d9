/*
 * The driver's calls that have not returned
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_CALLS_H
#define MLX5SIM_FUZZ_CALLS_H

#include <stdint.h>

void calls_begin(void);
void calls_add(uint64_t return_address);
/* The driver's code is entered at @address, which may be no return at all. */
void calls_return(uint64_t address);
/* Its return address, or 0 if there is none. */
uint64_t calls_newest(void);

#endif
