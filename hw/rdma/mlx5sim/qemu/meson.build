# SPDX-License-Identifier: GPL-2.0-or-later

# The core has its own include path, which QEMU's sources must not see.
mlx5sim_core = static_library('mlx5sim-core', mlx5sim_core_sources,
                              include_directories: mlx5sim_core_inc,
                              dependencies: glib,
                              build_by_default: false)

system_ss.add(when: 'CONFIG_MLX5SIM',
              if_true: [
                declare_dependency(link_with: mlx5sim_core),
                files('faults.c', 'host.c', 'migration.c', 'net.c', 'pci.c',
                      'qmp.c'),
              ])

# The linker takes these only where the device is left out.
stub_ss.add(files('qmp-stubs.c'))
