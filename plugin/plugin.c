/*
 * The TCG plugin behind "on code", double fetches and `prove`
 *
 *   -plugin file=cpus.so[,marks=FILE[,mutant=N]]
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "plugin.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct qemu_plugin_register *rax, *rsp;

static void find_registers(unsigned cpu, void *unused)
{
    g_autoptr(GArray) registers = qemu_plugin_get_registers();

    for (unsigned i = 0; i < registers->len; i++) {
        const qemu_plugin_reg_descriptor *each =
            &g_array_index(registers, qemu_plugin_reg_descriptor, i);

        if (!strcmp(each->name, "rax")) {
            rax = each->handle;
        } else if (!strcmp(each->name, "rsp")) {
            rsp = each->handle;
        }
    }
}

static void translate(struct qemu_plugin_tb *tb, void *unused)
{
    bool in_kernel = qemu_plugin_tb_vaddr(tb) >> 63;

    /* A mark is reached only once a hold at it has ended. */
    if (in_kernel) {
        cpus_translate(tb);
        marks_translate(tb);
    }
}

static bool take_argument(const char *argument, GError **error)
{
    uint64_t mark;

    if (g_str_has_prefix(argument, "marks=")) {
        return marks_open(strchr(argument, '=') + 1, error);
    }
    if (!g_str_has_prefix(argument, "mutant=")) {
        g_set_error_literal(error, G_OPTION_ERROR,
                            G_OPTION_ERROR_UNKNOWN_OPTION, "unknown argument");
        return false;
    }
    if (!g_ascii_string_to_unsigned(strchr(argument, '=') + 1, 10, 0,
                                    UINT16_MAX, &mark, error)) {
        return false;
    }
    marks_choose_mutant(mark);
    return true;
}

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
                        char **argv)
{
    for (int i = 0; i < argc; i++) {
        g_autoptr(GError) error = NULL;

        if (!take_argument(argv[i], &error)) {
            g_printerr("mlx5sim plugin: %s: %s\n", argv[i], error->message);
            return -1;
        }
    }
    qemu_plugin_register_vcpu_init_cb(id, find_registers, NULL);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate, NULL);
    return 0;
}
