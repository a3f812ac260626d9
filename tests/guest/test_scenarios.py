# SPDX-License-Identifier: GPL-2.0-or-later
"""Every scenario of the catalogue, on the stock kernel and on the hardened one."""

from guest_support import HARDENED, GuestTest, needs_hardened
from mlx5sim_cli import scenario


def make_test(name, *options):
    def test(self):
        run = self.mlx5sim("check", name, "--json", "report.json", *options)
        self.assertIsNotNone(run.json, run.stderr)
        [result] = run.json["scenarios"][0]["results"]
        if result["status"] == "skipped":
            self.skipTest(result["reason"])
        self.assertEqual((result["status"], run.status), ("passed", 0), run.stdout)

    return test


class Stock(GuestTest):
    pass


@needs_hardened
class Hardened(GuestTest):
    pass


for each in scenario.select([]):
    setattr(Stock, f"test_{each.name}", make_test(each.name))
    setattr(Hardened, f"test_{each.name}", make_test(each.name, *HARDENED))
