/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Let an unmodified rdma-core open a device that is in adversarial mode
 *
 * In that mode GET_CONTEXT fails with EPERM unless the caller declares that
 * it knows of the mode.  This ioctl() adds the declaration, as an attribute
 * that is not mandatory, so a kernel without the mode ignores it.  Link it
 * into a program, or preload it as libmlx5sim-handshake.so.
 */

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "handshake.h"

/* The kernel refuses a command that is longer than a page. */
#define MAX_COMMAND_BYTES 4096

static size_t command_bytes(unsigned attr_count)
{
    return sizeof(struct ib_uverbs_ioctl_hdr) +
           attr_count * sizeof(struct ib_uverbs_attr);
}

static bool lacks_declaration(const struct ib_uverbs_ioctl_hdr *command)
{
    if (command->object_id != UVERBS_OBJECT_DEVICE ||
        command->method_id != UVERBS_METHOD_GET_CONTEXT ||
        command->length != command_bytes(command->num_attrs) ||
        command_bytes(command->num_attrs + 1) > MAX_COMMAND_BYTES) {
        return false;
    }
    for (unsigned i = 0; i < command->num_attrs; i++) {
        if (command->attrs[i].attr_id == GET_CONTEXT_ATTR_FLAGS) {
            return false;
        }
    }
    return true;
}

static int get_context(int fd, struct ib_uverbs_ioctl_hdr *command)
{
    union {
        struct ib_uverbs_ioctl_hdr command;
        uint8_t bytes[MAX_COMMAND_BYTES];
    } copy;
    struct ib_uverbs_ioctl_hdr *longer = &copy.command;
    int result;

    memcpy(copy.bytes, command, command->length);
    longer->attrs[longer->num_attrs++] = (struct ib_uverbs_attr) {
        .attr_id = GET_CONTEXT_ATTR_FLAGS,
        .len = sizeof(uint64_t),
        .data = GET_CONTEXT_KNOWS_ADVERSARIAL,
    };
    longer->length = command_bytes(longer->num_attrs);

    result = syscall(SYS_ioctl, fd, RDMA_VERBS_IOCTL, longer);

    /* The kernel marks in place which attributes it has answered. */
    memcpy(command->attrs, longer->attrs,
           command->num_attrs * sizeof(command->attrs[0]));
    return result;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    void *argument;

    va_start(arguments, request);
    argument = va_arg(arguments, void *);
    va_end(arguments);

    /* rdma-core passes NULL to find out whether the ioctl exists. */
    if (request == RDMA_VERBS_IOCTL && argument &&
        lacks_declaration(argument)) {
        return get_context(fd, argument);
    }
    return syscall(SYS_ioctl, fd, request, argument);
}
