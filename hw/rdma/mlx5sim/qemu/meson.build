# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_MLX5SIM', if_true: files('pci.c'))
system_ss.add(files('qmp-stubs.c'))
