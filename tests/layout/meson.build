# SPDX-License-Identifier: GPL-2.0-or-later
# devx.inc, packet.inc, roce.inc and rules.inc have no counterpart in the kernel's mlx5 headers.

kernel_include = get_option('kernel_include')

foreach name : ['ifc', 'structs', 'values']
  test('layout-' + name,
       executable(name, name + '.c', dependencies: glib,
                  include_directories: [mlx5sim_core_inc, 'stubs'],
                  c_args: ['-idirafter', kernel_include,
                           '-DKERNEL_INCLUDE="@0@"'.format(kernel_include)]),
       protocol: 'tap')
endforeach
