# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel's own tests of a network driver; docs/ethernet.md explains what does not pass."""

import re

import selftests
from guest_support import GuestTest, needs_full

PROGRAMS = ("ping.py", "hw/csum.py", "xdp.py -t *native_tx_*b*", "gro.py -t *sw_ipv[46]_*",
            "hw/ntuple.py", "stats.py", "queues.py", "hw/tso.py", "hw/uso.py",
            "hw/nic_timestamp.py", "hw/rss_input_xfrm.py", "hw/toeplitz.py", "hw/rss_api.py",
            "hw/irq.py", "hds.py", "napi_id.py")
KNOWN_FAILURES = {"gro.test.sw_ipv4_data_lrg_1byte", "hds.set_hds_disable"}
LEAST_PASSES = 147


class Selftests(GuestTest):
    @needs_full
    def test_drivers_net(self):
        output = bytearray()
        verdict = selftests.run(PROGRAMS, output.extend)
        text = output.decode(errors="replace")
        self.assertEqual(verdict.outcome, "clean", verdict)
        self.assertEqual(set(re.findall(r"^not ok \d+ (\S+)", text, re.M)), KNOWN_FAILURES, text)
        self.assertGreaterEqual(len(re.findall(r"^ok \d+ \S+$", text, re.M)), LEAST_PASSES, text)
