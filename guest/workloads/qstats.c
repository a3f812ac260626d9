/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * mlx5sim-qstats: have the kernel sum up the statistics of each netdev's queues
 */

#include <err.h>
#include <stdlib.h>

#include "netlink.h"
#include "workload.h"

static const char usage[] =
    "Usage: mlx5sim-qstats\n"
    "Ask for the statistics of all interfaces' queues, over netlink.\n"
    "\n"
    "Exit status: 0 if an interface has some, 1 if not, 2 for wrong usage.\n";

int main(int argc, char **argv)
{
    workload_parse(argc, argv, usage, (const Option[]) { { } }, NULL);
    if (!netlink_ask_queue_stats()) {
        errx(EXIT_FAILURE, "no interface has statistics of its queues");
    }
    return EXIT_SUCCESS;
}
