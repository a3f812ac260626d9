/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every workload needs: numbers from the command line, and a device
 */

#ifndef MLX5SIM_GUEST_WORKLOAD_H
#define MLX5SIM_GUEST_WORKLOAD_H

#include <infiniband/verbs.h>

#define EXIT_USAGE 2

/* Exits with EXIT_USAGE unless @text is a decimal number in the range. */
unsigned workload_number(const char *option, const char *text,
                         unsigned min, unsigned max);

/* Print that @call failed with @error. */
void workload_report(const char *call, int error);

/*
 * Open the device called @name, or the first mlx5 device if that is NULL.
 * Waits up to @wait_seconds, since a probe or a recovery may be under way,
 * then exits with EXIT_FAILURE.
 */
struct ibv_context *workload_open(const char *name, unsigned wait_seconds);

#endif
