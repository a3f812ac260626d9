# SPDX-License-Identifier: GPL-2.0-or-later
"""QPs made through DEVX, their events, and the driver's window of asynchronous destroys."""

import json

from guest_support import GuestTest, needs_full

TEARDOWN = """
mlx5sim-qmp query-mlx5sim-objects
mlx5sim-devx --qps 256 >&2
mlx5sim-qmp query-mlx5sim-objects
mlx5sim-qmp query-mlx5sim-commands
"""


class Devx(GuestTest):
    def destroys(self, rule, *options):
        """Return how many destroys came and the most in flight, after checking that none leaked."""
        run = self.boot(TEARDOWN, "--fault", f"on cmd opcode=DESTROY_QP {rule}", "--warm", *options)
        self.assert_ends(run, "accepted", 0)
        before, after, commands = map(json.loads, run.stdout.splitlines())
        self.assertEqual(after, before)
        self.assertEqual(run.json["device"]["leaked-objects"], 0)
        return next((each["count"], each["peak"]) for each in commands
                    if each["name"] == "DESTROY_QP")

    def test_eight_destroys_are_in_flight(self):
        self.assertEqual(self.destroys("do hold for=20ms"), (256, 8))

    @needs_full
    def test_linux_6_12_destroys_one_at_a_time(self):
        self.assertEqual(self.destroys("do hold for=20ms", "--kernel", "6.12"), (256, 1))

    @needs_full
    def test_failed_destroys_are_sent_again(self):
        count, _ = self.destroys("nth=10 count=100 do fail status=RES_BUSY")
        self.assertEqual(count, 256 + 100)

    @needs_full
    def test_port_changes_reach_a_subscriber(self):
        run = self.boot("""mlx5sim-devx --events 1 -- \
                           mlx5sim-qmp set_link '{"name": "nic0", "up": false}'""", "--warm")
        self.assert_ends(run, "clean", 0)
        self.assertIn("port change, subtype 1\n", run.stdout)
