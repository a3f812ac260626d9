# SPDX-License-Identifier: GPL-2.0-or-later
"""Rules reach the driver, and `run` reports what it did."""

from guest_support import HARDENED, GuestTest, needs_full, needs_hardened

FAIL_A_UMR = "do fail syndrome=0x06 vendor_syndrome=0x78"
SEEDS = range(1, 21)
HOSTILE_WORKLOAD = "mlx5sim-umr --rounds 50"


class Outcomes(GuestTest):
    def test_a_crash_comes_with_evidence(self):
        run = self.boot("mlx5sim-umr", "--fault", "on cqe queue=umr nth=1 do edit qpn=0xdead")
        self.assert_ends(run, "crashed", 1)
        self.assertEqual(run.json["fired"], 1)
        self.assert_evidence(run, r"(?s)^BUG: .*RIP: .*\[mlx5_ib\]")

    def test_a_hang_comes_with_the_blocked_task(self):
        run = self.boot("mlx5sim-umr", "--fault", "on cqe queue=umr nth=1 do drop")
        self.assert_ends(run, "hung", 1)
        self.assertIn("blocked", run.json["summary"])
        self.assert_evidence(run, r"(?s)task:mlx5sim-umr.*mlx5r_umr_post_send_wait")

    def test_a_rule_that_never_fires_is_no_pass(self):
        run = self.boot("true", "--fault", "on cqe queue=umr nth=1 do drop")
        self.assert_ends(run, "not-fired", 125)

    def test_a_driver_that_cannot_start_has_failed(self):
        run = self.boot("true", "--fault", "on cmd opcode=INIT_HCA do fail status=BAD_RES_STATE")
        self.assert_ends(run, "failed", 1)
        self.assert_evidence(run, "INIT_HCA")

    def test_the_guest_arms_a_rule(self):
        run = self.boot("mlx5sim-umr; mlx5sim-signal now; ! mlx5sim-umr",
                        "--fault", f"on wqe queue=umr nth=1 after=now {FAIL_A_UMR}")
        self.assert_ends(run, "handled", 0)
        self.assert_evidence(run, "reg umr failed")


class Repeating(GuestTest):
    def injections(self, *options):
        return self.boot(HOSTILE_WORKLOAD, "--no-share", "--timeout", "20",
                         *options).json["injections"]

    def test_a_seed_and_a_journal_repeat_chance(self):
        rule = ("--fault", "on cqe queue=umr prob=0.1 do edit signature=random")
        journal = str(self.scratch / "faults.log")
        first = self.injections(*rule, "--seed", "7", "--journal", journal)
        self.assertGreater(len(first), 5)
        self.assertEqual(self.injections(*rule, "--seed", "7"), first)
        self.assertNotEqual(self.injections(*rule, "--seed", "8"), first)
        self.assertEqual(self.injections("--rules", journal), first)

    def test_a_seed_and_a_journal_repeat_hostile_mode(self):
        first = self.injections("--hostile", "--seed", "7", "--journal", "faults.log")
        self.assertTrue(first)
        self.assertEqual(self.injections("--hostile", "--seed", "7"), first)
        self.assertEqual(self.injections("--rules", "faults.log"), first)


class Hostile(GuestTest):
    def campaign(self, *options):
        return [self.boot(HOSTILE_WORKLOAD, "--hostile", "--seed", str(seed), "--timeout", "30",
                          *options).json for seed in SEEDS]

    @needs_full
    def test_20_seeds_crash_the_stock_driver(self):
        self.assertIn("crashed", [report["outcome"] for report in self.campaign()])

    @needs_hardened
    @needs_full
    def test_20_seeds_reach_checks_2_3_and_4(self):
        reports = self.campaign(*HARDENED)
        self.assertLessEqual({"2", "3", "4"}, {report["check"] for report in reports})
        self.assertNotIn("crashed", [report["outcome"] for report in reports])
