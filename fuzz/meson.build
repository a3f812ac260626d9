# SPDX-License-Identifier: GPL-2.0-or-later
#
# What the fuzzer loads into AFL++ and QEMU.  executor/ is built with QEMU.

# Only the rule parser, so that most changes to the device rebuild nothing.
parser_sources = []
foreach name : ['base/host', 'fault/lexer', 'fault/parse-rule',
                'fault/parse-value', 'fault/print', 'fault/rule-words',
                'fault/spelling', 'layout/fields', 'layout/values']
  parser_sources += files('../hw/rdma/mlx5sim' / name + '.c')
endforeach

shared_module('mutator', 'mutator/afl.c', 'mutator/dictionary.c',
              'mutator/draft.c', 'mutator/mutator.c', 'mutator/values.c',
              parser_sources,
              name_prefix: '',
              include_directories: mlx5sim_core_inc,
              dependencies: glib,
              install: true, install_dir: 'lib')

shared_module('plugin', 'plugin/calls.c', 'plugin/coverage.c',
              'plugin/instruction.c', 'plugin/plugin.c', 'plugin/traps.c',
              'plugin/waits.c',
              name_prefix: '',
              c_args: ['-isystem', get_option('qemu_plugin_include')],
              include_directories: ['.', '../guest/workloads'],
              gnu_symbol_visibility: 'hidden',
              dependencies: glib,
              install: true, install_dir: 'lib')

executable('afl-target', 'afl-target.c', install: true)
