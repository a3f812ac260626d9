/*
 * The driver's calls that have not returned
 *
 * When the kernel sleeps or spins for ever, the newest of them led there.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "calls.h"

#define MAX_CALLS 256

/* Return addresses, of all tasks and CPUs; the oldest first. */
static uint64_t calls[MAX_CALLS];
static unsigned count;

static void remove_call(unsigned index)
{
    count--;
    memmove(calls + index, calls + index + 1, (count - index) * sizeof(*calls));
}

void calls_begin(void)
{
    count = 0;
}

void calls_add(uint64_t return_address)
{
    /* A block that a trap has cut short is entered again. */
    if (calls_newest() == return_address) {
        return;
    }
    if (count == MAX_CALLS) {
        remove_call(0);
    }
    calls[count++] = return_address;
}

void calls_return(uint64_t address)
{
    for (unsigned i = count; i--;) {
        if (calls[i] == address) {
            remove_call(i);
            return;
        }
    }
}

uint64_t calls_newest(void)
{
    return count ? calls[count - 1] : 0;
}
