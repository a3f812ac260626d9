# SPDX-License-Identifier: GPL-2.0-or-later
"""The arithmetic of `bench`, and reading a profile."""

import unittest
from types import SimpleNamespace

from mlx5sim_cli.bench import profiler
from mlx5sim_cli.bench.harness import Bench, Row
from mlx5sim_cli.commands import bench as bench_command
from mlx5sim_cli.run import block_log
from mlx5sim_cli.util.errors import SetupError

SCRIPT = """\
  712
\t  1a2b memcpy
\t  3c4d mlx5_mkey_write
\t  5e6f main

  713
\t  7f00 [unknown]

  713

  712
\t  1a2b memcpy
\t  5e6f main
"""


class Rows(unittest.TestCase):
    def test_a_ratio_above_one_is_better(self):
        self.assertEqual(Row("rate", "1/s", 30, 10).ratio, 3)
        self.assertEqual(Row("time", "ms", 10, 30, lower_is_better=True).ratio, 3)
        self.assertIsNone(Row("alone", "ms", 10).ratio)

    def test_repeats_give_the_median_of_each_side(self):
        row = bench_command.median_row([Row("rate", "1/s", ours, peer)
                                        for ours, peer in ((1, 50), (9, 2), (4, 8))])
        self.assertEqual((row.ours, row.peer, row.ratio), (4, 8, 0.5))

    def test_a_row_that_one_repeat_lacks_shifts_no_other(self):
        repeats = [[Row("a", "%", 1), Row("b", "%", 10)], [Row("b", "%", 30)]]
        module = SimpleNamespace(measure=lambda _: repeats.pop(0))
        self.assertEqual(bench_command.measure(module, [Bench("a", None)], 2),
                         [Row("a", "%", 1), Row("b", "%", 20)])

    def test_a_second_kernel_becomes_the_peer(self):
        figures = {"a": [10, 30, 20], "b": [40, 60, 50]}
        module = SimpleNamespace(measure=lambda bench: [
            Row("time", "ms", figures[bench.kernel].pop(), 1, "rxe", lower_is_better=True)])
        rows = bench_command.measure(module, [Bench("a", None), Bench("b", None)], 3)
        self.assertEqual(bench_command.table(rows, "ab").split(),
                         "unit a b ratio time ms 20 50 2.5".split())


class Profile(unittest.TestCase):
    def test_a_share_includes_what_the_functions_call(self):
        self.assertEqual(profiler.Profile(profiler.parse_stacks(SCRIPT)).share("mlx5"), 1 / 4)

    def test_no_samples_is_no_figure(self):
        with self.assertRaisesRegex(SetupError, "no sample"):
            profiler.Profile().share("mlx5")


class Blocks(unittest.TestCase):
    SIZES = {("mlx5_ib", ".text"): 0x100, ("mlx5_ib", ".exit.text"): 0x10}

    def offsets(self, *steps):
        """A tuple is the guest's report of where mlx5_ib is, and a number a block that ran."""
        base = 0xffffffffc0000000
        lines = [" ".join(f"/sys/module/mlx5_ib/sections/{section}:{base + at:#x}"
                          for (_, section), at in zip(self.SIZES, step))
                 if isinstance(step, tuple) else f"{base + step:x}" for step in steps]
        return [offset for _, _, offset in block_log.blocks(lines, self.SIZES)]

    def test_only_a_block_inside_a_section_counts(self):
        self.assertEqual(self.offsets((0x1000, 0x2000), 0xfff, 0x1000, 0x10ff, 0x1100), [0, 0xff])

    def test_the_addresses_of_an_unloaded_module_are_not_its_own(self):
        self.assertEqual(self.offsets(0x1001, (0x1000, 0x2000), 0x1002, 0x2000, 0x1003,
                                      (0x3000, 0x4000), 0x1004, 0x3005), [2, 5])
