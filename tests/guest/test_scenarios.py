# SPDX-License-Identifier: GPL-2.0-or-later
"""The catalogue, on the stock kernel and on the hardened one."""

from guest_support import HARDENED, GuestTest, needs_full, needs_hardened, needs_kasan
from mlx5sim_cli import kernels, scenario

# Of these groups, only the samples run without --full.
SAMPLED_GROUPS = ("caps", "cmd", "dma", "events", "fuzz", "health", "known-bugs", "mode", "rdma",
                  "registers", "tracer", "ulp", "user-cq")
SAMPLES = ("caps/page-size", "cmd/devx-destroy-fails", "events/bad-port", "health/fatal",
           "events/changed-after-read", "registers/semaphore", "tracer/surplus-parameters",
           "ulp/nvme-error", "user-cq/duplicate")


def make_test(name, *options):
    def test(self):
        run = self.mlx5sim("check", name, "--json", "report.json", *options)
        self.assertIsNotNone(run.json, run.stderr)
        [result] = run.json["scenarios"][0]["results"]
        if result["status"] == "skipped":
            self.skipTest(result["reason"])
        self.assertEqual((result["status"], run.status), ("passed", 0), run.stdout)

    if name.partition("/")[0] in SAMPLED_GROUPS and name not in SAMPLES:
        return needs_full(test)
    return test


class Stock(GuestTest):
    pass


@needs_hardened
class Hardened(GuestTest):
    pass


@needs_kasan
@needs_full
class Kasan(GuestTest):
    """The scenarios that need what Debian's kernels lack."""


for each in scenario.select([]):
    # Without --kernel, a known bug would download the kernels before and after its fix.
    setattr(Stock, f"test_{each.name}", make_test(each.name, "--kernel", kernels.DEFAULT))
    setattr(Hardened, f"test_{each.name}", make_test(each.name, *HARDENED))
    if {"KASAN", "FAILSLAB"} & set(each.requires):
        setattr(Kasan, f"test_{each.name}", make_test(each.name, "--kernel", "kasan"))
