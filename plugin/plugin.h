/*
 * The parts of the TCG plugin behind "on code", double fetches and `prove`
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_PLUGIN_H
#define MLX5SIM_PLUGIN_H

#include <qemu-plugin.h>
#include "qemu/plugin-link.h"

/* plugin.c */
extern struct qemu_plugin_register *rax, *rsp;

/* cpus.c */
QEMU_PLUGIN_EXPORT PluginAttach mlx5sim_plugin_attach;
void cpus_translate(struct qemu_plugin_tb *tb);

/* marks.c */
bool marks_open(const char *path, GError **error);
void marks_choose_mutant(unsigned mark);
void marks_translate(struct qemu_plugin_tb *tb);

#endif
