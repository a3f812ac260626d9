/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every workload needs: numbers from the command line, and a device
 */

#ifndef MLX5SIM_GUEST_WORKLOAD_H
#define MLX5SIM_GUEST_WORKLOAD_H

#include <infiniband/verbs.h>
#include <sys/types.h>

#define EXIT_USAGE 2

/* Exits with EXIT_USAGE unless @text is a decimal number in the range. */
unsigned workload_number(const char *option, const char *text,
                         unsigned min, unsigned max);

/* Print that @call failed with @error. */
void workload_report(const char *call, int error);

/* For set-up, without which there is nothing to do: exits on NULL. */
void *required(void *object, const char *call);

/* Likewise, for the calls that return an error number. */
void require_zero(int error, const char *call);

/* Start the program in @argv; exits if that cannot be done. */
pid_t workload_start(char **argv);

/* Wait for what workload_start() started, and return its status as sh would. */
int workload_wait(pid_t child);

double workload_seconds(void);

/*
 * Open the device called @name, or the first mlx5 device if that is NULL.
 * Waits up to @wait_seconds, since a probe or a recovery may be under way,
 * then exits with EXIT_FAILURE.
 */
struct ibv_context *workload_open(const char *name, unsigned wait_seconds);

#endif
