/*
 * Noticing a CPU that takes one exception after another, and never gets on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_WATCHDOG_H
#define MLX5SIM_FUZZ_WATCHDOG_H

/* @stuck is called in the CPU's thread. */
void watchdog_start(void (*stuck)(void));
/* The clock has been set back, or has stood still for another reason. */
void watchdog_forget(void);

#endif
