# SPDX-License-Identifier: GPL-2.0-or-later
"""The command's promises: streams, statuses, the share, refusals, and leaving nothing behind."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

from guest_support import COMMAND, GuestTest
from mlx5sim_cli import PROJECT

SCENARIO = '''\
format = 1
title = "A failed UMR"
cause = "hardware"
rules = """
on wqe queue=umr nth=1 do fail syndrome=6
"""
workload = "mlx5sim-umr"
[expect.stock]
outcome = "handled"
'''

# The command, on a disk that is full once the guest has made the file `full`.
ON_A_FILLING_DISK = """
import os, sys
from mlx5sim_cli.commands import cli
from mlx5sim_cli.util import disk
disk.free = lambda _: 0 if os.path.exists("full") else 1 << 40
sys.exit(cli.main(sys.argv[1:]))
"""


def status_of(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return ""


def children_of(parent):
    return [pid for pid in filter(str.isdigit, os.listdir("/proc"))
            if f"\nPPid:\t{parent}\n" in status_of(pid)]


def is_alive(pid):
    return "\nVmSize:" in status_of(pid)


class Running(GuestTest):
    def test_streams_status_share_and_modules(self):
        (self.scratch / "given").write_text("from the host\n")
        run = self.boot("cat given -; seq 50000; echo oh >/dev/stderr; pwd >left; "
                        "modprobe dummy; setsid sleep 1000 & exit 3", stdin="piped\n")
        self.assert_ends(run, "clean", 3)
        numbers = "".join(f"{number}\n" for number in range(1, 50001))
        self.assertTrue(run.stdout == "from the host\npiped\n" + numbers, run.stdout[-200:])
        self.assertIn("oh", run.stderr.splitlines())
        self.assertEqual((self.scratch / "left").read_text(), f"{self.scratch}\n")

    def test_more_packages(self):
        run = self.boot("hello", "--with", "hello")
        self.assertEqual((run.status, run.stdout), (0, "Hello, world!\n"))

    def test_time_limit(self):
        run = self.boot("while :; do :; done", "--timeout", "1")
        self.assert_ends(run, "hung", 1)
        self.assertIn("time limit of 1 s", run.json["summary"])

    def test_interactive_shell(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen(["timeout", "--foreground", "600", *COMMAND, "run", "--env",
                               "PATH=/usr/bin:/mine"], stdin=theirs,
                              stdout=theirs, stderr=theirs, cwd=self.scratch) as child:
            os.close(theirs)
            screen = b""
            while b"# " not in screen:
                screen += os.read(ours, 4096)
            os.write(ours, b"test -t 0 -a $PATH = /usr/bin:/mine && exit 5 || exit 6\r")
            self.assertEqual(child.wait(), 5)

    def test_no_signal_leaves_qemu_behind(self):
        for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            with subprocess.Popen(["env", "--default-signal=INT", *COMMAND, "run", "--", "sh", "-c",
                                   "echo up; sleep 1000"], cwd=self.scratch, stdout=subprocess.PIPE,
                                  stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
                self.assertEqual(child.stdout.readline(), b"up\n")
                [qemu] = children_of(child.pid)
                child.send_signal(number)
                self.assertEqual(child.wait(), status)
            deadline = time.monotonic() + 30
            while is_alive(qemu) and time.monotonic() < deadline:
                time.sleep(0.05)
            self.assertFalse(is_alive(qemu))

    def test_a_full_disk_ends_a_run_that_has_no_time_limit(self):
        run = subprocess.run([sys.executable, "-c", ON_A_FILLING_DISK, "run", "--warm", "--", "sh",
                              "-c", "touch full; sleep 1000"], cwd=self.scratch, input="",
                             text=True, capture_output=True, timeout=600,
                             env=os.environ | {"PYTHONPATH": str(PROJECT / "scripts")})
        self.assertEqual(run.returncode, 125, run.stderr)
        self.assertIn("out of disk space", run.stderr)

    def test_demo(self):
        run = self.mlx5sim("demo")
        self.assertEqual(run.status, 0, run.stdout + run.stderr)
        self.assertRegex(run.stdout, "(?s)PORT_ACTIVE.*=> clean.*=> handled.*=> crashed")

    def test_check_fails_on_an_unmet_expectation(self):
        (self.scratch / "mine.toml").write_text(SCENARIO.replace("handled", "accepted"))
        run = self.mlx5sim("check", "mine.toml")
        self.assertEqual(run.status, 1, run.stdout + run.stderr)
        self.assertRegex(run.stdout, "(?s)mine +FAIL: handled.*expected accepted, got handled")

    def test_check_tells_of_a_workload_that_failed_by_itself(self):
        (self.scratch / "mine.toml").write_text(
            SCENARIO.replace("mlx5sim-umr", "absent").replace("on wqe", "# on wqe"))
        run = self.mlx5sim("check", "mine.toml")
        self.assertRegex(run.stdout, "mine +FAIL: clean, but the workload exited with 127")


class Refusals(GuestTest):
    """These need the built QEMU, but boot nothing."""

    def assert_refused(self, pattern, *words):
        run = self.mlx5sim(*words)
        self.assertEqual((run.status, run.stdout), (2, ""), run.stderr)
        self.assertRegex(run.stderr, pattern)

    def test_misspelt_rule(self):
        self.assert_refused(r"--fault:1:16: unknown field 'qpm'; did you mean 'qpn'\?",
                            "run", "--fault", "on cqe do edit qpm=1", "--", "true")

    def test_misspelt_rule_in_a_scenario(self):
        (self.scratch / "good.toml").write_text(SCENARIO)
        (self.scratch / "bad.toml").write_text(SCENARIO.replace("syndrome", "sindrome"))
        self.assert_refused(r"bad.toml:5:32: .*did you mean 'syndrome'\?",
                            "check", "good.toml", "bad.toml")

    def test_misspelt_property(self):
        self.assert_refused(r"column 16: unknown property 'hostle'; did you mean 'hostile'\?",
                            "qemu", "-device", "mlx5sim,seed=1,hostle=on")

    def test_misspelt_property_in_a_scenario(self):
        (self.scratch / "bad.toml").write_text(SCENARIO + "[device]\nsead = 1\n")
        self.assert_refused(r"bad.toml:11:1: unknown property 'sead'; did you mean 'seed'\?",
                            "check", "bad.toml")

    def test_the_devices_id_is_no_property(self):
        self.assert_refused("unknown property 'id'", "run", "--property", "id=mine", "--", "true")

    def test_bad_property_value(self):
        self.assert_refused("the device refuses its properties: .*seed",
                            "run", "--property", "seed=many", "--", "true")

    def test_misspelt_package(self):
        self.assert_refused(r"no package 'iperf33'; did you mean 'iperf3'\?",
                            "run", "--with", "iperf33", "--", "true")
