# SPDX-License-Identifier: GPL-2.0-or-later
"""Rules at an instruction and double fetches, on Debian's kernel as it is."""

from guest_support import GuestTest, needs_full


class Cpus(GuestTest):
    def test_the_stock_poller_reads_the_send_opcode_twice(self):
        run = self.boot("mlx5sim-umr", "--warm", "--no-share", "--double-fetches")
        self.assert_ends(run, "clean", 0)
        self.assertEqual({(each["function"], each["field"]) for each in run.json["double_fetches"]
                          if (each["entry"], each["queue"]) == ("cqe", "umr")},
                         {("mlx5_ib_poll_cq", "sop")})
        self.assertRegex(run.stderr, r"first mlx5_ib_poll_cq\+0x\w+ \[mlx5_ib\]\n *then ")
        self.assertNotIn("reply", [each["entry"] for each in run.json["entry_copies"]])

    def test_a_held_cpu_lets_the_other_run_and_uses_up_no_time(self):
        run = self.boot("""
            held() { mlx5sim-qmp query-mlx5sim | grep -q '"held-cpus": 1'; }
            busybox taskset -p 1 $$ >/dev/null
            busybox taskset 2 mlx5sim-umr --rounds 1 &
            until held; do :; done
            busybox usleep 500000
            held
            mlx5sim-signal on
            wait $!
            """, "--warm", "--no-share", "--cpus", "2", "--fault",
                        "on code symbol=mlx5r_umr_resource_init nth=1 do hold until=on")
        self.assert_ends(run, "accepted", 0)

    @needs_full
    def test_a_hold_longer_than_every_watchdog_is_no_hang(self):
        for cpus in ("1", "2"):
            run = self.boot("mlx5sim-umr", "--warm", "--no-share", "--cpus", cpus, "--fault",
                            "on code symbol=mlx5_ib_poll_cq nth=1 do hold for=30s")
            self.assertNotEqual(run.json["outcome"], "hung")
            self.assertEqual(run.status, 0, run.stderr)
            self.assertGreater(run.json["seconds"], 30)

    @needs_full
    def test_a_hold_that_never_ends_cannot_be_told(self):
        run = self.mlx5sim("run", "--warm", "--no-share", "--timeout", "3", "--fault",
                           "on code symbol=vfs_mkdir after=ready do hold", "--", "mkdir", "x")
        self.assertEqual(run.status, 125)
        self.assertIn("nothing has released it", run.stderr)

    def test_a_place_that_does_not_resolve_is_refused(self):
        run = self.mlx5sim("run", "--fault", "on code symbol=mlx5_ib_pol_cq do hold", "--", "true")
        self.assertEqual(run.status, 2)
        self.assertIn("did you mean 'mlx5_ib_poll_cq'", run.stderr)
