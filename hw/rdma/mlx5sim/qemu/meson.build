# SPDX-License-Identifier: GPL-2.0-or-later

isal = dependency('libisal')

# The core has its own include path, which QEMU's sources must not see.
mlx5sim_core = static_library('mlx5sim-core', mlx5sim_core_sources,
                              include_directories: mlx5sim_core_inc,
                              dependencies: [glib, isal],
                              build_by_default: false)

system_ss.add(when: 'CONFIG_MLX5SIM',
              if_true: [
                declare_dependency(link_with: mlx5sim_core, dependencies: isal),
                files('cable.c', 'dma.c', 'faults.c', 'function.c', 'host.c',
                      'ib-switch.c', 'migration.c', 'net.c', 'pauses.c',
                      'pci.c', 'qmp.c', 'sriov.c'),
              ])

# These work with the project's TCG plugins, which need 11.1.
if meson.project_version().version_compare('>=11.1') and get_option('plugins')
  system_ss.add(when: ['CONFIG_MLX5SIM', 'CONFIG_TCG'],
                if_true: files('../executor/checkpoint.c',
                               '../executor/clients.c',
                               '../executor/executor.c',
                               '../executor/qemu-internals.c',
                               '../executor/turns.c', '../executor/watchdog.c',
                               'cpus.c'))
endif

# The linker takes these only where the real ones are left out.
stub_ss.add(files('cpus-stubs.c', 'qmp-stubs.c'))
