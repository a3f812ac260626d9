/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Generic netlink, for what the guest's tools cannot ask
 */

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "netlink.h"
#include "workload.h"

/* Debian 12's headers have no linux/netdev.h. */
#define NETDEV_CMD_QSTATS_GET 12

typedef struct Message {
    struct nlmsghdr header;
    struct genlmsghdr generic;
    struct nlattr attribute;
    char text[NETLINK_MAX_TEXT + 1];
} Message;

const struct nlmsghdr *netlink_ask(NetlinkRequest request)
{
    static struct nlmsghdr answer[256];
    Message message = {
        .header = { offsetof(Message, attribute), request.family,
                    NLM_F_REQUEST | NLM_F_ACK | request.flags },
        .generic = { request.command, 1 },
    };
    int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);

    if (request.text) {
        snprintf(message.text, sizeof(message.text), "%s", request.text);
        message.attribute.nla_type = request.attribute;
        message.attribute.nla_len = NLA_HDRLEN + strlen(message.text) + 1;
        message.header.nlmsg_len += NLA_ALIGN(message.attribute.nla_len);
    }
    if (fd < 0 || send(fd, &message, message.header.nlmsg_len, 0) < 0 ||
        recv(fd, answer, sizeof(answer), 0) < 0) {
        require_zero(errno, "netlink");
    }
    close(fd);
    if (answer->nlmsg_type == NLMSG_ERROR && !request.may_fail) {
        int error = -((struct nlmsgerr *)NLMSG_DATA(answer))->error;

        require_zero(error == EEXIST ? 0 : error, request.text ?: "netlink");
    }
    return answer;
}

static int find_family(const char *name, bool may_fail)
{
    const struct nlmsghdr *answer = netlink_ask((NetlinkRequest) {
        GENL_ID_CTRL, CTRL_CMD_GETFAMILY,
        .attribute = CTRL_ATTR_FAMILY_NAME, .text = name, .may_fail = may_fail,
    });
    const char *next = (const char *)NLMSG_DATA(answer) + GENL_HDRLEN;

    if (answer->nlmsg_type == NLMSG_ERROR) {
        return 0;
    }
    while (((const struct nlattr *)next)->nla_type != CTRL_ATTR_FAMILY_ID) {
        next += NLA_ALIGN(((const struct nlattr *)next)->nla_len);
    }
    return *(const uint16_t *)(next + NLA_HDRLEN);
}

int netlink_family(const char *name)
{
    return find_family(name, false);
}

bool netlink_ask_queue_stats(void)
{
    NetlinkRequest dump = {
        find_family("netdev", true), NETDEV_CMD_QSTATS_GET, NLM_F_DUMP,
        .may_fail = true,
    };

    return dump.family && netlink_ask(dump)->nlmsg_type == dump.family;
}
