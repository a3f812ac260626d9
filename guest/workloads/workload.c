/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every workload needs: numbers from the command line, and a device
 */

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define LOOKS_PER_SECOND 10

unsigned workload_number(const char *option, const char *text,
                         unsigned min, unsigned max)
{
    unsigned long long value = 0;
    const char *next = text;

    while (isdigit((unsigned char)*next) && value <= max) {
        value = value * 10 + (*next++ - '0');
    }
    if (next == text || *next || value < min || value > max) {
        errx(EXIT_USAGE, "--%s takes a number from %u to %u, not '%s'",
             option, min, max, text);
    }
    return value;
}

void workload_report(const char *call, int error)
{
    /* One call, so that lines from several threads do not mix. */
    fprintf(stderr, "%s: %s: %s (errno %d)\n", program_invocation_short_name,
            call, strerror(error), error);
}

void *required(void *object, const char *call)
{
    if (!object) {
        workload_report(call, errno);
        exit(EXIT_FAILURE);
    }
    return object;
}

void require_zero(int error, const char *call)
{
    if (error) {
        workload_report(call, error < 0 ? errno : error);
        exit(EXIT_FAILURE);
    }
}

pid_t workload_start(char **argv)
{
    pid_t child;

    fflush(stdout);
    require_zero(posix_spawnp(&child, argv[0], NULL, NULL, argv, environ),
                 argv[0]);
    return child;
}

int workload_wait(pid_t child)
{
    int status;

    require_zero(waitpid(child, &status, 0) < 0 ? errno : 0, "waitpid");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

double workload_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool is_wanted(struct ibv_device *device, const char *name)
{
    const char *actual = ibv_get_device_name(device);

    return name ? !strcmp(actual, name) : !strncmp(actual, "mlx5", 4);
}

/* On failure *@error is ENODEV if there is no such device. */
static struct ibv_context *try_open(const char *name, int *error)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = NULL;

    *error = ENODEV;
    if (!devices) {
        return NULL;
    }
    for (struct ibv_device **device = devices; *device; device++) {
        if (is_wanted(*device, name)) {
            context = ibv_open_device(*device);
            *error = errno;
            break;
        }
    }
    ibv_free_device_list(devices);
    return context;
}

struct ibv_context *workload_open(const char *name, unsigned wait_seconds)
{
    unsigned looks_left = wait_seconds * LOOKS_PER_SECOND;
    struct ibv_context *context;
    int error;

    while (!(context = try_open(name, &error)) && looks_left--) {
        usleep(1000000 / LOOKS_PER_SECOND);
    }
    if (!context) {
        workload_report("ibv_open_device", error);
        exit(EXIT_FAILURE);
    }
    return context;
}
