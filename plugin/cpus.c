/*
 * Telling the device of the places that a CPU reaches, and the driver's loads
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "plugin.h"

static const PluginOps *device;

void mlx5sim_plugin_attach(const PluginOps *ops)
{
    g_atomic_pointer_set(&device, ops);
}

static uint64_t word_of(const GByteArray *bytes)
{
    uint64_t word = 0;

    memcpy(&word, bytes->data, MIN(bytes->len, sizeof(word)));
    return word;
}

static uint64_t stack_pointer(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(sizeof(uint64_t));

    qemu_plugin_read_register(rsp, bytes);
    return word_of(bytes);
}

/* memcpy() and memmove() push nothing. */
static uint64_t return_address(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(sizeof(uint64_t));

    return qemu_plugin_read_memory_vaddr(stack_pointer(), bytes,
                                         sizeof(uint64_t)) ? word_of(bytes) : 0;
}

static void on_place(unsigned cpu, void *pc)
{
    device->reach((uintptr_t)pc, stack_pointer(),
                  (uintptr_t)__builtin_return_address(0));
}

static bool is_watched(qemu_plugin_meminfo_t info, uint64_t address,
                       uint64_t *physical)
{
    const struct qemu_plugin_hwaddr *place =
        qemu_plugin_get_hwaddr(info, address);

    *physical = qemu_plugin_hwaddr_phys_addr(place);
    return place && !qemu_plugin_hwaddr_is_io(place) &&
           device->may_be_watched(*physical);
}

static void on_driver_access(unsigned cpu, qemu_plugin_meminfo_t info,
                             uint64_t address, void *pc)
{
    unsigned size = 1u << qemu_plugin_mem_size_shift(info);
    uint64_t physical;

    if (!is_watched(info, address, &physical)) {
        return;
    }
    if (qemu_plugin_mem_is_store(info)) {
        device->stored(physical, size);
    } else {
        device->loaded(physical, size, (uintptr_t)pc, false);
    }
}

static void on_copy_load(unsigned cpu, qemu_plugin_meminfo_t info,
                         uint64_t address, void *unused)
{
    uint64_t physical, call;

    if (!is_watched(info, address, &physical)) {
        return;
    }
    call = return_address() - 1;
    if (device->use_of(call) == CODE_DRIVER) {
        device->loaded(physical, 1u << qemu_plugin_mem_size_shift(info), call,
                       true);
    }
}

void cpus_translate(struct qemu_plugin_tb *tb)
{
    const PluginOps *ops = g_atomic_pointer_get(&device);
    CodeUse use = ops ? ops->use_of(qemu_plugin_tb_vaddr(tb)) : CODE_UNWATCHED;

    for (size_t i = 0; ops && i < qemu_plugin_tb_n_insns(tb); i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        uint64_t pc = qemu_plugin_insn_vaddr(insn);
        void *opaque = GSIZE_TO_POINTER(pc);

        if (ops->is_place(pc)) {
            qemu_plugin_register_vcpu_insn_exec_cb(insn, on_place,
                                                   QEMU_PLUGIN_CB_R_REGS,
                                                   opaque);
        }
        if (use == CODE_DRIVER) {
            qemu_plugin_register_vcpu_mem_cb(insn, on_driver_access,
                                             QEMU_PLUGIN_CB_NO_REGS,
                                             QEMU_PLUGIN_MEM_RW, opaque);
        } else if (use == CODE_COPY) {
            qemu_plugin_register_vcpu_mem_cb(insn, on_copy_load,
                                             QEMU_PLUGIN_CB_R_REGS,
                                             QEMU_PLUGIN_MEM_R, NULL);
        }
    }
}
