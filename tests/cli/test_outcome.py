# SPDX-License-Identifier: GPL-2.0-or-later
"""From a kernel's log to an outcome."""

import random
import unittest

from mlx5sim_cli import kernel_log
from mlx5sim_cli.hang_watch import HangWatch
from mlx5sim_cli.outcome import Observations, exit_status, judge

OOPS = "<1>[    9.1] BUG: kernel NULL pointer dereference, address: 0000000000000010"
UMR_WARN = "<4>[    9.1] WARNING: CPU: 0 PID: 9 at umr.c:395 mlx5r_umr_post_send_wait+0x1/0x2"
UMR_FAILED = "<4>[    9.2] infiniband mlx5_0: reg umr failed (6). Trying to recover..."
OTHER_WARN = "<4>[    9.3] WARNING: lib/refcount.c:28 at refcount_warn_saturate+0x1/0x2"
REJECTION = "<3>[    9.1] infiniband mlx5_0: Unexpected CQE on UMR CQ: opcode 0x0 sop 0x1 qpn 0x2"
LINK_UP = "<6>[    5.0] mlx5_core 0000:01:00.0 eth0: Link up"
UNFIRED = [{"rule": "on cqe nth=9 do drop", "matched": 3, "fired": 0}]


def verdict(*lines, **observed):
    log = [kernel_log.parse(line.encode()) for line in lines]
    return judge(Observations(log, **{"usable": True, "command_status": 0, **observed}))


class Outcomes(unittest.TestCase):
    def test_each_outcome(self):
        for outcome, found in {
            "clean": verdict(LINK_UP),
            "accepted": verdict(LINK_UP, injections=1),
            "handled": verdict(UMR_WARN, UMR_FAILED, injections=1),
            "rejected": verdict(REJECTION, injections=1),
            "not-fired": verdict(REJECTION, injections=1, rules=UNFIRED),
            "failed": verdict(REJECTION, usable=False, rules=UNFIRED),
            "warned": verdict(OTHER_WARN, usable=False),
            "hung": verdict(OTHER_WARN, hang="stuck"),
            "crashed": verdict(OOPS, hang="stuck"),
        }.items():
            self.assertEqual(found.outcome, outcome)

    def test_the_umr_warn_needs_its_companion_and_excuses_no_other(self):
        self.assertEqual(verdict(UMR_WARN).outcome, "warned")
        self.assertIn("refcount", verdict(UMR_WARN, UMR_FAILED, OTHER_WARN).evidence[0])

    def test_corruption_is_a_crash_even_without_a_panic(self):
        for line in ("<3>[ 1.0] BUG: KASAN: slab-use-after-free in f+0x1/0x2",
                     "<4>[ 1.0] list_del corruption. prev->next should be 1, but was 2"):
            self.assertEqual(verdict(line).outcome, "crashed")

    def test_a_silent_reset_is_a_crash(self):
        self.assertEqual(verdict(LINK_UP, reset=True).outcome, "crashed")

    def test_a_check_is_named_even_when_worse_follows(self):
        self.assertEqual(verdict(REJECTION, OOPS).label, "crashed (check 2)")

    def test_an_error_given_only_to_the_caller_is_handled(self):
        self.assertEqual(verdict(injections=1, command_status=1).outcome, "handled")

    def test_a_hostile_device_that_did_nothing_is_no_pass(self):
        self.assertEqual(verdict(hostile=True).outcome, "not-fired")

    def test_programs_cannot_speak_for_the_kernel(self):
        self.assertEqual(verdict("<11>[ 1.0] BUG: mine", "<11>[ 1.0] mlx5_core: mine").outcome,
                         "clean")

    def test_evidence_starts_at_the_crash_and_has_no_clutter(self):
        found = verdict(LINK_UP, OOPS, "<4>[ 9.1] RAX: 00 RBX: 00", "<4>[ 9.1]  ? guess+0x1/0x2",
                        "<4>[ 9.1]  mlx5_poll_one+0x1/0x2 [mlx5_ib]")
        self.assertEqual(found.evidence, [OOPS[13:], " mlx5_poll_one+0x1/0x2 [mlx5_ib]"])

    def test_exit_statuses(self):
        self.assertEqual([exit_status(*pair) for pair in (
            ("clean", 0), ("rejected", 7), ("not-fired", 0), ("failed", 0), ("crashed", None))],
            [0, 7, 125, 1, 1])


class Lines(unittest.TestCase):
    def test_any_message_survives_its_prefix(self):
        rng = random.Random(2)
        for _ in range(1000):
            priority, text = rng.randrange(192), "".join(rng.choices("<>[] .1aé", k=9))
            caller = rng.choice(("", "[    T1]", "[   C12]"))
            raw = f"<{priority}>[{rng.uniform(0, 1e6):12.6f}]{caller} {text}\r".encode()
            self.assertEqual(kernel_log.parse(raw),
                             kernel_log.Line(text, priority % 8, from_kernel=priority < 8))

    def test_noise_is_text(self):
        rng = random.Random(3)
        for _ in range(1000):
            noise = b"x" + rng.randbytes(20) + b"x"
            self.assertEqual(kernel_log.parse(noise).text, noise.decode(errors="replace"))


class Hangs(unittest.TestCase):
    def blocked_at_ten(self, frame, last_work):
        watch = HangWatch()
        watch.work_done(last_work, 1)
        watch.log_line(10, "INFO: task mlx5sim-umr:9 blocked for more than 5 seconds.")
        watch.log_line(10, f" {frame}+0x1/0x2")
        return watch.reason(12)

    def test_an_endless_wait_is_a_hang(self):
        self.assertIn("no time limit", self.blocked_at_ten("wait_for_completion", 4))

    def test_a_timed_wait_is_not(self):
        self.assertIsNone(self.blocked_at_ten("wait_for_completion_timeout", 4))
        self.assertIsNone(self.blocked_at_ten("cmd_exec", 4))

    def test_waiting_behind_a_busy_driver_is_not(self):
        self.assertIsNone(self.blocked_at_ten("wait_for_completion", 11))

    def test_silence_is_a_hang_once_the_heartbeat_has_begun(self):
        watch = HangWatch()
        self.assertIsNone(watch.reason(100))
        watch.heartbeat(100)
        self.assertIsNone(watch.reason(109))
        self.assertIn("no task", watch.reason(111))
