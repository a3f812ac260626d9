/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Generic netlink, for what the guest's tools cannot ask
 */

#ifndef MLX5SIM_GUEST_NETLINK_H
#define MLX5SIM_GUEST_NETLINK_H

#include <linux/genetlink.h>
#include <stdbool.h>

#define NETLINK_MAX_TEXT 32

typedef struct NetlinkRequest {
    int family, command, flags;
    int attribute;
    const char *text; /* the attribute's value; NULL for no attribute */
    bool may_fail;
} NetlinkRequest;

/*
 * Return the answer's first message, which lasts until the next call.  Exits
 * on any error but EEXIST, unless the request may fail.
 */
const struct nlmsghdr *netlink_ask(NetlinkRequest request);

int netlink_family(const char *name);

/* Have the kernel sum them up; returns whether any interface has some. */
bool netlink_ask_queue_stats(void);

#endif
