/*
 * Noticing a CPU that takes one exception after another, and never gets on
 *
 * An instruction that faults is not counted, so the guest's clock stands still
 * and no limit on it is ever reached.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "qemu-internals.h"
#include "watchdog.h"

#define PERIOD_MS 250
/* Of the thread's own time, so that a busy host cannot cause it. */
#define STUCK_NS (200 * SCALE_MS)

static void (*on_stuck)(void);
static int64_t last_clock = -1, since;

static int64_t thread_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static void look(void)
{
    int64_t clock = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    if (clock != last_clock) {
        last_clock = clock;
        since = thread_time();
    } else if (thread_time() - since > STUCK_NS) {
        on_stuck();
    }
}

static gboolean tick(void *opaque)
{
    internals_cpu_queue_work(look);
    return G_SOURCE_CONTINUE;
}

void watchdog_start(void (*stuck)(void))
{
    on_stuck = stuck;
    /* With a QEMUTimer, the CPU would read the host's clock at each exit. */
    g_timeout_add(PERIOD_MS, tick, NULL);
}

void watchdog_forget(void)
{
    last_clock = -1;
}
