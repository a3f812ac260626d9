/*
 * BAR 0: the init segment, and the UARs behind it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include "fw/firmware.h"
#include "queue/uar.h"

#define COMMAND_INTERFACE_REVISION 5
#define LOG_COMMAND_SLOTS 5
#define LOG_COMMAND_STRIDE 6

static void render(Mlx5sim *dev, uint8_t *segment)
{
    uint64_t address = dev->fw->commands.address;

    SET(init_seg, fw_rev_major, segment, FW_MAJOR);
    SET(init_seg, fw_rev_minor, segment, FW_MINOR);
    SET(init_seg, fw_rev_subminor, segment, FW_SUBMINOR);
    SET(init_seg, cmd_interface_rev, segment, COMMAND_INTERFACE_REVISION);
    SET(init_seg, cmdq_addr_h, segment, address >> 32);
    SET(init_seg, cmdq_addr_l, segment, address >> LOG_PAGE);
    SET(init_seg, log_cmdq_size, segment, LOG_COMMAND_SLOTS);
    SET(init_seg, log_cmdq_stride, segment, LOG_COMMAND_STRIDE);
    SET(init_seg, cmd_exec_to, segment, dev->config.timeout_ms);
    SET(init_seg, cmd_q_init_to, segment, dev->config.timeout_ms);
    SET(init_seg, internal_timer, segment, device_now(dev));
    mlx5_health_render(dev, segment);
}

uint64_t mlx5sim_read(Mlx5sim *dev, uint64_t offset, unsigned size)
{
    uint8_t segment[SIZE(init_seg) + sizeof(uint64_t)] = { };

    if (dev->fw->health.vanished) {
        return low_bits(size * 8);
    }
    if (offset >= SIZE(init_seg)) {
        return 0;
    }
    render(dev, segment);
    return load_be64(segment + offset) >> (64 - size * 8);
}

/* One dword holds both the queue's address and the state of the interface. */
static void write_queue_address(Mlx5sim *dev, uint32_t value)
{
    uint8_t start[OFFSET(init_seg, cmd_dbell)];
    CommandQueue *queue = &dev->fw->commands;

    store_be32(AT(init_seg, cmdq_addr_l, start), value);
    queue->address = (queue->address & ~low_bits(32)) |
                     GET(init_seg, cmdq_addr_l, start) << LOG_PAGE;
    mlx5_health_set_interface(dev, GET(init_seg, nic_interface, start));
}

static void write_dword(Mlx5sim *dev, uint64_t offset, uint32_t value)
{
    CommandQueue *queue = &dev->fw->commands;

    if (offset >= (uint64_t)FIRST_UAR * PAGE) {
        /* The driver goes on ringing until it notices that all has stopped. */
        if (firmware_running(dev->fw)) {
            mlx5_uar_write(dev, offset, value);
        }
    } else if (offset == OFFSET(init_seg, cmd_dbell)) {
        mlx5_commands_ring(dev, value);
    } else if (offset == OFFSET(init_seg, cmdq_addr_h)) {
        queue->address = (uint64_t)value << 32 | (uint32_t)queue->address;
    } else if (offset == OFFSET(init_seg, cmdq_addr_l)) {
        write_queue_address(dev, value);
    } else {
        mlx5_guest_error(dev, "write to offset 0x%" PRIx64 " of the init "
                         "segment, which is read-only", offset);
    }
}

void mlx5sim_write(Mlx5sim *dev, uint64_t offset, uint64_t value, unsigned size)
{
    if (dev->fw->health.vanished) {
        return;
    }
    if (size < 4 || offset % 4) {
        mlx5_guest_error(dev, "%u-byte write at 0x%" PRIx64 "; only whole "
                         "dwords may be written", size, offset);
        return;
    }
    for (unsigned done = 0; done < size; done += 4) {
        write_dword(dev, offset + done, value >> (size - done - 4) * 8);
    }
    mlx5sim_run(dev);
}
