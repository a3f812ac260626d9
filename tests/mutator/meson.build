# SPDX-License-Identifier: GPL-2.0-or-later

test('mutator', executable('mutator', 'mutator.c',
                           '../../fuzz/mutator/afl.c',
                           '../../fuzz/mutator/dictionary.c',
                           '../../fuzz/mutator/draft.c',
                           '../../fuzz/mutator/mutator.c',
                           '../../fuzz/mutator/values.c',
                           '../../fuzz/plugin/calls.c',
                           '../../fuzz/plugin/instruction.c',
                           include_directories: '../../fuzz',
                           dependencies: rig,
                           override_options: 'optimization=0'),
     protocol: 'tap')
