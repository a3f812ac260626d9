# SPDX-License-Identifier: GPL-2.0-or-later
"""Unmodified drivers work on the honest device."""

from guest_support import HARDENED, GuestTest, needs_full, needs_hardened

LIFE_CYCLE = """
until [ "$(cat /sys/class/net/eth0/operstate)" = up ]; do sleep 0.1; done
until ibv_devinfo | grep PORT_ACTIVE; do sleep 0.1; done
ip -brief address show eth0
mlx5sim-umr --rounds 1000 --no-rereg
modprobe -r mlx5_ib
modprobe -r mlx5_core
test ! -e /sys/module/mlx5_core
mlx5sim-qmp query-mlx5sim-objects
mlx5sim-load-driver
mlx5sim-umr
"""


class Honest(GuestTest):
    def life_cycle(self, series):
        run = self.boot(LIFE_CYCLE, "--kernel", series, "--timeout", "180")
        # `clean` means that the driver logged neither an error nor a warning.
        self.assert_ends(run, "clean", 0)
        self.assertTrue(run.json["release"].startswith(f"{series}."))
        self.assertRegex(run.stdout, r"eth0 +UP +10\.0\.2\.15/24")
        self.assertIn("\n[]\n", run.stdout)
        device = run.json["device"]
        self.assertGreaterEqual(device["umrs"], 1000)
        self.assertEqual([device[name] for name in ("teardowns", "leaked-objects", "umr-failures",
                                                    "guest-errors")],
                         [1, 0, 0, 0], run.json["device_log"])

    def test_linux_7_3(self):
        self.life_cycle("7.3")

    def test_linux_6_12(self):
        self.life_cycle("6.12")

    def test_linux_6_1(self):
        self.life_cycle("6.1")

    def test_two_nics_on_two_cpus(self):
        run = self.boot("mlx5sim-umr --device mlx5_1 --threads 4", "--nics", "2", "--cpus", "2")
        self.assert_ends(run, "clean", 0)

    @needs_hardened
    def test_ordinary_programs_open_a_hardened_device(self):
        run = self.boot("ibv_devinfo; ! LD_PRELOAD= ibv_devinfo >/dev/null 2>&1", *HARDENED)
        self.assert_ends(run, "clean", 0)
        self.assertIn("mlx5_0", run.stdout)

    @needs_hardened
    @needs_full
    def test_hardened_driver_accepts_10000_umrs_from_8_threads(self):
        run = self.boot("mlx5sim-umr --threads 8 --rounds 250", *HARDENED, "--cpus", "2")
        self.assert_ends(run, "clean", 0)
        self.assertGreaterEqual(run.json["device"]["umrs"], 10000)
